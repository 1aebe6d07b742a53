"""Where the firmware sources, templates and hardware profiles are, and the cache."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).parent
# A wheel carries them inside the package; a checkout keeps them at its top.
_ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parents[1]

FIRMWARE = _ROOT / "firmware"
TEMPLATES = _ROOT / "firmware_templates"
CALIBRATION = _ROOT / "calibration"
EVERY_SOURCE = "**/*.[ch]"


def cache_folder() -> Path:
    return Path(os.environ.get("HIVETONE_CACHE") or platformdirs.user_cache_path("hivetone"))


def read_sources(folder: Path, prefix: str, pattern: str = "*.[ch]") -> dict[str, bytes]:
    """Return a folder's C files under `prefix`. `EVERY_SOURCE` takes in its subfolders too."""
    return {
        f"{prefix}/{path.relative_to(folder).as_posix()}": path.read_bytes()
        for path in sorted(folder.glob(pattern))
        if not path.name.startswith(".")
    }


def core_layers(*layers: str, prefix: str = "core") -> dict[str, bytes]:
    """Return the C files that lie directly in some of the core's folders."""
    return {
        name: content
        for layer in layers
        for name, content in read_sources(FIRMWARE / "core", prefix, f"{layer}/*.[ch]").items()
    }
