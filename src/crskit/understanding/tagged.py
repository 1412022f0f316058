"""The reader's output for one text, and the questions that can be put to it about any stretch of that text."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from ..dialogue.labels import (
    INTENTS,
    KINDS,
    MARKS,
    NUM_TAGS,
    OUTSIDE,
    REQUESTS,
    STANCES,
    Intent,
    Kind,
    Mark,
    Stance,
    opening_tag,
)

# Offering what was refused is the worse mistake, so a refusal need not be the likeliest reading. But people seldom
# name a title in order to refuse it, so there it must be clearer. Both were chosen on validation.
_REFUSAL_THRESHOLD, _MORE_FOR_A_TITLE = 0.3, 0.3
_WITHDRAWAL_THRESHOLD, _NEW_SEARCH_THRESHOLD, _COMPARISON_THRESHOLD = 0.02, 0.3, 0.1
_SURELY_A_NEW_SEARCH = 0.75
_REFUSED = STANCES.index(Stance.REFUSED)
_CONTINUING = np.arange(2, NUM_TAGS, 2)


Stretches = Sequence[tuple[int, int]]


def overlaps(start: int, end: int, stretches: Stretches) -> bool:
    return any(first < end and last > start for first, last in stretches)


@dataclass(frozen=True, slots=True)
class Span:
    start: int
    end: int
    kind: Kind
    stance: Stance
    marks: tuple[Mark, ...] = ()


@dataclass(frozen=True)
class TaggedText:
    """Word `n` is `text[starts[n]:ends[n]]`. `tags` and `stances` have a row of log-probabilities for each word,
    and `marks` a row of logits.
    """

    text: str
    intents: np.ndarray
    starts: list[int]
    ends: list[int]
    tags: np.ndarray
    stances: np.ndarray
    marks: np.ndarray

    @cached_property
    def intent(self) -> Intent:
        """Whether it is a request at all is settled before which kind of request."""
        chances, (staying, moving) = self.intents.copy(), map(INTENTS.index, REQUESTS)
        either = chances[staying] + chances[moving]
        chances[moving if chances[moving] > _NEW_SEARCH_THRESHOLD * either else staying] = either + 1e-9
        return INTENTS[chances.argmax()]

    @property
    def may_compare(self) -> bool:
        """The reader is not told how many items are on offer, which is what "which is lighter?" depends on."""
        return bool(self.intents[INTENTS.index(Intent.COMPARE)] > _COMPARISON_THRESHOLD)

    @property
    def may_ask(self) -> float:
        return float(self.intents[INTENTS.index(Intent.ASK_FACT)])

    @property
    def may_stay(self) -> bool:
        return bool(self.intents[INTENTS.index(Intent.NEW_SEARCH)] < _SURELY_A_NEW_SEARCH)

    def words(self, start: int, end: int) -> slice:
        """The words that overlap these characters."""
        return slice(bisect_right(self.ends, start), bisect_left(self.starts, end))

    def stance(self, start: int, end: int) -> Stance:
        rows = self.stances[self.words(start, end)]
        if not len(rows):
            return Stance.NEUTRAL
        odds = np.exp(rows.mean(axis=0))
        threshold = _REFUSAL_THRESHOLD + _MORE_FOR_A_TITLE * self.share(start, end, Kind.ITEM)
        odds[_REFUSED] = np.inf if odds[_REFUSED] > threshold * odds.sum() else 0
        return STANCES[odds.argmax()]

    def may_withdraw(self, start: int, end: int) -> bool:
        """ "Horror is fine" asks for horror, or only allows it again. Which, depends on what was said before."""
        odds = np.exp(self.stances[self.words(start, end)].mean(axis=0))
        return bool(odds[STANCES.index(Stance.WITHDRAWN)] > _WITHDRAWAL_THRESHOLD * odds.sum())

    def share(self, start: int, end: int, *kinds: Kind) -> float:
        """The mean chance of these words to lie in a span of one of `kinds`."""
        rows = self.tags[self.words(start, end)]
        columns = [opening_tag(kind) + continues for kind in kinds for continues in (0, 1)]
        return float(np.exp(rows[:, columns]).sum() / max(len(rows), 1))

    def span_at(self, start: int, end: int) -> Span | None:
        """The last of those that overlap these characters."""
        return next((span for span in reversed(self.spans) if span.start < end and span.end > start), None)

    def spill(self, start: int, end: int, kind: Kind) -> tuple[float, float]:
        """The chances that a span of this kind runs in from before these words, and that it runs on after them."""
        words, continuing = self.words(start, end), opening_tag(kind) + 1
        before, after = (
            float(np.exp(self.tags[word, continuing])) if 0 < word < len(self.tags) else 0.0
            for word in (words.start, words.stop)
        )
        return before, after

    @cached_property
    def spans(self) -> list[Span]:
        """The likeliest tags in which only a span of the same kind is continued, by Viterbi's algorithm."""
        best = np.full(NUM_TAGS, -np.inf)
        best[OUTSIDE] = 0
        trail = []
        for row in self.tags:
            previous = np.full(NUM_TAGS, best.argmax())
            previous[_CONTINUING] = _CONTINUING - (best[_CONTINUING - 1] > best[_CONTINUING])
            best = best[previous] + row
            trail.append(previous)
        spans, tag, end = [], int(best.argmax()), None
        for word in reversed(range(len(trail))):
            if tag != OUTSIDE:
                end = end or self.ends[word]
            if tag % 2 and end:
                start = self.starts[word]
                marks = tuple(compress(MARKS, self.marks[self.words(start, end)].mean(axis=0) > 0))
                spans.append(Span(start, end, KINDS[tag // 2], self.stance(start, end), marks))
                end = None
            tag = int(trail[word][tag])
        return spans[::-1]
