"""Search beside DuckDB over the same sealed files, and ripgrep over the same text in zstd."""

import json
import os
import random
import subprocess
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import pyarrow
from fsspec.implementations.local import LocalFileSystem

from bench.measure import require, run
from bench.workbench import Workbench, heading, scratch
from rig.conda import tool

OBJECTS, LINES = 100, 210_000
RUNS = 3


class SlowFile(threading.local):
    """Each thread has its own place in it, since DuckDB's threads share a file and seek before they read."""

    def __init__(self, path: str) -> None:
        self.path, self.place = path, 0

    def seek(self, place: int) -> None:
        self.place = place

    def tell(self) -> int:
        return self.place

    def read(self, size: int) -> bytes:
        with open(self.path, "rb") as file:
            data = os.pread(file.fileno(), size, self.place)
        self.place += len(data)
        time.sleep(random.uniform(0.02, 0.05) + len(data) / 90e6)
        return data

    def close(self) -> None:
        pass


class SlowFiles(LocalFileSystem):  # type: ignore[misc]
    """Gives DuckDB's reads the delay that `silt-lab search` gives Silt's."""

    protocol = "slow"

    def _open(self, path: str, *_: Any, **__: Any) -> SlowFile:
        return SlowFile(self._strip_protocol(path))

    @classmethod
    def _strip_protocol(cls, path: str) -> str:
        return str(path).removeprefix("slow://")


def best(action: Callable[[], int], runs: int = RUNS) -> tuple[float, int]:
    """The shortest time, and the count of matches."""
    times = []
    for _ in range(runs):
        started = time.monotonic()
        matches = action()
        times.append(time.monotonic() - started)
    return min(times), matches


def build(binaries: Path, lake: Path) -> tuple[list[str], Path]:
    """The sealed files, and a folder with the same text in zstd."""
    text = lake.with_name("text")
    text.mkdir()
    shape = ["--objects", str(OBJECTS), "--lines", str(LINES), "--text-to", str(text)]
    backlog = json.loads(run(binaries / "silt-lab", "backlog", lake, *shape).output)
    for plain in list(text.iterdir()):
        plain.with_suffix(".zst").write_bytes(pyarrow.Codec("zstd", 3).compress(plain.read_bytes()))
        plain.unlink()
    run(binaries / "silt", "compact", "--seal", "--lake", lake)
    files = run(binaries / "silt", "files", "--source", "app", "--lake", lake).output.decode().splitlines()
    print(
        f"\nTo search: {backlog['text_bytes'] / 1e9:.1f} GB of text, {sum(map(os.path.getsize, files)) / 1e6:.0f} MB sealed"
    )
    return files, text


def in_duckdb(files: list[str], statement: str) -> int:
    with duckdb.connect() as database:
        database.register_filesystem(SlowFiles())
        database.read_parquet(files, union_by_name=True).create_view("logs")
        rows = database.sql(statement).fetchall()
    return int(rows[0][0]) if "count(" in statement else len(rows)


def search_all(binaries: Path, folder: Path) -> None:
    lake = folder / "lake"
    files, text = build(binaries, lake)
    table = duckdb.read_parquet(files, union_by_name=True)
    [(needle,)] = table.filter("seq = 1234").order("ts").limit(1, 40).select("request_id").fetchall()
    texts = [name for name, kind in zip(table.columns, table.types, strict=True) if kind == "VARCHAR"]

    def anywhere(part: str) -> str:
        searched = [name for name in texts if name not in ("origin", "parse_error")]
        return " OR ".join(f"\"{name}\" LIKE '%{part}%'" for name in searched)

    cases = [
        ("A rare word, anywhere", needle, f"SELECT * FROM logs WHERE {anywhere(needle)}", needle),
        (
            "The same, told the column",
            f"request_id:{needle}",
            f"SELECT * FROM logs WHERE request_id LIKE '%{needle}%'",
            None,
        ),
        (
            "Count a substring, anywhere",
            "*c0ffe*",
            f"SELECT count(*) FROM logs WHERE {anywhere('c0ffe')}",
            "c0ffe",
        ),
        (
            "Count a common phrase",
            'error:"connection reset"*',
            "SELECT count(*) FROM logs WHERE error LIKE 'connection reset%'",
            None,
        ),
        (
            "Count a comparison",
            "http.status>=500",
            "SELECT count(*) FROM logs WHERE http_status::int >= 500",
            None,
        ),
    ]
    programs = tool("ripgrep", "ripgrep", "zstd") / "bin"
    heading(
        "Search",
        "Search",
        "Matches",
        "Bytes read",
        "Silt",
        "DuckDB",
        "With latency: Silt",
        "DuckDB",
        "ripgrep",
    )
    for name, query, statement, pattern in cases:
        print(compare(binaries, lake, files, name, query, statement), end=" ")
        grep = [str(programs / "rg"), "--search-zip", "--count", "--fixed-strings", pattern or "", str(text)]
        started = time.monotonic()
        if pattern:
            subprocess.run(grep, env={"PATH": str(programs)}, check=True, stdout=subprocess.DEVNULL)
        print(f"{time.monotonic() - started:.1f} |" if pattern else "|", flush=True)
    everything = run(
        binaries / "silt", "search", "--json", "--lake", lake, "level:error OR level:warn", keep_output=False
    )
    print(f"\nPrinting every warning and error: {everything.wall:.1f} s, {everything.peak_mb:.0f} MB at most")


def compare(binaries: Path, lake: Path, files: list[str], name: str, query: str, statement: str) -> str:
    counts, stats = ["--count"] * ("count(" in statement), {}

    def here() -> int:
        output = run(binaries / "silt", "search", "--lake", lake, *counts, query).output
        return int(output) if counts else len(output.splitlines())

    def with_latency() -> int:
        result = json.loads(run(binaries / "silt-lab", "search", lake, *counts, query).output)
        stats.update(result["stats"])
        return int(result["matches"])

    slow = [f"slow://{file}" for file in files]
    results = [
        best(here),
        best(lambda: in_duckdb(files, statement)),
        best(with_latency),
        best(lambda: in_duckdb(slow, statement), runs=1),
    ]
    require(len({matches for _, matches in results}) == 1, f"{name}: the answers differ: {results}")
    times = " | ".join(f"{seconds:.2f}" for seconds, _ in results)
    return f"| {name} | {results[0][1]:,} | {stats['bytes_read'] / stats['bytes_stored']:.1%} | {times} |"


def measure(bench: Workbench) -> None:
    with scratch() as folder:
        search_all(bench.binaries, folder)
