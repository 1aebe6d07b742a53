"""`generate --uplink`, and `sensor configure` and `status` on a sensor with an uplink."""

import socket
import ssl

import pytest

from hivetone.cli import uplinks as uplink_options
from hivetone.device.uploading import read_uplink, upload_now
from hivetone.errors import HivetoneError
from hivetone.formats.messages import DumpSpan, Message, Run
from hivetone.formats.uplinks import UplinkKey, Wifi
from hivetone.link.connection import connect
from hivetone.link.networks import network_changes, read_ca_certificate, store_network
from hivetone.link.storage import get_value, put_value
from hivetone.simulator.calls import Call, Partition
from hivetone.simulator.program import simulator_sources
from hivetone.simulator.server import simulate
from tests.support.brokers import HOST, PASSWORD, USER, Authority, free_port
from tests.support.commands import run, run_json
from tests.support.uplinks import Peer, Relay

WIFI_PASSWORD = " w1fi $ecret, ü "


@pytest.fixture(autouse=True)
def passwords(monkeypatch):
    monkeypatch.setenv("HIVETONE_WIFI_PASSWORD", WIFI_PASSWORD)
    monkeypatch.setenv("HIVETONE_BROKER_PASSWORD", PASSWORD)
    monkeypatch.delenv("HIVETONE_BROKER_USER", raising=False)


def configure(line, *options, status=0):
    return run("sensor", "configure", "-p", line.url, *options, status=status).output


def outcome(line, broker, *options):
    """Set the network up, and return what both commands say of the upload."""
    configure(line, "--wifi", "Apiary", "--broker", broker, *options, "--no-upload")
    with connect(line.url) as connection:
        tried = upload_now(connection)
    assert run_json("sensor", "status", "-p", line.url)["uplink"]["outcome"] == tried.outcome
    return tried.outcome


def test_a_project_holds_only_its_own_uplink_and_remembers_it(project_with, tmp_path):
    model, folder = project_with("none") / "model.json", tmp_path / "sensor"

    def names(*options):
        result = run_json("generate", model, "-o", folder, *options)
        files = " ".join([*map(str, folder.rglob("*.[ch]")), *simulator_sources(folder)])
        files = files.replace(str(folder), "")
        return result["uplink"], {word for word in ("mqtt", "bthome", "radio") if word in files}

    assert names() == ("none", set())
    assert names("--uplink", "MQTT") == names() == ("mqtt", {"mqtt", "radio"})
    assert names("--uplink", "bthome") == ("bthome", {"bthome", "radio"})
    assert "radio" in str(run_json("battery", "--project", folder)["drains"])
    assert names("--uplink", "none") == ("none", set())


def test_configure_tries_the_upload_and_no_secret_ever_comes_back(plug, broker):
    line, replies = plug(), []
    line.board.surroundings.wifi = Wifi("Äpiary", WIFI_PASSWORD)
    line.to_host.damage = lambda data: replies.append(data) or data
    address = f"mqtt://{HOST}:{broker.login_port}"
    options = ("--wifi", "Äpiary", "--broker", address, "--broker-user", USER)
    said = configure(line, *options, "--name", "Linde", "--discovery-prefix", "ha/bees/")
    assert f"MQTT to {address} over Äpiary: It was sent." in said
    assert broker.payloads("/state")[0]["hive"] == "Linde"
    assert {topic[:8] for topic in broker.retained()} == {"ha/bees/"}
    said += configure(line, "--upload", "--json") + run("sensor", "status", "-p", line.url).output
    with connect(line.url) as connection:
        for key in range(140):
            if key < UplinkKey.WIFI:
                get_value(connection, key)
            else:
                with pytest.raises(HivetoneError):
                    get_value(connection, key)
    everything = said.encode() + b"".join(replies) + str(broker.read()).encode()
    assert "Äpiary".encode() in b"".join(replies)
    assert not [word for word in (b"w1fi", b"br0ker", USER.encode()) if word in everything]
    assert line.board.usage().radio_while_listening == 0


def test_status_says_why_the_upload_failed_also_after_a_reset(plug, broker, monkeypatch):
    line = plug()
    around, address = line.board.surroundings, f"mqtt://{HOST}:{broker.login_port}"
    assert "not set up" in configure(line, "--upload", status=1)
    around.in_range = False
    assert outcome(line, address) == "no_network"
    around.in_range, around.wifi = True, Wifi("Apiary", "another password")
    assert outcome(line, address) == "wrong_wifi_password"
    line.reboot()
    assert "FAILED. Wrong Wi-Fi password" in run("sensor", "status", "-p", line.url).output
    around.wifi = None
    assert outcome(line, f"{HOST}:{free_port()}") == "no_broker"
    assert outcome(line, address) == "wrong_login"
    assert outcome(line, address, "--broker-user", USER) == "done"
    monkeypatch.setenv("HIVETONE_BROKER_PASSWORD", "wrong")
    assert outcome(line, address, "--broker-user", USER) == "wrong_login"
    around.connect = lambda *_: Peer(b"\x20\x02\x00\x03")
    assert outcome(line, address, "--broker-user", "") == "broker_refused"

    def unknown(*_):
        raise socket.gaierror

    around.connect = unknown
    assert outcome(line, address) == "unknown_host"
    line.board.change(battery_mv=3300)
    assert outcome(line, address) == "low_battery"


def test_a_reset_keeps_the_time_of_the_last_advert(plug, bench):
    line = plug("bthome")
    configure(line, "--upload")
    bench.sleep(5)
    with connect(line.url) as connection:
        last = upload_now(connection)
    line.reboot()
    with connect(line.url) as connection:
        assert read_uplink(connection) == last


def test_tls_needs_a_certificate_from_the_right_authority(
    plug, start_broker, tmp_path, monkeypatch
):
    ours, line = Authority(), plug()
    broker = start_broker(ours.issue())
    right, wrong = tmp_path / "ours.pem", tmp_path / "theirs.pem"
    right.write_bytes(b"".join([*(Authority(f"Other {i}").pem for i in range(6)), ours.pem]))
    wrong.write_bytes(Authority().pem)

    def over_tls(port, *options):
        return outcome(line, f"mqtts://{HOST}:{port}", "--broker-user", USER, *options)

    assert over_tls(broker.tls_port) == "bad_certificate"
    assert over_tls(broker.tls_port, "--broker-ca", wrong) == "bad_certificate"
    for flawed in (ours.issue("127.0.0.2"), ours.issue(days_left=-1)):
        assert over_tls(start_broker(flawed).tls_port, "--broker-ca", right) == "bad_certificate"
    assert over_tls(broker.login_port, "--broker-ca", right) == "tls_failed"
    assert not broker.read()
    assert over_tls(broker.tls_port, "--broker-ca", right) == "done"

    with connect(line.url) as connection:
        put_value(connection, UplinkKey.CA_CERTIFICATE, wrong.read_bytes())
    assert "not set up" in configure(line, "--upload", status=1)

    monkeypatch.setenv("SSL_CERT_FILE", str(right))  # now it is a public authority
    assert over_tls(broker.tls_port) == "done"
    assert over_tls(broker.tls_port, "--broker-ca", wrong) == "bad_certificate"
    assert len(broker.payloads("/state")) == 2


def test_a_stored_password_does_not_follow_a_new_address(plug):
    line, sent = plug(), []
    peer = Peer()
    peer.sendall = sent.append
    line.board.surroundings.connect = lambda *_: peer
    outcome(line, f"mqtts://{HOST}", "--broker-user", USER)
    assert PASSWORD.encode() in sent.pop()
    for address in (f"mqtt://{HOST}", "mqtts://127.0.0.2"):
        assert "again (--broker-user)" in configure(line, "--broker", address, status=2)
    outcome(line, f"mqtt://{HOST}", "--broker-user", "")
    assert b"MQTT" in sent[0] and PASSWORD.encode() not in b"".join(sent)


@pytest.mark.parametrize("port", ["", ":1883"])
def test_a_password_goes_to_a_bare_host_only_over_tls(plug, port):
    line, endpoints = plug(), []

    def without_tls(endpoint, _):
        endpoints.append((endpoint.port, endpoint.tls))
        raise ssl.SSLError

    line.board.surroundings.connect = without_tls
    options = ("--wifi", "Apiary", "--broker", HOST + port, "--broker-user", USER)
    assert "begin its address with mqtt://" in configure(line, *options, status=1)
    assert endpoints == [(1883 if port else 8883, True)]


def test_a_denied_message_fails_the_upload_and_an_old_broker_is_named(plug, broker):
    line, address = plug(), f"mqtt://{HOST}:{broker.login_port}"
    broker.allow_only("homeassistant/#")
    options = ("--wifi", "Apiary", "--broker", address, "--broker-user", USER)
    said = configure(line, *options, status=1)
    assert "refused a message" in said and "Records waiting" in said
    broker.allow_only("#")
    assert "It was sent" in configure(line, "--upload")
    line.board.surroundings.connect = lambda *to: Relay(
        *to, lambda level, data: b"" if level == 5 else data
    )
    assert "only MQTT 3.1.1" in configure(line, "--upload")


@pytest.mark.parametrize("uplink", ["mqtt", "none"])
def test_forgetting_the_network_leaves_no_password_in_the_flash(plug, uplink):
    line = plug(uplink)
    secrets = (WIFI_PASSWORD.encode(), PASSWORD.encode())
    login = {"broker": HOST, "broker_user": USER, "broker_password": PASSWORD}
    with connect(line.url) as connection:
        store_network(connection, network_changes(wifi="A", wifi_password=WIFI_PASSWORD, **login))
    for name in "abc":
        configure(line, "--name", name)
    assert all(secret in line.board.program.call(Call.READ_SETTINGS) for secret in secrets)
    line.board.load(Partition.CORE_DUMP, bytes(40_000) + secrets[0])

    def dumped():
        with connect(line.url) as connection:
            return connection.request(Message.READ_CORE_DUMP, DumpSpan(40_000, 64).pack())

    assert secrets[0] in dumped()
    assert "erased" in configure(line, "--forget-network")
    assert dumped() == b"\xff" * 64
    assert not any(secret in line.board.program.call(Call.READ_SETTINGS) for secret in secrets)
    assert run_json("sensor", "status", "-p", line.url)["settings"]["hive"] == "c"


def test_passwords_are_asked_for_without_an_echo(plug, broker, monkeypatch):
    line = plug()
    line.board.surroundings.wifi = Wifi("Apiary", "typed at the prompt")
    monkeypatch.delenv("HIVETONE_WIFI_PASSWORD")
    options = ("--wifi", "Apiary", "--broker", f"{HOST}:{broker.port}")
    assert "Set HIVETONE_WIFI_PASSWORD" in configure(line, *options, status=2)
    monkeypatch.setattr(uplink_options, "_has_terminal", lambda: True)
    result = run("sensor", "configure", "-p", line.url, *options, input="typed at the prompt\n")
    assert "It was sent" in result.output and "typed" not in result.output


def test_a_job_for_the_microphone_switches_the_radio_off(plug, bench):
    line = plug(plugged_in=False)
    line.board.surroundings.join_ms = 10_000
    configure(line, "--wifi", "Apiary", "--broker", f"{HOST}:{free_port()}", "--no-upload")
    with connect(line.url) as connection:
        connection.request(Message.UPLINK, Run(1).pack())
        bench.sleep(1)
        connection.request(Message.METER, Run(1).pack())
        bench.sleep(1)
    usage = line.board.usage()
    assert 900 < usage.radio_ms < 1100 and usage.radio_while_listening == 0


def test_a_scheduled_upload_gives_way_to_a_host_and_is_made_up_for(plug, bench, broker):
    line = plug(plugged_in=False)
    line.board.surroundings.join_ms = 10_000
    configure(line, "--wifi", "Apiary", "--broker", f"{HOST}:{broker.port}", "--no-upload")
    while line.board.usage().radio_ms == 0:
        bench.sleep(1)
    with connect(line.url) as connection:
        before_ms = line.board.usage().radio_ms
        bench.sleep(1)
        assert read_uplink(connection).outcome == "not_tried"
        assert line.board.usage().radio_ms == before_ms
    bench.sleep(120)
    assert len(broker.payloads("/state")) == 1


def test_other_firmware_says_what_it_has_and_refuses_a_network(plug):
    beacon, plain = plug("bthome"), plug("none")
    assert "BTHome over Bluetooth: It was sent" in configure(beacon, "--upload")
    assert len(beacon.board.surroundings.adverts) == 1
    assert run_json("sensor", "status", "-p", plain.url)["uplink"] is None
    for line in (beacon, plain):
        assert "mqtt (--uplink)" in configure(line, "--wifi", "Apiary", "--name", "Linde", status=2)
        assert run_json("sensor", "status", "-p", line.url)["settings"]["hive"] == ""


def test_simulate_publishes_from_the_emulated_processor(project_with, broker):
    with simulate(project_with("mqtt")) as server:
        configure(server, "--wifi", "Apiary", "--broker", f"{HOST}:{broker.port}")
    assert broker.payloads("/state")[0]["time_quality"] == "good"


@pytest.mark.parametrize(
    ("given", "host", "port", "tls"),
    [
        ("HomeAssistant.local", "homeassistant.local", 1883, False),
        (" hive.example:8883 ", "hive.example", 8883, True),
        ("MQTTS://hive.example/", "hive.example", 8883, True),
        ("tcp://192.0.2.7:1884", "192.0.2.7", 1884, False),
    ],
)
def test_addresses_as_people_write_them(given, host, port, tls):
    broker = network_changes(broker=given).broker
    assert (broker.host, broker.port, broker.tls) == (host, port, tls)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--broker", "mqtt://me:hunter2@hive.example"), "holds a login"),
        (("--broker", "me:hunter2"), "not understood"),
        (("--wifi", "Apiary", "hunter2"), "belongs to no option"),
        (("--broker", "http://hive.example:8123"), "not understood"),
        (("--broker", "hive.example:70000"), "not understood"),
        (("--broker", "[::1]"), "IPv4"),
        (("--broker", ""), "IPv4"),
        (("--broker", "mqtt://hive.example", "--broker-ca", "ca.pem"), "mqtts://"),
        (("--broker", "hive.example", "--broker-ca", "missing.pem"), "cannot be read"),
        (("--broker", "hive.example", "--broker-ca", __file__), "no certificate"),
        (("--broker-user", "me"), "too (--broker)"),
        (("--wifi", "ü" * 17), "32 bytes"),
        (("--wifi", ""), "empty"),
        (("--wifi", "Apiary"), "8 characters"),
        (("--discovery-prefix", "home/#"), "cannot begin a topic"),
        (("--time-server", "a b"), "time server"),
    ],
)
def test_bad_settings_are_refused_before_any_port_is_opened(options, message, monkeypatch):
    monkeypatch.setenv("HIVETONE_WIFI_PASSWORD", "hunter2")
    said = run("sensor", "configure", "-p", "nowhere", *options, status=2).output
    assert message in " ".join(said.split()) and "hunter2" not in said


def test_an_authority_is_read_as_people_save_it_and_never_with_a_key(tmp_path):
    authority, path = Authority(), tmp_path / "ca.crt"
    pem = authority.pem
    key = authority.issue().partition(b"-----BEGIN CERT")[0]
    windows = b"\xef\xbb\xbfMy authority\r\n" + pem.replace(b"\n", b"\r\n").rstrip()
    for content in (pem, windows, key + pem, ssl.PEM_cert_to_DER_cert(pem.decode())):
        path.write_bytes(content)
        assert read_ca_certificate(path) == pem
    path.write_bytes(pem * 20)
    with pytest.raises(HivetoneError, match="5,000 bytes"):
        read_ca_certificate(path)
