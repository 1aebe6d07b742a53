"""Dates as people and spreadsheets write them."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from typing import Final

NUMERIC_DATE: Final = r"^\s*((\d\d?)([./-]) ?(\d\d?)(?:[./-] ?\d\d(?:\d\d)?\b|\.?\s*$))"
"""A date that does not show by itself whether the day or the month comes first."""


def day_number(day: date) -> int:
    """Count days from 1970, as `Verdict.day` does."""
    return (day - date(1970, 1, 1)).days


def day_comes_first(cells: Iterable[str]) -> bool | None:
    """Tell from all the dates of a table; None where they do not show it, or disagree."""
    dates = [found.groups()[1:] for cell in cells if (found := re.match(NUMERIC_DATE, cell))]
    day_first = any(int(first) > 12 or mark == "." for first, mark, _ in dates)
    if day_first != any(int(second) > 12 for *_, second in dates):
        return day_first
    return True if all(int(first) == int(second) for first, _, second in dates) else None


def parse_time(text: str, day_first: bool, year: int | None = None) -> datetime | None:
    """Return None unless the text is a whole date. `year` is for a date that lacks its own."""
    from dateutil import parser

    # The parser fills in what the text lacks, which two different defaults bring to light.
    defaults = datetime(year or 2000, 1, 1), datetime(year or 2004, 3, 2)
    day_first &= bool(re.match(NUMERIC_DATE, text))
    try:
        time, check = (
            parser.parse(text[:80], default=default, dayfirst=day_first, tzinfos=_utc)
            for default in defaults
        )
        is_whole = time == check and abs(time.utcoffset() or timedelta()) < timedelta(1)
    except (ValueError, ArithmeticError):
        return None
    return time if is_whole else None


def _utc(name: str | None, offset_s: int | None) -> int:
    """Keep the parser from looking a zone's name up on this computer."""
    if name and offset_s is None:
        raise ValueError(name)
    return offset_s or 0
