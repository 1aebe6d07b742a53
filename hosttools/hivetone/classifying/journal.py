"""Finished work, kept on disk so that an interrupted run goes on where it stopped."""

import hashlib
import io
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from hivetone import __version__
from hivetone.files import check_output

_MAGIC = b"hivetone journal\n"
_HEADER = struct.Struct("<16sII")  # key, length, CRC-32


def key_of(*facts: object) -> bytes:
    """Name a piece of work by all that its result depends on."""
    return hashlib.blake2b(ascii((__version__, facts)).encode(), digest_size=16).digest()


class Journal:
    """Records that are only ever appended. One cut short by a crash is dropped at the next run."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._places: dict[bytes, tuple[int, int]] = {}
        end = file.seek(len(_MAGIC))
        size = file.seek(0, io.SEEK_END)
        file.seek(end)
        while len(header := file.read(_HEADER.size)) == _HEADER.size:
            key, length, crc = _HEADER.unpack(header)
            if not 0 < length <= size or zlib.crc32(key + file.read(length)) != crc:
                break
            self._places[key] = (end + _HEADER.size, length)
            end = file.tell()
        file.seek(0)
        file.write(_MAGIC)
        file.truncate(end)

    def __contains__(self, key: bytes) -> bool:
        """Tell whether an earlier run finished this."""
        return key in self._places

    def __getitem__(self, key: bytes) -> bytes:
        start, length = self._places[key]
        self._file.seek(start)
        return self._file.read(length)

    def add(self, key: bytes, content: bytes) -> None:
        self._file.seek(0, io.SEEK_END)
        self._file.write(_HEADER.pack(key, len(content), zlib.crc32(key + content)) + content)
        self._file.flush()


@contextmanager
def journal_beside(output: Path, owner: str | None = None) -> Iterator[Journal]:
    """Keep a hidden journal next to `output` until the block succeeds.

    Runs that share an output keep their journals apart by `owner`.
    """
    output = output.resolve()
    mark = f".{key_of(owner).hex()[:8]}" if owner else ""
    path = output.with_name(f".{output.name[:50]}{mark}.hivetone-resume")
    check_output(path, lambda head: head.startswith(_MAGIC))
    path.touch()
    try:
        with path.open("r+b") as file:
            yield Journal(file)
    except BaseException:
        if path.exists() and path.stat().st_size <= len(_MAGIC):
            path.unlink()
        raise
    path.unlink(missing_ok=True)
