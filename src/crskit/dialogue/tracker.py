"""Folding each message's update into the state."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from threading import Lock
from typing import NamedTuple

from cachetools import LRUCache

from ..index.linking import Link
from ..index.matching import Matcher
from .context import in_context
from .labels import FAVOURS, QUESTIONS, REQUESTS, Intent, Kind, Stance
from .messages import ASSISTANT, USER
from .state import OPEN_QUESTION, Said, Screen, Search, State
from .update import Force, Mention, Reference, Update
from .wishes import begins_a_search, moved_on, new_search, with_records_withdrawn, with_refusals_settled, with_wishes

# The ranking that went with the reply to a state, as far as a given length, or with None as far as was shown.
Shown = Callable[[State, int, int | None], Sequence[int]]

_NO_ANSWERS = {Intent.START_OVER, Intent.ABOUT_YOU, Intent.BYE}
_ASKING_FOR_ITEMS = {*REQUESTS, Intent.ANOTHER, Intent.START_OVER, Intent.NO_PREFERENCE}
_CACHED_CONVERSATIONS = 2048


class _Folded(NamedTuple):
    """It holds the `updates`, so that no others can come to have their ids."""

    updates: tuple[Update, ...]
    state: State
    before_offer: State
    on_show: tuple[State, int] | None


class Tracker:
    """Where the model `interviews`, "David Lynch" answers its question, and does not rule out everyone else."""

    def __init__(self, matcher: Matcher, interviews: bool = False) -> None:
        self.matcher, self.interviews = matcher, interviews
        self._folded: LRUCache[Hashable, _Folded] = LRUCache(_CACHED_CONVERSATIONS)
        self._lock = Lock()

    def fold(self, updates: Iterable[Update], shown: Shown = lambda *_: (), history: tuple[int, ...] = ()) -> State:
        """`shown(state, turn, length)` is asked only for a place beyond the offer, as in "the third one".

        Where an earlier call had all but the last exchange of these very updates, it goes on from there.
        """
        updates, first = tuple(updates), State(liked=history, named=frozenset(history))
        keys = [(history, *map(id, some)) for some in (updates, updates[:-2])]
        with self._lock:
            done, state, before_offer, on_show = self._folded.get(keys[1], _Folded((), first, first, None))
        # A withdrawal is a new update on every call.
        is_reusable = not any(update.withdraws for update in updates)
        for turn, update in enumerate(updates[len(done) :], start=len(done)):
            if update.role == ASSISTANT:
                on_show = (state.screen.listed_from or (state, turn)) if update.is_ours and state.said else None
                before, state = state, self._after_assistant(state, turn, update)
                before_offer = before if state.screen.turn == turn else before_offer
            elif update.role == USER:
                listed, places = state.screen.offer, [r.place for r in update.references if r.place is not None]
                if listed and places and (max(places) >= len(listed) or (min(places) < 0 and not listed[1:])):
                    # What was shown depends on the call's options too.
                    is_reusable, length = False, None if min(places) < 0 else max(places) + 1
                    listed = tuple(dict.fromkeys([*listed, *shown(before_offer, state.screen.turn, length)]))
                before, state = state, self._after_user(state, turn, update, listed)
                on_show = on_show if self._leaves_the_list(before, state) else None
                state = replace(state, screen=replace(state.screen, listed_from=on_show))
        if is_reusable:
            with self._lock:
                self._folded[keys[0]] = _Folded(updates, state, before_offer, on_show)
        return state

    def _leaves_the_list(self, before: State, after: State) -> bool:
        """A question, a thank-you or a remark does, unless it also says what is wanted or unwanted."""
        intent = after.said.update.intent if after.said else Intent.REQUEST
        if intent in _ASKING_FOR_ITEMS or (self.interviews and intent not in QUESTIONS):
            return False
        old, new = ([w for w in state.search.wishes if w.kind and not w.is_absent] for state in (before, after))
        return old == new and (before.disliked, before.seen) == (after.disliked, after.seen)

    def _after_assistant(self, state: State, turn: int, update: Update) -> State:
        mentions = tuple((turn, mention) for mention in update.mentions if mention.link.item is not None)
        screen, search = state.screen, state.search
        # A reply that names a liked item as its reason, or answers about the last offer, does not offer those.
        fresh = tuple(item for item in update.offered if item not in state.named or item in state.requested)
        if update.is_ours and state.said and state.said.update.intent in _ASKING_FOR_ITEMS:
            fresh = tuple(i for i in update.offered if i in fresh or i in state.standing) or update.offered[:1]
        # An interviewer also asks without a question mark: "Tell me some films that you love."
        is_asking = not update.offered and not mentions and (self.interviews or update.text.rstrip().endswith("?"))
        asked = [update.question.column] if update.question else [OPEN_QUESTION] * is_asking
        screen = replace(
            screen,
            is_asking=is_asking,
            asked=screen.asked.union(asked),
            questions_running=screen.questions_running + 1 if asked else 0,
            rejections=0 if asked else screen.rejections,
            listed_from=None,
        )
        if fresh:
            earlier = screen.earlier_offer if fresh == screen.offer else screen.offer
            screen = replace(screen, offer=fresh, turn=turn, earlier_offer=earlier, focus=fresh[:1])
            # Our own offers never change a wish.
            search = search if update.is_ours else moved_on(search, fresh[:1], self.matcher)
        return replace(
            state,
            named=state.named.union(update.offered, update.items),
            own_offers=state.own_offers.union(fresh if update.is_ours else ()),
            standing=state.standing.union(fresh) if update.is_ours else frozenset(),
            mentions=state.mentions + mentions,
            search=search,
            screen=screen,
            said=None,
        )

    def _after_user(self, state: State, turn: int, update: Update, listed: Sequence[int]) -> State:
        is_answer = self.interviews and state.screen.is_asking and _answers(update, state.screen)
        update = with_refusals_settled(_as_answer(update) if is_answer else update, state)
        update, state = in_context(update, state, self.matcher)
        if update.intent == Intent.START_OVER:
            state, listed = State(first_turn=turn, mentions=state.mentions), ()
        mentions = [mention for mention in update.mentions if mention.link.item is not None]
        pointed = [
            (r, item)
            for r in update.references
            for item in self._pointed_at(r, state.screen, listed, bool(update.stated))
        ]
        # "Show me those" and "that one in blue" are no verdicts.
        is_idle = update.intent != Intent.ACCEPT and (update.stated or any(r.is_plural for r, _ in pointed))
        said = [
            Mention(Link(r.start, r.end, item), Stance.NEUTRAL if is_idle and r.stance == Stance.WANTED else r.stance)
            for r, item in pointed
        ]
        stances = {m.link.item: m.stance for m in (*said, *mentions) if m.link.item is not None}
        # Taking an offer is liking it. Asking about it, or for it, is not yet.
        takes = update.intent == Intent.ACCEPT or not (mentions or update.intent in QUESTIONS)
        liking = FAVOURS if takes else {Stance.LIKED}
        newly_liked = [item for item, stance in stances.items() if stance in liking and item not in state.named]

        def kept(items: tuple[int, ...], *adding: Stance) -> tuple[int, ...]:
            changed = {item for item, stance in stances.items() if stance not in (Stance.NEUTRAL, Stance.SEEN)}
            added = [item for item, stance in stances.items() if stance in adding]
            return tuple(dict.fromkeys([*(item for item in items if item not in changed), *added]))

        is_new = begins_a_search(update, state, self.matcher)
        search = self._search_after(state, turn, update, is_new, [i for i in newly_liked if i in update.items], stances)
        noted = [
            m for m, (r, _) in zip(said, pointed, strict=True) if r.place is not None or r.stance != Stance.NEUTRAL
        ]
        # With further wishes, a name is only a part of what is searched for.
        is_by_name = update.intent in REQUESTS and not update.comparisons
        is_by_name = is_by_name and all(wish.kind in (Kind.ITEM, Kind.NAME) for wish in update.stated)
        asked_for = update.items or [item for _, item in pointed if not update.stated]
        requested = tuple(item for item in asked_for if stances[item] == Stance.WANTED and is_by_name)
        rejections = _rejections(state.screen, update, stances)
        return replace(
            state,
            liked=kept(state.liked, *liking),
            disliked=kept(state.disliked, Stance.REFUSED),
            seen=tuple(dict.fromkeys([*state.seen, *(item for item in stances if stances[item] == Stance.SEEN)])),
            named=state.named.union(stances),
            standing=_standing(state, update, stances, is_new),
            mentions=state.mentions + tuple((turn, m) for m in sorted(mentions + noted, key=lambda m: m.link.start)),
            likes_turn=turn if is_new and newly_liked and state.liked else state.likes_turn,
            search=search,
            screen=replace(
                state.screen, focus=tuple(stances) or state.screen.focus, is_asking=False, rejections=rejections
            ),
            said=Said(update, tuple(stances), requested, is_answer),
        )

    def _pointed_at(
        self, reference: Reference, screen: Screen, listed: Sequence[int], says_more: bool
    ) -> Sequence[int]:
        if reference.place is not None:
            return [listed[reference.place]] if -len(listed) <= reference.place < len(listed) else ()
        if reference.is_plural:
            return screen.focus if len(screen.focus) > 1 else screen.offer
        if reference.words and not self.matcher.catalog.is_of_works:
            lexicon = self.matcher.names.lexicon
            shown = [
                item
                for item in (*screen.focus, *listed, *screen.earlier_offer)
                if lexicon.having(reference.words)[item]
            ]
            # What is not on show may still be named by a word or two of its title.
            titled = [] if reference.stance == Stance.REFUSED else lexicon.titled(reference.words)
            # "The old one was loud, so a quiet one" turns down nothing of ours.
            meant = () if reference.stance == Stance.REFUSED and says_more else screen.focus
            return (shown or (titled if len(titled) == 1 or not screen.focus else []) or meant)[:1]
        return screen.focus[:1]

    def _search_after(
        self, state: State, turn: int, update: Update, is_new: bool, liked: Sequence[int], subjects: Iterable[int]
    ) -> Search:
        search = state.search
        if update.withdraws:
            search = with_records_withdrawn(state, update.withdraws, self.matcher.catalog)
        elif is_new:
            search = new_search(search, turn, update, not self.matcher.catalog.is_of_works)
        elif liked:
            search = moved_on(search, liked, self.matcher, tastes_too=True)
        compared = tuple(subjects) or (() if is_new else state.screen.offer or state.liked[-1:])
        return with_wishes(search, turn, update, compared, self.matcher)


def _standing(state: State, update: Update, stances: Mapping[int, Stance], is_new: bool) -> frozenset[int]:
    """An offer survives a refinement. It leaves when it is turned down or taken, or when another is asked for."""
    refines = bool(update.stated or update.comparisons or update.withdraws) and update.intent != Intent.ANOTHER
    refines = refines and not any(stances[item] == Stance.LIKED and item not in state.named for item in update.items)
    standing = set(state.standing | state.own_offers if is_new else state.standing)
    if update.intent in (*_ASKING_FOR_ITEMS, Intent.ACCEPT) and not refines:
        standing -= {*state.screen.offer, *(state.own_offers if update.intent == Intent.ANOTHER else ())}
    standing |= {item for item in update.items if stances[item] == Stance.WANTED and refines}
    standing |= {item for item in stances if item not in (*update.items, *state.named) and stances[item] not in FAVOURS}
    judged = {item for item, stance in stances.items() if stance in (Stance.REFUSED, Stance.SEEN)}
    judged |= {item for item, stance in stances.items() if stance == Stance.LIKED and (is_new or not refines)}
    return frozenset(standing - judged - {*state.disliked, *state.seen, *(state.liked if is_new else ())})


def _rejections(screen: Screen, update: Update, stances: Mapping[int, Stance]) -> int:
    """A new wish starts the count afresh, and a question leaves it as it is."""
    if update.intent in QUESTIONS:
        return screen.rejections
    says_more = update.stated or update.comparisons or FAVOURS.intersection(stances.values())
    turns_down = update.intent == Intent.ANOTHER or any(stances.get(item) == Stance.REFUSED for item in screen.offer)
    return screen.rejections + 1 if screen.offer and turns_down and not says_more else 0


def _answers(update: Update, screen: Screen) -> bool:
    """In an interview, all but a plain request for a list is an answer: a name, an age, "not really".

    So is a question, while there is nothing that it could be about.
    """
    if update.intent in QUESTIONS:
        return not (screen.offer or update.items)
    if update.intent in _NO_ANSWERS or update.count or update.answer:
        return False
    wanted = [m for m in update.mentions if m.stance == Stance.WANTED] or update.comparisons
    says_nothing_else, is_asked = not (update.mentions or update.stated), update.text.rstrip().endswith("?")
    is_plain = (wanted or says_nothing_else) and (is_asked or not update.is_terse)
    return not (is_plain and update.intent in (*REQUESTS, Intent.ANOTHER))


def _as_answer(update: Update) -> Update:
    """What it names is liked unless it is refused. Its other words may be a name or a job, and ask for nothing."""
    wishes = tuple(
        replace(wish, stance=Stance.LIKED, weakened=Force.LEANING) if wish.stance in FAVOURS else wish
        for wish in update.wishes
        if wish.facts or (wish.stance == Stance.REFUSED and wish.kind != Kind.ITEM)
    )
    return replace(update, intent=Intent.REMARK, wishes=wishes, comparisons=())
