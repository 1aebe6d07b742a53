"""Fetching the core dump that a crash has left on a sensor, and saying what happened."""

import io
import re
import struct
import zlib
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Final

from hivetone.files import replacing
from hivetone.formats.messages import MAX_PIECE_BYTES, DumpSpan, Message
from hivetone.link.connection import Connection
from hivetone.progress import QUIET, Progress
from hivetone.resources import cache_folder

# ESP-IDF 5.5 writes a header that begins with the whole length, then an ELF core file, then a
# CRC-32 of both.
_HEADER_BYTES: Final = 24
_ELF_MAGIC: Final = b"\x7fELF"
_LARGEST_DUMP_BYTES: Final = 0x10000
_PRSTATUS_PID, _PRSTATUS_REGISTERS = 6, 18
"""Like all places here, counted in 32-bit words."""
_XTENSA_A0: Final = 64
_RISCV_FRAME_MCAUSE: Final = 34

_HUNG: Final = "a task that hung until the watchdog restarted it"
_BAD_READ: Final = "a read from a bad address"
_BAD_WRITE: Final = "a write to a bad address"
_BAD_JUMP: Final = "a jump to a bad address"
_ILLEGAL: Final = "an illegal instruction"
_CAUSES: Final = {
    "EM_RISCV": {1: _BAD_JUMP, 2: _ILLEGAL, 5: _BAD_READ, 7: _BAD_WRITE},
    "EM_XTENSA": {
        0: _ILLEGAL,
        6: "a division by zero",
        20: _BAD_JUMP,
        28: _BAD_READ,
        29: _BAD_WRITE,
    },
}
_RISCV_INTERRUPTS: Final = {24: "the interrupt watchdog", 27: "a stack overflow"}
_PART_OF_EVERY_ABORT: Final = re.compile(r"(panic_|esp_system_)?abort|__assert|_esp_error_check")
_MOST_NAMES: Final = 6


@dataclass(frozen=True)
class Crash:
    reason: str
    address: str | None = None
    function: str | None = None
    """Known on a computer that has flashed this firmware."""
    on_stack: tuple[str, ...] = ()
    """Functions that the stack points into. They include the callers, and may include others."""
    core_dump: str | None = None
    """Where this computer keeps the dump. It holds memory, and so perhaps a password."""

    def __str__(self) -> str:
        place = f" in {self.function}" if self.function else ""
        address = f" at {self.address}" if self.address else ""
        stack = f"; on the stack: {', '.join(self.on_stack)}" if self.on_stack else ""
        return f"{self.reason}{place}{address}{stack}"


def fetch_crash(connection: Connection, progress: Progress = QUIET) -> Crash | None:
    """Return the latest crash since the sensor was flashed. The dump stays on the sensor."""

    def read(offset: int, size: int) -> bytes:
        return connection.request(Message.READ_CORE_DUMP, DumpSpan(offset, size).pack())

    head = read(0, _HEADER_BYTES + len(_ELF_MAGIC))
    size = int.from_bytes(head[:4], "little")
    if not head.endswith(_ELF_MAGIC) or not len(head) < size <= _LARGEST_DUMP_BYTES:
        return None
    name = f"{connection.hello.unique_id.hex()}-{read(size - 4, 4).hex()}.bin"
    path = cache_folder() / "core-dumps" / name
    dump = path.read_bytes() if path.is_file() else b""
    if not _is_whole(dump):
        dump = b""
        for offset in range(0, size, MAX_PIECE_BYTES):
            progress.advance("Fetching a core dump", offset, size)
            dump += read(offset, min(MAX_PIECE_BYTES, size - offset))
        if not _is_whole(dump):
            return Crash("a crash whose core dump is damaged, as by a loss of power")
        with suppress(OSError):
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            with replacing(path) as scratch:
                scratch.write_bytes(dump)
    return replace(describe(dump), core_dump=str(path) if path.is_file() else None)


def describe(dump: bytes) -> Crash:
    from elftools.common.exceptions import ELFError

    try:
        return _describe(dump[_HEADER_BYTES:-4])
    except (ELFError, LookupError, ValueError, OverflowError, AssertionError, struct.error):
        return Crash("a crash whose core dump is of an unknown form")


def _is_whole(dump: bytes) -> bool:
    return zlib.crc32(dump[:-4]).to_bytes(4, "little") == dump[-4:]


def _words(data: bytes) -> tuple[int, ...]:
    return struct.unpack_from(f"<{len(data) // 4}I", data)


def _describe(core: bytes) -> Crash:
    from elftools.elf.elffile import ELFFile

    from hivetone.device.symbols import recall

    elf = ELFFile(io.BytesIO(core))
    machine = elf["e_machine"]
    notes = [note for segment in elf.iter_segments("PT_NOTE") for note in segment.iter_notes()]
    named: dict[str, bytes] = {note["n_name"]: note["n_descdata"] for note in notes}
    extra = _words(named["ESP_EXTRA_INFO"])
    tasks = [_words(note["n_descdata"]) for note in notes if note["n_name"] == "CORE"]
    crashed = next((task for task in tasks if task[_PRSTATUS_PID] == extra[0]), tasks[0])
    pc, *registers = crashed[_PRSTATUS_REGISTERS:]
    return_address, stack_pointer = registers[_XTENSA_A0 - 1 if machine == "EM_XTENSA" else 0 :][:2]

    # A task's stack begins with the registers that the exception saved, below the stack pointer.
    frame: tuple[int, ...] = ()
    stack: tuple[int, ...] = ()
    for segment in elf.iter_segments("PT_LOAD"):
        if 0 <= (depth := stack_pointer - segment["p_vaddr"]) <= segment["p_filesz"]:
            frame, stack = _words(segment.data()[:depth]), _words(segment.data()[depth:])
    addresses = [return_address, *stack]
    if machine == "EM_XTENSA":
        cause: int | None = extra[2]
        # A return address gives its top two bits to the size of the register window.
        addresses = [address & 0x3FFFFFFF | 0x40000000 for address in addresses if address >> 30]
    else:
        cause = frame[_RISCV_FRAME_MCAUSE] if len(frame) > _RISCV_FRAME_MCAUSE else None

    build = re.match(rb"[0-9a-f]*", named["ESP_CORE_DUMP_INFO"][4:])
    symbols = recall(build[0].decode()) if build else None
    reason = _reason(named.get("ESP_PANIC_DETAILS", b""), machine, cause)
    place: int | None = pc
    if "ESP_PANIC_DETAILS" in named and reason != _HUNG:
        # After an abort the processor is in ESP-IDF's handler, and only the text tells the place.
        caller = re.match(r"abort\(\) was called at PC (0x[0-9a-f]+)", reason)
        reason, place = ("an abort", int(caller[1], 16)) if caller else (reason, None)

    def name(address: int | None) -> str | None:
        found = symbols.function_at(address) if symbols and address else None
        return None if found is None or _PART_OF_EVERY_ABORT.match(found) else found

    # A return address lies just past its call, which may be the function's last instruction.
    callers = dict.fromkeys(name(address - 1) for address in addresses)
    on_stack = tuple(each for each in callers if each and each != name(place))[:_MOST_NAMES]
    return Crash(reason, None if place is None else f"{place:#010x}", name(place), on_stack)


def _reason(details: bytes, machine: str, cause: int | None) -> str:
    text = " ".join(re.sub(rb"[^ -~]", b" ", details).decode().split())
    if text.startswith("Task watchdog"):
        return _HUNG
    if text:
        return text[:200]
    if cause is None:
        return "a crash that left no usable stack"
    if machine == "EM_RISCV" and cause & 0xFF in _RISCV_INTERRUPTS:
        return _RISCV_INTERRUPTS[cause & 0xFF]
    return _CAUSES[machine].get(cause, f"exception {cause}")
