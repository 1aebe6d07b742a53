"""One board, one microphone and the wires between them."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Final

from hivetone.errors import InputError, did_you_mean, setting
from hivetone.formats.uplinks import Uplink
from hivetone.hardware.chips import CHIPS, Chip
from hivetone.hardware.profiles import Board, Microphone, default_mic

ROLES: Final = ("sck", "ws", "sd", "power", "battery", "led")
_OPTIONAL_ROLES: Final = ("power", "led")
_OUTPUT_ROLES: Final = ("sck", "ws", "power", "led")
_OTHER_NAMES: Final = {"bclk": "sck", "lrcl": "ws", "lrclk": "ws", "dout": "sd", "vdd": "power"}
_FULL_BATTERY_MV: Final = 4200
_ADC_RANGE_MV: Final = 2450

Pins = Mapping[str, int | None]
"""The GPIO of each role; None where nothing is connected."""


@dataclass(frozen=True)
class WiringRow:
    start: str
    end: str
    note: str = ""


@dataclass(frozen=True)
class Hardware:
    board: Board
    mic: Microphone
    pins: Pins
    senses_battery: bool
    uplink: Uplink = Uplink.NONE

    @property
    def chip(self) -> Chip:
        return CHIPS[self.board.chip]

    @property
    def pins_in_use(self) -> dict[str, int]:
        return {
            role: gpio
            for role, gpio in self.pins.items()
            if gpio is not None and (role != "battery" or self.senses_battery)
        }

    @property
    def signal_roles(self) -> tuple[str, ...]:
        return ("sck", "sd") if self.mic.interface == "pdm" else ("sck", "ws", "sd")

    @property
    def mic_asleep_ua(self) -> float:
        """What the microphone draws between bursts: nothing, if a GPIO feeds it."""
        return self.mic.stopped_ua.value if self.pins["power"] is None else 0.0

    @property
    def divider_ua(self) -> float:
        """What added resistors draw from a 3.7 V cell; a board's own are in its sleep current."""
        divider = self.board.divider
        if not self.senses_battery or divider.on_board:
            return 0.0
        return 3700 / (divider.top_kohm + divider.bottom_kohm)

    @property
    def radio_ma(self) -> float:
        """What the board draws while its uplink's radio is on."""
        power = self.board.power
        return (power.wifi_ma if self.uplink == Uplink.MQTT else power.bluetooth_ma).value

    def startup_frames(self, rate: int) -> int:
        """Return how many frames to discard after the microphone's clock starts."""
        return math.ceil(self.mic.startup_frames.value + self.mic.settling_ms.value * rate / 1000)

    def check_rate(self, rate: int) -> None:
        if rate not in self.mic.rates_hz:
            raise InputError(
                f"The model needs {rate:,} samples a second, and the {self.mic.name} works at "
                f"{self.mic.rates_hz}. Choose another microphone {setting('mic')}, or recipe."
            )

    def label(self, gpio: int) -> str:
        """Name a pin as the board prints it, and by its number."""
        printed = next((text for text, pin in self.board.labels.items() if pin == gpio), None)
        return f"{printed} (GPIO{gpio})" if printed else f"GPIO{gpio}"

    def wiring(self) -> list[WiringRow]:
        return [*self._microphone_wiring(), *self._divider_wiring()]

    @property
    def offers_divider(self) -> bool:
        """Whether the two resistors that sense the battery are the user's to fit."""
        pin = self.pins["battery"]
        is_free = pin is not None and list(self.pins.values()).count(pin) == 1
        return is_free and not self.board.divider.on_board

    def cautions(self) -> list[str]:
        """Return a sentence for each pin that was chosen although it can disturb booting."""
        return [
            f"{self.label(gpio)}, chosen for {role}, is a strapping pin: what is wired to it can "
            "stop the board from booting. Prefer another."
            for role, gpio in self.pins_in_use.items()
            if gpio in self.chip.strapping and (role, gpio) != ("led", self.board.pins.led)
        ]

    def pin_label(self, role: str) -> str:
        """Only the microphone's supply may go to a pin that is no GPIO."""
        gpio = self.pins[role]
        return "3V3" if gpio is None else self.label(gpio)

    def _microphone_wiring(self) -> list[WiringRow]:
        if self.board.own_microphone:
            return []
        mic, at = self.mic.labels, self.pin_label
        switched = "" if self.pins["power"] is None else "switches it off between bursts"
        rows = [
            (mic.power, at("power"), switched),
            (mic.ground, "GND", ""),
            *((getattr(mic, role), at(role), "") for role in self.signal_roles),
            (mic.select, "GND", "never leave it open"),
            (mic.sd, "GND", "through a 100 kOhm resistor, unless its board has one"),
        ]
        return [WiringRow(f"microphone {start}", end, note) for start, end, note in rows]

    def _divider_wiring(self) -> list[WiringRow]:
        if not self.offers_divider:
            return []
        pin, divider = self.pin_label("battery"), self.board.divider
        when = "" if self.senses_battery else "; optional, for battery sensing"
        return [
            WiringRow("battery +", pin, f"through {divider.top_kohm:g} kOhm{when}"),
            WiringRow(pin, "GND", f"through {divider.bottom_kohm:g} kOhm{when}"),
        ]


def parse_pins(board: Board, choices: Mapping[str, str | int | None]) -> dict[str, int | None]:
    """Turn roles and pins as users write them (`BCLK`; `D4`, `GPIO6`, `6`, `none`) into GPIOs."""
    labels = {text.lower(): gpio for text, gpio in board.labels.items()}
    pins: dict[str, int | None] = {}
    for name, choice in choices.items():
        role = _OTHER_NAMES.get(name.strip().lower(), name.strip().lower())
        if role not in ROLES:
            raise InputError(
                f"No wire is called {name!r}.{did_you_mean(name, ROLES)} "
                f"Choose from {', '.join(ROLES)}."
            )
        text = str(choice).strip().lower()
        if text == "none" and role in _OPTIONAL_ROLES:
            pins[role] = None
        elif text in labels:
            pins[role] = labels[text]
        elif number := re.fullmatch(r"(?:gpio|io)? ?([0-9]{1,3})", text):
            pins[role] = int(number[1])
        else:
            printed = f", or one of {', '.join(board.labels)}" if labels else ""
            raise InputError(
                f"The {board.name} has no pin {choice!r} for {role}. Give a GPIO number{printed}."
            )
    return pins


def assemble(
    board: Board,
    mic: Microphone,
    pins: Pins | None = None,
    battery_sense: bool | None = None,
    uplink: str = "none",
) -> Hardware:
    """Put `pins` over the board's own, and refuse what cannot work.

    The battery is sensed by default only where the board carries the divider.
    """
    senses = board.divider.on_board if battery_sense is None else battery_sense
    if uplink.upper() not in Uplink.__members__:
        raise InputError(f"There is no uplink called {uplink!r}. Choose none, mqtt or bthome.")
    if objection := mic.objection_to(board):
        raise InputError(
            f"The {mic.name} does not work on the {board.name}: {objection}. "
            f"Choose another microphone {setting('mic')}, such as {default_mic(board)}."
        )
    all_pins = board.pins.model_dump() | dict(pins or {})
    if mic.interface == "pdm":
        all_pins["ws"] = None
    elif all_pins["ws"] is None:
        raise InputError(f"The {mic.name} needs a ws pin, and the {board.name} has none. Name one.")
    hardware = Hardware(board, mic, all_pins, senses, Uplink[uplink.upper()])
    if senses:
        _check_divider(hardware)
    taken: dict[int, str] = {}
    for role, gpio in hardware.pins_in_use.items():
        if objection := _objection(hardware, role, gpio, taken):
            free = [
                hardware.label(other)
                for other in sorted(hardware.chip.gpios)
                if other not in (*hardware.chip.strapping, *hardware.pins_in_use.values())
                and not _objection(hardware, role, other, {})
            ]
            raise InputError(
                f"{hardware.label(gpio)} cannot be the {role} pin of the {board.name}: "
                f"{objection}. Choose another pin for {role} {setting('pin')}"
                + (f"; these are free: {', '.join(free)}." if free else ".")
            )
        taken[gpio] = role
    return hardware


def _check_divider(hardware: Hardware) -> None:
    if hardware.pins["battery"] is None:
        raise InputError(
            f"The {hardware.board.name} has no pin for sensing the battery. "
            "Name a pin for the wire battery."
        )
    divider = hardware.board.divider
    at_pin_mv = _FULL_BATTERY_MV * divider.bottom_kohm / (divider.top_kohm + divider.bottom_kohm)
    if at_pin_mv > _ADC_RANGE_MV:
        raise InputError(
            f"The profile's divider puts {at_pin_mv:,.0f} mV of a full cell on the pin, and the "
            f"ADC reads up to {_ADC_RANGE_MV:,} mV. Use a larger top_kohm."
        )


def _objection(hardware: Hardware, role: str, gpio: int, taken: Mapping[int, str]) -> str | None:
    chip, board = hardware.chip, hardware.board
    if gpio not in chip.gpios:
        return f"the {chip.title} has no such GPIO"
    if gpio in chip.flash:
        return "it belongs to the flash or PSRAM"
    if gpio in chip.usb:
        return "it belongs to USB"
    if gpio in (chip.uart_tx, chip.uart_rx) and board.serial == "uart":
        return "it belongs to the serial port"
    if gpio == chip.uart_tx and role != "led":
        return "the chip sends its boot messages on it at every wake"
    if role in _OUTPUT_ROLES and gpio in chip.input_only:
        return "it is an input only"
    if role == "battery" and gpio not in chip.adc1:
        return "it is not an input of ADC1"
    if gpio in board.low_for_radio:
        return "it switches the antenna"
    is_usual = gpio == getattr(board.pins, role)
    if board.own_microphone and role not in ("battery", "led"):
        return None if is_usual else "the microphone is soldered to its pins"
    wired_on_board = role in ("battery", "led") and is_usual
    if board.labels and gpio not in board.labels.values() and not wired_on_board:
        return "the board does not bring it out"
    if gpio in taken:
        return f"it is the {taken[gpio]} pin already"
    return None
