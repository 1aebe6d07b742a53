"""What people and other tools call the columns of a table of labels."""

import re
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from hivetone.errors import InputError, setting
from hivetone.tables import Row, Table, parse_table

# Where a table has several of these, the first wins: a person's word comes before a program's.
_LABELS = """label labels manual_id annotation class class_name event_label species common_name type
    call_type sound_type tags tag category species_name scientific_name auto_id top1match"""
_FILES = """file filename file_name path filepath file_path begin_path begin_file in_file
    audio_file audio_filename audio_path sound_file sound_files wav_file wav fname recording
    audiofilename recording_id input"""
_STARTS = """start begin onset from start_time begin_time starttime time_start t_start tmin time_min
    xmin time_from start_offset"""
_ENDS = """end stop offset to end_time stop_time endtime time_end t_end tmax time_max xmax time_to
    end_offset"""
_DURATIONS = "duration length delta_time dur"
_UNITS = ("_s", "_sec", "_secs", "_seconds", "", "_h_mm_ss", "_hh_mm_ss")

NAME_ALIASES = dict.fromkeys(_FILES.split(), "file") | dict.fromkeys(_LABELS.split(), "label")
_ALIASES = NAME_ALIASES | {
    word + unit: name
    for name, words in (("start_s", _STARTS), ("end_s", _ENDS), ("duration_s", _DURATIONS))
    for unit in _UNITS
    for word in words.split()
}
_NAMES_A_START = re.compile(r"start|begin|onset|(?<![a-z])from(?![a-z])")
_NAMES_AN_END = re.compile(r"(?<![a-z])(?:end|stop|offset|to(?![a-z])|dur)")
_OTHER_UNIT = re.compile(r"_(?:ms|msec|min|samples?|frames?)$")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_BEFORE_A_DURATION = ("time", "position", "pos", "t")


def parse_label_table(path: Path, text: str) -> Table | None:
    """Return a table whose columns go by hivetone's names, or None if it has no such header."""
    for required in (
        ("selection", "start_s", "end_s"),
        ("file", "label"),
        ("label", "start_s"),
        ("label", "end_s", "duration_s"),
    ):
        if table := parse_table(path, text, required, _ALIASES):
            return _with_offset_as_start(table)
    return None


def check_columns(table: Table) -> None:
    """Refuse times under headings that are not understood, which would label whole files."""
    if "label" not in table.columns and table.rows:
        raise InputError(
            f"{table.path} has no column of labels. Call that column Annotation, Label or Class."
        )
    if "start_s" in table.columns:
        return
    if "tap_s" in table.columns:
        raise InputError(
            f"{table.path} holds taps, which mark moments and not whole files. Give it to "
            f"training as taps {setting('taps')}."
        )
    names = [name for name in table.columns if "date" not in name]
    has_end = any(map(_NAMES_AN_END.search, names))
    unknown = _unknown_start(table)
    for name in names:
        is_start = _NAMES_A_START.search(name) and (has_end or _OTHER_UNIT.search(name))
        if is_start or name in (unknown, "time_s", "time_sec", "time_ms", "offset_ms"):
            raise InputError(
                f"{table.path} has the column {name}, and spans are needed in seconds, as start_s "
                "and end_s. Give them so, or rename the column if the rows label whole files."
            )


def _unknown_start(table: Table) -> str | None:
    """Find a column that holds the starts of spans, from its cells where its heading is strange."""
    if "file" not in table.columns:
        return None
    files = len({row.cells["file"] for row in table.rows})
    for pair in pairwise(table.columns):
        rows = [[row.cells[name] for name in ("file", *pair)] for row in table.rows]
        if not rows or not all(_NUMBER.fullmatch(cell) for row in rows for cell in row[1:]):
            continue
        is_named = pair in (("t0", "t1"), ("t1", "t2")) or (
            pair[0] in _BEFORE_A_DURATION
            and pair[1] == "duration_s"
            and not all(start.isdigit() for _, start, _ in rows)
        )
        # What describes a whole file would not change between two rows of that file.
        varies = all(len({(row[0], row[index]) for row in rows}) > files for index in (1, 2))
        if is_named or varies:
            return pair[0]
    return None


def _with_offset_as_start(table: Table) -> Table:
    """An offset is the end where a table has an onset, and the start where it has a duration."""
    if "start_s" in table.columns or not {"end_s", "duration_s"} <= set(table.columns):
        return table
    if not any("offset" in heading.casefold() for heading in table.headings):
        return table
    renamed = {"end_s": "start_s"}
    return replace(
        table,
        columns=tuple(renamed.get(name, name) for name in table.columns),
        rows=[
            Row(row.line, {renamed.get(name, name): cell for name, cell in row.cells.items()})
            for row in table.rows
        ],
    )
