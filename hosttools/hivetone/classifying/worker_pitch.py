"""The workers' pitch in recordings, measured anew as the weather moves it."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hivetone.dataset.class_names import Vocabulary
from hivetone.errors import InputError, setting
from hivetone.model.file import Model
from hivetone.model.pitch import USUAL_WORKER_HZ, evidence, worker_pitch
from hivetone.model.wingbeat import PITCHES, PITCHES_HZ, Floats

WINDOW_SECONDS = 3600
"""About the most audio that shares one pitch."""

_WINDOW_CLOCK_S = 3 * 3600
_CARRIED_SECONDS = 120
"""The windows before count for this much audio, which steadies one that is short or quiet."""


def check_worker_hz(worker_hz: float | None) -> None:
    if worker_hz is not None and not PITCHES_HZ[0] <= worker_hz <= PITCHES_HZ[-1]:
        raise InputError(
            f"The workers' pitch {setting('worker_hz')} is {worker_hz:g} Hz, and must lie from "
            f"{PITCHES_HZ[0]:.0f} to {int(PITCHES_HZ[-1])} Hz. Leave it out to have it measured."
        )


class PitchWindows:
    """Takes recordings in order, and gives each second the pitch of its window.

    A window is one folder's consecutive recordings, up to an hour of audio and three of the clock.
    """

    def __init__(self, model: Model) -> None:
        self._model, self._vocabulary = model, Vocabulary(classes=model.classes)
        self._waiting: list[tuple[Floats, bool]] = []
        self._seconds = 0
        self._folder: Path | None = None
        self._start: datetime | None = None
        self._carried, self._pitch_hz = np.zeros(PITCHES), np.nan

    def would_close(self, path: Path, start: datetime | None) -> bool:
        """Tell whether this recording belongs to the next window."""
        if self._seconds >= WINDOW_SECONDS or self._folder_of(path) != self._folder:
            return True
        if start is None or self._start is None:
            return False
        return abs(start.timestamp() - self._start.timestamp()) >= _WINDOW_CLOCK_S

    def add(self, path: Path, start: datetime | None, profiles: Floats) -> None:
        if not self._waiting:
            if (folder := self._folder_of(path)) != self._folder:
                self._carried, self._pitch_hz = np.zeros(PITCHES), np.nan
            self._folder, self._start = folder, start
        # A file of drones alone would make their pitch the workers'.
        words = self._vocabulary
        named = words.meaning_of_start(path.stem) or words.meaning(path.parent.name)
        self._waiting.append((profiles, named in (None, "worker")))
        self._seconds += len(profiles)

    def close(self) -> NDArray[np.float64]:
        """Return a pitch for each second since the last call; NaN while none has been found."""
        waiting, count = self._waiting, self._seconds
        self._waiting, self._seconds = [], 0
        if not count or not waiting[0][0].size:
            return np.full(count, np.nan)
        # At an entrance most flights are workers'. Cuts without a time may be of anything, so a
        # model that knows its hive's pitch looks only near that.
        is_free = self._start is not None or self._model.worker_hz == USUAL_WORKER_HZ
        near_hz = None if is_free else self._model.worker_hz
        usable = [profiles if counts else np.zeros_like(profiles) for profiles, counts in waiting]
        profiles = usable[0] if len(usable) == 1 else np.concatenate(usable)
        pitches = []
        for part in np.array_split(profiles, max(1, round(count / WINDOW_SECONDS))):
            heard = evidence(part) + self._carried
            self._pitch_hz = worker_pitch(heard, near_hz) or self._pitch_hz
            self._carried = heard * _CARRIED_SECONDS / (len(part) + _CARRIED_SECONDS)
            pitches.append(np.full(len(part), self._pitch_hz))
        return np.concatenate(pitches)

    def _folder_of(self, path: Path) -> Path:
        """Folders that are named after classes hold parts of one set of recordings."""
        return path.parent.parent if self._vocabulary.meaning(path.parent.name) else path.parent


def pitches_of(
    model: Model, recordings: Iterable[tuple[Path, datetime | None, Floats]]
) -> NDArray[np.float64]:
    """Return the pitch that `classify` uses for each second, given paths, starts and profiles."""
    windows, pitches = PitchWindows(model), []
    for path, start, profiles in recordings:
        if windows.would_close(path, start):
            pitches.append(windows.close())
        windows.add(path, start, profiles)
    measured = np.concatenate([*pitches, windows.close()])
    return np.where(np.isnan(measured), model.worker_hz, measured)
