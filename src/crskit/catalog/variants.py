"""A product's variants: summed up as one item, and described as far as a shopper has chosen among them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from .catalog import Catalog, Variant
from .schema import IN_STOCK, PRICE_FROM, URL, YEAR, Role
from .site import address_by_pattern

# A row's values by column, as they are stored.
Values = dict[str, Any]
# Columns of other roles describe the product as a whole.
VARYING = frozenset(
    {Role.OPTION, Role.ATTRIBUTE, Role.AUDIENCE, Role.PRICE, Role.FORMER_PRICE, Role.STOCK, Role.IMAGE, Role.LINK}
)


def folded(rows: Sequence[Values], codes: Sequence[list[str]], catalog: Catalog) -> tuple[Values, list[Variant]]:
    """The product's values and its variants. It has all their facts, and the numbers of the cheapest in stock."""
    prices, product, differing = catalog.having_role(Role.PRICE), {}, []

    def cost(row: Values) -> tuple[bool, float]:
        price = row[prices[0]] if prices else None
        return not row.get(IN_STOCK, True), math.inf if price is None else price

    for name, value in min(rows, key=cost).items():
        if any(row[name] != value for row in rows):
            is_varying = catalog.role(name) in VARYING and name != YEAR
            differing += [name] * is_varying
            if name in catalog.facts:
                value = list(dict.fromkeys(one for row in rows for one in row[name]))
            elif not is_varying:
                value = next((row[name] for row in rows if row[name] not in (None, "")), value)
        product[name] = value
    variants = [
        Variant(codes=own, values={name: row[name] for name in differing}) for row, own in zip(rows, codes, strict=True)
    ]
    return product, variants if differing or any(codes) else []


def unfolded(catalog: Catalog, columns: Mapping[str, list[Any]], item: int) -> list[Variant]:
    """An item's variants, or itself as the only one, each with a value in every one of the catalogue's `columns`."""
    product = {name: column[item] for name, column in columns.items()}
    variants = (catalog.variants and catalog.variants[item]) or [Variant(codes=[], values={})]
    return [Variant(codes=variant["codes"], values=product | variant["values"]) for variant in variants]


def with_variants_kept(catalog: Catalog, is_kept: np.ndarray) -> Catalog:
    """Without the variants that a mask of its offers leaves out. An item that would have none is left as it is."""
    if not catalog.variants:
        return catalog
    narrowed = catalog.taking(range(len(catalog)), catalog.ids)
    columns, narrowed.removed = narrowed.columns(), catalog.removed
    for item in np.flatnonzero(catalog.best_of_offers(is_kept) & catalog.best_of_offers(~is_kept)).tolist():
        start, end = catalog.first_offers[item : item + 2]
        kept = compress(unfolded(catalog, columns, item), is_kept[start:end])
        store(narrowed, columns, item, list(kept))
    return narrowed


def store(catalog: Catalog, columns: Mapping[str, list[Any]], item: int, variants: Sequence[Variant]) -> None:
    """Fold these whole variants into one item of a catalogue that is being made."""
    product, kept = folded([v["values"] for v in variants], [v["codes"] for v in variants], catalog)
    for name, value in product.items():
        columns[name][item] = value
    if kept or catalog.variants:
        catalog.variants = catalog.variants or [[]] * len(catalog)
        catalog.variants[item] = kept


@dataclass(frozen=True)
class Choice:
    """Masks of a catalogue's offers: those that the application has `permitted`, and those `fitting` the shopper."""

    catalog: Catalog
    permitted: np.ndarray
    fitting: np.ndarray

    def rows(self, item: int) -> np.ndarray:
        """An item's offers that fit, or failing those any that are permitted. Of these, those in stock if any are."""
        rows = np.arange(*self.catalog.first_offers[item : item + 2])
        for mask in (self.permitted, self.fitting, self.catalog.offers.is_in_stock):
            rows = rows[mask[rows]] if mask[rows].any() else rows
        return rows

    @cached_property
    def is_in_stock(self) -> np.ndarray:
        """For each item, whether an offer that fits is."""
        return self.catalog.best_of_offers(self.permitted & self.fitting & self.catalog.offers.is_in_stock)

    def highest(self, values: np.ndarray) -> np.ndarray:
        """For each item, the highest of these values of its offers that fit, and that are in stock if any is."""
        catalog = self.catalog
        counts = self.permitted & self.fitting & (catalog.offers.is_in_stock | ~catalog.for_offers(self.is_in_stock))
        return catalog.best_of_offers(np.where(counts & ~np.isnan(values), values, -np.inf))

    def fields(self, item: int) -> dict[str, Any]:
        """Those of the cheapest such offer, with the others' options. `price_from` says that some cost more."""
        catalog, price = self.catalog, self.catalog.price_column
        rows = self.rows(item).tolist() if catalog.variants else [item]
        offers = sorted(map(catalog.offers.fields, rows), key=lambda offer: offer.get(price or "", math.inf))
        fields = offers[0]
        for name in (name for name in catalog.facts if name not in catalog.flags and offers[1:]):
            if values := list(dict.fromkeys(value for row in rows for value in catalog.offers.facts[name][row])):
                fields[name] = values
        if price in fields:
            fields.setdefault("price", fields[price])
            if any(offer.get(price, fields[price]) != fields[price] for offer in offers):
                fields[PRICE_FROM] = True
        if address := address_by_pattern(catalog.ids[item], catalog.site):
            fields[URL] = address
        if catalog.variants and catalog.variants[item] and len(rows) == 1:
            codes = catalog.variants[item][rows[0] - catalog.first_offers[item]]["codes"]
            fields |= {"sku": codes[0]} if codes else {}
        return fields
