#!/usr/bin/env python3
"""Checks the register models against llc's final MIR, on a sample of LLVM's tests.

Prints each register that MIR shows to carry a value into or out of a function, although
--scrub-registers made it a variable. Exits 1 if there is one. Needs llc and FileCheck on PATH.
"""

import argparse
import random
import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

MOST_BYTES = 40_000
LAST_PASS = "stack-frame-layout"
RUN_LINE = re.compile(r"^; RUN: llc ([^|]*)\| *FileCheck", re.MULTILINE)
RISCV_NAMES = {
    "x": "zero ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6",
    "f": "ft0 ft1 ft2 ft3 ft4 ft5 ft6 ft7 fs0 fs1 fa0 fa1 fa2 fa3 fa4 fa5 fa6 fa7 "
    "fs2 fs3 fs4 fs5 fs6 fs7 fs8 fs9 fs10 fs11 ft8 ft9 ft10 ft11",
}
PREFIXES = {"AArch64": "[xwvqdshbzp]|pn", "RISCV": "f?[ats]|v", "AMDGPU": "[vsa]"}


@dataclass
class Sample:
    """A test with one RUN line and no checks, and each function's interface according to MIR."""

    name: str
    text: str
    interfaces: dict[str, set[str]]


def one_name(target: str, prefix: str, number: int) -> str:
    """The same name for all views of a register, such as w8 and x8."""
    if target == "AArch64":
        prefix = {"x": "x", "w": "x", "p": "p", "pn": "p"}.get(prefix, "v")
    return f"{prefix}{number}"


def mir_registers(target: str, operand: str) -> set[str]:
    """The assembly names of the registers in a MIR operand, such as `vgpr0_vgpr1` or `v8m2`."""
    names = set()
    for part in operand.split("_"):
        found = re.fullmatch(r"([a-z]+)(\d+)(?:m(\d))?", part)
        if not found:
            continue
        prefix, number = found[1].removesuffix("gpr"), int(found[2])
        if target == "RISCV" and prefix in RISCV_NAMES:
            names.add(RISCV_NAMES[prefix].split()[number])
        elif re.fullmatch(PREFIXES[target], prefix):
            names.update(
                one_name(target, prefix, number + offset) for offset in range(int(found[3] or 1))
            )
    return names


def all_registers(target: str, code: str) -> set[str]:
    return {
        name for operand in re.findall(r"\$(\w+)", code) for name in mir_registers(target, operand)
    }


def live_ins(target: str, entry: str) -> set[str]:
    """The entry block's live-ins, less those that it overwrites unread: llc lists unused arguments too."""
    listed: set[str] = set()
    read: set[str] = set()
    overwritten: set[str] = set()
    for line in entry.splitlines():
        if line.lstrip().startswith("liveins:"):
            listed = all_registers(target, line)
        elif not re.search(r"\b(KILL|BUNDLE)\b", line):
            results, _, operands = line.rpartition(" = ")
            read |= all_registers(
                target, re.sub(r"(implicit-def|undef)[a-z ]* \$\w+", "", operands)
            )
            overwritten |= all_registers(target, results) - read
    return listed - overwritten


def interface(target: str, body: str) -> set[str]:
    """The entry's live-ins, and the implicit operands of returns and calls."""
    entry = re.split(r"^  bb\.", body, flags=re.MULTILINE)[1]
    operands: list[str] = []
    transfer = r"\b(RET\w*|BLR?\w*|TCRETURN\w*|Pseudo(RET|CALL|TAIL)\w*|SI_(RETURN|CALL|TCRETURN)\w*|S_S(ET|WAP)PC\w*)\b"
    for line in body.splitlines():
        if re.search(transfer, line):
            operands += re.findall(
                r"implicit(?:-def)? (?:killed |renamable |internal )*\$(\w+)", line
            )
    return live_ins(target, entry).union(*(mir_registers(target, operand) for operand in operands))


def sample(target: str, test: Path, chance: random.Random) -> Sample | None:
    """The test under one of its RUN lines, or None if it has no plain one that llc accepts."""
    text = test.read_text(errors="replace")
    commands = RUN_LINE.findall(re.sub(r"\\\n; RUN:", "", text))
    if not commands:
        return None
    flags = re.sub(r"<? *%s|-o +-|-o=-|-+verify-machineinstrs\S*", "", chance.choice(commands))
    if re.search(r"[%>]|-stop-|-debug|-filetype", flags):
        return None
    code = re.sub(r"^\s*;.*\n", "", text, flags=re.MULTILINE)
    command = ["llc", *shlex.split(flags), f"-stop-after={LAST_PASS}"]
    llc = subprocess.run(command, input=code, capture_output=True, text=True, check=False)
    if llc.returncode != 0:
        return None
    functions = re.findall(
        r"^name: +(\S+)$.*?^body: +\|\n(.*?)^\.\.\.$", llc.stdout, re.MULTILINE | re.DOTALL
    )
    interfaces = {name: interface(target, body) for name, body in functions if "  bb." in body}
    return Sample(test.name, f"; RUN: llc {flags} < %s | FileCheck %s\n{code}", interfaces)


def samples(target: str, folder: Path, names: str, count: int, seed: int) -> list[Sample]:
    chance = random.Random(seed)
    tests = [test for test in sorted(folder.rglob("*.ll")) if test.stat().st_size < MOST_BYTES]
    tests = [test for test in tests if re.search(names, test.name)]
    chance.shuffle(tests)
    chosen: list[Sample] = []
    for test in tests:
        if len(chosen) == count:
            break
        if found := sample(target, test, chance):
            chosen.append(found)
    return chosen


def updated(binary: Path, flags: list[str], chosen: list[Sample]) -> list[str]:
    """The text of each sample after an update."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{index}.ll") for index in range(len(chosen))]
        for path, test in zip(paths, chosen):
            path.write_text(test.text)
        subprocess.run([binary, "-j1", *flags, *paths], capture_output=True, check=False)
        return [path.read_text() for path in paths]


def literal_mentions(target: str, text: str) -> dict[str, list[set[str]]]:
    """For each function, the registers of each operand that its checks spell out."""
    operand = re.compile(rf"(?<![\w.:$#\[])({PREFIXES[target]})(?:(\d+)\b|\[(\d+):(\d+)\])")
    functions: dict[str, list[set[str]]] = {}
    mentions: list[set[str]] = []
    for directive, check in re.findall(r"^; CHECK(-\w+)?:(.*)", text, re.MULTILINE):
        if directive == "-LABEL":
            mentions = functions.setdefault(check.strip().rstrip(":"), [])
            continue
        code = re.split(r"//|;|# ", check)[0]
        # Variables go, and an address's bracket must not hide its register.
        code = re.sub(r"\[\[\w+:\(.*?\+\]\]|\[\[#?\w[^\]]*\]\]", "?", code).replace(" [", " ")
        for prefix, single, first, last in operand.findall(code):
            numbers = range(int(single or first), int(single or last) + 1)
            mentions.append({one_name(target, prefix, number) for number in numbers})
    return functions


def judge(target: str, chosen: list[Sample], literal: list[str], binary: Path) -> int:
    """Prints the findings and the figures for one binary, and returns the number of findings."""
    functions = mentions = variables = interface_size = findings = 0
    for test, plain, scrubbed in zip(
        chosen, literal, updated(binary, ["--scrub-registers"], chosen)
    ):
        before, after = literal_mentions(target, plain), literal_mentions(target, scrubbed)
        if before and not after:
            print(f"{target}/{test.name}: no checks with --scrub-registers")
            findings += 1
        for name in sorted(before.keys() & after.keys() & test.interfaces.keys()):
            named: set[str] = set().union(*before[name])
            replaced = named.difference(*after[name])
            functions += 1
            mentions += len(before[name])
            variables += sum(1 for mention in before[name] if mention & replaced)
            interface_size += len(named & test.interfaces[name])
            if wrong := sorted(replaced & test.interfaces[name]):
                print(
                    f"{target}/{test.name}: {name}: {' '.join(wrong)}  ({test.text.splitlines()[0]})"
                )
                findings += len(wrong)
    if not mentions:
        raise SystemExit(f"{binary} wrote no checks for {target}")
    print(
        f"{binary}: {target}: {len(chosen)} tests, {functions} functions, "
        f"{findings} of {interface_size} interface registers are variables, "
        f"{variables / mentions:.1%} of {mentions} mentions are variables",
        flush=True,
    )
    return findings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", type=Path, help="a folder like llvm/test/CodeGen")
    parser.add_argument(
        "binaries", type=Path, nargs="+", help="builds of update-llc-checks to judge"
    )
    parser.add_argument("--target", choices=PREFIXES, action="append", help="by default all")
    parser.add_argument("--count", type=int, default=100, help="tests for each target")
    parser.add_argument("--names", default="", help="a regex for the tests' file names")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    findings = 0
    for target in args.target or PREFIXES:
        chosen = samples(target, args.tests / target, args.names, args.count, args.seed)
        literal = updated(args.binaries[0], [], chosen)
        findings += sum(judge(target, chosen, literal, binary) for binary in args.binaries)
    sys.exit(1 if findings else 0)


if __name__ == "__main__":
    main()
