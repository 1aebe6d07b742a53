"""Splitting a log's text into cells, a block at a time, so that a big log needs little memory."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Final, TextIO

import polars as pl

from hivetone.errors import InputError
from hivetone.season.logs.columns import COLUMNS, COUNT_COLUMNS
from hivetone.season.logs.merging import COMMENTS
from hivetone.tables import MAX_TITLE_ROWS, column_name

NEEDED: Final = ("time_utc", *COUNT_COLUMNS)
LINE: Final = "#line"

_BLOCK_CHARACTERS = 4 << 20
_LONGEST_LINE = 1 << 16
_MOST_COLUMNS = 500
# ASCII's own separators of cells and rows, which nobody types.
_CELL_END, _ROW_END = "\x1f", "\x1e"


@dataclass(frozen=True)
class Header:
    title: list[str]
    """The lines above it."""
    headings: dict[str, str]
    """As the file spells each, under the column's name in the data frame."""
    separator: str
    line: int


def read_header(path: Path, file: TextIO) -> Header | None:
    """Read up to the first line that has the needed columns. None if there is no such line."""
    title: list[str] = []
    lines = iter(lambda: file.readline(_LONGEST_LINE), "")
    for number, line in enumerate(islice(lines, 2 * MAX_TITLE_ROWS), 1):
        for separator in ",;\t|":
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            if set(NEEDED) <= {column_name(cell) for cell in cells}:
                return Header(title, _named(path, cells), separator, number)
        # Excel's "sep=;" would be untrue once the file is written with commas.
        if (text := line.rstrip(",;\t \n")) and not re.fullmatch(r'"?sep=.?"?', text):
            title.append(text)
    return None


def _named(path: Path, headings: Sequence[str]) -> dict[str, str]:
    if len(headings) > _MOST_COLUMNS:
        raise InputError(f"{path} has over {_MOST_COLUMNS} columns. Remove some of your own.")
    named: dict[str, str] = {}
    for place, heading in enumerate(headings, 1):
        name = column_name(heading)
        if name in named and name in COLUMNS:
            raise InputError(f"{path} has two columns called {name}. Rename or remove one.")
        named[f"column {place}" if not name or name in named else name] = heading
    return named


def blocks(path: Path, file: TextIO, header: Header, comments: list[str]) -> Iterator[pl.DataFrame]:
    """Yield the rows under the header as text, each with its `LINE` and any `COMMENTS` above it.

    Comment lines under the last row are left in `comments`.
    """
    names, line = list(header.headings), header.line + 1
    repeats_header = pl.all_horizontal(
        pl.col(name).fill_null("") == heading for name, heading in [*header.headings.items()][1:]
    )
    while text := file.read(_BLOCK_CHARACTERS) + file.readline():
        block = None
        # Quotation marks, comments and overlong rows need the csv module, which is slower.
        if not (comments or '"' in text or text[0] == "#" or "\n#" in text):
            with suppress(pl.exceptions.ComputeError, pl.exceptions.SchemaError):
                block = _split(text, names, header.separator, "\n").with_row_index(LINE, line)
                line += text.count("\n")
        if block is None:
            block, line = _split_with_care(path, text, file, header, line, comments)
        if (block["time_utc"] == header.headings["time_utc"]).any():
            block = block.filter(~repeats_header)
        if (block["time_utc"].str.strip_chars().fill_null("") == "").any():
            filled = pl.any_horizontal(pl.col(names).str.strip_chars().fill_null("") != "")
            block = block.filter(filled)
        yield block


def _split(text: str, names: Sequence[str], cell_end: str, row_end: str) -> pl.DataFrame:
    return pl.read_csv(
        (cell_end.join(names) + row_end + text).encode(),
        separator=cell_end,
        eol_char=row_end,
        quote_char=None,
        infer_schema=False,
    )


def _split_with_care(
    path: Path, text: str, rest: TextIO, header: Header, first: int, comments: list[str]
) -> tuple[pl.DataFrame, int]:
    """Return the rows that begin in `text`, and the number of the line after them."""
    names, separator = list(header.headings), header.separator
    repeated = list(header.headings.values())[1:]
    count_at = names.index(COUNT_COLUMNS[0])
    lines = io.StringIO(text.replace(_CELL_END, " ").replace(_ROW_END, " ")).readlines()
    reader = csv.reader(chain(lines, rest), delimiter=separator, skipinitialspace=True)
    rows, numbers, above = [], [], {}
    while (at := reader.line_num) < len(lines):
        try:
            cells = next(reader)
            if reader.line_num > at + 1 and _swallows_rows(cells, separator, len(names)):
                raise csv.Error("a quotation mark is not closed")
        except csv.Error as error:
            raise InputError(f"{path}, row {first + at}: {error}. Correct the row.") from None
        if not "".join(cells).strip() or cells[1:] == repeated:
            continue
        # A hive may be called "#3", and then its row has counts.
        if cells[0].startswith("#") and not "".join(cells[count_at:][:1])[:1].isdecimal():
            whole = "".join(lines[at : reader.line_num])
            comments.append(whole.rstrip(f"{separator} \n"))
            continue
        if "".join(cells[len(names) :]).strip():
            raise InputError(
                f"{path}, row {first + at} has {len(cells)} cells, and the header has "
                f"{len(names)}. Give the last column a heading, or put quotation marks around a "
                "cell that holds the separator."
            )
        if comments:
            above[first + at] = "\n".join(comments)
            comments.clear()
        rows.append(_CELL_END.join(cells[: len(names)]) + _ROW_END)
        numbers.append(first + at)
    block = _split("".join(rows), names, _CELL_END, _ROW_END)
    block = block.with_columns(pl.Series(LINE, numbers, pl.UInt32))
    if above:
        placed = pl.col(LINE).replace_strict(above, default=None, return_dtype=pl.Categorical)
        block = block.with_columns(placed.alias(COMMENTS))
    return block, first + reader.line_num


def _swallows_rows(cells: list[str], separator: str, columns: int) -> bool:
    """An unclosed quotation mark takes the rows after it into one cell, where they would vanish."""
    inner_lines = (line for cell in cells for line in cell.splitlines()[1:])
    return any(line.count(separator) >= max(len(NEEDED) - 1, columns // 2) for line in inner_lines)
