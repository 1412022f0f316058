"""The offers that a state allows: all of its conditions must hold of one variant."""

from dataclasses import dataclass

import numpy as np

from ..catalog.constraints import AUDIENCE, TITLE
from ..dialogue.action import SetAside
from ..dialogue.labels import Kind
from ..dialogue.state import State
from ..dialogue.update import Force, Wish
from ..index.finding import Finder
from ..index.lexicon import SURE
from ..index.matching import LIKELY, UNLIKELY, Matcher
from .search import words_of

# How far the items nearest to a number that nothing meets are put ahead of the farthest.
_NEARNESS = 30.0
_NEAR_ITEMS = 30
# In logits below the best match for the thing: an item is really such a thing, or near enough to be listed.
_IS_THE_THING, _IS_NEAR_THE_THING = 6.0, 13.0
_OF_WHAT_IT_IS_FOR, _OF_AN_ACCESSORY = 6.0, 4.0
_OF_THAT_KIND, _OF_ANOTHER_KIND, _SURELY_ANOTHER = 0.55, 0.3, 0.15


@dataclass(frozen=True)
class Selection:
    """`offsets` add to the offers' scores, and are minus infinity for one that is not allowed.

    `fitting` marks those that meet the conditions, whether or not they may be shown now.
    """

    offsets: np.ndarray
    set_aside: tuple[SetAside, ...]
    fitting: np.ndarray


def select(state: State, matcher: Matcher, finder: Finder, allowed: np.ndarray) -> Selection:
    """Refusals always hold. A request that would leave nothing is set aside: the oldest first, and last
    whom it is for and the thing.

    Of those made together, a number gives way first, since it can be nearly met, and then the narrowest.
    """
    fitting, catalog = np.ones_like(allowed), matcher.catalog
    for wish in state.having(Force.REFUSAL):
        fitting = fitting & ~_refused(wish, matcher, finder)
    masks, kept = {}, {}
    for wish in state.having(Force.REQUEST):
        if wish.constraint:
            masks[wish], kept[wish] = matcher.of_offers(wish.constraint) > LIKELY, matcher.may_meet(wish.constraint)
        elif wish.kind not in (None, Kind.ITEM) and (having := matcher.hints.with_trait(wish.text)) is not None:
            masks[wish] = kept[wish] = catalog.for_offers(having)
        elif wish is state.thing and finder.uses_words and not wish.is_absent:
            masks[wish], kept[wish] = map(catalog.for_offers, _being(wish, finder))

    def priority(wish: Wish) -> tuple[bool, bool, int, bool, int]:
        is_number = bool(wish.constraint and wish.constraint.ranges)
        width = int(np.count_nonzero(masks[wish]))
        return wish.kind != Kind.THING, wish.column != AUDIENCE, -wish.turn, is_number, -width

    sure, unmet = allowed & fitting, []
    for wish in sorted(masks, key=priority):
        if (narrower := sure & masks[wish]).any():
            sure, fitting = narrower, fitting & kept[wish]
        else:
            unmet.append(wish)
    # Where something is said to be set aside, an item that is only nearly the thing must not seem to meet it.
    allowed = sure if unmet else allowed & fitting
    offsets = np.where(allowed, np.float32(0), np.float32(-np.inf))
    if state.thing and state.thing in masks and finder.uses_words and not catalog.is_of_works:
        offsets[catalog.for_offers(_made_for(state.thing, finder))] -= _OF_AN_ACCESSORY
    if state.thing and state.thing in masks and state.mentions:
        # Whoever wants a case for a phone has named the phone, and does not want it.
        named = [m.link.item for turn, m in state.mentions if turn == state.thing.turn and m.link.item is not None]
        offsets[np.isin(catalog.owners, named) & ~masks[state.thing]] -= _OF_WHAT_IT_IS_FOR
    return Selection(offsets, tuple(_approached(wish, matcher, sure, offsets) for wish in unmet), fitting)


def _being(thing: Wish, finder: Finder) -> tuple[np.ndarray, np.ndarray]:
    """The items that are such a thing, and those that are near enough to be listed. A desk lamp is no desk."""
    logits, lexicon = finder.logits((words_of(thing),)), finder.names.lexicon
    below, match = logits.max() - logits, lexicon.match(thing.text)
    is_named_so = (match.kind > _OF_THAT_KIND) & lexicon.having(thing.text)
    is_for_it = (match.names > SURE) & (match.kind < _OF_ANOTHER_KIND) & is_named_so.any()
    return is_named_so | ((below < _IS_THE_THING) & ~is_for_it), is_named_so | (below < _IS_NEAR_THE_THING)


def _made_for(thing: Wish, finder: Finder) -> np.ndarray:
    """The items whose titles have its noun and are of another kind, where many titles do use it for their kind."""
    if not (words := finder.names.lexicon.word_matches(thing.text)):
        return np.zeros(len(finder.catalog), bool)
    kind, titled = words[-1].match.kind, words[-1].match.names == 1
    is_a_kind = np.count_nonzero(titled & (kind == 1)) >= _OF_ANOTHER_KIND * np.count_nonzero(titled)
    return titled & (kind < _SURELY_ANOTHER) & is_a_kind


def _refused(wish: Wish, matcher: Matcher, finder: Finder) -> np.ndarray:
    """The offers that have the thing. One that says that it is free of it has not."""
    if wish.constraint:
        return matcher.of_offers(wish.constraint) > UNLIKELY
    if (hinted := matcher.hints.named(wish.text)) or not finder.uses_words:
        has = np.isin(np.arange(len(matcher.catalog)), hinted + matcher.hints.tagged(wish.text))
        having = None if hinted else matcher.hints.with_trait(wish.text)
        return matcher.catalog.for_offers(has if having is None else has | having)
    lexicon = matcher.names.lexicon
    # A description may name a rival's brand, or a thing that the item goes with.
    by_name = wish.kind in (Kind.NAME, Kind.ITEM, Kind.THING) and lexicon.having(wish.text, in_names=True).any()
    has = lexicon.having(wish.text, bool(by_name)) & ~lexicon.having(wish.text, is_lacking=True)
    return matcher.catalog.for_offers(has)


def _approached(wish: Wish, matcher: Matcher, sure: np.ndarray, offsets: np.ndarray) -> SetAside:
    """Lowers the `offsets` of the offers that are farther from a number that none of the `sure` ones meets."""
    if not (wish.constraint and wish.constraint.ranges and wish.column not in (TITLE, AUDIENCE) and sure.any()):
        return SetAside(wish)
    values = matcher.offers.number_columns[wish.column][sure]
    distances = np.min([span.distance(values) for span in wish.constraint.ranges], axis=0)
    # By rank, so that it is the same in any unit. Blanks sort last.
    places = np.searchsorted(np.sort(distances), distances)
    offsets[sure] -= _NEARNESS * np.log1p(places) / np.log1p(_NEAR_ITEMS)
    return SetAside(wish, None if np.isnan(distances).all() else float(values[np.nanargmin(distances)]))
