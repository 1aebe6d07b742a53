"""A model's own answers are not labels, and a person's corrections are never written over."""

import re
from pathlib import Path

import pytest

from hivetone.classifying.classify import classify
from hivetone.dataset import own_answers
from hivetone.dataset.labels import load_labelled
from hivetone.errors import InputError
from hivetone.model.file import save_model
from tests.support.commands import run
from tests.support.models import random_model
from tests.support.recordings import record

OUTPUTS = [("audacity", "bee_1.txt"), ("raven", "bee_1.Table.1.txt"), ("csv", "labels.csv")]
LABEL = re.compile(r"(?<=[,\t])(?:worker|drone|other)\b")
EDITS = {
    "a label": lambda lines: [*lines[:3], LABEL.sub("unsure", lines[3]), *lines[4:]],
    "the class alone": lambda lines: [
        *lines[:3],
        LABEL.sub(lambda old: "worker" if old[0] == "drone" else "drone", lines[3]),
        *lines[4:],
    ],
    "a middle row": lambda lines: lines[:2] + lines[3:],
    "the last row": lambda lines: lines[:-1],
}


@pytest.fixture(params=OUTPUTS, ids=lambda pair: pair[0])
def output(model, request):
    """The command that wrote a model's answers beside a worker's recording, and their file."""
    format, name = request.param
    record(Path("own/bee_1.wav"), 6, 44100)
    command = ("classify", model, "own", "--format", format, "-o", f"own/{name}")
    run(*command)
    return command, Path("own", name)


def forget(monkeypatch, folder):
    monkeypatch.setattr(own_answers, "_receipt", (folder / "another computer").joinpath)


@pytest.mark.parametrize("recipe", ["field", "paper"])
@pytest.mark.parametrize("elsewhere", [False, True])
def test_uncorrected_answers_leave_the_name_in_force(
    model, output, monkeypatch, tmp_path, elsewhere, recipe
):
    command, path = output
    save_model(random_model(recipe), model)
    run(*command)
    # Saving again in another program changes the bytes, and corrects nothing.
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n").replace(b".000\t", b".000000\t"))
    if elsewhere:
        forget(monkeypatch, tmp_path)
    dataset = load_labelled([Path("own")])
    assert [(item.label, item.span) for item in dataset.recordings] == [("worker", None)]
    assert f"uncorrected answers: 1, such as {path}" in dataset.left_out_notes()[0]
    assert "uncorrected" in run("evaluate", model, path, status=2).stderr


@pytest.mark.parametrize("edit", EDITS)
def test_corrections_are_kept_and_used(output, edit):
    command, path = output
    corrected = "".join(EDITS[edit](path.read_text("utf-8").splitlines(keepends=True))).encode()
    path.write_bytes(corrected)
    assert "has been edited" in run(*command, status=2).stderr
    assert path.read_bytes() == corrected
    dataset = load_labelled([Path("own")])
    assert len(dataset.recordings) == (6 if edit == "the class alone" else 5)
    assert dataset.corrected == [path]


@pytest.mark.parametrize("edit", ["a label", "a middle row", "the last row"])
def test_corrections_from_another_computer_are_used(output, monkeypatch, tmp_path, edit):
    _, path = output
    lines = EDITS[edit](path.read_text("utf-8").splitlines(keepends=True))
    path.write_bytes("".join(lines).encode())
    forget(monkeypatch, tmp_path)
    assert len(load_labelled([Path("own")]).recordings) == 5


def test_a_correction_made_meanwhile_is_kept(model):
    classify(model, record(Path("a.wav")), "out.csv")
    with pytest.raises(InputError, match="has been edited"):
        classify(
            model, "a.wav", "out.csv", on_recording=lambda _: Path("out.csv").write_bytes(b"x")
        )
    assert Path("out.csv").read_bytes() == b"x"
