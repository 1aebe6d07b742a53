"""The tables and the page of `study`."""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Final
from urllib.parse import quote

import numpy as np
from markupsafe import Markup

from hivetone.files import check_output
from hivetone.model.classes import LABELS
from hivetone.reports import plots, tables
from hivetone.reports.page import COLOURS, embed, is_page, new_figure, write_page
from hivetone.training import lasso_plots, published

if TYPE_CHECKING:
    from hivetone.training.study_results import FindingRow, ScoreRow, Spread, Study, Way

WAY_NAMES: Final["dict[Way, str]"] = {"random": "random split", "held_out": "held out"}
METRIC_NAMES: Final = {
    "balanced_accuracy": "Balanced accuracy",
    "accuracy": "Accuracy",
    "recall": "Drone recall",
    "false_positive_rate": "False-positive rate",
    "precision": "Drone precision",
    "f1": "F1",
}

_KIND = "study"
_WAY_COLOURS: Final = {"random": COLOURS["worker"], "held_out": COLOURS["drone"]}
_MATRICES_IN_A_PLOT = 5


def check_study_page(path: Path) -> None:
    check_output(path, is_page(_KIND))


@dataclass(frozen=True)
class StudyTable:
    """Figures over the seeds, after the published figure where there is one."""

    corner: str
    rows: Mapping[str, Mapping[str, "Spread | float | None"]]
    digits: int

    def text(self) -> tables.TextTable:
        columns = next(iter(self.rows.values()))
        return tables.TextTable(
            [self.corner, *columns],
            [[name, *map(self._cell, row.values())] for name, row in self.rows.items()],
        )

    def _cell(self, value: "Spread | float | None") -> str:
        if value is None:
            return tables.MISSING
        if isinstance(value, int | float):
            return f"{value:.2f}" if self.digits else f"{value:g}"
        mean, low, high = (f"{each:.{self.digits}f}" for each in astuple(value))
        return mean if low == high else f"{mean} ({low} to {high})"

    def csv_address(self) -> str:
        """Return a data: address of the table, with each measured column's mean, low and high."""
        lines = []
        for name, row in self.rows.items():
            line: dict[str, object] = {self.corner: name}
            for column, value in row.items():
                if isinstance(value, int | float):
                    line[column] = value
                    continue
                for part in ("mean", "low", "high"):
                    line[f"{column} {part}"] = value and round(getattr(value, part), 4)
            lines.append(line)
        text = io.StringIO()
        writer = csv.DictWriter(text, lines[0])
        writer.writeheader()
        writer.writerows(lines)
        return f"data:text/csv;charset=utf-8,{quote(text.getvalue())}"


def _beside_published(
    printed: float, measured: Mapping["Way", "Spread | None"]
) -> dict[str, "Spread | float | None"]:
    return {"published": printed, **{name: measured[way] for way, name in WAY_NAMES.items()}}


def selection_table(study: "Study", field: str) -> StudyTable:
    """Return one column of Table 1: `features`, `features_at_half_alpha`, `aic` or `bic`."""
    rows = {
        f"{row.alpha:g}": _beside_published(
            row.published[field.removesuffix("_at_half_alpha")],
            {way: own[field] for way, own in row.measured.items()},
        )
        for row in study.selection
    }
    return StudyTable("alpha", rows, 0)


def score_table(rows: Sequence["ScoreRow"], metric: str) -> StudyTable:
    """Return one column of Table 2 or 3, in %."""
    cells = {
        row.name: _beside_published(
            row.published[metric], {way: own[metric] for way, own in row.measured.items()}
        )
        for row in rows
    }
    return StudyTable("features", cells, 1)


def finding_table(rows: Sequence["FindingRow"], corner: str, digits: int) -> StudyTable:
    cells = {
        METRIC_NAMES.get(row.name, row.name): _beside_published(row.published, row.measured)
        for row in rows
    }
    return StudyTable(corner, cells, digits)


def model_table(study: "Study") -> StudyTable:
    shown = ("balanced_accuracy", "recall", "false_positive_rate")
    rows = {
        row.name: {METRIC_NAMES[metric].lower(): row.measured[metric] for metric in shown}
        for row in study.models
    }
    return StudyTable("model", rows, 1)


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
        lowered=corpus.front_end != corpus.recipe.front_end,
        recordings=tables.shortened([path.resolve().name for path in study.data]),
        files=f"{len(corpus.origins.files):,}",
        published=published,
        example=np.flatnonzero(masks[f"{published.EXAMPLE_ALPHA:g}"]).tolist(),
        models=model_table(study),
        kept_features=finding_table(study.kept_features, "features", 0),
        eighty_features=finding_table(study.eighty_features, "gain in points", 1),
        spectra=plots.spectra(corpus.descriptors, corpus.origins),
        coefficients=lasso_plots.coefficient_paths(lasso, offered, None),
        criteria=lasso_plots.criteria(lasso, None),
        feature_map=plots.feature_map(masks, offered),
        selection={
            name: selection_table(study, field)
            for field, name in (
                ("features", "Features kept"),
                ("features_at_half_alpha", "Features kept at half that alpha"),
                ("aic", "AIC"),
                ("bic", "BIC"),
            )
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


def _metric_plot(rows: Sequence["ScoreRow"], metric: str, *, joined: bool) -> Markup:
    figure = new_figure(3.2 if joined else 2.2)
    axes = figure.subplots()
    counts = np.array([row.features for row in rows])
    style = "o-" if joined else "o"
    printed = [row.published[metric] for row in rows]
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
