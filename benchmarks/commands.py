"""How long commands take as whole processes, the quick ones beside importing numpy."""

import sys
import tempfile
from pathlib import Path

from benchmarks.support import HIVETONE, measure, real_audio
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

        time("export", "export", model, "-o", folder / "library")

        with simulate(project, audio=short) as sensor:
            port = ("--port", sensor.url)
            time("sensor configure", "sensor", "configure", "--name", "Linden", *port)
            time("sensor model", "sensor", "model", "starter", *port)
            time("sensor selftest", "sensor", "selftest", "-o", folder / "selftest.txt", *port)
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


if __name__ == "__main__":
    main()
