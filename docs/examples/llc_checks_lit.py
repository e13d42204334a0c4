"""Lets `lit --update-tests` (lit 22 or later) call update-llc-checks. See docs/workflows.md."""

import json
import subprocess
from typing import Any


def update(result: Any, test: Any, commands: Any) -> str | None:
    """Returns None for a test that is not ours, so that lit asks its next updater."""
    argv = [
        "update-llc-checks",
        "--update-only",
        "--format=json",
        "--",
        test.getFilePath(),
    ]
    # The suite's PATH starts with the build's tools.
    done = subprocess.run(
        argv, capture_output=True, text=True, env=test.config.environment, check=False
    )
    (file,) = json.loads(done.stdout)["files"]
    if file["status"] == "skipped":
        return None
    return "\n".join(
        [
            f"update-llc-checks: {file['status']}",
            *(message["message"] for message in file["messages"]),
        ]
    )
