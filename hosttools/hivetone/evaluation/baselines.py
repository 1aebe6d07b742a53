"""Two rules that need no network. A model is worth having only if it beats them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hivetone.audio.splits import Indices, Origins
from hivetone.evaluation.metrics import Interval, Scores, score
from hivetone.model.classes import DRONE, WORKER


@dataclass(frozen=True)
class PitchRule:
    """Calls a clip `drone` on one side of a pitch, and `worker` on the other."""

    threshold_hz: float
    drones_are_lower: bool

    def predict(self, pitch_hz: NDArray[np.float32]) -> Indices:
        return np.where((pitch_hz < self.threshold_hz) == self.drones_are_lower, DRONE, WORKER)

    def describe(self) -> str:
        side = "below" if self.drones_are_lower else "above"
        return f"drone {side} {self.threshold_hz:.0f} Hz"


@dataclass(frozen=True)
class Baselines:
    always_worker: Scores
    pitch: Scores | None
    pitch_rule: PitchRule | None

    def named(self) -> dict[str, Scores]:
        named = {"always worker": self.always_worker}
        if self.pitch and self.pitch_rule:
            named[f"pitch: {self.pitch_rule.describe()}"] = self.pitch
        return named

    def to_json(self) -> dict[str, Any]:
        return {
            "always_worker": self.always_worker.to_json(),
            "pitch": self.pitch and vars(self.pitch_rule) | self.pitch.to_json(),
        }


def fit_pitch_rule(pitch_hz: NDArray[np.float32], labels: Indices) -> PitchRule | None:
    """Return the rule of best balanced accuracy; None without both workers and drones."""
    workers, drones = (np.sort(pitch_hz[labels == bee]) for bee in (WORKER, DRONE))
    if not len(workers) or not len(drones):
        return None
    pitches = np.union1d(workers, drones)
    thresholds = np.append((pitches[:-1] + pitches[1:]) / 2, pitches[-1] + 1)
    lead = np.searchsorted(drones, thresholds) / len(drones)
    lead -= np.searchsorted(workers, thresholds) / len(workers)
    best = np.abs(lead).argmax()
    return PitchRule(float(thresholds[best]), bool(lead[best] >= 0))


def score_baselines(
    origins: Origins, pitch_hz: NDArray[np.float32], rule: PitchRule | None
) -> Baselines:
    return Baselines(
        always_worker=_always_worker(origins),
        pitch=score(origins, rule.predict(pitch_hz)) if rule else None,
        pitch_rule=rule,
    )


def _always_worker(origins: Origins) -> Scores:
    """Its recalls and its false drones are the same on any recordings, so they get no interval."""

    def exact(estimate: Interval | None) -> Interval | None:
        return estimate and Interval(estimate.value, estimate.value, estimate.value)

    scores = score(origins, np.full(len(origins), WORKER))
    return replace(
        scores,
        balanced_accuracy=exact(scores.balanced_accuracy),
        recall={label: exact(recall) for label, recall in scores.recall.items()},
        false_drones_per_hour=exact(scores.false_drones_per_hour),
    )
