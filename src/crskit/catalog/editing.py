"""Copies of a catalogue with other values, or without some of its items or columns."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..errors import InputError
from .catalog import SINGLE_COLUMNS, STORES, Catalog, Variant, joined_passages
from .schema import AS_ASKED, TEXT_COLUMN, YEAR, Column, ColumnType, Role
from .text import name_key


def with_facts_from(catalog: Catalog, other: Catalog) -> Catalog:
    """A copy in which the items that `other` shares by id take its values, in every column that it has."""
    rows = [other.index.get(item_id) for item_id in catalog.ids]

    def merged(ours: list[Any] | None, theirs: list[Any] | None, blank: Any) -> list[Any]:
        ours = ours or [blank] * len(catalog)
        return [own if row is None or not theirs else theirs[row] for own, row in zip(ours, rows, strict=True)]

    columns: dict[str, Any] = {}
    for store, blank in STORES.items():
        ours, theirs = getattr(catalog, store), getattr(other, store)
        columns[store] = {name: merged(ours.get(name), theirs.get(name), blank) for name in ours | theirs}
    for name, blank in SINGLE_COLUMNS.items():
        ours, theirs = getattr(catalog, name), getattr(other, name)
        columns[name] = merged(ours, theirs, blank) if ours or theirs else None
    kept = {name: column for name, column in catalog.schema.items() if column.type != ColumnType.HIDDEN}
    return replace(
        catalog,
        **columns,
        synonyms=catalog.synonyms | other.synonyms,
        site=catalog.site | other.site,
        units=other.units | {name: unit for name, unit in catalog.units.items() if unit},
        flags=list(dict.fromkeys([*catalog.flags, *other.flags])),
        hidden=list(dict.fromkeys([*catalog.hidden, *other.hidden])),
        schema=catalog.schema | other.schema | kept,
        withheld=other.withheld | catalog.withheld,
    )


def with_items_emptied(catalog: Catalog, ids: Sequence[str]) -> Catalog:
    """A copy that never offers these items, and holds nothing of them but their ids and titles."""
    gone = list(dict.fromkeys(ids))
    blanks: dict[str, Any] = {
        store: {name: [blank] * len(gone) for name in getattr(catalog, store)} for store, blank in STORES.items()
    }
    blanks |= {name: [blank] * len(gone) for name, blank in SINGLE_COLUMNS.items() if getattr(catalog, name)}
    rest = with_facts_from(catalog, Catalog(gone, gone, **blanks))
    return replace(rest, removed=list(dict.fromkeys([*catalog.removed, *gone])))


def without_columns(catalog: Catalog, names: Collection[str], why: str = AS_ASKED) -> Catalog:
    """A copy in which these columns are private, and only their names are left. A year in a title stays there."""
    gone = {*names, *(catalog.passages if TEXT_COLUMN in names else ())}

    def kept(columns: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in columns.items() if name not in gone}

    stores: dict[str, Any] = {store: kept(getattr(catalog, store)) for store in (*STORES, "units")}
    descriptions = None if TEXT_COLUMN in gone else catalog.descriptions
    if descriptions and gone & catalog.passages.keys():
        descriptions = joined_passages(stores["passages"].values())
    headers = {name: catalog.schema[name].header if name in catalog.schema else name for name in sorted(gone)}
    private = {name: Column(header, name, Role.PRIVATE, why=why) for name, header in headers.items()}
    return replace(
        catalog,
        **stores,
        flags=[name for name in catalog.flags if name not in gone],
        years=None if YEAR in gone else catalog.years,
        descriptions=descriptions,
        variants=variants_with(catalog, kept),
        schema=catalog.schema | private,
    )


def variants_with(catalog: Catalog, changed: Callable[[dict[str, Any]], dict[str, Any]]) -> list[list[Variant]] | None:
    """With other values."""
    return catalog.variants and [
        [Variant(codes=variant["codes"], values=changed(variant["values"])) for variant in some]
        for some in catalog.variants
    ]


def hiding(catalog: Catalog, names: Iterable[str]) -> Catalog:
    """As `without_columns`, for names as a builder types them."""
    private = {key for column in catalog.schema.values() if column.type == ColumnType.HIDDEN for key in column.keys}
    found = {name: catalog.column_named(name) for name in names if name_key(name) not in {*private, *catalog.hidden}}
    if unknown := [name for name, column in found.items() if column is None]:
        raise InputError(
            f"There is no column {unknown[0]!r} to hide. The catalogue has {', '.join(catalog.columns())}."
        )
    gone = set(filter(None, found.values()))
    if catalog.price_column in gone:
        # These would give it away.
        gone.update(catalog.having_role(Role.FORMER_PRICE))
    return without_columns(catalog, gone) if gone else catalog
