"""Adjectives of quantity, in all their degrees, and which way each points along a column."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..catalog.catalog import Catalog
from ..catalog.meanings import MEANINGS, meanings_of
from ..catalog.text import name_key
from ..catalog.units import unit_of
from ..dialogue.update import Degree

# These need a column's name beside them, as in "the most horsepower" or "a low price".
_AMOUNTS = dict.fromkeys(("much", "lots", "plenty", "high", "big", "large", "long", "great", "top"), 1)
_AMOUNTS |= dict.fromkeys(("little", "low", "small", "short", "few"), -1)
_QUALITIES = {"good": 1, "well": 1, "highly": 1, "bad": -1, "poorly": -1}
_IRREGULAR = {
    "much": ("more", "most"),
    "little": ("less", "least"),
    "good": ("better", "best"),
    "bad": ("worse", "worst"),
}
_OWN = {word for meaning in MEANINGS for words in (meaning.more, meaning.less) for word in words.split(", ") if word}


def _forms(base: str) -> Iterator[tuple[str, Degree]]:
    stem = base[:-1].removesuffix("e") + "i" if base.endswith("y") else base.removesuffix("e") + "g" * (base == "big")
    graded = _IRREGULAR.get(base, (f"{stem}er", f"{stem}est"))
    return zip((base, *graded), Degree, strict=True)


_FORMS = {form: (base, degree) for base in (*_AMOUNTS, *_QUALITIES, *_OWN) for form, degree in _forms(base)}
_FORMS["top"] = ("top", Degree.SUPERLATIVE)
_ADJECTIVE = re.compile(
    r"\b(?:(?P<grade>most|more|least|less|too|as) )?"
    rf"(?P<form>{'|'.join(form.replace(' ', '[ -]?') for form in sorted(_FORMS, key=len, reverse=True))})\b"
)
_FORM_OF = {form.replace(" ", ""): form for form in _FORMS}


@dataclass(frozen=True, slots=True)
class Adjective:
    """`grade` is the "most", "less" or "too" before it."""

    start: int
    end: int
    base: str
    degree: Degree
    grade: str

    @property
    def fits_any_column(self) -> bool:
        return self.base in _AMOUNTS or self.base in _QUALITIES


def adjectives(text: str) -> list[Adjective]:
    """Those of a lower-case text."""
    found = []
    for match in _ADJECTIVE.finditer(text):
        (base, degree), grade = _FORMS[_FORM_OF[name_key(match["form"])]], match["grade"] or ""
        degree = Degree.SUPERLATIVE if grade in ("most", "least") else Degree.COMPARATIVE if grade else degree
        found.append(Adjective(match.start(), match.end(), base, degree, grade))
    return found


def own_sign(base: str, column: str, catalog: Catalog) -> int:
    """1 if this is the column's own word for much of it, -1 if for little, and else 0."""
    signs = (
        (base in meaning.more.split(", ")) - (base in meaning.less.split(", "))
        for meaning in meanings_of(column, catalog)
    )
    # The fewer litres in 100 km, the more economical.
    is_inverse = unit_of(catalog.units.get(column, "")) == "centiliter / kilometer" or "consumption" in column
    return next(filter(None, signs), 0) * (-1 if is_inverse else 1)


def usual_sign(base: str) -> int:
    """That for whichever measure it is a word of."""
    signs = ((base in meaning.more.split(", ")) - (base in meaning.less.split(", ")) for meaning in MEANINGS)
    return next(filter(None, signs), 0)


def sign_of(adjective: Adjective, column: str, catalog: Catalog) -> int:
    """Which end of the column it asks for. "Too" is left to the caller, as a negation is."""
    sign = own_sign(adjective.base, column, catalog) or _AMOUNTS.get(adjective.base, 0)
    if adjective.base in _QUALITIES:
        is_less_better = any(own_sign(word, column, catalog) < 0 for word in ("cheap", "quick", "economical", "light"))
        sign = _QUALITIES[adjective.base] * (-1 if is_less_better else 1)
    return -sign if adjective.grade in ("less", "least") else sign
