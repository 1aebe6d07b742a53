import re
from pathlib import Path

import numpy as np
import pytest

import hivetone
from hivetone.audio.reading import read_clips
from hivetone.audio.synthetic import buzz
from hivetone.classifying import worker_pitch
from hivetone.formats.records import wingbeat_edges_hz
from hivetone.model.definition import WingbeatFeature
from hivetone.model.file import Model, load_model, save_model
from hivetone.model.frontend import Extractor
from hivetone.model.wingbeat import wingbeat_network
from tests.classifying.test_review import listed
from tests.support.commands import run, run_json
from tests.support.models import random_model
from tests.support.recordings import record


def listening(path, worker_hz=230.0):
    """Save a model of random weights whose features lie around the workers' pitch."""
    base = random_model(count=20)
    features = [WingbeatFeature(output="passing", step=n, centred=True) for n in range(-14, 6)]
    network = base.network.model_copy(update={"offsets": (0.0,) * 20, "scales": (4.0,) * 20})
    changes = {"features": features, "network": network, "worker_hz": worker_hz}
    save_model(Model(**dict(base, wingbeat_id=wingbeat_network().id) | changes), path)


def flights(name, *pitches_hz, each=25):
    rng = np.random.default_rng(0)
    seconds = [
        buzz(rng, hz * rng.normal(1, 0.01), 8000, 0.5) for hz in pitches_hz for _ in range(each)
    ]
    samples = np.concatenate(seconds)
    return record(
        Path(name), rate=8000, samples=0.05 * (samples + rng.normal(0, 0.3, len(samples)))
    )


def used_hz(model, *arguments):
    return [row["worker_hz"] for row in run_json("classify", model, *arguments)["rows"]]


@pytest.mark.parametrize("given", [None, 205])
def test_rows_hold_the_references_answers_at_the_measured_or_given_pitch(model, given):
    listening(model)
    path = flights("a.wav", 255, 255, 205, each=12)
    result = hivetone.classify(model, path, worker_hz=given)
    assert result.worker_hz == pytest.approx(given or 255, rel=0.02)
    reference = load_model(model)
    clips = np.concatenate(list(read_clips(path, 16000)))
    expected = reference.network.decide(Extractor.of(reference)(clips, result.worker_hz))
    ratios = [row["error_ratio"] * reference.network.threshold for row in result.rows]
    assert ratios == pytest.approx(expected.errors, rel=0.03, abs=0.01)
    heard_hz = np.array([row["wingbeat_hz"] for row in result.rows], float)
    assert np.nanmedian(heard_hz[24:]) == pytest.approx(205, rel=0.02)


def test_each_hive_and_each_part_of_a_day_gets_its_own_pitch(model):
    listening(model)
    flights("north/20270510_090000.wav", 250, each=15)
    flights("north/20270510_150000.wav", 225, each=45)
    flights("south/20270510_150000.wav", 200, each=15)
    found = used_hz(model, "north", "south")
    assert [found[0], found[15], found[60]] == pytest.approx([250, 225, 200], rel=0.02)


def test_a_long_recording_is_followed(model, monkeypatch):
    monkeypatch.setattr(worker_pitch, "WINDOW_SECONDS", 20)
    monkeypatch.setattr(worker_pitch, "_CARRIED_SECONDS", 1)
    listening(model)
    found = used_hz(model, flights("a.wav", 250, 220, each=20))
    assert [found[0], found[-1]] == pytest.approx([250, 220], rel=0.02)


def test_drones_alone_are_never_taken_for_the_workers(model):
    listening(model)
    flights("set/drones/a.wav", 200), flights("set/workers/a.wav", 250, each=15)
    assert used_hz(model, "set")[0] == pytest.approx(250, rel=0.02)
    listening(model, worker_hz=250.0)
    result = run("classify", model, Path("set/drones").rename("cuts"))
    assert re.search("too few workers.*250 Hz.*--worker-hz", result.stderr)


@pytest.mark.parametrize("worker_hz", [0, 2300, "nan"])
def test_a_pitch_outside_the_profile_is_refused(model, worker_hz):
    result = run("classify", model, record(Path("a.wav")), "--worker-hz", worker_hz, status=2)
    assert "must lie from 84" in result.stderr


def test_the_log_and_the_review_get_the_pitches_with_any_field_model(model):
    path = flights("20270510T150000+0200.wav", 255, 255, 205, each=12)
    run("classify", model, path, "--log", "log.csv", "--hive", "north", "--review", "review")
    (row,) = hivetone.read_log("log.csv").rows(named=True)
    assert (row["worker_hz"], row["histogram_s"]) == (pytest.approx(255, rel=0.02), 36)
    low, high = np.digitize([205, 255], wingbeat_edges_hz()) - 1
    assert sum(row["wingbeats"][low - 1 : low + 2]) == pytest.approx(12, abs=2)
    assert sum(row["wingbeats"][high - 1 : high + 2]) == pytest.approx(24, abs=3)
    clips = listed(Path("review/review.html"))
    drones = [hz for clip in clips if clip["second"] >= 24 for hz in clip["wingbeats_hz"]]
    assert (np.median(drones), clips[0]["worker_hz"]) == pytest.approx((205, 255), rel=0.02)


def test_the_review_shows_a_drones_pitch_beside_a_louder_workers(model):
    rng = np.random.default_rng(0)
    pairs = [buzz(rng, 255, 8000, 0.5) + 0.6 * buzz(rng, 205, 8000, 0.5) for _ in range(12)]
    samples = np.concatenate(pairs) + rng.normal(0, 0.1, 12 * 8000)
    path = record(Path("a.wav"), rate=8000, samples=0.05 * samples)
    hivetone.classify(model, path, review="review")
    shown = [clip["wingbeats_hz"] for clip in listed(Path("review/review.html"))]
    assert shown.count(pytest.approx([205, 255], rel=0.04)) >= 5
