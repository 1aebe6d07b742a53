"""The record by which hivetone knows a project as its own, and what it wrote there."""

import json
from pathlib import Path
from typing import Annotated, Final, Literal

from pydantic import BaseModel, StringConstraints, ValidationError

from hivetone.errors import InputError, first_problem

MANIFEST: Final = "hivetone.json"
FORMAT: Final = "hivetone-project"
FORMAT_VERSION: Final = 1
MAX_MANIFEST_BYTES: Final = 1 << 20

# Listed files get deleted when they go stale, so no entry may lead out of the project.
InsidePath = Annotated[str, StringConstraints(pattern=r"^(\.?[\w-][\w.-]*/)*\.?[\w-][\w.-]*$")]


class Manifest(BaseModel):
    format: Literal["hivetone-project"] = FORMAT
    version: Literal[1] = FORMAT_VERSION
    board: str | None
    """A shipped profile's name; None where the project holds a copy of the user's own."""
    board_name: str
    mic: str | None
    pins: dict[str, int | None]
    """Only those that the user chose."""
    battery_sense: bool | None
    uplink: str = "none"
    environment: str
    files: dict[InsidePath, str]
    """The fingerprint of each generated file."""

    def to_bytes(self) -> bytes:
        return f"{self.model_dump_json(indent=2)}\n".encode()


def read_manifest(folder: Path) -> Manifest | None:
    """Return None for a folder that `generate` did not make."""
    path = folder / MANIFEST
    if not path.is_file() or path.stat().st_size > MAX_MANIFEST_BYTES:
        return None
    content = path.read_bytes()
    if f'"{FORMAT}"'.encode() not in content:
        return None
    try:
        document = json.loads(content)
        if isinstance(document, dict) and document.get("version") != FORMAT_VERSION:
            raise InputError(
                f"{path} has project format {document.get('version')}, and this hivetone reads "
                f"format {FORMAT_VERSION}. Upgrade hivetone."
            )
        return Manifest.model_validate(document)
    except (ValueError, RecursionError) as error:
        cause = first_problem(error) if isinstance(error, ValidationError) else error
        raise InputError(
            f"{path} is damaged ({cause}), so generated files cannot be told from yours. "
            "Restore it, or generate into a new folder."
        ) from None
