"""No bytes may crash or hang the device, which runs under the sanitizers here."""

import random
import threading
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hivetone.formats.messages import MAX_REQUEST_BYTES, FrameHeader, Message, Outcome
from hivetone.link.framing import decode_reply, encode_frame
from hivetone.simulator.board import VirtualBoard
from hivetone.simulator.calls import BoardSetup
from hivetone.simulator.microphone import playing
from hivetone.simulator.program import NativeProgram
from tests.support.projects import sanitized_simulator

WATCHDOG_S = 120


@pytest.fixture(scope="module")
def board(project):
    with closing(NativeProgram([sanitized_simulator(project)])) as program:
        # A hang then fails like a crash does.
        watchdog = threading.Timer(WATCHDOG_S, program.close)
        watchdog.start()
        yield VirtualBoard(program, playing((), 16000), BoardSetup(has_baud=True))
        watchdog.cancel()


def request(message, payload):
    return encode_frame(FrameHeader(message, Outcome.REQUEST, 7), payload)


def replies(board, data):
    return [decode_reply(frame) for frame in board.run(received=data).split(b"\0") if frame]


def echoes(board, payload):
    return [reply.payload for reply in replies(board, request(Message.ECHO, payload))] == [payload]


@given(st.binary(max_size=3000), st.binary(max_size=MAX_REQUEST_BYTES))
def test_the_request_after_any_junk_is_answered(board, junk, payload):
    assert replies(board, junk) == []
    assert echoes(board, payload)


@pytest.mark.parametrize("byte", [b"\0", b"\1", b"\xff"])
def test_every_length_up_to_the_limit_and_none_beyond(board, byte):
    for size in range(MAX_REQUEST_BYTES + 300):
        assert echoes(board, byte * size) == (size <= MAX_REQUEST_BYTES), size


def test_a_changed_bit_anywhere_drops_the_frame(board):
    frame = request(Message.ECHO, bytes(range(40)))
    for bit in range(8, 8 * len(frame) - 8):
        damaged = bytearray(frame)
        damaged[bit // 8] ^= 1 << bit % 8
        assert replies(board, bytes(damaged)) == [], bit


def test_whole_frames_with_any_content_are_answered(board):
    rng = random.Random(0)
    words = [b"\0\0\0\0", b"\1\0\0\0", b"\0\x08\0\0", b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f"]
    for _ in range(4000):
        message = rng.choice([*Message, rng.randrange(256)])
        for _ in range(rng.choice([1, 1, 5])):
            payload = rng.choice(words[:2]) + rng.choice(words) + rng.randbytes(rng.randrange(1000))
            payload = payload[: rng.choice([0, 3, 4, 8, 11, 1024])]
            (reply,) = replies(board, request(message, payload))
            assert reply.tag == 7 and reply.outcome in list(Outcome)
            if message == Message.NAP and reply.outcome == Outcome.DONE:
                # It would now sleep as it was asked to, and hear nothing meanwhile.
                board.reset()
            board.run(board.now_ms + rng.choice([0, 0, 30]))
    assert echoes(board, b"alive")
