"""What the app refuses, and how it words errors."""

import http.client
import signal
import subprocess
import sys

import pytest

from hivetone.app.wording import in_app_words
from hivetone.device.calibrating import RETRAINING
from tests.support.recordings import record

ENTRY = {"hive": "Orchard", "event": "swarm"}


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.test"},
        {"Host": "127.0.0.1.other.test"},
        {"Origin": "http://other.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Referer": "http://other.test/"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_hosts_and_sites_are_refused(app, web, headers):
    for root in (app.url, f"{app.url}/try"):
        for reply in (
            web.get(f"{root}/", headers=headers),
            web.post(f"{root}/diary", ENTRY, headers=headers),
        ):
            assert reply.status_code in (400, 403)
            assert "bees" not in reply.text
    assert list(app.folder.iterdir()) == []


def test_its_own_pages_are_served(app, web):
    own = {"Origin": app.url, "Referer": f"{app.url}/", "Sec-Fetch-Site": "same-origin"}
    assert web.post(f"{app.url}/diary", ENTRY, headers=own).ok
    assert "Orchard,swarm" in (app.folder / "diary.csv").read_text("utf-8")


@pytest.mark.parametrize(
    "path",
    [
        "/teach/media/../../outside.wav",
        "/teach/media/%2e%2e%2f%2e%2e%2foutside.wav",
        "/teach/media/link.wav",
        "/teach/media/a%00.wav",
        "/teach/videos/link.wav",
        "/new/wiring?board={outside}",
    ],
)
def test_nothing_outside_the_folder_is_read(app, tmp_path, path):
    outside = record(tmp_path / "outside.wav")
    (app.folder / "recordings").mkdir()
    (app.folder / "recordings/link.wav").symlink_to(outside)
    connection = http.client.HTTPConnection(app.url.removeprefix("http://"))
    connection.request("GET", path.format(outside=outside))
    reply = connection.getresponse()
    assert reply.status in (400, 404) and b"RIFF" not in reply.read()
    connection.close()


def test_only_a_listed_port_is_opened(app, web):
    reply = web.post(f"{app.url}/sensors/read", {"port": "loop://"})
    assert reply.status_code == 400 and "not plugged in" in reply.text


def test_an_upload_stays_in_its_folder_and_replaces_nothing(app, web, tmp_path):
    first, second = (record(tmp_path / f"{seed}.wav", seed=seed).read_bytes() for seed in (1, 2))
    for content in (first, second, first):
        assert web.post(f"{app.url}/teach/videos", files={"file": ("../../a.wav", content)}).ok
    kept = {path.name: path.read_bytes() for path in (app.folder / "recordings").iterdir()}
    assert kept == {"a.wav": first, "a (2).wav": second}


@pytest.mark.parametrize("name", ["notes.mp4", "taps.csv", "page.html", ".."])
def test_an_upload_that_holds_no_sound_is_not_kept(app, web, name):
    reply = web.post(f"{app.url}/teach/videos", files={"file": (name, b"file,label\n")})
    assert reply.status_code == 400
    assert list((app.folder / "recordings").iterdir()) == []


def test_uploads_and_forms_have_limits(app, web, monkeypatch):
    monkeypatch.setattr("hivetone.app.screens.teach.MAX_VIDEO_BYTES", 1 << 20)
    large = bytes(2 << 20)
    for reply in (
        web.post(f"{app.url}/teach/videos", files={"file": ("a.wav", large)}),
        web.post(f"{app.url}/diary", ENTRY | {"note": large}),
    ):
        assert reply.status_code == 413 and "limit of 1 MB" in reply.text


def test_messages_name_screens_and_no_commands():
    said = "It is old. Run `hivetone generate` and `hivetone flash`; give a port (`port`)."
    assert in_app_words(said) == "It is old. Use “New sensor”; give a port."
    said = "Train a better one, or force the use of this one (`force`)."
    assert in_app_words(said) == "Train a better one."
    assert in_app_words(RETRAINING) == "Teach it this hive under “Teach”, and calibrate again."


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
def test_the_command_prints_its_address_and_ends_on_a_signal(tmp_path, web):
    unplugged = "from serial.tools import list_ports; list_ports.comports = list"
    code = f"{unplugged}; from hivetone.cli import main; main()"
    command = [sys.executable, "-c", code, "app", tmp_path / "new", "--no-browser"]
    with subprocess.Popen(command, stdout=-1, stderr=-1, text=True) as process:
        try:
            url = process.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:") and "No hives yet" in web.get(url).text
        finally:
            process.send_signal(signal.SIGTERM)
        assert "Traceback" not in process.communicate(timeout=60)[1]
