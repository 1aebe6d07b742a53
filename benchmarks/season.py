"""The battery estimate and the alert, with the real core running through simulated seasons."""

import argparse
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hivetone.audio.synthetic import write_flights
from hivetone.codegen.project import generate
from hivetone.formats.states import Cause, State, Verdict
from hivetone.hardware.profiles import load_board, load_mic
from hivetone.hardware.wiring import assemble
from hivetone.season.battery import battery_life
from hivetone.season.index import judge
from hivetone.season.simulation import APRIL_FIRST, Apiary, Season, Visit, charge_mah
from hivetone.season.synthetic import Confusion, Hive, Rise, field_confusion
from hivetone.training.train import train

DAYS = 120
FIRST_DAY = int(APRIL_FIRST.timestamp()) // 86_400
GRACE_FLYING_DAYS = 5


@dataclass(frozen=True)
class Case:
    name: str
    drone_share: float = 0.01
    visit_every_days: int = 14
    error_spells: float = 0.0
    confusion: Confusion | None = None


def _mistaking(share: float) -> Confusion:
    rows = field_confusion().tolist()
    rows[0] = [rows[0][0] + rows[0][1] - share, share, rows[0][2]]
    return tuple(map(tuple, rows))


TARGET = Case("1 % to 5 %")
OTHER_CASES = (
    Case("0.1 % to 0.5 %", drone_share=0.001),
    Case("clock set only at mounting", visit_every_days=DAYS),
    Case("the model's bad days come in spells", error_spells=0.5),
    Case("4 % of workers called drones", confusion=_mistaking(0.04)),
)


def run_season(apiary: Apiary, case: Case, seed: int, rises: bool) -> tuple[Hive, Rise, Season]:
    rng = np.random.default_rng([seed, 2])
    rise = Rise(start_day=int(rng.integers(28, 71)), days=int(rng.integers(3, 22)))
    hive = Hive(
        seed,
        DAYS,
        drone_share=case.drone_share,
        rise=rise if rises else None,
        confusion=case.confusion,
        error_spells=case.error_spells,
    )
    visits = [
        Visit(day + 0.45) for day in range(case.visit_every_days, DAYS, case.visit_every_days)
    ]
    fast_ppm = int(rng.choice([-1, 1]) * rng.integers(10_000, 30_000))
    season = apiary.run(DAYS, hive.hours(), visits, fast_ppm=fast_ppm)
    return hive, rise, season


def sensors_own_days(season: Season) -> list[Verdict]:
    """What the sensor itself concluded each day, by its own clock."""
    days = judge(season.stored)
    if any(day.day == season.verdict.day and day != season.verdict for day in days):
        sys.exit(f"The sensor ended with {season.verdict}, and its log gives {days[-1]}.")
    return days


def alert_figures(apiary: Apiary, case: Case, seeds: range) -> str:
    delays, false_alerts, false_doubts, unlearnt = [], 0, 0, 0
    for seed in seeds:
        days = sensors_own_days(run_season(apiary, case, seed + len(seeds), rises=False)[2])
        false_alerts += any(day.alert for day in days)
        false_doubts += any(day.state == State.CHECK_MICROPHONE for day in days)
        unlearnt += any(day.cause == Cause.MANY_DRONES for day in days)

        hive, rise, season = run_season(apiary, case, seed, rises=True)
        last_day = hive.flying_day(GRACE_FLYING_DAYS, rise.complete_day)
        alerts = (day.day - FIRST_DAY for day in sensors_own_days(season) if day.alert)
        in_time = [day for day in alerts if rise.start_day < day <= last_day]
        # An alert that was up before the rise, and is down again by the deadline, found nothing.
        if in_time and (in_time[0] > rise.start_day + 1 or in_time[-1] == last_day):
            delays.append(in_time[0] - rise.complete_day)
    count = len(seeds)
    delay = f"{np.median(delays):+.0f}" if delays else "-"
    return (
        f"{case.name:38}{len(delays) / count:8.1%}{false_alerts / count:8.1%}{delay:>7}"
        f"{unlearnt / count:8.1%}{false_doubts / count:8.1%}"
    )


def battery_figures(apiary: Apiary) -> None:
    print("\nBattery, on 2,000 mAh (target: 120 days or more for the first; within 5 %)")
    usage = run_season(apiary, TARGET, 0, rises=False)[2].usage
    for board, mic in (
        ("xiao-esp32c3", "ics-43434"),
        ("xiao-esp32c3", "inmp441"),
        ("xiao-esp32s3", "ics-43434"),
        ("firebeetle-esp32", "ics-43434"),
        ("esp32-devkitc", "inmp441"),
    ):
        hardware = assemble(load_board(board).part, load_mic(mic).part)
        life = battery_life(hardware)
        drawn = sum(drain.mah_per_day for drain in life.drains if drain.key != "self_discharge")
        added_up = charge_mah(usage, hardware) / DAYS
        print(
            f"  {board:17}{mic:10}{life.days:5.0f} days, {drawn:6.2f} mAh a day without "
            f"self-discharge; simulated {added_up:6.2f} ({drawn / added_up - 1:+.1%})"
        )


def fading_figures(apiary: Apiary, seeds: range) -> None:
    lost_db, wrong = [], 0
    for seed in seeds:
        hive, clear = Hive(seed, DAYS), Hive(seed, DAYS)
        hive.fade(start_day=20, days=90)
        visits = [Visit(day + 0.45) for day in range(14, DAYS, 14)]
        days = sensors_own_days(apiary.run(DAYS, hive.hours(), visits, fast_ppm=10_000))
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
    parser.add_argument("--seasons", type=int, default=200, help="with a rise, and as many without")
    parser.add_argument("--first-seed", type=int, default=0, help="the rule was tuned from 100000")
    options = parser.parse_args(arguments)
    seeds = range(options.first_seed, options.first_seed + options.seasons)
    with tempfile.TemporaryDirectory() as scratch:
        apiary = Apiary(trained_project(Path(scratch)))
        print(f"{len(seeds)} invented seasons with a rise, and {len(seeds)} without")
        print(f"{'':38}{'in time':>8}{'false':>8}{'days':>7}{'many':>8}{'mic':>8}")
        print(f"{'target for the first line':38}{'>= 90%':>8}{'<= 5%':>8}")
        for case in (TARGET, *OTHER_CASES):
            print(alert_figures(apiary, case, seeds), flush=True)
        fading_figures(apiary, seeds[:50])
        battery_figures(apiary)


if __name__ == "__main__":
    main()
