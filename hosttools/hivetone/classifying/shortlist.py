"""Choosing the seconds that are worth a person's time: likely drones, and doubtful ones."""

import heapq
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hivetone.audio.start_times import later
from hivetone.classifying.results import Classified
from hivetone.model.classes import Classes

_STRETCH_SECONDS = 10
"""Neighbouring seconds are often one bee, so the best of every such stretch is taken first."""


@dataclass(frozen=True)
class Candidate:
    path: Path
    second: int
    time: datetime | None
    label: str
    margin: float
    doubtful: bool
    merit: float
    """From 0 to 1: how likely its class is or, if it is `doubtful`, how near another class."""
    wingbeats_hz: tuple[int, ...]
    """Of all its flights, since a drone often passes beside a louder worker."""
    worker_hz: int
    """0 where it is unknown."""


_Heap = list[tuple[float, int, Candidate]]


class Shortlist:
    """Keeps `count` seconds, however many recordings it is shown."""

    def __init__(self, count: int, classes: Classes) -> None:
        self._count, self._classes = count, classes
        self._likely: dict[str, _Heap] = {name: [] for name in ("drone", *classes.own)}
        self._doubtful: _Heap = []
        self._seen = 0

    def add(self, recording: Classified) -> None:
        seconds = recording.seconds
        for name, heap in self._likely.items():
            number = self._classes.index(name)
            scores = seconds["scores"][:, number]
            merits = np.where(np.isnan(scores), seconds["margin"], scores)
            self._offer(heap, recording, np.where(seconds["label"] == number, merits, -np.inf))
        self._offer(self._doubtful, recording, 1 - seconds["margin"])
        self._seen += len(seconds)

    def chosen(self) -> list[Candidate]:
        """Return drones for up to half of `count`, the likeliest first.

        The user's own classes follow, and share up to a quarter. The most doubtful fill the rest.
        """
        chosen: dict[int, Candidate] = {}
        for name, heap in self._likely.items():
            share = 2 if name == "drone" else 4 * len(self._classes.own)
            best = heapq.nlargest(-(-self._count // share), heap)
            best.sort(key=lambda entry: -entry[2].merit)
            chosen.update((place, candidate) for _, place, candidate in best)
        for _, place, candidate in sorted(self._doubtful, reverse=True):
            chosen.setdefault(place, candidate)
        return list(chosen.values())[: self._count]

    def _offer(self, heap: _Heap, recording: Classified, merits: NDArray[np.floating]) -> None:
        ranked = np.argsort(-merits, kind="stable")
        _, leaders = np.unique(ranked // _STRETCH_SECONDS, return_index=True)
        priorities = merits.astype(float)
        priorities[ranked[leaders]] += 2
        for second in np.argsort(-priorities, kind="stable")[: self._count].tolist():
            rank = (float(priorities[second]), -(self._seen + second))
            if rank[0] < 0 or (len(heap) == self._count and rank < heap[0][:2]):
                break
            row = recording.seconds[second]
            candidate = Candidate(
                recording.path,
                second,
                later(recording.start, second) if recording.start else None,
                self._classes.names[row["label"]],
                float(row["margin"]),
                doubtful=heap is self._doubtful,
                merit=float(merits[second]),
                wingbeats_hz=tuple(round(hz) for hz in row["wingbeats_hz"] if not np.isnan(hz)),
                worker_hz=round(np.nan_to_num(row["worker_hz"])),
            )
            push = heapq.heappush if len(heap) < self._count else heapq.heappushpop
            push(heap, (*rank, candidate))
