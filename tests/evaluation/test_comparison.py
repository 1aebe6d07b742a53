import numpy as np
import pytest

from hivetone.evaluation.baselines import fit_pitch_rule
from hivetone.evaluation.comparison import FEWEST_UNITS, compare
from hivetone.evaluation.curves import drone_evidence, trade_off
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
    lead = np.array([9, 5, 2, -1, 2, *[-3] * 35])
    errors = np.where(lead == 9, network.threshold + 1, 0)
    scores = np.outer(lead, [0, 1, 0])
    decisions = Decisions(network.labels_for(errors, scores), errors, scores)
    origins = origins_from([("d", "drone", 4), ("w", "worker", 36)])
    points = trade_off(drone_evidence(network, decisions), origins).landmarks
    assert [(p.false_drones_per_hour, p.drone_recall) for p in points] == [(0, 0.25), (100, 0.75)]
    assert points[0].false_drones_per_hour_high > 1000


@pytest.mark.parametrize("spoiled_files", [2, 5, 10])
def test_a_few_seconds_of_other_cannot_make_a_worse_drone_model_better(spoiled_files):
    origins = origins_from(files_of_each(10, 60) + files_of_each(12, 2, ["other"]))
    old = np.where(origins.labels == OTHER, WORKER, origins.labels)
    spoiled = (origins.file % 10 < spoiled_files) & (np.arange(len(origins)) % 3 == 0)
    new = np.where(spoiled & (origins.labels != OTHER), 1 - origins.labels, origins.labels)
    assert compare(origins, new, old).mean_recall.new > compare(origins, new, old).mean_recall.old
    wanted = ("worse", "better") if spoiled_files > 2 else ("not distinguishable",) * 2
    assert (compare(origins, new, old).verdict, compare(origins, old, new).verdict) == wanted


@pytest.mark.parametrize(
    ("false_files", "verdict"), [(0, "better"), (1, "better"), (4, "not distinguishable")]
)
def test_a_gain_among_the_workers_is_weighed_against_false_drones(false_files, verdict):
    origins = origins_from(files_of_each(10, 100))
    place, workers = np.arange(len(origins)) % 100, origins.labels == WORKER
    old = np.where(workers & (place < 30), OTHER, origins.labels)
    new = np.where((origins.file < false_files) & (place < 2), DRONE, origins.labels)
    assert compare(origins, new, old).verdict == verdict


def test_fewer_false_drones_do_not_excuse_losing_the_workers():
    origins = origins_from(files_of_each(10, 20))
    old = np.where(np.arange(len(origins)) % 20 == 0, DRONE, origins.labels)
    new = np.where(origins.labels == WORKER, OTHER, DRONE)
    assert compare(origins, new, old).drone_score.verdict == "better"
    assert compare(origins, new, old).verdict == "not distinguishable"
