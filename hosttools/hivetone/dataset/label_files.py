"""Rows of label files: tables with headings, and the bare rows of Audacity and `.lab` files."""

import csv
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from hivetone.audio.reading import Span, duration_of
from hivetone.dataset.class_names import Vocabulary
from hivetone.dataset.file_names import FileFinder, folded
from hivetone.dataset.headings import check_columns, parse_label_table
from hivetone.dataset.own_answers import Answer
from hivetone.errors import InputError
from hivetone.tables import Row, Table, column_name, missing_header, plain_cell, read_text

# Files with these endings exist to hold labels, whether or not they can be read.
_LABEL_SUFFIXES = (".lab", ".label", ".labels", ".ann", ".textgrid", ".svl", ".eaf", ".jams")

_SHEET_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers")
_TABLE_SUFFIXES = (".txt", ".csv", ".tsv", ".tab", ".dat")
_DOCUMENT_SUFFIXES = (".json", ".jsonl", ".xml", ".yaml", ".yml", ".data", ".srt", ".vtt", ".cue")
COMPANION_SUFFIXES = _LABEL_SUFFIXES + _SHEET_SUFFIXES + _TABLE_SUFFIXES + _DOCUMENT_SUFFIXES
"""The endings of files that may label the recording that they are named after."""

_TIME = re.compile(r"-?\d[\d.,:\s]*(?:[eE][-+]?\d+)?")
# 1:30 could be hours and minutes, so a time without hours needs a fraction.
_CLOCK = re.compile(r"(?:(\d{1,4}):|(?=.*[.,]))([0-5]?\d):([0-5]\d(?:[.,]\d+)?)")
# `classify` writes its margin after the class.
_WITH_MARGIN = re.compile(r"(.*) \(([01]\.\d\d)\)")
_SPEAKS_OF_LABELS = re.compile(r"(?i)label|annotat|species|\bclass\b")
_HEADS_SPANS = re.compile(r"(?i)(?:start|begin|onset)[^,;\t]*[,;\t]\W*(?:end|stop|offset|dur)")
_TWO_NUMBERS = re.compile(r"(?<![\w.])\d[\d.]*[\s,;]+\d[\d.]*(?![\w.])")
_HEAD_CHARACTERS = 4096


@dataclass(frozen=True, slots=True)
class Annotation:
    """What one row says, in the user's own words."""

    path: Path
    word: str
    span: Span | None
    columns: Mapping[str, str]
    where: str
    answer: Answer | None = None
    """Set where the row has the form in which `classify` writes."""


def read_annotations(path: Path, vocabulary: Vocabulary) -> list[Annotation]:
    """Read a table that names its recordings."""
    text = read_text(path)
    if table := parse_label_table(path, text):
        return list(_annotations(table, None, vocabulary))
    if _bare_rows(path, text, vocabulary):
        raise _names_no_recording(path)
    raise missing_header(path, ("file", "label"))


def read_annotations_beside(
    path: Path, recording: Path, vocabulary: Vocabulary
) -> list[Annotation] | None:
    """Read the labels for `recording`; None where the file is in no form that is known."""
    if not path.name.lower().endswith(_TABLE_SUFFIXES + _LABEL_SUFFIXES):
        return None
    try:
        text = read_text(path)
    except InputError:
        if holds_labels(path, vocabulary):
            raise
        return None
    table = parse_label_table(path, text) or _bare_rows(path, text, vocabulary)
    if table is None or "tap_s" in table.columns:
        return None
    return list(_annotations(table, recording, vocabulary))


def holds_labels(path: Path, vocabulary: Vocabulary) -> bool:
    """Tell from its ending or its beginning whether a file anywhere is a table of labels."""
    suffix = path.suffix.lower()
    if suffix in _SHEET_SUFFIXES:
        return "label" in path.stem.lower()
    if suffix not in _TABLE_SUFFIXES:
        return suffix in _LABEL_SUFFIXES
    try:
        head = _head(path)
        table = parse_label_table(path, head) or _bare_rows(path, head, vocabulary)
    except InputError:
        return False
    return table is not None and "tap_s" not in table.columns


def may_hold_labels(path: Path, vocabulary: Vocabulary) -> bool:
    """Tell a companion file that could not be read from mere notes or a recorder's readings."""
    suffix = path.suffix.lower()
    if suffix in _LABEL_SUFFIXES + _SHEET_SUFFIXES:
        return True
    if suffix not in COMPANION_SUFFIXES:
        rows = filter(_TWO_NUMBERS.search, _head(path).partition("\0")[0].splitlines())
        return any(vocabulary.occurs_in(row.replace(path.stem, "")) for row in rows)
    head = _head(path).replace("\0", "")
    if vocabulary.meaning(head):
        return True
    if suffix in _DOCUMENT_SUFFIXES:
        return vocabulary.occurs_in(head) or _SPEAKS_OF_LABELS.search(head) is not None
    header = head.lstrip().partition("\n")[0]
    if _SPEAKS_OF_LABELS.search(header) or _HEADS_SPANS.search(header):
        return True
    # A row of labels has a time and few words. A sentence of notes has more.
    return any(
        re.search(r"\d", line)
        and len(re.findall(r"[^\W\d_]{2,}", line)) <= 2
        and vocabulary.occurs_in(line)
        for line in head.splitlines()
    )


def seconds_in(table: Table, row: Row, column: str) -> float:
    if clock := _CLOCK.fullmatch(row.cells[column]):
        return int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + float(clock[3].replace(",", "."))
    if re.fullmatch(r"\d\d?:[0-5]\d", cell := row.cells[column]):
        raise InputError(
            f"{table.where(row)}: {column} is {cell!r}, which could be minutes and seconds, or "
            f"hours and minutes. Give seconds from the file's start, or write it as 0:{cell:0>5}."
        )
    return table.number(row, column)


def _head(path: Path) -> str:
    if not path.is_file():
        return ""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            head = file.read(_HEAD_CHARACTERS)
            return head + file.readline(_HEAD_CHARACTERS)
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}). Check it.") from None


def _names_no_recording(path: Path) -> InputError:
    return InputError(
        f"{path} does not name its recording. Add a column called file, or put the table beside "
        "the recording, under the same name but for the ending, and give their folder."
    )


def _bare_rows(path: Path, text: str, vocabulary: Vocabulary) -> Table | None:
    """Read rows of start, end and label, which a spreadsheet may have saved in its own way."""
    lines = [
        (number, line)
        for number, line in enumerate(text.splitlines(), 1)
        # In Audacity, a row that starts with a backslash holds the frequencies of the one above.
        # A `.lab` file may begin with its own name, and end with a full stop.
        if (content := line.strip(' \t;,"')) not in ("", ".", path.stem)
        and not content.startswith(("\\", "# "))
    ]
    for separator in "\t;, ":
        rows, strays = [], []
        for number, line in lines:
            # Line by line, since Audacity itself never closes a label's quotation mark.
            cells = next(csv.reader([line.lstrip(separator)[:4096]], delimiter=separator))
            if separator == " ":
                cells = line.split(maxsplit=2)
            start, end, word, *_ = [cell.strip() for cell in cells] + ["", ""]
            if _TIME.fullmatch(start) and _TIME.fullmatch(end):
                with_margin = _WITH_MARGIN.fullmatch(word)
                word, margin = with_margin.groups() if with_margin else (word, "")
                word = plain_cell(word)
                named = {"start_s": start, "end_s": end, "label": word, "margin": margin}
                rows.append(Row(number, named))
            # Only a title may stand above the first row.
            elif rows or _TIME.match(start) or _TIME.fullmatch(end):
                strays.append(number)
        words = {row.cells["label"] for row in rows}
        # Without tabs, numbers are more likely a recorder's readings or notes than labels.
        if separator == " " and path.suffix.lower() not in _LABEL_SUFFIXES:
            words = set(filter(vocabulary.meaning, words))
        if not rows or (separator != "\t" and not any(word[:1].isalpha() for word in words)):
            continue
        if strays:
            raise InputError(
                f"{path}, row {strays[0]} is not a start, an end and a label with tabs between "
                "them. Correct it, or export the labels again."
            )
        return Table(path, ("start_s", "end_s", "label", "margin"), rows)
    return None


def _annotations(
    table: Table, recording: Path | None, vocabulary: Vocabulary
) -> Iterator[Annotation]:
    """`recording` is the one that the table is named after, if there is one."""
    check_columns(table)
    files = FileFinder(table.path.parent)
    lasts_s = cache(duration_of)
    names = [_file_names(row) for row in table.rows]
    is_raven = {"selection", "begin_time_s"} <= set(map(column_name, table.headings))
    several = len({each[0] for each in names}) > 1
    if recording and not several and names and names[0][0]:
        # A table of a file sequence is named after its first file, and may select in another.
        other = files.beside(names[0][0])
        several = other is not None and folded(other.stem) != folded(recording.stem)
    for row, ways in zip(table.rows, names, strict=True):
        if recording and not several:
            path = recording
        elif "file" in table.columns:
            path = files.first_of(ways, table.where(row))
        else:
            raise _names_no_recording(table.path)
        span = _span(table, row)
        # In Raven's table of several files, times run on from one file to the next.
        if span and row.cells.get("file_offset_s"):
            offset = seconds_in(table, row, "file_offset_s")
            end_s = round(offset + span.end_s - span.start_s, 9)
            # So can one selection. Its part in the file where it begins is used.
            span = Span(offset, max(offset, min(end_s, lasts_s(path))))
        elif several and is_raven:
            raise InputError(
                f"{table.where(row)}: the table covers several files and lacks File Offset (s). "
                "Add that measurement in Raven and save the table again."
            )
        own = ("file", "label", "start_s", "end_s")
        columns = {name: cell for name, cell in row.cells.items() if name not in own}
        answer = _answer(table, row, path, span) if span else None
        yield Annotation(path, row.cells["label"], span, columns, table.where(row), answer)


def _file_names(row: Row) -> list[str]:
    """Return the ways to read a row's file. Kaleidoscope splits a path over three columns."""
    name = row.cells.get("file") or row.cells.get("begin_file", "")
    if not name or "folder" not in row.cells:
        return [name]
    inner = "/".join(filter(None, (row.cells["folder"], name)))
    if "duration_s" not in row.cells:
        return [inner, name]
    whole = [f"{row.cells['indir']}/{inner}"] if row.cells.get("indir") else []
    # The table may lie in the very folder that it names.
    return [inner, *whole, f"/{inner}"]


def _span(table: Table, row: Row) -> Span | None:
    ending = "end_s" if "end_s" in table.columns or "start_s" not in table.columns else "duration_s"
    given = [bool(row.cells.get(column)) for column in ("start_s", ending)]
    if not any(given):
        return None
    if not all(given):
        raise InputError(
            f"{table.where(row)} has only one of start_s and end_s. Give both, or neither for the "
            "whole file. A column that holds something else needs another name."
        )
    start_s, end_s = seconds_in(table, row, "start_s"), seconds_in(table, row, ending)
    span = Span(start_s, end_s if ending == "end_s" else round(start_s + end_s, 9))
    if not 0 <= span.start_s <= span.end_s:
        raise InputError(
            f"{table.where(row)} runs from {span.start_s:g} to {span.end_s:g} s. A span must start "
            "at 0 or later, and end after it starts."
        )
    return span


def _answer(table: Table, row: Row, path: Path, span: Span) -> Answer | None:
    cells = row.cells
    if not cells.get("margin") or not ("error_ratio" in cells or not table.headings):
        return None
    try:
        # These columns lie between 0 and a few hundred, so a comma in them is a decimal mark.
        numbers = {
            name: float(cell.replace(",", "."))
            for name, cell in cells.items()
            if cell and (name in ("margin", "error_ratio") or name.startswith("score_"))
        }
    except ValueError:
        return None
    scores = {name: score for name, score in numbers.items() if name.startswith("score_")}
    if (own := column_name(f"score_{cells['label']}")) in scores:
        scores[cells["label"]] = scores.pop(own)
    return Answer(path, span, cells["label"], numbers["margin"], scores, numbers.get("error_ratio"))
