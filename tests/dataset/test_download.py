import hashlib
import io
import json
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import unquote

import numpy as np
import pytest
import soundfile

from hivetone.audio import unpacking
from hivetone.dataset.published import download
from hivetone.progress import Progress
from tests.support.commands import run, run_json

RECORD = "/api/records/10359686"


def wav():
    content = io.BytesIO()
    soundfile.write(content, np.zeros(8000), 8000, format="WAV")
    return content.getvalue()


def zipped(*names):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, wav())
    return content.getvalue()


def tarred(*names, kind=tarfile.REGTYPE):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name in names:
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = kind, ".."
            entry.size = len(wav()) if entry.isfile() else 0
            archive.addfile(entry, io.BytesIO(wav()))
    return content.getvalue()


class Zenodo(BaseHTTPRequestHandler):
    """Answers in the shape of Zenodo's records API, with the faults that a test queues."""

    def do_GET(self):
        site = self.server
        site.asked.append((self.path, self.headers["User-Agent"]))
        if self.path == RECORD:
            body, faults = json.dumps(self.record()).encode(), site.record_faults
        else:
            body, faults = site.files[unquote(self.path.split("/")[-2])], site.file_faults
        fault = faults.pop(0) if faults else None
        if isinstance(fault, int):
            return self.send_error(fault)
        if fault == "garbled":
            body = b"<html>" + body[6:]
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)

    def record(self):
        return {
            "id": 10359686,
            "doi": "10.5281/zenodo.10359686",
            "metadata": {
                "title": "Test clips",
                "publication_date": "2023-12-11",
                "access_right": "open",
                "creators": [{"name": "First creator", "affiliation": None}, {"name": "Second"}],
                "license": {"id": "cc-by-4.0"},
            },
            "files": [
                {
                    "key": key,
                    "size": len(content),
                    "checksum": f"md5:{hashlib.md5(content).hexdigest()}",
                    "links": {"self": f"{self.server.url}{RECORD}/files/{key}/content"},
                }
                for key, content in self.server.files.items()
            ],
        }

    def log_message(self, *arguments):
        pass


@pytest.fixture
def site(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Zenodo) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.files = {"all clips.zip": zipped("a/bee_1.wav", "a/bee_2.wav", "a/drone_1.wav")}
        server.asked, server.record_faults, server.file_faults = [], [], []
        monkeypatch.setenv("HIVETONE_ZENODO_URL", server.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("pooch.core.time.sleep", lambda seconds: None)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def get(site, folder, status=0):
    return run("download", folder, "--server", site.url, status=status).output


def audio_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.wav"))


def test_the_record_is_unpacked_labelled_and_credited(site, tmp_path):
    output = get(site, tmp_path / "new" / "data")
    credit = (tmp_path / "new/data/ZENODO-CREDIT.txt").read_text(encoding="utf-8")
    for text in (output, credit):
        assert "First creator; Second (2023). Test clips." in text
        assert "Licence: cc-by-4.0" in text
    assert "2 worker, 1 drone" in output
    assert (tmp_path / "new/data/all clips/a/drone_1.wav").read_bytes() == wav()
    assert not list(tmp_path.rglob("*.zip"))
    assert all(agent.startswith("hivetone/") for _, agent in site.asked)


def test_progress_reaches_the_size_of_the_file(site, tmp_path):
    updates = []

    class Listener(Progress):
        def update(self, step, done=0, total=None):
            updates.append((step.split()[0], done, total))

    download(tmp_path, server=site.url, progress=Listener())
    size = len(site.files["all clips.zip"])
    assert ("Downloading", size, size) in updates


def test_a_second_run_fetches_nothing_and_keeps_the_users_changes(site, tmp_path):
    site.files["drone_9.wav"] = wav()
    get(site, tmp_path)
    (tmp_path / "all clips/a/bee_1.wav").write_bytes(b"trimmed")
    site.asked.clear()
    assert run_json("download", tmp_path, "--server", site.url)["fetched"] == []
    assert [path for path, _ in site.asked] == [RECORD]
    assert (tmp_path / "all clips/a/bee_1.wav").read_bytes() == b"trimmed"


def test_an_archive_named_for_a_class_labels_its_files(site, tmp_path):
    site.files = {"bees.zip": zipped("1.wav", "sub\\2.wav"), "Drones.tar.gz": tarred("./1.wav")}
    assert "2 worker, 1 drone" in get(site, tmp_path)
    assert audio_in(tmp_path) == ["Drones/1.wav", "bees/1.wav", "bees/sub/2.wav"]


def test_what_cannot_be_labelled_or_unpacked_is_listed(site, tmp_path):
    site.files = {"set.zip": zipped("beehive3.wav", "inner.zip"), "more.rar": b"Rar!"}
    result = run_json("download", tmp_path, "--server", site.url, status=1)
    assert result["unlabelled"] == [str(tmp_path / "set" / "beehive3.wav")]
    assert result["still_packed"] == [str(tmp_path / "more.rar"), str(tmp_path / "set/inner.zip")]
    assert "beehive3.wav" in get(site, tmp_path, status=1)


def test_a_broken_transfer_is_tried_again(site, tmp_path):
    site.file_faults = ["cut", "garbled"]
    assert "2 worker, 1 drone" in get(site, tmp_path)


@pytest.mark.parametrize(
    ("fault", "message"),
    [("garbled", "did not match its checksum"), ("cut", "connection failed"), (503, "503")],
)
def test_a_file_that_never_arrives_whole_leaves_nothing(site, tmp_path, fault, message):
    site.file_faults = [fault] * 3
    assert message in get(site, tmp_path, status=1)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("fault", "message"),
    [(404, "404"), (429, "in a few minutes"), ("garbled", "did not answer with a Zenodo record")],
)
def test_a_refused_or_strange_record_is_explained(site, tmp_path, fault, message):
    site.record_faults = [fault]
    assert message in get(site, tmp_path / "data", status=1)
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize(
    ("name", "content", "status"),
    [
        ("a.zip", lambda top: zipped("bee_1.wav", "../../../../drone_2.wav"), 0),
        ("a.zip", lambda top: zipped("bee_1.wav", "..\\..\\..\\..\\drone_2.wav"), 0),
        ("a.zip", lambda top: b"not an archive", 1),
        ("a.tgz", lambda top: tarred("bee_1.wav", str(top / "drone_2.wav")), 0),
        ("a.tgz", lambda top: tarred("bee_1.wav", "../../../../drone_2.wav"), 1),
        ("a.tgz", lambda top: tarred("link", kind=tarfile.SYMTYPE), 1),
    ],
)
def test_nothing_of_an_archive_lands_outside_its_folder(site, tmp_path, name, content, status):
    site.files = {name: content(tmp_path)}
    get(site, tmp_path / "data", status)
    assert [path.startswith("data/a/") for path in audio_in(tmp_path)] == [True] * 2 * (not status)
    assert not any(path.is_symlink() for path in tmp_path.rglob("*"))


def test_a_file_name_cannot_leave_the_folder(site, tmp_path):
    site.files = {"../bee_1.wav": wav()}
    assert "not a plain file name" in get(site, tmp_path / "data", status=1)
    assert not list(tmp_path.iterdir())


def test_an_archive_past_the_limit_is_refused_and_not_fetched_twice(site, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(unpacking, "MAX_BYTES", 20_000)
        assert "it holds over" in get(site, tmp_path, status=1)
    assert not audio_in(tmp_path)
    site.asked.clear()
    assert "2 worker, 1 drone" in get(site, tmp_path)
    assert len(site.asked) == 1


@pytest.mark.parametrize("name", ["all clips", "notes.txt", "ZENODO-CREDIT.txt"])
def test_nothing_of_the_users_is_replaced(site, tmp_path, name):
    site.files["notes.txt"] = b"theirs"
    (tmp_path / name).write_bytes(b"mine")
    assert "exists" in get(site, tmp_path, status=2)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"mine"]


def test_what_a_killed_run_left_is_cleared(site, tmp_path):
    (tmp_path / ".hivetone-download" / "tmp123").mkdir(parents=True)
    (tmp_path / ".hivetone-download" / "tmp456").touch()
    get(site, tmp_path)
    assert not list(tmp_path.glob(".*"))
