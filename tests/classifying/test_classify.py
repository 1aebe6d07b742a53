import csv
import io
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import hivetone
from hivetone.audio.reading import Recording, read_clips
from hivetone.classifying import scanning
from hivetone.classifying.classify import classify
from hivetone.classifying.journal import Journal, key_of
from hivetone.dataset.labels import load_labelled
from hivetone.model.classes import LABELS
from hivetone.model.file import save_model
from hivetone.model.frontend import Extractor
from hivetone.progress import Progress
from hivetone.tables import read_table
from tests.classifying.conftest import eight_classes
from tests.support.commands import run, run_json
from tests.support.models import random_model
from tests.support.recordings import record, sound, stamp_as_audiomoth


def table(text, **options):
    return list(csv.DictReader(io.StringIO(text), **options))


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(scanning, "PIECE_SECONDS", 4)


@pytest.mark.parametrize("recipe", ["field", "paper"])
def test_rows_hold_the_reference_decisions(model, recipe):
    reference = random_model(recipe)
    save_model(reference, model)
    path = record(Path("a.wav"), 12.7, 48000)
    printed = run("classify", model, path).stdout
    assert printed.startswith("file,start_s,end_s,label,")
    clips = next(read_clips(path, reference.front_end.sample_rate)).astype(float)
    expected = reference.network.decide(Extractor(reference.front_end, reference.features)(clips))
    rows = table(printed)
    assert [(row["file"], row["start_s"], row["end_s"], row["label"]) for row in rows] == [
        ("a.wav", str(second), str(second + 1), LABELS[label])
        for second, label in enumerate(expected.labels)
    ]
    ratios = [float(row["error_ratio"]) for row in rows]
    assert ratios == pytest.approx(expected.errors / reference.network.threshold, abs=2e-3)
    scores = [[row[f"score_{label}"] for label in LABELS] for row in rows]
    if recipe == "field":
        odds = np.exp(expected.scores)
        assert np.array(scores, float) == pytest.approx(odds / odds.sum(1)[:, None], abs=2e-3)
    else:
        assert not np.any(np.char.str_len(scores))


def test_pieces_and_cores_change_nothing(model, monkeypatch):
    for seed, seconds in enumerate([41, 1, 2, 1, 9]):
        record(Path(f"card/{seed}.{'ogg' if seed == 4 else 'wav'}"), seconds, 8000, seed)
    expected = run("classify", model, "card", "-j", 1).stdout
    monkeypatch.setattr(scanning, "PIECE_SECONDS", 4)
    assert run("classify", model, "card", "-j", 3).stdout == expected
    assert len(table(expected)) == 54


def test_bad_files_are_named_and_skipped_whole(model, small_pieces):
    record(Path("card/a.wav"))
    record(Path("card/b.wav"), samples=np.r_[sound(9), np.inf, sound(1)], subtype="FLOAT")
    record(Path("card/c.wav"), 0.5)
    record(Path("card/d.wav"), rate=6000)
    record(Path("card/e.wav"), 2)
    result = run("classify", model, "card", status=1)
    assert [Path(row["file"]).name for row in table(result.stdout)] == ["a.wav"] * 3 + ["e.wav"] * 2
    for cause in ("b.wav: it holds NaN", "c.wav: it is too short", "d.wav: its sample rate"):
        assert cause in result.stderr
    summary = run_json("classify", model, "card", status=1)
    assert summary["clips"] == len(summary["rows"]) == sum(summary["counts"].values()) == 5
    assert len(summary["skipped"]) == 3


def test_a_file_that_ends_early_is_read_as_far_as_it_goes_and_named(model):
    path = record(Path("a.wav"), 5)
    path.write_bytes(path.read_bytes()[:70_000])
    result = run("classify", model, path)
    assert len(table(result.stdout)) == 2
    assert "a.wav ends before its header says" in result.stderr


def test_nothing_usable_writes_nothing(model):
    Path("a.wav").touch()
    assert "a.wav: it is empty" in run("classify", model, "a.wav", "-o", "out.csv", status=2).stderr
    assert {path.name for path in Path().iterdir()} == {"a.wav", "model.json"}


@pytest.mark.parametrize("format", ["csv", "audacity", "raven"])
def test_only_its_own_output_is_replaced(model, format):
    record(Path("a.wav"))
    for _ in range(2):
        run("classify", model, "a.wav", "--format", format, "-o", "out.txt")
    assert (
        Path("out.txt").read_text("utf-8")
        == run("classify", model, "a.wav", "--format", format).stdout
    )
    Path("mine.txt").write_bytes(b"0.000000\t1.000000\tdrone (0.50)\n")
    for name in ("mine.txt", "a.wav", "model.json"):
        before = Path(name).read_bytes()
        run("classify", model, "a.wav", "--format", format, "-o", name, status=2)
        assert Path(name).read_bytes() == before


def test_the_second_of_two_files_begins_where_the_first_ends(model):
    record(Path("card/a.wav"), 1.5), record(Path("card/b.wav"), 1.5)
    record(Path("card/c.wav"), 0.25), record(Path("card/d.wav"), 1)
    printed = run("classify", model, "card", "--format", "raven", status=1).stdout
    columns = ("Selection", "Begin Time (s)", "End Time (s)", "File Offset (s)")
    rows = table(printed, delimiter="\t")
    assert [[float(row[column]) for column in columns] for row in rows] == [
        [1, 0, 1, 0],
        [2, 1.5, 2.5, 0],
        [3, 3.25, 4.25, 0],
    ]
    assert all(Path(row["Begin Path"]).samefile(Path("card", row["Begin File"])) for row in rows)
    printed = run("classify", model, "card", "--format", "audacity", status=1).stdout
    assert [float(line.split("\t")[0]) for line in printed.splitlines()] == [0, 1.5, 3.25]


def test_file_names_stay_text_in_a_spreadsheet(model):
    names = ["=1+1.wav", "@SUM(A1).wav", "+é,x.wav"]
    for name in names:
        record(Path(name), 1)
    run("classify", model, *names, "-o", "out.csv")
    assert [row["file"] for row in table(Path("out.csv").read_text("utf-8"))] == [
        f"'{name}" for name in names
    ]
    assert [row.cells["file"] for row in read_table(Path("out.csv"), ["file"]).rows] == names
    rows = table(run("classify", model, *names, "--format", "raven").stdout, delimiter="\t")
    assert [row["Begin File"] for row in rows] == [f"'{name}" for name in names]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows such a name")
def test_a_name_that_is_not_unicode(model):
    record(Path("card/a.wav"), 1).rename(os.fsdecode(b"card/\xe9t\xe9.wav"))
    assert run_json("classify", model, "card", "-o", "out.csv", "--review", "review")["clips"] == 1


def test_an_audiomoth_file_lands_in_the_right_hour_in_any_zone_and_across_a_clock_change(model):
    stamp_as_audiomoth(record(Path("20260328_215959.WAV"), 2), "21:59:59 28/03/2026 (UTC-3)")
    command = [sys.executable, "-m", "hivetone", "classify", model, "."]
    printed = subprocess.check_output(command, env=os.environ | {"TZ": "Asia/Tokyo"}, text=True)
    assert [row["time"] for row in table(printed)] == [
        "2026-03-28T21:59:59-03:00",
        "2026-03-28T22:00:00-03:00",
    ]
    rows = table(run("classify", model, ".", "--timezone", "Europe/Berlin").stdout)
    assert [row["time"] for row in rows] == [
        "2026-03-29T01:59:59+01:00",
        "2026-03-29T03:00:00+02:00",
    ]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], "2026-05-04T13:30:00"),
        (["--timezone", "Europe/Berlin"], "2026-05-04T13:30:00+02:00"),
        (["--timezone", "Europe/Berlin", "--clock-zone", "UTC"], "2026-05-04T15:30:00+02:00"),
    ],
)
def test_a_name_has_no_zone_until_one_is_given(model, options, expected):
    path = record(Path("20260504_133000.flac"), 1)
    assert table(run("classify", model, path, *options).stdout)[0]["time"] == expected


class Interrupt(Progress):
    def update(self, step, done=0, total=None):
        if step == "Classifying" and done >= 11:
            raise KeyboardInterrupt


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize(("change", "kept"), [(None, 11), ("audio", 8), ("model", 0)])
def test_an_interrupted_run_goes_on_with_what_still_holds(
    model, small_pieces, monkeypatch, change, kept, jobs
):
    record(Path("card/a.wav"), 3), record(Path("card/b.wav"), 20, seed=1)
    with pytest.raises(KeyboardInterrupt):
        classify(model, [Path("card")], Path("out.csv"), jobs=jobs, progress=Interrupt())
    assert not Path("out.csv").exists()
    if change == "audio":
        record(Path("card/a.wav"), 3.5, seed=5)
    elif change == "model":
        save_model(random_model(seed=1), model)
    expected = run("classify", model, "card").stdout

    decoded = []

    def counting(recording, rate, starts):
        decoded.extend(starts)
        return clips(recording, rate, starts)

    clips = Recording.clips
    monkeypatch.setattr(Recording, "clips", counting)
    run("classify", model, "card", "-o", "out.csv", "-j", jobs)
    assert len(decoded) == 23 - kept
    assert Path("out.csv").read_text("utf-8") == expected
    assert {path.name for path in Path().iterdir()} == {"card", "model.json", "out.csv"}


def test_a_journal_cut_at_any_byte_keeps_its_whole_records_and_takes_more(tmp_path):
    path = tmp_path / "journal"
    ends = []
    with path.open("w+b") as file:
        journal = Journal(file)
        for number in range(3):
            journal.add(key_of(number), b"record %d" % number)
            ends.append(file.tell())
    whole = path.read_bytes()
    for cut in range(len(whole)):
        path.write_bytes(whole[:cut] + bytes(5))
        with path.open("r+b") as file:
            Journal(file).add(key_of("new"), b"new")
            journal = Journal(file)
            assert [key_of(number) in journal for number in range(3)] == [
                end <= cut for end in ends
            ]
            assert journal[key_of("new")] == b"new"


def test_another_card_with_the_same_names_and_dates_is_not_taken_as_done(model, small_pieces):
    path = record(Path("card/a.wav"), 20)
    status = path.stat()
    with pytest.raises(KeyboardInterrupt):
        classify(model, [path], Path("out.csv"), progress=Interrupt())
    os.utime(record(path, 20, seed=1), ns=(status.st_atime_ns, status.st_mtime_ns))
    run("classify", model, path, "-o", "out.csv")
    assert Path("out.csv").read_text("utf-8") == run("classify", model, path).stdout


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
def test_ctrl_c_ends_cleanly_while_every_core_is_busy(model):
    path = record(Path("0.wav"), 300, 8000)
    for copy in range(1, 200):
        os.link(path, f"{copy}.wav")
    command = [sys.executable, "-m", "hivetone", "classify", model, ".", "-o", "out.csv", "-j2"]
    journal = Path(".out.csv.hivetone-resume")
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        # A shell's background job ignores Ctrl-C, and passes that on.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not (journal.exists() and journal.stat().st_size > 100):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert process.communicate()[1].endswith(b"Aborted!\n")
    assert process.returncode == 1
    assert {path.name for path in Path().iterdir() if path.suffix != ".wav"} == {
        journal.name,
        "model.json",
    }


def test_the_job_takes_text_and_gives_the_commands_json(model):
    record(Path("card/20260504_133000.wav"))
    result = hivetone.classify("model.json", "card", zone="Europe/Berlin")
    assert result.to_json() == run_json("classify", model, "card", "--timezone", "Europe/Berlin")
    assert result.rows[2]["time"] == "2026-05-04T13:30:02+02:00"


def test_the_rows_become_a_data_frame_though_times_begin_late(model):
    record(Path("a.wav"), 101)
    record(Path("b_20260504_133000.wav"), 2)
    result = hivetone.classify(model, ["a.wav", "b_20260504_133000.wav"])
    assert result.to_frame().to_dicts() == result.rows
    assert result.to_frame()["time"].null_count() == 101
    with pytest.raises(hivetone.InputError, match="keep_rows"):
        hivetone.classify(model, "b_20260504_133000.wav", "out.csv").to_frame()


def test_a_cancelled_job_writes_nothing(model, small_pieces):
    class Cancel(Progress):
        def update(self, step, done=0, total=None):
            self.cancelled = step == "Classifying" and done > 0

    with pytest.raises(hivetone.Cancelled):
        classify(model, record(Path("a.wav"), 20), "out.csv", review="review", progress=Cancel())
    assert not Path("out.csv").exists() and not Path("review").exists()


def test_a_zone_is_never_assumed_silently(model):
    path = record(Path("20260504_133000.flac"), 1)
    assert "--clock-zone" in run("classify", model, path, "--timezone", "UTC+2").stderr
    assert "--clock-zone" not in run("classify", model, path, "--clock-zone", "UTC").stderr


def test_damaged_seconds_are_named_and_are_no_bees(model):
    save_model(random_model("paper"), model)
    path = record(Path("a.flac"), 9, 44100)
    content = bytearray(path.read_bytes())
    content[len(content) * 9 // 20 : len(content) * 11 // 20] = bytes(len(content) // 10)
    path.write_bytes(content)
    result = run("classify", model, path)
    assert "a.flac is damaged for 1 s, first at 4 s" in result.stderr
    assert [row["label"] == "other" for row in table(result.stdout)] == [n == 4 for n in range(9)]


def seconds_of(model, path):
    found = []
    classify(model, path, on_recording=found.append)
    return found[0].seconds


def test_a_bright_sound_has_a_positive_tilt_and_a_dull_one_a_negative(model):
    time = np.arange(16000) / 16000
    tones = [0.3 * np.sin(2 * np.pi * hz * time) for hz in (2500, 250)]
    bright, dull = seconds_of(model, record(Path("a.wav"), samples=np.concatenate(tones)))
    assert bright["tilt_db"] > 3 and dull["tilt_db"] < -3


def test_the_margin_is_the_distance_to_the_nearest_other_label(model):
    path = record(Path("a.wav"), 40)
    cases = set()
    for seed in range(6):
        reference = random_model(seed=seed)
        save_model(reference, model)
        middle = reference.network.threshold * float(
            np.median(seconds_of(model, path)["error_ratio"])
        )
        network = reference.network.model_copy(update={"threshold": middle})
        save_model(random_model(seed=seed).model_copy(update={"network": network}), model)
        for second in seconds_of(model, path):
            ratio, scores = second["error_ratio"], second["scores"][:3]
            lead = np.diff(np.sort(scores))[-1]
            to_threshold = abs(ratio - 1) / max(ratio, 1)
            case = (bool(scores.argmax() == LABELS.index("other")), bool(ratio > 1))
            cases.add(case)
            expected = {
                (False, False): min(lead, to_threshold),
                (False, True): to_threshold,
                (True, False): lead,
                (True, True): max(lead, to_threshold),
            }
            assert second["margin"] == pytest.approx(expected[case], abs=1e-5)
    assert len(cases) == 4


@pytest.mark.parametrize("format", ["csv", "audacity", "raven"])
def test_own_classes_reach_every_format_as_text(model, format):
    save_model(reference := eight_classes(), model)
    record(Path("card/a.wav"), 20)
    result = run_json("classify", model, "card")
    assert list(result["counts"]) == list(reference.classes.names)
    assert result["counts"]["=1+1;x"] > 0
    for row in result["rows"]:
        scores = {name: row[f"score_{name}"] for name in reference.classes.names}
        assert row["label"] == max(scores, key=scores.get)
    printed = run("classify", model, "card", "--format", format).stdout
    assert not re.search(r"[,\t]\"?=", printed)
    Path("card/a.txt").write_bytes(printed.rstrip().rpartition("\n")[0].encode())
    found = load_labelled([Path("card")], classes=reference.classes).recordings
    assert [item.label for item in found] == [row["label"] for row in result["rows"][:-1]]
