"""Generating a self-contained PlatformIO project, and opening one again."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from hivetone.codegen.folder import Changes, claim, fingerprint, update
from hivetone.codegen.manifest import Manifest, read_manifest
from hivetone.codegen.project_files import MODEL_FILE, environment_name, project_files
from hivetone.errors import InputError
from hivetone.hardware.profiles import DEFAULT_BOARD, DEFAULT_MIC, load_board, load_mic
from hivetone.hardware.wiring import Hardware, assemble, parse_pins
from hivetone.model.file import Model, load_model
from hivetone.progress import QUIET, Progress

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
class Generated(Project):
    changes: Changes


def generate(
    model: Path,
    output: Path,
    *,
    board: str | Path | None = None,
    mic: str | Path | None = None,
    pins: Mapping[str, str | int | None] | None = None,
    battery_sense: bool | None = None,
    uplink: str | None = None,
    progress: Progress = QUIET,
) -> Generated:
    """Write the project for a model file into `output`, or bring it up to date.

    `board` and `mic` are names of shipped profiles, or TOML files. `pins` maps a wire's role to a
    printed label or a GPIO number. `uplink` is none, mqtt or bthome. What is not given stays as
    the last run had it, except that another board starts from its own pins.
    """
    loaded = load_model(model)
    previous = claim(output)
    if board is None:
        board = (previous.board or output / OWN_BOARD) if previous else DEFAULT_BOARD
    if mic is None:
        mic = (previous.mic or output / OWN_MIC) if previous else DEFAULT_MIC
    if uplink is None:
        uplink = previous.uplink if previous else "none"
    board_profile, mic_profile = load_board(board), load_mic(mic)

    notes = []
    chosen = parse_pins(board_profile.part, pins or {})
    if battery_sense is None and "battery" in chosen:
        battery_sense = True
    if previous and previous.board_name == board_profile.part.name:
        chosen = previous.pins | chosen
        battery_sense = previous.battery_sense if battery_sense is None else battery_sense
    elif previous and (previous.pins or previous.battery_sense is not None):
        notes.append(f"The pins and battery sensing of the {previous.board_name} no longer apply.")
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
    changes = update(output, files, manifest, previous)

    generated = Generated(output, loaded, hardware, manifest.environment, changes)
    for note in (*notes, *_remarks(generated, previous)):
        progress.note(note)
    return generated


def open_project(folder: Path) -> Project:
    """Read the model and hardware of a project that `generate` made."""
    manifest = read_manifest(folder)
    if manifest is None:
        found = "is not a hivetone project" if folder.exists() else "does not exist"
        raise InputError(f"{folder} {found}. `hivetone generate MODEL -o DIR` makes one.")
    board = load_board(manifest.board or folder / OWN_BOARD).part
    mic = load_mic(manifest.mic or folder / OWN_MIC).part
    hardware = assemble(board, mic, manifest.pins, manifest.battery_sense, manifest.uplink)
    return Project(folder, load_model(folder / MODEL_FILE), hardware, manifest.environment)


def white_space_advice(folder: Path) -> str | None:
    """Say why ESP-IDF cannot build in this folder, if that is so."""
    if not any(map(str.isspace, str(folder.resolve()))):
        return None
    return (
        f"ESP-IDF cannot build in {folder.resolve()}, because the path holds white space. "
        "Move the project to a path without any."
    )


def _remarks(generated: Generated, previous: Manifest | None) -> list[str]:
    folder = generated.folder
    remarks = generated.hardware.cautions() + [
        f"{name} was not as hivetone left it. Your version is now {folder / shelved}."
        for name, shelved in generated.changes.set_aside.items()
    ]
    if previous and previous.environment != generated.environment:
        retired = folder / f"sdkconfig.{previous.environment}"
        if retired.exists():
            remarks.append(
                f"{retired} is no longer used. If you changed it with menuconfig, do so again."
            )
    if advice := white_space_advice(folder):
        remarks.append(advice)
    return remarks
