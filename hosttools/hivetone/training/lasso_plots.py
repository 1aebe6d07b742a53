"""Plots of a LASSO path, for the training page and the study. Each returns an <img>."""

from collections.abc import Sequence

from markupsafe import Markup
from matplotlib.axes import Axes

from hivetone.model.definition import AnyFeature
from hivetone.reports.page import COLOURS, embed, new_figure
from hivetone.reports.plots import INK, POOLING_COLOURS, by_pooling, legend_above
from hivetone.training.selection import LassoPath


def coefficient_paths(path: LassoPath, offered: Sequence[AnyFeature], chosen: int | None) -> Markup:
    figure = new_figure()
    axes = figure.subplots()
    for colour, (name, columns) in zip(POOLING_COLOURS, by_pooling(offered).items(), strict=False):
        lines = axes.plot(path.alphas, path.coefficients[:, columns], color=colour, linewidth=0.7)
        lines[0].set_label(name)
    axes.set_ylabel("coefficient")
    _along_alpha(axes, path, chosen)
    return embed(figure, "The LASSO's coefficients against alpha")


def criteria(path: LassoPath, chosen: int | None) -> Markup:
    figure = new_figure()
    axes = figure.subplots()
    axes.plot(path.alphas, path.aic, color=COLOURS["drone"], label="AIC")
    axes.plot(path.alphas, path.bic, color=COLOURS["worker"], label="BIC", linestyle="--")
    axes.set_ylabel("criterion (lower is better)")
    _along_alpha(axes, path, chosen)
    return embed(figure, "AIC and BIC against alpha")


def _along_alpha(axes: Axes, path: LassoPath, chosen: int | None) -> None:
    if chosen is not None:
        axes.axvline(path.alphas[chosen], color=INK, linestyle=":")
    axes.set(xscale="log", xlabel="alpha", xlim=(path.alphas[0], path.alphas[-1]))
    axes.xaxis.set_major_formatter("{x:g}")
    legend_above(axes)
