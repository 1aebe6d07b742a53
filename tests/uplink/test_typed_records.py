"""A model's own classes and the user's values, from the sensor to the CSV and to MQTT."""

from pathlib import Path

import pytest

from hivetone.formats.records import FIRST_VALUE_SLOT, Name, RecordKind
from hivetone.formats.settings import Settings
from hivetone.formats.states import Notice
from hivetone.link.connection import connect
from hivetone.link.networks import store_network
from hivetone.model.classes import STANDARD
from hivetone.model.file import save_model
from hivetone.season.logs import log_frame
from hivetone.season.simulation import Apiary, Change, Hours, Visit, decided_sources
from hivetone.simulator.calls import Restart
from hivetone.simulator.program import NativeProgram
from tests.support.commands import run
from tests.support.models import random_model
from tests.support.projects import build_sanitized, make_project
from tests.support.uplinks import around, network_to, online
from tests.support.visits import HOUR_S, configure, pull, rows

OWN = ["wasp", "fly", "rain", "mower", "hornet"]
HORNETS = Hours(0.3, 0.01, own=0.6)
USER = {"sim/hvt_virtual_user.c": Path(__file__).with_name("user_values.c").read_bytes()}


@pytest.fixture(scope="module")
def apiary(tmp_path_factory):
    model = random_model(classes=STANDARD.with_own(OWN))
    project = make_project(tmp_path_factory.mktemp("own"), model, uplink="mqtt")
    return Apiary(project, lambda sources: build_sanitized({**sources, **USER}))


def test_own_classes_are_counted_within_other_and_named_once_a_day(apiary):
    reset = Change(14.55 / 24, restart=Restart.CRASH)
    stored = apiary.run(2, HORNETS, [reset], settings=Settings(steady=True)).stored
    bursts = log_frame(stored, "", "").filter(kind="listened")
    assert bursts["hornet_s"].sum() == pytest.approx(0.6 * 3600, rel=0.05)
    assert (bursts["hornet_s"] <= bursts["other_s"]).all()
    assert {bursts[f"{name}_s"].sum() for name in OWN[:-1]} == {0}
    names = [each.body(Name).name for each in stored if each.kind == RecordKind.NAME]
    assert names.count("hornet") == 2
    assert [each.clock_s for each in stored] == sorted(each.clock_s for each in stored)


def test_a_count_that_would_overflow_goes_on_in_the_next_record(apiary):
    long = Settings(from_hour=0, until_hour=1, burst_s=600, interval_min=30, steady=True)
    stored = apiary.run(0.04, Hours(0, 0, own=1), settings=long).stored
    assert [each.own_counts[4] for each in stored if each.is_burst] == [255, 255, 90]


def test_names_and_values_reach_the_broker_days_after_they_were_logged(apiary, broker):
    outage = [around(0.6, in_range=False), around(2.4, in_range=True)]
    season = apiary.run(3, HORNETS, outage, surroundings=online(), network=network_to(broker.port))
    stored = {each.sequence: each for each in season.stored}
    published = broker.payloads("/record")
    bursts = [each for each in published if each["kind"] in ("listened", "control")]
    assert len(bursts) == sum(each.is_burst for each in season.stored) > 60
    assert all(each["hornet_s"] == stored[each["sequence"]].own_counts[4] for each in bursts)
    values = [each["values"] for each in published if "temperature" in each.get("values", {})]
    assert [each["temperature"] for each in values] == [
        -each["worker_s"] - 0.125 for each in bursts
    ]
    assert values[0]['d "quoted"'] == values[0]["twenty-six bytes of a name"] == 2147483.647
    state, configs = broker.payloads("/state")[-1], broker.retained().values()
    keys = {each["name"]: each["value_template"].split(".")[1][:-3] for each in configs}
    assert state["notices"] == "" and state[keys["Hornets heard yesterday"]] > 500
    assert state[keys["wakes"]] == 1 and {'d "quoted"', "temperature"} <= keys.keys()
    assert not any("quoted" in each["value_template"] for each in configs)
    # At night, values go with the signs of life, and not with every wake.
    at_night = [each for each in published if each.get("values") == {"wakes": 1}]
    assert 15 < len(at_night) < 33


def test_the_sensor_tells_of_hornets_that_recur_and_of_no_other_class(apiary, tmp_path):
    assert apiary.run(3.1, HORNETS).verdict.notices == Notice.HORNETS
    model = random_model(classes=STANDARD.with_own(["hornet", "hornets"]))
    assert Apiary(make_project(tmp_path, model)).run(3.1, HORNETS).verdict.hornet_s == 0


@pytest.fixture(scope="module")
def rewritten(tmp_path_factory):
    """Three days, each with other code of the user's, and a class that has a capital."""
    model = random_model(classes=STANDARD.with_own(["Hornet"]))
    code = {"sim/hvt_virtual_user.c": Path(__file__).with_name("changing_values.c").read_bytes()}
    project = make_project(tmp_path_factory.mktemp("rewritten"), model)
    apiary = Apiary(project, lambda sources: build_sanitized({**sources, **code}))
    return apiary.run(3.1, HORNETS, [Visit(1, reset=True), Visit(2, reset=True)])


def test_the_sensor_knows_hornets_in_any_letter_case_as_the_report_does(rewritten):
    assert rewritten.verdict.notices == Notice.HORNETS


def test_a_value_keeps_the_place_by_which_home_assistant_knows_it(rewritten):
    names = [each.body(Name) for each in rewritten.stored if each.kind == RecordKind.NAME]
    places = {(each.name, each.slot - FIRST_VALUE_SLOT) for each in names if each.name != "Hornet"}
    assert places == {
        *{"temperature": 0, "humidity": 1, "weight": 2, "T+": 3, "T-": 4, "c": 5}.items(),
        *{"d": 0, "e": 2}.items(),
    }


def test_values_whose_names_differ_only_in_signs_get_a_column_each(rewritten):
    last = log_frame(rewritten.stored, "", "").filter(kind="values").row(-1, named=True)
    assert (last["t"], last["t_5"]) == (ord("+"), ord("-"))


def test_an_earlier_models_counts_keep_their_names(bench, apiary, broker, tmp_path):
    line = bench.plug(
        apiary.project.folder,
        program=NativeProgram(
            [build_sanitized({**decided_sources(apiary.project.folder), **USER})]
        ),
        sound=HORNETS,
    )
    configure(
        line,
        "--steady",
    )
    with connect(line.url) as connection:
        store_network(connection, network_to(broker.port))
    bench.sleep(13.4 * HOUR_S)
    save_model(random_model(seed=1, classes=STANDARD.with_own(["bumblebee"])), tmp_path / "b.json")
    run("sensor", "model", tmp_path / "b.json", "-p", line.url)
    bench.sleep(0.5 * HOUR_S)
    line.board.surroundings.in_range = True
    configure(line, "--upload")
    pull(line, tmp_path / "log.csv")
    published = [each for each in broker.payloads("/record") if each["kind"] == "listened"]
    for bursts in (published, rows(tmp_path / "log.csv")):
        heard = [
            [name for name in ("hornet_s", "bumblebee_s") if each.get(name)] for each in bursts
        ]
        assert heard == [["hornet_s"]] * 3 + [["bumblebee_s"]] * 3
