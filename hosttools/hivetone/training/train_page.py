"""The page that `train --report` writes."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup

from hivetone.evaluation.metrics import CLIPS_PER_HOUR, confusion_matrix, unit_confusions
from hivetone.files import check_output
from hivetone.model.classes import DRONE, WORKER
from hivetone.reports import plots, tables
from hivetone.reports.page import COLOURS, embed, is_page, new_figure, write_page
from hivetone.training import lasso_plots
from hivetone.training.linear_probe import probe_masks

if TYPE_CHECKING:
    from hivetone.training.result import TrainingResult

_KIND = "training"
_MOST_UNITS = 15


def check_report(path: Path) -> None:
    check_output(path, is_page(_KIND))


def write_training_report(path: Path, result: "TrainingResult") -> None:
    corpus, fit, assessment = result.corpus, result.fit, result.held_out.assessment
    scores, offered = assessment.scores, corpus.recipe.inputs
    beaten = tables.baseline_warning(assessment)
    skipped = [str(error) for error in result.skipped]
    skipped += [f"{path}: it has no label." for path in result.unlabelled]
    write_page(
        path,
        _KIND,
        title="Training report",
        model=result.model,
        taps=result.taps,
        wingbeat=result.wingbeat_features,
        offered=len(offered),
        seconds=", ".join(f"{n:,} s of {name}" for name, n in result.clips_by_class.items() if n),
        verdict=result.verdict,
        split=f"{result.split.description} {tables.WHAT_WAS_TESTED}",
        scores=scores,
        warnings=[
            tables.shared_audio_warning(result.held_out.leaks),
            [beaten] if beaten else [],
            ["Some files were left out:", *tables.shortened(skipped)] if skipped else [],
        ],
        interval_note=tables.interval_note(scores),
        classes=tables.class_table(scores),
        confusion=tables.confusion_table(scores),
        confusion_plot=_confusion_plot(result),
        rules=tables.rules_table({"this model": scores} | assessment.baselines.named()),
        units=_weakest_units(result),
        trade_off=tables.trade_off_table(assessment),
        trade_off_plot=_trade_off_plot(result),
        validated=result.tested.tradeoff is not None,
        error_plot=_error_plot(result),
        spectra=plots.spectra(corpus.descriptors, corpus.origins),
        feature_map=plots.feature_map({"": fit.mask}, offered),
        count_plot=_feature_count_plot(result),
        paths=[
            {
                "name": name,
                "alpha": lasso.alphas[fit.selection.chosen[name]],
                "kept": lasso.kept[fit.selection.chosen[name]],
                "coefficients": lasso_plots.coefficient_paths(
                    lasso, offered, fit.selection.chosen[name]
                ),
                "criteria": lasso_plots.criteria(lasso, fit.selection.chosen[name]),
            }
            for name, lasso in fit.selection.paths.items()
        ],
    )


def _weakest_units(result: "TrainingResult") -> tables.TextTable:
    origins = result.corpus.origins[result.split.test]
    matrices = unit_confusions(origins, result.decisions.labels)
    clips, right = matrices.sum(axis=(1, 2)), matrices.trace(axis1=1, axis2=2)
    units = [origins.units[unit] for unit in np.unique(origins.unit)]
    rows = [
        [
            units[at].short_name,
            ", ".join(
                origins.classes.names[label] for label in np.flatnonzero(matrices[at].any(axis=1))
            ),
            f"{clips[at]:,}",
            f"{right[at] / clips[at] * 100:.1f} %",
        ]
        for at in np.lexsort((right / clips, right - clips))[:_MOST_UNITS]
    ]
    return tables.TextTable(["held out", "label", "clips", "right"], rows)


def _confusion_plot(result: "TrainingResult") -> Markup:
    names = result.corpus.classes.names
    matrix = confusion_matrix(
        result.corpus.labels[result.split.test], result.decisions.labels, len(names)
    )
    present = np.flatnonzero(matrix.any(axis=1))
    figure = new_figure(0.7 + 0.5 * len(present))
    axes = figure.subplots()
    plots.draw_confusion(axes, matrix[present], [names[row] for row in present], names)
    axes.set(xlabel="called", ylabel="true")
    return embed(figure, "The confusion matrix as shares of each true class")


def _trade_off_plot(result: "TrainingResult") -> Markup:
    figure = new_figure(3.2)
    axes = figure.subplots()
    curve, scores = result.held_out.assessment.curve, result.scores
    false_drones, recall = scores.false_drones_per_hour, scores.recall["drone"]
    if curve and false_drones and recall:
        colour = COLOURS["drone"]
        axes.step(
            np.append(curve.false_drones_per_hour, CLIPS_PER_HOUR),
            100 * np.append(curve.drone_recall, curve.drone_recall[-1]),
            where="post",
            color=colour,
            label="held out",
        )
        axes.plot(false_drones.value, 100 * recall.value, "o", color=colour, clip_on=False)
    if validation := result.tested.tradeoff:
        points = CLIPS_PER_HOUR * validation.false_drone_rate, 100 * validation.drone_recall
        axes.plot(*points, "--", color=plots.FAINT, label="validation")
        axes.plot(*(axis[validation.chosen] for axis in points), "o", color=plots.FAINT)
    axes.set_xscale("symlog", linthresh=1, linscale=0.4)
    axes.set(xlabel="false drones an hour", ylabel="drones found (%)")
    axes.set(xlim=(-0.2, CLIPS_PER_HOUR), ylim=(0, 102))
    axes.xaxis.set_major_formatter("{x:g}")
    plots.legend_above(axes)
    return embed(figure, "Drones found against false drones an hour")


def _error_plot(result: "TrainingResult") -> Markup:
    figure = new_figure()
    axes = figure.subplots()
    labels = result.corpus.labels[result.split.test]
    errors = np.maximum(result.decisions.errors, 1e-6)
    threshold = max(result.tested.model.network.threshold, 1e-6)
    edges = np.geomspace(min(errors.min(), threshold) / 1.2, max(errors.max(), threshold) * 1.2, 36)
    colours = plots.class_colours(result.corpus.classes.names)
    for number, (name, colour) in enumerate(colours.items()):
        if (counts := np.histogram(errors[labels == number], edges)[0]).any():
            shares = 100 * counts / counts.sum()
            axes.stairs(shares, edges, color=colour, label=plots.plain_text(name), lw=1.5)
    axes.axvline(threshold, color=plots.INK, linestyle=":")
    axes.set(xscale="log", xlabel="mean squared error", ylabel="share of the class (%)")
    plots.plain_log_ticks(axes)
    plots.legend_above(axes)
    return embed(figure, "The autoencoder's error for each class")


def _feature_count_plot(result: "TrainingResult") -> Markup:
    lasso = next(iter(result.tested.selection.paths.values()))
    counts, rows = np.unique(lasso.kept, return_index=True)
    counts, rows = counts[counts > 0], rows[counts > 0]
    corpus = result.corpus
    matrices = probe_masks(
        corpus.features, corpus.labels, result.split, lasso.coefficients[rows] != 0
    )
    found, true, called = matrices[:, DRONE, DRONE], matrices.sum(axis=2), matrices.sum(axis=1)
    figure = new_figure()
    axes = figure.subplots()
    right = found + matrices[:, WORKER, WORKER]
    axes.plot(counts, 100 * right / true.sum(axis=1), ".-", color=plots.INK, label="accuracy")
    axes.plot(counts, 100 * found / true[:, DRONE], ".-", color=COLOURS["drone"], label="recall")
    precision = found / np.where(called[:, DRONE], called[:, DRONE], np.nan)
    axes.plot(counts, 100 * precision, ".-", color=plots.GREEN, label="precision")
    axes.set(xlabel="features", ylabel="%")
    plots.legend_above(axes)
    return embed(figure, "Accuracy, recall and precision against the number of features")
