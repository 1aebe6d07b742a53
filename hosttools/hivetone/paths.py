"""The jobs take a path as text or as a `Path`, and one path where they take several."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

StrPath = str | PathLike[str]
StrPaths = StrPath | Iterable[StrPath]


def as_paths(given: StrPaths) -> list[Path]:
    return [Path(given)] if isinstance(given, str | PathLike) else [Path(each) for each in given]


def optional_path(given: StrPath | None) -> Path | None:
    return None if given is None else Path(given)
