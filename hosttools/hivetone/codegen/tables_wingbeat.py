"""The constants and tables of the wingbeat profile. They are compiled in, whichever model runs."""

import numpy as np

from hivetone.codegen.tables_frontend import CompiledIn
from hivetone.model import wingbeat
from hivetone.model.integers import IntegerTable, fixed
from hivetone.model.network import Layer


def maps_part() -> CompiledIn:
    """For hvt_wingbeat.c."""
    # The weights also turn dB in Q8 into the network's units in Q11.
    weights = fixed(wingbeat.grid_weights().T * 8 / wingbeat.UNIT_DB, 15, np.uint16)
    spans = np.c_[(weights > 0).argmax(axis=1), (weights > 0).sum(axis=1)]
    return CompiledIn(
        {
            "HVT_PITCH_COUNT": wingbeat.PITCHES,
            "HVT_PITCH_STEPS_PER_OCTAVE": wingbeat.STEPS_PER_OCTAVE,
            "HVT_GRID_POINTS": wingbeat.GRID_POINTS,
            "HVT_WINGBEAT_FIRST_BIN": wingbeat.BINS.start,
            "HVT_SPECTRA_BINS": len(wingbeat.BINS),
            "HVT_WINGBEAT_PAIRS": wingbeat.PAIRS,
            "HVT_WINGBEAT_FLOOR_RISE_Q16": int(fixed(wingbeat.FLOOR_RISE_DB, 16)),
            "HVT_WINGBEAT_CAP_Q8": int(fixed(wingbeat.CAP_DB, 8)),
            "HVT_CONTRAST_BINS": wingbeat.CONTRAST_BINS,
        },
        (
            IntegerTable(
                "hvt_pitches_hz_q12",
                "The pitch of each step of the profile.",
                fixed(wingbeat.PITCHES_HZ, 12, np.uint32),
            ),
            IntegerTable(
                "hvt_grid_spans",
                "For each point of the grid: the first bin that it reads, and how many.",
                fixed(spans, 0, np.uint8),
            ),
            IntegerTable(
                "hvt_grid_weights",
                "The weights of those bins, one point after another.",
                weights[weights > 0],
            ),
        ),
    )


def network_part() -> CompiledIn:
    """For hvt_wingbeat_network.c."""
    network = wingbeat.wingbeat_network()
    layers: dict[str, Layer] = {name: getattr(network, name) for name in type(network).model_fields}
    places = [wingbeat.grid_offset(each) for each in wingbeat.HARMONICS]
    places += [wingbeat.GRID_POINTS + wingbeat.grid_offset(h) for h in wingbeat.NOVELTY_HARMONICS]
    tables = [
        IntegerTable(
            "hvt_harmonic_places",
            "Where the lowest pitch reads each of its harmonics in the maps.",
            fixed(places, 0, np.uint16),
        ),
        IntegerTable(
            "hvt_pitch_positions_q11",
            "The two inputs that tell the context layer which pitch it is at.",
            fixed(wingbeat.pitch_positions().T, 11, np.uint16),
        ),
    ]
    for name, layer in layers.items():
        # The product with the scale rounds down by half a step, and a ReLU's shift by 1.5 more.
        rounding = 0.5 + 1.5 * (layer.activation == "relu")
        tables += [
            IntegerTable(
                f"hvt_{name}_weights",
                f"The layer `{name}`, with a row for each input.",
                np.array(layer.weights, np.int8).T,
            ),
            IntegerTable(
                f"hvt_{name}_units",
                "For each of its outputs: the scale in Q34, and the bias in Q13.",
                np.c_[fixed(layer.scales, 34), fixed(np.multiply(layer.biases, 2**13) + rounding)],
            ),
        ]
    constants = {f"HVT_{name.upper()}_WIDTH": layer.outputs for name, layer in layers.items()}
    constants["HVT_WINGBEAT_LIMIT_Q11"] = int(fixed(wingbeat.ACTIVATION_LIMIT, 11))
    return CompiledIn(constants, tuple(tables))
