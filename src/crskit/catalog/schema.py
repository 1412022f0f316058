"""What each column is for. That is settled once, when a catalogue is indexed, and saved with it."""

from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cache

from .text import name_key, spoken_relation

YEAR, TEXT_COLUMN, URL = "year", "description", "url"
# The columns that are worked out from a table's prices and stock.
IN_STOCK, ON_SALE, REGULAR_PRICE = "in_stock", "on_sale", "regular_price"


# Says of a price that it is only the lowest.
PRICE_FROM = "price_from"
AS_ASKED = "as asked"


class Role(StrEnum):
    """`corpus/headers/README.md` defines each."""

    ID = auto()
    PARENT = auto()
    CODE = auto()
    TITLE = auto()
    PRICE = auto()
    SALE_PRICE = auto()
    FORMER_PRICE = auto()
    OTHER_MONEY = auto()
    CURRENCY = auto()
    STOCK = auto()
    STATUS = auto()
    WITHDRAWN = auto()
    KIND = auto()
    MAKER = auto()
    PERSON = auto()
    AUDIENCE = auto()
    OPTION = auto()
    ATTRIBUTE = auto()
    RATING = auto()
    POPULARITY = auto()
    TEXT = auto()
    LINK = auto()
    IMAGE = auto()
    PRIVATE = auto()


class ColumnType(StrEnum):
    CATEGORY = "category"
    NUMBER = "number"
    YES_NO = "yes/no"
    DATE = "date"
    YEAR = "year"
    TEXT = "text"
    LINK = "link"
    CODE = "code"
    HIDDEN = "hidden"


@dataclass(frozen=True)
class Column:
    """Args:
    header: What the file called it. It is empty for a column that was worked out from others.
    name: What the catalogue calls it.
    type: `HIDDEN` where no values of it are served.
    why: Why it is private, or `AS_ASKED` where the builder chose its role or type.
    """

    header: str
    name: str
    role: Role
    type: ColumnType = ColumnType.HIDDEN
    why: str = ""

    @property
    def keys(self) -> set[str]:
        """It goes by either of its names."""
        return {name_key(self.header), name_key(self.name)} - {""}


@cache
def flag(name: str, is_yes: bool) -> list[str]:
    """How a yes or a no is stored: a yes holds the column's own name as its value. Equal cells share one list."""
    return [spoken_relation(name)] if is_yes else []
