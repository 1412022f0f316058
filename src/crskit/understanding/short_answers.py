"""A short answer, read in the light of the question before it: "the second", "M", "fifty", "neither"."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from ..catalog.catalog import Catalog
from ..catalog.constraints import Constraint
from ..catalog.text import FUNCTION_WORDS, name_key, spoken_relation
from ..catalog.units import UNIT_WORDS
from ..dialogue.labels import FAVOURS, QUESTIONS, Intent, Stance
from ..dialogue.questions import Question
from ..dialogue.update import Update, Wish
from ..index.phrases import WORD
from .bounds import is_negated, lower_case
from .references import in_digits, places

_MAX_WORDS = 10
_NONE_OF_THEM = re.compile(r"\b(?:neither|none|nothing|not (?:really )?any)\b(?! (?:in particular|specific|special))")
_ANY_OF_THEM = {"either", "both", "any", "all", "whichever", "whatever"}
_ORDINAL = re.compile(r"\d(?:st|nd|rd|th)\b|\b(?:last|latter|former|middle|final|number|option)\b|#")
_ONLY_PLACES = re.compile(r"(?:\W|\d(?:st|nd|rd|th)|the|or|and|last|one)+")
_HAS_UNIT = re.compile(rf"[$€£]|\d\s*(?:{UNIT_WORDS})s?(?!\w)")
_NO_ANSWERS = QUESTIONS | {Intent.START_OVER, Intent.BYE, Intent.ABOUT_YOU, Intent.ASK_SHOP}


def as_answer(update: Update, question: Question, catalog: Catalog, read: Callable[[str], Update]) -> Update:
    """`read` reads a further text, for a number that has to be given its column."""
    text = lower_case(update.text)
    pressed = [o for label, o in zip(question.labels, question.options, strict=True) if label == update.text.strip()]
    if pressed:
        return _choosing(replace(update, wishes=()), pressed)
    is_numeric, digits = question.column in catalog.number_columns, in_digits(text)
    # "First or third" would be a comparison, were it not an answer.
    is_other_business = update.intent in _NO_ANSWERS and not _ONLY_PLACES.fullmatch(digits)
    if is_other_business or len(WORD.findall(text)) > _MAX_WORDS:
        return update
    if not update.items and not any(wish.facts for wish in update.wishes):
        stance = Stance.REFUSED if is_negated(text) else Stance.WANTED
        if not is_numeric and (chosen := _named(text, question)):
            return _choosing(update, chosen, stance)
        if (_ORDINAL.search(digits) or not is_numeric) and (chosen := _pointed_at(text, question)):
            return _choosing(update, chosen, stance)
        if is_numeric and any(map(str.isdigit, digits)) and not _HAS_UNIT.search(digits):
            column = "budget" if question.column == catalog.price_column else spoken_relation(question.column)
            found = (wish.constraint for wish in read(f"{column} {text}").wishes if wish.constraint)
            if chosen := [constraint for constraint in found if constraint.column == question.column]:
                return _choosing(replace(update, wishes=()), chosen)
    if not update.items and not any(wish.constraint or wish.stance in FAVOURS for wish in update.stated):
        if _NONE_OF_THEM.search(text) and not is_numeric and update.intent != Intent.NO_PREFERENCE:
            return _choosing(update, question.options, Stance.REFUSED)
        if _ANY_OF_THEM.intersection(WORD.findall(text)[:1]) or _NONE_OF_THEM.search(text):
            return Update(update.text, intent=Intent.NO_PREFERENCE)
    return _as_wishes(update, question)


def _named(text: str, question: Question) -> list[Constraint]:
    """Options such as "M" and "32" are values only here."""
    words = {name_key(word) for word in WORD.findall(text)}
    words -= FUNCTION_WORDS if len(words) > 1 else set()
    return [option for option in question.options if option.facts and option.facts[0].key in words]


def _pointed_at(text: str, question: Question) -> list[Constraint]:
    count = len(question.options)
    pointed = [count // 2] if "middle" in text else places(text.strip(" .!"))
    return [question.options[place] for place in pointed if -count <= place < count]


def _choosing(update: Update, options: Sequence[Constraint], stance: Stance = Stance.WANTED) -> Update:
    facts, ranges = tuple(f for o in options for f in o.facts), tuple(r for o in options for r in o.ranges)
    chosen = Wish(stance, constraint=replace(options[0], facts=facts, ranges=ranges))
    # "The first, under $80" says more than its choice.
    others = (wish for wish in update.stated if wish.constraint and wish.column != chosen.column)
    mentions = tuple(replace(m, stance=stance) for m in update.mentions if m.link.fact in facts)
    return Update(update.text, intent=Intent.REQUEST, mentions=mentions, wishes=(chosen, *others), sought=update.sought)


def _as_wishes(update: Update, question: Question) -> Update:
    """A value of the column that was asked about is wanted, however idly it is put."""
    asked = [wish for wish in update.wishes if wish.column == question.column]
    idle = [wish for wish in asked if wish.stance in (Stance.NEUTRAL, Stance.LIKED, Stance.SEEN)]
    if not asked:
        return update
    wishes = tuple(replace(wish, stance=Stance.WANTED) if wish in idle else wish for wish in update.wishes)
    return replace(update, intent=Intent.REQUEST, wishes=wishes, references=())
