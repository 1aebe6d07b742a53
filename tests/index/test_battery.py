import subprocess
import sys

import numpy as np
import pytest

from hivetone.codegen.project import generate
from hivetone.formats.settings import Settings
from hivetone.hardware.battery import mean_drains
from hivetone.season.battery import battery_life
from hivetone.season.simulation import Apiary, Hours, Visit
from tests.support.commands import run, run_json


def test_the_defaults_last_from_april_to_october():
    life = run_json("battery")
    assert life == battery_life().to_json()
    assert life["days"] >= 214 > run_json("battery", "--steady")["days"]
    assert life["days"] * life["mah_per_day"] == pytest.approx(2000)
    assert sum(life["drains"].values()) == pytest.approx(life["mah_per_day"])
    assert {"boots", "start_up", "self_discharge"} <= life["drains"].keys()
    assert life["largest_drain"] == "listening"


def test_a_devkit_lasts_weeks_at_best_because_of_its_sleep_current():
    said = run("battery", "--board", "esp32-devkitc", "--mic", "inmp441").stdout
    assert "(3 weeks)" in said or "(2 weeks)" in said
    assert "largest drain is the board's sleep current of 3.8 mA" in said


def test_always_on_is_the_awake_currents_all_day():
    life = run_json("battery", "--always-on", "--capacity-mah", 1000)
    assert life["mah_per_day"] == pytest.approx(24 * (22 + 0.6) + 1)


@pytest.mark.parametrize(
    "settings",
    [
        Settings(),
        Settings(steady=True),
        Settings(burst_s=10, interval_min=45, from_hour=14, until_hour=16),
        Settings(burst_s=30, interval_min=7, off_hours_interval_min=100),
    ],
)
def test_the_estimate_is_what_the_simulation_adds_up(project, settings):
    apiary = Apiary(project)
    by_day = Hours(np.tile([0] * 7 + [0.5] * 13 + [0] * 4, 40), 0)
    season = apiary.run(40, by_day, [Visit(2), Visit(20)], settings=settings)
    drains = mean_drains(apiary.project.hardware, 40, settings, flying_share=1)
    drawn = sum(drain.mah_per_day for drain in drains)
    assert 40 * drawn == pytest.approx(season.charge_mah, rel=0.05)


def test_a_projects_wiring_counts(project, tmp_path):
    wiring = {"mic": "inmp441", "pins": {"power": None}, "battery_sense": True}
    generate(project / "model.json", tmp_path / "wired", **wiring)
    life = run_json("battery", "--project", tmp_path / "wired")
    assert life["largest_drain"] == "microphone_asleep"
    assert life["drains"]["battery_sense"] == pytest.approx(24 * 3.7 / 440)


@pytest.mark.parametrize("uplink", ["mqtt", "bthome"])
def test_an_uplink_adds_its_radio(uplink):
    plain, result = battery_life(), run_json("battery", "--uplink", uplink)
    assert 214 <= result["days"] < plain.days
    assert 0.2 < result["drains"]["radio"] < 1


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--capacity-mah", "0"], "capacity"),
        (["--capacity-mah", "nan"], "capacity"),
        (["--board", "xiao-esp32c"], "Did you mean"),
        (["--hours", "18-12"], "hours of one day"),
        (["--burst", "600", "--interval", "5"], "shorter bursts (--burst)"),
        (["--project", "sensor", "--mic", "inmp441"], "its own board"),
    ],
)
def test_bad_options_are_refused(options, said):
    assert said in run("battery", *options, status=2).stderr


def test_it_loads_no_numpy():
    command = [sys.executable, "-X", "importtime", "-m", "hivetone", "battery"]
    assert "numpy" not in subprocess.run(command, capture_output=True, text=True, check=True).stderr
