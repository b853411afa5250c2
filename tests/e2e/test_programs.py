"""Events that crash, exhaust or stall a source's VRL program, through every process that runs one."""

import base64
import gzip
import json

import pytest

from e2e.lake import ARRIVAL, delivered

KILLERS = {
    "stack by XML": (".x = parse_xml(.message) ?? null", {"message": "<a>" * 60_000 + "</a>" * 60_000}),
    "stack by key": (". = unflatten(.)", {"a." * 60_000 + "a": 1}),
    "memory": ("if exists(.items) { . = unnest!(.items) }", {"pad": [0] * 9000, "items": [0] * 9000}),
}
SHIP = ["ship", "--source", "app", "--state", "ship.state", "--once", "app.log"]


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
@pytest.mark.parametrize("command", [["ingest", "--source", "app", "app.log"], SHIP], ids=["ingest", "ship"])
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
