"""Saying what was asked for and not given."""

import numpy as np

from ..catalog.catalog import Catalog
from ..catalog.predicates import value_words
from ..catalog.schema import YEAR
from ..catalog.text import join_names, plural, quoted, spoken_relation
from ..dialogue.action import Action, ActionKind, Ranking, SetAside
from ..dialogue.labels import Kind

_UNKNOWN = {
    Kind.ITEM: "I don't have {}.",
    Kind.THING: "I couldn't find {}.",
    Kind.NAME: "I have nothing by {}.",
    Kind.VALUE: "No listing mentions {}.",
    Kind.PRICE: "I can't filter by {}.",
    Kind.NUMBER: "I can't filter by {}.",
    Kind.ORDER: "I can't sort by {}.",
}
_MAX_UNKNOWN = 5
_SET_ASIDE = "Nothing fits all of that, so I have set aside "


def unmet(action: Action, ranking: Ranking, catalog: Catalog) -> list[str]:
    """A sentence for each thing."""
    notes = [_UNKNOWN[wish.kind].format(quoted(wish.text)) for wish in action.unknown[:_MAX_UNKNOWN] if wish.kind]
    notes += [f"{quoted(catalog.titles[item])} is not available." for item in action.unavailable]
    if action.kind == ActionKind.RECOMMEND:
        if not ranking.items:
            return [*notes, f"I have no more {plural(catalog.noun)} that fit."]
        notes += [_set_aside(request, catalog) for request in ranking.set_aside]
        if (given_up := [note for note in notes if note.startswith(_SET_ASIDE)])[1:]:
            together = join_names([note.removeprefix(_SET_ASIDE)[:-1] for note in given_up])
            notes = [*(note for note in notes if note not in given_up), f"{_SET_ASIDE}{together}."]
        if action.count and len(action.items) < action.count:
            notes.append(f"I can only offer {len(action.items)}.")
    return list(dict.fromkeys(notes))


def _set_aside(request: SetAside, catalog: Catalog) -> str:
    if not (constraint := request.wish.constraint) or (request.wish.kind == Kind.THING and request.wish.text):
        if request.wish.kind == Kind.THING:
            return f"I have nothing more for {quoted(request.wish.text)}."
        return f"Nothing that fits the rest matches {quoted(request.wish.text)}."
    if constraint.column == YEAR:
        first, last, nouns = np.nanmin(catalog.year_array), np.nanmax(catalog.year_array), plural(catalog.noun)
        if all(span.low >= last and not span.holds(last) for span in constraint.ranges):
            return f"My {nouns} end in {last:.0f}, so these are the newest."
        if all(span.high <= first and not span.holds(first) for span in constraint.ranges):
            return f"My {nouns} begin in {first:.0f}, so these are the oldest."
    if request.nearest is None:
        return f"{_SET_ASIDE}{constraint}."
    column, name = constraint.column, spoken_relation(constraint.column)
    is_too_high = all(request.nearest >= span.high for span in constraint.ranges)
    nearest = "cheapest" if is_too_high and column == catalog.price_column else "nearest"
    # Some item may meet it, and have been offered before or fail another condition.
    is_met_elsewhere = any(span.holds(catalog.offers.number_columns[column]).any() for span in constraint.ranges)
    nothing = "Nothing that fits the rest" if is_met_elsewhere else "Nothing"
    verb = "is from" if column == YEAR else "is" if constraint.unit or column == catalog.price_column else f"has {name}"
    if request.wish.kind == Kind.ORDER:
        is_lower = all(span.low == -np.inf for span in constraint.ranges)
        words = (
            "is cheaper"
            if is_lower and column == catalog.price_column
            else f"has a {'lower' if is_lower else 'higher'} {name}"
        )
        return f"Nothing else that fits {words}."
    wanted, value = str(constraint).removeprefix(f"{name} "), value_words(catalog, column, request.nearest)
    if request.wish.is_rough:
        middle = (constraint.ranges[0].low + constraint.ranges[0].high) / 2
        wanted = f"about {value_words(catalog, column, round(middle, 2))}"
    return f"{nothing} {verb} {wanted}; the {nearest} is {value}."
