"""A hash of what a project's firmware is built from, apart from its model.

Each project holds a copy of this file, which its build runs, so that the hash covers edits and
`src/user/` too. It may therefore use only the standard library.
"""

import hashlib
from pathlib import Path

_SOURCE_SUFFIXES = (".c", ".h", ".cc", ".cpp", ".hpp", ".S", ".cmake")
_SETTINGS = ("partitions.csv", "sdkconfig.defaults", "sdkconfig.local", "src/CMakeLists.txt")
_MODEL_HEADERS = [f"src/generated/hvt_{part}_tables.h" for part in ("mfcc", "network", "model")]


def source_hash(project: Path) -> str:
    """Return 16 hexadecimal digits, which are the same on every computer."""
    sources = (
        path.relative_to(project).as_posix()
        for path in (project / "src").rglob("*")
        if path.suffix in _SOURCE_SUFFIXES and not path.name.startswith(".")
    )
    digest = hashlib.sha256()
    for name in sorted({*sources, *_SETTINGS} - set(_MODEL_HEADERS)):
        if (project / name).is_file():
            # Git on Windows changes line ends, which changes no firmware.
            content = (project / name).read_bytes().replace(b"\r\n", b"\n")
            digest.update(f"{name}\0{len(content)}\0".encode() + content)
    return digest.hexdigest()[:16]
