"""The tables of Silt's requests, as the store sees them."""

import json

from bench.measure import require, run
from bench.search.answers import require_same
from bench.search.engines import Place, ask_silt
from bench.search.lakes import Lake
from bench.search.queries import NEWEST, PANEL
from bench.workbench import Workbench, heading, row
from rig.slow_s3 import Served, slow_s3

# So long that requests which do not wait on each other all begin before the first is answered.
LONG_DELAY = (0.3, 0.3)
# The middle of S3's, and fixed, so that chance does not pass for a difference between two lakes.
STEADY_DELAY = (0.035, 0.035)
HISTORY_RUNS = 5


def waves(bench: Workbench, lakes: list[Lake]) -> None:
    columns = ["Cold: in a row", "Requests", "Asked before: in a row", "Requests"]
    heading("Search: requests that wait on each other", "Query", "Lake", *columns)
    for lake in lakes:
        first_word, second_word = lake.rare_words
        cases = [("A rare word, anywhere", second_word, 1), (NEWEST.title, NEWEST.silt, 100)]
        with slow_s3(lake.path.parent, LONG_DELAY) as store:
            place = Place(lake, store)
            for title, query, rows in cases:
                output = bench.silt(
                    "search", "--json", "--source", "app", "--lake", place.root, query, env=place.env
                ).output
                cold = store.take_log()

                lab = run(bench.binaries / "silt-lab", "search", place.root, first_word, query, env=place.env)
                _, second = map(json.loads, lab.output.splitlines())
                warm = [
                    each for each in store.take_log() if second["started"] <= each.started <= second["ended"]
                ]

                found = [len(output.splitlines()), second["rows"]]
                require(
                    found == [rows, rows], f"{title}: cold and again, Silt found {found} rows, not {rows}"
                )
                row(title, lake.name, *map(str, [in_a_row(cold), len(cold), in_a_row(warm), len(warm)]))


def in_a_row(log: list[Served]) -> int:
    """The length of the longest chain of requests in which each began after the one before was answered."""
    length = 0
    chain_ends = 0.0
    for request in sorted(log, key=lambda request: request.answered):
        if request.started >= chain_ends:
            length += 1
            chain_ends = request.answered
    return length


def history(bench: Workbench, week: Lake, ten_weeks: Lake) -> None:
    columns = ["Days", "Wall seconds", "Requests", "kB read"]
    heading("Search: the last 15 minutes, with ten times the history", "Lake", *columns)
    answers = {}
    walls = []
    for lake in (week, ten_weeks):
        with slow_s3(lake.path.parent, STEADY_DELAY) as store:
            timing = ask_silt(bench, Place(lake, store), PANEL, HISTORY_RUNS)
            log = store.take_log()
        answers[f"the {lake.name} lake"] = timing.rows
        walls.append(timing.wall)
        days = len({key.split("/")[2] for key in lake.files})
        kilobytes = sum(request.body_bytes for request in log) / HISTORY_RUNS / 1e3
        row(lake.name, str(days), f"{timing.wall:.3f}", f"{len(log) / HISTORY_RUNS:.0f}", f"{kilobytes:,.0f}")
    require_same(PANEL, answers)
    row("**Ratio**", "", f"**{walls[1] / walls[0]:.2f}**", "", "")
