import numpy as np
import pytest

from hivetone.dataset import own_answers
from hivetone.model.classes import Classes
from hivetone.model.file import Model, save_model
from tests.support.models import random_layer, random_model


@pytest.fixture
def model(tmp_path, tmp_path_factory, monkeypatch):
    """A model file, in the folder from which commands run."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(own_answers, "_receipt", tmp_path_factory.mktemp("receipts").joinpath)
    save_model(random_model(), tmp_path / "model.json")
    return tmp_path / "model.json"


def eight_classes():
    """A model with awkward names in an unusual order, which favours the first of them."""
    names = ("=1+1;x", "other", "hornet", "drone", "wasp", "<b>蜂", "worker", "dos")
    base = random_model()
    head = random_layer(np.random.default_rng(0), 8, 8, "linear")
    head = head.model_copy(update={"biases": (6.0, *head.biases[1:])})
    changes = {"head": (head,), "classes": Classes(names), "threshold": 1000.0}
    return Model(**dict(base, network=base.network.model_copy(update=changes)))
