"""Metrics of generated replies."""

from collections.abc import Sequence

from sacrebleu.metrics import BLEU

from ..catalog.text import split_words
from .ranking_metrics import f1_score

_SENTENCE_BLEU = BLEU(lowercase=True, smooth_method="add-k", effective_order=True)


def _words(reply: str) -> list[str]:
    return [word for word in split_words(reply) if word[0].isalnum()]


def distinct_ngrams(replies: Sequence[str]) -> dict[str, float]:
    """Distinct word n-grams over all n-grams, and over the number of replies (the APCR paper's form)."""
    sentences, shares, per_reply = list(map(_words, replies)), {}, {}
    for n in (2, 3, 4):
        ngrams = [tuple(words[start : start + n]) for words in sentences for start in range(len(words) - n + 1)]
        shares[f"Dist-{n}"] = len(set(ngrams)) / max(len(ngrams), 1)
        per_reply[f"Dist-{n} per reply"] = len(set(ngrams)) / max(len(replies), 1)
    return shares | per_reply


def word_f1(replies: Sequence[str], references: Sequence[str]) -> float:
    """The mean F1 of each reply's distinct words against its reference's."""
    pairs = zip(replies, references, strict=True)
    return sum(f1_score(set(_words(reply)), set(_words(reference))) for reply, reference in pairs) / len(replies)


def corpus_bleu(replies: Sequence[str], references: Sequence[str]) -> float:
    """sacreBLEU's corpus BLEU-4 in lower case, from 0 to 1."""
    return BLEU(lowercase=True, force=True).corpus_score(replies, [references]).score / 100


def sentence_bleu(reply: str, references: Sequence[str]) -> float:
    """BLEU-4 of one reply with Lin and Och's add-one smoothing, as in the CEI paper, from 0 to 1."""
    return min(_SENTENCE_BLEU.sentence_score(reply, references).score / 100, 1.0)
