"""The starter on real sound that it has not heard: insects, hornets, noise and fanning.

The real insects need the hive days in HIVETONE_HIVE_DAYS. With `tune` as the argument, it reads
the recordings on which settings may be chosen.
"""

import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

import hivetone
from benchmarks.real_insects import replay_afternoon
from benchmarks.sites import find_sites, shares
from benchmarks.support import real_audio
from hivetone.audio.synthesis.replay import CLEAR, FAINT, Clarity
from hivetone.cli.output import print_table
from hivetone.tables import read_table
from hivetone.training.starter.recordings import Part, Recordings, noise_files, read_sound

TUNING_HORNET_DAYS = ("2020-09-11", "2020-09-19", "2020-09-23")
Figure = tuple[str, str, str]


def labels_by_file(files: list[Path]) -> list[Counter[str]]:
    found: dict[object, Counter[str]] = defaultdict(Counter)
    for row in hivetone.classify("starter", files).rows or ():
        found[row["file"]][str(row["label"])] += 1
    return list(found.values())


def share(count: int, total: int) -> str:
    return f"{count} of {total} ({count / total:.1%})"


def real_insects(audio: Path, part: Part, name: str, least: Clarity) -> list[Figure]:
    insects = Recordings.read(audio, part, least).insects
    hums = [read_sound(path) for path in sorted((audio / "hive-entrance").glob("*.ogg"))]
    figures = []
    with tempfile.TemporaryDirectory() as scratch:
        for number, site in enumerate(find_sites()):
            replayed = Path(scratch, site.name)
            replay_afternoon(site, replayed / "test", hums[number % len(hums)], insects, number)
            figures.append(shares("starter", replayed))
    found, false = np.transpose(figures)
    return [
        (f"real insects, {name}: drone seconds found", spread(found), "70 %"),
        ("  the rest called drone", spread(false), "at most 3 %"),
    ]


def spread(per_cent: np.typing.NDArray[np.float64]) -> str:
    return f"{per_cent.mean():.1f} % (sites: {per_cent.min():.1f} to {per_cent.max():.1f})"


def hornets(folder: Path, part: Part) -> list[Figure]:
    rows = read_table(folder / "labels.csv", ["file", "group"]).rows
    own = [row for row in rows if (row.cells["group"] in TUNING_HORNET_DAYS) == (part == "tune")]
    figures = []
    for name, chosen in ({part: own} | ({"all": rows} if part == "report" else {})).items():
        cuts = labels_by_file([folder / row.cells["file"] for row in chosen])
        long = [cut for cut in cuts if cut.total() >= 2]
        noticed = sum(cut["hornet"] > 0 for cut in long)
        seconds = sum(cuts, Counter[str]())
        figures += [
            (f"hornets, {name} days: cuts with a hornet", share(noticed, len(long)), "80 %"),
            ("  seconds called hornet", share(seconds["hornet"], seconds.total()), ""),
            ("  seconds called drone", share(seconds["drone"], seconds.total()), "at most 2 %"),
        ]
    return figures


def noise(audio: Path, part: Part) -> list[Figure]:
    seconds = sum(labels_by_file(noise_files(audio, part)), Counter[str]())
    wrong = share(seconds["drone"] + seconds["hornet"], seconds.total())
    return [("outdoor noise called drone or hornet", wrong, "at most 1 %")]


def fanning(audio: Path) -> list[Figure]:
    (seconds,) = labels_by_file(list((audio / "hive-entrance").glob("*sans_frelon*")))
    return [
        ("fanning: seconds called hornet", share(seconds["hornet"], seconds.total()), "none"),
        ("fanning: seconds called drone", share(seconds["drone"], seconds.total()), "at most 2"),
    ]


def main() -> None:
    audio = real_audio()
    part: Part = "tune" if sys.argv[1:] == ["tune"] else "report"
    figures = [*hornets(audio / "hornets", part), *noise(audio, part)]
    if part == "report":
        figures += fanning(audio)
    for name, least in (("clear", CLEAR), ("faint too", FAINT)):
        figures += real_insects(audio, part, name, least)
    print_table(["", "the starter", "target"], figures)


if __name__ == "__main__":
    main()
