"""Which class a word in a table, a file's name or a folder's name stands for."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Final

from hivetone.errors import InputError, did_you_mean
from hivetone.model.classes import STANDARD, Classes

UNSURE: Final = "unsure"
"""Audio that someone looked at and wants left out."""

Meaning = str
"""The name of a class, or `UNSURE`."""

_WORDS: dict[str, Meaning] = {
    "worker": "worker",
    "bee": "worker",
    "drone": "drone",
    "other": "other",
    "noise": "other",
}
_BUILT_IN: dict[str, Meaning] = {
    **_WORDS,
    **{f"{word}s": label for word, label in _WORDS.items()},
    UNSURE: UNSURE,
}


def _spelling(text: str) -> str:
    # macOS stores accents in file names as separate marks.
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFC", text).casefold()).strip()


class Vocabulary:
    """The built-in words, and the user's own, which win over them."""

    def __init__(
        self, own_words: Mapping[str, str] | None = None, classes: Classes = STANDARD
    ) -> None:
        self._listed = ", ".join(classes.names)
        plurals = {f"{_spelling(name)}s": name for name in classes.own}
        targets = plurals | _BUILT_IN | {_spelling(name): name for name in classes.own}
        self._meanings = dict(targets)
        for name, target in (own_words or {}).items():
            if (meaning := targets.get(_spelling(target))) is None:
                raise InputError(
                    f"--label {name}={target}: the class must be {self._listed} or {UNSURE} "
                    f"(to leave it out).{did_you_mean(target, targets)}"
                )
            self._meanings[_spelling(name)] = meaning
        words = sorted(filter(None, self._meanings), key=len, reverse=True)
        # A word ends where letters do; one that ends in a digit, where digits do too.
        self._first_word = re.compile(
            "|".join(
                re.escape(word) + (r"(?![^\W_])" if word[-1].isdigit() else r"(?![^\W\d_])")
                for word in words
            )
        )

    def meaning(self, word: str) -> Meaning | None:
        return self._meanings.get(_spelling(word))

    def meaning_of_start(self, name: str) -> Meaning | None:
        match = self._first_word.match(_spelling(name))
        return self._meanings[match[0]] if match else None

    def unknown(self, word: str, where: str) -> InputError:
        return InputError(
            f"{where}: the label {word!r} is none of {self._listed} or {UNSURE}."
            f"{did_you_mean(word, self._meanings)} Correct it, or say what it means with "
            f'--label "{word}=CLASS". When training, --class "{word}" makes it a class of its own.'
        )
