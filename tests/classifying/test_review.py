import json
import re
from pathlib import Path

import numpy as np
import pytest

from hivetone.audio.reading import AudioInfo, read_clips
from hivetone.classifying.answers import save_answers
from hivetone.classifying.results import SECOND, Classified
from hivetone.classifying.shortlist import Shortlist
from hivetone.dataset.labels import load_labelled
from hivetone.errors import InputError
from hivetone.model.classes import DRONE, STANDARD
from tests.support.commands import run, run_json
from tests.support.recordings import record


def listed(page):
    return json.loads(re.search(r'application/json">(.*)</script>', page.read_text("utf-8"))[1])


def test_the_shortlist_is_the_likeliest_drones_and_then_the_most_doubtful():
    shortlist = Shortlist(6, STANDARD)
    drones = {"a": {3: 0.99, 4: 0.98, 25: 0.7}, "b": {12: 0.9, 30: 0.01}}
    doubts = {"a": {40: 0.02}, "b": {41: 0.03, 42: 0.04}}
    for name in "ab":
        seconds = np.zeros(60, SECOND)
        seconds["margin"], seconds["scores"] = 1, np.nan
        seconds["label"][list(drones[name])] = DRONE
        for second, margin in (drones[name] | doubts[name]).items():
            seconds["margin"][second] = margin
        shortlist.add(Classified(Path(name), AudioInfo(8000, 480_000, 1), None, 0, seconds))
    chosen = [f"{each.path}{each.second}" for each in shortlist.chosen()]
    assert chosen == ["a3", "b12", "a25", "b30", "a40", "b41"]


def test_clips_are_the_seconds_that_were_classified_and_carry_no_label(model):
    record(Path("card/drone_1.wav"), 4, 44100), record(Path("card/b.flac"), 3, seed=1)
    rows = run_json("classify", model, "card", "--review", "card/review")["rows"]
    clips = listed(Path("card/review/review.html"))
    assert len({clip["file"] for clip in clips}) == len(rows) == 7
    labels = {(Path(row["file"]).name, row["start_s"]): row["label"] for row in rows}
    for clip in clips:
        assert clip["predicted"] == labels[clip["recording"], clip["second"]]
        source = next(read_clips(Path("card", clip["recording"]), 16000, starts=[clip["second"]]))
        assert next(read_clips(Path("card/review", clip["file"]), 16000)) == pytest.approx(
            source, abs=1e-6
        )
    assert not load_labelled([Path("card/review")], allow_none=True).recordings
    assert run_json("classify", model, "card", "--review", "card/review")["rows"] == rows


def test_a_folder_with_corrections_is_never_used_again(model):
    record(Path("a.wav"))
    run("classify", model, "a.wav", "--review", "review")
    Path("review/labels.csv").write_bytes(b"file,label\n")
    assert "labels.csv" in run("classify", model, "a.wav", "--review", "review", status=2).stderr
    assert (
        "1 to 2000"
        in run("classify", model, "a.wav", "--review", "new", "--review-clips", 0, status=2).stderr
    )


def test_clips_take_no_label_from_the_folder_around_the_review(model):
    source = record(Path("workers/a.wav"))
    run("classify", model, "workers", "--review", "workers/review")
    assert [item.path for item in load_labelled([Path("workers")]).recordings] == [source]


def test_the_likeliest_drones_come_first_and_own_classes_get_a_share():
    classes = STANDARD.with_own(["hornet"])
    seconds = np.zeros(100, SECOND)
    seconds["margin"] = np.linspace(0.5, 1, 100)
    for name, scores in {
        "drone": {10: 0.6, 11: 0.9, 12: 0.8, 50: 0.7},
        "hornet": {60: 0.5, 70: 0.9, 80: 0.7},
    }.items():
        seconds["label"][list(scores)] = classes.index(name)
        seconds["scores"][list(scores), classes.index(name)] = list(scores.values())
    shortlist = Shortlist(7, classes)
    shortlist.add(Classified(Path("a"), AudioInfo(8000, 800_000, 1), None, 0, seconds))
    assert [each.second for each in shortlist.chosen()] == [11, 12, 50, 10, 70, 80, 0]


def test_the_page_tells_nothing_of_where_the_files_are(model, tmp_path):
    for seed, card in enumerate(("north", "south")):
        record(tmp_path / card / "a.wav", 2, seed=seed)
    run("classify", model, tmp_path, "--review", tmp_path / "review")
    page = Path("review/review.html")
    assert tmp_path.name not in page.read_text("utf-8")
    assert {clip["recording"] for clip in listed(page)} == {"north/a.wav", "south/a.wav"}
    assert len({clip["group"] for clip in listed(page)}) == 2


def test_a_clip_stays_in_the_group_of_its_recording_after_both_have_moved(model):
    record(Path("data/drone_1.wav"), 2), record(Path("data/bee_1.wav"), 2, seed=1)
    run("classify", model, "data/drone_1.wav", "--review", "data/review")
    save_answers("data/review", {listed(Path("data/review/review.html"))[0]["file"]: "worker"})
    found = load_labelled([Path("data").rename("moved")]).recordings
    groups = {item.path.name[:4]: item.group for item in found}
    assert groups["dron"] == groups["clip"] != groups["bee_"]


def test_saving_for_a_server_refuses_strange_answers_and_keeps_the_users_columns(model):
    run("classify", model, record(Path("a.wav")), "--review", "review")
    file = listed(Path("review/review.html"))[0]["file"]
    for answers in ({file: "hornet"}, {"../a.wav": "drone"}):
        with pytest.raises(InputError, match="no answer to this review"):
            save_answers("review", answers)
    Path("review/labels.csv").write_text(f"file,label,note\n{file},drone,loud\n", "utf-8")
    with pytest.raises(InputError, match="would lose them"):
        save_answers("review", {file: "worker"})
