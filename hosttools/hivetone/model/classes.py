"""The classes of a model: their names, and the role that each plays in the drone index."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Final, Literal

from hivetone.errors import InputError
from hivetone.tables import column_name

Label = Literal["worker", "drone", "other"]
LABELS: Final[tuple[Label, ...]] = ("worker", "drone", "other")
WORKER, DRONE, OTHER = range(len(LABELS))

Role = Literal["worker", "drone", "background", "own"]
ROLES: Final[tuple[Role, ...]] = ("worker", "drone", "background", "own")
"""In the order of `hvt_role` in C."""

MAX_CLASSES = 8
MAX_NAME_BYTES = 26
"""In UTF-8: what one record of a sensor's log has room for."""

_STANDARD_ROLES: Final[dict[str, Role]] = {
    "worker": "worker",
    "drone": "drone",
    "other": "background",
}
_TAKEN_NAMES: Final = {
    "unsure": "marks audio that is left out",
    **dict.fromkeys(("heard", "dropped", "clock"), "already names a column of the log"),
}


@dataclass(frozen=True)
class Classes:
    """The names in the order of a model's outputs. A class's number is its place in `names`.

    Every model has `worker`, `drone` and `other`, at any place, and up to five of the user's own.
    """

    names: tuple[str, ...] = tuple(_STANDARD_ROLES)

    def __post_init__(self) -> None:
        if len(self.names) > MAX_CLASSES:
            raise ValueError(
                f"there are {len(self.names)} classes, and a model holds at most {MAX_CLASSES}, "
                "counting worker, drone and other"
            )
        seen = set()
        for name in self.names:
            _check_name(name)
            if name.casefold() in seen:
                raise ValueError(f"there is already a class named {name!r}")
            seen.add(name.casefold())
        columns: dict[str, str] = {}
        for name in self.own:
            if (first := columns.setdefault(column_name(name) or name, name)) != name:
                raise ValueError(
                    f"{first!r} and {name!r} would share a column of the log, whose name keeps "
                    "only letters and digits"
                )
        if missing := [name for name in _STANDARD_ROLES if name not in self.names]:
            raise ValueError(f"the class {missing[0]!r} is missing")

    def __len__(self) -> int:
        return len(self.names)

    @property
    def roles(self) -> tuple[Role, ...]:
        return tuple(_STANDARD_ROLES.get(name, "own") for name in self.names)

    @property
    def worker(self) -> int:
        return self.roles.index("worker")

    @property
    def drone(self) -> int:
        return self.roles.index("drone")

    @property
    def background(self) -> int:
        return self.roles.index("background")

    @property
    def own(self) -> tuple[str, ...]:
        """The names of the user's own classes."""
        return tuple(name for name in self.names if name not in _STANDARD_ROLES)

    def index(self, name: str) -> int:
        return self.names.index(name)

    def with_own(self, names: Iterable[str]) -> "Classes":
        """Return these classes followed by `names`, as a user typed them. Repeats count once."""
        spelled = {name.casefold(): name for name in self.names}
        for name in names:
            # macOS stores accents as separate marks, and a name must match however it was typed.
            composed = unicodedata.normalize("NFC", name).strip()
            spelled.setdefault(composed.casefold(), composed)
        try:
            return Classes(tuple(spelled.values()))
        except ValueError as error:
            raise InputError(f"These classes cannot be used: {error}.") from None


def _check_name(name: str) -> None:
    if not name or name != name.strip() or not name.isprintable():
        raise ValueError(f"a class needs a name in printable characters, and {name!r} is none")
    if (size := len(name.encode())) > MAX_NAME_BYTES:
        raise ValueError(
            f"the name {name!r} takes {size} bytes, and a sensor has room for {MAX_NAME_BYTES}"
        )
    if use := _TAKEN_NAMES.get(name.casefold()):
        raise ValueError(f"{name!r} {use}, so a class needs another name")


STANDARD: Final = Classes()
"""The classes of a model with none of the user's own."""
