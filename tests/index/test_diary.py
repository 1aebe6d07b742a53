"""`report --diary`, mostly on three hives of which one is raised in its last days, to 9 June."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date

import pytest

import hivetone
from hivetone.errors import InputError
from hivetone.formats.states import Notice, State, Verdict
from hivetone.season.dates import day_number
from hivetone.season.diary import DiaryEntry, Finding, finding_of, read_diary
from hivetone.season.overview import judged_hives, overview_of
from hivetone.season.scoring import cases_of
from tests.support.commands import run, run_json
from tests.support.diaries import Diary

HEADER = "date,hive,event,note\n"


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    path = tmp_path_factory.mktemp("diary") / "log.csv"
    for name in ("Hive 1", "Hive 2", "Hive 3"):
        spring = Diary().days(15, drones=0.01).days(45, drones=0.1)
        spring.days(10, drones=0.4 if name == "Hive 2" else 0.1).write(path, name, name)
    return path


@pytest.fixture(scope="module")
def hives(log):
    return judged_hives(log)


@pytest.fixture
def diary(tmp_path):
    def write(text, header=HEADER):
        (tmp_path / "diary.csv").write_text(header + text, encoding="utf-8")
        return tmp_path / "diary.csv"

    return write


@pytest.mark.parametrize(
    ("finding", "texts"),
    {
        Finding.NO_CELLS: [
            *("Looked, no cells", "no_cells", "INSPECTION", "checked - no swarm cells", "no QCs"),
            *("queen cells: none", "inspected, 0 cells", "looked for queen cells, none", "ok"),
            *("didn't find cells", "no sign of swarming", "inspection|queen cups only"),
            *("inspection|look for queen cells next week", "inspection|many drone cells"),
            *("|no queen cells", "queen cells|none", "inspection|may swarm"),
            *("no-cells", "didn\u2019t see any cells", "neither cups nor cells", "no cups/cells"),
            *("inspection|eggs in cells", "inspection|capped honey cells", "visit|no cells"),
            *("queen cells not present", "cells \u2013 none"),
        ],
        Finding.QUEEN_CELLS: [
            *("Queen cells", "queen_cells", "swarm cells!", "3 QC", "no eggs, two queen cells"),
            *("inspection|5 queen cells on frame 4", "queencells", "no swarm but cells"),
            *("checked for cells, found 3", "queen cells found on 14 May", "queen cells no eggs"),
            *("looked for cells|found 3", "inspection|3 cells so will split", "3qc"),
            *("inspection|cups with eggs", "queen cells found will split"),
        ],
        Finding.SWARM: [
            "Swarmed",
            "swarm",
            "swarm caught",
            "swarmed no queen",
            "swarmed, cells left|no queen",
        ],
        Finding.OTHER: [
            *("fed", "artificial swarm", "swarm control", "split|because of queen cells"),
            *("swarmed?", "did not swarm", "checked battery", "weight check"),
            *("not inspected", "did not look", "too cold to inspect", "inspection due"),
        ],
    }.items(),
)
def test_events_as_people_type_them(finding, texts):
    assert [text for text in texts if finding_of(*text.split("|")) != finding] == []


@pytest.mark.parametrize(
    "dates",
    [
        ("2026-05-04", "2026/5/14 16:30"),
        ("4.5.2026", "14.05.26"),
        ("04/05/2026", "14/05/2026"),
        ("5/4/26", "5/14/26"),
        ("4 May", "May 14th, 2026"),
        ("4.5.", "14/5"),
        ("46146", "Thu 14-May-26"),
    ],
)
def test_dates_as_people_type_them(diary, dates):
    path = diary("".join(f"{day};A;fed\n\n" for day in dates), "My bees\nDate;Colony;Event\n")
    assert [entry.date for entry in read_diary(path, 2026)] == [date(2026, 5, 4), date(2026, 5, 14)]


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ("04/05/2026,Hive 1,swarm", "row 2.*the day or the month"),
        ("May,Hive 1,swarm", "row 2: the date is 'May'"),
        (",Hive 1,swarm", "row 2: the date is ''"),
        ("2026-05-04,,swarm", "row 2 names no hive"),
    ],
)
def test_what_cannot_be_read_for_certain_is_named(hives, diary, row, said):
    with pytest.raises(InputError, match=said):
        overview_of(hives, diary=diary(row))


def test_hives_as_people_name_them(hives, diary):
    names = ("hive 1", "2", "HIVE#03", "1 & 2", "all", "Hive 33")
    overview = overview_of(hives, diary=diary("".join(f"2026-05-01,{n},ok\n" for n in names)))
    lines = {hive.name: [entry.line for entry in hive.entries] for hive in overview.hives}
    assert lines == {"Hive 1": [2, 5, 6], "Hive 2": [3, 5, 6], "Hive 3": [4, 6]}
    (note,) = overview.notes
    assert "row 7" in note and "Did you mean 'Hive 3'" in note


@pytest.mark.parametrize(
    ("rows", "until"),
    [
        ("2026-06-03,2,no cells", date(2026, 6, 10)),
        ("2026-06-11,2,no cells", date(2026, 6, 18)),
        ("2026-06-02,2,no cells", None),
        ("2026-06-08,1,no cells", None),
        ("2026-06-08,2,fed", None),
        ("2026-06-08,2,queen cells\n2026-06-06,2,no cells", None),
        ("2026-06-08,2,queen cells\n2026-06-08,2,inspection", None),
    ],
)
def test_looking_quiets_a_card_for_a_week(hives, diary, rows, until):
    (raised,) = (hive for hive in overview_of(hives, diary=diary(rows)).hives if "2" in hive.name)
    assert (raised.season.now.state, raised.season.now.day) == (State.RAISED, 20_613)
    assert (raised.quiet_until, raised.needs_action) == (until, not until)
    assert ("Look for queen cells" in raised.advice) == (not until)


def test_looking_quiets_neither_a_battery_nor_a_later_fall(hives, diary):
    def card(state, notices, looked):
        last = replace(hives[0].days[-1], state=state, notices=notices)
        hive = replace(hives[0], days=[*hives[0].days[:-1], last])
        return overview_of([hive], diary=diary(f"{looked},all,no cells")).hives[0]

    flat = card(State.RAISED, Notice.RAISED | Notice.LOW_BATTERY, "2026-06-08")
    assert flat.quiet_until and flat.needs_action and flat.advice.endswith("the battery.")
    assert card(State.FLIGHT_FELL, Notice.FLIGHT_FELL, "2026-06-09").quiet_until
    assert not card(State.FLIGHT_FELL, Notice.FLIGHT_FELL, "2026-06-08").quiet_until


def scored(raised=(), fell=(), **found):
    """Score a hive that flies on days 0 to 99 of 1970, with advice and findings on given days."""
    days = [
        Verdict(
            day,
            State.NORMAL,
            flying=True,
            notices=Notice(Notice.RAISED * (day in raised) | Notice.FLIGHT_FELL * (day in fell)),
        )
        for day in range(100)
    ]
    entries = [
        DiaryEntry(
            date.fromordinal(date(1970, 1, 1).toordinal() + day), "", "", "", Finding(name), 0
        )
        for name, on_days in found.items()
        for day in on_days
    ]
    cases = cases_of("", days, sorted(entries, key=lambda entry: entry.date))
    return [(case.mark, day_number(case.date), case.days_of_warning) for case in cases]


def test_the_advice_is_scored():
    spell = range(30, 40)
    assert scored(spell, no_cells=[31], queen_cells=[38, 45], swarm=[50]) == [("hit", 38, 8)]
    assert scored(spell, swarm=[60]) == [("hit", 60, 30)]
    assert scored(spell, swarm=[61], no_cells=[46]) == [
        ("false_alarm", 30, None),
        ("miss", 61, None),
    ]
    assert scored(spell, no_cells=[29, 47]) == [("unchecked", 30, None)]
    assert scored([*spell, 44, 45], no_cells=[35, 45]) == [("false_alarm", 30, None)]
    assert scored(spell, queen_cells=[29], no_cells=[36]) == [("miss", 29, None)]
    assert scored(fell=range(53, 70), swarm=[50], no_cells=[60]) == [("miss", 50, None)]
    assert scored(fell=range(53, 70), no_cells=[60]) == [("false_alarm", 53, None)]
    assert scored(swarm=[10, 200]) == [("miss", 10, None), ("unheard", 200, None)]


def test_the_command_scores_marks_and_keeps_to_its_dates(log, diary, tmp_path):
    path = diary("2026-04-05,1,swarm\n2026-05-20,3,swarm\n2026-06-08,2,queen cells,<b>two</b>")
    command = ("report", log, "-o", tmp_path / "page.html", "--diary", path)
    result = run_json(*command, "--from", "2026-05-01")
    warning = (date(2026, 6, 8) - date.fromisoformat(result["hives"][0]["since"])).days
    score = result["diary"]
    assert (score["hits"], score["misses"], score["days_of_warning"]) == (1, 1, [warning])
    assert {hive["days"][0]["date"] for hive in result["hives"]} == {"2026-05-01"}
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "Hits: 1. Misses: 1." in page and "<b>two" not in page and str(tmp_path) not in page

    said = run(*command, "--to", "25.5.2026").stdout
    assert "Hive 2, 2026-05-25: Normal" in said and "Hits: 0. Misses: 1." in said
    for wrong in (("--from", "2027-01-01"), ("--to", "2025-01-01"), ("--to", "4/5/2026")):
        assert "date" in run(*command, *wrong, status=2).stderr


def test_entries_are_appended_at_once_and_stay_text(diary, tmp_path):
    path = diary("14/05/2026;A;fed", "Date;Hive;Event\n")
    with ThreadPoolExecutor(4) as pool:
        list(
            pool.map(
                lambda n: hivetone.add_to_diary(path, date(2026, 6, n), "=A", "ok"), range(1, 9)
            )
        )
    hivetone.add_to_diary(str(path), date(2026, 7, 1), "B", "inspection", "two queen cells")
    first, *added, last = read_diary(path)
    assert (first.date, last.finding) == (date(2026, 5, 14), Finding.QUEEN_CELLS)
    assert [(each.date.day, each.hive) for each in added] == [(day, "=A") for day in range(1, 9)]
    assert ";=A" not in path.read_text()
    hivetone.add_to_diary(tmp_path / "new.csv", date(2026, 7, 1), "B", "swarm", "at noon")
    assert (tmp_path / "new.csv").read_text() == f"{HEADER}2026-07-01,B,swarm,at noon\n"
