"""Choosing the seconds that are worth a person's time: likely drones, and doubtful ones."""

import heapq
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np

from hivetone.audio.start_times import later
from hivetone.classifying.results import Classified
from hivetone.model.classes import DRONE, LABELS, Label

_STRETCH_SECONDS = 10
"""Neighbouring seconds are often one bee, so the best of every such stretch goes first."""


@dataclass(frozen=True)
class Candidate:
    path: Path
    second: int
    time: datetime | None
    label: Label
    margin: float
    doubtful: bool


class Shortlist:
    """Keeps `count` seconds, however many recordings it is shown."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._drones: list[tuple[float, int, Candidate]] = []
        self._doubtful: list[tuple[float, int, Candidate]] = []
        self._seen = 0

    def add(self, recording: Classified) -> None:
        margins, labels = recording.seconds["margin"], recording.seconds["label"]
        for heap, merits in (
            (self._drones, np.where(labels == DRONE, margins, -np.inf)),
            (self._doubtful, 1 - margins),
        ):
            ranked = np.argsort(-merits, kind="stable")
            _, leaders = np.unique(ranked // _STRETCH_SECONDS, return_index=True)
            merits[ranked[leaders]] += 2
            for second in np.argsort(-merits, kind="stable")[: self._count].tolist():
                rank = (float(merits[second]), -(self._seen + second))
                if rank[0] < 0 or (len(heap) == self._count and rank < heap[0][:2]):
                    break
                candidate = Candidate(
                    recording.path,
                    second,
                    later(recording.start, second) if recording.start else None,
                    LABELS[labels[second]],
                    float(margins[second]),
                    doubtful=heap is self._doubtful,
                )
                push = heapq.heappush if len(heap) < self._count else heapq.heappushpop
                push(heap, (*rank, candidate))
        self._seen += len(margins)

    def chosen(self) -> list[Candidate]:
        """Return up to half of `count` drones, the likeliest first, and then the most doubtful."""
        drones = heapq.nlargest((self._count + 1) // 2, self._drones)
        taken = {place for _, place, _ in drones}
        doubtful = [entry for entry in sorted(self._doubtful)[::-1] if entry[1] not in taken]
        return [candidate for _, _, candidate in (drones + doubtful)[: self._count]]
