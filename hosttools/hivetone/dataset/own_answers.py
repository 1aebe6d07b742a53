"""Telling what `classify` wrote from what a person has corrected since.

Audacity's format has no room for a checksum, so `classify` leaves receipts in the user's cache:
empty files that are named by a hash of what it wrote.
"""

import hashlib
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hivetone.audio.reading import Span, duration_of
from hivetone.dataset.class_names import UNSURE
from hivetone.resources import cache_folder


class Answer(NamedTuple):
    """A row that has the form of the model's output."""

    path: Path
    span: Span
    label: str
    margin: float
    scores: Mapping[str, float]
    """By class, where the format has them."""
    error_ratio: float | None


class Fingerprint:
    """Hashes of one output's rows, without and with their labels. Saving again changes neither."""

    def __init__(self) -> None:
        self._rows, self._labelled_rows = hashlib.sha256(b"rows"), hashlib.sha256(b"labels")

    def add(self, name: str, rows: Iterable[tuple[str, float]]) -> None:
        """Add the labels and margins of one recording."""
        for label, margin in rows:
            row = f"{name}\0{margin:.3f}\0"
            self._rows.update(row.encode(errors="replace"))
            self._labelled_rows.update(f"{row}{label}\0".encode(errors="replace"))

    def remember(self) -> None:
        _remember(self._rows.hexdigest())
        _remember(self._labelled_rows.hexdigest())

    def is_unchanged(self) -> bool | None:
        """Return None for rows that were not written on this computer."""
        if _receipt(self._labelled_rows.hexdigest()).exists():
            return True
        return False if _receipt(self._rows.hexdigest()).exists() else None


def are_uncorrected(answers: list[Answer]) -> bool:
    """Tell whether a table still holds the model's own label for every second."""
    fingerprint = Fingerprint()
    for answer in answers:
        fingerprint.add(answer.path.name, [(answer.label, answer.margin)])
    if not all(abs(each.span.end_s - each.span.start_s - 1) < 1e-3 for each in answers):
        return False
    if (unchanged := fingerprint.is_unchanged()) is not None:
        return unchanged
    starts: dict[Path, set[float]] = {}
    for answer in answers:
        starts.setdefault(answer.path, set()).add(round(answer.span.start_s, 3))
    return all(map(_follows_its_scores, answers)) and all(
        own.issuperset(range(len(own))) and not len(own) + 1 <= duration_of(path) < float("inf")
        for path, own in starts.items()
    )


def remember_file(path: Path) -> None:
    _remember(_file_hash(path))


def is_remembered_file(path: Path) -> bool:
    """Tell whether `classify` wrote exactly these bytes under this name."""
    return _receipt(_file_hash(path)).exists()


def _follows_its_scores(answer: Answer) -> bool:
    """Tell whether a model could have given this label. Rounding can leave a tie."""
    if answer.error_ratio is None:
        return answer.label != UNSURE
    if answer.scores:
        familiar = answer.scores.get(answer.label) == max(answer.scores.values())
        unfamiliar = answer.label == "other"
    else:
        familiar, unfamiliar = answer.label == "worker", answer.label == "drone"
    return (familiar and answer.error_ratio <= 1) or (unfamiliar and answer.error_ratio >= 1)


def _file_hash(path: Path) -> str:
    with path.open("rb") as file:
        name = os.fsencode(path.resolve().name) + b"\0"
        return hashlib.file_digest(file, lambda: hashlib.sha256(name)).hexdigest()


def _receipt(digest: str) -> Path:
    return cache_folder() / "receipts" / digest[:32]


def _remember(digest: str) -> None:
    # Without its receipt, an output is merely never replaced.
    with suppress(OSError):
        _receipt(digest).parent.mkdir(parents=True, exist_ok=True)
        _receipt(digest).touch()
