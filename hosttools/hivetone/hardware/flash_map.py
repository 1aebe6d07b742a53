"""Where flashing may write. The settings and the log lie outside all of these regions."""

from dataclasses import dataclass
from typing import Final

from hivetone.hardware.chips import Chip


@dataclass(frozen=True)
class Region:
    offset: int
    size: int


BLANKED: Final = Region(0x320000, 0x30000)
"""The model slots and the core dump. Flashing empties them, so that the built-in model runs."""

_TABLE_OFFSET: Final = 0x8000


def image_regions(chip: Chip) -> dict[str, Region]:
    """Return the place of each file that a build makes."""
    return {
        "bootloader.bin": Region(chip.bootloader_offset, _TABLE_OFFSET - chip.bootloader_offset),
        "partitions.bin": Region(_TABLE_OFFSET, 0x1000),
        "firmware.bin": Region(0x10000, 0x200000),
    }
