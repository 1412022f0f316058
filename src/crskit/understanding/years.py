"""The grammar of years, decades and "newer"."""

import re
from collections.abc import Iterator
from datetime import date

from ..catalog.constraints import Constraint, Range
from ..catalog.schema import YEAR
from ..dialogue.labels import QUESTIONS, Kind, Stance
from ..dialogue.update import Comparison, Degree, Wish
from .bounds import bounded, is_negated, lower_case, words_before
from .references import whole_number
from .tagged import Stretches, TaggedText, overlaps

NEARBY_YEARS, _MIN_SHARE = 5, 0.15
_DECADES = ("twenties", "thirties", "forties", "fifties", "sixties", "seventies", "eighties", "nineties", "noughties")
_YEAR = r"(?:1[5-9]|20)\d\d"
_DECADE = rf"(?:(early|mid|late)[\s-]+)?(?:'?((?:1[5-9]|20)?\d0)'?s|({'|'.join(_DECADES)}|aughts|two thousands))"
_POINT = re.compile(rf"{_DECADE}|({_YEAR})")
_PERIOD = re.compile(
    rf"(?<![\w$€£.,])(?:(?P<between>between (?:the )?)?(?P<first>{_POINT.pattern})"
    rf"(?:\s*(?:[-–]|to|through|thru|until|till|(?(between)and|(?!)))\s*(?:the )?(?P<last>{_POINT.pattern}))?"
    r"|(?P<century>this|last|21st|20th|19th) (?:century|millenn?ium)|(?P<turn>turn of the (?:century|millenn?ium))"
    r"|(?:last|past) (?P<amount>[\w ]{1,12}? )?(?P<unit>years|decades?|months)"
    r"|(?P<which>this|last) (?:year|summer|winter|month|week(?:end)?))(?!\w)"
)
_PARTS = {"early": (0, 4), "mid": (3, 6), "late": (5, 9), None: (0, 9)}
_CENTURIES = {"this": 2000, "21st": 2000, "last": 1900, "20th": 1900, "19th": 1800}
_AGE = re.compile(
    r"\b(?:(?P<new>new|recent|modern|current|contemporary|up.to.date|late(?=st|r))"
    r"|old|older|oldie|classic|vintage|retro|ancient|dated|earli(?=e))(?P<ending>e?st|e?r|s|ly)?\b"
)


def periods(text: str) -> Iterator[tuple[int, int, Range]]:
    """Each stretch of lower-case text that gives years, with those years."""
    for match in _PERIOD.finditer(text):
        now = date.today().year
        if match["first"]:
            ends = [end for point in (match["first"], match["last"]) if point for end in _years_of(point)]
            span = Range(min(ends), max(ends))
        elif match["century"]:
            span = Range(first := _CENTURIES[match["century"]], first + 99)
        elif match["turn"]:
            span = Range(2000, 2000)
        elif match["unit"]:
            amount = whole_number(match["amount"] or "") or (1 if match["unit"] == "decade" else 3)
            span = Range(now - {"y": amount, "d": 10 * amount, "m": 1}[match["unit"][0]], now)
        else:
            span = Range(now - 1, now - (match[0] == "last year"))
        yield match.start(), match.end(), span


def _years_of(point: str) -> tuple[int, int]:
    match = _POINT.fullmatch(point)
    assert match
    part, digits, name, year = match.groups()
    if year:
        return int(year), int(year)
    first = int(digits) if digits else 1920 + 10 * _DECADES.index(name) if name in _DECADES else 2000
    first += 0 if first > 100 else 2000 if first < 20 else 1900
    return first + _PARTS[part][0], first + _PARTS[part][1]


def age_comparison(words: str, is_reversed: bool) -> Comparison | None:
    """ "Newer", "the oldest", "a classic". A complaint ("too old", "not so new") `is_reversed`."""
    if not (match := _AGE.search(words)):
        return None
    ending, sign = match["ending"] or "", 1 if match["new"] else -1
    if ending.endswith("st") or "most" in words.split():
        degree = Degree.SUPERLATIVE
    elif ending.endswith("r") or match[0] == "older" or {"more", "less", "too", "as"}.intersection(words.split()):
        degree = Degree.COMPARATIVE
    else:
        degree = Degree.POSITIVE
    return Comparison(YEAR, -sign if is_reversed else sign, degree)


def year_wishes(tagged: TaggedText, taken: Stretches) -> Iterator[Wish]:
    text, earlier = lower_case(tagged.text), 0
    for start, end, span in periods(text):
        if overlaps(start, end, taken) or tagged.share(start, end, Kind.ITEM, Kind.PRICE) > 0.5:
            continue
        stance, is_one_year = tagged.stance(start, end), text[start:end].isdigit()
        kinds = (Kind.NUMBER, Kind.VALUE, Kind.THING, Kind.ORDER, *[Kind.DESCRIPTION] * (not is_one_year))
        if tagged.share(start, end, *kinds) < (0.5 if is_one_year else _MIN_SHARE):
            stance = Stance.NEUTRAL
        before, earlier = words_before(tagged, start, earlier), end
        span, is_refused = bounded(span, before, text[end:], NEARBY_YEARS, stance == Stance.REFUSED)
        stance = Stance.WANTED if stance == Stance.REFUSED and not is_refused else stance
        # Nobody is fond of one year: "I loved 1917" names a title.
        if not (stance == Stance.LIKED and span.low == span.high):
            yield Wish(stance, "", Kind.NUMBER, Constraint(YEAR, ranges=(span,)), start, end)


def age_comparisons(tagged: TaggedText, taken: Stretches) -> Iterator[tuple[int, int, Comparison]]:
    text = lower_case(tagged.text)
    for span in (span for span in tagged.spans if not overlaps(span.start, span.end, taken)):
        words, before = text[span.start : span.end], words_before(tagged, span.start)
        is_short = span.kind in (Kind.NUMBER, Kind.VALUE, Kind.THING, Kind.DESCRIPTION) and " " not in words
        is_said = span.stance not in (Stance.WITHDRAWN, Stance.NEUTRAL) or tagged.intent in QUESTIONS
        complains = {"too", "less", "least"}.intersection(f"{before[-6:]}{words}".split())
        is_denied = span.stance == Stance.REFUSED or bool(
            complains or is_negated(" ".join([*before.split()[-3:], words]))
        )
        comparison = age_comparison(words, is_denied and not words.endswith("enough"))
        if comparison and is_said and (span.kind == Kind.ORDER or is_short):
            yield span.start, span.end, comparison
