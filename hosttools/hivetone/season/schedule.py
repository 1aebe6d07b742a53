"""Checking a hive's name and listening schedule against what a sensor can keep."""

import unicodedata
from typing import Any

from hivetone.errors import InputError, setting
from hivetone.formats.settings import (
    HIVE_NAME_BYTES,
    LONGEST_BURST_S,
    LONGEST_INTERVAL_MIN,
    SHORTEST_BURST_S,
    Settings,
)

_LIMITS = {
    "utc_offset_min": ("The UTC offset", -12 * 60, 14 * 60, "minutes"),
    "burst_s": ("A burst", SHORTEST_BURST_S, LONGEST_BURST_S, "seconds"),
    "interval_min": ("The interval", 1, LONGEST_INTERVAL_MIN, "minutes"),
    "off_hours_interval_min": ("The interval outside the hours", 0, 24 * 60, "minutes"),
}


def checked_changes(**given: Any) -> dict[str, Any]:
    """Turn `configure`'s arguments into fields of `Settings`, refusing what no sensor takes."""
    changes = {name: value for name, value in given.items() if value is not None}
    for name, (what, least, most, unit) in _LIMITS.items():
        if name in changes and not least <= changes[name] <= most:
            raise InputError(f"{what} cannot be {changes[name]} {unit}. Use {least} to {most}.")
    if "hours" in changes:
        first, last = changes.pop("hours")
        if not 0 <= first < last <= 24:
            raise InputError(f"{first}-{last} are not hours of one day. Give them as in 12-18.")
        changes |= {"from_hour": first, "until_hour": last}
    if "hive" in changes:
        changes["hive"] = _checked_name(changes["hive"], "a hive")
    if "apiary" in changes:
        name = changes["apiary"].strip()
        changes["apiary"] = name and _checked_name(name, "an apiary")
    return changes


def _checked_name(name: str, what: str) -> str:
    name = unicodedata.normalize("NFC", name).strip()
    if not name or any(unicodedata.category(each) in ("Cc", "Cs", "Zl", "Zp") for each in name):
        raise InputError(f"{name!r} cannot name {what}. Use one line of text.")
    if (size := len(name.encode())) >= HIVE_NAME_BYTES:
        raise InputError(
            f"The name takes {size} bytes, and a sensor holds {HIVE_NAME_BYTES - 1}. Shorten it."
        )
    return name


def check_schedule(settings: Settings) -> None:
    gap_s = settings.shortest_gap_min() * 60
    if not settings.always_on and settings.burst_s >= gap_s:
        raise InputError(
            f"Bursts of {settings.burst_s} s would start only {gap_s} s apart. "
            f"Use shorter bursts {setting('burst_s')}, another interval, or listen without "
            f"sleeping {setting('always_on')}."
        )
