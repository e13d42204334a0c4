"""Lets `lit --update-tests` (lit 22 or later) call update-llc-checks. See docs/workflows.md."""

from __future__ import annotations

import json
import os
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


def update(result: Any, test: Any, commands: Any) -> str | None:
    """Returns None for a test that is not ours, so that lit asks its next updater."""
    environment = test.config.environment
    path = environment.get("PATH", "")
    program = shutil.which(NAME, path=path) or shutil.which(NAME)
    if program is None:
        return f"{NAME}: not found on PATH"

    name, *options = llc_command(test)
    tools = getattr(test.config, "llvm_tools_dir", None) or ""
    llc = shutil.which(name, path=path) or os.path.join(tools, name)
    # Any other option could change the code, so we only ask whether the test is ours.
    is_plain = set(options) <= {"-verify-machineinstrs"}
    argv = [program, "--update-only", "--format=json", f"--llc-binary={llc}"]
    if not is_plain:
        argv.append("--check")
    done = subprocess.run(
        [*argv, "--", test.getFilePath()],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env=environment,
        check=False,
    )
    if not done.stdout:
        return f"{NAME}: failed\n{done.stderr}"
    (file,) = json.loads(done.stdout)["files"]
    if file["status"] == "skipped":
        return None
    if not is_plain:
        return f"{NAME}: not updated, since lit adds {' '.join(options)} to {name}"
    messages = [message["message"] for message in file["messages"]]
    return "\n".join([f"{NAME}: {file['status']}", *messages])
