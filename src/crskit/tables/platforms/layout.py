"""What every platform's reading shares: a row by its headers, and the plain table that is made."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ...catalog.schema import Role
from ...catalog.text import column_key, name_key
from ...errors import DataError
from ..cells import split_unescaped
from ..table import Table

ID, TITLE, SKU, OTHER_CODE, IS_SOLD = "id", "title", "sku", "variant id", "is sold"


class Record:
    """A row of the export, by the keys of its headers."""

    def __init__(self, number: int, cells: list[Any], places: Mapping[str, int]) -> None:
        self.number, self._cells, self._places = number, cells, places

    def __call__(self, *keys: str) -> str:
        """The first of these cells that is filled."""
        return next(filter(None, (str(self._cells[self._places[key]]) for key in keys if key in self._places)), "")


@dataclass(frozen=True)
class Source:
    """Where a column of the plain table came from. With no `role`, the shop made it up, and the judge decides."""

    role: Role | None
    headers: tuple[str, ...]


@dataclass
class Export:
    """A plain table in the making. A column is in it only if the file has one of the headers that it comes from."""

    file: Table
    sources: dict[str, Source] = field(default_factory=dict)
    rows: list[tuple[Record, Record, dict[str, Any]]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.places = {name_key(header): place for place, header in enumerate(self.file.columns)}
        self.records = [Record(number, cells, self.places) for number, cells in self.file.rows]
        self.sources[IS_SOLD], self.sources[OTHER_CODE] = Source(Role.STATUS, ()), Source(Role.ID, ())
        self._own = {ID, TITLE, SKU, IS_SOLD, OTHER_CODE, "instock", "regularprice", "year"}

    def has(self, *keys: str) -> bool:
        return any(key in self.places for key in keys)

    def declare(self, columns: Mapping[str, tuple[Role, str]]) -> None:
        """Each column's role, and the keys that it comes from, separated by spaces."""
        self._keys = {name: keys.split() for name, (_, keys) in columns.items()}
        self._own |= set(map(column_key, columns))
        for name, (role, _) in columns.items():
            if headers := tuple(self.file.columns[self.places[key]] for key in self._keys[name] if key in self.places):
                self.sources[name] = Source(role, headers)

    def cell(self, name: str, *records: Record) -> str:
        """A declared column's, from the first of these rows that has one."""
        return next(filter(None, (record(*self._keys[name]) for record in records)), "")

    def cells(self, *records: Record) -> dict[str, Any]:
        return {name: self.cell(name, *records) for name in self._keys if name in self.sources}

    def named_by_the_shop(self, label: str, role: Role | None, header: str = "") -> str:
        """The column for an option or a field of the shop's own. One called "Price" does not replace the price."""
        name = " ".join(label.lower().split())
        if column_key(name) in self._own:
            name = f"{name} option" if role == Role.OPTION else f"custom {name}"
        name = next((known for known in self.sources if column_key(known) == column_key(name)), name)
        known = self.sources.get(name)
        headers = tuple(dict.fromkeys([*(known.headers if known else ()), header or label]))
        self.sources[name] = Source(Role.OPTION if role == Role.OPTION else known.role if known else role, headers)
        return name

    def add(self, product: Record, variant: Record, cells: dict[str, Any], is_sold: bool) -> None:
        self.rows.append((product, variant, cells | {IS_SOLD: yes_or_no_cell(is_sold)}))

    def table(self, kept: Collection[str], chosen: Mapping[Role, str]) -> Table:
        """The columns with the `kept` keys are carried over too. The builder may have `chosen` the id or title."""
        for role, header in chosen.items():
            if not self.has(name_key(header)):
                raise DataError(f"{self.file.source} has no column called {header!r}.")
            name = TITLE if role == Role.TITLE else ID
            self.sources[name] = Source(role, (header,))
            for product, _, cells in self.rows:
                cells[name] = product(name_key(header))
        for key in sorted(self.places.keys() & set(kept)):
            header = self.file.columns[self.places[key]]
            if not any(header in source.headers for source in self.sources.values()):
                name = self.named_by_the_shop(header, None)
                for product, variant, cells in self.rows:
                    cells[name] = variant(key) or product(key)
        rows = [(variant.number, [cells.get(name, "") for name in self.sources]) for _, variant, cells in self.rows]
        return Table(self.file.source, list(self.sources), rows)


def listed(text: str) -> list[str]:
    """Values separated by commas, in which a comma of their own has a backslash before it."""
    return [part.strip().replace("\\,", ",") for part in split_unescaped(text, ",") if part.strip()]


def one_or_all(values: Iterable[str]) -> str | list[str]:
    """A lone value stays a plain cell, so that its column may turn out to hold numbers."""
    distinct = list(dict.fromkeys(filter(None, map(str.strip, values))))
    return distinct if distinct[1:] else "".join(distinct)


def yes_or_no_cell(is_yes: bool) -> str:
    return "yes" if is_yes else "no"
