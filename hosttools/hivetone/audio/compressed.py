"""Compressed audio, and the sound of videos, decoded by FFmpeg through PyAV.

The length in such a file's header may be missing, a guess, or wrong after a power cut. So it is
not trusted: the length is where the last sound frame ends.
"""

import math
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TypeAlias

import av
import numpy as np
from av.container import InputContainer

from hivetone.audio.info import AudioInfo, Clips, UnusableAudio

# FFmpeg also reads playlists, which would make it open other files and addresses.
_CONTAINERS = "flac,mp3,ogg,mov,matroska,aac,asf,amr,avi,mpegts,wv,ape,ac3,wav,w64,aiff,caf,au"
_Packet: TypeAlias = "av.Packet[av.AudioStream]"
_TAG_CHARACTERS = 4096
_TAIL_PACKETS = 16
# Leftover bytes can pass for a frame, but hardly for several in a row.
_SOUND_RUN = 4
_JITTER_S = 0.05
_LONGEST_GAP_S = 600
_KEPT_BEHIND_S = 2
_FAR_S = 10
"""Going through this much sound takes longer than a jump over it."""
# Before damage, FFmpeg hands out the last frames of a FLAC in one packet without a time.
_LAST_FRAMES_S = 3
_LARGEST_MP3_FRAME = 2881
"""In bytes. FFmpeg hands out what it skipped together with the next frame, as a larger packet."""


class _Timeline:
    """Turns timestamps into seconds from the start. Short gaps stay, and jumps are closed."""

    def __init__(self, origin_s: float) -> None:
        self.shift_s, self.end_s = -origin_s, 0.0

    def place(self, time_s: float | None, duration_s: float) -> float:
        start_s = self.end_s
        if time_s is not None:
            gap_s = time_s + self.shift_s - self.end_s
            if not -_JITTER_S <= gap_s <= _LONGEST_GAP_S:
                self.shift_s -= gap_s
            # An Ogg file may begin with samples from before its start, which do not count.
            elif gap_s > _JITTER_S or not self.end_s:
                start_s += gap_s
        self.end_s = start_s + duration_s
        return start_s


class CompressedFile:
    """Reads forwards cheaply. Only in FLAC can reading also begin anywhere."""

    def __init__(self, path: Path, info: AudioInfo | None = None) -> None:
        self._path = path
        self.info = info or survey(path)
        self._pieces: Generator[tuple[int, Clips], None, None] | None = None
        self._held: deque[tuple[int, Clips]] = deque()
        self._earliest = self._reached = 0

    def close(self) -> None:
        if self._pieces:
            self._pieces.close()

    def read(self, start: int, count: int) -> tuple[Clips, int]:
        """Return samples shaped (channels, count), and how many are zeros for want of audio."""
        rate, end = self.info.rate, start + count
        is_far = self.info.random_access and start > self._reached + _FAR_S * rate
        if self._pieces is None or start < self._earliest or is_far:
            self.close()
            self._pieces = _pieces(self._path, self.info, start)
            self._held.clear()
            self._earliest = self._reached = start
        self._earliest = max(self._earliest, start - _KEPT_BEHIND_S * rate)
        while self._reached < end and (piece := next(self._pieces, None)):
            self._reached = piece[0] + piece[1].shape[1]
            if self._reached > self._earliest:
                self._held.append(piece)
        while self._held and self._held[0][0] + self._held[0][1].shape[1] <= self._earliest:
            self._held.popleft()
        samples, missing = np.zeros((self.info.channels, count), np.float32), count
        for first, held in self._held:
            low, high = max(first, start), min(first + held.shape[1], end)
            if low < high:
                samples[:, low - start : high - start] = held[:, low - first : high - first]
                missing -= high - low
        return samples, missing


def survey(path: Path) -> AudioInfo:
    """Jobs ask for a file's start time, its length and its sound. It is gone through only once."""
    status = path.stat()
    return _survey(path, status.st_size, status.st_mtime_ns)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[InputContainer, av.AudioStream]]:
    options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "none"}
    try:
        with (
            path.open("rb") as file,
            av.open(
                file,
                "r",
                # Trying every other format costs as much as decoding a second.
                "flac" if file.peek(4).startswith(b"fLaC") else None,
                container_options=options,
                metadata_errors="ignore",
            ) as container,
        ):
            # A phone's video can hold a second, spatial sound track that nothing decodes.
            stream = next((each for each in container.streams.audio if each.codec_context), None)
            if stream is None:
                raise UnusableAudio(path, "it has no sound that can be decoded. Export its sound.")
            if stream.codec_context.name == "flac":
                stream.codec_context.options = {"err_detect": "crccheck+explode"}
            yield container, stream
    except av.FFmpegError as error:
        cause = f"it is damaged or is not audio ({error.strerror}). Copy it again."
        raise UnusableAudio(path, cause) from None


def _packets(container: InputContainer, stream: av.AudioStream) -> Iterator[_Packet]:
    """Yield packets up to the file's end, or up to damage that the container cannot get past."""
    try:
        yield from (packet for packet in container.demux(stream) if packet.size)
    except (av.FFmpegError, IndexError):
        return


def _frames(stream: av.AudioStream, packets: Iterable[_Packet]) -> Iterator[av.AudioFrame | None]:
    """Yield None in place of a packet that cannot be decoded."""
    for packet in packets:
        try:
            yield from stream.decode(packet)
        except av.FFmpegError:
            yield None


def _fits(frame: av.AudioFrame, info: AudioInfo) -> bool:
    return frame.sample_rate == info.rate and frame.layout.nb_channels == info.channels


@lru_cache(maxsize=1 << 15)
def _survey(path: Path, size: int, modified_ns: int) -> AudioInfo:
    """Find the length from the packets' timestamps, decoding only the first and the last few."""
    with _opened(path) as (container, stream):
        packets = _packets(container, stream)
        first = next(filter(None, _frames(stream, packets)), None)
        if first is None:
            raise UnusableAudio(path, "it holds no sound that can be decoded. Copy it again.")
        # A tap on a video counts from its first picture, and the sound can start later.
        pictures = [
            float(video.start_time * video.time_base)
            for video in container.streams.video
            if video.start_time is not None and video.time_base and video.average_rate
        ]
        origin_s = max(0.0, min([first.time or 0.0, *pictures]))
        is_flac = container.format.name == "flac"
        tags = {
            name.lower(): text[:_TAG_CHARACTERS]
            for name, text in (stream.metadata | container.metadata).items()
        }
        info = AudioInfo(first.sample_rate, 0, first.layout.nb_channels, is_flac, origin_s, tags)
        timeline = _Timeline(origin_s)
        timeline.place(first.time, first.samples / info.rate)
        tick_s = float(stream.time_base or 0)
        stated_s = (stream.duration or 0) * tick_s
        tail: deque[_Packet] = deque(maxlen=_TAIL_PACKETS)
        as_stated = replace(info, frames=round(stated_s * info.rate))
        if is_flac and stated_s > _FAR_S and _ends_at(path, as_stated.frames):
            return as_stated
        hole_s = math.inf
        for packet in packets:
            if packet.size > _LARGEST_MP3_FRAME and container.format.name == "mp3":
                hole_s = min(hole_s, timeline.end_s)
            time_s = None if packet.pts is None else packet.pts * tick_s
            # FLAC numbers its frames, which gives away those that an older file left on the card.
            is_near_end = is_flac and stated_s and abs(stated_s - timeline.end_s) < _LAST_FRAMES_S
            latest_s = max(stated_s, timeline.end_s + _JITTER_S)
            if is_near_end and time_s is not None and not timeline.end_s - 1 < time_s < latest_s:
                fault = "ends in a piece of another recording, which is left out."
                return replace(as_stated, random_access=False, fault=fault)
            # Where a very short Ogg has another joined to it, a duration can wrap around.
            duration_s = (packet.duration or 0) * tick_s
            timeline.place(time_s, duration_s if duration_s < _LONGEST_GAP_S else 0)
            tail.append(packet)
        if is_flac and round(timeline.end_s * info.rate) == as_stated.frames:
            return as_stated
        stream.codec_context.flush_buffers()
        frames = list(_frames(stream, tail))
        last = frames[-1] if frames else None
        if last and last.time is not None and all(each and _fits(each, info) for each in frames):
            length = round((last.time + timeline.shift_s) * info.rate) + last.samples
        else:
            length = _decoded_length(path, info)
    info = replace(info, frames=length)
    if hole_s < info.duration_s - 1:
        fault = (
            f"has bytes that are not sound at {hole_s:.0f} s. If sound was lost there, all later "
            "seconds get too early a time, because an MP3 holds no timestamps."
        )
        return replace(info, fault=fault)
    # Other formats state a guess.
    if is_flac and stated_s and abs(stated_s - info.duration_s) >= 1:
        fault = f"holds {info.seconds} s, and its header says {stated_s:.0f} s. All of it is read."
        return replace(info, random_access=False, fault=fault)
    return info


def _ends_at(path: Path, length: int) -> bool:
    """Jump to where a FLAC says that it ends, so that a sound file is not read twice."""
    with _opened(path) as (container, stream):
        try:
            container.seek(length - 1, stream=stream)
        except av.FFmpegError:
            return False
        ends = [
            (packet.pts or 0) + (packet.duration or 0) for packet in _packets(container, stream)
        ]
        return ends[-1:] == [length]


def _decoded_length(path: Path, info: AudioInfo) -> int:
    length = 0
    with closing(_placed(path, info, 0)) as frames:
        for first, frame, run in frames:
            if run >= _SOUND_RUN or first == length:
                length = first + frame.samples
    return length


def _placed(
    path: Path, info: AudioInfo, start: int
) -> Generator[tuple[int, av.AudioFrame, int], None, None]:
    """Yield each frame after its first sample's number, and count the sound frames in a row."""
    timeline, run = _Timeline(info.origin_s), 0
    with _opened(path) as (container, stream):
        seeks = info.random_access and start > info.rate
        if seeks and stream.time_base:
            container.seek(
                int((info.origin_s + start / info.rate - 1) / stream.time_base), stream=stream
            )
        for frame in _frames(stream, _packets(container, stream)):
            if frame is None or not _fits(frame, info):
                run = 0
                continue
            # After a seek or a lost frame, the timestamp says where the sound goes on.
            if not run and frame.time is not None:
                gap_s = frame.time + timeline.shift_s - timeline.end_s
                if seeks or 0 < gap_s <= _JITTER_S:
                    timeline.end_s += gap_s
                seeks = False
            run += 1
            start_s = timeline.place(frame.time, frame.samples / info.rate)
            yield round(start_s * info.rate), frame, run


def _pieces(path: Path, info: AudioInfo, start: int) -> Generator[tuple[int, Clips], None, None]:
    """Join frames that follow each other into about a second, which is quicker to convert."""
    joined, end = av.AudioFifo(), 0
    with closing(_placed(path, info, start)) as frames:
        for first, frame, _ in frames:
            if first + frame.samples <= start:
                continue
            if (first != end or joined.samples >= info.rate) and (piece := joined.read()):
                yield end - piece.samples, _floats(piece, info.channels)
            frame.pts, end = None, first + frame.samples
            try:
                joined.write(frame)
            except ValueError:
                # Leftover bytes can pass for a frame with another size of sample.
                end = first
    if piece := joined.read():
        yield end - piece.samples, _floats(piece, info.channels)


def _floats(frame: av.AudioFrame, channels: int) -> Clips:
    samples = frame.to_ndarray()
    if not frame.format.is_planar:
        samples = samples.reshape(-1, channels).T
    if samples.dtype.kind == "f":
        return samples.astype(np.float32, copy=False)
    # Unsigned samples keep an offset, which goes with the DC offset.
    return np.multiply(samples, 2.0 ** (1 - 8 * samples.itemsize), dtype=np.float32)
