"""What a training run gives."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hivetone.audio.reading import UnusableAudio
from hivetone.audio.splits import Split
from hivetone.evaluation.assessment import HeldOut
from hivetone.evaluation.metrics import Scores
from hivetone.model.file import Model
from hivetone.model.network import Decisions
from hivetone.model.readiness import Readiness
from hivetone.results import Result, plain
from hivetone.training.corpus import Corpus
from hivetone.training.fit import Fit


@dataclass(frozen=True)
class TapSummary:
    count: int
    morning_s: int
    delay_s: float
    """About how long after a flight its tap came."""
    drone_pitch_ratio: float
    """The pitch of the flights before the taps, over that of the workers."""


@dataclass(frozen=True)
class TrainingRun:
    verdict: Readiness
    corpus: Corpus
    fit: Fit
    """The model that was written, which learned from all the audio."""
    tested: Fit
    """The model that the figures describe, which learned from `split.train` alone."""
    held_out: HeldOut
    decisions: Decisions
    """For the clips of `split.test`."""
    unquantised_balanced_accuracy: float
    """On the same clips, before the weights were rounded."""
    clips_by_class: dict[str, int]
    data_sha256: str
    taps: TapSummary | None = None


@dataclass(frozen=True, kw_only=True)
class TrainingResult(TrainingRun, Result):
    path: Path
    report: Path | None
    model: Model
    unlabelled: list[Path]

    @property
    def split(self) -> Split:
        return self.held_out.split

    @property
    def scores(self) -> Scores:
        return self.held_out.assessment.scores

    @property
    def wingbeat_features(self) -> int:
        return int(self.fit.mask[len(self.corpus.recipe.offered) :].sum())

    @property
    def skipped(self) -> list[UnusableAudio]:
        return self.corpus.skipped

    def to_json(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict.model_dump(mode="json"),
            "model": str(self.path),
            "report": plain(self.report),
            "model_id": self.model.id,
            "recipe": self.model.recipe,
            "clips_by_class": self.clips_by_class,
            "features": len(self.model.features),
            "wingbeat_features": self.wingbeat_features,
            "worker_hz": self.model.worker_hz if self.model.uses_wingbeat else None,
            "taps": plain(self.taps),
            "high_hz": self.model.front_end.high_hz,
            "held_out": self.held_out.to_json(),
            "unquantised_balanced_accuracy": self.unquantised_balanced_accuracy,
            "skipped": plain([each.as_json() for each in self.skipped]),
            "unlabelled": plain(self.unlabelled),
        }
