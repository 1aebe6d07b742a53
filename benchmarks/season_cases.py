"""What can happen to one hive of an apiary, and what its states must then show."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Final

import numpy as np

from hivetone.formats.states import Notice
from hivetone.season.synthetic import Hive, Rise

DAYS: Final = 140
GRACE_FLYING_DAYS: Final = 5
_DRONE_NEWS = Notice.SEASON_BEGUN | Notice.RAISED

NewHive = Callable[[Rise | None], Hive]


@dataclass(frozen=True)
class Check:
    """Asks whether a notice began between two days, both included."""

    name: str
    target: str
    notice: Notice
    first_day: int = 0
    last_day: int = DAYS


@dataclass
class Case:
    hive: Hive
    checks: list[Check] = field(default_factory=list)
    new_model_day: int | None = None
    renamed_day: int | None = None
    calibrates: bool = False
    resets: bool = False
    """At visits that are four weeks apart, and not two."""
    among_springs: bool = True
    """Otherwise its neighbours' drones stay at 1 %, as its own would without the event."""


def _in_time(name: str, target: str, hive: Hive, rise: Rise, notice: Notice) -> Check:
    last_day = hive.flying_day(GRACE_FLYING_DAYS, rise.complete_day)
    return Check(name, target, notice, rise.start_day, last_day)


def ordinary(new_hive: NewHive, spring: Rise, _: np.random.Generator) -> Case:
    hive = new_hive(spring)
    return Case(
        hive,
        [
            _in_time("an ordinary spring: announced", ">= 90", hive, spring, Notice.SEASON_BEGUN),
            Check("  ever raised", "<= 10", Notice.RAISED),
            Check("  ever flight_fell", "<= 5", Notice.FLIGHT_FELL),
            Check("  ever check_microphone", "", Notice.MICROPHONE | Notice.MODEL),
        ],
    )


def tripled(new_hive: NewHive, spring: Rise, rng: np.random.Generator) -> Case:
    hive, day = new_hive(spring), spring.complete_day + int(rng.integers(10, 31))
    hive.drones[day:] *= 3
    last_day = hive.flying_day(GRACE_FLYING_DAYS, day - 1)
    name = "drones triple after that: by the fifth flying day"
    return Case(hive, [Check(name, ">= 85", Notice.RAISED, day, last_day)])


def _fivefold(name: str, new_hive: NewHive, rng: np.random.Generator) -> tuple[Case, Rise]:
    rise = Rise(int(rng.integers(28, 71)), int(rng.integers(3, 22)))
    hive = new_hive(rise)
    later_day = hive.flying_day(15, rise.complete_day)
    checks = [
        _in_time(name, ">= 85", hive, rise, _DRONE_NEWS),
        Check("  by the fifteenth flying day", "", _DRONE_NEWS, rise.start_day, later_day),
    ]
    return Case(hive, checks, among_springs=False), rise


def _change_model(case: Case, day: int, rng: np.random.Generator) -> None:
    """The new model makes from half to three times the mistakes."""
    case.new_model_day = day
    case.hive.false_drones[day:] *= np.exp(rng.uniform(np.log(0.5), np.log(3)))


def new_model_in_rise(new_hive: NewHive, _: Rise, rng: np.random.Generator) -> Case:
    case, rise = _fivefold("1 to 5 %, with a new model during the rise", new_hive, rng)
    _change_model(case, rise.start_day + int(rng.integers(1, rise.days)), rng)
    return case


def new_model_alone(new_hive: NewHive, _: Rise, rng: np.random.Generator) -> Case:
    day = int(rng.integers(28, 90))
    check = Check("a new model alone: raised or season_begun", "<= 5", _DRONE_NEWS, day)
    case = Case(new_hive(None), [check], among_springs=False)
    _change_model(case, day, rng)
    return case


def calibrated(new_hive: NewHive, _: Rise, rng: np.random.Generator) -> Case:
    case, rise = _fivefold("1 to 5 %, calibrated at every visit", new_hive, rng)
    case.calibrates = True
    later_day = case.checks[-1].last_day
    case.checks.append(Check("  and raised by then", "", Notice.RAISED, rise.start_day, later_day))
    return case


def reset(new_hive: NewHive, _: Rise, rng: np.random.Generator) -> Case:
    case = _fivefold("1 to 5 %, a RESET at visits four weeks apart", new_hive, rng)[0]
    case.resets = True
    case.checks.append(
        Check("  flight_fell by then", "<= 5", Notice.FLIGHT_FELL, 0, case.checks[-1].last_day)
    )
    return case


def fewer_workers(new_hive: NewHive, spring: Rise, rng: np.random.Generator) -> Case:
    hive, day = new_hive(spring), spring.complete_day + int(rng.integers(5, 26))
    hive.workers[day : day + 21] *= 0.4
    name = "workers down 60 % for three weeks: raised"
    return Case(hive, [Check(name, "<= 10", Notice.RAISED, day, day + 28)])


def fewer_workers_early(new_hive: NewHive, _: Rise, rng: np.random.Generator) -> Case:
    hive, day = new_hive(None), int(rng.integers(28, 90))
    hive.workers[day : day + 21] *= 0.4
    check = Check("  before any spring: season_begun", "", _DRONE_NEWS, day, day + 28)
    return Case(hive, [check], among_springs=False)


def moved(new_hive: NewHive, spring: Rise, rng: np.random.Generator) -> Case:
    hive, day = new_hive(spring), spring.complete_day + int(rng.integers(10, 31))
    hive.drones[day:] *= 3
    check = Check("renamed and moved to more drones: raised", "<= 10", Notice.RAISED, day)
    return Case(hive, [check], renamed_day=day)


def swarmed(new_hive: NewHive, spring: Rise, rng: np.random.Generator) -> Case:
    hive, day = new_hive(spring), spring.complete_day + int(rng.integers(0, 31))
    hive.swarm(day)
    name = "a swarm halves the flight: by the third flying day"
    fell = partial(Check, notice=Notice.FLIGHT_FELL, first_day=day)
    return Case(
        hive,
        [
            fell(name, ">= 85", last_day=hive.flying_day(3, day - 1)),
            fell("  by the eighth", "", last_day=hive.flying_day(8, day - 1)),
        ],
    )


CASES: Final = (
    ordinary,
    tripled,
    new_model_in_rise,
    new_model_alone,
    calibrated,
    reset,
    fewer_workers,
    fewer_workers_early,
    moved,
    swarmed,
)
