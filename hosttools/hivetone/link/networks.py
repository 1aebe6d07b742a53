"""A Wi-Fi network and a broker as users give them, checked. No message repeats a secret."""

import re
import ssl
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Final
from urllib.parse import urlsplit

from hivetone.errors import InputError, setting
from hivetone.formats.uplinks import (
    CA_CERTIFICATE_PIECE_BYTES,
    CA_CERTIFICATE_PIECES,
    HOST_BYTES,
    LOGIN_BYTES,
    PREFIX_BYTES,
    SSID_BYTES,
    Broker,
    MqttOptions,
    UplinkKey,
    Wifi,
)
from hivetone.link.storage import Sensor, get_value, put_value
from hivetone.paths import StrPath

MAX_CA_CERTIFICATE_FILE_BYTES: Final = 1 << 20

_PLAIN_PORT, _TLS_PORT = 1883, 8883
_SCHEME_HAS_TLS = {"mqtt": False, "tcp": False, "mqtts": True, "ssl": True, "tls": True}
_HOST = re.compile(rf"[a-z0-9_][a-z0-9._-]{{0,{HOST_BYTES - 2}}}")
_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----([\sA-Za-z0-9+/=]*)-----END CERTIFICATE")
_DER_SEQUENCE = b"\x30\x82"

Secret = str | Callable[[], str]
"""A password, or a way to ask for it that is used only once all else is found in order."""


@dataclass(frozen=True)
class NetworkChanges:
    """What is None stays as the sensor has it."""

    wifi: Wifi | None = None
    broker: Broker | None = None
    ca_certificate: bytes = b""
    keeps_no_login: bool = False
    """The broker is meant to have no login, even if the last one had."""
    options: dict[str, str] = field(default_factory=dict)
    """Fields of `MqttOptions`."""
    forget: bool = False
    """First erase the network and the broker, with their passwords."""

    def __bool__(self) -> bool:
        """True if there is something to store, and so an upload to try."""
        return bool(self.wifi or self.broker or self.options)


def network_changes(
    *,
    wifi: str | None = None,
    wifi_password: Secret = "",
    broker: str | None = None,
    broker_user: str | None = None,
    broker_password: Secret = "",
    broker_ca: StrPath | None = None,
    discovery_prefix: str | None = None,
    time_server: str | None = None,
    forget_network: bool = False,
) -> NetworkChanges:
    """`broker` is a host or `mqtt[s]://host[:port]`. An empty `broker_user` means no login.

    A login goes without TLS only to an address that begins `mqtt://`.
    """
    if broker is None and (broker_user is not None or broker_ca):
        raise InputError(
            "A broker's address, login and CA certificate are stored together. "
            f"Give the address too {setting('broker')}."
        )
    options = {}
    if discovery_prefix is not None:
        options["discovery_prefix"] = _checked_prefix(discovery_prefix)
    if time_server is not None:
        is_none = time_server.strip().lower() in ("", "none")
        options["time_server"] = "" if is_none else _checked_host(time_server, "time server")
    if wifi is not None and not _fits(wifi, "The network's name", SSID_BYTES):
        raise InputError(
            "The network's name is empty. Give it as the router shows it, or erase the network "
            f"{setting('forget_network')}."
        )
    stored_broker, certificate = None, b""
    if broker is not None:
        host, port, tls = _address(broker, bool(broker_ca), bool(broker_user))
        certificate = read_ca_certificate(Path(broker_ca)) if broker_ca else b""
        user = _fits(broker_user or "", "The user name", LOGIN_BYTES)
    stored_wifi = None if wifi is None else Wifi(wifi, _checked_key(_told(wifi_password)))
    if broker is not None:
        password = _fits(_told(broker_password), "The password", LOGIN_BYTES) if user else ""
        crc = zlib.crc32(certificate)
        stored_broker = Broker(host, port, tls, len(certificate), crc, user, password)
    return NetworkChanges(
        stored_wifi, stored_broker, certificate, broker_user == "", options, forget_network
    )


def broker_address(host: str, port: int, tls: bool) -> str:
    return f"{'mqtts' if tls else 'mqtt'}://{host}:{port}"


def read_ca_certificate(path: Path) -> bytes:
    """Return a file's certificates as PEM, without any key or text that lies beside them."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_CA_CERTIFICATE_FILE_BYTES)
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}).") from None
    if content.startswith(_DER_SEQUENCE):
        pem = ssl.DER_cert_to_PEM_cert(content)
    else:
        bodies = (b"\n".join(body.split()).decode() for body in _CERTIFICATE.findall(content))
        pem = "".join(f"{ssl.PEM_HEADER}\n{body}\n{ssl.PEM_FOOTER}\n" for body in bodies)
    if len(pem) > (room := CA_CERTIFICATE_PIECES * CA_CERTIFICATE_PIECE_BYTES):
        raise InputError(
            f"The certificates in {path} take more than the {room:,} bytes that a sensor holds. "
            "Give only the authority that signed the broker's, or none if that is a public one."
        )
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=pem)
    except (ssl.SSLError, ValueError):
        raise InputError(
            f"{path} holds no certificate that can be read. Give the authority's, as PEM or DER."
        ) from None
    return pem.encode()


def _told(secret: Secret) -> str:
    return secret if isinstance(secret, str) else secret()


def _fits(text: str, what: str, field_bytes: int) -> str:
    if re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", text):
        raise InputError(f"{what} holds a line break or something else that is not text.")
    if len(text.encode()) >= field_bytes:
        raise InputError(f"{what} is longer than the {field_bytes - 1} bytes that a sensor holds.")
    return text


def _checked_key(password: str) -> str:
    if re.fullmatch("[0-9A-Fa-f]{64}", password):
        return password
    if 0 < len(_fits(password, "The Wi-Fi password", 64).encode()) < 8:
        raise InputError(
            "The Wi-Fi password is shorter than the 8 characters that WPA2 needs. "
            "Leave it empty for an open network."
        )
    return password


def _checked_prefix(prefix: str) -> str:
    prefix = _fits(prefix.strip().strip("/"), "The discovery prefix", PREFIX_BYTES)
    if not prefix or prefix.startswith("$") or set(prefix) & set("+#"):
        raise InputError(
            f"{prefix!r} cannot begin a topic. Give the prefix that Home Assistant's MQTT "
            "integration has, without + or #."
        )
    return prefix


def _checked_host(host: str, what: str) -> str:
    host = host.strip().lower()
    if not _HOST.fullmatch(host):
        raise InputError(
            f"The {what} must be an IPv4 address or a name in plain letters, of at most "
            f"{HOST_BYTES - 1} characters."
        )
    return host


def _address(text: str, has_certificate: bool, has_login: bool) -> tuple[str, int, bool]:
    if "@" in text:
        raise InputError(
            "The broker's address holds a login, which others can see among a command's "
            f"arguments. Give the user name by itself {setting('broker_user')}."
        )
    try:
        parts = urlsplit(text.strip() if "://" in text else f"//{text.strip()}")
        port = parts.port
        if port == 0 or parts.path.strip("/") or parts.query or parts.fragment:
            raise ValueError
        needs_tls = has_certificate or has_login or port == _TLS_PORT
        tls = _SCHEME_HAS_TLS[parts.scheme] if parts.scheme else needs_tls
    except (ValueError, KeyError):
        raise InputError(
            "The broker's address is not understood. Write it as in mqtt://192.168.1.10:1883, "
            "or as mqtts://broker.example.org for TLS. WebSockets are not supported."
        ) from None
    if has_certificate and not tls:
        raise InputError(
            "A CA certificate is for TLS, so the broker's address must begin mqtts://."
        )
    host = _checked_host(parts.hostname or "", "broker's host")
    return host, port or (_TLS_PORT if tls else _PLAIN_PORT), tls


def store_network(sensor: Sensor, changes: NetworkChanges) -> None:
    if changes.forget:
        # A secret that is replaced, here by nothing, is erased from every page of the flash.
        for key in range(UplinkKey.WIFI, UplinkKey.CA_CERTIFICATE + CA_CERTIFICATE_PIECES):
            put_value(sensor, key, b"")
    if changes.wifi:
        put_value(sensor, UplinkKey.WIFI, changes.wifi.pack())
    if changes.broker:
        for piece, start in enumerate(
            range(0, len(changes.ca_certificate), CA_CERTIFICATE_PIECE_BYTES)
        ):
            value = changes.ca_certificate[start : start + CA_CERTIFICATE_PIECE_BYTES]
            put_value(sensor, UplinkKey.CA_CERTIFICATE + piece, value)
        put_value(sensor, UplinkKey.BROKER, changes.broker.pack())
    if changes.options:
        stored = get_value(sensor, UplinkKey.MQTT_OPTIONS)
        old = MqttOptions.unpack(stored + MqttOptions().pack()[len(stored) :])
        new = replace(old, **changes.options).pack()
        put_value(sensor, UplinkKey.MQTT_OPTIONS, new + stored[len(new) :])
