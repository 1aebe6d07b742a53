"""Streams one second of audio to the device, and fetches what it made of it."""

import secrets
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from hivetone.audio.samples import Samples, pack_samples
from hivetone.formats.messages import SAMPLE_BYTES, ClipPosition, ClipQuery, ClipResult, Message
from hivetone.link.connection import (
    RECOVERIES,
    REPLY_LATENCY_S,
    TRIES_BEFORE_RECOVERY,
    Connection,
    DeviceForgot,
)
from hivetone.link.framing import frame_bytes
from hivetone.model.definition import WINGBEAT_OUTPUTS
from hivetone.model.file import Model
from hivetone.model.wingbeat import PITCHES, has_wingbeat


@dataclass(frozen=True)
class DeviceClip:
    result: ClipResult
    features: NDArray[np.float64]
    bands_db: NDArray[np.float64]
    profile: NDArray[np.float64]
    """The wingbeat profile, shaped (outputs, pitches). Empty where the front end has none."""

    @property
    def error(self) -> float:
        return self.result.error_q32 / 2**32

    @property
    def scores(self) -> NDArray[np.float64]:
        return np.asarray(np.array(self.result.scores_q16) / 2**16)


def classify_on_device(
    connection: Connection, model: Model, samples: Samples, worker_hz: float | None = None
) -> DeviceClip:
    audio = pack_samples(samples)
    for _ in range(RECOVERIES):
        clip = secrets.randbits(32)
        with suppress(DeviceForgot):
            _Stream(connection, clip, audio).send_all()
            return _fetch_result(
                connection, ClipQuery(clip, 0, round(16 * (worker_hz or 0))), model
            )
    raise connection.unreliable()


@dataclass(frozen=True)
class _Sent:
    tag: int
    size: int
    end: int
    """The sample after its last."""
    attempt: int


class _Stream:
    """Keeps the device's buffer full, and goes back to the first sample that did not arrive."""

    def __init__(self, connection: Connection, clip: int, audio: bytes) -> None:
        self._connection, self._link = connection, connection.link
        self._clip, self._audio = clip, audio
        self._total = len(audio) // SAMPLE_BYTES
        self._chunk = (connection.largest_payload - ClipPosition.size()) // SAMPLE_BYTES
        self._unanswered: deque[_Sent] = deque()
        self._next = self._arrived = self._attempt = 0

    def send_all(self) -> None:
        self._connection.stay_in_step()
        setbacks = 0
        while self._arrived < self._total:
            if not self._link.has_reply():
                self._fill_buffer()
            arrived, attempt = self._arrived, self._attempt
            self._await_answer()
            setbacks = (setbacks if self._arrived == arrived else 0) + self._attempt - attempt
            if self._attempt > attempt and setbacks % TRIES_BEFORE_RECOVERY == 0:
                if setbacks >= TRIES_BEFORE_RECOVERY * RECOVERIES:
                    raise self._connection.unreliable()
                self._unanswered.clear()
                self._connection.recover(slower=setbacks > TRIES_BEFORE_RECOVERY)

    def _fill_buffer(self) -> None:
        room = self._connection.hello.buffer_bytes - sum(sent.size for sent in self._unanswered)
        largest = frame_bytes(self._connection.largest_payload)
        frames = []
        while self._next < self._total and room >= largest:
            start, self._next = self._next, min(self._next + self._chunk, self._total)
            samples = self._audio[start * SAMPLE_BYTES : self._next * SAMPLE_BYTES]
            payload = ClipPosition(self._clip, start).pack() + samples
            tag, frame = self._link.frame(Message.CLIP_AUDIO, payload)
            self._unanswered.append(_Sent(tag, len(frame), self._next, self._attempt))
            frames.append(frame)
            room -= len(frame)
        if frames:
            self._link.write(b"".join(frames))

    def _await_answer(self) -> None:
        on_the_way_s = self._link.seconds_for(sum(sent.size for sent in self._unanswered))
        deadline = time.monotonic() + REPLY_LATENCY_S + on_the_way_s
        while time.monotonic() < deadline and (reply := self._link.receive(deadline)):
            if any(sent.tag == reply.tag for sent in self._unanswered):
                # Requests are answered in order, so those before this one have left the buffer.
                while (sent := self._unanswered.popleft()).tag != reply.tag:
                    pass
                payload = self._connection.payload_of(reply, Message.CLIP_AUDIO)
                self._note(sent, self._connection.parse(ClipPosition, payload).offset)
                return
        self._unanswered.clear()
        self._go_back()

    def _note(self, sent: _Sent, needed: int) -> None:
        if needed < self._arrived:
            raise DeviceForgot("The sensor restarted in the middle of a clip.")
        self._arrived = needed
        self._next = max(self._next, needed)
        if needed < sent.end and sent.attempt == self._attempt:
            self._go_back()

    def _go_back(self) -> None:
        self._next = self._arrived
        self._attempt += 1


def _fetch_result(connection: Connection, query: ClipQuery, model: Model) -> DeviceClip:
    shape = (model.front_end.frames, model.front_end.bands)
    profile_at = ClipResult.size() + 4 * len(model.features)
    bands_at = profile_at + 2 * len(WINGBEAT_OUTPUTS) * PITCHES * has_wingbeat(model.front_end)
    size = bands_at + 2 * shape[0] * shape[1]
    data = b""
    while len(data) < size:
        piece = connection.request(Message.CLIP_RESULT, replace(query, offset=len(data)).pack())
        # A device with fewer frames than the reference has less to give. `frames` shows that.
        data += piece or bytes(size - len(data))
    return DeviceClip(
        connection.parse(ClipResult, data),
        features=np.frombuffer(data[ClipResult.size() : profile_at], "<i4") / 2**16,
        bands_db=np.frombuffer(data[bands_at:size], "<i2").reshape(shape) / 2**7,
        profile=np.frombuffer(data[profile_at:bands_at], "<u2").reshape(-1, PITCHES) / 2**15,
    )
