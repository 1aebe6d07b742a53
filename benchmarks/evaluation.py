"""How far intervals, comparisons and the check for shared audio can be trusted."""

import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import soundfile
import soxr

from benchmarks.support import real_audio
from hivetone.audio.finding import find_audio
from hivetone.audio.reading import read_clips
from hivetone.audio.splits import Indices, Origins
from hivetone.dataset.groups import origins_of
from hivetone.dataset.labels import Labelled
from hivetone.evaluation.comparison import compare
from hivetone.evaluation.descriptors import Descriptors, measure_descriptors
from hivetone.evaluation.leaks import find_copies, find_duplicates
from hivetone.evaluation.metrics import score
from hivetone.model.classes import LABELS, OTHER

TRIALS = 400
RATE = 16000

# The beta distributions from which each simulated recording draws its share of right answers.
POPULATIONS = {
    "alike, 98 %": (98.0, 2.0),
    "varied, 80 %": (4.0, 1.0),
    "one in ten fails": (0.9, 0.1),
    "all or nothing": (0.1, 0.1),
}
# Suffix, gain, rate (0 keeps it) and the seconds cut from the start.
COPIES = {
    "WAV, 30 dB quieter": ("wav", 0.03, 0, 0.0),
    "FLAC at 22.05 kHz": ("flac", 1.0, 22050, 0.0),
    "Ogg Vorbis": ("ogg", 1.0, 0, 0.0),
    "MP3": ("mp3", 1.0, 0, 0.0),
    "0.1 s cut off": ("wav", 1.0, 0, 0.1),
    "0.25 s cut off": ("wav", 1.0, 0, 0.25),
    "0.5 s cut off, MP3": ("mp3", 1.0, 0, 0.5),
}


def simulated_files(rng: np.random.Generator, each: int) -> Origins:
    files = [Labelled(Path(f"{bee}{n}"), bee) for bee in LABELS[:2] for n in range(each)]
    return origins_of(files, np.repeat(np.arange(len(files)), rng.integers(10, 120, len(files))))


def answers(rng: np.random.Generator, origins: Origins, shape: tuple[float, float]) -> Indices:
    skill = rng.beta(*shape, len(origins.files))
    return np.where(rng.random(len(origins)) < skill[origins.file], origins.labels, OTHER)


def statistics() -> None:
    rng = np.random.default_rng(0)
    print("Intervals that hold the true recall (target 95 %); equal models told apart (5 %)")
    for name, shape in POPULATIONS.items():
        cells = []
        for each in (2, 5, 30):
            held = told = 0
            for _ in range(TRIALS):
                origins = simulated_files(rng, each)
                new, old = answers(rng, origins, shape), answers(rng, origins, shape)
                recall = score(origins, new).recall["drone"]
                assert recall
                held += recall.low <= shape[0] / sum(shape) <= recall.high
                told += compare(origins, new, old).verdict != "not distinguishable"
            cells.append(f"{each} files a class: {held / TRIALS:.1%}, {told / TRIALS:.1%}")
        print(f"  {name:18}", "   ".join(cells))


def described(paths: list[Path]) -> Descriptors:
    files = (np.concatenate(list(read_clips(path, RATE))) for path in paths)
    return np.concatenate([measure_descriptors(f, RATE, np.ones(len(f), bool)) for f in files])


def shared_audio(audio: Path, scratch: Path) -> None:
    paths = find_audio([audio / "flight", audio / "hive-entrance"])
    descriptors = [described([path]) for path in paths]
    originals = [own["fingerprint"] for own in descriptors]
    known = np.concatenate(originals)
    print(f"Copied seconds found, of {len(known):,} (target: all, for another format or gain)")
    for name, (suffix, gain, new_rate, cut_s) in COPIES.items():
        copies = [scratch / f"{number}.{suffix}" for number in range(len(paths))]
        for path, copy in zip(paths, copies, strict=True):
            samples, rate = soundfile.read(path, always_2d=True)
            samples = soxr.resample(samples[round(cut_s * rate) :] * gain, rate, new_rate or rate)
            with soundfile.SoundFile(copy, "w", new_rate or rate, samples.shape[1]) as file:
                # The Vorbis encoder overflows its stack on one long write.
                for block in np.array_split(samples, len(samples) // rate + 1):
                    file.write(block)
        found = find_copies(described(copies), known) >= 0
        print(f"  {name:20} {np.mean(found):.1%}")
    mistaken = sum(
        np.count_nonzero(find_copies(own, np.concatenate(originals[:n] + originals[n + 1 :])) >= 0)
        for n, own in enumerate(descriptors)
    )
    print(f"Seconds taken for one of another recording: {mistaken} (target 0)")


def search_cost() -> None:
    for clips in (11_700, 117_000):
        prints = np.random.default_rng(0).integers(0, 256, (clips // 4 * 9, 32), np.uint8)
        # A tested clip has six fingerprints, one for each offset.
        tested, known = np.split(prints, [clips // 4 * 6])
        start = time.process_time()
        find_duplicates(tested, known)
        seconds = time.process_time() - start
        tracemalloc.start()
        find_duplicates(tested, known)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"Searching a split of {clips:,} clips: {seconds:.2f} s of CPU, {peak / 1e6:.0f} MB")


def main() -> None:
    audio = real_audio()
    statistics()
    with tempfile.TemporaryDirectory() as scratch:
        shared_audio(audio, Path(scratch))
    search_cost()


if __name__ == "__main__":
    main()
