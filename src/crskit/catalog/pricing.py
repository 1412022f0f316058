"""What a customer pays, from a table's ordinary, sale and former prices."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from .catalog import Catalog
from .schema import ON_SALE, REGULAR_PRICE, Column, ColumnType, Role, flag

Sum = float | None
SUMS = (Role.PRICE, Role.SALE_PRICE, Role.FORMER_PRICE)


def _price_paid(usual: Sum, sale: Sum) -> Sum:
    """A sale price counts only if it is the lower."""
    return usual if sale is None or (usual is not None and sale >= usual) else sale


def with_prices_settled(catalog: Catalog) -> Catalog:
    """One column then holds what is paid. The ordinary price is kept, as a former one, only during a sale."""
    ordinary, sale, former = (next(iter(catalog.having_role(role)), "") for role in SUMS)
    if not (sale or former):
        return catalog
    schema, numbers, blank = dict(catalog.schema), dict(catalog.numbers), [None] * len(catalog)
    usual, reduced, was = (numbers.get(name, blank) for name in (ordinary, sale, former))
    if not (ordinary or sale):
        schema[former] = replace(schema[former], role=Role.PRICE)
        return replace(catalog, schema=schema)
    # Only in a table with no price of its own is a former price ever what is paid.
    paid = list(map(_price_paid, usual if ordinary else was, reduced))
    price, units = ordinary or "price", dict(catalog.units)
    units[price] = units.get(ordinary) or units.get(sale, "")
    if sale:
        del numbers[sale]
        units.pop(sale, None)
        schema[sale] = replace(schema[sale], type=ColumnType.HIDDEN)
    if not ordinary:
        schema[price] = Column("", price, Role.PRICE, ColumnType.NUMBER)
    elif sale:
        if price == REGULAR_PRICE:
            del numbers[price]
            schema["price"], units["price"], price = replace(schema.pop(price), name="price"), units[price], "price"
        numbers[REGULAR_PRICE] = list(map(_if_higher, usual, paid))
        schema[REGULAR_PRICE] = Column("", REGULAR_PRICE, Role.FORMER_PRICE, ColumnType.NUMBER)
        units[REGULAR_PRICE] = units[price]
    numbers[price] = paid
    settled = replace(catalog, numbers=numbers, units=units, schema=schema)
    if former:
        numbers[former] = list(map(_if_higher, was, paid))
    if ON_SALE not in schema or ON_SALE in catalog.flags:
        signs = [catalog.facts.get(ON_SALE, blank), *(numbers[name] for name in settled.having_role(Role.FORMER_PRICE))]
        settled.facts = catalog.facts | {ON_SALE: [flag(ON_SALE, any(some)) for some in zip(*signs, strict=True)]}
        settled.flags = list(dict.fromkeys([*catalog.flags, ON_SALE]))
        schema.setdefault(ON_SALE, Column("", ON_SALE, Role.ATTRIBUTE, ColumnType.YES_NO))
    return settled


def _if_higher(amount: Sum, paid: Sum) -> Sum:
    return amount if amount is not None and paid is not None and amount > paid else None


def repriced(old: Mapping[str, Any], new: Mapping[str, Any], merged: Catalog, change: Catalog) -> dict[str, Any]:
    """One row's prices after a `change` that may give only some of them. Both rows had theirs settled."""
    price, formers = merged.price_column, merged.having_role(Role.FORMER_PRICE)
    if not (price and formers):
        return {}
    has_ordinary = bool(merged.schema[price].header)
    usual_column = REGULAR_PRICE if has_ordinary else formers[0]
    usual_role = Role.PRICE if has_ordinary else Role.FORMER_PRICE
    given = {column.role for column in change.schema.values() if column.header}
    values = {name: new.get(name, old.get(name)) for name in (price, *formers)}
    if usual_column in formers and (Role.SALE_PRICE in given) != (usual_role in given):
        was_reduced = old.get(usual_column) is not None
        if Role.SALE_PRICE in given:
            usual, sale = old.get(usual_column) or old.get(price), new.get(price)
        else:
            usual, sale = new.get(price), old.get(price) if was_reduced else None
        values |= {price: _price_paid(usual, sale), usual_column: usual}
    values |= {name: _if_higher(values[name], values[price]) for name in formers}
    is_derived = ON_SALE in merged.flags and not merged.schema[ON_SALE].header
    return values | ({ON_SALE: flag(ON_SALE, any(values[name] for name in formers))} if is_derived else {})
