"""Reading the cells that say whether an item is sold, is in stock, and at what price."""

import re
from collections.abc import Sequence
from datetime import date
from typing import Any

import pandas as pd

from ..catalog.schema import Role
from ..catalog.text import header_words, name_key
from ..errors import DataError
from . import cells as read
from .table import Table

_FREE = frozenset({"free", "gratis", "gratuit", "gratuito", "kostenlos", "freeofcharge"})
_FROM = frozenset({"from", "ab", "vanaf", "dès", "desde", "da", "från", "fra"})
# Each matches the start of a word, in the languages that the judge knows.
_SOLD_OUT = re.compile(
    r"\b(?:out|oos|sold|unavail|discont|no$|none|not|nicht|niet|non|pas|sin|sem|ej|ikke|inte|nie|ausverk|vergriff"
    r"|uitverk|epuis|ruptur|indispon|agot|esaur|esgot|slut|udsolgt|utsolgt|brak|no (?:stock|disp)|нет)"
)
_AVAILABLE = re.compile(
    r"\b(?:in ?stock|avail|low|limited|few|plenty|ships|pre ?(?:order|sale)|back ?order|made to|online|on hand|lager"
    r"|lieferbar|verfug|vorrat|voorr|leverbaar|beschik|dispon|en stock|em estoque|dostep|sklad|в наличии)"
)
_NOT_SOLD = re.compile(
    r"\b(?:hid|draft|archiv|delet|discont|privat|unpub|unlist|inact|inakt|disabl|deact|deakt|pending|trash|retire|off"
    r"|paus|not|nicht|niet|non|entwurf|gesperrt|versteck|verborg|concept|brouillon|masqu|desact|borrador|ocult|bozza"
    r"|disatt|nascost|rascunho|inativ|utkast|nieakt|ukryt)"
)


def _words(cell: Any) -> str:
    """ "https://schema.org/OutOfStock" is "out of stock"."""
    return " ".join(map(name_key, header_words(str(cell).rpartition("schema.org/")[2].replace("-", " ")).split()))


def is_in_stock(cell: Any) -> bool | None:
    """From a count, a yes or a no, or words. None for a blank, and for words that it does not know."""
    if (answer := read.yes_or_no(cell)) is not None or read.is_blank(cell):
        return answer
    if (count := amount_in(str(cell).strip("'<>+ "))) is not None:
        return count > 0
    if _SOLD_OUT.search(words := _words(cell)) or words.startswith("0 "):
        return False
    return True if _AVAILABLE.search(words) or words[:1].isdigit() else None


def stock_flags(cells: Sequence[Any]) -> list[bool]:
    """Stock that is not tracked is there. But in a column that only ticks some rows, the others are not."""
    texts = list(map(str, cells))
    answers = {text: is_in_stock(text) for text in set(texts)}
    filled = [text for text in answers if not read.is_blank(text)]
    is_ticked = bool(filled) and all(read.yes_or_no(text) and not read.is_quantity(text) for text in filled)
    return [not is_ticked if answers[text] is None else bool(answers[text]) for text in texts]


def unsold_values(cells: Sequence[Any], role: Role) -> set[str] | None:
    """The values of a status column that take a row off sale. None if it does not read as such a column."""
    answers = {value: read.yes_or_no(value.lstrip("'")) for value in set(map(str, cells)) if not read.is_blank(value)}
    unsold = {value for value, answer in answers.items() if answer == (role == Role.WITHDRAWN)}
    unsold |= {value for value in answers if _NOT_SOLD.search(_words(value)) or value.lstrip("'") == "-1"}
    return unsold if unsold or None not in answers.values() else None


def is_free(cell: Any) -> bool:
    return isinstance(cell, str) and len(cell) < 20 and name_key(cell) in _FREE


def without_from(cell: Any) -> Any:
    """ "From $16" is $16."""
    first, _, rest = str(cell).partition(" ")
    return rest if first.lower() in _FROM else cell


def amount_in(text: str) -> float | None:
    return read.numbers([text], next(iter(read.decimal_marks([text])), "."))[0][0]


def money_mark(table: Table, place: int, elsewhere: str | None) -> str:
    """The decimal mark of a column of prices in which no cell shows it. Money has no three decimals: "1.299 €"."""
    cells = [cell for cell in dict.fromkeys(map(str, table.cells(place))) if read.is_quantity(cell)]
    if elsewhere or not (dotted := [cell for cell in cells if "." in cell.strip("Rpskr. ")]):
        has_commas = any("," in cell for cell in cells)
        return "." if has_commas and not any("." in cell for cell in cells) else elsewhere or "."
    currency = read.numbers(cells, ".")[1]
    if currency not in ("USD", "GBP", "KWD") and (currency or len(dotted) < len(cells)):
        return ","
    raise DataError(
        f"{table.source}: in {table.columns[place]!r}, {dotted[0]!r} could have thousands or decimals. Write the "
        f"prices with two decimals, or with no mark."
    )


def is_current(start: str, end: str, is_day_first: bool | None) -> bool:
    """Whether a sale is on today. Where its dates could be read either way round, it must be on under both."""
    if not (start or end):
        return True
    for order in (True, False) if is_day_first is None else (is_day_first,):
        first, last = read.moments([start, end], order)
        if start and (first is pd.NaT or first.date() > date.today()):
            return False
        if end and (last is pd.NaT or last.date() < date.today()):
            return False
    return True
