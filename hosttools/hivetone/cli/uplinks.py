"""Options and printing for a sensor's uplink."""

import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from hivetone.cli.output import PATH

if TYPE_CHECKING:
    from hivetone.device.uploading import UplinkReport
    from hivetone.link.networks import NetworkChanges

_Command = TypeVar("_Command", bound=Callable[..., None])

UPLINK = click.Choice(["none", "mqtt", "bthome"], case_sensitive=False)

_OPTIONS: dict[str, tuple[dict[str, Any], str]] = {
    "wifi": (
        {"metavar": "NAME"},
        "The Wi-Fi network. Its password is asked for, or read from HIVETONE_WIFI_PASSWORD.",
    ),
    "broker": (
        {"metavar": "ADDRESS"},
        "The MQTT broker: HOST[:PORT], with TLS if there is a login, or mqtt://HOST for none.",
    ),
    "broker_user": (
        {"metavar": "NAME"},
        "Or HIVETONE_BROKER_USER. The password is asked for, or read from "
        "HIVETONE_BROKER_PASSWORD.",
    ),
    "broker_ca": (
        {"type": PATH, "metavar": "FILE"},
        "Trust this authority for the broker's certificate, and not the public ones.",
    ),
    "discovery_prefix": ({"metavar": "TOPIC"}, "Home Assistant's; homeassistant at first."),
    "time_server": ({"metavar": "HOST|none"}, "For the sensor's clock; pool.ntp.org at first."),
    "forget_network": (
        {"is_flag": True},
        "Erase the network, broker, passwords and core dump.",
    ),
}


def network_options(command: _Command) -> _Command:
    for name, (form, text) in reversed(_OPTIONS.items()):
        command = click.option(f"--{name.replace('_', '-')}", help=text, **form)(command)
    return command


def take_network_options(options: dict[str, Any]) -> dict[str, Any]:
    """Remove what `network_options` gave from a command's options, and return it."""
    return {name: options.pop(name) for name in _OPTIONS}


def with_passwords(given: dict[str, Any]) -> "NetworkChanges":
    from hivetone.link.networks import network_changes

    if given["broker"] is not None and given["broker_user"] is None:
        given["broker_user"] = os.environ.get("HIVETONE_BROKER_USER")
    return network_changes(
        wifi_password=lambda: _secret("HIVETONE_WIFI_PASSWORD", "Wi-Fi password (empty if open)"),
        broker_password=lambda: _secret("HIVETONE_BROKER_PASSWORD", "The broker's password"),
        **given,
    )


def _has_terminal() -> bool:
    return sys.stdin.isatty()


def _secret(variable: str, question: str) -> str:
    if variable in os.environ:
        return os.environ[variable]
    if not _has_terminal():
        raise click.UsageError(f"There is no terminal to ask for a password on. Set {variable}.")
    return str(click.prompt(question, "", hide_input=True, show_default=False, err=True))


def uplink_text(report: "UplinkReport") -> str:
    if report.kind == "bthome":
        return "BTHome over Bluetooth"
    return f"MQTT to {report.broker or 'no broker'} over {report.wifi or 'no network'}"


def upload_text(report: "UplinkReport") -> str:
    text = f"FAILED. {report.reason}" if report.failed else report.reason
    if report.succeeded_utc:
        text += f" Last success: {report.succeeded_utc}."
    return text + (f" Records waiting: {report.waiting:,}." if report.waiting else "")
