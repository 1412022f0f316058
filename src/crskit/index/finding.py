"""Searching the items: the signals for a query, their learned weights, and whether the catalogue has a thing at all."""

from collections.abc import Iterator, Sequence
from enum import StrEnum, auto
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from .encoders import bundled_encoders
from .knowledge import NEEDS, bundled_weights
from .lexicon import SURE
from .names import NameIndex
from .terms import telling_terms
from .vectors import SearchVectors

# A checkpoint without vectors gets them when first searched, if that takes only seconds.
_MAX_ITEMS_TO_EMBED_ON_DEMAND = 1000
_CACHED_SCORES = 4_000_000
_MAY_BE_ITS_KIND = 0.05


class Part(StrEnum):
    """What some of a query's words are for. Each part has its own weights."""

    THING = auto()
    NAME = auto()
    QUALITY = auto()
    NEED = auto()
    BACKGROUND = auto()
    LACKING = auto()


class Words(NamedTuple):
    text: str
    part: Part


Query = tuple[Words, ...]


class Finder:
    def __init__(self, names: NameIndex, vectors: SearchVectors | None, may_embed: bool = True) -> None:
        self.names, self.catalog, self._given, self._may_embed = names, names.catalog, vectors, may_embed
        self.encoder, self.weights = vectors.encoder if vectors else bundled_encoders().search, bundled_weights()
        cached = max(4, min(256, _CACHED_SCORES // len(self.catalog)))
        self.cosines, self.logits = lru_cache(cached)(self._cosines), lru_cache(cached)(self._logits)
        self.absence = lru_cache(4096)(self._absence)

    @cached_property
    def _vectors(self) -> SearchVectors | None:
        if self._given or not self._may_embed or len(self.catalog) > _MAX_ITEMS_TO_EMBED_ON_DEMAND:
            return self._given
        return SearchVectors.embed(self.catalog.texts())

    @property
    def uses_words(self) -> bool:
        # Vectors that were taught from hints know more of a work than the words of its plot do.
        is_described = self.names.lexicon.describes_items and not (self.catalog.hints and self._vectors)
        return is_described or (self._may_embed and not self._vectors)

    def _cosines(self, text: str, is_need: bool = False) -> np.ndarray:
        if not self._vectors:
            return np.zeros(len(self.catalog), np.float32)
        vector = self.encoder.embed_queries([text])[0]
        is_moved = is_need and not self._vectors.own_encoder
        return self._vectors.similarities(self.names.lexicon.knowledge.moved(vector, NEEDS) if is_moved else vector)

    def likeness(self, text: str, is_need: bool = False) -> np.ndarray:
        """In standard deviations from the catalogue's mean."""
        cosines = self.cosines(text, is_need)
        return (cosines - cosines.mean()) / (cosines.std() + np.float32(1e-6))

    def signals(self, query: Query) -> Iterator[tuple[str, np.ndarray]]:
        """Each with its name. One that comes several times adds up."""
        # Only goods answer needs in the way that the corpus teaches.
        is_need = not self.catalog.is_of_works
        if text := sentence_of(query):
            yield "meaning", self.likeness(text, is_need)
        lexicon, has_a_thing = self.names.lexicon, any(part == Part.THING for _, part in query)
        if not has_a_thing and (messages := " ".join(words for words, part in query if part == Part.BACKGROUND)):
            yield "meaning of the messages", self.likeness(messages, is_need)
        for words, part in query if self.uses_words else ():
            if part == Part.BACKGROUND:
                yield "rare words of the background", lexicon.rare_words(words)
                continue
            match = lexicon.match(words, part == Part.LACKING)
            yield f"{part} in names", match.names
            yield f"{part} anywhere", match.anywhere
            if part in (Part.THING, Part.QUALITY, Part.NEED):
                yield f"{part} as its kind", match.kind
            if part in (Part.THING, Part.NAME, Part.QUALITY) and not words.isalpha():
                yield "words together", lexicon.pairs(words)

    def _logits(self, query: Query) -> np.ndarray:
        """The log-odds that each item is what is meant, but for a constant."""
        logits = np.zeros(len(self.catalog), np.float32)
        for name, values in self.signals(query):
            logits += np.float32(self.weights["search"][name]) * values
        return logits

    def evidence(self, thing: str) -> dict[str, float]:
        """That the catalogue has such a thing."""
        match, words = self.names.lexicon.match(thing), self.names.lexicon.word_matches(thing)
        return {
            "always": 1.0,
            "as a kind": float(np.minimum(match.kind, match.anywhere).max()),
            "its last word as a kind": float(match.kind.max()),
            "its last word everywhere": float((words[-1].match.anywhere > SURE).mean()) if words else 1.0,
            "in names": float(match.names.max()),
            "anywhere": float(match.anywhere.max()),
            "meaning": float(self.cosines(thing).max()),
        }

    def _absence(self, thing: str) -> float:
        """The chance that the catalogue has no such thing."""
        lexicon = self.names.lexicon
        is_one = lexicon.having(thing, in_names=True)
        if " ".join(telling_terms(thing)) in lexicon.knowledge.goods:
            # A laptop stand is no laptop.
            is_one &= lexicon.match(thing).kind >= _MAY_BE_ITS_KIND
        if not self.uses_words or is_one.any() or lexicon.is_a_synonym(thing):
            return 0.0
        logit = sum(self.weights["presence"][name] * value for name, value in self.evidence(thing).items())
        return float(np.exp(-np.logaddexp(0, logit)))


def sentence_of(query: Sequence[Words]) -> str:
    """What the encoder is given: a thing's qualities stand before it, as in a title, and its uses after."""
    order = (Part.NAME, Part.QUALITY, Part.THING, Part.NEED)
    return " ".join(text for part in order for text, own in query if own == part)
