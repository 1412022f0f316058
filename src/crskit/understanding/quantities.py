"""Conditions on numbers: "under $50", "at least 16GB". A number is a word until it is shown to be more."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..catalog.constraints import TITLE, Constraint, Range
from ..catalog.meanings import meanings_of
from ..catalog.schema import YEAR, Role
from ..catalog.text import spoken_relation
from ..catalog.units import convert, currency_of, is_unit
from ..dialogue.labels import FAVOURS, QUESTIONS, Kind, Stance
from ..dialogue.update import Degree, Wish
from ..index.names import NameIndex
from ..index.terms import is_telling, terms_of
from .adjectives import adjectives, sign_of, usual_sign
from .amounts import Amount, amounts
from .bounds import bounded, lower_case, words_before
from .column_finder import ColumnFinder
from .tagged import Stretches, TaggedText, overlaps

_AROUND = 0.15
_MIN_SHARE = 0.15
_WORDS_BEFORE, _WORDS_AFTER, _TERMS_TO_A_UNIT = 4, 2, 3
# A number is plausible for a column within this factor of its values.
_PLAUSIBLE_WITHIN = 3
# What speaks for a column, beside the cosine of its name with the words around the number. And how much is enough.
_NAMED, _ITS_UNIT, _AMONG_ITS_VALUES, _ENOUGH = 0.6, 0.5, 0.2, 0.5


class Quantities:
    def __init__(self, names: NameIndex, columns: ColumnFinder) -> None:
        self.names, self.catalog, self.columns = names, names.catalog, columns
        self.extents = {
            name: (np.nanmin(values), np.nanmax(values))
            for name, values in self.catalog.offers.number_columns.items()
            if name != YEAR and self.catalog.role(name) not in (Role.FORMER_PRICE, Role.PRICE, Role.STOCK)
        }

    def wishes(self, tagged: TaggedText, taken: Stretches) -> Iterator[Wish]:
        text, earlier = lower_case(tagged.text), 0
        for amount in amounts(text) if self.catalog.numbers else ():
            if not overlaps(amount.start, amount.end, taken) and (wish := self._wish(tagged, text, amount, earlier)):
                earlier = amount.end
                yield wish

    def _wish(self, tagged: TaggedText, text: str, amount: Amount, earlier: int) -> Wish | None:
        start, end, catalog = amount.start, amount.end, self.catalog
        as_price, as_limit = (tagged.share(start, end, kind) for kind in (Kind.PRICE, Kind.NUMBER))
        is_meant = as_price + as_limit + tagged.share(start, end, Kind.VALUE) > _MIN_SHARE
        before, after = words_before(tagged, start, earlier), "+" * amount.is_open + text[end:]
        typed, stance = Range(amount.low, amount.high), tagged.stance(start, end)
        limit = bounded(typed, self._in_plain_words(before), after, 1, False)[0]
        is_bound, is_ceiling = limit != typed or amount.low < amount.high, limit.low == -np.inf
        is_a_model = not (is_bound or amount.unit) and tagged.share(start, end, Kind.ITEM) > 0.5
        if is_a_model or not (is_meant or (is_bound and currency_of(amount.unit))):
            return None
        around = " ".join([*before.split()[-_WORDS_BEFORE:], text[start:end], *after.split()[:_WORDS_AFTER]])
        # "30 years" and "60 tablets" are quantities where the items' own text counts in those.
        counted = amount.unit or next((term for term, _ in terms_of(after)[:_TERMS_TO_A_UNIT] if is_telling(term)), "")
        is_counted = counted and not currency_of(counted) and self.names.lexicon.measuring(Range(), counted).any()
        may_be_money = "pound" in amount.unit or not (amount.unit or is_counted)
        # In a shop that charges dollars, pounds are more likely a weight.
        is_payable = catalog.price_column and self._in_unit(amount, catalog.price_column)
        is_money = currency_of(amount.unit) or (as_price > 0.5 and may_be_money and is_payable)
        column = None if is_money else self._column_of(amount, around, is_bound, as_limit > 0.5)
        if not column and is_bound and is_counted and as_limit > 0.5 and not is_money:
            column, amount = TITLE, replace(amount, unit=counted)
        elif not column and (is_money or (is_bound and may_be_money and (as_price > _MIN_SHARE or is_ceiling))):
            column = catalog.price_column
        if not column or (stated := typed if column == TITLE else self._in_unit(amount, column)) is None:
            return None
        plain = self._in_plain_words(before, column)
        span, is_refused = bounded(
            stated, plain, after, _AROUND * stated.high * (stated.low == stated.high), stance == Stance.REFUSED
        )
        if span == stated and span.low == span.high and not is_refused:
            span = self._as_meant(column, span.low)
        if column == catalog.price_column and span.high <= 0 and span.is_high_open:
            return None
        if is_refused and span.low == span.high and column == catalog.price_column:
            # Whoever won't pay that much won't pay more.
            span, is_refused, is_bound = Range(high=span.low, is_high_open=True), False, True
        # A bound is a wish wherever it stands, unless it is being lifted or asked about.
        if not is_refused and stance != Stance.WITHDRAWN and tagged.intent not in QUESTIONS:
            stance = Stance.WANTED if is_bound or stance != Stance.NEUTRAL else stance
        unit = amount.unit if column == TITLE else catalog.units.get(column, "")
        kind, own = Kind.PRICE if column == catalog.price_column else Kind.NUMBER, tagged.span_at(start, end)
        constraint = Constraint(column, ranges=(span.rounded(),), unit=unit)
        is_rough = -np.inf < span.low < stated.low and stated.high < span.high < np.inf
        marks = own.marks if own else ()
        return Wish(stance, "", kind, constraint, start, end, marks, is_rough=is_rough, typed=amount.high)

    def _in_plain_words(self, before: str, column: str = "") -> str:
        """ "Lighter than" is "less than" of a weight, and "faster than" is "less than" of a time."""
        for adjective in adjectives(before)[-1:]:
            is_bound = adjective.degree == Degree.COMPARATIVE and before.split()[-1] in ("than", "then")
            if is_bound and (sign := sign_of(adjective, column, self.catalog) or usual_sign(adjective.base)):
                return f"{before[: adjective.start]}{'more' if sign > 0 else 'less'} than "
        return before

    def _as_meant(self, column: str, value: float) -> Range:
        """A price alone is a budget, and a rating a floor. Others are exact, if any item has them."""
        if column == self.catalog.price_column:
            return Range(high=value)
        if self.catalog.role(column) == Role.RATING:
            return Range(low=value)
        is_held = (self.catalog.offers.number_columns[column] == value).any()
        return Range(value, value) if is_held else Range(value * (1 - _AROUND), value * (1 + _AROUND))

    def _column_of(self, amount: Amount, around: str, is_bound: bool, is_limit: bool) -> str | None:
        """Of the columns that its unit and its size allow, the one that the words `around` it speak of."""
        named = {
            *self.columns.named_in(around),
            *self.columns.measured_by(" ".join(a.base for a in adjectives(around))),
        }
        evidence = {}
        for column, (least, most) in self.extents.items():
            span = self._in_unit(amount, column)
            if span and least / _PLAUSIBLE_WITHIN <= span.high and span.low <= most * _PLAUSIBLE_WITHIN:
                is_inside, has_its_unit = least <= span.low <= most, bool(amount.unit and self._unit_of(column))
                if (is_inside or is_bound or is_limit) and (is_bound or has_its_unit or column in named):
                    evidence[column] = (
                        _NAMED * (column in named) + _ITS_UNIT * has_its_unit + _AMONG_ITS_VALUES * is_inside
                    )
        if not evidence:
            return None
        totals = self.columns.likeness(around, list(evidence)) + list(evidence.values())
        return list(evidence)[totals.argmax()] if totals.max() > _ENOUGH else None

    def _unit_of(self, column: str) -> str:
        """The one that it states, or has in its name, or that such a column is commonly in."""
        own = [self.catalog.units.get(column, ""), *spoken_relation(column).split()[-1:]]
        return next(filter(is_unit, [*own, *(meaning.unit for meaning in meanings_of(column, self.catalog))]), "")

    def _in_unit(self, amount: Amount, column: str) -> Range | None:
        own, unit, as_typed = self.catalog.units.get(column, ""), amount.unit, Range(amount.low, amount.high)
        if column == self.catalog.price_column:
            unit = "GBP" if unit.startswith("pound") else unit
            return as_typed if not (own and unit) or convert(1, unit, own) else None
        if not unit or not is_unit(unit):
            return None if unit and is_unit(own) else as_typed
        if not is_unit(own):
            # A column that states no unit is taken to be in the user's, unless it is known to measure something else.
            usual = [meaning.unit for meaning in meanings_of(column, self.catalog) if meaning.unit]
            return as_typed if not usual or any(convert(1, unit, other) for other in usual) else None
        low, high = convert(amount.low, unit, own), convert(amount.high, unit, own)
        return None if low is None or high is None else Range(min(low, high), max(low, high))


def merged(wishes: Sequence[Wish]) -> list[Wish]:
    """ "After 1980 but before 1990" is one range, and "the 70s or the 90s" a choice of two."""
    result = [wish for wish in wishes if wish.stance not in FAVOURS]
    for column in dict.fromkeys(wish.column for wish in wishes if wish.stance in FAVOURS):
        own = [wish for wish in wishes if wish.column == column and wish.stance in FAVOURS]
        constraints = [wish.constraint for wish in own if wish.constraint]
        spans = tuple(span for constraint in constraints for span in constraint.ranges)
        lowest, highest = max(spans, key=lambda span: span.low), min(spans, key=lambda span: span.high)
        if lowest.low <= highest.high:
            spans = (Range(lowest.low, highest.high, lowest.is_low_open, highest.is_high_open),)
        result.append(replace(own[-1], constraint=replace(constraints[0], ranges=spans)))
    return result
