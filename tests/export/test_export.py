"""`export`: the classifier alone, built as its users would build it."""

import configparser
import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile

import hivetone
from hivetone.model.classes import STANDARD
from hivetone.model.file import save_model
from hivetone.model.frontend import Extractor
from hivetone.resources import EVERY_SOURCE, read_sources
from hivetone.simulator.compiling import STRICT_C99, build, build_for_rv32
from hivetone.simulator.cpu import Cpu
from tests.support.commands import run, run_json
from tests.support.models import random_model, with_wingbeat
from tests.support.needs import need_tool
from tests.support.projects import build_sanitized, passing_flights, write_buzz

MODELS = [
    random_model(seed=4, classes=STANDARD.with_own(['szerszeń "%s" */'])),
    with_wingbeat(random_model(seed=5, count=12)),
]


def saved(folder, model):
    save_model(model, folder / f"{model.id}.json")
    return folder / f"{model.id}.json"


def output_of(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, **options)
    assert result.returncode == 0, (result.stdout + result.stderr).decode()
    return result.stdout.decode()


def reference(model, clips, worker_hz=None):
    return model.network.decide(Extractor.of(model)(clips, worker_hz))


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    result = run_json("export", *(saved(folder, model) for model in MODELS), "-o", folder / "lib")
    assert result["model_ids"] == [model.id for model in MODELS]
    return folder / "lib"


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    buzz, _ = soundfile.read(write_buzz(tmp_path_factory.mktemp("audio") / "buzz.wav", 2))
    noise = np.random.default_rng(0).normal(size=(2, 16000)) * [[0.2], [0.001]]
    return np.concatenate([buzz.reshape(2, -1), noise])


@pytest.fixture(scope="module")
def archive(library, tmp_path_factory):
    need_tool("cmake")
    folder = tmp_path_factory.mktemp("build")
    output_of("cmake", "-S", library, "-B", folder, f"-DCMAKE_C_FLAGS={' '.join(STRICT_C99)}")
    output_of("cmake", "--build", folder)
    return folder / "libhivetone.a"


@pytest.mark.parametrize(
    "compiler", [["gcc", "-std=c99"], ["g++", "-std=c++11", "-x", "c++"]], ids=["C", "C++"]
)
def test_the_example_gives_the_references_classes(library, archive, clips, tmp_path, compiler):
    need_tool(compiler[0])
    example = [library / "examples/classify/classify.c", "-x", "none", archive]
    output_of(*compiler, *STRICT_C99[1:], f"-I{library}/src", *example, "-o", tmp_path / "run")
    samples = np.rint(clips * 2**15).astype("<i2")
    samples.tofile(tmp_path / "sound.raw")
    first, *names = output_of(tmp_path / "run", tmp_path / "sound.raw").splitlines()
    assert first == f"Model {MODELS[0].id}: self-test passed"
    labels = reference(MODELS[0], samples / 2**15).labels
    assert names == [MODELS[0].classes.names[label] for label in labels]


def test_the_sketch_builds_and_passes(library, archive, tmp_path):
    (tmp_path / "main.cpp").write_text(
        "#include <cstdio>\n"
        "struct { void begin(long) {} void println(const char *text) { puts(text); } } Serial;\n"
        "void delay(long) {}\n"
        f'#include "{library}/examples/SelfTest/SelfTest.ino"\n'
        "int main() { setup(); loop(); }\n"
    )
    output_of("g++", f"-I{library}/src", tmp_path / "main.cpp", archive, "-o", tmp_path / "run")
    lines = output_of(tmp_path / "run").splitlines()
    assert lines == ["Self-test passed", *MODELS[0].classes.names]


def test_the_library_has_no_variables_and_needs_no_other_library(archive):
    symbols = re.findall(r" (\w) (\w+)$", output_of("nm", archive), re.MULTILINE)
    sections = output_of("size", "-A", archive)
    assert set(re.findall(r"^\.(?:data|bss) +(\d+)", sections, re.MULTILINE)) == {"0"}
    needed = {name for kind, name in symbols if kind == "U"} - {n for k, n in symbols if k != "U"}
    assert {name for name in needed if name[0] != "_"} <= {"memset", "memcpy", "memmove"}


def test_two_models_run_side_by_side(library, clips):
    sources = read_sources(library / "src", "src", EVERY_SOURCE)
    program = build_sanitized(
        sources | {"main.c": Path(__file__).with_name("side_by_side.c").read_bytes()}
    )
    wide = np.rint(clips * 2**31).astype("<i4")
    rows = [line.split("\t") for line in output_of(program, 205, input=wide.tobytes()).splitlines()]
    for which, (model, bits) in enumerate(zip(MODELS, (24, 16), strict=True)):
        expected = reference(model, (wide >> 32 - bits) / 2 ** (bits - 1), 205)
        names, errors, scores, unfamiliar = zip(
            *(row[1:] for row in rows if row[0] == str(which)), strict=True
        )
        assert list(names) == [model.classes.names[label] for label in expected.labels]
        np.testing.assert_allclose(np.array(errors, float), expected.errors, rtol=0.005)
        np.testing.assert_allclose(np.array(scores, float), expected.scores[:, 1], atol=0.03)
        assert list(map(int, unfamiliar)) == list(expected.errors > model.network.threshold)


TRACKER = b"""#include <stdio.h>
#include "hivetone.h"
int main(void) {
    static hivetone_classifier classifier;
    static int16_t second[HIVETONE_SAMPLE_RATE];
    hivetone_result result;
    hivetone_start(&classifier, hivetone_get_model(1));
    while (fread(second, sizeof second, 1, stdin) == 1) {
        hivetone_feed_16(&classifier, second, 999);
        hivetone_skip(&classifier);
        hivetone_feed_16(&classifier, second, HIVETONE_SAMPLE_RATE);
        hivetone_take_result(&classifier, &result);
        printf("%d %f\\n", hivetone_found_worker_hz(&classifier), result.error_q32 / 0x1p32);
    }
    hivetone_start(&classifier, hivetone_get_model(1));
    hivetone_resume_worker_hz(&classifier, 260);
    return hivetone_found_worker_hz(&classifier) != 260;
}
"""


def test_the_library_finds_the_workers_pitch_and_decides_with_it(library, archive, tmp_path):
    (tmp_path / "main.c").write_bytes(TRACKER)
    output_of("gcc", f"-I{library}/src", tmp_path / "main.c", archive, "-o", tmp_path / "run")
    samples = np.rint(passing_flights(*[205] * 12) * 2**15).astype("<i2")
    found_hz, errors = np.loadtxt(
        output_of(tmp_path / "run", input=samples.tobytes()).split("\n")
    ).T
    assert found_hz[0] == 0 and found_hz[-2] == pytest.approx(205, rel=0.02)
    before, after = (
        reference(MODELS[1], samples / 2**15, hz).errors for hz in (None, found_hz[-2])
    )
    assert errors[0] == pytest.approx(before[0], rel=0.005)
    assert abs(errors[-1] - after[-1]) < abs(errors[-1] - before[-1]) / 5


TESTER = b"""#include "hivetone.h"
int passes(void) {
    static hivetone_classifier classifier;
    return hivetone_self_test(&classifier, hivetone_get_model(0));
}
int main(void) { return !passes(); }
"""


@pytest.mark.parametrize(
    ("name", "pattern", "change"),
    [
        (
            "generated/model_0/hvt_network_tables.h",
            rb"(encoder1_weights.*\s+-?\d+, )-?\d+",
            rb"\g<1>0",
        ),
        ("dsp/hvt_mfcc.h", rb"\+ 8\) >> 4", rb"+ 80000) >> 4"),
        ("dsp/hvt_dense.c", rb"hvt_max\(sum_q16, 0\)", rb"sum_q16"),
    ],
    ids=["a weight", "the features", "the network"],
)
def test_the_self_test_notices_a_fault(library, name, pattern, change):
    sources = read_sources(library / "src", "src", EVERY_SOURCE) | {"main.c": TESTER}
    sources[f"src/{name}"], found = re.subn(pattern, change, sources[f"src/{name}"], count=1)
    assert found and subprocess.run([build(sources, ["gcc", "-O0"])]).returncode == 1


def test_a_paper_model_passes_on_rv32_as_arduino_optimises(tmp_path):
    folder = hivetone.export(str(saved(tmp_path, random_model("paper"))), tmp_path / "lib").folder
    sources = read_sources(folder / "src", "src", EVERY_SOURCE) | {"main.c": TESTER}
    assert Cpu(build_for_rv32(sources, ["-Os", "-g"], "passes")).call("passes") == 1


def test_each_build_system_finds_what_it_needs(library, tmp_path):
    properties = configparser.ConfigParser()
    properties.read_string("[all]\n" + (library / "library.properties").read_text())
    required = "name version author maintainer sentence paragraph category url architectures"
    assert all(properties["all"][key] for key in required.split())
    assert json.loads((library / "library.json").read_text())["version"] == hivetone.__version__
    # ESP-IDF first reads a component in script mode, where a project cannot be declared.
    (tmp_path / "idf.cmake").write_text(
        "set(ESP_PLATFORM 1)\n"
        'macro(idf_component_register)\nmessage(STATUS "${ARGV}")\nendmacro()\n'
        f"include({library}/CMakeLists.txt)\n"
    )
    sources = sorted(path.relative_to(library).as_posix() for path in library.glob("src/**/*.c"))
    registered = output_of("cmake", "-P", tmp_path / "idf.cmake").split()[-1].split(";")
    assert registered == ["SRCS", *sources, "INCLUDE_DIRS", "src"]
    assert len({Path(source).name for source in sources}) == len(sources)


def test_exporting_again_keeps_edits_and_drops_the_old_model(library, tmp_path):
    copy = shutil.copytree(library, tmp_path / "copy")
    (copy / "src/hivetone.h").write_text("mine")
    (copy / "notes.txt").write_text("mine too")
    result = run_json("export", saved(tmp_path, MODELS[1]), "-o", copy)
    assert (copy / result["set_aside"]["src/hivetone.h"]).read_text() == "mine"
    assert (copy / "notes.txt").exists() and not list(copy.glob("src/generated/model_1/*"))


def test_what_cannot_be_exported_is_refused_and_nothing_is_written(project, tmp_path):
    model, output = saved(tmp_path, MODELS[0]), tmp_path / "lib"
    for foreign in (tmp_path, project, model):
        assert "new or empty folder" in run("export", model, "-o", foreign, status=2).stderr
    paper = saved(tmp_path, random_model("paper"))
    assert "front ends" in run("export", model, paper, "-o", output, status=2).stderr
    verdict = {"verdict": {"state": "do not use", "reason": "It guessed."}}
    unfit = saved(tmp_path, MODELS[1].model_copy(update={"training": verdict}))
    assert "--force" in run("export", unfit, "-o", output, status=2).stderr
    assert not output.exists()
    assert "It guessed" in run("export", unfit, "-o", output, "--force").stderr
