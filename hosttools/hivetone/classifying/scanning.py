"""Measuring many recordings: in pieces, on all cores, in order."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, takewhile
from pathlib import Path
from threading import Event
from typing import NamedTuple
from zlib import crc32

import numpy as np
from threadpoolctl import threadpool_limits

from hivetone.audio.reading import BLOCK_SECONDS, AudioInfo, Recording, UnusableAudio, probe
from hivetone.classifying.journal import Journal, key_of
from hivetone.classifying.results import Scorer, Seconds
from hivetone.progress import Progress

PIECE_SECONDS = 300
"""A core takes about this much audio at a time: part of a long file, or many short ones."""


class Scanned(NamedTuple):
    path: Path
    info: AudioInfo
    measured: Seconds


@dataclass(frozen=True, slots=True)
class _Piece:
    path: Path
    info: AudioInfo
    seconds: range
    key: bytes


_Outcome = Seconds | UnusableAudio


def scan(
    scorer: Scorer, paths: Sequence[Path], journal: Journal | None, jobs: int, progress: Progress
) -> Generator[Scanned | UnusableAudio, None, None]:
    """Yield each recording's seconds, or why it has none, in the order of `paths`."""
    plans: list[list[_Piece] | UnusableAudio] = []
    for path in paths:
        progress.advance("Reading headers", len(plans), len(paths))
        try:
            plans.append(_pieces(scorer, path))
        except UnusableAudio as error:
            plans.append(UnusableAudio(error.path, error.cause, error.info))
    pieces = [piece for plan in plans if isinstance(plan, list) for piece in plan]
    total = sum(len(piece.seconds) for piece in pieces)
    waiting = [piece for piece in pieces if not (journal and piece.key in journal)]
    if kept := total - sum(len(piece.seconds) for piece in waiting):
        progress.note(f"Resuming: {kept:,} of {total:,} seconds were done by an earlier run.")

    done = 0
    with _working(scorer, list(_batches(waiting)), jobs) as fresh:
        for plan in plans:
            if isinstance(plan, UnusableAudio):
                yield plan
                continue
            parts: list[Seconds] = []
            failure = None
            for piece in plan:
                progress.advance("Classifying", done, total)
                done += len(piece.seconds)
                if journal and piece.key in journal:
                    parts.append(np.frombuffer(journal[piece.key], scorer.measured))
                elif isinstance(outcome := next(fresh), UnusableAudio):
                    failure = failure or outcome
                else:
                    parts.append(outcome)
                    if journal:
                        journal.add(piece.key, outcome.tobytes())
            yield failure or _joined(plan[0], parts)


def _joined(first: _Piece, parts: list[Seconds]) -> Scanned | UnusableAudio:
    seconds = parts[0] if len(parts) == 1 else np.concatenate(parts)
    if seconds["damaged"].all():
        return UnusableAudio(first.path, "it is damaged throughout. Copy it again.", first.info)
    return Scanned(first.path, first.info, seconds)


def _pieces(scorer: Scorer, path: Path) -> list[_Piece]:
    model = scorer.model
    info = probe(path, top_hz=model.front_end.high_hz)
    status = path.stat()
    # Two recorders on one schedule write files of the same name, size and date to their cards.
    with path.open("rb", buffering=0) as file:
        identity = (model.id, str(path), status.st_size, status.st_mtime_ns, crc32(file.read(4096)))
    work = key_of(identity, scorer.measured.itemsize)
    step = PIECE_SECONDS if info.random_access else info.seconds
    ranges = (
        range(first, min(first + step, info.seconds)) for first in range(0, info.seconds, step)
    )
    return [_Piece(path, info, seconds, key_of(work, seconds)) for seconds in ranges]


def _batches(pieces: Iterable[_Piece]) -> Iterator[list[_Piece]]:
    batch: list[_Piece] = []
    seconds = 0
    for piece in pieces:
        batch.append(piece)
        seconds += len(piece.seconds)
        if seconds >= PIECE_SECONDS:
            yield batch
            batch, seconds = [], 0
    if batch:
        yield batch


@contextmanager
def _working(
    scorer: Scorer, batches: list[list[_Piece]], jobs: int
) -> Iterator[Iterator[_Outcome]]:
    """Yield the pieces' outcomes in order.

    Decoding, resampling and the FFT release the interpreter's lock, so threads do the work of
    processes without their start-up time and memory.
    """
    if not jobs and len(batches) > 1:
        # Unlike os.cpu_count, this knows a container's share of the cores.
        from joblib import cpu_count

        jobs = cpu_count()
    stop = Event()
    with threadpool_limits(1), ThreadPoolExecutor(jobs or 1) as pool:
        try:
            yield chain.from_iterable(pool.map(partial(_measure_batch, scorer, stop), batches))
        finally:
            stop.set()


def _measure_batch(scorer: Scorer, stop: Event, batch: list[_Piece]) -> list[_Outcome]:
    """Measure short files together, since each call costs as much as a second of audio."""
    rate = scorer.model.front_end.sample_rate
    seconds = np.empty(sum(len(piece.seconds) for piece in batch), scorer.measured)
    held = np.empty((2 * BLOCK_SECONDS, rate), np.float32)
    outcomes: list[_Outcome] = []
    damaged: list[int] = []
    read = scored = 0
    for piece in takewhile(lambda _: not stop.is_set(), batch):
        first = read
        try:
            with Recording(piece.path, info=piece.info) as recording:
                for clips in recording.clips(rate, piece.seconds):
                    if stop.is_set():
                        return []
                    held[read - scored :][: len(clips)] = clips
                    read += len(clips)
                    if read - scored >= BLOCK_SECONDS:
                        seconds[scored:read] = scorer.measure(held[: read - scored])
                        scored = read
            damaged += [first + int(start_s) - piece.seconds.start for start_s in recording.damaged]
            outcomes.append(seconds[first:read])
        except UnusableAudio as error:
            outcomes.append(UnusableAudio(error.path, error.cause, piece.info))
    if read > scored:
        seconds[scored:read] = scorer.measure(held[: read - scored])
    seconds["damaged"][damaged] = True
    return outcomes
