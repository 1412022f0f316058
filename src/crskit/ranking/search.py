"""Scoring by the search for all that the user has said they want."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from ..catalog.constraints import AUDIENCE
from ..catalog.text import name_key, quoted
from ..dialogue.action import Reason
from ..dialogue.labels import AUDIENCES, Kind, Stance
from ..dialogue.state import State
from ..dialogue.update import Force, Wish
from ..index.finding import Finder, Part, Query, Words, sentence_of
from ..index.lexicon import SURE
from ..index.matching import Matcher
from ..index.sentences import passage_on
from .scorers import Context

_PARTS = {Kind.THING: Part.THING, Kind.NAME: Part.NAME, Kind.ITEM: Part.NAME, Kind.DESCRIPTION: Part.NEED}
_PARTS |= dict.fromkeys(AUDIENCES, Part.NEED)
# The blend doubles it, as that of every saved checkpoint does.
_SCALE = 0.5
_OF_EACH_ITEM, _BESIDE_PRAISE = 0.35, 2.0
# With no words to go by, a faint likeness says little, and would only undo what the other scorers know.
_BEND, _BELOW_THE_BEND, _ABOVE_THE_BEND, _CLOSE = 2.5, 0.25, 0.8, 2.0
_OF_A_HINT, _OF_THE_TAGS, _OF_A_WHOLE_TAG, _OF_FAME = 6.0, 0.4, 1.5, 0.2
# An item goes down from the first likeness to a refused description, and by the full penalty from the second.
_AVOIDED_FROM, _AVOIDED_FULLY, _PENALTY = 1.3, 2.3, 3.5
_MAX_QUOTED_WORDS, _OF_A_PASSAGE = 18, 0.4


def words_of(wish: Wish) -> Words:
    return Words(wish.text, _PARTS.get(wish.kind, Part.QUALITY) if wish.kind else Part.BACKGROUND)


def query_of(state: State) -> Query:
    """A word that became a filter still counts. What is refused favours the items that say they are free of it."""
    lacking = (Words(wish.text, Part.LACKING) for wish in state.having(Force.REFUSAL) if wish.text)
    # A description that refines a search for a thing is a quality of it.
    since = state.thing.turn if state.thing else np.inf
    wanted = (
        Words(w.text, Part.QUALITY) if w.kind == Kind.DESCRIPTION and w.turn > since else words_of(w)
        for w in state.searched
    )
    return (*wanted, *lacking)


def description_of(state: State) -> str:
    """For a catalogue of works with only their vectors: each message whole, or else its wishes.

    It is empty where nothing is asked for but the catalogue's own values.
    """
    wishes = [wish for wish in state.searched if wish.kind]
    if all(
        any(fact.key in name_key(wish.text) + "y" for fact in wish.facts) or wish.column == AUDIENCE for wish in wishes
    ):
        return ""
    whole = {wish.turn for wish in state.searched if not wish.kind}
    return " ".join(wish.text for wish in state.searched if not wish.kind or wish.turn not in whole)


class SearchScorer:
    def __init__(self, matcher: Matcher, finder: Finder) -> None:
        self.matcher = matcher
        self.finder, self.catalog, self.encoder = finder, finder.catalog, finder.encoder

    def scores(self, contexts: Sequence[Context]) -> Iterator[np.ndarray | None]:
        states = [context.state for context in contexts]
        if texts := list(filter(None, map(self._sentence, states) if states[1:] else ())):
            # On all cores, for the whole batch. The encoder keeps the vectors.
            self.encoder.embed_queries(texts)
        for state in states:
            terms = [
                term
                for term in (self._wanted(state), *(self._avoided(wish, state) for wish in state.search.wishes))
                if term is not None
            ]
            yield np.array(terms, np.float32).sum(axis=0) if terms else None

    @cached_property
    def _fame(self) -> np.ndarray:
        return np.log(np.array(self.finder.names.priority, np.float32))

    def _sentence(self, state: State) -> str:
        return sentence_of(query_of(state)) if self.finder.uses_words else description_of(state)

    def _wanted(self, state: State) -> np.ndarray | None:
        if not (self._sentence(state) or (self.finder.uses_words and state.searched and state.has_leads)):
            return None
        # The more items are named since the search began, the less its words add. Earlier likes only break ties.
        named = {mention.link.item for turn, mention in state.mentions if turn >= state.search.turn}
        named = named.difference(state.own_offers.difference(state.liked), state.disliked)
        wishes = [wish for wish in state.searched if wish.kind and not wish.constraint]
        is_asked = any(wish.stance == Stance.WANTED and wish.kind != Kind.ITEM for wish in wishes)
        weight = 1.0
        if self.catalog.is_of_works or named.intersection(state.liked):
            # Beside an item, words that ask for nothing are often only praise for that.
            weight = 1 / (1 + (_OF_EACH_ITEM if is_asked else _BESIDE_PRAISE) * len(named) ** 2)
        if self.finder.uses_words:
            return weight * _SCALE * self.finder.logits(query_of(state))
        likeness, hints = self.finder.likeness(self._sentence(state)), self.matcher.hints
        scores = weight * (_BELOW_THE_BEND * likeness + _ABOVE_THE_BEND * np.logaddexp(0, 2 * (likeness - _BEND)) / 2)
        # Among thousands of little-known works, some will match any words by chance.
        scores += weight * _OF_FAME * self._fame
        for wish in wishes:
            if wish.kind in (Kind.NAME, Kind.ITEM) and (items := hints.named(wish.text)):
                scores[items] += _OF_A_HINT
            else:
                scores += weight * _OF_THE_TAGS / len(wishes) ** 0.5 * hints.matches(wish.text)
                scores[hints.tagged(wish.text)] += weight * _OF_A_WHOLE_TAG
        return scores

    def _avoided(self, wish: Wish, state: State) -> np.ndarray | None:
        """What has the very words is not selected at all. This is for what only means the same."""
        if wish.force != Force.REFUSAL or wish.constraint:
            return None
        lexicon = self.finder.names.lexicon
        if self.finder.uses_words and lexicon.match(wish.text).anywhere.any():
            return -np.where(lexicon.having(wish.text, is_lacking=True), 0, lexicon.match(wish.text).anywhere)
        if self.matcher.hints.with_trait(wish.text) is not None or self.matcher.hints.named(wish.text):
            return None
        likeness = self.finder.likeness(wish.text)
        if sought := self._sentence(state):
            # Every sports film is somewhat like football. Only what goes beyond that counts.
            wanted = self.finder.likeness(sought)
            likeness = likeness - max(0, np.mean(likeness * wanted)) * wanted
        return np.interp(likeness, [_AVOIDED_FROM, _AVOIDED_FULLY], [0, -_PENALTY])

    def reasons(self, state: State, item: int) -> Iterator[Reason]:
        """The item's own words on the latest wish that its title does not already answer."""
        lexicon, text = self.finder.names.lexicon, self.catalog.descriptions[item] if self.catalog.descriptions else ""
        for wish in reversed(state.searched) if text else ():
            if wish.kind in (None, Kind.THING) or wish.constraint:
                continue
            match = lexicon.match(wish.text)
            # No sentence has more of the words than the whole text has.
            is_open = match.names[item] < min(SURE, match.anywhere[item]) and match.anywhere[item] > _OF_A_PASSAGE
            if is_open and (words := passage_on(wish.text, text, lexicon, _MAX_QUOTED_WORDS)):
                yield Reason(f"“{words}”", f"its description says “{words}”")
                return
        is_guess = state.query and not self.finder.uses_words
        if is_guess and self.finder.likeness(self._sentence(state))[item] > _CLOSE:
            yield Reason(f"close to {quoted(state.query)}", "it seems close to what you describe")
