"""The start time in a recording's name, where it can be read in only one way."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Literal

DateOrder = Literal["day first", "month first"]

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_YEAR, _MONTH_NAME = r"(?P<year>(?:19|20)\d\d)", rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}"
_DATES = [
    re.compile(rf"(?<!\d){pattern}", re.IGNORECASE)
    for pattern in (
        rf"{_YEAR}[-_.]?(?P<month>\d\d)[-_.]?(?P<day>\d\d)",
        rf"{_YEAR}[-_. ](?P<month>\d\d?)[-_. ](?P<day>\d\d?)(?!\d)",
        rf"{_YEAR}[-_. ]?{_MONTH_NAME}[-_. ]?(?P<day>\d\d?)(?!\d)",
        rf"(?P<day>\d\d?)[-_. ]{{0,2}}{_MONTH_NAME}[-_. ]?{_YEAR}(?!\d)",
        rf"(?<![a-z]){_MONTH_NAME}[-_. ]?(?P<day>\d\d?),?[-_. ]{_YEAR}(?!\d)",
    )
]
_YEAR_LAST = re.compile(
    rf"(?<!\d)(?P<first>\d\d?)([-_.]|(?<=\d\d)(?=\d{{6}}))(?P<second>\d\d?)\2{_YEAR}(?!\d)"
)
# A typeset minus, and the signs for year, month, day, hour and minute in Chinese and Japanese.
_PLAIN_MARKS = str.maketrans("\u2212年月日時时点分", "---_hhhm")
# File systems that forbid a colon get one of its look-alikes.
_MARK = r"[-_.:\uf03a\uf022\ua789\u2236]"
_JOIN = r"(?:[-_T $@,(\[]{0,3}|[ _]at[ _]|[ _]um[ _])"
_HOUR, _MINUTE, _SECOND = r"(?P<hour>\d\d)", r"(?P<minute>\d\d)", r"(?P<second>\d\d)"
_SPACED = rf"(?P<hour>\d\d?)(?:{_MARK}|h){_MINUTE}(?:{_MARK}|m(?:in)?){_SECOND}(?!\d)s?"
_WORD = r"[-_ ].*?[^\W\d_].*?"
# Six digits after these words, or with two leading zeros, number a file or a recorder.
_COUNTS = r"(?!.*(?:take|track|file|n[or]|id|sn|serial|seq|unit)[-_ ]?\d{6})"
_AFTER_DATE = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_JOIN}{_HOUR}{_MARK}?{_MINUTE}{_MARK}?{_SECOND}(?:\d{{3}})?(?!\d)",
        rf"{_JOIN}{_SPACED}",
        rf"{_JOIN}{_HOUR} {_MINUTE} {_SECOND}(?!\d)",
        rf"{_WORD}(?<![^\W_])(?<!\d{_MARK}){_SPACED}(?!{_MARK}\d\d(?!\d))",
        rf"(?:{_WORD}|[-_ ]\d*)\d[-_ ]{_SPACED}(?!{_MARK}\d\d(?!\d))",
        rf"{_COUNTS}[-_ ][^-_ ]*[^\W\d_].*?[-_ ](?!00){_HOUR}{_MINUTE}{_SECOND}(?![^\W_])",
        rf"{_JOIN}(?P<hour>\d\d?(?=[.:h])|\d\d)(?:{_MARK}|h){_MINUTE}(?![\d:]|{_MARK}\d\d)",
        rf"{_WORD}(?<![^\W_])(?<!:)(?P<hour>\d\d?)[:h]{_MINUTE}(?![\d:])",
        rf"T?{_HOUR}{_MINUTE}(?!\d)",
    )
]
_BEFORE_DATE = re.compile(rf"(?<!\d){_SPACED}[-_ ]+$")
_HALF_DAY = re.compile(r"(?:[.,]\d+)?(?:[\s_-]?([ap])\.?m\.?(?![^\W\d_]))?", re.IGNORECASE)
_OFFSET = re.compile(
    r"[ _(\[-]??(?:(?P<word>(?i:utc|gmt|z))(?:[ _](?=[-+]\d))?|(?=[-+]\d))"
    r"(?:(?P<sign>[-+])(?P<hours>\d\d?)(?:[-_:.]?(?P<minutes>00|30|45))?)?(?![^\W_])"
)
_SAYS_UTC = re.compile(r"(?<![^\W_])(?:UTC|GMT)(?![^\W_]|[ _]?[-+]\d\d?(?:\d\d)?(?!\d))", re.I)
# Only abbreviations that name one zone, and are no other word: WEST may be a hive's place.
_ZONE_HOURS = {"CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3, "BST": 1, "JST": 9}
_ZONE_HOURS |= {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONE_HOURS |= {"AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
_ZONE_WORD = re.compile(rf"[ _(\[-]?({'|'.join(_ZONE_HOURS)})(?![^\W_])")
# Early AudioMoths name a file by its Unix time in hexadecimal, and many loggers in decimal.
_HEXADECIMAL = re.compile(r"(?=\d*[A-F]|\d{8}\.WAV)([5-7][0-9A-F]{7})\.\w+")
_DECIMAL = re.compile(r"(?:.*[-_ ])?(1[5-9]\d{8})(?:\d{3})?(?:[-_ ]\D*)?\.\w+")


def time_in_name(name: str, order: DateOrder | None = None) -> datetime | None:
    """`order` settles a date such as 04-05-2026, which otherwise gives no time."""
    stem = (name.rpartition(".")[0] or name).translate(_PLAIN_MARKS)
    dates = [
        (match, match["month"], match["day"]) for each in _DATES for match in each.finditer(stem)
    ]
    if match := _YEAR_LAST.search(stem):
        order = date_order(stem) or order
        if order == "month first":
            dates.append((match, match["first"], match["second"]))
        elif order or match["first"] == match["second"]:
            dates.append((match, match["second"], match["first"]))
    for match, month, day in dates:
        number = int(month) if month.isdigit() else _MONTHS.index(month.lower()) + 1
        with suppress(ValueError):
            if stamp := _with_time(datetime(int(match["year"]), number, int(day)), stem, match):
                # Pixel phones name their videos in UTC.
                is_utc = stem.startswith("PXL_") or _SAYS_UTC.search(stem)
                return stamp.replace(tzinfo=UTC) if is_utc and not stamp.tzinfo else stamp
    if match := _HEXADECIMAL.fullmatch(name):
        return datetime.fromtimestamp(int(match[1], 16), UTC)
    if match := _DECIMAL.fullmatch(name):
        return datetime.fromtimestamp(int(match[1]), UTC)
    return None


def date_order(name: str) -> DateOrder | None:
    """Return the order that a date with its year last proves, as 25-05-2026 does."""
    if not (match := _YEAR_LAST.search(name)):
        return None
    first, second = int(match["first"]), int(match["second"])
    return None if (first > 12) == (second > 12) else "day first" if first > 12 else "month first"


def _with_time(date: datetime, stem: str, where: re.Match[str]) -> datetime | None:
    after = stem[where.end() :]
    time = next(filter(None, (pattern.match(after) for pattern in _AFTER_DATE)), None)
    rest = after[time.end() :] if time else after
    if not (time := time or _BEFORE_DATE.search(stem[: where.start()])):
        return None
    hour, half_day = int(time["hour"]), _HALF_DAY.match(rest)
    assert half_day is not None
    if half_day[1] and hour <= 12:
        hour = hour % 12 + 12 * (half_day[1].lower() == "p")
    return date.replace(
        hour=hour,
        minute=int(time["minute"]),
        second=int(time.groupdict().get("second") or 0),
        tzinfo=_zone(rest[half_day.end() :], is_iso=after.startswith("T")),
    )


def _zone(text: str, is_iso: bool) -> tzinfo | None:
    if match := _ZONE_WORD.match(text):
        return timezone(timedelta(hours=_ZONE_HOURS[match[1]]))
    if not (match := _OFFSET.match(text)) or not (match["word"] or match["sign"]):
        return None
    offset = timedelta(hours=int(match["hours"] or 0), minutes=int(match["minutes"] or 0))
    # Outside ISO 8601, `-1`, `-03` and `-0000` are counters.
    if match["sign"] == "-" and not match["word"]:
        is_plain = len(match["hours"]) == 2 and (is_iso or bool(match["minutes"] and offset))
        if not is_plain:
            return None
    if offset > timedelta(hours=14):
        return None
    return timezone(-offset if match["sign"] == "-" else offset)
