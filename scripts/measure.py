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


def measure(argv: list[str], expected_exit: int = 0) -> Measurement:
    started, peak = time.perf_counter(), 0
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        folder, exited = Path(f"/proc/{process.pid}"), os.pidfd_open(process.pid)
        while not select.select([exited], [], [], MEMORY_POLL_SECONDS)[0]:
            found = re.search(r"VmHWM:\s+(\d+)", (folder / "status").read_text())
            peak = int(found[1]) if found else peak
        wall = time.perf_counter() - started
        os.close(exited)
        # Until it is reaped, the process keeps its times: user, system, then those of its children.
        fields = (folder / "stat").read_text().rpartition(")")[2].split()[11:15]
    if process.returncode != expected_exit:
        raise SystemExit(f"{argv[0]} exited with {process.returncode}")
    seconds = [int(field) / os.sysconf("SC_CLK_TCK") for field in fields]
    return Measurement(wall, sum(seconds[:2]), sum(seconds[2:]), peak / 1024)
