"""The transformer's library beside VRL doing the same parse."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from bench.measure import require
from bench.workbench import ARRIVAL, SAMPLES, Headline, Workbench, heading, row

LINES = 200_000


@dataclass(frozen=True)
class Parse:
    """A VRL program, which leaves the event's time in `.timestamp`."""

    program: str
    # Keys whose values Silt spells otherwise, splits up or leaves out on purpose.
    respelled: tuple[str, ...] = ()


def _json(time: str) -> str:
    return f'. = object!(parse_json!(.message)); .timestamp = parse_timestamp!(del({time}), "%+")'


DOCKER = """
outer = object!(parse_json!(.message))
line = strip_whitespace!(outer.log)
if starts_with(line, "{") {
    . = object!(parse_json!(line))
    .timestamp = parse_timestamp!(del(.time), "%+")
} else {
    . = parse_apache_log(line, "combined") ?? {"text": line}
}
.stream = outer.stream
.logged = parse_timestamp!(outer.time, "%+")
if !exists(.timestamp) { .timestamp = .logged }
"""
WINDOWS = """
. = object!(parse_xml!(.message, parse_number: false, parse_bool: false).Event)
.timestamp = parse_timestamp!(del(.System.TimeCreated."@SystemTime"), "%+")
"""
PARSES = {
    "syslog": Parse(". = parse_syslog!(.message)", ("severity", "facility")),
    "access": Parse('. = parse_apache_log!(.message, "combined")', ("message", "protocol")),
    "logfmt": Parse('. = parse_logfmt!(.message); .timestamp = parse_timestamp!(del(.ts), "%+")'),
    "json": Parse(_json(".time")),
    "wide": Parse(_json(".time")),
    "docker": Parse(DOCKER, ("message", "protocol", "logged")),
    "windows": Parse(WINDOWS, ("@xmlns", "@Name", "Level")),
}
PUBLIC_PARSES = {
    "Apache": PARSES["access"],
    "MongoDB JSON": Parse(_json('.t."$date"'), ("s",)),
    "Windows Security": PARSES["windows"],
}


def race(bench: Workbench, log: Path, parse: Parse) -> dict[str, float]:
    """CPU seconds per million lines."""
    times = json.loads(bench.lab("versus-vrl", "--arrival", ARRIVAL, log, parse.program).output)
    lines = log.read_bytes().count(b"\n")
    return {side: seconds * 1e6 / lines for side, seconds in times.items()}


def _leaves(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for name, child in value.items():
            yield from _leaves(child, name)
    elif isinstance(value, list):
        for child in value:
            yield from _leaves(child, key)
    elif value not in (None, "", "-"):
        yield key, value


def _spellings(text: str) -> Iterator[Any]:
    """A field's text, and the numbers or lists that it may stand for."""
    yield from (text, text.strip())
    try:
        yield from (value for _, value in _leaves(json.loads(text)))
    except ValueError:
        return


def _check(bench: Workbench, log: Path, parse: Parse) -> None:
    """Each line that VRL parses must give a row with the same time and every one of its values."""
    events = bench.lab("versus-vrl", "--arrival", ARRIVAL, "--print", log, parse.program).output.splitlines()
    printed = bench.silt("transform", "--source", "app", "--arrival", ARRIVAL, log).output.splitlines()
    rows = {found["seq"]: found for found in map(json.loads, printed)}
    require(len(rows) == len(events), f"{log.name}: {len(rows)} rows for {len(events)} events")
    parsed = [(line, event) for line, event in enumerate(map(json.loads, events), 1) if "timestamp" in event]
    require(len(parsed) > 0.99 * len(events), f"{log.name}: VRL parsed only {len(parsed)} lines")
    for line, event in parsed:
        # A syslog line has no year, and VRL takes this one.
        times = (datetime.fromisoformat(time) for time in (event.pop("timestamp"), rows[line]["ts"]))
        require(
            len({f"{time:%m-%d %T.%f}"[:-3] for time in times}) == 1, f"{log.name}:{line}: the times differ"
        )
        held = {value for _, text in _leaves(rows[line]) for value in _spellings(str(text))}
        lost = [key for key, value in _leaves(event) if value not in held and key not in parse.respelled]
        require(not lost, f"{log.name}:{line}: only VRL has {lost}")


def measure(bench: Workbench) -> None:
    heading("Transform", "Log", "Bytes a line", "Silt", "VRL", "Ratio", "VRL, writing JSON too", "Ratio")
    cases = [(SAMPLES[kind], bench.sample(kind, LINES), parse) for kind, parse in PARSES.items()]
    public = bench.public_logs()
    cases += [(name, public[name], parse) for name, parse in PUBLIC_PARSES.items() if name in public]
    for name, log, parse in cases:
        _check(bench, log, parse)
        silt, vrl, with_json = map(race(bench, log, parse).__getitem__, ["silt", "vrl", "vrl_and_json"])
        length = log.stat().st_size / log.read_bytes().count(b"\n")
        ratios = [f"{vrl:.2f}", f"{vrl / silt:.1f}", f"{with_json:.2f}", f"{with_json / silt:.1f}"]
        row(name if name in public else f"Sample {name}", f"{length:,.0f}", f"{silt:.2f}", *ratios)
        if name not in public:
            bench.headlines.append(Headline(f"Transform CPU, {name}, against VRL", vrl / silt, 5))
