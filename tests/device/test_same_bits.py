"""Every processor and compiler gives the same bits, at every stage."""

from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from benchmarks.rv32 import GCC
from hivetone.audio.reading import read_clips
from hivetone.audio.samples import to_samples
from hivetone.codegen.flags import CORE_GCC_FLAGS
from hivetone.formats.messages import Message
from hivetone.link.clips import classify_on_device
from hivetone.link.connection import connect
from hivetone.simulator.compiling import STRICT_C99, build, freestanding_library
from hivetone.simulator.program import (
    EmulatedProgram,
    NativeProgram,
    build_emulated,
    simulator_sources,
)
from tests.support.models import random_model
from tests.support.needs import need_tool
from tests.support.projects import make_project


def with_rv32_clang(project):
    return EmulatedProgram(build_emulated(project))


def with_rv32_gcc(project):
    need_tool(GCC.command[0])
    flags = [*STRICT_C99, *GCC.core_flags]
    return EmulatedProgram(GCC.link(simulator_sources(project), flags, "hvt_sim_call"))


def with_xtensa_gcc(project):
    main = {"main.c": Path(__file__).with_name("xtensa_main.c").read_bytes()}
    sources = simulator_sources(project) | freestanding_library() | main
    flags = [*STRICT_C99, *CORE_GCC_FLAGS, "-ffreestanding", "-nostdlib"]
    program = build(sources, [need_tool("xtensa-lx106-elf-gcc"), *flags], ["-lgcc"])
    return NativeProgram([need_tool("qemu-xtensa"), "-xtensa-abi-call0", "-cpu", "dc233c", program])


@pytest.fixture(scope="module", params=["field", "paper"])
def built(request, tmp_path_factory):
    model = random_model(request.param)
    return model, make_project(tmp_path_factory.mktemp(request.param), model)


def results(line, model, clips):
    with connect(line.url) as connection:
        outputs = [connection.request(Message.CHECKSUMS)]
        for clip in clips:
            result = classify_on_device(connection, model, to_samples(clip))
            outputs.append([np.asarray(value).tolist() for value in vars(result).values()])
    return outputs


@pytest.mark.parametrize("other", [with_rv32_clang, with_rv32_gcc, with_xtensa_gcc])
def test_the_same_bits_as_the_sanitised_native_build(bench, built, real_audio, other):
    model, project = built
    rate = model.front_end.sample_rate
    hive = next(read_clips(min((real_audio / "hive-entrance").glob("*.wav")), rate))[0]
    hive /= np.abs(hive).max()
    noise = np.random.default_rng(0).uniform(-1, 1, rate)
    clips = [hive, hive * 10 ** (-70 / 20), hive / 100 - 0.9, noise, np.sign(noise), noise * 0]
    with closing(other(project)) as program:
        expected = results(bench.plug(project), model, clips)
        assert results(bench.plug(project, program=program), model, clips) == expected
    assert len({str(each) for each in expected}) == len(expected)
