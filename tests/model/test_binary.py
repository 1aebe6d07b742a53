"""The binary form of a model, and the C that checks and runs it."""

import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest

from benchmarks.rv32 import classifier_sources
from hivetone.codegen.tables import stage_checksums
from hivetone.formats.models import ModelAnswer
from hivetone.model.binary import to_binary
from hivetone.model.classes import Classes
from hivetone.model.file import Model, load_model
from hivetone.model.integers import IntegerModel
from tests.support import classifier
from tests.support.classifier import Classifier, assert_agreement, to_counts
from tests.support.models import random_model, tiny_model, with_wingbeat
from tests.support.projects import build_sanitized

EIGHT = Classes(("wasp", "other", 'a "b" */ ??/', "drone", "Szerszeń", "x" * 26, "worker", "\\"))
RELEASED = load_model(Path(__file__).parents[1] / "released" / "data" / "field.json")
CLIPS = np.random.default_rng(0).normal(size=(3, 16000)) * [[0.2], [0.01], [1e-4]]


@pytest.mark.parametrize(
    "model",
    [RELEASED, tiny_model(), with_wingbeat(random_model(seed=3, count=78, classes=EIGHT))],
    ids=["released", "tiny", "eight classes"],
)
def test_a_loaded_model_runs_in_a_program_built_for_another(model):
    loaded = Classifier(model, built_in=random_model())
    assert loaded.checksums() == stage_checksums(model)
    assert_agreement(loaded, CLIPS)


def test_loaded_and_built_in_give_the_same_bits_whatever_the_names():
    model, slots = random_model(classes=EIGHT), to_counts(CLIPS) << 8
    built_in, loaded = Classifier(model), Classifier(model, built_in=random_model())
    assert built_in.checksums() == stage_checksums(model)
    assert built_in.feed(slots).tobytes() == loaded.feed(slots).tobytes()


@pytest.mark.parametrize(
    ("name", "counted_as", "own_index"),
    [("wasp", 2, 0), ("other", 2, -1), ("drone", 1, -1), ("worker", 0, -1), ("\\", 2, 4)],
)
def test_a_class_is_counted_by_its_role_and_not_its_place(name, counted_as, own_index):
    model = tiny_model(classes=EIGHT, always=name)
    (result,) = Classifier(model, built_in=random_model()).feed(to_counts(CLIPS[:1]) << 8)
    assert EIGHT.names[result["labels"]] == name
    assert (result["counted_as"], result["own_index"]) == (counted_as, own_index)


def resealed(binary, word, value):
    body = bytearray(binary[16:])
    struct.pack_into("<I", body, 4 * word, value)
    return binary[:12] + struct.pack("<I", zlib.crc32(body)) + body


@pytest.mark.parametrize(
    ("change", "answer"),
    [
        (lambda binary: binary[:-4], ModelAnswer.DAMAGED),
        (lambda binary: binary[:4] + b"\2" + binary[5:], ModelAnswer.OTHER_FORMAT),
        (lambda binary: to_binary(random_model("paper")), ModelAnswer.OTHER_FRONT_END),
        (lambda binary: resealed(binary, 5, 9), ModelAnswer.OTHER_FRONT_END),
        (lambda binary: resealed(binary, 7, 9), ModelAnswer.OUT_OF_RANGE),
    ],
)
def test_the_loader_says_why_it_refuses(monkeypatch, change, answer):
    monkeypatch.setattr(classifier, "to_binary", lambda model: change(to_binary(model)))
    with pytest.raises(AssertionError, match=f"load status {answer:d}"):
        Classifier(tiny_model(), built_in=random_model()).checksums()


@pytest.mark.parametrize(
    ("table", "value"),
    [
        ("roles", [0, 1, 3]),
        ("roles", [0, 1, 1]),
        ("names", 10),
        ("features", [0, 1, 2]),
        ("features", [0, 40, 0]),
        ("features", [-1, 1, 0]),
        ("features", [4, 2, 0]),
        ("features", [5, 0, 62]),
        ("features", [6, 0, 0]),
        ("dct_rows", 2**29),
        ("delta_weights", 2**27),
        ("offsets", -(2**27) - 1),
        ("scales", 2**30 + 1),
    ],
    ids=str,
)
def test_a_value_just_out_of_range_is_refused(monkeypatch, table, value):
    tables = IntegerModel(tiny_model())
    getattr(tables, table).values[:] = value
    monkeypatch.setattr("hivetone.model.binary.IntegerModel", lambda model: tables)
    with pytest.raises(AssertionError, match=f"load status {ModelAnswer.OUT_OF_RANGE:d}"):
        Classifier(tiny_model(), built_in=random_model()).checksums()


def test_no_content_makes_the_loader_or_the_classifier_misbehave():
    model = with_wingbeat(tiny_model(classes=EIGHT))
    fuzzer = Path(__file__).with_name("fuzz_loader.c").read_bytes()
    program = build_sanitized(classifier_sources(model) | {"main.c": fuzzer})
    result = subprocess.run([program], input=to_binary(model), capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    accepted_though_damaged, *outcomes = map(int, result.stdout.split())
    assert accepted_though_damaged == 0
    assert min(outcomes) > 0
    assert min(outcomes[ModelAnswer.RUNNING], outcomes[ModelAnswer.OUT_OF_RANGE]) > 2000


def test_an_error_at_the_threshold_is_familiar_and_the_first_of_equal_scores_wins():
    model = tiny_model(classes=EIGHT)
    network = model.network.model_dump()
    for layer in (*network["decoder"], *network["head"]):
        layer |= {"scales": [0] * len(layer["scales"]), "biases": [0] * len(layer["biases"])}
    network["head"][0]["biases"] = [0, 0, 0, 1, 1, 0, 1, 0]
    network |= {"scales": [0] * len(model.features), "threshold": 0}
    level = Model(**dict(model) | {"network": network})
    device, reference = Classifier(level, built_in=random_model()).beside_reference(CLIPS[:1])
    assert (device.errors[0], device.labels[0], reference.labels[0]) == (0, 3, 3)
