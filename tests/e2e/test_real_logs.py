"""Public logs, checked against counts made here with regular expressions and Python's own parsers.

They are not part of the project. SILT_REAL_LOGS names their folder.
"""

import gzip
import json
import os
import re
from collections import Counter
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from xml.etree import ElementTree

import pytest

from e2e.lake import ROOT

LOGS = Path(os.environ.get("SILT_REAL_LOGS", ROOT.parent / "shared/logs"))
# Only their absence skips. A folder that is named or there, but is empty, unreadable or a broken link, fails.
pytestmark = pytest.mark.skipif(
    "SILT_REAL_LOGS" not in os.environ and not os.path.lexists(LOGS),
    reason="there is no folder of real logs: set SILT_REAL_LOGS",
)


def load(lake, path, arrival="2026-06-01"):
    lake.silt("ingest", "--source", "app", "--arrival", arrival, path)
    lake.silt("compact", "--seal")


def lines_of(path):
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [line for line in data.decode(errors="replace").split("\n") if line.strip()]


def utc(time):
    return time.astimezone(UTC).replace(tzinfo=None)


def count_events(path):
    lines = lines_of(path)
    if path.name == "cloudtrail.log":
        return sum(len(json.loads(line)["Records"]) for line in lines)
    if path.name in ("kafka-controller.log", "logfile_java.0"):
        return sum(bool(re.match(r"\[?\d{4}-\d\d-\d\d", line)) for line in lines)
    return len(lines)


def test_every_event_of_every_log_is_found_once(lake):
    paths = [path for path in sorted(LOGS.glob("*/*")) if path.name != "LICENSE"]
    assert paths, f"{LOGS} holds no logs"
    for index, path in enumerate(paths):
        for _ in range(2):
            lake.silt("ingest", "--source", f"log{index}", path)
    lake.silt("compact", "--seal")
    sql = "SELECT count(*), count(DISTINCT (origin, seq)) FROM logs"
    found = {path.name: lake.query(sql, source=f"log{index}")[0] for index, path in enumerate(paths)}
    assert found == {path.name: (count_events(path),) * 2 for path in paths}


def test_apache(lake):
    path = LOGS / "elastic-examples/apache_combined.log"
    load(lake, path)
    expected = Counter()
    for line in lines_of(path):
        address, time, method, status, size = re.match(
            r'(\S+) \S+ \S+ \[(.*?)\] "(\S+) .*?" (\d+) (\S+)', line
        ).groups()
        time = utc(datetime.strptime(time, "%d/%b/%Y:%H:%M:%S %z"))
        expected[time, time.date(), address, method, status, None if size == "-" else size] += 1
    assert Counter(lake.query("SELECT ts, dt, client_ip, method, status, bytes FROM logs")) == expected


def test_postgresql_through_syslog(lake):
    path = LOGS / "pgbadger/pg-syslog.1"
    load(lake, path)
    expected = Counter()
    for line in lines_of(path):
        time, host, program, pid = re.match(r"(.{15}) (\S+) (\w+)\[(\d+)\]", line).groups()
        expected[datetime.strptime(f"2026 {time}", "%Y %b %d %H:%M:%S"), host, program, pid] += 1
    assert Counter(lake.query("SELECT ts, host, service, pid FROM logs")) == expected


def test_postgresql_as_json(lake):
    path = LOGS / "pgbadger/cnpg.log"
    load(lake, path)
    events = [json.loads(line, parse_float=Decimal) for line in lines_of(path)]
    expected = Counter(
        (int(event["ts"] * 10**9), event["msg"], event.get("record", {}).get("session_id"))
        for event in events
    )
    assert (
        Counter(lake.query("SELECT epoch_ms(ts) * 1000000 + ts_ns, message, record_session_id FROM logs"))
        == expected
    )


def test_mongodb(lake):
    path = LOGS / "hatchet/mongod.json.log"
    load(lake, path)
    expected = Counter()
    for event in map(json.loads, lines_of(path)):
        took = event.get("attr", {}).get("durationMillis")
        time = utc(datetime.fromisoformat(event["t"]["$date"]))
        expected[time, event["msg"], event["ctx"], str(event["id"]), None if took is None else str(took)] += 1
    assert Counter(lake.query("SELECT ts, message, ctx, id, attr_durationmillis FROM logs")) == expected


def test_windows(lake):
    path = LOGS / "evtx/security.xml.log"
    load(lake, path)
    expected = Counter()
    for line in lines_of(path):
        event = ElementTree.fromstring(line.replace("\x03", ""))
        time = datetime.fromisoformat(event.find(".//{*}TimeCreated").get("SystemTime")[:23])
        names = ["EventID", "Computer", "Data[@Name='TargetUserName']", "Data[@Name='PrivilegeList']"]
        expected[time, *(event.findtext(".//{*}" + name) for name in names)] += 1
    found = lake.query("SELECT ts, event_id, host, targetusername, privilegelist FROM logs")
    assert Counter(found) == expected
