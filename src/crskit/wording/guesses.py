"""Answers about a work that only a model's hints can give. Each says that it is a guess."""

from ..catalog.meanings import CAST, DIRECTOR
from ..catalog.schema import TEXT_COLUMN
from ..catalog.text import join_names
from ..dialogue.update import Inquiry
from ..index.answering import AGE_RATING
from ..index.hinting import MOODS, Hints

_PHRASES = 3
_UNSURE = "I don't know for sure."


def guess(item: int, label: str, inquiry: Inquiry, is_open: bool, hints: Hints) -> str:
    """It is empty where the hints have nothing on the question."""
    if not (hint := hints.of(item)):
        return ""
    column = next(iter(inquiry.columns), "")
    if column == AGE_RATING:
        return guessed_age(item, label, hints)
    if DIRECTOR.fits(column) and hint["people"]:
        return f"{_UNSURE} My guess is that {label} is by {hint['people'][0]}."
    if CAST.fits(column) and hint["people"][1:]:
        return f"{_UNSURE} My guess is that {label} has {join_names(hint['people'][1:])} in it."
    if not is_open and (having := hints.with_trait(inquiry.words)) is not None:
        return f"{_UNSURE} For {label}, my guess is {'yes' if having[item] else 'no'}."
    if any(hints.is_a_mood(word) for word in inquiry.words.split()):
        return f"{_UNSURE} {impression(item, label, hints)}"
    if (column == TEXT_COLUMN or not inquiry.question) and hint["story"]:
        story = "; ".join(hint["story"].split("|")[:_PHRASES])
        return f"I don't know the plot of {label} for sure. My rough idea is: {story}. {impression(item, 'it', hints)}"
    return ""


def guessed_age(item: int, label: str, hints: Hints) -> str:
    if not (hint := hints.of(item)):
        return ""
    return f"My guess is that {label} suits viewers from about {hint['youngest']}, but do check its rating."


def impression(item: int, label: str, hints: Hints) -> str:
    hint = hints.of(item)
    return f"I think of {label} as {join_names(hint['tags'].split('|')[:MOODS])}." if hint else ""
