"""Starting the helper processes of this package."""

import os
import subprocess
import sys


def start_child(module: str, *arguments: str, stderr: int | None = None) -> "subprocess.Popen[str]":
    """Runs a sibling module. It ends when its standard input closes, so it cannot outlive this process."""
    # A process group of its own keeps a terminal's Ctrl-C from the child: the parent decides when it stops.
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP
    else:
        flags = 0
    return subprocess.Popen(
        # -P: a builder's own file in the working directory must not shadow a library.
        [sys.executable, "-P", "-m", f"{__package__}.{module}", *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        encoding="utf-8",
        errors="replace",
        env={"HF_HUB_DISABLE_TELEMETRY": "1", **os.environ, "PYTHONIOENCODING": "utf-8"},
        start_new_session=True,
        creationflags=flags,
    )
