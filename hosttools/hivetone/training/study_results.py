"""What `study` finds: the paper's tables, measured beside published."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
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
METRICS: Final = ("accuracy", "recall", "precision", "f1", "balanced_accuracy")


@dataclass(frozen=True)
class Spread:
    """One figure over the seeds."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class SelectionRow:
    alpha: float
    published: published.Selection
    measured: dict[Way, dict[str, Spread]]
    """By the fields of `published`."""


@dataclass(frozen=True)
class ScoreRow:
    name: str
    features: int
    published: published.Percentages
    measured: dict[Way, dict[str, Spread | None]]
    """By `METRICS`, in %. Precision is None where no seed called anything a drone."""
    confusion: dict[Way, list[list[int]]]
    """Summed over the seeds, as [true][called] for worker and drone."""


@dataclass(frozen=True)
class Study(Result):
    page: Path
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
    unlabelled: list[Path]

    def to_json(self) -> dict[str, Any]:
        def rows(table: Sequence[SelectionRow | ScoreRow]) -> list[dict[str, Any]]:
            return [asdict(row) | {"published": row.published._asdict()} for row in table]

        return {
            "page": str(self.page),
            "clips": len(self.corpus.labels),
            "seeds": self.seeds,
            "split": self.split.description,
            "shared_audio": plain(self.leaks.pairs),
            "table_1": rows(self.selection),
            "table_2": rows(self.by_count),
            "table_3": rows(self.without_selection),
            "skipped": plain([each.as_json() for each in self.corpus.skipped]),
            "unlabelled": plain(self.unlabelled),
        }
