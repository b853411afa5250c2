"""A Firehose transformer as people write them in Python, for three formats."""

import base64
import json
import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

SYSLOG = re.compile(
    r"<(?P<priority>\d+)>(?P<time>.{15}) (?P<host>\S+) (?P<service>[^:\[]+)(?:\[(?P<pid>\d+)\])?: (?P<message>.*)"
)
ACCESS = re.compile(
    r'(?P<client>\S+) \S+ (?P<user>\S+) \[(?P<time>[^\]]+)\] "(?P<method>\S+) (?P<path>\S+) (?P<protocol>[^"]+)" '
    r'(?P<status>\d+) (?P<bytes>\S+) "(?P<referrer>[^"]*)" "(?P<agent>[^"]*)"'
)
Event = dict[str, Any]


def _groups(pattern: re.Pattern[str], line: str) -> Event:
    found = pattern.match(line)
    if not found:
        raise ValueError("the line is not in this format")
    return found.groupdict()


def _syslog(line: str) -> tuple[Event, datetime]:
    event = _groups(SYSLOG, line)
    return event, datetime.strptime(f"2026 {event.pop('time')}", "%Y %b %d %H:%M:%S").replace(tzinfo=UTC)


def _access(line: str) -> tuple[Event, datetime]:
    event = _groups(ACCESS, line)
    return event, datetime.strptime(event.pop("time"), "%d/%b/%Y:%H:%M:%S %z")


def _json(line: str) -> tuple[Event, datetime]:
    event = json.loads(line)
    return event, datetime.fromisoformat(event.pop("time"))


PARSERS: dict[str, Callable[[str], tuple[Event, datetime]]] = {
    "syslog": _syslog,
    "access": _access,
    "json": _json,
}


def handle(kind: str, payload: bytes) -> str:
    """From the event's JSON to the reply's, which is the runtime's share of the work as well."""
    parse, answers = PARSERS[kind], []
    for record in json.loads(payload)["records"]:
        rows = []
        for line in base64.b64decode(record["data"]).decode().splitlines():
            event, time = parse(line)
            rows.append(json.dumps({"ts": time.isoformat(), **event}) + "\n")
        data = base64.b64encode("".join(rows).encode()).decode()
        answers.append({"recordId": record["recordId"], "result": "Ok", "data": data})
    return json.dumps({"records": answers})
