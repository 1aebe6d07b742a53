"""How long commands take as whole processes, the quick ones beside importing numpy."""

import sys
import tempfile
from pathlib import Path

from benchmarks.support import HIVETONE, measure, real_audio
from hivetone.season.logs import add_to_log, log_frame
from hivetone.season.simulation import Apiary
from hivetone.season.synthetic import Hive
from hivetone.simulator.server import simulate

REPEATS = 7
START_UP_TARGET = 5


def main() -> None:
    audio = real_audio()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        model, project = folder / "model.json", folder / "sensor"

        def time(name: str, *arguments: str | Path) -> None:
            print(f"{name:44}{measure([*HIVETONE, *arguments]).wall_s:6.2f} s", flush=True)

        time("demo", "demo", folder / "demo")
        time("train, 20 minutes of audio", "train", audio / "flight", "-o", model)
        time("evaluate, 20 minutes", "evaluate", model, audio / "flight")
        time("classify, 4 minutes", "classify", model, audio / "hive-entrance")
        time(
            "classify --review", "classify", model, audio / "flight", "--review", folder / "review"
        )
        time("generate, a new project", "generate", model, "-o", project)
        short = min((audio / "hive-entrance").glob("*.wav"))
        time("verify, one short file, first time", "verify", project, short)
        time("verify, the same again", "verify", project, short)
        for hives, days in ((1, 30), (10, 365)):
            log = _simulated_log(project, folder / f"{hives}.csv", hives, days)
            time(f"report, {hives} x {days} days", "report", log, "-o", folder / "report.html")

        with simulate(project) as sensor:
            port = ("--port", sensor.url)
            time("sensor configure", "sensor", "configure", "--name", "Linden", *port)
            time("sensor pull, into 10 x 365 days", "sensor", "pull", "-o", log, *port)
            numpy_s = measure([sys.executable, "-c", "import numpy"], REPEATS).wall_s
            print(f"\nimport numpy takes {numpy_s:.3f} s. Target: at most {START_UP_TARGET} times.")
            quick: dict[str, tuple[str | Path, ...]] = {
                "--help": ("--help",),
                "generate": ("generate", model, "-o", project),
                "battery": ("battery",),
                "sensor status": ("sensor", "status", *port),
            }
            for name, arguments in quick.items():
                wall_s = measure([*HIVETONE, *arguments], REPEATS).wall_s
                print(f"{name:16}{wall_s:.3f} s  {wall_s / numpy_s:.1f} times")


def _simulated_log(project: Path, log: Path, hives: int, days: int) -> Path:
    apiary = Apiary(project)
    for number in range(hives):
        records = apiary.run(days, Hive(number, days + 1).hours()).records
        add_to_log(log, log_frame(records, f"hive {number}", f"board {number}"))
    return log


if __name__ == "__main__":
    main()
