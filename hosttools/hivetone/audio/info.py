"""What is known of a recording before its seconds are read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hivetone.errors import InputError

Clips = NDArray[np.float32]


class UnusableAudio(InputError):
    """One recording cannot be used. Jobs name it, skip it and do the others."""

    def __init__(self, path: Path, cause: str, info: "AudioInfo | None" = None) -> None:
        super().__init__(path, cause, info)
        self.path, self.cause, self.info = path, cause, info

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"

    def as_json(self) -> dict[str, object]:
        return {"file": self.path, "cause": self.cause}


@dataclass(frozen=True, slots=True)
class AudioInfo:
    rate: int
    frames: int
    channels: int
    random_access: bool = True
    """Reading can start anywhere at no cost, which is not so in MP3, Ogg and AAC."""
    origin_s: float = 0.0
    """The timestamp, inside a compressed file, of its start."""
    tags: Mapping[str, str] = field(default_factory=dict, compare=False)
    """Those of a compressed file and of its sound, with names in lower case."""
    fault: str = ""
    """What is wrong with a file that can be used all the same, worded to follow its name."""

    @property
    def seconds(self) -> int:
        """Whole seconds. What is left over at the end is not classified."""
        return self.frames // self.rate

    @property
    def duration_s(self) -> float:
        return self.frames / self.rate
