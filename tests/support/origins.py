"""Clip origins made from a description, for tests that need no audio."""

from pathlib import Path

import numpy as np

from hivetone.dataset.groups import origins_of
from hivetone.dataset.labels import Labelled


def origins_from(rows):
    """Each row is (file name, label, clips) and perhaps a group."""
    recordings = [Labelled(Path(name), label, *group) for name, label, _, *group in rows]
    return origins_of(recordings, np.repeat(np.arange(len(rows)), [row[2] for row in rows]))


def files_of_each(count, clips, labels=("worker", "drone")):
    return [(f"{label}_{n}.wav", label, clips) for label in labels for n in range(count)]
