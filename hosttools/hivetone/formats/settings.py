"""What a sensor keeps in flash besides its log, and the timing of its wakes.

A stored value may grow at its
end in a later release: a reader keeps its defaults for whatever is missing, and ignores the rest.
"""

from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise
from typing import Annotated, Final

from hivetone.formats.layout import I16, I32, U8, U16, U32, Flag, Layout, Wire

DEFAULT_FROM_HOUR: Final = 13
DEFAULT_UNTIL_HOUR: Final = 18
DEFAULT_BURST_S: Final = 60
DEFAULT_INTERVAL_MIN: Final = 10
DEFAULT_OFF_HOURS_INTERVAL_MIN: Final = 0
SHORTEST_BURST_S: Final = 10
LONGEST_BURST_S: Final = 600
LONGEST_INTERVAL_MIN: Final = 240
HIVE_NAME_BYTES: Final = 48

FIRST_CONTROL_MIN: Final = 9 * 60 + 30
"""Local time. A burst of the morning control is half as long as the others."""
CONTROL_INTERVAL_MIN: Final = 30
CONTROL_BURSTS: Final = 4
MORNING_UNTIL_HOUR: Final = 12

LONGEST_SLEEP_S: Final = 900
LONGEST_SILENCE_S: Final = 2 * 3600
"""A sensor that has power writes a record at least this often."""
HOST_LOOK_MS: Final = 750
"""How long a wake without a burst lasts, after the boot. A computer needs it to notice the port."""
HOST_LOOK_AFTER_RESET_MS: Final = 6000
"""The same after a RESET on a low battery, since a host behind a USB bridge may have caused it."""
HOST_LOOK_AFTER_CRASH_MS: Final = 2500
"""Long enough for a host that was talking to ask again."""
AWAKE_AFTER_BOOT_S: Final = 120
AWAKE_AFTER_HOST_S: Final = 60
FIRST_REST_S: Final = 60
"""After the second crash in a row. Each further one doubles it."""
LONGEST_REST_S: Final = 4 * 3600
"""Also the rest after any brown-out."""

LOW_BATTERY_MV: Final = 3400
RECOVERED_BATTERY_MV: Final = 3550
LAST_WRITE_MV: Final = 3000
"""Behind the regulator, this still leaves the flash its 2.7 V."""
NO_BATTERY_MV: Final = 2500
"""No board runs on less, so a lower reading means USB power and no cell."""

DOUBTFUL_S: Final = 2 * 3600
"""A clock that may be further off than this no longer says when the afternoon is."""
UNKNOWN_DRIFT_PPM: Final = 35_000
LARGEST_DRIFT_PPM: Final = 100_000
"""More than this is taken for a host whose own clock was wrong."""
ROUGH_DRIFT_PPM: Final = 5_000
LEARNED_DRIFT_PPM: Final = 3_000
"""What is assumed to remain once the drift is learned, since it moves with temperature."""

FIRST_OWN_KEY: Final = 64
"""From here to `FIRST_SECRET_KEY`, only the sensor writes."""
FIRST_SECRET_KEY: Final = 128
"""From here on, the sensor never sends a value back."""

_DAY_MIN = 24 * 60


class Key(IntEnum):
    SETTINGS = 1
    CALIBRATION = 2
    FORMER_NAMES = 4
    DRIFT = 64


@dataclass(frozen=True)
class Settings(Layout):
    hive: Annotated[str, Wire("s", HIVE_NAME_BYTES)] = ""
    utc_offset_min: I16 = 0
    from_hour: U8 = DEFAULT_FROM_HOUR
    until_hour: U8 = DEFAULT_UNTIL_HOUR
    """Local hours, with `from_hour` < `until_hour` <= 24."""
    burst_s: U16 = DEFAULT_BURST_S
    interval_min: U16 = DEFAULT_INTERVAL_MIN
    off_hours_interval_min: U16 = DEFAULT_OFF_HOURS_INTERVAL_MIN
    """0 for no bursts outside the hours."""
    always_on: Flag = False
    """Never sleep, and write a record every `interval_min`."""
    morning_control: Flag = True
    """Also listen briefly in the morning, unless other bursts fall there."""
    apiary: Annotated[str, Wire("s", HIVE_NAME_BYTES)] = ""
    """Hives with the same value are neighbours."""
    steady: Flag = False
    """Every burst has its full length, whatever the season and the weather."""

    def burst_minutes(self) -> list[int]:
        """Return when each of a day's bursts starts, in minutes from `from_hour`."""
        hours_min = (self.until_hour - self.from_hour) * 60
        starts = list(range(0, hours_min, self.interval_min))
        if self.off_hours_interval_min:
            starts += range(hours_min, _DAY_MIN, self.off_hours_interval_min)
        return starts

    def control_minutes(self) -> list[int]:
        """Return the same for the morning control."""
        covered = self.from_hour < MORNING_UNTIL_HOUR or self.off_hours_interval_min
        if covered or self.always_on or not self.morning_control:
            return []
        first = (FIRST_CONTROL_MIN - self.from_hour * 60) % _DAY_MIN
        return [first + number * CONTROL_INTERVAL_MIN for number in range(CONTROL_BURSTS)]

    def looks_per_day(self) -> int:
        """Return how many of a day's wakes only look for a host."""
        return sum((gap * 60 - self.burst_s - 1) // LONGEST_SLEEP_S for gap in self._gaps_min())

    def shortest_gap_min(self) -> int:
        return min(self._gaps_min())

    def _gaps_min(self) -> list[int]:
        return [
            b - a for a, b in pairwise([*self.burst_minutes(), *self.control_minutes(), _DAY_MIN])
        ]


@dataclass(frozen=True)
class Calibration(Layout):
    bands_checksum: U32
    """Of the tables that the levels were measured with. Under others, the sensor ignores them."""
    floor_db_q8: I16
    """A second that is fainter counts as `other`."""
    level_db_q8: I16
    tilt_db_q8: I16


@dataclass(frozen=True)
class Drift(Layout):
    slow_ppm: I32 = 0
    """What is added to each million that the sleep clock counts."""
    uncertainty_ppm: U16 = UNKNOWN_DRIFT_PPM
    """How wrong that may be."""
