"""Each screen in Chromium, at a phone's width, against simulated sensors."""

import csv
import time
from datetime import date, timedelta
from functools import partial

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By

import hivetone
from hivetone.audio.start_times import start_time
from hivetone.audio.synthesis.day import write_hive_day
from hivetone.model.file import load_model
from hivetone.training.tapped_audio import MORNING_HOURS
from tests.support.diaries import Diary
from tests.support.flashing import install_pio, plug_in
from tests.support.recordings import encode, sound


def rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="class")
def tried(user, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        plug_in(patch)
        scratch = tmp_path_factory.mktemp("trying")
        patch.setattr("tempfile.tempdir", str(scratch))
        patch.setattr("hivetone.app.trial.write_hive_day", partial(write_hive_day, seconds=150))
        with hivetone.serve_app(scratch / "bees") as app:
            user.open(app.url)
            user.presses("Try it")
            user.presses("Cancel")
            user.presses("Start")
            user.sees("Look here first")
            yield app
            user.open("about:blank")
    assert list(app.folder.iterdir()) == list(scratch.glob("hivetone-try-*")) == []


class TestTryingIt:
    def test_the_diary_takes_two_clicks_and_quiets_the_card(self, user, tried):
        user.open(f"{tried.url}/try/")
        user.checks_layout()
        assert user.driver.find_element(By.CSS_SELECTOR, ".state strong").text.endswith("orchard")
        user.presses("Simulated orchard")
        user.presses("Looked, no cells")
        user.sees(f"You looked on {date.today()}")
        assert user.driver.find_elements(By.CSS_SELECTOR, ".chart canvas")
        user.checks_layout()
        user.presses("Back to my own hives")
        user.sees("No hives yet")

    def test_settings_reach_the_sensor_and_no_password_comes_back(self, user, tried):
        user.open(f"{tried.url}/try/sensors/")
        user.presses("Settings")
        user.types("The hive", "<b>Łąka</b>")
        user.types("until", 9)
        user.keys(Keys.ENTER)
        user.sees("are not hours of one day")
        user.types("until", 17)
        user.keys(Keys.ENTER)
        user.sees("Saving the settings: done")
        user.types("Network", "Barn")
        user.types("Its password", "open sesame")
        user.types("Broker", "127.0.0.1")
        user.presses("Save and try it")
        user.sees("Network: Barn")
        assert "sesame" not in user.driver.page_source + user.driver.current_url
        user.checks_layout()
        user.presses("Forget")
        user.sees("Network: none")
        user.presses("Sensors")
        user.sees("<b>Łąka</b>")
        user.sees("From 13:00 to 17:00")

    def test_the_level_is_live_survives_a_reload_and_can_be_cancelled(self, user, tried):
        user.open(f"{tried.url}/try/sensors/")
        user.presses("Watch the microphone")
        user.sees("the bar should move")
        user.driver.refresh()
        user.sees("the bar should move")
        user.checks_layout()
        user.presses("Cancel")
        user.sees("Cancelled.")

    def test_the_keyboard_stays_in_its_card_and_on_no_other_button(self, user, tried):
        user.open(f"{tried.url}/try/sensors/")
        second = "(//button[. = 'Watch the microphone'])[2]"
        user.driver.find_element(By.XPATH, second).send_keys(Keys.ENTER)
        user.sees("the bar should move")
        assert user.focus == ["Practice hive 2", ""]
        user.until(lambda: user.keys(Keys.TAB) or user.focus == ["Practice hive 2", "Cancel"])
        user.keys(Keys.ENTER)
        user.until(lambda: user.driver.find_elements(By.XPATH, second))
        assert user.focus == ["Practice hive 2", ""]

    def test_a_new_sensor_from_parts_to_mounting(self, user, tried):
        user.open(f"{tried.url}/try/new/")
        user.checks_layout()
        user.presses("Next: parts")
        user.presses("By Wi-Fi")
        user.presses("Next: wiring")
        user.sees("D3 (GPIO5)")
        user.checks_layout()
        user.presses("Next: flash")
        user.sees("No real drone has confirmed")
        user.presses("Flash this board")
        user.sees("on the board: done")
        user.presses("Next: test")
        user.presses("Self-test")
        user.sees("Self-test: done")
        user.sees("Microphone: passed")
        user.presses("Next: mount")
        user.sees("A sensor without a name")
        user.types("The hive", "Pear tree")
        user.keys(Keys.ENTER)
        user.sees("Saving the settings: done")
        user.sees("Pear tree")
        user.checks_layout()

    def test_teaching_from_taps_to_the_model_on_each_sensor(self, user, tried):
        (folder,) = tried.folder.parent.glob("hivetone-try-*")
        # A phone stamps its videos in UTC, and the app has no field for a time zone.
        film = folder / "recordings/IMG_0001.mp4"
        encode(film, "aac", sound(3), tags={"creation_time": "2026-05-10T13:00:00Z"})
        assert start_time(film).utcoffset() == timedelta(0)
        user.open(f"{tried.url}/try/teach/")
        user.sees("between {} and {} o".format(*MORNING_HOURS))
        user.presses("Train")
        user.sees("All its figures")
        user.checks_layout()
        user.presses("Find doubtful clips")
        user.presses("Review the clips")
        user.sees("Each answer is saved")
        user.driver.switch_to.frame(0)
        user.sees("Hz")
        user.until(lambda: user.presses("Worker") or list(folder.glob("reviews/*/labels.csv")))
        user.driver.switch_to.default_content()
        user.presses("back to Teach")
        user.presses("Send the newest model")
        user.sees("Each sensor gets the newest model")
        user.presses("Sensors")
        chosen = load_model(folder / "models/chosen.json").id
        user.until(lambda: user.text.count(chosen) == 2)


@pytest.fixture
def own(tmp_path, monkeypatch, user):
    """The app on a folder of the user's, with nothing plugged in."""
    install_pio(tmp_path, monkeypatch)
    with hivetone.serve_app(tmp_path / "bees") as app:
        yield app
        user.open("about:blank")


def test_a_sensor_is_pulled_when_plugged_in_and_unplugging_loses_no_taps(
    user, own, project, tmp_path, monkeypatch
):
    user.open(f"{own.url}/sensors/")
    user.sees("No sensor is plugged in")
    heard = encode(tmp_path / "hum.flac", "flac", sound(5))
    with hivetone.simulate(project, audio=heard) as sensor:
        hivetone.configure(sensor.url, hive="Orchard")
        plug_in(monkeypatch, sensor.url)
        user.sees("Reading the sensor: done")
        assert set(hivetone.read_log(own.folder / "log.csv")["hive"]) == {"Orchard"}
        user.presses("Teach")
        user.presses("Record through this sensor")
        user.until(lambda: user.driver.find_elements(By.CSS_SELECTOR, "progress[value]"))
        time.sleep(1)
        user.keys(Keys.SPACE)
        user.sees("Noted at")
        time.sleep(2)
    plug_in(monkeypatch)
    user.until(lambda: (own.folder / "recordings/taps.csv").exists())
    (tap,) = rows(own.folder / "recordings/taps.csv")
    assert tap["label"] == "drone" and (own.folder / "recordings" / tap["file"]).is_file()
    user.until(lambda: "No sensor is plugged in" in user.text)


def test_taps_on_a_video_are_saved_at_the_videos_time(user, own, tmp_path):
    film = encode(tmp_path / "VID_20270514_150000.mp4", "aac", sound(6), video=True)
    user.open(f"{own.url}/teach/")
    user.types("Or use a phone", film)
    user.presses("Open the video")
    user.sees("0 taps saved")
    user.until(lambda: user.driver.execute_script("return video.readyState"))
    user.driver.execute_script("video.currentTime = 2.5")
    user.presses("Drone")
    user.sees("1 tap saved")
    user.driver.execute_script("video.currentTime = 1.25")
    user.presses("Drone")
    user.sees("2 taps saved")
    user.checks_layout()
    user.presses("0:01 \N{MULTIPLICATION SIGN}")
    user.sees("1 tap saved")
    assert user.driver.switch_to.active_element.text == "Drone"
    (tap,) = rows(own.folder / "recordings/taps.csv")
    assert (tap["file"], float(tap["tap_s"])) == (film.name, 2.5)


def test_a_log_that_a_command_writes_shows_and_the_diary_is_the_reports(user, own):
    user.open(own.url)
    user.sees("No hives yet")
    name = "A/B & <i>c</i>?"
    Diary().days(10).write(own.folder / "log.csv", hive=name)
    user.presses(name)
    user.types("Note", "=two frames")
    user.presses("Queen cells")
    user.sees("queen cells: =two frames")
    page = own.folder / "season.html"
    result = hivetone.report(own.folder / "log.csv", page, diary=own.folder / "diary.csv")
    assert [entry.finding for entry in result.overview.hives[0].entries] == ["queen_cells"]
