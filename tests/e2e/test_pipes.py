"""Pipes, as someone at a terminal meets them. `test_pipes_against_duckdb.py` checks the arithmetic."""

import contextlib
import csv
import io
import json
import os
import pty
import subprocess
import threading
from datetime import UTC, datetime, timedelta

import pytest

from e2e.lake import Lake

FIELDS = ["time", "level", "host", "msg", "status", "took", "ip"]
EVENTS = [
    ["07:10", "info", "web-1", "served order 17", 200, 5, "10.0.0.1"],
    ["07:20", "warn", "web-1", "cache is cold after 3 tries", None, None, None],
    ["08:00", "info", "web-1", "served order 18", 200, 9, "10.0.0.2"],
    ["08:01", "info", "web-2", "served order 19", 200, 10.5, "192.168.0.9"],
    ["08:02", "warn", "web-2", "page not found", 404, 100, "2001:db8::1"],
    ["08:03", "error", "web-1", "card 4242 declined", 502, "slow", "10.9.9.9"],
    ["08:07", "error", None, "card 1881 declined", 503, 0.25, None],
    ["08:11", "error", "web-1", "card 5100 declined", 99, 1, None],
]
THE_HOUR = ["--since", "2026-01-01T08:00:00Z", "--until", "2026-01-01T09:00:00Z"]
MANY = 120_000


def ingest(lake, events, *options, source="app"):
    lines = "".join(json.dumps(event) + "\n" for event in events)
    lake.silt("ingest", "--source", source, *options, "-", stdin=lines)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Half of the events are in a table, and half still in raw/."""
    lake = Lake(tmp_path_factory.mktemp("shop"))
    events = [
        {name: value for name, value in zip(FIELDS, event, strict=True) if value is not None}
        | {"time": f"2026-01-01T{event[0]}:00Z"}
        for event in EVENTS
    ]
    ingest(lake, events[::2])
    lake.silt("compact")
    ingest(lake, events[1::2])
    return lake


def rows(lake, *arguments):
    return [json.loads(line) for line in lake.silt("search", "--json", *arguments).splitlines()]


def cells(table):
    lines = (line.strip() for line in table.splitlines() if line.startswith("│"))
    return [[cell.strip() for cell in line.strip("│").split("┆")] for line in lines]


def on_a_terminal(lake, *arguments):
    ours, theirs = pty.openpty()
    process = lake.start(*arguments, stdin=subprocess.DEVNULL, stdout=theirs)
    os.close(theirs)
    shown = b""
    # Linux ends a pseudo-terminal's output with an error.
    with contextlib.suppress(OSError):
        while chunk := os.read(ours, 1 << 16):
            shown += chunk
    os.close(ours)
    assert process.wait() == 0
    return shown.decode()


def test_one_result_as_a_table_as_json_and_as_csv(shop):
    query = "| stats count(), sum(took) as total by host"
    expected = [["host", "count", "total"], ["web-1", "5", "15"], ["web-2", "2", "110.5"]]
    assert cells(shop.silt("search", query)) == [*expected, ["NULL", "1", "0.25"]]
    assert shop.silt("search", "--format", "csv", query).splitlines() == [*map(",".join, expected), ",1,0.25"]
    assert shop.silt("search", "--json", query).splitlines() == [
        '{"host":"web-1","count":5,"total":15}',
        '{"host":"web-2","count":2,"total":110.5}',
        '{"host":null,"count":1,"total":0.25}',
    ]


def test_events_stay_whole_until_a_pipe_makes_a_table(shop):
    query = 'declined | parse "card <card> declined" | where card > 2000 | sort card'
    found = rows(shop, query)
    assert [(row["source"], row["message"], row["fields"]["card"]) for row in found] == [
        ("app", "card 4242 declined", "4242"),
        ("app", "card 5100 declined", "5100"),
    ]
    assert "card=4242" in shop.silt("search", query).splitlines()[0]
    assert rows(shop, f"{query} | eval twice = took * 2 | fields status as code, twice") == [
        {"code": "502", "twice": None},
        {"code": "99", "twice": 2},
    ]


def test_the_options_that_count_work_after_pipes(shop):
    parsed = '| parse "<verb> order <_>" | where verb:*'
    assert shop.silt("search", "--count", parsed) == "3\n"
    assert shop.silt("search", "--count-by", "host", parsed) == "2  web-1\n1  web-2\n"
    assert rows(shop, "--limit", "1", "| top host") == [{"host": "web-1", "count": 5}]


def test_a_spreadsheet_opens_csv_as_text(local):
    formulas, plain = ["=1+1", "+A1", "-2+3", "@SUM(A1)"], ["-5", "a=b", 'one, "two"\nthree']
    ingest(local, ({"msg": text, "note": text, "n": n} for n, text in enumerate(formulas + plain)))
    expected = [f"'{text}" for text in formulas] + plain
    for query, column in [("| sort n | fields note", "note"), ("| sort n", "message")]:
        table = csv.DictReader(io.StringIO(local.silt("search", "--format", "csv", query)))
        assert [row[column] for row in table] == expected


def test_a_result_by_bin_is_drawn_on_a_terminal(shop):
    arguments = ["search", *THE_HOUR, "| stats count() by bin(5m)"]
    _, *bins = cells(on_a_terminal(shop, *arguments))
    assert [(ts[11:16], count) for ts, count, _ in bins] == [("08:00", "4"), ("08:05", "1"), ("08:10", "1")]
    tall, short, same = (bar.count("█") for *_, bar in bins)
    assert tall == 4 * short == 4 * same > 0
    assert "█" not in on_a_terminal(shop, *arguments, "--format", "csv")
    assert "█" not in on_a_terminal(shop, "search", "| stats count() by host")


def test_a_value_in_a_table_cannot_steer_the_terminal(local):
    ingest(local, [{"msg": "m", "who": "a\x1b[2J\x9bb"}])
    for form in ["table", "csv", "json"]:
        shown = on_a_terminal(local, "search", "--format", form, "| top who")
        assert "[2J" in shown and "\x1b[2J" not in shown and "\x9b" not in shown


def test_patterns_with_compare_show_what_is_new_and_what_has_stopped(shop):
    found = rows(shop, *THE_HOUR, "| patterns | compare 1h")
    assert [(row["pattern"], row["count"], row["count_before"]) for row in found] == [
        ("card <*> declined", 3, 0),
        ("served order <*>", 2, 1),
        ("page not found", 1, 0),
        ("cache is cold after <*> tries", 0, 1),
    ]
    assert found[0]["example"] in {event[3] for event in EVENTS if "card" in event[3]}
    new = rows(shop, *THE_HOUR, "| patterns | compare 1h | where count_before = 0 | fields pattern")
    assert new == [{"pattern": "card <*> declined"}, {"pattern": "page not found"}]


def test_source_and_ts_guessed_are_fields(local):
    ingest(local, [{"time": "2026-01-01T08:00:00Z", "msg": "dated"}, {"msg": "undated"}])
    ingest(local, [{"msg": "elsewhere", "source": "its own"}], source="edge")
    for step in [("compact",), ("compact", "--seal"), None]:
        assert [tuple(row.values()) for row in rows(local, "| stats count() by source, ts_guessed")] == [
            ("app", False, 1),
            ("app", True, 1),
            ("edge", True, 1),
        ]
        assert [row["message"] for row in rows(local, "source:app ts_guessed:true")] == ["undated"]
        assert rows(local, "source:edge | fields fields.source as own") == [{"own": "its own"}]
        if step:
            local.silt(*step)


@pytest.mark.parametrize(
    ("query", "statuses"),
    [
        ("card and host:web-1", [99, 502]),
        ("card && host:web-1", [99, 502]),
        ("status:404 or status:99", [99, 404]),
        ("status:404 || status:99", [99, 404]),
        ("status:* -card -served", [404]),
        ("card -host:web-1", [503]),
        ("-host:web-1 card", [503]),
        ("card !4242", [99, 503]),
        ("card not host:web-1", [503]),
        ("not found", [404]),
        ("status >= 500", [502, 503]),
        ("status = 404", [404]),
        ("status:(>=500)", [502, 503]),
        ("status:[400 TO 502]", [404, 502]),
        ("'4242 declined'", [502]),
        ("ip:10.0.0.0/8", [200, 200, 502]),
        ("ip:2001:db8::/32", [404]),
    ],
)
def test_spellings_from_other_tools(shop, query, statuses):
    assert sorted(int(row["fields"]["status"]) for row in rows(shop, query)) == statuses


def test_a_word_that_matches_nothing_and_names_a_field_gets_a_hint(shop):
    hint = shop.silt("search", "status 502", status=1)
    assert "`status` is a field's name" in hint and "status:" in hint
    assert "`status` is a field's name" in shop.silt("search", "status 502 | top host", status=1)
    assert shop.silt("search", "nowhere 502", status=1) == ""
    process = shop.start("search", "--json", "status 502 | stats count()", stdout=-1, stderr=-1, text=True)
    out, errors = process.communicate()
    assert json.loads(out) == {"count": 0} and "`status` is a field's name" in errors


@pytest.mark.parametrize(
    ("before", "place", "advice"),
    [
        ("card ", '{app="x"}', "app="),
        ("card | ", "head 5", "limit"),
        ("| stats ", "median(took)", "`p50`"),
        ("| stats ", "sum()", "needs a field"),
        ("| stats count() by ", "hots", "did you mean `host`?"),
        ("| stats count() by host | sort ", "took", "no field `took` after the pipes"),
        ("| eval x = ", "nosuch(took)", "nosuch"),
        ("card | ", "compare 1h", "stats"),
    ],
)
def test_an_error_points_at_its_place_and_says_what_to_write(shop, before, place, advice):
    message = shop.silt("search", before + place, status=2)
    *problem, query, pointer = message.splitlines()
    assert advice in "\n".join(problem)
    assert query[pointer.index("^") :] == place, message


def test_compare_with_no_start_takes_the_span_that_it_looks_back(local):
    now = datetime.now(UTC)
    ages = [10, 20, 90, 200]
    ingest(local, ({"time": (now - timedelta(minutes=age)).isoformat(), "msg": "m"} for age in ages))
    assert rows(local, "| stats count() | compare 1h") == [{"count": 2, "count_before": 1}]


def test_follow_takes_the_pipes_that_work_row_by_row(local):
    local.put_rows(["took 700 ms", "took 5 ms"])
    query = '| parse "took <ms> ms" | where ms > 100 | eval seconds = ms / 1000 | fields ms, seconds'
    process = local.start("search", "--follow", "--json", query, stdout=subprocess.PIPE, text=True)
    # So that a row which never comes fails the test, and does not hang it.
    watchdog = threading.Timer(120, process.kill)
    watchdog.start()
    try:
        assert json.loads(process.stdout.readline()) == {"ms": "700", "seconds": 0.7}
        local.put_rows(["took 99 ms", "other", "took 2500 ms"])
        assert json.loads(process.stdout.readline()) == {"ms": "2500", "seconds": 2.5}
    finally:
        watchdog.cancel()
        process.kill()
        process.wait()


@pytest.mark.parametrize("pipe", ["stats count()", "top host", "sort took", "patterns"])
def test_follow_refuses_a_pipe_that_needs_all_the_rows(shop, pipe):
    problem, query, pointer = shop.silt("search", "--follow", f"card | {pipe}", status=2).splitlines()
    assert "cannot follow" in problem and query[pointer.index("^") :] == pipe


def key(n):
    return f"k{n * 7919 % MANY:06}" + "x" * 90


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    """Its keys are all different, and take more than 8 MB."""
    lake = Lake(tmp_path_factory.mktemp("crowd"))
    ingest(lake, ({"time": "2026-01-01T08:00:00Z", "msg": "m", "key": key(n), "n": n} for n in range(MANY)))
    lake.silt("compact")
    return lake


@pytest.mark.parametrize("query", ["| stats max(n) by key", "| sort key | fields key, n"])
def test_groups_and_sorts_spill_past_the_memory_limit_and_lose_nothing(crowd, tmp_path, query):
    arguments = ["search", "--memory", "8MB", "--format", "csv", query]
    lines = crowd.silt(*arguments, env=crowd.env | {"TMPDIR": str(tmp_path)}).splitlines()
    assert lines[1:] == sorted(f"{key(n)},{n}" for n in range(MANY))
    assert list(tmp_path.iterdir()) == []
    # It did spill: with nowhere to do so, it fails.
    (tmp_path / "file").touch()
    assert "TMPDIR" in crowd.silt(*arguments, env=crowd.env | {"TMPDIR": str(tmp_path / "file")}, status=2)


@pytest.mark.parametrize("query", ["| stats distinct(key) as n", "| dedup key | stats count() as n"])
def test_what_may_not_spill_is_exact_or_refused(crowd, query):
    process = crowd.start("search", "--memory", "8MB", "--json", query, stdout=-1, stderr=-1, text=True)
    out, errors = process.communicate()
    if process.returncode == 0:
        assert json.loads(out) == {"n": MANY}
    else:
        assert (process.returncode, out) == (2, "") and "raise --memory" in errors
        assert rows(crowd, query) == [{"n": MANY}]


@pytest.mark.parametrize(
    ("query", "problem"),
    [("| eval x = 9223372036854775807 + seq", "verflow"), ("| stats p50(ts)", "takes numbers")],
)
def test_arithmetic_that_would_give_a_wrong_number_is_refused(local, query, problem):
    local.silt("ingest", "--source", "app", "-", stdin="one line\n")
    assert problem in local.silt("search", query, status=2)
