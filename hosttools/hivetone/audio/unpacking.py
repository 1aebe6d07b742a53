"""Unpacking a ZIP or tar archive from elsewhere into a new folder, and nowhere else."""

import lzma
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from hivetone.errors import HivetoneError
from hivetone.progress import QUIET, Progress

ARCHIVE_SUFFIXES = (".zip", ".tar.gz", ".tar.bz2", ".tar.xz", ".tgz", ".tar")
MAX_FILES = 500_000
MAX_BYTES = 50 * 10**9

_Member = TypeVar("_Member")
_REFUSALS = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError)


def archive_stem(name: str) -> str | None:
    """Return the name without its suffix if it is that of an archive that can be unpacked."""
    for suffix in ARCHIVE_SUFFIXES:
        if name.lower().endswith(suffix):
            return name[: -len(suffix)]
    return None


def unpack(archive: Path, folder: Path, progress: Progress = QUIET) -> None:
    """zipfile keeps every name inside `folder`, and tarfile's `data` filter refuses any other."""

    def checked(members: Sequence[_Member], size: int) -> Iterator[_Member]:
        if len(members) > MAX_FILES or size > MAX_BYTES:
            raise RuntimeError(f"it holds over {MAX_FILES:,} files or {MAX_BYTES / 1e9:g} GB")
        require_space(folder, size)
        for done, member in enumerate(members):
            progress.advance(f"Unpacking {archive.name}", done, len(members))
            yield member

    try:
        if archive.suffix.lower() == ".zip":
            with zipfile.ZipFile(archive) as zipped:
                entries = zipped.infolist()
                for entry in checked(entries, sum(each.file_size for each in entries)):
                    # Some Windows programs write their own separator.
                    entry.filename = entry.filename.replace("\\", "/")
                    zipped.extract(entry, folder)
        else:
            with tarfile.open(archive) as tarred:
                # Links are how an archive gets past a filter, and recordings need none.
                files = [member for member in tarred if member.isfile()]
                size = sum(each.size for each in files)
                tarred.extractall(folder, checked(files, size), filter="data")
    # RuntimeError is how zipfile refuses a password or an unknown compression.
    except (*_REFUSALS, RuntimeError, FileExistsError, NotADirectoryError) as error:
        raise HivetoneError(
            f"{archive} was not unpacked: {error}. Inspect it with another tool."
        ) from None


def require_space(folder: Path, size: int) -> None:
    if size > (free := shutil.disk_usage(folder).free):
        raise HivetoneError(
            f"{size / 1e6:,.0f} MB are needed in {folder}, and {free / 1e6:,.0f} MB are free. "
            "Make room, or use a folder on another disk."
        )
