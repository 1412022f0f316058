"""The grammar of a child's age: "a 3 year old", "she turns 5", "18 months"."""

import re
from collections.abc import Iterator

from ..catalog.constraints import AUDIENCE, Constraint, Range
from ..dialogue.labels import QUESTIONS, Kind, Stance
from ..dialogue.update import Wish
from .bounds import lower_case
from .references import whole_number
from .tagged import Stretches, TaggedText, overlaps

_ADULT = 18
_NUMBER = r"\d{1,2}|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen"
_AGE = re.compile(
    r"\b(?:(?P<marked>age[ds]? |turn(?:s|ing) |s?he(?:'?s| is) )|(?P<bare>(?:is|are|of|whos|(?<=')(?:s|re)) ))?"
    rf"(?P<number>{_NUMBER})"
    r"(?P<unit>[ -]?(?:y/?o|(?:years?|yrs?)[ -]?olds?|months?(?:[ -]olds?)?)|(?:st|nd|rd|th) birthday)?\b(?![.,]\d)"
)


def age_wish(age: float, stance: Stance, start: int, end: int) -> Wish:
    return Wish(stance, "", Kind.CHILD, Constraint(AUDIENCE, ranges=(Range(high=age),)), start, end)


def age_wishes(tagged: TaggedText, taken: Stretches) -> Iterator[Wish]:
    """That of the first child. A bare number after "is" needs a child to be the age of."""
    names_a_child = any(span.kind == Kind.CHILD for span in tagged.spans)
    for found in _AGE.finditer(lower_case(tagged.text)):
        is_an_age = found["marked"] or found["unit"] or (found["bare"] and names_a_child)
        age = (whole_number(found["number"]) or _ADULT) / (12 if "month" in (found["unit"] or "") else 1)
        is_taken = overlaps(*found.span(), taken) or tagged.share(*found.span("number"), Kind.PRICE, Kind.ITEM) > 0.5
        if is_an_age and age < _ADULT and not is_taken:
            yield age_wish(age, Stance.NEUTRAL if tagged.intent in QUESTIONS else Stance.WANTED, *found.span())
            return
