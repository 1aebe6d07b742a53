"""Whether one model beats another on the same audio by more than the luck of the recordings."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from hivetone.audio.splits import Indices, Origins
from hivetone.evaluation.metrics import CLIPS_PER_HOUR, FALSE_DRONE_COST
from hivetone.model.classes import DRONE, WORKER

ComparisonVerdict = Literal["better", "worse", "not distinguishable"]

FEWEST_UNITS = 6
"""Five tosses of a coin all agree once in 16 times, which is too often to rule out luck."""

LEAST_P = 0.035
"""Two figures may decide, so each needs a p below the 0.05 that holds for the verdict."""

TOLERATED_LOSS = 0.02
"""A model that loses more than this in one figure is not called better for a gain in another."""

_DRAWS = 20_000


@dataclass(frozen=True)
class FigureChange:
    """How one figure moved from the old model to the new."""

    verdict: ComparisonVerdict
    old: float
    new: float
    p_value: float
    units_better: int
    units_worse: int


@dataclass(frozen=True)
class ModelComparison:
    """A figure is None where the audio lacks a class that it needs."""

    verdict: ComparisonVerdict
    units: str
    differing_clips: int
    drone_score: FigureChange
    """The share of drones found, less `FALSE_DRONE_COST` times the share of false drones."""
    mean_recall: FigureChange
    """Over all the classes that the audio holds."""
    balanced_accuracy: FigureChange | None
    drone_recall: FigureChange | None
    false_drones_per_hour: FigureChange | None


def compare(origins: Origins, new: Indices, old: Indices) -> ModelComparison:
    """Compare two models' answers, as class numbers, for the clips of `origins`."""
    labels = origins.labels
    counts = np.bincount(labels, minlength=DRONE + 1)
    share_of_class = 1 / counts[labels]
    is_drone = labels == DRONE
    drones = is_drone * share_of_class
    rest = ~is_drone / max(np.count_nonzero(~is_drone), 1)

    def right(weight: NDArray[np.float64]) -> FigureChange:
        return _change(origins, new == labels, old == labels, weight)

    def called_drone(weight: NDArray[np.float64], good: Literal[1, -1] = 1) -> FigureChange:
        return _change(origins, new == DRONE, old == DRONE, weight, good)

    drone_score = called_drone(drones - FALSE_DRONE_COST * rest)
    mean_recall = right(share_of_class / np.count_nonzero(counts))
    balanced = None
    if counts[WORKER] and counts[DRONE]:
        balanced = right(np.isin(labels, (WORKER, DRONE)) * share_of_class / 2)
    return ModelComparison(
        verdict=_verdict(drone_score, mean_recall, balanced),
        units=origins.describe_units(),
        differing_clips=int(np.count_nonzero(new != old)),
        drone_score=drone_score,
        mean_recall=mean_recall,
        balanced_accuracy=balanced,
        drone_recall=called_drone(drones) if drones.any() else None,
        false_drones_per_hour=called_drone(rest * CLIPS_PER_HOUR, -1) if rest.any() else None,
    )


def _verdict(
    drone_score: FigureChange, mean_recall: FigureChange, balanced: FigureChange | None
) -> ComparisonVerdict:
    """The drones decide first. The winner must not have lost ground on drones or on the bees."""
    undecided = drone_score.verdict == "not distinguishable"
    verdict = (mean_recall if undecided else drone_score).verdict
    direction = 1 if verdict == "better" else -1
    gains = [direction * (figure.new - figure.old) for figure in (drone_score, balanced) if figure]
    return verdict if min(gains) >= -TOLERATED_LOSS else "not distinguishable"


def _change(
    origins: Origins,
    new: NDArray[np.bool_],
    old: NDArray[np.bool_],
    weight: NDArray[np.float64],
    good: Literal[1, -1] = 1,
) -> FigureChange:
    """Test a figure that is the sum of `weight` over the clips where a model's flag is set."""
    gains = np.round(np.bincount(origins.unit, weight * new - weight * old) * float(good), 12)
    p_value = _sign_flip_p(gains)
    verdict: ComparisonVerdict = "not distinguishable"
    if p_value < LEAST_P:
        verdict = "better" if gains.sum() > 0 else "worse"
    return FigureChange(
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
