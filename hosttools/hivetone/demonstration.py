"""The main job from end to end, on synthetic bees."""

from dataclasses import dataclass
from pathlib import Path

from hivetone.audio.synthetic import write_flights
from hivetone.codegen.project import generate
from hivetone.device.verifying import Verification, verify
from hivetone.errors import InputError
from hivetone.files import write_output
from hivetone.progress import QUIET, Progress
from hivetone.reports.season import SeasonReport, report
from hivetone.season.example import write_example_season
from hivetone.training.train import TrainingResult, train

_ABOUT = b"""Made by `hivetone demo`, which rewrites it on each run.
The flights are synthetic, so this model is not fit for a real hive. The season is simulated.
"""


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
    write_example_season(project, log, progress)
    season = report([log], folder / "simulated-season.html", simulated=True, progress=progress)
    return Demonstration(flights, model, project, training, verification, season)


def _claim(folder: Path) -> None:
    about = folder / "ABOUT.txt"

    def is_ours(head: bytes) -> bool:
        return head.startswith(_ABOUT[:24])

    in_use = folder.exists() and (not folder.is_dir() or any(folder.iterdir()))
    if in_use and not (about.is_file() and is_ours(about.read_bytes())):
        raise InputError(f"{folder} is in use, and not by the demo. Name a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    write_output(about, _ABOUT, is_ours)
