"""The model that ships, and the command that rebuilds it."""

import numpy as np
import pytest
import soundfile
import torch

import hivetone
from hivetone.audio.synthesis import surroundings, voices
from hivetone.audio.synthesis.day import WORKER_HZ, write_hive_day
from hivetone.audio.synthesis.mixer import Mixer
from hivetone.audio.synthesis.scenes import any_flights, engines_and_flights
from hivetone.audio.synthesis.sound import RATE, amplitude, noise
from hivetone.audio.synthetic import buzz
from hivetone.errors import InputError
from hivetone.model import wingbeat
from hivetone.model.file import load_model
from hivetone.model.readiness import readiness_of
from hivetone.progress import QUIET
from hivetone.training.starter import __main__ as command
from hivetone.training.starter.profile import maps_of
from hivetone.training.starter.profile_network import Maps, ProfileNetwork
from hivetone.training.starter.recordings import insect_files, noise_files

PARTS = ("train", "tune", "report")


def counts(folder, seconds, **options):
    soundfile.write(folder / "heard.wav", 0.01 * np.concatenate(seconds), RATE, "PCM_24")
    return hivetone.classify("starter", folder / "heard.wav", **options).counts


def test_the_starter_finds_drones_in_the_afternoon_and_few_in_the_morning(tmp_path):
    written = write_hive_day(tmp_path, seed=3, seconds=200)
    morning = hivetone.classify("starter", min(written.day.iterdir()))
    assert morning.worker_hz == pytest.approx(WORKER_HZ, rel=0.03)
    assert morning.counts["drone"] <= 5
    assert morning.counts["worker"] > 100
    scores = hivetone.evaluate("starter", written.test).assessment.scores
    assert scores.recall["drone"].value > 0.6


def test_a_drone_is_a_flight_below_this_hives_workers_and_no_fixed_pitch(tmp_path):
    rng = np.random.default_rng(0)
    swell = 5 * np.exp(-np.square(np.linspace(-0.5, 0.5, RATE) / 0.15) / 2)
    seconds = [noise(rng) + swell * voices.flight(rng, 208).samples for _ in range(20)]
    assert counts(tmp_path, seconds, worker_hz=260)["drone"] >= 16
    assert counts(tmp_path, seconds, worker_hz=210)["worker"] >= 18


@pytest.mark.parametrize("level_db", [10, 30, 45])
def test_a_drone_is_found_however_near_it_passes(tmp_path, level_db):
    rng = np.random.default_rng(0)
    quiet = amplitude(-level_db)
    seconds = [buzz(rng, 190, RATE, pass_s=0.5) + quiet * noise(rng) for _ in range(20)]
    assert counts(tmp_path, seconds, worker_hz=235)["drone"] >= 16


def test_a_blow_on_the_hive_is_no_drone_though_it_booms_at_their_pitch(tmp_path):
    rng = np.random.default_rng(0)
    time = np.arange(RATE) / RATE
    boom = np.sin(2 * np.pi * np.outer([195, 400], time)).sum(axis=0) * np.exp(-time / 0.015)
    seconds = [noise(rng) + 30 * np.roll(boom, rng.integers(RATE)) for _ in range(20)]
    assert counts(tmp_path, seconds, worker_hz=245)["drone"] <= 1


def test_an_engine_is_no_drone_but_an_insect_that_circles_at_its_pitch_is(tmp_path):
    rng = np.random.default_rng(0)
    engines = [noise(rng) + 10 * surroundings.revving(rng) for _ in range(200)]
    heard = counts(tmp_path, engines, worker_hz=235)
    assert heard["drone"] + heard["hornet"] <= 12
    insects = [noise(rng) + 10 * voices.circling(rng, 188).samples for _ in range(20)]
    assert counts(tmp_path, insects, worker_hz=235)["drone"] >= 12


@pytest.mark.parametrize(("speed", "label"), [(1, "worker"), (0.8, "drone")])
def test_a_real_bee_is_a_worker_and_played_a_fifth_slower_a_drone(
    real_audio, tmp_path, speed, label
):
    samples, rate = soundfile.read(real_audio / "bee" / "one-flight.flac")
    soundfile.write(tmp_path / "bee.wav", samples, round(rate * speed))
    heard = hivetone.classify("starter", tmp_path / "bee.wav", worker_hz=235).counts
    # She flies for four of the six seconds.
    assert heard[label] >= 3
    assert heard[label] + heard["other"] == sum(heard.values())


def test_hovering_is_a_hornet_but_fanning_and_mains_hum_are_not(tmp_path):
    rng = np.random.default_rng(0)

    def steady(pitch_hz, count=20):
        return [noise(rng) + 2 * voices.hovering(rng, pitch_hz).samples for _ in range(count)]

    # Some of the synthesiser's timbres are nearly one pure tone, which could be anything.
    assert counts(tmp_path, steady(110, 100) + steady(130, 100))["hornet"] >= 140
    assert counts(tmp_path, steady(175))["other"] >= 18
    assert counts(tmp_path, steady(230), worker_hz=230)["worker"] > 10
    for mains_hz in (100, 120):
        turns = np.outer(range(1, 9), np.arange(RATE) * mains_hz / RATE)
        hums = [rng.random(8) @ np.sin(2 * np.pi * turns) + noise(rng) for _ in range(20)]
        assert counts(tmp_path, hums)["other"] >= 18


def test_silence_is_other(tmp_path):
    assert counts(tmp_path, [np.zeros(3 * RATE)])["other"] == 3


def test_the_starter_says_what_its_drone_means():
    verdict = readiness_of(load_model("starter"))
    assert verdict == command.VERDICT
    assert "No real drone" in verdict.headline


def test_the_wingbeat_network_is_the_one_that_stored_models_name():
    """A model with wingbeat features runs only on the network whose id it holds.

    Replacing this one would strand users' models, so a later network must ship beside it.
    """
    assert wingbeat.wingbeat_network().id == "2991cf1c"


def test_the_network_that_learns_is_the_one_that_runs():
    torch.manual_seed(0)
    mixer = Mixer(np.random.default_rng(0), 64)
    maps = maps_of([any_flights(mixer) for _ in range(8)])
    network = ProfileNetwork()
    targets = (torch.rand(8, 2, wingbeat.PITCHES) > 0.5).float()
    for done in (*np.linspace(0.02, 0.5, 30), 0.99):
        network.learn(Maps.of(maps), targets, 0.01, done)
    learned = network(*Maps.of(maps))[0].sigmoid().detach().numpy()
    assert learned.std() > 0.02
    np.testing.assert_allclose(network.quantised().profiles(maps), learned, atol=0.003)


def test_a_network_is_taken_up_again_as_it_was_stored():
    shipped, network = wingbeat.wingbeat_network(), ProfileNetwork()
    # Once it has been read, the id is stored beside the layers.
    assert shipped.id
    network.load(shipped)
    mixer = Mixer(np.random.default_rng(0), 64)
    maps = maps_of([engines_and_flights(mixer) for _ in range(20)])
    resumed = network(*Maps.of(maps))[0].sigmoid().detach().numpy()
    np.testing.assert_allclose(resumed, shipped.profiles(maps), atol=0.003)


@pytest.fixture
def audio(tmp_path):
    rng = np.random.default_rng(0)
    noises = [f"{source}-{cut}.wav,{source}" for source in range(20) for cut in "ab"]
    mosquito = sum(np.sin(2 * np.pi * 480 * n * np.arange(RATE) / RATE) for n in range(1, 5))
    for name, rows, sound in (
        ("outdoor-noise", noises, 0),
        ("flight", [f"{number}.wav," for number in range(5)], mosquito),
    ):
        (tmp_path / name).mkdir()
        (tmp_path / name / "labels.csv").write_text("\n".join(["file,group", *rows]))
        for row in rows:
            samples = 0.01 * (noise(rng) + sound)
            soundfile.write(tmp_path / name / row.split(",")[0], samples, RATE)
    return tmp_path


def test_no_source_is_in_two_parts(audio):
    sources = [{path.stem[:-2] for path in noise_files(audio, part)} for part in PARTS]
    insects = [set(insect_files(audio, part)) for part in PARTS]
    for dealt, total in ((sources, 20), (insects, 5)):
        assert all(dealt)
        assert sum(map(len, dealt)) == len(set().union(*dealt)) == total


@pytest.fixture
def package(tmp_path, monkeypatch):
    """Stands in for the package's own two files."""
    monkeypatch.setattr(command, "STARTER_FILE", tmp_path / "starter.json")
    monkeypatch.setattr(wingbeat, "NETWORK_FILE", tmp_path / "wingbeat.json")
    yield tmp_path
    wingbeat.wingbeat_network.cache_clear()


def test_a_rebuild_reads_only_the_training_part_and_writes_a_matching_pair(audio, package):
    shipped = wingbeat.wingbeat_network().id
    for part in PARTS[1:]:
        for path in noise_files(audio, part) + insect_files(audio, part):
            path.unlink()
    model = command.rebuild(audio, new_network=True, effort=0.002, progress=QUIET)
    assert load_model(package / "starter.json").id == model.id
    assert model.wingbeat_id == wingbeat.wingbeat_network().id != shipped
    assert model.classes.own == ("hornet",)


def test_a_rebuild_without_insects_says_so_and_writes_nothing(audio, package):
    (audio / "flight" / "labels.csv").write_text("file\n../outdoor-noise/0-a.wav")
    with pytest.raises(InputError, match="0 recordings of clear mosquito flight"):
        command.rebuild(audio, new_network=True, effort=0.002, progress=QUIET)
    assert not list(package.glob("*.json"))
