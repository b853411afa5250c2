"""Events that crash, exhaust or stall a source's VRL program, through every process that runs one,
and writers whose program is not the lake's."""

import base64
import gzip
import json
import subprocess
import time

import pytest

from e2e.lake import ARRIVAL, delivered
from e2e.proxy import proxy, s3_error

KILLERS = {
    "stack by XML": (".x = parse_xml(.message) ?? null", {"message": "<a>" * 60_000 + "</a>" * 60_000}),
    "stack by key": (". = unflatten(.)", {"a." * 60_000 + "a": 1}),
    "memory": ("if exists(.items) { . = unnest!(.items) }", {"pad": [0] * 9000, "items": [0] * 9000}),
}
SHIP = ["ship", "--source", "app", "--state", "ship.state", "--once", "app.log"]
WRITERS = pytest.mark.parametrize(
    "command", [["ingest", "--source", "app", "app.log"], SHIP], ids=["ingest", "ship"]
)
OLD = "sources: {app: {vrl: del(.password)}}"
NEW = "sources: {app: {vrl: del(.password); del(.token)}}"


def with_killer(lake, kind):
    """Gives the lines of a log whose second and fourth events end the program's process."""
    program, event = KILLERS[kind]
    lake.configure(f"sources: {{app: {{vrl: {json.dumps(program)}}}, other: }}")
    events = [{"message": "first"}, event, {"message": "middle"}, event, {"message": "last"}]
    return [json.dumps(event).encode() + b"\n" for event in events]


def assert_only_the_killers_are_in_quarantine(lake, cause="the VRL program"):
    lake.silt("compact")
    assert sorted(lake.query("SELECT message FROM logs")) == [("first",), ("last",), ("middle",)]
    items = [json.loads(line) for line in lake.silt("quarantine", "list", "--json").splitlines()]
    assert sum(item["count"] for item in items) == 2 and cause in items[0]["reason"]


@pytest.mark.parametrize("kind", KILLERS)
@WRITERS
def test_a_command_stores_the_neighbours(local, kind, command):
    (local.folder / "app.log").write_bytes(b"".join(with_killer(local, kind)))
    local.silt(*command)
    assert_only_the_killers_are_in_quarantine(local, "memory" if kind == "memory" else "the VRL program")


@pytest.mark.parametrize("kind", KILLERS)
def test_the_transformer_answers_the_batch_and_the_next(local, kind):
    lines = with_killer(local, kind)
    with local.function("transformer") as transformer:
        for index, records in enumerate([[b"".join(lines[:3]), lines[3]], lines[4:]]):
            rows = delivered(transformer.invoke(local.firehose_event(records)))
            local.put(f"raw/app/2026-01-01/08/{index}.json.gz", gzip.compress(rows))
    assert_only_the_killers_are_in_quarantine(local)


def test_the_compactor_replays_them_and_a_retry_survives(local):
    lines = with_killer(local, "stack by XML")
    failed = ({"arrivalTimestamp": ARRIVAL, "rawData": base64.b64encode(line).decode()} for line in lines)
    local.put("errors/app/processing-failed/1", "\n".join(map(json.dumps, failed)).encode())
    local.put("raw/other/2026-01-01/08/a.json.gz", gzip.compress(b'{"ts":"2026-01-01T08:00:00Z"}'))
    with local.function("compactor") as compactor:
        report = compactor.invoke({})
    assert (report["app"]["rows"], report["other"]["rows"], local.keys("errors/")) == (3, 1, [])
    assert "2 records back in quarantine" in local.silt("quarantine", "retry", status=1)
    assert_only_the_killers_are_in_quarantine(local)


def test_an_event_that_takes_too_long_is_stopped(local):
    # Each round is one step of the program, and many milliseconds of work.
    program = "for_each(array(.rounds) ?? []) -> |_i, _v| { .hash = sha3(string!(.pad)) }"
    local.configure(f"sources: {{app: {{vrl: {json.dumps(program)}}}}}")
    events = [{"message": "first"}, {"pad": "x" * 500_000, "rounds": [0] * 100_000}, {"message": "last"}]
    output = local.silt("ingest", "--source", "app", "-", stdin="\n".join(map(json.dumps, events)))
    assert "2 rows" in output and "too much time" in local.silt("quarantine", "list")


def test_a_shipper_without_the_config_never_skips_the_program(local):
    local.configure("sources: {app: {vrl: del(.password)}}")
    (local.folder / "app.log").write_text('{"password":"secret"}\n')
    local.silt("ingest", "--source", "app", "-", stdin="never compacted")
    (local.folder / "silt.yaml").unlink()
    assert "needs the silt.yaml" in local.silt(*SHIP, status=1)
    local.configure()
    assert "this silt.yaml lacks" in local.silt(*SHIP, status=1)
    assert "this silt.yaml lacks" in local.silt("ingest", "--source", "app", "app.log", status=1)
    local.silt("compact")
    (local.folder / "silt.yaml").unlink()
    assert "sent 22 B" in local.silt(*SHIP)


def log_a_secret(lake):
    with (lake.folder / "app.log").open("a") as log:
        log.write('{"password":"p","token":"t"}\n')


@WRITERS
def test_an_edited_program_is_taken_and_the_one_that_it_replaced_is_refused(local, command):
    for config in [OLD, NEW]:
        local.configure(config)
        log_a_secret(local)
        local.silt(*command)
    local.configure(OLD)
    log_a_secret(local)
    assert "has a newer VRL program" in local.silt(*command, status=1)
    assert local.silt("search", "--count", "token:t") == "1\n"
    local.silt("compact")
    local.silt(*command)
    assert local.silt("search", "--count", "token:t") == "2\n"


@WRITERS
def test_a_deployed_lake_takes_only_the_deployed_program(local, command):
    local.configure(NEW)
    with local.function("compactor") as compactor:
        compactor.invoke({})
    log_a_secret(local)
    local.configure(OLD)
    assert "was not deployed with" in local.silt(*command, status=1)
    local.configure(NEW)
    local.silt(*command)


@WRITERS
def test_a_damaged_record_of_the_program_stops_writers_until_it_is_written_again(local, command):
    local.configure()
    log_a_secret(local)
    local.put("state/app/settings.json", b"{")
    assert "Run `silt compact`" in local.silt(*command, status=1) and local.keys("raw/") == []
    local.silt("compact")
    local.silt(*command)


@pytest.mark.parametrize(
    ("method", "config", "message"),
    [
        ("GET", "sources: {app: }", "cannot be asked"),
        ("GET", OLD, "cannot be asked"),
        ("PUT", OLD, "cannot be recorded"),
    ],
)
def test_a_shipper_that_may_not_check_its_program_stores_nothing(on_s3, method, config, message):
    def deny(request, forward):
        is_denied = request.method == method and "/state/" in request.path
        return s3_error(403, "AccessDenied") if is_denied else forward()

    on_s3.configure(config)
    log_a_secret(on_s3)
    with proxy(on_s3.aws, deny) as env:
        assert message in on_s3.silt(*SHIP, env=on_s3.env | env, status=1)
    assert on_s3.keys("raw/") == []


def test_a_running_shipper_stops_storing_when_its_program_is_replaced(local):
    local.configure(OLD)
    log_a_secret(local)
    following = [argument for argument in SHIP if argument != "--once"]
    with local.start(*following, "--interval", "0.05", stderr=subprocess.PIPE, text=True) as shipper:
        try:
            while not local.keys("raw/") and shipper.poll() is None:
                time.sleep(0.05)
            local.configure(NEW)
            local.silt("compact")
            log_a_secret(local)
            assert "has a newer VRL program" in shipper.stderr.readline()
        finally:
            shipper.kill()
    local.silt(*SHIP)
    assert (local.silt("search", "--count"), local.silt("search", "--count", "token:t")) == ("2\n", "1\n")
