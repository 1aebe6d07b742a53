"""How near the workers' pitch the sensor's own C comes, on hive days.

Give the folders of some hive days. Each has an earlier `day/`, a later afternoon in `test/`, and
that afternoon's flights in `passes.csv`.
"""

import csv
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.device_features import field_shaped_model
from hivetone.audio.samples import Samples
from hivetone.codegen.project import generate
from hivetone.model.definition import Feature
from hivetone.model.file import save_model
from hivetone.season.simulation import DAY_MS, Apiary, Season
from hivetone.simulator.microphone import playing
from hivetone.training.recipes import FIELD


def true_hz(site: Path) -> float:
    with (site / "passes.csv").open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file)
        return median(float(row["pitch_hz"]) for row in rows if row["label"] == "worker")


def errors_percent(season: Season, hz: float) -> list[float]:
    return [abs(each.worker_hz_q4 / 16 / hz - 1) * 100 for each in season.stored if each.is_burst]


def measure(apiary: Apiary, site: Path) -> list[float]:
    """Return the errors of a first day, and those before and after a change of weather."""
    rate, hz = FIELD.front_end.sample_rate, true_hz(site)
    first = errors_percent(apiary.run(0.75, playing([site / "test"], rate)), hz)
    earlier, later = (playing([site / part], rate) for part in ("day", "test"))

    def two_days(now_ms: int) -> Samples:
        return (earlier if now_ms < DAY_MS else later)(now_ms)

    second = errors_percent(apiary.run(1 + 13.9 / 24, two_days), hz)
    return [first[0], first[-1], max(first), second[len(first) - 1], second[-1]]


def main() -> None:
    if not (sites := [Path(each) for each in sys.argv[1:]]):
        sys.exit(__doc__)
    features = [Feature(pooling="mean", coefficient=number) for number in range(1, 13)]
    with tempfile.TemporaryDirectory() as scratch:
        save_model(field_shaped_model(FIELD.front_end, features), Path(scratch, "model.json"))
        apiary = Apiary(generate(Path(scratch, "model.json"), Path(scratch, "sensor")).folder)
        print("Error in % (target 3): after the first burst, after the first day, worst in that")
        print("day; with the pitch of another day, and then at 14:00 of the right one")
        rows = []
        for site in sites:
            rows.append(measure(apiary, site))
            print(f"{site.name:8}", *(f"{each:6.1f}" for each in rows[-1]), flush=True)
        print("largest ", *(f"{max(column):6.1f}" for column in zip(*rows, strict=True)))


if __name__ == "__main__":
    main()
