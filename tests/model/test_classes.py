"""Named classes, and the limits of the device."""

import numpy as np
import pytest

from hivetone.errors import InputError
from hivetone.model.classes import STANDARD, Classes
from hivetone.model.file import load_model, save_model
from hivetone.model.limits import check_device_can_run
from tests.support.models import FRONT_ENDS, random_model

SHUFFLED = Classes(("hornet", "other", "drone", "Szerszeń */", "worker"))


def test_names_and_their_order_are_stored(tmp_path):
    save_model(random_model(classes=SHUFFLED), tmp_path / "model.json")
    classes = load_model(str(tmp_path / "model.json")).classes
    assert classes == SHUFFLED
    assert (classes.worker, classes.drone, classes.background) == (4, 2, 1)
    assert classes.own == ("hornet", "Szerszeń */")


def test_an_unfamiliar_sound_goes_to_the_background_wherever_that_is():
    network = random_model(classes=SHUFFLED).network
    errors = np.array([network.threshold, network.threshold + 1e-9])
    assert network.labels_for(errors, np.eye(5)[[3, 3]]).tolist() == [3, 1]


def test_a_repeated_name_counts_once():
    assert STANDARD.with_own(["Hornet ", "hornet", "Drone"]).own == ("Hornet",)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ("abcdef", "at most 8"),
        ([""], "printable"),
        (["a\nb"], "printable"),
        (["ń" * 16], "32 b"),
        (["wasp", "Wasp?"], "share a column"),
    ],
)
def test_classes_that_a_sensor_cannot_hold_are_refused(names, cause):
    with pytest.raises(InputError, match=cause):
        STANDARD.with_own(names)


@pytest.mark.parametrize(
    ("change", "features", "encoder", "cause"),
    [
        ({"bands": 65}, 40, [8], "bands.*64"),
        ({}, 257, [8], "1 to 256 features"),
        ({}, 40, [300, 8], "300 units"),
        ({}, 40, [8] * 9, "9 layers"),
        ({}, 256, [256] * 8, "589,824 weights"),
    ],
)
def test_the_limit_that_a_shape_breaks_is_named(change, features, encoder, cause):
    front_end = FRONT_ENDS["field"]
    assert check_device_can_run(front_end.model_dump(), 256, encoder=[256]) == front_end
    with pytest.raises(InputError, match=cause):
        check_device_can_run(front_end.model_dump() | change, features, encoder=encoder)
