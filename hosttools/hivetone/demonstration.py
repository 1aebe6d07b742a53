"""The way from no labels to a season's report, on synthetic bees."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hivetone.audio.synthesis.day import HiveDay, write_hive_day
from hivetone.audio.synthetic import write_flights
from hivetone.codegen.project import generate
from hivetone.device.verifying import Verification, verify
from hivetone.errors import InputError
from hivetone.evaluation.metrics import Scores
from hivetone.files import write_output
from hivetone.model.file import STARTER, load_model
from hivetone.model.readiness import readiness_of
from hivetone.paths import StrPath
from hivetone.progress import QUIET, Progress
from hivetone.reports.season import SeasonReport, report
from hivetone.results import Result, plain
from hivetone.season.example import write_example_season
from hivetone.training.evaluate import evaluate
from hivetone.training.train import TrainingResult, train

DEFAULT_FOLDER = "hivetone-demo"

_ABOUT = b"""Made by `hivetone demo`, which rewrites it on each run.
All sound is synthetic, so this model is not fit for a real hive. The season is simulated.
"""


@dataclass(frozen=True)
class DroneFigures:
    """How a model did on the later afternoon, which nothing learned from."""

    found: float
    """The share of the drone seconds."""
    false: float
    """The share of all other seconds that were called a drone."""

    @classmethod
    def of(cls, scores: Scores) -> "DroneFigures":
        called = {label: row["drone"] for label, row in scores.confusion.items()}
        right, drones = called.pop("drone"), scores.clips_of("drone")
        return cls(right / drones, sum(called.values()) / (scores.clips - drones))


@dataclass(frozen=True)
class Demonstration(Result):
    day: HiveDay
    flights: Path
    """Single flights in files that are named by their class, to try training from labels."""
    model: Path
    project: Path
    starter: DroneFigures
    starter_caveat: str
    taught: DroneFigures
    balanced_accuracy: float | None
    """Of the taught model, on the later afternoon."""
    training: TrainingResult
    verification: Verification
    season: SeasonReport

    def to_json(self) -> dict[str, Any]:
        shown = ("flights", "model", "project", "starter", "taught", "balanced_accuracy")
        facts = {name: getattr(self, name) for name in shown}
        facts |= {**vars(self.day), "report": self.season.page, "synthetic": True}
        return {**self.verification.to_json(), **plain(facts)}


def demo(folder: StrPath = DEFAULT_FOLDER, *, progress: Progress = QUIET) -> Demonstration:
    """Try the starter at an invented hive, teach a model from taps, verify it, and run a season."""
    folder = Path(folder)
    _claim(folder)
    flights, model, project = folder / "flights", folder / "model.json", folder / "sensor"
    progress.advance("Synthesising a day at a hive")
    day = write_hive_day(folder)
    write_flights(flights)
    starter = evaluate(STARTER, day.test, progress=progress).assessment.scores
    training = train(day.day, model, taps=day.taps, progress=progress)
    taught = evaluate(model, day.test, progress=progress).assessment.scores
    generate(model, project, progress=progress)
    verification = verify(project, day.test, progress=progress)
    log = folder / "simulated-season.csv"
    write_example_season(project, log, progress)
    return Demonstration(
        day=day,
        flights=flights,
        model=model,
        project=project,
        starter=DroneFigures.of(starter),
        starter_caveat=readiness_of(load_model(STARTER)).reason,
        taught=DroneFigures.of(taught),
        balanced_accuracy=taught.balanced_accuracy.value if taught.balanced_accuracy else None,
        training=training,
        verification=verification,
        season=report(log, folder / "simulated-season.html", simulated=True, progress=progress),
    )


def _claim(folder: Path) -> None:
    about = folder / "ABOUT.txt"

    def is_ours(head: bytes) -> bool:
        return head.startswith(_ABOUT[:24])

    in_use = folder.exists() and (not folder.is_dir() or any(folder.iterdir()))
    if in_use and not (about.is_file() and is_ours(about.read_bytes())):
        raise InputError(f"{folder} is in use, and not by the demo. Name a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    write_output(about, _ABOUT, is_ours)
