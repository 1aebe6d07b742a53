"""What a model file keeps of its training audio, so that `evaluate` can judge it fairly."""

import base64
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from hivetone.audio.splits import Indices
from hivetone.evaluation.baselines import PitchRule, fit_pitch_rule
from hivetone.evaluation.descriptors import FINGERPRINT_BITS, Descriptors
from hivetone.evaluation.leaks import Fingerprints
from hivetone.model.file import Model

KEY = "audio"
MOST_FINGERPRINTS = 2048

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
