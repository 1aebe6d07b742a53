"""Time and memory of `hivetone train` on a set the size of the paper's, and on ten times that."""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.support import HIVETONE, measure
from hivetone.audio.synthetic import flight
from hivetone.model.classes import Label

RATE = 44100
PAPER_FILES: dict[Label, int] = {"worker": 10_000, "drone": 1_700}
TIMES = 10


def write_clips(folder: Path) -> None:
    rng = np.random.default_rng(0)
    folder.mkdir()
    for label, count in PAPER_FILES.items():
        for number in range(count):
            soundfile.write(folder / f"{label}_{number}.wav", flight(rng, label, RATE, 12), RATE)


def link_copies(source: Path, folder: Path) -> None:
    """Hard links are decoded as ten gigabytes of copies would be, but read from the cache."""
    for copy in range(TIMES):
        (folder / str(copy)).mkdir(parents=True)
        for path in source.iterdir():
            os.link(path, folder / str(copy) / path.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the 1 GB of audio for reuse")
    kept = parser.parse_args().keep
    files = sum(PAPER_FILES.values())
    with tempfile.TemporaryDirectory() as scratch:
        small, large = ((kept or Path(scratch)) / name for name in ("once", "ten-times"))
        if not large.exists():
            write_clips(small)
            link_copies(small, large)
        for recipe in ("field", "paper"):
            train = (*HIVETONE, "train", "--recipe", recipe, "-o", Path(scratch, "model.json"))
            once = measure([*train, small])
            print(f"{recipe}, {files:7,} files: {once}   target: about 60 s, 1,500 MB", flush=True)
            more = measure([*train, large])
            growth_kb = 1000 * (more.peak_mb - once.peak_mb) / ((TIMES - 1) * files)
            print(
                f"{recipe}, {TIMES * files:7,} files: {more}\n"
                f"  {more.wall_s / once.wall_s:.1f} times the time (target: at most {TIMES}); "
                f"{growth_kb:.1f} kB more a clip, whose samples are {RATE * 2 / 1000:.0f} kB",
                flush=True,
            )


if __name__ == "__main__":
    main()
