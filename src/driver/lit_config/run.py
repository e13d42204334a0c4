"""A lit config that has lit run one test of another suite, and writes the result down as JSON.

Like ask.py, it is the config of an empty suite in a temporary folder. All that the test writes
goes there too. `Request` in run.rs explains the keys of request.json.
"""

import json
import os
import re
import shlex
import sys
import traceback
from typing import Any, Dict, List, Tuple

import lit.discovery
import lit.Test
import lit.TestRunner

HERE = os.path.dirname(os.path.abspath(__file__))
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


def use_tools(config: Any, programs: Dict[str, str], suite_tools: Dict[str, str]) -> None:
    """Puts our programs first on PATH, and in place of the paths that the suite gives them."""
    folder = os.path.join(HERE, "bin")
    os.mkdir(folder)
    paths = {name: offer_tool(folder, name, program) for name, program in programs.items()}
    folders = list(dict.fromkeys(os.path.dirname(path) for path in paths.values()))
    config.environment["PATH"] = os.pathsep.join([*folders, config.environment.get("PATH", "")])
    for theirs, name in suite_tools.items():
        if name in paths:
            whole_word = r"(?<![\w./-])" + re.escape(theirs) + r"(?![\w./-])"
            config.substitutions.append((whole_word, paths[name]))


def folder_substitutions(test: Any) -> List[Tuple[str, str]]:
    folder, base = lit.TestRunner.getTempPaths(test)
    is_external = bool(getattr(test.config.test_format, "execute_external", False))
    rules = lit.TestRunner.getDefaultSubstitutions(test, folder, base, is_external)
    return [rule for rule in rules if FOLDER_SUBSTITUTION.fullmatch(rule[0])]


def move_to_copy(test: Any, text: str) -> str:
    """Has lit read the test from the file `text`, with %S as before. Returns what %s is now."""
    folder, name = os.path.split(test.getSourcePath())
    copy = os.path.join(HERE, "copy", name)
    os.renames(text, copy)
    # A test may name a file beside it as in `%s.expected`.
    if os.name != "nt" and os.path.isdir(folder):
        for other in os.listdir(folder):
            if other.startswith(name) and other != name:
                os.symlink(os.path.join(folder, other), os.path.join(HERE, "copy", other))
    test.config.substitutions.extend(folder_substitutions(test))
    test.getSourcePath = lambda: copy
    return copy


def run(request: Dict[str, Any], lit_config: Any) -> Dict[str, str]:
    folder, name = os.path.split(request["test"])
    suite, path_in_suite = lit.discovery.getTestSuite(folder, lit_config, {})
    config = lit.discovery.getLocalConfig(suite, path_in_suite, lit_config, {})
    suite.exec_root = os.path.join(HERE, "out")
    config.available_features = set(request["features"])
    config.substitutions = list(config.substitutions)
    use_tools(config, request["programs"], request["suite_tools"])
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


def main(lit_config: Any) -> None:
    with open(os.path.join(HERE, "request.json"), encoding="utf-8") as file:
        request = json.load(file)
    try:
        reply = run(request, lit_config)
    except (Exception, SystemExit):
        # As lit itself reports a test that it cannot run.
        reply = {"code": "UNRESOLVED", "output": traceback.format_exc()}
    with open(os.path.join(HERE, "reply.json"), "w", encoding="utf-8", errors="replace") as file:
        json.dump(reply, file, ensure_ascii=False)
    sys.stderr.flush()
    # lit would catch a plain exit, and go on to complain that this suite has no tests.
    os._exit(0)


main(globals()["lit_config"])
