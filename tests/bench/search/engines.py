"""Asks Silt, DuckDB or ClickHouse a query, on a lake's directory or through the slow store."""

import json
import sys
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from bench.measure import run
from bench.search.lakes import Lake
from bench.search.queries import BUILT_IN, FIELDS, TEXT_COLUMNS, Query, column
from bench.workbench import Workbench
from rig.aws import ACCESS_KEY, NOWHERE, SECRET_KEY
from rig.slow_s3 import BUCKET, SlowS3

Rows = list[list[Any]]

# A peer's thread waits for its request, so a user with a remote store sets many more threads than cores.
REMOTE_THREADS = 16


@dataclass(frozen=True)
class Timing:
    """The least seconds that any run took, and the last run's answer."""

    cpu: float
    wall: float
    rows: Rows


@dataclass(frozen=True)
class Place:
    """Where a lake is read: through `store`, which serves the folder around it, or else in its directory."""

    lake: Lake
    store: SlowS3 | None = None

    @property
    def root(self) -> str:
        return f"s3://{BUCKET}/{self.lake.path.name}" if self.store else str(self.lake.path)

    @property
    def env(self) -> dict[str, str]:
        return self.store.env if self.store else NOWHERE.env


def ask_silt(bench: Workbench, place: Place, query: Query, runs: int) -> Timing:
    times = []
    if query.window:
        since = place.lake.now - query.window
        times = ["--since", since.isoformat(), "--until", place.lake.now.isoformat()]
    command = ["search", "--json", "--source", "app", "--lake", place.root, *times, query.silt]
    usages = [bench.silt(*command, env=place.env) for _ in range(runs)]
    rows = [_silt_row(line, query.columns) for line in usages[-1].output.splitlines()]
    return Timing(min(usage.cpu for usage in usages), min(usage.wall for usage in usages), rows)


def _silt_row(line: bytes, columns: list[str]) -> list[Any]:
    values = json.loads(line)
    values |= values.pop("fields", {})
    if "ts" in values:
        values["ts"] = round(datetime.fromisoformat(values["ts"]).timestamp() * 1000)
    return [values.get(name) for name in columns]


def ask_duckdb(place: Place, select: str, window: timedelta | None, runs: int) -> Timing:
    def paths(keys: list[str]) -> list[str]:
        return [f"{place.root}/{key}".replace("s3://", "store://") for key in keys]

    # The sample's files all have the same columns, so `union_by_name` need not read every footer first.
    logs = f"SELECT ts, {', '.join(TEXT_COLUMNS)} FROM read_parquet({paths(_files(place.lake, window))})"
    if place.lake.pending:
        struct = ", ".join(f'"{field}" VARCHAR' for field in FIELDS)
        types = {"ts": "TIMESTAMP", **dict.fromkeys(BUILT_IN, "VARCHAR"), "fields": f"STRUCT({struct})"}
        values = ", ".join([*BUILT_IN, *(f"fields['{field}']" for field in FIELDS)])
        logs += (
            f" UNION ALL SELECT ts, {values} FROM read_ndjson({paths(place.lake.pending)}, columns = {types})"
        )
    statement = _with_logs(logs, place.lake, window, select)

    setup = []
    if place.store:
        setup += [f"SET threads = {REMOTE_THREADS}", f"SET async_threads = {REMOTE_THREADS}"]
    return _run_peer("DuckDB", place, runs, setup, statement)


def ask_clickhouse(place: Place, select: str, window: timedelta | None, runs: int) -> Timing:
    def table(keys: list[str], file_format: str, structure: str) -> str:
        names = keys[0] if len(keys) == 1 else "{" + ",".join(keys) + "}"
        if place.store:
            url = f"{place.store.endpoint}/{place.root.removeprefix('s3://')}/{names}"
            return f"s3('{url}', '{ACCESS_KEY}', '{SECRET_KEY}', '{file_format}', '{structure}')"
        return f"file('{place.root}/{names}', '{file_format}', '{structure}')"

    # It is told the columns, which is quicker than inferring them. Every sample row has the built-in ones.
    built_in = "ts DateTime64(3), " + ", ".join(f"{name} String" for name in BUILT_IN)
    columns = ", ".join(f"{column(field)} Nullable(String)" for field in FIELDS)
    logs = f"SELECT * FROM {table(_files(place.lake, window), 'Parquet', f'{built_in}, {columns}')}"
    if place.lake.pending:
        struct = ", ".join(f'"{field}" Nullable(String)' for field in FIELDS)
        values = ", ".join([*BUILT_IN, *(f"tupleElement(fields, '{field}')" for field in FIELDS)])
        raw = table(place.lake.pending, "JSONEachRow", f"{built_in}, fields Tuple({struct})")
        logs += f" UNION ALL SELECT ts, {values} FROM {raw}"
    statement = _with_logs(logs, place.lake, window, select)

    setup = ["SET session_timezone = 'UTC', date_time_input_format = 'best_effort'"]
    if place.store:
        setup.append(f"SET max_threads = {REMOTE_THREADS}, max_download_threads = {REMOTE_THREADS}")
    return _run_peer("ClickHouse", place, runs, setup, statement)


def _files(lake: Lake, window: timedelta | None) -> list[str]:
    """The files of the days that are asked for. A peer thus has its partitions found and pruned for free."""
    if not window:
        return lake.files
    days = (f"dt={lake.now - window:%Y-%m-%d}", f"dt={lake.now:%Y-%m-%d}")
    return [key for key in lake.files if days[0] <= key.split("/")[2] <= days[1]]


def _with_logs(logs: str, lake: Lake, window: timedelta | None, select: str) -> str:
    if window:
        times = f"ts >= '{lake.now - window:%Y-%m-%d %H:%M:%S}' AND ts < '{lake.now:%Y-%m-%d %H:%M:%S}'"
        logs = f"SELECT * FROM ({logs}) WHERE {times}"
    return f"WITH logs AS ({logs}) {select}"


def _run_peer(engine: str, place: Place, runs: int, setup: list[str], statement: str) -> Timing:
    arguments = [engine, str(runs), json.dumps(setup), statement]
    env = place.env | {"PYTHONPATH": str(Path(__file__).parents[2])}
    output = run(sys.executable, "-m", "bench.search.peer_process", *arguments, env=env).output
    reports = [json.loads(line) for line in output.splitlines()]
    cpu = min(report["cpu"] for report in reports)
    wall = min(report["ended"] - report["started"] for report in reports)
    return Timing(cpu, wall, reports[-1]["rows"])
