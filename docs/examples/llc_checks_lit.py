"""Lets `lit --update-tests` (lit 22 or later) mend failing tests. See docs/mending.md."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
from typing import Any

from lit import ShUtil, TestRunner  # type: ignore[import-not-found]

NAME = "update-llc-checks"


def llc_command(test: Any) -> list[str]:
    """The words that lit runs for `llc` in this test."""
    folder, base = TestRunner.getTempPaths(test)
    substitutions = TestRunner.getDefaultSubstitutions(test, folder, base)
    (line,) = TestRunner.applySubstitutions(
        ["llc "], substitutions, recursion_limit=test.config.recursiveExpansionLimit
    )
    return [str(word) for word in ShUtil.ShLexer(line, os.name == "nt").lex()]


def is_for_others(result: Any, commands: Any) -> bool:
    """Whether the test runs no llc, or fails in a `diff`, for which lit has its own updater."""
    runs_llc = any(
        re.search(r"(?<![\w.-])llc(-\d+|\.exe)?(?![\w./-])", line) for line in commands
    )
    return not runs_llc or result.command.args[0] == "diff"


def describe(file: dict[str, Any]) -> str:
    """What became of the test, with the old and the new line of each repair."""
    state = "not mended" if file["passes"] is False else file["status"]
    if (file["left"] or {}).get("cause") == "held":
        state = "held; to decide, run it yourself with --mend --interactive"
    lines = [f"{NAME}: {state}"]
    for repair in file["repairs"]:
        lines.append(f"line {repair['line']}:")
        for sign, text in (("-", repair["old"]), ("+", repair["new"])):
            if text is not None:
                lines.append(f"  {sign} {text}")
    lines.extend(message["message"] for message in file["messages"])
    return "\n".join(lines)


def update(result: Any, test: Any, commands: Any) -> str | None:
    """Returns None for a test that is not ours, so that lit asks its next updater."""
    if is_for_others(result, commands):
        return None
    environment = test.config.environment
    path = environment.get("PATH", "")
    program = shutil.which(NAME, path=path) or shutil.which(NAME)
    if program is None:
        return f"{NAME}: not found on PATH"

    name, *options = llc_command(test)
    # Any other option could change the code.
    if not set(options) <= {"-verify-machineinstrs"}:
        return f"{NAME}: not updated, since lit adds {' '.join(options)} to {name}"
    tools = getattr(test.config, "llvm_tools_dir", None) or ""
    llc = shutil.which(name, path=path) or os.path.join(tools, name)
    done = subprocess.run(
        [
            program,
            "--mend",
            "--format=json",
            f"--llc-binary={llc}",
            "--",
            test.getFilePath(),
        ],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        # The tool has lit load the config again, which may read variables that tests do not get.
        env={**os.environ, **environment},
        check=False,
    )
    if not done.stdout:
        return f"{NAME}: failed\n{done.stderr}"
    (file,) = json.loads(done.stdout)["files"]
    cause = (file["left"] or {}).get("cause")
    if file["status"] == "skipped" or cause == "other_script":
        return None
    return describe(file)
