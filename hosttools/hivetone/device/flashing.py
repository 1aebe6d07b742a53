"""Putting firmware on one or many boards, and checking that each then runs it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final

from serial.tools import list_ports

from hivetone.codegen.project import open_project
from hivetone.defaults import SLEEPER_WAIT_S
from hivetone.device.bundles import BundleLabel, bundle_of, names_a_bundle, read_bundle
from hivetone.device.esptool import write_flash
from hivetone.device.platformio import Build, build
from hivetone.errors import HivetoneError, InputError
from hivetone.formats.messages import Hello
from hivetone.link.connection import connect
from hivetone.link.fleet import Attempt, on_each
from hivetone.link.ports import close_port, find_port, open_port
from hivetone.paths import StrPath
from hivetone.progress import QUIET, Progress
from hivetone.results import Result

RESTART_WAIT_S: Final = 10
"""A native USB port goes away while its chip restarts."""


@dataclass(frozen=True)
class Flashing(Result):
    build: Build | None
    """None where a bundle was written."""
    boards: list[Attempt[Hello]]
    """For each port, the new firmware's greeting or what went wrong."""

    @property
    def passed(self) -> bool:
        return all(board.result for board in self.boards)

    def to_json(self) -> dict[str, Any]:
        sensors = [
            {"port": each.port, "model_id": each.result.model_id, "sensor": each.result.sensor}
            if each.result
            else {"port": each.port, "error": str(each.error)}
            for each in self.boards
        ]
        return {"passed": self.passed, "sensors": sensors}


def flash(
    folder: StrPath,
    ports: str | Sequence[str] = (),
    *,
    wait_s: float | None = None,
    progress: Progress = QUIET,
) -> Flashing:
    """Build the project in `folder` and flash each port in turn, going on after a failure.

    `folder` may be a bundle's file instead, which needs no build. Without `ports` there must be
    just one board. Ports that may be missing only because their boards sleep are awaited for
    `wait_s` in all. By default only named ones are, since a new board that shows no port will
    never show one. Settings and logs stay on the boards, and the built-in model becomes theirs.
    """
    source, ports = Path(folder), [ports] if isinstance(ports, str) else ports
    bundle = read_bundle(source) if names_a_bundle(source) else None
    if bundle is None:
        open_project(source)
    if "" in ports:
        # esptool would take that as leave to flash any board that it finds.
        raise InputError("A port's name is empty. Give one such as COM5 or /dev/ttyACM0.")
    ports = ports or [find_port(wait_s or 0, progress)]
    built = None
    if bundle is None:
        built = build(source, progress=progress)
        bundle = bundle_of(built.project, built.image.parent)
    else:
        progress.note(f"The bundle is for the {bundle.label.board} with the {bundle.label.mic}.")
    if bundle.symbols:
        bundle.symbols.remember()
    deadline = time.monotonic() + (SLEEPER_WAIT_S if wait_s is None else wait_s)

    def flash_one(port: str) -> Hello:
        # Opening a port can reset a board that was put into its bootloader by hand.
        if bundle.label.serial == "usb" and not _is_present(port):
            close_port(open_port(port, deadline - time.monotonic(), progress))
        write_flash(bundle, port, progress)
        return _check(bundle.label, port, progress)

    # In turn, so that one bar shows the progress.
    boards = list(on_each(ports, flash_one, together=False))
    progress.stop_if_cancelled()
    return Flashing(built, boards)


def _is_present(port: str) -> bool:
    listed = (each.device.lower() for each in list_ports.comports())
    return port.lower() in listed or "://" in port or Path(port).exists()


def _check(label: BundleLabel, port: str, progress: Progress) -> Hello:
    progress.advance(f"Checking {port}")
    try:
        with connect(port, wait_s=RESTART_WAIT_S, progress=progress) as connection:
            hello = connection.hello
    except HivetoneError as error:
        raise HivetoneError(
            "The firmware was written, but does not answer. If you held BOOT, press RESET and "
            f"check with `hivetone sensor status`. The link reported: {error}"
        ) from None
    if hello.model_id != label.model_id:
        raise HivetoneError(
            f"After flashing, the board runs model {hello.model_id}, not {label.model_id}. "
            "Run `hivetone generate` again, so that sources and model agree, and flash again."
        )
    return hello
