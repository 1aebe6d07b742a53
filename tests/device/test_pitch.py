"""The sensor finds the workers' pitch, follows it, keeps it, and logs the wingbeats."""

import numpy as np
import pytest

from hivetone.codegen.project import open_project
from hivetone.formats.records import RecordKind, Wingbeats, wingbeat_edges_hz
from hivetone.formats.settings import Settings
from hivetone.model.frontend import Extractor
from hivetone.model.pitch import evidence, histogram_bins, worker_pitch
from hivetone.season.logs import read_log
from hivetone.season.simulation import APRIL_FIRST, Apiary, Change, Hours, Visit, battery_swap
from hivetone.simulator.calls import Restart
from tests.support.commands import run
from tests.support.projects import build_sanitized
from tests.support.visits import HOUR_S, configure, pull, status

START_S = round(APRIL_FIRST.timestamp())
STEADY = Settings("Alder", steady=True)
RATE = 16000


@pytest.fixture(scope="module")
def apiary(project):
    return Apiary(project, build=build_sanitized)


def pitches(season, first_hour=0, last_hour=np.inf):
    return [
        each.worker_hz_q4 / 16
        for each in season.stored
        if each.is_burst and first_hour <= (each.time_s - START_S) / HOUR_S < last_hour
    ]


def histograms(season):
    return [
        (each, each.body(Wingbeats)) for each in season.stored if each.kind == RecordKind.WINGBEATS
    ]


def bin_of(hz):
    return np.digitize(hz, wingbeat_edges_hz()) - 1


@pytest.mark.parametrize("hz", [175, 203.3, 230, 278, 304])
def test_the_pitch_is_found_in_the_first_morning(apiary, hz):
    found = pitches(apiary.run(0.8, Hours(0.5, 0.1, worker_hz=hz), settings=STEADY))
    assert found == pytest.approx([hz] * 34, rel=0.005)


def test_a_few_flights_are_no_pitch(apiary):
    assert set(pitches(apiary.run(0.5, Hours(0.005, 0, worker_hz=230), settings=STEADY))) == {0}


def test_the_pitch_follows_the_weather_within_two_hours_and_outlasts_a_rainy_week(apiary):
    workers = np.repeat([0.8, 0, 0.8], [48, 7 * 24, 24])
    hz = np.repeat([240, 226], [39, len(workers) - 39])
    season = apiary.run(9, Hours(workers, 0, worker_hz=hz), [Visit(0.2)], settings=STEADY)
    assert pitches(season, 38, 39) == pytest.approx([240] * 6, rel=0.005)
    assert pitches(season, 41) == pytest.approx([226] * len(pitches(season, 41)), rel=0.01)


def test_an_afternoon_with_more_drones_than_workers_does_not_take_the_pitch(apiary):
    hours = Hours(np.repeat([0.8, 0.1], [38, 10]), np.repeat([0.05, 0.8], [38, 10]), worker_hz=250)
    found = pitches(apiary.run(1.72, hours, settings=STEADY), 24)
    assert found == pytest.approx([250] * len(found), rel=0.005)


@pytest.mark.parametrize("reset", [[Change(1, restart=Restart.CRASH)], battery_swap(1)])
def test_the_pitch_outlasts_a_reset_and_a_stray_flight_after_it(apiary, reset):
    hours = Hours(np.repeat([0.8, 0.003], 24), 0, worker_hz=np.repeat([263, 200], 24))
    later = pitches(apiary.run(2, hours, reset, settings=STEADY), 24)
    assert later == pytest.approx([263] * len(later), rel=0.003) and len(later) >= 25


def test_a_sensor_with_a_new_name_finds_its_new_colony_at_once(apiary):
    moved = [Visit(2, settings=Settings("Birch", steady=True)), Change(2.1, restart=Restart.CRASH)]
    hours = Hours(0.8, 0, worker_hz=np.repeat([260, 205], 48))
    later = pitches(apiary.run(3, hours, moved, settings=STEADY), 48)
    assert later == pytest.approx([205] * len(later), rel=0.005)


def test_each_hours_wingbeats_are_logged_in_that_hour(apiary):
    hours = Hours(0.5, np.repeat([0, 0.2], 12), worker_hz=242)
    season = apiary.run(1, hours, [Visit(14.4 / 24)], settings=STEADY)
    logged = histograms(season)
    assert [each.time_s // HOUR_S % 24 for each, _ in logged] == [9, 10, 11, 13, 14, 14, 15, 16, 17]
    counts = np.sum([each.counts for each in season.stored if each.is_burst], axis=0)
    seconds = np.sum([body.seconds() for _, body in logged], axis=0)
    assert (seconds[bin_of(242)], seconds[bin_of(242 * 0.8)]) == tuple(counts[:2])
    assert seconds.sum() == counts[:2].sum()
    assert sum(body.heard_s for _, body in logged) == counts.sum()
    assert np.diff([each.clock_s for each in season.stored]).min() >= 0


def test_a_bin_that_would_overflow_is_scaled(apiary):
    season = apiary.run(0.1, Hours(0.9, 0.1, worker_hz=242), settings=Settings(always_on=True))
    _, body = histograms(season)[0]
    assert body.seconds_per_count > 10 and body.worker_hz_q4 / 16 == pytest.approx(242, abs=1)
    assert sum(body.seconds()) == pytest.approx(body.heard_s, abs=body.seconds_per_count)


def passes(seconds, hz, seed=0):
    """Return 24-bit noise in which a flight goes by every second, a little off `hz`."""
    rng, time_s = np.random.default_rng(seed), np.arange(RATE) / RATE
    pitch = hz * rng.normal(1, 0.03, (seconds, 1)) * (1.01 - 0.02 * time_s)
    phase = 2 * np.pi * np.cumsum(pitch, axis=1) / RATE
    buzz = sum(np.sin(k * phase) / k for k in range(1, 8)) * np.exp(-(((time_s - 0.5) / 0.15) ** 2))
    return np.rint((0.01 * buzz + rng.normal(0, 0.002, buzz.shape)) * 2**23).astype(np.int32)


def test_sound_gives_the_references_pitch_and_histogram(bench, project, tmp_path):
    counts = passes(1, 257)
    line = bench.plug(project, sound=lambda _now_ms: counts[0])
    bench.sleep(20)
    extractor = Extractor.of(open_project(project).model)
    profiles = extractor.analyse(np.repeat(counts, 20, axis=0) / 2**23, profiles=True).profiles
    assert status(line)["worker_hz"] == pytest.approx(worker_pitch(evidence(profiles)), rel=0.01)
    assert "the workers fly at 2" in run("sensor", "status", "-p", line.url).stdout
    configure(line, "--always-on")
    bench.sleep(12)
    pull(line, tmp_path / "log.csv")
    (logged,) = read_log(tmp_path / "log.csv").filter(kind="wingbeats")["wingbeats"].to_list()
    assert np.argmax(logged) == histogram_bins(profiles)[0].argmax() and max(logged) >= 8
