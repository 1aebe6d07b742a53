"""Reading tables as people and spreadsheets save them, and writing cells that stay text."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from hivetone.errors import InputError
from hivetone.files import locked, replacing

MAX_TABLE_BYTES = 256 << 20
MAX_TITLE_ROWS = 50

_SEPARATORS = ",;\t|"
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")
_SPACES = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3}(?!\d))")
_NUMBERS = {
    mark: re.compile(
        rf"[-+]?(?:(?:[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][-+]?\d{1,2})?"
    )
    for mark, group in (".,", ",.")
}


def text_cell(text: str) -> str:
    """Return a cell that a spreadsheet shows as text and never runs. `read_table` undoes it."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def column_name(heading: str) -> str:
    """Return the spelling under which a column is known: `Begin Time (s)` is `begin_time_s`."""
    return re.sub(r"[\W_]+", "_", heading.casefold()).strip("_")


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    cells: dict[str, str]
    """Trimmed text under every named column of the table."""


@dataclass(frozen=True)
class Table:
    path: Path
    columns: tuple[str, ...]
    rows: list[Row]
    title: tuple[str, ...] = ()
    """The lines above the header."""
    separator: str = ","
    positions: tuple[str, ...] = ()
    """The name of every column in the file's order, with an empty one for a missing heading."""
    headings: tuple[str, ...] = ()
    """The header's cells as they were written."""

    def where(self, row: Row) -> str:
        return f"{self.path}, row {row.line}"

    def number(self, row: Row, column: str) -> float:
        """Read a cell with a decimal point or comma; the rest of the table settles `1,234`."""
        text = row.cells[column]
        readings = _readings(text)
        if len(set(readings.values())) == 1:
            return next(iter(readings.values()))
        if not readings:
            raise InputError(
                f"{self.where(row)}: {column} is {text!r}, and a number is needed. Correct it."
            )
        marks = self._decimal_marks or ({"."} if "." in text else set())
        if len(marks) != 1:
            raise InputError(
                f"{self.where(row)}: {column} is {text!r}, which could be {readings['.']:g} or "
                f"{readings[',']:g}. Use one decimal mark and no thousands separator."
            )
        return readings[next(iter(marks))]

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """The marks that are decimal in some cell that can be read in only one way."""
        cells = {cell for row in self.rows for cell in row.cells.values()}
        return {mark for found in map(_readings, cells) if len(found) == 1 for mark in found}


def _readings(text: str) -> dict[str, float]:
    """Return the value of `text` under each decimal mark that makes it a number."""
    text = _SPACES.sub("", text).replace("\u2212", "-")
    return {
        mark: float(text.replace(group, "").replace(mark, "."))
        for mark, group in (".,", ",.")
        if len(text) < 40 and _NUMBERS[mark].fullmatch(text)
    }


def read_text(path: Path) -> str:
    """Return a file saved as UTF-8, UTF-16 or in the Western Windows code page."""
    from bs4.dammit import UnicodeDammit

    if not path.is_file():
        raise InputError(f"There is no file at {path}. Check the path.")
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise InputError(f"{path} is over the {MAX_TABLE_BYTES >> 20} MB of a table. Split it.")
    if not (content := path.read_bytes()):
        return ""
    # Tried in order. Detectors that weigh the text take short UTF-8 for a code page.
    text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup
    if text is None or "\0" in text:
        raise InputError(f"{path} is not a text table. Save it as CSV UTF-8.")
    return text.lstrip("\ufeff")


def read_table(
    path: Path, required: Sequence[str], aliases: Mapping[str, str] | None = None
) -> Table:
    """Read the rows under the first header that has the `required` columns.

    Columns go by `column_name`, and `aliases` renames them unless the table has that name too.
    """
    table = parse_table(path, read_text(path), required, aliases)
    if table is None:
        raise missing_header(path, required)
    return table


def missing_header(path: Path, required: Sequence[str]) -> InputError:
    first = next((line for line in read_text(path).splitlines() if line.strip()), "")
    found = f"begins {first[:80]!r}" if first else "is empty"
    return InputError(
        f"{path} {found}, and a header with the columns {', '.join(required)} is needed. "
        "Add or correct the header."
    )


def parse_table(
    path: Path, text: str, required: Sequence[str], aliases: Mapping[str, str] | None = None
) -> Table | None:
    """Do as `read_table` on text that is already read; None where no row is such a header."""
    aliases = aliases or {}
    for separator in _SEPARATORS:
        records = _records(path, text, separator)
        title: list[str] = []
        try:
            for _, cells in islice(records, MAX_TITLE_ROWS + 1):
                names = [column_name(cell) for cell in cells]
                for alias, name in aliases.items():
                    if alias in names and name not in names:
                        names[names.index(alias)] = name
                if set(required) <= set(names):
                    break
                title.append(separator.join(cells))
            else:
                continue
        except InputError:
            continue
        columns = tuple(filter(None, names))
        for name in {*required, *aliases.values()}:
            if columns.count(name) > 1:
                raise InputError(f"{path} has two columns called {name}. Rename or remove one.")
        rows = list(_rows(path, records, names, cells))
        return Table(path, columns, rows, tuple(title), separator, tuple(names), tuple(cells))
    return None


def read_text_to_rewrite(path: Path) -> tuple[str, str]:
    """Return a file's text, and the encoding that gives the same bytes back.

    A Windows code page is refused. Nothing in the file says which one it is, so text that is
    written back or added could turn into other letters.
    """
    content = path.read_bytes()
    marks = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
    encoding = marks.get(content[:2], "utf-8")
    try:
        return content.decode(encoding), encoding
    except UnicodeDecodeError:
        raise InputError(
            f"{path} is not saved as UTF-8, so its accented letters cannot be kept for certain. "
            "Open it in a spreadsheet and save it as CSV UTF-8."
        ) from None


def append_rows(
    path: Path,
    rows: Iterable[Mapping[str, str | float]],
    columns: Sequence[str],
    aliases: Mapping[str, str] | None = None,
) -> None:
    """Add rows under the file's own headings, or start it with `columns`. Nothing else changes."""
    with locked(path):
        text, encoding = read_text_to_rewrite(path) if path.is_file() else ("", "utf-8")
        if not text.strip("\ufeff \r\n"):
            text = ",".join(columns)
        table = parse_table(path, text.lstrip("\ufeff"), columns, aliases)
        if table is None or (path.exists() and not path.is_file()):
            raise missing_header(path, columns)
        line_end = "\r\n" if "\r\n" in text else "\n"
        added = io.StringIO()
        if not text.endswith(("\n", "\r")):
            added.write(line_end)
        mark = "," if table._decimal_marks == {","} else "."
        for row in rows:
            values = [row.get(name, "") for name in table.positions]
            cells = [
                text_cell(value) if isinstance(value, str) else str(value).replace(".", mark)
                for value in values
            ]
            # A spreadsheet that splits at another separator must not find a formula in a cell.
            risky = any(other in cell for cell in cells for other in _SEPARATORS + "\r")
            csv.writer(
                added,
                delimiter=table.separator,
                lineterminator=line_end,
                quoting=csv.QUOTE_ALL if risky else csv.QUOTE_MINIMAL,
            ).writerow(cells)
        with replacing(path) as scratch:
            scratch.write_bytes((text + added.getvalue()).encode(encoding, "backslashreplace"))


def remove_rows(
    path: Path,
    is_unwanted: Callable[[Table, Row], bool],
    columns: Sequence[str],
    aliases: Mapping[str, str] | None = None,
) -> None:
    """Take some rows out of a file. All its other bytes stay."""
    with locked(path):
        table = read_table(path, columns, aliases)
        text, encoding = read_text_to_rewrite(path)
        lines = io.StringIO(text, newline="").readlines()
        for row in reversed([row for row in table.rows if is_unwanted(table, row)]):
            # A quoted cell can hold line breaks, so the parser says where the row ends.
            reader = csv.reader(
                lines[row.line - 1 :], delimiter=table.separator, skipinitialspace=True
            )
            next(reader)
            del lines[row.line - 1 : row.line - 1 + reader.line_num]
        with replacing(path) as scratch:
            scratch.write_bytes("".join(lines).encode(encoding))


def _records(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            # An unclosed quote swallows the rows after it, which would vanish without a word.
            if reader.line_num > line and _swallows_rows(cells, separator):
                raise csv.Error("a quotation mark is not closed")
            if any(cells := [cell.strip() for cell in cells]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, row {line}: {error}. Correct the row.") from None


def _swallows_rows(cells: list[str], separator: str) -> bool:
    inner_lines = (line for cell in cells for line in cell.splitlines()[1:])
    return any(line.count(separator) >= max(1, len(cells) - 1) for line in inner_lines)


def _rows(
    path: Path, records: Iterator[tuple[int, list[str]]], names: list[str], header: list[str]
) -> Iterator[Row]:
    for line, cells in records:
        is_comment = cells[0].startswith("# ") and not any(cells[1:])
        if is_comment or cells == header:
            continue
        if any(cells[len(names) :]):
            raise InputError(
                f"{path}, row {line} has {len(cells)} cells, and the header has {len(names)}. "
                "Put quotation marks around a cell that holds the separator."
            )
        cells += [""] * (len(names) - len(cells))
        pairs = zip(names, cells, strict=False)
        yield Row(line, {name: plain_cell(cell) for name, cell in pairs if name})


def plain_cell(cell: str) -> str:
    """Undo `text_cell`."""
    return cell[1:] if cell.startswith("'") and cell.startswith(_FORMULA_STARTS, 1) else cell
