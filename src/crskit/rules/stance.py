"""Whether the speaker turns down each thing that they name, or only mentions it."""

import re
from collections.abc import Sequence

from ..knowledge.linking import Link, between
from .cues import ENDS_REFUSAL, ITEM, NAME, NOT_A_REFUSAL, NOT_A_REMARK, REFUSAL, REMARK, STILL_WISHING, VERDICT_AFTER

_EVENT = re.compile(
    rf"(?P<name>{NAME})|(?P<stop>[.!?;\n(]|\s[-–—]+\s)|(?P<comma>,)|\b(?:(?P<no>{REFUSAL})|(?P<yes>{ENDS_REFUSAL}))\b"
)
# After a comma, "no horror, war or drama" goes on refusing, and "no horror, comedy please" does not.
_LIST_GOES_ON = re.compile(r"(?:\s*§(?: \w+)?\s*,)*\s*(?:§(?: \w+)?\s*,?\s*)?(?:or|and|nor)\s+§|\s*§\s*,\s*§")


def mask_names(text: str, links: Sequence[Link]) -> str:
    """Lower-case text with one mark in place of each link, so that the words of a title set off no rule."""
    pieces = [piece.replace(NAME, " ") for piece in between(text, links)]
    masked = NAME.join(pieces).lower().replace("’", "'").replace("n't", " n't")
    return "\n".join(" ".join(words) for line in masked.split("\n") if (words := line.split()))


def refusals(masked: str) -> list[bool]:
    """For each name in masked text: does it stand in the scope of a negation, or get a bad verdict after it?"""
    masked = NOT_A_REFUSAL.sub("also", masked)
    refused = []
    negated = used = False
    for event in _EVENT.finditer(masked):
        if event["name"]:
            refused.append(negated or bool(VERDICT_AFTER.match(masked, event.end())))
            used = negated
        elif event["no"]:
            negated, used = True, False
        elif event["comma"]:
            negated = negated and used and bool(_LIST_GOES_ON.match(masked, event.end()))
        elif event["stop"] or used or event["yes"] in ("but", "however"):
            negated = used = False
        elif event["yes"] in ("i", "we") and not masked[: event.start()].endswith("think "):
            negated = False
    return refused


def without_remarks(masked: str, links: Sequence[Link]) -> tuple[str, list[bool]]:
    """The text less what only describes an item ("it was so §", "§ is great in it"), and which names are left."""
    marks = iter(NAME if link.fact else ITEM for link in links)
    kept = masked
    for remark in REMARK.finditer(re.sub(NAME, lambda _: next(marks), masked)):
        clause = re.split(r"[.,!?;\n]", masked[: remark.start()])[-1]
        if not NOT_A_REMARK.search(remark[0]) and not STILL_WISHING.search(clause):
            kept = kept[: remark.start()] + " " * len(remark[0]) + kept[remark.end() :]
    return kept, [kept[mark.start()] == NAME for mark in re.finditer(NAME, masked)]
