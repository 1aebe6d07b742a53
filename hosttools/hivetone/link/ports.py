"""Finding and opening serial ports."""

import errno
import re
import threading
import time
from contextlib import suppress

import serial
from serial.tools import list_ports

from hivetone.errors import HivetoneError, InputError, setting
from hivetone.formats.messages import START_BAUD
from hivetone.progress import QUIET, Progress

# Espressif's own USB, a XIAO that runs an Arduino sketch, and the bridges of Silicon Labs, WCH and
# FTDI.
_SENSOR_VENDORS = frozenset({0x303A, 0x2886, 0x10C4, 0x1A86, 0x0403})
# Native USB ports vanish while their chip sleeps. A bridge's port does not.
_MAY_BE_NATIVE_USB = re.compile(r"ttyACM\d+$|usbmodem|Espressif|^COM\d+$", re.IGNORECASE)
_WRITE_TIMEOUT_S = 10
_POLL_S = 0.1
# A waking board's port appears before the system has given it its group, or finished probing it.
_SETTLING_S = 3


class NoPort(InputError):
    pass


def sensor_ports() -> list[str]:
    """List the serial ports that may be sensors."""
    return sorted(each.device for each in list_ports.comports() if each.vid in _SENSOR_VENDORS)


def find_port(wait_s: float = 0, progress: Progress = QUIET) -> str:
    """Return the one port that may be a sensor, waiting for a sleeping one to appear."""
    deadline = time.monotonic() + wait_s
    while True:
        ports = sensor_ports()
        if len(ports) == 1:
            return ports[0]
        if ports:
            raise InputError(
                f"Several boards are plugged in: {', '.join(ports)}. Choose one {setting('port')}."
            )
        if not _keep_waiting(deadline, "a sensor", progress):
            raise NoPort(
                "No board was found on a serial port. Plug one in with a cable that carries data, "
                f"press its RESET button if it is asleep, or name its port {setting('port')}."
            )


def open_port(name: str, wait_s: float = 0, progress: Progress = QUIET) -> serial.Serial:
    """Open a device name or a pyserial URL. Reads never block."""
    may_sleep = bool(_MAY_BE_NATIVE_USB.search(name))
    deadline = time.monotonic() + (wait_s if may_sleep else 0)
    refusals_left = round(_SETTLING_S / _POLL_S) if may_sleep else 0
    while True:
        try:
            return _open(name)
        except NoPort:
            if not _keep_waiting(deadline, name, progress):
                raise
        except HivetoneError:
            if not refusals_left:
                raise
            refusals_left -= 1
            time.sleep(_POLL_S)


def close_port(port: serial.Serial) -> None:
    if str(port.port).startswith("socket://"):
        # pyserial closes a socket at once, and then sleeps for 0.3 s.
        threading.Thread(target=port.close, daemon=True).start()
    else:
        with suppress(OSError):
            port.close()


def _keep_waiting(deadline: float, awaited: str, progress: Progress) -> bool:
    if time.monotonic() >= deadline:
        return False
    progress.advance(f"Waiting for {awaited}: asleep, it can take 15 minutes, or press its RESET")
    time.sleep(_POLL_S)
    return True


def _open(name: str) -> serial.Serial:
    try:
        port = serial.serial_for_url(
            name, START_BAUD, timeout=0, write_timeout=_WRITE_TIMEOUT_S, exclusive=True
        )
    except (OSError, ValueError, TypeError) as error:
        raise _explain(name, error) from None
    # Opening asserts both lines, and RTS without DTR would reset the chip, so RTS goes first.
    with suppress(OSError):
        port.rts = False
        port.dtr = False
    return port


def _explain(name: str, error: Exception) -> HivetoneError:
    # On Windows pyserial keeps the cause only as text.
    number, text = getattr(error, "errno", None), str(error)
    if number == errno.ENOENT or "FileNotFoundError" in text:
        present = ", ".join(each.device for each in list_ports.comports() if each.vid) or "none"
        return NoPort(f"There is no port {name}. USB ports present: {present}. Check the cable.")
    if number in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in text:
        return HivetoneError(f"{name} is busy. Close the serial monitor or program that has it.")
    if number == errno.EACCES:
        return HivetoneError(
            f"You may not open {name}. Join its group (dialout or uucp), and log in again."
        )
    return InputError(
        f"{name} cannot be opened ({text}). Give a serial port, or the address that a running "
        "`hivetone simulate` printed."
    )
