"""A recorder's seconds as the log that a sensor would have kept."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hivetone.audio.reading import UnusableAudio, probe
from hivetone.audio.start_times import is_triggered, later
from hivetone.classifying.results import Classified, Seconds
from hivetone.errors import InputError, setting
from hivetone.files import locked
from hivetone.formats.messages import MicFault
from hivetone.formats.records import NO_LEVEL, Record
from hivetone.model.definition import ABSOLUTE_FLOOR_DB
from hivetone.model.file import Model
from hivetone.model.wingbeat import has_wingbeat
from hivetone.progress import Progress
from hivetone.season.logs import LogFile, log_frame, stored_records
from hivetone.season.logs.columns import COLUMNS, TIME, class_column, plain_name

SENSOR = "recorder"
"""In place of a sensor's id. It is fixed, so that the same audio never counts twice."""

# Every zone is a whole number of these from UTC, so no record spans two local hours.
_RECORD_SECONDS = 900
_SAMPLED_BYTES = 1 << 17
_SAME_LEVEL_DB_Q8 = 5
_LARGEST_ZONE_ERROR_S = 15 * 3600

_Cells = dict[str, int | list[int]]


@dataclass(frozen=True)
class _Logged:
    """One recording's part of the log."""

    path: Path
    id: str
    records: list[Record]
    more_cells: list[_Cells]
    """For each record, what its row holds besides."""
    replaces: list[int]
    """The times of the rows that an earlier run wrote for it."""

    @property
    def span(self) -> tuple[int, int]:
        return self.records[0].time_s, _end_s(self.records[-1])


class RecorderLog:
    """Gathers one hive's records, and adds them to the log at the end. Each second counts once."""

    def __init__(
        self, path: Path, hive: str | None, model: Model, zone: tzinfo | None, apiary: str = ""
    ) -> None:
        if not hive or not hive.strip():
            raise InputError(f"A log names its hive. Give its name {setting('hive')}.")
        self._log, self._hive = LogFile(path), plain_name(hive)
        # Another letter case would log the same audio again, as a second hive.
        hives = self._log.rows["hive"].unique().to_list()
        if self._hive not in hives:
            same = (each for each in hives if each.casefold() == self._hive.casefold())
            self._hive = min(same, default=self._hive)
        self._model_id, self._classes, self._zone = int(model.id, 16), model.classes, zone
        self._has_histogram = has_wingbeat(model.front_end)
        self._held = _Held(self._rows())
        self._ids: dict[Path, str] = {}
        self._earlier: dict[Path, list[int]] = {}
        self._apiary = apiary or self._log.apiary_of(self._hive) or ""
        self._logged: list[_Logged] = []
        self._logged_by_day: dict[int, list[tuple[int, int]]] = {}
        self._left_out: list[UnusableAudio] = []
        self._overlap_s = 0

    def check(self, starts: Mapping[Path, datetime | None], progress: Progress) -> None:
        """Refuse, before the long work, recordings that would give a wrong season."""
        times = []
        for done, (path, start) in enumerate(starts.items()):
            progress.advance("Reading start times", done, len(starts))
            try:
                seconds = probe(path).seconds
            except UnusableAudio:
                continue
            if start:
                self._check_zone(path, start)
                start_s, self._ids[path] = int(start.timestamp()), _recording_id(path)
                times.append((start_s, seconds, path))
                self._earlier[path] = self._held.release(self._ids[path], start_s, seconds)
        if not times:
            raise InputError(
                "No recording gives its start time, which a log needs. The first is "
                f"{_timeless(next(iter(starts)))}"
            )
        for (start_s, seconds, first), (next_s, _, second) in pairwise(sorted(times)):
            # One recorder's files may run a little into the next. A copy covers most of it.
            if next_s - start_s < seconds / 2:
                raise InputError(
                    f"{first} and {second} cover the same time, and a hive's log takes each "
                    "second once. Classify each recorder by itself, and leave out copies."
                )

    def _check_zone(self, path: Path, start: datetime) -> None:
        if self._zone is None and not start.utcoffset():
            stamp = "in UTC" if start.tzinfo else "without a zone"
            raise InputError(
                f"{path} is stamped {stamp}, and a log needs the hive's local time, since drones "
                f"fly in the afternoon. Give its time zone {setting('zone')}, like Europe/Berlin."
            )

    def add(self, recording: Classified) -> None:
        if recording.start is None:
            self._left_out.append(_timeless(recording.path))
            return
        start_s, count = int(recording.start.timestamp()), len(recording.seconds)
        identity = self._ids.get(recording.path) or _recording_id(recording.path)
        whole = self._records(recording, np.ones(count, bool))
        earlier, others = self._held.split(identity, [record for record, _ in whole])
        earlier += self._earlier.get(recording.path, ())
        days = range(start_s // 86_400, (start_s + count) // 86_400 + 1)
        others += (span for day in days for span in self._logged_by_day.get(day, ()))
        free = np.ones(count, bool)
        for first_s, end_s in others:
            free[max(0, first_s - start_s) : max(0, end_s - start_s)] = False
        if free.mean() < 0.5:
            self._left_out.append(self._clash(recording.path))
            return
        self._overlap_s += count - int(free.sum())
        records, more_cells = zip(
            *(whole if free.all() else self._records(recording, free)), strict=True
        )
        self._logged.append(_Logged(recording.path, identity, [*records], [*more_cells], earlier))
        for day in days:
            self._logged_by_day.setdefault(day, []).append(self._logged[-1].span)

    def write(self, progress: Progress) -> list[UnusableAudio]:
        """Return the recordings that had to be left out."""
        with locked(self._log.path):
            self._log.refresh()
            # Another run may have logged the same hours meanwhile.
            newer = _Held(self._rows().join(self._held.keys, self._held.keys.columns, "anti"))
            logged = []
            for each in self._logged:
                if newer.split(each.id, each.records)[1]:
                    self._left_out.append(self._clash(each.path))
                else:
                    logged.append(each)
            kept = {record.time_s for each in logged for record in each.records}
            gone = [time_s * 1000 for each in logged for time_s in set(each.replaces) - kept]
            at_gone = pl.col("time_utc").is_in(pl.Series(gone, dtype=pl.Int64).cast(TIME).implode())
            self._log.add(self._frame(logged), without=self._is_ours() & at_gone)
        if self._overlap_s:
            progress.note(f"Recordings overlap by {self._overlap_s:,} s, which are logged once.")
        for recording in self._left_out:
            progress.note(f"Not in the log: {recording}")
        return self._left_out

    def _is_ours(self) -> pl.Expr:
        return (pl.col("hive") == self._hive) & (pl.col("sensor") == SENSOR)

    def _rows(self) -> pl.DataFrame:
        return self._log.rows.filter(self._is_ours())

    def _clash(self, path: Path) -> UnusableAudio:
        return UnusableAudio(
            path,
            f"{self._log.path} has another recording of {self._hive} at the same time. If this one "
            "is of another hive, log it under that name; to replace the other, delete its rows.",
        )

    def _records(
        self, recording: Classified, free: NDArray[np.bool_]
    ) -> list[tuple[Record, _Cells]]:
        assert recording.start
        start_s = int(recording.start.timestamp())
        return [
            self._record(
                start_s + first,
                later(recording.start, first, self._zone).utcoffset() or timedelta(),
                recording.seconds[first:end],
            )
            for first, end in _pieces(start_s, free)
        ]

    def _record(self, time_s: int, offset: timedelta, seconds: Seconds) -> tuple[Record, _Cells]:
        """Return the record, and the cells of the model's own classes and of the histogram."""
        classes = self._classes
        # Digital silence is a dead microphone, and must never read as "no drones".
        heard = seconds[seconds["level_db"] > ABSOLUTE_FLOOR_DB + 0.01]
        workers = heard[heard["label"] == classes.worker]
        counts = np.bincount(heard["label"], minlength=len(classes)).tolist()
        worker_s, drone_s = counts[classes.worker], counts[classes.drone]
        record = Record(
            time_s=time_s,
            utc_offset_min=offset // timedelta(minutes=1),
            model_id_bits=self._model_id,
            counts=(worker_s, drone_s, len(heard) - worker_s - drone_s),
            dropped_s=len(seconds) - len(heard),
            faults=MicFault.DEAD if len(heard) < len(seconds) else 0,
            level_db_q8=_mean_q8(heard, "level_db"),
            tilt_db_q8=_mean_q8(heard, "tilt_db"),
            worker_level_db_q8=_mean_q8(workers, "level_db"),
            worker_tilt_db_q8=_mean_q8(workers, "tilt_db"),
            worker_hz_q4=round(16 * float(np.nan_to_num(seconds["worker_hz"][-1]))),
        )
        cells: _Cells = {class_column(name): counts[classes.index(name)] for name in classes.own}
        if self._has_histogram:
            cells |= {"histogram_s": len(heard), "wingbeats": heard["flights"].sum(0).tolist()}
        return record, cells

    def _frame(self, logged: list[_Logged]) -> pl.DataFrame:
        records = [record for each in logged for record in each.records]
        rows = [cells for each in logged for cells in each.more_cells]
        ids = [each.id for each in logged for _ in each.records]
        types = {name: column.dtype for name, column in COLUMNS.items()}
        return log_frame(records, self._hive, SENSOR, self._apiary).with_columns(
            pl.Series("recording_id", ids, pl.Categorical),
            *(
                pl.Series(name, [cells[name] for cells in rows], types.get(name, pl.Int32))
                for name in (rows[0] if rows else ())
            ),
        )


class _Held:
    """The rows that a log already has from one hive's recorder."""

    def __init__(self, rows: pl.DataFrame) -> None:
        self.keys = rows.select("time_utc", "heard_s", "recording_id")
        self._records, self._ids = stored_records(rows), rows["recording_id"].to_list()
        self._starts_s = rows["time_utc"].dt.epoch("s").to_numpy()
        self._ends_s = self._starts_s + rows["heard_s"].to_numpy()
        self._rows_of: dict[str, list[int]] = {}
        for row, identity in enumerate(self._ids):
            self._rows_of.setdefault(identity, []).append(row)

    def release(self, identity: str, start_s: int, seconds: int) -> list[int]:
        """Free the time that a recording's own rows take, and return when they start.

        They may lie hours away, after a run with the wrong time zone.
        """
        reach = range(start_s - _LARGEST_ZONE_ERROR_S, start_s + seconds + _LARGEST_ZONE_ERROR_S)
        rows = [row for row in self._rows_of.get(identity, ()) if int(self._starts_s[row]) in reach]
        self._ends_s[rows] = 0
        return [int(self._starts_s[row]) for row in rows]

    def split(
        self, identity: str, records: list[Record]
    ) -> tuple[list[int], list[tuple[int, int]]]:
        """Of the rows that share time with a recording, return when those of the same audio start,
        and the spans of the others."""
        by_time = {record.time_s: record for record in records}
        same, others = [], []
        near = (self._starts_s < _end_s(records[-1])) & (self._ends_s > records[0].time_s)
        for row in np.flatnonzero(near):
            held = Record.unpack(self._records[row].tobytes())
            if self._ids[row] == identity or _sounds_alike(held, by_time.get(held.time_s)):
                same.append(held.time_s)
            else:
                others.append((held.time_s, _end_s(held)))
        return same, others


def _sounds_alike(held: Record, new: Record | None) -> bool:
    """Know the same audio without its id: in another file format, or in a log of release 0.1."""
    return (
        new is not None
        and _end_s(held) == _end_s(new)
        and abs(held.level_db_q8 - new.level_db_q8) <= _SAME_LEVEL_DB_Q8
        and (held.counts == new.counts or held.model_id_bits != new.model_id_bits)
    )


def _end_s(record: Record) -> int:
    return record.time_s + sum(record.counts) + record.dropped_s


def _pieces(start_s: int, free: NDArray[np.bool_]) -> Iterator[tuple[int, int]]:
    """Cut the free seconds at each quarter of an hour."""
    quarters = range(-start_s % _RECORD_SECONDS, len(free), _RECORD_SECONDS)
    cuts = {0, *quarters, *(np.flatnonzero(np.diff(free)) + 1).tolist(), len(free)}
    return ((first, end) for first, end in pairwise(sorted(cuts)) if free[first])


def _recording_id(path: Path) -> str:
    """Hash a file's two ends, its length and its name, so that any model knows it again."""
    with path.open("rb") as file:
        digest = hashlib.sha256(file.read(_SAMPLED_BYTES))
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - _SAMPLED_BYTES))
        digest.update(file.read() + os.fsencode(f"{size} {path.name.casefold()}"))
    return f"0x{digest.hexdigest()[:16]}"


def _timeless(path: Path) -> UnusableAudio:
    if is_triggered(path):
        cause = "its silences are left out. Expand it in the AudioMoth Configuration App."
        return UnusableAudio(path, cause)
    return UnusableAudio(path, "it gives no start time. Name it like 20260504_133000.wav.")


def _mean_q8(seconds: Seconds, field: str) -> int:
    if not len(seconds):
        return NO_LEVEL
    return max(NO_LEVEL + 1, min(-NO_LEVEL - 1, round(256 * float(seconds[field].mean()))))
