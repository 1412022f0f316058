"""Each column's type, and its cells as values."""

import logging
import re
from collections.abc import Callable, Sequence
from functools import cache
from itertools import filterfalse
from typing import Any

import pandas as pd

from ..catalog.catalog import Catalog
from ..catalog.pricing import SUMS
from ..catalog.schema import PRICE_FROM, YEAR, Column, ColumnType, Role, flag
from ..catalog.text import header_words, name_key, singular
from ..catalog.units import currency_of, is_unit
from ..errors import DataError
from . import cells as read
from .selling import is_free, money_mark, stock_flags, without_from
from .table import Table

MAX_NAME_CHARACTERS = 500
_YEAR = re.compile(r"\byear\b|^vintage$|^(?:published|released|jahr|jahrgang|année|año|anno|jaar)$")
_DATE = re.compile(r"\bdate\b| (?:at|on)$|^(?:added|released|published|launched|expires)$")
_UNIT_IN_NAME = re.compile(r"(.+?)\s*[(\[](?:in )?([^)\]]+)[)\]]|(.+?)(?:[ _]in)?[ _]([^ _]+)")
_PICTURE_FILES = (".jpg", ".jpeg", ".png", ".webp", ".gif")
_MIN_SHARE_OF_ITS_TYPE = 0.8
_SAMPLED_CELLS = 2000

logger = logging.getLogger(__name__)


def column_name(header: str, kind: ColumnType) -> str:
    """What the catalogue calls it."""
    if kind == ColumnType.YEAR:
        return YEAR
    if kind == ColumnType.CATEGORY:
        *first, last = header_words(header).replace(".", " ").split()
        return " ".join([*first, singular(last)])
    words = header_words(split_unit(header)[0] if kind == ColumnType.NUMBER else header)
    return re.sub(r"\W+", "_", words.removeprefix("is ")).strip("_")


def filled_sample(cells: Sequence[Any]) -> list[Any]:
    step = len(cells) // (10 * _SAMPLED_CELLS) + 1
    filled = [cell for cell in cells[::step] if not read.is_blank(cell)] or list(filterfalse(read.is_blank, cells))
    return filled[:: len(filled) // _SAMPLED_CELLS + 1]


def mostly(test: Callable[[Any], object], sample: Sequence[Any]) -> bool:
    """In a short column, one odd cell is forgiven too."""
    count = sum(bool(test(cell)) for cell in sample)
    return count >= min(_MIN_SHARE_OF_ITS_TYPE * len(sample), max(len(sample) - 1, 2))


def infer_type(header: str, sample: Sequence[Any], role: Role) -> ColumnType:
    """From some filled cells, and what the column seems to be for."""
    words = header_words(header)
    answers, spellings = set(map(read.yes_or_no, sample)), {str(cell).lower() for cell in sample}
    is_only_ones = spellings <= {"1", "0", "1.0", "0.0", "f", "t"} and len(answers) == 1
    is_question = header.endswith("?") or words.startswith(("is ", "has ", "can ")) or name_key(header) == "onsale"
    if None not in answers and (not is_only_ones or is_question):
        return ColumnType.YES_NO
    is_a_link = read.link if role in (Role.LINK, Role.IMAGE) else read.address
    if mostly(is_a_link, sample) or mostly(lambda cell: str(cell).lower().endswith(_PICTURE_FILES), sample):
        return ColumnType.LINK
    if mostly(read.is_date, sample) or (_DATE.search(words) and mostly(read.is_day_number, sample)):
        return ColumnType.DATE
    if _YEAR.search(words) and 2 * sum(bool(_year(cell)) for cell in sample) > len(sample):
        return ColumnType.YEAR
    is_of_sizes = (role == Role.OPTION or singular(words) != words) and read.are_lists_of_numbers(sample)
    if mostly(read.is_quantity, sample) and not is_of_sizes and not mostly(_has_a_leading_zero, sample):
        units = {read.numbers([cell], ".")[1].lower() for cell in set(filter(read.is_quantity, sample))} - {""}
        # "2XL" and "3rd" are no quantities.
        if len(units) <= 1 or all(map(is_unit, units)) or len({unit.rstrip("s") for unit in units}) == 1:
            return ColumnType.NUMBER
    return ColumnType.TEXT if role == Role.TEXT or read.is_prose(sample) else ColumnType.CATEGORY


def _has_a_leading_zero(cell: Any) -> bool:
    return str(cell)[0] == "0" and str(cell)[1:2].isdigit()


def add_column(catalog: Catalog, table: Table, place: int, column: Column, unit: str, decimal_mark: str | None) -> None:
    """`decimal_mark` is the file's, where its other columns have shown it."""
    cells, name = table.cells(place), column.name
    match column.type:
        case ColumnType.TEXT:
            catalog.passages[name] = list(map(_passage, cells))
        case ColumnType.CODE:
            catalog.codes[name] = [_passage(cell)[:MAX_NAME_CHARACTERS] for cell in cells]
        case ColumnType.LINK:
            catalog.links[name] = list(map(read.link, cells))
        case ColumnType.YES_NO:
            answers = stock_flags(cells) if column.role == Role.STOCK else map(read.yes_or_no, cells)
            catalog.facts[name] = [flag(name, bool(answer)) for answer in answers]
            catalog.flags.append(name)
        case ColumnType.YEAR:
            catalog.years = catalog.years or _checked(table, place, list(map(_year, cells)), "a year of four digits")
        case ColumnType.DATE:
            _add_dates(catalog, table, place, name)
        case ColumnType.NUMBER:
            _add_numbers(catalog, table, place, column, unit, decimal_mark)
        case ColumnType.CATEGORY:
            _add_categories(catalog, table, place, column)


def _add_numbers(catalog: Catalog, table: Table, place: int, column: Column, unit: str, mark: str | None) -> None:
    cells, is_sum = [cell if isinstance(cell, str) else "" for cell in table.cells(place)], column.role in SUMS
    texts = list(map(cache(without_from), cells)) if is_sum else cells
    values, catalog.units[column.name] = read.numbers(texts, _decimal_mark(table, place, column, mark), unit)
    free = set(filter(is_free, set(cells))) if is_sum else set()
    values = [0.0 if cell in free else value for cell, value in zip(cells, values, strict=True)]
    values = _checked(table, place, values, f"a number like the rest {catalog.units[column.name]}".strip())
    if is_sum:
        # A price of 0 is one that nobody filled in. What is free says so.
        values = [v if cell in free or (v and v > 0) else None for cell, v in zip(cells, values, strict=True)]
    catalog.numbers[column.name] = values
    if column.role == Role.PRICE and texts != cells:
        catalog.codes[PRICE_FROM] = ["" if text == cell else "from" for text, cell in zip(texts, cells, strict=True)]
        catalog.schema[PRICE_FROM] = Column("", PRICE_FROM, Role.ATTRIBUTE, ColumnType.CODE)


def _passage(cell: Any) -> str:
    text = " ".join(map(str, cell)) if isinstance(cell, list) else str(cell)
    return "" if read.is_blank(text) else read.plain_text(text)


def _add_categories(catalog: Catalog, table: Table, place: int, column: Column) -> None:
    last_word = header_words(table.columns[place]).split()[-1]
    is_a_list = singular(last_word) != last_word and column.role not in (Role.PERSON, Role.MAKER)
    values_of = read.value_lists(table.cells(place), is_a_list)
    if any(len(value) > MAX_NAME_CHARACTERS for values in values_of for value in values):
        logger.warning("%s: long passages in %r were taken as description.", table.source, column.header)
        long = [" ".join(value for value in values if len(value) > MAX_NAME_CHARACTERS) for values in values_of]
        catalog.passages[f"{column.name} text"] = long
        values_of = [[value for value in values if len(value) <= MAX_NAME_CHARACTERS] for values in values_of]
    catalog.facts[column.name] = _path_steps(values_of) if column.role == Role.KIND else values_of


def _decimal_mark(table: Table, place: int, column: Column, elsewhere: str | None) -> str:
    marks = read.decimal_marks(table.cells(place))
    if len(marks) > 1:
        raise DataError(
            f"{table.source}: {table.columns[place]!r} has both {marks[',']!r} and {marks['.']!r}. Use one mark."
        )
    return next(iter(marks), None) or (money_mark(table, place, elsewhere) if column.role in SUMS else elsewhere or ".")


def split_unit(header: str) -> tuple[str, str]:
    """ "Weight (kg)" and "weight_kg" are a weight, in kg."""
    match = _UNIT_IN_NAME.fullmatch(header)
    if match and match[1]:
        return match[1], currency_of(match[2]) or match[2]
    if match and is_unit(match[4]) and not any(map(str.isdecimal, match[3])):
        return match[3], currency_of(match[4]) or match[4]
    return header, ""


def _year(cell: Any) -> int | None:
    match = re.search(r"(?<![\d-])([12])[,. ]?(\d{3})(?!\d)", str(cell))
    return int(match[1] + match[2]) if match else None


def _checked(table: Table, place: int, values: list[Any], expected: str) -> list[Any]:
    unread = (row for row, value in zip(table.rows, values, strict=True) if value is None)
    if odd := [(number, cells[place]) for number, cells in unread if not read.is_blank(cells[place])]:
        message = "%s: %d cells of %r are not %s, and were left blank. The first is %.40r, on row %d."
        logger.warning(message, table.source, len(odd), table.columns[place], expected, odd[0][1], odd[0][0])
    return values


def _add_dates(catalog: Catalog, table: Table, place: int, name: str) -> None:
    cells = [read.day_of_number(cell) if read.is_day_number(cell) else cell for cell in table.cells(place)]
    is_day_first = read.day_is_first(cells)
    days = [None if moment is pd.NaT else moment for moment in read.moments(cells, bool(is_day_first))]
    days = _checked(table, place, days, "a date")
    if name == "date" or any(stem in name for stem in ("releas", "publi", "launch")):
        catalog.years = catalog.years or [day and day.year for day in days]
    if is_day_first is None:
        message = "%s: %r may have the day or month first, so only years are kept. Use 2024-02-01."
        logger.warning(message, table.source, table.columns[place])
    else:
        catalog.dates[name] = [day.date().isoformat() if day else "" for day in days]


def _path_steps(values_of: list[list[str]]) -> list[list[str]]:
    """ "Shop > Men > Jackets" is both Men and Jackets. A root that every item has says nothing."""
    distinct = {value for values in values_of for value in values}
    separator = "/" if 2 * sum("/" in value for value in distinct) > len(distinct) else ">"
    if not any(separator in value for value in distinct):
        return values_of
    steps = {value: [step.strip() for step in value.split(separator) if step.strip()] for value in distinct}
    roots = {path[0] for path in steps.values() if path}
    skipped = int(len(roots) == 1 and len(distinct) > 1)
    return [list(dict.fromkeys(step for value in values for step in steps[value][skipped:])) for values in values_of]
