"""Settling what each column is for, and whether it is private: by the judge, and by what its cells can be."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ..catalog.catalog import Catalog, Fact
from ..catalog.editing import without_columns
from ..catalog.pricing import SUMS, with_prices_settled
from ..catalog.schema import IN_STOCK, ON_SALE, TEXT_COLUMN, YEAR, Column, ColumnType, Role
from ..catalog.units import amount, currency_of
from .column_judge import chances_of_column

# Chosen on headers that the judge had not seen: a leak is worse than a column that has to be named in a schema.
PRIVATE_FROM = 0.2
# A checkpoint's columns were shown until now, so it takes more to withhold one.
_WITHHELD_FROM = 0.5
_CONTACT = re.compile(
    r"[\w.+-]+@[\w-]+\.[a-z]{2,}|^(?:\+\d[\d ()./-]{8,}|\(?0\d{1,4}[) /-]+\d{3}[\d -]{3,}|\(?\d{3}[) -]+\d{3}-\d{4})$"
)
_LONGEST_CONTACT = 100
PUBLIC_ROLES = {
    ColumnType.CATEGORY: (Role.ATTRIBUTE, Role.KIND, Role.MAKER, Role.PERSON, Role.AUDIENCE, Role.OPTION),
    ColumnType.NUMBER: (Role.ATTRIBUTE, Role.OPTION, Role.RATING, Role.POPULARITY),
    ColumnType.LINK: (Role.LINK, Role.IMAGE),
    ColumnType.TEXT: (Role.TEXT,),
    ColumnType.CODE: (Role.CODE,),
}

logger = logging.getLogger(__name__)


def has_contacts(cells: Sequence[str]) -> bool:
    """Whether many of these filled cells are e-mail addresses or phone numbers."""
    sample = cells[:: len(cells) // 200 + 1]
    return 4 * sum(len(cell) < _LONGEST_CONTACT and bool(_CONTACT.search(cell)) for cell in sample) > len(sample)


def likeliest_public_role(chances: Mapping[Role, float], kind: ColumnType) -> Role:
    return max(PUBLIC_ROLES.get(kind, [Role.ATTRIBUTE]), key=chances.__getitem__)


def settle_roles(catalog: Catalog, learned: Iterable[Fact] = ()) -> None:
    """Give a role to each column of a catalogue that a program made, and to the relations that a model `learned`."""
    unsettled = {
        name: kind
        for name, kind in _types(catalog).items()
        if name not in catalog.schema or catalog.schema[name].type == ColumnType.HIDDEN
    }
    judged = {name: chances_of_column(name, _cells(catalog, name)) for name in unsettled}
    roles = {name: likeliest_public_role(judged[name], kind) for name, kind in unsettled.items()}
    sums = {
        name: judged[name] for name in unsettled if name in catalog.numbers and _is_a_sum(catalog, name, judged[name])
    }
    if sums and not catalog.having_role(Role.PRICE):
        roles[max(sums, key=lambda name: sums[name][Role.PRICE] - sums[name][Role.PRIVATE])] = Role.PRICE
    schema = {
        name: Column(name, name, Role.STOCK if name == IN_STOCK else roles[name], unsettled[name]) for name in roles
    }
    values = defaultdict(list)
    for fact in (fact for fact in learned if fact.relation not in catalog.schema and fact.relation not in schema):
        values[fact.relation].append(fact.value)
    for name, cells in values.items():
        schema[name] = Column(name, name, likeliest_public_role(chances_of_column(name, cells), ColumnType.CATEGORY))
    catalog.schema = catalog.schema | schema


def with_private_withheld(catalog: Catalog) -> Catalog:
    """For a catalogue of format 1 or 2, which may hold what customers must not see, or the wrong price."""
    cells = {name: _cells(catalog, name) for name in (*catalog.facts, *catalog.numbers, *catalog.dates, *catalog.links)}
    judged = {name: chances_of_column(name, some) for name, some in cells.items() if name not in (IN_STOCK, ON_SALE)}
    private = {
        name for name, chances in judged.items() if chances[Role.PRIVATE] > _WITHHELD_FROM or has_contacts(cells[name])
    }
    sums = [name for name in catalog.numbers if _is_a_sum(catalog, name, judged[name])]
    kept: dict[Role, str] = {}
    for name in sorted(set(sums) - private, key=lambda name: (-max(judged[name][role] for role in SUMS), name)):
        role = max((*SUMS, Role.OTHER_MONEY), key=judged[name].__getitem__)
        kept.setdefault(Role.PRICE if len(sums) == 1 else role, name)
    if "cost" in catalog.numbers and not kept:
        # Format 2 left that column out unless a schema named it, and then took it for the price.
        kept[Role.PRICE] = "cost"
    kept.pop(Role.OTHER_MONEY, None)
    private = (private | set(sums)) - set(kept.values())
    if private:
        logger.warning(
            "These columns of an earlier checkpoint look internal, and are not served: %s.", ", ".join(sorted(private))
        )
        withheld = {name: dict(zip(catalog.ids, catalog.columns()[name], strict=True)) for name in sorted(private)}
        catalog = replace(without_columns(catalog, private, "looks internal"), withheld=withheld)
    catalog.schema |= {name: Column(name, name, role, ColumnType.NUMBER) for role, name in kept.items()}
    settle_roles(catalog)
    return with_prices_settled(catalog)


def _is_a_sum(catalog: Catalog, name: str, chances: Mapping[Role, float]) -> bool:
    return bool(currency_of(catalog.units.get(name, ""))) or sum(chances[role] for role in SUMS) > 0.5


def _types(catalog: Catalog) -> dict[str, ColumnType]:
    types = {name: ColumnType.YES_NO if name in catalog.flags else ColumnType.CATEGORY for name in catalog.facts}
    for kind, names in (
        (ColumnType.NUMBER, catalog.numbers),
        (ColumnType.DATE, catalog.dates),
        (ColumnType.LINK, catalog.links),
        (ColumnType.CODE, catalog.codes),
        (ColumnType.YEAR, [YEAR] if catalog.years else []),
        (ColumnType.TEXT, [*catalog.passages, TEXT_COLUMN] if catalog.descriptions else []),
    ):
        types |= dict.fromkeys(names, kind)
    return types


def _cells(catalog: Catalog, name: str) -> list[str]:
    """Some of a column's values, as a file would have had them."""
    column = catalog.columns()[name]
    values = column[:: len(column) // 1000 + 1]
    if name in catalog.flags:
        return ["yes" if value else "no" for value in values]
    if name in catalog.numbers:
        return [amount(value, catalog.units.get(name, "")) for value in values if value is not None]
    return [", ".join(value) if isinstance(value, list) else str(value) for value in values if value]
