"""A lit config that makes lit serve requests: describe a folder, or run a test.

lit runs this file as the config of an empty suite in a temporary folder. That way the
interpreter, the lit package and a build's map from source configs to site configs are all
the ones that the tests get. Each request and each reply is one line of JSON.
"""

import json
import os
import sys
from typing import Any

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))

import llc_checks_ask as ask  # type: ignore[import-not-found]
import llc_checks_run as run  # type: ignore[import-not-found]

# server.rs has the same. A wrapper of lit may print other lines.
REPLY_MARK = "update-llc-checks: "


def main(lit_config: Any) -> None:
    requests = os.fdopen(os.dup(0), encoding="utf-8")
    replies = os.fdopen(os.dup(1), "w", encoding="utf-8")
    # Configs and their programs must neither read our requests nor write into our replies.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    suites = ask.Suites(lit_config)
    for line in requests:
        ((kind, request),) = json.loads(line).items()
        reply = suites.describe(request) if kind == "describe" else run.start(request, suites)
        sys.stdout.flush()
        sys.stderr.flush()
        print(REPLY_MARK + json.dumps(reply, sort_keys=True), file=replies, flush=True)
    # lit would catch a plain exit, and go on to complain that this suite has no tests.
    os._exit(0)


main(globals()["lit_config"])
