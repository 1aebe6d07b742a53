import io
import json
import shutil
import threading

import numpy as np
import pytest
import soundfile

from benchmarks.accuracy_cases import lifeless
from hivetone.audio.synthetic import buzz, flight, write_flights
from hivetone.errors import InputError
from hivetone.model.classes import DRONE, OTHER, WORKER
from hivetone.model.file import load_model
from hivetone.model.frontend import Extractor
from hivetone.progress import Progress
from hivetone.training.train import train
from tests.support.commands import run, run_json

RECIPES = ("field", "paper")


def called(model, clips):
    return model.network.decide(Extractor(model.front_end, model.features)(clips)).labels


def fresh(label, count=40):
    rng = np.random.default_rng(99)
    return np.array([flight(rng, label, 16000) for _ in range(count)])


@pytest.mark.parametrize(("label", "number"), [("worker", 0), ("drone", 1), ("other", 2)])
def test_field_gives_three_answers_at_any_gain(results, label, number):
    model, clips = load_model(results["field"][1]), fresh(label)
    answers = called(model, clips)
    assert np.mean(answers == number) >= 0.9
    for gain in (0.1, 10):
        assert called(model, clips * gain).tolist() == answers.tolist()


def test_silence_hiss_and_mains_hum_are_never_drones(results):
    assert DRONE not in called(results["field"][0].model, lifeless(16000, np.random.default_rng(0)))


def test_the_threshold_rejects_sounds_that_the_head_would_call_a_bee(results):
    result = results["field"][0]
    network, rng = result.model.network, np.random.default_rng(0)
    bees = result.corpus.inputs_of(result.model, np.arange(120))
    strange = network.decide(bees + rng.normal(0, 4, bees.shape) / np.maximum(network.scales, 1e-3))
    fooled = strange.scores.argmax(axis=1) != OTHER
    assert fooled.sum() > 10
    assert np.mean(strange.labels[fooled] == OTHER) > 0.9
    assert np.mean(network.decide(bees).errors > network.threshold) < 0.02


def test_a_site_that_was_held_out_is_in_the_model(tmp_path):
    rng, rows = np.random.default_rng(0), ["file,label,group"]
    pitches = {"low": (230, 190), "high": (620, 420)}
    for site, own in pitches.items():
        for label, pitch_hz in zip(("worker", "drone"), own, strict=True):
            clips = [buzz(rng, pitch_hz, 16000) + rng.normal(0, 0.1, 16000) for _ in range(20)]
            soundfile.write(tmp_path / f"{site}-{label}.wav", 0.02 * np.ravel(clips), 16000)
            rows.append(f"{site}-{label}.wav,{label},{site}")
    (tmp_path / "labels.csv").write_text("\n".join(rows), encoding="utf-8")
    result = train(str(tmp_path), str(tmp_path / "m.json"))
    assert result.verdict.state == "do not use"
    assert run_json("evaluate", tmp_path / "m.json", tmp_path)["accuracy"]["value"] > 0.95
    assert json.loads(json.dumps(result.to_json()))["model"] == str(tmp_path / "m.json")


def test_paper_threshold_is_mean_plus_deviation_of_the_training_workers(results):
    result = results["paper"][0]
    rows = result.split.train[result.corpus.labels[result.split.train] == WORKER]
    errors = result.tested.decide(result.corpus, rows).errors
    assert result.tested.model.network.threshold == pytest.approx(
        errors.mean() + errors.std(), rel=1e-5
    )
    assert result.scores.recall["drone"].value >= 0.9
    assert OTHER not in result.decisions.labels


@pytest.mark.parametrize("recipe", RECIPES)
def test_quantising_keeps_the_answers(results, recipe):
    result = results[recipe][0]
    rows = np.arange(len(result.corpus.labels))
    decisions = result.fit.decide(result.corpus, rows)
    errors, _ = result.fit.autoencoder.unquantised(
        result.corpus.inputs_of(result.model, np.arange(120))
    )
    assert decisions.errors == pytest.approx(errors, rel=0.1, abs=1e-4)
    assert np.sum(decisions.labels != result.fit.unquantised_labels(result.corpus, rows)) <= 1


def test_field_fits_the_device(results):
    network = results["field"][0].model.network
    layers = network.encoder + network.decoder + network.head
    assert sum(layer.inputs * layer.outputs for layer in layers) <= 10_000


@pytest.mark.parametrize("recipe", RECIPES)
def test_same_data_and_seed_give_the_same_file_wherever_the_data_is(
    results, bees, tmp_path, recipe
):
    moved = shutil.copytree(bees, tmp_path / "elsewhere")
    printed = run("train", moved, "-o", tmp_path / "again.json", "--recipe", recipe)
    assert (tmp_path / "again.json").read_bytes() == results[recipe][1].read_bytes()
    assert "60 worker, 60 drone, 0 other" in printed.stderr
    assert results[recipe][0].model.id in printed.stdout


def test_another_seed_gives_another_model(results, bees, tmp_path):
    said = run_json("train", bees, "-o", tmp_path / "m.json", "--recipe", "paper", "--seed", 1)
    assert said["model_id"] == load_model(tmp_path / "m.json").id != results["paper"][0].model.id


@pytest.mark.parametrize("recipe", RECIPES)
def test_held_out_audio_is_learned_only_after_the_test(results, bees, tmp_path, recipe):
    before = results[recipe][0]
    changed = shutil.copytree(bees, tmp_path / "changed")
    rng = np.random.default_rng(0)
    for number in np.unique(before.corpus.recording[before.split.test]):
        name = before.corpus.recordings[number].path.name
        soundfile.write(changed / name, rng.normal(0, 0.1, 160_000), 16000)
    after = train([changed], tmp_path / "m.json", recipe=recipe)
    assert after.tested.model.id == before.tested.model.id
    assert after.model.id != before.model.id
    assert after.scores.confusion != before.scores.confusion


def test_bands_end_where_the_slowest_recording_does(bees, tmp_path):
    write_flights(tmp_path / "slow", files=1, seconds=2, rate=8000)
    said = run("train", bees, tmp_path / "slow", "-o", tmp_path / "m.json", "--recipe", "paper")
    assert "end at 3360 Hz" in said.stderr
    assert load_model(tmp_path / "m.json").front_end.high_hz == 3360


@pytest.mark.parametrize("rate", [8000, 16000])
def test_damaged_files_are_named_and_leave_no_trace(results, bees, tmp_path, rate):
    data = shutil.copytree(bees, tmp_path / "data")
    (data / "drone_0.wav").write_text("not audio")
    late_damage = np.append(np.full(40 * rate, 0.1), np.full(rate, np.nan))
    soundfile.write(data / "worker_0.wav", late_damage, rate, "FLOAT")
    said = run_json("train", data, "-o", tmp_path / "m.json", "--recipe", "paper", status=1)
    assert [entry["file"] for entry in said["skipped"]] == [
        str(data / name) for name in ("drone_0.wav", "worker_0.wav")
    ]
    assert said["model_id"] == results["paper"][0].model.id


def test_two_recordings_of_each_bee_are_enough(tmp_path):
    write_flights(tmp_path / "few", labels=("worker", "drone", "other"), files=2)
    result = train([tmp_path / "few"], tmp_path / "m.json")
    assert result.scores.balanced_accuracy.value >= 0.8


def test_muted_seconds_of_a_drone_recording_do_not_make_silence_a_drone(bees, tmp_path):
    data = shutil.copytree(bees, tmp_path / "data")
    for path in data.glob("drone_*"):
        soundfile.write(path, np.append(soundfile.read(path)[0], np.zeros(80_000)), 16000)
    model = train([data], tmp_path / "m.json").model
    assert called(model, np.zeros((1, 16000))) == OTHER


def refusal(tmp_path, *arguments):
    said = run("train", *arguments, "-o", tmp_path / "m.json", status=2)
    assert not said.stdout
    assert not [path for path in tmp_path.iterdir() if path.is_file()]
    assert said.stderr.count("Error: ") == 1
    return said.stderr.partition("Error: ")[2]


def test_missing_folder(tmp_path):
    assert "absent" in refusal(tmp_path, tmp_path / "absent")


def test_class_without_audio(tmp_path):
    write_flights(tmp_path / "data", labels=("worker", "other"), files=2, seconds=2)
    assert "no drone audio" in refusal(tmp_path, tmp_path / "data")
    (tmp_path / "data" / "drone.wav").touch()
    assert "no drone audio" in refusal(tmp_path, tmp_path / "data")


def test_nothing_readable(tmp_path):
    (tmp_path / "data").mkdir()
    for name in ("worker.wav", "drone.wav"):
        (tmp_path / "data" / name).touch()
    assert "it is empty" in refusal(tmp_path, tmp_path / "data")


def test_too_few_recordings_to_hold_one_out(tmp_path):
    write_flights(tmp_path / "data", files=1, seconds=3)
    assert "Too few recordings" in refusal(tmp_path, tmp_path / "data")


@pytest.mark.parametrize("recipe", RECIPES)
def test_too_few_seconds(tmp_path, recipe):
    write_flights(tmp_path / "data", files=2, seconds=2)
    assert "at least 5" in refusal(tmp_path, tmp_path / "data", "--recipe", recipe)


@pytest.mark.parametrize("recipe", RECIPES)
def test_lasso_that_keeps_nothing(tmp_path, recipe):
    (tmp_path / "data").mkdir()
    tone = 0.1 * np.sin(np.arange(160_000) * 2 * np.pi * 250 / 16000)
    for name in ("worker_1", "worker_2", "worker_3", "drone_1", "drone_2", "drone_3"):
        soundfile.write(tmp_path / "data" / f"{name}.wav", tone, 16000)
    assert "LASSO kept no feature" in refusal(tmp_path, tmp_path / "data", "--recipe", recipe)


def test_class_that_is_all_silence(tmp_path):
    for path in write_flights(tmp_path / "data", files=2)[2:]:
        soundfile.write(path, np.zeros(160_000), 16000)
    assert "0 seconds of drone" in refusal(tmp_path, tmp_path / "data")


def test_a_silent_recording_is_named(tmp_path):
    write_flights(tmp_path / "data", files=2)
    dead = tmp_path / "data" / "drone_1.wav"
    soundfile.write(dead, np.zeros(160_000), 16000)
    said = run("train", tmp_path / "data", "-o", tmp_path / "m.json", status=2)
    assert f"silence labelled worker or drone: 10, such as in {dead}." in said.stderr


def test_report_may_not_replace_the_model(bees, tmp_path):
    assert "own name" in refusal(tmp_path, bees, "--report", tmp_path / "m.json")


@pytest.mark.parametrize("option", ["-o", "--report"])
def test_a_read_only_folder_is_found_before_the_work(bees, tmp_path, monkeypatch, option):
    locked = tmp_path / "locked"
    locked.mkdir()

    def scratch(dir):  # Permissions do not bind an administrator, as whom the tests may run.
        if dir == locked:
            raise PermissionError(13, "Permission denied")
        return io.BytesIO()

    monkeypatch.setattr("tempfile.TemporaryFile", scratch)
    said = run("train", bees, "-o", tmp_path / "m.json", option, locked / "out", status=2)
    assert str(locked) in said.stderr
    assert "Reading" not in said.stderr


def test_foreign_file_is_kept(bees, tmp_path):
    notes = tmp_path / "notes.json"
    notes.write_text("{}")
    assert "Reading" not in run("train", bees, "-o", notes, status=2).stderr
    assert notes.read_text() == "{}"


def test_ctrl_c_while_reading_stops_the_threads_and_keeps_the_old_model(results, bees, tmp_path):
    class Interrupting(Progress):
        def update(self, step, done=0, total=None):
            if step == "Reading the audio" and done:
                raise KeyboardInterrupt

    model = shutil.copy(results["paper"][1], tmp_path / "m.json")
    threads = set(threading.enumerate())
    with pytest.raises(KeyboardInterrupt):
        train([bees], model, progress=Interrupting())
    assert set(threading.enumerate()) <= threads
    assert model.read_bytes() == results["paper"][1].read_bytes()


def test_unknown_recipe_and_negative_seed(bees, tmp_path):
    with pytest.raises(InputError, match="Did you mean 'field'"):
        train([bees], tmp_path / "m.json", recipe="feild")
    with pytest.raises(InputError, match="seed"):
        train([bees], tmp_path / "m.json", seed=-1)


def test_real_flights(real_audio, tmp_path):
    said = run_json("train", real_audio / "flight", "-o", tmp_path / "m.json")
    accuracy = said["held_out"]["balanced_accuracy"]["value"]
    assert accuracy >= 0.9
    assert said["unquantised_balanced_accuracy"] - accuracy <= 0.005
