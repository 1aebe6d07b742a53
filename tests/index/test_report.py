import re

import pytest

from hivetone.formats.records import Event, Record, RecordKind, TimeQuality
from hivetone.season.logs import add_to_log, log_frame
from hivetone.season.summary import summarise
from tests.support.browser import chromium
from tests.support.commands import run, run_json
from tests.support.diaries import Diary

HOSTILE = '<script>alert("x")</script> $a_{ ' + "W" * 14


@pytest.fixture(scope="module")
def apiary(tmp_path_factory):
    folder = tmp_path_factory.mktemp("apiary")
    log, page = folder / "log.csv", folder / "page.html"
    Diary(battery_mv=3500).days(30).write(log, HOSTILE, "a")
    Diary().days(24, drones=0.1).days(6, drones=0.3).write(log, "Roof", "b")
    broken = Diary().days(10).skip(3).days(1, events=Event.BROWN_OUT).dead(16)
    broken.write(log, "Garden", "c")
    return run_json("report", log, log, "-o", page), page


def test_the_hives_that_need_a_visit_come_first(apiary):
    raised, broken, normal = apiary[0]["hives"]
    assert (raised["hive"], raised["state"], raised["alert"]) == ("Roof", "raised", True)
    assert "queen cells" in raised["advice"]
    assert (broken["state"], broken["since"]) == ("check_microphone", "2026-04-15")
    assert broken["index"] is None and broken["gaps"] == [["2026-04-11", "2026-04-13"]]
    assert (normal["state"], normal["battery_mv"]) == ("low_battery", 3500)
    assert [day["bee_s"] for day in normal["days"]] == [720] * 30


def test_the_page_says_it_in_words_and_needs_nothing_else(apiary):
    page = apiary[1].read_text(encoding="utf-8").replace("\u00a0", " ")
    for words in (
        "Look for queen cells",
        "Charge or change the battery",
        "No listening: 11 Apr to 13 Apr",
        "The supply dipped: 14 Apr",
        "a dead signal: 15 Apr to 30 Apr",
        "has not been validated",
    ):
        assert words in page
    assert "Simulated" not in page and "<script" not in page
    assert all(re.match("data:|#", link) for link in re.findall(r'(?:src|href)="([^"]*)', page))


def test_the_page_fits_a_phone(apiary, tmp_path):
    with chromium(tmp_path) as browser:
        phone = {"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": True}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
        browser.get(apiary[1].as_uri())
        assert browser.execute_script("return document.documentElement.scrollWidth") == 360
        widths = browser.execute_script("return [...document.images].map(i => i.naturalWidth)")
        assert len(widths) == 10 and all(widths)
        cards = browser.find_elements("css selector", ".state")
        assert "Drone activity raised" in cards[0].text and cards[0].rect["y"] < 200
        assert HOSTILE in cards[2].text
        assert browser.get_log("browser") == []


@pytest.mark.parametrize(
    ("rows", "state"),
    [
        ("2026-05-01 15:00,800,10,90", "learning"),
        ("2026-05-01 15:00,0,0,0", "too_little_data"),
        (
            "1970-01-01 00:00,800,10,90\n2026-05-01 15:00,800,10,90\n2105-01-01 15:00,900,0,0",
            "learning",
        ),
    ],
)
def test_four_columns_are_enough(tmp_path, rows, state):
    (tmp_path / "log.csv").write_text(f"time_utc,worker_s,drone_s,other_s\n{rows}\n")
    (hive,) = run_json("report", tmp_path / "log.csv", "-o", tmp_path / "page.html")["hives"]
    assert (hive["hive"], hive["state"], hive["battery_mv"]) == ("Unnamed hive", state, None)


def test_a_sensor_that_has_not_listened_yet_has_too_little_data(tmp_path):
    set_clock = Record(kind=RecordKind.CLOCK_SET, sequence=1, time_s=1_800_000_000)
    add_to_log(tmp_path / "log.csv", log_frame([set_clock], "Roof", "a"))
    said = run("report", tmp_path / "log.csv", "-o", tmp_path / "page.html").stdout
    assert "Roof, 2027-01-15: Too little data" in said


def test_a_pull_at_noon_does_not_hide_yesterdays_state():
    (hive,) = summarise(Diary().days(11).frame()[:-23])
    assert hive.now == hive.days[-2] and hive.now.state.name == "NORMAL"
    (hive,) = summarise(Diary().days(10).dead(1).frame()[:-23])
    assert hive.now.state.name == "CHECK_MICROPHONE"


def test_sensors_in_turn_are_one_season_and_sensors_together_are_two():
    first, second = Diary().days(5).frame(sensor="b"), Diary().skip(5).days(5).frame()
    assert [(each.name, len(each.days)) for each in summarise(second.vstack(first))] == [
        ("Orchard", 10)
    ]
    together = summarise(Diary().days(5).frame().vstack(first))
    assert [each.name for each in together] == ["Orchard (a)", "Orchard (b)"]


def test_records_from_before_the_clock_was_set_are_counted_apart():
    early = log_frame([Record(time_s=900, time_quality=TimeQuality.LOST)], "Orchard", "a")
    (hive,) = summarise(early.vstack(Diary().days(2).frame()))
    assert (hive.undated, len(hive.days)) == (1, 2)


def test_bad_input_is_refused_and_nothing_is_overwritten(tmp_path):
    log, page = Diary().days(1).write(tmp_path / "log.csv"), tmp_path / "page.html"
    before = log.read_bytes()
    assert "exists" in run("report", log, "-o", log, status=2).stderr
    assert "no file" in run("report", tmp_path / "none.csv", "-o", page, status=2).stderr
    add_to_log(tmp_path / "empty.csv", Diary().frame())
    assert "no records" in run("report", tmp_path / "empty.csv", "-o", page, status=2).stderr
    assert log.read_bytes() == before and not page.exists()
