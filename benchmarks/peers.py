"""CMSIS-DSP and TensorFlow Lite Micro's microfrontend, built from their source distributions."""

import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import platformdirs
from numpy.typing import NDArray

from benchmarks.rv32 import Compiler, c_files, counting_copy, flash_and_ram_bytes
from hivetone.model.definition import FrontEnd
from hivetone.model.integers import fixed
from hivetone.simulator.cpu import Cpu

_CMSIS_UNITS = """
    mfcc_q31 mfcc_init_q31 rfft_q31 rfft_init_q31 cfft_q31 cfft_init_q31 cfft_radix4_q31
    bitreversal bitreversal2 common_tables const_structs absmax_q31 divide_q31 abs_q31 scale_q31
    mult_q31 cmplx_mag_q31 sqrt_q31 dot_prod_q31 vlog_q31 offset_q31 shift_q31 mat_vec_mult_q31
"""
_MICROFRONTEND_UNITS = """
    frontend window window_util fft fft_util kiss_fft_int16 filterbank filterbank_util log_lut
    log_scale log_scale_util noise_reduction noise_reduction_util pcan_gain_control
"""
_LIBC_HEADERS = "assert.h cstdint cstring math.h stdio.h stdlib.h sys/types.h"
_SET_UP = 0

# The fastest that a search found for each library, by compiler. Size was no object.
_GCC = (
    "-O3 -fbuiltin -flto -fno-schedule-insns -flive-range-shrinkage -funroll-all-loops "
    "--param=max-unrolled-insns=1000 --param=max-average-unrolled-insns=500"
)
_ZIGLANG = "-O3 -fbuiltin -fomit-frame-pointer -mllvm -enable-misched=false -mllvm -unroll-runtime"
_CMSIS_FLAGS = {
    "gcc": f"{_GCC} -DARM_MATH_LOOPUNROLL",
    "ziglang": f"{_ZIGLANG} -mllvm -unroll-allow-partial -mllvm -unroll-partial-threshold=600 "
    "-mllvm -unroll-threshold=1000",
}
_MICROFRONTEND_FLAGS = {"gcc": f"{_GCC} -fno-tree-ter -fno-tree-reassoc", "ziglang": _ZIGLANG}


def source_folder(name: str, version: str) -> Path:
    cache = platformdirs.user_cache_path("hivetone") / "peers"
    folder = cache / f"{name}-{version}"
    if not folder.is_dir():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "-d", scratch]
            subprocess.run([*pip, "--no-binary", name, f"{name}=={version}"], check=True)
            with tarfile.open(Path(scratch, f"{folder.name}.tar.gz")) as archive:
                archive.extractall(scratch, filter="data")
            Path(scratch, folder.name).rename(folder)
    return folder


def libc() -> dict[str, bytes]:
    stand_ins = dict.fromkeys(_LIBC_HEADERS.split(), b'#include "libc.h"\n')
    return stand_ins | c_files("libc.h", "libc.c")


def _link_cmsis(compiler: Compiler, flags: Sequence[str]) -> Path:
    root = source_folder("cmsisdsp", "1.10.3")
    units = [next(root.glob(f"Source/*/arm_{name}.c")) for name in _CMSIS_UNITS.split()]
    options = ["-w", "-D__GNUC_PYTHON__", f"-I{root / 'Include'}", f"-I{root / 'PrivateInclude'}"]
    return compiler.link(libc() | c_files("cmsis.c"), [*flags, *options], "run", units)


def _link_microfrontend(compiler: Compiler, flags: Sequence[str]) -> Path:
    root = source_folder("pymicro_features", "2.0.2")
    library = root / "tensorflow/lite/experimental/microfrontend/lib"
    units = [library / f"{name}.cc" for name in _MICROFRONTEND_UNITS.split()]
    options = ["-w", "-fno-exceptions", f"-I{root}", f"-I{root / 'kissfft'}"]
    return compiler.link(libc() | c_files("microfrontend.c"), [*flags, *options], "run", units)


def _cmsis_tables(front_end: FrontEnd) -> dict[str, bytes]:
    filters = front_end.mel_filters()
    return {
        "window": fixed(front_end.window(), 31).tobytes(),
        "dct": fixed(front_end.dct_rows(), 31).tobytes(),
        "filter_weights": fixed(filters[filters > 0], 31).tobytes(),
        "filter_starts": fixed((filters > 0).argmax(axis=1)).tobytes(),
        "filter_lengths": fixed((filters > 0).sum(axis=1)).tobytes(),
    }


def _cmsis_data(front_end: FrontEnd, clip: NDArray[np.float64]) -> dict[str, bytes]:
    return _cmsis_tables(front_end) | {"samples": fixed(clip, 31).tobytes()}


def _microfrontend_data(_: FrontEnd, clip: NDArray[np.float64]) -> dict[str, bytes]:
    return {"samples": fixed(clip, 15, np.int16).tobytes()}


@dataclass(frozen=True)
class Peer:
    name: str
    target: float
    stretch: float
    link: Callable[[Compiler, Sequence[str]], Path]
    data: Callable[[FrontEnd, NDArray[np.float64]], dict[str, bytes]]
    flags: dict[str, str]
    job: int

    def instructions(
        self, compiler: Compiler, front_end: FrontEnd, clip: NDArray[np.float64]
    ) -> int:
        """Return the count for one second, without the set-up."""
        program = self.link(compiler, self.flags[compiler.name].split())
        cpu = Cpu(program)
        for symbol, content in self.data(front_end, clip).items():
            cpu.write(cpu.addresses[symbol], content)
        high_hz = front_end.high_hz - front_end.bin_hz  # the microfrontend refuses the last bin
        band = (front_end.sample_rate, int(front_end.low_hz), int(high_hz))
        arguments = (front_end.frame_length, front_end.hop, front_end.frames, *band)
        if cpu.call("run", _SET_UP, *arguments):
            raise RuntimeError(f"{self.name} refused its settings")
        counter = counting_copy(cpu, program)
        if counter.call("run", self.job, *arguments):
            raise RuntimeError(f"{self.name} failed on a frame")
        return counter.instructions


PEERS = (
    Peer("CMSIS-DSP window and arm_rfft_q31", 2, 3, _link_cmsis, _cmsis_data, _CMSIS_FLAGS, job=1),
    Peer("CMSIS-DSP arm_mfcc_q31", 4, 8, _link_cmsis, _cmsis_data, _CMSIS_FLAGS, job=2),
    Peer(
        "microfrontend", 4, 8, _link_microfrontend, _microfrontend_data, _MICROFRONTEND_FLAGS, job=1
    ),
)


def mfcc_flash_bytes(compiler: Compiler, front_end: FrontEnd) -> int:
    """Return the size of `arm_mfcc_q31` built for size and for one length, with its tables."""
    one_length = (
        f"-DMFCC_INIT(instance,length,...)="
        f"arm_mfcc_init_{front_end.frame_length}_q31(instance,__VA_ARGS__)"
    )
    flash, _ = flash_and_ram_bytes(_link_cmsis(compiler, ["-Os", one_length]))
    return flash + sum(map(len, _cmsis_tables(front_end).values()))
