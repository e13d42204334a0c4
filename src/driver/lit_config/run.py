"""Has lit run one test in a fork of itself, and writes the result down as JSON.

All that the test writes goes to the request's folder. `LitRequest` in run.rs explains its keys.
"""

from __future__ import annotations

import contextlib
import copy
import json
import os
import re
import shlex
import traceback
from typing import Any

import lit.Test  # type: ignore[import-not-found]
import lit.TestRunner  # type: ignore[import-not-found]

# %S and %p, in all their spellings.
FOLDER_SUBSTITUTION = re.compile(r"%[/:]?[Sp]|%\{/?[Sp]:\w+\}")


def offer_tool(folder: str, name: str, program: str) -> str:
    """A path at which `program` runs under this name. On Windows, it keeps its own."""
    if os.name == "nt":
        return program
    path = os.path.join(folder, name)
    with open(program, "rb") as file:
        is_script = file.read(2) == b"#!"
    if not is_script:
        os.symlink(program, path)
        return path
    # A wrapper may look for files beside itself, which it would miss through a link.
    with open(path, "wb") as script:
        script.write(os.fsencode(f'#!/bin/sh\nexec {shlex.quote(program)} "$@"\n'))
    os.chmod(path, 0o700)
    return path


def use_tools(config: Any, request: dict[str, Any]) -> None:
    """Puts our programs first on PATH, and in place of the paths that the suite gives them."""
    programs, suite_tools = request["programs"], request["suite_tools"]
    folder = os.path.join(request["folder"], "bin")
    os.mkdir(folder)
    paths = {name: offer_tool(folder, name, program) for name, program in programs.items()}
    folders = list(dict.fromkeys(os.path.dirname(path) for path in paths.values()))
    config.environment["PATH"] = os.pathsep.join([*folders, config.environment.get("PATH", "")])
    for theirs, name in suite_tools.items():
        if name in paths:
            whole_word = r"(?<![\w./-])" + re.escape(theirs) + r"(?![\w./-])"
            config.substitutions.append((whole_word, paths[name]))


def folder_substitutions(test: Any) -> list[tuple[str, str]]:
    folder, base = lit.TestRunner.getTempPaths(test)
    is_external = bool(getattr(test.config.test_format, "execute_external", False))
    rules = lit.TestRunner.getDefaultSubstitutions(test, folder, base, is_external)
    return [rule for rule in rules if FOLDER_SUBSTITUTION.fullmatch(rule[0])]


def move_to_copy(test: Any, text: str) -> str:
    """Has lit read the test from the file `text`, with %S as before. Returns what %s is now."""
    folder, name = os.path.split(test.getSourcePath())
    beside = os.path.join(os.path.dirname(text), "copy")
    moved = os.path.join(beside, name)
    os.renames(text, moved)
    # A test may name a file beside it as in `%s.expected`.
    if os.name != "nt" and os.path.isdir(folder):
        for other in os.listdir(folder):
            if other.startswith(name) and other != name:
                os.symlink(os.path.join(folder, other), os.path.join(beside, other))
    test.config.substitutions.extend(folder_substitutions(test))
    test.getSourcePath = lambda: moved
    return moved


def run(request: dict[str, Any], suites: Any) -> dict[str, str]:
    folder, name = os.path.split(request["test"])
    suite, path_in_suite, config = suites.load(folder)
    # Without a fork, the loaded config has to serve the next test too.
    suite, config, lit_config = copy.copy(suite), copy.copy(config), suites.lit_config
    suite.exec_root = os.path.join(request["folder"], "out")
    config.available_features = set(request["features"])
    config.environment = dict(config.environment)
    own = [(re.escape(word), value) for word, value in request["substitutions"]]
    config.substitutions = [*own, *config.substitutions]
    use_tools(config, request)
    # LIT_OPTS may ask for these. The first would edit the test, the second would pass any.
    lit_config.update_tests = False
    lit_config.noExecute = False

    test = lit.Test.Test(suite, (*path_in_suite, name), config)
    source = move_to_copy(test, request["text"]) if request["text"] else request["test"]
    result = config.test_format.execute(test, lit_config)
    # This applies XFAIL.
    test.setResult(lit.Test.Result(*result) if isinstance(result, tuple) else result)
    code = test.result.code.name
    output = (test.result.output or "").replace(source, request["test"])
    return {"code": "PASS" if code == "FLAKYPASS" else code, "output": output}


def run_and_write(request: dict[str, Any], suites: Any) -> None:
    try:
        result = run(request, suites)
    except (Exception, SystemExit):  # noqa: BLE001
        # As lit itself reports a test that it cannot run.
        result = {"code": "UNRESOLVED", "output": traceback.format_exc()}
    path = os.path.join(request["folder"], "result.json")
    with open(path + ".part", "w", encoding="utf-8", errors="replace") as file:
        json.dump(result, file, ensure_ascii=False)
    os.rename(path + ".part", path)


forks: set[int] = set()


def start(request: dict[str, Any], suites: Any) -> int | None:
    """The process group in which the test runs. Without one, it has run already."""
    if not hasattr(os, "fork"):
        run_and_write(request, suites)
        return None
    # Loading it here serves all later forks.
    with contextlib.suppress(Exception, SystemExit):
        suites.load(os.path.dirname(request["test"]))
    forks.difference_update([fork for fork in forks if os.waitpid(fork, os.WNOHANG)[0]])
    fork = os.fork()
    if fork == 0:
        try:
            os.setpgid(0, 0)
            run_and_write(request, suites)
        finally:
            os._exit(0)
    # The fork does this too; the group must exist before its id is reported.
    with contextlib.suppress(OSError):
        os.setpgid(fork, fork)
    forks.add(fork)
    return fork
