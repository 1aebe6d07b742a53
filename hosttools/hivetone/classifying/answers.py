"""A review's answers in its `labels.csv`, for a server that saves them on the page's behalf."""

import csv
import io
import json
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from hivetone.dataset.labels import LABELS_FILE
from hivetone.errors import InputError
from hivetone.files import locked, replacing
from hivetone.paths import StrPath
from hivetone.tables import read_table, text_cell

PAGE = "review.html"

_COLUMNS = ("file", "label", "group", "second", "predicted")


def read_answers(folder: StrPath) -> dict[str, str]:
    """Return the label of each answered clip, by its `file` on the page."""
    path = Path(folder, LABELS_FILE)
    rows = read_table(path, _COLUMNS[:2]).rows if path.exists() else []
    return {row.cells["file"]: row.cells["label"] for row in rows if row.cells["label"]}


def save_answers(folder: StrPath, answers: Mapping[str, str]) -> dict[str, str]:
    """Add to the saved answers, and return them all. An empty label takes an answer back."""
    page, path = Path(folder, PAGE), Path(folder, LABELS_FILE)
    if not page.is_file():
        raise InputError(f"{folder} holds no review. Check the path.")
    clips, labels = _asked(page, page.stat().st_mtime_ns)
    for file, label in answers.items():
        if file not in clips or label not in ("", *labels):
            raise InputError(f"{label!r} for {file!r} is no answer to this review. Reload it.")
    with locked(path):
        if path.exists():
            table = read_table(path, _COLUMNS[:2])
            foreign = [row for row in table.rows if row.cells["file"] not in clips]
            if foreign or table.title or table.positions != _COLUMNS:
                raise InputError(
                    f"{path} holds rows or columns that the review did not write, and saving "
                    "would lose them. Give that file another name."
                )
        merged = read_answers(folder) | dict(answers)
        text = io.StringIO()
        text.write(",".join(_COLUMNS) + "\n")
        csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC).writerows(
            (file, text_cell(merged.get(file, "")), *cells) for file, cells in clips.items()
        )
        with replacing(path) as scratch:
            scratch.write_bytes(text.getvalue().encode(errors="backslashreplace"))
    return {file: label for file, label in merged.items() if label}


@lru_cache(maxsize=8)
def _asked(page: Path, modified_ns: int) -> tuple[dict[str, tuple[str, int, str]], list[str]]:
    """Return each clip's cells after its label, and the labels that the page offers."""
    text = page.read_text("utf-8")

    def embedded(name: str) -> Any:
        if not (match := re.search(f'<script id="{name}" type="application/json">(.*)</', text)):
            raise InputError(f"{page} is from an earlier version. Make the review again.")
        return json.loads(match[1])

    clips = {
        clip["file"]: (text_cell(clip["group"]), clip["second"], text_cell(clip["predicted"]))
        for clip in embedded("clips")
    }
    return clips, [choice["label"] for choice in embedded("choices")]
