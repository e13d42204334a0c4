"""The benchmark's cases for --mend, which stands in for lit. The tests must pass."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from measure import Measurement, measure

Case = Callable[[], Measurement]
ONE_TEST_RUNS = 9
PAIRS = [("cold --mend", "lit"), ("warm --mend", "lit"), ("relinked, one test", "lit, one test")]


def make_build(llc: Path, build: Path) -> Path:
    """Links the tools beside llc into a folder, with a copy of llc that can be touched."""
    (build / "bin").mkdir(parents=True)
    (build / "lib").symlink_to(llc.resolve().parent.parent / "lib")
    for tool in llc.parent.iterdir():
        if tool.name != "llc":
            (build / "bin" / tool.name).symlink_to(tool.resolve())
    return Path(shutil.copy(llc, build / "bin/llc"))


def median_of(case: Case) -> Case:
    """One test is too short to time by itself."""

    def run() -> Measurement:
        runs = sorted((case() for _ in range(ONE_TEST_RUNS)), key=lambda result: result.wall)
        return runs[ONE_TEST_RUNS // 2]

    return run


def make_cases(binary: Path, scratch: Path, tests: list[Path], jobs: int) -> dict[str, Case]:
    """`tests` are in the folder `tests` of `scratch`. A cold run fills the cache for the rest."""
    shutil.copy(Path(__file__).with_name("benchmark_lit.cfg"), scratch / "tests/lit.cfg")
    llc = make_build(Path(shutil.which("llc") or "llc"), scratch / "llvm")
    cache = scratch / "cache"
    ours = [str(binary), "--mend", f"-j{jobs}", f"--cache-dir={cache}", f"--llc-binary={llc}"]
    lit = ["lit", "-q", f"-j{jobs}"]
    paths = [str(test) for test in tests]
    smallest = str(min(tests, key=lambda test: test.stat().st_size))

    def cold() -> Measurement:
        shutil.rmtree(cache, ignore_errors=True)
        return measure([*ours, *paths])

    def relinked() -> Measurement:
        # Other bytes, as after a real relink, so that no cached output serves.
        with llc.open("ab") as file:
            file.write(os.urandom(8))
        return measure([*ours, smallest])

    return {
        "lit": lambda: measure([*lit, *paths]),
        "cold --mend": cold,
        "warm --mend": lambda: measure([*ours, *paths]),
        "lit, one test": median_of(lambda: measure([*lit, smallest])),
        "relinked, one test": median_of(relinked),
    }
