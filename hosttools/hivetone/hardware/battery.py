"""How long a battery lasts, calculated from the profiles' currents and the schedule."""

import math
from dataclasses import dataclass
from typing import Final

from hivetone.errors import InputError
from hivetone.formats.settings import HOST_LOOK_MS, Settings
from hivetone.formats.uplinks import ADVERTISE_MS, ADVERTS_EVERY_S, UPLOADS_A_DAY, Uplink
from hivetone.hardware.wiring import Hardware

DEFAULT_CAPACITY_MAH: Final = 2000.0
MAX_CAPACITY_MAH: Final = 1e6
SELF_DISCHARGE_A_MONTH: Final = 0.03
"""Of the capacity. An assumption for a lithium-ion cell with its protection circuit, in summer."""
UPLOAD_S: Final = 5.0
"""An assumption for joining Wi-Fi and sending."""

_DAY_S = 86_400
FIELD_SAMPLE_RATE = 16_000


@dataclass(frozen=True)
class Drain:
    key: str
    name: str
    """Fit to follow "the largest drain is"."""
    mah_per_day: float


@dataclass(frozen=True)
class BatteryLife:
    capacity_mah: float
    drains: tuple[Drain, ...]
    """The largest first."""

    @property
    def mah_per_day(self) -> float:
        return sum(drain.mah_per_day for drain in self.drains)

    @property
    def days(self) -> float:
        return self.capacity_mah / self.mah_per_day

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
    """Add up a day's charge. `sample_rate` only sets how long the microphone takes to start."""
    if not 1 <= capacity_mah <= MAX_CAPACITY_MAH:
        raise InputError(
            f"The capacity is {capacity_mah:g} mAh, and 1 to {MAX_CAPACITY_MAH:,.0f} is needed. "
            "Give what is printed on the cell, such as 2000."
        )
    self_discharge_mah = capacity_mah * SELF_DISCHARGE_A_MONTH / 30
    drains = [
        *_drawn(hardware, settings or Settings(), sample_rate),
        Drain("self_discharge", "the cell's self-discharge", self_discharge_mah),
    ]
    drains.sort(key=lambda drain: -drain.mah_per_day)
    return BatteryLife(capacity_mah, tuple(drain for drain in drains if drain.mah_per_day > 0))


def _drawn(hardware: Hardware, settings: Settings, sample_rate: int) -> list[Drain]:
    power = hardware.board.power
    bursts, looks = len(settings.burst_minutes()), settings.looks_per_day()
    listening_s: float = bursts * settings.burst_s
    listening_s += len(settings.control_minutes()) * (settings.burst_s // 2)
    bursts += len(settings.control_minutes())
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
