"""What each chip can do, from ESP-IDF 5.5's GPIO summaries, Kconfig files and `soc_caps.h`."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Final, Literal

ChipName = Literal["esp32", "esp32s3", "esp32c3", "esp32c6"]


@dataclass(frozen=True)
class Chip:
    title: str
    gpios: Collection[int]
    flash: Collection[int]
    """With the pins that PSRAM takes on some modules."""
    usb: Collection[int]
    uart_tx: int
    uart_rx: int
    input_only: Collection[int]
    """These lack pull resistors too."""
    strapping: Collection[int]
    adc1: Collection[int]
    """ADC2 is of no use while Wi-Fi is on."""
    cores: int
    decodes_pdm: bool
    """Whether hardware turns a PDM microphone's bit stream into samples."""
    brown_out_level: int
    """ESP-IDF's number for the lowest level above 2.7 V, under which the flash may not be written.
    A higher one would trip when the radio's current makes the supply dip."""
    bootloader_offset: int = 0


CHIPS: Final[dict[ChipName, Chip]] = {
    "esp32": Chip(
        title="ESP32",
        gpios=set(range(40)) - {20, 24, 28, 29, 30, 31},
        flash={*range(6, 12), 16, 17},
        usb=(),
        uart_tx=1,
        uart_rx=3,
        input_only=range(34, 40),
        strapping=(0, 2, 5, 12, 15),
        adc1=range(32, 40),
        cores=2,
        decodes_pdm=True,
        brown_out_level=6,  # 2.77 V
        bootloader_offset=0x1000,
    ),
    "esp32s3": Chip(
        title="ESP32-S3",
        gpios={*range(22), *range(26, 49)},
        flash=range(26, 38),
        usb=(19, 20),
        uart_tx=43,
        uart_rx=44,
        input_only=(),
        strapping=(0, 3, 45, 46),
        adc1=range(1, 11),
        cores=2,
        decodes_pdm=True,
        brown_out_level=4,  # 2.84 V
    ),
    "esp32c3": Chip(
        title="ESP32-C3",
        gpios=range(22),
        flash=range(12, 18),
        usb=(18, 19),
        uart_tx=21,
        uart_rx=20,
        input_only=(),
        strapping=(2, 8, 9),
        adc1=range(5),
        cores=1,
        decodes_pdm=False,
        brown_out_level=5,  # 2.76 V
    ),
    "esp32c6": Chip(
        title="ESP32-C6",
        gpios=range(31),
        flash=range(24, 31),
        usb=(12, 13),
        uart_tx=16,
        uart_rx=17,
        input_only=(),
        strapping=(4, 5, 8, 9, 15),
        adc1=range(7),
        cores=1,
        decodes_pdm=False,
        brown_out_level=5,  # 2.76 V
    ),
}
