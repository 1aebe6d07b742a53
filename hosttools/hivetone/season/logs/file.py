"""Reading a log, and adding to it without losing anything that the user wrote there."""

import codecs
import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Final, TextIO

import polars as pl

from hivetone.errors import InputError
from hivetone.files import check_output, check_writable, locked, replacing
from hivetone.paths import StrPaths, as_paths
from hivetone.progress import QUIET, Progress
from hivetone.season.logs.cells import CellReader, with_numbers
from hivetone.season.logs.columns import COLUMNS, empty_log
from hivetone.season.logs.merging import COMMENTS, REPAIRED, merged
from hivetone.season.logs.text import NEEDED, Header, blocks, read_header
from hivetone.season.logs.writing import csv_text, texts_of
from hivetone.tables import read_text

MAX_LOG_BYTES: Final = 2 << 30

_NEEDED_TO_ADD = ("hive", "sensor", "sequence", "boot", "clock_s")
# Every byte of this code page stands for one letter, so it gives back the bytes of any other.
_WESTERN = "cp1252"


def read_log(logs: StrPaths, *, progress: Progress = QUIET) -> pl.DataFrame:
    """Return one or several logs as a polars data frame with the CSV's columns.

    Each record is there once, in the order of hive, sensor and time.
    """
    frames = []
    for path in as_paths(logs):
        if not path.is_file():
            raise InputError(f"There is no file at {path}. Check the path.")
        content = _read(path, progress)
        if content is None:
            raise InputError(
                f"{path} is not a log: it has no header with the columns {', '.join(NEEDED)}. "
                "Check the path, or correct the header."
            )
        if content.code_page:
            progress.note(
                f"{path} is not saved as UTF-8, so it is read as Western European. If names look "
                "wrong, save it as CSV UTF-8."
            )
        frames.append(content.rows.drop(COMMENTS, strict=False))
    return with_numbers(merged(frames or [empty_log()]))


def add_to_log(path: Path, rows: pl.DataFrame) -> int:
    """Merge rows into the file, and return how many of them it did not hold."""
    log = LogFile(path)
    with locked(path):
        before = log.refresh().height
        return log.add(rows).height - before


class LogFile:
    """A log that is to be added to. It is read once, and again only if it has changed.

    Making one refuses a path that cannot take records, so do that before any long work.
    """

    def __init__(self, path: Path, progress: Progress = QUIET) -> None:
        self.path, self._progress = path, progress
        self._version: tuple[int, ...] | None = None
        self.refresh()

    @property
    def rows(self) -> pl.DataFrame:
        return self._content.rows

    def refresh(self) -> pl.DataFrame:
        if (version := _version(self.path)) != self._version:
            self._content, self._version = self._open(), version
        return self.rows

    def apiary_of(self, hive: str) -> str | None:
        """Return the apiary in which the log last has a hive; None for a hive that it lacks."""
        rows = self.rows.select("apiary", "time_utc").filter(self.rows["hive"] == hive)
        return rows.sort("time_utc")["apiary"][-1] if len(rows) else None

    def add(self, rows: pl.DataFrame, without: pl.Expr | None = None) -> pl.DataFrame:
        """Merge rows into the file, drop old rows that `without` picks, and return the log."""
        further = [name for name in rows.columns if name not in (*COLUMNS, REPAIRED)]
        rows = rows.with_columns(
            rows[name].cast(pl.String).cast(pl.Categorical) for name in further
        )
        with locked(self.path):
            self.refresh()
            content = self._content
            if content.code_page:
                self._check_code_page(rows)
            whole = merged(
                [content.rows if without is None else content.rows.remove(without), rows]
            )
            if not (self._version and whole.equals(content.rows)):
                self._write(whole)
            content.rows, self._version = whole, _version(self.path)
        return with_numbers(whole)

    def _open(self) -> "_Content":
        path = self.path
        if not _version(path):
            check_output(path, lambda _head: False)
            return _Content(empty_log())
        check_writable(path)
        content = _read(path, self._progress)
        if content is None:
            raise InputError(f"{path} exists, and is not a log. Move it away or use another name.")
        if missing := [name for name in _NEEDED_TO_ADD if name not in content.headings]:
            raise InputError(
                f"{path} has no column {', '.join(missing)}, which is needed to tell new records "
                "from those that it holds. Use another name; a report can read both files."
            )
        content.rows = merged([content.rows])
        return content

    def _check_code_page(self, rows: pl.DataFrame) -> None:
        """Nothing says which code page a file has, so its bytes stay and no new accent is added."""
        held = texts_of(self.rows)
        held.update(self.rows.columns)
        given = {*texts_of(rows.drop(REPAIRED, strict=False)), *rows.columns}
        new = sorted(text for text in given - held if not text.isascii())
        if new or read_text(self.path).encode(_WESTERN, "replace") != self.path.read_bytes():
            name = f"the name {new[0]!r}" if new else "its accented letters"
            raise InputError(
                f"{self.path} is not saved as UTF-8, so {name} cannot be written to it for "
                "certain. Open it in a spreadsheet, save it as CSV UTF-8, and try again."
            )

    def _write(self, rows: pl.DataFrame) -> None:
        content = self._content
        headings = {
            name: name if name in COLUMNS else content.headings.get(name, name)
            for name in (*content.headings, *rows.columns)
            if name != COMMENTS
        }
        texts = (*texts_of(rows), *content.title, *headings.values(), *content.last_comments)
        # The mark makes Excel read accents as UTF-8.
        mark = b"" if content.code_page or "".join(texts).isascii() else codecs.BOM_UTF8
        with replacing(self.path) as scratch, scratch.open("wb") as file:
            file.write(mark)
            for text in csv_text(content.title, headings, rows, content.last_comments):
                self._progress.stop_if_cancelled()
                file.write(text.decode().encode(_WESTERN) if content.code_page else text)


@dataclass
class _Content:
    rows: pl.DataFrame
    headings: dict[str, str] = field(default_factory=dict)
    title: list[str] = field(default_factory=list)
    last_comments: list[str] = field(default_factory=list)
    code_page: bool = False
    """The file is not in Unicode, so what its accented letters are is a guess."""


def _version(path: Path) -> tuple[int, ...]:
    """Return what changes whenever the file does; nothing for a missing or empty one."""
    if not path.is_file() or not (status := path.stat()).st_size:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _read(path: Path, progress: Progress) -> _Content | None:
    if path.stat().st_size > MAX_LOG_BYTES:
        raise InputError(
            f"{path} is over the {MAX_LOG_BYTES >> 30} GB of a log. Keep a file for each year."
        )
    try:
        return _parse(path, None, progress)
    except UnicodeDecodeError:
        text = read_text(path)
    if content := _parse(path, text, progress):
        with path.open("rb") as file:
            content.code_page = file.read(2) not in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    return content


def _parse(path: Path, text: str | None, progress: Progress) -> _Content | None:
    """Read `text`, or without it the file itself, as UTF-8."""

    def opened() -> TextIO:
        return path.open(encoding="utf-8-sig") if text is None else io.StringIO(text, None)

    def all_blocks(header: Header, comments: list[str]) -> Iterator[pl.DataFrame]:
        with opened() as file:
            read_header(path, file)
            for block in blocks(path, file, header, comments):
                progress.advance(f"Reading {path.name}")
                yield block

    with opened() as file:
        if (header := read_header(path, file)) is None:
            return None
    comments: list[str] = []
    reader = CellReader(path, lambda: all_blocks(header, []))
    frames = [reader.typed(block) for block in all_blocks(header, comments) if len(block)]
    own = {name: pl.Categorical for name in header.headings if name not in COLUMNS}
    rows = pl.concat([empty_log(), pl.DataFrame(schema=own), *frames], how="diagonal")
    # Polars copies a whole frame to line up its chunks. Joining them by column needs far less.
    frames.clear()
    rows = pl.DataFrame([rows.drop_in_place(name).rechunk() for name in rows.columns])
    return _Content(rows, header.headings, header.title, comments)
