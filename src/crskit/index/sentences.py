"""Finding the sentence of an item's text that speaks of something."""

import re
from collections.abc import Sequence
from functools import lru_cache

from .lexicon import SURE, Lexicon
from .terms import is_telling, term_set

_SENTENCE_END = re.compile(r"(?<=[a-z0-9)][.!?])\s+(?![a-z])|(?<=[a-z][.!?])(?=[A-Z][a-z])|\s*[•\n|]\s*|;\s+")
# The share of a question's words, by their rarity, that a sentence must have.
_ENOUGH = 0.5
_OF_EACH_CHARACTER = 1e-4


@lru_cache(maxsize=1024)
def sentences_of(text: str) -> list[tuple[str, frozenset[str]]]:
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


def passage_on(about: str, text: str, lexicon: Lexicon, max_words: int) -> str:
    """From the best sentence. It is empty if none will do."""
    if not (sentences := sentences_of(text)):
        return ""
    shares = relevances(about, [terms for _, terms in sentences], lexicon)
    share, best = max(
        zip(shares, (s for s, _ in sentences), strict=True), key=lambda e: e[0] - _OF_EACH_CHARACTER * len(e[1])
    )
    return around(about, best, lexicon, max_words) if share >= _ENOUGH else ""


def around(about: str, sentence: str, lexicon: Lexicon, max_words: int) -> str:
    """The sentence as it can be quoted, cut down to the words around the subject."""
    words = sentence.rstrip(".").replace("“", '"').replace("”", '"').split()
    if len(words) <= max_words:
        return " ".join(words)
    hits = relevances(about, list(map(term_set, words)), lexicon)
    # Two thirds of the words go before the subject, where a "no" would stand.
    start = max(0, min(hits.index(max(hits)) - 2 * max_words // 3, len(words) - max_words))
    end = start + max_words
    return "…" * bool(start) + " ".join(words[start:end]) + "…" * (end < len(words))
