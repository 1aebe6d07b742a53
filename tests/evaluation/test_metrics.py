import numpy as np
import pytest
from scipy.stats import beta

from hivetone.evaluation.metrics import score
from hivetone.model.classes import DRONE, OTHER, WORKER
from tests.support.origins import files_of_each, origins_from


def test_figures_follow_from_the_confusion_matrix():
    origins = origins_from([("w", "worker", 10), ("d", "drone", 5), ("o", "other", 8)])
    called = [WORKER] * 9 + [DRONE] * 4 + [WORKER] + [OTHER] * 7 + [DRONE] * 2
    scores = score(origins, np.array(called))
    assert scores.confusion == {
        "worker": {"worker": 9, "drone": 1, "other": 0},
        "drone": {"worker": 1, "drone": 3, "other": 1},
        "other": {"worker": 0, "drone": 2, "other": 6},
    }
    assert scores.balanced_accuracy.value == pytest.approx((0.9 + 0.6) / 2)
    assert scores.accuracy.value == pytest.approx(18 / 23)
    assert scores.precision["drone"].value == pytest.approx(0.5)
    assert scores.false_drones_per_hour.value == pytest.approx(3600 * 3 / 18)


def test_the_upper_limit_of_false_drones_falls_with_the_hours_heard():
    def upper_limit(files, seconds):
        origins = origins_from(files_of_each(files, seconds, ["worker"]))
        called = np.where(np.arange(len(origins)) % 30_000 == 29_999, DRONE, WORKER)
        return score(origins, called).false_drones_per_hour.high

    assert upper_limit(24, 3600) < 10 < 100 < upper_limit(24, 60) < 1000 < upper_limit(1, 60)


@pytest.mark.parametrize("files", [3, 24])
def test_the_interval_of_false_drones_holds_when_they_come_in_bouts(files):
    rng, held = np.random.default_rng(files), 0
    origins = origins_from(files_of_each(files, 1800, ["worker"]))
    for _ in range(60):
        false = rng.random(len(origins)) < rng.beta(0.2, 19.8, files)[origins.file]
        rate = score(origins, np.where(false, DRONE, WORKER)).false_drones_per_hour
        held += rate.low <= 36 <= rate.high
    assert held >= 54


def test_what_the_audio_cannot_show_is_left_out():
    scores = score(origins_from(files_of_each(2, 5, ["drone"])), np.full(10, WORKER))
    assert scores.recall["drone"].value == 0
    assert scores.recall["worker"] is scores.precision["drone"] is None
    assert scores.balanced_accuracy is scores.false_drones_per_hour is None


@pytest.mark.parametrize(("files", "wrong"), [(3, 0), (10, 0), (10, 3), (200, 20)])
def test_files_that_are_wholly_right_or_wrong_count_once_however_long(files, wrong):
    origins = origins_from(files_of_each(files, 600, ["drone"]))
    recall = score(origins, np.where(origins.file < wrong, WORKER, DRONE)).recall["drone"]
    low = beta.ppf(0.025, files - wrong, wrong + 0.5)
    high = beta.ppf(0.975, files - wrong + 0.5, wrong) if wrong else 1
    assert (recall.low, recall.high) == pytest.approx((low, high), abs=0.025)
    assert recall.low <= recall.value <= recall.high


@pytest.mark.parametrize("files", [2, 5, 30])
@pytest.mark.parametrize("shape", [(0.9, 0.1), (4, 1), (0.3, 0.3)])
def test_intervals_hold_the_truth_when_recordings_differ(files, shape):
    rng = np.random.default_rng(files)
    held = 0
    for _ in range(60):
        lengths = rng.integers(10, 120, files)
        origins = origins_from([(f"{n}.wav", "drone", clips) for n, clips in enumerate(lengths)])
        right = rng.random(len(origins)) < rng.beta(*shape, files)[origins.file]
        recall = score(origins, np.where(right, DRONE, WORKER)).recall["drone"]
        held += recall.low <= shape[0] / sum(shape) <= recall.high
    assert held >= 54
