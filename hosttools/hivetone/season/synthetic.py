"""Invented hives through a year: weather, a spring of drones, swarms, and a model's mistakes.

It is a guess at what makes the states hard to tell, and no record of real bees.
"""

import math
from dataclasses import dataclass
from typing import Final

import numpy as np
from numpy.typing import NDArray

from hivetone.season.simulation import Hours

Floats = NDArray[np.float64]

WORKER, DRONE, OTHER = range(3)
"""The order of the chances here, which is that of a record's counts."""

Confusion = tuple[tuple[float, float, float], ...]
"""For true workers, drones and other seconds, the share that gets each label."""

FIELD_IN_QUIET: Final[Confusion] = ((0.992, 0.006, 0.002), (0.019, 0.979, 0.002), (0, 0, 1))
FIELD_IN_NOISE: Final[Confusion] = (
    (0.954, 0.014, 0.032),
    (0.024, 0.925, 0.051),
    (0.03, 0.016, 0.954),
)
"""As measured for `field` on stand-in audio, but for noise called a worker, which is assumed."""
NOISY_SHARE: Final = 0.2

DAY_S: Final = 86_400
WORKER_LEVEL_DB: Final = -55.0
WORKER_TILT_DB: Final = -12.0

_WEATHER_FOLD = 3.0
_OWN_FLIGHT_SPREAD, _OWN_DRONE_SPREAD, _ERROR_SPREAD = 0.1, 0.2, 0.4
"""Standard deviations of logarithms, from day to day, that a hive shares with no neighbour."""
_RAIN_AFTER_DRY, _RAIN_AFTER_RAIN = 0.12, 0.5
_BUSIEST_SHARE_AT_START, _DOUBLING_DAYS = 0.42, 120
_BEELESS_DB = -12.0
_AUDIBLE_DB = 23.0
"""How far the loudest bees are above the microphone's own noise."""
_HEARD_AN_HOUR_S = 300


@dataclass(frozen=True)
class Rise:
    """The drones multiply, evenly over some days, and stay so."""

    start_day: int
    days: int
    fold: float = 5.0

    @property
    def complete_day(self) -> int:
        return self.start_day + self.days

    def factors(self, days: int) -> Floats:
        done = np.clip((np.arange(days) - self.start_day) / self.days, 0, 1)
        return 1 + (self.fold - 1) * done


@dataclass(frozen=True)
class Spring(Rise):
    """A rise along an S-curve, whose drones dwindle again in summer."""

    lasts_days: int = 60
    """From its completion until the drones begin to halve every three weeks."""

    @classmethod
    def natural(cls, apiary_seed: int, seed: int) -> "Spring":
        """From 1 % to between 7 and 20 %. Neighbours begin within two weeks of one another."""
        place, own = np.random.default_rng([apiary_seed, 3]), np.random.default_rng([seed, 4])
        start, days = place.integers(18, 45), place.uniform(7, 35)
        return cls(
            start_day=int(start + own.integers(-7, 8)),
            days=round(days * own.uniform(0.75, 1.25)),
            fold=own.uniform(7, 20),
            lasts_days=int(own.integers(30, 70)),
        )

    def factors(self, days: int) -> Floats:
        day = np.arange(days)
        done = np.clip((day - self.start_day) / self.days, 0, 1)
        left = 0.5 ** (np.maximum(0, day - self.complete_day - self.lasts_days) / 21)
        return np.asarray(1 + (self.fold - 1) * done * done * (3 - 2 * done) * left)


class Weather:
    """What the hives of one apiary share. Each array has a value a day."""

    def __init__(self, seed: int, days: int) -> None:
        rng = np.random.default_rng([seed, 0])
        self.rainy = np.zeros(days, bool)
        for day in range(1, days):
            self.rainy[day] = rng.random() < (
                _RAIN_AFTER_RAIN if self.rainy[day - 1] else _RAIN_AFTER_DRY
            )
        self.warmth = _spells(rng, days)
        self.for_workers: Floats = _WEATHER_FOLD ** (_ranks(self.warmth) - 1)
        drone_warmth = (self.warmth + _spells(rng, days)) / math.sqrt(2)
        liking = _WEATHER_FOLD ** (_ranks(drone_warmth) - _ranks(self.warmth))
        self.drones_per_worker: Floats = liking / liking.mean()
        """Drones and workers like somewhat different weather."""


class Hive:
    """Times are local, in seconds from the midnight that begins day 0.

    Each array has a value a day, and may be altered before the hive is listened to.
    `error_spells` is the correlation of a day's rates of false drones with the day before's.
    """

    def __init__(
        self,
        seed: int,
        days: int = 120,
        *,
        weather: Weather | None = None,
        drone_share: float = 0.01,
        rise: Rise | None = None,
        confusion: Confusion | None = None,
        error_spells: float = 0.0,
    ) -> None:
        rng = np.random.default_rng([seed, 2])
        weather = weather or Weather(seed, days)
        self.seed, self.days = seed, days
        self.confusion = np.array(confusion) if confusion else field_confusion()
        self.rainy = weather.rainy.copy()
        self.dead = np.zeros(days, bool)
        """The microphone is."""
        growth = np.minimum(2, 2 ** (np.arange(days) / _DOUBLING_DAYS))
        size = _BUSIEST_SHARE_AT_START * rng.uniform(0.8, 1.2) * growth
        both = size * weather.for_workers * _factors(rng, days, _OWN_FLIGHT_SPREAD, 0.3)
        self.workers: Floats = both.copy()
        """The share of seconds with a worker, at the busiest hour of a dry day."""
        self.drones: Floats = (
            both
            * drone_share
            * weather.drones_per_worker
            * _factors(rng, days, _OWN_DRONE_SPREAD, 0.3)
            * (rise.factors(days) if rise else 1)
        )
        """On the same scale: drones over workers is their ratio in an afternoon's seconds."""
        self.false_drones: Floats = np.stack(
            [_factors(rng, days, _ERROR_SPREAD, error_spells) for _ in range(2)], axis=1
        )
        """Factors on the rates at which workers, and other seconds, are called drones."""
        self.level_db: Floats = WORKER_LEVEL_DB + 1.5 * weather.warmth + rng.normal(0, 1, days)
        self.tilt_db: Floats = WORKER_TILT_DB + rng.normal(0, 1, days)

    def day_of(self, times_s: Floats) -> NDArray[np.intp]:
        return np.clip(times_s // DAY_S, 0, self.days - 1).astype(np.intp)

    def flights(self, times_s: Floats) -> Floats:
        """Return the chance that a second holds a worker, a drone or neither: (times, 3)."""
        day, hour = self.day_of(times_s), times_s % DAY_S / 3600
        flying = _bees_by_hour(hour) * np.where(self.rainy[day], 0.03, 1)
        # A second with both counts as a drone's.
        drones = -np.expm1(-self.drones[day] * flying * _drones_by_hour(hour) / _AFTERNOON_DRONES)
        workers = np.minimum(1, self.workers[day] * flying) * (1 - drones)
        return np.stack([workers, drones, 1 - workers - drones], axis=1)

    def decisions(self, times_s: Floats) -> Floats:
        """Return the chance of each of the model's answers: (times, 3)."""
        flights, factors = self.flights(times_s), self.false_drones[self.day_of(times_s)]
        called: Floats = flights @ self.confusion
        for column, label in enumerate((WORKER, OTHER)):
            more = flights[:, label] * self.confusion[label, DRONE] * (factors[:, column] - 1)
            called[:, DRONE] += more
            called[:, label] -= more
        called = np.maximum(called, 0)
        called /= called.sum(axis=1, keepdims=True)
        return called

    def hours(self) -> Hours:
        """Return what the virtual board draws its seconds from, in the place of audio."""
        middles_s = (np.arange(self.days * 24) + 0.5) * 3600
        day, chances = self.day_of(middles_s), self.decisions(middles_s)
        # The board draws each second alone, but passes and mistakes come in runs. Drawing each
        # hour's chances too doubles the variance of the counts, as runs of two seconds would.
        drawn = np.random.default_rng([self.seed, 1]).multinomial(_HEARD_AN_HOUR_S, chances)
        return Hours(
            worker=drawn[:, WORKER] / _HEARD_AN_HOUR_S,
            drone=drawn[:, DRONE] / _HEARD_AN_HOUR_S,
            level_db=self.level_db[day],
            tilt_db=self.tilt_db[day],
            other_level_db=self.level_db[day] + _BEELESS_DB,
            fault=self.dead[day].astype(float),
            seed=self.seed,
        )

    def swarm(self, day: int, left: float = 0.5) -> None:
        """Take part of the flight away from this day on. It comes back over six weeks."""
        regrown = np.clip((np.arange(self.days - day) - 14) / 28, 0, 1)
        for bees in (self.workers, self.drones):
            bees[day:] *= left + (1 - left) * regrown

    def winter(self, first_day: int, last_day: int) -> None:
        """Let flight dwindle for a month, stop between these days, and return as slowly."""
        day = np.arange(self.days)
        for bees in (self.workers, self.drones):
            bees *= np.clip(np.maximum(first_day - day, day - last_day) / 30, 0, 1)

    def fade(self, start_day: int, days: int, level_db: float = 25, tilt_db: float = 15) -> None:
        """Cover the microphone with propolis. Bees that sink into its own noise are lost."""
        done = np.clip((np.arange(self.days) - start_day) / days, 0, 1)
        self.level_db -= level_db * done
        self.tilt_db -= tilt_db * done
        for bees in (self.workers, self.drones):
            bees *= np.clip((_AUDIBLE_DB - level_db * done) / 15, 0, 1)

    def flying_day(self, number: int, after_day: int) -> int:
        """Return the day on which bees fly for the `number`th time after a given day."""
        return after_day + 1 + int(np.flatnonzero(~self.rainy[after_day + 1 :])[number - 1])


def field_confusion(noisy_share: float = NOISY_SHARE) -> Floats:
    weights = (1 - noisy_share, noisy_share)
    return np.asarray(np.average([FIELD_IN_QUIET, FIELD_IN_NOISE], axis=0, weights=weights))


def _spells(rng: np.random.Generator, days: int, correlation: float = 0.5) -> Floats:
    """Standard normal values, each correlated with the day before's."""
    values = rng.standard_normal(days)
    for day in range(1, days):
        values[day] = correlation * values[day - 1] + math.sqrt(1 - correlation**2) * values[day]
    return values


def _factors(rng: np.random.Generator, days: int, spread: float, correlation: float) -> Floats:
    """Factors around a mean of one."""
    return np.exp(spread * _spells(rng, days, correlation) - spread**2 / 2)


def _ranks(normal: Floats) -> Floats:
    return np.array([(1 + math.erf(value / math.sqrt(2))) / 2 for value in normal])


def _bees_by_hour(hour: Floats) -> Floats:
    return np.asarray(np.sqrt(np.maximum(0, 1 - ((hour - 13.5) / 7) ** 2)))


def _drones_by_hour(hour: Floats) -> Floats:
    return np.asarray(np.exp(-(((hour - 16) / 1.5) ** 2) / 2))


_AFTERNOON = np.linspace(13, 18, 61)
_AFTERNOON_DRONES = np.average(_drones_by_hour(_AFTERNOON), weights=_bees_by_hour(_AFTERNOON))
