#!/usr/bin/env python3
"""Shows how our own time grows when one dimension of the input grows tenfold.

Each test is rewritten from a warm cache on one thread, so llc's time is not in the figures.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

from measure import DEFAULT_BINARY, measure

ROUNDS = 5


def assembly(functions: int = 1, runs: int = 1, stores: int = 20) -> str:
    run_lines = (f"; RUN: llc -O0 -mtriple=riscv64-v{n} < %s | FileCheck %s --check-prefix=P{n}\n" for n in range(runs))
    body = "".join(f"  store volatile i32 {n}, ptr %p\n" for n in range(stores))
    definitions = (f"define void @f{n}(ptr %p) {{\n{body}  ret void\n}}\n" for n in range(functions))
    return "".join([*run_lines, *definitions])


def mir(registers: int) -> str:
    copies = "".join(f"    %{n + 1}:_(s32) = G_ADD %{n}, %{n}\n" for n in range(registers))
    head = "# RUN: llc -mtriple=aarch64 -run-pass=none %s -o - | FileCheck %s\n---\nname: f\nbody: |\n  bb.0:\n"
    return f"{head}    %0:_(s32) = COPY $w0\n{copies}...\n"


DIMENSIONS: dict[str, tuple[int, str, Callable[[int], list[str]]]] = {
    "functions": (500, "ll", lambda size: [assembly(functions=size)]),
    "RUN lines": (20, "ll", lambda size: [assembly(functions=40, runs=size)]),
    "body length": (5000, "ll", lambda size: [assembly(stores=size)]),
    "virtual registers": (5000, "mir", lambda size: [mir(size)]),
    "files": (200, "ll", lambda size: [assembly(functions=4)] * size),
}


def seconds(binary: Path, texts: list[str], extension: str) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, f"{number}.{extension}") for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text)
        argv = [str(binary), "-j1", "--check", "--no-verify", f"--cache-dir={scratch}", *map(str, paths)]
        return min(measure(argv, expected_exit=1).wall for _ in range(1 + ROUNDS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=DEFAULT_BINARY)
    binary = parser.parse_args().binary
    for name, (size, extension, make) in DIMENSIONS.items():
        small, large = (seconds(binary, make(size * factor), extension) for factor in (1, 10))
        print(f"{name:18}{size:6}: {small * 1000:5.0f} ms{size * 10:8}: {large * 1000:5.0f} ms  x{large / small:.1f}")


if __name__ == "__main__":
    main()
