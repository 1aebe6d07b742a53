"""A project's core joined to the virtual board, running on an emulated CPU or as a process."""

import struct
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from hivetone.codegen.flags import CORE_CLANG_FLAGS
from hivetone.codegen.layouts import layout_header
from hivetone.codegen.source_hash import source_hash
from hivetone.codegen.sources import CORE_FOLDER, GENERATED_FOLDER
from hivetone.errors import InputError
from hivetone.resources import EVERY_SOURCE, FIRMWARE, read_sources
from hivetone.simulator import calls, radio_calls
from hivetone.simulator.compiling import CompileError, Sources, build_for_rv32
from hivetone.simulator.cpu import Cpu, FirmwareCrash

_ENTRY = "hvt_sim_call"


class Program(Protocol):
    def call(self, call: calls.Call, request: bytes = b"") -> bytes: ...

    def close(self) -> None: ...


def simulator_sources(project: Path) -> dict[str, bytes]:
    """Return the project's own core and headers, as they are on disk, with the virtual board."""
    sources = read_sources(FIRMWARE / "sim", "sim")
    sources["sim/hvt_sim_calls.h"] = layout_header("hvt_sim_calls.h", calls).encode()
    sources["sim/hvt_source_hash.h"] = (
        f'#define HVT_SOURCE_HASH "{source_hash(project)}"\n'.encode()
    )
    for folder in (CORE_FOLDER, GENERATED_FOLDER):
        sources |= read_sources(project / folder, folder, EVERY_SOURCE)
    if f"{CORE_FOLDER}/uplink/hvt_radio.h" in sources:
        sources |= read_sources(FIRMWARE / "sim" / "radio", "sim")
        sources["sim/hvt_radio_calls.h"] = layout_header("hvt_radio_calls.h", radio_calls).encode()
    return sources


def native_sources(project: Path) -> Sources:
    return simulator_sources(project) | read_sources(FIRMWARE / "sim" / "native", "native")


def build_emulated(project: Path) -> Path:
    try:
        return build_for_rv32(simulator_sources(project), CORE_CLANG_FLAGS, _ENTRY)
    except CompileError as error:
        raise InputError(
            f"{error}\nIf {project} was edited, or made by another version of hivetone, "
            "run `hivetone generate` on it again."
        ) from None


class EmulatedProgram:
    def __init__(self, elf: Path, *, counting: bool = False) -> None:
        self.cpu = Cpu(elf, counting=counting)
        self._mailbox = self.cpu.addresses["hvt_sim_mailbox"]

    def call(self, call: calls.Call, request: bytes = b"") -> bytes:
        self.cpu.write(self._mailbox, request)
        return self.cpu.read(self._mailbox, self.cpu.call(_ENTRY, call, len(request)))

    def close(self) -> None:
        self.cpu.interrupt()


class NativeProgram:
    """Runs a build of `native_sources`."""

    def __init__(self, command: Sequence[str | Path]) -> None:
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def call(self, call: calls.Call, request: bytes = b"") -> bytes:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        try:
            requests.write(struct.pack("<II", call, len(request)) + request)
            requests.flush()
            (size,) = struct.unpack("<I", replies.read(4))
        except (OSError, struct.error):
            raise FirmwareCrash(f"it ended with status {self._process.wait()}") from None
        return replies.read(size)

    def close(self) -> None:
        self._process.kill()
        with suppress(OSError):
            self._process.communicate()
