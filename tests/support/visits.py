"""What a beekeeper does at a sensor on the bench."""

import csv

from tests.support.commands import run_json

HOUR_S, DAY_S = 3600, 86400


def configure(line, *options):
    return run_json("sensor", "configure", "-p", line.url, *options)["settings"]


def status(line):
    return run_json("sensor", "status", "-p", line.url)


def pull(line, file):
    return run_json("sensor", "pull", "-p", line.url, "-o", file)


def leave(bench, line, seconds):
    line.board.change(plugged_in=False)
    bench.sleep(seconds)
    line.board.change(plugged_in=True)


def until_awake(bench, line):
    while not line.board.state.awake:
        bench.sleep(20)


def rows(file, kind="listened"):
    with file.open(encoding="utf-8-sig", newline="") as table:
        return [row for row in csv.DictReader(table) if row["kind"] == kind]
