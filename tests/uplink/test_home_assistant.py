"""Discovery and the blueprint in a real Home Assistant.

It needs a newer Python than hivetone does, so these tests run only where
HIVETONE_TEST_HOME_ASSISTANT names one that has the packages `homeassistant`, `paho-mqtt` and
`aiohasupervisor`.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from hivetone.formats.settings import Settings
from hivetone.season.simulation import Change
from tests.support.needs import unavailable
from tests.support.uplinks import RISING, network_to, online

PYTHON = os.environ.get("HIVETONE_TEST_HOME_ASSISTANT")
HERE = Path(__file__).parent
BLUEPRINT = HERE.parents[1] / "docs" / "home-assistant-blueprint.yaml"
NAME = 'Linde "Süd" #1/+'
ALERT, HEARD = "binary_sensor.linde_sud_1_drone_activity_raised", "sensor.linde_sud_1_last_heard"
NOTICES = "sensor.linde_sud_1_notices"


@pytest.fixture(scope="module", autouse=True)
def installed():
    if not PYTHON:
        unavailable("HIVETONE_TEST_HOME_ASSISTANT does not name a Python that has Home Assistant")


class HomeAssistant:
    def __init__(self, folder, port, **inputs):
        (folder / "blueprints/automation").mkdir(parents=True)
        (folder / "configuration.yaml").touch()
        shutil.copy(BLUEPRINT, folder / "blueprints/automation/hivetone.yaml")
        inputs |= {"alert": ALERT, "heard": HEARD, "memory": "input_text.memory"}
        self._process = subprocess.Popen(
            [PYTHON, "-P", HERE / "home_assistant_main.py", folder, str(port), json.dumps(inputs)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def __enter__(self):
        self.order()
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.communicate()

    def order(self, **order):
        """Return the titles of all messages so far."""
        print(json.dumps(order), file=self._process.stdin, flush=True)
        answer = json.loads(self._process.stdout.readline())
        self.states = answer["states"]
        return [message["title"] for message in answer["messages"]]

    def hive(self):
        return {
            entity.partition("linde_sud_1_")[2]: state
            for entity, state in self.states.items()
            if "linde" in entity
        }


def test_entities_appear_and_a_rise_and_a_death_give_one_message_each(mqtt, broker, tmp_path):
    all_day = {"from_time": "00:00:00", "until_time": "00:00:00"}
    with HomeAssistant(tmp_path / "home", broker.port, notices=NOTICES, **all_day) as home:
        seen = []

        def look(_board):
            home.order(wait_s=5)
            seen.append(home.hive())
            home.order(hours=10)

        mqtt.run(
            25,
            RISING,
            [Change(day, action=look) for day in (0.1, 0.4, 24.1, 24.4, 24.9)],
            network=network_to(broker.port),
            surroundings=online(),
            settings=Settings(hive=NAME),
            battery_mv=3905,
        )
        _, early, *_, late = seen
        assert (early["state"], early["drone_index"]) == ("Learning", "unknown")
        state = broker.payloads("/state")[-1]
        assert late == {
            "state": "Drone activity raised",
            "drone_activity_raised": "on",
            "drone_index": str(state["index_percent"]),
            "workers_heard": str(state["total_worker_s"]),
            "drones_heard": str(state["total_drone_s"]),
            "no_bee_heard": str(state["total_other_s"]),
            "battery": "3.905",
            "notices": "raised",
            "last_heard": late["last_heard"],
        }
        raised, silent = f"{NAME}: drone activity raised", f"{NAME}: sensor silent"
        told = [f"{NAME}: drone season begun", raised]
        assert home.order(restart=True, wait_s=5) == told and home.hive() == late
        assert home.order(hours=13) == told and home.hive() == late
        assert home.order(hours=2) == [*told, silent]
        assert home.order(restart=True, wait_s=5) == home.order(hours=50) == [*told, silent]
        dead = dict.fromkeys(late, "unavailable") | {"last_heard": late["last_heard"]}
        assert home.hive() == dead


def test_the_blueprint_on_entities_that_stay_available_as_those_of_bthome_do(broker, tmp_path):
    raised, silent = "A hive: drone activity raised", "A hive: sensor silent"
    adverts = (f"1970-01-{day:02}T00:00:00+00:00" for day in range(2, 30))
    with HomeAssistant(tmp_path / "home", broker.port) as home:

        def advert(alert, hours):
            return home.order(states={ALERT: alert, HEARD: next(adverts)}, hours=hours)

        assert advert("off", 12) == advert("off", 12) == advert("off", 12) == []
        assert advert("on", 12) == advert("on", 12) == [raised]
        home.order(states={ALERT: "unavailable", HEARD: "unavailable"}, hours=1)
        assert advert("on", 12) == [raised]
        last = {entity: home.states[entity] for entity in (ALERT, HEARD)}
        assert home.order(restart=True, states=last, hours=11) == [raised]
        assert home.order(hours=12) == [raised, silent]
        assert home.order(restart=True, states=last, hours=48) == [raised, silent]
        assert advert("off", 1) == [raised, silent]
        home.order(states={ALERT: "unavailable"}, hours=1)
        assert advert("on", 48) == [raised, silent, raised, silent]


@pytest.mark.parametrize(
    ("calm", "news"),
    [
        ("none", ["season_begun", "season_begun low_battery hornets", "flight_fell model"]),
        ("1", ["5", "8", "10", "6", "11"]),
    ],
)
def test_each_notice_gives_one_message_by_either_uplink(broker, tmp_path, calm, news):
    titles = ["drone season begun", "low battery", "hornets", "flight fell", "check the model"]
    all_day = {"from_time": "00:00:00", "until_time": "00:00:00"}
    with HomeAssistant(tmp_path / "home", broker.port, notices=NOTICES, **all_day) as home:
        for each in [calm, *news]:
            for state in (each, "unavailable", each):
                said = home.order(states={NOTICES: state}, hours=1)
        assert said == [f"A hive: {title}" for title in titles]
        assert home.order(restart=True, states={NOTICES: news[-1]}, hours=1) == said
        home.order(states={NOTICES: calm}, hours=1)
        assert home.order(states={NOTICES: news[0]}, hours=1) == [*said, said[0]]


def test_a_message_waits_for_the_morning(broker, tmp_path):
    with HomeAssistant(tmp_path / "home", broker.port) as home:
        home.order(hours=16)
        assert home.order(states={ALERT: "on", HEARD: "2027-05-01T00:20:00+00:00"}, hours=6) == []
        assert home.order(hours=1) == ["A hive: drone activity raised"]
