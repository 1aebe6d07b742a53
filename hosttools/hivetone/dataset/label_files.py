"""Rows of label tables: CSV, Audacity's label files and Raven's selection tables."""

import csv
import os
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from hivetone.audio.finding import is_audio_name
from hivetone.audio.reading import Span, duration_of
from hivetone.errors import InputError
from hivetone.tables import Row, Table, missing_header, parse_table, read_text

_CSV_COLUMNS = ("file", "label")
_STARTS = ["start", "begin", "onset", "from", "start_time", "begin_time", "starttime"]
_STARTS += ["time_start", "t_start", "tmin", "xmin"]
_ENDS = ["end", "stop", "offset", "to", "end_time", "stop_time", "endtime"]
_ENDS += ["time_end", "t_end", "tmax", "xmax"]
_UNITS = ("_s", "_sec", "_secs", "_seconds", "", "_h_mm_ss", "_hh_mm_ss")
_NAMES_A_START = re.compile(r"start|begin|onset|(?<![a-z])from(?![a-z])")
_NAMES_AN_END = re.compile(r"(?<![a-z])(?:end|stop|offset|to(?![a-z])|dur)")
_OTHER_UNIT = re.compile(r"_(?:ms|msec|min|samples?|frames?)$")
_CSV_ALIASES = {
    **dict.fromkeys(("file", "filename", "file_name", "path", "filepath", "file_path"), "file"),
    **dict.fromkeys(("label", "labels", "class"), "label"),
    **{word + unit: "start_s" for unit in _UNITS for word in _STARTS},
    **{word + unit: "end_s" for unit in _UNITS for word in _ENDS},
}
_RAVEN_COLUMNS = ("selection", "start_s", "end_s")
_RAVEN_ALIASES = {
    "begin_time_s": "start_s",
    "end_time_s": "end_s",
    **dict.fromkeys(
        ("annotation", "class", "species", "common_name", "type", "call_type", "tags"), "label"
    ),
}
_TIME = re.compile(r"-?\d[\d.,:\s]*(?:[eE][-+]?\d+)?")
# `classify` writes its margin after the class.
_MARGIN = re.compile(r" \([01]\.\d\d\)$")
_HEAD_CHARACTERS = 4096
_CLOCK = re.compile(r"(\d{1,4}):([0-5]\d):([0-5]\d(?:[.,]\d+)?)")


@dataclass(frozen=True, slots=True)
class Annotation:
    """What one row says, in the user's own words."""

    path: Path
    word: str
    span: Span | None
    columns: Mapping[str, str]
    where: str


def read_annotations(path: Path) -> list[Annotation]:
    """Read a table that names its recordings: a CSV, or Raven's with `Begin File`."""
    text = read_text(path)
    if table := parse_table(path, text, _RAVEN_COLUMNS, _RAVEN_ALIASES):
        return list(_from_raven(table, None))
    table = parse_table(path, text, _CSV_COLUMNS, _CSV_ALIASES)
    if table is None:
        if _audacity_table(path, text):
            raise _names_no_recording(path)
        raise missing_header(path, _CSV_COLUMNS)
    _check_span_columns(table)
    files = _Files(path.parent)
    return [
        _annotation(table, row, files.find(row.cells["file"], table.where(row)), _span(table, row))
        for row in table.rows
    ]


def read_annotations_beside(path: Path, recording: Path) -> list[Annotation] | None:
    """Read Audacity's or Raven's labels for `recording`; None where the text is neither."""
    try:
        text = read_text(path)
    except InputError:
        if holds_labels(path):
            raise
        return None
    if table := parse_table(path, text, _RAVEN_COLUMNS, _RAVEN_ALIASES):
        return list(_from_raven(table, recording))
    if table := _audacity_table(path, text):
        return [_annotation(table, row, recording, _span(table, row)) for row in table.rows]
    return None


def holds_labels(path: Path) -> bool:
    """Tell from its beginning whether a file is a table of labels."""
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        return "label" in path.stem.lower()
    if path.suffix.lower() not in (".txt", ".csv", ".tsv"):
        return False
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            head = "".join(file.readlines(_HEAD_CHARACTERS))
        return bool(
            parse_table(path, head, _RAVEN_COLUMNS, _RAVEN_ALIASES)
            or parse_table(path, head, _CSV_COLUMNS, _CSV_ALIASES)
            or _audacity_table(path, head)
        )
    except (OSError, InputError):
        return False


def _check_span_columns(table: Table) -> None:
    """Refuse spans under headings that are not understood, which would label whole files."""
    if "start_s" in table.columns:
        return
    names = [name for name in table.columns if "date" not in name]
    has_end = any(map(_NAMES_AN_END.search, names))
    for name in filter(_NAMES_A_START.search, names):
        if has_end or _OTHER_UNIT.search(name):
            raise InputError(
                f"{table.path} has the column {name}, and spans are needed in seconds, as start_s "
                "and end_s. Give them so, or rename the column if the rows label whole files."
            )


def _names_no_recording(path: Path) -> InputError:
    return InputError(
        f"{path} does not name its recording. Put it beside the recording, under the same name "
        "but ending in .txt, and give their folder."
    )


def _audacity_table(path: Path, text: str) -> Table | None:
    """Read rows of start, end and label, which a spreadsheet may have saved in its own way."""
    lines = [
        (number, line)
        for number, line in enumerate(text.splitlines(), 1)
        # A row that starts with a backslash holds the frequencies of the label above it.
        if (content := line.strip(' \t;,"')) and not content.startswith(("\\", "# "))
    ]
    for separator in "\t;,":
        rows, strays = [], []
        for number, line in lines:
            # Line by line, since Audacity itself never closes a label's quotation mark.
            cells = next(csv.reader([line.lstrip(separator)[:4096]], delimiter=separator))
            start, end, word, *_ = [cell.strip() for cell in cells] + ["", ""]
            if _TIME.fullmatch(start) and _TIME.fullmatch(end):
                word = _MARGIN.sub("", word)
                rows.append(Row(number, {"start_s": start, "end_s": end, "label": word}))
            # Only a title may stand above the first row.
            elif rows or _TIME.match(start) or _TIME.fullmatch(end):
                strays.append(number)
        words = (row.cells["label"] for row in rows)
        # Without tabs, numbers alone are more likely a recorder's readings than labels.
        if not rows or (separator != "\t" and not any(word[:1].isalpha() for word in words)):
            continue
        if strays:
            raise InputError(
                f"{path}, row {strays[0]} is not a start, an end and a label with tabs between "
                "them. Correct it, or export the labels from Audacity again."
            )
        return Table(path, ("start_s", "end_s", "label"), rows)
    return None


def _from_raven(table: Table, recording: Path | None) -> Iterator[Annotation]:
    if "label" not in table.columns and table.rows:
        raise InputError(
            f"{table.path} has no column of labels. Call that column Annotation, Label or Class."
        )
    files = _Files(table.path.parent)
    lasts_s = cache(duration_of)
    names = [row.cells.get("begin_path") or row.cells.get("begin_file") for row in table.rows]
    several = len(set(names)) > 1
    if recording and not several and names and names[0]:
        # A table of a file sequence is named after its first file, and may select in another.
        other = files.beside(names[0])
        several = other is not None and folded(other.stem) != folded(recording.stem)
    for row, name in zip(table.rows, names, strict=True):
        if recording and not several:
            path = recording
        elif name:
            path = files.find(name, table.where(row))
        else:
            raise _names_no_recording(table.path)
        span = _span(table, row)
        # In a table of several files, times run on from one file to the next.
        if span and row.cells.get("file_offset_s"):
            offset = _seconds(table, row, "file_offset_s")
            end_s = round(offset + span.end_s - span.start_s, 9)
            # So can one selection. Its part in the file where it begins is used.
            span = Span(offset, max(offset, min(end_s, lasts_s(path))))
        elif several:
            raise InputError(
                f"{table.where(row)}: the table covers several files and lacks File Offset (s). "
                "Add that measurement in Raven and save the table again."
            )
        yield _annotation(table, row, path, span)


def _annotation(table: Table, row: Row, path: Path, span: Span | None) -> Annotation:
    own = ("file", "label", "start_s", "end_s")
    columns = {name: cell for name, cell in row.cells.items() if name not in own}
    return Annotation(path, row.cells["label"], span, columns, table.where(row))


def _span(table: Table, row: Row) -> Span | None:
    given = [bool(row.cells.get(column)) for column in ("start_s", "end_s")]
    if not any(given):
        return None
    if not all(given):
        raise InputError(
            f"{table.where(row)} has only one of start_s and end_s. Give both, or neither for the "
            "whole file. A column that holds something else needs another name."
        )
    span = Span(_seconds(table, row, "start_s"), _seconds(table, row, "end_s"))
    if not 0 <= span.start_s <= span.end_s:
        raise InputError(
            f"{table.where(row)} runs from {span.start_s:g} to {span.end_s:g} s. A span must start "
            "at 0 or later, and end after it starts."
        )
    return span


def _seconds(table: Table, row: Row, column: str) -> float:
    if clock := _CLOCK.fullmatch(row.cells[column]):
        return int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3].replace(",", "."))
    return table.number(row, column)


def folded(name: str) -> str:
    """Return a file's name as Windows and macOS compare it."""
    return unicodedata.normalize("NFC", name).casefold()


class _Files:
    """Finds the files of a table that may have been written on another computer."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._listings: dict[Path, dict[str, list[str]]] = {}
        self._found: dict[str, Path] = {}
        self._written_as: dict[Path, str] = {}

    def find(self, name: str, where: str) -> Path:
        if name not in self._found:
            self._found[name] = self._search(name, where)
        return self._found[name]

    def beside(self, name: str) -> Path | None:
        """Return the file of the table's own folder that has the last part of `name`."""
        return self._follow([name.replace("\\", "/").rpartition("/")[2]])

    def _search(self, name: str, where: str) -> Path:
        if not name:
            raise InputError(f"{where} names no file. Add the file's name, or remove the row.")
        portable = name.replace("\\", "/")
        parts = [part for part in portable.split("/") if part not in ("", ".")]
        is_absolute = re.match(r"/|[A-Za-z]:/", portable)
        # macOS opens a file under any case or form of accents. The listing gives it one name.
        if not is_absolute and (found := self._follow(parts)):
            return found
        if os.path.isfile(path := self._folder / portable):  # noqa: PTH113 (no error on long names)
            return path
        # Of another computer's absolute path, only some end can match what is here.
        for first in range(len(parts) if is_absolute else 0):
            if found := self._follow(parts[first:]):
                # Two cards' REC001.WAV must not both be taken for the one that is here.
                if self._written_as.setdefault(found, folded(portable)) != folded(portable):
                    break
                return found
        # `classify` names files as they were given to it, from the working folder.
        if len(parts) > 1 and os.path.isfile(portable):  # noqa: PTH113
            return Path(portable)
        raise InputError(
            f"{where}: there is no file {name}. Paths start from {self._folder}, the table's "
            "folder. Correct the row or remove it."
        )

    def _follow(self, parts: list[str]) -> Path | None:
        path = self._folder
        for part in parts:
            if path not in self._listings:
                listing = self._listings[path] = {"..": [".."]}
                for entry in path.iterdir() if path.is_dir() else ():
                    listing.setdefault(folded(entry.name), []).append(entry.name)
                    if is_audio_name(entry.name):
                        listing.setdefault(folded(entry.stem), []).append(entry.name)
            matches = self._listings[path].get(folded(part), [])
            if len(matches) != 1 and part not in matches:
                return None
            path /= part if part in matches else matches[0]
        return path if path.is_file() else None
