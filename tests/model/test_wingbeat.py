"""The wingbeat profile's reference, and the features that are read from it."""

import numpy as np
import pytest
from pydantic import ValidationError

from hivetone.model.definition import WingbeatFeature
from hivetone.model.file import Model, load_model, save_model
from hivetone.model.frontend import Extractor
from hivetone.model.pitch import wingbeat_features
from hivetone.model.wingbeat import BIN_HZ, BINS, PITCHES_HZ, grid_offset, grid_weights
from tests.support.models import FRONT_ENDS, random_model, with_wingbeat
from tests.support.projects import passing_flights

MODEL = with_wingbeat(random_model())


def profiles(clips):
    return Extractor.of(MODEL).analyse(clips).profiles


def test_a_passing_flight_peaks_at_its_pitch_and_not_an_octave_away():
    pitches_hz = np.geomspace(110, 310, 11)
    passing = profiles(passing_flights(*pitches_hz))[:, 0]
    np.testing.assert_allclose(PITCHES_HZ[passing.argmax(axis=1)], pitches_hz, rtol=0.025)
    assert passing.max(axis=1).min() > 0.5


def test_noise_and_silence_hold_no_flight():
    noise = np.random.default_rng(0).normal(0, 0.1, (4, 16000))
    assert profiles(np.concatenate([noise, 0 * noise[:1]])).max() < 0.4


def test_gain_offset_and_precision_change_nothing():
    clips = passing_flights(190, 240)
    np.testing.assert_allclose(profiles(clips / 1000 + 0.01), profiles(clips), atol=1e-6)
    np.testing.assert_allclose(profiles(clips.astype(np.float32)), profiles(clips), atol=1e-3)


@pytest.mark.parametrize("harmonic", [1, 1.5, 3, 10])
def test_each_harmonic_is_read_at_its_frequency(harmonic):
    points = np.arange(len(PITCHES_HZ)) + grid_offset(harmonic)
    read_hz = BIN_HZ * np.array(BINS) @ grid_weights()[:, points]
    np.testing.assert_allclose(read_hz, harmonic * PITCHES_HZ, rtol=0.012)


def test_a_centred_feature_follows_the_workers_and_fades_beyond_the_profile():
    ramp = np.tile([np.arange(1.0, 63), -np.arange(1.0, 63)], (4, 1, 1))
    features = [
        WingbeatFeature(output="passing", step=-10, centred=True),
        WingbeatFeature(output="steady", step=5, centred=False),
        WingbeatFeature(output="passing", step=31, centred=True),
    ]
    worker_hz = [168, PITCHES_HZ[30:32].mean(), 84, 5000]
    expected = [[22, -6, 0], [21.5, -6, 31], [0, -6, 32], [52, -6, 0]]
    np.testing.assert_allclose(wingbeat_features(ramp, features, worker_hz), expected, atol=0.6)


def test_the_pitch_enters_only_the_centred_features():
    clips, extractor = passing_flights(190, 240), Extractor.of(MODEL)
    centred = [getattr(feature, "centred", False) for feature in MODEL.features]
    changed = (extractor(clips) != extractor(clips, 205)).any(axis=0)
    assert changed.any() and not changed[np.logical_not(centred)].any()
    np.testing.assert_array_equal(extractor(clips), extractor(clips, MODEL.worker_hz))


def test_the_file_keeps_both_kinds_of_feature_and_the_pitch(tmp_path):
    save_model(MODEL, tmp_path / "model.json")
    assert load_model(tmp_path / "model.json") == MODEL
    assert with_wingbeat(random_model(), worker_hz=200).id != MODEL.id


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"wingbeat_id": "0123abcd"}, "needs the wingbeat network 0123abcd"),
        ({"front_end": FRONT_ENDS["paper"]}, "need the front end"),
        ({"worker_hz": 50}, "worker_hz"),
    ],
)
def test_a_model_whose_profile_cannot_be_computed_is_refused(change, cause):
    with pytest.raises(ValidationError, match=cause):
        Model(**MODEL.model_dump() | change)
