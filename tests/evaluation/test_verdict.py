"""The plain words that `train` begins with, and the refusal that rests on them."""

from pathlib import Path

import numpy as np
import pytest

from hivetone.audio.splits import Split
from hivetone.evaluation.assessment import Assessment, HeldOut
from hivetone.evaluation.leaks import Leaks, SharedAudio
from hivetone.evaluation.metrics import score
from hivetone.evaluation.verdict import judge
from hivetone.model.classes import DRONE, OTHER, WORKER
from hivetone.model.file import load_model
from hivetone.model.readiness import UnfitModel, caution_of, check_usable, readiness_of
from tests.support.models import random_model
from tests.support.origins import files_of_each, origins_from


def verdict(found, false, *, files=6, clips=100, lost=0.0, noise=0, copies=(), rejects_noise=True):
    origins = origins_from(files_of_each(files, clips) + files_of_each(noise, clips, ["other"]))
    place = np.arange(len(origins)) % clips / clips
    called = np.where(place < np.where(origins.labels == DRONE, found, false), DRONE, WORKER)
    called[(origins.labels == WORKER) & (place >= 1 - lost)] = OTHER
    called[origins.labels == OTHER] = DRONE
    assessment = Assessment(score(origins, called), None, None)
    held_out = HeldOut(Split([], [], ""), assessment, Leaks(list(copies), left_out=False))
    return judge(held_out, rejects_noise=rejects_noise)


@pytest.mark.parametrize(
    ("found", "false", "options", "state", "words"),
    [
        (0.9, 0.01, {}, "ready", "found 90 %"),
        (0.65, 0.03, {}, "ready", "3.0 % of the rest"),
        (0.55, 0.01, {}, "not proven yet", "misses many drones"),
        (0.9, 0.05, {}, "not proven yet", "Record a morning"),
        (1, 0, {"files": 1, "clips": 500}, "not proven yet", "cannot rule out luck"),
        (1, 0, {"clips": 3}, "not proven yet", "18 drone seconds"),
        (1, 0, {"clips": 15}, "not proven yet", "90 seconds without drones"),
        (1, 0, {"rejects_noise": False}, "not proven yet", "every strange sound"),
        (1, 0, {"copies": [SharedAudio(Path("a"), Path("b"), 5)]}, "not proven yet", "copies"),
        (0.2, 0.74, {}, "do not use", "23 %"),
        (0.54, 0.46, {}, "do not use", "no better than chance"),
        (0.6, 0.4, {"files": 2, "clips": 5}, "do not use", "no better than chance"),
        (0.7, 0, {"noise": 12}, "do not use", "finds drones no better"),
        (0.9, 0, {"lost": 0.9}, "do not use", "no better than chance"),
    ],
)
def test_the_verdict_follows_the_figures(found, false, options, state, words):
    said = verdict(found, false, **options)
    assert said.state == state
    assert words in " ".join([said.headline, *said.advice])


@pytest.mark.parametrize(
    "training",
    [
        {"verdict": verdict(0.2, 0.74).model_dump(mode="json")},
        {"held_out": {"balanced_accuracy": {"value": 0.23}}},
    ],
)
def test_a_model_no_better_than_chance_is_refused_unless_forced(training):
    model = random_model().model_copy(update={"training": training})
    with pytest.raises(UnfitModel, match="23 %"):
        check_usable(model)
    assert check_usable(model, force=True).state == "do not use"


@pytest.mark.parametrize("training", [{}, {"held_out": 3}, {"verdict": "ready"}])
def test_a_model_without_a_readable_verdict_is_not_proven(training):
    model = random_model().model_copy(update={"training": training})
    assert check_usable(model).state == "not proven yet"


def test_a_strangers_verdict_stays_one_line_of_text():
    stored = {"state": "not proven yet", "reason": "a\n\x1b<b>|\ud800c"}
    model = random_model().model_copy(update={"training": {"verdict": stored}})
    assert caution_of(model).split() == ["Not", "proven", "yet.", "a", "b>", "c"]


def test_the_page_begins_with_the_stored_verdict(bees):
    stored = readiness_of(load_model(bees / "model.json"))
    text = (bees / "report.html").read_text(encoding="utf-8")
    assert stored.state == "not proven yet"
    assert text.index(stored.reason) < text.index(stored.advice[0]) < text.index("Balanced acc")
