import csv
import subprocess
import sys
import zlib
from dataclasses import replace
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hivetone
from hivetone.errors import InputError
from hivetone.formats.records import (
    NO_LEVEL,
    NO_VALUE,
    RECORD_BYTES,
    Name,
    Record,
    RecordKind,
    TimeQuality,
    Values,
    Wingbeats,
)
from hivetone.season.logs import LogFile, add_to_log, log_frame, read_log
from hivetone.season.logs.columns import plain_name
from tests.support.diaries import Diary
from tests.support.logs import records_in, rows_in


@pytest.fixture(params=[1100, 2 << 20], ids=["many blocks", "one block"])
def any_block_size(request, monkeypatch):
    monkeypatch.setattr("hivetone.season.logs.text._BLOCK_CHARACTERS", request.param)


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
    kind=st.sampled_from([RecordKind.LISTENED, RecordKind.CONTROL]),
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
    path = tmp_path_factory.mktemp("log") / "log.csv"
    add_to_log(path, log_frame([record], name, "a", name))
    assert records_in(path) == [record]
    assert read_log(path)["hive", "apiary"].rows() == [(plain_name(name),) * 2]


def test_classes_histograms_and_values_get_columns_by_their_names(tmp_path):
    def named(slot, name, model=0):
        return Record(kind=RecordKind.NAME, model_id_bits=model).with_body(Name(slot, name))

    burst = Record(counts=(5, 1, 9), own_counts=(3, 4, 0, 0, 0), worker_hz_q4=3688)
    records = [
        *(named(0, "hornet"), named(1, "=Wasp"), named(8, "Weight, kg"), burst),
        *(named(0, "heard", 7), named(1, "hornet", 7), replace(burst, model_id_bits=7)),
        Record(kind=RecordKind.CONTROL, counts=(2, 0, 1), model_id_bits=8),
        Record(kind=RecordKind.WINGBEATS).with_body(Wingbeats(3600, 360, 2, tuple(range(23)))),
        Record(kind=RecordKind.VALUES).with_body(Values(0, (-41_250, 7, *[NO_VALUE] * 4))),
        Record(kind=77, counts=(9, 9, 9), events=128),
    ]
    records = [replace(each, sequence=number) for number, each in enumerate(records, 1)]
    path = tmp_path / "log.csv"
    for _ in range(2):
        add_to_log(path, log_frame(records, "A", "a"))
    first, second = rows_in(path, "listened")
    shown = ("other_s", "hornet_s", "wasp_s", "heard_class_s", "worker_hz")
    assert [first[name] for name in shown] == ["9", "3", "4", "", "230.5"]
    assert [second[name] for name in shown] == ["9", "4", "", "3", "230.5"]
    assert [row["slot_name"] for row in rows_in(path, "name")][1:3] == ["'=Wasp", "Weight, kg"]
    log = read_log(path)
    assert (log["heard_s"].sum(), log["hornet_s"].sum()) == (33, 7)
    assert log.filter(kind="wingbeats")["worker_hz", "histogram_s", "wingbeats"].rows() == [
        (225, 360, list(range(0, 46, 2)))
    ]
    assert log.filter(kind="values")["weight_kg", "value_2"].rows() == [(-41.25, 0.007)]
    assert log["kind", "events"].row(-1) == ("77", "128")


def test_adding_again_doubles_nothing_and_keeps_other_hives(tmp_path):
    path, diary = tmp_path / "log.csv", Diary().days(2)
    assert add_to_log(path, diary.frame("Roof", "b")) == 48
    assert add_to_log(path, diary.frame()[:30]) == 30
    assert add_to_log(path, diary.frame(sensor="A")) == 18
    before = path.read_bytes()
    assert add_to_log(path, diary.frame(sensor="A")) == 0
    assert path.read_bytes() == before
    both = diary.frame(sensor="A").vstack(diary.frame("Roof", "b"))
    assert hivetone.read_log([str(path), path]).equals(both)


def test_the_surest_time_and_the_first_name_stay(tmp_path):
    path = tmp_path / "log.csv"
    lost = Record(sequence=1, time_s=100, time_quality=TimeQuality.LOST)
    corrected = replace(lost, time_s=1_800_000_000, time_quality=TimeQuality.CORRECTED)
    good = replace(lost, time_s=1_800_000_900, time_quality=TimeQuality.GOOD)
    for hive, record in (("", lost), ("Orchard", corrected), ("Moved", good), ("Moved", lost)):
        add_to_log(path, log_frame([record], hive, "a"))
    assert read_log(path).equals(log_frame([corrected], "Orchard", "a"))
    estimated = replace(good, time_s=5, time_quality=TimeQuality.ESTIMATED)
    add_to_log(tmp_path / "other.csv", log_frame([good, estimated], "Orchard", "a"))
    assert records_in(tmp_path / "other.csv") == [good]


def test_an_erased_sensor_and_a_recorder_are_told_apart_by_more_than_the_sequence(tmp_path):
    path, first = tmp_path / "log.csv", Record(sequence=1, clock_s=5)
    erased = [first, replace(first, clock_s=9), replace(first, counts=(1, 0, 0))]
    assert add_to_log(path, log_frame(erased, "A", "a")) == 3
    for hive in "BC":
        assert add_to_log(path, log_frame([Record(time_s=900, counts=(1, 0, 0))], hive, "r")) == 1
    again = Record(time_s=900, counts=(0, 1, 0), model_id_bits=2)
    assert add_to_log(path, log_frame([again], "B", "r")) == 0
    assert records_in(path)[3] == again


def test_processes_that_add_at_once_lose_nothing(tmp_path):
    code = """if True:
        import sys, pathlib
        from hivetone.season.logs import LogFile
        from tests.support.diaries import Diary
        log, rows = LogFile(pathlib.Path(sys.argv[1])), Diary().days(1).frame(*sys.argv[2:] * 2)
        print(flush=True), input()
        for row in rows.iter_slices(3):
            log.add(row)
    """
    command = [sys.executable, "-c", code, tmp_path / "log.csv"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [subprocess.Popen([*command, name], **pipes) for name in "abc"]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.write(b"\n"), writer.stdin.flush()
    assert [(writer.communicate(), writer.returncode)[1] for writer in writers] == [0] * 3
    assert len(read_log(tmp_path / "log.csv")) == 3 * 24
    assert [path.name for path in tmp_path.iterdir()] == ["log.csv"]


@pytest.mark.parametrize("name", ["=1+1", "@SUM(A1)", "-a", "# 3", "a;=cmd()", 'Zoë "north", 2'])
def test_a_name_stays_text(tmp_path, name):
    path = Diary().days(1).write(tmp_path / "log.csv", name)
    assert rows_of(path)[1][0][0] not in "=@+-"
    assert ";" not in name or path.read_text().splitlines()[1].startswith('"')
    assert read_log(path)["hive"][0] == name


@pytest.mark.parametrize(
    "spelling", ["%d.%m.%Y %H:%M", "%d/%m/%Y %H:%M", "%m/%d/%y %I:%M %p", "%Y/%m/%d %H:%M:%S UTC"]
)
def test_a_log_that_a_spreadsheet_saved_takes_more_records_and_keeps_notes(
    tmp_path, spelling, monkeypatch
):
    monkeypatch.setattr("hivetone.season.logs.text._BLOCK_CHARACTERS", 15_000)
    diary = Diary().days(13, level=-50.25)
    path = diary.write(tmp_path / "log.csv", "Zoë")
    header, *rows = rows_of(path)
    for row in rows:
        row[2] = datetime.fromisoformat(row[2]).strftime(spelling)
        row[14:20] = [cell.replace(".", ",") for cell in row[14:20]]
    rows[5][13], rows[6][0] = "NA", "Zoë\u00a0"
    rows[0].append("added a super")
    header = [name.upper() for name in [*header, "notes"]]
    save(path, [["Apiary 2026"], [], header, *reversed(rows)], ";", "cp1252")
    assert read_log(path).drop("notes").equals(diary.frame("Zoë"))
    assert add_to_log(path, diary.days(1).frame("Zoë")) == 24
    title, _, first, *_ = path.read_text("cp1252").splitlines()
    assert title == "Apiary 2026" and first.startswith("Zoë,") and first.endswith(",added a super")


def test_all_that_a_user_wrote_in_a_log_stays(tmp_path, any_block_size):
    diary = Diary().days(1)
    path = diary.write(tmp_path / "log.csv")
    header, *rows = path.read_text().splitlines()
    lines = [f"#,{header},Notes,,Notes,*"]
    lines += (f"{number},{row},a{number},b,c,-1.5" for number, row in enumerate(rows))
    lines[4] = lines[4].replace(",a3,", ',"two\nlines, ""quoted""",')
    lines[9:9] = ['# moved, 5" to the left', "#again"]
    typed = "\n".join(["# Apiary, 2026", *lines, "# the end", ""])
    path.write_text(typed)
    path.chmod(0o600)
    assert add_to_log(path, diary.frame("Ash", "b").vstack(diary.frame())) == 24
    added = [line for line in path.read_text().splitlines(True) if ",Ash," in line]
    assert path.read_text().replace("".join(added), "") == typed
    assert path.stat().st_mode & 0o777 == 0o600


def test_notes_on_two_copies_of_a_row_both_stay(tmp_path):
    path = Diary().days(1).write(tmp_path / "log.csv")
    header, first, *_ = rows_of(path)
    save(path, [[*header, "note"], [*first, "eggs"], [*header, "note"], [*first, "=cells"]])
    add_to_log(path, Diary().days(1).frame())
    assert [row["note"] for row in rows_in(path)[:2]] == ["eggs / =cells", ""]


def test_a_code_page_keeps_its_bytes_and_takes_no_name_on_a_guess(tmp_path):
    diary = Diary().days(1)
    path = diary.write(tmp_path / "log.csv", "Łąka")
    before = path.read_text("utf-8-sig").encode("cp1250")
    path.write_bytes(before)
    with pytest.raises(InputError, match=r"'Łąka'.*CSV UTF-8"):
        add_to_log(path, Diary().days(2).frame("Łąka"))
    assert path.read_bytes() == before
    add_to_log(path, diary.frame("Ash", "b"))
    assert {row[0] for row in csv.reader(path.read_text("cp1250").splitlines()[1:])} == {
        "Łąka",
        "Ash",
    }


def test_a_read_only_log_is_read_and_not_replaced(tmp_path):
    path = Diary().days(1).write(tmp_path / "log.csv")
    path.chmod(0o444)
    with pytest.raises(InputError, match="read-only"):
        add_to_log(path, Diary().days(2).frame())
    assert len(read_log(path)) == 24


@pytest.mark.parametrize(
    ("ending", "said"), [(',"open', "row 6: .*not closed"), (",one,two", "row 6 has .* cells")]
)
def test_a_row_that_cannot_be_split_is_named(tmp_path, ending, said, any_block_size):
    path = Diary().days(1).write(tmp_path / "log.csv")
    lines = path.read_text().splitlines()
    lines[0] += ",note"
    lines[5] += ending
    path.write_text("\n".join(lines))
    with pytest.raises(InputError, match=said):
        read_log(path)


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
        ("wingbeats", "1 2 3", "23 whole numbers"),
    ],
)
def test_a_bad_cell_is_named_and_the_file_left_alone(tmp_path, column, cell, said):
    path = Diary().days(1).write(tmp_path / "log.csv")
    rows = rows_of(path)
    rows[3][rows[0].index(column)] = cell
    save(path, rows)
    before = path.read_bytes()
    with pytest.raises(InputError, match=f"row 4: {column} .*{said}"):
        add_to_log(path, Diary().days(2).frame())
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("content", "said"),
    [("name,age\nAnn,3\n", "not a log"), ("time_utc,worker_s,drone_s,other_s\n", "no column hive")],
)
def test_a_file_that_cannot_take_records_is_refused(tmp_path, content, said):
    path = tmp_path / "mine.csv"
    path.write_text(content)
    for job in (LogFile, lambda path: add_to_log(path, Diary().frame())):
        with pytest.raises(InputError, match=said):
            job(path)
    assert path.read_text() == content
