"""What it costs to take in a TB: each step is run and measured, and `silt cost` prices the measurements."""

import gzip
import json
import os
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.firehose import STREAM, delivered, events, transformer_in
from bench.measure import cpu_so_far, require
from bench.workbench import SAMPLES, Headline, Workbench, heading, row, scratch
from rig.aws import NOWHERE
from rig.firehose import inlet

KINDS, LINES = ["json", "docker", "syslog", "access"], 3_000_000
GB = 1 << 30
# The stack's buffer in Firehose.
OBJECT_BYTES = 32 << 20
# Lambda gives a core for this much memory, so a second of CPU costs the same at any smaller size.
GB_A_CORE = 1769 / 1024
INGESTION = ["Firehose", "Transformer", "Compactor", "S3 requests", "S3 Standard, raw/"]
# Per GB: ingestion, conversion to Parquet and dynamic partitioning.
FIREHOSE_ALONE, TARGET = 1000 * (0.029 + 0.018 + 0.020), 7


@contextmanager
def _on_one_core() -> Iterator[None]:
    """As the stack's compactor is."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def _ship(bench: Workbench, log: Path, folder: Path) -> tuple[list[bytes], int]:
    """The records, and the bytes that Firehose bills for them."""
    with inlet() as firehose:
        options: list[str | Path] = ["--source", "app", "--stream", STREAM, "--state", folder / "ship.state"]
        bench.silt("ship", *options, "--once", log, env=NOWHERE.env | firehose.env)
        return firehose.records[STREAM], firehose.billed_bytes(STREAM)


def _transform(bench: Workbench, records: list[bytes], folder: Path) -> tuple[float, int]:
    """Leaves the rows in raw/, as Firehose would. Returns the CPU seconds and the invocations."""
    raw, rows = folder / "lake/raw/app/2026-01-02/00", bytearray()
    raw.mkdir(parents=True)
    with transformer_in(bench, folder) as transformer:
        batches = list(events(records))
        for number, batch in enumerate(batches, 1):
            rows += delivered(transformer.invoke(batch))
            if len(rows) >= OBJECT_BYTES or number == len(batches):
                (raw / f"{number:06}-{uuid.uuid4()}.json.gz").write_bytes(gzip.compress(rows, 6))
                rows.clear()
        return cpu_so_far(transformer.pid), len(batches)


def _compact(bench: Workbench, lake: Path, rows: int) -> tuple[float, Counter[str]]:
    """Appends and seals. Returns the seconds and the requests."""
    with _on_one_core():
        runs = [bench.lab("compact", lake, *step) for step in ([], ["--seal"])]
    append, seal = (json.loads(run.output) for run in runs)
    require(append["report"]["rows"] == rows and seal["report"]["sealed"] > 0, f"{append} {seal}")
    return sum(run.wall for run in runs), Counter(append["requests"]) + Counter(seal["requests"])


def _fixed_requests(bench: Workbench) -> Counter[str]:
    """What a run asks for whatever the volume, which `silt cost` counts by the month."""
    with scratch() as folder:
        _transform(bench, [bench.sample("json", 1).read_bytes()], folder)
        return _compact(bench, folder / "lake", 1)[1]


def _usage(bench: Workbench, log: Path, folder: Path) -> dict[str, float]:
    """The lines of the price table that say what Silt uses."""
    records, billed = _ship(bench, log, folder)
    seconds, invocations = _transform(bench, records, folder)
    raw = [path.stat().st_size for path in folder.glob("lake/raw/**/*.json.gz")]
    compacting, requests = _compact(bench, folder / "lake", LINES)
    requests, text = requests - _fixed_requests(bench), log.stat().st_size
    per_gb = {
        "transformer_gb_seconds": seconds * GB_A_CORE,
        "transformer_invocations": invocations,
        "compactor_gb_seconds": compacting * GB_A_CORE,
        "s3_puts": len(raw) + requests["put"] + requests["list"],
        "s3_gets": requests["get"],
    }
    sealed = sum(map(os.path.getsize, bench.files(folder / "lake")))
    shares = {"shipped_share": billed / text, "raw_share": sum(raw) / text, "sealed_share": sealed / text}
    return shares | {key: amount * GB / text for key, amount in per_gb.items()}


def measure(bench: Workbench) -> None:
    heading("Price of a TB", "Sample", "Billed ÷ text", *INGESTION, "Total")
    totals, usages = [], {}
    for kind in KINDS:
        with scratch() as folder:
            log = bench.sample(kind, LINES)
            usage = usages[kind] = _usage(bench, log, folder)
            log.unlink()
            (folder / "prices.yaml").write_text(json.dumps(usage))
            a_tb_a_month = ["--gb-a-day", str(1000 * 24 / 730)]
            bill = json.loads(
                bench.silt("cost", *a_tb_a_month, "--prices", folder / "prices.yaml", "--json").output
            )
        dollars = {line["item"]: line["dollars"] for line in bill["silt"]["lines"]}
        totals.append(sum(dollars[item] for item in INGESTION))
        cells = (f"{dollars[item]:.2f}" for item in INGESTION)
        row(SAMPLES[kind], f"{usage['shipped_share']:.3f}", *cells, f"**{totals[-1]:.2f}**")
    print(
        "\nFor the price table: " + ", ".join(f"{key}: {value:.3g}" for key, value in usages["json"].items())
    )
    name = "Price of a TB, worst sample, against Firehose's Parquet"
    bench.headlines.append(Headline(name, FIREHOSE_ALONE / max(totals), FIREHOSE_ALONE / TARGET))
