import re
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest

from hivetone import classify
from hivetone.formats.messages import MicFault
from hivetone.model.classes import LABELS, Classes
from hivetone.model.file import save_model
from hivetone.season.logs import read_log
from tests.support.commands import run, run_json
from tests.support.logs import records_in, rows_in
from tests.support.models import random_model
from tests.support.recordings import record, sound, stamp_as_audiomoth

LOG = ("--log", "season.csv", "--hive", "north")


def records():
    return records_in("season.csv")


def summary():
    return [
        (
            f"{datetime.fromtimestamp(each.time_s, UTC):%H:%M:%S}",
            each.utc_offset_min,
            sum(each.counts),
        )
        for each in records()
    ]


@pytest.mark.parametrize(
    ("options", "offsets"), [([], (-180, -180)), (["--timezone", "Europe/Berlin"], (60, 120))]
)
def test_seconds_land_in_their_own_hour(model, options, offsets):
    stamp_as_audiomoth(record(Path("card/a.WAV"), 7), "21:59:57 28/03/2026 (UTC-3)")
    rows = run_json("classify", model, "card", *LOG, *options)["rows"]
    assert summary() == [("00:59:57", offsets[0], 3), ("01:00:00", offsets[1], 4)]
    later = Counter(row["label"] for row in rows[3:])
    assert records()[1].counts == tuple(later[label] for label in LABELS)


def test_cards_add_up_and_a_repeat_doubles_nothing(model):
    record(Path("one/20260504_133000.wav"), 2), record(Path("two/20260504_140000.wav"), 3)
    for card in ("one", "two", "."):
        run("classify", model, card, *LOG, "--timezone", "UTC+2")
    assert summary() == [("11:30:00", 120, 2), ("12:00:00", 120, 3)]
    for hive in ("south", "North"):
        run("classify", model, "one", "--log", "season.csv", "--hive", hive, "--timezone", "UTC+2")
    assert list(read_log("season.csv")["hive"]) == ["north", "north", "south"]


def log(model, *audio, status=0):
    return run("classify", model, *audio, *LOG, "--timezone", "UTC", "-j", 1, status=status)


@pytest.mark.parametrize(("name", "seed"), [("133000", 1), ("133003", 0), ("132957", 0)])
def test_another_recording_of_the_same_time_is_left_out_and_named(model, name, seed):
    log(model, record(Path("a/20260504_133000.wav"), 10))
    before = Path("season.csv").read_bytes()
    said = log(model, record(Path(f"b/20260504_{name}.wav"), 10, seed=seed), status=1).stderr
    assert "another recording of north at the same time" in said
    assert Path("season.csv").read_bytes() == before


@pytest.mark.parametrize("runs", [["ab"], ["a", "b"], ["b", "a", "ab"], ["ab", "b", "a"]])
def test_files_that_run_into_each_other_count_each_second_once(model, runs):
    record(Path("a/20260504_132952.wav"), 11), record(Path("b/20260504_133000.wav"), 9, seed=1)
    for folders in runs:
        log(model, *folders)
        assert sum(each[2] for each in summary()) in (9, 11, 17)
    assert sum(each[2] for each in summary()) == 17


def test_a_recording_takes_back_seconds_that_a_deleted_one_had(model):
    record(Path("a/20260504_133000.wav"), 11), record(Path("b/20260504_133008.wav"), 9, seed=1)
    log(model, "a", "b")
    header, _, second = Path("season.csv").read_bytes().splitlines(True)
    Path("season.csv").write_bytes(header + second)
    log(model, "b")
    assert summary() == [("13:30:08", 0, 9)]


def test_a_new_model_or_file_format_replaces_a_recordings_rows(model):
    wav = record(Path("a/20260504_133000.wav"), 20)
    classes = Classes(("hornet", "other", "drone", "worker"))
    save_model(random_model("field", 2, classes=classes), Path("hornets.json"))
    said = run_json("classify", "hornets.json", wav, *LOG, "--timezone", "UTC", "--apiary", "Hill")
    called, (row,) = Counter(each["label"] for each in said["rows"]), rows_in(Path("season.csv"))
    assert [int(row[f"{name}_s"]) for name in classes.names] == [
        called["hornet"],
        called["hornet"] + called["other"],
        called["drone"],
        called["worker"],
    ]
    save_model(random_model(seed=3), Path("next.json"))
    log("next.json", wav)
    log("next.json", record(Path("b/20260504_133000.flac"), 20))
    (row,) = rows_in(Path("season.csv"))
    assert (row["model"], row["hornet_s"]) == (f"0x{random_model(seed=3).id}", "")
    assert row["apiary"] == "Hill"


def test_a_new_model_does_not_make_another_recording_the_same(model):
    log(model, record(Path("a/20260504_133000.wav"), 5))
    save_model(random_model(seed=3), Path("next.json"))
    log("next.json", record(Path("b/20260504_133000.wav"), samples=sound(5) / 2), status=1)


def test_a_repeat_with_the_right_zone_moves_the_rows(model):
    for hour in (13, 14, 15):
        record(Path(f"card/20260504_{hour}3000.wav"), hour - 10, seed=hour)
    for zone in ("UTC", "UTC+1"):
        run("classify", model, "card", *LOG, "--timezone", zone, "-j", 1)
    assert summary() == [("12:30:00", 60, 3), ("13:30:00", 60, 4), ("14:30:00", 60, 5)]


def test_a_run_that_finishes_second_leaves_the_first_ones_rows(model):
    first, second = (record(Path(f"{n}/20260504_133000.wav"), 5 + n, seed=n) for n in (0, 1))
    options = {"log": Path("season.csv"), "hive": "north", "zone": UTC, "jobs": 1}
    result = classify(model, [second], on_recording=lambda _: log(model, first), **options)
    assert [each.path for each in result.unlogged] == [second]
    assert summary() == [("13:30:00", 0, 5)]


def test_silence_is_a_fault_and_a_fading_microphone_shows(model):
    live = sound(2, 44100)
    for minute, samples in enumerate([live, np.r_[live / 10, np.full(44100, 0.1)]]):
        record(Path(f"20260504T130{minute}00Z.wav"), rate=44100, samples=samples, subtype="FLOAT")
    run("classify", model, ".", *LOG, "--timezone", "UTC")
    loud, faded = records()
    assert (loud.dropped_s, faded.dropped_s, faded.faults) == (0, 1, MicFault.DEAD)
    assert (loud.level_db_q8 - faded.level_db_q8) / 256 == pytest.approx(20, abs=0.1)


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        (["20260504_133000"], LOG, "without a zone.*--timezone"),
        (["20260504_133000Z"], LOG, "in UTC.*--timezone"),
        (["take1"], LOG, "No recording gives its start time"),
        (["a/20260504_133000+0200", "b/20260504_133001+0200"], LOG, "cover the same time"),
        (["20260504_133000+0200"], LOG[:2], "--hive"),
        (["20260504_133000+0200"], (*LOG, "-o", "season.csv"), "a path of their own"),
    ],
)
def test_what_would_give_a_wrong_season_is_refused(model, names, options, message):
    for name in names:
        record(Path(f"card/{name}.wav"), 5)
    assert re.search(message, run("classify", model, "card", *options, status=2).stderr)
    assert {path.name for path in Path().iterdir()} == {"card", "model.json"}


def test_a_recording_without_a_time_is_classified_and_named(model):
    record(Path("20260504_133000+0200.wav")), record(Path("test.wav"))
    result = run_json("classify", model, ".", *LOG, status=1)
    assert (result["clips"], result["unlogged"], len(records())) == (6, ["test.wav"], 1)


def test_report_shows_a_recorders_season(model):
    for day in (4, 5):
        record(Path(f"card/2026050{day}_133000.WAV"))
    run("classify", model, "card", *LOG, "--timezone", "Europe/Berlin")
    assert (
        "north, 2026-05-04: Too little data"
        in run("report", "season.csv", "-o", "season.html").stdout
    )


def test_a_triggered_recording_has_no_times_to_log(model):
    stamp_as_audiomoth(record(Path("card/20260504_133000T.WAV")), "13:30:00 04/05/2026 (UTC+2)")
    assert "Expand it" in run("classify", model, "card", *LOG, status=2).stderr
    assert {row["time"] for row in run_json("classify", model, "card")["rows"]} == {None}
