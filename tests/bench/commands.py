"""Every subcommand, on a small and a large log, with the lake in a directory and on S3."""

import json
import uuid
from collections.abc import Iterator
from pathlib import Path

from bench.measure import Usage, require
from bench.services import Services, services
from bench.workbench import ARRIVAL, SAMPLES, Workbench, heading, row, scratch

SIZES = [1_000, 1_000_000]
# No other part of the benchmark uses this seed.
SEED = 77
PROGRAM = 'del(.client_ip); .user = sha2(string(.user) ?? ""); if .level == "debug" { abort }'


def _session(
    bench: Workbench, aws: Services, lines: int, on_s3: bool, folder: Path
) -> Iterator[tuple[str, Usage]]:
    log, name = bench.sample("logfmt", lines, SEED), f"b{uuid.uuid4().hex[:8]}"
    source = {"forward": {"out": {"opensearch": {"endpoint": aws.opensearch}}}}
    (folder / "silt.yaml").write_text(json.dumps({"name": name, "sources": {"app": source, "other": None}}))
    env = aws.env | {"SILT_CONFIG": str(folder / "silt.yaml")}
    in_lake = env | {"SILT_LAKE": aws.new_bucket(name) if on_s3 else str(folder / "lake")}
    ship = ["ship", "--source", "other", "--once", str(log), "--state"]
    word = log.read_text().rstrip().rpartition("=")[2]
    steps = {
        "init": ["init", "--print", str(log)],
        "check": ["check"],
        "config-schema": ["config-schema"],
        "connect": ["connect", "app"],
        "transform": ["transform", "--source", "app", str(log)],
        "ingest": ["ingest", "--source", "app", "--arrival", ARRIVAL, str(log)],
        "search, in raw/": ["search", word],
        "compact": ["compact"],
        "compact --seal": ["compact", "--seal"],
        "search, one word": ["search", word],
        "search --count-by": ["search", "--count-by", "status"],
        "search, every row": ["search", "--json"],
        "files": ["files", "--source", "app"],
        "schema": ["schema", "--source", "app"],
        "cost": ["cost"],
        "register": ["register"],
        "status": ["status"],
        "quarantine list": ["quarantine", "list"],
        "forward": ["forward", "--since", "2026-01-01"],
        "ship, to the lake": [*ship, str(folder / "lake.state")],
    }
    for step, arguments in steps.items():
        if on_s3 or step != "register":
            yield step, bench.silt(*arguments, env=in_lake, keep_output=False)
    require(aws.take_indexed() == lines, "`silt forward` lost rows")
    yield "ship, to Firehose", bench.silt(*ship, folder / "firehose.state", env=env)


def _by_command(bench: Workbench) -> None:
    cases = [(lines, on_s3) for lines in SIZES for on_s3 in (False, True)]
    titles = [f"{lines:,} lines, {'S3' if on_s3 else 'directory'}" for lines, on_s3 in cases]
    heading("Commands", "Command", *titles, "Most CPU s", "Peak MB")
    with services() as aws:
        sessions = []
        for lines, on_s3 in cases:
            with scratch() as folder:
                sessions.append(dict(_session(bench, aws, lines, on_s3, folder)))
    for step in sessions[-1]:
        used = [session[step] for session in sessions if step in session]
        walls = [f"{session[step].wall:.2f}" if step in session else "" for session in sessions]
        row(f"`{step}`", *walls, f"{max(u.cpu for u in used):.2f}", f"{max(u.peak_mb for u in used):.0f}")


def _by_log(bench: Workbench) -> None:
    heading(
        "Commands, by log",
        "Sample",
        "MB",
        "`transform`",
        "`ingest`",
        "`compact`",
        "`compact --seal`",
        "Peak MB",
    )
    cases: list[tuple[str, str, dict[str, str]]] = [(name, kind, {}) for kind, name in SAMPLES.items()]
    cases.append(("JSON, with VRL", "json", {"vrl": PROGRAM}))
    for name, kind, source in cases:
        log = bench.sample(kind, SIZES[-1], SEED)
        with scratch() as folder:
            (folder / "silt.yaml").write_text(json.dumps({"name": "acme", "sources": {"app": source}}))
            lake: list[str | Path] = ["--config", folder / "silt.yaml", "--lake", folder / "lake"]
            reading: list[str | Path] = ["--source", "app", "--arrival", ARRIVAL, log]
            steps: list[list[str | Path]] = [
                ["transform", *reading],
                ["ingest", *reading],
                ["compact"],
                ["compact", "--seal"],
            ]
            used = [bench.silt(*step, *lake, keep_output=False) for step in steps]
        megabytes = log.stat().st_size / 1e6
        log.unlink()
        speeds = (f"{megabytes / usage.cpu:,.0f}" for usage in used)
        row(name, f"{megabytes:.0f}", *speeds, f"{max(usage.peak_mb for usage in used):.0f}")


def measure(bench: Workbench) -> None:
    _by_command(bench)
    _by_log(bench)
