"""The states and the battery at invented hives, with the firmware's own rules."""

import argparse
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.other_hives import (
    CALM,
    RESTLESS,
    SUDDEN,
    Climate,
    OtherHive,
    released_records,
    spring_in,
)
from benchmarks.season_cases import CASES, DAYS, Case, Check
from benchmarks.swarm_limit import best_at_a_lone_hive
from hivetone.audio.synthetic import write_flights
from hivetone.codegen.project import generate
from hivetone.formats.records import Event, Record
from hivetone.formats.settings import Settings
from hivetone.formats.states import State, Verdict
from hivetone.hardware.battery import DEFAULT_CAPACITY_MAH, SELF_DISCHARGE_A_MONTH, mean_drains
from hivetone.hardware.profiles import load_parts
from hivetone.hardware.wiring import assemble
from hivetone.season.battery import battery_life
from hivetone.season.index import judge, verdict_array
from hivetone.season.logs.records import RECORD_DTYPE
from hivetone.season.neighbours import neighbours_of
from hivetone.season.simulation import (
    APRIL_FIRST,
    Apiary,
    Change,
    Visit,
    charge_mah,
    with_another_id,
)
from hivetone.season.synthetic import DAY_S, Hive, Rise, Spring, Weather
from hivetone.simulator.calls import Usage
from hivetone.training.train import train

FIRST_DAY = int(APRIL_FIRST.timestamp()) // DAY_S
BEE_YEAR_DAYS = 214
"""From 1 April to 31 October."""

Log = NDArray[np.void]


@dataclass(frozen=True)
class World:
    """Both functions take an apiary's seed, and then a hive's."""

    name: str
    first_day: int
    spring: Callable[[int, int], Rise]
    hive: Callable[[int, int, Rise | None], Hive]


def _natural_hive(apiary: int, seed: int, rise: Rise | None) -> Hive:
    return Hive(seed, DAYS, weather=Weather(apiary, DAYS), rise=rise)


def _other_world(climate: Climate) -> World:
    return World(
        climate.name,
        climate.first_day,
        partial(spring_in, climate),
        lambda apiary, seed, rise: OtherHive(climate, apiary, seed, DAYS, rise),
    )


NATURAL = World("natural springs", FIRST_DAY, Spring.natural, _natural_hive)
WORLDS = (NATURAL, *map(_other_world, (CALM, SUDDEN, RESTLESS)))


def _drift_ppm(seed: int) -> int:
    rng = np.random.default_rng([seed, 10])
    return int(rng.choice([-1, 1]) * rng.integers(10_000, 30_000))


def _as_log(records: Sequence[Record]) -> Log:
    return np.frombuffer(b"".join(each.pack() for each in records), RECORD_DTYPE).copy()


def logs_of_a_sensor(board: Apiary, case: Case) -> list[Log]:
    """Return the log as it is pulled, and as the sensor itself has it, with its own times."""
    every = 28 if case.resets else 14
    visits = [Visit(day + 0.45, reset=case.resets) for day in range(every, DAYS, every)]
    if case.calibrates:
        visits = [
            replace(visit, calibration_db=(-90, case.hive.level_db[int(visit.day)], -12))
            for visit in visits
        ]
    if case.renamed_day:
        visits.append(Visit(case.renamed_day + 0.3, settings=Settings(hive="Another")))
    if case.new_model_day:
        visits.append(Visit(case.new_model_day + 0.3, model=with_another_id(board.project.model)))
    season = board.run(
        # The last visit comes on schedule, since it is what corrects the times before it.
        min(DAYS, (max(each.last_day for each in case.checks) // every + 1) * every + 0.44),
        case.hive.hours(),
        visits,
        settings=Settings(hive="First"),
        fast_ppm=_drift_ppm(case.hive.seed),
        reset_to_pull=case.resets,
    )
    return [_as_log(season.records), _as_log(season.stored)]


def released_log(world: World, case: Case) -> list[Log]:
    """A clock that drifts takes the whole firmware, so there is no such log after a RESET."""
    if case.resets:
        return []
    log = released_records(case.hive, world.first_day)
    day = log["time_s"] // DAY_S - world.first_day
    if case.calibrates:
        log["setup"] = day // 7
    if case.new_model_day:
        log["model_id_bits"][day >= case.new_model_day] = 1
    if case.renamed_day:
        # For `report`, the rows under another name are another hive.
        log["events"][np.searchsorted(day, case.renamed_day)] = Event.RENAMED
    return [log]


def began(days: NDArray[np.void], check: Check, first_day: int) -> bool:
    notices = days["notices"].astype(int)
    is_new = notices & ~np.r_[0, notices[:-1]] & int(check.notice) != 0
    day = days["day"].astype(int) - first_day
    return bool((is_new & (check.first_day <= day) & (day <= check.last_day)).any())


def state_figures(world: World, listen: Callable[[Case], list[Log]], seeds: range) -> None:
    """Each trial has an apiary of its own, whose five other hives have logs as released."""
    hits: dict[tuple[str, str, str], Counter[int]] = {}
    for apiary in seeds:
        seed, *others = range(10 * apiary, 10 * apiary + 6)
        neighbours = {
            springs: [
                verdict_array(
                    released_records(
                        world.hive(apiary, other, world.spring(apiary, other) if springs else None),
                        world.first_day,
                    )
                )
                for other in others
            ]
            for springs in (True, False)
        }
        for number, make in enumerate(CASES):
            rng = np.random.default_rng([seed, number, 11])
            case = make(partial(world.hive, apiary, seed), world.spring(apiary, seed), rng)
            if not (logs := listen(case)):
                continue
            alone = [verdict_array(log) for log in logs]
            beside = neighbours_of([alone[0], *neighbours[case.among_springs]])[0]
            columns = [verdict_array(logs[0], beside), *alone]
            for check in case.checks:
                counts = hits.setdefault((make.__name__, check.name, check.target), Counter())
                for column, days in enumerate(columns):
                    counts[column] += began(days, check, world.first_day)
    print(f"{'% of ' + str(len(seeds)):54}{'target':>7}{'of six':>8}{'lone':>8}{'sensor':>8}")
    for (_, name, target), counts in hits.items():
        shares = "".join(f"{100 * count / len(seeds):8.1f}" for count in counts.values())
        print(f"{name:54}{target:>7}{shares}", flush=True)


def _hive_without_spring(world: World, seed: int) -> Hive:
    return world.hive(seed, 10 * seed, None)


def a_year(board: Apiary, seed: int, *, rain: bool = True) -> tuple[Usage, list[Verdict]]:
    """Return what a sensor has used by the end of October, and the verdicts of its whole year."""
    hive, usages = Hive(seed, 365, rise=Spring.natural(seed, seed)), []
    hive.winter(BEE_YEAR_DAYS + 15, 330)
    hive.rainy &= rain
    events: list[Visit | Change] = [Visit(day + 0.45) for day in range(2, BEE_YEAR_DAYS, 14)]
    events.append(Change(BEE_YEAR_DAYS, action=lambda now: usages.append(now.usage())))
    season = board.run(365, hive.hours(), events, fast_ppm=_drift_ppm(seed))
    return usages[0], judge(season.stored)


def year_figures(board: Apiary, seeds: range) -> None:
    years = [a_year(board, seed) for seed in seeds]
    dry = a_year(board, seeds[0], rain=False)[0]
    lost_mah = DEFAULT_CAPACITY_MAH * SELF_DISCHARGE_A_MONTH / 30 * BEE_YEAR_DAYS
    print(f"\nmAh from 1 April to 31 October, with self-discharge, in {len(seeds)} years")
    print(f"{'':30}{'mean':>7}{'most':>7}{'no rain':>8}{'battery':>8}{'its days':>9}")
    for names in (
        (None, None),
        ("xiao-esp32c3", "ics-43434"),
        ("xiao-esp32c3", "inmp441"),
        ("xiao-esp32s3", None),
        ("firebeetle-esp32", None),
        ("esp32-devkitc", "inmp441"),
    ):
        profiles = load_parts(*names)
        hardware = assemble(profiles[0].part, profiles[1].part)
        used = [lost_mah + charge_mah(usage, hardware) for usage, _ in years]
        drawn = sum(drain.mah_per_day for drain in mean_drains(hardware, BEE_YEAR_DAYS))
        print(
            f"{hardware.board.name + ', ' + hardware.mic.name:30}{np.mean(used):7.0f}"
            f"{max(used):7.0f}{lost_mah + charge_mah(dry, hardware):8.0f}"
            f"{lost_mah + drawn * BEE_YEAR_DAYS:8.0f}{battery_life(hardware).days:9.0f}"
        )
    winters = [day for _, days in years for day in days if 240 <= day.day - FIRST_DAY < 330]
    print(
        f"December to February: {np.mean([day.state == State.WINTER for day in winters]):.0%} of "
        f"the days are winter, {sum(bool(day.notices) for day in winters)} give advice, and a day "
        f"has {np.mean([day.heard_s for day in winters]):.0f} s of listening"
    )


def fading_figures(board: Apiary, seeds: range) -> None:
    lost_db, wrong = [], 0
    for seed in seeds:
        hive, clear = Hive(seed, 120), Hive(seed, 120)
        hive.fade(start_day=20, days=90)
        visits = [Visit(day + 0.45) for day in range(14, 120, 14)]
        days = judge(board.run(120, hive.hours(), visits, fast_ppm=10_000).stored)
        first = next(day for day in days if day.state == State.CHECK_MICROPHONE)
        lost_db.append((clear.level_db - hive.level_db)[first.day - FIRST_DAY])
        wrong += any(day.state != State.CHECK_MICROPHONE for day in days[-30:])
    print(
        f"\nFading by 25 dB, {len(seeds)} seasons: 'check the microphone' first at "
        f"{min(lost_db):.0f} to {max(lost_db):.0f} dB; "
        f"another state in the last 30 days in {wrong} (target: 0)"
    )


def trained_project(folder: Path) -> Path:
    write_flights(folder / "flights")
    train([folder / "flights"], folder / "model.json")
    return generate(folder / "model.json", folder / "sensor").folder


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400, help="for each figure")
    parser.add_argument("--first-seed", type=int, default=1000, help="tuning began at 100000")
    parser.add_argument("--only", choices=("sensor", "released", "year"))
    options = parser.parse_args(arguments)
    seeds = range(options.first_seed, options.first_seed + options.trials)
    if options.only in (None, "released"):
        for world in WORLDS:
            print(f"\nLogs as released, of {world.name}")
            state_figures(world, partial(released_log, world), seeds)
            found = best_at_a_lone_hive(partial(_hive_without_spring, world), seeds.start)
            print(f"{'a swarm, by the best detector at 5 % false':69}{100 * found:8.0f}")
    if options.only == "released":
        return
    with tempfile.TemporaryDirectory() as scratch:
        board = Apiary(trained_project(Path(scratch)))
        if options.only != "year":
            print(f"\nThe simulated sensor, in {NATURAL.name}")
            state_figures(NATURAL, partial(logs_of_a_sensor, board), seeds)
        if options.only != "sensor":
            year_figures(board, seeds[:8])
            fading_figures(board, seeds[:8])


if __name__ == "__main__":
    main()
