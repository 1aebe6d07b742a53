"""The real sounds that go into the starter, and those that are kept from it.

Sources are dealt into three parts. The starter learns from `train`, its settings were chosen on
`tune`, and its published figures come from `report`.
"""

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import numpy as np

from hivetone.audio.reading import read_clips
from hivetone.audio.synthesis.replay import FAINT, Clarity, Stretch, find_stretches
from hivetone.audio.synthesis.sound import RATE, Sound
from hivetone.errors import InputError
from hivetone.tables import read_table

Part = Literal["train", "tune", "report"]

NOISE_FOLDER, INSECT_FOLDER = "outdoor-noise", "flight"

_NOISE_PARTS = 12 * ("train",) + 3 * ("tune",) + 5 * ("report",)
_INSECT_PARTS = ("train", "report", "train", "tune", "report")


def noise_files(audio: Path, part: Part) -> list[Path]:
    """Clips that were cut from one source recording, their `group`, stay together."""
    folder = audio / NOISE_FOLDER
    return [
        folder / row.cells["file"]
        for row in read_table(folder / "labels.csv", ["file", "group"]).rows
        if _NOISE_PARTS[zlib.crc32(row.cells["group"].encode()) % len(_NOISE_PARTS)] == part
    ]


def insect_files(audio: Path, part: Part) -> list[Path]:
    """Recordings are dealt in the order of their names, so each part has every species."""
    folder = audio / INSECT_FOLDER
    rows = read_table(folder / "labels.csv", ["file"]).rows
    paths = sorted((folder / row.cells["file"] for row in rows), key=lambda path: path.name)
    return [path for n, path in enumerate(paths) if _INSECT_PARTS[n % len(_INSECT_PARTS)] == part]


def read_sound(path: Path) -> Sound:
    """Return a recording's whole seconds, at the synthesiser's rate."""
    return np.concatenate([block.ravel() for block in read_clips(path, RATE)])


@dataclass(frozen=True)
class Recordings:
    noises: list[Sound]
    insects: list[list[Stretch]]
    """The stretches of flight of each recording that has any."""

    @classmethod
    def read(cls, audio: Path, part: Part, least: Clarity = FAINT) -> Self:
        noises = [read_sound(path) for path in noise_files(audio, part)]
        found = (find_stretches(read_sound(path), least) for path in insect_files(audio, part))
        insects = [stretches for stretches in found if stretches]
        if not (noises and insects):
            raise InputError(
                f"{audio} gives {len(noises)} noises and {len(insects)} recordings of clear "
                f"mosquito flight to {part} on, and both are needed. Fill {NOISE_FOLDER}/ and "
                f"{INSECT_FOLDER}/ as docs/reference/starter.md describes."
            )
        return cls(noises, insects)
