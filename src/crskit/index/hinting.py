"""Looking works up by what a model has written of them."""

from collections import defaultdict
from functools import cached_property, lru_cache

import numpy as np

from ..catalog.catalog import Catalog
from ..catalog.hints import Hint, phrases_of
from ..catalog.text import COMMON_WORDS, content_words, name_key
from .knowledge import bundled_knowledge
from .lexicon import Lexicon

_SEQUELS = ["sequel", "franchise"]
# The notes give no age below this.
_ANY_AGE = 4
MOODS = 3
_CACHED_WORDS, _WORDS_OF_A_TRAIT = 512, 9


def _clipped(name: list[str]) -> list[str]:
    return [name[0][:3], name[1]] if len(name) == 2 else []


class Hints:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog, self.with_trait = catalog, lru_cache(_CACHED_WORDS)(self._with_trait)

    def of(self, item: int) -> Hint | None:
        return self.catalog.hints.get(self.catalog.ids[item])

    @cached_property
    def youngest(self) -> np.ndarray:
        """The age from which each item is known to suit a viewer."""
        hints = map(self.catalog.hints.get, self.catalog.ids)
        ages = np.array([hint["youngest"] if hint else np.inf for hint in hints])
        return np.where(ages > _ANY_AGE, ages, 0)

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
    def _by_trait(self) -> dict[str, np.ndarray]:
        masks: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(self.catalog), bool))
        for item, hint in enumerate(map(self.catalog.hints.get, self.catalog.ids)):
            for trait in filter(None, hint["traits"].split("|") if hint else ()):
                masks[trait][item] = True
        return {**masks, **{f"not {trait}": np.isfinite(self.youngest) & ~mask for trait, mask in masks.items()}}

    def _with_trait(self, words: str) -> np.ndarray | None:
        """A mask of the items that have the trait or origin that the words ask for. None if they ask for none."""
        is_short = 0 < len(words.split()) <= _WORDS_OF_A_TRAIT
        return self._by_trait.get(bundled_knowledge().film_trait(words)) if self.catalog.hints and is_short else None

    @cached_property
    def _tags(self) -> Lexicon:
        hints = map(self.catalog.hints.get, self.catalog.ids)
        return Lexicon(Catalog(self.catalog.ids, [". ".join(phrases_of(hint)) if hint else "." for hint in hints]))

    @cached_property
    def _moods(self) -> frozenset[str]:
        return frozenset(mood for hint in self.catalog.hints.values() for mood in hint["tags"].split("|")[:MOODS])

    def is_a_mood(self, word: str) -> bool:
        return word in self._moods

    def tagged(self, words: str) -> list[int]:
        """The items whose tags have all of these words."""
        return np.flatnonzero(self._tags.having(words)).tolist() if self.catalog.hints else []

    def matches(self, words: str) -> np.ndarray:
        """How well each item's tags match the words. A rare one counts for more."""
        found = self._tags.word_matches(words) if self.catalog.hints else []
        terms = (word.match.names**2 * np.float32(word.weight / len(found) ** 0.5) for word in found)
        return sum(terms, np.zeros(len(self.catalog), np.float32))
