"""Starting the helper processes of this package."""

import os
import subprocess
import sys
from pathlib import Path

# The hub's library lets the environment override its arguments, so a default that a user can change belongs there.
_HUB_DEFAULTS = {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_ETAG_TIMEOUT": "30"}


def start_child(module: str, *arguments: str, stderr: int | None = None) -> "subprocess.Popen[str]":
    """Runs a sibling module. One that runs for long ends when its input closes, so as not to outlive this process."""
    return subprocess.Popen(
        # -P: a builder's own file in the working directory must not shadow a library.
        [sys.executable, "-P", "-m", f"{__package__}.{module}", *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        encoding="utf-8",
        errors="replace",
        env={**_HUB_DEFAULTS, **os.environ, "PYTHONIOENCODING": "utf-8"},
        # A process group of its own keeps a terminal's Ctrl-C from the child: the parent decides when it stops.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # the same, on Windows
    )


def take_stdin() -> int:
    """Moves standard input to a descriptor of its own, for a thread to block on, and leaves the null device behind.

    On Windows a native library such as NumPy's inspects standard input as it loads, and waits for any read of that
    pipe to end first.
    """
    taken = os.dup(0)
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return taken
