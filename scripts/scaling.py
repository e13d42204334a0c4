#!/usr/bin/env python3
"""Shows how our own time grows when one dimension of the input grows tenfold.

Each test is rewritten from a warm cache on one thread, so llc's time is not in the figures.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from measure import DEFAULT_BINARY, measure

ROUNDS = 5


def assembly(functions: int = 1, runs: int = 1, stores: int = 20) -> str:
    """An IR test without checks. Each RUN line has a triple and a prefix of its own."""
    parts = []
    for n in range(runs):
        llc = f"llc -O0 -mtriple=riscv64-v{n} < %s"
        parts.append(f"; RUN: {llc} | FileCheck %s --check-prefix=P{n}\n")
    body = "".join(f"  store volatile i32 {n}, ptr %p\n" for n in range(stores))
    for n in range(functions):
        parts.append(f"define void @f{n}(ptr %p) {{\n{body}  ret void\n}}\n")
    return "".join(parts)


def mir(registers: int) -> str:
    """A MIR test without checks, whose one function is a chain of additions."""
    additions = "".join(f"    %{n + 1}:_(s32) = G_ADD %{n}, %{n}\n" for n in range(registers))
    return (
        "# RUN: llc -mtriple=aarch64 -run-pass=none %s -o - | FileCheck %s\n"
        "---\nname: f\nbody: |\n  bb.0:\n"
        f"    %0:_(s32) = COPY $w0\n{additions}...\n"
    )


class Dimension(NamedTuple):
    name: str
    small_size: int
    extension: str
    make_tests: Callable[[int], list[str]]
    is_reviewed: bool = False


DIMENSIONS = [
    Dimension("functions", 500, "ll", lambda size: [assembly(functions=size)]),
    Dimension("RUN lines", 20, "ll", lambda size: [assembly(functions=40, runs=size)]),
    Dimension("body length", 5000, "ll", lambda size: [assembly(stores=size)]),
    Dimension("virtual registers", 5000, "mir", lambda size: [mir(size)]),
    Dimension("files", 200, "ll", lambda size: [assembly(functions=4)] * size),
    Dimension(
        "reviewed blocks", 500, "ll", lambda size: [assembly(functions=size)], is_reviewed=True
    ),
    Dimension("reviewed lines", 3000, "ll", lambda size: [assembly(stores=size)], is_reviewed=True),
]


def change_codegen(binary: Path, test: Path) -> None:
    """Generates the test's checks, and then has llc spell its instructions otherwise."""
    measure([str(binary), "--no-verify", "--no-cache", str(test)])
    test.write_text(test.read_text().replace("llc -O0", "llc -O0 -riscv-no-aliases"))


def milliseconds(binary: Path, dimension: Dimension, size: int) -> float:
    """The best time of `--check` on tests of this size. One extra round fills the cache."""
    with tempfile.TemporaryDirectory() as scratch:
        argv = [str(binary), "-j1", "--check", "--no-verify", f"--cache-dir={scratch}"]
        for number, text in enumerate(dimension.make_tests(size)):
            path = Path(scratch, f"{number}.{dimension.extension}")
            path.write_text(text)
            argv.append(str(path))
            if dimension.is_reviewed:
                change_codegen(binary, path)
                argv.append("--summary")
        return 1000 * min(measure(argv, expected_exit=1).wall for _ in range(1 + ROUNDS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=DEFAULT_BINARY)
    binary = parser.parse_args().binary
    for dimension in DIMENSIONS:
        size = dimension.small_size
        small = milliseconds(binary, dimension, size)
        large = milliseconds(binary, dimension, size * 10)
        times = f"{size:6}: {small:5.0f} ms{size * 10:8}: {large:5.0f} ms"
        print(f"{dimension.name:18}{times}  x{large / small:.1f}")


if __name__ == "__main__":
    main()
