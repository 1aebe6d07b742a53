"""Which hive each record was heard at. A record holds no name, and a sensor may be moved."""

from dataclasses import dataclass
from typing import Annotated

from hivetone.formats.layout import U32, Layout, Wire
from hivetone.formats.records import RecordKind
from hivetone.formats.settings import HIVE_NAME_BYTES, Key
from hivetone.link.storage import Sensor, get_value, put_value, records_backwards

_MOST_NAMES = 16


@dataclass(frozen=True)
class FormerName(Layout):
    """`Key.FORMER_NAMES` holds a row of these, the oldest first."""

    end: U32
    """The sequence number of the first record after the name was changed."""
    hive: Annotated[str, Wire("s", HIVE_NAME_BYTES)]


def former_names(sensor: Sensor) -> list[FormerName]:
    stored, size = get_value(sensor, Key.FORMER_NAMES), FormerName.size()
    return [FormerName.unpack(stored, at) for at in range(0, len(stored) - size + 1, size)]


def retire_name(sensor: Sensor, hive: str, log_start: int, log_end: int) -> None:
    """Leave the log so far to `hive`, unless nothing was heard under that name."""
    names = former_names(sensor)
    start = max(log_start, names[-1].end if names else 0)
    if any(each.kind == RecordKind.LISTENED for each in records_backwards(sensor, start, log_end)):
        names = [*names, FormerName(log_end, hive)][-_MOST_NAMES:]
        put_value(sensor, Key.FORMER_NAMES, b"".join(name.pack() for name in names))


def hive_of(sequence: int, former: list[FormerName], present: str) -> str:
    return next((name.hive for name in former if sequence < name.end), present)
