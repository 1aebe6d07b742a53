"""Unlabelled recordings and the taps of somebody who watched, set on one list of seconds."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, tzinfo
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hivetone.audio.splits import Indices, Unit
from hivetone.audio.start_times import later, read_starts
from hivetone.dataset.labels import Dataset, Labelled
from hivetone.dataset.taps import Tap
from hivetone.errors import InputError, setting
from hivetone.evaluation.leaks import find_copies
from hivetone.model.classes import DRONE, OTHER
from hivetone.model.pitch import traffic_by_second
from hivetone.progress import Progress
from hivetone.training.corpus import Corpus

UNKNOWN = -1
MORNING_HOURS = (5, 11)
"""Workers fly then, and drones do not."""
FEWEST_TAPS = 12
USUAL_DELAY_S = 0.9

_SHORTEST_CONTROL_S = 30
_LEAST_TRAFFIC = 0.7
_FEWEST_BUSY_S = 120
_WATCHED_S = 300
_DRONE_HOURS = (10, 21)


@dataclass(frozen=True)
class TappedAudio:
    corpus: Corpus
    """Each unit is a minute of one file. Its labels mean nothing: see `known`."""
    known: Indices
    """The class that somebody gave each second, or `UNKNOWN`."""
    morning: NDArray[np.bool_]
    """Seconds without drones that were not picked for being hard, so they give an honest rate."""
    tap_rows: Indices
    """For each tap for a drone, the second that it fell into, rising."""
    tap_s: NDArray[np.float64]
    """Its time from the start of that second."""

    @property
    def watched(self) -> NDArray[np.bool_]:
        """The seconds that lie within a few minutes of a tap in their own file."""
        files, rows = self.corpus.origins.file, np.arange(len(self.corpus))
        after = np.searchsorted(self.tap_rows, rows)
        nearest = self.tap_rows[np.clip([after - 1, after], 0, len(self.tap_rows) - 1)]
        near = (np.abs(nearest - rows) <= _WATCHED_S) & (files[nearest] == files)
        return np.asarray(near.any(axis=0))

    def seconds_and_taps(self) -> Iterator[tuple[int, float, str]]:
        """Yield the file, time and class of all that was given, for the model's digest."""
        files, seconds = self.corpus.origins.file, self.corpus.second
        names = (*self.corpus.classes.names, "")
        yield from zip(files, seconds, (names[label] for label in self.known), strict=True)
        for row, offset_s in zip(self.tap_rows, self.tap_s, strict=True):
            yield files[row], seconds[row] + offset_s, "tap"


def read_tapped(
    dataset: Dataset,
    taps: Sequence[Tap],
    extract: Callable[[Dataset], Corpus],
    zone: tzinfo | None,
    clock_zone: tzinfo | None,
    progress: Progress,
) -> TappedAudio:
    """Read every second of the unlabelled, tapped and labelled recordings."""
    _check_taps(sum(tap.label == "drone" for tap in taps))
    labelled: dict[Path, list[Labelled]] = defaultdict(list)
    for item in dataset.recordings:
        labelled[item.path].append(item)
    tapped = dict.fromkeys(tap.path for tap in taps)
    paths = list(dict.fromkeys([*dataset.unlabelled, *tapped, *labelled]))
    starts = read_starts(paths, zone, clock_zone, progress)
    whole = [
        replace(labelled[path][0], span=None)
        if path in labelled and path not in tapped and not labelled[path][0].span
        else Labelled(path, "worker")
        for path in paths
    ]
    corpus = _in_minutes(extract(replace(dataset, recordings=whole)))
    bounds = np.searchsorted(corpus.origins.file, np.arange(len(corpus.origins.files) + 1))
    rows_of = dict(zip(corpus.origins.files, map(np.arange, bounds, bounds[1:]), strict=True))

    known, morning = np.full(len(corpus), UNKNOWN), np.zeros(len(corpus), bool)
    hours = np.full(len(corpus), np.nan)
    for path, rows in rows_of.items():
        hours[rows] = _local_hours(path, starts[path], len(rows), zone)
        for item in labelled.get(path, ()):
            label = corpus.classes.index(item.label)
            if item.span:
                middle = int((item.span.start_s + min(item.span.end_s, len(rows))) / 2)
                first, end = round(item.span.start_s), round(min(item.span.end_s, len(rows)))
                known[rows[min(first, middle) : max(end, middle + 1)]] = label
            elif path not in tapped:
                known[rows] = label
                morning[rows] = label != DRONE and len(rows) >= _SHORTEST_CONTROL_S
        if len(rows) >= _SHORTEST_CONTROL_S:
            morning[rows] |= (MORNING_HOURS[0] <= hours[rows]) & (hours[rows] < MORNING_HOURS[1])

    found = []
    for tap in taps:
        if (own := rows_of.get(tap.path)) is None:
            continue
        if tap.label == "drone":
            second = min(int(tap.tap_s), len(own) - 1)
            found.append((own[second], tap.tap_s - second))
        else:
            second = int(np.clip(tap.tap_s - USUAL_DELAY_S, 0, len(own) - 1))
            known[own[second]] = corpus.classes.index(tap.label)
    _check_taps(len(found))
    tap_rows, tap_s = map(np.array, zip(*sorted(found), strict=True))
    audio = _with_corrections_in_place(TappedAudio(corpus, known, morning, tap_rows, tap_s))
    usable = (audio.known != DRONE) & (audio.known <= OTHER) & ~audio.corpus.muted
    audio = replace(audio, morning=audio.morning & usable & ~audio.watched)
    _check_hours(hours[tap_rows], bool(audio.morning.any()))
    return _with_busy_morning(audio, progress)


def _with_busy_morning(audio: TappedAudio, progress: Progress) -> TappedAudio:
    """Leave out the morning's emptiest seconds, until it is nearly as busy as the watched time.

    Most false drones are slow workers, so a cool morning with few flights would hide them.
    """
    traffic = traffic_by_second(audio.corpus.profiles)
    rows = np.flatnonzero(audio.morning)
    rows = rows[np.argsort(-traffic[rows], kind="stable")]
    is_busy = np.cumsum(traffic[rows] - _LEAST_TRAFFIC * traffic[audio.watched].mean()) >= 0
    if is_busy.all():
        return audio
    morning = audio.morning.copy()
    morning[rows[~is_busy | (is_busy.sum() < _FEWEST_BUSY_S)]] = False
    progress.note(
        f"Few bees fly in the morning, so only {morning.sum():,} of its {len(rows):,} seconds "
        "can show how often a worker is called a drone."
    )
    return replace(audio, morning=morning)


def _check_taps(count: int) -> None:
    if count < FEWEST_TAPS:
        raise InputError(
            f"There are {count} taps for drones in recordings that can be read, and at least "
            f"{FEWEST_TAPS} are needed. Watch for longer: a model to trust takes about a hundred."
        )


def _local_hours(
    path: Path, start: datetime | None, seconds: int, zone: tzinfo | None
) -> NDArray[np.float64]:
    if start is None:
        return np.full(seconds, np.nan)
    if zone is None and start.utcoffset() == timedelta(0):
        raise InputError(
            f"{path} gives its time in UTC, and morning is told from afternoon by local time. "
            f"Give the hive's time zone {setting('zone')}."
        )
    local = later(start, 0, zone)
    return (local.hour + local.minute / 60 + (local.second + np.arange(seconds)) / 3600) % 24


def _check_hours(tap_hours: NDArray[np.float64], has_morning: bool) -> None:
    """A clock that is hours wrong could make a morning of the afternoon."""
    timed = tap_hours[np.isfinite(tap_hours)]
    odd = timed[(timed < _DRONE_HOURS[0]) | (timed >= _DRONE_HOURS[1])]
    if has_morning and len(odd) > len(timed) / 2:
        raise InputError(
            f"The taps lie at about {np.median(odd):.0f} o'clock, and drones fly in the afternoon, "
            f"so the recordings' clock is not local time. Give the hive's time zone "
            f"{setting('zone')} and that of the recorder's clock {setting('clock_zone')}."
        )


def _in_minutes(corpus: Corpus) -> Corpus:
    """Make minutes the units, since a morning and an afternoon may be one file each."""
    origins = corpus.origins
    pairs = np.column_stack([origins.file, corpus.second // 60]).astype(np.intp)
    minutes, unit = np.unique(pairs, axis=0, return_inverse=True)
    units = tuple(Unit("minute", f"{origins.files[file]}, minute {n + 1}") for file, n in minutes)
    return replace(corpus, origins=replace(origins, unit=unit.ravel(), units=units))


def _with_corrections_in_place(audio: TappedAudio) -> TappedAudio:
    """Move the label of each reviewed clip to the second that it was cut from, if that is here.

    Otherwise a guess for that second could contradict the correction.
    """
    corpus, known = audio.corpus, audio.known.copy()
    is_clip = (np.bincount(corpus.origins.file) == 1)[corpus.origins.file] & (known != UNKNOWN)
    clips, rest = np.flatnonzero(is_clip), np.flatnonzero(~is_clip)
    if not len(clips):
        return audio
    sources = find_copies(corpus.descriptors[clips], corpus.descriptors["fingerprint"][rest])
    moved = sources >= 0
    known[rest[sources[moved]]] = known[clips[moved]]
    kept = np.setdiff1d(np.arange(len(corpus)), clips[moved])
    tap_rows = np.searchsorted(kept, audio.tap_rows)
    return TappedAudio(corpus[kept], known[kept], audio.morning[kept], tap_rows, audio.tap_s)
