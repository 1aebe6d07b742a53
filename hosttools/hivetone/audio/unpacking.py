"""Unpacking a ZIP or tar archive from elsewhere into a new folder, and nowhere else."""

import lzma
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO

from hivetone.errors import HivetoneError
from hivetone.progress import QUIET, Progress

ARCHIVE_SUFFIXES = (".zip", ".tar.gz", ".tar.bz2", ".tar.xz", ".tgz", ".tar")
MAX_FILES = 500_000
MAX_BYTES = 50 * 10**9

_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    # How zipfile refuses a password or an unknown compression.
    RuntimeError,
)


@dataclass(frozen=True)
class _Member:
    name: str
    size: int
    is_plain_file: bool
    open: Callable[[], IO[bytes] | None]


def archive_stem(name: str) -> str | None:
    """Return the name without its suffix if it is that of an archive that can be unpacked."""
    for suffix in ARCHIVE_SUFFIXES:
        if name.lower().endswith(suffix):
            return name[: -len(suffix)]
    return None


def safe_parts(name: str) -> tuple[str, ...] | None:
    """Split a relative path; None if on any system it could lead out of its folder."""
    path = PureWindowsPath(name)
    # A colon makes a drive or a hidden stream, and Windows drops trailing dots and spaces.
    leaves = any(":" in part or not part.rstrip(". ") for part in path.parts)
    return None if path.anchor or leaves or not path.parts or "\0" in name else path.parts


def unpack(archive: Path, folder: Path, progress: Progress = QUIET) -> None:
    """Write the archive's files into the empty `folder`, once all of them have been checked."""

    def refuse(cause: str) -> HivetoneError:
        return HivetoneError(f"{archive} was not unpacked: {cause}. Inspect it with another tool.")

    try:
        with _members_of(archive) as listing:
            members: list[tuple[_Member, Path]] = []
            total = 0
            for member in listing:
                parts = safe_parts(member.name)
                if not parts or not member.is_plain_file:
                    raise refuse(f"{member.name!r} is a link, or lies outside the archive's folder")
                members.append((member, folder.joinpath(*parts)))
                total += member.size
                if len(members) > MAX_FILES or total > MAX_BYTES:
                    raise refuse(f"it holds over {MAX_FILES:,} files or {MAX_BYTES / 1e9:g} GB")
            require_space(folder, total)
            for done, (member, path) in enumerate(members):
                progress.advance(f"Unpacking {archive.name}", done, len(members))
                path.parent.mkdir(parents=True, exist_ok=True)
                source = member.open()
                assert source is not None
                with source, path.open("xb") as target:
                    shutil.copyfileobj(source, target)
    except (FileExistsError, NotADirectoryError) as error:
        raise refuse(f"two entries are named {Path(error.filename).name!r}") from None
    except _DAMAGE as error:
        raise refuse(f"it is damaged or locked ({error})") from None


def require_space(folder: Path, size: int) -> None:
    if size > (free := shutil.disk_usage(folder).free):
        raise HivetoneError(
            f"{size / 1e6:,.0f} MB are needed in {folder}, and {free / 1e6:,.0f} MB are free. "
            "Make room, or use a folder on another disk."
        )


@contextmanager
def _members_of(archive: Path) -> Iterator[Iterator[_Member]]:
    """Yield all entries but folders. Both libraries stop a file at its declared size."""
    if archive.suffix.lower() == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            yield (
                _Member(
                    entry.filename,
                    entry.file_size,
                    not stat.S_ISLNK(entry.external_attr >> 16),
                    partial(zipped.open, entry),
                )
                for entry in zipped.infolist()
                if not entry.filename.endswith(("/", "\\"))
            )
    else:
        with tarfile.open(archive) as tarred:
            yield (
                _Member(entry.name, entry.size, entry.isfile(), partial(tarred.extractfile, entry))
                for entry in tarred
                if not entry.isdir()
            )
