"""The generated headers and their checksums."""

import re

import pytest

from hivetone import __version__
from hivetone.codegen.tables import model_headers, stage_checksums
from hivetone.model.definition import Feature
from hivetone.model.file import Model
from hivetone.simulator.compiling import CompileError
from tests.support.classifier import Classifier
from tests.support.models import random_model

BANDS, WINGBEAT, FEATURES, ERROR, CLASS = range(5)
MODEL = random_model()


def with_first_number_changed(headers, name):
    """Flip the lowest bit of a table's first entry, or of a macro."""
    pattern = rf"((?:\b{name}\[.*=|define {name}\b)\D*)(\d+)"
    edited = {
        header: re.sub(pattern, lambda found: f"{found[1]}{int(found[2]) ^ 1}", text, count=1)
        for header, text in headers.items()
    }
    assert edited != headers
    return edited


def stages_that_differ(model, headers):
    pairs = zip(Classifier(model, headers).checksums(), stage_checksums(model), strict=True)
    return [stage for stage, (device, host) in enumerate(pairs) if device != host]


@pytest.mark.parametrize("recipe", ["field", "paper"])
def test_the_checksums_match_and_so_cover_every_table(recipe):
    assert stages_that_differ(random_model(recipe), {}) == []


@pytest.mark.parametrize(
    ("name", "stage"),
    [
        ("hvt_mel_spans", BANDS),
        ("HVT_RELATIVE_FLOOR_Q16", BANDS),
        ("hvt_context_weights", WINGBEAT),
        ("hvt_dct_rows_q31", FEATURES),
        ("hvt_decoder2_weights", ERROR),
        ("HVT_THRESHOLD_Q32", CLASS),
    ],
)
def test_one_altered_number_changes_its_stage_alone(name, stage):
    headers = with_first_number_changed(model_headers(MODEL), name)
    assert stages_that_differ(MODEL, headers) == [stage]


def test_headers_say_where_they_came_from_and_never_vary():
    headers = model_headers(MODEL)
    assert headers == model_headers(random_model())
    assert all(__version__ in text for text in headers.values())


def test_only_three_headers_depend_on_the_model():
    other = model_headers(random_model(seed=1, count=7))
    own = {name: text for name, text in model_headers(MODEL).items() if text != other[name]}
    assert sorted(own) == ["hvt_mfcc_tables.h", "hvt_model_tables.h", "hvt_network_tables.h"]
    assert all(MODEL.id in text for text in own.values())


def test_the_bands_keep_the_checksum_that_released_calibrations_hold():
    sums = [stage_checksums(random_model(recipe))[BANDS] for recipe in ("field", "paper")]
    assert sums == [0x9FB0CADD, 0xE8923706]


def test_headers_of_another_model_or_format_stop_the_build():
    name = "hvt_network_tables.h"
    other_format = re.sub(r"FORMAT != \d+", "FORMAT != 0", model_headers(MODEL)[name])
    for text in (model_headers(random_model(seed=1))[name], other_format):
        with pytest.raises(CompileError, match="hivetone generate"):
            Classifier(MODEL, {name: text})


def test_what_a_model_does_not_use_has_no_table():
    features = [Feature(pooling="mean", coefficient=3), Feature(pooling="mean", coefficient=7)]
    text = "".join(
        model_headers(Model(**dict(random_model(count=2)) | {"features": features})).values()
    )
    assert "hvt_dct_rows_q31[40]" in text
    assert "#define HVT_FFT_ZONE_COUNT 2" in text
    assert "hvt_delta_weights" not in text
