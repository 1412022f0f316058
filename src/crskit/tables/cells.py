"""Reading a column's cells as numbers, dates, yes and no, addresses, lists or prose."""

import ast
import html
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

import openpyxl.utils.datetime
import pandas as pd
from bs4 import BeautifulSoup

from ..catalog.units import convert, currency_of
from .table import NO_VALUE

_CONTROL_CODES = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x1f\x7f]")
_TAG = re.compile(
    r"</?(?:p|br|div|span|ul|ol|li|b|i|u|a|em|strong|h[1-6]|table|t[dhr]|img|su[bp]|font|meta|script|style)\b[^>]*>",
    re.I,
)
_BREAK = re.compile(r"<(?=/?(?:p|br|div|li|ul|ol|h[1-6]|t[dhr])\b)", re.IGNORECASE)
_QUANTITY = re.compile(
    r"(?P<sign>[-−]?)(?P<before>[A-Z]{0,2}[$€£¥₹₩₺₽₱₫฿₪₴₦]|[A-Z]{2,3}|R[sp]\.?|kr\.?)?\s?(?P<minus>[-−]?)"
    r"(?P<digits>\d+(?:[.,]\d+)?|\d{1,3}(?:,\d\d)*(?:[.,'’\s]\d{3})+(?:[.,]\d+)?|[.,]\d+)(?P<power>[eE][-+]?\d{1,2})?(?:[.,]-)?"
    r"\s?(?P<after>[^\d\s.,|;/()+-][^\d,|;()]{0,11}(?:100 ?km)?)?"
)
_DECIMAL_COMMA = re.compile(r",\d{1,2}$|,\d{4,}$|^0?,|\d{4},|\..*,|\.\d{3}\.")
_DECIMAL_POINT = re.compile(r"\.\d{1,2}$|\.\d{4,}$|^0?\.|\d{4}\.|,.*\.|,\d{3},")
_DATE = re.compile(
    r"\d{4}[-/.]\d\d?(?:[-/.]\d\d?|$)|\d\d?[-/.]\d\d?[-/.]\d{2,4}\b"
    r"|(?:\d\d?[ -])?[A-Za-z]{3,9}\.?[ -](?:\d\d?,? )?\d{4}\b"
)
_DAY_AND_MONTH = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.]\d{2,4}\b")
# An address may hold commas and spaces, so it runs up to the next address, or to a separator after a file's name.
_ADDRESS = re.compile(r"https?://\S.*?(?=[\s,|;~'\"]+https?://|(?<=\.(?:jpg|png|gif))[\s,|;]|\s*\||['\"]*\]?$)", re.I)
_FEET = re.compile(r"(\d)\s?(?:['’′]|ft\.?)\s?(\d\d?(?:\.\d+)?)\s?(?:[\"”″]|''|in\.?)?")
_BARE_NUMBERS = re.compile(r"\d+(?:\.\d)?(?:(?:, ?| )\d+(?:\.\d)?)+")
_YES = "yes y true t 1 x ✓ ✔ ja oui si sí sim tak ano evet да wahr vrai waar verdadero vero instock available"
_NO = "no n false f 0 ✗ nein non nee nej nei não nie hayır нет falsch faux onwaar falso outofstock soldout unavailable"
_YES_OR_NO = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
_MIN_WORDS_OF_PROSE = 12


def is_blank(cell: Any) -> bool:
    return not cell or (isinstance(cell, str) and len(cell) < 20 and cell.lower() in NO_VALUE)


def plain_text(text: str) -> str:
    """Without markup, control codes or runs of spaces. Angle brackets that are no HTML stay."""
    if "<" in text and _TAG.search(text):
        text = BeautifulSoup(_BREAK.sub(" <", text), "html.parser").get_text()
    elif "&" in text:
        text = re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), text)
    return " ".join((text if text.isprintable() else _CONTROL_CODES.sub(" ", text)).split())


def run_together(text: str) -> str:
    return "".join(text.replace("_", "").replace("-", "").split())


def split_unescaped(text: str, separator: str) -> list[str]:
    return re.split(rf"(?<!\\){re.escape(separator)}", text)


def yes_or_no(cell: Any) -> bool | None:
    return _YES_OR_NO.get(run_together(str(cell).lower().removesuffix(".0")))


def address(cell: Any) -> str:
    """The first web address in a cell."""
    match = _ADDRESS.match(str(cell[0] if isinstance(cell, list) and cell else cell).lstrip("['\""))
    return match[0].rstrip(",; ").replace(" ", "%20") if match else ""


def link(cell: Any) -> str:
    """A web address, or else a path on the shop's own site."""
    path = str(cell[0] if isinstance(cell, list) and cell else cell).partition(",")[0].strip()
    return address(cell) or ("" if ":" in path or path.startswith("//") or not {"/", "."} & set(path) else path)


def _in_inches(cell: str) -> str:
    return f"{12 * int(feet[1]) + float(feet[2]):g} in" if (feet := _FEET.fullmatch(cell)) else cell


def are_lists_of_numbers(cells: Sequence[Any]) -> bool:
    """ "38,40" and "104,110,116" rise by small steps, as sizes do. "38,5" and "1,200" do not."""
    lists = [
        list(map(float, cell.replace(",", " ").split())) for cell in map(str, cells) if _BARE_NUMBERS.fullmatch(cell)
    ]
    return bool(lists) and all(low < high <= 2 * low for numbers in lists for low, high in pairwise(numbers))


def is_quantity(cell: Any) -> bool:
    match = _QUANTITY.fullmatch(_in_inches(cell)) if isinstance(cell, str) else None
    return bool(match and (not match["before"] or currency_of(match["before"])))


def decimal_marks(cells: Sequence[Any]) -> dict[str, str]:
    """For each mark that some cell shows to be the decimal one, such a cell. "1,234" shows neither."""
    marks: dict[str, str] = {}
    for cell in dict.fromkeys(cell for cell in cells if isinstance(cell, str)):
        if match := _QUANTITY.fullmatch(cell):
            for mark, sign in ((",", _DECIMAL_COMMA), (".", _DECIMAL_POINT)):
                if sign.search(match["digits"]):
                    marks[mark] = cell
    return marks


def numbers(cells: Sequence[Any], decimal_mark: str, unit: str = "") -> tuple[list[float | None], str]:
    """The values in one unit: `unit`, or else the commonest. None for a cell that cannot be put in it."""
    parsed = {cell: _quantity(cell, decimal_mark) for cell in set(cells) if is_quantity(cell)}
    units = Counter(parsed[cell][1] for cell in cells if cell in parsed and parsed[cell][1])
    unit = unit or max(units, key=units.__getitem__, default="")
    values = {
        cell: value if value is None or not own else convert(value, own, unit) for cell, (value, own) in parsed.items()
    }
    return [values.get(cell) for cell in cells], unit


def _quantity(cell: str, decimal_mark: str) -> tuple[float | None, str]:
    match = _QUANTITY.fullmatch(_in_inches(cell))
    assert match
    written = (match["before"] or match["after"] or "").strip()
    digits = re.sub(rf"[^\d{decimal_mark}]", "", match["digits"]).replace(",", ".")
    with suppress(ValueError):
        value = float(digits + (match["power"] or "")) * (-1 if match["sign"] or match["minus"] else 1)
        return value, currency_of(written) or written
    return None, ""


def is_date(cell: Any) -> bool:
    return isinstance(cell, str) and bool(_DATE.match(cell)) and not re.fullmatch(r"\d+\.\d+", cell)


def is_day_number(cell: Any) -> bool:
    """A spreadsheet counts days, and shows the count where a cell has lost its format."""
    return bool(re.fullmatch(r"[2-5]\d{4}(?:\.\d+)?", str(cell)))


def day_of_number(cell: str) -> str:
    return str(openpyxl.utils.datetime.from_excel(int(float(cell))).date())


def day_is_first(cells: Sequence[Any]) -> bool | None:
    """None where the dates could be either way round, as 01/02/2024."""
    pairs = [(int(m[1]), int(m[2]), m[0]) for cell in set(map(str, cells)) if (m := _DAY_AND_MONTH.match(cell))]
    if any(first > 12 or "." in text for first, _, text in pairs):
        return True
    return False if any(second > 12 for _, second, _ in pairs) or all(a == b for a, b, _ in pairs) else None


def moments(cells: Sequence[Any], is_day_first: bool) -> list[Any]:
    """Timestamps, and `pd.NaT` for what is none."""
    distinct = list(dict.fromkeys(map(str, cells)))
    parsed: dict[str, Any] = {}
    with warnings.catch_warnings(action="ignore"):
        for is_numeric in (True, False):
            texts = [text for text in distinct if is_date(text) and bool(_DAY_AND_MONTH.match(text)) == is_numeric]
            found = pd.to_datetime(
                texts, format="mixed", dayfirst=is_day_first and is_numeric, errors="coerce", utc=True
            )
            parsed |= dict(zip(texts, found, strict=True))
    return [parsed.get(str(cell), pd.NaT) for cell in cells]


def is_prose(cells: Sequence[Any]) -> bool:
    """By the typical cell, so that a few paragraphs among short values decide nothing."""
    texts = sorted((cell for cell in cells if cell and isinstance(cell, str)), key=len)
    middle = texts[len(texts) // 2] if texts else ""
    words = len(middle.split())
    if middle.endswith((".", "!", ">")) and words >= _MIN_WORDS_OF_PROSE / 2:
        return True
    return words >= _MIN_WORDS_OF_PROSE * (1 + middle.count("|") + middle.count(";")) and words > 4 * middle.count(",")


def value_lists(cells: Sequence[Any], is_a_list: bool) -> list[list[str]]:
    """Each cell's values. `is_a_list` where the column's name says so, which makes commas separators."""
    texts = [plain_text(cell) for cell in dict.fromkeys(c for c in cells if isinstance(c, str)) if cell[:1] != "["]
    separator = next((mark for mark in "|;" if any(mark in text for text in texts)), None)
    if not separator and are_lists_of_numbers(texts):
        cells = [
            "|".join(cell.replace(",", " ").split()) if _BARE_NUMBERS.fullmatch(str(cell)) else cell for cell in cells
        ]
        separator = "|"
    separator = separator or ("," if _commas_separate(texts, is_a_list) else None)

    def split(cell: Any) -> list[str]:
        if isinstance(cell, str) and cell[:1] + cell[-1:] == "[]":
            with suppress(ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
                cell = ast.literal_eval(cell)
        if isinstance(cell, str):
            cell = split_unescaped(plain_text(cell), separator) if separator else [cell]
        listed = [cell] if isinstance(cell, dict) else cell
        parts = (part.get("name", "") if isinstance(part, dict) else part for part in listed)
        texts = (plain_text(str(part).replace("\\,", ",")) for part in parts if part is not None)
        return list(dict.fromkeys(text for text in texts if not is_blank(text)))

    # Equal cells share one list, which is most of the memory of a large catalogue.
    shared = {cell: split(cell) for cell in {cell for cell in cells if isinstance(cell, str)}}
    return [shared[cell] if isinstance(cell, str) else split(cell) for cell in cells]


def _commas_separate(texts: Sequence[str], is_a_list: bool) -> bool:
    """ "Comedy, Drama" and "Ann Lee, Bo Chan" are lists. "Austen, Jane", "Acme, Inc." and "2,5" are not."""
    rows = [[part.strip() for part in text.split(",")] for text in texts]
    leading, later = {row[0] for row in rows}, [part for row in rows for part in row[1:]]
    are_endings = all(re.fullmatch(r"\d+\D*|(?i:inc|ltd|llc|co|jr|sr)\.?", part) for part in later)
    if not later or (are_endings and not is_a_list):
        return False
    full_names = sum(all(" " in part for part in row) for row in rows if len(row) > 1)
    are_people = 2 * full_names > sum(len(row) > 1 for row in rows)
    return is_a_list or are_people or 4 * sum(part in leading for part in later) >= len(later)
