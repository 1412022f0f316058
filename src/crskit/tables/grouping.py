"""Joining the rows of one product: its variants, or the same row again for each of its categories."""

import logging
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

from ..catalog.catalog import Catalog, Listing, Variant
from ..catalog.schema import ON_SALE, Role
from ..catalog.text import spoken_relation
from ..catalog.variants import store
from ..errors import DataError
from .identity import Identity
from .table import Table

MAX_ITEMS = 1_000_000

logger = logging.getLogger(__name__)


def as_products(
    rows: Catalog, table: Table, identity: Identity, is_sold: Sequence[bool], known: Catalog | None, is_export: bool
) -> Catalog:
    """`rows` has an item for each of the table's. What is not sold is left out, and named in the listing."""
    groups: dict[str, list[int]] = {}
    for row, item_id in enumerate(identity.ids):
        groups.setdefault(item_id, []).append(row)
    withdrawn, kept = [], {}
    for item_id, group in groups.items():
        variants = [row for row in group if not identity.is_heading[row]] or group
        sold = [row for row in variants if is_sold[row]]
        is_off = any(identity.is_heading[row] and not is_sold[row] for row in group)
        # A table of changes may list only the variant that has gone.
        names_all = is_export or not known or item_id not in known.index or not identity.codes[variants[0]]
        withdrawn += [code for row in variants if not is_sold[row] for code in identity.codes[row]]
        withdrawn += [item_id] if is_off or (not sold and names_all) else []
        if sold and not is_off:
            kept[item_id] = sold
        elif known and item_id in known.index:
            kept[item_id] = variants
    if left_out := sum(not any(is_sold[row] for row in group) for group in groups.values()):
        logger.info("%s: left out %d items that are not on sale.", table.source, left_out)
    if not 0 < len(kept) <= MAX_ITEMS:
        raise DataError(f"{table.source} has {len(kept):,} published items; it may have from 1 to {MAX_ITEMS:,}.")
    catalog = rows.taking([group[0] for group in kept.values()], list(kept))
    catalog.titles = [_title(item_id, groups[item_id], identity, table, known, is_export) for item_id in kept]
    columns, row_columns = catalog.columns(), rows.columns()
    for item, (item_id, group) in enumerate(kept.items()):
        if groups[item_id][1:] or identity.codes[group[0]]:
            heading = next((row for row in groups[item_id] if identity.is_heading[row]), None)
            variants_of = [
                Variant(codes=identity.codes[row], values=_values(row_columns, row, heading, rows)) for row in group
            ]
            if not is_export:
                variants_of = _distinct(variants_of, group, rows, table, identity)
            store(catalog, columns, item, variants_of)
    catalog.listing = Listing(tuple(withdrawn))
    return catalog


def _values(columns: Mapping[str, list[Any]], row: int, heading: int | None, rows: Catalog) -> dict[str, Any]:
    """A variant has its product's value wherever it leaves a cell blank."""
    values = {name: column[row] for name, column in columns.items()}
    if heading is not None:
        for name, value in values.items():
            is_its_own = rows.role(name) in (Role.STOCK, Role.FORMER_PRICE) or name == ON_SALE
            if value in (None, "", []) and not is_its_own:
                values[name] = columns[name][heading]
    return values


def _distinct(
    variants: list[Variant], group: Sequence[int], rows: Catalog, table: Table, identity: Identity
) -> list[Variant]:
    """Rows with one id must differ in an option, and so be variants, or in nothing but their categories."""
    first: dict[str, tuple[int, Variant]] = {}
    for row, variant in zip(group, variants, strict=True):
        values = variant["values"]
        key = repr([variant["codes"], [values[name] for name in rows.having_role(Role.OPTION)]])
        earlier, same = first.setdefault(key, (row, variant))
        is_listed_again = any(values[name] != same["values"][name] for name in rows.having_role(Role.KIND))
        for name in (name for name, value in values.items() if value != same["values"][name]):
            if rows.role(name) == Role.KIND and name in rows.facts:
                same["values"][name] = list(dict.fromkeys([*same["values"][name], *values[name]]))
            elif rows.role(name) != Role.CODE and (rows.role(name) in (Role.PRICE, Role.STOCK) or not is_listed_again):
                raise _repeated(table, identity, row, earlier, spoken_relation(name))
        if identity.titles[row] != identity.titles[earlier]:
            raise _repeated(table, identity, row, earlier, "title")
    return [variant for _, variant in first.values()]


def _repeated(table: Table, identity: Identity, row: int, earlier: int, column: str) -> DataError:
    own = (identity.codes[row] or [identity.ids[row]])[0]
    problem = f"the id {own!r} is also on row {table.rows[earlier][0]}, with another {column}."
    return table.error(table.rows[row][0], f"{problem} Merge the rows, or change one id.")


def _title(
    item_id: str, group: Sequence[int], identity: Identity, table: Table, known: Catalog | None, is_export: bool
) -> str:
    """That of the product's own row, or else the words that its variants' begin with."""
    headings = [row for row in group if identity.is_heading[row]]
    titles = [identity.titles[row] for row in headings or group if identity.titles[row]]
    old = known.titles[known.index[item_id]] if known and item_id in known.index else ""
    is_of_variants = identity.codes[group[0]] and not is_export
    if old and (not titles or (is_of_variants and all(title.startswith(old) for title in titles))):
        return old
    if not titles:
        number = table.rows[group[0]][0]
        if known:
            raise table.error(number, f"the id {item_id!r} is new, so it needs a title.")
        raise table.error(number, "'title' must hold a value. Fill it in, or delete the row.")
    if len(set(titles)) == 1:
        return titles[0]
    shared = takewhile(lambda words: len(set(words)) == 1, zip(*map(str.split, titles), strict=False))
    return " ".join(words[0] for words in shared).rstrip(" -–,:/(") or titles[0]
