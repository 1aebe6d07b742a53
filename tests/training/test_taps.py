"""Training from an unlabelled morning and afternoon, and taps."""

import csv
import shutil

import numpy as np
import pytest
import soundfile
import soxr

import hivetone
from hivetone.audio.start_times import parse_zone
from hivetone.audio.synthesis.day import write_hive_day
from hivetone.audio.synthetic import write_flights
from hivetone.dataset.labels import load_labelled
from hivetone.dataset.taps import read_taps
from hivetone.errors import InputError
from hivetone.model.classes import DRONE, OTHER
from hivetone.progress import QUIET
from hivetone.training.reliability import clear_flights, measure_trust
from hivetone.training.tapped_audio import read_tapped
from hivetone.training.taps import fit_taps
from tests.support.commands import run, run_json
from tests.support.recordings import stamp_as_audiomoth

MORNING, AFTERNOON = "20260510_090000.wav", "20260510_150000.wav"


@pytest.fixture(scope="module")
def day(tmp_path_factory):
    return write_hive_day(tmp_path_factory.mktemp("hive"), seconds=480)


@pytest.fixture(scope="module")
def trained(day):
    folder = day.day.parent
    options = ("--taps", day.taps, "--report", folder / "page.html")
    return folder / "m.json", run_json("train", day.day, "-o", folder / "m.json", *options)


def taps_of(day):
    return [tap.tap_s for tap in read_taps(day.taps)]


def write_taps(folder, name, times):
    rows = [f"{name},drone,{min(max(at, 0), 479):.2f}" for at in times]
    (folder / "taps.csv").write_text("\n".join(["file,label,tap_s", *rows]), "utf-8")
    return folder / "taps.csv"


def tapped(data, taps, zone=None):
    dataset = load_labelled(data, allow_none=True)
    return read_tapped(dataset, read_taps(taps, data), hivetone.extract, zone, None, QUIET)


def test_taps_give_a_model_that_finds_the_drones_of_another_day(day, trained):
    model, said = trained
    assert said["verdict"]["state"] != "do not use"
    assert said["taps"]["morning_s"] == 480
    assert 0.75 < said["taps"]["drone_pitch_ratio"] < 0.87
    assert said["wingbeat_features"] > 5
    scores = run_json("evaluate", model, day.test)
    assert scores["recall"]["drone"]["value"] > 0.7
    assert scores["false_drones_per_hour"]["value"] < 0.04 * 3600
    assert f"before the {len(taps_of(day))} taps" in model.with_name("page.html").read_text("utf-8")


def test_evaluate_centres_on_the_pitch_that_classify_does(day, trained, tmp_path):
    model = trained[0]
    (recording,) = day.test.glob("*.wav")
    samples, rate = soundfile.read(recording)
    slower = soxr.resample(samples[: 200 * rate], rate * 0.93, rate)
    soundfile.write(tmp_path / "worker_1.wav", slower, rate)

    def drones(*options):
        rows = csv.DictReader(run("classify", model, tmp_path, *options).stdout.splitlines())
        counted = sum(row["label"] == "drone" for row in rows)
        scored = run_json("evaluate", model, tmp_path, *options)["confusion"]["worker"]["drone"]
        assert scored == counted
        return counted

    assert 0 < 1.5 * drones() < drones("--worker-hz", trained[1]["worker_hz"] * 1.05)


def test_a_folder_of_drones_alone_is_not_taken_for_the_workers(tmp_path):
    for label in ("worker", "drone"):
        write_flights(tmp_path / label, labels=[label], files=2, seconds=30)
    assert run_json("evaluate", "starter", tmp_path)["recall"]["drone"]["value"] > 0.4


def test_taps_at_random_give_a_model_that_is_refused(day, tmp_path):
    taps = write_taps(tmp_path, day.day / AFTERNOON, np.random.default_rng(0).uniform(0, 480, 60))
    said = run("train", day.day, "--taps", taps, "-o", tmp_path / "m.json")
    assert said.stdout.startswith("Do not use.")
    assert "chance" in run("generate", tmp_path / "m.json", "-o", tmp_path / "s", status=2).stderr


def test_a_video_with_prompt_taps_and_no_morning_is_usable_but_not_proven(day, tmp_path):
    shutil.copy(day.day / AFTERNOON, tmp_path / "IMG_1234.wav")
    taps = write_taps(tmp_path, "IMG_1234.wav", np.array(taps_of(day)) - 1.1)
    result = hivetone.train(tmp_path, tmp_path / "m.json", taps=taps)
    assert (result.taps.delay_s, result.taps.morning_s) == (0, 0)
    assert result.verdict.state == "not proven yet"
    assert "Without a morning" in " ".join(result.verdict.advice)
    assert hivetone.evaluate(result.path, day.test).assessment.scores.recall["drone"].value > 0.6


def test_a_correction_wins_over_the_guess_for_its_second(day, tmp_path):
    audio = tapped([day.day], day.taps)
    guessed = fit_taps(audio, np.ones(960, bool), 0, QUIET).corpus.labels
    assert DRONE not in guessed[:480]
    row = np.flatnonzero(guessed == DRONE)[0]
    samples, rate = soundfile.read(day.day / AFTERNOON)
    soundfile.write(tmp_path / "other_1.wav", samples[(row - 480) * rate :][:rate], rate)
    corrected = tapped([day.day, tmp_path], day.taps)
    assert len(corrected.corpus) == 960
    assert fit_taps(corrected, np.ones(960, bool), 0, QUIET).corpus.labels[row] == OTHER


def test_mornings_are_found_by_local_time(day, tmp_path):
    samples, rate = soundfile.read(day.day / AFTERNOON)
    for hour in (16, 22):
        soundfile.write(tmp_path / f"{hour}.wav", samples[: 60 * rate], rate)
        stamp_as_audiomoth(tmp_path / f"{hour}.wav", f"{hour}:00:00 10/05/2026 (UTC)")
    taps = write_taps(tmp_path, "22.wav", range(2, 58, 4))
    arguments = ("train", tmp_path, "--taps", taps, "-o", tmp_path / "m.json")
    assert "(--timezone)" in run(*arguments, status=2).stderr
    morning = tapped([tmp_path], taps, parse_zone("UTC-7")).morning
    assert morning.tolist() == [True] * 60 + [False] * 60
    (tmp_path / "22.wav").rename(tmp_path / "late.wav")
    stamp_as_audiomoth(
        shutil.copy(day.day / MORNING, tmp_path / "early.wav"), "07:00:00 10/05/2026 (UTC)"
    )
    write_taps(tmp_path, "late.wav", range(2, 58, 4))
    assert "not local time" in run(*arguments, "--timezone", "UTC+1", status=2).stderr


@pytest.mark.parametrize(("flying_s", "least", "most"), [(0, 0, 0), (160, 160, 300)])
def test_a_quiet_morning_cannot_hide_the_false_drones(day, tmp_path, flying_s, least, most):
    samples, rate = soundfile.read(day.day / MORNING)
    samples[flying_s * rate :] = np.random.default_rng(0).normal(0, 0.003, (480 - flying_s) * rate)
    soundfile.write(tmp_path / MORNING, samples, rate)
    audio = tapped([tmp_path, day.day / AFTERNOON], day.taps)
    assert least <= audio.morning.sum() <= most


def test_too_few_taps_and_the_wrong_recipe_are_refused_before_the_work(day, tmp_path):
    taps = write_taps(tmp_path, day.day / AFTERNOON, range(11))
    with pytest.raises(InputError, match="11 taps"):
        hivetone.train(day.day, tmp_path / "m.json", taps=taps)
    with pytest.raises(InputError, match="no wingbeat features"):
        hivetone.train(day.day, tmp_path / "m.json", taps=day.taps, recipe="paper")


def test_seconds_of_an_insects_class_without_its_wingbeat_are_found():
    positive, steady = np.arange(200) < 40, np.array([False, True])
    wingbeat = np.column_stack([0.9 * positive, 0.6 * (np.arange(200) < 30)])
    assert np.flatnonzero(clear_flights(wingbeat, steady, positive)).tolist() == list(range(30))
    assert clear_flights(wingbeat / 10, steady, positive) is None
    wingbeat[15:30] = 0
    assert np.flatnonzero(clear_flights(wingbeat, steady, positive)).tolist() == list(range(15))


def test_features_that_tell_only_the_recording_are_not_trusted():
    rng = np.random.default_rng(0)
    units = np.repeat(np.arange(16), 30)
    positive = units % 2 == 0
    by_heart = rng.normal(size=(16, 40))[units] + rng.normal(0, 0.1, (480, 40))
    real = rng.normal(0, 0.2, (480, 5)) + np.outer(positive, [0.6, 0, 0, 0, 0])
    assert measure_trust(by_heart, real, positive, units).mfcc == 0
    assert measure_trust(real, by_heart, positive, units).wingbeat == 0
    both = measure_trust(real, real[::-1], positive, units)
    assert min(both.mfcc, both.wingbeat) > 0.7


def test_mfcc_are_kept_only_if_they_match_the_wingbeat_or_add_to_it():
    rng = np.random.default_rng(0)
    units = np.repeat(np.arange(16), 200)
    positive = units % 2 == 0
    clue = rng.normal(0, 0.45, (len(units), 1)) + positive[:, None]
    blurred = clue + rng.normal(0, 0.25, clue.shape)
    assert measure_trust(blurred, clue, positive, units).mfcc == 0
    assert measure_trust(clue, blurred, positive, units).mfcc > 0.6
