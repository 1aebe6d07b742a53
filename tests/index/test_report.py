import html
import json
import re

import pytest
from selenium.webdriver import ActionChains

from hivetone.formats.records import Event, Name, Record, RecordKind, TimeQuality, Wingbeats
from hivetone.season.logs import add_to_log, log_frame
from hivetone.season.summary import summarise
from tests.support.browser import chromium
from tests.support.commands import run, run_json
from tests.support.diaries import FIRST_DAY, Diary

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
        "since&nbsp;15 Apr",
        "No listening: 11 Apr to 13 Apr",
        "The supply dipped: 14 Apr",
        "a dead signal: 15 Apr to 30 Apr",
        "has not been validated",
    ):
        assert words in page
    assert "Simulated" not in page and "<script>alert" not in page
    assert all(re.match("data:|#", link) for link in re.findall(r'(?:src|href)="([^"]*)', page))


def test_the_page_in_a_browser(apiary, tmp_path):
    def emulate(width, scheme):
        device = {"width": width, "height": 740, "deviceScaleFactor": 1, "mobile": width < 400}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", device)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        browser.get(apiary[1].as_uri())
        chart = browser.find_element("css selector", ".chart")
        browser.execute_script("arguments[0].scrollIntoView()", chart)
        return chart.find_element("css selector", ".u-over"), chart.find_element(
            "tag name", "output"
        )

    def brightness():
        colour = browser.execute_script("return getComputedStyle(document.body).backgroundColor")
        return int(re.search(r"\d+", colour)[0])

    with chromium(tmp_path) as browser:
        plot, reading = emulate(1100, "light")
        ActionChains(browser, 0).move_to_element_with_offset(plot, 5, 0).perform()
        assert re.fullmatch(r"16 Apr: drones 10 %, usual 10 % · .+", reading.text)
        assert brightness() == 255

        plot, reading = emulate(360, "dark")
        box = browser.execute_script("return arguments[0].getBoundingClientRect()", plot)
        finger = {"x": box["x"] + box["width"] * 30 / 31, "y": box["y"] + 30}
        for kind, points in (("touchStart", [finger]), ("touchEnd", [])):
            browser.execute_cdp_cmd(
                "Input.dispatchTouchEvent", {"type": kind, "touchPoints": points}
            )
        assert reading.text.startswith("30 Apr: raised 30 %") and brightness() < 40
        assert browser.execute_script("return document.documentElement.scrollWidth") == 360
        cards = browser.find_elements("css selector", ".state")
        assert cards[0].text.startswith("Roof\nDrone activity raised") and cards[0].rect["y"] < 200
        assert cards[2].text.startswith(HOSTILE)
        assert len(browser.find_elements("tag name", "canvas")) == 13
        assert browser.get_log("browser") == []


def charts_of(diary, folder):
    """Return each chart's data by its title, the newest year's first, and the whole page."""
    run("report", diary.write(folder / "log.csv"), "-o", folder / "page.html")
    page, charts = (folder / "page.html").read_text(encoding="utf-8"), {}
    for chart in map(json.loads, map(html.unescape, re.findall("data-chart='([^']*)", page))):
        charts.setdefault(chart["title"], []).append(chart)
    return charts, page


def test_one_wild_day_flattens_nothing_and_is_in_the_table(tmp_path):
    charts, page = charts_of(
        Diary().days(20, drones=0.1).days(1, drones=0.9).days(9, 0.1), tmp_path
    )
    (chart,) = charts["Drone seconds per 100 bee seconds"]
    assert 10 < chart["limits"][1] < 12
    assert re.search("<tr><th>21\u00a0Apr<td>[^<]+<td>90.0<td>", page)


@pytest.mark.parametrize(("skipped", "starts"), [(60, [275, 60]), (250, [456, 250])])
def test_each_beekeeping_year_has_its_own_charts(tmp_path, skipped, starts):
    """Bees that fly in June have their winter at New Year, and those of December on 1 July."""
    diary = Diary().skip(skipped).days(40).skip(325).days(10)
    found = charts_of(diary, tmp_path)[0]["Minutes heard"]
    assert [chart["first_day"] - FIRST_DAY for chart in found] == starts


def test_a_week_of_mornings_shows_the_models_mistakes(tmp_path):
    diary = Diary().days(9)
    for day in range(9):
        time_s, counts = (FIRST_DAY + day) * 86_400 + 10 * 3600, (18, 2, 10) if day else (6, 14, 10)
        diary.records.append(Record(kind=RecordKind.CONTROL, time_s=time_s, counts=counts))
    (chart,) = charts_of(diary, tmp_path)[0]["Drone seconds per 100 bee seconds"]
    assert chart["series"][-1]["values"] == [None, None, 30, 25, 22, 20, 18.6, 10, 10]


def test_mornings_are_drawn_against_afternoons_and_hornets_are_counted(tmp_path):
    diary = Diary().days(3, own_counts=(2, 0, 0, 0, 0))
    morning, afternoon = [0] * 23, [0] * 23
    morning[16], afternoon[16], afternoon[12] = 10, 30, 10
    for hour, kind, body in (
        (8, RecordKind.NAME, Name(0, "<i>Hornet")),
        (10, RecordKind.WINGBEATS, Wingbeats(228 * 16, 60, 1, tuple(morning))),
        (15, RecordKind.WINGBEATS, Wingbeats(228 * 16, 60, 1, tuple(afternoon))),
    ):
        record = Record(kind=kind, sequence=900 + hour, time_s=FIRST_DAY * 86_400 + hour * 3600)
        diary.records.append(record.with_body(body))
    charts, page = charts_of(diary, tmp_path)
    (chart,) = charts["Share of flights by wingbeat, in Hz"]
    shares = {each["label"]: (each["values"][12], each["values"][16]) for each in chart["series"]}
    assert shares == {"afternoon": (25, 75), "morning": (0, 100)}
    assert chart["labels"][round(chart["marks"][0][0])] == "228"
    assert charts["Seconds called <i>Hornet"][0]["series"][0]["values"] == [48] * 3
    assert "<i>Hornet" not in page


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
    add_to_log(tmp_path / "log.csv", log_frame([set_clock], "Shed", "b"))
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
