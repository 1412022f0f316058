"""The grammar of amounts: "$50", "fifty bucks", "100-150k", "half a kilo"."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from text_to_num import text2num

from ..catalog.units import UNIT_WORDS
from .tagged import overlaps

_NUMERAL = (
    r"(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|million)\b"
)
_FACTORS = {"k": 1e3, "grand": 1e3, "hundred": 100, "thousand": 1e3, "mil": 1e6, "million": 1e6}
_PARTS = {"half": 0.5, "quarter": 0.25, "couple": 2}
_LARGEST = 1e15
_NOTES = {"fiver": 5, "tenner": 10}
_SPELT = (
    rf"(?:(?:a )?(?:half|quarter|couple) (?:of )?(?:an? )?|an? )?"
    rf"{_NUMERAL}(?:[\s-]+(?:(?<=[dn] )and |point )?{_NUMERAL})*"
)
_ONE = r"(?:half )?an?(?= (?:grand|kilo|pound|lit[re]+|met[re]+|hour|ton+e?|terabyte)\b)|(?:fiver|tenner)\b"
_VALUE = rf"(?:\d+(?:[.,]\d+)*|\.\d+|{_SPELT}|{_ONE})(?: and a half)?(?:\s?(?:{'|'.join(_FACTORS)})\b)?"
_SIGN = r"[$€£¥₹]|(?:usd|eur|gbp|qar|qr|rs\.?|aed|inr)\s?"
# "In" is a unit only where nothing follows that it could be the preposition of.
_UNIT = rf"(?!in(?:\s+|-)\w)(?:{UNIT_WORDS})s?(?![\w/])"
_AMOUNT = re.compile(
    rf"(?<![\w#.])(?P<between>between )?(?P<sign>{_SIGN})?(?P<first>{_VALUE})"
    rf"(?:[\s-]?(?P<first_unit>{_UNIT})?\s*(?:[-–]|to|or|(?(between)and|(?!)))\s*(?:{_SIGN})?(?P<last>{_VALUE}))?"
    rf"(?P<plus>\+| plus\b)?(?:[\s-]?(?P<unit>{_UNIT}|(?<=\d)(?!ish)[a-z]{{2,4}}\b)|(?=ish\b)|(?!\w|-in-))"
)
DIMENSIONS = re.compile(r"\d ?[x×] ?\d")
_SPRINT = re.compile(r"(?:0|zero|nought)\s*(?:-|to)\s*(?:100|60|62|sixty|(?:a |one )?hundred)\b")


@dataclass(frozen=True, slots=True)
class Amount:
    """`low` and `high` differ for a range. `is_open` is for "4+"."""

    start: int
    end: int
    low: float
    high: float
    unit: str
    is_open: bool


def amounts(text: str) -> Iterator[Amount]:
    """Those of a lower-case text."""
    dimensions = [found.span() for found in DIMENSIONS.finditer(text)]
    for match in (match for match in _AMOUNT.finditer(text) if not overlaps(*match.span(), dimensions)):
        first, last = _value(match["first"]), _value(match["last"] or match["first"])
        if first is None or last is None or max(first, last) > _LARGEST or _SPRINT.match(text, match.start()):
            continue
        # In "100 to 150k", the thousands are both numbers'.
        factor = _FACTORS.get((match["last"] or "").rpartition(" ")[2].lstrip("0123456789.,"), 1)
        first *= factor if first * factor <= last else 1
        unit = (match["sign"] or match["unit"] or match["first_unit"] or "").strip()
        yield Amount(match.start(), match.end(), min(first, last), max(first, last), unit, bool(match["plus"]))


def _value(words: str) -> float | None:
    if digits := re.match(r"[\d.,]+", words):
        # A comma is the decimal mark only before one or two last digits.
        number, rest = re.sub(r",(?=\d\d?$)", ".", digits[0]).replace(",", ""), words[digits.end() :]
        with suppress(ValueError):
            return (float(number) + 0.5 * ("half" in rest)) * _FACTORS.get((rest.split() or [""])[-1], 1)
        return None
    if words in _NOTES:
        return _NOTES[words]
    half = 0.5 * (" and a half" in words)
    tokens = words.replace(" and a half", "").replace("-", " ").split()
    factor = _FACTORS[tokens.pop()] if tokens[-1] in ("k", "grand", "mil") else 1
    part = next((_PARTS[token] for token in tokens if token in _PARTS), 1)
    whole, _, decimals = " ".join(t for t in tokens if t not in (*_PARTS, "a", "an", "of")).partition(" point ")
    try:
        fraction = "".join(str(text2num(word, "en")) for word in decimals.split())
        return (float(f"{text2num(whole, 'en') if whole else 1}.{fraction}0") + half) * part * factor
    except ValueError:
        return None
