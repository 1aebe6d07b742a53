"""A model's tables in the device's integers. The C headers and the binary form both hold these."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Final, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hivetone.model.classes import MAX_NAME_BYTES, ROLES
from hivetone.model.definition import POOLINGS, WINGBEAT_OUTPUTS, Feature
from hivetone.model.file import Model
from hivetone.model.network import Activation, Layer

TABLE_FORMAT: Final = 3
"""Must equal HVT_TABLE_FORMAT of hvt_fixed.h. Raise both when the tables change their meaning."""

NAME_BYTES: Final = MAX_NAME_BYTES + 2
"""Room for a closing zero, rounded up to whole words."""

TOLERANCES = {
    "bands": 0.5,
    "wingbeat": 0.02,
    "features": 0.05,
    "error": 0.002,
    "class": 0.01,
    "levels": 0.1,
}
"""The most that any one value of each stage may differ from the reference. It is in dB for the
bands, MFCC, level and spectral tilt, and a probability for the wingbeat profile. For the root of
the error and for the scores, it is absolute up to 1 and relative above."""

_DELTAS: Final = ("delta", "delta2")


def fixed(
    values: ArrayLike, bits: int = 0, dtype: type[np.integer[Any]] = np.int32
) -> NDArray[Any]:
    """Return values times 2 ** bits, to the nearest integer that the type holds."""
    limits = np.iinfo(dtype)
    scaled = np.rint(np.asarray(values, np.float64) * 2.0**bits)
    return np.asarray(np.clip(scaled, limits.min, limits.max).astype(dtype))


@dataclass(frozen=True)
class IntegerTable:
    name: str
    meaning: str
    values: NDArray[Any]
    is_complex: bool = False
    """Whether the last axis holds real and imaginary parts."""
    is_flat: bool = False
    """Whether C sees the rows of a matrix as one array."""
    is_text: bool = False
    """Whether each row holds UTF-8, and then zeros."""

    def to_bytes(self) -> bytes:
        return self.values.astype(self.values.dtype.newbyteorder("<")).tobytes()


@dataclass(frozen=True)
class LayerTables:
    tables: tuple[IntegerTable, ...]
    inputs: int
    outputs: int
    activation: Activation

    @property
    def shape_bytes(self) -> bytes:
        shape = [self.inputs, self.outputs, get_args(Activation).index(self.activation)]
        return np.array(shape, "<i4").tobytes()


@dataclass(frozen=True)
class Stack:
    """Layers that run one after another."""

    name: str
    layers: tuple[LayerTables, ...]


class IntegerModel:
    """What `hvt_model` in C points to. A table that the model does not need is empty."""

    def __init__(self, model: Model) -> None:
        network, front_end = model.network, model.front_end
        self.id = model.id
        self.threshold_q32 = int(fixed(network.threshold, 32, np.uint64))
        self.worker_hz_q4 = int(fixed(model.worker_hz, 4))
        self.roles = IntegerTable(
            "hvt_class_roles",
            f"Each class's role, counting from 0: {', '.join(ROLES)}.",
            fixed([ROLES.index(role) for role in model.classes.roles], 0, np.uint8),
        )
        names = [list(name.encode().ljust(NAME_BYTES, b"\0")) for name in model.classes.names]
        self.names = IntegerTable(
            "hvt_class_names", "Each class's name.", np.array(names, np.uint8), is_text=True
        )
        mfcc = [feature for feature in model.features if isinstance(feature, Feature)]
        coefficients = sorted({feature.coefficient for feature in mfcc})
        rows = [
            (POOLINGS.index(each.pooling), each.coefficient, coefficients.index(each.coefficient))
            if isinstance(each, Feature)
            else (len(POOLINGS) + each.centred, WINGBEAT_OUTPUTS.index(each.output), each.step)
            for each in model.features
        ]
        self.features = IntegerTable(
            "hvt_features",
            f"For each MFCC: its pooling (counting from 0: {', '.join(POOLINGS)}), its "
            "coefficient, and that coefficient's row of hvt_dct_rows_q31. For each wingbeat "
            "feature: 4 if its step counts from the lowest pitch or 5 if from the workers', its "
            f"output (counting from 0: {', '.join(WINGBEAT_OUTPUTS)}), and its step.",
            fixed(rows, 0, np.int16),
            is_flat=True,
        )
        self.dct_rows = IntegerTable(
            "hvt_dct_rows_q31",
            f"The first half of the DCT's rows {', '.join(map(str, coefficients))}.",
            fixed(front_end.dct_rows()[coefficients, : math.ceil(front_end.bands / 2)], 31),
            is_flat=True,
        )
        has_deltas = any(feature.pooling in _DELTAS for feature in mfcc)
        self.delta_weights = IntegerTable(
            "hvt_delta_weights_q31",
            "Each frame's weight in the mean of the delta, and then in that of the delta-delta.",
            fixed([front_end.frame_weights(pooling) for pooling in _DELTAS if has_deltas], 31),
            is_flat=True,
        )
        self.offsets = IntegerTable(
            "hvt_feature_offsets_q16",
            "What is taken from each feature.",
            fixed(network.offsets, 16),
        )
        self.scales = IntegerTable(
            "hvt_feature_scales_q24", "What it is then multiplied by.", fixed(network.scales, 24)
        )
        self.encoder = stack_of("encoder", network.encoder)
        self.decoder = stack_of("decoder", network.decoder)
        self.head = stack_of("head", network.head)

    @property
    def feature_tables(self) -> tuple[IntegerTable, ...]:
        return self.features, self.dct_rows, self.delta_weights

    @property
    def stacks(self) -> tuple[Stack, ...]:
        return self.encoder, self.decoder, self.head


def stack_of(name: str, layers: Sequence[Layer]) -> Stack:
    return Stack(name, tuple(_layer(name, number, layer) for number, layer in enumerate(layers, 1)))


def _layer(stack: str, number: int, layer: Layer) -> LayerTables:
    prefix = f"hvt_{stack}{number}"
    tables = (
        IntegerTable(
            f"{prefix}_weights",
            f"Layer {number} of the {stack}: {layer.outputs} rows of {layer.inputs} weights.",
            np.array(layer.weights, np.int8),
            is_flat=True,
        ),
        IntegerTable(f"{prefix}_scales_q31", "The scale of each row.", fixed(layer.scales, 31)),
        IntegerTable(f"{prefix}_biases_q16", "The bias of each row.", fixed(layer.biases, 16)),
    )
    return LayerTables(tables, layer.inputs, layer.outputs, layer.activation)
