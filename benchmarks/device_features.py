"""Instructions, flash and RAM of the classifier on RV32IMC, beside the peers' from the same run.

Needs gcc-riscv64-unknown-elf. The first run downloads the peers' sources with pip.
"""

import shutil
from dataclasses import dataclass
from functools import cache
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.peers import PEERS, mfcc_flash_bytes
from benchmarks.rv32 import (
    GCC,
    ZIGLANG,
    Compiler,
    c_files,
    classifier_sources,
    flash_and_ram_bytes,
    instructions_of,
)
from benchmarks.support import real_audio
from hivetone.audio.finding import find_audio
from hivetone.audio.reading import read_clips
from hivetone.codegen.tables import stage_checksums
from hivetone.model.definition import FULL_SCALE, Feature, FrontEnd
from hivetone.model.file import STARTER, Model, load_model
from hivetone.model.frontend import Extractor
from hivetone.model.integers import fixed
from hivetone.model.network import Layer, Network
from hivetone.simulator.cpu import Cpu
from hivetone.training.recipes import FIELD, Shape

FRAMINGS = ((16000, 512, 256), (44100, 1024, 512), (44100, 2048, 512))
LEVEL_DBFS = -20


@dataclass(frozen=True)
class Cost:
    instructions: int
    """For the dearest of the clips."""
    flash_bytes: int
    ram_bytes: int
    stack_bytes: int


@cache
def hive_clips(rate: int) -> NDArray[np.float64]:
    """Return the first second of each recording, as 24-bit samples at `LEVEL_DBFS`."""
    paths = find_audio([real_audio() / "hive-entrance"])
    clips = np.array([next(read_clips(path, rate))[0] for path in paths], np.float64)
    clips *= 10 ** (LEVEL_DBFS / 20) / clips.std(axis=1, keepdims=True)
    return np.asarray(np.rint(clips * FULL_SCALE).clip(-FULL_SCALE, FULL_SCALE - 1) / FULL_SCALE)


def field_shaped_model(front_end: FrontEnd, features: list[Feature]) -> Model:
    """Return the `field` network with random weights, whose values hardly change its cost."""
    rng = np.random.default_rng(0)

    def layers(inputs: int, shape: Shape) -> tuple[Layer, ...]:
        widths = [inputs, *(width for width, _ in shape)]
        return tuple(
            Layer(
                weights=rng.integers(-127, 128, (outputs, width)).tolist(),
                scales=(0.002,) * outputs,
                biases=(0.1,) * outputs,
                activation=activation,
            )
            for width, (outputs, activation) in zip(widths, shape, strict=False)
        )

    code = FIELD.encoder[-1][0]
    network = Network(
        offsets=(1.0,) * len(features),
        scales=(0.1,) * len(features),
        encoder=layers(len(features), FIELD.encoder),
        decoder=layers(code, (*FIELD.decoder, (len(features), FIELD.output))),
        head=layers(code, FIELD.head),
        threshold=1,
    )
    return Model(recipe="field", front_end=front_end, features=tuple(features), network=network)


def link(compiler: Compiler, model: Model, entry: str) -> Path:
    sources = classifier_sources(model) | c_files("ours.c")
    return compiler.link(sources, [*compiler.core_flags, f"-DENTRY_{entry}"], entry)


def put_clip(cpu: Cpu, clip: NDArray[np.float64]) -> int:
    """Write stereo slots, and return the address after them, where the trace goes."""
    slots = np.repeat(fixed(clip, 31), 2).tobytes()
    cpu.write(cpu.addresses["exchange"], slots)
    return cpu.addresses["exchange"] + len(slots)


def cost_of(compiler: Compiler, model: Model, entry: str, argument: int) -> Cost:
    program = link(compiler, model, entry)
    cpu = Cpu(program, counting=True)
    front_end = model.front_end
    counts = []
    for clip in hive_clips(front_end.sample_rate):
        put_clip(cpu, clip)
        counts.append(instructions_of(cpu, entry, argument))
    flash, ram = flash_and_ram_bytes(program)
    exchange = 8 * front_end.sample_rate + 2 * front_end.frames * front_end.bands
    return Cost(max(counts), flash, ram - exchange, cpu.deepest_stack_bytes())


def band_error_db(compiler: Compiler, model: Model) -> float:
    cpu = Cpu(link(compiler, model, "features"))
    clips = hive_clips(model.front_end.sample_rate)
    differences = Extractor(model.front_end, model.features).log_mel(clips)
    for clip, difference in zip(clips, differences, strict=True):
        address = put_clip(cpu, clip)
        cpu.call("features", True)
        trace = np.frombuffer(cpu.read(address, 2 * difference.size), "<i2")
        difference -= trace.reshape(difference.shape) / 2**7
    return float(np.sqrt(np.mean(differences**2)))


def compare_front_ends(compiler: Compiler, rate: int, length: int, hop: int) -> None:
    front_end = FrontEnd(
        sample_rate=rate, frame_length=length, hop=hop, bands=40, low_hz=50, high_hz=rate / 2
    )
    mfcc = [Feature(pooling="mean", coefficient=row) for row in range(front_end.bands)]
    model = field_shaped_model(front_end, mfcc)
    ours = cost_of(compiler, model, "features", False)
    print(f"{compiler.name}, {rate} Hz, {length}/{hop}, I2S slots to 40 MFCC")
    print(
        f"  hivetone: {ours.instructions:,} instructions, "
        f"{band_error_db(compiler, model):.4f} dB RMS from float64 (target 0.1)"
    )
    for peer in PEERS:
        theirs = peer.instructions(compiler, front_end, hive_clips(rate)[0])
        print(
            f"  {peer.name}: {theirs:,}, {theirs / ours.instructions:.2f} times ours "
            f"(target {peer.target}, stretch {peer.stretch})"
        )
    flash = mfcc_flash_bytes(compiler, front_end)
    print(
        f"  flash: {ours.flash_bytes:,} bytes, {ours.flash_bytes / flash:.2f} of "
        f"arm_mfcc_q31's {flash:,} (target 0.25)"
    )


def largest_field_model() -> Model:
    """It has the most features that the recipe allows, and every DCT row."""
    mfcc = [feature for feature in FIELD.offered if isinstance(feature, Feature)]
    return field_shaped_model(FIELD.front_end, list(islice(cycle(mfcc), FIELD.most_features)))


def measure_model(compiler: Compiler, name: str, model: Model) -> None:
    no_checksum = len(stage_checksums(model))
    cost = cost_of(compiler, model, "classify", no_checksum)
    print(f"{compiler.name}, {name}, I2S slots to decision")
    print(f"  {cost.instructions:,} instructions (target 4,000,000, stretch 2,500,000)")
    print(f"  flash: {cost.flash_bytes:,} bytes (target 65,536)")
    print(
        f"  RAM: {cost.ram_bytes + cost.stack_bytes:,} bytes, of which {cost.stack_bytes:,} "
        "are stack (target 24,576)"
    )


def main() -> None:
    if not shutil.which(GCC.command[0]):
        raise SystemExit(f"This benchmark needs {GCC.command[0]}. Install it.")
    for compiler in (GCC, ZIGLANG):
        measure_model(compiler, "the largest `field` model", largest_field_model())
        measure_model(compiler, "the starter", load_model(STARTER))
        for framing in FRAMINGS:
            compare_front_ends(compiler, *framing)


if __name__ == "__main__":
    main()
