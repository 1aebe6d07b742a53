"""Seasons in which the core's own MQTT client talks to a real Mosquitto."""

from datetime import datetime
from itertools import count, pairwise

import pytest

from hivetone.formats.fields import RECORD_FIELDS
from hivetone.formats.headlines import STATE_NAMES
from hivetone.formats.records import RecordKind, TimeQuality
from hivetone.formats.settings import Settings
from hivetone.formats.uplinks import EXPIRE_AFTER_S, UPLOAD_LIMIT_MS
from hivetone.hardware.battery import battery_life, mean_drains
from hivetone.season.logs import log_frame
from hivetone.season.simulation import Change, Hours, Visit
from hivetone.simulator.calls import Restart
from tests.support.brokers import PASSWORD, USER
from tests.support.uplinks import (
    BEES,
    CONNACK,
    RISING,
    Breaking,
    Gathering,
    Peer,
    Relay,
    Reversing,
    around,
    network_to,
    online,
)

SENSOR = "020000000001"


def run(mqtt, broker, days, events=(), sound=BEES, surroundings=None, **options):
    network = network_to(broker.port)
    surroundings = surroundings or online()
    return mqtt.run(days, sound, events, network=network, surroundings=surroundings, **options)


def sequences(broker):
    return [each["sequence"] for each in broker.payloads("/record")]


def listened(season):
    return {each.sequence for each in season.stored if each.kind == RecordKind.LISTENED}


def upload_times(broker):
    return [datetime.fromisoformat(each["time_utc"]) for each in broker.payloads("/state")]


def test_each_record_arrives_once_in_order_with_the_columns_of_a_pulled_log(mqtt, broker):
    faulty = Hours(0.5, 0.01, level_db=-40.37, tilt_db=-0.5, fault=0.02, faults=0b10100)
    settings = Settings(hive="Linde", utc_offset_min=-210)
    season = run(mqtt, broker, 3, sound=faulty, settings=settings, battery_mv=3900)
    records = broker.payloads("/record")
    assert [each["sequence"] for each in records] == list(range(len(records)))
    assert listened(season) <= set(sequences(broker))
    for published, stored in zip(records, season.stored, strict=False):
        (row,) = log_frame([stored], "Linde", SENSOR).to_dicts()
        row["time_utc"] = f"{row['time_utc']:%Y-%m-%dT%H:%M:%SZ}"
        assert list(published)[:25] == list(row)[:25]
        assert list(published)[2:] == [each.column for each in RECORD_FIELDS]
        for name, value in published.items():
            assert value == pytest.approx(row.get(name), abs=0.011)
    assert season.usage.radio_while_listening == season.usage.flash_while_listening == 0


def test_nothing_is_lost_while_the_broker_is_stopped_or_the_sensor_is_reset(mqtt, broker):
    events = [
        Change(1.5, action=lambda _: broker.stop()),
        Change(2.2, restart=Restart.BUTTON),
        Change(4.1, action=lambda _: broker.start()),
        Change(5.2, restart=Restart.CRASH),
    ]
    season = run(mqtt, broker, 7, events)
    assert sequences(broker) == list(range(len(sequences(broker))))
    assert listened(season) <= set(sequences(broker))
    state = broker.payloads("/state")[-1]
    bursts = [each for each in season.stored if each.kind == RecordKind.LISTENED]
    totals = [sum(each.counts[label] for each in bursts) for label in range(3)]
    assert [state[f"total_{name}_s"] for name in ("worker", "drone", "other")] == totals


def test_a_record_that_was_not_acknowledged_comes_again_under_its_number(mqtt, broker):
    cuts = count(0, 5)
    breaking = online(connect=lambda *to: Breaking(*to, next(cuts)))
    healed = around(12, connect=online().connect)
    season = run(mqtt, broker, 14, [healed], surroundings=breaking)
    first = {}
    for record in broker.payloads("/record"):
        assert first.setdefault(record["sequence"], record) == record
    assert list(first) == list(range(len(first)))
    assert len(sequences(broker)) > len(first) and listened(season) <= set(first)


def test_acknowledgements_may_come_in_any_order_and_cover_no_other_record(mqtt):
    sent = []
    forgetful = online(connect=lambda *_: Reversing(sent, unanswered=5))
    healed = around(1.5, connect=lambda *_: Reversing(sent))
    season = mqtt.run(3, BEES, [healed], network=network_to(1), surroundings=forgetful)
    assert listened(season) <= set(sent)
    assert sent.count(4) == sent.count(max(sent)) == 1 and sent.count(5) > 2


@pytest.mark.parametrize(
    ("allowed", "records_arrive"),
    [((), False), (("hivetone/+/state", "homeassistant/#"), False), (("hivetone/#",), True)],
)
def test_what_the_access_list_denies_is_not_counted_as_sent(mqtt, broker, allowed, records_arrive):
    broker.allow_only(*allowed)
    early = []
    events = [
        Change(2, action=lambda _: early.extend(sequences(broker))),
        Change(2.01, action=lambda _: broker.allow_only("#")),
    ]
    network = network_to(broker.login_port, broker_user=USER, broker_password=PASSWORD)
    season = mqtt.run(3, BEES, events, network=network, surroundings=online())
    assert bool(early) == records_arrive
    assert sequences(broker) == list(range(len(sequences(broker))))
    assert listened(season) <= set(sequences(broker))


@pytest.mark.parametrize("refusal", [b"\x20\x02\x00\x01", b"\x20\x03\x00\x84\x00", b""])
def test_a_broker_that_refuses_version_5_gets_3_1_1(mqtt, broker, refusal):
    old = online(
        connect=lambda *to: Relay(*to, lambda level, data: refusal if level == 5 else data)
    )
    season = run(mqtt, broker, 2, surroundings=old)
    assert listened(season) <= set(sequences(broker))


def test_a_brokers_limit_on_unanswered_messages_is_kept(mqtt, broker):
    properties = b"\x24\x01\x27\0\0\x40\0\x1f\0\x02hi\x21\0\x02\x1f\0\x90" + bytes(0x90)
    connack = b"\x20\xa6\x01\0\0\xa2\x01" + properties
    relays = []

    def connect(*to):
        relays.append(Relay(*to, lambda *_: connack))
        return relays[-1]

    season = run(mqtt, broker, 1, surroundings=online(connect=connect))
    assert listened(season) <= set(sequences(broker))
    assert max(each.most_unanswered for each in relays) == 2


@pytest.mark.parametrize("round_trip_ms", [900, 2500])
def test_a_long_backlog_goes_in_parts_that_each_keep_the_time_limit(mqtt, broker, round_trip_ms):
    usages = []
    notes = [Change(day, action=lambda board: usages.append(board.usage())) for day in (21, 22)]
    slow = online(in_range=False, round_trip_ms=round_trip_ms, connect=Gathering)
    events = [around(20, in_range=True), *notes, around(22, round_trip_ms=20)]
    season = run(mqtt, broker, 24, events, surroundings=slow)
    assert list(dict.fromkeys(sequences(broker))) == list(range(max(sequences(broker)) + 1))
    assert listened(season) <= set(sequences(broker))
    assert UPLOAD_LIMIT_MS < usages[1].radio_ms - usages[0].radio_ms <= 3 * (UPLOAD_LIMIT_MS + 10)


def test_uploads_keep_their_local_hours_and_set_a_drifting_clock(mqtt, broker):
    swap = Change(3.05, restart=Restart.BUTTON)
    season = run(mqtt, broker, 6, [swap], settings=Settings(utc_offset_min=120), fast_ppm=30_000)
    hours = [each.hour + each.minute / 60 for each in upload_times(broker) if each.day >= 5]
    assert hours == pytest.approx([6.12, 12.12, 18.12] * 2, abs=0.15)
    assert {each.time_quality for each in season.stored} == {TimeQuality.GOOD}


@pytest.mark.parametrize("epoch_ms", [None, 0])
def test_a_time_server_that_is_missing_or_has_no_time_changes_nothing(mqtt, broker, epoch_ms):
    season = run(mqtt, broker, 2, surroundings=online(epoch_ms=epoch_ms))
    assert listened(season) <= set(sequences(broker))
    assert {each.year for each in upload_times(broker)} == {2026}


@pytest.mark.parametrize(
    "settings",
    [Settings(), Settings(always_on=True, interval_min=240), Settings(burst_s=59, interval_min=1)],
)
def test_entities_outlast_a_healthy_sensors_gaps_even_if_one_upload_is_missed(
    mqtt, broker, settings
):
    season = run(mqtt, broker, 4, settings=settings, fast_ppm=-35_000)
    times = upload_times(broker)
    assert len(times) >= 10 and season.usage.radio_while_listening == 0
    assert (
        max((b - a).total_seconds() for a, b in zip(times, times[2:], strict=False))
        < EXPIRE_AFTER_S
    )


def test_entities_are_retained_and_read_keys_that_the_state_has(mqtt, broker):
    season = run(mqtt, broker, 25, sound=RISING, battery_mv=3905)
    states, configs = broker.payloads("/state"), broker.retained()
    assert len({each["unique_id"] for each in configs.values()}) == len(configs) == 9
    for topic, config in configs.items():
        assert topic.startswith("homeassistant/") and topic.endswith("/config")
        assert config["state_topic"] == f"hivetone/{SENSOR}/state"
        assert config["expire_after"] >= EXPIRE_AFTER_S
        key = config["value_template"].partition("value_json.")[2].partition(" ")[0]
        assert key in states[0] or "last_heard" in topic
    options = configs[f"homeassistant/sensor/hivetone_{SENSOR}/state/config"]["options"]
    assert options == [*STATE_NAMES.values(), "Check the model"]
    assert (states[0]["date"], states[0]["index_percent"]) == (None, None)
    assert [b["state"] for a, b in pairwise(states) if a["state"] != b["state"]] == [
        "normal",
        "season_begun",
        "normal",
        "raised",
    ]
    last = states[-1]
    assert (last["alert"], last["date"], last["battery_v"]) == (True, "2026-04-24", 3.905)
    assert last["index_percent"] == pytest.approx(100 * 0.25 / 0.75, abs=3) and season.verdict.alert


@pytest.mark.parametrize("name", ['Öl "Süd" #1/+ \\ {{ x }} 🐝', '"' * 47, "\x01" * 47])
def test_a_name_stays_text_and_out_of_topics(mqtt, broker, name):
    run(mqtt, broker, 0.1, settings=Settings(hive=name))
    messages = broker.read()
    assert {topic.split("/")[-1] for topic, _ in messages} == {"config", "state", "record"}
    for topic, payload in messages:
        assert payload.get("hive", payload.get("device", {}).get("name")) == name
        assert set(topic) <= set("abcdefghijklmnopqrstuvwxyz0123456789_/")


def test_dates_are_right_around_a_leap_day_and_a_new_year(mqtt, broker):
    for start in ("2028-02-28", "2028-12-30", "2100-02-27"):
        start = datetime.fromisoformat(f"{start}T00:00Z")
        known = len(broker.payloads("/record"))
        season = run(mqtt, broker, 3, start=start, surroundings=online(epoch_ms=None))
        published = broker.payloads("/record")[known:]
        times = [datetime.fromisoformat(each["time_utc"]).timestamp() for each in published]
        assert len(times) > 72 and times == [each.time_s for each in season.stored[: len(times)]]


@pytest.mark.parametrize(
    "outage",
    [
        {"in_range": False},
        {"join_ms": 60_000},
        {"connect": lambda *_: Peer()},
        {"connect": lambda *_: Peer(CONNACK)},
        {"connect": lambda *_: Peer(CONNACK + b"\x40\x02\x77\x77" * 300)},
        {"connect": lambda *_: Peer(b"HTTP/1.1 400 Bad Request\r\n")},
    ],
)
def test_a_month_without_a_network_loses_nothing_and_costs_little(mqtt, broker, outage):
    charges = []
    back = around(30, **{name: getattr(online(), name) for name in outage})
    weigh = Change(30, action=lambda board: charges.append(board.usage().radio_ms))
    season = run(mqtt, broker, 32, [weigh, back], surroundings=online(**outage))
    assert len(listened(season)) >= 32 * 24 - 1 and listened(season) <= set(sequences(broker))
    assert sequences(broker) == list(range(len(sequences(broker))))
    hardware = mqtt.project.hardware
    radio_mah_a_day = charges[0] / 3_600_000 * hardware.radio_ma / 30
    life = battery_life(hardware)
    others = sum(each.mah_per_day for each in life.drains if each.key != "radio")
    assert life.capacity_mah / (others + radio_mah_a_day) >= 0.9 * life.days


def test_the_battery_estimate_agrees_with_the_simulation(mqtt, broker):
    season = run(mqtt, broker, 20)
    drains = mean_drains(mqtt.project.hardware, 20, flying_share=1)
    assert 20 * sum(each.mah_per_day for each in drains) == pytest.approx(season.charge_mah, 0.05)
    radio_mah = season.usage.radio_ms / 3_600_000 * mqtt.project.hardware.radio_ma / 20
    [drain] = [each for each in drains if each.key == "radio"]
    assert drain.mah_per_day == pytest.approx(radio_mah, rel=0.25)


def test_a_sensor_that_is_not_set_up_leaves_the_radio_off_and_sends_its_log_later(mqtt, broker):
    used = []
    events = [
        Change(2, action=lambda board: used.append(board.usage().radio_ms)),
        Visit(2.01, network=network_to(broker.port)),
    ]
    season = mqtt.run(3, BEES, events, surroundings=online())
    assert used == [0] and listened(season) <= set(sequences(broker))


def test_the_radio_stays_off_on_a_low_battery_and_after_a_brown_out(mqtt, broker):
    events = [
        Change(1, {"battery_mv": 3300}),
        Change(2, {"battery_mv": 3450}),
        Change(3, {"battery_mv": 4000}),
        Change(5, restart=Restart.BROWN_OUT),
    ]
    season = run(mqtt, broker, 9, events, battery_mv=3900)
    assert {each.day - 1 for each in upload_times(broker)} == {0, 3, 4, 7, 8}
    assert len(listened(season)) >= 7 * 24 - 1


def test_a_radio_that_resets_the_chip_is_not_tried_again_at_once(mqtt):
    tries = []

    def crash_at_each_try(board):
        until_ms = board.now_ms + 86_400_000
        while board.now_ms < until_ms:
            before = board.usage().radio_ms
            board.run(board.now_ms + (2000 if board.state.awake else 60_000))
            if board.usage().radio_ms > before and board.state.awake:
                tries.append(board.now_ms)
                board.reset()

    events = [Change(0, action=crash_at_each_try)]
    stalled = online(connect=lambda *_: Peer(), join_ms=60_000)
    mqtt.run(1.1, BEES, events, network=network_to(1), surroundings=stalled)
    assert 1 <= len(tries) <= 4
