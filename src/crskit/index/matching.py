"""How far each item meets a condition."""

from collections.abc import Callable
from functools import cached_property, lru_cache

import numpy as np

from ..catalog.catalog import Fact
from ..catalog.constraints import AUDIENCE, TITLE, Constraint
from ..catalog.schema import Role
from .age_ranges import stated_ages
from .answering import Answerer
from .hinting import Hints
from .lexicon import SURE
from .names import NameIndex

# How likely each item is to hold a fact, or None from a model that cannot tell.
Guess = Callable[[Fact], np.ndarray | None]

# An item meets a request above the first chance, and is clear of a refusal up to the second.
LIKELY, UNLIKELY = 0.5, 0.1

POSSIBLE = 0.15

_CHANCE_WHERE_BLANK, _CHANCE_FOR_ANYBODY, _OF_A_KINDRED_VALUE = 0.3, 0.55, 0.6
# How catalogues mark whom an item is for. What a shopper's words mean is for the reader to say.
MEN, WOMEN, CHILDREN = "men", "women", "children"
AUDIENCE_WORDS = {
    MEN: ("men", "male", "gent", "unisex"),
    WOMEN: ("women", "female", "lady", "unisex"),
    CHILDREN: ("kid", "child", "children", "boy", "girl", "toddler", "junior", "youth"),
}
_MIN_SHARE_WITH_AN_AUDIENCE = 0.04

_CACHED_COLUMNS = 32


class Matcher:
    """Takes facts from the catalogue, and for an item of which that says nothing, from `guess`.

    `of_offers` tells how likely each offer is to meet a constraint, and `chances` each item. Their arrays are shared.
    """

    def __init__(self, names: NameIndex, guess: Guess = lambda _: None) -> None:
        self.names, self.catalog, self.offers, self._guess = names, names.catalog, names.catalog.offers, guess
        self.hints, self.answerer = Hints(self.catalog), Answerer(names)
        self.of_offers = lru_cache(_CACHED_COLUMNS)(self._of_offers)
        self.chances = lru_cache(_CACHED_COLUMNS)(lambda c: self.catalog.best_of_offers(self.of_offers(c)))
        self._is_filled = lru_cache(_CACHED_COLUMNS)(lambda name: np.fromiter(map(bool, self.offers.facts[name]), bool))

    def meets(self, constraint: Constraint, item: int) -> bool:
        return bool(self.chances(constraint)[item] > LIKELY)

    def may_meet(self, constraint: Constraint) -> np.ndarray:
        """The offers to keep for a request. Where all is guesswork, a doubtful one stays, and only scores lower."""
        is_guessed = bool(constraint.facts) and not any(fact.key in self.catalog.holders for fact in constraint.facts)
        return self.of_offers(constraint) > (POSSIBLE if is_guessed else LIKELY)

    def _of_offers(self, constraint: Constraint) -> np.ndarray:
        if constraint.column == AUDIENCE and constraint.ranges:
            return self._suiting_an_age(constraint.ranges[0].high)
        if constraint.column == AUDIENCE and constraint.phrases:
            return self._suiting(constraint.phrases[0])
        if constraint.column == TITLE and constraint.ranges:
            masks = [self.names.lexicon.measuring(span, constraint.unit) for span in constraint.ranges]
            return self.catalog.for_offers(np.any(masks, axis=0)).astype(np.float32)
        if constraint.ranges:
            values = self.offers.number_columns[constraint.column]
            is_inside = np.any([span.holds(values) for span in constraint.ranges], axis=0)
            return np.where(np.isnan(values), _CHANCE_WHERE_BLANK, is_inside).astype(np.float32)
        chances = np.zeros(len(self.offers), dtype=np.float32)
        for fact in constraint.facts:
            # "Medium-Light" will do for "medium", though not as well.
            is_kin = any(other.key in fact.key != other.key for other in constraint.facts[:1])
            np.maximum(
                chances, self._holding(fact, constraint) * np.float32(_OF_A_KINDRED_VALUE if is_kin else 1), out=chances
            )
        for phrase in constraint.phrases:
            lexicon, is_kind = self.names.lexicon, self.catalog.role(constraint.column) == Role.KIND
            if is_kind:
                chances[self.catalog.for_offers((lexicon.match(phrase).kind > SURE) & lexicon.having(phrase))] = 1
            if constraint.column in self.offers.facts:
                chances[self.catalog.for_offers(lexicon.having(phrase)) & ~self._is_filled(constraint.column)] = 1
        return chances

    @cached_property
    def ages(self) -> np.ndarray | None:
        """The youngest and the oldest that each offer suits. A work of which nothing is known suits no child."""
        if self.catalog.hints:
            return np.stack([self.catalog.for_offers(self.hints.youngest), np.full(len(self.offers), np.inf)])
        return stated_ages(self.offers)

    def _suiting_an_age(self, age: float) -> np.ndarray:
        youngest, oldest = self.ages if self.ages is not None else np.full((2, len(self.offers)), np.nan)
        # A rattle is marked "0+", and is no toy for a child of eight.
        is_outgrown = np.isinf(oldest) & (youngest < age / 3) & (not self.catalog.is_of_works)
        suits = np.where(is_outgrown, _CHANCE_FOR_ANYBODY, 1) * ((youngest <= age) & (age <= oldest))
        return np.where(np.isnan(youngest), _CHANCE_FOR_ANYBODY, suits).astype(np.float32)

    @cached_property
    def _audiences(self) -> dict[str, np.ndarray]:
        """The items that are marked as for each. A few such words, as in "Men in Black", mark nothing."""
        lexicon = self.names.lexicon
        strengths = np.array([np.max(list(map(lexicon.in_names, words)), axis=0) for words in AUDIENCE_WORDS.values()])
        # Where a title and a column disagree, the title is believed.
        marked = dict(zip(AUDIENCE_WORDS, (strengths > SURE) & (strengths == strengths.max(axis=0)), strict=True))
        is_marked = np.any(list(marked.values()), axis=0).mean() > _MIN_SHARE_WITH_AN_AUDIENCE
        return marked if is_marked and self.names.lexicon.describes_items else {}

    def has_audience(self, name: str) -> bool:
        return name in self._audiences and bool(self._audiences[name].any())

    def _suiting(self, audience: str) -> np.ndarray:
        """What is marked for nobody may suit anybody, and what is marked for children suits no adult."""
        marked = self._audiences
        own, others = marked[audience], np.any([mask for name, mask in marked.items() if name != audience], axis=0)
        own = own if audience == CHILDREN else own & ~marked[CHILDREN]
        return self.catalog.for_offers(np.where(own, 1, np.where(others, 0, _CHANCE_FOR_ANYBODY)).astype(np.float32))

    def _holding(self, fact: Fact, constraint: Constraint) -> np.ndarray:
        columns, chances = self.offers.holders.get(fact.key, {}), np.zeros(len(self.offers), dtype=np.float32)
        if (guess := self._guess(fact)) is not None:
            chances[:] = guess[self.catalog.owners] * ~np.any([self._is_filled(name) for name in columns], axis=0)
            chances[self.hints.named(fact.value) if not (columns or self.catalog.variants) else []] = 1
        counted = [name for name in columns if name == constraint.column or not constraint.is_strict]
        options = [name for name in counted if self.catalog.variants and self.catalog.role(name) == Role.OPTION]
        for name in counted:
            chances[columns[name]] = 1
        # A product that is tagged "red" for its red variant is not red in the others.
        for name in options:
            chances[np.isin(self.catalog.owners, self.catalog.holders[fact.key][name])] = 0
        for name in options:
            chances[columns[name]] = 1
        return chances
