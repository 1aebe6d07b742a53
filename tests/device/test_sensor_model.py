"""`sensor model`: a new model for a running sensor, through lost links and power cuts."""

import subprocess
import zlib
from itertools import permutations
from pathlib import Path

import pytest
import soundfile

from hivetone import Cancelled, HivetoneError, Progress, generate, send_model
from hivetone.formats.messages import Message
from hivetone.formats.models import MODEL_SLOT_BYTES, ModelAnswer, SlotSeal
from hivetone.link.connection import connect
from hivetone.link.models import running_model, transfer_model
from hivetone.model.binary import to_binary
from hivetone.model.classes import STANDARD
from hivetone.model.file import load_model, save_model
from hivetone.simulator.calls import Partition
from hivetone.simulator.program import simulator_sources
from tests.support.bench import on_nth
from tests.support.commands import run, run_json
from tests.support.models import random_model, tiny_model
from tests.support.projects import build_sanitized, make_project, passing_flights, write_buzz

BUILT_IN = random_model()
HORNETS = random_model(seed=1, count=68, classes=STANDARD.with_own(["hornet", "Wespe ü"]))
RELEASED = Path(__file__).parents[1] / "released" / "data" / "field.json"


@pytest.fixture
def saved(tmp_path):
    def save(model):
        save_model(model, tmp_path / f"{model.id}.json")
        return tmp_path / f"{model.id}.json"

    return save


def running_id(line):
    with connect(line.url) as connection:
        assert running_model(connection).id == connection.hello.model_id
        return connection.hello.model_id


def test_the_model_runs_at_once_and_after_a_reset_and_verifies(bench, project, saved, tmp_path):
    line = bench.plug(project)
    result = run_json("sensor", "model", saved(HORNETS), "-p", line.url)
    assert (result["model_id"], result["previous_model_id"]) == (HORNETS.id, BUILT_IN.id)
    assert result["classes"] == list(HORNETS.classes.names)
    assert run_json("sensor", "status", "-p", line.url)["model_id"] == HORNETS.id
    line.reboot()
    audio = write_buzz(tmp_path / "buzz.wav")
    verified = run_json("verify", make_project(tmp_path, HORNETS), audio, "-p", line.url)
    assert verified["passed"] and verified["model_id"] == HORNETS.id
    assert HORNETS.id in run("verify", project, audio, "-p", line.url, status=1).stderr


def test_the_starter_and_a_released_model_each_run_on_the_others_firmware(bench, tmp_path):
    audio = tmp_path / "flights.wav"
    soundfile.write(audio, passing_flights(120, 185, 230).ravel(), 16000)
    projects = {
        model: generate(model, tmp_path / name).folder
        for name, model in (("starter", "starter"), ("released", RELEASED))
    }
    for built_in, sent in permutations(projects):
        url = bench.plug(projects[built_in]).url
        run("sensor", "model", sent, "-p", url)
        result = run_json("verify", projects[sent], audio, "-p", url)
        assert (result["model_id"], result["agreed"]) == (load_model(sent).id, 3)


def test_the_log_names_the_model_that_ran(bench, project, saved, tmp_path):
    line = bench.plug(project, audio=[write_buzz(tmp_path / "buzz.wav")])
    run("sensor", "configure", "-p", line.url, "--always-on", "--interval", 1)
    bench.sleep(65)
    send_model(saved(tiny_model(always="drone")), line.url)
    bench.sleep(65)
    run("sensor", "pull", "-p", line.url, "-o", tmp_path / "log.csv")
    rows = (tmp_path / "log.csv").read_text("utf-8").splitlines()
    ids = (BUILT_IN.id, tiny_model(always="drone").id)
    first, second = ([at for at, row in enumerate(rows) if each in row] for each in ids)
    assert first and second and max(first) < min(second)


def test_a_released_model_takes_under_five_seconds_at_115200_baud(bench, project):
    line = bench.plug(project, round_trip_s=0.03, has_baud=True)
    line.fastest_baud = 115_200
    started = bench.now
    assert send_model(RELEASED, line.url).sent_bytes > 10_000
    assert bench.now - started < 5
    assert running_id(line) == load_model(RELEASED).id


def test_several_sensors_get_a_line_each(bench, project, saved, tmp_path):
    ports = ["-p", bench.plug(project).url, "-p", tmp_path / "gone", "--wait", 0]
    lines = run("sensor", "model", saved(HORNETS), *ports, status=1).stdout.splitlines()
    assert HORNETS.id in lines[0] and "FAILED" in lines[1]


def test_each_new_model_replaces_the_last(bench, project):
    line = bench.plug(project)
    for seed in (1, 2, 3, 3, 1):
        send_model(tiny_model(seed), line.url)
        line.reboot()
        assert running_id(line) == tiny_model(seed).id


def slot(model, sequence, built_in=BUILT_IN):
    seal = SlotSeal(int(built_in.id, 16), sequence, 0).pack()[:-4]
    content = seal + zlib.crc32(seal).to_bytes(4, "little") + to_binary(model)
    return content.ljust(MODEL_SLOT_BYTES, b"\xff")


def test_a_boot_takes_the_newest_slot_that_is_sound_and_sealed_for_this_firmware(bench, project):
    line, old, new = bench.plug(project), tiny_model(1), tiny_model(2)
    rotten = slot(new, 8)[:200] + b"?" + slot(new, 8)[201:]
    blank = b"\xff" * MODEL_SLOT_BYTES
    for slots, expected in (
        (slot(old, 7) + slot(new, 8), new),
        (slot(new, 8) + slot(old, 7), new),
        (slot(old, 7) + rotten, old),
        (slot(old, 7) + slot(random_model("paper"), 8), old),
        (slot(old, 7)[:8] + b"\x09" + slot(old, 7)[9:] + slot(new, 8), new),
        (slot(new, 8, built_in=old) + blank, BUILT_IN),
        (blank + blank, BUILT_IN),
    ):
        line.board.load(Partition.MODELS, slots)
        line.reboot(0)
        assert running_id(line) == expected.id


@pytest.mark.parametrize(
    ("model", "setup", "cause"),
    [
        (random_model("paper"), {}, "44100 Hz"),
        (HORNETS, {"old_partitions": True}, "partition table"),
        (random_model(hidden=256, code=128), {}, "a slot holds"),
    ],
    ids=["front end", "partitions", "size"],
)
def test_what_cannot_run_is_refused_with_what_to_do(bench, project, saved, model, setup, cause):
    line = bench.plug(project, **setup)
    message = run("sensor", "model", saved(model), "-p", line.url, status=2).stderr
    assert cause in message and "hivetone flash" in message
    assert running_id(line) == BUILT_IN.id


def test_a_model_no_better_than_chance_needs_force(bench, project, saved):
    verdict = {"verdict": {"state": "do not use", "reason": "It guessed."}}
    path, line = saved(HORNETS.model_copy(update={"training": verdict})), bench.plug(project)
    assert "--force" in run("sensor", "model", path, "-p", line.url, status=2).stderr
    assert running_id(line) == BUILT_IN.id
    assert "Do not use" in run("sensor", "model", path, "-p", line.url, "--force").stderr
    assert running_id(line) == HORNETS.id


def test_the_sensor_checks_for_itself_and_keeps_what_it_has(bench, project):
    line, binary = bench.plug(project), to_binary(tiny_model(2))
    send_model(tiny_model(), line.url)
    with connect(line.url) as connection:
        for content, answer in (
            (binary[:-4], ModelAnswer.DAMAGED),
            (binary[:99] + b"?" + binary[100:], ModelAnswer.DAMAGED),
            (to_binary(random_model("paper")), ModelAnswer.OTHER_FRONT_END),
        ):
            assert transfer_model(connection, content) == answer
            assert running_model(connection).id == tiny_model().id
        with pytest.raises(HivetoneError, match=Message.MODEL_DATA.name):
            transfer_model(connection, bytes(1 << 16))
    line.reboot()
    assert running_id(line) == tiny_model().id


def test_failing_flash_leaves_the_old_model(bench, project):
    line = bench.plug(project, flash_fails=True)
    with pytest.raises(HivetoneError, match="cannot use its flash"):
        send_model(HORNETS, line.url)
    assert running_id(line) == BUILT_IN.id


def test_cancelling_leaves_the_old_model(bench, project):
    class Impatient(Progress):
        def update(self, step, done=0, total=None):
            self.cancelled = step == "Sending the model" and done > 2000

    line = bench.plug(project)
    with pytest.raises(Cancelled):
        send_model(HORNETS, line.url, progress=Impatient())
    assert running_id(line) == BUILT_IN.id


@pytest.mark.parametrize("fault", ["lost request", "lost reply", "restart", "replies lost"])
def test_a_fault_at_any_frame_is_overcome(bench, project, fault):
    line = bench.plug(project)
    for frame in range(12):
        model, lost = random_model(seed=frame, count=4, hidden=40), iter(range(frame + 4))
        if fault == "lost request":
            line.to_device.damage = on_nth(frame, lambda data: b"")
        elif fault == "lost reply":
            line.to_host.damage = on_nth(frame, lambda data: b"")
        elif fault == "restart":
            line.to_device.damage = on_nth(frame, lambda data: line.reboot(0.1) or b"")
        else:
            line.to_host.damage = lambda data, n=frame, it=lost: b"" if next(it, -1) >= n else data
        assert send_model(model, line.url).model_id == model.id


def test_a_link_that_dies_at_any_byte_leaves_the_old_model_or_the_new(bench, project):
    line, models, sent = bench.plug(project, has_baud=True), [tiny_model(1), tiny_model(2)], []
    send_model(models[0], line.url)
    with connect(line.url) as connection:
        line.to_device.damage = lambda data: sent.append(data) or data
        transfer_model(connection, to_binary(models[1]))
        line.to_device.damage = lambda data: data
        stream, ids = b"".join(sent), []
        transfer_model(connection, to_binary(models[0]))
        for length in range(len(stream) + 1):
            line.reboot(0)
            line.to_device.put(bench.now, stream[:length], 115_200)
            for _ in range(3):
                bench.sleep(0.05)
            line.reboot(0)
            ids.append(running_model(connection).id)
    assert ids == [models[0].id] * len(stream) + [models[1].id]


@pytest.mark.parametrize("earlier", [0, 1, 2], ids=lambda count: f"{count} sent before")
def test_a_power_cut_at_any_byte_leaves_the_old_model_or_the_new(project, earlier):
    sources = simulator_sources(project)
    units = (".h", "hvt_slots.c", "hvt_virtual_flash.c", "hvt_crc.c", "hvt_loader.c")
    units += ("hvt_model.c", "hvt_builtin.c")
    sources = {name: text for name, text in sources.items() if name.endswith(units)}
    sources["main.c"] = Path(__file__).with_name("slot_cuts.c").read_bytes()
    same = {"features": tiny_model().features}
    models = [random_model(seed=n, count=4, hidden=112).model_copy(update=same) for n in (1, 2, 3)]
    size = len(to_binary(models[0]))
    assert 4096 < size < 8000
    result = subprocess.run(
        [build_sanitized(sources), str(earlier)],
        input=b"".join(map(to_binary, models)),
        capture_output=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    old, new = map(int, result.stdout.split())
    assert old + new == 2 * 4096 + size + 16 + 1 and 1 <= new <= 3
