"""What a user's question about an item asks."""

import re
from dataclasses import replace

from ..catalog.schema import TEXT_COLUMN, YEAR, Role
from ..catalog.text import COMMON_WORDS, content_words, split_words
from ..dialogue.labels import Intent, Kind, Stance
from ..dialogue.update import Inquiry, Update, Wish
from ..index.linking import between
from .bounds import lower_case
from .column_finder import ColumnFinder
from .tagged import TaggedText, overlaps

_ASKING = (Kind.FIELD, Kind.ORDER, Kind.VALUE, Kind.DESCRIPTION, Kind.THING, Kind.NUMBER, Kind.SIZE)
_JOINTS = frozenset({"and", "or", "also", ",", "?", "."})
_OPEN = re.compile(r"\b(?:wh?at|which|who|where|when|how)'?s?\b")


def with_inquiries(tagged: TaggedText, update: Update, finder: ColumnFinder) -> Update:
    """One for each span that asks something, or else one for the whole message."""
    text = lower_case(tagged.text)
    update = replace(update, is_open=bool(_OPEN.search(text)))
    if compared := [c.column for c in update.comparisons if not c.picks or update.intent == Intent.COMPARE]:
        return replace(update, inquiries=(Inquiry("", tuple(dict.fromkeys(compared))),))
    # An item's own name may hold a column's.
    plain, whole = (
        " ".join(between(text, update.links)),
        "it".join(between(text, [k for k in update.links if not k.fact])),
    )
    if update.is_open:
        # "How thick is the paper?" does not ask whether it is made of paper.
        fields = [(span.start, span.end) for span in tagged.spans if span.kind == Kind.FIELD]
        update = replace(update, wishes=tuple(w for w in update.wishes if not overlaps(w.start, w.end, fields)))
    if not finder.catalog.is_of_works and content_words(plain) and "or" not in split_words(text):
        # "Will my laptop fit?" does not ask whether it is listed under laptops.
        update = replace(update, wishes=tuple(w for w in update.wishes if finder.catalog.role(w.column) != Role.KIND))
    tested = [(wish.start, wish.end) for wish in update.wishes if wish.constraint]
    spans = [span for span in tagged.spans if span.kind in _ASKING and not overlaps(span.start, span.end, tested)]
    asked: list[str] = []
    for before, span in zip([None, *spans], spans, strict=False):
        is_another = not before or not _JOINTS.isdisjoint(split_words(text[before.end : span.start]))
        asked = (
            [*asked, text[span.start : span.end]]
            if is_another
            else [*asked[:-1], f"{asked[-1]} {text[span.start : span.end]}"]
        )
    if len(asked) > 1:
        return replace(update, inquiries=tuple(_inquiry(words, words, words, finder) for words in asked))
    telling = " ".join(asked or (word for word in content_words(whole) if word not in COMMON_WORDS))
    inquiry = _inquiry(telling, plain, whole.strip(" ?!."), finder)
    if update.is_bare and not (inquiry.is_sure or update.references or update.links or "?" in text or update.is_open):
        # "Cherry finish" asks for that, and not about it.
        return replace(update, intent=Intent.REQUEST, wishes=(Wish(Stance.WANTED, tagged.text, end=len(text)),))
    # "How do they differ?" is near to "what is it like?", and asks for more.
    is_idle = update.intent == Intent.COMPARE and inquiry.columns in ((), (TEXT_COLUMN,)) and not asked
    return (
        update if is_idle or (tested and not asked and not inquiry.is_sure) else replace(update, inquiries=(inquiry,))
    )


def _inquiry(words: str, clause: str, question: str, finder: ColumnFinder) -> Inquiry:
    makers = tuple(finder.catalog.having_role(Role.MAKER)[:1])
    if makers and clause.split()[:1] == ["who"] and not finder.catalog.is_of_works and "for" not in split_words(clause):
        return Inquiry(words, makers)
    for text in (words, clause):
        if named := finder.named_in(text) or finder.measured_by(text):
            # "For a 12 year old" does not ask for the year.
            return Inquiry(words, () if named == (YEAR,) and any(map(str.isdigit, text)) else named)
    columns = finder.meant_by(question, *filter(None, [words]))
    # "How loud is it?" is near to "how heavy is it?" by its frame alone.
    own = content_words(words)
    if TEXT_COLUMN not in columns and any(word[2:] for word in own) and not finder.meant_by(" ".join(own)):
        columns = ()
    return Inquiry(words, columns, bool(columns) and COMMON_WORDS.issuperset(own), question)
