"""From choosing parts to a mounted sensor, a page for each step.

The choices travel in the address, so a reload or a second tab shows the same step.
"""

import threading
from dataclasses import dataclass
from pathlib import Path

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue

from hivetone.app.frame import back
from hivetone.app.jobs import Job
from hivetone.app.trial import Trial
from hivetone.app.uploads import receive
from hivetone.app.workspace import Workspace, workspace
from hivetone.codegen.project import generate
from hivetone.device.bundles import MAX_BUNDLE_BYTES, read_bundle
from hivetone.device.flashing import flash
from hivetone.hardware import catalogue
from hivetone.hardware.picture import wiring_svg
from hivetone.hardware.profiles import load_parts
from hivetone.hardware.wiring import Hardware, assemble
from hivetone.model.file import STARTER_FILE

pages = Blueprint("new_sensor", __name__, url_prefix="/new")

FLASH = "Putting hivetone on the board"
_BUILDING = threading.Lock()
"""Boards with the same parts share a project's folder, so they take turns."""
_UPLINKS = {
    "none": "I will plug it in when I visit",
    "mqtt": "By Wi-Fi, to Home Assistant",
    "bthome": "By Bluetooth, to Home Assistant",
}


@dataclass(frozen=True)
class Parts:
    board: str
    mic: str
    uplink: str
    battery_sense: bool | None

    @property
    def hardware(self) -> Hardware:
        board, mic = load_parts(self.board, self.mic)
        return assemble(board.part, mic.part, None, self.battery_sense, self.uplink)


def _chosen(key: str, offered: list[str]) -> str:
    """Only what is offered is taken, since the library would read any other name as a file."""
    choice = request.args.get(key, offered[0])
    if choice not in offered:
        abort(400, "That part is not on offer. Go back to “New sensor”, and choose again.")
    return choice


def _parts() -> Parts:
    board = _chosen("board", [offer.name for offer in catalogue.boards()])
    mic = _chosen("mic", [offer.name for offer in catalogue.microphones(board)])
    return Parts(board, mic, _chosen("uplink", [*_UPLINKS]), "battery" in request.args or None)


@pages.get("/")
def index() -> str:
    return render_template("new_board.html", boards=catalogue.boards())


@pages.get("/parts")
def parts() -> str:
    chosen = _parts()
    return render_template(
        "new_parts.html",
        board=chosen.board,
        hardware=chosen.hardware,
        microphones=catalogue.microphones(chosen.board),
        uplinks=_UPLINKS,
    )


@pages.get("/wiring")
def wiring() -> str:
    hardware = _parts().hardware
    return render_template("new_wiring.html", hardware=hardware, picture=wiring_svg(hardware))


@pages.get("/<any(flash, test, mount):step>")
def at_the_board(step: str) -> str:
    return render_template(f"new_{step}.html", hardware=_parts().hardware, flashing=FLASH)


@pages.post("/flash")
def build_and_flash() -> ResponseReturnValue:
    space, chosen, port = workspace(), _parts(), request.form["port"]
    model = space.chosen_model if space.chosen_model.exists() else STARTER_FILE
    # A project for each set of parts is built once.
    sensing = "-battery" if chosen.battery_sense else ""
    space.path("firmware").mkdir(exist_ok=True)
    project = space.path("firmware", f"{chosen.board}-{chosen.mic}-{chosen.uplink}{sensing}")

    def work(job: Job) -> None:
        while not _BUILDING.acquire(timeout=0.2):
            job.advance("Waiting for the other board")
        try:
            generate_and_flash(job)
        finally:
            _BUILDING.release()

    def generate_and_flash(job: Job) -> None:
        generate(
            model,
            project,
            board=chosen.board,
            mic=chosen.mic,
            uplink=chosen.uplink,
            battery_sense=chosen.battery_sense,
            progress=job,
        )
        _flash(space, project, port, job)

    space.on_sensor(port, FLASH, work)
    return back(".index")


@pages.post("/bundle")
def flash_bundle() -> ResponseReturnValue:
    space = workspace()
    if isinstance(space, Trial):
        abort(400, "A firmware file needs a real board. Use the other button here.")
    bundle = receive("firmware", MAX_BUNDLE_BYTES, read_bundle)
    port = request.form["port"]
    space.on_sensor(port, FLASH, lambda job: _flash(space, bundle, port, job))
    return back(".index")


def _flash(space: Workspace, firmware: Path, port: str, job: Job) -> None:
    if isinstance(space, Trial):
        space.replace_firmware(port, firmware, job)
    elif error := flash(firmware, port, wait_s=0, progress=job).boards[0].error:
        raise error
