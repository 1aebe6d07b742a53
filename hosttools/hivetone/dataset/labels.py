"""From DATA, as a user gives it, to labelled recordings and parts of recordings."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from math import inf
from pathlib import Path

from hivetone.audio.finding import is_audio_name, is_review_clip, require_existing, walk
from hivetone.audio.reading import Span, duration_of
from hivetone.dataset.class_names import UNSURE, Meaning, Vocabulary
from hivetone.dataset.label_files import (
    Annotation,
    folded,
    holds_labels,
    read_annotations,
    read_annotations_beside,
)
from hivetone.errors import InputError, did_you_mean
from hivetone.model.classes import STANDARD, Classes
from hivetone.tables import column_name

LABELS_FILE = "labels.csv"

_WHOLE_FILE = Span(0, inf)
# Spans that were drawn end to end with a mouse overlap by a little.
_OVERLAP_TOLERANCE_S = 0.05
_NEIGHBOURS = 8
_BY_NAME = "the name of "
_LABELS_ENDING = re.compile(r"[ _-](?:labels?|annotations?|selections?)$")


@dataclass(frozen=True, slots=True)
class Labelled:
    """A recording, or one span of it. The spans of one file share an equal `path`."""

    path: Path
    label: str
    group: str | None = None
    span: Span | None = None
    columns: Mapping[str, str] = field(default_factory=dict, compare=False)
    """The table's other columns, by `tables.column_name`."""
    where: str = field(default="", compare=False)
    """The row or the name that gave the label."""


@dataclass(frozen=True)
class Dataset:
    recordings: list[Labelled]
    unlabelled: list[Path]
    """Audio under DATA that nothing labels."""
    unsure: int = 0
    """Rows and files that are marked `unsure`, and so left out."""
    crowded: int = 0
    """Short spans that are left out because another class leaves them no whole second."""
    unread: list[Path] = field(default_factory=list)
    """Tables of labels under DATA that are neither a `labels.csv` nor named after a recording."""
    blank: list[str] = field(default_factory=list)
    """The rows of spans that have an empty label."""
    classes: Classes = STANDARD

    def left_out_notes(self) -> list[str]:
        """Return what to tell the user about audio that is not used."""
        notes = []
        if files := self.unlabelled:
            notes.append(f"Files left out for want of a label: {len(files):,}, such as {files[0]}")
        if self.unsure:
            notes.append(f"Rows and files left out as unsure: {self.unsure:,}")
        if self.crowded:
            notes.append(f"Short spans left out as too close to another class: {self.crowded:,}")
        return notes + self.missed_labels()

    def missed_labels(self) -> list[str]:
        """Return the notes on labelling that someone did, and that has no effect."""
        notes = []
        if self.unread:
            notes.append(
                f"Label tables that were not read: {len(self.unread):,}, such as {self.unread[0]}. "
                f"Name each after its recording or {LABELS_FILE}, or give it as DATA."
            )
        if self.blank:
            notes.append(
                f"Spans left out for an empty label: {len(self.blank):,}, such as {self.blank[0]}. "
                "Label them, or give them all one class with --label =CLASS."
            )
        return notes


def load_labelled(
    data: Sequence[Path],
    *,
    group_by: str | None = None,
    labels: Mapping[str, str] | None = None,
    classes: Classes = STANDARD,
    allow_none: bool = False,
) -> Dataset:
    """Collect the labels of folders, tables and recordings. No audio is decoded.

    `labels` maps the user's own words to classes. A group comes from the column `group_by`, or
    from `group` in a table that lacks it. Finding no label at all is an error unless `allow_none`.
    """
    collector = _Collector(Vocabulary(labels, classes), column_name(group_by or "group"))
    for path in data:
        collector.add(path)
    if group_by and column_name(group_by) not in collector.columns:
        raise InputError(
            f"No label table has the column {group_by!r} to group by."
            f"{did_you_mean(group_by, collector.columns)} Add it to a CSV with file and label."
        )
    dataset = replace(collector.dataset(), classes=classes)
    if not dataset.recordings and not allow_none:
        if notes := dataset.missed_labels():
            raise InputError(" ".join(["No audio has a label.", *notes]))
        raise InputError(
            f"No labelled audio is in {', '.join(map(str, data))} ({len(dataset.unlabelled)} "
            f"recordings have no label, {dataset.unsure} are unsure). Start the files' names with "
            f"worker, drone or other, put them in folders of those names, add a {LABELS_FILE}, or "
            "map your own words with --label NAME=CLASS."
        )
    return dataset


class _Collector:
    def __init__(self, vocabulary: Vocabulary, group_column: str) -> None:
        self._vocabulary = vocabulary
        self._group_column = group_column
        self._real_folder: Callable[[Path], Path] = cache(Path.resolve)
        self._names_in = cache(lambda folder: next(walk(folder))[1])
        self._labelled: dict[Path, list[Labelled]] = {}
        self._seen: dict[Path, Path] = {}
        self._unsure: dict[Path, list[Span]] = {}
        self._maybe_tables: list[Path] = []
        self._read: set[Path] = set()
        self._blank: dict[str, None] = {}
        self.columns: set[str] = set()

    def add(self, path: Path) -> None:
        require_existing(path)
        if path.is_dir():
            self._add_folder(path)
        elif is_audio_name(path.name):
            texts = _texts_beside(self._names_in(path.parent)).get(path.name, [])
            self._add_recording(path, texts, self._folder_meaning(path.parent))
        elif not self._add_beside_its_recordings(path):
            self._add_table(path)

    def _add_beside_its_recordings(self, text: Path) -> bool:
        if text.suffix.lower() != ".txt":
            return False
        pairs = _texts_beside(self._names_in(text.parent))
        owners = [text.with_name(name) for name, texts in pairs.items() if text.name in texts]
        return sum(self._add_beside(owner, [text.name]) for owner in owners) > 0

    def _add_table(self, path: Path) -> None:
        self._read.add(self._real(path))
        self._add_annotations(read_annotations(path))

    def _add_beside(self, recording: Path, texts: list[str]) -> bool:
        """Tell whether any of the texts holds labels."""
        found = False
        for text in map(recording.with_name, texts):
            if (annotations := read_annotations_beside(text, recording)) is not None:
                self._read.add(self._real(text))
                self._add_annotations(annotations)
                found = True
        return found

    def dataset(self) -> Dataset:
        joined = {
            real.as_posix(): kept
            for real, items in self._labelled.items()
            if (kept := list(_without(self._unsure.get(real, []), _reconciled(items))))
        }
        reconciled = {name: list(_kept_apart(items)) for name, items in joined.items()}
        named = {item.group for items in reconciled.values() for item in items}
        # A reviewed clip has its recording's path as its group. Where that recording is here too,
        # the two must share a group, or one could be tested on after training on the other.
        shared: dict[str | None, str] = {
            name: items[0].group or name for name, items in joined.items() if name in named
        }
        recordings = [
            replace(item, group=shared[key]) if (key := item.group or name) in shared else item
            for name, items in reconciled.items()
            for item in items
        ]
        used = self._labelled.keys() | self._unsure.keys()
        unlabelled = [path for real, path in self._seen.items() if real not in used]
        crowded = sum(map(len, joined.values())) - len(recordings)
        unsure = sum(map(len, self._unsure.values()))
        unread = [
            path
            for path in self._maybe_tables
            if self._real(path) not in self._read and holds_labels(path)
        ]
        return Dataset(recordings, unlabelled, unsure, crowded, unread, list(self._blank))

    def _add_folder(self, top: Path) -> None:
        meanings: dict[Path | None, Meaning | None] = {}
        tabled: set[Path] = set()
        for folder, names in walk(top):
            parent = None if folder == top else folder.parent
            meanings[folder] = self._folder_meaning(folder) or meanings.get(parent)
            tables = [name for name in names if name.lower() == LABELS_FILE]
            for name in tables:
                self._add_table(folder / name)
            self._maybe_tables += [folder / name for name in names if not is_audio_name(name)]
            if tables or parent in tabled:
                tabled.add(folder)
            texts = _texts_beside(names)
            for name in filter(is_audio_name, names):
                if folder in tabled:
                    self._see(folder / name)
                else:
                    self._add_recording(folder / name, texts.get(name, []), meanings[folder])

    def _folder_meaning(self, folder: Path) -> Meaning | None:
        name = self._real_folder(folder).name if folder.name in ("", "..") else folder.name
        return self._vocabulary.meaning(name)

    def _add_recording(self, path: Path, texts: list[str], inherited: Meaning | None) -> None:
        self._see(path)
        # A review inside `workers/` holds the very seconds that may be something else.
        if self._add_beside(path, texts) or is_review_clip(path):
            return
        if meaning := self._vocabulary.meaning_of_start(path.stem) or inherited:
            self._record(Annotation(path, meaning, None, {}, f"{_BY_NAME}{path}"), meaning)

    def _add_annotations(self, annotations: list[Annotation]) -> None:
        for annotation in annotations:
            self._see(annotation.path)
            self.columns.update(annotation.columns)
            if meaning := self._vocabulary.meaning(annotation.word):
                self._record(annotation, meaning)
            elif annotation.word:
                raise self._vocabulary.unknown(annotation.word, annotation.where)
            elif annotation.span:
                self._blank[annotation.where] = None

    def _real(self, path: Path) -> Path:
        return self._real_folder(path.parent) / path.name

    def _see(self, path: Path) -> Path:
        real = self._real(path)
        self._seen.setdefault(real, path)
        return real

    def _record(self, row: Annotation, meaning: Meaning) -> None:
        real = self._see(row.path)
        if meaning == UNSURE:
            self._unsure.setdefault(real, []).append(row.span or _WHOLE_FILE)
            return
        group = row.columns.get(self._group_column, row.columns.get("group")) or None
        item = Labelled(self._seen[real], meaning, group, row.span, row.columns, row.where)
        self._labelled.setdefault(real, []).append(item)


def _texts_beside(names: list[str]) -> dict[str, list[str]]:
    """Pair recordings with texts: `a.wav` with `a.txt`, `a_labels.txt` or `a.Table.1.*.txt`."""
    texts = [name for name in names if name.lower().endswith(".txt")]
    owners: dict[str, list[str]] = {}
    for name in filter(is_audio_name, names if texts else ()):
        for key in (name, name.rpartition(".")[0]):
            owners.setdefault(folded(key), []).append(name)
    pairs: dict[str, list[str]] = {}
    for text in texts:
        stem = folded(text)
        while stem := stem.rpartition(".")[0]:
            if recordings := owners.get(stem) or owners.get(_LABELS_ENDING.sub("", stem)):
                for recording in recordings:
                    pairs.setdefault(recording, []).append(text)
                break
    return pairs


def _reconciled(items: list[Labelled]) -> list[Labelled]:
    """Return one file's labels in order of time, with repeats and overlaps of a class joined."""
    if any(item.span for item in items):
        _check_inside_file(items)
        # Spans win over the file's name, also those from another recording's Raven table.
        items = [item for item in items if item.span or not item.where.startswith(_BY_NAME)]
    items = sorted(items, key=lambda item: item.span or _WHOLE_FILE)
    kept = items[:1]
    reach = items[0]
    for item in items[1:]:
        earlier, later = reach.span or _WHOLE_FILE, item.span or _WHOLE_FILE
        if earlier.end_s - later.start_s <= _OVERLAP_TOLERANCE_S and earlier != later:
            kept.append(item)
            reach = item
        elif item.label != reach.label:
            raise InputError(
                f"The same audio of {item.path.name} is {reach.label} in {reach.where}, and "
                f"{item.label} in {item.where}. Correct or remove one of them."
            )
        else:
            joined = Span(earlier.start_s, max(earlier.end_s, later.end_s))
            kept[-1] = reach = replace(
                reach, span=reach.span and item.span and joined, group=reach.group or item.group
            )
    return kept


def _without(unsure: list[Span], items: list[Labelled]) -> Iterator[Labelled]:
    """Cut the unsure spans out of one file's labels, and keep what is left of a second or more."""
    holes: list[Span] = []
    for span in sorted(
        Span(each.start_s - 0.5, each.end_s + 0.5) if each.start_s == each.end_s else each
        for each in unsure
    ):
        if holes and span.start_s <= holes[-1].end_s:
            holes[-1] = Span(holes[-1].start_s, max(holes[-1].end_s, span.end_s))
        else:
            holes.append(span)
    duration_s = duration_of(items[0].path) if holes else inf
    for item in items:
        whole = item.span or _WHOLE_FILE
        end_s = min(whole.end_s, duration_s)
        first = bisect_right(holes, whole.start_s + _OVERLAP_TOLERANCE_S, key=lambda s: s.end_s)
        last = bisect_right(holes, end_s - _OVERLAP_TOLERANCE_S, key=lambda s: s.start_s)
        if first >= last:
            yield item
            continue
        starts = [whole.start_s, *(hole.end_s for hole in holes[first:last])]
        ends = [*(hole.start_s for hole in holes[first:last]), end_s]
        for piece in map(Span, starts, ends):
            if piece.end_s - piece.start_s >= 1:
                yield replace(item, span=piece)


def _kept_apart(items: list[Labelled]) -> Iterator[Labelled]:
    """Move the second around a short span off its neighbours of another class, or drop it."""
    for index, item in enumerate(items):
        if item.span is None or item.span.end_s - item.span.start_s >= 1 - _OVERLAP_TOLERANCE_S:
            yield item
            continue
        rivals = [
            other.span
            for other in items[max(0, index - _NEIGHBOURS) : index + _NEIGHBOURS + 1]
            if other.span and other.label != item.label
        ]
        earliest = max((span.end_s for span in rivals if span < item.span), default=-inf)
        latest = min((span.start_s - 1 for span in rivals if span > item.span), default=inf)
        centred = (item.span.start_s + item.span.end_s - 1) / 2
        if earliest <= centred <= latest:
            yield item
        elif (start_s := max(0, min(max(earliest, centred), latest))) >= earliest and latest >= 0:
            yield replace(item, span=Span(start_s, start_s + 1))


def _check_inside_file(items: list[Labelled]) -> None:
    duration_s = duration_of(items[0].path)
    for item in items:
        if item.span and (item.span.start_s > duration_s or item.span.end_s > duration_s + 1):
            raise InputError(
                f"{item.where} runs from {item.span.start_s:g} to {item.span.end_s:g} s, and "
                f"{item.path.name} lasts {duration_s:g} s. Give seconds from the file's start."
            )
