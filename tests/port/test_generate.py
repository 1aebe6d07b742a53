import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import hivetone
from hivetone.codegen import project as project_module
from hivetone.codegen.flags import CORE_GCC_FLAGS
from hivetone.codegen.folder import fingerprint
from hivetone.codegen.source_hash import source_hash
from hivetone.hardware.profiles import board_names, load_board
from hivetone.model.file import load_model, save_model
from tests.support.commands import run, run_json
from tests.support.models import random_model

RELEASED = Path(__file__).parents[1] / "released/data"


@pytest.fixture(autouse=True)
def models(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_model(random_model(), Path("a.json"))
    save_model(random_model(seed=1), Path("b.json"))


def generate(*options, model="a.json", output="sensor"):
    return run_json("generate", model, "-o", output, *options)


def refusal(*options, model="a.json", output="sensor"):
    return run("generate", model, "-o", output, *options, status=2).stderr


def tree(folder="sensor"):
    paths = Path(folder).rglob("*")
    return {p.relative_to(folder).as_posix(): p.is_file() and p.read_bytes() for p in paths}


def text(name):
    return Path("sensor", name).read_text("utf-8")


def test_a_project_holds_its_model_and_builds_every_source_with_the_tuned_flags():
    result = generate()
    assert load_model(Path("sensor/model.json")).id == result["model_id"]
    listed = set(re.findall(r'"([\w/]+\.c)"', text("src/CMakeLists.txt")))
    assert listed == {name for name in tree("sensor/src") if name.endswith(".c")} - {"user/user.c"}
    assert {"esp32/hvt_main.c", "core/app/hvt_sensor.c"} <= listed
    assert f"PRIVATE {' '.join(CORE_GCC_FLAGS)})" in text("src/CMakeLists.txt")


def test_the_same_model_gives_the_same_bytes_in_any_process_and_after_any_other():
    generate("--board", "xiao-esp32s3-sense", model="b.json")
    generate("--board", "xiao-esp32c3")
    command = [sys.executable, "-m", "hivetone", "generate", "a.json", "-o", "new/other"]
    subprocess.run(command, check=True, capture_output=True)
    assert tree() == tree("new/other")


def test_a_rerun_writes_only_what_changed_and_keeps_the_users_files():
    generate()
    assert generate()["written"] == []
    Path("sensor/src/core/notes.txt").write_text("mine", "utf-8")
    result = generate(model="b.json")
    assert "model.json" in result["written"]
    assert not [name for name in result["written"] if name.startswith(("src/core", "src/esp32"))]
    assert (text("src/core/notes.txt"), result["set_aside"]) == ("mine", {})


def test_every_edit_is_set_aside_and_reported():
    generate()
    original = text("platformio.ini")
    for number in (1, 2):
        Path("sensor/platformio.ini").write_text(f"edit {number}", "utf-8")
        assert "your-edits" in run("generate", "a.json", "-o", "sensor").stderr
    assert text("platformio.ini") == original
    assert [text(f"your-edits/{n}/platformio.ini") for n in (1, 2)] == ["edit 1", "edit 2"]


def test_the_users_places_are_started_once_and_never_touched_again():
    generate()
    Path("sensor/src/user/user.c").rename("sensor/src/user/mine.c")
    Path("sensor/sdkconfig.local").write_bytes(b"CONFIG_MINE=y")
    before = tree("sensor/src/user")
    assert generate("--board", "xiao-esp32s3", model="b.json")["set_aside"] == {}
    assert (tree("sensor/src/user"), text("sdkconfig.local")) == (before, "CONFIG_MINE=y")
    assert "src/user" not in text("hivetone.json")


def test_a_project_of_the_first_release_is_brought_up_to_date():
    released = json.loads((RELEASED / "hivetone.json").read_bytes())
    # Its sources are not kept, so files that match their fingerprints stand in for them.
    released["files"] = dict.fromkeys(released["files"], fingerprint(b"old"))
    for name in released["files"]:
        Path("sensor", name).parent.mkdir(parents=True, exist_ok=True)
        Path("sensor", name).write_bytes(b"old")
    Path("sensor/hivetone.json").write_text(json.dumps(released), "utf-8")
    assert generate(model=RELEASED / "field.json")["set_aside"] == {}
    options = "--board xiao-esp32s3 --mic inmp441 --pin led=none --battery-sense --uplink mqtt"
    generate(*options.split(), model=RELEASED / "field.json", output="fresh")
    assert tree() == tree("fresh")


def test_the_source_hash_follows_sources_and_settings_but_not_the_model_or_line_ends():
    generate()
    hashes = [source_hash(Path("sensor"))]
    generate(model="b.json")
    main = Path("sensor/src/esp32/hvt_main.c")
    main.write_bytes(main.read_bytes().replace(b"\n", b"\r\n"))
    Path("sensor/src/user/notes.txt").write_bytes(b"notes")
    assert source_hash(Path("sensor")) == hashes[0]
    for name in ("src/user/more.cpp", "src/core/board.h", "sdkconfig.local"):
        Path("sensor", name).write_bytes(b"changed")
        hashes.append(source_hash(Path("sensor")))
    assert len(set(hashes)) == 4


def test_the_function_takes_text_and_its_result_gives_the_commands_json():
    hivetone.generate("a.json", "sensor")
    printed = generate()
    assert hivetone.generate("a.json", "sensor").to_json() == printed


def test_without_a_model_a_new_project_gets_the_starter_and_an_old_one_keeps_its_own():
    result = run("generate", "-o", "new", "--json")
    assert json.loads(result.stdout)["model_id"] == load_model("starter").id
    for said in (result.stderr, Path("new/README.md").read_text("utf-8")):
        assert "No real drone" in said and "`hivetone evaluate starter`" in said
    own = generate()["model_id"]
    assert run_json("generate", "-o", "sensor", "--uplink", "bthome")["model_id"] == own
    assert generate(model="starter")["model_id"] == load_model("starter").id


def test_a_model_no_better_than_chance_needs_force():
    chance = {"held_out": {"balanced_accuracy": {"value": 0.5}}}
    save_model(random_model().model_copy(update={"training": chance}), Path("a.json"))
    assert "--force" in refusal()
    assert not Path("sensor").exists()
    assert "model.json" in generate("--force")["written"]


def test_a_microphone_stays_with_the_project_only_where_it_can():
    boards = ("xiao-esp32c6", "firebeetle-esp32", "xiao-esp32s3-sense", "xiao-esp32s3")
    mics = [generate("--board", board)["mic"] for board in boards]
    assert mics == ["SPH0645", "INMP441", "MSM261D", "SPH0645"]


@pytest.mark.parametrize(
    ("board", "mic", "cause"),
    [
        ("esp32-devkitc", "sph0645", "misread its bits"),
        ("xiao-esp32c3", "mp34dt05", "cannot decode a PDM"),
        ("xiao-esp32c6", "mp34dt05", "cannot decode a PDM"),
        ("xiao-esp32s3-sense", "inmp441", "microphone of its own"),
    ],
)
def test_a_microphone_that_does_not_suit_the_chip_is_refused(board, mic, cause):
    assert cause in refusal("--board", board, "--mic", mic)


def test_the_sense_needs_no_wire_and_a_pdm_breakout_no_word_clock():
    sense = generate("--board", "xiao-esp32s3-sense")
    assert not [wire for wire in sense["wiring"] if "microphone" in wire["start"]]
    assert "ws" not in generate("--board", "xiao-esp32s3", "--mic", "mp34dt05")["pins"]


@pytest.mark.parametrize(
    ("board", "level"),
    # The lowest above 2.7 V in each chip's Kconfig.power.
    [("xiao-esp32c3", 5), ("xiao-esp32c6", 5), ("xiao-esp32s3", 4), ("firebeetle-esp32", 6)],
)
def test_a_brown_out_comes_before_the_flash_runs_short(board, level):
    generate("--board", board)
    assert f"CONFIG_ESP_BROWNOUT_DET_LVL_SEL_{level}=y" in text("sdkconfig.defaults").split()


def test_line_ends_that_git_changed_are_no_edit():
    generate()
    readme = Path("sensor/README.md")
    readme.write_bytes(readme.read_bytes().replace(b"\n", b"\r\n"))
    assert generate(model="b.json")["set_aside"] == {}


def test_files_of_another_release_go_unless_edited_and_new_ones_displace_nothing(monkeypatch):
    current = project_module.project_files

    def older(*arguments):
        files = current(*arguments) | {"src/old/a.c": b"a", "src/core/b.c": b"b"}
        del files["partitions.csv"]
        return files

    with monkeypatch.context() as patch:
        patch.setattr(project_module, "project_files", older)
        generate()
    Path("sensor/src/core/b.c").write_bytes(b"edited")
    Path("sensor/partitions.csv").write_bytes(b"mine")
    assert generate()["removed"] == ["src/core/b.c", "src/old/a.c"]
    assert not {"src/old", "src/core/b.c"} & set(tree())
    assert text("your-edits/1/src/core/b.c") == "edited"
    assert text("your-edits/1/partitions.csv") == "mine"


def test_board_microphone_and_pins_are_remembered_until_given_again():
    generate("--board", "XIAO_ESP32S3", "--mic", "INMP441", "--pin", "sd=D8", "--battery-sense")
    result = generate("--pin", "BCLK=gpio8", model="b.json")
    assert (result["board"], result["mic"]) == ("XIAO ESP32S3", "INMP441")
    assert result["pins"] == {"sck": 8, "ws": 5, "sd": 7, "power": 2, "battery": 1, "led": 21}
    assert generate("--board", "xiao-esp32s3")["pins"] == result["pins"]
    assert "battery" not in generate("--no-battery-sense")["pins"]
    assert (
        "no longer apply"
        in run("generate", "a.json", "-o", "sensor", "--board", "xiao-esp32c3").stderr
    )
    assert generate()["pins"] == {"sck": 6, "ws": 7, "sd": 10, "power": 5}


def test_an_own_profile_travels_with_the_project():
    Path("mine.toml").write_bytes(load_board().content.replace(b"XIAO ESP32C3", b"Mine"))
    generate("--board", "mine.toml")
    Path("mine.toml").unlink()
    Path("sensor").rename("moved")
    assert generate(output="moved")["board"] == "Mine"


def test_new_settings_are_not_overridden_by_an_earlier_builds_sdkconfig():
    Path("uart.toml").write_bytes(load_board().content.replace(b'"usb"', b'"uart"'))
    generate()
    first = json.loads(text("hivetone.json"))["environment"]
    Path(f"sensor/sdkconfig.{first}").write_bytes(b"from menuconfig")
    generate(model="b.json")
    assert f"[env:{first}]" in text("platformio.ini")
    result = run("generate", "a.json", "-o", "sensor", "--board", "uart.toml")
    assert first not in text("platformio.ini")
    assert "no longer used" in result.stderr
    assert text(f"sdkconfig.{first}") == "from menuconfig"


@pytest.mark.parametrize("name", ["platformio.ini", "hivetone.json", ".hidden"])
def test_a_foreign_folder_is_refused_untouched(name):
    Path("sensor").mkdir()
    Path("sensor", name).write_bytes(b"{}")
    assert "not a project that" in refusal()
    assert tree() == {name: b"{}"}


def test_an_empty_folder_is_used_and_a_file_is_not():
    Path("sensor").mkdir()
    Path("sensor/.DS_Store").touch()
    assert "model.json" in generate()["written"]
    assert "is a file" in refusal(output="b.json")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"README.md"', '"../b.json"', "is damaged"),
        ('"README.md"', '"/b.json"', "is damaged"),
        ('"files": {', '"files": [', "is damaged"),
        ('"version": 1', '"version": 2', "Upgrade hivetone"),
    ],
)
def test_a_manifest_that_cannot_be_trusted_changes_nothing(old, new, message):
    generate()
    Path("sensor/hivetone.json").write_text(text("hivetone.json").replace(old, new), "utf-8")
    before = tree(".")
    assert message in refusal(model="b.json")
    assert tree(".") == before


@pytest.mark.parametrize("exists", [False, True])
def test_a_failure_at_any_rename_leaves_all_as_it_was(monkeypatch, exists):
    def few_files(model, _):
        names = ("sdkconfig.defaults", "src/a.c", f"src/{model.id}/b.c")
        return dict.fromkeys(names, model.id.encode())

    monkeypatch.setattr(project_module, "project_files", few_files)
    if exists:
        generate(output="deep/sensor")
        Path("deep/sensor/src/a.c").write_bytes(b"edited")
    before, replace = tree("."), Path.replace
    for failing in range(7 if exists else 6):
        calls = iter(range(100))

        def flaky(source, target, calls=calls, failing=failing):
            if next(calls) == failing:
                raise OSError(28, "No space left on device")
            return replace(source, target)

        monkeypatch.setattr(Path, "replace", flaky)
        assert "No space left" in refusal(model="b.json", output="deep/sensor")
        assert tree(".") == before


def test_a_bad_model_makes_no_folder():
    Path("a.json").write_bytes(b"{")
    assert "not a usable hivetone model" in refusal()
    assert not Path("sensor").exists()


@pytest.mark.parametrize(
    ("board", "pin", "cause"),
    [
        ("xiao-esp32c3", "sd=12", "flash"),
        ("xiao-esp32c3", "sd=18", "USB"),
        ("xiao-esp32c3", "sd=22", "no such GPIO"),
        ("xiao-esp32c3", "sd=1", "does not bring it out"),
        ("xiao-esp32c3", "sd=D4", "sck pin already"),
        ("xiao-esp32c3", "power=D6", "boot messages"),
        ("xiao-esp32c3", "battery=D7", "ADC1"),
        ("xiao-esp32c3", "sd=none", "no pin 'none'"),
        ("xiao-esp32c3", "sd=D11", "one of D0, D1"),
        ("xiao-esp32c3", "scck=D2", "Did you mean 'sck'"),
        ("xiao-esp32c3", "D2", "with = between"),
        ("xiao-esp32c6", "sd=3", "antenna"),
        ("xiao-esp32s3-sense", "sd=D2", "soldered"),
        ("xiao-esp32s3", "ws=35", "PSRAM"),
        ("esp32-devkitc", "sck=34", "input only"),
        ("esp32-devkitc", "power=VP", "input only"),
        ("esp32-devkitc", "sd=3", "serial port"),
        ("firebeetle-esp32", "ws=9", "flash"),
    ],
)
def test_pins_that_cannot_work_are_refused(board, pin, cause):
    assert cause in refusal("--board", board, "--pin", pin)
    assert not Path("sensor").exists()


def test_a_strapping_pin_is_remarked_on():
    remarks = run("generate", "a.json", "-o", "my sensor", "--pin", "sd=D9").stderr
    assert "D9 (GPIO9), chosen for sd, is a strapping pin" in remarks


def test_a_rate_between_the_microphones_modes_is_refused():
    model = random_model()
    front_end = model.front_end.model_copy(update={"sample_rate": 22050})
    save_model(model.model_copy(update={"front_end": front_end}), Path("a.json"))
    assert "22,050 samples a second" in refusal("--mic", "ics-43434")
    generate("--mic", "inmp441")
    assert "HVT_MIC_STARTUP_FRAMES 10711\n" in text("src/generated/hvt_hardware.h")


def test_the_wiring_table_uses_printed_labels_and_agrees_with_the_firmware():
    generate("--pin", "ws=D2", "--pin", "power=none")
    readme, header = text("README.md"), text("src/generated/hvt_hardware.h")
    assert "| microphone LRCL | D2 (GPIO4) |" in readme
    assert "| microphone 3V | 3V3 |" in readme
    assert "| battery + | D1 (GPIO3) | through 220 kOhm; optional" in readme
    assert "| D1 (GPIO3) | GND | through 220 kOhm; optional" in readme
    for line in ("PIN_WS (4)", "PIN_POWER (-1)", "PIN_BATTERY (-1)", "BOARD_SENSES_BATTERY 0"):
        assert f"#define HVT_{line}\n" in header
    generate("--pin", "sd=D1")
    assert "battery +" not in text("README.md")


def test_battery_life_is_printed_for_the_chosen_parts():
    assert generate()["battery_days"] > 120
    printed = run("generate", "a.json", "-o", "sensor", "--board", "esp32-devkitc").stdout
    assert "the board's sleep current of 3.8 mA" in printed


def test_the_partitions_never_move():
    generate()
    rows = [line.split(",") for line in text("partitions.csv").splitlines() if line[0] != "#"]
    places = {row[0]: (int(row[3], 16), int(row[4], 16)) for row in rows}
    assert places == {
        "nvs": (0x9000, 0x6000),
        "phy_init": (0xF000, 0x1000),
        "factory": (0x10000, 2 << 20),
        "settings": (0x210000, 64 << 10),
        "log": (0x220000, 1 << 20),
        "models": (0x320000, 128 << 10),
        "coredump": (0x340000, 64 << 10),
        "log2": (0x350000, 704 << 10),
    }


@pytest.mark.parametrize("board", board_names())
def test_platformio_reads_the_project_back(board, tmp_path, monkeypatch):
    monkeypatch.setenv("PLATFORMIO_CORE_DIR", str(tmp_path / "core"))
    monkeypatch.setenv("PLATFORMIO_DISABLE_UPGRADE_CHECK", "true")
    generate("--board", board)
    Path("sensor/platformio.local.ini").write_text("[env]\nextra_scripts = mine.py\n", "utf-8")
    command = [sys.executable, "-m", "platformio", "project", "config", "--json-output"]
    output = subprocess.run(command, cwd="sensor", check=True, capture_output=True).stdout
    sections = {name: dict(options) for name, options in json.loads(output)}
    [environment] = sections["platformio"]["default_envs"]
    assert sections[f"env:{environment}"] == {
        "platform": "platformio/espressif32@6.13.0",
        "framework": ["espidf"],
        "board": load_board(board).part.platformio_board,
        "board_build.partitions": "partitions.csv",
        "board_upload.flash_size": "4MB",
        "extra_scripts": ["pre:tools/prepare_build.py", "mine.py"],
    }
