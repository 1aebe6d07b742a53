"""Figures must not be inflated by what a recording shares with itself."""

import numpy as np
import pytest
import soundfile
import soxr

from hivetone.audio.reading import read_clips
from hivetone.audio.splits import Split
from hivetone.audio.synthetic import buzz, flight, write_flights
from hivetone.dataset.labels import load_labelled
from hivetone.evaluation.descriptors import measure_descriptors
from hivetone.evaluation.leaks import find_duplicates, without_leaks
from hivetone.evaluation.metrics import balanced_accuracy
from hivetone.training.corpus import extract
from hivetone.training.recipes import FIELD
from hivetone.training.train import train
from tests.support.commands import run, run_json
from tests.support.recordings import record

RATE = 8000


def fingerprints(clips, rate=RATE):
    return measure_descriptors(np.asarray(clips, np.float32), rate)["fingerprint"]


def of_file(path):
    return fingerprints(np.concatenate(list(read_clips(path, 16000))), 16000)


def seconds_over_one_hum(rng, count):
    """The same kind of bee in every recording, over a hum that is this recording's own."""
    time = np.arange(count * RATE) / RATE
    hum = sum(np.sin(2 * np.pi * hz * time) for hz in rng.uniform(300, 3000, 6))
    bee = np.concatenate([buzz(rng, rng.normal(220, 5), RATE) for _ in range(count)])
    return (0.03 * hum + 0.01 * bee + rng.normal(0, 0.002, len(time))).reshape(count, RATE)


@pytest.mark.parametrize("layout", ["recordings", "single clips"])
def test_labels_that_follow_only_the_hum_score_near_chance(tmp_path, layout):
    rng = np.random.default_rng(0)
    for label in ("worker", "drone"):
        recordings = np.array([seconds_over_one_hum(rng, 8) for _ in range(24)])
        files = recordings.reshape(24 if layout == "recordings" else 24 * 8, -1)
        for number, samples in enumerate(files):
            record(tmp_path / "data" / f"{label}_{number}.wav", rate=RATE, samples=samples)
    result = train([tmp_path / "data"], tmp_path / "model.json")
    accuracy = result.scores.balanced_accuracy
    assert accuracy.low < 0.5
    assert accuracy.value < 0.7
    assert result.held_out.leaks.pairs == []
    assert result.verdict.state != "ready"

    # The data do hold the trap: on recordings that it has heard, the model looks good.
    heard = result.tested.decide(result.corpus, result.split.train).labels
    assert balanced_accuracy(result.corpus.labels[result.split.train], heard) > 0.8


def test_train_reports_audio_that_is_on_both_sides(tmp_path):
    data = tmp_path / "data"
    write_flights(data, labels=["worker"], files=4)
    (drone,) = write_flights(data, 1, labels=["drone"], files=1)
    samples = soxr.resample(soundfile.read(drone)[0] / 5, 16000, 22050)
    copy = record(data / "drone_2.flac", rate=22050, samples=samples)
    arguments = ("train", data, "-o", tmp_path / "model.json", "--recipe", "paper")
    (shared,) = run_json(*arguments)["held_out"]["shared_audio"]
    assert {shared["held_out"], shared["training"]} == {str(drone), str(copy)}
    assert shared["clips"] == 10
    output = run(*arguments, "--report", tmp_path / "report.html").stdout
    for text in (output, (tmp_path / "report.html").read_text(encoding="utf-8")):
        assert "both sides of the split: 10 held-out clips" in text
        assert "not those of new audio" in text
        assert "drone_2.flac" in text


@pytest.mark.parametrize("cut_s", [0.08, 0.25, 0.5, 0.77, 2.41])
def test_a_copy_that_starts_elsewhere_is_taken_out_of_the_test(tmp_path, cut_s):
    first, *_ = write_flights(tmp_path, files=2)
    samples = soundfile.read(first)[0][round(cut_s * 16000) :]
    copy = record(tmp_path / "worker_3.flac", samples=samples / 3)
    corpus = extract(load_labelled([tmp_path]), FIELD)
    names = np.array([corpus.origins.files[file].stem for file in corpus.origins.file])
    tested = ~np.char.endswith(names, "_1")
    split = Split(np.flatnonzero(~tested), np.flatnonzero(tested), "")
    split, leaks = without_leaks(corpus.origins, corpus.descriptors, split)
    assert [(pair.held_out, pair.training) for pair in leaks.pairs] == [(copy, first)]
    assert leaks.clips >= 0.7 * np.sum(names == copy.stem)
    assert set(names[split.test]) == {"worker_2", "drone_2"}


@pytest.mark.parametrize(("suffix", "late_s"), [("mp3", 0), ("ogg", 0), ("wav", 0.04)])
def test_lossy_and_slightly_late_copies_of_real_audio_match(real_audio, tmp_path, suffix, late_s):
    first, second = sorted((real_audio / "flight").rglob("*.wav"))[:2]
    samples, rate = soundfile.read(first, frames=10 * 8000)
    samples = samples[round(late_s * rate) :] * 3
    copy = of_file(record(tmp_path / f"copy.{suffix}", rate=rate, samples=samples))
    assert find_duplicates(copy, of_file(first)).tolist() == list(range(len(copy)))
    assert (find_duplicates(of_file(second), of_file(first)) < 0).all()


def test_sounds_that_are_merely_alike_do_not_match():
    rng = np.random.default_rng(0)
    time = np.arange(RATE) / RATE
    clips = [flight(rng, "drone", RATE, spread_hz=0) for _ in range(200)]
    clips += [np.zeros(RATE)] * 4
    clips += [np.arange(RATE) == at for at in rng.integers(RATE, size=20)]
    clips += [np.sin(2 * np.pi * 50 * time) + rng.normal(0, 1e-3, RATE) for _ in range(20)]
    clips += [rng.normal(size=RATE) * (abs(time - 0.5) < 0.005) for _ in range(200)]
    prints = fingerprints(clips)
    assert (find_duplicates(prints[::2], prints[1::2]) < 0).all()


def test_a_noisy_copy_is_found_among_many_clips_and_many_repeats():
    rng = np.random.default_rng(0)
    known = rng.integers(0, 256, (20_000, 32), np.uint8)
    known[10_000:] = known[-1]
    noise = np.packbits(rng.random((500, 256)) < 0.1, axis=1)
    assert find_duplicates(known[:500] ^ noise, known).tolist() == list(range(500))
    assert (find_duplicates(known[-500:] ^ noise, known) >= 10_000).all()


def test_fingerprints_stay_as_model_files_hold_them():
    count = np.arange(RATE)
    sound = (count**2 * 7919 + count**3) % 10007 / 10007
    assert fingerprints([sound])[0, :8].tobytes().hex() == "505e3056163665a5"
