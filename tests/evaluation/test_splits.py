import random

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from hivetone.audio.splits import folds, hold_out
from hivetone.errors import InputError
from hivetone.model.classes import DRONE, LABELS, OTHER, WORKER
from tests.support.origins import files_of_each, origins_from


def numbers(origins, rows, label):
    part = origins[rows]
    return sorted(int(part.files[n].stem.split("_")[1]) for n in part.file[part.labels == label])


@settings(max_examples=100)
@given(
    st.lists(
        st.tuples(st.sampled_from(LABELS), st.integers(1, 500), st.integers(0, 4)), min_size=4
    ),
    st.integers(0, 99),
)
def test_mixed_groups_stay_whole_with_both_bees_on_both_sides(files, seed):
    for bee in ("worker", "drone"):
        assume(len({group for label, _, group in files if label == bee}) >= 2)
    origins = origins_from(
        [(f"{n}.wav", label, clips, f"hive {g}") for n, (label, clips, g) in enumerate(files)]
    )
    split = hold_out(origins, seed=seed)
    group = np.array([g for _, _, g in files])[origins.file]
    assert not set(group[split.train]) & set(group[split.test])
    assert sorted([*split.train, *split.test]) == list(range(len(origins)))
    for rows in (split.train, split.test):
        assert {WORKER, DRONE} <= set(origins.labels[rows])


def test_a_file_with_spans_of_two_classes_stays_whole():
    rows = [(f"{n}.wav", label, 1) for n in range(8) for label in ("worker", "drone")]
    origins = origins_from(rows)
    split = hold_out(origins)
    assert not set(origins.file[split.train]) & set(origins.file[split.test])
    assert "Held out 2 files, with 4 of the 16 clips" in split.description


def test_each_class_gives_its_share_and_the_seed_chooses_the_files():
    origins = origins_from(files_of_each(40, 30, ["worker"]) + files_of_each(8, 5, ["drone"]))
    chosen = set()
    for seed in range(5):
        test = hold_out(origins, seed=seed).test
        assert np.bincount(origins.labels[test]).tolist() == [300, 10]
        assert test.tolist() == hold_out(origins, seed=seed).test.tolist()
        chosen.add(tuple(test))
    assert len(chosen) == 5


@pytest.mark.parametrize("seed", range(3))
def test_single_clips_are_held_out_as_one_stretch_in_natural_order(seed):
    rows = files_of_each(1200, 1, ["worker"]) + files_of_each(200, 1, ["drone"])
    rows[5] = ("worker_5.wav", "worker", 2)
    random.Random(0).shuffle(rows)
    origins = origins_from(rows)
    split = hold_out(origins, seed=seed)
    for label, files in ((WORKER, 1200), (DRONE, 200)):
        held = sorted(set(numbers(origins, split.test, label)))
        assert held == list(range(held[0], held[-1] + 1))
        assert 0.2 <= len(held) / files <= 0.3
    assert "contiguous" in split.description


def test_training_clips_can_be_split_again():
    origins = origins_from(files_of_each(100, 1))
    inner = origins[hold_out(origins).train]
    split = hold_out(inner)
    assert not set(inner.unit[split.train]) & set(inner.unit[split.test])
    assert np.bincount(inner.labels[split.test]).tolist() == [20, 20]


@pytest.mark.parametrize(("files", "clips"), [(10, 60), (100, 1)])
def test_folds_hold_each_clip_out_once_and_are_even(files, clips):
    origins = origins_from(files_of_each(files, clips))
    splits = folds(origins, 5)
    assert sorted(row for split in splits for row in split.test) == list(range(len(origins)))
    for split in splits:
        assert np.bincount(origins.labels[split.test]).tolist() == [files * clips // 5] * 2
        assert not set(origins.file[split.train]) & set(origins.file[split.test])


def test_the_only_noise_file_stays_in_training():
    origins = origins_from([*files_of_each(4, 10), ("rain.wav", "other", 100)])
    split = hold_out(origins)
    assert OTHER not in origins.labels[split.test]
    assert "No `other` audio could be spared" in split.description


def test_groups_of_noise_do_not_pass_for_a_test_on_another_hive():
    noise = [(f"rain{n}.wav", "other", 5, str(n)) for n in range(8)]
    split = hold_out(origins_from(files_of_each(4, 10) + noise))
    assert "does not test another hive" in split.description


def test_held_out_groups_are_named():
    rows = [(f"{c}{n}.wav", c, 9, site) for c in LABELS[:2] for n, site in enumerate(["A", "B"])]
    assert hold_out(origins_from(rows)).description[:20] in (
        "Held out 1 group (A)",
        "Held out 1 group (B)",
    )


@pytest.mark.parametrize(
    ("drones", "message"),
    [
        ([], "no drone audio"),
        ([("d.wav", "drone", 60)], r"drone audio is 1 file \(d.wav\), and at least 2"),
        ([(f"d{n}.wav", "drone", 9, "May") for n in range(3)], r"1 group \(May\).*other groups"),
    ],
)
def test_too_few_recordings(drones, message):
    with pytest.raises(InputError, match=message):
        hold_out(origins_from(files_of_each(4, 10, ["worker"]) + drones))
