"""RISC-V builds use instructions of their own, and must give the same bits."""

import numpy as np
import pytest

from benchmarks.device_features import link, put_clip
from benchmarks.rv32 import GCC, ZIGLANG
from hivetone.codegen.tables import stage_checksums
from hivetone.model.definition import FULL_SCALE
from hivetone.simulator.cpu import Cpu
from tests.support.classifier import Classifier, to_counts
from tests.support.models import random_model, with_wingbeat
from tests.support.needs import need_tool


@pytest.mark.parametrize("recipe", ["field", "paper"])
@pytest.mark.parametrize("compiler", [GCC, ZIGLANG], ids=lambda compiler: compiler.name)
def test_the_same_bits_as_the_native_build(compiler, recipe):
    need_tool(compiler.command[0])
    model = with_wingbeat(random_model()) if recipe == "field" else random_model(recipe)
    counts = to_counts(np.random.default_rng(0).normal(0.1, 0.2, model.front_end.sample_rate))
    (native,) = Classifier(model).feed([counts << 8])

    cpu = Cpu(link(compiler, model, "classify"))
    put_clip(cpu, counts / FULL_SCALE)
    assert cpu.call("classify", len(stage_checksums(model))) == native["labels"]
    scores, error, bands = native["scores"], native["errors"], native["mean_bands"]
    expected = scores.astype("<i4").tobytes() + bytes(4) + error.astype("<i8").tobytes()
    expected += bands.astype("<i4").tobytes()
    expected += np.array(
        [native[name] for name in ("frames", "lowest", "highest")], "<i4"
    ).tobytes()
    expected += native["profiles"].tobytes()
    assert cpu.read(cpu.addresses["decision"] + 12, len(expected)) == expected
