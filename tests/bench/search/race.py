"""The tables of Silt beside its peers: CPU on a directory, and wall time through the slow store."""

import statistics
from collections.abc import Callable
from operator import attrgetter

from bench.measure import require
from bench.search.answers import require_same, require_within
from bench.search.engines import Place, Timing, ask_clickhouse, ask_duckdb, ask_silt
from bench.search.lakes import HOUR, MINUTE, Lake
from bench.search.queries import Query
from bench.workbench import Workbench, heading, row
from rig.slow_s3 import slow_s3

S3_DELAY = (0.02, 0.05)
CPU_RUNS = 3
# These runs are the longest. There are two because a peer's first also loads its code.
LATENCY_RUNS = 2

# How many times longer the faster peer takes than Silt, by the query's name.
Ratios = dict[str, float]


def cpu(bench: Workbench, lake: Lake, queries: list[Query]) -> Ratios:
    title = f"Search: CPU seconds on a directory, {lake.name} lake"
    return _table(bench, title, Place(lake), queries, CPU_RUNS, attrgetter("cpu"))


def latency(bench: Workbench, lake: Lake, queries: list[Query]) -> Ratios:
    title = f"Search: wall seconds with latency, {lake.name} lake"
    with slow_s3(lake.path.parent, S3_DELAY) as store:
        return _table(bench, title, Place(lake, store), queries, LATENCY_RUNS, attrgetter("wall"))


def _table(
    bench: Workbench,
    title: str,
    place: Place,
    queries: list[Query],
    runs: int,
    seconds: Callable[[Timing], float],
) -> Ratios:
    heading(title, "Query", "Over", "Silt", "DuckDB", "ClickHouse", "Faster peer ÷ Silt")
    ratios = {}
    for query in queries:
        silt, *peers = map(seconds, _ask_all(bench, place, query, runs))
        cells = ["", "", ""]
        if peers:
            ratios[query.name] = min(peers) / silt
            cells = [*(f"{peer:.3f}" for peer in peers), f"{ratios[query.name]:.2f}"]
        row(query.title, _window(query), f"{silt:.3f}", *cells)
    if ratios:
        row("**Geometric mean**", "", "", "", "", f"**{statistics.geometric_mean(ratios.values()):.2f}**")
        row("**Worst**", "", "", "", "", f"**{min(ratios.values()):.2f}**")
    return ratios


def _ask_all(bench: Workbench, place: Place, query: Query, runs: int) -> list[Timing]:
    """Silt's timing and then the peers', once their answers agree."""
    silt = ask_silt(bench, place, query, runs)
    if not (query.duckdb and query.clickhouse):
        require(bool(silt.rows), f"{query.name}: Silt found nothing")
        return [silt]
    duckdb = ask_duckdb(place, query.duckdb, query.window, runs)
    clickhouse = ask_clickhouse(place, query.clickhouse, query.window, runs)
    answers = {"DuckDB": duckdb.rows, "ClickHouse": clickhouse.rows, "Silt": silt.rows}
    if query.bounds:
        require_within(query, answers, ask_duckdb(Place(place.lake), query.bounds, query.window, 1).rows)
    else:
        require_same(query, answers)
    return [silt, duckdb, clickhouse]


def _window(query: Query) -> str:
    if not query.window:
        return "all"
    return f"{query.window // HOUR} h" if query.window >= HOUR else f"{query.window // MINUTE} min"
