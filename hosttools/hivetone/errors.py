"""Failures that a user can act on. Each message says what was found, needed, and what to do."""

import re
from difflib import get_close_matches
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterable

    from pydantic import ValidationError


class HivetoneError(Exception):
    """A check failed, or a device or tool did not do its part."""

    exit_status = 1


class InputError(HivetoneError):
    """A file, folder or option is wrong."""

    exit_status = 2


class Cancelled(HivetoneError):
    """The caller stopped the job with `Progress.cancel`."""


def describe(error: Exception) -> str:
    """Return an error's message, with advice added where it comes from the operating system."""
    if not isinstance(error, OSError):
        return str(error)
    advice = "Check the path, its permissions and the free disk space."
    if isinstance(error, PermissionError):
        # Windows refuses to replace a file that a spreadsheet has open.
        advice = "Close it if another program has it open, or check its permissions."
    return f"{error.filename or 'A file operation failed'}: {error.strerror or error}. {advice}"


def setting(name: str) -> str:
    """Point a message at a job's parameter. Each interface shows this in its own words."""
    return f"(`{name}`)"


SETTING = re.compile(r" ?\(`(\w+)`\)")


def did_you_mean(word: str, known: "Iterable[str]") -> str:
    """Return a sentence, with a leading space, that names the nearest known word; or nothing."""
    nearest = get_close_matches(word.lower(), list(known), n=1)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""


def first_problem(error: "ValidationError") -> str:
    """Describe the first thing that pydantic refused, with the key that holds it."""
    problem = error.errors()[0]
    message = problem["msg"].removeprefix("Value error, ")
    key = ".".join(str(part) for part in problem["loc"])
    return f"{key}: {message}" if key else message
