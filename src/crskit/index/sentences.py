"""Finding the sentence of an item's text that speaks of something."""

import re
from collections.abc import Sequence
from functools import lru_cache

from ..catalog.units import unit_of
from .encoders import bundled_encoders
from .lexicon import SURE, Lexicon
from .terms import is_telling, term_set

_SENTENCE_END = re.compile(r"(?<=[a-z0-9)][.!?])\s+(?![a-z])|(?<=[a-z][.!?])(?=[A-Z][a-z])|\s*[•\n|]\s*|;\s+")
# The share of a question's words, by their rarity, that a sentence must have.
ENOUGH = 0.5
_OF_EACH_CHARACTER = 1e-4
# As cosines: a sentence that answers in other words, and a word that is of the sort asked about, as red is a colour.
_ANSWERING, _OF_THE_SORT, _MAX_EMBEDDED = 0.45, 0.6, 12


@lru_cache(maxsize=1024)
def _sentences(text: str) -> list[tuple[str, frozenset[str]]]:
    found = filter(None, (sentence.strip() for sentence in _SENTENCE_END.split(text)))
    return [(sentence, term_set(sentence)) for sentence in found]


def relevances(about: str, sentences: Sequence[frozenset[str]], lexicon: Lexicon) -> list[float]:
    """For each sentence's terms, the share of these words that it has. Those that few of them have count for most."""
    shares, total = [0.0] * len(sentences), 0.0
    for like in map(lexicon.standing_for, filter(is_telling, sorted(term_set(about)))):
        strengths = [max((like[term] for term in terms & like.keys()), default=0) for terms in sentences]
        total += (rarity := 1 / max(1, sum(strength > SURE for strength in strengths)) ** 0.5)
        shares = [share + rarity * strength for share, strength in zip(shares, strengths, strict=True)]
    return [share / (total or 1) for share in shares]


def sentence_like(question: str, text: str, max_words: int) -> str:
    """For a question that shares no words with its answer: "how loud is it?", and "Runs at 60 dB"."""
    sentences = [sentence for sentence, _ in _sentences(text) if len(sentence.split()) <= max_words][:_MAX_EMBEDDED]
    if not (question and sentences):
        return ""
    vectors = bundled_encoders().search.embed_queries([question, *sentences])
    cosines = vectors[1:] @ vectors[0]
    return quotable(sentences[cosines.argmax()]) if cosines.max() > _ANSWERING else ""


def is_answered_by(title: str, about: str, lexicon: Lexicon) -> bool:
    """Whether the title has these words, or a thing of their sort, or a measure in their unit."""
    asked, own = (list(filter(is_telling, term_set(text))) for text in (about, title))
    has_the_unit = any(unit_of(term) in map(unit_of, own) for term in asked if unit_of(term))
    is_of_the_sort = not asked[1:] and any(lexicon.knowledge.likeness(a, b) > _OF_THE_SORT for a in asked for b in own)
    return has_the_unit or is_of_the_sort or relevances(about, [term_set(title)], lexicon)[0] >= ENOUGH


def quotable(sentence: str) -> str:
    return sentence.rstrip(".").replace("“", '"').replace("”", '"')


def passage_on(about: str, text: str, lexicon: Lexicon, max_words: int) -> str:
    """The best sentence, cut down to the words around the subject. It is empty if none will do."""
    if not (sentences := _sentences(text)):
        return ""
    shares = relevances(about, [terms for _, terms in sentences], lexicon)
    share, best = max(
        zip(shares, (s for s, _ in sentences), strict=True), key=lambda e: e[0] - _OF_EACH_CHARACTER * len(e[1])
    )
    words = quotable(best).split()
    if share < ENOUGH or len(words) <= max_words:
        return " ".join(words) if share >= ENOUGH else ""
    hits = relevances(about, list(map(term_set, words)), lexicon)
    # Two thirds of the words go before the subject, where a "no" would stand.
    start = max(0, min(hits.index(max(hits)) - 2 * max_words // 3, len(words) - max_words))
    end = start + max_words
    return "…" * bool(start) + " ".join(words[start:end]) + "…" * (end < len(words))
