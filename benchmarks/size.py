"""Time and memory of `sensor pull` and `report` on big logs."""

import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import polars as pl

import hivetone
from benchmarks.support import HIVETONE, measure
from hivetone.season.logs import add_to_log, log_frame
from hivetone.season.simulation import Apiary, Visit
from hivetone.season.synthetic import Hive

DAYS = 365
CASES = ((1, 1), (10, 1), (100, 1), (100, 3))
"""Hives, and years."""
PORTS = 10


def main() -> None:
    # Linux counts a parent's memory into its child's peak, so a small process starts the commands.
    starter = ProcessPoolExecutor(1, get_context("spawn"))
    starter.submit(int).result()
    with starter, tempfile.TemporaryDirectory() as scratch, ExitStack() as sensors:
        folder = Path(scratch)
        project = hivetone.generate("starter", folder / "sensor").folder
        year = simulated_year(project)
        ports = [
            f"--port={sensors.enter_context(hivetone.simulate(project)).url}" for _ in range(PORTS)
        ]
        for hives, years in CASES:
            log = folder / f"{hives}x{years}.csv"
            rows = add_to_log(log, repeated(year, hives, years))
            print(
                f"\n{hives} hives, {years} years: {rows:,} rows, {log.stat().st_size / 1e6:.0f} MB"
            )
            commands: dict[str, tuple[str | Path, ...]] = {
                "report": ("report", log, "-o", folder / "report.html"),
                "pull, one port": ("sensor", "pull", "-o", log, ports[0]),
                f"pull, {PORTS} ports": ("sensor", "pull", "-o", log, *ports),
            }
            for name, arguments in commands.items():
                cost = starter.submit(measure, [*HIVETONE, *arguments], 3 if rows < 1e6 else 1)
                print(f"  {name:18}{cost.result()}", flush=True)
            log.unlink()


def simulated_year(project: Path) -> pl.DataFrame:
    visits = [Visit(day + 0.45) for day in range(2, DAYS, 14)]
    hours = replace(Hive(1, DAYS + 1).hours(), worker_hz=230, own=0.001)
    season = Apiary(project).run(DAYS, hours, visits, battery_mv=3900)
    return log_frame(season.records, "", "")


def repeated(year: pl.DataFrame, hives: int, years: int) -> pl.DataFrame:
    """Give every hive, in apiaries of ten, the same year again and again."""
    return pl.concat(
        year.with_columns(
            pl.col("time_utc") - pl.duration(days=DAYS * (back + 1), time_unit="ms"),
            pl.col("sequence") + len(year) * (years - 1 - back),
            hive=pl.lit(f"Hive {number}", pl.Categorical),
            sensor=pl.lit(f"02:00:00:00:01:{number:02x}", pl.Categorical),
            apiary=pl.lit(f"Apiary {number // 10}", pl.Categorical),
        )
        for number in range(hives)
        for back in range(years)
    )


if __name__ == "__main__":
    main()
