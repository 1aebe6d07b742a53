"""From the files and folders that a user names to recordings."""

import os
import re
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from hivetone.errors import InputError

AUDIO_SUFFIXES = frozenset(
    {".wav", ".wave", ".bwf", ".rf64", ".w64", ".flac", ".ogg", ".oga", ".opus", ".mp3"}
    | {".aif", ".aiff", ".aifc", ".au", ".snd", ".caf", ".voc", ".sph", ".nist"}
    | {".m4a", ".aac", ".wma", ".amr", ".3gp", ".3ga", ".wv", ".mka", ".weba"}
    | {".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".mts"}
)
UNREADABLE_SUFFIXES = frozenset({".wac", ".w4v"})
"""Recordings that cannot be decoded. They are found, so that they are named and not left out."""

_RECORDING_SUFFIXES = tuple(AUDIO_SUFFIXES | UNREADABLE_SUFFIXES)
_SYSTEM_FOLDERS = frozenset(
    {"__macosx", "$recycle.bin", "system volume information", "@eadir", "lost+found"}
)
_REVIEW_CLIP = re.compile(r"clip_[-A-Za-z0-9]*_\d+s_[0-9a-f]{10}\.wav")
_DIGITS = re.compile(r"([0-9]+)")


def is_audio_name(name: str) -> bool:
    return name.lower().endswith(_RECORDING_SUFFIXES)


def is_review_clip(path: Path) -> bool:
    """Tell whether `classify --review` cut this out of another recording."""
    return _REVIEW_CLIP.fullmatch(path.name) is not None


def recording_id(path: Path) -> str:
    """Name a recording without its folders, yet apart from another card's file of that name."""
    with path.open("rb") as file:
        checksum = zlib.crc32(file.read(1 << 16), path.stat().st_size % 2**32)
    return f"{path.name}#{checksum:08x}"


def natural_key(path: str | Path) -> tuple[list[str | int], str]:
    """Sorts `take2` before `take10`, in the same way on every system."""
    name = path if isinstance(path, str) else path.as_posix()
    parts = _DIGITS.split(name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def walk(top: Path) -> Iterator[tuple[Path, list[str]]]:
    """Yield each folder, parents first, with its files' names; hidden ones are left out."""
    seen = set()
    waiting = [top]
    while waiting:
        folder = waiting.pop()
        # Links are followed, and may lead in a circle.
        if (real := folder.resolve()) in seen:
            continue
        seen.add(real)
        files: list[str] = []
        folders: list[str] = []
        with os.scandir(folder) as entries:
            for entry in entries:
                if not entry.name.startswith(".") and entry.name.lower() not in _SYSTEM_FOLDERS:
                    (folders if entry.is_dir() else files).append(entry.name)
        yield folder, sorted(files, key=natural_key)
        waiting += [folder / name for name in sorted(folders, key=natural_key, reverse=True)]


def require_existing(path: Path) -> None:
    if not path.exists():
        raise InputError(f"There is no file or folder at {path}. Check the path.")


def find_audio(paths: Sequence[Path]) -> list[Path]:
    """Return each recording once: in the order given, and in natural order inside a folder."""
    found: dict[str, Path] = {}
    for path in paths:
        require_existing(path)
        if not path.is_dir():
            found.setdefault(str(path.parent.resolve() / path.name), path)
            continue
        holds_audio = False
        for folder, names in walk(path):
            real = str(folder.resolve()).rstrip(os.sep) + os.sep
            for name in filter(is_audio_name, names):
                found.setdefault(real + name, folder / name)
                holds_audio = True
        if not holds_audio:
            raise InputError(
                f"{path} holds no audio. Give a folder with recordings or videos in it."
            )
    if not found:
        raise InputError("No audio was given. Name a recording or a folder of them.")
    return list(found.values())
