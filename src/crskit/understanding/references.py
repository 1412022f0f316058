"""Words that count items, or point at those on offer."""

import re
from dataclasses import replace

from text_to_num import alpha2digit

from ..catalog.text import content_words, split_words
from ..dialogue.labels import Intent, Kind, Stance
from ..dialogue.update import Mention, Reference
from .bounds import lower_case
from .tagged import TaggedText

_ROUGH_AMOUNTS = {"couple": 2, "pair": 2, "few": 3, "some": 3, "several": 4, "handful": 5, "bunch": 5, "dozen": 12}
_PLACES = {"former": 0, "top": 0, "middle": 1, "other": 1, "latter": -1, "last": -1, "final": -1, "bottom": -1}
_PLURAL = {
    "those",
    "these",
    "them",
    "they",
    "both",
    "all",
    "ones",
    "two",
    "three",
    "either",
    "neither",
    "none",
    "any",
    "each",
}
_PLACE = re.compile(r"\b(\d{1,2})(?:st|nd|rd|th)\b|(?:#|\b(?:number|no|option|pick|choice)\W*)(\d{1,2})\b|^(\d)$")


def find_references(tagged: TaggedText, mentions: list[Mention]) -> tuple[list[Reference], list[Mention]]:
    """Those to the offer. In "I saw Heat and hated it", the pronoun is Heat, which takes its stance."""
    references, mentions = [], list(mentions)
    for span in (span for span in tagged.spans if span.kind == Kind.REFERENCE):
        if any(not m.link.fact and m.link.start < span.end and m.link.end > span.start for m in mentions):
            continue
        words = lower_case(tagged.text[span.start : span.end])
        earlier = [n for n, m in enumerate(mentions) if m.link.item is not None and m.link.end <= span.start]
        if numbered := places(words):
            references += [Reference(span.start, span.end, span.stance, place) for place in numbered]
        elif not earlier or tagged.intent == Intent.COMPARE:
            is_plural = not _PLURAL.isdisjoint(split_words(words.replace("'", " ")))
            references.append(
                Reference(span.start, span.end, span.stance, None, is_plural, " ".join(content_words(words)))
            )
        elif mentions[earlier[-1]].stance == Stance.SEEN and span.stance in (Stance.LIKED, Stance.REFUSED):
            mentions[earlier[-1]] = replace(mentions[earlier[-1]], stance=span.stance)
    return references, mentions


def in_digits(words: str) -> str:
    return str(alpha2digit(words, "en", threshold=0))


def whole_number(words: str) -> int | None:
    """The last of them, so that "two or three" is three."""
    if "half" in words and "dozen" in words:
        return 6
    numbers = [int(digits) for digits in re.findall(r"\b[0-9]{1,4}\b", in_digits(words))]
    numbers += [_ROUGH_AMOUNTS[word] for word in words.split() if word in _ROUGH_AMOUNTS and not numbers]
    return numbers[-1] or None if numbers else None


def places(words: str) -> list[int]:
    """Those that "the second one", "number 3" or "the first two" points to, from 0."""
    digits = in_digits(words)
    if run := re.search(r"\b(1st|top|last) ([2-9])\b", digits):
        return list(range(-int(run[2]), 0) if run[1] == "last" else range(int(run[2])))
    found = [int("".join(groups)) - 1 for groups in _PLACE.findall(digits)]
    return found or [_PLACES[word] for word in words.split() if word in _PLACES][:1]
