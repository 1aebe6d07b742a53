"""The plots that the training report and the study share. Each returns an <img>."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import LogLocator
from numpy.typing import NDArray

from hivetone.audio.splits import Indices, Origins
from hivetone.evaluation.descriptors import SPECTRUM_BANDS, SPECTRUM_STEP_HZ, Descriptors
from hivetone.model.definition import AnyFeature, Feature
from hivetone.reports.page import COLOURS, OWN_COLOURS, embed, new_figure
from hivetone.reports.page import class_colours as class_colours

if TYPE_CHECKING:
    from matplotlib.axes import Axes

INK, FAINT, GREEN = "#22201c", "#8a857a", "#2a7d62"
POOLING_NAMES = {"mean": "mean", "max": "maximum", "delta": "delta", "delta2": "delta-delta"}

POOLING_COLOURS = (COLOURS["drone"], COLOURS["worker"], GREEN, *OWN_COLOURS[2:], INK)
_TITLES = {
    "passing": "passing flights, in steps of 2.3 % from the workers",
    "steady": "steady flight, in steps from the workers",
    "hovering": "hovering, in steps from 84 Hz",
}
_MOST_SPECTRA = 4000


def legend_above(axes: "Axes", columns: int = 3) -> None:
    axes.legend(
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=columns,
        frameon=False,
        borderpad=0,
        columnspacing=1.2,
        handlelength=1.5,
    )


def plain_log_ticks(axes: "Axes") -> None:
    """Label a logarithmic x axis with plain numbers, however short or long its range."""
    low, high = axes.get_xlim()
    axes.xaxis.set_major_locator(LogLocator(subs=(1,) if high / low > 200 else (1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")


def plain_text(name: str) -> str:
    """Keep matplotlib from reading a user's name as mathematics, or as a line with no legend."""
    return f" {name}".replace("$", r"\$") if name.startswith("_") else name.replace("$", r"\$")


def spectra(descriptors: Descriptors, origins: Origins) -> Markup:
    figure = new_figure()
    axes = figure.subplots()
    hertz = (np.arange(SPECTRUM_BANDS) + 0.5) * SPECTRUM_STEP_HZ
    for number, (label, colour) in enumerate(class_colours(origins.classes.names).items()):
        if len(rows := np.flatnonzero(origins.labels == number)):
            levels = descriptors["spectrum_db"][rows[:: len(rows) // _MOST_SPECTRA + 1]]
            low, middle, high = np.percentile(levels.astype(np.float32), (25, 50, 75), axis=0)
            axes.fill_between(hertz, low, high, color=colour, alpha=0.18, linewidth=0)
            axes.plot(hertz, middle, color=colour, label=plain_text(label))
    axes.set(xlabel="frequency (Hz)", ylabel="power density (dBFS/Hz)", xlim=(0, hertz[-1]))
    legend_above(axes)
    return embed(figure, "The spectrum of each class")


def feature_map(masks: Mapping[str, NDArray[np.bool_]], offered: Sequence[AnyFeature]) -> Markup:
    """Draw one row of cells for each named mask, in a panel for each pooling."""
    poolings = by_pooling(offered)
    figure = new_figure(0.5 + len(poolings) * (0.55 + 0.15 * len(masks)))
    panels = figure.subplots(len(poolings), squeeze=False)[:, 0]
    for axes, colour, name in zip(panels, POOLING_COLOURS, poolings, strict=False):
        for row, mask in enumerate(masks.values()):
            cells = [_place(offered[column]) for column in poolings[name]]
            fills = np.where(mask[poolings[name]], colour, "#eeeae0")
            axes.broken_barh([(cell - 0.42, 0.84) for cell in cells], (row - 0.42, 0.84), fc=fills)
        axes.set_yticks(range(len(masks)), list(masks), fontsize=8)
        axes.set_ylim(len(masks) - 0.5, -0.5)
        axes.margins(x=0.005)
        axes.set_title(_TITLES.get(name, name), loc="left", fontsize=10, pad=3)
        axes.tick_params(left=False)
        axes.spines[:].set_visible(False)
    return embed(figure, "A map of the features that are kept")


def draw_confusion(
    axes: "Axes", counts: Indices, true: Sequence[str], called: Sequence[str]
) -> None:
    """Draw each row as shares of that true class."""
    shares = counts / counts.sum(axis=1, keepdims=True)
    blues = LinearSegmentedColormap.from_list("blues", ["#f4f7fb", COLOURS["drone"]])
    axes.pcolormesh(shares, cmap=blues, vmin=0, vmax=1, edgecolors="white", linewidth=1.5)
    for (row, column), share in np.ndenumerate(shares):
        colour = "white" if share > 0.7 else INK
        axes.text(
            column + 0.5,
            row + 0.5,
            f"{share:.{1 if len(called) < 5 else 0}%}",
            ha="center",
            va="center",
            color=colour,
        )
    axes.set_xticks(
        np.arange(len(called)) + 0.5, map(plain_text, called), rotation=45 * (len(called) > 4)
    )
    axes.set_yticks(np.arange(len(true)) + 0.5, map(plain_text, true))
    axes.set_ylim(len(true), 0)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def by_pooling(offered: Sequence[AnyFeature]) -> dict[str, list[int]]:
    columns: dict[str, list[int]] = {}
    for column, feature in enumerate(offered):
        if isinstance(feature, Feature):
            name = f"MFCC {POOLING_NAMES[feature.pooling]}"
        else:
            name = feature.output if feature.centred else "hovering"
        columns.setdefault(name, []).append(column)
    return columns


def _place(feature: AnyFeature) -> int:
    return feature.coefficient if isinstance(feature, Feature) else feature.step
