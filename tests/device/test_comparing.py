"""The rules by which `verify` judges a clip, at the tolerances that the manual gives."""

from dataclasses import replace

import numpy as np
import pytest

from hivetone.codegen.tables import stage_checksums
from hivetone.device.comparing import ClipComparer
from hivetone.formats.messages import ClipResult
from hivetone.link.clips import DeviceClip
from hivetone.model.classes import Classes
from hivetone.model.definition import FULL_SCALE
from hivetone.model.frontend import Extractor
from tests.support.classifier import to_counts
from tests.support.models import tiny_model

MODEL = tiny_model(classes=Classes(("wasp", "drone", "hornet", "other", "worker")), always="hornet")
SAMPLES = to_counts(np.random.default_rng(0).normal(0, 0.01, 16000).cumsum() / 10)


def clip(bands=0, wingbeat=0, features=0, error=0, scores=0, level=0, tilt=0, **fields):
    """Return the answer of a device that is wrong by so much."""
    extractor = Extractor(MODEL.front_end, MODEL.features)
    analysis = extractor.analyse(SAMPLES[np.newaxis] / FULL_SCALE, profiles=True)
    log_mel, profile = analysis.log_mel, analysis.profiles[0] + wingbeat
    measured, means = extractor.pool(log_mel) + features, log_mel[0].mean(axis=0)
    decision = MODEL.network.decide(measured)
    root = np.sqrt(decision.errors[0])
    logits = decision.scores[0] + scores * np.maximum(abs(decision.scores[0]), 1)
    result = ClipResult(
        frames=30,
        cycles=0,
        output=2,
        label=2,
        own_index=1,
        error_q32=round((root + error * max(root, 1)) ** 2 * 2**32),
        scores_q16=(*np.rint(logits * 2**16), 0, 0, 0),
        level_db_q8=round((means.mean() + level) * 256),
        tilt_db_q8=round((means[-14:].mean() - means[:14].mean() + tilt) * 256),
        lowest_sample=SAMPLES.min(),
        highest_sample=SAMPLES.max(),
    )
    return DeviceClip(replace(result, **fields), measured[0], log_mel[0] + bands, profile)


def failed_stages(device):
    comparer = ClipComparer(MODEL, stage_checksums(MODEL))
    comparer.add("clip", SAMPLES, device)
    return [stage.name for stage in comparer.agreement.stages if not stage.passed]


@pytest.mark.parametrize(
    ("value", "tolerance", "stage"),
    [
        ("bands", 0.5, "bands"),
        ("wingbeat", 0.02, "wingbeat"),
        ("features", 0.05, "features"),
        ("error", 0.002, "error"),
        ("scores", 0.01, "class"),
        ("level", 0.1, "levels"),
        ("tilt", 0.1, "levels"),
    ],
)
@pytest.mark.parametrize("sign", [1, -1])
def test_each_value_passes_just_inside_its_tolerance_and_fails_outside(
    value, tolerance, stage, sign
):
    assert failed_stages(clip(**{value: sign * 0.9 * tolerance})) == []
    assert failed_stages(clip(**{value: sign * 1.1 * tolerance})) == [stage]


@pytest.mark.parametrize(
    ("fields", "stage"),
    [
        ({"frames": 29}, "bands"),
        ({"output": 1, "label": 1, "own_index": -1}, "class"),
        ({"output": 9}, "class"),
        ({"label": 1}, "class"),
        ({"own_index": 0}, "class"),
        ({"lowest_sample": SAMPLES.min() - 1}, "levels"),
        ({"highest_sample": 0}, "levels"),
    ],
    ids=str,
)
def test_whatever_else_reaches_the_log_must_be_exact(fields, stage):
    assert failed_stages(clip(**fields)) == [stage]
