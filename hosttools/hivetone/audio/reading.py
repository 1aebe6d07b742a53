"""A recording as seconds of mono audio, each made from its own samples alone."""

import math
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import soundfile
import soxr

from hivetone.audio.finding import UNREADABLE_SUFFIXES
from hivetone.audio.info import AudioInfo as AudioInfo
from hivetone.audio.info import Clips as Clips
from hivetone.audio.info import UnusableAudio as UnusableAudio
from hivetone.audio.uncompressed import UncompressedFile, is_uncompressed
from hivetone.model.definition import USABLE_BAND

if TYPE_CHECKING:
    from hivetone.audio.compressed import CompressedFile

BLOCK_SECONDS = 32
MIN_RATE, MAX_RATE = 1_000, 1_000_000
MAX_CHANNELS = 64
# Some programs write floats at the scale of their integers; beyond that, squares overflow.
_MAX_AMPLITUDE = 2.0**32
_MOST_MISSING = 0.2
"""A second that lacks more than this share of its samples counts as damaged."""


@dataclass(frozen=True, slots=True, order=True)
class Span:
    start_s: float
    end_s: float

    def clip_starts(self, info: AudioInfo) -> list[float]:
        """Return where the span's whole seconds start; a shorter span gets the second around it."""
        end_s = min(self.end_s, info.duration_s)
        # Tables round their times, so that three seconds can come out as 2.9999.
        count = math.floor(end_s - self.start_s + 1e-3)
        first = self.start_s if count > 0 else (self.start_s + end_s - 1) / 2
        count = max(count, 1)
        first = max(0.0, min(first, info.duration_s - count))
        return [first + second for second in range(count)]


class Recording:
    """An open recording that holds at least one second. Use it as a context manager.

    `info`, from an earlier `probe`, saves a pass over a compressed file.
    """

    def __init__(self, path: Path, *, top_hz: float = 0.0, info: AudioInfo | None = None) -> None:
        self.path = path
        self.damaged: list[float] = []
        """The starts of the seconds that could not be decoded, and were given as silence."""
        try:
            self._file = _open(path, info)
        except OSError as error:
            cause = f"it cannot be opened ({error.strerror}). Check the path and its permissions."
            raise UnusableAudio(path, cause) from None
        self.info = self._file.info
        if unfit := _why_unfit(self.info, top_hz):
            self._file.close()
            raise UnusableAudio(path, unfit, self.info)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._file.close()

    def clips(self, rate: int, starts: Iterable[float] | None = None) -> Iterator[Clips]:
        """Yield blocks shaped (n, rate): every whole second, or those that begin at `starts`."""
        wanted = range(self.info.seconds) if starts is None else list(starts)
        for first in range(0, len(wanted), BLOCK_SECONDS):
            block = wanted[first : first + BLOCK_SECONDS]
            clips = np.empty((len(block), rate), np.float32)
            for row, start_s in enumerate(block):
                second = self._second(start_s)
                if rate != self.info.rate:
                    second = soxr.resample(second, self.info.rate, rate)
                clips[row] = second
            yield clips

    def _second(self, start_s: float) -> Clips:
        """Return the loudest channel of one second, without its DC offset.

        Any sum of channels cancels some frequency when the microphones are apart or one is
        inverted. One channel cannot, and is what the sensor's one microphone would hear.
        """
        rate = self.info.rate
        try:
            channels, missing = self._file.read(round(start_s * rate), rate)
        except (soundfile.SoundFileError, OSError):
            cause = f"it cannot be read near {start_s:.0f} s. Copy it again."
            raise UnusableAudio(self.path, cause, self.info) from None
        if missing > _MOST_MISSING * rate:
            self.damaged.append(start_s)
            return np.zeros(rate, np.float32)
        if not -_MAX_AMPLITUDE <= channels.min() <= channels.max() <= _MAX_AMPLITUDE:
            cause = f"it holds NaN or infinite samples near {start_s:.0f} s. Export it again."
            raise UnusableAudio(self.path, cause, self.info)
        channels -= channels.mean(axis=1, keepdims=True)
        loudest: Clips = channels[np.vecdot(channels, channels).argmax()]
        return loudest


def first_bytes(path: Path) -> bytes:
    # Opening a pipe would wait for ever.
    if not stat.S_ISREG(path.stat().st_mode):
        raise UnusableAudio(path, "it is a pipe or a device, not a file. Save its sound first.")
    with path.open("rb", buffering=0) as file:
        return file.read(12)


def _open(path: Path, info: AudioInfo | None) -> "UncompressedFile | CompressedFile":
    if not (head := first_bytes(path)):
        raise UnusableAudio(path, "it is empty. Copy it again, or remove it.")
    if path.suffix.lower() in UNREADABLE_SUFFIXES:
        raise UnusableAudio(path, f"{path.suffix} files cannot be decoded. Convert it to WAV.")
    if not is_uncompressed(head):
        # FFmpeg costs 20 MB and a tenth of a second, which a card of WAVs is spared.
        from hivetone.audio.compressed import CompressedFile

        return CompressedFile(path, info)
    try:
        return UncompressedFile(path)
    except (soundfile.SoundFileError, TypeError) as error:
        detail = getattr(error, "error_string", "it has no header").rstrip(".")
        cause = f"it is damaged or is not audio ({detail}). Copy it again, or export it as WAV."
        raise UnusableAudio(path, cause) from None


def _why_unfit(info: AudioInfo, top_hz: float) -> str | None:
    if not MIN_RATE <= info.rate <= MAX_RATE or info.channels > MAX_CHANNELS:
        return (
            f"it has {info.channels} channels at {info.rate} Hz, and the limits are "
            f"{MAX_CHANNELS} channels and {MIN_RATE} to {MAX_RATE} Hz. Convert it."
        )
    if not info.frames:
        return "it is empty: it has a header and no samples. Copy it again, or remove it."
    if not info.seconds:
        return (
            f"it is too short: {info.frames} samples at {info.rate} Hz, and one second is needed. "
            "Use a longer cut."
        )
    if top_hz > USABLE_BAND * info.rate + 1e-6:
        return (
            f"its sample rate of {info.rate} Hz is too low for bands up to {top_hz:.0f} Hz, which "
            f"need {math.ceil(top_hz / USABLE_BAND - 1e-6)} Hz. Record at a higher rate, or train "
            "a model on audio like this."
        )
    return None


def probe(path: Path, *, top_hz: float = 0.0) -> AudioInfo:
    """Return the rate and the true length. Raises `UnusableAudio` for all that those can show."""
    with Recording(path, top_hz=top_hz) as recording:
        return recording.info


def duration_of(path: Path) -> float:
    """Return a recording's seconds, or infinity for one that will be skipped when it is read."""
    try:
        return probe(path).duration_s
    except UnusableAudio:
        return math.inf


def read_clips(
    path: Path,
    rate: int,
    *,
    top_hz: float = 0.0,
    starts: Iterable[float] | None = None,
) -> Iterator[Clips]:
    """Yield blocks shaped (n, rate): the whole file, or the seconds at `starts`.

    `UnusableAudio` can come after some blocks, since NaN shows only when it is reached. Drop
    those blocks then. A damaged second is all zeros. Samples can lie beyond plus or minus one.
    """
    with Recording(path, top_hz=top_hz) as recording:
        yield from recording.clips(rate, starts)
