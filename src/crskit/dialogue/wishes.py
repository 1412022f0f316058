"""How wishes begin, replace each other and end."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..catalog.catalog import Catalog
from ..catalog.constraints import AUDIENCE, Constraint, Range
from ..catalog.schema import TEXT_COLUMN, YEAR, Role
from ..catalog.text import name_key
from ..index.matching import Matcher
from ..index.terms import telling_terms
from .labels import AUDIENCES, FAVOURS, QUESTIONS, Intent, Kind, Mark, Stance
from .result import SORT, wish_records
from .rivalry import (
    are_other_things,
    as_it_narrows,
    go_together,
    nearest,
    only_narrow,
    rivals_of,
    without_rival_word,
)
from .state import Search, State
from .update import Comparison, Degree, Force, Update, Wish

# "Recent" is this share of the catalogue, and so is "old".
_END_SHARE = 0.25
_MAX_WISHES, _FEW_WORDS = 24, 3
_OF_THE_SPEAKER, _OF_ANOTHER = {"i", "me", "my", "myself", "us"}, {"his", "her", "him", "their"}
# These say nothing of what is wanted, so they go with the thing that was sought before.
_LIMITS = (*AUDIENCES, Kind.PRICE, Kind.SIZE, Kind.NUMBER)
_LASTING_REFUSALS = (Role.KIND, Role.MAKER, Role.PERSON)


def moved_on(search: Search, items: Sequence[int], matcher: Matcher, tastes_too: bool = False) -> Search:
    """Once someone has turned the talk to `items`, the wishes that none of them meets are only leanings."""

    def after(wish: Wish) -> Wish | None:
        if wish.force in (Force.REFUSAL, Force.LEANING) or Mark.LASTING in wish.marks:
            return wish
        if not wish.constraint:
            return wish if matcher.names.lexicon.having(wish.text)[list(items)].any() and wish.kind else None
        is_met = any(matcher.meets(wish.constraint, item) for item in items)
        return wish if is_met and not (tastes_too and wish.force == Force.TASTE) else _weakened(wish)

    return replace(search, wishes=tuple(filter(None, map(after, search.wishes))))


def with_refusals_settled(update: Update, state: State) -> Update:
    """After "no horror", "horror is fine" only lifts that. And "horror, but no slashers" keeps the horror."""
    refusals = state.having(Force.REFUSAL)
    wanted = {fact for wish in (*state.search.wishes, *update.wishes) if wish.stance in FAVOURS for fact in wish.facts}

    def settled(wish: Wish) -> Wish:
        if wish.may_withdraw and wish.stance in FAVOURS and any(_overlap(wish, old) for old in refusals):
            return replace(wish, stance=Stance.WITHDRAWN)
        is_a_part = wish.text and not any(fact.key in name_key(wish.text) + "y" for fact in wish.facts)
        is_spared = wish.stance == Stance.REFUSED and is_a_part and wanted.intersection(wish.facts)
        return replace(wish, constraint=None) if is_spared else wish

    return replace(update, wishes=tuple(map(settled, update.wishes))) if refusals or wanted else update


def begins_a_search(update: Update, state: State, matcher: Matcher) -> bool:
    """By the reader's word, or because no item could be both the old thing and the new, or none was the old."""
    wanted = [wish for wish in update.stated if wish.stance in FAVOURS]
    if state.thing and state.thing.is_absent and (words := [w.text for w in wanted if w.kind not in _LIMITS]):
        was_turned_away = state.screen.turn <= state.thing.turn
        if was_turned_away or any(matcher.names.lexicon.match(text).kind.max() == 1 for text in words):
            return True
    if update.intent == Intent.NEW_SEARCH:
        may_stay = update.may_stay and state.search.wishes and not update.items
        if may_stay and go_together(wanted, state.searched, matcher):
            return False
        if wanted and not (update.asides or update.items) and only_narrow(wanted, state.searched, matcher):
            return False
        return bool(wanted or any(m.stance in FAVOURS for m in update.mentions))
    things = [wish for wish in wanted if wish.kind == Kind.THING and Mark.INSTEAD not in wish.marks]
    is_open = update.intent == Intent.REQUEST and not update.widens
    return bool(is_open and things and state.thing and are_other_things(state.thing, things[0], matcher))


def new_search(old: Search, turn: int, update: Update, are_goods: bool) -> Search:
    wanted = [wish for wish in update.stated if wish.stance in FAVOURS]
    earlier = [wish for wish in old.interrupted.wishes if wish.kind == Kind.THING] if old.interrupted else []
    if old.interrupted and any(_overlap(wish, thing) for wish in wanted for thing in earlier):
        return old.interrupted
    kinds = {wish.kind for wish in wanted}
    keeps_the_thing = kinds <= set(_LIMITS) and not update.items

    is_brief = len(update.asides) <= _FEW_WORDS and not update.asides & _OF_THE_SPEAKER

    def after(wish: Wish) -> Wish | None:
        if wish.kind == Kind.SIZE and kinds.intersection(AUDIENCES):
            return None
        if Mark.LASTING in wish.marks or (keeps_the_thing and wish.kind == Kind.THING):
            return _as_a_ceiling(wish)
        if wish.kind == Kind.NAME and update.asides & _OF_ANOTHER and not (are_goods or Kind.NAME in kinds):
            return wish
        if wish.column == AUDIENCE and not kinds.intersection(AUDIENCES):
            # The next thing is likely for the same person, and surely so if nothing else is said.
            if keeps_the_thing or (is_brief and not are_goods):
                return wish
            return replace(wish, weakened=Force.HINT) if are_goods else None
        return _weakened(wish) if wish.stance == Stance.LIKED and wish.facts else None

    wishes = tuple(filter(None, map(after, old.wishes)))
    interrupted = old.interrupted or old if any(wish.is_absent for wish in wanted) else None
    return Search(wishes, None, turn, (old.lifted | _fact_keys(old.wishes)) - _fact_keys(wishes), interrupted)


def with_wishes(search: Search, turn: int, update: Update, compared: Sequence[int], matcher: Matcher) -> Search:
    """`compared` are the items that "newer" means newer than."""
    # What the shop lacks is still what "under 80" is about.
    wishes, order = [wish for wish in search.wishes if not wish.is_absent or wish.kind == Kind.THING], search.order
    heard = map(_with_seen_names_refused, update.wishes) if matcher.catalog.is_of_works else update.wishes
    said = [wish for wish in heard if wish.stance not in (Stance.NEUTRAL, Stance.SEEN)]
    if update.intent in QUESTIONS:
        said = [wish for wish in said if wish.stance == Stance.REFUSED or (wish.facts and wish.stance == Stance.LIKED)]
    for comparison in update.comparisons if update.intent not in QUESTIONS else ():
        bound = _beyond(comparison, compared, matcher.catalog)
        said += [Wish(Stance.WANTED, kind=Kind.ORDER, constraint=bound)] if bound else []
        order = (None if order and order.column == comparison.column else order) if bound else comparison
    if wishes and not said and any(reference.stance == Stance.WITHDRAWN for reference in update.references):
        # "Forget that" points to a wish, and not to an item.
        wishes = [wish for wish in wishes if wish.turn != wishes[-1].turn]

    wanted = (wish for wish in (*wishes, *said) if wish.stance in FAVOURS)
    things = (Kind.THING,) if matcher.catalog.is_of_works else (Kind.THING, Kind.DESCRIPTION)
    has_a_thing = any(wish.kind in things or matcher.catalog.role(wish.column) == Role.KIND for wish in wanted)
    kinds = {wish.kind for wish in (*wishes, *said) if wish.stance in FAVOURS}
    if Kind.DESCRIPTION in kinds and Kind.THING not in kinds:
        said = list(map(_as_a_ceiling, said))
    said = [as_it_narrows(wish, said, matcher) if wish.stance in FAVOURS else wish for wish in said]
    lifts = (wish for wish in said if wish.stance == Stance.WITHDRAWN)
    may_guess = not any(_overlap(lift, old) or lift.column == old.column != "" for lift in lifts for old in wishes)
    for wish in (replace(wish, turn=turn) for wish in said):
        if wish.stance == Stance.WITHDRAWN:
            wishes = _lifted(wishes, wish, may_guess)
            order = None if order and order.column == wish.column else order
            continue
        wishes = [rest for old in wishes if (rest := _without(old, wish))]
        if wish.stance == Stance.REFUSED:
            # "Not black" is about this jacket. "No horror" is about the user.
            lasts = not has_a_thing or matcher.catalog.role(wish.column) in _LASTING_REFUSALS
            wishes.append(replace(wish, marks=(Mark.LASTING,)) if lasts else wish)
        else:
            wishes = _added(wishes, wish, update.widens, matcher)
    recent = [wish for wish in wishes if wish.force != Force.REFUSAL or not wish.constraint][-_MAX_WISHES:]
    kept = tuple(wish for wish in wishes if wish in recent or (wish.force == Force.REFUSAL and wish.constraint))
    lifted = (search.lifted | _fact_keys(search.wishes)) - _fact_keys(kept)
    return replace(search, wishes=kept, order=order, lifted=lifted)


def _with_seen_names_refused(wish: Wish) -> Wish:
    """Whoever has seen a director's films wants someone else's."""
    return replace(wish, stance=Stance.REFUSED) if (wish.stance, wish.kind) == (Stance.SEEN, Kind.NAME) else wish


def _as_a_ceiling(wish: Wish) -> Wish:
    """With only a need to go on, or in a later search, "about $200" must not rule out all that costs less."""
    if not (wish.is_rough and wish.kind == Kind.PRICE and wish.stance in FAVOURS and wish.constraint):
        return wish
    return replace(wish, constraint=replace(wish.constraint, ranges=(Range(high=wish.constraint.ranges[0].high),)))


def _added(wishes: Sequence[Wish], wish: Wish, widens: bool, matcher: Matcher) -> list[Wish]:
    if wish.force == Force.LEANING:
        return [*wishes, wish]
    earlier = [old for old in wishes if old.turn < wish.turn and old.stance in FAVOURS and old.force != Force.LEANING]
    if widens and (new := wish.constraint) and (alike := [old for old in earlier if old.column == new.column]):
        old, rivals = alike[-1].constraint or new, alike[-1:]
        both = replace(
            old, facts=old.facts + new.facts, ranges=old.ranges + new.ranges, phrases=old.phrases + new.phrases
        )
        wish = replace(wish, constraint=both, text="")
    else:
        rivals = rivals_of(wish, earlier, matcher)
        wish = as_it_narrows(wish, [old for old in wishes if old not in rivals], matcher)

    shortened = partial(without_rival_word, wish=wish, matcher=matcher)

    def after(old: Wish) -> Wish | None:
        if old in rivals:
            return _weakened(old) if old.facts and Stance.LIKED in (old.stance, wish.stance) else None
        if old.kind is None and old in earlier and (rivals or any(map(shortened, earlier))):
            return None
        if old in earlier and (rest := shortened(old)):
            return replace(old, text=rest, constraint=None)
        # Of "running shoes" and then "trainers", the later is the thing, and the earlier describes it.
        return replace(old, kind=Kind.VALUE) if old.kind == wish.kind == Kind.THING and old in earlier else old

    return [*filter(None, map(after, wishes)), wish]


def _lifted(wishes: Sequence[Wish], said: Wish, may_guess: bool) -> list[Wish]:
    """It lifts the values that it names, or else the column, or else the wish that it is most like."""
    if said.facts or any(_overlap(said, old) for old in wishes):
        return [rest for old in wishes if (rest := _without(old, said))]
    if any(old.column == said.column != "" for old in wishes):
        return [old for old in wishes if old.column != said.column]
    meant = nearest(said, [old for old in wishes if may_guess and old.kind not in (None, Kind.THING)])
    return [old for old in wishes if old is not meant]


def with_records_withdrawn(state: State, records: Sequence[Mapping[str, Any]], catalog: Catalog) -> Search:
    """Those of a result's `constraints`. Words are withdrawn as the description column with the operator `eq`."""
    search, gone = state.search, [(record.get("column"), record.get("op"), record.get("value")) for record in records]
    texts = [value for column, op, value in gone if (column, op) == (TEXT_COLUMN, "eq")]
    words = [wish for wish in state.searched if not wish.constraint and (wish.text in texts or state.query in texts)]
    # The background holds the withdrawn words too.
    words += [wish for wish in state.searched if wish.kind is None]
    search = replace(search, order=None) if any(op == SORT for _, op, _ in gone) else search
    wishes = tuple(
        wish
        for wish in search.wishes
        if wish not in words
        and not any((r["column"], r["op"], r["value"]) in gone for r in wish_records(wish, catalog))
    )
    return replace(search, wishes=wishes, lifted=(search.lifted | _fact_keys(search.wishes)) - _fact_keys(wishes))


def _fact_keys(wishes: Sequence[Wish]) -> set[str]:
    return {fact.key for wish in wishes for fact in wish.facts}


def _weakened(wish: Wish) -> Wish:
    return replace(wish, weakened=Force.LEANING)


def _overlap(one: Wish, other: Wish) -> bool:
    if one.kind is None or other.kind is None:
        return False
    return bool(_fact_keys([one]) & _fact_keys([other]) or {*telling_terms(one.text)} & {*telling_terms(other.text)})


def _without(wish: Wish, said: Wish) -> Wish | None:
    """What is said of a value replaces what was said of it before. Within one message, a refusal stands."""
    is_refusal = wish.force == Force.REFUSAL
    if said.kind is None or (wish.turn == said.turn and (is_refusal or said.stance in FAVOURS)):
        return wish
    old, new = wish.constraint, said.constraint
    if not (old and new):
        own, other = set(telling_terms(wish.text)), set(telling_terms(said.text))
        if said.stance == Stance.WITHDRAWN or wish.kind is None:
            return (
                None
                if own & other and (is_refusal or wish.kind != Kind.THING) and (wish.kind or said.stance not in FAVOURS)
                else wish
            )
        if said.stance == Stance.REFUSED and wish.stance in FAVOURS and own < other:
            # "Not a cuddly toy" still wants a toy.
            return wish
        is_covered = own <= other or (said.stance == Stance.REFUSED and other <= own and wish.kind != Kind.THING)
        return None if own and other and is_covered and (wish.kind != Kind.THING or own == other) else wish
    facts = tuple(fact for fact in old.facts if fact.key not in _fact_keys([said]))
    ranges = tuple(
        span
        for span in old.ranges
        if old.column != new.column
        or not any(span == one or (is_refusal and span.low <= one.low and one.high <= span.high) for one in new.ranges)
    )
    if old.column == AUDIENCE:
        return None if old == new else wish
    if (facts, ranges) == (old.facts, old.ranges):
        return wish
    rest = replace(old, facts=facts, ranges=ranges, phrases=())
    return replace(wish, constraint=rest, text="") if facts or ranges else None


def _beyond(comparison: Comparison, items: Sequence[int], catalog: Catalog) -> Constraint | None:
    """ "Cheaper" is cheaper than the `items`, and "recent" the newest quarter. None where it is a sort."""
    values = comparison.sign * catalog.number_columns[comparison.column]
    theirs = values[list(items)] if comparison.degree == Degree.COMPARATIVE else values[:0]
    if is_open := bool(np.isfinite(theirs).any()):
        edge = np.nanmax(theirs)
    elif comparison.column == YEAR and comparison.degree != Degree.SUPERLATIVE:
        edge = np.nanquantile(values, 1 - _END_SHARE, method="nearest")
    else:
        return None
    bound = float(comparison.sign * edge)
    span = Range(low=bound, is_low_open=is_open) if comparison.sign > 0 else Range(high=bound, is_high_open=is_open)
    return Constraint(comparison.column, ranges=(span,), unit=catalog.units.get(comparison.column, ""))
