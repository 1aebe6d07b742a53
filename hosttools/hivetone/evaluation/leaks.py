"""Finding the same audio in two sets of clips, whatever its name, format, gain or start."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hivetone.audio.splits import Indices, Origins, Split
from hivetone.evaluation.descriptors import FINGERPRINT_BITS, Descriptors
from hivetone.model.classes import DRONE, WORKER

Fingerprints = NDArray[np.uint8]
"""Shaped (clips, FINGERPRINT_BITS / 8)."""

_BYTES = FINGERPRINT_BITS // 8
_SIGMAS = 7.5
"""How far from chance a match must be: under one false match in 10^13 pairs of noise clips."""
_BYTE_GAPS = (1, 3, 7, 12)
_MOST_CANDIDATES = 32
"""For each clip and table. It keeps the time linear when thousands of clips are alike."""
_COPIED_SHARE = 0.25
"""A file with this share of duplicate clips is a copy, also in the clips that were not matched."""


@dataclass(frozen=True)
class SharedAudio:
    """A held-out file that holds the same sound as a training file."""

    held_out: Path
    training: Path
    clips: int


@dataclass(frozen=True)
class Leaks:
    pairs: list[SharedAudio]
    """The worst first."""
    left_out: bool
    """The test is free of them. They stay in it only where a bee would have nothing left."""

    @property
    def clips(self) -> int:
        return sum(pair.clips for pair in self.pairs)


def without_leaks(origins: Origins, descriptors: Descriptors, split: Split) -> tuple[Split, Leaks]:
    """Take the copies of training audio out of the test."""
    test = split.test
    duplicates = find_copies(descriptors[test], descriptors["fingerprint"][split.train])
    found, files = duplicates >= 0, origins.file[test]
    pairs = np.column_stack([files[found], origins.file[split.train[duplicates[found]]]])
    shared = [
        SharedAudio(origins.files[held_out], origins.files[training], int(count))
        for (held_out, training), count in zip(
            *np.unique(pairs, axis=0, return_counts=True), strict=True
        )
    ]
    shared.sort(key=lambda pair: -pair.clips)
    copied = found | (np.bincount(files, found) >= _COPIED_SHARE * np.bincount(files))[files]
    bees = np.intersect1d((WORKER, DRONE), origins.labels[test])
    if not shared or not np.isin(bees, origins.labels[test[~copied]]).all():
        return split, Leaks(shared, left_out=False)
    description = (
        f"{split.description} Of those, {copied.sum():,} repeat training audio and are not tested."
    )
    return replace(split, test=test[~copied], description=description), Leaks(shared, left_out=True)


def find_copies(clips: Descriptors, among: Fingerprints) -> Indices:
    """Return, for each clip, a row of `among` that overlaps it in the same audio, or -1."""
    copies = find_duplicates(clips["fingerprint"], among)
    shifted = clips["shifted_fingerprints"]
    others = find_duplicates(shifted.reshape(-1, _BYTES), among).reshape(shifted.shape[:2])
    return np.where(copies >= 0, copies, others.max(axis=1))


def find_duplicates(clips: Fingerprints, among: Fingerprints) -> Indices:
    """Return, for each clip, a row of `among` with the same audio, or -1.

    Two bytes of a fingerprint key a table, and only clips with an equal key are compared. A noisy
    copy keeps some pair of bytes whole in one of the many tables.
    """
    duplicates = np.full(len(clips), -1, np.intp)
    allowed, allowed_among = _allowed_differences(clips), _allowed_differences(among)
    known = np.flatnonzero(allowed_among >= 0)
    columns, known_columns = (rows.T.astype(np.uint16, order="C") for rows in (clips, among[known]))
    words, words_among = (np.ascontiguousarray(rows).view(np.uint64) for rows in (clips, among))
    for first, second in ((n, (n + gap) % _BYTES) for gap in _BYTE_GAPS for n in range(_BYTES)):
        known_keys = known_columns[first] << 8 | known_columns[second]
        table = known[np.argsort(known_keys, kind="stable")]
        sizes = np.bincount(known_keys, minlength=1 << 16)
        rows = np.flatnonzero((duplicates < 0) & (allowed >= 0))
        keys = columns[first, rows] << 8 | columns[second, rows]
        left = np.minimum(sizes[keys], _MOST_CANDIDATES)
        ends = np.cumsum(sizes)[keys]
        while (searching := left > 0).any():
            rows, ends, left = rows[searching], ends[searching], left[searching]
            candidates = table[ends - left]
            differences = np.bitwise_count(words[rows] ^ words_among[candidates]).sum(axis=1)
            same = differences <= np.minimum(allowed[rows], allowed_among[candidates])
            duplicates[rows[same]] = candidates[same]
            left = np.where(same, 0, left - 1)
    return duplicates


def _allowed_differences(fingerprints: Fingerprints) -> NDArray[np.float64]:
    """Return the bits in which a copy may differ; negative where a match would prove nothing.

    Silence, a click or a pure tone has a smooth spectrum, and so few independent bits. They are
    counted from how often a bit differs from the next.
    """
    bits = np.unpackbits(fingerprints, axis=1)
    changes = np.count_nonzero(bits[:, 1:] != bits[:, :-1], axis=1)
    independent = np.maximum(2 * np.minimum(changes, FINGERPRINT_BITS - 1 - changes), 1)
    return np.asarray(FINGERPRINT_BITS / 2 * (1 - _SIGMAS / np.sqrt(independent)))
