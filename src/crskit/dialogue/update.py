"""What one message says, as read in its place."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

from ..catalog.catalog import Fact
from ..catalog.constraints import Constraint
from ..index.linking import Link
from .labels import Intent, Kind, Mark, Stance
from .messages import USER
from .questions import Question


@dataclass(frozen=True, slots=True)
class Mention:
    link: Link
    stance: Stance


class Force(Enum):
    REFUSAL = auto()  # Filters until it is lifted.
    REQUEST = auto()  # Filters, if it has a constraint, unless that would leave nothing.
    TASTE = auto()  # Fills the top of the list until the talk moves on.
    HINT = auto()  # A value that only shares a word with the request: it is evidence, and no filter.
    LEANING = auto()  # What is left of a wish once the talk has moved on: it raises scores a little.


_FORCES = {Stance.WANTED: Force.REQUEST, Stance.LIKED: Force.TASTE, Stance.REFUSED: Force.REFUSAL}


@dataclass(frozen=True, slots=True)
class Wish:
    """Something that the user has said for or against.

    Args:
        text: Their words, which are searched for or avoided. It is empty for a bound.
        kind: What the words are. None is the background: the rest of the message.
        constraint: What they come to in the catalogue's own terms, where that is certain.
        start, end: Where they are in the message.
        may_withdraw: If what it asks for is now refused, it only lifts the refusal.
        is_absent: The catalogue has no such thing, title, maker or column.
        is_rough: Its range only stands for "about" a number.
        typed: That number, in the user's unit.
        weakened: Its force, where that is less than its stance would give.
        turn: The index of its message, once it is in a state.
    """

    stance: Stance
    text: str = ""
    kind: Kind | None = Kind.VALUE
    constraint: Constraint | None = None
    start: int = 0
    end: int = 0
    marks: tuple[Mark, ...] = ()
    may_withdraw: bool = False
    is_absent: bool = False
    is_rough: bool = False
    typed: float = 0
    weakened: Force | None = None
    turn: int = 0

    @property
    def force(self) -> Force | None:
        return self.weakened or _FORCES.get(self.stance)

    @property
    def column(self) -> str:
        return self.constraint.column if self.constraint else ""

    @property
    def facts(self) -> tuple[Fact, ...]:
        return self.constraint.facts if self.constraint else ()

    def __str__(self) -> str:
        return str(self.constraint or self.text)


@dataclass(frozen=True, slots=True)
class Inquiry:
    """One `question` about an item, with the `columns` that would answer it. A comparison has only those.

    `named` are the columns that it has a word for, which it need not be about: "how long does a charge take?".
    `words` are those of its subject.
    """

    question: str
    columns: tuple[str, ...] = ()
    named: tuple[str, ...] = ()
    words: str = ""


@dataclass(frozen=True, slots=True)
class Reference:
    """Words that point at the offer. `place` counts from 0, or from -1 backwards, and is None for "it" or "those".

    `words` are any that describe the item, as in "the blue one".
    """

    start: int
    end: int
    stance: Stance
    place: int | None = None
    is_plural: bool = False
    words: str = ""


class Degree(Enum):
    POSITIVE = auto()  # "recent"
    COMPARATIVE = auto()  # "newer"
    SUPERLATIVE = auto()  # "the newest"


@dataclass(frozen=True, slots=True)
class Comparison:
    """A wish for more of a column's quantity (`sign` 1) or for less (-1).

    One that `picks`, as "the cheaper one" does, points to an item if several are being talked about.
    """

    column: str
    sign: int
    degree: Degree
    picks: bool = False


@dataclass(frozen=True, slots=True)
class Update:
    """Args:
    mentions: Every name in the text. For the assistant they have no stance, and `offered` says what is on offer.
    inquiries: What a question asks of an item.
    widens: It gives an alternative to an earlier wish: "or blue".
    sought: What is being looked for after it, as the reader is told with the next message.
    answer: The shop's own, to a question about the shop.
    asides: Its words outside the spans. With none, nothing signals a change of subject.
    is_terse: It has next to no words but its names, as the answer to a question has.
    is_open: A question that takes no yes or no.
    bare_number: The one number of a correction, if that has no unit.
    may_compare: It could be asking which of several items has more of something, if several are on offer.
    may_ask: The reader's chance that it asks about the item on offer.
    may_stay: The reader is unsure that it begins a new search.
    relatives: Columns in which the value of the item in question is wanted or refused: "the same author".
    listed_column: The column whose values it asks to be told.
    withdraws: The records of constraints that a page has taken away.
    question: What a reply asked.
    is_ours: A reply that crskit wrote, and so one that came with a list.
    goal: The goal that CEI had in a reply, where that was sampled and so cannot be worked out again.
    """

    text: str
    role: str = USER
    intent: Intent = Intent.REMARK
    mentions: tuple[Mention, ...] = ()
    wishes: tuple[Wish, ...] = ()
    comparisons: tuple[Comparison, ...] = ()
    references: tuple[Reference, ...] = ()
    offered: tuple[int, ...] = ()
    inquiries: tuple[Inquiry, ...] = ()
    count: int | None = None
    widens: bool = False
    asides: frozenset[str] = frozenset()
    is_terse: bool = False
    sought: str = ""
    answer: str = ""
    is_open: bool = False
    bare_number: float | None = None
    may_compare: bool = False
    may_ask: float = 0
    may_stay: bool = False
    relatives: tuple[tuple[str, Stance], ...] = ()
    listed_column: str | None = None
    withdraws: tuple[dict[str, Any], ...] = ()
    question: Question | None = None
    is_ours: bool = False
    goal: str | None = None

    @property
    def links(self) -> tuple[Link, ...]:
        return tuple(mention.link for mention in self.mentions)

    @property
    def items(self) -> list[int]:
        return [mention.link.item for mention in self.mentions if mention.link.item is not None]

    @property
    def stated(self) -> list[Wish]:
        """Its wishes, without the background and what it only mentions."""
        return [wish for wish in self.wishes if wish.kind and wish.stance not in (Stance.NEUTRAL, Stance.SEEN)]

    def as_request(self) -> "Update":
        """A question that is really a request asks for the values that it mentions."""
        asked = (replace(w, stance=Stance.WANTED) if w.stance == Stance.NEUTRAL else w for w in self.wishes)
        return replace(self, intent=Intent.REQUEST, wishes=tuple(asked), inquiries=(), references=())

    @property
    def unwanted(self) -> tuple[tuple[int, int], ...]:
        """The stretches of text that must not attract what they name."""
        spans = [(m.link.start, m.link.end, m.stance) for m in self.mentions]
        spans += [
            (wish.start, wish.end, wish.stance)
            for wish in self.wishes
            if wish.text and not wish.facts and wish.kind != Kind.ITEM
        ]
        return tuple((start, end) for start, end, stance in spans if stance in (Stance.REFUSED, Stance.WITHDRAWN))
