"""The names of a firmware's functions, kept in the cache so that a crash can be named later."""

import bisect
import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Final

from pydantic import BaseModel, Field, ValidationError

from hivetone.files import replacing
from hivetone.resources import cache_folder

ELF_FILE: Final = "firmware.elf"
_NAME: Final = r"^[\w.$]{1,200}$"
_KEY_DIGITS: Final = 8
"""A core dump holds only the start of its firmware's SHA-256."""


class Symbols(BaseModel):
    """Unlike the ELF file, this holds no path of the computer that built it."""

    elf_sha256: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
    functions: list[tuple[int, int, Annotated[str, Field(pattern=_NAME)]]]
    """The address, size and name of each, in the order of their addresses."""

    def function_at(self, address: int) -> str | None:
        after = bisect.bisect_right(self.functions, address, key=lambda function: function[0])
        start, size, name = self.functions[after - 1] if after else (0, 0, "")
        return name if address < start + size else None

    def remember(self) -> None:
        """A cache that cannot be written only costs a later crash its name."""
        path = _cached(self.elf_sha256)
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as scratch:
                scratch.write_text(self.model_dump_json(), "utf-8")


def recall(elf_sha256: str) -> Symbols | None:
    """Return the symbols of a firmware that this computer has flashed."""
    try:
        return Symbols.model_validate_json(_cached(elf_sha256).read_bytes())
    except (OSError, ValidationError):
        return None


def read_symbols(elf: Path) -> Symbols | None:
    from elftools.common.exceptions import ELFError
    from elftools.elf.elffile import ELFFile

    with suppress(OSError, ELFError), elf.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
        return recall(digest) or Symbols(
            elf_sha256=digest,
            functions=sorted(
                (symbol["st_value"], symbol["st_size"], symbol.name[:200])
                for table in ELFFile(file).iter_sections("SHT_SYMTAB")
                for symbol in table.iter_symbols()
                if symbol["st_info"]["type"] == "STT_FUNC" and symbol["st_size"]
            ),
        )
    return None


def _cached(elf_sha256: str) -> Path:
    return cache_folder() / "symbols" / f"{elf_sha256[:_KEY_DIGITS]}.json"
