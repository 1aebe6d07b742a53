"""Hives on other assumptions than `hivetone.season.synthetic`, to show what the rules depend on.

They are written straight into records as release 0.1.0 logged them: whole minutes, no mornings.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from hivetone.formats.records import Record
from hivetone.season.logs.records import RECORD_DTYPE
from hivetone.season.synthetic import DAY_S, Confusion, Floats, Hive, Rise

_BURSTS_S = 13 * 3600 + 600.0 * np.arange(30)


@dataclass(frozen=True)
class Climate:
    """Spreads are standard deviations of logarithms, and pairs are the ends of a range."""

    name: str
    first_day: int
    """Since 1970."""
    rainy_share: float
    weather_spread: float
    weather_spells: float
    """The correlation of a day's weather with the day before's."""
    own_spreads: tuple[float, float]
    """Of a hive's flight and of its drones, beyond what the neighbours share."""
    spring_days: tuple[int, int]
    neighbours_apart_days: int
    drones_per_worker: tuple[float, float]
    waves: float
    """How far the drones swing up and down, every few weeks, once they fly."""
    drone_hour: tuple[float, float]
    confusion: Confusion


SUDDEN = Climate(
    name="sudden springs, few drones",
    first_day=20_530,
    rainy_share=0.15,
    weather_spread=0.25,
    weather_spells=0.2,
    own_spreads=(0.08, 0.15),
    spring_days=(3, 12),
    neighbours_apart_days=4,
    drones_per_worker=(0.05, 0.1),
    waves=0,
    drone_hour=(15, 16.5),
    confusion=((0.99, 0.004, 0.006), (0.04, 0.95, 0.01), (0.005, 0.002, 0.993)),
)
CALM = replace(
    SUDDEN,
    name="calm weather",
    weather_spread=0.12,
    weather_spells=0.4,
    spring_days=(10, 30),
    drones_per_worker=(0.04, 0.15),
    waves=0.1,
)
RESTLESS = Climate(
    name="slow southern springs in waves, a worse model",
    first_day=20_720,
    rainy_share=0.25,
    weather_spread=0.35,
    weather_spells=0.7,
    own_spreads=(0.13, 0.25),
    spring_days=(25, 50),
    neighbours_apart_days=10,
    drones_per_worker=(0.08, 0.25),
    waves=0.25,
    drone_hour=(14.5, 15.5),
    confusion=((0.94, 0.02, 0.04), (0.2, 0.75, 0.05), (0.03, 0.008, 0.962)),
)


@dataclass(frozen=True)
class LogisticSpring(Rise):
    waves: float = 0
    wave_days: float = 21

    def factors(self, days: int) -> Floats:
        since = np.arange(days) - self.start_day
        done = 1 / (1 + np.exp(-7 * (since / self.days - 0.5)))
        swing = 1 + self.waves * np.sin(2 * np.pi * since / self.wave_days)
        return np.asarray(1 + (self.fold - 1) * done * swing)


def spring_in(climate: Climate, apiary_seed: int, seed: int) -> Rise:
    place, own = np.random.default_rng([apiary_seed, 5]), np.random.default_rng([seed, 6])
    apart = climate.neighbours_apart_days
    return LogisticSpring(
        start_day=int(place.integers(20, 45) + own.integers(-apart, apart + 1)),
        days=int(own.integers(*climate.spring_days)),
        fold=100 * own.uniform(*climate.drones_per_worker),
        waves=climate.waves,
        wave_days=own.uniform(15, 35),
    )


class OtherHive(Hive):
    """Flights arrive at random and overlap, and drones mind the weather more than workers do."""

    def __init__(
        self, climate: Climate, apiary_seed: int, seed: int, days: int, rise: Rise | None
    ) -> None:
        super().__init__(seed, days, confusion=climate.confusion, error_spells=0.4)
        place, own = np.random.default_rng([apiary_seed, 7]), np.random.default_rng([seed, 8])
        warmth, wetness = (_smooth_noise(place, days, climate.weather_spells) for _ in range(2))
        self.rainy = wetness > np.quantile(wetness, 1 - climate.rainy_share)
        size = own.uniform(0.3, 0.8) * (1 + np.minimum(np.arange(days), 90) / 150)
        flight, drones = (
            np.exp(each * _smooth_noise(own, days, 0.2)) for each in climate.own_spreads
        )
        weather = np.exp(climate.weather_spread * warmth)
        self.workers = size * weather * flight
        self.drones = 0.01 * size * weather**1.6 * drones * (rise.factors(days) if rise else 1)
        self._drone_hour = place.uniform(*climate.drone_hour)

    def flights(self, times_s: Floats) -> Floats:
        day, hour = self.day_of(times_s), times_s % DAY_S / 3600
        dry = np.where(self.rainy[day], 0.05, 1)
        workers = self.workers[day] * np.maximum(0, np.cos((hour - 13) / 15 * np.pi))
        drones = self.drones[day] * 1.5 * np.exp(-(((hour - self._drone_hour) / 1.2) ** 2) / 2)
        bees = -np.expm1(-dry * (workers + drones))
        share = drones / (workers + drones + 1e-12)
        return np.stack([bees * (1 - share), bees * share, 1 - bees], axis=1)


def released_records(hive: Hive, first_day: int) -> NDArray[np.void]:
    """Return a log of the default afternoons, with a true clock. Seconds come in pairs."""
    times_s = (DAY_S * np.arange(hive.days)[:, None] + _BURSTS_S).ravel().astype(float)
    records = np.frombuffer(Record().pack(), RECORD_DTYPE).repeat(len(times_s))
    records["time_s"] = first_day * DAY_S + times_s
    chances = hive.decisions(times_s)
    records["counts"] = 2 * np.random.default_rng([hive.seed, 9]).multinomial(30, chances)
    level_db = hive.level_db[hive.day_of(times_s)]
    records["worker_level_db_q8"] = 256 * level_db
    records["level_db_q8"] = 256 * (level_db - 12 * chances[:, 2])
    return records


def _smooth_noise(rng: np.random.Generator, days: int, correlation: float) -> Floats:
    kernel = correlation ** np.arange(20)
    noise = np.convolve(rng.standard_normal(days + 19), kernel, "valid")
    return np.asarray(noise / np.linalg.norm(kernel))
