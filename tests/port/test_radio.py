"""Whole firmware with each uplink, run under the sanitizers on doubles of ESP-IDF's radio calls."""

import zlib
from functools import cache

import pytest

from hivetone.formats.messages import LogSpan, Message, Run, Status, Time, ValueKey
from hivetone.formats.settings import Key, Settings
from hivetone.formats.uplinks import Broker, UplinkKey, UplinkStatus, Upload, Wifi
from tests.support.firmware import Firmware

WIFI = Wifi("s" * 32, "f" * 64)
NOW_S = 1_775_001_600
UPLOAD = (Message.UPLINK, Run(1).pack())
HANDSHAKE_FAILED = 0x801A


class Board:
    """Its flash lasts from one run to the next, whichever firmware that is."""

    def __init__(self, built, folder):
        self._built, self._flash = built, folder / "flash"

    def ask(self, uplink, *requests, **world):
        firmware = self._built(uplink)
        noted = firmware.folder / "radio"
        noted.write_bytes(b"")
        replies = firmware.ask(*requests, FLASH=self._flash, **world)
        self.sent = noted.read_bytes()
        assert b"STILL ON" not in self.sent
        return replies

    def upload(self, uplink, *requests, **world):
        """Return the outcome as the sensor tells it after a reset."""
        self.ask(uplink, *requests, UPLOAD, **{"TALK_MS": 8000} | world)
        sent, status = self.sent, UplinkStatus.unpack(self.ask(uplink, Message.UPLINK)[0])
        self.sent = sent
        return status.outcome


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    def build(uplink):
        # The C6 is the board with a switch before its antenna.
        board = "xiao-esp32c6" if uplink == "bthome" else "xiao-esp32c3"
        return Firmware(tmp_path_factory.mktemp(uplink), {"uplink": uplink, "board": board})

    return cache(build)


@pytest.fixture
def board(built, tmp_path):
    return Board(built, tmp_path)


def put(key, value):
    return Message.PUT_VALUE, ValueKey(key).pack() + value


def network(tls=False, authority=b""):
    broker = Broker("hive.example", 1883, tls, len(authority), zlib.crc32(authority), "me", "word")
    values = {UplinkKey.WIFI: WIFI.pack(), UplinkKey.BROKER: broker.pack()}
    return [put(*each) for each in (values | {UplinkKey.CA_CERTIFICATE: authority}).items()]


@pytest.mark.parametrize(
    ("tls", "authority", "trust"),
    [(False, b"", b"plain"), (True, b"", b"bundle"), (True, b"my own", b"my own")],
)
def test_an_upload_gets_through_writes_that_wait_and_sets_the_clock(board, tls, authority, trust):
    world = {"TIME_S": NOW_S, "NVS_IS_FOREIGN": 1, "TALK_MS": 14_000}
    assert board.upload("mqtt", *network(tls, authority), **world) == Upload.DONE
    assert board.sent.startswith(b"s" * 32 + b"f" * 64 + b"hive.example" + trust + b"\x10")
    assert b'"time_utc":"2026-04-01T00:00:' in board.sent and board.sent.endswith(b"}\xe0\x00")


@pytest.mark.parametrize(
    ("world", "outcome"),
    [
        ({"WIFI_REASON": 201}, Upload.NO_NETWORK),
        ({"WIFI_REASON": 15}, Upload.WRONG_WIFI_PASSWORD),
        ({"TLS_ERROR": 0x8001}, Upload.UNKNOWN_HOST),
        ({"TLS_ERROR": 0x8004}, Upload.NO_BROKER),
        ({"TLS_ERROR": HANDSHAKE_FAILED, "MBEDTLS_CODE": 0x2700}, Upload.BAD_CERTIFICATE),
        ({"TLS_ERROR": HANDSHAKE_FAILED, "MBEDTLS_CODE": 0x3000}, Upload.BAD_CERTIFICATE),
        ({"TLS_ERROR": HANDSHAKE_FAILED, "MBEDTLS_CODE": 0x7280}, Upload.TLS_FAILED),
        # The opener outlives the attempt, and must neither leak nor touch what is freed.
        ({"OPEN_MS": 28_000, "TALK_MS": 38_000}, Upload.NO_BROKER),
    ],
)
def test_each_failure_is_named_and_sends_no_password(board, world, outcome):
    assert board.upload("mqtt", *network(tls=True), **{"TALK_MS": 12_000} | world) == outcome
    assert b"word" not in board.sent


def test_the_controller_is_told_to_advertise(board):
    assert board.upload("bthome", TALK_MS=5000) == Upload.DONE
    parameters = "01 0620 0f a000 a000 02 00 00 000000000000 07 00"
    assert board.sent.startswith(bytes.fromhex(f"01 030c 00 {parameters} 01 0820 20"))
    assert b"\x16\xd2\xfc\x44" in board.sent and board.sent.endswith(b"\x01\x0a\x20\x01\x01")


@pytest.mark.parametrize("world", [{"HCI_STATUS": 0x12}, {"CONTROLLER_FAILS": 1}])
def test_a_controller_that_refuses_is_switched_off(board, world):
    assert board.upload("bthome", TALK_MS=5000, **world) == Upload.RADIO_FAILED


def test_settings_and_log_stay_when_another_uplink_is_flashed(board):
    settings = Settings(hive="Linde", burst_s=30)
    set_clock = (Message.SET_CLOCK, Time(NOW_S * 1000).pack())
    board.ask("none", put(Key.SETTINGS, settings.pack()), set_clock, TALK_MS=3000)
    assert board.upload("mqtt", *network(), TALK_MS=16_000) == Upload.DONE
    assert b'"hive":"Linde"' in board.sent and b'"sequence":0' in board.sent
    assert board.upload("bthome", TALK_MS=5000) == Upload.DONE

    status, log = board.ask("none", Message.STATUS, (Message.READ_LOG, LogSpan(0, 1).pack()))
    assert Settings.unpack(status, Status.size()) == settings and len(log) == 64
    board.ask("none", set_clock, TALK_MS=3000)
    assert board.upload("mqtt", TALK_MS=12_000) == Upload.DONE
    assert b'"sequence":0' not in board.sent and b'"sequence":1' in board.sent
