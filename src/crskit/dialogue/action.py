"""What the assistant has to go on, and what it does next."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from ..catalog.constraints import Constraint
from ..index.tokens import SLOT
from .questions import Question
from .update import Comparison, Inquiry, Wish


@dataclass(frozen=True, slots=True)
class SetAside:
    """A request that nothing meets. For a number, `nearest` is the value that comes closest."""

    wish: Wish
    nearest: float | None = None


class Fit(Enum):
    """How well the first item answers what was asked."""

    GOOD = auto()
    DOUBTFUL = auto()
    NEAREST = auto()  # It is known to fall short.
    NONE = auto()  # It is nothing like it.


@dataclass(frozen=True, slots=True)
class Ranking:
    """The best items with their probabilities, and the requests that had to be `set_aside` to find any.

    It `is_wide` if the user is unlikely to find what they are after among the first few.
    """

    items: tuple[int, ...]
    scores: tuple[float, ...]
    set_aside: tuple[SetAside, ...] = ()
    is_wide: bool = False
    fit: Fit = Fit.GOOD


@dataclass(frozen=True, slots=True)
class Reason:
    """The same reason as a `note` beside an item, and as a `clause` that can follow "because"."""

    note: str
    clause: str


class ActionKind(StrEnum):
    RECOMMEND = auto()
    ASK = auto()
    ANSWER = auto()
    EXPLAIN = auto()
    COMPARE = auto()
    CHAT = auto()


class Topic(Enum):
    """What a reply that offers nothing is for."""

    GREETING = auto()
    FAREWELL = auto()
    ACCEPTED = auto()
    INTRODUCTION = auto()
    NOT_FOLLOWED = auto()
    NO_SUBJECT = auto()
    TASTES = auto()
    ABSENT = auto()
    SHOP = auto()
    NOTED = auto()
    INTERVIEW = auto()


@dataclass(frozen=True, slots=True)
class Action:
    """Args:
    items: Those to offer, or those that the user's question is about.
    question: The one to put to the user.
    inquiries: What the user asks about them.
    tests: What the user asks to be true of the items, as in "does it come in blue?".
    comparison: What the user compares them by, as in "which is cheaper?".
    is_open: The user's question takes no yes or no.
    unknown: Things, titles, names and quantities that were asked for, and that the catalogue lacks.
    unavailable: Items that were asked for by name, and that the application does not allow.
    count: How many items were asked for, if a number was.
    is_again: The offer is the same as the last.
    answer: The shop's own words, to be given as they are.
    may_ask: An interviewing model may put a question in place of this offer.
    """

    kind: ActionKind
    items: tuple[int, ...] = ()
    topic: Topic | None = None
    question: Question | None = None
    inquiries: tuple[Inquiry, ...] = ()
    tests: tuple[Constraint, ...] = ()
    comparison: Comparison | None = None
    is_open: bool = False
    unknown: tuple[Wish, ...] = ()
    unavailable: tuple[int, ...] = ()
    count: int | None = None
    is_again: bool = False
    answer: str = ""
    may_ask: bool = False

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(column for inquiry in self.inquiries for column in inquiry.columns))

    @property
    def offered(self) -> tuple[int, ...]:
        return self.items if self.kind in (ActionKind.RECOMMEND, ActionKind.ASK) else ()


@dataclass(frozen=True, slots=True)
class Sentence:
    """`ids` are what the decoder wrote, its act first. `text` has one `SLOT` if it offers anything."""

    ids: tuple[int, ...]
    text: str

    @property
    def offers(self) -> bool:
        return SLOT in self.text
