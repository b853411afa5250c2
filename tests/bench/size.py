"""What a sealed table weighs, beside other ways to keep the same logs."""

import gzip
import os
import statistics
from pathlib import Path

import duckdb
import pyarrow

from bench.append import run_peer
from bench.measure import require
from bench.workbench import ARRIVAL, SAMPLES, Headline, Workbench, heading, row, scratch


def _weigh(bench: Workbench, name: str, log: Path) -> list[float]:
    """How many times smaller than zstd -3 the column data, the files, DuckDB's file and gzip JSON are."""
    with scratch() as folder:
        lake = folder / "lake"
        bench.silt("ingest", "--source", "app", "--arrival", ARRIVAL, "--lake", lake, log)
        rows = b"".join(gzip.decompress(path.read_bytes()) for path in sorted(lake.glob("raw/**/*.json.gz")))
        bench.silt("compact", "--seal", "--lake", lake)
        files, peer = bench.files(lake), run_peer("DuckDB", lake, folder / "duckdb.parquet")
        counts = {len(duckdb.read_parquet(each, union_by_name=True)) for each in (files, peer.files)}
        require(counts == {rows.count(b"\n")}, f"{name}: the tables hold {counts} rows")
        [(data,)] = duckdb.execute(
            "SELECT sum(total_compressed_size) FROM parquet_metadata(?)", [files]
        ).fetchall()
        sizes = [data, sum(map(os.path.getsize, files)), peer.megabytes * 1e6, len(gzip.compress(rows, 6))]
    zstd = pyarrow.Codec("zstd", 3).compress(log.read_bytes()).size
    ratios = [zstd / size for size in sizes]
    row(
        name,
        f"{log.stat().st_size / 1e3:,.0f}",
        f"{zstd / 1e3:,.0f}",
        str(len(files)),
        *(f"{r:.2f}" for r in ratios),
    )
    return ratios


def measure(bench: Workbench) -> None:
    columns = ["Column data", "Whole files", "DuckDB's Parquet", "gzip JSON"]
    heading("Sealed size", "Log", "Text kB", "zstd -3 kB", "Files", *columns)
    samples = {f"Sample {name}": bench.sample(kind, 500_000) for kind, name in SAMPLES.items()}
    for group, logs in {"public logs": bench.public_logs(), "samples": samples}.items():
        if logs:
            ratios = [_weigh(bench, name, log) for name, log in logs.items()]
            means = [statistics.geometric_mean(column) for column in zip(*ratios, strict=True)]
            row(f"**Geometric mean, {group}**", "", "", "", *(f"**{mean:.2f}**" for mean in means))
            bench.headlines.append(Headline(f"Column data, {group}, against zstd -3", means[0], 1.8))
