"""Setting a sensor's uplink up, trying it, and asking how it fares."""

import time
from dataclasses import dataclass, replace
from typing import Final

from hivetone.errors import HivetoneError, InputError, setting
from hivetone.formats.messages import Message, Run
from hivetone.formats.records import utc_text
from hivetone.formats.uplinks import (
    UPLOAD_LIMIT_MS,
    Uplink,
    UplinkStatus,
    Upload,
)
from hivetone.link.connection import Connection
from hivetone.link.networks import NetworkChanges, broker_address
from hivetone.progress import QUIET, Progress

_POLL_S: Final = 0.5
_SLACK_S: Final = 15
_REASONS: Final = {
    Upload.NOT_TRIED: "Nothing has been sent yet.",
    Upload.DONE: "It was sent.",
    Upload.NOT_SET_UP: "It is not set up. Configure both a Wi-Fi network and a broker.",
    Upload.LOW_BATTERY: "The battery is too low for the radio. Charge it.",
    Upload.RADIO_FAILED: "The radio did not start. Press RESET.",
    Upload.NO_NETWORK: "No network: check its name, and that it is in range and on 2.4 GHz.",
    Upload.WRONG_WIFI_PASSWORD: "Wrong Wi-Fi password, or a signal too weak to finish joining.",
    Upload.UNKNOWN_HOST: "The broker's name was not found. Check it, or give its IP address.",
    Upload.NO_BROKER: "The broker did not answer. Check its address and port, and that it runs.",
    Upload.BAD_CERTIFICATE: (
        "The broker's certificate is not trusted, is out of date or names another host. "
        "If you made it yourself, configure its CA certificate."
    ),
    Upload.TLS_FAILED: "TLS failed. Check that the broker offers TLS 1.2 on that port.",
    Upload.WRONG_LOGIN: "The broker refused the user name or password.",
    Upload.BROKER_REFUSED: "The broker refused the connection. Check the port, and mqtts://.",
    Upload.CUT_OFF: "The connection to the broker broke off. Nothing is lost.",
    Upload.FLASH_UNREADABLE: "The sensor could not read its flash. It will try again.",
    Upload.NOT_ALLOWED: (
        "The broker refused a message. Let this login write to hivetone/# and under the discovery "
        "prefix, and check its quota. Refused records are sent again."
    ),
    Upload.RESTARTED: "The sensor restarted while sending. If that repeats, check its power.",
}
_WITHOUT_TLS: Final = (
    " If the broker has no TLS, begin its address with mqtt://. Others on the network can then "
    "read its password."
)
_OLD_VERSION: Final = (
    "The broker took it, but speaks only MQTT 3.1.1, which cannot tell when an access list drops a "
    "message. Check once that it arrives."
)


@dataclass(frozen=True)
class UplinkReport:
    kind: str
    outcome: str
    """Of the last attempt: `done`, `no_network`, `wrong_wifi_password` and so on."""
    reason: str
    """The same as a sentence, with what to do."""
    tried_utc: str | None
    succeeded_utc: str | None
    wifi: str | None
    broker: str | None
    waiting: int | None
    """Places in the log that no broker has acknowledged."""

    @property
    def failed(self) -> bool:
        return self.outcome not in ("done", "not_tried")


def read_uplink(connection: Connection) -> UplinkReport | None:
    """Return None for firmware that has no uplink."""
    status = _status(connection)
    return _report(status) if status else None


def check_uplink(connection: Connection, changes: NetworkChanges) -> None:
    """Refuse what this sensor cannot take, before anything is stored."""
    status = _status(connection)
    if status is None or (changes and status.uplink != Uplink.MQTT):
        needed = "MQTT uplink" if changes else "uplink"
        raise InputError(
            f"The sensor on {connection.link.name} has no {needed}. Generate its project with "
            f"{'mqtt' if changes else 'mqtt or bthome'} {setting('uplink')}, and flash it."
        )
    if (
        changes.broker
        and status.has_login
        and not (changes.broker.user or changes.keeps_no_login or changes.forget)
    ):
        raise InputError(
            "A stored password is never sent to an address that was given without it. "
            f"Give the user name again {setting('broker_user')}, or an empty one for no login."
        )


def upload_now(connection: Connection, progress: Progress = QUIET) -> UplinkReport:
    """Have the sensor make an attempt, and wait for its end."""
    run = Run(connection.ask(Message.UPLINK, UplinkStatus).run + 1)
    status = connection.ask(Message.UPLINK, UplinkStatus, run)
    progress.note(f"Trying the uplink, for at most {UPLOAD_LIMIT_MS // 1000} s.")
    deadline = time.monotonic() + UPLOAD_LIMIT_MS / 1000 + _SLACK_S
    while status.busy and time.monotonic() < deadline:
        time.sleep(_POLL_S)
        status = connection.ask(Message.UPLINK, UplinkStatus)
    if status.busy:
        raise HivetoneError(f"The upload on {connection.link.name} does not end. Press RESET.")
    return _report(status if status.run == run.run else replace(status, outcome=Upload.RESTARTED))


def _status(connection: Connection) -> UplinkStatus | None:
    reply = connection.request(Message.UPLINK)
    return connection.parse(UplinkStatus, reply) if reply else None


def _utc(time_s: int) -> str | None:
    return utc_text(time_s) if time_s else None


def _reason(status: UplinkStatus) -> str:
    if status.outcome == Upload.DONE and status.old_version:
        return _OLD_VERSION
    may_lack_tls = status.tls and status.outcome in (Upload.NO_BROKER, Upload.TLS_FAILED)
    return _REASONS[status.outcome] + (_WITHOUT_TLS if may_lack_tls else "")


def _report(status: UplinkStatus) -> UplinkReport:
    return UplinkReport(
        kind=status.uplink.name.lower(),
        outcome=status.outcome.name.lower(),
        reason=_reason(status),
        tried_utc=_utc(status.tried_s),
        succeeded_utc=_utc(status.succeeded_s),
        wifi=status.ssid or None,
        broker=broker_address(status.host, status.port, status.tls) if status.host else None,
        waiting=status.waiting if status.uplink == Uplink.MQTT else None,
    )
