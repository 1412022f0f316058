"""Shopify's product export, under its older headers or its newer ones."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from ...catalog.schema import URL, Role
from ...catalog.text import name_key
from ..cells import yes_or_no
from ..selling import amount_in
from .layout import ID, SKU, TITLE, Export, Record, listed, yes_or_no_cell

_COLUMNS = {
    ID: (Role.PARENT, "handle urlhandle"),
    TITLE: (Role.TITLE, "title"),
    SKU: (Role.ID, "variantsku sku"),
    "description": (Role.TEXT, "bodyhtml body description"),
    "brand": (Role.MAKER, "vendor"),
    "type": (Role.KIND, "type producttype"),
    "category": (Role.KIND, "productcategory"),
    "tags": (Role.KIND, "tags"),
    "gender": (Role.AUDIENCE, "googleshoppinggender"),
    "age group": (Role.AUDIENCE, "googleshoppingagegroup"),
    "condition": (Role.ATTRIBUTE, "googleshoppingcondition"),
    "price": (Role.PRICE, "variantprice price"),
    "former price": (Role.FORMER_PRICE, "variantcompareatprice compareatprice"),
    "weight (g)": (Role.ATTRIBUTE, "variantgrams weightvaluegrams"),
    "in stock": (Role.STOCK, "variantinventoryqty variantinventoryquantity inventoryquantity"),
    "image": (Role.IMAGE, "variantimage variantimageurl imagesrc productimageurl"),
    URL: (Role.LINK, "handle urlhandle"),
}
_OF_A_VARIANT = (SKU, "price", "former price", "weight (g)")
_TRACKER = ("variantinventorytracker", "inventorytracker")
# Other namespaces are those of apps, which keep their own data there.
_METAFIELD = re.compile(r"(?:(.+) \()?product\.metafields\.(?:shopify|custom)\.([^)]+)\)?")

logger = logging.getLogger(__name__)


def read_shopify(export: Export) -> None:
    export.declare(_COLUMNS)
    groups = defaultdict(list)
    for record in export.records:
        groups[export.cell(ID, record)].append(record)
    metafields = [match for header in export.file.columns if (match := _METAFIELD.fullmatch(header))]
    for handle, group in groups.items():
        first, *others = [record for record in group if record("title")] or group
        if others and others[0]("title") not in ("", first("title")):
            message = "%s, row %d: the handle %r is used again, so this joins that product."
            logger.warning(message, export.file.source, others[0].number, handle)
        product = export.cells(first) | {"tags": listed(first("tags")), URL: f"/products/{handle}"}
        product |= _metafields(export, first, metafields)
        is_published = yes_or_no(first("published", "publishedononlinestore")) is not False
        is_sold = is_published and first("status").lower() in ("", "active")
        # The other rows hold only a further picture.
        variants = [r for r in group if r("option1value") or any(export.cell(n, r) for n in (SKU, "price", "in stock"))]
        for variant in variants or [first]:
            cells = product | {name: export.cell(name, variant) for name in _OF_A_VARIANT}
            cells["weight (g)"] = cells["weight (g)"] if amount_in(export.cell("weight (g)", variant)) else ""
            cells["in stock"] = yes_or_no_cell(_can_be_bought(export, variant))
            cells["image"] = variant("variantimage", "variantimageurl") or first("imagesrc", "productimageurl")
            for number in "123":
                label, value = first(f"option{number}name"), variant(f"option{number}value")
                if label and value not in ("", "Default Title"):
                    cells[export.named_by_the_shop(label, Role.OPTION)] = value
            export.add(first, variant, cells, is_sold)


def _metafields(export: Export, product: Record, headers: Sequence[re.Match[str]]) -> dict[str, Any]:
    """Two of one name share a column."""
    values = defaultdict(list)
    for match in headers:
        name = export.named_by_the_shop(match[1] or match[2].replace("_", " "), None, match[0])
        values[name].append(product(name_key(match[0])))
    return {name: "; ".join(filter(None, some)) for name, some in values.items()}


def _can_be_bought(export: Export, variant: Record) -> bool:
    quantity = amount_in(export.cell("in stock", variant).lstrip("'"))
    is_tracked = bool(variant(*_TRACKER)) or not export.has(*_TRACKER)
    sells_on = variant("variantinventorypolicy", "continuesellingwhenoutofstock").lower() in ("continue", "true")
    return quantity is None or quantity > 0 or sells_on or not is_tracked
