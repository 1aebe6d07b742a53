"""From DATA, as a user gives it, to labelled recordings and parts of recordings."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from hivetone.audio.finding import (
    is_audio_name,
    is_review_clip,
    recording_id,
    require_existing,
    walk,
)
from hivetone.audio.reading import Span
from hivetone.dataset.class_names import UNSURE, Vocabulary
from hivetone.dataset.file_names import folded
from hivetone.dataset.label_files import (
    COMPANION_SUFFIXES,
    Annotation,
    holds_labels,
    may_hold_labels,
    read_annotations,
    read_annotations_beside,
)
from hivetone.dataset.own_answers import are_uncorrected
from hivetone.dataset.spans import WHOLE_FILE, Labelled, kept_apart, reconcile
from hivetone.errors import InputError, did_you_mean, setting
from hivetone.model.classes import STANDARD, Classes
from hivetone.tables import column_name

__all__ = ["LABELS_FILE", "Dataset", "Labelled", "load_labelled"]

LABELS_FILE = "labels.csv"

_BY_NAME = "the name of "
_LABELS_ENDING = re.compile(r"[ _-](?:labels?|annotations?|annot|selections?|markers|regions)$")


@dataclass
class Dataset:
    recordings: list[Labelled] = field(default_factory=list)
    unlabelled: list[Path] = field(default_factory=list)
    """Audio under DATA that nothing labels."""
    unsure: int = 0
    """Rows and files that are marked `unsure`, and so left out."""
    crowded: int = 0
    """Short spans that are left out because another class leaves them no whole second."""
    contradicted: list[str] = field(default_factory=list)
    """Rows that share time with a row of another class. That time is left out."""
    unread: list[Path] = field(default_factory=list)
    """Tables of labels under DATA that are neither a `labels.csv` nor named after a recording."""
    not_understood: list[Path] = field(default_factory=list)
    """Labels beside a recording, in a form that cannot be read. The recording is left out."""
    passed_over: list[Path] = field(default_factory=list)
    """Files that are named after a recording and seem to hold no labels, such as notes."""
    uncorrected: list[Path] = field(default_factory=list)
    """Output of `classify` that nobody has changed. It labels nothing."""
    corrected: list[Path] = field(default_factory=list)
    """Output of `classify` with changes. All its rows count as checked."""
    blank: list[str] = field(default_factory=list)
    """The rows of spans that have an empty label."""
    classes: Classes = STANDARD

    def left_out_notes(self) -> list[str]:
        """Return what to tell the user about audio that is not used."""
        notes = _listed("Files left out for want of a label", self.unlabelled)
        if self.unsure:
            notes.append(f"Rows and files left out as unsure: {self.unsure:,}")
        if self.crowded:
            notes.append(f"Short spans left out as too close to another class: {self.crowded:,}")
        notes += _listed("Files beside recordings in which no labels were found", self.passed_over)
        notes += _listed(
            "Tables of a model's answers with corrections",
            self.corrected,
            "Every row in them counts as checked, so delete those that you have not heard.",
        )
        return notes + self.missed_labels()

    def missed_labels(self) -> list[str]:
        """Return the notes on labelling that someone did, and that has no effect."""
        return [
            *_listed(
                "Label tables that were not read",
                self.unread,
                f"Name each after its recording or {LABELS_FILE}, or give it as DATA.",
            ),
            *_listed(
                "Label files in a form that cannot be read",
                self.not_understood,
                "Their recordings are left out. Save each as a CSV with the columns start_s, "
                "end_s and label, or move it away if it holds no labels.",
            ),
            *_listed(
                "Tables not used because they are a model's own uncorrected answers",
                self.uncorrected,
                "Correct them first. If every answer is right, remove their margins.",
            ),
            *_listed(
                "Spans that share time with another class",
                self.contradicted,
                "The shared time is left out.",
            ),
            *_listed(
                "Spans left out for an empty label",
                self.blank,
                f"Label them, or say which class an empty label means {setting('labels')}.",
            ),
        ]


def _listed(what: str, items: Sequence[object], advice: str = "") -> list[str]:
    ending = f". {advice}" if advice else ""
    return [f"{what}: {len(items):,}, such as {items[0]}{ending}"] if items else []


def load_labelled(
    data: Sequence[Path],
    *,
    group_by: str | None = None,
    labels: Mapping[str, str] | None = None,
    classes: Classes = STANDARD,
    allow_none: bool = False,
) -> Dataset:
    """Collect the labels of folders, tables and recordings.

    `labels` maps the user's own words to `classes`. A group comes from the column `group_by`, or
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
            f"a class ({', '.join(classes.names)}), put them in folders of those names, add a "
            f"{LABELS_FILE}, or say which class your own words mean {setting('labels')}. "
            f"Training needs no labels if it has a table of taps {setting('taps')}."
        )
    return dataset


class _Collector:
    def __init__(self, vocabulary: Vocabulary, group_column: str) -> None:
        self._vocabulary = vocabulary
        self._group_column = group_column
        self._real_folder: Callable[[Path], Path] = cache(Path.resolve)
        self._companions_in = cache(lambda folder: _companions(next(walk(folder))[1]))
        self._labelled: dict[Path, list[Labelled]] = {}
        self._seen: dict[Path, Path] = {}
        self._unsure: dict[Path, list[Span]] = {}
        self._maybe_tables: list[Path] = []
        self._read: set[Path] = set()
        self._found = Dataset()
        self.columns: set[str] = set()

    def add(self, path: Path) -> None:
        require_existing(path)
        if path.is_dir():
            self._add_folder(path)
        elif is_audio_name(path.name):
            companions = self._companions_in(path.parent).get(path.name, [])
            self._add_recording(path, companions, self._folder_meaning(path.parent))
        else:
            pairs = self._companions_in(path.parent)
            owners = [path.with_name(name) for name, own in pairs.items() if path.name in own]
            for owner in owners:
                self._add_companion(owner, path)
            if self._real(path) not in self._read:
                self._add_table(path, read_annotations(path, self._vocabulary))

    def dataset(self) -> Dataset:
        found = self._found
        unread = [
            path
            for path in self._maybe_tables
            if self._real(path) not in self._read and holds_labels(path, self._vocabulary)
        ]
        mentioned = {part for path in unread for part in _parts(path.stem)}
        by_file: dict[Path, list[Labelled]] = {}
        for real, items in list(self._labelled.items()):
            # `labels/day1.txt` or `day1_anna.txt` may well contradict the name of `day1.wav`.
            if folded(real.stem) in mentioned and all(map(_is_by_name, items)):
                del self._labelled[real]
                continue
            # Spans win over the file's name, also those from another recording's Raven table.
            if any(item.span for item in items):
                items = [item for item in items if not _is_by_name(item)]
            consistent, contradicted = reconcile(items, self._unsure.get(real, []))
            by_file[real] = list(kept_apart(consistent))
            found.contradicted += contradicted
            found.crowded += len(consistent) - len(by_file[real])
        used = self._labelled.keys() | self._unsure.keys()
        return replace(
            found,
            recordings=_with_clips_grouped(by_file),
            unlabelled=[path for real, path in self._seen.items() if real not in used],
            unsure=sum(map(len, self._unsure.values())),
            unread=unread,
            blank=list(dict.fromkeys(found.blank)),
        )

    def _add_folder(self, top: Path) -> None:
        meanings: dict[Path | None, str | None] = {}
        tabled: set[Path] = set()
        for folder, names in walk(top):
            parent = None if folder == top else folder.parent
            meanings[folder] = self._folder_meaning(folder) or meanings.get(parent)
            for table in (folder / name for name in names if name.lower() == LABELS_FILE):
                if self._add_table(table, read_annotations(table, self._vocabulary)):
                    tabled.add(folder)
            if parent in tabled:
                tabled.add(folder)
            self._maybe_tables += [folder / name for name in names if not is_audio_name(name)]
            companions = _companions(names)
            for name in filter(is_audio_name, names):
                if folder in tabled:
                    self._see(folder / name)
                else:
                    self._add_recording(folder / name, companions.get(name, []), meanings[folder])

    def _folder_meaning(self, folder: Path) -> str | None:
        name = self._real_folder(folder).name if folder.name in ("", "..") else folder.name
        return self._vocabulary.meaning(name)

    def _add_recording(self, path: Path, companions: list[str], inherited: str | None) -> None:
        self._see(path)
        has_labels = [self._add_companion(path, path.with_name(name)) for name in companions]
        # A review inside `workers/` holds the very seconds that may be something else.
        if any(has_labels) or is_review_clip(path):
            return
        if meaning := self._vocabulary.meaning_of_start(path.stem) or inherited:
            self._record(Annotation(path, meaning, None, {}, f"{_BY_NAME}{path}"), meaning)

    def _add_companion(self, recording: Path, path: Path) -> bool:
        """Tell whether the file holds labels, read or not, which take the place of the name."""
        annotations = read_annotations_beside(path, recording, self._vocabulary)
        if annotations is not None:
            return self._add_table(path, annotations)
        if not may_hold_labels(path, self._vocabulary):
            self._found.passed_over += [path] * path.name.lower().endswith(COMPANION_SUFFIXES)
            return False
        self._read.add(self._real(path))
        self._found.not_understood.append(path)
        return True

    def _add_table(self, path: Path, annotations: list[Annotation]) -> bool:
        """Tell whether the table counts as labels."""
        is_new = self._real(path) not in self._read
        self._read.add(self._real(path))
        answers = [each.answer for each in annotations if each.answer]
        if answers and len(answers) == len(annotations) and are_uncorrected(answers):
            self._found.uncorrected += [path] * is_new
            return False
        self._found.corrected += [path] * (is_new and bool(answers))
        for annotation in annotations:
            self._see(annotation.path)
            self.columns.update(annotation.columns)
            if meaning := self._vocabulary.meaning(annotation.word):
                self._record(annotation, meaning)
            elif annotation.word:
                raise self._vocabulary.unknown(annotation.word, annotation.where)
            elif annotation.span:
                self._found.blank.append(annotation.where)
        return True

    def _real(self, path: Path) -> Path:
        return self._real_folder(path.parent) / path.name

    def _see(self, path: Path) -> Path:
        real = self._real(path)
        self._seen.setdefault(real, path)
        return real

    def _record(self, row: Annotation, meaning: str) -> None:
        real = self._see(row.path)
        if meaning == UNSURE:
            self._unsure.setdefault(real, []).append(row.span or WHOLE_FILE)
            return
        group = row.columns.get(self._group_column, row.columns.get("group")) or None
        item = Labelled(self._seen[real], meaning, group, row.span, row.columns, row.where)
        self._labelled.setdefault(real, []).append(item)


def _is_by_name(item: Labelled) -> bool:
    return item.where.startswith(_BY_NAME)


def _parts(stem: str) -> set[str]:
    """Return every beginning and end of a name that is made of whole words."""
    stem = folded(stem)
    cuts = [match.start() for match in re.finditer(r"[-_. ]", stem)]
    return {stem, *(stem[:cut] for cut in cuts), *(stem[cut + 1 :] for cut in cuts)}


def _with_clips_grouped(by_file: dict[Path, list[Labelled]]) -> list[Labelled]:
    """Put a reviewed clip into the group of its recording, where that is here too.

    Otherwise one could be tested on after training on the other. A clip's group is its
    recording's path, or its `recording_id`.
    """
    named = {item.group for items in by_file.values() for item in items if item.group}
    sources = {group.rpartition("#")[0] for group in named}
    shared: dict[str | None, str] = {}
    for real, items in by_file.items():
        is_source = real.name in sources and real.is_file()
        names = [real.as_posix(), *([recording_id(real)] if is_source else [])]
        if items and (used := [name for name in names if name in named]):
            shared.update(dict.fromkeys(names, items[0].group or used[0]))
    return [
        replace(item, group=shared[key]) if key in shared else item
        for real, items in by_file.items()
        for item in items
        for key in [item.group or real.as_posix()]
    ]


def _companions(names: list[str]) -> dict[str, list[str]]:
    """Pair recordings with files: `a.wav` with `a.csv`, `a_labels.txt` or `a.Table.1.*.txt`."""
    candidates = [name for name in names if not is_audio_name(name)]
    owners: dict[str, list[str]] = {}
    for name in filter(is_audio_name, names if candidates else ()):
        for key in (name, name.rpartition(".")[0]):
            owners.setdefault(folded(key), []).append(name)
    pairs: dict[str, list[str]] = {}
    for candidate in candidates:
        stem = folded(candidate)
        while stem := stem.rpartition(".")[0]:
            if recordings := owners.get(stem) or owners.get(_LABELS_ENDING.sub("", stem)):
                for recording in recordings:
                    pairs.setdefault(recording, []).append(candidate)
                break
    return pairs
