"""Drones found at a busy entrance on a later afternoon: from taps, true labels and the starter.

HIVETONE_HIVE_DAYS names a folder with one folder for each site: see docs/benchmarks/hive-days.md.
"""

import tempfile
import time
from pathlib import Path

import numpy as np

import hivetone
from benchmarks.sites import find_sites, shares
from benchmarks.support import HIVETONE, measure
from hivetone.cli.output import print_table

TARGETS = {"starter": 75, "taps": 80, "true labels": 80}
MOST_FALSE = 2.5


def cell(found: float, false: float) -> str:
    return f"{found:.1f} at {false:.2f}"


def main() -> None:
    sites = find_sites()
    figures, rows = [], []
    with tempfile.TemporaryDirectory() as scratch:
        tapped, labelled = Path(scratch, "taps.json"), Path(scratch, "labels.json")
        for site in sites:
            started = time.process_time()
            result = hivetone.train(site / "day", tapped, taps=site / "taps.csv")
            cpu_s = time.process_time() - started
            hivetone.train(site / "truth.csv", labelled)
            figures.append([shares(model, site) for model in ("starter", tapped, labelled)])
            assert result.taps
            said = [result.taps.count, result.verdict.state, f"{cpu_s:.1f}"]
            rows.append([site.name, *(cell(*pair) for pair in figures[-1]), *said])
        command = ("train", sites[0] / "day", "--taps", sites[0] / "taps.csv", "-o", tapped)
        cost = measure([*HIVETONE, *command])
    rows.append(["mean", *(cell(*pair) for pair in np.mean(figures, axis=0)), "", "", ""])
    rows.append(["target", *(cell(target, MOST_FALSE) for target in TARGETS.values()), "", "", ""])
    print("Per cent of drone seconds found, at per cent of the rest called drone")
    print_table(["site", *TARGETS, "tap count", "verdict from taps", "CPU s"], rows)
    print(f"The whole command `train --taps` on {sites[0].name}: {cost}   target: 20 s")


if __name__ == "__main__":
    main()
