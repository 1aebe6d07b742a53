"""Taps: the moments at which somebody who watched the entrance saw a drone."""

import math
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from hivetone.audio.finding import find_audio
from hivetone.audio.reading import duration_of
from hivetone.dataset.class_names import UNSURE, Vocabulary
from hivetone.dataset.file_names import FileFinder, folded
from hivetone.dataset.headings import NAME_ALIASES
from hivetone.dataset.label_files import seconds_in
from hivetone.errors import InputError
from hivetone.model.classes import STANDARD, Classes
from hivetone.paths import StrPath, StrPaths, as_paths
from hivetone.tables import Row, Table, append_rows, read_table, remove_rows

TAPS_FILE = "taps.csv"
COLUMNS = ("file", "label", "tap_s")

_ALIASES = NAME_ALIASES | dict.fromkeys(
    ("tap_s", "tap", "tap_sec", "tap_seconds", "tap_time", "tap_time_s", "time_s"), "tap_s"
)
# A tap comes after the sight, so one for a file's last second can lie past its end.
_LATEST_AFTER_END_S = 3.0


@dataclass(frozen=True, slots=True)
class Tap:
    path: Path
    label: str
    tap_s: float
    """Seconds from the start of the recording. It can be a little more than the recording lasts."""


def read_taps(
    table: StrPath,
    data: StrPaths = (),
    *,
    labels: Mapping[str, str] | None = None,
    classes: Classes = STANDARD,
) -> list[Tap]:
    """Return each tap once, in order of file and time, without those marked `unsure`.

    A file is looked for from the table's folder, then from the folders of `data`, and then as the
    one recording in `data` whose path ends so. Its path is spelled as `find_audio(data)` spells
    it, if it is one of those.
    """
    found = read_table(Path(table), COLUMNS, _ALIASES)
    vocabulary = Vocabulary(labels, classes)
    given = as_paths(data)
    spelled = {path.resolve(): path for path in find_audio(given)} if given else {}
    folders = [found.path.parent, *(path if path.is_dir() else path.parent for path in given)]
    finders = [FileFinder(folder) for folder in dict.fromkeys(folders)]
    lasts_s = cache(duration_of)
    known: dict[str, Path] = {}

    def locate(name: str, where: str) -> Path:
        for finder in finders:
            with suppress(InputError):
                return finder.find(name, where)
        ending = "/" + folded(name.replace("\\", "/")).lstrip("./")
        matches = [path for path in spelled if folded(path.as_posix()).endswith(ending)]
        if len(matches) == 1:
            return matches[0]
        return finders[0].find(name, where)

    taps = set()
    for row in found.rows:
        where, name, word = found.where(row), row.cells["file"], row.cells["label"]
        if (label := vocabulary.meaning(word)) is None:
            raise vocabulary.unknown(word, where)
        if name not in known:
            path = locate(name, where)
            known[name] = spelled.setdefault(path.resolve(), path)
        tap = Tap(known[name], label, seconds_in(found, row, "tap_s"))
        _check_time(tap, lasts_s(tap.path), where)
        if label != UNSURE:
            taps.add(tap)
    return sorted(taps, key=lambda tap: (tap.path, tap.tap_s, tap.label))


def add_tap(table: StrPath, recording: StrPath, tap_s: float, label: str = "drone") -> Tap:
    """Note one tap, `tap_s` seconds into a recording or video. Any thread may call this."""
    tap = Tap(Path(recording), label, tap_s)
    if not tap.path.is_file():
        raise InputError(f"There is no recording at {tap.path}. Check the path.")
    _check_time(tap, duration_of(tap.path), "A tap")
    append_taps(Path(table), [tap])
    return tap


def remove_tap(table: StrPath, recording: StrPath, tap_s: float) -> None:
    """Take back a tap that `add_tap` noted."""
    path = Path(table)
    files = FileFinder(path.parent)

    def is_that_tap(found: Table, row: Row) -> bool:
        return seconds_in(found, row, "tap_s") == tap_s and files.find(
            row.cells["file"], found.where(row)
        ).samefile(recording)

    remove_rows(path, is_that_tap, COLUMNS, _ALIASES)


def append_taps(table: Path, taps: list[Tap]) -> None:
    """Add rows that name their files from the table's folder, so that the two can move together."""
    folder = table.parent.resolve()
    rows: list[dict[str, str | float]] = []
    for tap in taps:
        path = tap.path.parent.resolve() / tap.path.name
        # On Windows, no relative path leads to another drive.
        with suppress(ValueError):
            path = Path(os.path.relpath(path, folder))
        rows.append({"file": path.as_posix(), "label": tap.label, "tap_s": round(tap.tap_s, 2)})
    append_rows(table, rows, COLUMNS, _ALIASES)


def _check_time(tap: Tap, duration_s: float, where: str) -> None:
    if not (math.isfinite(tap.tap_s) and 0 <= tap.tap_s <= duration_s + _LATEST_AFTER_END_S):
        raise InputError(
            f"{where} is at {tap.tap_s:g} s, and {tap.path.name} lasts {duration_s:g} s. Give "
            "seconds from the file's start."
        )
