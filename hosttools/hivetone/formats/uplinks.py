"""What an uplink stores and reports, and its timing.

Stored values grow as those of
`device.settings` do.
"""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Annotated, Final

from hivetone.formats.layout import U16, U32, Flag, Layout, Wire

FIRST_UPLOAD_HOUR: Final = 8
UPLOAD_EVERY_HOURS: Final = 6
UPLOADS_A_DAY: Final = 3
"""In local time. None is at night, when a message would wake somebody."""
UPLOAD_LIMIT_MS: Final = 30_000
FIRST_RETRY_S: Final = 1800
LONGEST_RETRY_S: Final = 12 * 3600
EXPIRE_AFTER_S: Final = 24 * 3600
"""Outlasts the night's gap together with an upload that Home Assistant missed."""
ADVERTS_EVERY_S: Final = 3600
ADVERTISE_MS: Final = 1500
BROWN_OUT_QUIET_S: Final = 48 * 3600
"""A cell too weak for the radio may still do for listening."""
BTHOME_HORNETS: Final = 10
BTHOME_CHECK_MODEL: Final = 11
"""An advert has room for one number, so these two take the place of a `State`."""

SSID_BYTES: Final = 33
WIFI_PASSWORD_BYTES: Final = 65
HOST_BYTES: Final = 128
LOGIN_BYTES: Final = 256
PREFIX_BYTES: Final = 64
CA_CERTIFICATE_PIECE_BYTES: Final = 1000
CA_CERTIFICATE_PIECES: Final = 5


class Uplink(IntEnum):
    NONE = 0
    MQTT = 1
    BTHOME = 2


class UplinkKey(IntEnum):
    MQTT_OPTIONS = 3
    CURSOR = 65
    WIFI = 128
    BROKER = 129
    CA_CERTIFICATE = 130
    """And the keys that follow it: the user's own certificates as PEM, in pieces."""


class Upload(IntEnum):
    """How an attempt, or a step of one, has ended."""

    NOT_TRIED = 0
    UNDER_WAY = 1
    DONE = 2
    NOT_SET_UP = 3
    LOW_BATTERY = 4
    RADIO_FAILED = 5
    NO_NETWORK = 6
    WRONG_WIFI_PASSWORD = 7
    UNKNOWN_HOST = 8
    NO_BROKER = 9
    BAD_CERTIFICATE = 10
    TLS_FAILED = 11
    WRONG_LOGIN = 12
    BROKER_REFUSED = 13
    CUT_OFF = 14
    RESTARTED = 15
    FLASH_UNREADABLE = 16
    NOT_ALLOWED = 17
    """The broker answered a message with a refusal."""


@dataclass(frozen=True)
class Wifi(Layout):
    ssid: Annotated[str, Wire("s", SSID_BYTES)]
    password: Annotated[str, Wire("s", WIFI_PASSWORD_BYTES)] = field(default="", repr=False)


@dataclass(frozen=True)
class Broker(Layout):
    """One value that nobody reads back, so no part can change without the password being given."""

    host: Annotated[str, Wire("s", HOST_BYTES)]
    port: U16
    tls: Flag = False
    ca_certificate_bytes: U16 = 0
    """Zero to trust the public authorities."""
    ca_certificate_crc: U32 = 0
    user: Annotated[str, Wire("s", LOGIN_BYTES)] = field(default="", repr=False)
    password: Annotated[str, Wire("s", LOGIN_BYTES)] = field(default="", repr=False)


@dataclass(frozen=True)
class MqttOptions(Layout):
    discovery_prefix: Annotated[str, Wire("s", PREFIX_BYTES)] = "homeassistant"
    time_server: Annotated[str, Wire("s", HOST_BYTES)] = "pool.ntp.org"
    """Empty for none."""


@dataclass(frozen=True)
class UploadCursor(Layout):
    delivered: U32
    """The sequence number of the first record that no broker has acknowledged."""
    counted: U32
    """That of the first record that is not in `totals`."""
    totals: Annotated[tuple[int, ...], Wire("I", 3)]
    """Seconds of each class, also from records that the log no longer holds."""
    outcome: Annotated[Upload, Wire("B")]
    tried_s: U32
    succeeded_s: U32
    """Both in Unix time, or zero."""
    trying: Flag
    """Found set after a reset, it says that the radio may have been the cause."""
    old_version: Flag = False
    """The last broker spoke only MQTT 3.1.1, which has no refusals."""


@dataclass(frozen=True)
class UplinkStatus(Layout):
    uplink: Annotated[Uplink, Wire("B")]
    busy: Flag
    run: U32
    """Of the newest attempt that a host has asked for since the boot."""
    outcome: Annotated[Upload, Wire("B")]
    tried_s: U32
    succeeded_s: U32
    waiting: U32
    """Places in the log that are not yet delivered. This and what follows is for MQTT."""
    ssid: Annotated[str, Wire("s", SSID_BYTES)]
    host: Annotated[str, Wire("s", HOST_BYTES)]
    port: U16
    tls: Flag
    has_login: Flag
    old_version: Flag
