"""The main job from end to end, on synthetic bees."""

from dataclasses import dataclass
from pathlib import Path

from hivetone.audio.synthetic import write_flights
from hivetone.codegen.project import generate
from hivetone.device.verifying import Verification, verify
from hivetone.errors import InputError
from hivetone.files import write_output
from hivetone.formats.settings import LOW_BATTERY_MV
from hivetone.progress import QUIET, Progress
from hivetone.reports.season import SeasonReport, report
from hivetone.season.battery import battery_life
from hivetone.season.logs import LogFile, add_to_log, log_frame
from hivetone.season.simulation import Apiary, Change, Visit
from hivetone.season.synthetic import Hive, Spring, Weather
from hivetone.training.train import TrainingResult, train

_ABOUT = b"""Made by `hivetone demo`, which rewrites it on each run.
The flights are synthetic, so this model is not fit for a real hive. The season is simulated.
"""
_DAYS = 70
_FULL_MV = 4150


@dataclass(frozen=True)
class Demonstration:
    flights: Path
    model: Path
    project: Path
    training: TrainingResult
    verification: Verification
    season: SeasonReport


def demo(folder: Path, *, progress: Progress = QUIET) -> Demonstration:
    """Synthesise flights, train, generate a project, verify it, and report a simulated season."""
    _claim(folder)
    flights, model, project = folder / "flights", folder / "model.json", folder / "sensor"
    progress.advance("Synthesising flights")
    write_flights(flights)
    training = train([flights], model, progress=progress)
    generate(model, project, progress=progress)
    verification = verify(project, [flights], progress=progress)
    log = folder / "simulated-season.csv"
    _simulate_season(project, log, progress)
    season = report([log], folder / "simulated-season.html", simulated=True, progress=progress)
    return Demonstration(flights, model, project, training, verification, season)


def _simulate_season(project: Path, log: Path, progress: Progress) -> None:
    """Run the project's core at four invented hives, with chance in the place of audio."""
    progress.advance("Simulating a season")
    weather = Weather(1, _DAYS)
    hives = {
        f"Simulated {name}": Hive(seed, _DAYS, weather=weather, rise=Spring(12 + 2 * seed, 14, 10))
        for seed, name in enumerate(("orchard", "meadow", "garden", "roof"), 1)
    }
    hives["Simulated orchard"].drones[_DAYS - 10 :] *= 3
    hives["Simulated garden"].fade(start_day=40, days=40)
    apiary = Apiary(project)
    spent_a_day = 1 / battery_life(apiary.project.hardware).days
    events: list[Visit | Change] = [Visit(day + 0.45) for day in range(2, _DAYS, 14)]
    events += (
        Change(
            day, {"battery_mv": round(_FULL_MV - (_FULL_MV - LOW_BATTERY_MV) * spent_a_day * day)}
        )
        for day in range(_DAYS)
    )
    LogFile(log)
    log.unlink(missing_ok=True)
    for number, (name, hive) in enumerate(hives.items(), 1):
        records = apiary.run(_DAYS - 0.1, hive.hours(), events, fast_ppm=10_000).records
        add_to_log(log, log_frame(records, name, f"virtual board {number}"))


def _claim(folder: Path) -> None:
    about = folder / "ABOUT.txt"

    def is_ours(head: bytes) -> bool:
        return head.startswith(_ABOUT[:24])

    in_use = folder.exists() and (not folder.is_dir() or any(folder.iterdir()))
    if in_use and not (about.is_file() and is_ours(about.read_bytes())):
        raise InputError(f"{folder} is in use, and not by the demo. Name a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    write_output(about, _ABOUT, is_ours)
