"""How long the log lasts, what a full one costs after a reset, and what crashes cost."""

import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.device_features import field_shaped_model
from hivetone.codegen.project import generate
from hivetone.formats.records import RECORD_BYTES
from hivetone.formats.settings import Settings
from hivetone.model.definition import Feature
from hivetone.model.file import save_model
from hivetone.season.simulation import Apiary, Change, Hours, Visit
from hivetone.simulator.board import VirtualBoard
from hivetone.simulator.calls import Partition, Restart
from hivetone.simulator.program import EmulatedProgram, build_emulated
from hivetone.training.recipes import FIELD

_SLOTS, _FIRST_AREA_BYTES = 27_648, 1 << 20
_BEES = Hours(worker=0.5, drone=0.02, worker_hz=240)


def records_a_day(apiary: Apiary, name: str, settings: Settings) -> None:
    stored = apiary.run(10, _BEES, [Visit(0.3)], settings=settings).stored
    print(f"{name}: {len(stored) / 10:.0f} records a day, {_SLOTS * 10 / len(stored):.0f} days")


def replay(apiary: Apiary) -> None:
    visits = [Visit(day) for day in range(1, 700, 20)]
    stored = apiary.run(700, _BEES, visits, settings=Settings(steady=True)).stored
    image = bytearray(b"\xff" * _SLOTS * RECORD_BYTES)
    for record in stored:
        start = record.sequence % _SLOTS * RECORD_BYTES
        image[start : start + RECORD_BYTES] = record.pack()
    program = EmulatedProgram(build_emulated(apiary.project.folder), counting=True)
    with closing(program):
        board = VirtualBoard(program, lambda _now_ms: np.zeros(4800, np.int32))
        board.load(Partition.LOG, bytes(image[:_FIRST_AREA_BYTES]))
        board.load(Partition.LOG_MORE, bytes(image[_FIRST_AREA_BYTES:]))
        reads, instructions = board.usage().flash_reads, program.cpu.instructions
        board.reset()
        print(
            f"A reset with {len(stored):,} records: {board.usage().flash_reads - reads:,} reads, "
            f"{(program.cpu.instructions - instructions) / 1e6:.0f} M instructions"
        )


def crashes(apiary: Apiary) -> None:
    fifty = [Change((number + 0.53) / 25, restart=Restart.CRASH) for number in range(50)]
    calm, troubled = (apiary.run(2, _BEES, each).charge_mah for each in ([], fifty))
    print(f"Two days, modelled: {calm:.1f} mAh, and {troubled:.1f} mAh with 50 crashes")


def main() -> None:
    features = [Feature(pooling="mean", coefficient=number) for number in range(1, 13)]
    with tempfile.TemporaryDirectory() as scratch:
        save_model(field_shaped_model(FIELD.front_end, features), Path(scratch, "model.json"))
        apiary = Apiary(generate(Path(scratch, "model.json"), Path(scratch, "sensor")).folder)
        records_a_day(apiary, "The default schedule, never shortened", Settings(steady=True))
        records_a_day(apiary, "Always on", Settings(always_on=True))
        crashes(apiary)
        replay(apiary)


if __name__ == "__main__":
    main()
