"""Adverts, as read by bthome-ble, the parser that Home Assistant uses."""

import random
from itertools import pairwise

import pytest
from bluetooth_data_tools import parse_advertisement_data
from bthome_ble import BTHomeBluetoothDeviceData
from habluetooth import BluetoothServiceInfoBleak

from hivetone.formats.records import RecordKind
from hivetone.formats.settings import Settings
from hivetone.formats.states import State
from hivetone.formats.uplinks import BTHOME_CHECK_MODEL
from hivetone.hardware.battery import mean_drains
from hivetone.season.simulation import Change, Hours, Visit, battery_swap
from hivetone.simulator.calls import Restart
from hivetone.simulator.radio import Surroundings
from tests.support.uplinks import BEES, RISING, true_time

HOUR_MS = 3_600_000


class Receiver:
    def __init__(self):
        self.parser = BTHomeBluetoothDeviceData()

    def hear(self, advert):
        assert len(advert.data) <= 31 and len(advert.scan_response) <= 31
        assert advert.data.startswith(b"\x02\x01\x06")
        heard = parse_advertisement_data([advert.data, advert.scan_response])
        info = BluetoothServiceInfoBleak(
            *(heard.local_name, "02:00:00:00:00:03", -80, {}, heard.service_data, [], "local"),
            *(None, None, False, advert.now_ms / 1000, None),
        )
        update = self.parser.update(info)
        self.title = update.title
        values = {**update.entity_values, **update.binary_entity_values}
        return {key.key: value.native_value for key, value in values.items()}


def run(bthome, days, sound=BEES, events=(), **options):
    air = Surroundings()
    season = bthome.run(days, sound, events, surroundings=air, **options)
    assert season.usage.radio_while_listening == 0
    return season, air.adverts


def test_with_half_of_the_adverts_lost_it_stays_available_and_its_totals_are_right(bthome, caplog):
    season, adverts = run(bthome, 25, RISING, battery_mv=3905)
    bursts = [each for each in season.stored if each.kind == RecordKind.LISTENED]
    receiver, chance = Receiver(), random.Random(0)
    for advert in (each for each in adverts if chance.random() < 0.5):
        values = receiver.hear(advert)
        assert receiver.parser.sleepy_device
        now = true_time(advert.now_ms)
        assert abs((values["timestamp"] - now).total_seconds()) < 2
        logged = [each for each in bursts if each.time_s + 5 < now.timestamp()]
        assert values["count_2"] == sum(each.counts[0] for each in logged)
        assert values["count_3"] == sum(each.counts[1] for each in logged)
        assert values["generic"] == (values["count_1"] == State.RAISED)
    assert (values["generic"], values["voltage"]) == (True, 3.905)
    assert not [each for each in caplog.records if each.levelname == "WARNING"]
    assert max(b.now_ms - a.now_ms for a, b in pairwise(adverts)) < 1.25 * HOUR_MS


def test_totals_outlast_resets_and_a_log_that_has_wrapped(bthome):
    resets = [Change(20.3, restart=Restart.BUTTON), Change(20.6, restart=Restart.CRASH)]
    every_minute = Settings(always_on=True, interval_min=1)
    events = [*resets, *battery_swap(20.8, 0.01)]
    season, adverts = run(bthome, 21, Hours(1.0, 0.0), events, settings=every_minute)
    assert season.stored[0].sequence > 1000
    receiver = Receiver()
    heard = [(each.now_ms / 1000, receiver.hear(each)["count_2"]) for each in adverts]
    for (before_s, before), (after_s, after) in pairwise(heard):
        assert 0.98 * (after_s - before_s) - 180 <= after - before <= after_s - before_s
    assert heard[-1][1] > sum(each.counts[0] for each in season.stored)


def test_passers_by_learn_no_name_and_an_unknown_voltage_is_left_out(bthome):
    _, adverts = run(bthome, 0.1, settings=Settings(hive="Linde", apiary="Linde"))
    receiver = Receiver()
    assert "voltage" not in receiver.hear(adverts[-1])
    assert receiver.title == "hivetone 0003"
    assert not any(b"Linde" in each.data + each.scan_response for each in adverts)


@pytest.mark.parametrize(
    ("sound", "battery_mv", "number"),
    [(BEES, 3500, State.LOW_BATTERY), (Hours(0, 0, other_level_db=-30), 3900, BTHOME_CHECK_MODEL)],
)
def test_the_state_says_what_needs_action(bthome, sound, battery_mv, number):
    _, adverts = run(bthome, 3.5, sound, battery_mv=battery_mv)
    assert Receiver().hear(adverts[-1])["count_1"] == number


def test_nothing_is_sent_on_a_low_battery(bthome):
    events = [Change(1, {"battery_mv": 3300}), Change(2, {"battery_mv": 4000})]
    _, adverts = run(bthome, 2.9, events=events, battery_mv=3900)
    assert {each.now_ms // (24 * HOUR_MS) for each in adverts} == {0, 2}


def test_the_battery_estimate_agrees_with_the_simulation(bthome):
    season, adverts = run(bthome, 20, events=[Visit(2)])
    drains = mean_drains(bthome.project.hardware, 20, flying_share=1)
    assert 20 * sum(each.mah_per_day for each in drains) == pytest.approx(season.charge_mah, 0.05)
    assert len(adverts) == pytest.approx(20 * 24, rel=0.05)
