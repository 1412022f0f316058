"""From a state and its ranking to an action."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from .action import Action, ActionKind, Fit, Ranking, Topic
from .labels import QUESTIONS, REQUESTS, Intent, Kind, Stance
from .questions import Question
from .state import OPEN_QUESTION, Said, Screen, State
from .update import Degree, Force, Update, Wish

_SMALL_TALK = {
    Intent.GREET: Topic.GREETING,
    Intent.BYE: Topic.FAREWELL,
    Intent.ABOUT_YOU: Topic.INTRODUCTION,
    Intent.OFF_TOPIC: Topic.NOT_FOLLOWED,
    Intent.ASK_SHOP: Topic.SHOP,
}
_INTERVIEWERS_LIST_LENGTH = 3
_MAX_QUESTIONS_RUNNING = _REJECTIONS_BEFORE_ASKING = 2
_COMPARED_FROM_THE_LIST = 3


def decide(
    state: State, ranking: Ranking, questions: Callable[[], Sequence[Question]] = tuple, interviews: bool = False
) -> Action:
    """`questions` gives those worth asking, best first.

    Where the model `interviews`, it is left to choose between its own question and a list, unless one is asked for.
    """
    said, screen = state.said or Said(Update("", intent=Intent.REQUEST)), state.screen
    update, unknown = said.update, tuple(wish for wish in said.update.wishes if wish.is_absent)
    if update.intent in QUESTIONS:
        return _answer(screen, said, ranking, unknown)
    if update.intent == Intent.GREET and interviews and not screen.asked:
        return Action(ActionKind.ASK, topic=Topic.INTERVIEW)
    if update.intent in _SMALL_TALK:
        kind = ActionKind.ANSWER if update.intent == Intent.ASK_SHOP else ActionKind.CHAT
        return Action(kind, topic=_SMALL_TALK[update.intent], answer=update.answer)
    wants_more = any(wish.stance == Stance.WANTED for wish in update.stated) or update.count
    if update.intent == Intent.ACCEPT and screen.offer and not wants_more:
        return Action(ActionKind.CHAT, said.subjects or screen.offer, Topic.ACCEPTED)
    if screen.listed_from and screen.offer and not update.items:
        return Action(ActionKind.CHAT, topic=Topic.NOTED)

    if update.listed_column and (found := questions()):
        return Action(ActionKind.ASK, question=found[0])
    shown = tuple(item for item in said.requested if item in ranking.items)
    if said.requested:
        unavailable = () if shown else said.requested
        items = shown or ranking.items[:1]
        return Action(
            ActionKind.RECOMMEND, items, unknown=unknown, unavailable=unavailable, is_again=items == screen.offer
        )
    lacking = [wish for wish in (*unknown, *state.searched) if wish.is_absent and wish.stance == Stance.WANTED]
    if ranking.fit == Fit.NONE and any(wish.kind in (Kind.ITEM, Kind.THING) for wish in lacking):
        # What was asked for is not here, and to offer anything else would be to offer the wrong thing.
        return Action(ActionKind.ANSWER, topic=Topic.ABSENT, unknown=(*unknown, *lacking))
    action = _offer_or_question(state, said, ranking, questions, interviews, bool(unknown))
    return replace(action, unknown=unknown, is_again=action.items == screen.offer)


def _offer_or_question(
    state: State,
    said: Said,
    ranking: Ranking,
    questions: Callable[[], Sequence[Question]],
    interviews: bool,
    names_unknown: bool,
) -> Action:
    screen, count = state.screen, said.update.count
    is_request = said.update.intent in (*REQUESTS, Intent.ANOTHER, Intent.NO_PREFERENCE) or count
    refuses = state.having(Force.REFUSAL) or state.disliked
    has_nothing = not state.has_leads and not said.is_answer
    is_at_a_loss = has_nothing and (names_unknown or not (is_request or refuses or (said.subjects and screen.offer)))
    items = ranking.items[: count or (_INTERVIEWERS_LIST_LENGTH if interviews else 1)]
    may_ask = bool(items) and screen.questions_running < _MAX_QUESTIONS_RUNNING

    is_vague = has_nothing and not refuses and len(screen.asked) < _MAX_QUESTIONS_RUNNING
    # Someone who began with no idea is helped further while their answers still leave very many items.
    is_still_wide = screen.asked - {OPEN_QUESTION} and ranking.is_wide
    is_still_wide = is_still_wide and state.has_leads and not (state.liked or state.query or state.search.order)
    needs_help = is_at_a_loss or is_vague or is_still_wide or screen.rejections >= _REJECTIONS_BEFORE_ASKING
    if may_ask and needs_help and not (interviews or count or ranking.set_aside) and (found := questions()):
        # With nothing to tell the items apart, an offer would be one at random.
        has_favourite = screen.asked or screen.offer or len(set(ranking.scores)) > 1
        return Action(ActionKind.ASK, items if has_favourite and not is_at_a_loss else (), question=found[0])
    if may_ask and OPEN_QUESTION not in screen.asked and (is_at_a_loss or (is_vague and not (interviews or count))):
        return Action(ActionKind.ASK, () if is_at_a_loss else items, Topic.TASTES)
    is_models_choice = interviews and (said.is_answer or not is_request)
    return Action(ActionKind.RECOMMEND, items, count=count, may_ask=is_models_choice)


def _answer(screen: Screen, said: Said, ranking: Ranking, unknown: tuple[Wish, ...]) -> Action:
    update, unknown = said.update, tuple(wish for wish in unknown if wish.kind == Kind.ITEM)
    # A question about a title that we lack, or a place that the list lacks, is not about the last offer.
    points_elsewhere = any(r.place is not None for r in update.references) or (unknown and not update.references)
    if not (items := said.subjects or (() if points_elsewhere else screen.focus)):
        return Action(ActionKind.ANSWER, topic=Topic.NO_SUBJECT, unknown=unknown)
    unknown = unknown if update.intent == Intent.COMPARE else ()
    if update.intent == Intent.ASK_WHY:
        return Action(ActionKind.EXPLAIN, items)
    if update.intent == Intent.COMPARE and len(items) == 1 and not unknown:
        # One item is set against the rest of the offer, or else the offer before it, or else the list.
        others = (screen.offer, screen.earlier_offer, ranking.items[:_COMPARED_FROM_THE_LIST])
        items = next((both for some in others if len(both := tuple(dict.fromkeys([*items, *some]))) > 1), items)
    tests = tuple(wish.constraint for wish in update.wishes if wish.constraint and wish.stance != Stance.REFUSED)
    comparison = next((c for c in update.comparisons if c.degree != Degree.POSITIVE), None)
    compares = len(items) > 1 and (update.intent == Intent.COMPARE or comparison)
    return Action(
        ActionKind.COMPARE if compares else ActionKind.ANSWER,
        items,
        inquiries=update.inquiries,
        tests=tests,
        comparison=comparison,
        is_open=update.is_open,
        unknown=unknown,
    )
