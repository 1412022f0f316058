"""What a user's question about an item asks."""

import re
from dataclasses import replace
from itertools import pairwise

from ..catalog.schema import TEXT_COLUMN, Role
from ..catalog.text import content_words, split_words
from ..dialogue.labels import Intent, Kind, Stance
from ..dialogue.update import Inquiry, Update, Wish
from ..index.linking import between
from .bounds import lower_case
from .column_finder import ColumnFinder
from .tagged import TaggedText, overlaps

_ASKING = (Kind.FIELD, Kind.ORDER, Kind.VALUE, Kind.DESCRIPTION, Kind.THING, Kind.NUMBER, Kind.SIZE)
_JOINT = re.compile(r"[,?.]|\b(?:and|also)\b")
_OPEN = re.compile(r"\b(?:wh?at|which|who|where|when|how)'?s?\b")


def with_inquiries(tagged: TaggedText, update: Update, finder: ColumnFinder) -> Update:
    """One for each clause that asks something, or else one for the whole message."""
    text, catalog = lower_case(tagged.text), finder.catalog
    update = replace(update, is_open=bool(_OPEN.search(text)))
    if compared := [c.column for c in update.comparisons if not c.picks or update.intent == Intent.COMPARE]:
        return replace(update, inquiries=(Inquiry("", tuple(dict.fromkeys(compared))),))
    if update.is_open:
        # "How thick is the paper?" does not ask whether it is made of paper.
        fields = [(span.start, span.end) for span in tagged.spans if span.kind == Kind.FIELD]
        update = replace(update, wishes=tuple(w for w in update.wishes if not overlaps(w.start, w.end, fields)))
    if (
        not catalog.is_of_works
        and content_words(" ".join(between(text, update.links)))
        and "or" not in split_words(text)
    ):
        # "Will my laptop fit?" does not ask whether it is listed under laptops.
        update = replace(update, wishes=tuple(w for w in update.wishes if catalog.role(w.column) != Role.KIND))
    tested = [(wish.start, wish.end) for wish in update.wishes if wish.constraint]
    spans = [span for span in tagged.spans if span.kind in _ASKING and not overlaps(span.start, span.end, tested)]
    joints = filter(None, (_JOINT.search(text, one.end, other.start) for one, other in pairwise(spans)))
    inquiries = []
    for start, end in pairwise([0, *(joint.end() for joint in joints), len(text)]):
        # An item's own name may hold a column's.
        titles = [link for link in update.links if not link.fact and start <= link.start < end]
        question = "it".join(between(text[:end], titles))[start:].removesuffix("and").strip()
        only_tests = tested and not (spans or update.is_open)
        named = finder.named_in(question) or finder.measured_by(question)
        columns = () if only_tests else finder.answerer.columns_for(question, named)
        # Items are compared by their columns, so one that is named is surely meant.
        columns = named if named and update.intent == Intent.COMPARE else columns
        own = [span for span in tagged.spans if span.kind in _ASKING and start <= span.start < end]
        inquiries.append(Inquiry(question, columns, named, text[own[0].start : own[-1].end] if own else question))
    if not (
        update.asides or inquiries[0].columns or update.references or update.links or "?" in text or update.is_open
    ):
        # "Cherry finish" asks for that, and not about it.
        return replace(update, intent=Intent.REQUEST, wishes=(Wish(Stance.WANTED, tagged.text, end=len(text)),))
    # "How do they differ?" is near to "what is it like?", and asks for more.
    is_idle = update.intent == Intent.COMPARE and inquiries[0].columns in ((), (TEXT_COLUMN,)) and not spans
    return update if is_idle else replace(update, inquiries=tuple(inquiries))
