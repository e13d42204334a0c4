#!/usr/bin/env python3
"""Measures how often --merge-prefixes names a prefix as the test's authors did.

It takes each test in which a prefix is on several RUN lines but not all, removes those prefixes,
and lets the tool choose. Where it picks the same RUN lines, the names are compared.
The tests are copied and never changed.
"""

import argparse
import re
import subprocess
import tempfile
import zlib
from collections import Counter
from pathlib import Path

from measure import DEFAULT_BINARY

HALVES = ["tuning", "held-out"]
OPTION = re.compile(r" +--?check-prefix(?:es)?[= ][\"']?([-\w,]+)[\"']?")
RUN_LINE = re.compile(r"(?m)^.*RUN:(?:.*\\\n)*.*$")
DIRECTIVES = "(?:-(?:NEXT|SAME|EMPTY|LABEL|NOT|DAG))?"
Lines = frozenset[int]


def prefixes_of(run_line: str) -> list[str]:
    if "FileCheck" not in run_line:
        return []
    return [name for names in OPTION.findall(run_line) for name in names.split(",")] or ["CHECK"]


def shared_prefixes(text: str) -> dict[str, Lines]:
    """The prefixes that several RUN lines have but not all, each with those lines."""
    lists = [names for names in map(prefixes_of, RUN_LINE.findall(text)) if names]
    names = sorted({name for listed in lists for name in listed})
    lines = {name: frozenset(i for i, own in enumerate(lists) if name in own) for name in names}
    return {name: own for name, own in lines.items() if 1 < len(own) < len(lists)}


def without_prefixes(text: str, removed: set[str]) -> str:
    """A RUN line that would have no prefix left gets one that says nothing."""

    def stripped(found: re.Match[str]) -> str:
        names = prefixes_of(found[0])
        if removed.isdisjoint(names):
            return found[0]
        kept = [name for name in names if name not in removed] or [f"Z{found.start()}"]
        option = " --check-prefixes=" + ",".join(kept)
        return OPTION.sub("", found[0]).replace("FileCheck", "FileCheck" + option, 1)

    checks = rf"(?m)^ *[;#] *(?:{'|'.join(map(re.escape, removed))}){DIRECTIVES}:.*\n"
    return re.sub(checks, "", RUN_LINE.sub(stripped, text))


def copy_tests(source: Path, target: Path, half: str) -> dict[Path, dict[str, Lines]]:
    """Writes the tests of one half without their shared prefixes, and returns those."""
    removed = {}
    for test in sorted(path for path in source.rglob("*") if path.suffix in (".ll", ".mir")):
        name = test.relative_to(source)
        if HALVES[zlib.crc32(str(name).encode()) % 2] != half:
            continue
        text = test.read_text("latin-1")
        if shared := shared_prefixes(text):
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (target / name).write_text(without_prefixes(text, set(shared)), "latin-1")
            removed[target / name] = shared
    return removed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", type=Path, help="a folder of generated tests")
    parser.add_argument("--binary", type=Path, default=DEFAULT_BINARY)
    parser.add_argument("--half", choices=HALVES, default=HALVES[0])
    parser.add_argument("--misses", type=int, default=0, help="list this many common ones")
    args = parser.parse_args()

    agreed = 0
    misses: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        removed = copy_tests(args.tests, Path(scratch), args.half)
        command = [args.binary, "--merge-prefixes", "--no-verify", "--allow-lost-checks", scratch]
        subprocess.run(command, capture_output=True, check=False)
        for test, theirs in removed.items():
            for name, lines in shared_prefixes(test.read_text("latin-1")).items():
                their_names = [other for other, own in theirs.items() if own == lines]
                if name in their_names:
                    agreed += 1
                elif their_names:
                    misses[f"{name} for {their_names[0]}"] += 1

    compared = agreed + misses.total()
    print(f"{len(removed)} tests; {compared} prefixes have the authors' RUN lines")
    print(f"{agreed} have the authors' name too ({agreed / max(compared, 1):.1%})")
    for miss, count in misses.most_common(args.misses):
        print(f"{count:5} {miss}")


if __name__ == "__main__":
    main()
