"""Blending the scorers into one ranking."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from ..catalog.schema import YEAR
from ..catalog.variants import Choice
from ..dialogue.action import Fit, Ranking, Reason, SetAside
from ..dialogue.labels import Kind, Stance
from ..dialogue.state import State
from ..dialogue.update import Degree, Force
from ..index.finding import Finder, sentence_of
from ..index.matching import Matcher
from .scorers import LATEST_LIKED, Context, Scorer
from .search import query_of
from .selection import select
from .series import with_fewer_sequels

# In the units of the conversation model's logits.
_LEAD, _FITS_WITHIN, _SORTED_WITHIN, _OF_A_LOOSE_ORDER = 10.0, 6.0, 3.0, 3.0
_WILL_DO_WITHIN, _MISSED, _OF_STAYING = 10.0, 0.45, 1.5
# Nothing is offered in a thing's place from this chance of its absence, with a cosine under the second.
_SURELY_ABSENT, _UNLIKE, _QUITE_UNLIKE = 0.8, 0.45, 0.27
# On validation, seven offers in ten were wrong under this cosine with a need, or this far below the best match.
_MEETS_A_NEED, _BELOW_THE_BEST, _MENTIONED = 0.26, 2.0, 0.2
_MAX_DUPLICATES = 10
_FIRST_FEW, _MIN_CHANCE_OF_THE_FIRST_FEW = 5, 0.15


@dataclass(frozen=True)
class Scores:
    """Every item's score, which is minus infinity if it is not allowed."""

    values: np.ndarray
    set_aside: tuple[SetAside, ...]
    choice: Choice
    fit: Fit = Fit.GOOD

    def best(self, top_k: int) -> Ranking:
        allowed = np.flatnonzero(np.isfinite(self.values))
        if not (count := min(max(top_k, _FIRST_FEW), len(allowed))):
            return Ranking((), (), self.set_aside, fit=self.fit)
        scores = self.values[allowed]
        best = np.argpartition(-scores, count - 1)[:count]
        best = best[np.lexsort((best, -scores[best]))]
        odds = np.exp(scores - scores[best[0]])
        chances = odds[best] / odds.sum()
        is_wide = bool(chances[:_FIRST_FEW].sum() < _MIN_CHANCE_OF_THE_FIRST_FEW)
        items = tuple(allowed[best[:top_k]].tolist())
        return Ranking(items, tuple(chances[:top_k].tolist()), self.set_aside, is_wide, self.fit)

    def likely(self, count: int = 256) -> np.ndarray:
        """Items in proportion to their probabilities, with repeats, and the same ones every time."""
        if not np.isfinite(top := self.values.max()):
            return np.zeros(0, dtype=np.int64)
        mass = np.exp(self.values - top).cumsum(dtype=np.float64)
        return np.searchsorted(mass, (np.arange(count) + 0.5) / count * mass[-1])


class Ranker:
    """An item's score is the weighted sum of the scorers'."""

    def __init__(self, matcher: Matcher, finder: Finder) -> None:
        self.matcher, self.finder, self.names = matcher, finder, matcher.names
        self.scorers: list[tuple[Scorer, float]] = []

    def add(self, scorer: Scorer, weight: float) -> None:
        self.scorers += [(scorer, weight)] if weight else []

    def score(self, contexts: Sequence[Context], permitted: np.ndarray, exclude_mentioned: bool) -> Iterator[Scores]:
        """`permitted` marks the offers that the application allows, which nothing in a state can add to."""
        catalog = self.matcher.catalog
        by_scorer = zip(*(scorer.scores(contexts) for scorer, _ in self.scorers), strict=True)
        for context, terms in zip(contexts, by_scorer, strict=True):
            state, allowed = context.state, np.ones(len(catalog), dtype=bool)
            excluded = _excluded(state, exclude_mentioned)
            # Another listing of a work that has come up is no news.
            twins = {twin for item in state.named if exclude_mentioned for twin in self._same_work.get(item, ())}
            twins = (twins - state.named).union(*(self._same_work.get(item, ()) for item in excluded))
            allowed[[*excluded, *twins]] = False
            allowed[list(state.requested)] = True
            selection = select(state, self.matcher, self.finder, permitted & catalog.for_offers(allowed))
            if selection.set_aside and state.said and any(wish.constraint for wish in state.said.update.stated):
                # Before a new condition is given up on, what was passed over gets another look.
                allowed[list(state.own_offers.difference(state.disliked, state.seen, state.liked))] = True
                selection = select(state, self.matcher, self.finder, permitted & catalog.for_offers(allowed))
            values, choice = catalog.best_of_offers(selection.offsets), Choice(catalog, permitted, selection.fitting)
            for term, (_, weight) in zip(terms, self.scorers, strict=True):
                if term is not None:
                    values = values + np.float32(weight) * term
            values = self._without_duplicates(values if exclude_mentioned else _with_odds_of_repeats(values, context))
            # A description may be asking for the very series.
            if state.liked and not state.query:
                values = with_fewer_sequels(values, self.names.catalog.titles, state.liked[-LATEST_LIKED:])
            values = _with_the_offer_kept(values, state)
            values = _in_stock_first(self._in_order(values, state, choice), values, choice)
            if requested := [item for item in state.requested if catalog.best_of_offers(permitted)[item]]:
                values[requested] = values.max(initial=0, where=np.isfinite(values)) + _LEAD - np.arange(len(requested))
            first = int(values.argmax())
            set_aside = tuple(_as_offered(request, choice, first) for request in selection.set_aside)
            set_aside = set_aside or self._words_given_up(state, values, catalog.best_of_offers(permitted))
            yield Scores(values, set_aside, choice, self._fit(state, first))

    def _words_given_up(self, state: State, values: np.ndarray, permitted: np.ndarray) -> tuple[SetAside, ...]:
        """Those that the best match has and the first item lacks, where a condition has ruled the best match out."""
        wanted = state.having(Force.REQUEST)
        wishes = [w for w in wanted if w.text and w.kind in (Kind.VALUE, Kind.NAME, Kind.ITEM) and not w.constraint]
        if not (wishes and self.finder.uses_words) or state.requested:
            return ()
        best, first = np.where(permitted, self.finder.logits(query_of(state)), -np.inf).argmax(), values.argmax()
        if np.isfinite(values[best]):
            return ()
        matches = ((wish, self.names.lexicon.match(wish.text).anywhere) for wish in wishes)
        return tuple(SetAside(wish) for wish, match in matches if match[best] - match[first] > _MISSED)

    def _fit(self, state: State, first: int) -> Fit:
        if self._is_far(state, first):
            return Fit.NONE
        wishes = [wish for wish in state.searched if wish.kind and not wish.constraint]
        if self.names.catalog.is_of_works or not (wishes and self.finder.uses_words):
            return Fit.GOOD
        if not state.thing and all(wish.kind == Kind.DESCRIPTION for wish in wishes):
            query = query_of(state)
            logits, cosines = self.finder.logits(query), self.finder.cosines(sentence_of(query), True)
            if cosines[first] < _MEETS_A_NEED or logits.max() - logits[first] > _BELOW_THE_BEST:
                return Fit.DOUBTFUL
        # To keep the offer in silence would be to say that it has the new quality too.
        added = (wish for wish in wishes if wish.turn > state.screen.turn and wish.kind != Kind.DESCRIPTION)
        lacks = (self.names.lexicon.match(wish.text).anywhere[first] < _MENTIONED for wish in added)
        return Fit.DOUBTFUL if first in state.screen.offer and any(lacks) else Fit.GOOD

    def _is_far(self, state: State, first: int) -> bool:
        absent = [wish for wish in state.searched if wish.is_absent and wish.kind in (Kind.ITEM, Kind.THING)]
        if not absent:
            return False
        if self.names.catalog.is_of_works:
            return all(wish in absent or not wish.kind for wish in state.searched)
        is_sure = any(self.finder.absence(wish.text) > _SURELY_ABSENT for wish in absent)
        return bool(state.query) and self.finder.cosines(state.query)[first] < (_UNLIKE if is_sure else _QUITE_UNLIKE)

    @cached_property
    def _same_work(self) -> dict[int, list[int]]:
        return {item: group for group in self.names.duplicates for item in group}

    @cached_property
    def _duplicate_pairs(self) -> np.ndarray:
        pairs = [pair for group in self.names.duplicates for pair in combinations(group[:_MAX_DUPLICATES], 2)]
        return np.array(pairs, dtype=np.int64).reshape(-1, 2).T

    def _without_duplicates(self, values: np.ndarray) -> np.ndarray:
        """A work that is listed twice is shown once, as whichever listing scores higher."""
        one, other = self._duplicate_pairs
        values[np.where(values[one] >= values[other], other, one)] = -np.inf
        return values

    def _in_order(self, values: np.ndarray, state: State, choice: Choice) -> np.ndarray:
        """After "the cheapest", the column decides among the items that fit the description, and scores break ties.

        After "a cheap one", it only weighs in.
        """
        if not (order := state.search.order) or not (fitting := np.isfinite(values)).any():
            return values
        if state.query or state.having(Force.TASTE, Force.HINT) or (state.searched and self.finder.uses_words):
            is_chosen = not state.query and not state.having(Force.TASTE)
            fitting = values > values.max() - (
                _SORTED_WITHIN if self.finder.uses_words and not is_chosen else _FITS_WITHIN
            )
        keys = choice.highest(order.sign * self.matcher.offers.number_columns[order.column])[fitting]
        places = np.unique(keys, return_inverse=True)[1] + 1
        ordered = values.astype(np.float64)
        is_loose = order.degree != Degree.SUPERLATIVE
        ordered[fitting] += places * (
            2 * _OF_A_LOOSE_ORDER / places.max() if is_loose else np.ptp(ordered[fitting]) + 1
        )
        return ordered

    def reasons(self, state: State, item: int) -> list[Reason]:
        found = [reason for scorer, _ in self.scorers for reason in scorer.reasons(state, item)]
        found = [Reason("asked for by name", "")] if item in state.requested else found
        # Of two reasons with one note, the later says more.
        return list({reason.note: reason for reason in found}.values())


def _with_the_offer_kept(values: np.ndarray, state: State) -> np.ndarray:
    """A refusal or a limit that the offer passes is no reason to change it."""
    stated = state.said.update.stated if state.said else []
    only_rule_out = all(w.stance == Stance.REFUSED or (w.constraint and w.constraint.ranges) for w in stated)
    if stated and only_rule_out and len(offer := state.screen.offer) == 1:
        values[offer] += _OF_STAYING
    return values


def _as_offered(request: SetAside, choice: Choice, first: int) -> SetAside:
    """The number that comes nearest is not worth naming if another item is offered."""
    is_its_own = request.nearest is not None and choice.fields(first).get(request.wish.column) == request.nearest
    return (
        request
        if is_its_own or request.wish.kind == Kind.ORDER or request.wish.column == YEAR
        else SetAside(request.wish)
    )


def _excluded(state: State, exclude_mentioned: bool) -> Collection[int]:
    """The cheapest is the cheapest even if it has been passed over before."""
    update = state.said.update if state.said else None
    if state.search.order and update and (update.comparisons or update.stated):
        return (*state.disliked, *state.seen)
    return state.named - state.standing if exclude_mentioned else state.disliked


def _with_odds_of_repeats(values: np.ndarray, context: Context) -> np.ndarray:
    """The blend ranks new items. How likely one is to be named again, against them all, is the model's to say."""
    is_new = np.isfinite(values)
    named = [item for item in context.state.named if is_new[item]]
    is_new[named] = False
    if is_new.any():
        ours, models = (np.logaddexp.reduce(scores[is_new]) for scores in (values, context.model_logits))
        values[named] = context.model_logits[named] + ours - models
    return values


def _in_stock_first(ordered: np.ndarray, values: np.ndarray, choice: Choice) -> np.ndarray:
    """What is sold out comes after all that is in stock and fits. `values` are the scores before any sort."""
    is_allowed = np.isfinite(values)
    if not (is_sold_out := is_allowed & ~choice.is_in_stock).any():
        return ordered
    if (leading := is_allowed & ~is_sold_out & (values > values.max() - _WILL_DO_WITHIN)).any():
        ordered = ordered.copy()
        ordered[is_sold_out] -= max(0, ordered[is_sold_out].max() - ordered[leading].min() + 1)
    return ordered
