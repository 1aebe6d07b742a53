"""WAV and its kin, read by libsndfile, which can begin at any sample."""

import os
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import soundfile

from hivetone.audio.info import AudioInfo, Clips
from hivetone.audio.riff import Tail, locate_samples

_MAGIC = (b"RIFF", b"RIFX", b"RF64", b"riff", b"FORM", b".snd", b"dns.", b"Crea", b"NIST")
_SAMPLE_BYTES = {"PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8}
_SAMPLE_BYTES |= dict.fromkeys(("PCM_U8", "PCM_S8", "ULAW", "ALAW"), 1)
# Random bytes read as samples have an RMS of 0.58, which no usable recording reaches.
_LOUDEST_RMS = 0.5


def is_uncompressed(head: bytes) -> bool:
    """Tell from a file's first 12 bytes. Its name may have any ending."""
    return head.startswith(_MAGIC) and head[8:] != b"AVI "


class _Stream(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        # Otherwise soundfile seeks after every read, which is slow.
        return False


class UncompressedFile:
    def __init__(self, path: Path) -> None:
        self._position = 0
        with ExitStack() as self._stack:
            name = str(path) if sys.platform == "win32" else os.fsencode(path)
            self._file = self._stack.enter_context(_Stream(name))
            self.info = self._true_extent(path)
            self._stack = self._stack.pop_all()

    def close(self) -> None:
        self._stack.close()

    def read(self, start: int, count: int) -> tuple[Clips, int]:
        """Return samples shaped (channels, count), and how many are zeros for want of audio."""
        # The decoder hands out 16-bit samples five times as fast as it converts them.
        dtype = "int16" if self._file.subtype == "PCM_16" else "float32"
        if start != self._position:
            self._file.seek(start)
        frames = self._file.read(count, dtype, always_2d=True)
        self._position = start + len(frames)
        channels: Clips = frames.T.astype(np.float32, order="C")
        if dtype == "int16":
            channels *= 2.0**-15
        if missing := count - len(frames):
            channels = np.pad(channels, ((0, 0), (0, missing)))
        return channels, missing

    def _true_extent(self, path: Path) -> AudioInfo:
        """Read past a size that the recorder never wrote, or did not bring up to date."""
        file = self._file
        rate, channels, frames = file.samplerate, file.channels, file.frames
        stride = _SAMPLE_BYTES.get(file.subtype, 0) * channels
        samples = locate_samples(path) if stride else None
        fault = ""
        if samples and samples.cut_short:
            fault = f"ends before its header says: it holds {frames // rate} s."
        elif samples and not samples.more_chunks and samples.present // stride >= frames + rate:
            tail = self._stack.enter_context(Tail(path, samples.offset))
            raw = _Stream(tail, "r", rate, channels, file.subtype, "LITTLE", "RAW")
            self._file = self._stack.enter_context(raw)
            stated, frames = frames, self._end_of_audio(0 if samples.unfinished else frames, rate)
            if not samples.unfinished and frames > stated:
                fault = (
                    f"goes on past the {stated // rate} s that its header gives. "
                    f"It holds {frames // rate} s of audio, which are read."
                )
        return AudioInfo(rate, frames, channels, stride > 0, fault=fault)

    def _end_of_audio(self, sure: int, rate: int) -> int:
        """Go back over filler: space that the recorder reserved, and never filled."""
        end = int(self._file.frames)
        while end - rate >= sure:
            samples, _ = self.read(end - rate, rate)
            # Random bytes overflow when they are read as floats.
            with np.errstate(all="ignore"):
                if np.ptp(samples) > 0 and samples.std() < _LOUDEST_RMS:
                    return end
            end -= rate
        return sure or int(self._file.frames)
