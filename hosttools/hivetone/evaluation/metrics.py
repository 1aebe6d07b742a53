"""The confusion matrix and what follows from it, with intervals that count recordings."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hivetone.audio.splits import Indices, Origins
from hivetone.model.classes import DRONE, STANDARD, WORKER
from hivetone.results import Result

CLIPS_PER_HOUR = 3600
CONFIDENCE = 0.95
FALSE_DRONE_COST = 5.0
"""Drones are rare, so 1 % of false drones weighs as much as this many per cent of missed ones."""

_DRAWS = 4000
_UNHEARD_FALSE_DRONES = 60
"""The seconds of false drones that a recording not yet heard may hold, beyond those seen so far."""


@dataclass(frozen=True)
class Interval:
    """A figure and its 95 % interval."""

    value: float
    low: float
    high: float

    def percent(self) -> str:
        return f"{self.value * 100:.1f} %{self._range(100, 1)}"

    def amount(self) -> str:
        return f"{self.value:,.1f}{self._range(1, 0)}"

    def _range(self, scale: float, digits: int) -> str:
        low, high = (f"{limit * scale:,.{digits}f}" for limit in (self.low, self.high))
        return "" if self.low == self.high else f" ({low} to {high})"


@dataclass(frozen=True)
class Scores(Result):
    """Shares run from 0 to 1. A figure is None where the audio cannot give it."""

    clips: int
    units: str
    """What the intervals resample, such as "5 files"."""
    units_by_class: dict[str, int]
    confusion: dict[str, dict[str, int]]
    """{true: {predicted: count}}, with every class in both places."""
    accuracy: Interval
    balanced_accuracy: Interval | None
    """The mean of worker and drone recall; a flight called `other` is wrong."""
    recall: dict[str, Interval | None]
    precision: dict[str, Interval | None]
    false_drones_per_hour: Interval | None
    """Seconds called `drone` in an hour of audio with another label."""

    def clips_of(self, label: str) -> int:
        return sum(self.confusion[label].values())


def confusion_matrix(labels: Indices, predicted: Indices, size: int = len(STANDARD)) -> Indices:
    """Return counts shaped (true, predicted), for `size` classes."""
    return np.bincount(labels * size + predicted, minlength=size * size).reshape(size, size)


def balanced_accuracy(labels: Indices, predicted: Indices) -> float:
    """Return the mean of worker and drone recall, with no interval. Both must be present."""
    return float(np.mean([np.mean(predicted[labels == bee] == bee) for bee in (WORKER, DRONE)]))


def unit_confusions(origins: Origins, predicted: Indices) -> Indices:
    """Return counts shaped (units that hold a clip, true, predicted)."""
    size = len(origins.classes)
    units, unit = np.unique(origins.unit, return_inverse=True)
    cells = (unit * size + origins.labels) * size + predicted
    return np.bincount(cells, minlength=len(units) * size * size).reshape(-1, size, size)


def score(origins: Origins, predicted: Indices) -> Scores:
    """Score one answer, a number among `origins.classes`, for each clip of `origins`."""
    names = origins.classes.names
    units = _Resampler(unit_confusions(origins, predicted))
    cells = units.counts
    right = cells.diagonal(axis1=1, axis2=2)
    true, called = cells.sum(axis=2), cells.sum(axis=1)
    recalls = [units.share(right[:, label], true[:, label]) for label in range(len(names))]
    precisions = [units.share(right[:, label], called[:, label]) for label in range(len(names))]
    accuracy = units.share(right.sum(axis=1), true.sum(axis=1))
    workers, drones = recalls[WORKER], recalls[DRONE]
    if accuracy is None:
        raise ValueError("there are no clips to score")
    matrix = confusion_matrix(origins.labels, predicted, len(names)).tolist()
    return Scores(
        clips=len(origins),
        units=origins.describe_units(),
        units_by_class=dict(zip(names, (origins.class_counts() > 0).sum(0).tolist(), strict=True)),
        confusion={
            label: dict(zip(names, row, strict=True))
            for label, row in zip(names, matrix, strict=True)
        },
        accuracy=_interval(accuracy),
        balanced_accuracy=(
            None if workers is None or drones is None else _interval((workers + drones) / 2)
        ),
        recall=_by_label(names, recalls),
        precision=_by_label(names, precisions),
        false_drones_per_hour=false_drone_rate(origins, predicted == DRONE),
    )


def false_drone_rate(origins: Origins, called_drone: NDArray[np.bool_]) -> Interval | None:
    """Return the seconds called `drone` in an hour of other audio; None without such audio."""
    rest = origins.labels != DRONE
    if not rest.any():
        return None
    unit = np.unique(origins.unit[rest], return_inverse=True)[1]
    seconds = np.bincount(unit)
    false = np.bincount(unit[called_drone[rest]], minlength=len(seconds))
    units = _Resampler(np.column_stack([false, seconds]))
    # False drones come in bouts, such as a passing mower. Supposing a whole unheard hour to be
    # wrong would put the upper limit in the hundreds even after a flawless day.
    draws = units.share(
        units.counts[:, 0], units.counts[:, 1], _UNHEARD_FALSE_DRONES + 2 * false.max()
    )
    return None if draws is None else _interval(draws * CLIPS_PER_HOUR)


class _Resampler:
    """A Bayesian bootstrap over units, with half a unit more that stands for unheard recordings.

    It is all wrong for the lower limit and all right for the upper. A plain bootstrap of three
    flawless files would give 100 to 100 %. With a whole unit, and units that are wholly right or
    wrong, this would be the Clopper-Pearson interval, which is wider than it need be.
    """

    def __init__(self, counts: Indices) -> None:
        # Equal units share one draw, since a sum of gamma variates is a gamma variate.
        self.counts, self._repeats = np.unique(counts, axis=0, return_counts=True)
        self._rng = np.random.default_rng(0)
        self._weights = self._rng.standard_gamma(
            self._repeats, (_DRAWS, len(self._repeats)), np.float32
        )

    def share(
        self, hits: Indices, totals: Indices, most_hits: float = np.inf
    ) -> NDArray[np.float64] | None:
        """Return rows of the measured share, lower draws and upper draws; None for 0 of 0.

        The unit that stands for unheard recordings has at most `most_hits` hits.
        """
        total = self._repeats @ totals
        if not total:
            return None
        # The size of the unit that a typical clip is in, so that tiny units cannot shrink it.
        size = float(self._repeats @ totals**2 / total)
        unheard = self._rng.standard_gamma(0.5, _DRAWS) * size
        drawn_hits, drawn_totals = (self._weights @ n.astype(np.float32) for n in (hits, totals))
        return np.stack(
            [
                np.full(_DRAWS, self._repeats @ hits / total),
                drawn_hits / (drawn_totals + unheard),
                (drawn_hits + unheard * min(1, most_hits / size)) / (drawn_totals + unheard),
            ]
        )


def _interval(draws: NDArray[np.float64]) -> Interval:
    measured, lower, upper = draws
    value = float(measured[0])
    # Rounded because model files store them, and sums differ in their last bits between machines.
    low = round(float(np.quantile(lower, (1 - CONFIDENCE) / 2)), 4)
    high = round(float(np.quantile(upper, (1 + CONFIDENCE) / 2)), 4)
    return Interval(value, min(value, low), max(value, high))


def _by_label(
    names: tuple[str, ...], shares: list[NDArray[np.float64] | None]
) -> dict[str, Interval | None]:
    return {
        label: None if values is None else _interval(values)
        for label, values in zip(names, shares, strict=True)
    }
