"""Builds C sources with the compiler that pip installs, so that no system compiler is needed."""

import hashlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path, PurePosixPath

from hivetone.errors import HivetoneError
from hivetone.resources import FIRMWARE, cache_folder, read_sources

Sources = Mapping[str, bytes]
"""File contents by relative POSIX path. Every folder among them is searched for headers."""

ZIG_CC = (sys.executable, "-m", "ziglang", "cc")
STRICT_C99 = ("-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wvla", "-Werror")
RV32IMC = ("-target", "riscv32-freestanding-none", "-mcpu=generic_rv32+m+c")

_KEPT_UNUSED_S = 30 * 24 * 3600
_TIME_LIMIT_S = 600


class CompileError(HivetoneError):
    pass


def freestanding_library() -> dict[str, bytes]:
    return read_sources(FIRMWARE / "sim" / "freestanding", "freestanding")


def build_for_rv32(sources: Sources, flags: Sequence[str], entry: str) -> Path:
    """Return an ELF file for the ESP32-C3's instruction set, holding what `entry` reaches."""
    command = [*ZIG_CC, *RV32IMC, *STRICT_C99, *flags, f"-Wl,--entry={entry}"]
    return build({**sources, **freestanding_library()}, command)


def build_for_host(sources: Sources, flags: Sequence[str] = ("-O2",)) -> Path:
    """Return a program for this computer."""
    return build(sources, [*ZIG_CC, *STRICT_C99, *flags])


def build(sources: Sources, command: Sequence[str], libraries: Sequence[str] = ()) -> Path:
    """Compile and link with any compiler that takes gcc's options. Results are kept by content."""
    key = repr((version("ziglang"), list(command), list(libraries), sorted(sources.items())))
    programs = cache_folder().resolve() / "programs"
    program = programs / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.exe"
    if program.is_file():
        with suppress(OSError):
            program.touch()
        return program
    programs.mkdir(parents=True, exist_ok=True)
    for other in programs.glob("*.exe"):
        # Another process may be clearing it too.
        with suppress(OSError):
            if time.time() - other.stat().st_mtime > _KEPT_UNUSED_S:
                other.unlink()
    with tempfile.TemporaryDirectory(dir=programs) as scratch:
        built = _compile(sources, command, libraries, Path(scratch))
        try:
            built.replace(program)
        except PermissionError:
            # Another process built the same, and Windows does not replace a program in use.
            if not program.is_file():
                raise
    return program


def _compile(
    sources: Sources, command: Sequence[str], libraries: Sequence[str], folder: Path
) -> Path:
    for name, content in sources.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    includes = sorted({f"-I{each}" for name in sources for each in PurePosixPath(name).parents})
    units = sorted(name for name in sources if name.endswith(".c"))
    try:
        compiler = subprocess.run(
            [*command, *includes, *units, *libraries, "-o", "program.exe"],
            cwd=folder,
            env={**os.environ, "ZIG_LOCAL_CACHE_DIR": str(folder / "objects")},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_TIME_LIMIT_S,
        )
    except subprocess.TimeoutExpired:
        raise CompileError(f"The compiler did not finish in {_TIME_LIMIT_S} s.") from None
    if compiler.returncode:
        first_lines = "\n".join(compiler.stderr.splitlines()[:20])
        raise CompileError(f"The C sources do not compile:\n{first_lines}")
    return folder / "program.exe"
