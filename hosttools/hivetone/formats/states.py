"""What the rules conclude about a hive, day by day, and what its neighbours add to that."""

from dataclasses import dataclass
from enum import IntEnum, IntFlag
from typing import Annotated, Final

from hivetone.formats.layout import I16, U8, U16, U32, Flag, Layout, Wire
from hivetone.formats.records import NO_LEVEL

NO_INDEX: Final = 0xFFFF
INDEX_SCALE: Final = 10_000
"""An index of 100 %. The fields that end in `_bp` count such basis points."""
MEASURES: Final = 3
IN_SEASON_PERCENT: Final = 67
"""Of a burst's length, what is listened to in the swarming season once there is a baseline."""
OFF_SEASON_PERCENT: Final = 25
SWARMING_DAYS: Final = 91
"""From 1 April to the end of June, and as long after a sensor is first mounted."""
WINTER_GAP_MIN: Final = 55
"""Between bursts in winter while nothing flies: an hour, less what the sleep clock may be off."""


class State(IntEnum):
    """The most urgent thing that holds. BTHome sends these numbers, so they never change."""

    LEARNING = 0
    NORMAL = 1
    RAISED = 2
    TOO_LITTLE_DATA = 3
    CHECK_MICROPHONE = 4
    SEASON_BEGUN = 5
    FLIGHT_FELL = 6
    WINTER = 7
    LOW_BATTERY = 8
    STOPPED = 9
    """Only a host can say this, of a sensor that no longer says anything."""


class Cause(IntEnum):
    """Why the state is what it is."""

    NONE = 0
    ROSE = 1
    MANY_DRONES = 2
    """Drones fly in numbers, though no rise was seen: they may have come before the sensor."""
    CHANGED = 3
    """The model or the microphone's place did, so the baseline is learnt again."""
    FEW_BEES = 4
    FAULTS = 5
    FADED = 6
    MUFFLED = 7
    SILENT = 8
    UNRECOGNISED = 9
    """The entrance is loud, and the model calls none of it a bee."""


class Notice(IntFlag):
    """What asks for action. Several can hold on one day."""

    RAISED = 1
    FLIGHT_FELL = 2
    SEASON_BEGUN = 4
    MICROPHONE = 8
    LOW_BATTERY = 16
    HORNETS = 32
    MODEL = 64


class Measure(IntEnum):
    """What days are compared by. Each is kept as 256 times its base-2 logarithm."""

    DRONE_RATIO = 0
    """Drone seconds per worker second."""
    DRONE_RATE = 1
    """Drone seconds per second heard."""
    FLIGHT = 2
    """Flights per second heard."""


@dataclass(frozen=True)
class Verdict(Layout):
    """A finished day, and how the hive stood at its end."""

    day: U16
    """Days since 1970 in local time; zero before any day has finished."""
    state: Annotated[State, Wire("B")]
    cause: Annotated[Cause, Wire("B")] = Cause.NONE
    alert: Flag = False
    """Drone activity is raised. It stays so while a more urgent state is shown."""
    flying: Flag = False
    """Enough bees flew, and the microphone was well enough, for the day to count."""
    bee_s: U32 = 0
    drone_s: U32 = 0
    index_bp: U16 = NO_INDEX
    """Drone seconds per bee second; `NO_INDEX` unless `flying`."""
    baseline_bp: U16 = NO_INDEX
    """`NO_INDEX` until it is learnt."""
    level_change_db_q8: I16 = NO_LEVEL
    """Of the workers' sound against its reference; `NO_LEVEL` where either is unknown."""
    tilt_change_db_q8: I16 = NO_LEVEL
    notices: Annotated[Notice, Wire("B")] = Notice(0)  # noqa: RUF009
    changes: U8 = 0
    """Goes up when the model or the microphone's place changes, and with it the scale."""
    heard_s: U32 = 0
    """All that was counted, in the morning too."""
    morning_bee_s: U32 = 0
    morning_drone_s: U32 = 0
    hornet_s: U32 = 0
    measures_q8: Annotated[tuple[int, ...], Wire("h", MEASURES)] = (NO_LEVEL,) * MEASURES
    """In the order of `Measure`; `NO_LEVEL` for one that the day does not give."""
    excess_q8: I16 = 0
    """Under `RAISED` or `FLIGHT_FELL`, the logarithm of the change that was found."""


@dataclass(frozen=True)
class Neighbours(Layout):
    """The other hives of an apiary on one day. A sensor on its own has none."""

    day: U16
    listening: U8
    flying: U8
    in_season: U16
    """Those of the flying ones whose drone season has begun."""
    measures_q8: Annotated[tuple[int, ...], Wire("h", MEASURES)]
    """What they have in common, on a scale of its own; `NO_LEVEL` where it is unknown."""
