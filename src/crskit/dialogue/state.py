"""What a whole conversation comes to: a profile, a search, and a screen."""

from dataclasses import dataclass
from functools import cached_property

from .labels import FAVOURS, Kind, Stance
from .update import Comparison, Force, Mention, Update, Wish

OPEN_QUESTION = ""


@dataclass(frozen=True, slots=True)
class Search:
    """What is being looked for now. A new need replaces it, and keeps only the wishes that last.

    Args:
        order: The column to sort by, after "the newest".
        turn: The index of the message that began it.
        lifted: The keys of facts that were asked for and then replaced or withdrawn.
        interrupted: Where this one is for something that the shop lacks, the one before, which the user may go back to.
    """

    wishes: tuple[Wish, ...] = ()
    order: Comparison | None = None
    turn: int = 0
    lifted: frozenset[str] = frozenset()
    interrupted: "Search | None" = None


@dataclass(frozen=True, slots=True)
class Screen:
    """What the user is looking at.

    Args:
        offer, turn: The assistant's last offer, and the index of its message.
        earlier_offer: The offer before that.
        focus: The items that "it" would now mean.
        is_asking: The assistant's last message is a question, and offers nothing.
        asked: The columns that it has asked about, with `OPEN_QUESTION` if it has asked one without options.
        questions_running: How many of its last messages, in a row, were questions.
        rejections: How many offers in a row were turned down since it last asked.
        listed_from: Where the last message leaves the list alone, the state and the turn that gave that list.
    """

    offer: tuple[int, ...] = ()
    turn: int = 0
    earlier_offer: tuple[int, ...] = ()
    focus: tuple[int, ...] = ()
    is_asking: bool = False
    asked: frozenset[str] = frozenset()
    questions_running: int = 0
    rejections: int = 0
    listed_from: "tuple[State, int] | None" = None


@dataclass(frozen=True, slots=True)
class Said:
    """The user's last message, as it reads in its context.

    Args:
        subjects: The items that it names or points to.
        requested: The items that it asks for by name.
        is_answer: It answers a question of an interview.
    """

    update: Update
    subjects: tuple[int, ...] = ()
    requested: tuple[int, ...] = ()
    is_answer: bool = False


@dataclass(frozen=True)
class State:
    """Args:
    named: Every item that either side has brought up.
    own_offers: Those of them that crskit's own replies brought up.
    standing: Those that were offered or asked for and have not been passed over, and so may be shown again.
    mentions: Each item's mentions, references included, with the index of the message.
    first_turn: The index of the first message that counts, after "start over".
    likes_turn: That of the last request for the like of an item. Earlier likes only break ties.
    said: None once the assistant has replied.
    """

    liked: tuple[int, ...] = ()
    disliked: tuple[int, ...] = ()
    seen: tuple[int, ...] = ()
    named: frozenset[int] = frozenset()
    own_offers: frozenset[int] = frozenset()
    standing: frozenset[int] = frozenset()
    mentions: tuple[tuple[int, Mention], ...] = ()
    first_turn: int = 0
    likes_turn: int = -1
    search: Search = Search()
    screen: Screen = Screen()
    said: Said | None = None

    def having(self, *forces: Force) -> list[Wish]:
        return [wish for wish in self.search.wishes if wish.force in forces]

    @property
    def requested(self) -> tuple[int, ...]:
        return self.said.requested if self.said else ()

    @property
    def _favoured(self) -> list[Wish]:
        """The title of something that was liked, and that we lack, says too little to go on."""
        wishes = (wish for wish in self.search.wishes if wish.stance in FAVOURS)
        return [w for w in wishes if not (w.is_absent and w.kind == Kind.ITEM and w.stance == Stance.LIKED)]

    @cached_property
    def searched(self) -> tuple[Wish, ...]:
        """The wishes whose words are searched for."""
        return tuple(wish for wish in self._favoured if wish.text and wish.force != Force.LEANING)

    @cached_property
    def query(self) -> str:
        """The words that are searched for and are no filter."""
        return ", ".join(wish.text for wish in self.searched if wish.kind and not wish.constraint)

    @cached_property
    def thing(self) -> Wish | None:
        return next((wish for wish in reversed(self.searched) if wish.kind == Kind.THING), None)

    @property
    def has_leads(self) -> bool:
        """That it is for a man or a woman is too little to go on."""
        has_a_wish = any(wish.kind not in (None, Kind.MAN, Kind.WOMAN) for wish in self._favoured)
        return bool(self.liked or self.search.order or has_a_wish)
