"""Words for a column that give no value: "the same author", "not that brand", "what colours do you have?"."""

import re
from dataclasses import replace

from ..catalog.meanings import DIRECTOR
from ..catalog.schema import Role
from ..dialogue.labels import QUESTIONS, Intent, Stance
from ..dialogue.update import Update
from .bounds import is_negated, lower_case
from .column_finder import ColumnFinder
from .tagged import TaggedText, overlaps

_RELATIVE = re.compile(r"\b(?:(?P<other>another|different|other)|same|that|this) (?P<column>\w+)")
_BY_THE_SAME = re.compile(r"\b(?:more|else|other|others|another)\b.{0,24}\b(?P<words>(?:by|from) (?:him|her|them))\b")
_RANGE_OF = re.compile(
    r"\b(?:what|which) (?:\w+ of )?(\w+) (?:do you (?:have|carry|stock|sell|offer)|have you got)\W*$"
)


def with_columns_in_context(tagged: TaggedText, update: Update, finder: ColumnFinder) -> Update:
    text, facts = lower_case(tagged.text), [name for name in finder.catalog.facts if name not in finder.catalog.flags]
    # A model's hints know who directed a work.
    facts = facts or [name for name in finder.columns if DIRECTOR.fits(name) and finder.catalog.hints]

    def named(word: str) -> str | None:
        return next((name for name in finder.named_in(word) if name in facts), None)

    if (match := _RANGE_OF.search(text)) and (column := named(match[1])) and not update.references:
        return replace(update, intent=Intent.REQUEST, wishes=(), listed_column=column)
    maker = next((name for name in facts if finder.catalog.role(name) in (Role.PERSON, Role.MAKER)), None)
    found = [(m.span(), column, bool(m["other"])) for m in _RELATIVE.finditer(text) if (column := named(m["column"]))]
    found += [(m.span("words"), maker, False) for m in _BY_THE_SAME.finditer(text) if maker]
    if update.intent in QUESTIONS:
        # "What else has the director made?" asks for another.
        is_for_more = text.startswith(("what else", "more ")) and finder.catalog.is_of_works
        found = [
            ((0, len(text)), column, False) for column in finder.named_in(text)[:1] if is_for_more and column in facts
        ]
    stated = {wish.column for wish in update.wishes}
    if not (found := [entry for entry in found if entry[1] not in stated]):
        return update
    relatives = []
    for (start, end), column, is_other in found:
        is_refused = (
            is_other
            or is_negated(text[:start])
            or (tagged.stance(start, end) == Stance.REFUSED and not text.startswith("same", start))
        )
        relatives.append((column, Stance.REFUSED if is_refused else Stance.WANTED))
    spans = [span for span, _, _ in found]
    return replace(
        update,
        intent=Intent.ANOTHER,
        relatives=tuple(relatives),
        wishes=tuple(w for w in update.wishes if w.kind and not overlaps(w.start, w.end, spans)),
        references=tuple(r for r in update.references if not overlaps(r.start, r.end, spans)),
    )
