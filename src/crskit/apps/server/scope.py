"""What an operator lets clients see. The rest is taken out of the catalogue, so no wording can reach it."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...assistant import Assistant
from ...catalog.catalog import Catalog
from ...catalog.editing import hiding, with_items_emptied
from ...catalog.schema import TEXT_COLUMN, URL, Role
from ...catalog.site import address_by_pattern
from ...catalog.text import plural
from ...catalog.variants import with_variants_kept
from ...catalog.where import where_mask
from ...index.updating import with_vectors_renewed


def scoped(assistant: Assistant, where: Mapping[str, Any], hide: Sequence[str]) -> Assistant:
    """`where` may test a column that is hidden."""
    if where == {} and not hide:
        return assistant
    whole = assistant.catalog
    permitted = where_mask(whole, where)
    is_allowed, catalog = whole.best_of_offers(permitted), hiding(with_variants_kept(whole, permitted), hide)
    index = replace(assistant.shown, catalog=catalog)
    # The vectors were made from the hidden words too, and a search for those would find them.
    if assistant.index.catalog.columns().keys() - catalog.columns().keys():
        index = with_vectors_renewed(index, whole, np.flatnonzero(is_allowed).tolist())
    if not is_allowed.all():
        # Under names that no client can guess, the others are as unknown as any id that never was.
        unknown, left_out = secrets.token_hex(), np.flatnonzero(~is_allowed).tolist()
        catalog = with_items_emptied(catalog, [whole.ids[item] for item in left_out])
        ids, titles = list(catalog.ids), list(catalog.titles)
        for item in left_out:
            ids[item] = titles[item] = f"{unknown}{item}"
        removed = [ids[whole.index[item_id]] for item_id in catalog.removed]
        index = replace(index, catalog=replace(catalog, ids=ids, titles=titles, removed=removed))
    return assistant.showing(index)


def describe_catalog(catalog: Catalog) -> dict[str, Any]:
    """`price`, `picture` and `link` name the columns that a card would show, where there are any."""
    types = {name: "yes/no" if name in catalog.flags else "category" for name in catalog.facts}
    types |= dict.fromkeys(catalog.number_columns, "number") | dict.fromkeys(catalog.dates, "date")
    types |= dict.fromkeys(catalog.links, "link") | ({TEXT_COLUMN: "text"} if catalog.descriptions else {})
    return {
        "noun": catalog.noun,
        "nouns": plural(catalog.noun),
        "items": len(catalog) - len(catalog.removed),
        "columns": {name: {"type": kind, "unit": catalog.units.get(name) or None} for name, kind in types.items()},
        "price": catalog.price_column,
        "picture": next(iter(catalog.having_role(Role.IMAGE)), None),
        "link": URL if address_by_pattern("", catalog.site) else next(iter(catalog.having_role(Role.LINK)), None),
    }
