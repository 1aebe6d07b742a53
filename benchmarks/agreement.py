"""How closely the firmware follows the reference on real audio, and `verify`'s speed.

Arguments may name some of: starter, field, paper.
"""

import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from benchmarks.support import real_audio
from hivetone.codegen.project import generate, open_project
from hivetone.device.verifying import verify
from hivetone.model.file import STARTER
from hivetone.simulator.board import VirtualBoard
from hivetone.simulator.calls import BoardSetup
from hivetone.simulator.compiling import build_for_host
from hivetone.simulator.microphone import playing
from hivetone.simulator.program import NativeProgram, native_sources
from hivetone.simulator.server import Server
from hivetone.training.train import train

FOLDERS = ("flight", "hive-entrance", "outdoor-noise")


def native_sensor(project: Path) -> Server:
    """A build for this computer gives the emulator's bits, far sooner."""
    program = NativeProgram([build_for_host(native_sources(project))])
    silence = playing([], open_project(project).model.front_end.sample_rate, [])
    return Server(VirtualBoard(program, silence, BoardSetup()))


def print_agreement(project: Path, audio: list[Path]) -> None:
    with closing(native_sensor(project)) as sensor:
        for peak_dbfs in (None, -70, 0):
            result = verify(project, audio, port=sensor.url, every_clip=True, peak_dbfs=peak_dbfs)
            found = result.agreement
            worst = {stage.name: stage.worst for stage in found.stages}
            print(
                f"  peak {'as recorded' if peak_dbfs is None else f'{peak_dbfs} dBFS'}: "
                f"{found.clips - found.agreed} of {found.clips} clips differ, {found.borderline} "
                f"borderline; worst band {worst['bands']:.3f} dB, "
                f"worst profile value {worst.get('wingbeat', 0):.4f}"
                + ("" if result.complete else "; FAILED"),
                flush=True,
            )


def main() -> None:
    audio = real_audio()
    for name in sys.argv[1:] or (STARTER, "field", "paper"):
        print(name)
        with tempfile.TemporaryDirectory() as scratch:
            model, project = Path(scratch, "model.json"), Path(scratch, "sensor")
            if name != STARTER:
                train([audio / "flight"], model, recipe=name)
            generate(STARTER if name == STARTER else model, project, force=True)
            print_agreement(project, [audio / folder for folder in FOLDERS])
            started = time.process_time()
            clips = verify(project, audio / "hive-entrance").agreement.clips
            speed = clips / (time.process_time() - started)
            print(f"  on the emulator: {speed:.0f} times real time on one core", flush=True)


if __name__ == "__main__":
    main()
