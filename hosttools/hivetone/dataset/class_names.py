"""Which class a word in a table, a file's name or a folder's name stands for."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Final

from hivetone.errors import InputError, did_you_mean, setting
from hivetone.model.classes import STANDARD, Classes

UNSURE: Final = "unsure"
"""Audio that someone looked at and wants left out."""

# `nobee` is how the public "To bee or not to bee" recordings mark outside sounds.
_SYNONYMS = {"bee": "worker", "noise": "other", "nobee": "other", "no bee": "other"}


def _spelling(text: str) -> str:
    # macOS stores accents in file names as separate marks.
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFC", text).casefold()).strip()


class Vocabulary:
    """The words for each class. The user's own words win, and then the names of the classes."""

    def __init__(
        self, own_words: Mapping[str, str] | None = None, classes: Classes = STANDARD
    ) -> None:
        self._choices = f"{', '.join(classes.names)} or {UNSURE}"
        names = {_spelling(name): name for name in classes.names}
        if len(names) < len(classes) or "" in names:
            raise InputError(
                f"The classes {', '.join(classes.own)} cannot be told apart in file names, where "
                "spaces, hyphens and underscores count alike. Give each a word of its own."
            )
        singular = _SYNONYMS | names
        built_in = {f"{word}s": name for word, name in singular.items()} | singular
        built_in[UNSURE] = UNSURE
        self._meanings = dict(built_in)
        for word, target in (own_words or {}).items():
            if (meaning := built_in.get(_spelling(target))) is None:
                raise InputError(
                    f"{word!r} is to mean {target!r} {setting('labels')}, and the class must be "
                    f"{self._choices} (to leave it out).{did_you_mean(target, built_in)}"
                )
            self._meanings[_spelling(word)] = meaning
        words = sorted(filter(None, self._meanings), key=len, reverse=True)
        # A word ends where letters do; one that ends in a digit, where digits do too.
        self._word = re.compile(
            r"(?<![^\W_])(?:"
            + "|".join(
                re.escape(word) + (r"(?![^\W_])" if word[-1].isdigit() else r"(?![^\W\d_])")
                for word in words
            )
            + ")"
        )

    def meaning(self, word: str) -> str | None:
        return self._meanings.get(_spelling(word))

    def meaning_of_start(self, name: str) -> str | None:
        match = self._word.match(_spelling(name))
        return self._meanings[match[0]] if match else None

    def occurs_in(self, text: str) -> bool:
        return self._word.search(_spelling(text)) is not None

    def unknown(self, word: str, where: str) -> InputError:
        return InputError(
            f"{where}: the label {word!r} is none of {self._choices}."
            f"{did_you_mean(word, self._meanings)} Correct it, or say which class it means "
            f"{setting('labels')}. Training can also learn it as a class of its own "
            f"{setting('classes')}."
        )
