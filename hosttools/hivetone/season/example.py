"""The invented season that the demo and the app show."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path

from hivetone.formats.settings import LOW_BATTERY_MV
from hivetone.progress import Progress
from hivetone.season.battery import battery_life
from hivetone.season.logs import LogFile, add_to_log, log_frame
from hivetone.season.simulation import APRIL_FIRST, Apiary, Change, Visit
from hivetone.season.synthetic import Hive, Spring, Weather

DAYS = 70
_FULL_MV = 4150


def write_example_season(
    project: Path, log: Path, progress: Progress, start: datetime = APRIL_FIRST
) -> None:
    """Run the project's core at four invented hives, with chance in the place of audio."""
    progress.advance("Simulating a season")
    weather = Weather(1, DAYS)
    hives = {
        f"Simulated {name}": Hive(seed, DAYS, weather=weather, rise=Spring(12 + 2 * seed, 14, 10))
        for seed, name in enumerate(("orchard", "meadow", "garden", "roof"), 1)
    }
    hives["Simulated orchard"].drones[DAYS - 10 :] *= 3
    hives["Simulated garden"].fade(start_day=35, days=30, level_db=14)
    apiary = Apiary(project)
    spent_a_day = 1 / battery_life(apiary.project.hardware).days
    events: list[Visit | Change] = [Visit(day + 0.45) for day in range(2, DAYS, 14)]
    events += (
        Change(
            day, {"battery_mv": round(_FULL_MV - (_FULL_MV - LOW_BATTERY_MV) * spent_a_day * day)}
        )
        for day in range(DAYS)
    )
    LogFile(log)
    log.unlink(missing_ok=True)
    for number, (name, hive) in enumerate(hives.items(), 1):
        hours = replace(hive.hours(), worker_hz=220 + 8 * number)
        records = apiary.run(DAYS - 0.1, hours, events, fast_ppm=10_000, start=start).records
        add_to_log(log, log_frame(records, name, f"virtual board {number}"))
