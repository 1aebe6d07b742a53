"""When a recording began, from its recorder's metadata or its name."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from pathlib import Path
from zoneinfo import ZoneInfo, available_timezones

from hivetone.audio.name_times import DateOrder, date_order, time_in_name
from hivetone.audio.reading import UnusableAudio, first_bytes, probe
from hivetone.audio.riff import read_metadata
from hivetone.audio.uncompressed import is_uncompressed
from hivetone.errors import InputError, did_you_mean, setting
from hivetone.progress import QUIET, Progress

# A recorder whose clock was never set starts in 1970 or 1980.
_YEARS = range(1990, 2100)
_OFFSET = re.compile(r"(?:UTC|GMT|Z)?(?:([-+])(\d\d?)(?::?([0-5]\d))?)?", re.IGNORECASE)
_STAMP = re.compile(
    r"(\d{4})[-_:./ ](\d\d)[-_:./ ](\d\d)[T ]?(\d\d)[-_:. ](\d\d)(?:[-_:. ](\d\d)(\.\d+)?)?"
    r" ?(Z|[-+]\d\d?(?::?\d\d)?)?"
)
_GUANO = re.compile(r"^[ \t]*Timestamp[ \t]*:(.+)", re.MULTILINE)
# Wildlife Acoustics' field 5, after its length.
_WAMD = re.compile(r"\x05\0.\0\0\0(\d{4}-[-+:.\dTZ ]+)", re.DOTALL)
_INFO_DATE = re.compile(r"ICRD.{4}([^\0]+)", re.DOTALL)
_IXML = re.compile(r"<BWF_ORIGINATION_(?:DATE|TIME)>([^<]+)")
_BEXT_FIELDS = slice(320, 330), slice(330, 338)
# OpenSoundscape wraps the comment of a recording that it cuts, and gives the cut's own start.
_OPENSOUNDSCAPE = re.compile(r'"recording_start_time": "([^"]+)"')
# The comment is a WAV's ICMT, or a tag of the file that it became. Early firmware names no zone.
_AUDIOMOTH = re.compile(
    r"(?:ICMT.{4}|^)Recorded at (\d\d:\d\d:\d\d(?:\.\d+)?) "
    r"(\d\d)/(\d\d)/(\d{4}) (?:\(UTC([-+:\d]*)\)|by AudioMoth)",
    re.DOTALL,
)
_AUDIOMOTH_SETTINGS = re.compile(rb"^Time ?zone\s*:\s*(UTC[-+:\d]*)\s*$", re.MULTILINE | re.I)
_TIME_ALONE = re.compile(r"(?!000)\d\d([-_.:]?)\d\d\1\d\d")
_TRIGGERED = re.compile(r"(?:^|_)\d{6}T$")


def parse_zone(text: str) -> tzinfo:
    """Read `Europe/Berlin`, `UTC`, `UTC-3` or `+05:30`."""
    if text and (match := _OFFSET.fullmatch(text)):
        offset = timedelta(hours=int(match[2] or 0), minutes=int(match[3] or 0))
        if offset <= timedelta(hours=14):
            return timezone(-offset if match[1] == "-" else offset)
    if name := _zone_names().get(text.lower()):
        return ZoneInfo(name)
    raise InputError(
        f"{text!r} is not a time zone.{did_you_mean(text, _zone_names())} Give a name such as "
        "Europe/Berlin, or an offset such as UTC-3."
    )


def as_zone(zone: tzinfo | str | None) -> tzinfo | None:
    return parse_zone(zone) if isinstance(zone, str) else zone


@cache
def _zone_names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


def start_time(path: Path, zone: tzinfo | None = None) -> datetime | None:
    """Return one recording's start. `zone` is used if neither it nor its card states one."""
    return read_starts([path], zone)[path]


def read_starts(
    paths: Sequence[Path],
    zone: tzinfo | None = None,
    clock_zone: tzinfo | None = None,
    progress: Progress = QUIET,
) -> dict[Path, datetime | None]:
    """Return when each recording began. This computer's own zone plays no part.

    A stamp without a zone is in `clock_zone`; else in the zone that its card shows; else, with a
    note, in the hive's `zone`.
    """
    orders: dict[Path, set[DateOrder]] = defaultdict(set)
    for path in paths:
        if order := date_order(path.name):
            orders[path.parent].add(order)
    starts: dict[Path, datetime | None] = {}
    zones_of_names: dict[tuple[Path, str], set[tzinfo]] = defaultdict(set)
    for done, path in enumerate(paths):
        progress.advance("Reading start times", done, len(paths))
        shown = orders.get(path.parent, set())
        name = path.name
        # In a daily folder, a file may be named by its time alone.
        if _TIME_ALONE.fullmatch(path.stem):
            name = f"{path.absolute().parent.name}_{name}"
        named = time_in_name(name, next(iter(shown)) if len(shown) == 1 else None)
        start = starts[path] = _own_start(path, named)
        # A file that kept its metadata shows in which zone its recorder writes names.
        if start and start.tzinfo and start.replace(tzinfo=None, microsecond=0) == named:
            zones_of_names[_series(path)].add(start.tzinfo)

    settings_zone = cache(_zone_in_settings)
    assumed = []
    for path, start in starts.items():
        if start and not start.tzinfo:
            shown_zones = zones_of_names.get(_series(path), set())
            neighbours_zone = next(iter(shown_zones)) if len(shown_zones) == 1 else None
            known = clock_zone or neighbours_zone or settings_zone(path.parent)
            starts[path] = start.replace(tzinfo=known or zone)
            if zone and not known:
                assumed.append(path)
    if assumed:
        progress.note(
            f"Recordings that state no zone: {len(assumed):,}, such as {assumed[0]}. Their clock "
            f"is taken to show {zone}. Many recorders run on UTC, and most ignore summer time: "
            f"if this one does, give its clock's zone {setting('clock_zone')}."
        )
    return starts


def is_triggered(path: Path) -> bool:
    """Tell an AudioMoth file that leaves out its silences, so that its seconds have no times."""
    return _TRIGGERED.search(path.stem) is not None


def later(start: datetime, seconds: float, zone: tzinfo | None = None) -> datetime:
    """Return the time after so many real seconds, even where the clocks change in between."""
    if start.tzinfo is None:
        return start + timedelta(seconds=seconds)
    return (start.astimezone(UTC) + timedelta(seconds=seconds)).astimezone(zone or start.tzinfo)


def _series(path: Path) -> tuple[Path, str]:
    """One recorder's files lie in one folder, and their names differ in date and time alone."""
    return path.parent, re.sub(r"(?:19|20)\d\d(?:\D?\d\d){5}", "", path.stem)


def _zone_in_settings(folder: Path) -> tzinfo | None:
    """An AudioMoth leaves CONFIG.TXT beside its recordings, or above its daily folders."""
    is_daily = re.fullmatch(r"\d{8}", folder.absolute().name)
    for place in (folder, *([folder.absolute().parent] if is_daily else [])):
        for settings in (place / "CONFIG.TXT", place / "config.txt"):
            with suppress(OSError, InputError):
                if settings.is_file():
                    with settings.open("rb") as file:
                        match = _AUDIOMOTH_SETTINGS.search(file.read(8192))
                    return parse_zone(match[1].decode()) if match else None
    return None


def _own_start(path: Path, named: datetime | None) -> datetime | None:
    """Prefer a stamp with a zone. Dates that an editor may also write are the last resort."""
    if is_triggered(path):
        return None
    fields = _fields(path)
    stamps = [*map(_parsed, _recorders_stamps(fields)), named]
    plausible = [stamp for stamp in stamps if stamp and stamp.year in _YEARS]
    if plausible:
        return next((stamp for stamp in plausible if stamp.tzinfo), plausible[0])
    general = filter(None, _general_stamps(path, fields))
    return next((stamp for stamp in general if stamp.year in _YEARS), None)


def _fields(path: Path) -> Mapping[str, str]:
    """Return a WAV's chunks, or another file's tags. An unusable file is named when it is read."""
    try:
        if is_uncompressed(first_bytes(path)):
            chunks = read_metadata(path)
            return {name.decode(): content.decode("latin-1") for name, content in chunks.items()}
        from hivetone.audio.compressed import survey

        return survey(path).tags
    except (OSError, UnusableAudio):
        return {}


def _recorders_stamps(fields: Mapping[str, str]) -> Iterator[str]:
    for pattern, name in ((_GUANO, "guan"), (_GUANO, "guano"), (_WAMD, "wamd")):
        if match := pattern.search(fields.get(name, "")):
            yield match[1]
    for comment in (fields.get(name, "") for name in ("LIST", "comment", "description")):
        if match := _OPENSOUNDSCAPE.search(comment):
            yield match[1]
        elif match := _AUDIOMOTH.search(comment):
            time, day, month, year, offset = match.groups()
            yield f"{year}-{month}-{day}T{time}{offset or 'Z'}"
    yield fields.get("com.apple.quicktime.creationdate", "")


def _general_stamps(path: Path, fields: Mapping[str, str]) -> Iterator[datetime | None]:
    # Recorders spell these two fields as freely as they spell names.
    date, time = (fields.get("bext", "")[field].strip("\0 ") for field in _BEXT_FIELDS)
    yield _parsed(f"{date} {time}") or time_in_name(f"{date} {time}.wav")
    yield _parsed(" ".join(sorted(_IXML.findall(fields.get("iXML", "")), key=len, reverse=True)))
    yield _parsed("".join(_INFO_DATE.findall(fields.get("LIST", ""))[:1]))
    yield _parsed(fields.get("date", ""))
    # FFmpeg splits a Broadcast WAV's stamp over these two tags when it converts one.
    yield _parsed(f"{fields.get('date')} {fields.get('creation_time')}")
    created = _parsed(fields.get("creation_time", ""))
    # Android stamps a recording when it stops.
    if created and any(name.startswith("com.android.") for name in fields):
        with suppress(UnusableAudio):
            created -= timedelta(seconds=round(probe(path).duration_s))
    yield created


def _parsed(text: str) -> datetime | None:
    if not (match := _STAMP.fullmatch(text.strip(" \t\r\0"))):
        return None
    try:
        year, month, day, hour, minute, second = (int(part or 0) for part in match.groups()[:6])
        zone = parse_zone(match[8]) if match[8] else None
        stamp = datetime(year, month, day, hour, minute, second, tzinfo=zone)
    except (ValueError, InputError):
        return None
    return stamp + timedelta(seconds=float(match[7] or 0))
