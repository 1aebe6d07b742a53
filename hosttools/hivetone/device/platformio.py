"""Running PlatformIO on a project, and saying what to do when it fails."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from hivetone.codegen.project import Project, open_project, white_space_advice
from hivetone.errors import HivetoneError, InputError
from hivetone.progress import QUIET, Progress

_SETTINGS: Final = {
    "PLATFORMIO_SETTING_ENABLE_TELEMETRY": "no",
    "PLATFORMIO_DISABLE_UPGRADE_CHECK": "true",
    "PLATFORMIO_NO_ANSI": "true",
    "PYTHONIOENCODING": "utf-8",
    "PYTHONUNBUFFERED": "1",
}

_HOLD_BOOT: Final = (
    "Hold BOOT, press and release RESET (or plug the board in), let go of BOOT, and flash again."
)

# What PlatformIO 6, its ESP-IDF builder and esptool 4 print. The first match counts.
_ADVICE: Final = (
    (
        r"InternetConnectionError|HTTPClientError|Failed to establish a new connection",
        "PlatformIO could not reach the internet. The first build for each chip downloads ESP-IDF "
        "and a compiler; later ones need no network. Connect, or set HTTPS_PROXY, and try again.",
    ),
    (
        r"Detected a whitespace character",
        "ESP-IDF cannot build, because the path of PlatformIO's own folder holds white space. "
        "Set PLATFORMIO_CORE_DIR to a folder without any, such as C:\\pio.",
    ),
    (
        r"No space left on device|not enough space on the disk",
        "The disk is full, and ESP-IDF with its compiler needs some gigabytes. Free some space.",
    ),
    (
        r"No module named 'intelhex'",
        "PlatformIO's esptool lacks the package intelhex. Run `PYTHON -m pip install intelhex`, "
        "with the Python executable that `pio system info` names, and try again.",
    ),
    (
        # The builder marks this environment as complete even when pip failed to fill it.
        r"No module named '?(kconfgen|kconfiglib|idf_component_manager)",
        "ESP-IDF's Python packages are missing, as happens when the network fails during the first "
        "build. Delete penv/.espidf-5.5.3 in PlatformIO's folder (.platformio in your home "
        "folder), and build again with a network.",
    ),
    (
        # Windows denies access to a port that is in use; it has no permissions for ports.
        r"Could not open .*\n.*(resource busy|Access is denied|PermissionError\(13|exclusively)",
        "The port is busy. Close any serial monitor or other program that has it open.",
    ),
    (
        r"Could not open .*\n.*Permission denied",
        "You have no permission to use the port. Run `sudo usermod -aG dialout $USER` (the group "
        "is uucp on Arch Linux), and log in again.",
    ),
    (
        r"Could not open .*the port is busy or doesn't exist|Please specify `upload_port`",
        "There is no such port. Plug the board in with a cable that carries data. A sleeping XIAO "
        "has no port until you press RESET.",
    ),
    (
        r"This chip is ([\w-]+),? not ([\w-]+)",
        "The board has an {0}, and the project is for an {1}. Generate it again with the right "
        "--board.",
    ),
    (
        r"Failed to connect to|Wrong boot mode detected",
        f"The board did not enter its bootloader. {_HOLD_BOOT}",
    ),
    (
        r"Serial data stream stopped|Packet content transfer stopped|Invalid head of packet"
        r"|The chip stopped responding|A serial exception error occurred|MD5 of file does not",
        "The connection broke while writing. Flash again, with another cable and no hub, or with "
        "`upload_speed = 115200` under [env] in the project's platformio.local.ini.",
    ),
)


@dataclass(frozen=True)
class Build:
    project: Project
    image: Path
    image_bytes: int


def build(folder: Path, *, progress: Progress = QUIET) -> Build:
    """Compile a generated project. The first build for a chip downloads its tools."""
    project = open_project(folder)
    if advice := white_space_advice(folder):
        raise InputError(advice)
    _run(project, [], "build", progress)
    image = _workspace(project) / "build" / project.environment / "firmware.bin"
    if not image.is_file():
        raise HivetoneError(
            f"PlatformIO reported success, and there is no {image}. Remove any build_dir or "
            "workspace_dir from PlatformIO's options, and build again."
        )
    return Build(project, image, image.stat().st_size)


def check_port_name(port: str) -> None:
    # PlatformIO puts the port into a shell command, takes a pattern to mean any board that
    # matches, and takes an address to mean an upload over the network.
    if re.search(r"""["$`%*?\[\]\x00-\x1f]|^$|^-|\\$|^(\d+\.){3}\d+$|\.local$""", port):
        raise InputError(f"{port!r} is not a serial port's name, such as COM5 or /dev/ttyACM0.")


def upload(project: Project, port: str, *, progress: Progress = QUIET) -> None:
    """Write the bootloader, partition table and app, each alone, which spares settings and log."""
    check_port_name(port)
    log_name = "upload-" + re.sub(r"\W+", "-", port).strip("-")[-60:]
    _run(project, ["--target", "upload", "--upload-port", port], log_name, progress, port)


def _workspace(project: Project) -> Path:
    return project.folder / ".pio"


def _program() -> list[str]:
    # Two versions of PlatformIO would rebuild each other's work, so the user's own comes first.
    own = shutil.which("pio")
    return [own] if own else [sys.executable, "-P", "-m", "platformio"]


def _run(
    project: Project, options: list[str], log_name: str, progress: Progress, port: str = ""
) -> None:
    log = _workspace(project) / f"{log_name}.log"
    log.parent.mkdir(exist_ok=True)
    folder = str(project.folder.resolve())
    command = ["run", "--project-dir", folder, "--environment", project.environment, *options]
    without_secrets = {k: v for k, v in os.environ.items() if not k.startswith("HIVETONE_")}
    progress.advance(f"Connecting to {port}" if port else "Starting PlatformIO")
    with (
        log.open("w", encoding="utf-8", buffering=1) as file,
        subprocess.Popen(
            [*_program(), *command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            env=without_secrets | _SETTINGS,
        ) as process,
    ):
        for line in process.stdout or ():
            file.write(line)
            _follow(line, progress, port)
    if process.returncode != 0:
        advice = _explain(log.read_text(encoding="utf-8"), process.returncode)
        raise HivetoneError(f"{advice} PlatformIO's output is in {log}.")


def _follow(line: str, progress: Progress, port: str) -> None:
    if writing := re.match(r"Writing at 0x\w+\.* \((\d+) ?%\)", line):
        progress.advance(f"Writing to {port}", int(writing[1]), 100)
    elif port:
        return
    elif installing := re.match(r"\w+ Manager: Installing (\S+)", line):
        progress.advance(f"Downloading {installing[1]}")
    elif line.startswith("Reading CMake configuration"):
        progress.advance("Configuring ESP-IDF")
    elif line.startswith("Compiling"):
        progress.advance("Compiling, which takes minutes the first time")
    elif re.match(r"Linking .*firmware", line):
        progress.advance("Linking")


def _explain(output: str, status: int) -> str:
    for pattern, advice in _ADVICE:
        if found := re.search(pattern, output):
            return advice.format(*found.groups())
    first_error = re.search(r"^.*(error\b.*:|error at|undefined reference).*$", output, re.I | re.M)
    if first_error:
        return f"PlatformIO failed: {first_error[0].strip().rstrip('.')[:300]}."
    return f"PlatformIO failed with status {status}."
