import csv
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hivetone.errors import InputError
from hivetone.formats.records import NO_LEVEL, RECORD_BYTES, Record, TimeQuality
from hivetone.season.logs import Entry, add_to_log, check_log, read_log
from hivetone.season.records import plain_name
from tests.support.diaries import Diary


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def save(path, rows, delimiter=",", encoding="utf-8"):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)


def test_the_stored_record_never_moves_a_field():
    stored = bytes.fromhex(
        "01000201" "07000000" "00d2496b" "84030000" "efcdab8967452301" "0300" "78ff" "3412" "a00f"
        "280002001100" "0100" "00ce" "00f6" "00d0" "00f5" "0080" "0080" "04" "00000000000000"
    )  # fmt: skip
    record = Record(
        events=1,
        sequence=7,
        time_s=1_800_000_000,
        clock_s=900,
        model_id_bits=0x0123456789ABCDEF,
        boot=3,
        utc_offset_min=-136,
        setup=0x1234,
        battery_mv=4000,
        counts=(40, 2, 17),
        dropped_s=1,
        level_db_q8=-50 * 256,
        tilt_db_q8=-10 * 256,
        worker_level_db_q8=-48 * 256,
        worker_tilt_db_q8=-11 * 256,
        faults=4,
    ).sealed()
    assert record.pack()[:-4] == stored and Record.size() == RECORD_BYTES
    assert record.crc == zlib.crc32(stored)


byte, word = st.integers(0, 255), st.integers(0, 65_535)
level = st.just(NO_LEVEL) | st.integers(-500, 500).map(lambda quarters: 64 * quarters)
records = st.builds(
    Record,
    kind=byte,
    time_quality=byte,
    events=byte,
    faults=byte,
    sequence=st.integers(1, 2**32 - 1),
    time_s=st.integers(0, 2**32 - 1),
    model_id_bits=st.integers(0, 2**64 - 1),
    utc_offset_min=st.integers(-720, 840),
    battery_mv=word,
    counts=st.tuples(word, word, word),
    level_db_q8=level,
    calibrated_tilt_db_q8=level,
)


@given(records, st.text(st.characters(exclude_categories=["C", "Z"]) | st.just(" "), max_size=20))
def test_any_record_and_name_come_back(tmp_path_factory, record, name):
    path, entry = tmp_path_factory.mktemp("log") / "log.csv", Entry(plain_name(name), "a", record)
    add_to_log(path, [entry])
    assert read_log(path) == [entry]


def test_adding_again_doubles_nothing_and_keeps_other_hives(tmp_path):
    path, diary = tmp_path / "log.csv", Diary().days(2)
    assert add_to_log(path, diary.entries()[:30]) == 30
    assert add_to_log(path, diary.entries("Roof", "b")) == 48
    assert add_to_log(path, diary.entries()) == 18
    before = path.read_bytes()
    assert add_to_log(path, diary.entries()) == 0
    assert path.read_bytes() == before
    assert read_log(path) == diary.entries() + diary.entries("Roof", "b")


def test_the_surest_time_and_the_first_name_stay(tmp_path):
    path = tmp_path / "log.csv"
    lost = Record(sequence=1, time_s=100, time_quality=TimeQuality.LOST)
    corrected = replace(lost, time_s=1_800_000_000, time_quality=TimeQuality.CORRECTED)
    for hive, record in (("", lost), ("Orchard", corrected), ("Moved", lost)):
        add_to_log(path, [Entry(hive, "a", record)])
    assert read_log(path) == [Entry("Orchard", "a", corrected)]


def test_an_erased_sensor_and_a_recorder_are_told_apart_by_more_than_the_sequence(tmp_path):
    path = tmp_path / "log.csv"
    erased = [Entry("A", "a", Record(sequence=1, clock_s=clock_s)) for clock_s in (5, 9)]
    recorded = [Entry(hive, "DATA", Record(time_s=900, counts=(1, 0, 0))) for hive in "BC"]
    assert add_to_log(path, erased + recorded) == 4
    again = Entry("B", "DATA", Record(time_s=900, counts=(0, 1, 0), model_id_bits=2))
    assert add_to_log(path, [again]) == 0
    assert read_log(path)[2] == again


def test_sensors_pulled_at_once_lose_nothing(tmp_path):
    diary = Diary().days(1)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda name: diary.write(tmp_path / "log.csv", name, name), "abcdef"))
    assert len(read_log(tmp_path / "log.csv")) == 6 * 24


@pytest.mark.parametrize("name", ["=1+1", "@SUM(A1)", "-a", "a;=cmd()", 'Zoë "north", 2'])
def test_a_name_stays_text(tmp_path, name):
    path = Diary().days(1).write(tmp_path / "log.csv", name)
    assert rows_of(path)[1][0][0] not in "=@+-"
    assert ";" not in name or path.read_text().splitlines()[1].startswith('"')
    assert read_log(path)[0].hive == name


@pytest.mark.parametrize(
    "spelling", ["%d.%m.%Y %H:%M", "%d/%m/%Y %H:%M", "%m/%d/%y %I:%M %p", "%Y/%m/%d %H:%M:%S UTC"]
)
def test_a_log_that_a_spreadsheet_saved_takes_more_records_and_keeps_notes(tmp_path, spelling):
    diary = Diary().days(14, level=-50.25)
    path = diary.write(tmp_path / "log.csv", "Zoë")
    header, *rows = rows_of(path)
    for row in rows:
        row[2] = datetime.fromisoformat(row[2]).strftime(spelling)
        row[14:20] = [cell.replace(".", ",") for cell in row[14:20]]
    rows[5][13], rows[6][0] = "NA", "Zoë\u00a0"
    rows[0].append("added a super")
    header = [name.upper() for name in [*header, "notes"]]
    save(path, [["Apiary 2026"], [], header, *reversed(rows)], ";", "cp1252")
    assert read_log(path) == diary.entries("Zoë")
    assert add_to_log(path, diary.days(1).entries("Zoë")) == 24
    assert rows_of(path)[0] == ["Apiary 2026"] and rows_of(path)[2][-1] == "added a super"


@pytest.mark.parametrize(
    ("column", "cell", "said"),
    [
        ("time_utc", "01/04/2026 12:00", "day or the month"),
        ("time_utc", "2026-04-01", "time from 1970"),
        ("time_utc", "12:00", "a date and time"),
        ("time_utc", "1 April 2026 12:00 CEST", "a date and time"),
        ("drone_s", "-1", "whole number"),
        ("drone_s", "1.5", "whole number"),
        ("worker_s", "", "a number is needed"),
        ("model", "1.23E+15", "hexadecimal"),
        ("faults", "wet", "one of no_data"),
        ("level_db", "400", "-128 to 128"),
    ],
)
def test_a_bad_cell_is_named_and_the_file_left_alone(tmp_path, column, cell, said):
    path = Diary().days(1).write(tmp_path / "log.csv")
    rows = rows_of(path)
    rows[3][rows[0].index(column)] = cell
    save(path, rows)
    before = path.read_bytes()
    with pytest.raises(InputError, match=f"row 4: {column} .*{said}"):
        add_to_log(path, Diary().days(2).entries())
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("content", "said"),
    [("name,age\nAnn,3\n", "not a log"), ("time_utc,worker_s,drone_s,other_s\n", "no column hive")],
)
def test_a_file_that_cannot_take_records_is_refused(tmp_path, content, said):
    path = tmp_path / "mine.csv"
    path.write_text(content)
    for job in (check_log, lambda path: add_to_log(path, [])):
        with pytest.raises(InputError, match=said):
            job(path)
    assert path.read_text() == content
