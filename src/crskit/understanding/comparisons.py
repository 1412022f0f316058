"""Wishes for more or less of a quantity: "the lightest", "cheaper than that", "the most horsepower"."""

import re
from collections.abc import Iterator

from ..catalog.catalog import Catalog
from ..catalog.meanings import MEANINGS, meanings_of
from ..catalog.schema import YEAR, Role
from ..dialogue.labels import FAVOURS, KINDS, REQUESTS, Kind, Stance
from ..dialogue.update import Comparison, Degree
from .adjectives import Adjective, adjectives, own_sign, sign_of
from .bounds import is_negated, lower_case, words_before
from .column_finder import ColumnFinder
from .tagged import Stretches, TaggedText, overlaps

_FOLLOWING = re.compile(r"(?:[\s-]+(?!(?:than|and|but|with|under|for|that)\b)\w+){0,3}")
_PRECEDING = re.compile(r"\w+\s+(?:the\s+)?$")
_BEFORE_A_BOUND = (" at ", " at the ", " or ", " and ")
_THAN = re.compile(r"(?:\s+\w+)?\s+than\s+(?:an? )?")
_VERDICTS = ("good", "bad")
_ONE = re.compile(r" (?:one|of (?:the two|them|those|these))\b")


def comparisons(
    tagged: TaggedText, names: Stretches, numbers: Stretches, catalog: Catalog, columns: ColumnFinder
) -> Iterator[tuple[int, int, Comparison]]:
    """Each with its stretch of text. `names` and `numbers` are the stretches that are already accounted for."""
    text, reached = lower_case(tagged.text), 0
    for adjective in adjectives(text) if catalog.numbers else ():
        start, end = adjective.start, adjective.end
        if start < reached or overlaps(start, end, names) or _bounds_a_number(adjective, text, numbers):
            continue
        if not (found := _column_of(adjective, text, catalog, columns)):
            continue
        (column, start, end), stance = found, tagged.stance(start, end)
        # "Light blue" and "a long day" compare nothing.
        is_wish = tagged.share(start, end, Kind.ORDER, Kind.NUMBER, Kind.PRICE) > 0.5 and stance in (
            *FAVOURS,
            Stance.REFUSED,
        )
        is_in_passing = tagged.intent in REQUESTS and tagged.share(start, end, *KINDS) < 0.3
        if stance == Stance.WITHDRAWN or is_in_passing or (adjective.degree == Degree.POSITIVE and not is_wish):
            continue
        is_denied = is_negated(words_before(tagged, start)) or (
            stance == Stance.REFUSED and adjective.degree == Degree.POSITIVE
        )
        is_reversed = (adjective.grade == "too" or is_denied) and not text.startswith(" enough", end)
        sign, reached = sign_of(adjective, column, catalog), end
        picks = text.endswith("the ", 0, start) and bool(_ONE.match(text, end)) and adjective.degree != Degree.POSITIVE
        yield start, end, Comparison(column, -sign if is_reversed else sign, adjective.degree, picks)
    for span in tagged.spans if catalog.price_column and not numbers and not reached else ():
        # A limit with no figure and no adjective is a complaint: "more than I wanted to spend".
        is_a_limit = span.kind == Kind.ORDER and span.stance in (Stance.WANTED, Stance.REFUSED)
        if is_a_limit and (column := catalog.price_column or "") in columns.meant_by(text[span.start :]):
            yield span.start, span.end, Comparison(column, -1, Degree.COMPARATIVE)


def _bounds_a_number(adjective: Adjective, text: str, numbers: Stretches) -> bool:
    """As in "lighter than 2 kg", "at least 4", "$50 or less" and "4 m long"."""
    than = _THAN.match(text, adjective.end)
    if than and overlaps(than.end(), than.end() + 1, numbers):
        return True
    follows = adjective.degree == Degree.POSITIVE and overlaps(adjective.start - 2, adjective.start, numbers)
    return follows or (
        adjective.fits_any_column and f" {text[: adjective.start]}".endswith(_BEFORE_A_BOUND) and bool(numbers)
    )


def _column_of(adjective: Adjective, text: str, catalog: Catalog, columns: ColumnFinder) -> tuple[str, int, int] | None:
    """The column that is named beside it, or else the adjective's own. With it, the stretch of all their words."""
    names = [name for name in catalog.number_columns if name != YEAR]
    if adjective.fits_any_column:
        after, before = _FOLLOWING.match(text, adjective.end), _PRECEDING.search(text, 0, adjective.start)
        stretches = [(adjective.end, after.end() if after else adjective.end), *([before.span()] if before else [])]
        for start, end in stretches:
            found = [(words, name) for name in names for words in columns.words_for(name, text, start, end)]
            if found:
                # "Most rated" is a count, and "best rated" a rating.
                words, name = min(
                    found, key=lambda entry: (entry[0], (catalog.role(entry[1]) == Role.RATING), len(entry[1]))
                )
                # "Better reviews" are not more of them.
                is_praise = adjective.base in _VERDICTS and catalog.role(name) == Role.POPULARITY
                name = next((other for other in names if catalog.role(other) == Role.RATING and is_praise), name)
                return name, min(adjective.start, words[0]), max(adjective.end, words[1])
    own = [
        name
        for meaning in MEANINGS
        for name in names
        if meaning in meanings_of(name, catalog) and own_sign(adjective.base, name, catalog)
    ]
    if adjective.base in _VERDICTS and adjective.degree == Degree.SUPERLATIVE:
        own = [name for name in names if (catalog.role(name) == Role.RATING)]
    return (own[0], adjective.start, adjective.end) if own else None
