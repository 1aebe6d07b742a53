"""`sensor pull` after rows were deleted, and after visits with a wrong computer clock."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hivetone.formats.records import ClockSet, Record, RecordKind, TimeQuality
from hivetone.season.simulation import Hours, decided_sources
from hivetone.season.times import corrected
from hivetone.simulator.program import NativeProgram
from tests.support.commands import run, run_json
from tests.support.logs import records_in, rows_in
from tests.support.projects import build_sanitized

HOUR_S, DAY_S, YEAR_S = 3600, 86_400, 365 * 86_400
START_S = 1_775_001_600


@pytest.fixture
def line(bench, project):
    program = NativeProgram([build_sanitized(decided_sources(project))])
    sound = Hours(0.5, 0.01)
    line = bench.plug(project, program=program, sound=sound, fast_ppm=10_000, battery_mv=3900)
    run("sensor", "configure", "-p", line.url, "--name", "Alder")
    return line


def visit(bench, line, file, after_days, wrong_s=0):
    line.board.change(plugged_in=False)
    bench.sleep(after_days * DAY_S)
    line.board.change(plugged_in=True)
    while not line.board.state.awake:
        bench.sleep(20)
    bench.start_s += wrong_s
    result = run_json("sensor", "pull", "-p", line.url, "-o", file)
    bench.start_s -= wrong_s
    return result


@pytest.mark.parametrize("deleted", [slice(1, 4), slice(30, 31), slice(50, 130), slice(-3, None)])
def test_deleted_rows_are_pulled_again(bench, line, tmp_path, deleted):
    file = tmp_path / "log.csv"
    for _ in range(4):
        visit(bench, line, file, 1)
    whole = file.read_text()
    lines = whole.splitlines(True)
    count = len(lines[deleted])
    del lines[deleted]
    file.write_text("".join(lines))
    assert visit(bench, line, file, 0)["new_records"] == count
    assert file.read_text() == whole


def test_a_pull_ends_with_the_hives_state_and_battery(bench, line, tmp_path):
    result = visit(bench, line, tmp_path / "log.csv", 1)
    assert (result["state"], result["battery_mv"]) == ("learning", 3900)
    last = run("sensor", "pull", "-p", line.url, "-o", tmp_path / "log.csv").stdout.splitlines()[-1]
    assert last.startswith("Alder: Learning.") and last.endswith("Battery: 3.90 V.")


@pytest.mark.parametrize(
    ("wrong_s", "wrong_visit"), [(6 * HOUR_S, 0), (-6 * HOUR_S, 1), (YEAR_S, 0)]
)
def test_later_visits_repair_what_a_wrong_clock_did(bench, line, tmp_path, wrong_s, wrong_visit):
    file = tmp_path / "log.csv"
    for number in range(3):
        visit(bench, line, file, 10, wrong_s * (number == wrong_visit))
    bursts = [each for each in records_in(file) if each.kind == RecordKind.LISTENED]
    assert max(abs(each.time_s - START_S - each.clock_s / 1.01) for each in bursts) < 600
    assert {each.time_quality for each in bursts} == {TimeQuality.CORRECTED}
    assert max(row["time_utc"] for row in rows_in(file)) < "2026-05-02"


def test_times_that_a_visit_puts_in_doubt_no_longer_look_corrected(bench, line, tmp_path):
    file = tmp_path / "log.csv"
    assert set(visit(bench, line, file, 10, 6 * HOUR_S)["times"]) == {"corrected"}
    visit(bench, line, file, 10)
    assert {row["time_quality"] for row in rows_in(file, "listened")} == {"doubtful"}


def test_rows_from_before_an_erasure_hide_no_deleted_row(bench, line, tmp_path):
    file = tmp_path / "log.csv"
    visit(bench, line, file, 5)
    line.board.erase()
    run("sensor", "configure", "-p", line.url, "--name", "Alder")
    for _ in range(2):
        visit(bench, line, file, 1)
    lines = file.read_text().splitlines(True)
    del lines[
        max(at for at, text in enumerate(lines) if ",clock_set," in text and at < len(lines) - 5)
        - 3
    ]
    file.write_text("".join(lines))
    assert visit(bench, line, file, 0)["new_records"] == 1


def gullible_log(gaps_days, errors_s, pace, resets=False):
    """Return the log of a sensor that believes every computer, and each record's true time."""
    records, true_times, true_s, boot, boot_s = [], [], START_S, 1, START_S
    drift, earlier = ClockSet(0, 35_000), None
    for days, error_s in zip([*gaps_days, 0], errors_s, strict=True):
        contact = Record(
            kind=RecordKind.CLOCK_SET,
            time_s=true_s + error_s,
            clock_s=round((true_s - boot_s) / pace),
            boot=boot,
        )
        if earlier and not resets:
            ppm = round(
                1e6 * (contact.time_s - earlier.time_s) / (contact.clock_s - earlier.clock_s)
            )
            drift = ClockSet(ppm - 10**6, 3000) if abs(ppm - 10**6) < 10**5 else drift
        records.append(earlier := contact.with_body(drift))
        true_times.append(true_s)
        for away_s in range(2 * HOUR_S, days * DAY_S, 2 * HOUR_S):
            own_s = round(away_s / pace)
            shown_s = contact.time_s + round(own_s * (1 + drift.slow_ppm / 1e6))
            sure = away_s * drift.uncertainty_ppm / 1e6 < 2 * HOUR_S
            quality = TimeQuality.GOOD if sure else TimeQuality.DOUBTFUL
            records.append(
                Record(
                    time_s=shown_s, clock_s=contact.clock_s + own_s, boot=boot, time_quality=quality
                )
            )
            true_times.append(true_s + away_s)
        true_s += days * DAY_S
        if resets:
            boot, boot_s = boot + 1, true_s - 3
    return [replace(each, sequence=number) for number, each in enumerate(records)], true_times


def errors_h(records, true_times):
    pairs = zip(corrected(records), true_times, strict=True)
    return [(abs(each.time_s - true_s) / HOUR_S, each.time_quality) for each, true_s in pairs]


@given(
    gaps=st.lists(st.integers(5, 21), min_size=2, max_size=6),
    wrong=st.integers(0, 6),
    error_s=st.sampled_from([6 * HOUR_S, -6 * HOUR_S, 12 * HOUR_S, -DAY_S, YEAR_S, -YEAR_S]),
    pace=st.floats(0.97, 1.03),
)
def test_one_wrong_visit_never_gives_a_wrong_time_that_looks_sure(gaps, wrong, error_s, pace):
    errors_s = [error_s * (number == wrong % (len(gaps) + 1)) for number in range(len(gaps) + 1)]
    found = errors_h(*gullible_log(gaps, errors_s, pace))
    assert all(error < 2.5 for error, quality in found if quality != TimeQuality.DOUBTFUL)
    if len(gaps) > 2 and errors_s[0] == errors_s[-1] == 0:
        assert max(error for error, _ in found) < 0.1


@pytest.mark.parametrize("error_s", [YEAR_S, -YEAR_S, -DAY_S])
def test_a_wrong_visit_is_outvoted_although_reset_is_pressed_at_each(error_s):
    found = errors_h(*gullible_log([14] * 4, [0, 0, error_s, 0, 0], 1.02, resets=True))
    assert max(error for error, _ in found) < 2.5


@pytest.mark.parametrize("error_s", [6 * HOUR_S, -6 * HOUR_S])
@pytest.mark.parametrize("wrong", range(4))
def test_with_reset_at_each_visit_hours_of_error_never_look_sure(wrong, error_s):
    errors_s = [error_s * (number == wrong) for number in range(5)]
    found = errors_h(*gullible_log([12, 5, 14, 10], errors_s, 1.018, resets=True))
    sure = (TimeQuality.GOOD, TimeQuality.CORRECTED)
    assert max(error for error, quality in found if quality in sure) < 2.5


def test_a_pull_looks_back_far_enough_to_outvote_a_visit_with_reset(bench, line, tmp_path):
    file = tmp_path / "log.csv"
    for wrong_s in (0, 4.5 * HOUR_S, 0, 0):
        line.board.change(plugged_in=False)
        bench.sleep(6 * DAY_S)
        line.reboot()
        result = visit(bench, line, file, 0, wrong_s)
    contacts = [each for each in records_in(file) if each.kind == RecordKind.CLOCK_SET]
    offsets_s = [(each.time_s - START_S + DAY_S / 2) % DAY_S - DAY_S / 2 for each in contacts]
    assert max(map(abs, offsets_s)) < 2 * HOUR_S
    assert result["bursts"] < result["new_records"]


def test_a_confirmed_time_outweighs_the_one_before():
    # Left to the vote, the first two visits would win: their pace is nearer to a perfect clock's.
    records, true_times = gullible_log([10, 10], [0, -6 * HOUR_S, 0], 1.025)
    assert max(error for error, _ in errors_h(records, true_times)) > 5
    records[-1] = records[-1].with_body(ClockSet(0, 3000, confirmed=True))
    assert max(error for error, _ in errors_h(records, true_times)) < 0.1


def test_a_change_of_pace_outvotes_nobody():
    first, _ = gullible_log([14] * 4, [0, 0, 0, 3 * HOUR_S, 6 * HOUR_S], 1.0)
    contacts = [each.time_s for each in first if each.kind == RecordKind.CLOCK_SET]
    assert [e.time_s for e in corrected(first) if e.kind == RecordKind.CLOCK_SET] == contacts
