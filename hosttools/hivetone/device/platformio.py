"""Compiling a project with PlatformIO, and saying what to do when that fails."""

import hashlib
import os
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final

from hivetone.codegen.project import Project, open_project
from hivetone.device.bundles import bundle_of, is_bundle, pack
from hivetone.device.programs import Advice, advise, run_program
from hivetone.device.symbols import ELF_FILE
from hivetone.errors import HivetoneError, InputError
from hivetone.files import check_output, write_output
from hivetone.hardware.flash_map import image_regions
from hivetone.paths import StrPath, optional_path
from hivetone.progress import QUIET, Progress
from hivetone.results import Result

_SETTINGS: Final = {
    "PLATFORMIO_SETTING_ENABLE_TELEMETRY": "no",
    "PLATFORMIO_DISABLE_UPGRADE_CHECK": "true",
    "PLATFORMIO_NO_ANSI": "true",
}

# ESP-IDF's build hands paths to a shell, to CMake's lists and to the linker without quoting them.
_UNSAFE_IN_A_PATH: Final = re.compile(r"""[\s!"#$%&'()*,;<=>?\[\\\]^`{|}]""")
_BUILD_INPUTS: Final = ("*.ini", "*.py", "*.csv", "CMakeLists.txt", "sdkconfig*")
_BUILD_INPUT_FOLDERS: Final = ("src", "tools", "include", "lib", "components")

_OFFLINE: Final = (
    "PlatformIO could not reach the internet. The first build for each chip downloads ESP-IDF "
    "and a compiler; later ones need no network. Connect, or set HTTPS_PROXY, and try again."
)
_ADVICE: Final[Advice] = (
    (r"InternetConnectionError|HTTPClientError|Failed to establish a new connection", _OFFLINE),
    (
        r"No space left on device|not enough space on the disk",
        "The disk is full, and ESP-IDF with its compiler needs some gigabytes. Free some space.",
    ),
    (
        r"pip could not install ESP-IDF's Python packages",
        "Some of the build's tools could not be downloaded. Check the network, and try again.",
    ),
    (
        r"No module named 'intelhex'",
        # Only a PlatformIO that the user has installed can lack it.
        "PlatformIO's esptool lacks the package intelhex. Run `PYTHON -m pip install intelhex`, "
        "with the Python executable that `pio system info` names, and try again.",
    ),
)
_STEPS: Final = (
    (r"\w+ Manager: Installing (\S+)", "Downloading {}"),
    (r"Installing ESP-IDF's Python packages", "Installing ESP-IDF's Python packages"),
    (r"Reading CMake configuration", "Configuring ESP-IDF"),
    (r"Compiling", "Compiling, which takes a minute or two the first time"),
    (r"Linking .*firmware", "Linking"),
)


@dataclass(frozen=True)
class Build(Result):
    project: Project
    image: Path
    image_bytes: int
    bundle: Path | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "image": str(self.image),
            "image_bytes": self.image_bytes,
            "model_id": self.project.model.id,
            "board": self.project.hardware.board.name,
            "bundle": None if self.bundle is None else str(self.bundle),
        }


def build(folder: StrPath, *, bundle: StrPath | None = None, progress: Progress = QUIET) -> Build:
    """Compile a generated project. The first build for a chip downloads its tools.

    `bundle` names a ZIP file to write as well, which `flash` takes in place of the project.
    """
    project, bundle = open_project(folder), optional_path(bundle)
    if bundle:
        check_output(bundle, is_bundle)
    tool_folders = _tool_folders(project.folder)
    place = project.folder.resolve()
    if _UNSAFE_IN_A_PATH.search(place.as_posix()):
        place = _copy_for_building(place, Path(tool_folders["PLATFORMIO_CORE_DIR"]))
    _run(project, place, tool_folders, progress)
    image = _collect_images(project, place) / "firmware.bin"
    if bundle:
        write_output(bundle, pack(bundle_of(project, image.parent)), is_bundle)
    return Build(project, image, image.stat().st_size, bundle)


def _tool_folders(project: Path) -> dict[str, str]:
    """Name PlatformIO's folders by their real paths: through a link it sees each source twice."""
    from platformio.exception import PlatformioException
    from platformio.project.config import ProjectConfig

    folders = {}
    try:
        config = ProjectConfig(str(project / "platformio.ini"), parse_extra=False)
        for local in sorted(project.glob("platformio.local*.ini")):
            config.read(str(local), parse_extra=False)
        for option in ("core_dir", "platforms_dir", "packages_dir"):
            folders[f"PLATFORMIO_{option.upper()}"] = project / config.get("platformio", option)
    except (PlatformioException, UnicodeError) as error:
        raise InputError(f"PlatformIO cannot read the options in {project}: {error}") from None
    for variable, folder in folders.items():
        if unsafe := _UNSAFE_IN_A_PATH.search(folder.resolve().as_posix()):
            remedy = f"Set the environment variable {variable} to a folder with a plain name."
            if os.name == "nt" and folder == Path.home() / ".platformio":
                # PlatformIO prefers that folder where it exists.
                remedy = f"Create the folder {Path.home().drive}\\.platformio, and try again."
            raise InputError(
                f"ESP-IDF cannot build with its tools in {folder.resolve()}, because the path "
                f"holds {unsafe[0]!r}. {remedy}"
            )
    return {variable: str(folder.resolve()) for variable, folder in folders.items()}


def _copy_for_building(project: Path, core_folder: Path) -> Path:
    """Each project has a place of its own there, so that its next build is a short one."""
    place = core_folder / "hivetone" / hashlib.sha256(os.fsencode(project)).hexdigest()[:12]
    place.mkdir(parents=True, exist_ok=True)
    for name in _BUILD_INPUT_FOLDERS:
        shutil.rmtree(place / name, ignore_errors=True)
        if (project / name).is_dir():
            shutil.copytree(project / name, place / name)
    for pattern in _BUILD_INPUTS:
        for stale in place.glob(pattern):
            if not stale.name.startswith("sdkconfig.esp32"):
                stale.unlink()
        for file in project.glob(pattern):
            shutil.copy2(file, place)
    return place


def _collect_images(project: Project, place: Path) -> Path:
    built, wanted = (top / ".pio/build" / project.environment for top in (place, project.folder))
    images = list(image_regions(project.hardware.chip))
    for name in images:
        if not (built / name).is_file():
            raise HivetoneError(
                f"PlatformIO reported success, and there is no {built / name}. Remove any "
                "build_dir or workspace_dir from PlatformIO's options, and build again."
            )
    if place != project.folder.resolve():
        wanted.mkdir(parents=True, exist_ok=True)
        for name in (*images, ELF_FILE):
            if (built / name).is_file():
                shutil.copyfile(built / name, wanted / name)
    return wanted


def _program() -> list[str]:
    # Two versions of PlatformIO would rebuild each other's work, so the user's own comes first.
    own = shutil.which("pio")
    return [str(Path(own).absolute())] if own else [sys.executable, "-P", "-m", "platformio"]


def _run(project: Project, place: Path, tool_folders: dict[str, str], progress: Progress) -> None:
    def follow(output: str) -> None:
        progress.stop_if_cancelled()
        for line in output.splitlines():
            for pattern, step in _STEPS:
                if found := re.match(pattern, line):
                    progress.advance(step.format(*found.groups()))

    log = project.folder / ".pio/build.log"
    log.parent.mkdir(exist_ok=True)
    progress.advance("Starting PlatformIO")
    options = ["run", "--project-dir", str(place), "--environment", project.environment]
    status = run_program([*_program(), *options], log, _SETTINGS | tool_folders, follow)
    if status != 0:
        advice = _explain(log.read_text("utf-8", errors="replace"), status)
        raise HivetoneError(f"{advice} PlatformIO's output is in {log}.")


def _explain(output: str, status: int) -> str:
    if advice := advise(_ADVICE, output):
        return advice
    first_error = re.search(r"^.*(error\b.*:|error at|undefined reference).*$", output, re.I | re.M)
    if first_error:
        return f"PlatformIO failed: {first_error[0].strip().rstrip('.')[:300]}."
    return f"PlatformIO failed with status {status}."
