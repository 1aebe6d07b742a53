"""A bundle: built firmware in one ZIP file, for `flash` or ESP Web Tools to write.

One that is read may come from anybody, so nothing in it can choose a path on this computer, or a
place in the flash that holds a sensor's settings or log.
"""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Final, Literal

from pydantic import BaseModel, Field, ValidationError

from hivetone import __version__
from hivetone.codegen.project import Project
from hivetone.codegen.source_hash import source_hash
from hivetone.device.symbols import ELF_FILE, Symbols, read_symbols
from hivetone.errors import InputError, first_problem
from hivetone.formats.messages import PROTOCOL_VERSION
from hivetone.hardware.chips import CHIPS, ChipName
from hivetone.hardware.flash_map import BLANKED, image_regions
from hivetone.hardware.picture import wiring_svg
from hivetone.hardware.profiles import Name

FORMAT: Final = "hivetone-bundle"
FORMAT_VERSION: Final = 1
MAX_BUNDLE_BYTES: Final = 16 << 20

_MANIFEST, _SYMBOLS, _BLANK = "manifest.json", "symbols.json", "blank.bin"
_MAX_MANIFEST_BYTES: Final = 64 << 10
_MAX_SYMBOLS_BYTES: Final = 4 << 20
_Id = Annotated[str, Field(pattern=r"^[0-9a-f]{16}$")]


class BundleLabel(BaseModel):
    """What the firmware is for. The manifest holds it under the key `hivetone`."""

    format: Literal["hivetone-bundle"] = FORMAT
    version: Literal[1] = FORMAT_VERSION
    made_by: Annotated[str, Field(pattern=r"^[\w.+-]{1,40}$")]
    protocol: int
    board: Name
    mic: Name
    chip: ChipName
    serial: Literal["uart", "usb"]
    uplink: Literal["none", "mqtt", "bthome"]
    model_id: _Id
    source_hash: _Id
    sha256: dict[str, str]


@dataclass(frozen=True)
class Bundle:
    label: BundleLabel
    images: Mapping[str, bytes]
    """Under the names of `image_regions`."""
    symbols: Symbols | None
    wiring_svg: str = ""

    def parts(self) -> dict[str, tuple[int, bytes]]:
        """Return the offset and content of everything that flashing writes."""
        regions = image_regions(CHIPS[self.label.chip])
        images = {name: (regions[name].offset, self.images[name]) for name in regions}
        return images | {_BLANK: (BLANKED.offset, b"\xff" * BLANKED.size)}


def bundle_of(project: Project, build_folder: Path) -> Bundle:
    hardware = project.hardware
    images = {}
    for name, region in image_regions(hardware.chip).items():
        images[name] = (build_folder / name).read_bytes()
        if len(images[name]) > region.size:
            raise InputError(
                f"{build_folder / name} has {len(images[name]):,} bytes, and its place in the "
                f"flash has {region.size:,}. Take some of your own code or settings out."
            )
    label = BundleLabel.model_validate(
        {
            "made_by": __version__,
            "protocol": PROTOCOL_VERSION,
            "board": hardware.board.name,
            "mic": hardware.mic.name,
            "chip": hardware.board.chip,
            "serial": hardware.board.serial,
            "uplink": hardware.uplink.name.lower(),
            "model_id": project.model.id,
            "source_hash": source_hash(project.folder),
            "sha256": _digests(images),
        }
    )
    return Bundle(label, images, read_symbols(build_folder / ELF_FILE), wiring_svg(hardware))


def pack(bundle: Bundle) -> bytes:
    """The same firmware gives the same bytes."""
    files = {name: content for name, (_, content) in bundle.parts().items()}
    files["wiring.svg"] = bundle.wiring_svg.encode()
    if bundle.symbols:
        files[_SYMBOLS] = bundle.symbols.model_dump_json().encode()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        # First and not compressed, so that `is_bundle` finds it.
        archive.writestr(_entry(_MANIFEST), json.dumps(_manifest(bundle), indent=2))
        for name, content in files.items():
            archive.writestr(_entry(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _entry(name: str) -> zipfile.ZipInfo:
    """Undated, and readable by a web server once it is unpacked."""
    entry = zipfile.ZipInfo(name)
    entry.external_attr = 0o100644 << 16
    return entry


def is_bundle(head: bytes) -> bool:
    return head.startswith(b"PK") and f'"{FORMAT}"'.encode() in head


def names_a_bundle(path: Path) -> bool:
    """Some browsers unpack a ZIP file as they download it, so a folder can be one too."""
    return path.is_file() or ((path / _MANIFEST).is_file() and (path / "firmware.bin").is_file())


def read_bundle(path: Path) -> Bundle:
    try:
        if path.is_dir():
            return _read(path)
        if path.stat().st_size > MAX_BUNDLE_BYTES:
            raise ValueError(f"it is larger than {MAX_BUNDLE_BYTES >> 20} MB")
        with zipfile.ZipFile(path) as archive:
            if any(each.compress_type > zipfile.ZIP_DEFLATED for each in archive.infolist()):
                raise ValueError("it is packed by an unusual method")
            # Packed again by a file manager, the files lie in a folder.
            manifests = [name for name in archive.namelist() if name.split("/")[-1] == _MANIFEST]
            if len(manifests) != 1:
                raise ValueError(f"it needs one {_MANIFEST}, and has {len(manifests)}")
            return _read(zipfile.Path(archive, manifests[0].removesuffix(_MANIFEST)))
    except (OSError, ValueError, RuntimeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        cause = first_problem(error) if isinstance(error, ValidationError) else error
        raise InputError(
            f"{path} is not a usable bundle: {cause}. Get the file again, as `hivetone build` "
            "wrote it, or name a project's folder."
        ) from None


def _read(top: Path | zipfile.Path) -> Bundle:
    def content(name: str, limit: int) -> bytes:
        if not (top / name).is_file():
            raise ValueError(f"it lacks {name}")
        with (top / name).open("rb") as file:
            found: bytes = file.read(limit + 1)
        if not 0 < len(found) <= limit:
            raise ValueError(f"{name} must have 1 to {limit:,} bytes")
        return found

    manifest = json.loads(content(_MANIFEST, _MAX_MANIFEST_BYTES))
    ours = manifest.get("hivetone") if isinstance(manifest, dict) else None
    if not isinstance(ours, dict) or ours.get("format") != FORMAT:
        raise ValueError("hivetone did not make its manifest")
    if ours.get("version") != FORMAT_VERSION:
        raise ValueError("its format is that of a later hivetone, so upgrade yours")
    label = BundleLabel.model_validate(ours)
    if label.protocol != PROTOCOL_VERSION:
        raise InputError(
            f"This bundle was made by hivetone {label.made_by}, and this is {__version__}, which "
            "could not talk to its firmware. Install the same version as whoever built it."
        )
    regions = image_regions(CHIPS[label.chip])
    images = {name: content(name, region.size) for name, region in regions.items()}
    if _digests(images) != label.sha256:
        raise ValueError("its images are not those that its manifest describes")
    symbols = None
    if (top / _SYMBOLS).is_file():
        symbols = Symbols.model_validate_json(content(_SYMBOLS, _MAX_SYMBOLS_BYTES))
    bundle = Bundle(label, images, symbols)
    if manifest.get("builds") != _manifest(bundle)["builds"]:
        raise ValueError("it asks for other places in the flash, where it could erase the log")
    return bundle


def _digests(images: Mapping[str, bytes]) -> dict[str, str]:
    return {name: hashlib.sha256(content).hexdigest() for name, content in images.items()}


def _manifest(bundle: Bundle) -> dict[str, Any]:
    label = bundle.label
    parts = [{"path": name, "offset": offset} for name, (offset, _) in bundle.parts().items()]
    return {
        "name": f"hivetone for the {label.board} with the {label.mic}",
        "version": label.made_by,
        # Without this, ESP Web Tools erases the whole chip unasked.
        "new_install_prompt_erase": True,
        "new_install_improv_wait_time": 0,
        "builds": [{"chipFamily": CHIPS[label.chip].title, "parts": parts}],
        "hivetone": label.model_dump(),
    }
