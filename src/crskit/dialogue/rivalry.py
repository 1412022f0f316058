"""Which earlier wishes a new one takes the place of. The reader's mark decides, or else the catalogue."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..catalog.constraints import AUDIENCE, Range
from ..catalog.schema import Role
from ..catalog.text import spoken_relation
from ..index.encoders import bundled_encoders
from ..index.lexicon import SURE
from ..index.matching import LIKELY, Matcher
from ..index.terms import telling_terms
from .labels import AUDIENCES, FAVOURS, Kind, Mark
from .update import Wish

# As cosines of the two wishes' words.
_OF_ONE_SORT, _MEANT_BY, _ONE_THING = 0.45, 0.25, 0.62
_WORDS_OF_ONE_SORT = 0.3
# An item has one of these at a time.
_SINGLE_ROLES, _SINGLE_KINDS = (Role.OPTION, Role.MAKER, Role.AUDIENCE), (Kind.NAME, Kind.ITEM, Kind.SIZE)
_MODIFIERS = (Kind.VALUE, Kind.NAME)
_LABELS = {Kind.NAME: "brand", Kind.ITEM: "model", Kind.SIZE: "size", Kind.PRICE: "price"}


def rivals_of(wish: Wish, earlier: Sequence[Wish], matcher: Matcher) -> list[Wish]:
    earlier = [old for old in earlier if old.kind and wish.kind]
    rivals = [old for old in earlier if _is_rival(old, wish, matcher)]
    if rivals or Mark.INSTEAD not in wish.marks or (wish.constraint and wish.constraint.ranges):
        return rivals
    if any(without_rival_word(old, wish, matcher) for old in earlier):
        return []
    others = [old for old in earlier if old.text and (old.kind == Kind.THING) == (wish.kind == Kind.THING)]
    if matcher.catalog.is_of_works and wish.kind != Kind.NAME:
        # "Something dramatic instead" replaces the comedy, and not the actress.
        others = [old for old in others if old.kind != Kind.NAME] or [old for old in earlier if old.kind == Kind.THING]
    return [meant] if (meant := nearest(wish, others, least=0.1)) else []


def without_rival_word(old: Wish, wish: Wish, matcher: Matcher) -> str:
    """What is left of "red wine" after "make it white". It is empty if the wish replaces none of its words."""
    words, lexicon = old.text.split(), matcher.names.lexicon
    if not words[1:] or old.kind not in (Kind.THING, *_MODIFIERS) or wish.kind not in _MODIFIERS:
        return ""
    # No smart speaker is portable, and the shop has portable speakers.
    is_another_sort = old.kind == Kind.THING and lexicon.pairs(f"{wish.text} {words[-1]}").max() > SURE
    if is_another_sort and not (_holders(old, matcher) & _holders(wish, matcher, in_names=False)).any():
        return words[-1]
    if old.constraint:
        return ""
    own, new = telling_terms(old.text), telling_terms(wish.text)
    pairs = [(word, term) for word in words[:-1] for term in new if term not in own]
    likeness = {pair: lexicon.knowledge.likeness("".join(telling_terms(pair[0])), pair[1]) for pair in pairs}
    if not likeness or likeness[pair := max(likeness, key=likeness.__getitem__)] < _WORDS_OF_ONE_SORT:
        return ""
    is_either = Mark.INSTEAD in wish.marks or not lexicon.having(f"{old.text} {pair[1]}", in_names=True).any()
    return " ".join(word for word in words if word != pair[0]) if is_either else ""


def as_it_narrows(wish: Wish, others: Sequence[Wish], matcher: Matcher) -> Wish:
    """In "a camera with a lens", the lens is no category to filter by."""
    things = [other for other in others if other.kind == Kind.THING and other.stance in FAVOURS]
    if not (things and wish.text and wish.kind != Kind.THING and matcher.catalog.role(wish.column) == Role.KIND):
        return wish
    return wish if (_holders(things[-1], matcher) & _holders(wish, matcher)).any() else replace(wish, constraint=None)


def nearest(wish: Wish, others: Sequence[Wish], least: float = _MEANT_BY) -> Wish | None:
    """The one that it is most like. Each goes with its column's name, so that "any brand" finds the maker."""

    def labelled(one: Wish) -> str:
        label = spoken_relation(one.column) or _LABELS.get(one.kind or Kind.VALUE, "")
        return f"{label} {one.text or one.constraint or ''}".strip()

    if not others:
        return None
    vectors = bundled_encoders().search.embed_queries([labelled(one) for one in (wish, *others)])
    likeness = vectors[1:] @ vectors[0]
    return others[likeness.argmax()] if likeness.max() > least else None


def are_other_things(old: Wish, new: Wish, matcher: Matcher) -> bool:
    return not (_holders(old, matcher) & _holders(new, matcher)).any() and _likeness(old, new) < _ONE_THING


def only_narrow(said: Sequence[Wish], searched: Sequence[Wish], matcher: Matcher) -> bool:
    """Whether these words name no kind of thing, and some item that has been found so far has them too."""
    lexicon, sought = matcher.names.lexicon, [wish for wish in searched if wish.kind not in (None, Kind.DESCRIPTION)]
    if not sought or any(
        wish.kind == Kind.THING and (wish.facts or lexicon.match(wish.text).kind.max() == 1) for wish in said
    ):
        return False
    return bool(np.all([_holders(wish, matcher, in_names=False) for wish in (*sought, *said)], axis=0).any())


def go_together(said: Sequence[Wish], searched: Sequence[Wish], matcher: Matcher) -> bool:
    """Whether some item is all that both ask for. A need rules nothing out, and a work's title says too little."""
    is_described = matcher.names.lexicon.describes_items
    firm = (w for w in (*searched, *said) if w.constraint or (is_described and w.kind not in (None, Kind.DESCRIPTION)))
    return bool(np.all([_holders(wish, matcher, wish.kind == Kind.THING) for wish in firm], axis=0).any())


def _holders(wish: Wish, matcher: Matcher, in_names: bool = True) -> np.ndarray:
    if wish.constraint:
        return matcher.chances(wish.constraint) > LIKELY
    lexicon = matcher.names.lexicon
    return found if (found := lexicon.having(wish.text, in_names)).any() else lexicon.having(wish.text)


def _likeness(one: Wish, other: Wish) -> float:
    vectors = bundled_encoders().search.embed_queries([str(one), str(other)])
    return float(vectors[0] @ vectors[1])


def _is_rival(old: Wish, new: Wish, matcher: Matcher) -> bool:
    catalog, is_instead = matcher.catalog, Mark.INSTEAD in new.marks
    if old.kind in AUDIENCES or new.kind in AUDIENCES or AUDIENCE in (old.column, new.column):
        return old.kind in AUDIENCES and new.kind in AUDIENCES
    if old.constraint and new.constraint:
        if not catalog.are_akin(old.column, new.column):
            return False
        if old.constraint.ranges or new.constraint.ranges:
            return not _narrow_each_other(old.constraint.ranges, new.constraint.ranges)
        is_like_for_like = catalog.role(new.column) != Role.KIND or (old.kind == Kind.THING) == (new.kind == Kind.THING)
        if catalog.role(new.column) in _SINGLE_ROLES or (is_instead and is_like_for_like):
            return True
        if not is_like_for_like and old.kind == Kind.THING:
            return False
    elif (
        old.kind != new.kind
        or not (old.text and new.text)
        or new.kind == Kind.DESCRIPTION
        or (new.kind not in (*_SINGLE_KINDS, Kind.THING) and _likeness(old, new) < _OF_ONE_SORT)
    ):
        return False
    # "And blue" adds to "red" only if something is both.
    holders = _holders(old, matcher), _holders(new, matcher)
    return (is_instead and old.kind == new.kind != Kind.VALUE) or not (holders[0] & holders[1]).any()


def _narrow_each_other(old: Sequence[Range], new: Sequence[Range]) -> bool:
    """As "after 1980" and then "before 1990" do."""
    if len(old) != 1 or len(new) != 1:
        return False
    is_opposite = np.isinf(old[0].low) != np.isinf(new[0].low) and np.isinf(old[0].high) != np.isinf(new[0].high)
    return bool(is_opposite and max(old[0].low, new[0].low) < min(old[0].high, new[0].high))
