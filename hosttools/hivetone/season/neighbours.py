"""What the other hives of an apiary did each day, which one sensor cannot know.

Hives differ in size and microphones in reach, so only changes are compared: a neighbour counts by
how far it lies from its own usual place among the others.
"""

from collections.abc import Sequence
from typing import Final

import numpy as np
from numpy.typing import NDArray

from hivetone.formats.layout import Layout
from hivetone.formats.records import NO_LEVEL
from hivetone.formats.states import MEASURES, Cause, Neighbours, Notice, State, Verdict

Floats = NDArray[np.float64]

_MEMORY_DAYS = 14
"""A hive's usual place is a mean over about this many of its days."""
_SEASON_DAYS = 150
"""A hive is taken to have drones for this long after they were announced."""


def _dtype(layout: type[Layout]) -> np.dtype[np.void]:
    fields = layout.wire_fields
    return np.dtype([(name, f"<{wire.code}", wire.count or ()) for name, _, wire in fields])


VERDICT_DTYPE: Final = _dtype(Verdict)


def neighbours_of(hives: Sequence[NDArray[np.void]]) -> list[NDArray[np.void]]:
    """Take each hive's own verdicts, and return for each an array of `Neighbours`.

    A day's values depend on no later day, so more of the log never changes an earlier state.
    """
    days = np.unique(np.concatenate([hive["day"] for hive in hives]))
    shape = (len(days), len(hives))
    measures = np.full((*shape, MEASURES), np.nan)
    listening, silent, flying, changed, announced = np.zeros((5, *shape), bool)
    for column, hive in enumerate(hives):
        rows = np.searchsorted(days, hive["day"])
        measures[rows, column] = np.where(
            hive["measures_q8"] == NO_LEVEL, np.nan, hive["measures_q8"]
        )
        listening[rows, column] = hive["state"] != State.CHECK_MICROPHONE
        silent[rows, column] = hive["cause"] == Cause.SILENT
        flying[rows, column] = hive["flying"]
        announced[rows, column] = hive["notices"] & int(Notice.SEASON_BEGUN) != 0
        changed[rows[1:], column] = hive["changes"][1:] != hive["changes"][:-1]
    # Rain makes every microphone seem silent to its own sensor.
    listening |= silent & ~flying.any(axis=1, keepdims=True)
    announced_day = np.maximum.accumulate(np.where(announced, days[:, None], -np.inf))
    in_season = flying & (days[:, None] - announced_day <= _SEASON_DAYS)

    others = np.zeros(shape, _dtype(Neighbours))
    others["day"] = days[:, None]
    for name, flags in (("listening", listening), ("flying", flying), ("in_season", in_season)):
        count = flags.sum(axis=1, keepdims=True) - flags
        others[name] = np.ceil(count * min(1, 255 / len(hives)))
    common = _median_of_others(_without_usual_places(measures, changed))
    others["measures_q8"] = np.nan_to_num(common.round().clip(-30_000, 30_000), nan=NO_LEVEL)
    return [others[:, column] for column in range(len(hives))]


def _without_usual_places(measures: Floats, changed: NDArray[np.bool_]) -> Floats:
    """Return what each hive's measures say of the apiary's, as (days, hives, measures)."""
    result = np.full_like(measures, np.nan)
    places, days_known = np.zeros((2, *measures.shape[1:]))
    common, each = np.zeros(MEASURES), np.arange(MEASURES)
    for day, today in enumerate(measures):
        days_known[changed[day]] = 0
        heard = ~np.isnan(today)
        if not heard.any():
            continue
        placed = heard & (days_known > 0)
        result[day] = np.where(placed, today - places, np.nan)
        ordered, count = np.sort(result[day], axis=0), placed.sum(axis=0)
        median = (ordered[(count - 1) // 2, each] + ordered[count // 2, each]) / 2
        common = np.where(count > 0, median, common)
        days_known += heard
        step = (today - common - places) / days_known.clip(1, _MEMORY_DAYS)
        places += np.where(heard, step, 0)
    return result


def _median_of_others(values: Floats) -> Floats:
    """For each hive, the median along axis 1 without that hive and without NaN."""
    ordered = np.sort(values, axis=1)
    rank = values.argsort(axis=1).argsort(axis=1)
    known = ~np.isnan(values)
    count = known.sum(axis=1, keepdims=True) - known

    def other(place: NDArray[np.intp]) -> Floats:
        return np.take_along_axis(
            ordered, (place + (place >= rank)).clip(0, rank.max(initial=0)), axis=1
        )

    return np.where(count > 0, (other((count - 1) // 2) + other(count // 2)) / 2, np.nan)
