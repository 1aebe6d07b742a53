"""The hive days in HIVETONE_HIVE_DAYS, and a model's figures on one of them."""

import os
import sys
from pathlib import Path

import hivetone
from hivetone.audio.finding import natural_key
from hivetone.evaluation.metrics import CLIPS_PER_HOUR


def find_sites() -> list[Path]:
    if not (folder := os.environ.get("HIVETONE_HIVE_DAYS")):
        sys.exit("Set HIVETONE_HIVE_DAYS: see docs/benchmarks/hive-days.md.")
    return sorted((table.parent for table in Path(folder).glob("*/taps.csv")), key=natural_key)


def shares(model: Path | str, site: Path) -> tuple[float, float]:
    """Return the drone seconds found, and the other seconds called drone, in %."""
    scores = hivetone.evaluate(model, site / "test").assessment.scores
    found, false = scores.recall["drone"], scores.false_drones_per_hour
    assert found and false
    return 100 * found.value, 100 * false.value / CLIPS_PER_HOUR
