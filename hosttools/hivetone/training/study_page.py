"""The tables and the page of `study`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Final

import numpy as np
from markupsafe import Markup

from hivetone.files import check_output
from hivetone.model.classes import LABELS
from hivetone.reports import plots, tables
from hivetone.reports.page import COLOURS, embed, is_page, new_figure, write_page
from hivetone.training import lasso_plots, published

if TYPE_CHECKING:
    from hivetone.training.study_results import ScoreRow, Spread, Study, Way

WAY_NAMES: Final["dict[Way, str]"] = {"random": "random split", "held_out": "held out"}
METRIC_NAMES: Final = {
    "accuracy": "Accuracy",
    "recall": "Drone recall",
    "precision": "Drone precision",
    "f1": "F1",
    "balanced_accuracy": "Balanced accuracy",
}

_KIND = "study"
_WAY_COLOURS: Final = {"random": COLOURS["worker"], "held_out": COLOURS["drone"]}
_MATRICES_IN_A_PLOT = 5


def check_study_page(path: Path) -> None:
    check_output(path, is_page(_KIND))


def selection_table(study: "Study", field: str) -> tables.TextTable:
    """Return one column of Table 1: `features`, `aic` or `bic`."""
    return tables.TextTable(
        ["alpha", "published", *WAY_NAMES.values()],
        [
            [
                f"{row.alpha:g}",
                str(getattr(row.published, field)),
                *(_cell(row.measured[way][field], 0) for way in WAY_NAMES),
            ]
            for row in study.selection
        ],
    )


def score_table(rows: Sequence["ScoreRow"], metric: str) -> tables.TextTable:
    """Return one column of Table 2 or 3, in %."""
    printed = [metric] if metric in published.Percentages._fields else []
    return tables.TextTable(
        ["features", *("published" for _ in printed), *WAY_NAMES.values()],
        [
            [
                row.name,
                *(f"{getattr(row.published, name):.2f}" for name in printed),
                *(_cell(row.measured[way][metric], 1) for way in WAY_NAMES),
            ]
            for row in rows
        ],
    )


def write_study_page(path: Path, study: "Study") -> None:
    corpus, lasso = study.corpus, study.path
    offered, every_set = corpus.recipe.offered, study.by_count + study.without_selection
    workers, drones = np.bincount(corpus.labels).tolist()
    skipped = [str(error) for error in corpus.skipped]
    skipped += [f"{path}: it has no label." for path in study.unlabelled]
    masks = {
        f"{alpha:g}": lasso.mask(int(np.flatnonzero(lasso.alphas == alpha)[0]))
        for alpha in published.BY_ALPHA
    }
    write_page(
        path,
        _KIND,
        title="The paper's study, on these recordings",
        citation=published.CITATION,
        study=study,
        workers=f"{workers:,}",
        drones=f"{drones:,}",
        front_end=corpus.front_end,
        warnings=[
            tables.shared_audio_warning(study.leaks),
            ["Some files were left out:", *tables.shortened(skipped)] if skipped else [],
        ],
        best=next(row for row in study.by_count if row.features == published.BEST_COUNT),
        spectra=plots.spectra(corpus.descriptors, corpus.labels),
        coefficients=lasso_plots.coefficient_paths(lasso, offered, None),
        criteria=lasso_plots.criteria(lasso, None),
        feature_map=plots.feature_map(masks, offered),
        selection={
            name: selection_table(study, field)
            for field, name in (("features", "Features kept"), ("aic", "AIC"), ("bic", "BIC"))
        },
        metrics=[
            {
                "name": name,
                "by_count": score_table(study.by_count, metric),
                "count_plot": _metric_plot(study.by_count, metric, joined=True),
                "without": score_table(study.without_selection, metric),
                "without_plot": _metric_plot(study.without_selection, metric, joined=False),
            }
            for metric, name in METRIC_NAMES.items()
        ],
        matrices=[
            _confusion_plot(every_set[first : first + _MATRICES_IN_A_PLOT])
            for first in range(0, len(every_set), _MATRICES_IN_A_PLOT)
        ],
    )


def _cell(spread: "Spread | None", digits: int) -> str:
    if spread is None:
        return tables.MISSING
    mean, low, high = (f"{value:.{digits}f}" for value in (spread.mean, spread.low, spread.high))
    return mean if low == high else f"{mean} ({low} to {high})"


def _metric_plot(rows: Sequence["ScoreRow"], metric: str, *, joined: bool) -> Markup:
    figure = new_figure(3.2 if joined else 2.2)
    axes = figure.subplots()
    counts = np.array([row.features for row in rows])
    style = "o-" if joined else "o"
    if metric in published.Percentages._fields:
        printed = [getattr(row.published, metric) for row in rows]
        axes.plot(counts, printed, style, color=plots.FAINT, markersize=4, label="published")
    for side, (way, name) in zip((-1, 1), WAY_NAMES.items(), strict=True):
        spreads = [row.measured[way][metric] for row in rows]
        mean, low, high = np.transpose(
            [(each.mean, each.low, each.high) if each else (np.nan,) * 3 for each in spreads]
        )
        places = counts + side * (0.5 if joined else 2.5)
        axes.vlines(places, low, high, color=_WAY_COLOURS[way], alpha=0.45)
        axes.plot(places, mean, style, color=_WAY_COLOURS[way], markersize=4, label=name)
    axes.set(xlabel="features", ylabel="%", xticks=counts)
    axes.tick_params(axis="x", labelsize=9)
    plots.legend_above(axes)
    return embed(figure, f"{METRIC_NAMES[metric]} against the number of features")


def _confusion_plot(rows: Sequence["ScoreRow"]) -> Markup:
    figure = new_figure(0.4 + 0.85 * len(rows))
    panels = figure.subplots(len(rows), len(WAY_NAMES), sharex=True, sharey=True, squeeze=False)
    for row, pair in zip(rows, panels, strict=True):
        for axes, way in zip(pair, WAY_NAMES, strict=True):
            plots.draw_confusion(axes, np.array(row.confusion[way]), LABELS[:2], LABELS[:2])
        title = f"{row.name} features" if row.name.isdigit() else row.name
        pair[0].set_title(title, loc="left", fontsize=10, pad=3)
    for axes, name in zip(panels[-1], WAY_NAMES.values(), strict=True):
        axes.set_xlabel(name)
    return embed(figure, "Confusion matrices for " + ", ".join(row.name for row in rows))
