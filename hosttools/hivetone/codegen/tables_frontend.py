"""The constants and tables that are compiled in, whichever model runs."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hivetone.model.classes import MAX_CLASSES, MAX_NAME_BYTES
from hivetone.model.definition import ABSOLUTE_FLOOR_DB, RELATIVE_FLOOR_DB, FrontEnd
from hivetone.model.integers import NAME_BYTES, IntegerTable, fixed
from hivetone.model.network import (
    ACTIVATION_LIMIT,
    INPUT_LIMIT,
    MAX_LAYERS,
    MAX_OFFSET,
    MAX_SCALE,
    MAX_WIDTH,
)

_FIRST_AND_MIDDLE_RADIX = {512: (16, 4), 1024: (16, 8), 2048: (32, 8)}
_LAST_RADIX = 8
_HALVINGS = 2
# The frequency in each block after the first pass. Block 0 holds frequency 0 as well.
_BLOCKS_OF_16 = [8, 4, 2, 10, 1, 5, 9, 13]
_FIRST_BLOCKS = {16: _BLOCKS_OF_16, 32: [*(2 * each for each in _BLOCKS_OF_16), *range(1, 32, 4)]}
_OCTAVE_STEPS = 512
_NARROW_SPAN = 30
_SIGMOID_STEP = 1 / 16
_SIGMOID_END = 12


@dataclass(frozen=True)
class CompiledIn:
    """What one source file needs, in the order in which its checksum reads it."""

    constants: dict[str, int]
    tables: tuple[IntegerTable, ...]


def fft_part(front_end: FrontEnd) -> CompiledIn:
    length = front_end.frame_length
    first, middle = _FIRST_AND_MIDDLE_RADIX[length]
    last_blocks = _split(_FIRST_BLOCKS[first], first, middle)
    corners = _corner_bins(front_end)
    return CompiledIn(
        {
            "HVT_SAMPLE_RATE": front_end.sample_rate,
            "HVT_FRAME_LENGTH": length,
            "HVT_HOP": front_end.hop,
            "HVT_FRAME_COUNT": front_end.frames,
            "HVT_FFT_FIRST_RADIX": first,
            "HVT_FFT_MIDDLE_RADIX": middle,
            "HVT_FFT_HALVINGS": _HALVINGS,
            "HVT_FFT_ORIGIN": middle // 2 * _LAST_RADIX + _LAST_RADIX // 2,
            "HVT_FFT_ZONE_COUNT": math.ceil(corners[-1] / (length // _LAST_RADIX)),
            "HVT_FFT_INPUT_LIMIT": _input_limit(length >> _HALVINGS, np.diff(corners).max()),
        },
        (
            IntegerTable(
                "hvt_middle_twiddles_q31",
                "For each block of the middle pass: cosine and sine of 1, 2, ... times its angle.",
                _twiddles(_FIRST_BLOCKS[first], first, middle),
                is_complex=True,
            ),
            IntegerTable(
                "hvt_last_frequencies",
                f"The lowest frequency in each group of {middle // 2} blocks of the last pass.",
                fixed([0, *last_blocks[middle // 2 :: middle // 2]], 0, np.uint16),
            ),
            IntegerTable(
                "hvt_last_twiddles_q31",
                "The twiddles of each of those blocks.",
                _twiddles(last_blocks, first * middle, _LAST_RADIX),
                is_complex=True,
            ),
        ),
    )


def _twiddles(blocks: list[int], size: int, radix: int) -> NDArray[Any]:
    angles = 2 * np.pi / (size * radix) * np.outer(blocks, np.arange(1, radix // 2 + 1))
    return fixed(np.stack([np.cos(angles), np.sin(angles)], axis=-1) * (1 - 2.0**-31), 31)


def _split(blocks: list[int], size: int, radix: int) -> list[int]:
    """Return the frequency that each block holds after the middle pass."""
    low, high = ([first + k * size for k in range(radix // 2)] for first in (0, blocks[0]))
    low[0] = radix // 2 * size
    return low + high + [frequency + k * size for frequency in blocks[1:] for k in range(radix)]


def _input_limit(fft_gain: int, widest_span: int) -> int:
    """Return the largest swing of the FFT's input with which no frame can overflow.

    With g = swing * fft_gain, a windowed bin is at most 2 g. By Parseval's theorem the bins' powers
    add up to at most 3 g ** 2, and a span's sum of running sums to that times its length.
    """
    room = min(2.0**30, math.sqrt(2.0**64 / (3 * widest_span)))
    return int(0.99 * room / fft_gain)


def _corner_bins(front_end: FrontEnd) -> NDArray[np.intp]:
    """Return the first bin above each corner of the triangles, or at the topmost."""
    corners = front_end.band_edges_hz() / front_end.bin_hz
    bins = np.floor(corners).astype(np.intp) + 1
    bins[-1] = math.ceil(corners[-1])
    return bins


def mel_part(front_end: FrontEnd) -> CompiledIn:
    corners = front_end.band_edges_hz() / front_end.bin_hz
    bins = _corner_bins(front_end)
    slopes = 1 / np.diff(corners)
    last_weights = (bins[1:] - 1 - corners[:-1]) * slopes
    # A total takes two words from each bin. Where spans are narrow, sharing the moment's shift
    # costs it few bits and saves an instruction a bin.
    widest = int(np.diff(bins).max())
    total_shift, moment_shift = (8 * widest + 16).bit_length(), (widest**2).bit_length()
    moment_shift = max(moment_shift, total_shift)
    steps = (np.arange(_OCTAVE_STEPS) + 0.5) / _OCTAVE_STEPS
    swing_floor_db = 10 * math.log10(front_end.swing_floor / 2.0**62)
    return CompiledIn(
        {
            "HVT_BAND_COUNT": front_end.bands,
            "HVT_MEL_FIRST_BIN": int(bins[0]),
            "HVT_MEL_TOTAL_SHIFT": moment_shift if widest <= _NARROW_SPAN else total_shift,
            "HVT_MEL_MOMENT_SHIFT": moment_shift,
            "HVT_RELATIVE_FLOOR_Q16": int(fixed(-RELATIVE_FLOOR_DB, 16)),
            "HVT_SWING_FLOOR_Q16": int(fixed(swing_floor_db, 16)),
            "HVT_ABSOLUTE_FLOOR_Q16": int(fixed(ABSOLUTE_FLOOR_DB, 16)),
        },
        (
            IntegerTable(
                "hvt_mel_spans",
                "For each span, from one corner of the triangles to the next: the bytes of its "
                "bins, then in Q32 the weight of the rising filter at its last bin, and that "
                "filter's slope for one bin. The filter before it takes the rest of each bin.",
                fixed(np.c_[8 * np.diff(bins), last_weights * 2**32, slopes * 2**32], 0, np.uint32),
            ),
            IntegerTable(
                "hvt_leading_one_places",
                "The place of each byte's leading one, counting from 1 at the left.",
                fixed([9 - byte.bit_length() for byte in range(256)], 0, np.uint8),
            ),
            IntegerTable(
                "hvt_octave_db_q16",
                "10 log10 at the middle of even steps from 1 to 2.",
                fixed(10 * np.log10(1 + steps), 16),
            ),
        ),
    )


def limits_part() -> CompiledIn:
    steps = np.arange(0, _SIGMOID_END + _SIGMOID_STEP, _SIGMOID_STEP)
    tail = fixed(1 / (1 + np.exp(steps)), 16, np.uint16)
    return CompiledIn(
        {
            "HVT_MAX_CLASSES": MAX_CLASSES,
            "HVT_MAX_NAME_BYTES": MAX_NAME_BYTES,
            "HVT_CLASS_NAME_BYTES": NAME_BYTES,
            "HVT_MAX_WIDTH": MAX_WIDTH,
            "HVT_MAX_LAYERS": MAX_LAYERS,
            "HVT_OFFSET_LIMIT_Q16": int(fixed(MAX_OFFSET, 16)),
            "HVT_SCALE_LIMIT_Q24": int(fixed(MAX_SCALE, 24)),
            "HVT_INPUT_LIMIT_Q16": int(fixed(INPUT_LIMIT, 16)),
            "HVT_ACTIVATION_LIMIT_Q16": int(fixed(ACTIVATION_LIMIT, 16)),
        },
        (IntegerTable("hvt_sigmoid_tail_q16", "The sigmoid of 0, -1/16, -2/16, ...", tail),),
    )
