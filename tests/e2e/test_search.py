"""`silt search`, here and through the real searcher function."""

import json
import re
import subprocess
from collections import Counter

import pytest

from e2e.lake import Lake, sample


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    """A lake with two sources, part sealed, part appended and part still in raw/; and the JSON that went in."""
    lake, events = Lake(tmp_path_factory.mktemp("search")), []
    lake.configure("sources: {app: , linux: }")
    lake.silt(
        "ingest", "--source", "linux", "--arrival", "2026-01-02", "-", stdin=sample("syslog", 500).decode()
    )
    for seed, step in enumerate([("compact", "--seal"), ("compact",), ()]):
        text = sample("json", 20_000, "--seed", str(seed), "--span", "40h").decode()
        lake.silt("ingest", "--source", "app", "-", stdin=text)
        events += map(json.loads, text.splitlines())
        if step:
            lake.silt(*step)
    return lake, events


def rows(lake, *arguments, **options):
    return [json.loads(line) for line in lake.silt("search", "--json", *arguments, **options).splitlines()]


def status(event):
    return event.get("http", {}).get("status", 0)


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("http.status>=500", lambda event: status(event) >= 500),
        (
            "http_status:503 service:CHECKOUT",
            lambda event: status(event) == 503 and event["service"] == "checkout",
        ),
        (
            '"reset by" OR (level>=error NOT *checko*)',
            lambda event: (
                "reset by" in str(event) or (event["level"] == "error" and "checko" not in str(event))
            ),
        ),
        (
            "/api/cart duration_ms>100.5",
            lambda event: "/api/cart" in str(event) and event["duration_ms"] > 100.5,
        ),
        (r"/^u1\d\d00$/", lambda event: re.fullmatch(r"u1\d\d00", event.get("user", ""))),
    ],
)
def test_matches_are_exact_fresh_and_newest_first(logs, query, wanted):
    lake, events = logs
    found = rows(lake, "--source", "app", query)
    assert Counter(row["fields"]["request_id"] for row in found) == Counter(
        e["request_id"] for e in events if wanted(e)
    )
    assert [row["ts"] for row in found] == sorted((row["ts"] for row in found), reverse=True)
    assert rows(lake, "--source", "app", "--limit", "7", query) == found[:7]
    assert int(lake.silt("search", "--source", "app", "--count", query)) == len(found)


def test_a_needle_is_found_in_any_source_and_the_rest_is_skipped(logs):
    lake, events = logs
    process = lake.start("search", "--stats", "--json", events[5]["request_id"].upper(), stdout=-1, stderr=-1)
    row, stats = map(json.loads, process.communicate())
    assert (row["source"], row["seq"]) == ("app", 6)
    assert stats["files_read"] <= 2 < stats["files"] and stats["raw_objects"] == 1 and stats["dollars"] > 0


def test_counts_and_histograms_add_up(logs):
    lake, events = logs
    day = ["--source", "app", "--since", "2026-01-02", "--until", "2026-01-02T06:00:00Z"]
    events = [event for event in events if "2026-01-02" <= event["time"] < "2026-01-02T06"]
    by_table = {row["value"]: row["count"] for row in rows(lake, *day, "--count-by", "db.table")}
    assert by_table == Counter(event.get("db", {}).get("table") for event in events)
    bars = rows(lake, *day, "--histogram")
    assert [bar["count"] for bar in bars[:1]] == [sum(event["time"] < "2026-01-02T00:30" for event in events)]
    assert len(bars) == 12 and sum(bar["count"] for bar in bars) == len(events)
    assert "2026-01-02 05:30 │█" in lake.silt("search", *day, "--histogram")


def test_context_is_the_neighbouring_lines_of_the_same_file(logs):
    lake, events = logs
    found = rows(lake, "--context", "2", events[20_100]["request_id"])
    assert [row["fields"]["request_id"] for row in found] == [
        event["request_id"] for event in events[20_098:20_103]
    ]
    assert [row.get("context", False) for row in found] == [True, True, False, True, True]


def test_exit_codes_are_greps_and_errors_point_at_their_place(logs):
    lake, _ = logs
    assert lake.silt("search", "nowhere", status=1) == lake.silt("search", "--since", "2h", status=1) == ""
    assert "never closed\n  a (b\n    ^" in lake.silt("search", "a (b", status=2)
    assert "no field `reqest_id`; did you mean `request_id`?" in lake.silt("search", "reqest_id:1", status=2)
    assert "did you mean `service`?" in lake.silt("search", "--count-by", "servce", status=2)


def test_a_field_that_is_only_in_raw_is_known_and_a_log_cannot_steer_the_terminal(local):
    local.silt(
        "ingest", "--source", "app", "-", stdin=json.dumps({"msg": "a\x1b[2J\nb\x9b", "new": {"k": "v"}})
    )
    assert local.silt("search", "new_k:v").endswith("a\\u001b[2J\\nb\\u009b new.k=v\n")
    assert "\x1b[1m\x1b[31mv\x1b[0m" in local.silt("search", "--color", "always", "new.k:v")


def test_a_damaged_object_makes_the_search_say_that_it_is_incomplete(local):
    local.put_rows(["found"])
    local.put("raw/app/2026-01-01/08/damaged.json.gz", b"not gzip")
    output = local.silt("search", "found", status=2)
    assert " found\n" in output and "incomplete" in output and "damaged.json.gz" in output


def test_follow_prints_the_past_and_then_what_arrives(local):
    local.put_rows(["wanted before", "other"])
    process = local.start("search", "--follow", "wanted", stdout=subprocess.PIPE, text=True)
    try:
        assert process.stdout.readline().endswith("wanted before\n")
        local.put_rows(["other", "wanted after"])
        local.silt("compact")
        assert process.stdout.readline().endswith("wanted after\n")
    finally:
        process.kill()
        process.wait()


def test_remote_gives_the_same_answer_in_pages_or_fails_aloud(on_s3):
    lake = on_s3
    lake.configure()
    for seed, lines in enumerate([120_000, 1000]):
        lake.silt("compact")
        lake.silt(
            "ingest",
            "--source",
            "app",
            "-",
            stdin=sample("json", lines, "--seed", str(seed), "--span", "20h").decode(),
        )
    with lake.function("searcher", processes=2) as searcher:
        searcher.name = f"{lake.name}-searcher"
        env = lake.env | {"AWS_ENDPOINT_URL_LAMBDA": searcher.endpoint}
        pipes = [
            "| stats p95(duration_ms), sum(duration_ms), distinct(user) by bin(6h), service",
            "| eval seconds = duration_ms / 1000 | sort seconds desc | limit 3",
        ]
        options = [["--json"], ["--count-by", "service", "level>=warn"], ["--limit", "5", "boots"]]
        for query in options + [[text] for text in pipes]:
            before = searcher.invocations
            assert lake.silt("search", "--remote", *query, env=env) == lake.silt("search", *query)
            assert (searcher.invocations - before > 2) == (query == ["--json"])
    with lake.function("searcher", {"SILT_LAKE": "s3://another-bucket"}) as lost:
        lost.name = f"{lake.name}-searcher"
        env = lake.env | {"AWS_ENDPOINT_URL_LAMBDA": lost.endpoint}
        assert "the search is incomplete" in lake.silt("search", "--remote", "--count", env=env, status=2)


def test_schema_names_the_field_behind_each_column(logs):
    lines = [line.split() for line in logs[0].silt("schema", "--source", "app").splitlines()]
    assert ["http_path", "string", "http.path"] in lines and lines[1][:2] == ["ts", "timestamp"]


def test_passages_that_overlap_read_on_from_each_other(local):
    local.silt("ingest", "--source", "app", "-", stdin="".join(f"m{n}\n" for n in range(1, 10)))
    lines = local.silt("search", "--context", "1", "m2 OR m3 OR m8").splitlines()
    assert [line.split()[-1] for line in lines] == ["m1", "m2", "m3", "m4", "--", "m7", "m8", "m9"]
