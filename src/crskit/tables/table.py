"""Finding the table in a file as people save it, or in memory: its header, and its cells as trimmed text."""

import math
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from ..catalog.text import name_key
from ..errors import DataError
from .rows import (
    MAX_COLUMNS,
    QuoteError,
    Reading,
    Row,
    check_shape,
    from_records,
    read_bytes,
    read_file,
    reporting_damage,
)

_SPREADSHEET_ERRORS = ("#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")
_FULL_WIDTH = {code + 0xFEE0: code for code in b"0123456789.,()$%-/"}
_PLAIN_CHARACTERS = _FULL_WIDTH | str.maketrans("", "", "\u200b\ufeff")
NO_VALUE = frozenset(
    {"", "(no genres listed)", "n/a", "#n/a", "\\n", "null", "nan", "inf", "-", "–", "—", *_SPREADSHEET_ERRORS}
)
_MAX_ROWS_ABOVE_HEADER = 30
_ROWS_BETWEEN_CHECKS = 1024

# Whether a row is the header.
IsHeader = Callable[[Sequence[str]], bool]


class NoHeaderError(DataError):
    pass


@dataclass(frozen=True)
class FileOptions:
    """`sheet` picks among a workbook's sheets or a zip's members."""

    sheet: str | None = None
    encoding: str | None = None


@dataclass
class Unpacked:
    """A file that has already been read, out of a zip."""

    path: Path
    data: bytes


@dataclass
class Table:
    """Each row comes with its number in the source. A cell is a trimmed string, or a list or dict of such."""

    source: str
    columns: list[str]
    rows: list[Row]
    # The columns that a workbook hides.
    hidden: frozenset[str] = frozenset()

    def find(self, names: Sequence[str]) -> int | None:
        """The column with the first of these names that the table has."""
        keys = [name_key(column) for column in self.columns]
        return next((keys.index(name) for name in names if name in keys), None)

    def cells(self, column: int) -> list[Any]:
        return [cells[column] for _, cells in self.rows]

    def error(self, row: int, problem: str) -> DataError:
        return DataError(f"{self.source}, row {row}: {problem}")


def having(*required: Sequence[str]) -> IsHeader:
    """A header with one of each of these lists of names."""
    return lambda cells: all(set(map(name_key, cells)).intersection(names) for names in required)


def read_table(
    source: Any, is_header: IsHeader, expectation: str, options: FileOptions | None = None, holder: Any = list
) -> Table:
    """`source` is a path, a DataFrame, a `datasets.Dataset` or a list of dicts. `expectation` words `is_header`.

    The rows are appended to a new `holder`.
    """
    options = options or FileOptions()
    name, readings = _readings(source, options.encoding)
    tables: dict[str, Table] = {}
    parts = []
    with reporting_damage(name):
        for reading in readings:
            parts.append(reading.part)
            is_wanted = options.sheet is None or reading.part.casefold() == options.sheet.casefold()
            if is_wanted and reading.part not in tables and (header := _find_header(reading.rows, is_header)):
                if reading.fault:
                    raise DataError(reading.fault)
                tables[reading.part] = _table(name, *header, reading.rows, holder())
                tables[reading.part].hidden = frozenset(n for p, n in enumerate(header[1]) if p in reading.hidden)
    filled = {part: table for part, table in tables.items() if table.rows}
    if len(filled) > 1:
        raise DataError(f"{name} has a table in each of {', '.join(map(repr, filled))}. Choose one with --sheet.")
    if filled:
        return next(iter(filled.values()))
    if tables:
        raise DataError(f"{name} has a header but no rows.")
    if options.sheet is not None and options.sheet.casefold() not in map(str.casefold, parts):
        others = ", ".join(map(repr, dict.fromkeys(filter(None, parts)))) or "none"
        raise DataError(f"{name} has no visible sheet called {options.sheet!r}. It has {others}.")
    raise NoHeaderError(f"{name} has no header row with {expectation}. Add one, or rename the columns.")


def _readings(source: Any, encoding: str | None) -> tuple[str, Iterable[Reading]]:
    if isinstance(source, pd.DataFrame):
        frame = source.reset_index() if source.index.name and source.index.name not in source.columns else source
        return "the DataFrame", [Reading(from_records("the DataFrame", frame.to_dict("records")))]
    if isinstance(source, Iterable) and not isinstance(source, str | bytes | Mapping):
        return "the data", [Reading(from_records("the data", source))]
    if isinstance(source, Unpacked):
        return str(source.path), read_bytes(source.path, source.path.suffix, source.data)
    return str(source), read_file(Path(source), encoding)


def _find_header(rows: Iterator[Row], is_header: IsHeader) -> tuple[int, list[str]] | None:
    # Under the wrong separator, quotes further down need not make sense.
    with suppress(QuoteError):
        for number, row in islice(rows, _MAX_ROWS_ABOVE_HEADER):
            # A spreadsheet may save its empty columns, but it has no more than so many.
            row = row[: 20 * MAX_COLUMNS]
            cells = [str(_clean(cell)) for cell in row]
            if is_header(cells):
                return number, cells
    return None


def _table(source: str, header_row: int, columns: list[str], rows: Iterator[Row], kept: Any) -> Table:
    while not columns[-1]:
        columns.pop()
    table, width = Table(source, columns, kept), len(columns)
    check_shape(source, 1, width)
    keys = [key for column in columns if (key := name_key(column))]
    if len(set(keys)) < len(keys):
        raise table.error(header_row, f"two columns are called {max(keys, key=keys.count)!r}. Rename one.")
    for number, raw in rows:
        cells = [cell.strip() if type(cell) is str and cell.isascii() else _clean(cell) for cell in raw]
        if any(cells[width:]):
            raise table.error(
                number, f"there are more cells than the header's {width}. Quote any value that holds the separator."
            )
        cells = cells[:width] + [""] * (width - len(cells))
        if any(cells) and cells != columns:
            table.rows.append((number, cells))
            if len(table.rows) % _ROWS_BETWEEN_CHECKS == 0:
                check_shape(source, len(table.rows), width)
    return table


def _clean(cell: Any) -> Any:
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell).translate(_PLAIN_CHARACTERS).strip()
    if isinstance(cell, Mapping):
        return {key: _clean(value) for key, value in cell.items()}
    if isinstance(cell, Iterable) and not isinstance(cell, bytes):
        return [_clean(value) for value in cell]
    if cell is None or cell is pd.NA or cell is pd.NaT or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if isinstance(cell, datetime):
        return cell.date().isoformat() if cell.time() == time() else cell.isoformat()
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def flattened(table: Table) -> Table:
    """JSON's nested objects as columns of their own: `offers.price` is "price". A list of offers is a row for each."""
    place = 0
    while place < len(table.columns):
        cells = [cell[0] if isinstance(cell, list) and cell else cell for cell in table.cells(place)[:1000]]
        keys = dict.fromkeys(key for cell in cells if isinstance(cell, dict) for key in cell if not key.startswith("@"))
        if not keys or (len(keys) > 1 and "name" in keys and "price" not in keys):
            place += 1
            continue
        header, before, after = table.columns[place], table.columns[:place], table.columns[place + 1 :]
        known = set(map(name_key, [*before, *after]))
        is_offer = any(name_key(key) in ("price", "lowprice") for key in keys)
        names = [key if is_offer and name_key(key) not in known else f"{header}.{key}" for key in keys]
        rows = []
        for number, row in table.rows:
            listed = row[place] if isinstance(row[place], list) else [row[place]]
            parts = [part for part in listed if isinstance(part, dict)]
            values = [[part.get(key, "") for key in keys] for part in parts] or [[""] * len(keys)]
            joined = values if is_offer or not values[1:] else [list(map(list, zip(*values, strict=True)))]
            rows += [(number, [*row[:place], *some, *row[place + 1 :]]) for some in joined]
        table = replace(table, columns=[*before, *(names if is_offer or names[1:] else [header]), *after], rows=rows)
        check_shape(table.source, len(rows), len(table.columns))
    return table
