"""What a model file keeps of its training, to repeat it and to judge the model fairly."""

import base64
import hashlib
import platform
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from hivetone.audio.splits import Indices
from hivetone.evaluation.baselines import PitchRule, fit_pitch_rule
from hivetone.evaluation.descriptors import FINGERPRINT_BITS, Descriptors
from hivetone.evaluation.leaks import Fingerprints
from hivetone.model.file import Model
from hivetone.progress import Progress

KEY = "audio"
MOST_FINGERPRINTS = 2048
_LIBRARIES = ("numpy", "scikit-learn", "scipy", "soundfile", "soxr", "torch")

_Base64 = Annotated[str, Field(pattern=r"^[A-Za-z0-9+/]{43}=$")]


class TrainingAudio(BaseModel):
    """Stored under `KEY` in the model's `training`. Another kind of fingerprint needs a new key."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    clips: int
    pitch_rule: PitchRule | None
    fingerprints: Annotated[list[_Base64], Field(min_length=1)]
    """In base64; of evenly spread clips where there were too many."""

    @property
    def complete(self) -> bool:
        return self.clips == len(self.fingerprints)

    @property
    def shortest_noticed(self) -> int:
        """So many seconds of training audio in a row hold at least one that is remembered."""
        return -(-self.clips // len(self.fingerprints))

    def unpacked(self) -> Fingerprints:
        packed = b"".join(map(base64.b64decode, self.fingerprints))
        return np.frombuffer(packed, np.uint8).reshape(-1, FINGERPRINT_BITS // 8)


def library_versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}


def data_digest(
    paths: Sequence[Path], labels: Iterable[tuple[int, float, str]], progress: Progress
) -> str:
    """Return a SHA-256 of each label's file content, time and class, whatever their order."""
    files: list[str] = []
    for path in paths:
        progress.advance("Taking a digest of the recordings", len(files), len(paths))
        with path.open("rb") as file:
            files.append(hashlib.file_digest(file, "sha256").hexdigest())
    lines = (f"{files[number]} {at_s:.3f} {name}\n" for number, at_s, name in labels)
    return hashlib.sha256("".join(sorted(lines)).encode()).hexdigest()


def remember(descriptors: Descriptors, labels: Indices) -> dict[str, Any]:
    """Return an entry for `Model.training`, given the clips that the model learned from."""
    count = min(len(descriptors), MOST_FINGERPRINTS)
    sample = descriptors["fingerprint"][np.arange(count) * len(descriptors) // count]
    audio = TrainingAudio(
        clips=len(descriptors),
        pitch_rule=fit_pitch_rule(descriptors["pitch_hz"], labels),
        fingerprints=[base64.b64encode(row.tobytes()).decode() for row in sample],
    )
    return {KEY: audio.model_dump(mode="json")}


def training_audio_of(model: Model) -> TrainingAudio | None:
    """Return what the model keeps of its audio; None where it has nothing that can be read."""
    try:
        return TrainingAudio.model_validate(model.training.get(KEY))
    except ValidationError:
        return None
