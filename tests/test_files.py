import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from hivetone.errors import InputError
from hivetone.files import check_folder, check_output, replacing, write_output
from hivetone.tables import append_rows, read_table

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs modes, links and signals")


def anything(head):
    return True


@posix
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o640])
def test_a_replaced_file_keeps_its_mode_and_is_private_meanwhile(tmp_path, mode):
    path = tmp_path / "a.csv"
    path.touch()
    path.chmod(mode)
    with replacing(path) as scratch:
        scratch.write_bytes(b"new")
        assert stat.S_IMODE(scratch.stat().st_mode) == 0o600
    assert (stat.S_IMODE(path.stat().st_mode), path.read_bytes()) == (mode, b"new")
    assert list(tmp_path.iterdir()) == [path]


def test_a_read_only_file_is_kept(tmp_path):
    path = tmp_path / "a.csv"
    path.write_bytes(b"old")
    path.chmod(0o444)
    with pytest.raises(InputError, match="read-only"):
        write_output(path, "new", anything)
    assert path.read_bytes() == b"old"


@posix
def test_links_in_a_circle_and_pipes_are_refused(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    os.mkfifo(tmp_path / "pipe")
    for name, message in (("loop", "circle"), ("loop/a.csv", "circle"), ("pipe", "exists")):
        with pytest.raises(InputError, match=message):
            check_output(tmp_path / name, anything)


def test_a_folder_that_takes_no_files_is_found_before_the_work(tmp_path, monkeypatch):
    def refuse(**options):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr("tempfile.TemporaryFile", refuse)
    with pytest.raises(InputError, match="Nothing can be written"):
        check_output(tmp_path / "a.csv", anything)
    with pytest.raises(InputError, match="Nothing can be written"):
        check_folder(tmp_path / "new" / "deeper")


def test_the_next_run_clears_what_a_killed_one_left(tmp_path):
    path = tmp_path / "a.csv"
    code = (
        "import os, pathlib, sys; from hivetone.files import replacing\n"
        "with replacing(pathlib.Path(sys.argv[1])): os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", code, path], check=True)
    assert list(tmp_path.iterdir())
    write_output(path, "new", anything)
    assert list(tmp_path.iterdir()) == [path]


def test_rows_from_several_processes_and_threads_all_arrive(tmp_path):
    path = tmp_path / "a.csv"
    code = (
        "import pathlib, sys; from hivetone.tables import append_rows\n"
        "for n in range(25): append_rows(pathlib.Path(sys.argv[1]), [{'n': n}], ['n'])"
    )
    processes = [subprocess.Popen([sys.executable, "-c", code, path]) for _ in range(3)]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda n: append_rows(path, [{"n": n % 25}], ["n"]), range(75)))
    assert [process.wait() for process in processes] == [0] * 3
    assert sorted(int(row.cells["n"]) for row in read_table(path, ["n"]).rows) == sorted(
        list(range(25)) * 6
    )
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_row_is_added_in_the_files_own_form(tmp_path, encoding):
    path = tmp_path / "a.csv"
    text = "My title\r\nSize;;Name;Note\r\n1,5;x;Łąka;mine"
    path.write_bytes(text.encode(encoding))
    append_rows(path, [{"name": "=b", "size": 2}], ["name", "size"])
    assert path.read_bytes().decode(encoding) == text + "\r\n2;;'=b;\r\n"


def test_nothing_is_added_to_text_whose_encoding_is_a_guess(tmp_path):
    path = tmp_path / "a.csv"
    path.write_bytes(before := "name\nŁąka\n".encode("cp1250"))
    with pytest.raises(InputError, match="CSV UTF-8"):
        append_rows(path, [{"name": "Łąka"}], ["name"])
    assert path.read_bytes() == before
