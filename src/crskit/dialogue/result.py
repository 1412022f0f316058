"""What a caller gets back, as plain JSON."""

from collections.abc import Sequence
from textwrap import shorten
from typing import Any, TypedDict

from ..catalog.catalog import Catalog
from ..catalog.schema import TEXT_COLUMN, YEAR
from ..catalog.text import spoken_relation
from .messages import ASSISTANT, Message
from .state import State
from .update import Force, Update, Wish

SORT = "sort"
_LONGEST_LABEL = 48


class Recommendation(TypedDict):
    id: str
    title: str
    score: float
    reasons: list[str]
    why: str
    fields: dict[str, Any]


class MentionRecord(TypedDict):
    id: str
    title: str
    text: str
    turn: int
    stance: str


class Result(TypedDict):
    action: str
    response: str | None
    message: Message | None
    recommendations: list[Recommendation]
    mentions: list[MentionRecord]
    state: dict[str, Any]
    unmet: list[str]


def mention_records(state: State, updates: Sequence[Update], catalog: Catalog) -> list[MentionRecord]:
    return [
        {
            "id": catalog.ids[mention.link.item],
            "title": catalog.titles[mention.link.item],
            "text": updates[turn].text[mention.link.start : mention.link.end],
            "turn": turn,
            "stance": "offered" if updates[turn].role == ASSISTANT else str(mention.stance),
        }
        for turn, mention in state.mentions
        if mention.link.item is not None
    ]


def state_record(state: State, catalog: Catalog) -> dict[str, Any]:
    constraints = [record for wish in state.search.wishes for record in wish_records(wish, catalog)]
    items = {"liked": state.liked, "disliked": state.disliked, "seen": state.seen}
    ids = {name: [catalog.ids[item] for item in some] for name, some in items.items()}
    return {**ids, "query": state.query, "constraints": constraints, "in_force": _in_force(state, catalog)}


def _in_force(state: State, catalog: Catalog) -> list[dict[str, Any]]:
    """Each wish in the shopper's words, with the records that withdraw it."""
    entries = []
    held = state.having(Force.REQUEST, Force.TASTE, Force.REFUSAL)
    for wish in (wish for wish in held if wish.kind and not wish.is_absent):
        words = shorten(wish.text, _LONGEST_LABEL, placeholder="…") or str(wish.constraint)
        label = f"not {words}" if wish.force == Force.REFUSAL else words
        entries.append({"label": label, "withdraws": wish_records(wish, catalog) or [words_record(wish.text)]})
    if order := state.search.order:
        ends = (
            ("oldest", "newest")
            if order.column == YEAR
            else (f"{end} {spoken_relation(order.column)}" for end in ("lowest", "highest"))
        )
        entries.append(
            {
                "label": f"{list(ends)[order.sign > 0]} first",
                "withdraws": [{"column": order.column, "op": SORT, "value": order.sign}],
            }
        )
    return entries


def words_record(text: str) -> dict[str, Any]:
    return {"column": TEXT_COLUMN, "op": "eq", "value": text}


def wish_records(wish: Wish, catalog: Catalog) -> list[dict[str, Any]]:
    constraint, is_refusal = wish.constraint, wish.force == Force.REFUSAL
    if not constraint:
        return [{"column": TEXT_COLUMN, "op": "ne", "value": wish.text, "firm": True}] if is_refusal else []
    bounds = [
        {name: int(end) if float(end).is_integer() else end for name, end in span.bounds().items()}
        for span in constraint.ranges
    ]
    values: list[Any] = [
        *([fact.value for fact in constraint.facts] or constraint.phrases),
        *(e.get("eq", e) for e in bounds),
    ]
    tests: dict[str, Any]
    if constraint.column in catalog.flags and len(values) == 1:
        tests = {"eq": not is_refusal}
    elif len(bounds) == 1 and not is_refusal:
        tests = bounds[0]
    elif len(values) == 1 and not isinstance(values[0], dict):
        tests = {"ne" if is_refusal else "eq": values[0]}
    else:
        tests = {"nin" if is_refusal else "in": values}
    is_firm = wish.force in (Force.REFUSAL, Force.REQUEST)
    return [{"column": constraint.column, "op": op, "value": value, "firm": is_firm} for op, value in tests.items()]
