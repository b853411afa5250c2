"""`silt compact` beside other engines, from the same gzipped rows to sorted zstd Parquet."""

import json
import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import duckdb

from bench.measure import require, run
from bench.peers import TEXTS, Fields
from bench.workbench import SAMPLES, Headline, Workbench, heading, row, scratch
from rig.aws import NOWHERE
from rig.conda import tool

# Lines in each object. The peers take minutes over a million wide rows.
LINES = {"json": 100_000, "syslog": 100_000, "access": 100_000, "docker": 100_000, "wide": 10_000}
PEERS = ["DuckDB", "ClickHouse", "Polars"]
OBJECTS = 10
ROUNDS = 3


@dataclass(frozen=True)
class Result:
    cpu: float
    wall: float
    files: list[str]

    @property
    def megabytes(self) -> float:
        return sum(map(os.path.getsize, self.files)) / 1e6


def fields_of(lake: Path) -> Fields:
    claimed = lake / "state/app/columns.json"
    columns = json.loads(claimed.read_text())["columns"] if claimed.exists() else []
    return {column["field"]: column["name"] for column in columns}


def run_peer(engine: str, lake: Path, output: Path) -> Result:
    output.unlink(missing_ok=True)
    env = NOWHERE.env | {"PYTHONPATH": str(Path(__file__).parents[1]), "HOME": str(output.parent)}
    if engine == "Spark":
        env |= {"JAVA_HOME": str(tool("java", "openjdk=17") / "lib/jvm"), "SPARK_LOCAL_IP": "127.0.0.1"}
    job = [engine, str(lake / "raw/app/*/*/*.json.gz"), str(output), json.dumps(fields_of(lake))]
    return Result(**json.loads(run(sys.executable, "-m", "bench.peers", *job, env=env).output))


def _run_silt(bench: Workbench, lake: Path) -> Result:
    for folder in ["state", "tables"]:
        shutil.rmtree(lake / folder, ignore_errors=True)
    usage = bench.silt("compact", "--lake", lake)
    return Result(usage.cpu, usage.wall, bench.files(lake))


def _digest(files: list[str], fields: Fields) -> object:
    """Equal for the same rows in any order, whichever columns are typed."""
    with duckdb.connect() as database:
        table = database.read_parquet(files, union_by_name=True)
        values = ", ".join(f'"{name}"::VARCHAR' for name in [*TEXTS, "seq", *fields.values()])
        return table.aggregate(f"count(*), sum(hash(epoch_ms(ts), {values}))").fetchall()


def _best(runs: dict[str, Callable[[], Result]], first: dict[str, Result]) -> dict[str, Result]:
    """The engines take turns, and each keeps its least CPU and its least wall time."""
    rounds = [first] + [{name: again() for name, again in runs.items()} for _ in range(ROUNDS - 1)]
    return {
        name: Result(
            min(r[name].cpu for r in rounds), min(r[name].wall for r in rounds), rounds[-1][name].files
        )
        for name in runs
    }


def _compare(bench: Workbench, kind: str, folder: Path) -> dict[str, Result]:
    lake = folder / "lake"
    bench.lab("backlog", lake, "--kind", kind, "--objects", str(OBJECTS), "--lines", str(LINES[kind]))
    runs: dict[str, Callable[[], Result]] = {"Silt": partial(_run_silt, bench, lake)}
    runs |= {engine: partial(run_peer, engine, lake, folder / f"{engine}.parquet") for engine in PEERS}
    first = {name: once() for name, once in runs.items()}
    spark = {"Spark": run_peer("Spark", lake, folder / "spark")} if kind == "json" else {}
    digests = {name: _digest(result.files, fields_of(lake)) for name, result in (first | spark).items()}
    require(
        all(digest == digests["Silt"] for digest in digests.values()), f"{kind}: the files differ: {digests}"
    )
    return _best(runs, first) | spark


def measure(bench: Workbench) -> None:
    heading("Append", "Sample", "Silt", *PEERS, "Best peer ÷ Silt")
    cpus, walls, note = [], [], ""
    for kind in LINES:
        with scratch() as folder:
            results = _compare(bench, kind, folder)
            figures = {name: (result.cpu, result.wall, result.megabytes) for name, result in results.items()}
        cells = {name: "{:.2f} / {:.2f} / {:.1f}".format(*three) for name, three in figures.items()}
        ratios = [min(figures[peer][index] for peer in PEERS) / figures["Silt"][index] for index in range(3)]
        row(
            SAMPLES[kind],
            cells["Silt"],
            *(cells[peer] for peer in PEERS),
            "{:.1f} / {:.1f} / {:.2f}".format(*ratios),
        )
        cpus.append(ratios[0])
        walls.append(ratios[1])
        note += f"\nSpark, on {SAMPLES[kind]}: {cells['Spark']}" if "Spark" in cells else ""
    print(note)
    for name, measured in {"CPU": cpus, "wall time": walls}.items():
        bench.headlines.append(
            Headline(f"Append {name}, worst sample, against the best peer", min(measured), 2)
        )
