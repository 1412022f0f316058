"""One column's value for one item, as the rest of a sentence that the item's name opens."""

from collections.abc import Mapping
from typing import Any

from .catalog import Catalog
from .schema import IN_STOCK, PRICE_FROM, YEAR, Role
from .text import join_names, plural, singular, spoken_relation
from .units import amount

_MAX_VALUES = 12
_ENDINGS_OF_A_QUALITY = (
    "ed",
    "ble",
    "proof",
    "safe",
    "free",
    "ant",
    "less",
    "ic",
    "al",
    "ive",
    "ly",
    "an",
    "ready",
    "made",
    "new",
)
# By the column's whole name, so that "shipping weight" is not what the item weighs.
_VERBS = {
    **dict.fromkeys(("weight", "mass"), "weighs {}"),
    **dict.fromkeys(("color", "colour"), "comes in {}"),
    "size": "comes in size {}",
    **dict.fromkeys(("material", "fabric"), "is made of {}"),
    "director": "was directed by {}",
    "writer": "was written by {}",
    **dict.fromkeys(("author", "artist"), "is by {}"),
    **dict.fromkeys(("star", "cast", "cast member", "actor"), "has {} in its cast"),
    **dict.fromkeys(("origin", "country", "country of origin", YEAR), "is from {}"),
}


_VERBS_OF_ROLES = {
    Role.MAKER: "is by {}",
    Role.KIND: "is listed under {}",
    Role.RATING: "is rated {}",
    Role.AUDIENCE: "is meant for {}",
}


def value_words(catalog: Catalog, column: str, value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return join_names([*value[:_MAX_VALUES], *["others"] * (len(value) > _MAX_VALUES)])
    if column == YEAR:
        return f"{value:.0f}"
    is_money = catalog.role(column) in (Role.PRICE, Role.FORMER_PRICE)
    return value if isinstance(value, str) else amount(value, catalog.units.get(column, ""), is_money)


def predicate(catalog: Catalog, column: str, fields: Mapping[str, Any]) -> str:
    if own := _own_predicate(catalog, column, fields):
        return own
    name, words = _name(column, fields[column]), value_words(catalog, column, fields[column])
    if column in catalog.numbers and singular(name) != name and " " not in name and not catalog.units.get(column):
        return f"has {words} {name}"
    if column in catalog.numbers and name[0].isalpha():
        return f"has {'an' if name[0] in 'aeiou' else 'a'} {name} of {words}"
    return f"has {words} as its {name}"


def clause(catalog: Catalog, column: str, fields: Mapping[str, Any]) -> str:
    """The same, of an item that has just been named."""
    if own := _own_predicate(catalog, column, fields):
        return f"it {own}"
    name = _name(column, fields[column])
    return f"its {name} {'is' if singular(name) == name else 'are'} {value_words(catalog, column, fields[column])}"


def _name(column: str, value: Any) -> str:
    """An export numbers the columns of which it has several: "origin 1"."""
    name = spoken_relation(column).rstrip("0123456789 ") or spoken_relation(column)
    return plural(name) if isinstance(value, list) and value[1:] else name


def _own_predicate(catalog: Catalog, column: str, fields: Mapping[str, Any]) -> str:
    """Empty for a column that has no verb of its own."""
    name, words = spoken_relation(column), value_words(catalog, column, value := fields[column])
    if column == catalog.price_column:
        return "is free" if not value else f"costs {'from ' if PRICE_FROM in fields else ''}{words}"
    if column == IN_STOCK:
        return "is in stock" if value else "is sold out"
    if isinstance(value, bool):
        return _having(name, value)
    if catalog.role(column) in _VERBS_OF_ROLES:
        return _VERBS_OF_ROLES[catalog.role(column)].format(words)
    if catalog.role(column) == Role.STOCK and column in catalog.numbers:
        return f"has {words} in stock"
    is_a_measure = words[:1].isdigit() and words[-1:].isalpha() and "X" not in words
    if is_a_measure and singular(words.split()[-1].lower()) == singular(name):
        return f"is listed as {words}"
    if name == "size" and isinstance(value, list) and not value[1:] and (is_a_measure or len(words.split()) > 2):
        return f"is listed as {words}"
    if catalog.role(column) == Role.POPULARITY and (counted := [w for w in name.split() if singular(w) != w]):
        return f"has {words} {counted[-1]}"
    verb = _VERBS.get(singular(_name(column, None)), "")
    # A number of stars is no cast.
    return "" if column in catalog.numbers and "cast" in verb else verb.format(words)


def _having(name: str, is_yes: bool) -> str:
    """A yes/no column's name may be a quality, as "waterproof" is, or a part, as in "has pockets"."""
    first, _, rest = name.partition(" ")
    if first == "has" and rest:
        return f"has {'' if is_yes else 'no '}{rest}"
    joint = "as" if first in ("is", "on", "in") or name.endswith(_ENDINGS_OF_A_QUALITY) else "with"
    return f"is {'' if is_yes else 'not '}listed {joint} {rest if first == 'is' and rest else name}"
