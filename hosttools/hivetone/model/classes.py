"""The three answers. Their order is their number in arrays, in C and on the wire."""

from typing import Final, Literal

Label = Literal["worker", "drone", "other"]
LABELS: Final[tuple[Label, ...]] = ("worker", "drone", "other")
WORKER, DRONE, OTHER = range(len(LABELS))
