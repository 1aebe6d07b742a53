"""From a file's name in a table to the file."""

import os
import re
import unicodedata
from contextlib import suppress
from pathlib import Path

from hivetone.audio.finding import is_audio_name, is_review_clip
from hivetone.errors import InputError


def folded(name: str) -> str:
    """Return a file's name as Windows and macOS compare it."""
    return unicodedata.normalize("NFC", name).casefold()


class FileFinder:
    """Finds the files of a table that may have been written on another computer."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._listings: dict[Path, dict[str, list[str]]] = {}
        self._found: dict[str, Path] = {}
        self._written_as: dict[Path, str] = {}

    def find(self, name: str, where: str) -> Path:
        if name not in self._found:
            self._found[name] = self._search(name, where)
        return self._found[name]

    def first_of(self, names: list[str], where: str) -> Path:
        """Find the first that exists of several ways to name one file."""
        for name in names:
            with suppress(InputError):
                return self.find(name, where)
        return self.find(names[0], where)

    def beside(self, name: str) -> Path | None:
        """Return the file of the table's own folder that has the last part of `name`."""
        return self._follow([name.replace("\\", "/").rpartition("/")[2]])

    def _search(self, name: str, where: str) -> Path:
        if not name:
            raise InputError(f"{where} names no file. Add the file's name, or remove the row.")
        portable = name.replace("\\", "/")
        parts = [part for part in portable.split("/") if part not in ("", ".")]
        is_absolute = re.match(r"/|[A-Za-z]:/", portable)
        # macOS opens a file under any case or form of accents. The listing gives it one name.
        if not is_absolute and (found := self._follow(parts)):
            return found
        if os.path.isfile(path := self._folder / portable):  # noqa: PTH113 (no error on long names)
            return path
        # Of another computer's absolute path, only some end can match what is here.
        for first in range(len(parts) if is_absolute else 0):
            if found := self._follow(parts[first:]):
                # Two cards' REC001.WAV must not both be taken for the one that is here.
                if self._written_as.setdefault(found, folded(portable)) != folded(portable):
                    break
                return found
        # `classify` names files as they were given to it, from the working folder.
        if len(parts) > 1 and os.path.isfile(portable):  # noqa: PTH113
            return Path(portable)
        # A review's table may still be among the downloads. Its clips are named by their content.
        if len(parts) == 2 and is_review_clip(Path(portable)):
            for depth in ("*", "*/*"):
                if found := next(Path().glob(f"{depth}/clips/{parts[1]}"), None):
                    return found
        raise InputError(
            f"{where}: there is no file {name}. Paths start from {self._folder}, the table's "
            "folder. Correct the row or remove it."
        )

    def _follow(self, parts: list[str]) -> Path | None:
        path = self._folder
        for part in parts:
            if path not in self._listings:
                listing = self._listings[path] = {"..": [".."]}
                for entry in path.iterdir() if path.is_dir() else ():
                    listing.setdefault(folded(entry.name), []).append(entry.name)
                    if is_audio_name(entry.name):
                        listing.setdefault(folded(entry.stem), []).append(entry.name)
            matches = self._listings[path].get(folded(part), [])
            if len(matches) != 1 and part not in matches:
                return None
            path /= part if part in matches else matches[0]
        return path if path.is_file() else None
