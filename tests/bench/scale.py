"""One worker on backlogs that are hard for a compactor, with S3's latency added."""

import json
import tempfile
from pathlib import Path

from bench.measure import require, run
from bench.workbench import Workbench, heading

BACKLOGS = {
    "100,000 tiny objects": "--objects 100000 --lines 3",
    "a day of 1 GB": "--objects 20 --lines 200000",
    "a day of 10 GB": "--objects 200 --lines 200000",
    "three years, in order": "--objects 1095 --lines 3000 --span 26280h",
    "three years in each object": "--objects 16 --lines 200000 --span 26280h --shuffled",
    "5,000 field names": "--objects 20 --lines 150000 --field-names 5000",
    "a stuck clock, 1 GB": "--objects 20 --lines 200000 --span 0s",
    "a stuck clock, 10 GB": "--objects 200 --lines 200000 --span 0s",
}


def compact(lab: Path, lake: str, *options: str) -> tuple[dict[str, int], str]:
    """Its report, and a table row's cells of time, memory and requests."""
    usage = run(lab, "compact", lake, *options)
    result = json.loads(usage.output)
    requests = " / ".join(f"{result['requests'].get(kind, 0):,}" for kind in ["get", "put", "list"])
    return result["report"], f"{usage.cpu:.1f} | {usage.wall:.1f} | {usage.peak_mb:.0f} | {requests}"


def _backlog(lab: Path, name: str, shape: str) -> None:
    with tempfile.TemporaryDirectory() as lake:
        backlog = json.loads(run(lab, "backlog", lake, *shape.split()).output)
        report, append = compact(lab, lake)
        _, seal = compact(lab, lake, "--seal")
        manifest = Path(lake, "state/app/manifest.json").read_text()
        days = json.loads(manifest)["partitions"].values()
        is_whole = report["rows"] == sum(day["rows"] for day in days) == backlog["rows"]
        require(is_whole, f"{name}: the table does not hold the {backlog['rows']} rows that were sent")
        sizes = f"{backlog['text_bytes'] / 1e6:,.0f} / {report['raw_bytes'] / 1e6:,.0f}"
        stored = f"{sum(day['bytes'] for day in days) / 1e6:,.0f} in {sum(day['files'] for day in days):,}"
        print(f"| {name} | {sizes} | append | {append} | |", flush=True)
        print(f"| | | seal | {seal} | {stored}; manifest {len(manifest) / 1e3:,.0f} kB |", flush=True)
        if name == "a day of 1 GB":
            compact(lab, lake, "--scheduled")
            print(f"| | | idle | {compact(lab, lake, '--scheduled')[1]} | |", flush=True)


def measure(bench: Workbench) -> None:
    columns = ["Step", "CPU s", "Wall s", "Peak MB", "GET / PUT / LIST", "Sealed MB in files"]
    heading("The compactor at scale", "Backlog", "MB of text / gzip", *columns)
    for name, shape in BACKLOGS.items():
        _backlog(bench.binaries / "silt-lab", name, shape)
