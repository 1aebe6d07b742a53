"""Printing a model's figures, for `train` and `evaluate` alike."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import click

from hivetone.cli.output import print_table
from hivetone.reports import tables

if TYPE_CHECKING:
    from hivetone.evaluation.assessment import Assessment, HeldOut
    from hivetone.evaluation.metrics import Scores
    from hivetone.model.readiness import Readiness


def print_verdict(verdict: "Readiness") -> None:
    click.echo("\n- ".join([verdict.headline, *verdict.advice]) + "\n")


def print_held_out(held_out: "HeldOut") -> None:
    click.echo(f"{held_out.split.description} {tables.WHAT_WAS_TESTED}")
    print_assessment(held_out.assessment)
    print_warning(tables.shared_audio_warning(held_out.leaks))


def print_assessment(
    assessment: "Assessment", rivals: Mapping[str, "Scores"] | None = None
) -> None:
    scores = assessment.scores
    show_table(tables.confusion_table(scores))
    show_table(tables.class_table(scores))
    rules = {"this model": scores, **(rivals or {}), **assessment.baselines.named()}
    show_table(tables.rules_table(rules))
    if trade_off := tables.trade_off_table(assessment):
        show_table(trade_off)
    click.echo()
    click.echo(tables.interval_note(scores))
    if warning := tables.baseline_warning(assessment):
        print_warning([warning])


def show_table(table: tables.TextTable) -> None:
    click.echo()
    print_table(table.header, table.rows)


def print_warning(lines: Sequence[str]) -> None:
    """Print a warning and, indented, the files that it is about."""
    if lines:
        click.echo()
        click.echo("\n  ".join([f"Warning: {lines[0]}", *lines[1:]]))
