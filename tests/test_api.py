"""What a program that imports hivetone can rely on."""

import ast
import importlib
import inspect
import json
import re
import typing
from collections import Counter
from pathlib import Path

import pytest

import hivetone
from hivetone.audio.synthetic import write_flights
from hivetone.results import Result

ROOT = Path(hivetone.__file__).parent
TREES = {path.relative_to(ROOT): ast.parse(path.read_bytes()) for path in ROOT.rglob("*.py")}
FUNCTIONS = [name for name in hivetone.__all__ if inspect.isfunction(getattr(hivetone, name))]

QUICK_OR_ENDLESS = {"add_tap", "add_to_diary", "battery_life", "export", "serve_app", "simulate"}

# Each of these is shown in the manual of release 0.1.0.
RELEASED = """
    audio.download.download audio.splits.folds audio.splits.hold_out audio.synthetic.write_flights
    classifying.classify.classify codegen.project.generate demonstration.demo
    device.calibrating.calibrate device.configuring.configure device.flashing.flash
    device.microphone.mic_test device.platformio.build device.pulling.pull device.recording.record
    device.status.read_status device.verifying.verify errors.HivetoneError errors.InputError
    progress.Progress reports.season.report season.battery.battery_life season.records.Record
    simulator.server.simulate training.corpus.extract training.evaluate.evaluate training.fit.fit
    training.selection.lasso_path training.study.study training.train.train
""".split()  # noqa: SIM905


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_name_is_where_the_manual_showed_it(name):
    module, _, attribute = name.rpartition(".")
    assert callable(getattr(importlib.import_module(f"hivetone.{module}"), attribute))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_public_function_takes_text_wherever_it_takes_a_path(name):
    parameters = inspect.signature(getattr(hivetone, name)).parameters.values()
    assert [each.name for each in parameters if "pathlib.Path" in str(each.annotation)] == []


@pytest.mark.parametrize("name", sorted({*FUNCTIONS} - {"extract", "read_log"}))
def test_a_job_gives_a_result_with_json(name):
    function = getattr(hivetone, name)
    if "progress" in inspect.signature(function).parameters:
        assert issubclass(typing.get_type_hints(function)["return"], Result)
    else:
        assert name in {
            "add_tap",
            "add_to_diary",
            "battery_life",
            "export",
            "serve_app",
            "simulate",
        }


class CancelsAtOnce(hivetone.Progress):
    def update(self, step, done=0, total=None):
        self.cancel()


@pytest.mark.parametrize("job", ["train", "evaluate", "study", "classify", "verify"])
def test_a_cancelled_job_leaves_no_output(job, project, tmp_path):
    audio, model, out = map(str, (tmp_path / "in", project.parent / "model.json", tmp_path / "out"))
    write_flights(Path(audio), files=2, seconds=3)
    arguments = {
        "train": (audio, out),
        "evaluate": (model, audio),
        "study": (audio, out),
        "classify": (model, audio, out),
        "verify": (str(project), audio),
    }
    with pytest.raises(hivetone.Cancelled):
        getattr(hivetone, job)(*arguments[job], progress=CancelsAtOnce())
    assert not Path(out).exists()


def test_results_are_plain_json(project, tmp_path):
    model, audio = str(project.parent / "model.json"), str(tmp_path / "in")
    write_flights(Path(audio), files=2, seconds=2)
    for result in (
        hivetone.evaluate(model, audio),
        hivetone.classify(model, audio),
        hivetone.generate(model, str(tmp_path / "sensor")),
        hivetone.export(model, str(tmp_path / "library")),
        hivetone.battery_life(),
    ):
        assert json.loads(json.dumps(result.to_json(), allow_nan=False)) == result.to_json()


def test_no_class_name_means_two_things():
    names = Counter(
        node.name for tree in TREES.values() for node in tree.body if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in names.items() if count > 1 and name[0] != "_"] == []


def test_the_librarys_messages_name_no_option():
    found = [
        (str(path), node.value)
        for path, tree in TREES.items()
        if path.parts[0] != "cli"
        for parent in ast.walk(tree)
        if not isinstance(parent, ast.Expr)
        for node in ast.iter_child_nodes(parent)
        if isinstance(node, ast.Constant) and re.search(r"\w,? `?--[a-z]+", str(node.value))
    ]
    assert found == []
