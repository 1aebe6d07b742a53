"""The chunks of a WAV file, for what the decoder does not tell: start times and true sizes."""

import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

_MAX_CHUNKS = 64
_MAX_METADATA_BYTES = 1 << 16
# Programs that cannot go back to the header write a size of about 2 or 4 GiB there.
_PLACEHOLDER_SIZES = (range(0x7FFF_0000, 0x8000_0001), range(0xFFFF_0000, 1 << 32))


@dataclass(frozen=True)
class Samples:
    """Where a WAV's samples start, and how many bytes of them its header and its length give."""

    offset: int
    declared: int
    present: int
    more_chunks: bool

    @property
    def unfinished(self) -> bool:
        """The recorder never wrote the size, or the size outgrew its 32 bits."""
        return not self.more_chunks and (
            self.declared == 0
            or any(self.declared in sizes for sizes in _PLACEHOLDER_SIZES)
            or self.present - self.declared >= 1 << 32
        )

    @property
    def cut_short(self) -> bool:
        return self.declared > self.present + 1 and not self.unfinished


def _chunks(file: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """Yield each chunk's name and size, with the file at its content."""
    head = file.read(12)
    if head[:4] not in (b"RIFF", b"RF64") or head[8:] != b"WAVE":
        return
    long_size = None
    for _ in range(_MAX_CHUNKS):
        header = file.read(8)
        if len(header) < 8 or not all(32 <= byte < 127 for byte in header[:4]):
            return
        name, size = struct.unpack("<4sI", header)
        start = file.tell()
        if name == b"ds64":
            long_size = int.from_bytes(file.read(16)[8:], "little") % (1 << 48)
        elif name == b"data" and long_size is not None:
            size = long_size
        file.seek(start)
        yield name, size
        file.seek(start + size)
        # Some writers leave out the byte that pads an odd size.
        if size % 2 and file.read(1) not in (b"\0", b""):
            file.seek(-1, io.SEEK_CUR)


def read_metadata(path: Path) -> dict[bytes, bytes]:
    """Return the content of the chunks that can hold a start time; nothing if it is no WAV."""
    found: dict[bytes, bytes] = {}
    with path.open("rb") as file:
        for name, size in _chunks(file):
            if name in (b"guan", b"wamd", b"LIST", b"bext", b"iXML"):
                found[name] = found.get(name, b"") + file.read(min(size, _MAX_METADATA_BYTES))
    return found


def locate_samples(path: Path) -> Samples | None:
    length = path.stat().st_size
    with path.open("rb") as file:
        chunks = _chunks(file)
        for name, size in chunks:
            if name == b"data":
                offset = file.tell()
                after = next(chunks, None)
                more_chunks = after is not None and file.tell() + after[1] <= length
                return Samples(offset, size, length - offset, more_chunks)
    return None


class Tail(io.FileIO):
    """A file that seems to begin at `offset`."""

    def __init__(self, path: Path, offset: int) -> None:
        super().__init__(path)
        self._offset = offset
        self.seek(0)

    def seek(self, position: int, whence: int = io.SEEK_SET, /) -> int:
        shift = self._offset if whence == io.SEEK_SET else 0
        return super().seek(position + shift, whence) - self._offset

    def tell(self) -> int:
        return super().tell() - self._offset
