"""Finding the same audio in two sets of clips, whatever its name, format or gain."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hivetone.audio.splits import Indices, Origins
from hivetone.evaluation.descriptors import FINGERPRINT_BITS

Fingerprints = NDArray[np.uint8]
"""Shaped (clips, FINGERPRINT_BITS / 8)."""

_BYTES = FINGERPRINT_BITS // 8
_SIGMAS = 7.5
"""How far from chance a match must be: under one false match in 10^13 pairs of noise clips."""
_BYTE_GAPS = (1, 3, 7, 12)
_MOST_CANDIDATES = 32
"""For each clip and table. It keeps the time linear when thousands of clips are alike."""


@dataclass(frozen=True)
class SharedAudio:
    """A held-out file that holds the same sound as a training file."""

    held_out: Path
    training: Path
    clips: int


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


def find_shared_audio(
    origins: Origins, fingerprints: Fingerprints, train: Indices, test: Indices
) -> list[SharedAudio]:
    """Return the pairs of files that put the same audio on both sides, the worst first."""
    duplicates = find_duplicates(fingerprints[test], fingerprints[train])
    found = duplicates >= 0
    pairs = np.column_stack([origins.file[test[found]], origins.file[train[duplicates[found]]]])
    pairs, counts = np.unique(pairs, axis=0, return_counts=True)
    shared = [
        SharedAudio(origins.files[held_out], origins.files[training], int(count))
        for (held_out, training), count in zip(pairs, counts, strict=True)
    ]
    return sorted(shared, key=lambda pair: -pair.clips)


def _allowed_differences(fingerprints: Fingerprints) -> NDArray[np.float64]:
    """Return the bits in which a copy may differ; negative where a match would prove nothing.

    Silence, a click or a pure tone has a smooth spectrum, and so few independent bits. They are
    counted from how often a bit differs from the next.
    """
    bits = np.unpackbits(fingerprints, axis=1)
    changes = np.count_nonzero(bits[:, 1:] != bits[:, :-1], axis=1)
    independent = np.maximum(2 * np.minimum(changes, FINGERPRINT_BITS - 1 - changes), 1)
    return np.asarray(FINGERPRINT_BITS / 2 * (1 - _SIGMAS / np.sqrt(independent)))
