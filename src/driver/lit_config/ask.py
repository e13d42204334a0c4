"""Has lit load a folder's config, and says what that holds and what it rests on."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sys
import sysconfig
import traceback
from typing import Any

import lit.discovery  # type: ignore[import-not-found]
import lit.formats  # type: ignore[import-not-found]
import lit.Test  # type: ignore[import-not-found]
import lit.TestingConfig  # type: ignore[import-not-found]

# These are recognised by name, so a path to one always gets its name back.
CORE_TOOLS = ("llc", "FileCheck", "not")


def is_version_of_llc(command: Any) -> bool:
    """The tool compares that output itself, so that a relinked llc need not load a config."""
    words = [os.path.basename(str(word)).lstrip("-") for word in command]
    return words == ["llc", "version"]


def watch_files() -> set[str]:
    """A set that gains the path of every file that is read or run from now on."""
    paths: set[str] = set()

    def on_event(event: str, args: tuple[Any, ...]) -> None:
        if event == "subprocess.Popen" and not is_version_of_llc(args[1]):
            paths.add(os.path.abspath(shutil.which(os.fsdecode(args[0])) or args[0]))
        if event != "open" or not isinstance(args[0], (str, os.PathLike)):
            return
        if not args[2] & (os.O_WRONLY | os.O_RDWR):
            paths.add(os.path.abspath(args[0]))

    sys.addaudithook(on_event)
    return paths


def watch_existence() -> set[str]:
    """A set that gains every path that is looked for from now on, as by `os.path.exists`."""
    paths: set[str] = set()

    def watched(function: Any) -> Any:
        def look(path: Any, *args: Any, **options: Any) -> Any:
            if isinstance(path, (str, os.PathLike)):
                paths.add(os.path.abspath(path))
            return function(path, *args, **options)

        return look

    os.stat, os.access = watched(os.stat), watched(os.access)
    return paths


def watch_variables() -> set[str]:
    """A set that gains every environment variable that lit or a config looks up from now on."""
    names: set[str] = set()
    look_up = type(os.environ).__getitem__

    def watched(environment: Any, name: Any) -> Any:
        caller = sys._getframe(1)
        while caller.f_back and caller.f_code.co_name in ("get", "getenv", "__contains__"):
            caller = caller.f_back
        is_lit = caller.f_globals.get("__name__", "").startswith("lit.")
        if (is_lit or "lit_config" in caller.f_globals) and isinstance(name, str):
            names.add(name)
        return look_up(environment, name)

    type(os.environ).__getitem__ = watched  # type: ignore[method-assign]
    return names


def imported_files() -> set[str]:
    files = {getattr(module, "__file__", None) for module in list(sys.modules.values())}
    return {path for path in files if isinstance(path, str)}


def without_own_files(candidates: set[str]) -> list[str]:
    """The paths without Python's own, the system's and ours."""
    standard = os.path.join(sysconfig.get_path("stdlib"), "")
    passing = ("/proc/", "/sys/", "/dev/", os.path.join(os.path.dirname(__file__), ""))
    paths = []
    for path in candidates:
        is_standard = path.startswith(standard) and "-packages" not in path
        if not (is_standard or path.startswith(passing) or path.endswith(".pyc")):
            paths.append(path)
    return sorted(paths)


def python_template(value: Any) -> str:
    """What lit hands to `re.sub`. Only a `SubstituteCaptures` keeps its backslashes live."""
    return str(value.replace("\\", "\\\\"))


def rust_template(value: Any) -> str:
    def respell(found: re.Match[str]) -> str:
        group = found.group(1) or found.group(2)
        if group:
            return "${" + group + "}"
        return "$$" if found.group(0) == "$" else "\\"

    return re.sub(r"\\([1-9][0-9]?)|\\g<(\w+)>|\\\\|\$", respell, python_template(value))


def words_of(text: str) -> list[str]:
    try:
        return shlex.split(text, posix=os.name != "nt")
    except ValueError:
        return text.split()


def program_for(name: str, rules: list[tuple[str, Any]]) -> str | None:
    """The program that runs when a RUN line says `name`."""
    for pattern, value in rules:
        name = re.sub(pattern, python_template(value), name)
    return next(iter(words_of(name)), None)


def own_tools(rules: list[tuple[str, Any]], tools_folder: str | None) -> dict[str, str]:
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


def runs_tests_plainly(config: Any, lit_config: Any) -> bool:
    """Whether lit does nothing to a test but expand its RUN lines once and run them."""
    return (
        type(config.test_format) is lit.formats.ShTest
        and not getattr(config.test_format, "preamble_commands", None)
        and bool(config.pipefail)
        and not config.limit_to_features
        and getattr(config, "recursiveExpansionLimit", None) is None
        and not lit_config.maxIndividualTestTime
    )


def fields_of(suite: Any, config: Any, lit_config: Any) -> dict[str, Any]:
    """The fields of `Suite` in suite.rs."""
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
        "runs_tests_plainly": runs_tests_plainly(config, lit_config),
        # A value that is only passed on is left out, since it may be a secret.
        "environment": {
            name: None if value == os.environ.get(name) else value
            for name, value in config.environment.items()
        },
    }


class Suites:
    """Loads each config once, as lit does."""

    def __init__(self, lit_config: Any) -> None:
        self.lit_config = lit_config
        self.suites: dict[Any, Any] = {}
        self.local_configs: dict[Any, Any] = {}
        self.opened = watch_files()
        self.looked_for = watch_existence()
        self.variables = watch_variables()

    def load(self, folder: str) -> tuple[Any, tuple[str, ...], Any]:
        """The folder's suite, its path in that, and its config. Outside a suite, a bare one."""
        lit_config = self.lit_config
        suite, path = lit.discovery.getTestSuite(folder, lit_config, self.suites)
        if suite is None:
            config = lit.TestingConfig.TestingConfig.fromdefaults(lit_config)
            config.test_format = lit.formats.ShTest(False)
            return lit.Test.TestSuite("tests", folder, folder, config), (), config
        config = lit.discovery.getLocalConfig(suite, path, lit_config, self.local_configs)
        return suite, path, config

    def describe(self, folder: str) -> dict[str, Any] | None:
        """The fields of `LitReply` in ask.rs. If there are none, the reason is on standard error."""
        try:
            suite, _, config = self.load(folder)
            fields = fields_of(suite, config, self.lit_config)
        except SystemExit:
            return None
        except Exception:  # noqa: BLE001 - a config may raise anything
            traceback.print_exc()
            return None
        return {
            "suite": fields,
            "files": without_own_files(self.opened | imported_files()),
            "looked_for": without_own_files(self.looked_for),
            "variables": sorted(self.variables),
        }
