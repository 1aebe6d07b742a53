"""Whether one model beats another on the same audio by more than the luck of the recordings."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from hivetone.audio.splits import Indices, Origins
from hivetone.evaluation.metrics import CLIPS_PER_HOUR, CONFIDENCE
from hivetone.model.classes import DRONE, LABELS

Verdict = Literal["better", "worse", "not distinguishable"]

FEWEST_UNITS = 6
"""Five tosses of a coin all agree once in 16 times, which is too often to rule out luck."""

_DRAWS = 20_000


@dataclass(frozen=True)
class Change:
    """How one figure moved from the old model to the new."""

    verdict: Verdict
    old: float
    new: float
    p_value: float
    units_better: int
    units_worse: int


@dataclass(frozen=True)
class Comparison:
    verdict: Verdict
    """That of `mean_recall`."""
    units: str
    differing_clips: int
    mean_recall: Change
    """Over the classes that the audio holds; the balanced accuracy, if those are the two bees."""
    false_drones_per_hour: Change | None


def compare(origins: Origins, new: Indices, old: Indices) -> Comparison:
    """Compare two models' answers, as indices into `LABELS`, for the clips of `origins`."""
    labels = origins.labels
    counts = np.bincount(labels, minlength=len(LABELS))
    weight = 1 / (counts[labels] * np.count_nonzero(counts))
    mean_recall = _change(origins, new == labels, old == labels, weight, good=1)
    false_drones = None
    if (not_drone := labels != DRONE).any():
        weight = not_drone * CLIPS_PER_HOUR / not_drone.sum()
        false_drones = _change(origins, new == DRONE, old == DRONE, weight, good=-1)
    differing = int(np.count_nonzero(new != old))
    return Comparison(
        mean_recall.verdict, origins.describe_units(), differing, mean_recall, false_drones
    )


def _change(
    origins: Origins,
    new: NDArray[np.bool_],
    old: NDArray[np.bool_],
    weight: NDArray[np.float64],
    good: Literal[1, -1],
) -> Change:
    """Test a figure that is the sum of `weight` over the clips where a model's flag is set."""
    gains = np.round(np.bincount(origins.unit, weight * new - weight * old) * float(good), 12)
    p_value = _sign_flip_p(gains)
    verdict: Verdict = "not distinguishable"
    if p_value < 1 - CONFIDENCE:
        verdict = "better" if gains.sum() > 0 else "worse"
    return Change(
        verdict,
        old=round(float(weight @ old), 9),
        new=round(float(weight @ new), 9),
        p_value=p_value,
        units_better=int((gains > 0).sum()),
        units_worse=int((gains < 0).sum()),
    )


def _sign_flip_p(gains: NDArray[np.float64]) -> float:
    """Return how often the total is as far from zero when each unit's gain gets a random sign.

    If the models are equally good, either could have been the winner on any recording. Unlike a
    bootstrap, this test keeps its error rate however few the recordings are.
    """
    rng = np.random.default_rng(0)
    totals = np.zeros(_DRAWS)
    for size, count in zip(*np.unique(np.abs(gains), return_counts=True), strict=True):
        totals += size * (2 * rng.binomial(count, 0.5, _DRAWS) - count)
    as_far = np.count_nonzero(np.abs(totals) >= abs(gains.sum()) - 1e-9)
    return float((as_far + 1) / (_DRAWS + 1))
