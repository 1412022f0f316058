"""Texts as the terms that search compares: words in the singular, numbers, and units spelt one way."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import count, islice
from typing import Self

import numpy as np

from ..catalog.text import FUNCTION_WORDS, plain_apostrophes, singular
from ..catalog.units import unit_of

# They stand for the end of a text, a pause within a sentence, and the end of one.
END, PAUSE, STOP = "\0", ",", "."
# Letters and digits part, so that "GX4070" meets "GX 4070".
_TERM = re.compile(r"""\d+(?:[./]\d+)*\+?|[^\W\d_]+(?:'[^\W\d_]+)?|(?<=\d)["”″%]|[\0,.;:|(&]| [-–] """)
_SIGNS = {";": STOP, "&": "and", **dict.fromkeys((":", "|", "(", " - ", " – "), PAUSE)}
_BEFORE_WHAT_IS_LACKING, _LIST_JOINTS = ("no", "without", "non", "zero"), (PAUSE, "or", "nor")
_SPELT = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_DIGITS = {word: str(number) for number, word in enumerate(_SPELT, start=2)}
_LONGEST_LIST, _LONGEST_DENIAL = 9, 4
_TEXTS_PER_STEP = 20_000


@lru_cache(maxsize=100_000)
def _plain(piece: str) -> str:
    if piece[0].isdigit() or piece in _SIGNS:
        return _SIGNS.get(piece, piece)
    letters = "".join(sign for sign in unicodedata.normalize("NFKD", piece) if not unicodedata.combining(sign))
    word = letters.removesuffix("'s").replace("'", "")
    return _DIGITS.get(word) or (word if word in FUNCTION_WORDS else singular(word))


def is_telling(term: str) -> bool:
    return term[:1].isalnum() and term not in FUNCTION_WORDS


class Spellings(defaultdict[str, int]):
    """A number for each term, in the order in which they were met."""

    def __init__(self) -> None:
        super().__init__(count().__next__)


@dataclass(frozen=True)
class Terms:
    """The terms of many texts in a row, each text closed by `END`.

    Args:
        ids: Each term's number.
        texts: The text that it is of.
        is_number: Whether it is written in digits.
        is_lacking: The text says that there is none of it: "gluten-free", "too big for ovens", "no corn or soy".
    """

    ids: np.ndarray
    texts: np.ndarray
    is_number: np.ndarray
    is_lacking: np.ndarray

    @classmethod
    def of(cls, texts: Iterable[str], spellings: Spellings) -> Self:
        pieces, texts, steps = Spellings(), iter(texts), [np.zeros(0, np.int32)]
        while step := [text.replace(END, " ") + END for text in islice(texts, _TEXTS_PER_STEP)]:
            found = _TERM.findall(plain_apostrophes("".join(step).lower()))
            steps.append(np.fromiter(map(pieces.__getitem__, found), np.int32, len(found)))
        typed = np.concatenate(steps)
        words = np.array([spellings[_plain(piece)] for piece in pieces], np.int32)
        units = np.array([spellings[unit_of(piece) or _plain(piece)] for piece in pieces], np.int32)
        is_number = np.array([piece[0].isdigit() for piece in pieces], bool)[typed]
        ids = np.where(np.roll(is_number, 1), units[typed], words[typed])
        is_end = ids == spellings[END]
        return cls(ids, is_end.cumsum(dtype=np.int32) - is_end, is_number, _lacking(ids, spellings) & ~is_number)


def _lacking(ids: np.ndarray, spellings: Spellings) -> np.ndarray:
    def among(*terms: str) -> np.ndarray:
        return np.any([ids == spellings[term] for term in terms], axis=0)

    is_free, is_joint, is_stop = among("free"), among(*_LIST_JOINTS), among(STOP, END)
    opens = among(*_BEFORE_WHAT_IS_LACKING) | (np.roll(is_free, 1) & among("of", "from"))
    is_denied = np.roll(among("not", "too"), 1) & ~is_stop & ~among(PAUSE)
    if not (opens.any() or is_free.any() or is_denied.any()):
        return opens
    for _ in range(_LONGEST_DENIAL - 1):
        is_denied |= np.roll(is_denied, 1) & ~is_stop & ~among(PAUSE, "but", "and")
    # The first entry may have two words, as in "no added sugar".
    lacking = np.roll(opens, 1) & ~is_stop
    lacking |= np.roll(lacking, 1) & ~is_stop
    for _ in range(_LONGEST_LIST):
        lacking |= np.roll(lacking, 1) & (is_joint | np.roll(is_joint, 1)) & ~is_stop
    return (lacking | is_denied | (np.roll(is_free, -1) & ~is_stop)) & ~is_joint


@lru_cache(maxsize=8192)
def terms_of(text: str) -> tuple[tuple[str, bool], ...]:
    """Those of one short text, each with whether the text says that there is none of it."""
    found = Terms.of([text], spellings := Spellings())
    words = list(spellings)
    return tuple(zip(map(words.__getitem__, found.ids[:-1].tolist()), found.is_lacking.tolist(), strict=False))


def telling_terms(text: str) -> list[str]:
    return [term for term, _ in terms_of(text) if is_telling(term)]


def term_set(text: str) -> frozenset[str]:
    """Quicker than `terms_of`, since it knows nothing of units or of what is lacking."""
    return frozenset(map(_plain, _TERM.findall(plain_apostrophes(text.lower()))))
