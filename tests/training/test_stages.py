from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Lasso
from sklearn.preprocessing import scale

from hivetone.audio.synthetic import WINGBEAT_HZ, flight, write_flights
from hivetone.errors import InputError
from hivetone.model.classes import DRONE, OTHER, WORKER
from hivetone.model.frontend import Extractor
from hivetone.model.network import Decisions
from hivetone.training.fit import fit
from hivetone.training.operating_point import error_threshold, trade_off, with_operating_point
from hivetone.training.recipes import FIELD
from hivetone.training.selection import lasso_path
from hivetone.training.sounds import Sounds
from tests.support.models import random_model


def two_useful_features(clips=400):
    rng = np.random.default_rng(0)
    positive = np.arange(clips) % 4 == 0
    features = rng.normal(size=(clips, 12))
    features[:, [3, 7]] += np.outer(positive, [2, -1.5])
    return features, positive


def test_path_and_criteria_match_one_plain_fit():
    features, positive = two_useful_features()
    path = lasso_path(features, positive, [0.01, 0.1])
    target = np.where(positive, 1, -1)
    plain = Lasso(0.01).fit(scale(features), target)
    residuals = target - plain.predict(scale(features))
    variance, kept = residuals.var(), np.count_nonzero(plain.coef_)
    log_likelihood = np.sum(-(residuals**2) / (2 * variance) - np.log(2 * np.pi * variance) / 2)
    assert path.alphas.tolist() == [0.1, 0.01]
    assert path.coefficients[1] == pytest.approx(plain.coef_, abs=1e-3)
    assert path.aic[1] == pytest.approx(2 * kept - 2 * log_likelihood, abs=0.1)
    assert path.bic[1] == pytest.approx(np.log(400) * kept - 2 * log_likelihood, abs=0.1)


@given(offset=st.floats(-2000, 2000), gain=st.floats(0.01, 100))
def test_bic_finds_the_useful_features_whatever_their_units(offset, gain):
    features, positive = two_useful_features()
    features[:, 0] = 0
    path = lasso_path(features * gain + offset, positive)
    assert np.flatnonzero(path.mask(path.best())).tolist() == [3, 7]


def test_more_features_than_clips_do_not_explain_random_labels():
    rng = np.random.default_rng(0)
    path = lasso_path(rng.normal(size=(60, 120)), np.arange(60) % 2 == 0)
    assert path.kept[-1] > 50
    assert path.kept[path.best()] <= 2


def test_feature_that_never_varies_is_ignored(results):
    result = results["paper"][0]
    features = result.corpus.mfcc.copy()
    features[:, 0] = -800
    corpus = replace(result.corpus, mfcc=features)
    network = fit(corpus, result.split.train, mask=np.arange(120) < 10).model.network
    assert network.scales[0] == 0 < network.scales[1]


def test_margin_moves_only_the_drone_score():
    network = random_model().network
    features = np.random.default_rng(0).normal(0, 10, (20, 40))
    moved = with_operating_point(network, 1.5, 2.0)
    shift = moved.decide(features).scores - network.decide(features).scores
    assert shift == pytest.approx(np.tile([0, -2, 0], (20, 1)))
    assert moved.threshold == 1.5


def test_operating_point_gives_up_drones_to_be_rid_of_false_ones():
    labels = np.repeat([WORKER, OTHER, DRONE, DRONE, WORKER], [90, 100, 80, 20, 10])
    scores = np.zeros((300, 3))
    scores[:, DRONE] = np.repeat([-5, -5, 5, 1.6, 1.9], [90, 100, 80, 20, 10])
    result = trade_off(Decisions(labels, np.zeros(300), scores), labels, threshold=1)
    assert result.margins[result.chosen] == 2
    assert (result.drone_recall[result.chosen], result.false_drone_rate[result.chosen]) == (0.8, 0)
    assert (result.drone_recall[0], result.false_drone_rate[0]) == (1, 0.05)


def test_operating_point_keeps_a_least_margin_and_counts_no_rejected_drone():
    labels = np.repeat([WORKER, DRONE, DRONE], [100, 60, 40])
    scores = np.outer(np.where(labels == DRONE, 9, -9), [0, 1, 0])
    errors = np.repeat([0, 0, 2], [100, 60, 40])
    result = trade_off(Decisions(labels, errors, scores), labels, threshold=1)
    assert (result.margins[result.chosen], result.drone_recall[result.chosen]) == (0.75, 0.6)


def test_the_threshold_is_set_by_the_flights_alone():
    labels = np.repeat([WORKER, DRONE, OTHER], 1000)
    errors = np.where(labels == OTHER, 50, np.arange(3000) / 2000)
    assert error_threshold(Decisions(labels, errors, None), labels) == pytest.approx(0.9985, 1e-4)


def test_the_model_carries_the_margin_that_validation_chose(results):
    fitted = results["field"][0].fit
    before, after = (
        net.head[-1].biases for net in (fitted.autoencoder.quantised(), fitted.model.network)
    )
    assert before[DRONE] - after[DRONE] == pytest.approx(fitted.margin)
    assert fitted.margin >= fitted.tradeoff.margin >= 0.75


def test_mixing_band_powers_is_like_mixing_samples():
    rng = np.random.default_rng(0)
    extractor = Extractor(FIELD.front_end, FIELD.offered)
    first, second = rng.standard_normal((2, 60, 16000), np.float32)
    true = extractor.mel_power(first + second)
    mixed = Sounds(FIELD.front_end, rng).mix(*map(extractor.mel_power, (first, second)))
    assert mixed.mean(axis=(0, 1)) == pytest.approx(true.mean(axis=(0, 1)), rel=0.1)
    # A plain sum of powers flickers only 0.7 times as much, which the maximum would show.
    assert np.mean(mixed.std(axis=(0, 1)) / true.std(axis=(0, 1))) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("label", WINGBEAT_HZ)
@pytest.mark.parametrize("rate", [8000, 44100])
def test_synthetic_flights_have_their_pitch(label, rate):
    rng = np.random.default_rng(0)
    clips = np.array([flight(rng, label, rate) for _ in range(20)])
    assert clips.shape == (20, rate)
    assert np.abs(clips).max() < 1
    peaks = np.abs(np.fft.rfft(clips))[:, :300].argmax(axis=1)
    assert np.mean(peaks) == pytest.approx(WINGBEAT_HZ[label], abs=5)


def test_synthetic_flights_replace_only_their_own_files(tmp_path):
    first, _ = write_flights(tmp_path, files=1, seconds=1)
    write_flights(tmp_path, files=1, seconds=1)
    first.write_bytes(b"a real recording")
    with pytest.raises(InputError):
        write_flights(tmp_path, files=1, seconds=1)
    assert first.read_bytes() == b"a real recording"
