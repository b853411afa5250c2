"""Real processes that race, die, run out of disk, and meet an S3 that fails."""

import base64
import gzip
import json
import random
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest

from e2e.lake import BINARIES, Lake, peak_megabytes, sample
from e2e.proxy import proxy, s3_error
from rig.minio import minio

QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


@pytest.fixture(scope="module")
def real_s3():
    with minio() as server:
        yield server


@pytest.fixture(params=["directory", pytest.param("MinIO", marks=pytest.mark.conda)])
def raced(request, tmp_path):
    if request.param == "directory":
        return Lake(tmp_path)
    return Lake(tmp_path, request.getfixturevalue("real_s3"), name=f"race{random.getrandbits(32)}")


@pytest.mark.conda
def test_minio_passes_the_store_conformance_suite(real_s3, tmp_path):
    lake = Lake(tmp_path, real_s3, name="conformance")
    subprocess.run([BINARIES / "silt-lab", "conform", lake.url], env=lake.env, check=True)


def wait_for_change(lake, prefix, processes):
    """Kills then fall in the middle of the work, however quick the machine."""
    before = lake.keys(prefix)
    while lake.keys(prefix) == before and any(process.poll() is None for process in processes):
        time.sleep(0.001)


def test_racing_compactors_that_are_killed_never_lose_or_double_a_row(raced):
    chance, sent, seen, killed = random.Random(1), 0, 0, 0
    for _ in range(25):
        for _ in range(3):
            raced.put_rows(map(str, range(sent, sent + 500)), ts=f"2026-01-0{chance.randint(1, 3)}T08:00:00Z")
            sent += 500
        racers = [raced.start("compact", *chance.choice([[], ["--seal"]]), **QUIET) for _ in range(3)]
        for racer in racers:
            wait_for_change(raced, chance.choice(["state/", "tables/"]), racers)
            time.sleep(chance.random() * 0.01)
            racer.kill()
            killed += racer.wait() == -signal.SIGKILL
        if files := raced.silt("files", "--source", "app").splitlines():
            [(rows, distinct)] = raced.query(
                "SELECT count(*), count(DISTINCT message) FROM logs", files=files
            )
            assert rows == distinct >= seen
            seen = rows
    assert killed >= 10
    raced.silt("compact")
    assert raced.query("SELECT count(*), count(DISTINCT message) FROM logs") == [(sent, sent)]
    assert raced.keys("quarantine/") == []


def test_a_killed_ingest_and_a_racing_one_add_each_line_once(raced):
    (raced.folder / "app.log").write_bytes(sample("json", 250_000))
    first = raced.start("ingest", "--source", "app", "app.log", **QUIET)
    wait_for_change(raced, "state/", [first])
    first.kill()
    first.wait()
    with (raced.folder / "app.log").open("ab") as log:
        log.write(sample("json", 10, "--seed", "2"))
    racers = [raced.start("ingest", "--source", "app", "app.log", **QUIET) for _ in range(2)]
    assert [racer.wait() for racer in racers] == [0, 0]
    raced.silt("compact")
    assert raced.query("SELECT count(*), count(DISTINCT request_id) FROM logs") == [(250_010, 250_010)]


def with_little_room():
    """Writes past this size fail as on a full disk, which needs no privileges to set up."""
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))


def test_a_full_disk_is_a_clear_error_and_loses_nothing(local):
    (local.folder / "app.log").write_bytes(sample("json", 5000))
    for command in [("ingest", "--source", "app", "app.log"), ("compact",), ("compact", "--seal")]:
        for _ in range(5):
            output = local.silt(*command, status=1, preexec_fn=with_little_room)
            assert "File too large" in output and local.url in output
        local.silt(*command)
    assert local.query("SELECT count(*), count(DISTINCT request_id) FROM logs") == [(5000, 5000)]
    assert local.keys("quarantine/") == [] and local.keys(".silt/parts") == []


def test_conflicts_slowdowns_and_lost_replies_from_s3_are_ridden_out(on_s3):
    on_s3.put_rows(["a", "b"])
    tries = {}

    def fail_each_write_twice(request, forward):
        if request.method != "PUT":
            return forward()
        write = (request.path, request.headers["If-Match"])
        tries[write] = tries.get(write, 0) + 1
        if tries[write] == 1:
            is_conditional = request.headers["If-Match"] or request.headers["If-None-Match"]
            return (
                s3_error(409, "ConditionalRequestConflict") if is_conditional else s3_error(503, "SlowDown")
            )
        reply = forward()
        return s3_error(500, "InternalError") if tries[write] == 2 else reply

    with proxy(on_s3.aws, fail_each_write_twice) as env:
        on_s3.silt("compact", "--seal", env=on_s3.env | env)
    assert sorted(on_s3.query("SELECT message FROM logs")) == [("a",), ("b",)]


def test_an_object_that_may_not_be_read_holds_up_no_other_and_is_not_given_up_on(on_s3):
    on_s3.put_rows(["open"])
    locked = on_s3.put_rows(["locked"])

    def deny(request, forward):
        return s3_error(403, "AccessDenied") if locked in request.path else forward()

    with proxy(on_s3.aws, deny) as env:
        assert f"{locked}: AccessDenied" in on_s3.silt("compact", env=on_s3.env | env, status=1)
    assert on_s3.query("SELECT message FROM logs") == [("open",)]
    on_s3.silt("compact")
    assert sorted(on_s3.query("SELECT message FROM logs")) == [("locked",), ("open",)]


def test_a_damaged_file_stops_the_seal_of_its_own_day_only(local):
    for day in "12":
        local.put_rows([day], ts=f"2026-01-0{day}T08:00:00Z")
    local.silt("compact")
    damaged = local.silt("files", "--source", "app").splitlines()[0]
    local.put(damaged, b"not Parquet at all")
    output = local.silt("compact", "--seal", status=1)
    assert "sealed 1 day" in output and "2026-01-01 was left as it is" in output and damaged in output
    assert damaged in local.silt("files", "--source", "app")


def test_a_flipped_bit_is_an_error_and_no_seal_carries_it_on(local):
    local.put_rows(map(str, range(5000)))
    local.silt("compact")
    [path] = local.silt("files", "--source", "app").splitlines()
    sound = Path(path).read_bytes()
    local.put(path, sound[:500] + bytes([sound[500] ^ 1]) + sound[501:])
    for command, status in [(("search",), 2), (("compact", "--seal"), 1)]:
        assert f"{path}: it is damaged" in local.silt(*command, status=status)
    assert local.silt("files", "--source", "app").splitlines() == [path]


def test_an_error_object_that_may_not_be_read_holds_up_no_later_one(on_s3):
    on_s3.configure()
    for name in ["1-locked", "2-open"]:
        record = {"rawData": base64.b64encode(name.encode()).decode()}
        on_s3.put(f"errors/app/{name}", json.dumps(record).encode())

    def deny(request, forward):
        return s3_error(403, "AccessDenied") if "1-locked" in request.path else forward()

    with proxy(on_s3.aws, deny) as env:
        assert "1-locked: AccessDenied" in on_s3.silt("compact", env=on_s3.env | env, status=1)
    assert on_s3.query("SELECT message FROM logs") == [("2-open",)]
    assert on_s3.keys("errors/") == ["errors/app/1-locked"]


def test_many_tiny_sources_take_little_memory(local):
    row = gzip.compress(b'{"ts":"2026-01-01T08:00:00Z"}')
    for number in range(400):
        local.put(f"raw/s{number}/2026-01-01/08/a.json.gz", row)
    assert peak_megabytes(local.start("compact", **QUIET)) < 500
