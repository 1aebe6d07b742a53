"""Joining logs that overlap, so that each record is there once."""

from collections.abc import Sequence
from typing import Final

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hivetone.season.logs.columns import COLUMNS, COUNT_COLUMNS, recoded

REPAIRED: Final = "#repaired"
"""A temporary column. Where it is true, the row's time replaces even one that seemed surer."""
COMMENTS: Final = "#comments"
"""A temporary column with the comment lines above a row."""

_ROWS_AT_A_TIME = 50_000
_MOST_SLICES = 500
_SURENESS = {"doubtful": 1, "estimated": 2, "good": 3, "corrected": 4}
_NUMBERED = (pl.col("sequence") | pl.col("boot") | pl.col("clock_s")) != 0
_IDENTITY = (
    pl.col("kind"),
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
    left_out = _may_repeat(log)
    if left_out.any():
        once = _once(log.filter(left_out))
        log, left_out = pl.concat([log, once]), np.append(left_out, np.zeros(len(once), bool))
    rows = _sorted_rows(log)
    return _taken(log.drop(REPAIRED, strict=False), rows[~left_out[rows]])


def _identities(log: pl.DataFrame) -> pl.DataFrame:
    return log.select(recoded(log["sensor"], str.casefold, pl.Categorical()), *_IDENTITY)


def _may_repeat(log: pl.DataFrame) -> NDArray[np.bool_]:
    """Find by their hashes the few rows that have to be compared in full."""
    hashes = np.zeros(len(log), np.uint64)
    for first in range(0, len(log), _ROWS_AT_A_TIME):
        rows = slice(first, first + _ROWS_AT_A_TIME)
        hashes[rows] = _identities(log[rows]).hash_rows().to_numpy()
    in_order = np.sort(hashes)
    return np.isin(hashes, in_order[1:][in_order[1:] == in_order[:-1]])


def _sorted_rows(log: pl.DataFrame) -> NDArray[np.intp]:
    def ranks(names: pl.Series) -> NDArray[np.generic]:
        rank_of = {name: rank for rank, name in enumerate(sorted(names.unique()))}
        return recoded(names, rank_of.get, pl.UInt32()).to_numpy()

    numbers = (log["sequence"], log["time_utc"].dt.epoch("s"))
    keys = [each.cast(pl.UInt32).to_numpy() for each in numbers]
    return np.lexsort([*keys, ranks(log["sensor"]), ranks(log["hive"])])


def _taken(log: pl.DataFrame, rows: NDArray[np.intp]) -> pl.DataFrame:
    """A log is mostly in order already, and slices of it need no memory of their own."""
    cuts = np.flatnonzero(np.diff(rows) != 1) + 1
    if not len(rows) or len(cuts) > _MOST_SLICES:
        return log[rows]
    return pl.concat(log.slice(int(run[0]), len(run)) for run in np.split(rows, cuts))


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
        if name in COLUMNS or name == REPAIRED:
            return cells.last()
        if name.endswith("_s"):
            # The seconds of a class go with the model that counted them.
            return cells.filter(pl.col("model") == pl.col("model").last()).drop_nulls().last()
        written = cells.drop_nulls().unique(maintain_order=True).cast(pl.String)
        joined = written.str.join("\n" if name == COMMENTS else " / ")
        is_measured = pl.col("kind").first() == "values"
        text = pl.when(is_measured).then(written.last()).when(cells.count() > 0).then(joined)
        return text.cast(log.schema[name]).alias(name)

    keys = (sureness.alias("#sureness"), _identities(log).to_struct("#record"))
    groups = log.with_columns(keys).group_by("#record", maintain_order=True)
    return groups.agg(map(kept, log.columns)).drop("#record")
