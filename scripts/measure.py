"""Measures one command, and tells its own cost from its children's."""

import os
import re
import select
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

DEFAULT_BINARY = Path(__file__).resolve().parent.parent / "target/release/update-llc-checks"
MEMORY_POLL_SECONDS = 0.02


@dataclass
class Measurement:
    wall: float
    own_cpu: float
    children_cpu: float
    peak_megabytes: float


def peak_kilobytes(pid: int) -> int:
    """The most memory that a process has held so far; 0 once it has ended."""
    found = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) if found else 0


def watch_memory(pid: int) -> int:
    """Waits for a process to end, without reaping it. Returns its peak memory in kilobytes."""
    peak = 0
    exited = os.pidfd_open(pid)
    while not select.select([exited], [], [], MEMORY_POLL_SECONDS)[0]:
        peak = peak_kilobytes(pid) or peak
    os.close(exited)
    return peak


def cpu_seconds(pid: int) -> tuple[float, float]:
    """The CPU time of a process, and that of its children. It keeps both until it is reaped."""
    fields_after_name = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    user, system, children_user, children_system = map(int, fields_after_name[11:15])
    ticks = os.sysconf("SC_CLK_TCK")
    return (user + system) / ticks, (children_user + children_system) / ticks


def measure(argv: list[str], expected_exit: int = 0) -> Measurement:
    """Runs a command once. Any other exit code ends this script."""
    started = time.perf_counter()
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        peak = watch_memory(process.pid)
        wall = time.perf_counter() - started
        own_cpu, children_cpu = cpu_seconds(process.pid)
    if process.returncode != expected_exit:
        raise SystemExit(f"{argv[0]} exited with {process.returncode}")
    return Measurement(wall, own_cpu, children_cpu, peak / 1024)
