"""An emulated RV32IMC processor that calls the functions of an ELF file."""

from functools import cache
from pathlib import Path
from typing import Any

import unicorn
from elftools.elf.elffile import ELFFile
from unicorn import riscv_const

from hivetone.errors import HivetoneError

_PAGE = 4096
_STACK_BYTES = 64 * 1024
_STACK_BOTTOM = 0x7000_0000
_STACK_PAINT = b"\xa5"
_RETURN_ADDRESS = 0x7800_0000
_EXECUTABLE = 1
# The emulator checks each store to an executable page for changed code, which is slow.
_DATA = unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE


class FirmwareCrash(HivetoneError):
    def __init__(self, cause: str) -> None:
        super().__init__(
            f"The simulated firmware crashed: {cause}. "
            "If its sources were edited, undo that; `hivetone generate` restores them."
        )


class Cpu:
    """With `counting`, `instructions` is exact, and the emulation is about ten times slower."""

    def __init__(self, elf_path: Path, *, counting: bool = False) -> None:
        self.instructions = 0
        self._block_lengths: dict[tuple[int, int], int] = {}
        self._machine = unicorn.Uc(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32)
        with elf_path.open("rb") as file:
            elf = ELFFile(file)
            self.addresses = _addresses(elf_path)
            segments = list(elf.iter_segments("PT_LOAD"))
            start = min(each["p_vaddr"] for each in segments)
            end = max(each["p_vaddr"] + each["p_memsz"] for each in segments)
            self._machine.mem_map(*_pages(start, end), _DATA)
            for segment in segments:
                address, content = segment["p_vaddr"], segment.data()
                self.write(address, content)
                if segment["p_flags"] & _EXECUTABLE:
                    code = _pages(address, address + len(content))
                    self._machine.mem_protect(*code, unicorn.UC_PROT_ALL)
        self._machine.mem_map(_STACK_BOTTOM, _STACK_BYTES, _DATA)
        self._machine.mem_map(_RETURN_ADDRESS, _PAGE)
        self.write(_STACK_BOTTOM, _STACK_PAINT * _STACK_BYTES)
        self._machine.reg_write(
            riscv_const.UC_RISCV_REG_GP, self.addresses.get("__global_pointer$", 0)
        )
        if counting:
            self._machine.hook_add(unicorn.UC_HOOK_BLOCK, self._count_block)

    def call(self, function: str, *arguments: int) -> int:
        machine = self._machine
        for index, argument in enumerate(arguments):
            machine.reg_write(riscv_const.UC_RISCV_REG_A0 + index, argument)
        machine.reg_write(riscv_const.UC_RISCV_REG_SP, _STACK_BOTTOM + _STACK_BYTES)
        machine.reg_write(riscv_const.UC_RISCV_REG_RA, _RETURN_ADDRESS)
        try:
            machine.emu_start(self.addresses[function], _RETURN_ADDRESS)
        except unicorn.UcError as error:
            raise FirmwareCrash(str(error)) from None
        if machine.reg_read(riscv_const.UC_RISCV_REG_SP) != _STACK_BOTTOM + _STACK_BYTES:
            raise FirmwareCrash(f"{function} did not return")
        return int(machine.reg_read(riscv_const.UC_RISCV_REG_A0))

    def interrupt(self) -> None:
        """End a call that another thread is stuck in."""
        self._machine.emu_stop()

    def read(self, address: int, size: int) -> bytes:
        return bytes(self._machine.mem_read(address, size))

    def write(self, address: int, data: bytes) -> None:
        self._machine.mem_write(address, data)

    def deepest_stack_bytes(self) -> int:
        return len(self.read(_STACK_BOTTOM, _STACK_BYTES).lstrip(_STACK_PAINT))

    def _count_block(self, _machine: Any, address: int, size: int, _context: Any) -> None:
        length = self._block_lengths.get((address, size))
        if length is None:
            code, position, length = self.read(address, size), 0, 0
            while position < size:
                position += 4 if code[position] & 3 == 3 else 2
                length += 1
            self._block_lengths[address, size] = length
        self.instructions += length


@cache
def _addresses(elf_path: Path) -> dict[str, int]:
    """Reading a sensor's symbols takes a fifth of a second. Programs are named by their content."""
    with elf_path.open("rb") as file:
        symbols = ELFFile(file).get_section_by_name(".symtab").iter_symbols()
        return {each.name: each["st_value"] for each in symbols}


def _pages(start: int, end: int) -> tuple[int, int]:
    """Return the address and size of the whole pages that hold a range."""
    start -= start % _PAGE
    return start, end - start + -end % _PAGE
