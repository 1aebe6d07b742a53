import numpy as np
import pytest

from hivetone.evaluation.baselines import fit_pitch_rule
from hivetone.evaluation.comparison import FEWEST_UNITS, compare
from hivetone.evaluation.curves import OperatingPoint, trade_off
from hivetone.model.classes import DRONE, OTHER, WORKER
from hivetone.model.network import Decisions
from tests.support.models import random_model
from tests.support.origins import files_of_each, origins_from


@pytest.mark.parametrize("files", [1, FEWEST_UNITS - 1, FEWEST_UNITS, 12])
def test_a_gain_counts_once_for_each_file_that_shows_it(files):
    origins = origins_from(files_of_each(10, 1000))
    old = np.where(origins.file < files, OTHER, origins.labels)
    change = compare(origins, origins.labels, old).mean_recall
    assert change.p_value == pytest.approx(2 * 0.5**files, abs=0.005)
    assert change.verdict == ("better" if files >= FEWEST_UNITS else "not distinguishable")
    assert (change.old, change.new) == pytest.approx((1 - files / 20, 1))


def test_equal_models_that_fail_on_different_files_are_seldom_told_apart():
    rng = np.random.default_rng(0)
    origins = origins_from(files_of_each(6, 200))

    def answers():
        right = rng.random(len(origins)) < rng.beta(2, 0.5, 12)[origins.file]
        return np.where(right, origins.labels, OTHER)

    verdicts = [compare(origins, answers(), answers()).verdict for _ in range(100)]
    assert verdicts.count("not distinguishable") >= 90


def test_more_drones_found_at_the_price_of_false_ones_shows_both():
    origins = origins_from(files_of_each(12, 10))
    old = np.full(len(origins), WORKER)
    new = np.where(np.arange(len(origins)) % 10 == 0, DRONE, origins.labels)
    comparison = compare(origins, new, old)
    assert comparison.verdict == "better"
    assert comparison.false_drones_per_hour.verdict == "worse"
    assert comparison.false_drones_per_hour.new == pytest.approx(360)


@pytest.mark.parametrize(("drones_hz", "lower"), [([180, 190], True), ([300, 310], False)])
def test_the_pitch_rule_finds_the_side_of_rare_drones(drones_hz, lower):
    pitch_hz = np.array([220, 230, 240] * 50 + drones_hz + [50], np.float32)
    labels = np.array([WORKER] * 150 + [DRONE] * 2 + [OTHER])
    rule = fit_pitch_rule(pitch_hz, labels)
    assert rule.drones_are_lower == lower
    assert rule.predict(pitch_hz)[:-1].tolist() == labels[:-1].tolist()


def test_the_trade_off_never_finds_a_drone_that_the_gate_rejects():
    network = random_model().network
    labels = np.array([DRONE, DRONE, DRONE, DRONE, WORKER, *[WORKER] * 35])
    lead = np.array([9, 5, 2, -1, 2, *[-3] * 35])
    errors = np.where(lead == 9, network.threshold + 1, 0)
    scores = np.outer(lead, [0, 1, 0])
    decisions = Decisions(network.labels_for(errors, scores), errors, scores)
    assert trade_off(network, decisions, labels).landmarks() == [
        OperatingPoint(false_drones_per_hour=0, drone_recall=0.25),
        OperatingPoint(false_drones_per_hour=100, drone_recall=0.75),
    ]
