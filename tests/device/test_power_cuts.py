"""A power cut at every byte of a write or an erase."""

import subprocess
from pathlib import Path

import pytest

from hivetone.simulator.program import simulator_sources
from tests.support.projects import build_sanitized

UNITS = ("hvt_log.c", "hvt_store.c", "hvt_crc.c", "hvt_virtual_flash.c")
OLD_SLOTS, SLOTS, SECTOR, RECORD = 16384, 27648, 4096, 64


@pytest.fixture(scope="module")
def cuts(project):
    sources = simulator_sources(project)
    sources = {name: text for name, text in sources.items() if name.endswith((".h", *UNITS))}
    sources["main.c"] = Path(__file__).with_name("power_cuts.c").read_bytes()
    program = build_sanitized(sources)

    def run(*arguments):
        result = subprocess.run([program, *map(str, arguments)], capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return int(result.stdout)

    return run


@pytest.mark.parametrize("records", [0, 1, 5, 63, 64, OLD_SLOTS - 1, SLOTS, SLOTS + 70])
def test_the_log_loses_at_most_the_record_being_written(cuts, records):
    assert cuts("log", records) == RECORD + SECTOR * (records % 64 == 0) + 1


@pytest.mark.parametrize("records", [62, 63, 64, 65])
def test_a_record_that_follows_failed_writes_is_found_after_a_reset(cuts, records):
    assert cuts("sag", records) > 40


@pytest.mark.parametrize("records", [100, OLD_SLOTS, OLD_SLOTS + 5000, 3 * OLD_SLOTS - 1])
def test_a_ring_of_the_released_size_stays_whole_while_it_grows(cuts, records):
    assert cuts("grow", records) > SLOTS - 64


@pytest.mark.parametrize("rounds", [0, 4])
def test_a_setting_is_the_old_one_or_the_new_one(cuts, rounds):
    assert cuts("settings", rounds) > 2 * SECTOR


@pytest.mark.parametrize("writes", [0, 3, 20])
def test_a_secret_that_is_replaced_or_removed_is_in_no_older_page(cuts, writes):
    assert cuts("forget", writes) == 0


@pytest.mark.parametrize("records", [0, 63])
def test_a_record_that_cannot_be_read_back_is_not_written_twice(cuts, records):
    assert cuts("unread", records) == 1
