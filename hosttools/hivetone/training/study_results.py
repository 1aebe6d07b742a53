"""What `study` finds: the paper's tables, measured beside published."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Final, Literal

from hivetone.audio.splits import Split
from hivetone.evaluation.leaks import SharedAudio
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
class Study:
    corpus: Corpus
    seeds: int
    split: Split
    """The first seed's held-out split. The next two fields are of that split too."""
    shared_audio: list[SharedAudio]
    path: LassoPath
    selection: list[SelectionRow]
    by_count: list[ScoreRow]
    without_selection: list[ScoreRow]
    unlabelled: list[Path]

    def to_json(self) -> dict[str, Any]:
        def rows(table: Sequence[SelectionRow | ScoreRow]) -> list[dict[str, Any]]:
            return [asdict(row) | {"published": row.published._asdict()} for row in table]

        return {
            "clips": len(self.corpus.labels),
            "seeds": self.seeds,
            "split": self.split.description,
            "shared_audio": [asdict(pair) for pair in self.shared_audio],
            "table_1": rows(self.selection),
            "table_2": rows(self.by_count),
            "table_3": rows(self.without_selection),
            "skipped": [each.as_json() for each in self.corpus.skipped],
            "unlabelled": self.unlabelled,
        }
