"""Files that the browser hands over."""

import filecmp
import re
from collections.abc import Callable
from itertools import count
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from flask import request

from hivetone.app.workspace import workspace
from hivetone.errors import InputError
from hivetone.files import locked

MAX_FORM_BYTES = 1 << 20
MAX_VIDEO_BYTES = 4 << 30

_UNFIT_IN_A_NAME = re.compile(r"[^\w +().-]|^[ .]+")
_LONGEST_NAME = 60


def receive(folder: str, most_bytes: int, check: Callable[[Path], object]) -> Path:
    """Keep the form's `file` under its own name if `check` takes it, and replace nothing."""
    request.max_content_length = most_bytes
    upload = request.files.get("file")
    if not upload or not upload.filename:
        raise InputError("No file was chosen. Choose one first.")
    # The name may hold the recording's start time, so as much of it as possible stays.
    name = Path(_UNFIT_IN_A_NAME.sub("_", PureWindowsPath(upload.filename).name))
    stem, suffix = name.stem[-_LONGEST_NAME:] or "_", name.suffix[:8]
    place = workspace().path(folder)
    place.mkdir(exist_ok=True)
    with TemporaryDirectory(prefix=".upload-", dir=place) as scratch:
        received = Path(scratch, stem + suffix)
        upload.save(received)
        try:
            check(received)
        except InputError as error:
            raise InputError(str(error).replace(str(received), received.name)) from None
        for copy in count(1):
            path = workspace().path(folder, f"{stem}{f' ({copy})' * (copy > 1)}{suffix}")
            with locked(path):
                if not path.exists():
                    return received.rename(path)
                if filecmp.cmp(received, path, shallow=False):
                    break
    return path
