"""Time and memory of `hivetone classify` as a whole process, on long files and on many files.

    python -m benchmarks.classify [peer] [starter] [long] [many]

It needs 9 GB of scratch space, and Linux or macOS for a child's peak memory.
"""

import csv
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.support import HIVETONE, Cost, measure, real_audio

RATE = 48000
FEW_FILES = 10_000


class Bench:
    def __init__(self, audio: Path, scratch: Path) -> None:
        self._scratch = scratch
        self._model = scratch / "model.json"
        measure([*HIVETONE, "train", audio / "flight", "-o", self._model])
        # Hive sound alone would get one label throughout, and any two programs would agree.
        hive, _ = soundfile.read(
            audio / "hive-entrance" / "2020-09-23-094845.ogg", 20 * RATE, dtype="int16"
        )
        flights = [
            soundfile.read(path, 2 * 8000, 80000, dtype="int16")[0].repeat(RATE // 8000)
            for path in sorted((audio / "flight").rglob("*.wav"))
        ]
        self._minute = np.concatenate([hive, np.concatenate(flights)[:, None].repeat(2, axis=1)])

    def _record(self, hours: int) -> Path:
        path = self._scratch / f"{hours}h.wav"
        if not path.exists():
            with soundfile.SoundFile(path, "w", RATE, 2, "PCM_16", format="RF64") as file:
                while file.frames < hours * 3600 * RATE:
                    file.write(self._minute[: hours * 3600 * RATE - file.frames])
        return path

    def _classify(self, audio: Path, jobs: int = 1, repeats: int = 1) -> Cost:
        output = audio.with_suffix(".csv")
        return measure(
            [*HIVETONE, "classify", self._model, audio, "-o", output, f"-j{jobs}"], repeats
        )

    def peer(self) -> None:
        hour, script = self._record(1), Path(__file__).with_name("classify_librosa.py")
        theirs = measure([sys.executable, script, self._model, hour, self._scratch / "peer.csv"], 4)
        two_cores, ours = self._classify(hour, 2, 4), self._classify(hour, 1, 4)
        labels = [_labels(self._scratch / name) for name in ("1h.csv", "peer.csv")]
        print("One hour of 48 kHz 16-bit stereo")
        print(f"  librosa script       {theirs}")
        print(f"  classify, one core   {ours}")
        print(f"  classify, two cores  {two_cores}")
        print(
            f"  one core: {theirs.wall_s / ours.wall_s:.1f}x faster "
            f"({theirs.cpu_s / ours.cpu_s:.1f}x in CPU time); target 2x, stretch 3x"
        )
        print(f"  memory: 1/{theirs.peak_mb / ours.peak_mb:.0f} of the script's; target 1/5")
        print(f"  same label in {np.mean(np.array(labels[0]) == labels[1]):.1%} of the seconds")

    def starter(self) -> None:
        hour, output = self._record(1), self._scratch / "starter.csv"
        cost = measure([*HIVETONE, "classify", "starter", hour, "-o", output, "-j1"], 3)
        print("The starter on one hour of 48 kHz 16-bit stereo, one core")
        print(f"  {cost}; target 150 MB")
        print(
            f"  {3600 / cost.wall_s:,.0f}x real time ({3600 / cost.cpu_s:,.0f}x in CPU time); "
            "target 1,000x"
        )

    def long(self) -> None:
        hour, day = self._classify(self._record(1)), self._classify(self._record(12))
        self._record(12).unlink()
        print("RF64, 48 kHz 16-bit stereo, one core")
        print(f"  1 hour    {hour}")
        print(f"  12 hours  {day}; target under 300 MB, as for one hour")
        print(
            f"  {12 * 3600 / day.wall_s:,.0f}x real time ({12 * 3600 / day.cpu_s:,.0f}x in CPU "
            "time); target 1,000x"
        )

    def many(self) -> None:
        top = self._scratch / "many"
        seconds = self._minute[:: RATE // 16000, 0].reshape(-1, 16000)
        for part in range(10):
            (top / str(part)).mkdir(parents=True)
            for index in range(FEW_FILES):
                soundfile.write(top / f"{part}/{index}.wav", seconds[index % len(seconds)], 16000)
        # Side by side, so that whatever else the machine does slows both alike.
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(self._classify, top)
            parts = [astuple(self._classify(top / str(part))) for part in range(10)]
        few, many = Cost(*np.mean(parts, axis=0)), running.result()
        print("One-second files, 16 kHz mono, one core")
        print(f"  {FEW_FILES:7,} {few}, the mean of ten")
        print(f"  {10 * FEW_FILES:7,} {many}")
        print(
            f"  {many.wall_s / few.wall_s:.1f} times as long ({many.cpu_s / few.cpu_s:.1f} in CPU "
            "time); target at most 10"
        )


def _labels(path: Path) -> list[str]:
    with path.open(encoding="utf-8", newline="") as file:
        return [row["label"] for row in csv.DictReader(file)]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(real_audio(), Path(scratch))
        parts = {
            "peer": bench.peer,
            "starter": bench.starter,
            "long": bench.long,
            "many": bench.many,
        }
        for name in [name for name in sys.argv[1:] if name in parts] or parts:
            parts[name]()


if __name__ == "__main__":
    main()
