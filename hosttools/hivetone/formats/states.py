"""What the drone index says."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Annotated, Final

from hivetone.formats.layout import I16, U16, U32, Flag, Layout, Wire

NO_INDEX: Final = 0xFFFF
INDEX_SCALE: Final = 10_000
"""An index of 100 %. The fields that end in `_bp` count such basis points."""


class State(IntEnum):
    LEARNING = 0
    NORMAL = 1
    RAISED = 2
    TOO_LITTLE_DATA = 3
    CHECK_MICROPHONE = 4


class Cause(IntEnum):
    """Why the state is what it is."""

    NONE = 0
    ROSE = 1
    MANY_DRONES = 2
    """Too many to be learnt as this hive's normal."""
    CHANGED = 3
    """The model, the calibration or the listening hours did, so the baseline is learnt again."""
    FEW_BEES = 4
    FAULTS = 5
    FADED = 6
    MUFFLED = 7
    SILENT = 8


@dataclass(frozen=True)
class Verdict(Layout):
    """A finished day, and how the hive stood at its end."""

    day: U16
    """Days since 1970 in local time; zero before any day has finished."""
    state: Annotated[State, Wire("B")]
    cause: Annotated[Cause, Wire("B")]
    alert: Flag
    """Drone activity is raised. It stays so while the state says to check the microphone."""
    flying: Flag
    """Enough bees flew, and the microphone was well enough, for the day to count."""
    bee_s: U32
    drone_s: U32
    index_bp: U16
    """Drone seconds per bee second; `NO_INDEX` unless `flying`."""
    baseline_bp: U16
    """`NO_INDEX` until it is learnt."""
    level_change_db_q8: I16
    """Of the workers' sound against its reference; `NO_LEVEL` where either is unknown."""
    tilt_change_db_q8: I16
