"""Joining logs that overlap, so that each record is there once."""

from collections.abc import Sequence
from typing import Final

import polars as pl

from hivetone.season.logs.columns import COLUMNS, COUNT_COLUMNS, recoded

REPAIRED: Final = "#repaired"
"""A temporary column. Where it is true, the row's time replaces even one that seemed surer."""
COMMENTS: Final = "#comments"
"""A temporary column with the comment lines above a row."""

_ORDER = ("hive", "sensor", "time_utc", "sequence")
_SURENESS = {"doubtful": 1, "estimated": 2, "good": 3, "corrected": 4}
_NUMBERED = (pl.col("sequence") | pl.col("boot") | pl.col("clock_s")) != 0
_IDENTITY = (
    "#sensor",
    "kind",
    # A sensor's record keeps these when its time is corrected or its hive is renamed. The sequence
    # number alone is not enough, since it starts again when the sensor is erased.
    *(pl.when(_NUMBERED).then(name) for name in ("sequence", "boot", "clock_s", *COUNT_COLUMNS)),
    # A recorder's rows have no numbers.
    *(pl.when(~_NUMBERED).then(name) for name in ("hive", "time_utc")),
)


def merged(logs: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Return each record once, in the order of hive, sensor and time.

    Of several rows for one record the last counts, with the surest time, the first names, and all
    that the user wrote in further columns.
    """
    log = pl.concat(logs, how="diagonal")
    log = log.with_columns(recoded(log["sensor"], str.casefold, pl.Categorical()).alias("#sensor"))
    # Hashes find the few rows that may repeat, and only those are compared in full.
    suspect = log.select(pl.struct(*_IDENTITY).hash().is_duplicated()).to_series()
    rows = (~suspect).arg_true()
    if suspect.any():
        once = _once(log.filter(suspect))
        rows = pl.concat([rows, pl.arange(0, once.height, dtype=pl.UInt32, eager=True) + len(log)])
        log = pl.concat([log, once])
    log = log.drop("#sensor", REPAIRED, strict=False)
    rows = rows.gather(log.select(_ORDER)[rows].select(pl.arg_sort_by(_ORDER)).to_series())
    if len(rows) == len(log) and rows.is_sorted():
        return log
    return log[rows]


def _once(log: pl.DataFrame) -> pl.DataFrame:
    sureness = recoded(log["time_quality"], lambda name: _SURENESS.get(name, 0), pl.Int8())
    if REPAIRED in log.columns:
        sureness += 10 * log[REPAIRED].fill_null(False).cast(pl.Int8)
    surest = pl.col("#sureness") == pl.col("#sureness").max()

    def kept(name: str) -> pl.Expr:
        cells = pl.col(name)
        if name in ("time_utc", "time_quality"):
            return cells.filter(surest).last()
        if name in ("hive", "apiary"):
            # A recorder's apiary is what the user said last.
            named = cells.filter(cells != "")
            first = pl.when(_NUMBERED.first()).then(named.first()).otherwise(named.last())
            return first.fill_null("").alias(name)
        if name in COLUMNS or (name.startswith("#") and name != COMMENTS):
            return cells.last()
        if name.endswith("_s"):
            # The seconds of a class go with the model that counted them.
            return cells.filter(pl.col("model") == pl.col("model").last()).drop_nulls().last()
        written = cells.drop_nulls().unique(maintain_order=True).cast(pl.String)
        joined = written.str.join("\n" if name == COMMENTS else " / ")
        is_measured = pl.col("kind").first() == "values"
        text = pl.when(is_measured).then(written.last()).when(cells.count() > 0).then(joined)
        return text.cast(log.schema[name]).alias(name)

    groups = log.with_columns(sureness.alias("#sureness")).group_by(
        pl.struct(*_IDENTITY).alias("#record"), maintain_order=True
    )
    return groups.agg(map(kept, log.columns)).drop("#record")
