"""A class of the user's own, on real hornets: recall with each day held out, and false hornets."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.support import real_audio
from hivetone.audio.synthesis.day import write_hive_day
from hivetone.cli.output import print_table
from hivetone.dataset.labels import Labelled, load_labelled
from hivetone.model.classes import STANDARD
from hivetone.training.corpus import extract
from hivetone.training.fit import fit

CLASSES = STANDARD.with_own(["hornet"])
HORNET = CLASSES.index("hornet")


def measure(audio: Path, bees: Path) -> list[str]:
    """Train once for each day of hornets, without that day and without half the kinds of noise."""
    (free,) = (audio / "hive-entrance").glob("*sans_frelon*")
    dataset = load_labelled([bees, audio / "hornets", audio / "outdoor-noise"], classes=CLASSES)
    corpus = extract(replace(dataset, recordings=[*dataset.recordings, Labelled(free, "other")]))
    sources = [corpus.recordings[number] for number in corpus.recording]
    days = np.array([each.group if each.label == "hornet" else "" for each in sources])
    is_free = np.array([each.path == free for each in sources])
    kinds = np.array([e.path.parent.name * ("outdoor-noise" in e.path.parts) for e in sources])
    unheard_noise = np.isin(kinds, np.unique(kinds)[1::2])
    found = np.zeros(len(corpus), bool)
    false = []
    for day in np.unique(days)[1:]:
        fitted = fit(corpus, np.flatnonzero((days != day) & ~is_free & ~unheard_noise))
        called = fitted.decide(corpus, np.arange(len(corpus))).labels == HORNET
        found[days == day] = called[days == day]
        false.append((called[is_free].mean(), called[unheard_noise].mean()))
    hornets = corpus.labels == HORNET
    files = corpus.origins.file[hornets]
    cuts = np.bincount(files, found[hornets])[np.bincount(files) >= 2] > 0
    shares = found[hornets].mean(), cuts.mean(), *np.mean(false, axis=0)
    return [f"{100 * share:.1f} %" for share in shares]


def main() -> None:
    audio = real_audio()
    with tempfile.TemporaryDirectory() as scratch:
        synthetic = write_hive_day(Path(scratch), seconds=600).test
        rows = [
            [name, *measure(audio, bees)]
            for name, bees in (("a synthetic hive", synthetic), ("mosquitoes", audio / "flight"))
        ]
    print_table(
        ["workers and drones", "hornet seconds", "cuts of 2 s", "hornet-free file", "noise"], rows
    )


if __name__ == "__main__":
    main()
