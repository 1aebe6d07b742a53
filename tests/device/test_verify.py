"""`verify` and `simulate`, on projects that are sound and on projects that were tampered with."""

import json
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile

from hivetone import send_model
from hivetone.audio.reading import read_clips
from hivetone.model.frontend import Extractor
from hivetone.simulator.server import simulate
from tests.support.commands import run, run_json
from tests.support.models import random_model, with_wingbeat
from tests.support.projects import make_project, passing_flights, write_buzz

STAGES = ["bands", "wingbeat", "features", "error", "class", "levels"]
DECISION = r"hvt_classifier_decide\(classifier, query.*;"


@pytest.fixture
def audio(tmp_path):
    (tmp_path / "audio").mkdir()
    write_buzz(tmp_path / "audio" / "buzz.wav", 3)
    return tmp_path / "audio"


@pytest.fixture
def copy(project, tmp_path):
    return shutil.copytree(project, tmp_path / "copy")


def edit(project, pattern, change):
    """Change the one source of a project that holds the pattern, at its first match."""
    sources = [*project.glob("src/generated/*.h"), *project.glob("src/core/*/*.c")]
    path = next(path for path in sources if re.search(pattern, path.read_text("utf-8")))
    path.write_text(re.sub(pattern, change, path.read_text("utf-8"), count=1), "utf-8")


def test_a_sound_project_passes(project, audio, tmp_path):
    result = run_json("verify", project, audio, "--junit", tmp_path / "report.xml")
    assert result["passed"] and result["first_bad_stage"] is None
    assert (result["clips"], result["agreed"], result["borderline"]) == (3, 3, 0)
    assert 300_000 < result["instructions_per_clip"] <= 4_000_000
    suite = ElementTree.parse(tmp_path / "report.xml").find("testsuite")
    assert [case.get("name") for case in suite.iter("testcase")] == STAGES
    assert (suite.get("tests"), suite.get("failures"), suite.get("errors")) == (
        f"{len(STAGES)}",
        "0",
        "0",
    )
    named = {each.get("name"): each.get("value") for each in suite.iter("property")}
    assert all(named[key] == result[key] for key in ("board", "chip_id", "firmware", "model_id"))


@pytest.mark.parametrize(
    ("table", "stage"),
    [("encoder1_w", "error"), ("mel_spans", "bands"), ("dct", "features"), ("head1_w", "class")],
)
def test_the_smallest_change_to_a_table_fails_at_its_stage(copy, audio, tmp_path, table, stage):
    edit(
        copy,
        rf"(hvt_{table}\w*\[.*= \{{[\s{{-]*\d+, -?)(\d+)",
        lambda found: f"{found[1]}{int(found[2]) ^ 1}",
    )
    result = run_json("verify", copy, audio, "--junit", tmp_path / "report.xml", status=1)
    assert (result["passed"], result["first_bad_stage"]) == (False, stage)
    failed = ElementTree.parse(tmp_path / "report.xml").findall(".//failure/..")
    assert failed[0].get("name") == stage


def test_a_table_that_breaks_the_device_is_still_named(copy, audio):
    edit(copy, r"(hvt_mel_spans\[.*= \{[\s{]*)\d+", r"\g<1>2000000000")
    assert run_json("verify", copy, audio, status=1)["first_bad_stage"] == "bands"


@pytest.mark.parametrize(
    ("stage", "statement"),
    [
        ("bands", "bands_q7[3][5] += 80;"),
        ("features", "classifier->scratch.clip.features_q16[2] += 16384;"),
        ("class", "decision.label = (hvt_class)((decision.label + 1) % 3);"),
        ("levels", "decision.mean_bands_q16[13] += 2 << 16;"),
    ],
)
def test_wrong_arithmetic_fails_at_its_stage_though_the_tables_match(copy, audio, stage, statement):
    edit(copy, DECISION, lambda found: found[0] + statement)
    result = run_json("verify", copy, audio, status=1)
    assert result["first_bad_stage"] == stage and result["borderline"] == 0
    assert all(each["tables_match"] for each in result["stages"])


@pytest.mark.parametrize(("margin", "borderline"), [(1.001, 1), (1.1, 0)])
def test_only_a_clip_on_the_threshold_is_borderline(audio, tmp_path, margin, borderline):
    model = random_model()
    (clips,) = read_clips(audio / "buzz.wav", 16000, starts=[0])
    error = model.network.decide(Extractor(model.front_end, model.features)(clips)).errors[0]
    network = model.network.model_copy(update={"threshold": error * margin, "head": ()})
    project = make_project(tmp_path, model.model_copy(update={"network": network}))
    soundfile.write(audio / "buzz.wav", clips[0], 16000, "FLOAT")
    edit(project, DECISION, r"\g<0> decision.output = decision.label = HVT_DRONE;")
    result = run_json("verify", project, audio, status=1 - borderline)
    assert (result["passed"], result["agreed"], result["borderline"]) == (borderline, 0, borderline)


def test_both_sides_decide_with_the_given_pitch_or_the_one_in_the_audio(bench, project, tmp_path):
    soundfile.write(tmp_path / "passes.wav", passing_flights(*[205] * 16).ravel(), 16000)
    model, url = with_wingbeat(random_model()), bench.plug(project).url
    send_model(model, url)
    command = ["verify", make_project(tmp_path, model), tmp_path / "passes.wav", "--port", url]
    assert run_json(*command)["worker_hz"] == pytest.approx(205, rel=0.02)
    assert run_json(*command, "--worker-hz", 260.3)["worker_hz"] == 260.3
    assert "--worker-hz" in run(*command, "--worker-hz", "nan", status=2).stderr


def test_another_model_is_refused(bench, project, audio, tmp_path):
    line = bench.plug(project)
    other = make_project(tmp_path, random_model(seed=1))
    message = run("verify", other, audio, "--port", line.url, status=1).stderr
    assert random_model().id in message and random_model(seed=1).id in message


@pytest.mark.parametrize("cause", ["other model", "no port", "no build", "no project"])
def test_a_run_that_cannot_compare_leaves_no_green_report(bench, copy, audio, tmp_path, cause):
    report, options = tmp_path / "report.xml", ["--wait", 0]
    report.write_text('<testsuites name="hivetone verify"><testsuite errors="0"/></testsuites>')
    if cause == "other model":
        options += ["--port", bench.plug(copy).url]
        copy = make_project(tmp_path, random_model(seed=1))
    elif cause == "no port":
        options += ["--port", tmp_path / "gone"]
    elif cause == "no build":
        edit(copy, DECISION, "nonsense")
    else:
        copy = audio
    status = 1 if cause == "other model" else 2
    result = run_json("verify", copy, audio, *options, "--junit", report, status=status)
    assert result["passed"] is False
    assert ElementTree.parse(report).find(".//error").get("message") == result["error"]


def test_an_interrupted_run_leaves_no_green_report(project, audio, tmp_path, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr("hivetone.device.verifying.verify", interrupt)
    run("verify", project, audio, "--junit", tmp_path / "report.xml", status=1)
    assert "did not finish" in (tmp_path / "report.xml").read_text()


def test_a_board_built_from_other_sources_fails_though_it_agrees(bench, project, copy, audio):
    edit(copy, r"#define JUNK_BYTE 0xA5u", "#define JUNK_BYTE 0x5Au")
    url = bench.plug(project).url
    assert run_json("verify", project, audio, "-p", url)["checks"] == {"sources": None}
    result = run_json("verify", copy, audio, "-p", url, status=1)
    assert (result["passed"], result["agreed"]) == (False, 3)
    assert "other sources" in result["checks"]["sources"]
    assert "hivetone flash" in run("verify", copy, audio, "-p", url, status=1).stdout


@pytest.mark.parametrize(
    ("option", "key", "worse", "check"),
    [
        ("--max-cycles", "cycles_per_clip", -1, "cycles"),
        ("--max-ms", "ms_per_clip", -1, "time"),
        ("--min-stack-free", "stack_free_bytes", 1, "stack"),
        ("--min-heap-free", "lowest_free_heap_bytes", 1, "heap"),
    ],
)
def test_a_board_is_held_to_each_limit(bench, project, audio, tmp_path, option, key, worse, check):
    board = {"cycles_per_reading": 80_000, "stack_free_bytes": 900, "free_heap_bytes": 50_000}
    command, report = ["verify", project, audio, "--port"], tmp_path / "report.xml"
    url = bench.plug(project, **board).url
    result = run_json(*command, url)
    # The stand-in counter moves on by a millisecond for each of 48 pieces, and for the decision.
    assert [result[each] for each in ("cycles_per_clip", "ms_per_clip")] == [49 * 80_000, 49]
    assert "3,920,000 cycles" in run(*command, url, option, int(result[key])).stdout
    run(*command, url, option, int(result[key]) + worse, "--junit", report, status=1)
    assert [case.get("name") for case in ElementTree.parse(report).findall(".//failure/..")] == [
        check
    ]
    assert "cannot measure" in run(*command, bench.plug(project).url, option, 1, status=1).stdout


def test_a_board_that_is_slower_than_the_sound_fails(bench, project, audio):
    url = bench.plug(project, cycles_per_reading=2_000_000).url
    assert "1,225" in run_json("verify", project, audio, "-p", url, status=1)["checks"]["time"]


def test_nothing_compared_is_a_failure(project, tmp_path):
    soundfile.write(tmp_path / "short & sweet.wav", np.zeros(100), 16000)
    report = tmp_path / "report.xml"
    result = run_json("verify", project, tmp_path, "--junit", report, status=1)
    assert (result["passed"], result["clips"]) == (False, 0)
    assert len(ElementTree.parse(report).findall(".//failure")) == len(STAGES)


def test_an_unusable_file_is_skipped_and_the_rest_done(project, audio):
    (audio / "broken.wav").write_bytes(b"RIFF nonsense")
    soundfile.write(audio / "low.wav", np.zeros(8000), 4000)
    result = run("verify", project, audio, "--json", status=1)
    assert "broken.wav" in result.stderr and "too low" in result.stderr
    assert (json.loads(result.stdout)["clips"], json.loads(result.stdout)["passed"]) == (3, True)


def test_a_port_gets_sixty_clips_from_all_files_unless_told_otherwise(bench, project, audio):
    write_buzz(audio / "long.wav", 70, 8000)
    url = bench.plug(project).url
    result = run_json("verify", project, audio, "--port", url)
    assert result["clips"] == 60 and "instructions_per_clip" not in result
    assert run_json("verify", project, audio, "--port", url, "--all")["clips"] == 73


def test_several_ports_get_a_line_each_and_none_stops_the_rest(project, audio, tmp_path):
    with simulate(project) as first, simulate(project) as last:
        ports = ["-p", first.url, "-p", tmp_path / "gone", "-p", last.url]
        result = run("verify", project, audio, *ports, "--junit", tmp_path / "a.xml", status=1)
    assert [line.split()[1] for line in result.stdout.splitlines()] == [
        "PASSED:",
        "FAILED.",
        "PASSED:",
    ]
    assert len(ElementTree.parse(tmp_path / "a.xml").findall("testsuite")) == 3


def test_bad_input_gets_one_message(project, copy, audio, tmp_path):
    assert "no file or folder" in run("verify", project, tmp_path / "gone", status=2).stderr
    assert "not a hivetone project" in run("verify", audio, audio, status=2).stderr
    (tmp_path / "mine.xml").write_bytes(b"<mine/>")
    run("verify", project, audio, "--junit", tmp_path / "mine.xml", status=2)
    assert (tmp_path / "mine.xml").read_bytes() == b"<mine/>"
    edit(copy, r"hvt_test_clip_reset\(void\) \{", "nonsense")
    assert "hivetone generate" in run("verify", copy, audio, status=2).stderr


def test_firmware_that_crashes_is_called_that(copy, audio):
    edit(copy, DECISION, "*(volatile int *)0x60000000 = 1;")
    assert "firmware crashed" in run("verify", copy, audio, status=1).stderr


def test_simulate_serves_other_commands_until_it_is_stopped(project, audio):
    command = [sys.executable, "-m", "hivetone", "simulate", project, "--fault", "right-slot"]
    with subprocess.Popen(
        [*command, "--audio", audio], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            url = server.stdout.readline().strip()
            assert run_json("verify", project, audio, "--port", url)["passed"]
            assert run_json("sensor", "mic-test", "-p", url, "--seconds", 2)["slot"] == "right"
        finally:
            server.kill()


@pytest.mark.parametrize("mistake", [[], ["a.wav", "--max-ms", "0"], ["a.wav", "--prot", "x"]])
def test_a_mistyped_command_leaves_no_green_report(tmp_path, mistake):
    report = tmp_path / "report.xml"
    report.write_text('<testsuites name="hivetone verify"/>')
    assert not run_json("verify", tmp_path, *mistake, "--junit", report, status=2)["passed"]
    assert 'errors="1"' in report.read_text()
