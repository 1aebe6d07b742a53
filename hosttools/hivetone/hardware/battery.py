"""How long a battery lasts, calculated from the profiles' currents and the schedule."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle
from typing import Any, Final

from hivetone.defaults import CAPACITY_MAH
from hivetone.errors import InputError
from hivetone.formats.settings import HOST_LOOK_MS, SHORTEST_BURST_S, Settings
from hivetone.formats.states import (
    IN_SEASON_PERCENT,
    OFF_SEASON_PERCENT,
    SWARMING_DAYS,
    WINTER_GAP_MIN,
)
from hivetone.formats.uplinks import ADVERTISE_MS, ADVERTS_EVERY_S, UPLOADS_A_DAY, Uplink
from hivetone.hardware.wiring import Hardware
from hivetone.results import Result

DEFAULT_CAPACITY_MAH: Final = CAPACITY_MAH
MAX_CAPACITY_MAH: Final = 1e6
SELF_DISCHARGE_A_MONTH: Final = 0.03
"""Of the capacity. An assumption for a lithium-ion cell with its protection circuit, in summer."""
UPLOAD_S: Final = 5.0
"""An assumption for joining Wi-Fi and sending."""
FLYING_SHARE: Final = 0.8
"""An assumption for the days from April to October on which bees fly."""
FIELD_SAMPLE_RATE: Final = 16_000

_DAY_S = 86_400
_LEARNING_DAYS, _FLYING_DAYS = 9, 214
_FLYING_HOURS = range(7, 20)
_YEAR = (
    (_LEARNING_DAYS, 100),
    (SWARMING_DAYS - _LEARNING_DAYS, IN_SEASON_PERCENT),
    (_FLYING_DAYS - SWARMING_DAYS, OFF_SEASON_PERCENT),
    (365 - _FLYING_DAYS, 0),
)
"""From 1 April: so many days, and the percentage of each burst that is heard. Winter has 0."""


@dataclass(frozen=True)
class Drain:
    key: str
    name: str
    """Fit to follow "the largest drain is"."""
    mah_per_day: float


@dataclass(frozen=True)
class BatteryLife(Result):
    hardware: Hardware
    settings: Settings
    capacity_mah: float
    drains: tuple[Drain, ...]
    """Means over the cell's life, the largest first."""

    @property
    def mah_per_day(self) -> float:
        return sum(drain.mah_per_day for drain in self.drains)

    @property
    def days(self) -> float:
        return self.capacity_mah / self.mah_per_day

    def to_json(self) -> dict[str, Any]:
        return {
            "days": self.days,
            "mah_per_day": self.mah_per_day,
            "drains": {drain.key: drain.mah_per_day for drain in self.drains},
            "largest_drain": self.drains[0].key,
            "capacity_mah": self.capacity_mah,
            "board": self.hardware.board.name,
            "mic": self.hardware.mic.name,
            "uplink": self.hardware.uplink.name.lower(),
        }

    def __str__(self) -> str:
        largest = self.drains[0]
        return (
            f"About {_duration(self.days)} on {self.capacity_mah:,.0f} mAh, by calculation; the "
            f"largest drain is {largest.name}, at {largest.mah_per_day / self.mah_per_day:.0%}."
        )


def battery_life(
    hardware: Hardware,
    settings: Settings | None = None,
    *,
    capacity_mah: float = DEFAULT_CAPACITY_MAH,
    sample_rate: int = FIELD_SAMPLE_RATE,
) -> BatteryLife:
    """Add up the charge from 1 April on. `sample_rate` only sets the microphone's start-up."""
    if not 1 <= capacity_mah <= MAX_CAPACITY_MAH:
        raise InputError(
            f"The capacity is {capacity_mah:g} mAh, and 1 to {MAX_CAPACITY_MAH:,.0f} is needed. "
            "Give what is printed on the cell, such as 2000."
        )
    settings = settings or Settings()
    self_discharge_mah = capacity_mah * SELF_DISCHARGE_A_MONTH / 30
    days, left_mah = 0.0, capacity_mah
    for length, drains in _parts_of_the_year(hardware, settings, sample_rate, FLYING_SHARE):
        mah_per_day = self_discharge_mah + sum(drain.mah_per_day for drain in drains)
        days += min(length, left_mah / mah_per_day)
        if (left_mah := left_mah - length * mah_per_day) <= 0:
            break
    means = [
        *mean_drains(hardware, days, settings, sample_rate=sample_rate),
        Drain("self_discharge", "the cell's self-discharge", self_discharge_mah),
    ]
    means.sort(key=lambda drain: -drain.mah_per_day)
    return BatteryLife(
        hardware, settings, capacity_mah, tuple(drain for drain in means if drain.mah_per_day > 0)
    )


def mean_drains(
    hardware: Hardware,
    days: float,
    settings: Settings | None = None,
    *,
    sample_rate: int = FIELD_SAMPLE_RATE,
    flying_share: float = FLYING_SHARE,
) -> list[Drain]:
    """Return what board and microphone draw, as means over so many days from 1 April."""
    means: dict[tuple[str, str], float] = defaultdict(float)
    days_left = days
    parts = _parts_of_the_year(hardware, settings or Settings(), sample_rate, flying_share)
    while days_left > 0:
        length, drains = next(parts)
        for drain in drains:
            means[drain.key, drain.name] += drain.mah_per_day * min(length, days_left) / days
        days_left -= length
    return [Drain(*names, mah_per_day) for names, mah_per_day in means.items()]


def _parts_of_the_year(
    hardware: Hardware, settings: Settings, sample_rate: int, flying_share: float
) -> Iterator[tuple[int, list[Drain]]]:
    return cycle(
        (days, _drawn(hardware, settings, sample_rate, _bursts_s(settings, percent, flying_share)))
        for days, percent in _YEAR
    )


def _bursts_s(settings: Settings, percent: int, flying_share: float) -> list[float]:
    """Return the mean length of each of a day's bursts, as analysis/hvt_pace.c chooses it."""
    planned = dict.fromkeys(settings.burst_minutes(), settings.burst_s)
    planned |= dict.fromkeys(settings.control_minutes(), settings.burst_s // 2)
    lengths_s: list[float] = []
    heard_at = -WINTER_GAP_MIN
    for minute, planned_s in planned.items():
        shortest_s = min(planned_s, SHORTEST_BURST_S)
        by_day = (settings.from_hour + minute // 60) % 24 in _FLYING_HOURS
        if settings.steady:
            lengths_s.append(planned_s)
        elif percent:
            more_s = max(0, planned_s * percent // 100 - shortest_s)
            lengths_s.append(shortest_s + more_s * flying_share * by_day)
        elif minute - heard_at >= WINTER_GAP_MIN:
            lengths_s.append(shortest_s)
            heard_at = minute
    return lengths_s


def _drawn(
    hardware: Hardware, settings: Settings, sample_rate: int, bursts_s: list[float]
) -> list[Drain]:
    power = hardware.board.power
    planned = len(settings.burst_minutes()) + len(settings.control_minutes())
    bursts, listening_s = len(bursts_s), sum(bursts_s)
    # The sensor wakes for a burst that it leaves out, and only looks for a computer.
    looks = settings.looks_per_day() + planned - bursts
    if settings.always_on:
        bursts, looks, listening_s = 0, 0, _DAY_S
    starting_s = bursts * hardware.startup_frames(sample_rate) / sample_rate
    booting_s = (bursts + looks) * power.boot_ms.value / 1000
    looking_s = looks * HOST_LOOK_MS / 1000
    radio_s = {
        Uplink.NONE: 0,
        Uplink.MQTT: UPLOADS_A_DAY * UPLOAD_S,
        Uplink.BTHOME: _DAY_S / ADVERTS_EVERY_S * ADVERTISE_MS / 1000,
    }[hardware.uplink]
    mic_off_s = max(0, _DAY_S - listening_s - starting_s)
    asleep_s = max(0, mic_off_s - booting_s - looking_s - radio_s)

    awake_ma, asleep_ma = power.awake_ma.value, power.asleep_ua.value / 1000
    mic_ma = hardware.mic.awake_ua.value / 1000
    asleep_current = f"{asleep_ma:g} mA" if asleep_ma >= 1 else f"{power.asleep_ua.value:g} uA"
    parts = [
        ("listening", "the board while it listens", listening_s, awake_ma),
        ("board_asleep", f"the board's sleep current of {asleep_current}", asleep_s, asleep_ma),
        ("microphone", "the microphone while it listens", listening_s, mic_ma),
        ("microphone_asleep", "the microphone's standby", mic_off_s, hardware.mic_asleep_ua / 1000),
        ("start_up", "the microphone's start-up", starting_s, awake_ma + mic_ma),
        ("radio", "the radio", radio_s, hardware.radio_ma),
        ("boots", "booting", booting_s, awake_ma),
        ("host_looks", "waking to look for a computer", looking_s, awake_ma),
        (
            "battery_sense",
            "the resistors that sense the battery",
            _DAY_S,
            hardware.divider_ua / 1000,
        ),
    ]
    return [Drain(key, name, seconds * ma / 3600) for key, name, seconds, ma in parts]


def _duration(days: float) -> str:
    if days < 2:
        return f"{days * 24:.2g} hours"
    whole = math.floor(days)
    weeks = f" ({days / 7:.0f} weeks)" if 14 <= days < 70 else ""
    return f"{whole:,} days{weeks}"
