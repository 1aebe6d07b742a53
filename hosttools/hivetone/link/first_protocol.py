"""Sensors that still run release 0.1.0, so that a visit after an upgrade is not in vain.

Protocol 2 only added messages, and fields at the ends of structures.
"""

from typing import Final

from hivetone.formats.messages import Message, Status, TimeAnswer
from hivetone.formats.settings import Settings
from hivetone.formats.states import State, Verdict

FIRST_PROTOCOL: Final = 1
_STATUS_BYTES, _SETTINGS_BYTES = 71, 59


def upgraded(message: Message, reply: bytes) -> bytes:
    """Give a reply the form of protocol 2, with defaults in the fields that it lacks."""
    if message == Message.SET_CLOCK:
        return TimeAnswer(taken=True).pack()
    if message != Message.STATUS:
        return reply
    verdict_start = _STATUS_BYTES + _SETTINGS_BYTES
    parts = (
        (reply[:_STATUS_BYTES], bytes(Status.size())),
        (reply[_STATUS_BYTES:verdict_start], Settings().pack()),
        (reply[verdict_start:], Verdict(0, State.LEARNING).pack()),
    )
    return b"".join(part + defaults[len(part) :] for part, defaults in parts)
