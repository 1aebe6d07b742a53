"""A beekeeper's diary: a table of inspections, queen cells and swarms, as people type them."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from enum import StrEnum
from pathlib import Path
from typing import Final

from hivetone.errors import InputError, did_you_mean
from hivetone.files import locked
from hivetone.paths import StrPath
from hivetone.season.dates import NUMERIC_DATE, day_comes_first, parse_time
from hivetone.season.logs.columns import plain_name
from hivetone.tables import Row, Table, append_rows, read_table

COLUMNS: Final = ("date", "hive", "event", "note")
MAX_DIARY_ROWS: Final = 100_000

_ALIASES = {
    "day": "date",
    "colony": "hive",
    "hive_name": "hive",
    "what": "event",
    "events": "event",
    "notes": "note",
    "comment": "note",
    "comments": "note",
    "remarks": "note",
}
_EVERY_HIVE = ("all", "all hives", "every hive", "apiary", "*")
_READ = 2000
"""Characters of a cell that are searched for a finding."""
_SPREADSHEET_EPOCH = date(1899, 12, 30)


class Finding(StrEnum):
    NO_CELLS = "no_cells"
    QUEEN_CELLS = "queen_cells"
    SWARM = "swarm"
    OTHER = "other"
    """Shown on the plots, and not scored."""


_CLAUSES = re.compile(r"[,;.:()\n]| - | but | and | so |(?<=found) (?=will)|(?<=cells) (?=will)")
_CELLS = re.compile(
    r"\b(?:(?:queen|swarm|q)[ -]?)?cells?\b|\bq/?c'?s?\b"
    r"|\b(?:charged|occupied) (?:queen )?cups?\b|\bcups? with (?:an? )?(?:egg|larva|jelly)"
)
_OTHER_CELLS = re.compile(
    r"\b(?:drone|brood|worker|honey|pollen|nectar|(?:eggs|larvae|pollen|honey) in(?: the)?) cells?"
)
_SWARM = re.compile(r"\b(?:after)?swarm(?:ed|ing|s)?\b")
# Words that make "swarm" something else than this hive having swarmed.
_NOT_ITS_SWARM = re.compile(
    r"swarm\w*[ -]?(?:cells?|control|prevention|prep|traps?|checks?|inspection|box|season|lure)"
    r"|\b(?:artificial|shook|hived|installed|bought|added|prevent\w*|prepar\w*|signs?)\b"
)
_NEGATED_BEFORE = re.compile(
    r"(?:\b(?:no|not|nor|zero|0|without|never|free of)|n't|\bdidnt)(?:[ /][^\W\d]+){0,3}[ /-]$"
)
_NEGATED_AFTER = re.compile(
    r"[ =-]*(?:(?:no|none|nil|0|absent|not)(?: seen| found| present| yet)?) *$"
)
_NOT_YET = re.compile(
    r"\?|\b(?:(?:look|check|watch|inspect)\w* (?:\w+ )?for|next|might|maybe|will|expect\w*|if|soon"
    r"|about to|may (?:have|be|swarm))\b"
)
_LOOKED = re.compile(r"\b(?:inspect\w*|look(?:ed)?|check(?:ed)?|opened|examined)\b")
_NOT_THE_COMBS = re.compile(r"batter|sensor|microphone|weigh|mite|varroa|feeder|entrance|outside")
_NOT_LOOKED = re.compile(
    r"(?:\b(?:no|not|to|next|skipped|missed)|n't) (?:inspect|look|check|open|examin)"
    r"|\b(?:due|planned|skipped|postponed|cancell?ed)\b"
)
# An answer belongs to the words before it, as in "cells: none" and "checked for cells, found 3".
_ANSWER = re.compile(r" ?[,:?-] *(?=(?:no|none|nil|0)(?: seen| found)? *(?:$|[,;.]))")
_FOUND_SOME = re.compile(r"\bfor ((?:\w+ )?cells)\W+(?:and )?(?=found (?!no|0)|yes|[1-9])")
_ALL_WELL = re.compile(r"\b(?:ok|okay|fine|clear|normal|nothing|all good|all well)\b")


@dataclass(frozen=True)
class DiaryEntry:
    date: date
    hive: str
    event: str
    note: str
    finding: Finding
    line: int

    @property
    def text(self) -> str:
        return ": ".join(filter(None, (self.event, self.note)))


def finding_of(event: str, note: str = "") -> Finding:
    """Say what was found. The note counts only where the event is a plain inspection or visit."""
    event, note = _plain(event), _plain(note)
    answers = _NEGATED_AFTER.match(note) or _FOUND_SOME.search(f"{event}: {note}")
    if found := _stated(f"{event}: {note}" if answers else event):
        return found
    said = event or note
    looked = _ALL_WELL.fullmatch(said) or (
        _LOOKED.search(said) and not _NOT_THE_COMBS.search(said) and not _NOT_LOOKED.search(said)
    )
    found = _stated(note) if looked or event in ("", "visit", "visited", "note") else None
    return found or (Finding.NO_CELLS if looked else Finding.OTHER)


def _plain(text: str) -> str:
    """Phones and spreadsheets curl apostrophes and lengthen dashes."""
    text = text[:_READ].casefold().replace("\u2019", "'")
    text = re.sub(r" ?[\u2013\u2014] ?", " - ", text)
    return _OTHER_CELLS.sub("comb", re.sub(r"[\s_]+|(?<=\d)(?=q)", " ", text))


def _stated(text: str) -> Finding | None:
    found = set()
    for clause in _CLAUSES.split(_FOUND_SOME.sub(r", \1 ", _ANSWER.sub(" ", text))):
        swarm = None if _NOT_ITS_SWARM.search(clause) else _SWARM.search(clause)
        for finding, words in (
            (Finding.SWARM, swarm),
            (Finding.QUEEN_CELLS, _CELLS.search(clause)),
        ):
            if not words:
                continue
            before, after = (
                clause[max(0, words.start() - 80) : words.start()],
                clause[words.end() :],
            )
            if _NEGATED_BEFORE.search(before) or _NEGATED_AFTER.match(after):
                found.add(Finding.NO_CELLS if finding == Finding.QUEEN_CELLS else None)
            elif not _NOT_YET.search(clause):
                found.add(finding)
        if re.search(r"\bno signs? of swarm", clause):
            found.add(Finding.NO_CELLS)
    by_weight = (Finding.SWARM, Finding.QUEEN_CELLS, Finding.NO_CELLS)
    return next((finding for finding in by_weight if finding in found), None)


def read_diary(diary: StrPath, year: int | None = None) -> list[DiaryEntry]:
    """Return the entries in the order of time. `year` is for dates that are written without one."""
    table = read_table(Path(diary), COLUMNS[:3], _ALIASES)
    if len(table.rows) > MAX_DIARY_ROWS:
        raise InputError(f"{diary} has over {MAX_DIARY_ROWS:,} rows. Keep a diary for each year.")
    day_first = day_comes_first(row.cells["date"] for row in table.rows)
    dates: dict[str, date] = {}
    entries = []
    for row in table.rows:
        when, hive, event, note = (row.cells.get(name, "") for name in COLUMNS)
        if not (event or note):
            continue
        if when not in dates:
            dates[when] = _date(table, row, day_first, year)
        finding = finding_of(event, note)
        entries.append(DiaryEntry(dates[when], plain_name(hive), event, note, finding, row.line))
    return sorted(entries, key=lambda entry: entry.date)


def _date(table: Table, row: Row, day_first: bool | None, year: int | None) -> date:
    text = row.cells["date"]
    problem = "which is no day of the calendar, or lacks its year"
    if re.fullmatch(r"[3-6]\d{4}", text):
        return _SPREADSHEET_EPOCH + timedelta(int(text))
    if day_first is None and re.match(NUMERIC_DATE, text):
        problem = "and the diary does not show whether the day or the month comes first"
    else:
        # Without a year, "14.5." would be read as a number.
        spelled = re.sub(r"^(\d\d?)\.(\d\d?)\.?$", r"\1/\2", text)
        time = parse_time(spelled, bool(day_first), year)
        if time and 2000 <= time.year <= 2105:
            return time.date()
    raise InputError(
        f"{table.where(row)}: the date is {text[:60]!r}, {problem}. Write it like 2027-05-14."
    )


def add_to_diary(diary: StrPath, day: date, hive: str, event: str, note: str = "") -> None:
    """Append one entry, or start the diary with it. Nothing else in the file changes."""
    if not (hive.strip() and event.strip()):
        raise InputError("A diary entry needs a hive and an event, such as 'looked, no cells'.")
    if not 2000 <= day.year <= 2105:
        raise InputError(f"The date {day} is not from 2000 to 2105. Correct it.")
    path = Path(diary)
    cells = (f"{day:%Y-%m-%d}", hive, event, note)
    row = {name: " ".join(cell.split()) for name, cell in zip(COLUMNS, cells, strict=True)}
    with locked(path):
        if not path.is_file() or not path.stat().st_size:
            append_rows(path, [row], COLUMNS, _ALIASES)
            return
        if note and "note" not in read_table(path, COLUMNS[:3], _ALIASES).columns:
            row["event"] += f"; {row['note']}"
        append_rows(path, [row], COLUMNS[:3], _ALIASES)


def by_hive(
    diary: Path, entries: Iterable[DiaryEntry], hives: Collection[str]
) -> tuple[dict[str, list[DiaryEntry]], list[str]]:
    """Share the entries out among the log's hives. Also return a note on each unknown name."""
    spellings: dict[str, list[str]] = {}
    for name in hives:
        spellings.setdefault(_loosely(name), []).append(name)

    def named(text: str) -> list[str]:
        if text in hives:
            return [text]
        found = spellings.get(_loosely(text), [])
        return found if len(found) == 1 else []

    shared: dict[str, list[DiaryEntry]] = {name: [] for name in hives}
    notes: dict[str, str] = {}
    for entry in entries:
        if named(entry.hive):
            parts = [entry.hive]
        elif entry.hive.casefold() in _EVERY_HIVE or not entry.hive:
            if not entry.hive and len(hives) > 1 and entry.finding != Finding.OTHER:
                raise InputError(
                    f"{diary}, row {entry.line} names no hive. Fill it in, or write 'all'."
                )
            parts = list(hives)
        else:
            parts = [part.strip() for part in re.split(r"[,;&+/]| and ", entry.hive)]
        for part in dict.fromkeys(parts):
            for name in named(part):
                shared[name].append(entry)
            if not named(part) and part not in notes:
                notes[part] = (
                    f"{diary.name}, row {entry.line}: the log has no hive {part!r}, so its "
                    f"entries are left out.{did_you_mean(part, hives) if len(notes) < 20 else ''}"
                )
    return shared, list(notes.values())


def _loosely(name: str) -> str:
    """Make "Hive #03", "hive3" and "3" the same."""
    words = re.findall(r"[^\W\d_]+|\d+", name.casefold())
    kept = [word.lstrip("0") or "0" for word in words if word not in ("hive", "colony", "no")]
    return " ".join(kept) or name.casefold()
