"""A lit config that has lit load another folder's config, and writes that down as JSON.

lit runs this file as the config of an empty suite in a temporary folder. That way the
interpreter, the lit package and a build's map from source configs to site configs are all
the ones that the tests get. No test is run, or even looked for.
"""

import json
import os
import re
import shlex
import sys
import sysconfig
import traceback
from typing import Any, Dict, List, Optional, Set, Tuple

import lit.discovery

Rules = List[Tuple[str, Any]]

# These are recognised by name, so a path to one always gets its name back.
CORE_TOOLS = ("llc", "FileCheck", "not")


def watch_files() -> Set[str]:
    """A set that gains the path of every file that is read from now on."""
    paths: Set[str] = set()

    def on_event(event: str, args: Tuple[Any, ...]) -> None:
        if event != "open" or not isinstance(args[0], (str, os.PathLike)):
            return
        if not args[2] & (os.O_WRONLY | os.O_RDWR):
            paths.add(os.path.abspath(args[0]))

    sys.addaudithook(on_event)
    return paths


def watch_variables() -> Set[str]:
    """A set that gains every environment variable that a config file looks up from now on."""
    names: Set[str] = set()
    look_up = type(os.environ).__getitem__

    def watched(environment: Any, name: Any) -> Any:
        caller = sys._getframe(1)
        while caller.f_back and caller.f_code.co_name in ("get", "getenv", "__contains__"):
            caller = caller.f_back
        if "lit_config" in caller.f_globals and isinstance(name, str):
            names.add(name)
        return look_up(environment, name)

    type(os.environ).__getitem__ = watched
    return names


def dependencies(opened: Set[str]) -> List[str]:
    """The files that were read or imported, without Python's own and the system's."""
    modules = {getattr(module, "__file__", None) for module in list(sys.modules.values())}
    standard = os.path.join(sysconfig.get_path("stdlib"), "")
    passing = ("/proc/", "/sys/", "/dev/", os.path.join(os.path.dirname(__file__), ""))
    paths = []
    for path in opened | {path for path in modules if isinstance(path, str)}:
        is_standard = path.startswith(standard) and "-packages" not in path
        if not (is_standard or path.startswith(passing) or path.endswith(".pyc")):
            paths.append(path)
    return sorted(paths)


def python_template(value: Any) -> str:
    """What lit hands to `re.sub`. Only a `SubstituteCaptures` keeps its backslashes live."""
    return str(value.replace("\\", "\\\\"))


def rust_template(value: Any) -> str:
    def respell(found: Any) -> str:
        group = found.group(1) or found.group(2)
        if group:
            return "${" + group + "}"
        return "$$" if found.group(0) == "$" else "\\"

    return re.sub(r"\\([1-9][0-9]?)|\\g<(\w+)>|\\\\|\$", respell, python_template(value))


def words_of(text: str) -> List[str]:
    try:
        return shlex.split(text, posix=os.name != "nt")
    except ValueError:
        return text.split()


def program_for(name: str, rules: Rules) -> Optional[str]:
    """The program that runs when a RUN line says `name`."""
    for pattern, value in rules:
        name = re.sub(pattern, python_template(value), name)
    return next(iter(words_of(name)), None)


def own_tools(rules: Rules, tools_folder: Optional[str]) -> Dict[str, str]:
    """The paths in substitutions that lead to the suite's own tools, with those tools' names.

    A second llc in another folder is not one of them: a test that names it means that one.
    """
    tools = {}
    for path in {word for _, value in rules for word in words_of(str(value))}:
        if not os.path.isabs(path) or not os.path.basename(path):
            continue
        name = re.sub(r"\.exe$", "", os.path.basename(path))
        program = program_for(name, rules)
        is_only_one = name in CORE_TOOLS and program == name and not tools_folder
        is_built = tools_folder and os.path.dirname(path) == os.path.normpath(tools_folder)
        if program == path or is_only_one or is_built:
            tools[path] = name
    for name in CORE_TOOLS:
        program = program_for(name, rules)
        if program and os.path.basename(program).startswith(name + "-"):
            tools[program] = name
    return tools


def describe(folder: str, lit_config: Any) -> Dict[str, Any]:
    suite, path_in_suite = lit.discovery.getTestSuite(folder, lit_config, {})
    config = lit.discovery.getLocalConfig(suite, path_in_suite, lit_config, {})
    rules = list(getattr(config.test_format, "extra_substitutions", [])) + config.substitutions
    return {
        "root": suite.source_root,
        "substitutions": [
            {"pattern": pattern, "template": rust_template(value)} for pattern, value in rules
        ],
        "recursion_limit": getattr(config, "recursiveExpansionLimit", None) or 0,
        "tools": own_tools(rules, getattr(config, "llvm_tools_dir", None)),
        "features": sorted(str(name) for name in config.available_features),
        "suffixes": sorted(config.suffixes),
        "excludes": sorted(config.excludes),
        "unsupported": bool(config.unsupported),
        "external_shell": bool(getattr(config.test_format, "execute_external", False)),
    }


def main(lit_config: Any) -> None:
    opened, variables = watch_files(), watch_variables()
    try:
        suite = describe(lit_config.params.pop("update_llc_checks_folder"), lit_config)
    except SystemExit:
        # lit has printed the reason.
        suite = None
    except Exception:
        traceback.print_exc()
        suite = None
    reply = {"suite": suite, "files": dependencies(opened), "variables": sorted(variables)}
    with open(os.path.join(os.path.dirname(__file__), "reply.json"), "w") as file:
        json.dump(reply, file, sort_keys=True)
    sys.stderr.flush()
    # lit would catch a plain exit, and go on to complain that this suite has no tests.
    os._exit(0)


main(globals()["lit_config"])
