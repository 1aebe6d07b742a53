"""Judges the device's results against the floating-point reference, stage by stage."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hivetone.audio.samples import Samples
from hivetone.codegen.tables import stage_checksums
from hivetone.link.clips import DeviceClip
from hivetone.model.classes import STANDARD
from hivetone.model.definition import FULL_SCALE
from hivetone.model.file import Model
from hivetone.model.frontend import Extractor, Floats
from hivetone.model.integers import TOLERANCES
from hivetone.model.levels import level_and_tilt_db
from hivetone.model.network import Decisions
from hivetone.model.wingbeat import has_wingbeat

_STAGES_WITH_TABLES = ("bands", "wingbeat", "features", "error", "class")

_Values = NDArray[np.float64]


@dataclass
class StageAgreement:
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

    def measure(self, clip: str, differences: ArrayLike) -> bool:
        worst = float(np.abs(differences).max(initial=0))
        self.worst = max(self.worst, worst)
        if worst > self.tolerance:
            self.fail(clip, f"off by {worst:.3g}")
        return worst <= self.tolerance


@dataclass
class Agreement:
    stages: list[StageAgreement]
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


class ClipComparer:
    """Builds up an `Agreement`, a clip at a time."""

    def __init__(
        self, model: Model, device_checksums: Sequence[int], worker_hz: float | None = None
    ) -> None:
        self._model, self._worker_hz = model, worker_hz
        self._extractor = Extractor.of(model)
        sums = zip(_STAGES_WITH_TABLES, stage_checksums(model), device_checksums, strict=True)
        altered = {name for name, ours, theirs in sums if ours != theirs}
        self._stages = {
            name: StageAgreement(name, tolerance, name not in altered)
            for name, tolerance in TOLERANCES.items()
            if name != "wingbeat" or has_wingbeat(model.front_end)
        }
        self.agreement = Agreement(list(self._stages.values()))

    def add(self, name: str, samples: Samples, device: DeviceClip) -> None:
        clip, wingbeat = samples[np.newaxis] / FULL_SCALE, self._stages.get("wingbeat")
        analysis = self._extractor.analyse(clip, profiles=wingbeat is not None)
        bands = analysis.log_mel
        features = self._extractor.pool(bands, analysis.profiles, self._worker_hz)[0]
        self.agreement.clips += 1
        self._compare_bands(name, bands[0], device)
        if wingbeat and analysis.profiles is not None:
            wingbeat.measure(name, device.profile - analysis.profiles[0])
        self._stages["features"].measure(name, device.features - features)
        self._compare_decisions(name, features, device)
        self._compare_levels(name, samples, bands, device)

    def _compare_bands(self, name: str, bands: _Values, device: DeviceClip) -> None:
        stage, differences = self._stages["bands"], device.bands_db - bands
        self.agreement._band_squares += float(np.mean(differences**2))
        if device.result.frames != len(bands):
            stage.fail(name, f"{device.result.frames} frames in place of {len(bands)}")
        else:
            stage.measure(name, differences)

    def _compare_levels(
        self, name: str, samples: Samples, bands: Floats, device: DeviceClip
    ) -> None:
        """The extremes decide whether a second is dropped from the log as clipped."""
        stage, result = self._stages["levels"], device.result
        extremes = (int(samples.min()), int(samples.max()))
        if (found := (result.lowest_sample, result.highest_sample)) != extremes:
            stage.fail(name, f"the samples' extremes are {found} in place of {extremes}")
        else:
            measured = np.array([result.level_db_q8, result.tilt_db_q8]) / 2**8
            stage.measure(name, measured - np.concatenate(level_and_tilt_db(bands)))

    def _compare_decisions(self, name: str, features: _Values, device: DeviceClip) -> None:
        # How much a network magnifies its input's rounding depends on its training. So it is
        # judged on the device's own features, and those against the reference's.
        both = self._model.network.decide(np.stack([features, device.features]))
        stage, output, names = (
            self._stages["class"],
            device.result.output,
            self._model.classes.names,
        )
        self._stages["error"].measure(
            name, _relative(np.sqrt([device.error]), np.sqrt(both.errors[1:]))
        )
        scores = both.scores[1]
        scores_agree = stage.measure(name, _relative(device.scores[: len(scores)], scores))
        counted_rightly = output < len(names) and self._is_counted_as_named(device)
        if counted_rightly and output == both.labels[0]:
            self.agreement.agreed += 1
        elif counted_rightly and self._within_reach(both, output):
            self.agreement.borderline += 1
        elif scores_agree:
            said = names[output] if counted_rightly else "a count in the wrong place of the log"
            stage.fail(name, f"{said} in place of {names[both.labels[0]]}")

    def _is_counted_as_named(self, device: DeviceClip) -> bool:
        """The log counts one of the user's own classes as `other`, and again in its own place."""
        classes, result = self._model.classes, device.result
        said = classes.names[result.output]
        if said in classes.own:
            return (result.label, result.own_index) == (
                STANDARD.background,
                classes.own.index(said),
            )
        return (result.label, result.own_index) == (STANDARD.index(said), -1)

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
    """How far the reference may be pushed: what the features' rounding did, and the tolerance."""
    return np.asarray(abs(both[1] - both[0]) + TOLERANCES[stage] * np.maximum(abs(both[1]), 1))
