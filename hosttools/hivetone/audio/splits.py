"""Holding audio out so that near duplicates of a test clip stay out of training.

Seconds of one recording are alike, so splits and intervals move whole *units*: a group where the
labels name one, else a file, else (where files are single clips) a run of neighbouring files.
"""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from hivetone.errors import InputError
from hivetone.model.classes import DRONE, OTHER, STANDARD, WORKER, Classes

HELD_OUT_SHARE = 0.25

_ATTEMPTS = 20
_CLOSE_ENOUGH = 0.06
"""A split is taken when every class's share of every part is this near to the one asked for."""

Kind = Literal["group", "file", "run", "minute"]
Indices = NDArray[np.intp]


class Unit(NamedTuple):
    kind: Kind
    name: str

    @property
    def short_name(self) -> str:
        """The name without its folders, but for the nearest. A group can be named by a path too."""
        return "/".join(Path(self.name).parts[-2:]) or self.name


@dataclass(frozen=True)
class Origins:
    """Where each clip comes from. Index it with a mask or with rows to get those of some clips."""

    labels: Indices
    """For each clip, an index into `classes.names`."""
    unit: Indices
    """For each clip, an index into `units`."""
    file: Indices
    """For each clip, an index into `files`."""
    units: tuple[Unit, ...]
    files: tuple[Path, ...]
    classes: Classes = STANDARD
    """Worker, drone and other, in that order, and then the user's own."""

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: NDArray[Any]) -> Self:
        return replace(self, labels=self.labels[rows], unit=self.unit[rows], file=self.file[rows])

    def class_counts(self) -> Indices:
        """Return the number of clips, shaped (units, classes)."""
        size = len(self.classes)
        cells = self.unit * size + self.labels
        return np.bincount(cells, minlength=len(self.units) * size).reshape(-1, size)

    def describe_units(self) -> str:
        """Return the likes of "5 files" or "2 groups and 1 file"."""
        kinds = Counter(self.units[unit].kind for unit in np.unique(self.unit))
        return " and ".join(_counted(kind, count) for kind, count in kinds.items())


@dataclass(frozen=True)
class Split:
    train: Indices
    """Rows of the clips to learn from, rising."""
    test: Indices
    description: str
    """Says what was held out."""


def hold_out(origins: Origins, *, share: float = HELD_OUT_SHARE, seed: int = 0) -> Split:
    """Hold out about `share` of each class. Workers and drones are on both sides.

    `other` is too, unless it is all one unit, which then stays in training where it can.
    """
    _require_units(origins, 2, "hold some out for testing")
    rng = np.random.default_rng(seed)
    counts = origins.class_counts()
    parts = np.full(len(counts), -1)
    # One stretch has two ends at which a recording can be cut; scattered runs have many.
    position = rng.random()
    for runs in _runs_by_class(origins, counts, fewest=2):
        length = int(np.clip(round(len(runs) * share), 1, len(runs) - 1))
        first = int(position * (len(runs) - length + 1))
        parts[runs] = 0
        parts[runs[first : first + length]] = 1
    parts = _stratify(counts, parts, np.array([1 - share, share]), rng)
    return _split(origins, parts[origins.unit] == 1)


def folds(origins: Origins, count: int = 5, *, seed: int = 0) -> list[Split]:
    """Return `count` splits that hold each clip out exactly once."""
    if count < 2:
        raise InputError(f"{count} folds were asked for, and at least 2 are needed.")
    _require_units(origins, count, f"make {count} folds")
    counts = origins.class_counts()
    parts = np.full(len(counts), -1)
    for runs in _runs_by_class(origins, counts, fewest=count):
        parts[runs] = np.arange(len(runs)) * count // len(runs)
    parts = _stratify(counts, parts, np.full(count, 1 / count), np.random.default_rng(seed))
    return [_split(origins, parts[origins.unit] == fold) for fold in range(count)]


def _runs_by_class(origins: Origins, counts: Indices, fewest: int) -> list[Indices]:
    """Return the runs, in natural order, of each class that has at least `fewest`."""
    is_run = np.array([unit.kind == "run" for unit in origins.units])
    by_class = (np.flatnonzero(is_run & (column > 0)) for column in counts.T)
    return [runs for runs in by_class if len(runs) >= fewest]


def _require_units(origins: Origins, needed: int, purpose: str) -> None:
    for label in (WORKER, DRONE):
        own = origins[origins.labels == label]
        units = np.unique(own.unit)
        if len(units) >= needed:
            continue
        name = origins.classes.names[label]
        if not len(units):
            raise InputError(
                f"There is no {name} audio, and both worker and drone audio are needed. "
                f"Add {name} recordings."
            )
        names = ", ".join(origins.units[unit].name for unit in units)
        grouped = any(origins.units[unit].kind == "group" for unit in units)
        raise InputError(
            f"Too few recordings to {purpose}: the {name} audio is {own.describe_units()} "
            f"({names}), and at least {needed} are needed, because seconds of one recording are "
            f"too alike to test each other. Add {name} recordings"
            + (" from other groups, or group more finely." if grouped else ".")
        )


def _stratify(
    counts: Indices, given: Indices, targets: NDArray[np.float64], rng: np.random.Generator
) -> Indices:
    """Give a part to each unit whose `given` part is -1, aiming at `targets` of every class."""
    shares = counts / np.maximum(counts.sum(axis=0), 1)
    present = counts.any(axis=0)
    free = np.flatnonzero((given < 0) & counts.any(axis=1))
    start = np.array([shares[given == part].sum(axis=0) for part in range(len(targets))])
    # Reaching a part that lacks a class outweighs any imbalance, and the bees outweigh the rest.
    urgency = np.full(counts.shape[1], 100.0)
    urgency[OTHER:] = 10.0
    unavoidable = np.maximum(len(targets) - (counts > 0).sum(axis=0), 0) @ (urgency * present)
    # Small units even out by themselves, and each attempt costs a pass over all of them.
    attempts = _ATTEMPTS if len(free) < 2000 else 2

    best, best_cost = given, np.inf
    for _ in range(attempts):
        parts, filled = given.copy(), start.copy()
        for unit in rng.permutation(free):
            gain = (targets[:, None] - filled) @ shares[unit]
            gain += (filled == 0) @ (urgency * (shares[unit] > 0))
            parts[unit] = gain.argmax()
            filled[parts[unit]] += shares[unit]
        cost = ((filled == 0) @ (urgency * present)).sum() - unavoidable
        cost += np.abs(filled - targets[:, None])[:, present].max()
        if cost < best_cost:
            best, best_cost = parts, cost
        if cost <= _CLOSE_ENOUGH:
            break
    return best


def _split(origins: Origins, is_test: NDArray[np.bool_]) -> Split:
    test = origins[is_test]
    held = [origins.units[unit] for unit in np.unique(test.unit)]
    groups = sorted(unit.short_name for unit in held if unit.kind == "group")
    named = f" ({', '.join(groups)})" if 0 < len(groups) == len(held) <= 6 else ""
    sentences = [
        f"Held out {test.describe_units()}{named}, "
        f"with {len(test):,} of the {len(origins):,} clips."
    ]
    if any(unit.kind == "run" for unit in held):
        sentences.append(
            "The files are single clips with no group, so each class gives one contiguous "
            "stretch in natural file order: neighbours may be cut from one recording."
        )
    if all(origins.units[unit].kind != "group" for unit in set(test.unit[test.labels < OTHER])):
        sentences.append(
            "The bees have no groups, so this does not test another hive, day or site."
        )
    for label, name in enumerate(origins.classes.names):
        sides = is_test[origins.labels == label]
        if len(sides) and not sides.any():
            sentences.append(f"No `{name}` audio could be spared for the test.")
        elif len(sides) and sides.all():
            sentences.append(f"All `{name}` audio is held out, so none was learned from.")
    return Split(np.flatnonzero(~is_test), np.flatnonzero(is_test), " ".join(sentences))


def _counted(kind: Kind, count: int) -> str:
    noun = kind if count == 1 else f"{kind}s"
    return f"{count:,} {noun}" + (" of files" if kind == "run" else "")
