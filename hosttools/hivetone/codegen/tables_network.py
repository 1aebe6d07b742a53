"""The tables of hvt_network.c."""

from collections.abc import Sequence

import numpy as np

from hivetone.codegen.tables_layout import LayerTables, Part, Stack, Table, fixed
from hivetone.model.classes import LABELS
from hivetone.model.network import ACTIVATION_LIMIT, INPUT_LIMIT, Layer, Network

_SIGMOID_STEP = 1 / 16
_SIGMOID_END = 12


def error_part(network: Network) -> Part:
    layers = network.encoder + network.decoder + network.head
    uses_sigmoid = any(layer.activation == "sigmoid" for layer in layers)
    tables = [
        Table(
            "hvt_feature_offsets_q16",
            "What is taken from each feature.",
            fixed(network.offsets, 16),
        ),
        Table(
            "hvt_feature_scales_q24", "What it is then multiplied by.", fixed(network.scales, 24)
        ),
    ]
    if uses_sigmoid:
        steps = np.arange(0, _SIGMOID_END + _SIGMOID_STEP, _SIGMOID_STEP)
        tail = fixed(1 / (1 + np.exp(steps)), 16, np.uint16)
        tables.append(Table("hvt_sigmoid_tail_q16", "The sigmoid of 0, -1/16, -2/16, ...", tail))
    constants = {
        "HVT_WIDEST_LAYER": max(len(LABELS), *(layer.outputs for layer in layers)),
        "HVT_INPUT_LIMIT_Q16": int(fixed(INPUT_LIMIT, 16)),
        "HVT_ACTIVATION_LIMIT_Q16": int(fixed(ACTIVATION_LIMIT, 16)),
        "HVT_USES_SIGMOID": int(uses_sigmoid),
    }
    stacks = (_stack("encoder", network.encoder), _stack("decoder", network.decoder))
    return Part(constants, tuple(tables), stacks)


def class_part(network: Network) -> Part:
    threshold = Table(
        "hvt_threshold_q32",
        "The threshold on the autoencoder's mean squared error.",
        fixed([network.threshold], 32, np.uint64),
    )
    stacks = (_stack("head", network.head),) if network.head else ()
    return Part({"HVT_USES_HEAD": len(stacks)}, (threshold,), stacks)


def _stack(name: str, layers: Sequence[Layer]) -> Stack:
    return Stack(name, tuple(_layer(name, number, layer) for number, layer in enumerate(layers, 1)))


def _layer(stack: str, number: int, layer: Layer) -> LayerTables:
    prefix = f"hvt_{stack}{number}"
    tables = (
        Table(
            f"{prefix}_weights",
            f"Layer {number} of the {stack}: {layer.outputs} rows of {layer.inputs} weights.",
            np.array(layer.weights, np.int8),
            is_flat=True,
        ),
        Table(f"{prefix}_scales_q31", "The scale of each row.", fixed(layer.scales, 31)),
        Table(f"{prefix}_biases_q16", "The bias of each row.", fixed(layer.biases, 16)),
    )
    return LayerTables(tables, layer.inputs, layer.outputs, layer.activation)
