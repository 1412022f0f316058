"""A catalogue after another table's changes. Only what that table gives is changed."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..errors import InputError
from .catalog import Catalog, Variant, joined_passages
from .editing import hiding, variants_with, with_facts_from, without_columns
from .pricing import repriced
from .schema import AS_ASKED, IN_STOCK, Role, flag
from .text import spoken_relation
from .units import convert
from .variants import VARYING, Values, store, unfolded, with_variants_kept


def aligned(change: Catalog, known: Catalog) -> Catalog:
    """The table under the known catalogue's names and units, and without what is private there."""
    private = {key for column in known.schema.values() if column.role == Role.PRIVATE for key in column.keys}
    private.update(known.hidden)
    is_asked = {name: column.why == AS_ASKED for name, column in change.schema.items()}
    hidden = [n for n in change.columns() if change.schema[n].keys & private and not is_asked[n]]
    change = without_columns(change, hidden, "as before") if hidden else change
    ours, theirs = (next(iter(catalog.having_role(Role.PRICE)), "") for catalog in (known, change))
    if ours and theirs and ours != theirs and not is_asked[theirs]:
        change = _renamed(change, theirs, ours)
    for name in change.numbers:
        unit, given = known.units.get(name), change.units.get(name)
        if unit and given and unit != given:
            if convert(1, given, unit) is None:
                raise InputError(f"{name!r} is in {unit} in the model, and in {given} here.")
            change = _with_numbers(change, name, name, partial(convert, source=given, target=unit))
    return change


def _renamed(catalog: Catalog, old: str, new: str) -> Catalog:
    renamed = _with_numbers(catalog, old, new, float)
    renamed.units = {new if name == old else name: unit for name, unit in catalog.units.items()}
    renamed.schema = {name: column for name, column in catalog.schema.items() if name != old}
    renamed.schema[new] = replace(catalog.schema[old], name=new)
    return renamed


def _with_numbers(catalog: Catalog, old: str, new: str, changed: Callable[[float], float | None]) -> Catalog:
    def in_variant(values: Values) -> Values:
        moved = {new: None if values[old] is None else changed(values[old])} if old in values else {}
        return {name: value for name, value in values.items() if name != old} | moved

    numbers = {name: values for name, values in catalog.numbers.items() if name != old}
    numbers[new] = [None if value is None else changed(value) for value in catalog.numbers[old]]
    return replace(catalog, numbers=numbers, variants=variants_with(catalog, in_variant))


def changed_by(known: Catalog, change: Catalog, ids: Sequence[str]) -> Catalog:
    """The items with these `ids`, old or new, take their values from `change`, which has been `aligned`."""
    known = _without_overruled_columns(known, change)
    titles = dict(zip(known.ids, known.titles, strict=True)) | {i: change.titles[change.index[i]] for i in ids}
    taken = set(ids)
    removed = [item_id for item_id in known.removed if item_id not in taken]
    grown = replace(known.labels_only(), ids=list(titles), titles=list(titles.values()), removed=removed)
    before = with_facts_from(grown, known)
    if IN_STOCK in before.flags or IN_STOCK in change.flags:
        # Stock that nobody has told us of is there.
        untold = range(len(known) if IN_STOCK in before.flags else 0, len(before))
        before.facts[IN_STOCK] = before.facts.get(IN_STOCK, [])[: untold.start] + [flag(IN_STOCK, True)] * len(untold)
    if not ids:
        merged = replace(before, site=before.site | change.site)
    else:
        rows = change.taking([change.index[item_id] for item_id in ids], list(ids))
        merged = with_facts_from(before, replace(rows, variants=None))
        if rows.descriptions and not (rows.passages and known.passages):
            merged.passages = {}
        elif rows.passages:
            merged.descriptions = joined_passages(merged.passages.values())
        if merged.variants or rows.variants or merged.having_role(Role.FORMER_PRICE):
            _merge_rows(merged, before, rows)
    gone = set(change.listing.withdrawn)
    if not (gone and merged.variants):
        return merged
    codes = (codes for some in merged.variants for codes in [variant["codes"] for variant in some] or [[]])
    return with_variants_kept(merged, np.fromiter(map(gone.isdisjoint, codes), bool))


def _without_overruled_columns(known: Catalog, change: Catalog) -> Catalog:
    """What the builder now hides is deleted, and what they give another role or type is theirs to fill anew."""
    asked = [column for column in change.schema.values() if column.why == AS_ASKED]
    hidden = {key for column in asked if column.role == Role.PRIVATE for key in column.keys}
    gone = {name for name, column in known.schema.items() if column.keys & hidden and column.role != Role.PRIVATE}
    known = hiding(known, gone & known.columns().keys())
    for column in (column for column in asked if column.role != Role.PRIVATE):
        for name, old in list(known.schema.items()):
            if old.keys & column.keys and (name, old.type) != (column.name, column.type):
                known = without_columns(known, [name])
                del known.schema[name]
            elif column.role == old.role == Role.PRICE and name != column.name:
                known = without_columns(known, [name], "another sum of money")
        known = replace(
            known, schema=known.schema | {column.name: column}, hidden=[k for k in known.hidden if k not in column.keys]
        )
    return known


def _merge_rows(merged: Catalog, before: Catalog, change: Catalog) -> None:
    """Put right, variant by variant, the items that `merged` took whole from `change`."""
    columns, old_columns, new_columns = merged.columns(), before.columns(), change.columns()
    for row, item_id in enumerate(change.ids):
        item = merged.index[item_id]
        product = {name: column[item] for name, column in columns.items()}
        old, new = unfolded(before, old_columns, item), unfolded(change, new_columns, row)
        has_no_variants = not (before.variants and before.variants[item])
        pairs = [(old[0], variant) for variant in new] if has_no_variants else _paired(item_id, old, new, change)
        variants = []
        for was, now in pairs:
            values = {name: v for name, v in was["values"].items() if merged.role(name) in VARYING}
            if now:
                given = {name: v for name, v in now["values"].items() if merged.role(name) in VARYING}
                values |= given | repriced(was["values"], given, merged, change)
            codes = list(dict.fromkeys([*was["codes"], *(now["codes"] if now else ())]))
            variants.append(Variant(codes=codes, values=product | values))
        store(merged, columns, item, variants)


def _paired(
    item_id: str, old: list[Variant], new: list[Variant], change: Catalog
) -> list[tuple[Variant, Variant | None]]:
    """Each variant as it was, with what is now said of it. They are told by their codes, options or order."""
    options = change.having_role(Role.OPTION)

    def is_same(was: Variant, now: Variant) -> bool:
        if was["codes"] and now["codes"]:
            return not set(was["codes"]).isdisjoint(now["codes"])
        told = [name for name in options if now["values"][name]]
        return bool(told) and all(was["values"].get(name) == now["values"][name] for name in told)

    if change.listing.has_every_variant and (len(new) > 1 or new[0]["codes"] or len(old) == 1 or options):
        return [(next((was for was in old if is_same(was, now)), _as_new(old)), now) for now in new]
    if not any(now["codes"] or any(now["values"][name] for name in options) for now in new):
        if len(new) == len(old):
            return list(zip(old, new, strict=True))
        return [(was, _for_all(item_id, old, new, change)) for was in old]
    if len(old) == len(new) == 1 and not (old[0]["codes"] and new[0]["codes"]):
        return [(old[0], new[0])]
    fresh = [(_as_new(old), now) for now in new if not any(is_same(was, now) for was in old)]
    return [*((was, next((now for now in new if is_same(was, now)), None)) for was in old), *fresh]


def _as_new(siblings: Sequence[Variant]) -> Variant:
    """What a new variant has from its product: the values that the others share."""
    values = dict(siblings[0]["values"])
    for name, value in values.items():
        if any(sibling["values"][name] != value for sibling in siblings):
            blank = None if value is None or isinstance(value, float) else type(value)()
            values[name] = flag(name, True) if name == IN_STOCK else blank
    return Variant(codes=[], values=values)


def _for_all(item_id: str, old: Sequence[Variant], new: Sequence[Variant], change: Catalog) -> Variant:
    """A row for the product as a whole may set what its variants share, or sell them all out."""
    for name, value in new[0]["values"].items():
        differs = any(was["values"].get(name) != old[0]["values"].get(name) for was in old)
        if new[1:] or (differs and not (change.role(name) == Role.STOCK and not value)):
            raise InputError(
                f"{item_id!r} has {len(old)} variants, and this table does not say which has which "
                f"{spoken_relation(name) if differs else 'values'}. Give each a row, with its SKU or its options."
            )
    return new[0]
