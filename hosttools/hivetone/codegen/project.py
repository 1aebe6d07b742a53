"""Generating a self-contained PlatformIO project, and opening one again."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final

from hivetone.codegen.folder import FileChanges, claim, fingerprint, update
from hivetone.codegen.manifest import Manifest, read_manifest
from hivetone.codegen.project_files import MODEL_FILE, environment_name, project_files, user_files
from hivetone.errors import InputError
from hivetone.hardware.battery import BatteryLife, battery_life
from hivetone.hardware.profiles import Board, Microphone, Profile, load_board, load_mic, load_parts
from hivetone.hardware.wiring import Hardware, assemble, parse_pins
from hivetone.model.file import STARTER, Model, load_model
from hivetone.model.readiness import caution_of, check_usable
from hivetone.paths import StrPath
from hivetone.progress import QUIET, Progress
from hivetone.results import Result, plain

OWN_BOARD: Final = "profiles/board.toml"
OWN_MIC: Final = "profiles/microphone.toml"


@dataclass(frozen=True)
class Project:
    folder: Path
    model: Model
    hardware: Hardware
    environment: str
    """PlatformIO's name for the build."""


@dataclass(frozen=True)
class Generated(Project, Result):
    changes: FileChanges

    @property
    def battery(self) -> BatteryLife:
        """On the default schedule and a 2,000 mAh cell."""
        return battery_life(self.hardware, sample_rate=self.model.front_end.sample_rate)

    def to_json(self) -> dict[str, Any]:
        return {
            "project": str(self.folder),
            "model_id": self.model.id,
            "board": self.hardware.board.name,
            "mic": self.hardware.mic.name,
            "uplink": self.hardware.uplink.name.lower(),
            "pins": self.hardware.pins_in_use,
            "wiring": plain(self.hardware.wiring()),
            "battery_days": self.battery.days,
            **plain(self.changes),
        }


def generate(
    model: StrPath | None,
    output: StrPath,
    *,
    board: StrPath | None = None,
    mic: StrPath | None = None,
    pins: Mapping[str, str | int | None] | None = None,
    battery_sense: bool | None = None,
    uplink: str | None = None,
    force: bool = False,
    progress: Progress = QUIET,
) -> Generated:
    """Write the project for a model file into `output`, or bring it up to date.

    With None for `model`, a new project gets the starter and an existing one keeps its model.
    `board` and `mic` are names of shipped profiles, or TOML files. `pins` maps a wire's role to a
    printed label or a GPIO number. `uplink` is none, mqtt or bthome. What is not given stays as
    the last run had it, except that another board starts from its own pins. A model that did no
    better than chance is refused, unless `force` is set.
    """
    folder = Path(output)
    previous = claim(folder)
    if model is None:
        model = folder / MODEL_FILE if previous else STARTER
    loaded = load_model(model)
    check_usable(loaded, force=force)
    board_profile, mic_profile = _choose_parts(board, mic, folder, previous)
    if uplink is None:
        uplink = previous.uplink if previous else "none"

    chosen = parse_pins(board_profile.part, pins or {})
    if battery_sense is None and "battery" in chosen:
        battery_sense = True
    if previous and previous.board_name == board_profile.part.name:
        chosen = previous.pins | chosen
        battery_sense = previous.battery_sense if battery_sense is None else battery_sense
    hardware = assemble(board_profile.part, mic_profile.part, chosen, battery_sense, uplink)
    hardware.check_rate(loaded.front_end.sample_rate)

    files = project_files(loaded, hardware)
    if not board_profile.shipped_as:
        files[OWN_BOARD] = board_profile.content
    if not mic_profile.shipped_as:
        files[OWN_MIC] = mic_profile.content
    manifest = Manifest(
        board=board_profile.shipped_as,
        board_name=hardware.board.name,
        mic=mic_profile.shipped_as,
        pins=dict(sorted(chosen.items())),
        battery_sense=battery_sense,
        uplink=hardware.uplink.name.lower(),
        environment=environment_name(hardware, files["sdkconfig.defaults"]),
        files={name: fingerprint(files[name]) for name in sorted(files)},
    )
    progress.stop_if_cancelled()
    changes = update(folder, files | user_files(folder), manifest, previous)

    generated = Generated(folder, loaded, hardware, manifest.environment, changes)
    for note in filter(None, [caution_of(loaded), *hardware.cautions()]):
        progress.note(note)
    if previous:
        if mic is None and manifest.mic != previous.mic:
            progress.note(f"On this board the microphone is the {hardware.mic.name}.")
        for note in _what_no_longer_applies(generated, previous):
            progress.note(note)
    return generated


def open_project(folder: StrPath) -> Project:
    """Read the model and hardware of a project that `generate` made."""
    folder = Path(folder)
    manifest = read_manifest(folder)
    if manifest is None:
        found = "is not a hivetone project" if folder.exists() else "does not exist"
        raise InputError(f"{folder} {found}. `hivetone generate` makes one.")
    board = load_board(manifest.board or folder / OWN_BOARD).part
    mic = load_mic(manifest.mic or folder / OWN_MIC).part
    hardware = assemble(board, mic, manifest.pins, manifest.battery_sense, manifest.uplink)
    return Project(folder, load_model(folder / MODEL_FILE), hardware, manifest.environment)


def _choose_parts(
    board: StrPath | None, mic: StrPath | None, folder: Path, previous: Manifest | None
) -> tuple[Profile[Board], Profile[Microphone]]:
    if previous is None:
        return load_parts(board, mic)
    board = (previous.board or folder / OWN_BOARD) if board is None else board
    if mic is not None:
        return load_parts(board, mic)
    parts = load_parts(board, previous.mic or folder / OWN_MIC)
    new_board, old_mic = parts[0].part, parts[1].part
    # A microphone stays behind if it was soldered to the last board, or cannot work on this one.
    was_soldered = previous.board and load_board(previous.board).part.own_microphone
    if new_board.name != previous.board_name and (was_soldered or old_mic.objection_to(new_board)):
        return load_parts(board)
    return parts


def _what_no_longer_applies(generated: Generated, previous: Manifest) -> list[str]:
    folder = generated.folder
    notes = [
        f"{name} was not as hivetone left it. Your version is now {folder / shelved}."
        for name, shelved in generated.changes.set_aside.items()
    ]
    if notes:
        notes.append("Code in src/user/ and settings in sdkconfig.local are never moved.")
    had_choices = previous.pins or previous.battery_sense is not None
    if had_choices and previous.board_name != generated.hardware.board.name:
        notes.append(f"The pins and battery sensing of the {previous.board_name} no longer apply.")
    retired = folder / f"sdkconfig.{previous.environment}"
    if previous.environment != generated.environment and retired.exists():
        notes.append(
            f"{retired} is no longer used. Put what you changed in it into sdkconfig.local."
        )
    return notes
