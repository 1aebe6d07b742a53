"""Instructions for the dense layers of a trained `field` model, beside emlearn's C.

Needs gcc-riscv64-unknown-elf. The first run downloads emlearn's sources with pip.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.device_features import hive_clips
from benchmarks.peers import libc, source_folder
from benchmarks.rv32 import GCC, c_files, classifier_sources, instructions_of
from hivetone.model.file import Model, load_model
from hivetone.model.frontend import Extractor
from hivetone.model.integers import fixed
from hivetone.model.network import INPUT_LIMIT, Layer
from hivetone.simulator.cpu import Cpu

MODEL = Path(__file__).parents[1] / "tests" / "released" / "data" / "field.json"
EMLEARN_FLAGS = ("-O2", "-O3", "-O3 -funroll-all-loops")

Values = NDArray[np.float64]
Memory = dict[str, NDArray[Any]]


def layers_with_inputs(model: Model) -> Iterator[tuple[Layer, Values]]:
    """Yield each layer with what it is given for a second of real hive sound."""
    network = model.network
    clip = hive_clips(model.front_end.sample_rate)[:1]
    features = Extractor(model.front_end, model.features)(clip)[0]
    code = np.clip((features - network.offsets) * network.scales, -INPUT_LIMIT, INPUT_LIMIT)
    for layer in network.encoder:
        yield layer, code
        code = layer.apply(code)
    for stack in (network.decoder, network.head):
        values = code
        for layer in stack:
            yield layer, values
            values = layer.apply(values)


def our_memory(layer: Layer, inputs: Values) -> Memory:
    return {
        "weights": np.array(layer.weights, np.int8),
        "scales": fixed(layer.scales, 31),
        "biases": fixed(layer.biases, 16),
        "inputs": fixed(inputs, 16),
    }


def emlearn_memory(layer: Layer, inputs: Values) -> Memory:
    memory = {"weights": np.array(layer.weights).T * layer.scales, "biases": layer.biases}
    return {name: np.array(each, "<f4") for name, each in (memory | {"inputs": inputs}).items()}


def instructions(program: Path, model: Model, memory: Callable[[Layer, Values], Memory]) -> int:
    """Count all the layers, and check that each gives the reference's outputs."""
    cpu, total = Cpu(program, counting=True), 0
    for layer, inputs in layers_with_inputs(model):
        content = memory(layer, inputs)
        for symbol, values in content.items():
            cpu.write(cpu.addresses[symbol], values.tobytes())
        has_relu = layer.activation == "relu"
        total += instructions_of(cpu, "layer", layer.inputs, layer.outputs, has_relu)
        kind = content["inputs"].dtype
        outputs = np.frombuffer(cpu.read(cpu.addresses["outputs"], 4 * layer.outputs), kind)
        scale = 2**16 if kind == np.int32 else 1
        np.testing.assert_allclose(outputs / scale, layer.apply(inputs), atol=2e-3)
    return total


def main() -> None:
    model, driver = load_model(MODEL), c_files("dense.c")
    weights = sum(layer.inputs * layer.outputs for layer, _ in layers_with_inputs(model))
    program = GCC.link(classifier_sources(model) | driver, GCC.core_flags, "layer")
    ours = instructions(program, model, our_memory)
    print(f"{weights:,} weights. hivetone: {ours:,} RV32IMC instructions")
    options = ["-w", "-DEMLEARN", f"-I{source_folder('emlearn', '0.23.2') / 'emlearn'}"]
    for processor, extra, target in (
        ("RV32IMC", [], " (target 2)"),
        ("RV32IMAFC, which has an FPU", ["-march=rv32imafc", "-mabi=ilp32f"], ""),
    ):
        programs = (
            GCC.link(libc() | driver, [*flags.split(), *options, *extra], "layer")
            for flags in EMLEARN_FLAGS
        )
        theirs = min(instructions(each, model, emlearn_memory) for each in programs)
        print(f"  emlearn on {processor}: {theirs:,}, {theirs / ours:.2f} times ours{target}")


if __name__ == "__main__":
    main()
