"""A new model on a sensor that has been in use: another program over the same flash."""

import csv

from hivetone.simulator.program import EmulatedProgram, build_emulated
from tests.support.commands import run_json
from tests.support.models import random_model
from tests.support.projects import make_project

SETTINGS_AND_LOG_BYTES = 0x10000 + 0x100000
SCHEDULE = ("--hours", "0-24", "--burst", 10, "--interval", 5)


def flash_cells(program):
    return program.cpu.addresses["flash_memory"]


def bursts(line, file):
    run_json("sensor", "pull", "-p", line.url, "-o", file)
    with file.open(encoding="utf-8-sig", newline="") as table:
        return [row for row in csv.DictReader(table) if row["kind"] == "listened"]


def test_another_model_keeps_the_settings_and_carries_the_log_on(bench, project, tmp_path):
    retrained = make_project(tmp_path, random_model(seed=1))
    assert (retrained / "partitions.csv").read_bytes() == (project / "partitions.csv").read_bytes()
    old, new = (EmulatedProgram(build_emulated(each)) for each in (project, retrained))

    line = bench.plug(project, program=old)
    run_json("sensor", "configure", "-p", line.url, "--name", "Alder", *SCHEDULE)
    bench.sleep(11 * 60)
    before = run_json("sensor", "status", "-p", line.url)
    logged = bursts(line, tmp_path / "before.csv")
    assert len(logged) == 2 and sum(before["today"].values()) == 20

    new.cpu.write(flash_cells(new), old.cpu.read(flash_cells(old), SETTINGS_AND_LOG_BYTES))
    line.board.change(powered=False)
    line = bench.plug(retrained, program=new)
    after = run_json("sensor", "status", "-p", line.url)
    assert after["model_id"] == random_model(seed=1).id != before["model_id"]
    assert after["settings"] == before["settings"] and after["settings"]["hive"] == "Alder"
    assert after["today"] == before["today"]

    bench.sleep(5 * 60)
    *kept, added = bursts(line, tmp_path / "after.csv")
    assert kept == logged
    assert kept[0]["model"] == f"0x{before['model_id']}"
    assert added["model"] == f"0x{after['model_id']}"
