"""Looking works up by what a model has written of them."""

from collections import defaultdict
from functools import cached_property

import numpy as np

from ..catalog.catalog import Catalog
from ..catalog.text import COMMON_WORDS, content_words, name_key
from .lexicon import Lexicon

_SEQUELS = ["sequel", "franchise"]


def _clipped(name: list[str]) -> list[str]:
    return [name[0][:3], name[1]] if len(name) == 2 else []


class Hints:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog

    @cached_property
    def youngest(self) -> np.ndarray:
        """The age from which each item is known to suit a viewer."""
        hints = map(self.catalog.hints.get, self.catalog.ids)
        return np.array([hint["youngest"] if hint else np.inf for hint in hints])

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        items = defaultdict(list)
        for item_id, hint in self.catalog.hints.items():
            series, people = content_words(hint["series"]), list(map(content_words, hint["people"]))
            # A director goes by their surname too, a series by its first words, and Leonardo by "Leo".
            short = [*(name[-1:] for name in people[:1]), series[:1], series[:2], *map(_clipped, people)]
            keys = {name_key("".join(words)) for words in short} - COMMON_WORDS
            keys |= {name_key("".join(words)) for words in (series, *people)} | {*_SEQUELS * hint["is_sequel"]}
            for key in keys - {""} if item_id in self.catalog.index else ():
                items[key].append(self.catalog.index[item_id])
        return dict(items)

    def named(self, words: str) -> list[int]:
        """The items of a person or a series, or the sequels. An ordinary word may follow: "the Coen brothers"."""
        terms = content_words(words)
        forms = [terms, terms[:-1] if COMMON_WORDS.issuperset(terms[-1:]) else [], _clipped(terms)]
        return next((found for form in forms if (found := self._by_name.get(name_key("".join(form))))), [])

    @cached_property
    def _tags(self) -> Lexicon:
        hints = map(self.catalog.hints.get, self.catalog.ids)
        return Lexicon(Catalog(self.catalog.ids, [hint["tags"].replace("|", ". ") if hint else "." for hint in hints]))

    def tagged(self, words: str) -> list[int]:
        """The items whose tags have all of these words."""
        return np.flatnonzero(self._tags.having(words)).tolist() if self.catalog.hints else []

    def matches(self, words: str) -> np.ndarray:
        """How well each item's tags match the words. A rare one counts for more."""
        found = self._tags.word_matches(words) if self.catalog.hints else []
        terms = (word.match.names**2 * np.float32(word.weight / len(found) ** 0.5) for word in found)
        return sum(terms, np.zeros(len(self.catalog), np.float32))
