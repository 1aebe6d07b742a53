"""Bringing a folder's generated files up to date: all of them or none, and no edit lost."""

import hashlib
import itertools
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Final, Protocol

from hivetone.codegen.manifest import MANIFEST, Manifest, read_manifest
from hivetone.errors import InputError

EDITS: Final = "your-edits"
_SCRATCH_PREFIX: Final = ".hivetone-"
_CLUTTER: Final = (".DS_Store", "Thumbs.db", "desktop.ini", _SCRATCH_PREFIX)


@dataclass(frozen=True)
class FileChanges:
    written: list[str]
    removed: list[str]
    set_aside: dict[str, str]
    """Where each file went that was in the way and not as hivetone had left it."""


class FileList(Protocol):
    """What `update` needs of a project's manifest, or of an exported library's."""

    files: dict[str, str]

    def to_bytes(self) -> bytes: ...


def fingerprint(content: bytes) -> str:
    # Git on Windows changes line ends, which is nobody's edit.
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


def claim(folder: Path) -> Manifest | None:
    """Return the last run's manifest, or None for a new or empty folder. Refuse any other."""
    if not folder.exists():
        return None
    if not folder.is_dir():
        raise InputError(f"{folder} is a file, and a project needs a folder. Use another name.")
    manifest = read_manifest(folder)
    if not manifest and any(not path.name.startswith(_CLUTTER) for path in folder.iterdir()):
        raise InputError(
            f"{folder} holds files, and is not a project that `hivetone generate` made. "
            "Name a new or empty folder."
        )
    return manifest


def update(
    folder: Path, files: Mapping[str, bytes], manifest: FileList, previous: FileList | None
) -> FileChanges:
    """Write `files` and their manifest. Unchanged files keep their times, so builds stay short."""
    known = previous.files if previous else {}
    written: list[str] = []
    removed: list[str] = []
    edited = []
    for name in sorted({*files, *known}):
        path = folder / name
        present = path.read_bytes() if path.exists() else None
        if present == files.get(name):
            continue
        (written if name in files else removed).append(name)
        ours = (known.get(name), manifest.files.get(name))
        if present is not None and fingerprint(present) not in ours:
            edited.append(name)
    shelves = (f"{EDITS}/{number}" for number in itertools.count(1))
    shelf = next(name for name in shelves if not (folder / name).exists())
    set_aside = {name: f"{shelf}/{name}" for name in edited}

    contents = {name: files[name] for name in written}
    if manifest != previous:
        # Should the power fail half way, a new folder is known as ours already, and an old one
        # still has the fingerprints of the files that are yet to be replaced.
        record = {MANIFEST: manifest.to_bytes()}
        contents = contents | record if previous else record | contents
    _swap(folder, contents, removed, set_aside)
    for name in removed:
        with suppress(OSError):
            (folder / name).parent.rmdir()
    return FileChanges(written, removed, set_aside)


def _swap(
    folder: Path, contents: Mapping[str, bytes], removed: list[str], set_aside: Mapping[str, str]
) -> None:
    """Stage the new files, then rename them into place, undoing every step if one fails."""
    with ExitStack() as undo_folder:
        _make_folder(folder, undo_folder)
        with (
            tempfile.TemporaryDirectory(prefix=_SCRATCH_PREFIX, dir=folder) as scratch,
            ExitStack() as undo,
        ):

            def move(source: Path, target: Path) -> None:
                _make_folder(target.parent, undo)
                source.replace(target)
                undo.callback(target.replace, source)

            for index, content in enumerate(contents.values()):
                Path(scratch, f"new-{index}").write_bytes(content)
            for name, shelved in set_aside.items():
                move(folder / name, folder / shelved)
            for index, name in enumerate([*contents, *removed]):
                if (folder / name).exists():
                    move(folder / name, Path(scratch, f"old-{index}"))
                if name in contents:
                    move(Path(scratch, f"new-{index}"), folder / name)
            undo.pop_all()
        undo_folder.pop_all()


def _make_folder(folder: Path, undo: ExitStack) -> None:
    for path in reversed((folder, *folder.parents)):
        if not path.is_dir():
            path.mkdir()
            undo.callback(path.rmdir)
