"""Runs a program and reports what it used."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from rig.aws import NOWHERE
from rig.conda import tool


@dataclass(frozen=True)
class Usage:
    output: bytes
    cpu: float
    wall: float
    peak_mb: float


def run(*command: str | Path, env: Mapping[str, str] = NOWHERE.env, keep_output: bool = True) -> Usage:
    """Ends the benchmark if the program fails. A search that finds nothing has not failed."""
    stdout = subprocess.PIPE if keep_output else subprocess.DEVNULL
    # A child's peak memory starts at its parent's, so a small process comes between.
    reader, writer = os.pipe()
    timed: list[str | Path] = [
        tool("time", "time") / "bin/time",
        "--quiet",
        "--format",
        "%M",
        "--output",
        f"/dev/fd/{writer}",
        *command,
    ]
    started = time.monotonic()
    process = subprocess.Popen(
        timed, stdout=stdout, env={"PATH": os.environ["PATH"], **env}, pass_fds=[writer]
    )
    os.close(writer)
    output = process.stdout.read() if process.stdout else b""
    _, status, usage = os.wait4(process.pid, 0)
    wall = time.monotonic() - started
    with open(reader) as peak:
        require(
            os.waitstatus_to_exitcode(status) in ([0, 1] if "search" in command else [0]),
            f"failed: {command}",
        )
        return Usage(output, usage.ru_utime + usage.ru_stime, wall, int(peak.read()) / 1024)


def cpu_so_far(pid: int) -> float:
    """The seconds that a running process has used, in all its threads."""
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def peak_mb_so_far(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def require(condition: bool, complaint: str) -> None:
    """A figure for a wrong result means nothing, so the benchmark ends."""
    if not condition:
        sys.exit(complaint)
