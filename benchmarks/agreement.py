"""How closely the simulated device follows the reference on real audio, and `verify`'s speed."""

import sys
import tempfile
import time
from pathlib import Path

from benchmarks.support import real_audio
from hivetone.codegen.project import generate
from hivetone.device.verifying import verify
from hivetone.model.file import STARTER
from hivetone.training.train import train

FOLDERS = ("flight", "hive-entrance", "outdoor-noise")


def main() -> None:
    audio = real_audio()
    print("Targets: under 0.5 % of clips differ, all borderline; 25 times real time, by CPU time.")
    print(
        "model    peak dBFS  clips  differ  borderline  worst band, dB  worst profile  "
        "instructions  x real time"
    )
    for recipe in sys.argv[1:] or (STARTER, "field", "paper"):
        with tempfile.TemporaryDirectory() as scratch:
            model, project = Path(scratch, "model.json"), Path(scratch, "sensor")
            if recipe != STARTER:
                train([audio / "flight"], model, recipe=recipe)
            generate(STARTER if recipe == STARTER else model, project)
            for peak_dbfs in (None, -70, 0):
                started = time.process_time()
                result = verify(project, [audio / name for name in FOLDERS], peak_dbfs=peak_dbfs)
                found = result.agreement
                worst = {stage.name: stage.worst for stage in found.stages}
                print(
                    f"{recipe:7}  {'as is' if peak_dbfs is None else peak_dbfs:>9}  {found.clips:5}"
                    f"  {found.clips - found.agreed:6}  {found.borderline:10}"
                    f"  {worst['bands']:14.3f}  {worst.get('wingbeat', 0):13.4f}"
                    f"  {result.instructions_per_clip:12,}"
                    f"  {found.clips / (time.process_time() - started):11.0f}"
                    + ("" if result.complete else "  FAILED"),
                    flush=True,
                )


if __name__ == "__main__":
    main()
