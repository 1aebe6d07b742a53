"""Every file of a project, from a model and the hardware that it will run on."""

import os
from pathlib import Path, PurePosixPath
from typing import Final

from hivetone.codegen import source_hash
from hivetone.codegen.flags import CORE_GCC_FLAGS
from hivetone.codegen.folder import fingerprint
from hivetone.codegen.rendering import render
from hivetone.codegen.sources import core_sources
from hivetone.codegen.uplinks import uplink_sources
from hivetone.hardware.flash_map import BLANKED
from hivetone.hardware.picture import wiring_svg
from hivetone.hardware.wiring import Hardware
from hivetone.model.file import Model
from hivetone.model.readiness import caution_of
from hivetone.resources import FIRMWARE, read_sources

MODEL_FILE: Final = "model.json"
HARDWARE_HEADER: Final = "src/generated/hvt_hardware.h"


def environment_name(hardware: Hardware, sdkconfig_defaults: bytes) -> str:
    """Name PlatformIO's environment after the settings that it is built with.

    ESP-IDF prefers an existing `sdkconfig.<environment>` to `sdkconfig.defaults`, so under a
    fixed name a project would keep the settings of its first build for ever.
    """
    return f"{hardware.board.chip}-{fingerprint(sdkconfig_defaults)[:6]}"


def hardware_header(model: Model, hardware: Hardware) -> bytes:
    startup_frames = hardware.startup_frames(model.front_end.sample_rate)
    return _filled("hvt_hardware.h", hardware=hardware, startup_frames=startup_frames)


def project_files(model: Model, hardware: Hardware) -> dict[str, bytes]:
    """Return each file's content under its POSIX path in the project."""
    files = core_sources(model) | read_sources(FIRMWARE / "esp32", "src/esp32")
    files |= uplink_sources(hardware.uplink)
    sources = [PurePosixPath(name).relative_to("src") for name in sorted(files)]
    defaults = _filled("sdkconfig.defaults", hardware=hardware)
    return files | {
        HARDWARE_HEADER: hardware_header(model, hardware),
        MODEL_FILE: model.to_json().encode(),
        "sdkconfig.defaults": defaults,
        "platformio.ini": _filled(
            "platformio.ini", board=hardware.board, environment=environment_name(hardware, defaults)
        ),
        "partitions.csv": _filled("partitions.csv"),
        "CMakeLists.txt": _filled("CMakeLists.txt"),
        "src/CMakeLists.txt": _filled(
            "component.cmake",
            sources=[source for source in sources if source.suffix == ".c"],
            flags=CORE_GCC_FLAGS,
            uplink=hardware.uplink.name,
        ),
        "README.md": _filled(
            "README.md", model=model, hardware=hardware, caution=caution_of(model)
        ),
        "wiring.svg": wiring_svg(hardware).encode(),
        "tools/prepare_build.py": _filled("prepare_build.py", blank=BLANKED),
        "tools/source_hash.py": Path(source_hash.__file__).read_bytes(),
        ".gitignore": _filled("gitignore"),
    }


def user_files(folder: Path) -> dict[str, bytes]:
    """Return a start for each place of the user's own that does not exist yet."""
    starts = {"src/user": "src/user/user.c", "sdkconfig.local": "sdkconfig.local"}
    return {
        name: _filled(PurePosixPath(name).name)
        for place, name in starts.items()
        if not os.path.lexists(folder / place)
    }


def _filled(template: str, **data: object) -> bytes:
    return render(f"project/{template}", **data).encode()
