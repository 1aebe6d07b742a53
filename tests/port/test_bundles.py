"""`build --bundle` and `flash FILE`, against doubles of `pio` and esptool."""

import json
import random
import shutil
import zipfile

import pytest

from hivetone.device.bundles import read_bundle
from hivetone.errors import InputError
from hivetone.simulator.server import simulate
from tests.support.commands import run, run_json
from tests.support.flashing import install_pio
from tests.support.models import random_model
from tests.support.projects import make_project


@pytest.fixture(autouse=True)
def pio(tmp_path, monkeypatch):
    return install_pio(tmp_path, monkeypatch)


@pytest.fixture
def bundle(tmp_path, pio):
    project = make_project(tmp_path, random_model())
    assert run_json("build", project, "--bundle", tmp_path / "club.zip")["bundle"]
    return tmp_path / "club.zip"


def members(bundle):
    with zipfile.ZipFile(bundle) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def repack(bundle, files):
    with zipfile.ZipFile(bundle, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)


def test_a_bundle_is_flashed_without_platformio_however_it_arrives(bundle, pio, tmp_path):
    files = members(bundle)
    shutil.unpack_archive(bundle, tmp_path / "unpacked")
    repack(tmp_path / "again.zip", {f"club/{name}": content for name, content in files.items()})
    with simulate(tmp_path / "sensor") as sensor:
        for source in (bundle, tmp_path / "unpacked", tmp_path / "again.zip"):
            result = run("flash", source, "--port", sensor.url)
            assert "for the XIAO ESP32C3 with the SPH0645" in result.stderr
    assert pio.calls() == ["build", *[sensor.url] * 3]
    assert pio.flash()[0x10000:].startswith(files["firmware.bin"])


def test_the_manifest_is_one_that_esp_web_tools_follows_without_erasing_the_log(bundle):
    files = members(bundle)
    manifest = json.loads(files["manifest.json"])
    assert manifest["new_install_prompt_erase"] is True
    [build] = manifest["builds"]
    assert build["chipFamily"] == "ESP32-C3"
    spans = [(part["offset"], part["offset"] + len(files[part["path"]])) for part in build["parts"]]
    assert [start for start, _ in spans] == [0, 0x8000, 0x10000, 0x320000]
    assert all(end <= 0x210000 or (start >= 0x320000 and end <= 0x350000) for start, end in spans)


def test_a_bundle_replaces_only_a_bundle_and_is_the_same_each_time(bundle, pio, tmp_path):
    first = bundle.read_bytes()
    run("build", tmp_path / "sensor", "--bundle", bundle)
    assert bundle.read_bytes() == first
    repack(bundle, {"photos.jpg": b"bees"})
    assert "exists" in run("build", tmp_path / "sensor", "--bundle", bundle, status=2).stderr
    assert pio.calls() == ["build", "build"]


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("manifest.json", b"65536", b"2228224", "could erase the log"),
        ("manifest.json", b'"path": "firmware.bin"', b'"path": "../a.bin"', "other places"),
        ("manifest.json", b'"esp32c3"', b'"--erase-all"', "chip"),
        ("manifest.json", b'"board": "', b'"board": "\\u001b[2J', "board"),
        ("manifest.json", b'"version": 1', b'"version": 2', "upgrade"),
        ("manifest.json", b'"protocol": ', b'"protocol": 9', "same version"),
        ("manifest.json", b'"hivetone":', b'"other":', "did not make"),
        pytest.param("manifest.json", b"{", b"[" * 50_000, "not a usable", id="deep"),
        ("firmware.bin", b"hvt", b"xyz", "not those"),
        pytest.param("firmware.bin", b"hvt", bytes(3 << 20), "2,097,152 bytes", id="into the log"),
        ("partitions.bin", b"partitions", b"", "1 to 4,096 bytes"),
    ],
)
def test_an_altered_bundle_is_refused_before_any_board_is_touched(
    bundle, pio, name, old, new, cause
):
    files = members(bundle)
    repack(bundle, files | {name: files[name].replace(old, new, 1)})
    assert cause in run("flash", bundle, "--port", "a", status=2).stderr
    assert pio.calls() == ["build"]


def test_damage_anywhere_gives_a_message_or_the_same_firmware(bundle):
    whole, images, rng = bundle.read_bytes(), read_bundle(bundle).images, random.Random(0)
    refused = 0
    for at in range(0, len(whole), 3):
        flipped = whole[:at] + bytes([whole[at] ^ 1 << rng.randrange(8)]) + whole[at + 1 :]
        bundle.write_bytes(whole[:at] if at % 30 == 0 else flipped)
        try:
            assert read_bundle(bundle).images == images
        except InputError:
            refused += 1
    assert refused > 300
