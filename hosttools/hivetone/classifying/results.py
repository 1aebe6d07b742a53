"""What the model says about each second of a recording."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hivetone.audio.reading import AudioInfo, Clips
from hivetone.formats.records import WINGBEAT_BINS
from hivetone.model.classes import MAX_CLASSES
from hivetone.model.definition import WINGBEAT_OUTPUTS, WingbeatFeature
from hivetone.model.file import Model
from hivetone.model.frontend import Extractor
from hivetone.model.levels import level_and_tilt_db
from hivetone.model.pitch import histogram_bins, likeliest_pitches, wingbeat_features
from hivetone.model.wingbeat import PITCHES, has_wingbeat

_MOST_FLIGHTS = 3
_SOUND = [("level_db", "<f4"), ("tilt_db", "<f4"), ("damaged", "?")]
SECOND = np.dtype(
    [
        ("label", "u1"),
        ("margin", "<f4"),
        ("scores", "<f4", MAX_CLASSES),
        ("error_ratio", "<f4"),
        *_SOUND,
        ("worker_hz", "<f4"),
        ("wingbeats_hz", "<f4", _MOST_FLIGHTS),
        ("flights", "?", WINGBEAT_BINS),
    ]
)
"""One second.

label: the place of its class among the model's.
margin: from 0, on the edge of another label, to 1, far from any.
scores: the softmax of the head, in the order of the classes; NaN past them, or without a head.
error_ratio: the autoencoder's error over its threshold. Above 1 the sound is unfamiliar.
level_db, tilt_db: as `level_and_tilt_db` gives them.
damaged: it could not be decoded, and counts as silence.
worker_hz: the workers' pitch, as measured or given. NaN where the model's own had to do.
wingbeats_hz: the pitches of its flights, the likeliest first; NaN past the last.
flights: the bins of the log's histogram in which a flight passed.
"""

Seconds = NDArray[np.void]

_BLOCK = 1024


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
    """Works in two steps, since the workers' pitch is known only after many seconds are measured.

    With `wingbeats`, the profile is also taken for a model that does not decide by it.
    """

    def __init__(self, model: Model, *, wingbeats: bool = False) -> None:
        self.model = model
        self._has_profiles = model.uses_wingbeat or (wingbeats and has_wingbeat(model.front_end))
        self._extract = Extractor.of(model)
        self._centred = {
            column: feature
            for column, feature in enumerate(model.features)
            if isinstance(feature, WingbeatFeature) and feature.centred
        }
        shape = (len(WINGBEAT_OUTPUTS), PITCHES * self._has_profiles)
        self.measured = np.dtype(
            [("features", "<f4", (len(model.features),)), ("profiles", "<f4", shape), *_SOUND],
            align=True,
        )

    @property
    def needs_pitch(self) -> bool:
        return bool(self._centred)

    def measure(self, clips: Clips) -> Seconds:
        """Return all that depends on the samples alone, in the layout of `measured`."""
        analysis = self._extract.analyse(clips, profiles=self._has_profiles)
        measured = np.zeros(len(clips), self.measured)
        measured["features"] = self._extract.pool(analysis.log_mel, analysis.profiles)
        if analysis.profiles is not None:
            measured["profiles"] = analysis.profiles
        measured["level_db"], measured["tilt_db"] = level_and_tilt_db(analysis.log_mel)
        return measured

    def decide(self, measured: Seconds, worker_hz: NDArray[np.float64]) -> Seconds:
        """`worker_hz` has each second's pitch, or NaN for the model's own."""
        seconds = np.zeros(len(measured), SECOND)
        seconds["scores"] = seconds["wingbeats_hz"] = np.nan
        seconds["worker_hz"] = worker_hz
        for name, _ in _SOUND:
            seconds[name] = measured[name]
        used_hz = np.nan_to_num(worker_hz, nan=self.model.worker_hz)
        for first in range(0, len(measured), _BLOCK):
            block = slice(first, first + _BLOCK)
            features = measured["features"][block].astype(np.float64)
            profiles = measured["profiles"][block]
            if self._centred:
                centred = wingbeat_features(profiles, [*self._centred.values()], used_hz[block])
                features[:, list(self._centred)] = centred
            if self._has_profiles:
                seconds["wingbeats_hz"][block] = likeliest_pitches(profiles, _MOST_FLIGHTS)
                seconds["flights"][block] = histogram_bins(profiles)
            self._fill(seconds[block], features)
        seconds["label"][seconds["damaged"]] = self.model.classes.background
        seconds["margin"][seconds["damaged"]] = 1
        return seconds

    def _fill(self, seconds: Seconds, features: NDArray[np.float64]) -> None:
        network = self.model.network
        decisions = network.decide(features)
        ratio = decisions.errors / max(network.threshold, 1e-12)
        margin = np.abs(ratio - 1) / np.maximum(ratio, 1)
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
