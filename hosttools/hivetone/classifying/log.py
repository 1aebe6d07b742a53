"""A recorder's seconds as the log that a sensor would have kept."""

from collections.abc import Sequence
from datetime import datetime, timedelta, tzinfo
from itertools import pairwise
from pathlib import Path

import numpy as np

from hivetone.audio.reading import UnusableAudio, probe
from hivetone.audio.start_times import is_triggered, later, start_time
from hivetone.classifying.results import Classified, Seconds
from hivetone.errors import InputError
from hivetone.formats.messages import MicFault
from hivetone.formats.records import NO_LEVEL, Record
from hivetone.model.classes import LABELS, WORKER
from hivetone.model.definition import ABSOLUTE_FLOOR_DB
from hivetone.progress import Progress
from hivetone.season.logs import LogFile, add_to_log, log_frame

SENSOR = "recorder"
"""In place of a sensor's id. It is fixed, so that the same audio never counts twice."""

# Every zone is a whole number of these from UTC, so no record spans two local hours.
_RECORD_SECONDS = 900
# Names give whole seconds, so one file can seem to run a little into the next.
_OVERLAP_TOLERANCE_S = 2


class RecorderLog:
    """Gathers one hive's records, and adds them to the log at the end."""

    def __init__(self, path: Path, hive: str | None, model_id: str, zone: tzinfo | None) -> None:
        if not hive or not hive.strip():
            raise InputError("A log names its hive. Add --hive NAME.")
        LogFile(path)
        self._path, self._hive, self._model_id, self._zone = path, hive.strip(), model_id, zone
        self._records: list[Record] = []
        self._left_out: list[UnusableAudio] = []

    def check(self, paths: Sequence[Path], clock_zone: tzinfo | None, progress: Progress) -> None:
        """Refuse, before the long work, recordings that would give a wrong season."""
        times = []
        for done, path in enumerate(paths):
            progress.advance("Reading start times", done, len(paths))
            try:
                seconds = probe(path).seconds
            except UnusableAudio:
                continue
            if start := start_time(path, clock_zone):
                self._check_zone(path, start)
                times.append((int(start.timestamp()), seconds, path))
        if not times:
            raise InputError(
                "No recording gives its start time, which a log needs. The first is "
                f"{_timeless(paths[0])}"
            )
        for (start_s, seconds, first), (next_s, _, second) in pairwise(sorted(times)):
            if next_s == start_s or start_s + seconds - next_s > _OVERLAP_TOLERANCE_S:
                raise InputError(
                    f"{first} and {second} cover the same time, and a hive's log takes each "
                    "second once. Classify each recorder by itself, and leave out copies."
                )

    def _check_zone(self, path: Path, start: datetime) -> None:
        if self._zone is None and not start.utcoffset():
            stamp = "in UTC" if start.tzinfo else "without a zone"
            raise InputError(
                f"{path} is stamped {stamp}, and a log needs the hive's local time, since drones "
                "fly in the afternoon. Add --timezone, such as Europe/Berlin."
            )

    def add(self, recording: Classified) -> None:
        if recording.start is None:
            self._left_out.append(_timeless(recording.path))
            return
        start_s, count = int(recording.start.timestamp()), len(recording.seconds)
        cuts = range(_RECORD_SECONDS - start_s % _RECORD_SECONDS, count, _RECORD_SECONDS)
        for first, end in pairwise([0, *cuts, count]):
            offset = later(recording.start, first, self._zone).utcoffset() or timedelta()
            self._records.append(
                self._record(start_s + first, offset, recording.seconds[first:end])
            )

    def _record(self, time_s: int, offset: timedelta, seconds: Seconds) -> Record:
        # Digital silence is a dead microphone, and must never read as "no drones".
        heard = seconds[seconds["level_db"] > ABSOLUTE_FLOOR_DB + 0.01]
        workers = heard[heard["label"] == WORKER]
        return Record(
            time_s=time_s,
            utc_offset_min=offset // timedelta(minutes=1),
            model_id_bits=int(self._model_id, 16),
            counts=tuple(np.bincount(heard["label"], minlength=len(LABELS)).tolist()),
            dropped_s=len(seconds) - len(heard),
            faults=MicFault.DEAD if len(heard) < len(seconds) else 0,
            level_db_q8=_mean_q8(heard, "level_db"),
            tilt_db_q8=_mean_q8(heard, "colour_db"),
            worker_level_db_q8=_mean_q8(workers, "level_db"),
            worker_tilt_db_q8=_mean_q8(workers, "colour_db"),
        )

    def write(self, progress: Progress) -> list[UnusableAudio]:
        """Return the recordings that had to be left out."""
        for recording in self._left_out:
            progress.note(f"Not in the log: {recording}")
        add_to_log(self._path, log_frame(self._records, self._hive, SENSOR))
        return self._left_out


def _timeless(path: Path) -> UnusableAudio:
    if is_triggered(path):
        cause = "its silences are left out. Expand it in the AudioMoth Configuration App."
        return UnusableAudio(path, cause)
    return UnusableAudio(path, "it gives no start time. Name it like 20260504_133000.wav.")


def _mean_q8(seconds: Seconds, field: str) -> int:
    if not len(seconds):
        return NO_LEVEL
    return max(NO_LEVEL + 1, min(-NO_LEVEL - 1, round(256 * float(seconds[field].mean()))))
