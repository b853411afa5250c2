"""The transformer's real binary behind Lambda's runtime API, beside bare VRL and a Python handler."""

import json
import statistics
import time
from datetime import datetime

from bench import python_handler
from bench.firehose import delivered, events, packed, transformer_in
from bench.measure import cpu_so_far, peak_mb_so_far, require
from bench.transform import LINES, PARSES, race
from bench.workbench import SAMPLES, Headline, Workbench, heading, row, scratch

RECORD_BYTES = 50_000
ROUNDS = 3
COLD_STARTS = 21


def _times(rows: bytes) -> list[datetime]:
    return [datetime.fromisoformat(json.loads(line)["ts"]) for line in rows.splitlines()]


def _silt(bench: Workbench, batches: list[bytes]) -> tuple[float, bytes]:
    """CPU seconds per million lines once it is warm, and the rows."""
    with scratch() as folder, transformer_in(bench, folder) as transformer:
        rows = b"".join(delivered(transformer.invoke(batch)) for batch in batches)
        require(
            rows.count(b"\n") == LINES and b'"parse_error"' not in rows, "the transformer misread a sample"
        )
        before = cpu_so_far(transformer.pid)
        for batch in batches * ROUNDS:
            transformer.invoke(batch)
        return (cpu_so_far(transformer.pid) - before) * 1e6 / LINES / ROUNDS, rows


def _python(kind: str, batches: list[bytes], silts_rows: bytes) -> float:
    started = time.process_time()
    replies = [python_handler.handle(kind, batch) for batch in batches]
    seconds = time.process_time() - started
    rows = b"".join(delivered(json.loads(reply)) for reply in replies)
    require(_times(rows) == _times(silts_rows), f"{kind}: Python and Silt disagree")
    return seconds * 1e6 / LINES


def _cold_start(bench: Workbench) -> None:
    heading("Transformer's start", "Source", "Start to first reply, ms", "Peak MB")
    batch = next(events(packed(bench.sample("json", LINES), RECORD_BYTES), 1 << 20))
    for name, source in {"JSON": "", "JSON, with a VRL program": "{vrl: 'del(.user)'}"}.items():
        times, peaks = [], []
        for _ in range(COLD_STARTS):
            with scratch() as folder, transformer_in(bench, folder, source) as transformer:
                started = time.monotonic()
                reply = transformer.invoke_raw(batch)
                times.append(time.monotonic() - started)
                peaks.append(peak_mb_so_far(transformer.pid))
                require(len(delivered(json.loads(reply))) > 1 << 20, "the first reply has too few rows")
        row(name, f"{statistics.median(times) * 1000:.0f}", f"{max(peaks):.0f}")


def measure(bench: Workbench) -> None:
    columns = ["Silt", "Bare VRL", "Ratio", "Python", "Silt, a line a record"]
    heading("Transformer", "Sample", *columns)
    ratios = []
    for kind, parse in PARSES.items():
        log = bench.sample(kind, LINES)
        batches = list(events(packed(log, RECORD_BYTES)))
        silt, rows = _silt(bench, batches)
        singly, _ = _silt(bench, list(events(packed(log, 1))))
        vrl = race(bench, log, parse)["vrl"]
        python = f"{_python(kind, batches, rows):.1f}" if kind in python_handler.PARSERS else ""
        row(SAMPLES[kind], f"{silt:.2f}", f"{vrl:.2f}", f"{vrl / silt:.1f}", python, f"{singly:.2f}")
        ratios.append(vrl / silt)
    bench.headlines.append(Headline("The same through Lambda, worst format", min(ratios), 3))
    _cold_start(bench)
