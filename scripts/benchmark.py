#!/usr/bin/env python3
"""Times update-llc-checks against the floor: the same tests' bare llc commands, run in parallel.

With --mend, it times that against lit instead. The tests must be up to date, or with --mend pass;
they are copied and never changed. Linux only, since it reads /proc.
"""

import argparse
import os
import re
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import benchmark_mend
from measure import DEFAULT_BINARY, Measurement, measure

Case = Callable[[], Measurement]
SMALL_TEST_RUNS = 9
BASELINE_PAIRS = [("cold --check", "baseline, cold"), ("one small test", "baseline, small test")]


def copy_tests(source: Path, target: Path, sample: int | None) -> list[Path]:
    """Copies a fixed, evenly spread sample."""
    tests = [path for path in source.rglob("*") if path.suffix in (".ll", ".mir")]
    names = [path.relative_to(source) for path in tests]
    names.sort(key=lambda name: zlib.crc32(str(name).encode()))
    for name in names[:sample]:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, target / name)
    return sorted(target / name for name in names[:sample])


def run_bare(command: str, folder: Path) -> None:
    """Starts a plain llc command without a shell, whose start would flatter us."""
    words = shlex.split(re.sub(r" 2>&1$", "", command))
    needs_shell = any(re.match(r"[|&]|2?>", word) for word in words)
    if words[-2:-1] == ["<"] and not needs_shell:
        argv, input_path = words[:-2], words[-1]
    else:
        argv, input_path = ["sh", "-c", command], os.devnull
    with open(input_path, "rb") as stdin:
        nowhere = subprocess.DEVNULL
        subprocess.run(argv, stdin=stdin, stdout=nowhere, stderr=nowhere, cwd=folder, check=False)


def floor(commands: list[str], jobs: int, folder: Path) -> Measurement:
    """Times the bare commands. Only the wall time is measured."""
    started = time.perf_counter()
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(lambda command: run_bare(command, folder), commands))
    return Measurement(time.perf_counter() - started, 0, 0, 0)


def make_stale(tests: list[Path]) -> None:
    """Has each test rewritten and verified, by a trailing blank that can damage no check."""
    for test in tests:
        test.write_bytes(test.read_bytes().replace(b"\n", b" \n", 1))


def median_ratio(own: list[Measurement], other: list[Measurement]) -> float:
    """Compares each round with the other case's same round."""
    return statistics.median(a.wall / b.wall for a, b in zip(own, other, strict=True))


def report(results: dict[str, list[Measurement]], pairs: list[tuple[str, str]]) -> None:
    """Prints a row for each case, and the ratio of each pair. The first case is the floor."""
    headings = f"{'median s':>9}{'min':>9}{'max':>9}{'/ floor':>9}{'own CPU s':>11}{'peak MB':>9}"
    print(f"{'':22}{headings}")
    for name, rounds in results.items():
        walls = [result.wall for result in rounds]
        ratio = median_ratio(rounds, next(iter(results.values())))
        own = statistics.median(result.own_cpu for result in rounds)
        peak = max(result.peak_megabytes for result in rounds)
        times = f"{statistics.median(walls):9.3f}{min(walls):9.3f}{max(walls):9.3f}"
        print(f"{name:22}{times}{ratio:9.4f}{own:11.2f}{peak:9.0f}")
    for one, other in pairs:
        print(f"{one} / {other}: {median_ratio(results[one], results[other]):.3f}")


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", type=Path, help="a folder of tests")
    parser.add_argument("--binary", type=Path, default=DEFAULT_BINARY)
    parser.add_argument("--sample", type=int, help="use this many of the tests")
    parser.add_argument("--mend", action="store_true", help="time --mend against lit")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--baseline", type=Path, help="an earlier release, to time it too")
    parser.add_argument(
        "--llvm-driver", type=Path, help="LLVM's update_any_test_checks.py, to time it too"
    )
    return parser


def make_cases(ours: list[str], tests: list[Path], cache: Path) -> dict[str, Case]:
    """The ways to run our command, in their order: a cold run fills the cache for the warm one."""

    def cold(*flags: str) -> Measurement:
        shutil.rmtree(cache, ignore_errors=True)
        return measure([*ours, *flags])

    def stale() -> Measurement:
        make_stale(tests)
        return cold()

    return {
        "cold --check": lambda: cold("--check"),
        "warm --check": lambda: measure([*ours, "--check"]),
        "no fast paths": lambda: measure([*ours, "--check", "--no-cache", "--no-fork-server"]),
        "cold, stale, verified": stale,
    }


def small_test_case(command: list[str], cache: Path) -> Case:
    """A run is too short to time by itself, so this gives the median of several cold ones."""

    def run() -> Measurement:
        runs = []
        for _ in range(SMALL_TEST_RUNS):
            shutil.rmtree(cache, ignore_errors=True)
            runs.append(measure([*command, "--check"]))
        return sorted(runs, key=lambda result: result.wall)[SMALL_TEST_RUNS // 2]

    return run


def run_rounds(cases: dict[str, Case], rounds: int) -> dict[str, list[Measurement]]:
    """The cases take turns, so that a busy spell of the machine falls on all of them."""
    results: dict[str, list[Measurement]] = {name: [] for name in cases}
    for _ in range(rounds):
        for name, case in cases.items():
            results[name].append(case())
    return results


def main() -> None:
    parser = make_parser()
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch_name:
        scratch = Path(scratch_name)
        cache = scratch / "cache"
        tests = copy_tests(args.tests, scratch / "tests", args.sample)
        if args.mend:
            print(f"{len(tests)} tests, {args.jobs} jobs, {args.rounds} rounds")
            mending = benchmark_mend.make_cases(args.binary.resolve(), scratch, tests, args.jobs)
            report(run_rounds(mending, args.rounds), benchmark_mend.PAIRS)
            return
        paths = [str(test) for test in tests]
        flags = [f"-j{args.jobs}", f"--cache-dir={cache}"]
        ours = [str(args.binary.resolve()), *flags, *paths]

        list_commands = [*ours, "--check", "--no-cache", "-v"]
        listing = subprocess.run(list_commands, capture_output=True, text=True, check=False)
        if listing.returncode != 0:
            parser.error(f"the tests are not up to date with the llc on PATH:\n{listing.stdout}")
        commands = re.findall(r"(?m)^\$ (.*?)(?:  # forked)?$", listing.stderr)
        workload = f"{len(tests)} tests, {len(commands)} commands"
        print(f"{workload}, {args.jobs} jobs, {args.rounds} rounds")

        cases: dict[str, Case] = {"floor": lambda: floor(commands, args.jobs, scratch)}
        cases.update(make_cases(ours, tests, cache))
        smallest = str(min(tests, key=lambda test: test.stat().st_size))
        cases["one small test"] = small_test_case([ours[0], *flags, smallest], cache)
        if args.baseline:
            baseline = [str(args.baseline.resolve()), *flags]
            cases["baseline, cold"] = make_cases([*baseline, *paths], tests, cache)["cold --check"]
            cases["baseline, small test"] = small_test_case([*baseline, smallest], cache)
        if args.llvm_driver:
            theirs = [str(args.llvm_driver), f"-j{args.jobs}", *paths]
            cases["LLVM's driver"] = lambda: measure(theirs)
        report(run_rounds(cases, args.rounds), BASELINE_PAIRS if args.baseline else [])


if __name__ == "__main__":
    main()
