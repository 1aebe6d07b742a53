"""Model files, whole and damaged."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hivetone.errors import InputError
from hivetone.model.file import load_model, save_model
from tests.support.models import random_model

MODEL = random_model(count=5)
TEXT = MODEL.to_json()


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("model") / "model.json"


def test_a_saved_model_is_the_same_model_even_after_use(tmp_path):
    save_model(MODEL, tmp_path / "model.json")
    loaded = load_model(tmp_path / "model.json")
    features = np.ones((1, 5))
    assert loaded.network.decide(features).errors == MODEL.network.decide(features).errors
    assert loaded == MODEL


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_editor_may_change_layout_and_encoding(path, encoding):
    path.write_text(json.dumps(json.loads(TEXT), indent=2), encoding, newline="\r\n")
    assert load_model(path).id == MODEL.id


@pytest.mark.parametrize(
    ("keys", "value", "cause"),
    [
        (("format",), "onnx", "lacks"),
        (("version",), 3, "Upgrade hivetone"),
        (("id",), "0" * 16, "it was changed"),
        (("network", "threshold"), 2.5, "it was changed"),
        (("network", "threshold"), float("nan"), "network.threshold"),
        (("network", "scales", 0), 65, "network.scales.0"),
        (("network", "offsets"), [], "network.offsets"),
        (("network", "encoder", 0, "weights", 0, 0), 128, "weights.0.0"),
        (("network", "encoder", 0, "weights", 1), [1], "differ in length"),
        (("network", "encoder", 0, "biases"), [0], "one scale and one bias"),
        (("network", "head", 0, "activation"), "tanh", "activation"),
        (("network", "decoder"), [], "network.decoder"),
        (("features", 0, "coefficient"), 40, "below the number of bands"),
        (("features",), [], "one input for each feature"),
        (("front_end", "frame_length"), 1000, "front_end.frame_length"),
        (("network", "classes", "names"), ["worker", "drone"], "'other' is missing"),
        (("network", "classes", "names"), ["drone", "worker", "other"], "it was changed"),
        (("network", "classes", "names"), ["worker", "drone", "other", "x"], "for each class"),
        (("recipe",), "*/ int main;", "recipe"),
    ],
)
def test_a_wrong_value_is_named(path, keys, value, cause):
    place = document = json.loads(TEXT)
    for key in keys[:-1]:
        place = place[key]
    place[keys[-1]] = value
    path.write_text(json.dumps(document), "utf-8")
    with pytest.raises(InputError, match=cause):
        load_model(path)


@pytest.mark.parametrize(
    "content",
    [b"", b"[]", b"RIFF\xff\xfe\0\0", b"[" * 100_000, TEXT[:-9].encode()],
    ids=["empty", "list", "audio", "nested", "cut short"],
)
def test_other_files_are_refused(path, content):
    path.write_bytes(content)
    with pytest.raises(InputError, match="not a usable hivetone model"):
        load_model(path)


@given(position=st.integers(0, len(TEXT) - 1), byte=st.integers(0, 255))
def test_no_changed_byte_gives_another_model(path, position, byte):
    content = bytearray(TEXT.encode())
    content[position] = byte
    path.write_bytes(content)
    try:
        loaded = load_model(path)
    except InputError as error:
        assert str(path) in str(error)
    else:
        assert loaded == MODEL
