"""Running PlatformIO or esptool, and turning what it printed into advice."""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Final

Advice = Sequence[tuple[str, str]]
"""Patterns of a program's output, each with what to tell the user. The first match counts."""

_PLAIN_OUTPUT: Final = {"PYTHONIOENCODING": "utf-8", "PYTHONUNBUFFERED": "1", "NO_COLOR": "1"}
_POLL_S: Final = 0.1


def run_program(
    command: Sequence[str], log: Path, settings: Mapping[str, str], follow: Callable[[str], None]
) -> int:
    """Run a program in the folder of `log`, which takes its output, and return its exit status.

    `follow` gets the new output ten times a second, even where there is none. If it raises, the
    program and all that it started are stopped.
    """
    without_secrets = {k: v for k, v in os.environ.items() if not k.startswith("HIVETONE_")}
    with (
        log.open("wb") as writing,
        log.open(encoding="utf-8", errors="replace") as reading,
        subprocess.Popen(
            command,
            cwd=log.parent,
            stdin=subprocess.DEVNULL,
            stdout=writing,
            stderr=subprocess.STDOUT,
            env=without_secrets | _PLAIN_OUTPUT | dict(settings),
            start_new_session=True,
        ) as process,
    ):
        try:
            while process.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL_S)
                follow(reading.read())
        finally:
            if process.poll() is None:
                _stop_with_children(process)
    return process.returncode


def advise(advice: Advice, output: str) -> str | None:
    for pattern, words in advice:
        if found := re.search(pattern, output):
            return words.format(*found.groups())
    return None


def _stop_with_children(process: "subprocess.Popen[bytes]") -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        os.killpg(process.pid, signal.SIGTERM)
