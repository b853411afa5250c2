"""The headline ratios as one picture."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from bench.workbench import Headline

MET, MISSED = "#2b7a78", "#c8741d"


def draw(headlines: list[Headline], path: Path) -> None:
    figure = Figure(figsize=(9, 1 + 0.3 * len(headlines)), layout="constrained")
    axes = figure.subplots()
    names, targets = [line.name for line in headlines], [line.target for line in headlines]
    colours = [MET if line.ratio >= line.target else MISSED for line in headlines]
    axes.barh(names, [line.ratio - 1 for line in headlines], left=1, color=colours, height=0.6)
    axes.scatter(targets, names, marker="|", color="black", s=260, zorder=3)
    for line in headlines:
        axes.text(max(line.ratio, line.target) * 1.08, line.name, f"{line.ratio:,.1f}×", va="center")
    axes.set_xscale("log")
    axes.set_xlim(1, 2.5 * max(max(line.ratio, line.target) for line in headlines))
    axes.xaxis.set_major_formatter("{x:,.0f}×")
    axes.set_xlabel("Times better than the peer. The mark is the target; orange misses it.")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "silt"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
