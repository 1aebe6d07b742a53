"""What `study` finds: the paper's tables, measured beside published."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final, Literal

from hivetone.audio.splits import Split
from hivetone.evaluation.leaks import Leaks
from hivetone.results import Result, plain
from hivetone.training import published
from hivetone.training.corpus import Corpus
from hivetone.training.selection import LassoPath

Way = Literal["random", "held_out"]
WAYS: Final[tuple[Way, ...]] = ("random", "held_out")
METRICS: Final = (
    "balanced_accuracy",
    "accuracy",
    "recall",
    "false_positive_rate",
    "precision",
    "f1",
)


@dataclass(frozen=True)
class Spread:
    """One figure over the seeds."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class SelectionRow:
    alpha: float
    published: dict[str, float]
    measured: dict[Way, dict[str, Spread]]
    """By the keys of `published`, and `features_at_half_alpha`."""


@dataclass(frozen=True)
class ScoreRow:
    name: str
    features: int
    published: dict[str, float]
    measured: dict[Way, dict[str, Spread | None]]
    """By `METRICS`, in %. Precision is None where no seed called anything a drone."""
    confusion: dict[Way, list[list[int]]]
    """Summed over the seeds, as [true][called] for worker and drone."""


@dataclass(frozen=True)
class FindingRow:
    """One thing that the paper says about its features."""

    name: str
    published: float
    measured: dict[Way, Spread]


@dataclass(frozen=True)
class ModelRow:
    name: str
    measured: dict[str, Spread | None]
    """By `METRICS`, in %, on the held-out splits."""


@dataclass(frozen=True)
class Study(Result):
    page: Path
    data: list[Path]
    corpus: Corpus
    seeds: int
    split: Split
    """The first seed's held-out split."""
    path: LassoPath
    """Of that split."""
    leaks: Leaks
    """Of the seed that had the worst."""
    selection: list[SelectionRow]
    by_count: list[ScoreRow]
    without_selection: list[ScoreRow]
    kept_features: list[FindingRow]
    eighty_features: list[FindingRow]
    """What 80 selected features gain over the first 80, in points."""
    models: list[ModelRow]
    unlabelled: list[Path]

    @property
    def best(self) -> ScoreRow:
        return next(row for row in self.by_count if row.features == published.BEST_COUNT)

    def to_json(self) -> dict[str, Any]:
        return {
            "page": str(self.page),
            "clips": len(self.corpus.labels),
            "seeds": self.seeds,
            "split": self.split.description,
            "shared_audio": plain(self.leaks.pairs),
            "table_1": plain(self.selection),
            "table_2": plain(self.by_count),
            "table_3": plain(self.without_selection),
            "kept_features": plain(self.kept_features),
            "eighty_features": plain(self.eighty_features),
            "models": plain(self.models),
            "high_hz": self.corpus.front_end.high_hz,
            "skipped": plain([each.as_json() for each in self.corpus.skipped]),
            "unlabelled": plain(self.unlabelled),
        }
