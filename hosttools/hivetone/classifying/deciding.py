"""From measured recordings to classified ones, a window of the workers' pitch at a time."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from pathlib import Path

import numpy as np

from hivetone.audio.reading import UnusableAudio
from hivetone.classifying.results import Classified, Scorer
from hivetone.classifying.scanning import Scanned
from hivetone.classifying.worker_pitch import PitchWindows
from hivetone.progress import Progress


def decided(
    outcomes: Iterable[Scanned | UnusableAudio],
    scorer: Scorer,
    starts: Mapping[Path, datetime | None],
    worker_hz: float | None,
    skipped: list[UnusableAudio],
    progress: Progress,
) -> Iterator[Classified]:
    """Yield the recordings in their order, and put the unusable ones into `skipped`."""
    windows = PitchWindows(scorer.model)
    waiting: list[tuple[Scanned, float]] = []

    def close_window() -> Iterator[Classified]:
        pitches_hz = windows.close()
        if worker_hz is not None:
            pitches_hz[:] = worker_hz
        parts = [scanned.measured for scanned, _ in waiting]
        seconds = scorer.decide(parts[0] if len(parts) == 1 else np.concatenate(parts), pitches_hz)
        ends = np.cumsum([len(part) for part in parts])
        for (scanned, at_s), own in zip(waiting, np.split(seconds, ends[:-1]), strict=True):
            yield Classified(scanned.path, scanned.info, starts[scanned.path], at_s, own)
        waiting.clear()

    offset_s = 0.0
    for outcome in outcomes:
        if isinstance(outcome, UnusableAudio):
            progress.note(f"Skipped {outcome}")
            skipped.append(outcome)
        else:
            _note_faults(outcome, progress)
            start = starts[outcome.path]
            if waiting and windows.would_close(outcome.path, start):
                yield from close_window()
            windows.add(outcome.path, start, outcome.measured["profiles"])
            waiting.append((outcome, offset_s))
        # Raven lays a file that is too short end to end with the others all the same.
        offset_s += outcome.info.duration_s if outcome.info else 0
    if waiting:
        yield from close_window()


def _note_faults(scanned: Scanned, progress: Progress) -> None:
    if scanned.info.fault:
        progress.note(f"{scanned.path} {scanned.info.fault}")
    if (damaged := scanned.measured["damaged"]).any():
        progress.note(
            f"{scanned.path} is damaged for {damaged.sum():,} s, first at {damaged.argmax()} s. "
            "Those seconds are taken as silence."
        )
