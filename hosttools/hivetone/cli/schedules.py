"""Reading and printing a sensor's settings."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

import click

if TYPE_CHECKING:
    from hivetone.formats.settings import Settings

_Command = TypeVar("_Command", bound=Callable[..., None])
_OFFSET = re.compile(r"(?:utc|gmt)? ?([+-]?)(\d\d?)(?::?([0-5]\d)|[.,](\d\d?))?", re.IGNORECASE)
_HOURS = re.compile(r"(\d\d?)(?::00)? ?(?:-|to) ?(\d\d?)(?::00)?")
_DASHES = str.maketrans("\N{MINUS SIGN}\N{EN DASH}", "--")


def parse_offset(context: click.Context, option: click.Parameter, text: str | None) -> int | None:
    if text is None:
        return None
    if text.strip().upper() in ("UTC", "GMT", "Z"):
        return 0
    match = _OFFSET.fullmatch(text.strip().translate(_DASHES))
    if match:
        sign, hours, minutes, fraction = match.groups("0")
        total = float(f"{hours}.{fraction}") * 60 + int(minutes)
        if total % 15 == 0:
            return int(-total if sign == "-" else total)
    raise click.BadParameter(f"{text!r} is not an offset such as +2, -3 or +5:30.")


def parse_hours(
    context: click.Context, option: click.Parameter, text: str | None
) -> tuple[int, int] | None:
    if text is None:
        return None
    if match := _HOURS.fullmatch(text.strip().translate(_DASHES)):
        return int(match[1]), int(match[2])
    raise click.BadParameter(f"{text!r} is not a span of whole hours, such as 12-18.")


def schedule_options(command: _Command) -> _Command:
    options = [
        click.option(
            "--hours",
            metavar="FROM-UNTIL",
            callback=parse_hours,
            help="When to listen, in local time.",
        ),
        click.option("--burst", "burst_s", type=int, metavar="SECONDS", help="The longest burst."),
        click.option(
            "--interval",
            "interval_min",
            type=int,
            metavar="MINUTES",
            help="From one burst to the next.",
        ),
        click.option(
            "--off-hours-interval",
            "off_hours_interval_min",
            type=int,
            metavar="MINUTES",
            help="The same outside the hours; 0 for no bursts there.",
        ),
        click.option(
            "--always-on/--no-always-on",
            default=None,
            help="Listen without sleeping, on USB power.",
        ),
        click.option(
            "--morning-control/--no-morning-control",
            default=None,
            help="Also listen briefly in the morning, when no drone flies.",
        ),
        click.option(
            "--steady/--adaptive",
            default=None,
            help="Give every burst its full length, or save charge when little flies.",
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def schedule_text(settings: "Settings") -> str:
    hours, minutes = divmod(abs(settings.utc_offset_min), 60)
    zone = f"UTC{'-' if settings.utc_offset_min < 0 else '+'}{hours:02}:{minutes:02}"
    if settings.always_on:
        return f"always on, with a record every {settings.interval_min} min ({zone})"
    outside = settings.off_hours_interval_min
    return (
        ("" if settings.steady else "up to ")
        + f"{settings.burst_s} s every {settings.interval_min} min from {settings.from_hour}:00 to "
        f"{settings.until_hour}:00 ({zone})"
        + (f", else every {outside} min" if outside else "")
        + (", and briefly in the morning" if settings.control_minutes() else "")
    )
