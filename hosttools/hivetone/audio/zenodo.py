"""The paper's record on Zenodo: its description, and its files by way of pooch."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Final

import pooch
import requests
from pydantic import AfterValidator, AliasPath, BaseModel, Field, ValidationError

from hivetone import __version__
from hivetone.errors import HivetoneError, InputError, first_problem
from hivetone.progress import Progress

RECORD_ID: Final = 10359686

_TIMEOUT_S = 60
_RETRIES = 2
_CHUNK_BYTES = 1 << 18
# Zenodo asks clients to name themselves, and has at times turned away those that do not.
_HEADERS = {"User-Agent": f"hivetone/{__version__}"}


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _bare_name(name: str) -> str:
    if not re.fullmatch(r"[^./\\:][^/\\:]*", name) or not name.isprintable():
        raise ValueError(f"{name!r} is not a plain file name")
    return name


_Text = Annotated[str, AfterValidator(_printable)]


class RemoteFile(BaseModel):
    key: Annotated[str, AfterValidator(_bare_name)]
    size: Annotated[int, Field(ge=0)]
    checksum: Annotated[str, Field(pattern=r"^(md5|sha1|sha256|sha512):[0-9a-fA-F]+$")]
    url: str = Field(pattern=r"^https?://", validation_alias=AliasPath("links", "self"))


class Creator(BaseModel):
    name: _Text


class ZenodoRecord(BaseModel):
    """What is used of the answer to GET /api/records/ID."""

    doi: _Text = f"10.5281/zenodo.{RECORD_ID}"
    title: _Text = Field(validation_alias=AliasPath("metadata", "title"))
    creators: list[Creator] = Field(validation_alias=AliasPath("metadata", "creators"))
    date: _Text = Field("n.d.", validation_alias=AliasPath("metadata", "publication_date"))
    licence: _Text | None = Field(None, validation_alias=AliasPath("metadata", "license", "id"))
    files: Annotated[list[RemoteFile], Field(min_length=1)]

    @property
    def credit(self) -> str:
        names = "; ".join(creator.name for creator in self.creators)
        return f"{names} ({self.date[:4]}). {self.title}. Zenodo. https://doi.org/{self.doi}"


def read_record(server: str) -> ZenodoRecord:
    if not server.startswith(("http://", "https://")):
        raise InputError(f"The server is {server!r}, and must start with https:// or http://.")
    url = f"{server.rstrip('/')}/api/records/{RECORD_ID}"
    with _explaining_failure(url):
        answer = requests.get(
            url, headers=_HEADERS | {"Accept": "application/json"}, timeout=_TIMEOUT_S
        )
        answer.raise_for_status()
    try:
        return ZenodoRecord.model_validate_json(answer.content)
    except ValidationError as error:
        raise HivetoneError(
            f"{url} did not answer with a Zenodo record that has open files "
            f"({first_problem(error)}). {_by_browser()}"
        ) from None


def has_checksum(path: Path, remote: RemoteFile) -> bool:
    algorithm, digest = remote.checksum.split(":")
    return path.is_file() and bool(pooch.file_hash(str(path), algorithm) == digest.lower())


def fetch(remote: RemoteFile, folder: Path, progress: Progress) -> Path:
    """Return the file in `folder`, where it appears only once its checksum is right."""
    pooch.get_logger().setLevel(logging.WARNING)
    store = pooch.Pooch(
        folder,
        base_url="",
        registry={remote.key: remote.checksum},
        urls={remote.key: remote.url},
        retry_if_failed=_RETRIES,
    )

    def downloader(url: str, target: str, owner: object) -> None:
        bar = _Bar(remote, progress)
        pooch.HTTPDownloader(bar, _CHUNK_BYTES, headers=_HEADERS, timeout=_TIMEOUT_S)(
            url, target, owner
        )

    try:
        with _explaining_failure(remote.url):
            store.fetch(remote.key, downloader=downloader)
    except ValueError:
        raise HivetoneError(
            f"{remote.key} did not match its checksum {remote.checksum} in {_RETRIES + 1} "
            f"downloads, and was deleted. Try again later. {_by_browser()}"
        ) from None
    return folder / remote.key


class _Bar:
    """The part of tqdm's interface that pooch calls."""

    def __init__(self, remote: RemoteFile, progress: Progress) -> None:
        self._step = f"Downloading {remote.key} ({remote.size / 1e6:,.1f} MB)"
        self._size, self._progress, self._done = remote.size, progress, 0

    def update(self, count: int) -> None:
        self._done += count
        self._progress.advance(self._step, min(self._done, self._size), self._size)

    def reset(self) -> None:
        self._done = 0

    def close(self) -> None:
        pass


@contextmanager
def _explaining_failure(url: str) -> Iterator[None]:
    try:
        yield
    except requests.RequestException as error:
        if isinstance(error, requests.HTTPError) and error.response is not None:
            status = error.response.status_code
            advice = "Try again in a few minutes. " if status == 429 or status >= 500 else ""
            cause = f"the server answered {status} {_printable(error.response.reason)}"
        else:
            advice = "Check the network and run the command again. "
            cause = f"the connection failed ({type(error).__name__})"
        raise HivetoneError(f"Could not get {url}: {cause}. {advice}{_by_browser()}") from None


def _by_browser() -> str:
    return f"The files are also at https://zenodo.org/records/{RECORD_ID} for a browser."
