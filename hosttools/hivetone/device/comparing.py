"""Judges the device's results against the floating-point reference, stage by stage."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from hivetone.audio.samples import Samples
from hivetone.codegen.tables import stage_checksums
from hivetone.link.clips import DeviceClip
from hivetone.model.classes import LABELS
from hivetone.model.definition import FULL_SCALE
from hivetone.model.file import Model
from hivetone.model.frontend import Extractor
from hivetone.model.network import Decisions

TOLERANCES = {"bands": 0.5, "features": 0.05, "error": 0.002, "class": 0.01}
"""The most that any one value may differ: dB for bands and features; for the root of the error and
for the scores, absolute up to 1 and relative above."""

_Values = NDArray[np.float64]


@dataclass
class Stage:
    name: str
    tolerance: float
    tables_match: bool
    worst: float = 0.0
    failed_clips: int = 0
    first_failure: str | None = None

    @property
    def passed(self) -> bool:
        return self.tables_match and not self.failed_clips

    @property
    def problem(self) -> str | None:
        if not self.tables_match:
            return "the device's tables are not the model's"
        return self.first_failure and f"{self.failed_clips} clips, first {self.first_failure}"

    def fail(self, clip: str, cause: str) -> None:
        self.failed_clips += 1
        self.first_failure = self.first_failure or f"{clip}: {cause}"

    def measure(self, clip: str, differences: _Values) -> bool:
        worst = float(np.abs(differences).max(initial=0))
        self.worst = max(self.worst, worst)
        if worst > self.tolerance:
            self.fail(clip, f"off by {worst:.3g}")
        return worst <= self.tolerance


@dataclass
class Agreement:
    stages: list[Stage]
    clips: int = 0
    agreed: int = 0
    """Clips with the reference's class."""
    borderline: int = 0
    """Clips with another class, where the reference is within tolerance of that class."""
    _band_squares: float = field(default=0.0, repr=False)

    @property
    def bands_rms_db(self) -> float:
        return float(np.sqrt(self._band_squares / max(self.clips, 1)))

    @property
    def first_bad_stage(self) -> str | None:
        return next((stage.name for stage in self.stages if not stage.passed), None)

    @property
    def passed(self) -> bool:
        return self.clips > 0 and self.first_bad_stage is None


class Comparison:
    def __init__(self, model: Model, device_checksums: Sequence[int]) -> None:
        self._model = model
        self._extractor = Extractor(model.front_end, model.features)
        sums = zip(TOLERANCES.items(), stage_checksums(model), device_checksums, strict=True)
        self.agreement = Agreement([Stage(*stage, ours == theirs) for stage, ours, theirs in sums])

    def add(self, name: str, samples: Samples, device: DeviceClip) -> None:
        agreement, network = self.agreement, self._model.network
        bands_stage, features_stage, error_stage, class_stage = agreement.stages
        bands = self._extractor.log_mel(samples[np.newaxis] / FULL_SCALE)
        features = self._extractor.pool(bands)[0]
        # How much a network magnifies its input's rounding depends on its training. So it is
        # judged on the device's own features, and those against the reference's.
        both = network.decide(np.stack([features, device.features]))
        agreement.clips += 1

        band_differences = device.bands_db - bands[0]
        agreement._band_squares += float(np.mean(band_differences**2))
        if device.frames != bands.shape[1]:
            bands_stage.fail(name, f"{device.frames} frames in place of {bands.shape[1]}")
        else:
            bands_stage.measure(name, band_differences)
        features_stage.measure(name, device.features - features)
        error_stage.measure(name, _relative(np.sqrt([device.error]), np.sqrt(both.errors[1:])))
        scores = both.scores[1]
        scores_agree = class_stage.measure(name, _relative(device.scores[: len(scores)], scores))

        if device.label == both.labels[0]:
            agreement.agreed += 1
        elif self._within_reach(both, device.label):
            agreement.borderline += 1
        elif scores_agree:
            said = LABELS[device.label] if device.label < len(LABELS) else device.label
            class_stage.fail(name, f"{said} in place of {LABELS[both.labels[0]]}")

    def _within_reach(self, both: Decisions, label: int) -> bool:
        """Whether the reference gives `label` once it is pushed that way by the tolerances."""
        roots = np.sqrt(both.errors)
        errors = np.maximum(roots[0] + np.array([-1, 1]) * _slack(roots, "error"), 0) ** 2
        toward = np.where(np.arange(both.scores.shape[1]) == label, 1, -1)
        scores = both.scores[0] + toward * _slack(both.scores, "class")
        return label in self._model.network.labels_for(errors, np.stack([scores, scores]))


def _relative(values: _Values, expected: _Values) -> _Values:
    return np.asarray((values - expected) / np.maximum(np.abs(expected), 1))


def _slack(both: _Values, stage: str) -> _Values:
    return np.asarray(abs(both[1] - both[0]) + TOLERANCES[stage] * np.maximum(abs(both[1]), 1))
