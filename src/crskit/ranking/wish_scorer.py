"""Scoring by the requests and tastes that an item meets."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from ..catalog.catalog import TITLE_YEAR
from ..catalog.constraints import AUDIENCE, TITLE, Constraint
from ..catalog.predicates import clause
from ..catalog.schema import YEAR, Role
from ..catalog.text import name_key, spoken_relation
from ..dialogue.action import Reason
from ..dialogue.state import State
from ..dialogue.update import Force
from ..index.matching import Matcher
from .scorers import Context

# An item's odds are multiplied by its chance of meeting a wish, to this power. A chance counts as at least the floor.
_POWERS = {Force.REQUEST: 2.0, Force.TASTE: 2.0, Force.HINT: 1.0, Force.LEANING: 0.1}
_FLOORS = {Force.REQUEST: 0.01, Force.TASTE: 0.01, Force.HINT: 0.2, Force.LEANING: 0.05}
# An offer gives its price, and its title mostly says what it is.
_PLAIN_TO_SEE = (Role.PRICE, Role.STOCK)
_CACHED_REASONS = 8192


class WishScorer:
    def __init__(self, matcher: Matcher) -> None:
        self.matcher, self.catalog = matcher, matcher.catalog
        self._reason = lru_cache(_CACHED_REASONS)(self._reason_for)

    def scores(self, contexts: Sequence[Context]) -> Iterator[np.ndarray | None]:
        for context in contexts:
            wishes = ((wish.constraint, wish.force) for wish in context.state.having(*_POWERS))
            terms = [self._term(constraint, force) for constraint, force in wishes if constraint and force]
            yield np.sum(terms, axis=0) if terms else None

    def _term(self, constraint: Constraint, force: Force) -> np.ndarray:
        return _POWERS[force] * np.log(self.matcher.chances(constraint) + np.float32(_FLOORS[force]))

    def reasons(self, state: State, item: int) -> Iterator[Reason]:
        """The latest wish first. A reason with no clause goes without saying."""
        if (order := state.search.order) and not np.isnan(self.catalog.number_columns[order.column][item]):
            yield Reason(f"sorted by {spoken_relation(order.column)}", self._clause(order.column, item))
        for wish in reversed(state.having(Force.REQUEST, Force.TASTE)):
            if wish.constraint and (reason := self._reason(wish.constraint, item)):
                yield reason

    def _reason_for(self, constraint: Constraint, item: int) -> Reason | None:
        if constraint.column in (TITLE, AUDIENCE) or not self.matcher.meets(constraint, item):
            return None
        reason = next(self._met(constraint, item), None)
        is_plain = self.catalog.role(constraint.column) == Role.KIND and not self.catalog.is_of_works
        return Reason(reason.note, "") if reason and is_plain else reason

    def _clause(self, column: str, item: int, value: object = None) -> str:
        """Nothing is said of a number in which the item's variants differ."""
        catalog = self.catalog
        is_in_the_title = column == YEAR and TITLE_YEAR.search(catalog.titles[item])
        if catalog.role(column) in _PLAIN_TO_SEE or is_in_the_title or (value is None and self._varies(column, item)):
            return ""
        return clause(catalog, column, {column: value or catalog.number_columns[column][item]})

    def _varies(self, column: str, item: int) -> bool:
        return bool(self.catalog.variants and any(column in some["values"] for some in self.catalog.variants[item]))

    def _met(self, constraint: Constraint, item: int) -> Iterator[Reason]:
        """How the item meets the constraint. A guess is said to be one."""
        catalog, name = self.catalog, spoken_relation(constraint.column)
        for span in constraint.ranges:
            value = catalog.number_columns[constraint.column][item]
            words, said = span.describe(constraint.column, constraint.unit), self._clause(constraint.column, item)
            if self._varies(constraint.column, item) or (span.holds(value) and span.low == span.high):
                yield Reason(f"{name} is {words}", said)
            elif span.holds(value):
                yield Reason(f"{name} {value:.10g} is {'within ' * (len(span.bounds()) == 2)}{words}", said)
        for fact in constraint.facts:
            held = (
                name
                for name in catalog.holders.get(fact.key, ())
                if fact.key in map(name_key, catalog.facts[name][item])
            )
            if (column := next(held, None)) in catalog.flags:
                yield Reason(fact.value, self._clause(column, item, True))
            elif column:
                is_titled = fact.key in name_key(catalog.titles[item]) and len(fact.key) > 2
                said = "" if is_titled else self._clause(column, item, [fact.value])
                yield Reason(f"{spoken_relation(column)} is {fact.value}", said)
            elif self.matcher.meets(Constraint(constraint.column, (fact,)), item):
                guess = "I believe it is one of {}'s" if catalog.is_of_people(fact.relation) else "I'd file it under {}"
                yield Reason(f"probably {fact.value}", guess.format(fact.value))
