"""Which column some words speak of: "who wrote" is the author, and "the decade thing" the year."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..catalog.meanings import ROLES, meanings_of
from ..catalog.text import COMMON_WORDS, content_words, spoken_relation
from ..catalog.units import unit_of
from ..index.answering import Answerer
from ..index.encoders import bundled_encoders
from .adjectives import adjectives, own_sign

_MIN_LETTERS_TO_SHORTEN = 5


class ColumnFinder:
    def __init__(self, answerer: Answerer) -> None:
        self.answerer, self.columns = answerer, list(answerer.columns)
        self.catalog = catalog = answerer.catalog
        self._cues = {}
        for column in self.columns:
            # A yes/no column goes by its whole name: "performance fabric" is not the fabric.
            own = [re.escape(spoken_relation(column))] if column in catalog.flags else _own_words(column)
            if cues := own + [
                meaning.words
                for meaning in meanings_of(column, catalog)
                if meaning.words and column not in catalog.flags
            ]:
                self._cues[column] = re.compile(rf"\b(?:{'|'.join(cues)})\b")

    def words_for(self, column: str, text: str, start: int, end: int) -> list[tuple[int, int]]:
        """Where, within this stretch, the text speaks of the column."""
        return [match.span() for match in self._cues[column].finditer(text, start, end)] if column in self._cues else []

    def named_in(self, words: str) -> tuple[str, ...]:
        """Those with the most cues among the words: "front camera" is not the rear one."""
        counts = {column: len(set(cue.findall(words))) for column, cue in self._cues.items()}
        named = tuple(column for column, count in counts.items() if count and count == max(counts.values()))
        said = [word for word in content_words(words) if len(word) >= _MIN_LETTERS_TO_SHORTEN] if not named else []
        return named or tuple(name for short, name in self._shortened if any(_shortens(short, word) for word in said))

    @cached_property
    def _shortened(self) -> list[tuple[str, str]]:
        """The words of columns' names that may stand for longer ones, as "wt" and "stab" do."""
        words = ((word, name) for name in self.columns for word in spoken_relation(name).split())
        return [
            (word, name) for word, name in words if 1 < len(word) < _MIN_LETTERS_TO_SHORTEN and word not in COMMON_WORDS
        ]

    def likeness(self, words: str, columns: Sequence[str]) -> np.ndarray:
        """The cosine of these words with each column's name."""
        vectors = bundled_encoders().search.embed_queries([words, *map(spoken_relation, columns)])
        return vectors[1:] @ vectors[0]

    def measured_by(self, words: str) -> tuple[str, ...]:
        """The columns that an adjective or a unit among the words speaks of: "thirsty", "how many kilos"."""
        bases, units = [adjective.base for adjective in adjectives(words)], set(map(unit_of, words.split())) - {""}
        return tuple(
            name
            for name in self.catalog.number_columns
            if any(own_sign(base, name, self.catalog) for base in bases)
            or unit_of(self.catalog.units.get(name, "")) in units
        )

    def meant_by(self, words: str) -> tuple[str, ...]:
        """By their own words, or else by their meaning."""
        return self.named_in(words) or self.answerer.columns_for(words)


def _shortens(short: str, word: str) -> bool:
    """By its opening, or else by some of its consonants."""
    letters, has_a_vowel = iter(word), bool(set(short[1:]) & set("aeiou"))
    is_clipped = word.startswith(short) and len(short) > 2
    return is_clipped or (not has_a_vowel and short[0] == word[0] and all(letter in letters for letter in short))


def _own_words(column: str) -> list[str]:
    """ "Ratings" is a word for "ratings count", and "rating" is not."""
    words = spoken_relation(column).split()
    return [rf"{re.escape(word)}(?:e?s)?" for word in words if len(word) > 2 and word.isalpha() and content_words(word)]


def role_before(before: str, columns: Sequence[str]) -> str | None:
    """ "Directed by Clint Eastwood" leaves out the films that he only acts in."""
    for role in ROLES:
        if re.search(rf"\b(?:{role.names})\w*\s+(?:by\s+)?$", before):
            return next((column for column in columns if role.fits(column)), None)
    return None
