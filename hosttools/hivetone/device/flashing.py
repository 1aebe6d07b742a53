"""Putting a project on one or many boards, and checking that each then runs its model."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from serial.tools import list_ports

from hivetone.codegen.project import Project, open_project
from hivetone.device.platformio import Build, build, check_port_name, upload
from hivetone.errors import HivetoneError
from hivetone.formats.messages import Hello
from hivetone.link.connection import connect
from hivetone.link.fleet import Attempt, on_each
from hivetone.link.ports import SLEEPER_WAIT_S, close_port, find_port, open_port
from hivetone.progress import QUIET, Progress

RESTART_WAIT_S: Final = 10
"""A native USB port goes away while its chip restarts."""


@dataclass(frozen=True)
class Flashing:
    build: Build
    boards: list[Attempt[Hello]]
    """For each port, the new firmware's greeting or what went wrong."""


def flash(
    folder: Path,
    ports: Sequence[str] = (),
    *,
    wait_s: float | None = None,
    progress: Progress = QUIET,
) -> Flashing:
    """Build once, then flash each port in turn, going on after a failure.

    Without `ports` there must be just one board. Ports that may be missing only because their
    boards sleep are awaited for `wait_s` in all. By default only named ones are, since a new board
    that shows no port will never show one. Settings and logs stay on the boards.
    """
    open_project(folder)
    for port in ports:
        check_port_name(port)
    ports = ports or [find_port(wait_s or 0, progress)]
    built = build(folder, progress=progress)
    deadline = time.monotonic() + (SLEEPER_WAIT_S if wait_s is None else wait_s)

    def flash_one(port: str) -> Hello:
        # Opening a port can reset a board that was put into its bootloader by hand.
        if built.project.hardware.board.serial == "usb" and not _is_present(port):
            close_port(open_port(port, deadline - time.monotonic(), progress))
        upload(built.project, port, progress=progress)
        return _check(built.project, port, progress)

    # In turn, since uploads share PlatformIO's build folder.
    return Flashing(built, list(on_each(ports, flash_one, together=False)))


def _is_present(port: str) -> bool:
    listed = (each.device.lower() for each in list_ports.comports())
    return port.lower() in listed or "://" in port or Path(port).exists()


def _check(project: Project, port: str, progress: Progress) -> Hello:
    progress.advance(f"Checking {port}")
    try:
        with connect(port, wait_s=RESTART_WAIT_S, progress=progress) as connection:
            hello = connection.hello
    except HivetoneError as error:
        raise HivetoneError(
            "The firmware was written, but does not answer. If you held BOOT, press RESET and "
            f"check with `hivetone sensor status`. The link reported: {error}"
        ) from None
    if hello.model_id != project.model.id:
        raise HivetoneError(
            f"After flashing, the board runs model {hello.model_id}, not {project.model.id}. "
            "Run `hivetone generate` again, so that sources and model agree, and flash again."
        )
    return hello
