"""Putting the paper's recordings into a folder that `train` and `study` can read."""

import os
import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hivetone.audio.finding import walk
from hivetone.audio.unpacking import ARCHIVE_SUFFIXES, archive_stem, require_space, unpack
from hivetone.audio.zenodo import RemoteFile, fetch, has_checksum, read_record
from hivetone.errors import InputError
from hivetone.files import check_folder, check_output, locked, write_output
from hivetone.paths import StrPath
from hivetone.progress import QUIET, Progress
from hivetone.results import Result

ZENODO = "https://zenodo.org"
CREDIT_FILE = "ZENODO-CREDIT.txt"

_CREDIT_HEAD = "Downloaded by hivetone. Credit the people who made these recordings:"
_RECEIPT = ".hivetone-checksum"
"""In an unpacked folder, the checksum of the archive that it came from."""
_STAGING = ".hivetone-download"
_PACKED = (*ARCHIVE_SUFFIXES, ".rar", ".7z")


@dataclass(frozen=True)
class Download(Result):
    folder: Path
    credit: str
    licence: str | None
    """Zenodo's id for it, such as cc-by-4.0; None where the record names none."""
    fetched: list[str]
    """The record's files that were not there yet."""
    still_packed: list[Path]
    """Archives of another kind, or inside an archive."""


def download(folder: StrPath, *, server: str | None = None, progress: Progress = QUIET) -> Download:
    """Fetch and unpack what `folder` lacks. Nothing that is there is replaced."""
    folder = Path(folder)
    check_folder(folder)
    progress.advance("Asking Zenodo for the record")
    record = read_record(server or os.environ.get("HIVETONE_ZENODO_URL") or ZENODO)
    missing = [remote for remote in record.files if not _is_there(remote, folder)]
    folder.mkdir(parents=True, exist_ok=True)
    check_output(folder / CREDIT_FILE, _is_credit)
    require_space(folder, sum(remote.size for remote in missing))
    with locked(folder / CREDIT_FILE):
        for remote in missing:
            _install(remote, folder, progress)
    licence = record.licence or "none is named, so ask the authors before you pass the files on"
    text = f"{_CREDIT_HEAD}\n\n{record.credit}\nLicence: {licence}\n"
    write_output(folder / CREDIT_FILE, text, _is_credit)

    return Download(
        folder=folder,
        credit=record.credit,
        licence=record.licence,
        fetched=[remote.key for remote in missing],
        still_packed=[
            inner / name
            for inner, names in walk(folder)
            for name in names
            if name.lower().endswith(_PACKED)
        ],
    )


def _is_credit(head: bytes) -> bool:
    return head.startswith(_CREDIT_HEAD.encode())


def _is_there(remote: RemoteFile, folder: Path) -> bool:
    stem = archive_stem(remote.key)
    place = folder / (stem or remote.key)
    if not place.exists():
        return False
    if stem:
        receipt = place / _RECEIPT
        if receipt.is_file() and receipt.read_bytes() == remote.checksum.encode():
            return True
    elif has_checksum(place, remote):
        return True
    raise InputError(
        f"{place} exists, and is not the record's {remote.key}. Move it away or use another folder."
    )


def _install(remote: RemoteFile, folder: Path, progress: Progress) -> None:
    """Work in a hidden folder, so that a run that is cut short leaves no partial data set."""
    staging = folder / _STAGING
    staging.mkdir(exist_ok=True)
    # pooch and tempfile give this prefix to what a killed run leaves.
    for leftover in staging.glob("tmp*"):
        if leftover.is_dir():
            shutil.rmtree(leftover)
        else:
            leftover.unlink()
    try:
        fetched = fetch(remote, staging, progress)
        if stem := archive_stem(remote.key):
            with tempfile.TemporaryDirectory(dir=staging) as scratch:
                unpacked = Path(scratch, stem)
                unpacked.mkdir()
                unpack(fetched, unpacked, progress)
                (unpacked / _RECEIPT).write_bytes(remote.checksum.encode())
                unpacked.rename(folder / stem)
            fetched.unlink()
        else:
            fetched.rename(folder / remote.key)
    finally:
        # An archive that could not be unpacked stays, and need not be fetched again.
        with suppress(OSError):
            staging.rmdir()
