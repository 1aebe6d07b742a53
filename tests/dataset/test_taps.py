import pytest

from hivetone.dataset.labels import load_labelled
from hivetone.dataset.taps import Tap, add_tap, read_taps, remove_tap
from hivetone.errors import InputError
from tests.support.recordings import record


def test_added_taps_read_back_after_the_folder_has_moved(tmp_path):
    path = record(tmp_path / "own" / "day" / "=a;b.wav", 5)
    for tap_s in (4.256, 1, 1):
        add_tap(tmp_path / "own" / "taps.csv", path, tap_s)
    moved = (tmp_path / "own").rename(tmp_path / "moved")
    path = moved / "day" / path.name
    assert read_taps(moved / "taps.csv") == [Tap(path, "drone", 1), Tap(path, "drone", 4.26)]


def test_a_table_from_a_spreadsheet_finds_its_files_in_the_data(tmp_path):
    path = record(tmp_path / "day" / "a.wav", 5)
    table = tmp_path / "taps.csv"
    table.write_bytes(b"Taps\nTap (s);File;Label\n5,5;A.WAV;Drones\n0:00:02;a;unsure\n;;\n")
    assert read_taps(table, tmp_path / "day") == [Tap(path, "drone", 5.5)]


@pytest.mark.parametrize("name", ["a.wav", "day/noon/a.wav", "Day\\noon\\A.WAV"])
def test_a_table_that_was_moved_finds_the_one_recording_whose_path_ends_so(tmp_path, name):
    day = tmp_path / "bees" / "day"
    path, table = record(day / "noon" / "a.wav"), tmp_path / "taps.csv"
    record(day / "noon" / "ba.wav")
    table.write_text(f"file,label,tap_s\n{name},drone,1\n", encoding="utf-8")
    assert read_taps(table, day) == [Tap(path, "drone", 1)]
    record(tmp_path / "other" / "bees" / "day" / "noon" / "a.wav")
    with pytest.raises(InputError, match="row 2"):
        read_taps(table, [day, tmp_path / "other"])


def test_taking_a_tap_back_leaves_every_other_byte(tmp_path):
    path, table = record(tmp_path / "a.wav", 5), tmp_path / "taps.csv"
    record(tmp_path / "b.wav", 5)
    before = "\ufeffMay\r\nfile;label;tap_s;note\r\nb.wav;drone;2,5;\r\n\r\n"
    after = "a.wav;drone;3;ü"
    table.write_bytes(f'{before}a.wav;drone;2,5;"two\nlines"\r\n{after}'.encode())
    remove_tap(table, path, 2.5)
    assert table.read_bytes().decode() == before + after


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a.wav,drone,60", "row 2 is at 60 s, and a.wav lasts 5 s"),
        ("a.wav,drone,-1", "row 2 is at -1 s"),
        ("a.wav,drone,", "row 2.*a number is needed"),
        ("a.wav,drone,0:03", "row 2.*could be minutes and seconds.*0:00:03"),
        ("a.wav,hornet,1", "row 2.*'hornet' is none of"),
        ("b.wav,drone,1", "row 2: there is no file"),
    ],
)
def test_a_wrong_tap_is_named(tmp_path, row, message):
    record(tmp_path / "a.wav", 5)
    (tmp_path / "taps.csv").write_text(f"file,label,tap_s\n{row}\n", encoding="utf-8")
    with pytest.raises(InputError, match=message):
        read_taps(tmp_path / "taps.csv")


def test_taps_never_label_whole_files(tmp_path):
    add_tap(tmp_path / "taps.csv", record(tmp_path / "a.wav"), 1)
    assert not load_labelled([tmp_path], allow_none=True).missed_labels()
    with pytest.raises(InputError, match="holds taps"):
        load_labelled([tmp_path / "taps.csv"])
