"""What the model says about each second of a recording."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hivetone.audio.reading import AudioInfo, Clips
from hivetone.model.classes import MAX_CLASSES
from hivetone.model.file import Model
from hivetone.model.frontend import Extractor
from hivetone.model.levels import level_and_tilt_db

SECOND = np.dtype(
    [
        ("label", "u1"),
        ("margin", "<f4"),
        ("scores", "<f4", MAX_CLASSES),
        ("error_ratio", "<f4"),
        ("level_db", "<f4"),
        ("tilt_db", "<f4"),
        ("damaged", "?"),
    ]
)
"""One second.

label: the place of its class among the model's.
margin: from 0, on the edge of another label, to 1, far from any.
scores: the softmax of the head, in the order of the classes; NaN past them, or without a head.
error_ratio: the autoencoder's error over its threshold. Above 1 the sound is unfamiliar.
level_db, tilt_db: as `level_and_tilt_db` gives them.
damaged: it could not be decoded, and counts as silence.
"""

Seconds = NDArray[np.void]


@dataclass(frozen=True)
class Classified:
    path: Path
    info: AudioInfo
    start: datetime | None
    """When it began; without a zone where neither the file nor the user gave one."""
    offset_s: float
    """Where it begins when all the recordings are laid end to end."""
    seconds: Seconds


class Scorer:
    def __init__(self, model: Model) -> None:
        self.model = model
        self._extract = Extractor(model.front_end, model.features)

    def __call__(self, clips: Clips) -> Seconds:
        network = self.model.network
        log_mel = self._extract.log_mel(clips)
        decisions = network.decide(self._extract.pool(log_mel))
        ratio = decisions.errors / max(network.threshold, 1e-12)
        margin = np.abs(ratio - 1) / np.maximum(ratio, 1)
        seconds = np.zeros(len(clips), SECOND)
        seconds["scores"] = np.nan
        if network.head:
            odds = np.exp(decisions.scores - decisions.scores.max(axis=1, keepdims=True))
            scores = odds / odds.sum(axis=1, keepdims=True)
            seconds["scores"][:, : len(network.classes)] = scores
            ranked = np.sort(scores, axis=1)
            lead = ranked[:, -1] - ranked[:, -2]
            # Crossing the threshold changes the label only if the head does not say `other` too.
            head_says_other = scores.argmax(axis=1) == network.classes.background
            margin = np.select(
                [head_says_other & (ratio > 1), head_says_other, ratio > 1],
                [np.maximum(margin, lead), lead, margin],
                np.minimum(margin, lead),
            )
        seconds["label"] = decisions.labels
        seconds["margin"] = margin
        seconds["error_ratio"] = ratio
        seconds["level_db"], seconds["tilt_db"] = level_and_tilt_db(log_mel)
        return seconds
