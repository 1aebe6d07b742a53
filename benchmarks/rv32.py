"""Builds for the ESP32-C3's instruction set with either compiler, and measures the result."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from hivetone.codegen.flags import CORE_CLANG_FLAGS, CORE_GCC_FLAGS
from hivetone.codegen.tables import model_headers
from hivetone.model.file import Model
from hivetone.resources import FIRMWARE, core_layers, read_sources
from hivetone.simulator.compiling import RV32IMC, ZIG_CC, Sources, build, freestanding_library
from hivetone.simulator.cpu import Cpu

C_FOLDER = Path(__file__).parent / "c"
_UNUSED_CODE_DROPPED = ("-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections")


@dataclass(frozen=True)
class Compiler:
    name: str
    command: tuple[str, ...]
    libraries: tuple[str, ...]
    core_flags: tuple[str, ...]

    def link(
        self, sources: Sources, flags: Sequence[str], entry: str, units: Sequence[Path] = ()
    ) -> Path:
        command = [*self.command, *_UNUSED_CODE_DROPPED, *flags, f"-Wl,--entry={entry}"]
        libraries = [*map(str, units), *self.libraries]
        return build({**sources, **freestanding_library()}, command, libraries)


GCC = Compiler(
    "gcc",
    ("riscv64-unknown-elf-gcc", "-march=rv32imc", "-mabi=ilp32", "-ffreestanding", "-nostdlib"),
    ("-lgcc",),
    CORE_GCC_FLAGS,
)
ZIGLANG = Compiler("ziglang", (*ZIG_CC, *RV32IMC), (), CORE_CLANG_FLAGS)


def c_files(*names: str) -> dict[str, bytes]:
    return {name: (C_FOLDER / name).read_bytes() for name in names}


def instructions_of(cpu: Cpu, function: str, *arguments: int) -> int:
    before = cpu.instructions
    cpu.call(function, *arguments)
    return cpu.instructions - before


def _sections(program: Path, flag: int) -> list[Any]:
    with program.open("rb") as file:
        return [
            section.header
            for section in ELFFile(file).iter_sections()
            if section["sh_flags"] & flag and "eh_frame" not in section.name
        ]


def counting_copy(cpu: Cpu, program: Path) -> Cpu:
    """Return a processor with the same variables. Counting is too slow for uncounted set-up."""
    copy = Cpu(program, counting=True)
    for section in _sections(program, SH_FLAGS.SHF_WRITE):
        copy.write(section.sh_addr, cpu.read(section.sh_addr, section.sh_size))
    return copy


def flash_and_ram_bytes(program: Path) -> tuple[int, int]:
    """Return the size of code and constants, and that of static variables."""
    loaded = _sections(program, SH_FLAGS.SHF_ALLOC)
    return (
        sum(section.sh_size for section in loaded if section.sh_type != "SHT_NOBITS"),
        sum(section.sh_size for section in _sections(program, SH_FLAGS.SHF_WRITE)),
    )


def classifier_sources(model: Model) -> dict[str, bytes]:
    """Return the classifier alone, without the rest of the core."""
    headers = {f"generated/{name}": text.encode() for name, text in model_headers(model).items()}
    return (
        headers | read_sources(FIRMWARE / "core", "core") | core_layers("model", "dsp", "formats")
    )
