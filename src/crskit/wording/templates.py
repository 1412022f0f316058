"""An action as a sentence."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..catalog.schema import IN_STOCK, PRICE_FROM
from ..catalog.text import join_names, plural
from ..catalog.units import amount
from ..catalog.variants import Choice
from ..dialogue.action import Action, ActionKind, Fit, Reason, Topic
from ..index.matching import Matcher
from .answers import Answers
from .comparing import compare

_OFFERS = ("How about {}?", "You might like {}.", "I would suggest {}.", "You could try {}.", "Have a look at {}.")
_LISTS = ("Here are some ideas: {}.", "You could try {}.", "Have a look at {}.")
_AGAIN = ("{} still fits.", "I'd stay with {}.")
_STILL_NEAREST = ("The closest is still {}.",)
_HEDGED = {
    Fit.NEAREST: ("The closest is {}.",),
    Fit.DOUBTFUL: ("I'm not sure that I have just that. The closest is {}.", "My best guess is {}."),
}
_PROMPT = "Tell me one that you liked, or what you are after."
NOT_FOLLOWED, NO_ANSWER = "Sorry, I didn't follow that.", "I don't know that, I'm afraid."
_SMALL_TALK = {
    Topic.GREETING: "Hello! What are you looking for?",
    Topic.FAREWELL: "Glad to help!",
    Topic.ACCEPTED: "Great. Let me know if I can find you anything else.",
    Topic.INTRODUCTION: f"I'm a program that recommends {{nouns}}, and answers questions about them. {_PROMPT}",
    Topic.NOT_FOLLOWED: f"{NOT_FOLLOWED} I can only recommend {{nouns}}, in English. {_PROMPT}",
    Topic.NO_SUBJECT: f"I can only talk about {{nouns}} that I have, once they have come up. {_PROMPT}",
    Topic.ABSENT: "Tell me if there is something else that I can find for you.",
    Topic.NOTED: "All right. Ask me about it, or tell me what you would change.",
    Topic.TASTES: "Which {nouns} have you liked, or what are you after?",
}
_SHARED_VERBS = ("it is listed as ", "it is listed under ", "it comes in ", "I'd file it under ")
_MAX_CLAUSES, _MAX_EXPLAINED = 2, 3


class Templates:
    def __init__(self, matcher: Matcher) -> None:
        self.matcher, self.catalog, self.labels = matcher, matcher.catalog, matcher.names.labels

    def names(self, items: Sequence[int], choice: Choice) -> str:
        return join_names([self.labels[item] + _stock_note(choice.fields(item)) for item in items])

    def _priced(self, item: int, choice: Choice) -> str:
        column, fields = self.catalog.price_column or "", choice.fields(item)
        price, unit = fields.get(column), self.catalog.units.get(column, "")
        if price is None:
            return self.labels[item] + _stock_note(fields)
        joint = "from" if PRICE_FROM in fields else "at"
        words = f"{joint} {amount(price, unit, is_money=True)}" if price or PRICE_FROM in fields else "for free"
        return f"{self.labels[item]} {words}{_stock_note(fields)}"

    def say(
        self,
        action: Action,
        choice: Choice,
        reasons: Callable[[int], Sequence[Reason]],
        variety: int,
        fit: Fit,
    ) -> str:
        """`variety` picks among wordings, so that replies differ."""
        if action.kind == ActionKind.ASK and action.items:
            offer = self._offer(self._priced(action.items[0], choice), reasons(action.items[0]), _OFFERS[1:], variety)
            return f"{offer} {action.question.sentence(variety, 'To narrow it down') if action.question else _PROMPT}"
        if action.question:
            return action.question.sentence(variety)
        if action.topic == Topic.SHOP:
            contact = self.catalog.site.get("contact")
            return action.answer or f"{NO_ANSWER} Please ask the shop{f': {contact}' if contact else '.'}"
        if action.topic:
            return _SMALL_TALK[action.topic].format(nouns=plural(self.catalog.noun))
        if action.kind == ActionKind.ANSWER:
            return Answers(self.matcher, choice).answer(action)
        if action.kind == ActionKind.COMPARE:
            return compare(action, Answers(self.matcher, choice))
        if action.kind == ActionKind.EXPLAIN:
            return " ".join(self._explanation(item, reasons(item)) for item in action.items[:_MAX_EXPLAINED])
        if not action.items:
            return "Tell me if you would like to try something else."
        if len(action.items) == 1:
            wordings = _HEDGED.get(fit, _AGAIN if action.is_again else _OFFERS)
            wordings = _STILL_NEAREST if fit == Fit.NEAREST and action.is_again else wordings
            return self._offer(self._priced(action.items[0], choice), reasons(action.items[0]), wordings, variety)
        return self._list(action.items, choice, reasons, variety)

    def _offer(self, priced: str, reasons: Sequence[Reason], wordings: Sequence[str], variety: int) -> str:
        return f"{wordings[variety % len(wordings)].format(priced)} {as_a_sentence(_clauses(reasons))}".strip()

    def _list(
        self, items: Sequence[int], choice: Choice, reasons: Callable[[int], Sequence[Reason]], variety: int
    ) -> str:
        offer = _LISTS[variety % len(_LISTS)].format(join_names([self._priced(item, choice) for item in items]))
        return (
            f"{offer} I put the first on top because {clauses}." if (clauses := _clauses(reasons(items[0]))) else offer
        )

    def _explanation(self, item: int, reasons: Sequence[Reason]) -> str:
        # What goes without saying in an offer is said now.
        plain = (Reason(r.note, f"its {r.note}") for r in reasons if not r.clause and " is " in r.note)
        if clauses := _clauses([*reasons, *plain], _MAX_EXPLAINED):
            return f"I suggested {self.labels[item]} because {clauses}."
        return f"Of all that I have, {self.labels[item]} came closest to what you have told me."


def as_a_sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}." if clause else ""


def _clauses(reasons: Sequence[Reason], limit: int = _MAX_CLAUSES) -> str:
    """ "It is waterproof" and "it comes in blue" become one."""
    clauses = [reason.clause for reason in reasons if reason.clause][:limit]
    # Of those that end alike, as two on liked items do, one is enough.
    clauses = list({clause.rpartition(", ")[2]: clause for clause in reversed(clauses)}.values())[::-1]
    if verb := next((v for v in _SHARED_VERBS if clauses and all(clause.startswith(v) for clause in clauses)), None):
        return verb + join_names([clause.removeprefix(verb) for clause in clauses])
    own = [clause.removeprefix("it ") for clause in clauses if clause.startswith("it ")]
    others = [clause for clause in clauses if not clause.startswith("it ")]
    return ", and ".join([f"it {join_names(own)}", *others] if own else others)


def _stock_note(fields: Mapping[str, Any]) -> str:
    return " (sold out)" if fields.get(IN_STOCK) is False else ""
