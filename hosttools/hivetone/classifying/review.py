"""The review folder: chosen seconds as clips, and one page on which to label them."""

import base64
import hashlib
import io
import re
from collections import Counter
from collections.abc import Sequence
from datetime import tzinfo
from itertools import groupby
from pathlib import Path

import numpy as np
import soundfile
import soxr
from matplotlib import colormaps
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from hivetone.audio.finding import recording_id
from hivetone.audio.reading import Clips, Recording
from hivetone.audio.start_times import later
from hivetone.classifying.answers import PAGE
from hivetone.classifying.shortlist import Candidate
from hivetone.dataset.class_names import UNSURE
from hivetone.errors import InputError
from hivetone.files import check_folder, check_output, replacing
from hivetone.model.classes import Classes
from hivetone.model.file import STARTER, Model
from hivetone.model.readiness import readiness_of
from hivetone.model.wingbeat import has_wingbeat
from hivetone.progress import Progress
from hivetone.reports.page import class_colours, is_page, write_page

CLIPS = "clips"
MAX_CLIPS = 2000

_PAGE_RATE = 16000
_PLOT_TOP_HZ = 2000
_PLOT_RANGE_DB = 50
_PALETTE = colormaps["magma"](np.arange(256), bytes=True)[:, :3].tobytes()
_WINDOW = np.hanning(1024).astype(np.float32)
_UNSURE_COLOUR = "#7a6a2c"
_COMMAND_KEYS = "slz"
"""Save, load and undo."""


def check_request(folder: Path, clips: int) -> None:
    """Accept a new folder, an empty one, or a review in which nothing has been saved yet."""
    if not 1 <= clips <= MAX_CLIPS:
        raise InputError(f"A review holds 1 to {MAX_CLIPS} clips, not {clips}. Ask for that many.")
    check_folder(folder)
    if not folder.exists():
        if not folder.absolute().parent.is_dir():
            raise InputError(f"There is no folder {folder.parent} to hold the review. Create it.")
        return
    names = sorted(path.name for path in folder.iterdir() if not path.name.startswith("."))
    if foreign := [name for name in names if name not in (PAGE, CLIPS)]:
        raise InputError(
            f"{folder} already holds {foreign[0]}. Each review needs a folder of its own, so that "
            "its corrections are kept. Use a new name."
        )
    check_output(folder / PAGE, is_page("review"))


def write_review(
    folder: Path,
    candidates: Sequence[Candidate],
    model: Model,
    zone: tzinfo | None,
    progress: Progress,
) -> Path:
    """Cut out the clips and write the page; return its path.

    Clips are named after their content and never deleted, so a table saved from an earlier page
    in this folder still labels the audio that was heard. The page is made to be sent on, so it
    names a recording's folder only to tell two of one name apart.
    """
    (folder / CLIPS).mkdir(parents=True, exist_ok=True)
    entries: dict[Candidate, dict[str, object]] = {}
    in_file_order = sorted(candidates, key=lambda each: (each.path, each.second))
    paths = {each.path for each in candidates}
    namesakes = Counter(path.name for path in paths)
    for path, group in groupby(in_file_order, lambda each: each.path):
        shown = Path(*path.parts[-2:]) if namesakes[path.name] > 1 else Path(path.name)
        source = {"recording": shown.as_posix(), "group": recording_id(path)}
        with Recording(path) as recording:
            rate = recording.info.rate
            for candidate in group:
                progress.advance("Cutting out clips", len(entries), len(candidates))
                (clip,) = next(recording.clips(rate, [candidate.second]))
                saved = _save_clip(folder / CLIPS, candidate, clip, rate)
                entries[candidate] = source | _entry(candidate, saved, clip, rate, zone)
    write_page(
        folder / PAGE,
        "review",
        title="Review",
        clips=[entries[candidate] for candidate in candidates],
        doubtful=sum(candidate.doubtful for candidate in candidates),
        likely=Counter(candidate.label for candidate in candidates if not candidate.doubtful),
        folder=folder.resolve().name,
        model_id=model.id,
        caveat=readiness_of(model).reason if model.recipe == STARTER else "",
        has_pitches=has_wingbeat(model.front_end),
        top_hz=_PLOT_TOP_HZ,
        choices=_choices(model.classes),
    )
    return folder / PAGE


def _choices(classes: Classes) -> list[dict[str, str]]:
    """Give each answer a key: the first letter of its name that is still free, or else a digit."""
    colours = class_colours(classes.names) | {UNSURE: _UNSURE_COLOUR}
    keys = {name: name[0] for name in ("worker", "drone", "other", UNSURE)}
    for name in classes.own:
        offered = re.findall("[a-z]", name.lower()) + list("12345")
        keys[name] = next(key for key in offered if key not in (*keys.values(), *_COMMAND_KEYS))
    order = ["worker", "drone", *classes.own, "other", UNSURE]
    return [{"label": name, "key": keys[name], "colour": colours[name]} for name in order]


def _save_clip(folder: Path, candidate: Candidate, clip: Clips, rate: int) -> Path:
    digest = hashlib.sha256(ascii(candidate.path.resolve()).encode() + clip.tobytes()).hexdigest()
    stem = re.sub(r"[^A-Za-z0-9]+", "-", candidate.path.stem)[:40]
    # The name must not start with a class, or the clip would seem to be labelled already.
    path = folder / f"clip_{stem}_{candidate.second}s_{digest[:10]}.wav"
    if not path.exists():
        with replacing(path) as scratch:
            scratch.write_bytes(_wav(clip, rate, "FLOAT"))
    return path


def _entry(
    candidate: Candidate, saved: Path, clip: Clips, rate: int, zone: tzinfo | None
) -> dict[str, object]:
    audible = soxr.resample(clip, rate, _PAGE_RATE)
    # A bee can be 65 dB under full scale, which nobody would hear.
    audible *= 0.7 / max(np.abs(audible).max(), 1e-9)
    time = later(candidate.time, 0, zone) if candidate.time else None
    return {
        "file": f"{CLIPS}/{saved.name}",
        "second": candidate.second,
        "time": time.isoformat(" ", "seconds") if time else None,
        "predicted": candidate.label,
        "margin": round(candidate.margin, 2),
        "doubtful": candidate.doubtful,
        "wingbeats_hz": sorted(candidate.wingbeats_hz),
        "worker_hz": candidate.worker_hz,
        "sound": _data_url("audio/wav", _wav(audible, _PAGE_RATE, "PCM_16")),
        "picture": _data_url("image/jpeg", _spectrogram(audible)),
    }


def _wav(samples: Clips, rate: int, subtype: str) -> bytes:
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, rate, subtype, format="WAV")
    return buffer.getvalue()


def _spectrogram(samples: Clips) -> bytes:
    frames = sliding_window_view(np.pad(samples, 512), 1024)[::80] * _WINDOW
    bins = 2048 * _PLOT_TOP_HZ // _PAGE_RATE
    level_db = 20 * np.log10(np.abs(np.fft.rfft(frames, 2048)[:, :bins]).T + 1e-6)
    # Wind below 100 Hz must not set the scale.
    top_db = level_db[2048 * 100 // _PAGE_RATE :].max()
    shades = 255 * np.clip((level_db[::-1] - top_db) / _PLOT_RANGE_DB + 1, 0, 1)
    picture = Image.fromarray(shades.astype(np.uint8))
    picture.putpalette(_PALETTE)
    buffer = io.BytesIO()
    picture.convert("RGB").save(buffer, "jpeg", quality=85)
    return buffer.getvalue()


def _data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
