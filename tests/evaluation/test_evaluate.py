import csv
import io
import shutil
import subprocess
import sys
from collections import Counter

import pytest
import soundfile

from hivetone.model.file import Model, load_model, save_model
from tests.support.commands import run, run_json
from tests.support.models import random_model
from tests.support.recordings import record


@pytest.fixture
def guesser(tmp_path):
    """A model with random weights, another front end and no record of its training."""
    save_model(random_model("paper"), tmp_path / "guesser.json")
    return tmp_path / "guesser.json"


@pytest.fixture
def deaf(bees, tmp_path):
    """The trained model, but rejecting every clip."""
    content = load_model(bees / "model.json").model_dump()
    content["network"]["threshold"] = 0
    save_model(Model(**content), tmp_path / "deaf.json")
    return tmp_path / "deaf.json"


def test_the_starters_figures_come_with_its_caveat(tmp_path):
    record(tmp_path / "worker_1.wav")
    assert "No real drone has confirmed" in run("evaluate", "starter", tmp_path).stderr


def test_the_confusion_matrix_counts_what_classify_says(bees):
    result = run_json("evaluate", bees / "model.json", bees / "new")
    rows = csv.DictReader(io.StringIO(run("classify", bees / "model.json", bees / "new").stdout))
    said = Counter(("drone" if "drone_" in row["file"] else "worker", row["label"]) for row in rows)
    cells = {(a, b): n for a, row in result["confusion"].items() for b, n in row.items() if n}
    assert cells == said
    assert result["clips"] == 60
    assert result["balanced_accuracy"]["value"] > 0.8
    assert result["trained_on"] == {"clips": 0, "files": [], "complete": True}


def test_baselines_use_the_threshold_from_training(bees):
    baselines = run_json("evaluate", bees / "model.json", bees / "new")["baselines"]
    trained = load_model(bees / "model.json").training["audio"]["pitch_rule"]
    assert baselines["always_worker"]["balanced_accuracy"] == {
        "value": 0.5,
        "low": 0.5,
        "high": 0.5,
    }
    assert 200 < baselines["pitch"]["threshold_hz"] == trained["threshold_hz"] < 220
    assert baselines["pitch"]["balanced_accuracy"]["value"] > 0.95


def test_training_audio_is_named_and_the_rest_is_scored_apart(bees):
    arguments = ("evaluate", bees / "model.json", bees / "known", bees / "new")
    alone = run_json("evaluate", bees / "model.json", bees / "new")
    assert run_json(*arguments)["unheard"]["scores"]["confusion"] == alone["confusion"]
    output = run(*arguments).stdout
    assert "trained on 120 of these 180 clips" in output
    assert "On the 10 files in which no training audio was found" in output


def test_training_audio_is_known_under_another_name_format_gain_and_start(bees, tmp_path):
    (source, *_) = run_json("evaluate", bees / "model.json", bees / "known")["trained_on"]["files"]
    copy = record(tmp_path / "drone_copy.ogg", samples=soundfile.read(source)[0][7000:] / 8)
    result = run_json("evaluate", bees / "model.json", bees / "new", copy)
    assert result["trained_on"]["files"] == [str(copy)]
    assert result["unheard"]["scores"]["clips"] == 60


def test_a_sample_of_fingerprints_clears_long_recordings_and_not_short_ones(bees, tmp_path):
    model = load_model(bees / "model.json")
    memory = model.training["audio"]
    memory["fingerprints"] = memory["fingerprints"][::8]
    save_model(model, tmp_path / "model.json")
    result = run_json("evaluate", tmp_path / "model.json", bees / "known", bees / "new")
    assert not result["trained_on"]["complete"]
    assert len(result["trained_on"]["files"]) == 12
    assert result["unheard"] is None


def test_against_says_better_worse_or_not_distinguishable(bees, deaf):
    good = bees / "model.json"
    for new, old, verdict in [
        (good, deaf, "better"),
        (deaf, good, "worse"),
        (good, good, "not distinguishable"),
    ]:
        assert run_json("evaluate", new, bees / "new", "--against", old)["verdict"] == verdict
        assert f"Verdict: {verdict}" in run("evaluate", new, bees / "new", "--against", old).stdout


def test_training_audio_has_no_say_in_the_verdict(bees, deaf):
    good = bees / "model.json"
    learned = run_json("evaluate", good, bees / "known")["trained_on"]["files"]
    for data, verdict, reason in [
        (learned, "not distinguishable", "known to be new to both"),
        ([*learned, *(bees / "new").glob("*_1.wav")], "not distinguishable", "over 2 files"),
        ([*learned, bees / "new"], "better", "over 10 files"),
    ]:
        result = run_json("evaluate", good, *data, "--against", deaf)
        assert result["against"]["comparison"]["verdict"] == "better"
        assert result["verdict"] == verdict
        output = run("evaluate", good, *data, "--against", deaf).stdout
        (line,) = (line for line in output.splitlines() if line.startswith("Verdict"))
        assert line.startswith(f"Verdict: {verdict}")
        assert reason in line


def test_two_groups_cannot_decide_however_large_the_gap(bees, deaf, tmp_path):
    files = sorted((bees / "new").iterdir())
    rows = [f"{path},{path.name.split('_')[0]},{n % 2}" for n, path in enumerate(files)]
    (tmp_path / "days.csv").write_text("\n".join(["file,label,day", *rows]), encoding="utf-8")
    arguments = (bees / "model.json", tmp_path / "days.csv", "--group-by", "day")
    output = run("evaluate", *arguments, "--against", deaf).stdout
    assert "not distinguishable from the old model, over 2 groups" in output
    assert "at least 6" in output


def test_both_models_are_scored_on_the_files_that_both_can_use(bees, guesser, tmp_path):
    for name in ("worker_1.wav", "drone_1.wav"):
        record(tmp_path / "wide" / name, seconds=2, rate=48000)
    narrow = record(tmp_path / "wide" / "drone_2.wav", rate=16000)
    arguments = (bees / "model.json", tmp_path / "wide", "--against", guesser)
    result = run_json("evaluate", *arguments, status=1)
    assert result["clips"] == result["against"]["scores"]["clips"] == 4
    assert [entry["file"] for entry in result["skipped"]] == [str(narrow)]
    alone = run_json("evaluate", guesser, tmp_path / "wide", status=1)
    assert alone["confusion"] == result["against"]["scores"]["confusion"]


def test_one_class_alone_can_be_scored(guesser, tmp_path):
    record(tmp_path / "noise_1.wav", rate=44100)
    result = run_json("evaluate", guesser, tmp_path)
    drones = result["confusion"]["other"]["drone"]
    assert result["false_drones_per_hour"]["value"] == pytest.approx(drones * 1200)
    assert result["balanced_accuracy"] is result["baselines"]["pitch"] is None
    assert "always worker" in run("evaluate", guesser, tmp_path).stdout


def test_a_damaged_file_is_named_and_the_rest_is_scored(bees, tmp_path):
    shutil.copytree(bees / "new", tmp_path / "new")
    (tmp_path / "new" / "drone_1.wav").write_bytes(b"RIFF")
    result = run("evaluate", bees / "model.json", tmp_path / "new", status=1)
    assert "drone_1.wav" in result.stderr
    assert "54 clips from 9 files" in result.stdout


def test_a_silent_recording_is_named_and_counted(bees, tmp_path):
    record(tmp_path / "noise_1.wav", samples=[0.0] * 48000)
    dead = record(tmp_path / "drone_1.wav", samples=[0.0] * 32000)
    result = run("evaluate", bees / "model.json", bees / "new", tmp_path)
    assert f"silence labelled worker or drone: 2, such as in {dead}." in result.stderr
    assert "65 clips" in result.stdout


def test_missing_input_is_explained(bees, tmp_path):
    model, data = bees / "model.json", bees / "new"
    assert "no model file" in run("evaluate", tmp_path / "no.json", data, status=2).output
    assert "no model file" in run("evaluate", model, data, "--against", tmp_path, status=2).output
    assert "No labelled audio" in run("evaluate", model, tmp_path, status=2).output


def test_evaluating_loads_no_training_library(bees):
    script = (
        "import sys; from hivetone.cli import main; main(sys.argv[1:], standalone_mode=False);"
        "sys.exit(sorted({'torch', 'sklearn', 'matplotlib'} & set(sys.modules)) or 0)"
    )
    arguments = ["evaluate", bees / "model.json", bees / "new", "--against", bees / "model.json"]
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True)
    assert done.returncode == 0, done.stderr
    assert b"Verdict" in done.stdout
