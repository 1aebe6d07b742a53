"""The script that PlatformIO runs before a build, given a double of its `env` and of pip."""

import json
import runpy
import subprocess
import sys
import venv
from pathlib import Path
from types import SimpleNamespace

import pytest

from hivetone.codegen.source_hash import source_hash
from tests.support.models import random_model
from tests.support.projects import make_project


class Env(dict):
    def __init__(self, project, core):
        super().__init__(PIOENV="name", CPPPATH=[], FLASH_EXTRA_IMAGES=[], board={})
        self.folders = {"$PROJECT_DIR": project, "$PROJECT_CORE_DIR": core}
        self.folders["$BUILD_DIR"] = project / ".pio/build/name"
        self.subst, self.Exit = self.folders.get, sys.exit
        self.BoardConfig = lambda: SimpleNamespace(update=self["board"].__setitem__)

    def Append(self, **lists):
        for name, items in lists.items():
            self[name] += items


@pytest.fixture
def project(tmp_path):
    return make_project(tmp_path, random_model())


@pytest.fixture
def pip(monkeypatch):
    state = SimpleNamespace(online=True, installed=False, calls=[])

    def run(command, **_):
        if "pip" in command:
            state.calls.append(command)
            state.installed = state.online
            return SimpleNamespace(returncode=int(not state.online))
        return SimpleNamespace(stdout="3.14.0-final.0\n" if state.installed else "")

    monkeypatch.setattr(subprocess, "run", run)
    monkeypatch.setattr(venv, "create", lambda folder, **_: folder.mkdir(0o777, True, True))
    return state


def prepare(project):
    env = Env(project, project.parent / "core")
    runpy.run_path(str(project / "tools/prepare_build.py"), {"Import": lambda _: None, "env": env})
    return env


def test_python_3_14_gets_a_pydantic_that_exists_for_it_and_the_builders_marker(
    project, pip, monkeypatch
):
    monkeypatch.setattr(sys, "version_info", (3, 14, 0, "final", 0))
    prepare(project)
    prepare(project)
    [call] = pip.calls
    assert [word for word in map(str, call) if word.startswith("pydantic")] == ["pydantic>=2.12.1"]
    marker = project.parent / "core/penv/.espidf-5.5.3/pio-idf-venv.json"
    assert json.loads(marker.read_bytes()) == {
        "version": "1.0.0",
        "python_version": "3.14.0-final.0",
    }


def test_an_install_that_failed_or_was_only_marked_complete_is_made_again(project, pip):
    pip.online = False
    with pytest.raises(SystemExit):
        prepare(project)
    pip.online = True
    prepare(project)
    pip.installed = False
    prepare(project)
    assert len(pip.calls) == 3


def test_a_change_of_local_settings_starts_a_new_sdkconfig_and_runs_cmake_again(project, pip):
    cache, files, reruns = project / ".pio/build/name/CMakeCache.txt", [], []
    prepare(project)
    for settings in ("# a remark", "CONFIG_A=y", "CONFIG_A=y\r\n", "CONFIG_A=n", ""):
        cache.touch()
        (project / "sdkconfig.local").write_text(settings, "utf-8")
        files.append(prepare(project)["board"].get("build.esp-idf.sdkconfig_path"))
        reruns.append(not cache.exists())
    assert reruns == [False, True, False, True, True]
    assert files[0] is files[4] is None and files[1] == files[2] != files[3]


def test_the_build_gets_the_hash_of_edited_sources_and_an_upload_empties_the_slots(project, pip):
    prepare(project)
    (project / "src/user/user.c").write_text("edited", "utf-8")
    env = prepare(project)
    header = Path(env["CPPPATH"][0], "hvt_source_hash.h").read_text("utf-8")
    assert f'"{source_hash(project)}"' in header
    [(offset, image)] = env["FLASH_EXTRA_IMAGES"]
    assert (offset, Path(image).read_bytes()) == ("0x320000", b"\xff" * 0x30000)
