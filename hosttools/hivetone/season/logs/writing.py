"""The log's data frame as CSV text, in which no name or note can run as a formula."""

import io
import re
from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from hivetone.season.logs.columns import COLUMNS, TIME_SPELLING, recoded
from hivetone.season.logs.merging import COMMENTS
from hivetone.tables import text_cell

_ROWS_AT_A_TIME = 20_000
_NEEDS_QUOTES = re.compile(r'[,"\n;\t\r]|^ ')
_OTHER_SEPARATORS = re.compile(r"[;\t\r]")


def texts_of(log: pl.DataFrame) -> set[str]:
    """Return every name, note and comment in the log."""
    return {text for name in _text_columns(log) for text in log[name].unique().drop_nulls()}


def csv_text(
    title: Sequence[str], headings: Mapping[str, str], log: pl.DataFrame, comments: Sequence[str]
) -> Iterator[bytes]:
    """Yield the file in pieces, as UTF-8. `headings` gives the order of the columns."""
    header = ",".join(_quoted(_own_cell(heading)) for heading in headings.values())
    yield "".join(f"{line}\n" for line in (*title, header)).encode()
    for rows in log.iter_slices(_ROWS_AT_A_TIME):
        text = io.BytesIO()
        _with_cells(rows, list(headings)).write_csv(
            text, include_header=False, quote_style="never", datetime_format=TIME_SPELLING
        )
        yield text.getvalue()
    yield "".join(f"{line}\n" for line in comments).encode()


def _text_columns(log: pl.DataFrame) -> list[str]:
    return [name for name in log.columns if name not in COLUMNS or COLUMNS[name].is_name]


def _with_cells(rows: pl.DataFrame, order: Sequence[str]) -> pl.DataFrame:
    texts = [name for name in _text_columns(rows) if name != COMMENTS]
    # A spreadsheet that splits at semicolons or tabs honours only a quotation mark that opens the
    # line. So a row with one of those has its first cell quoted too.
    risky = pl.any_horizontal(
        recoded(rows[name], lambda text: bool(_OTHER_SEPARATORS.search(text)), pl.Boolean())
        for name in texts
    )
    rows = rows.with_columns(
        recoded(rows[name], _name_cell if name in COLUMNS else _note_cell, pl.String())
        for name in texts
    )
    rows = rows.with_columns(
        pl.col("wingbeats").cast(pl.List(pl.String)).list.join(" ", ignore_nulls=False)
    )
    first = pl.col(order[0])
    if order[0] in texts:
        first = first.fill_null("")
        first = (
            pl.when(risky & ~first.str.starts_with('"')).then('"' + first + '"').otherwise(first)
        )
    if COMMENTS in rows.columns:
        if order[0] == "time_utc":
            first = first.dt.strftime(TIME_SPELLING)
        above = (pl.col(COMMENTS).cast(pl.String) + "\n").fill_null("")
        first = above + first.cast(pl.String).fill_null("")
    return rows.select(first.alias(order[0]), *order[1:])


def _name_cell(name: str) -> str:
    return _quoted(text_cell(name))


def _note_cell(text: str) -> str:
    return _quoted(_own_cell(text))


def _own_cell(text: str) -> str:
    """A user's cell stays as it was typed, unless a spreadsheet would run it."""
    is_number = text.lstrip("+-").replace(".", "").replace(",", "").isdecimal()
    return text if is_number or text.startswith("'") or text == "-" else text_cell(text)


def _quoted(cell: str) -> str:
    if not _NEEDS_QUOTES.search(cell):
        return cell
    return '"' + cell.replace('"', '""') + '"'
