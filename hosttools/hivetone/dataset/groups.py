"""Which labelled clips must stay together on one side of a split."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hivetone.audio.finding import natural_key
from hivetone.audio.splits import Indices, Origins, Unit
from hivetone.dataset.labels import Labelled
from hivetone.model.classes import STANDARD, Classes

_CLIPS_PER_RUN = 30
_FEWEST_RUNS, _MOST_RUNS = 10, 40


def origins_of(
    recordings: Sequence[Labelled], recording: Indices, classes: Classes = STANDARD
) -> Origins:
    """Find the units, given each clip's index into `recordings`."""
    clips = np.bincount(recording, minlength=len(recordings))
    heard = [(index, recordings[index]) for index in np.flatnonzero(clips).tolist()]
    clips_in: dict[Path, int] = defaultdict(int)
    classes_in: dict[Path, set[str]] = defaultdict(set)
    for index, labelled in heard:
        clips_in[labelled.path] += int(clips[index])
        classes_in[labelled.path].add(labelled.label)
    # A span without a group goes with the rest of its file.
    groups = {labelled.path: labelled.group for _, labelled in heard if labelled.group is not None}
    unit_of = {path: Unit("group", group) for path, group in groups.items()}
    units: dict[Unit, int] = {}
    for label in classes.names:
        paths = [path for path in clips_in if path not in groups and classes_in[path] == {label}]
        if 2 * sum(clips_in[path] == 1 for path in paths) > len(paths):
            for run in _runs(sorted(paths, key=natural_key)):
                unit = Unit("run", f"{run[0]} to {run[-1].name}" if run[1:] else str(run[0]))
                units[unit] = len(units)
                unit_of.update(dict.fromkeys(run, unit))

    files = {path: number for number, path in enumerate(clips_in)}
    columns = np.zeros((3, len(recordings)), np.intp)
    for index, labelled in heard:
        if labelled.group is not None:
            unit = Unit("group", labelled.group)
        else:
            unit = unit_of.get(labelled.path) or Unit("file", str(labelled.path))
        number = units.setdefault(unit, len(units))
        columns[:, index] = classes.index(labelled.label), number, files[labelled.path]
    labels, unit_numbers, file_numbers = columns[:, recording]
    return Origins(labels, unit_numbers, file_numbers, tuple(units), tuple(files), classes)


def _runs(paths: list[Path]) -> list[list[Path]]:
    count = min(len(paths), max(_FEWEST_RUNS, min(len(paths) // _CLIPS_PER_RUN, _MOST_RUNS)))
    return [paths[len(paths) * n // count : len(paths) * (n + 1) // count] for n in range(count)]
