"""WooCommerce's product export."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import filterfalse
from typing import Any

from ...catalog.schema import URL, Role
from ...catalog.text import name_key
from ..selling import is_current
from ..table import Table
from .layout import ID, OTHER_CODE, SKU, TITLE, Export, Record, listed, one_or_all, yes_or_no_cell

_COLUMNS = {
    ID: (Role.PARENT, "id sku"),
    TITLE: (Role.TITLE, "name"),
    SKU: (Role.ID, "sku"),
    "short description": (Role.TEXT, "shortdescription"),
    "long description": (Role.TEXT, "description"),
    "categories": (Role.KIND, "categories"),
    "tags": (Role.KIND, "tags"),
    "brands": (Role.MAKER, "brands"),
    "price": (Role.PRICE, "regularprice"),
    "sale price": (Role.SALE_PRICE, "saleprice"),
    "in stock": (Role.STOCK, "instock"),
    "image": (Role.IMAGE, "images"),
    URL: (Role.LINK, "externalurl id"),
}
_MEASURES = ("weight", "length", "width", "height")
_TYPES = frozenset({"simple", "variable", "variation", "grouped", "external"})
_VISIBILITIES = frozenset({"visible", "catalog", "search", "hidden"})
_VISIBILITY = ("visibilityincatalog", "visibilityincatalogue")


def is_translated_woocommerce(table: Table) -> bool:
    """WooCommerce translates its headers, and not its cells."""
    columns = [{str(cells[place]) for _, cells in table.rows[:200]} for place in range(len(table.columns))]
    has_types = any({cell.partition(",")[0] for cell in cells} <= _TYPES for cells in columns)
    return has_types and any(cells <= _VISIBILITIES for cells in columns)


def read_woocommerce(export: Export) -> None:
    measures = [header for header in export.file.columns if header.partition(" (")[0].lower() in _MEASURES]
    export.declare(_COLUMNS | {header: (Role.ATTRIBUTE, name_key(header)) for header in measures})
    numbers = [number for number in range(1, len(export.places)) if export.has(f"attribute{number}name")]
    by_name = {name: record for record in export.records for name in _names(record)}
    variations = defaultdict(list)
    for record in filter(_is_variation, export.records):
        variations[by_name.get(record("parent"))].append(record)
    for record in filterfalse(_is_variation, export.records):
        product = export.cells(record) | {name: listed(record(name)) for name in ("categories", "tags", "brands")}
        # WordPress sends this on to the product's own page, whose name the export lacks.
        product[URL] = record("externalurl") or (record("id") and f"/?p={record('id')}")
        for name in ("short description", "long description"):
            product[name] = export.cell(name, record).replace("\\n", " ")
        own = [(variation, _is_offered(export, variation)) for variation in variations[record]]
        grouped = [by_name[name] for name in listed(record("groupedproducts")) if name in by_name]
        members = [(member, True) for member in grouped if _is_published(member)]
        options = {v(f"attribute{n}name") for v, _ in own for n in numbers}
        product |= _attributes(export, record, numbers, options)
        is_an_empty_group = "grouped" in record("type") and not members
        is_sold = _is_published(record) and record(*_VISIBILITY) != "hidden" and not is_an_empty_group
        for variant, is_offered in own or members or [(record, True)]:
            cells = product | {name: export.cell(name, variant, record) for name in measures}
            is_on_sale = is_current(variant("datesalepricestarts"), variant("datesalepriceends"), None)
            cells |= {"price": variant("regularprice"), "sale price": variant("saleprice") if is_on_sale else ""}
            cells["in stock"] = yes_or_no_cell(variant("instock") != "0")
            cells[SKU] = "" if members else variant("sku")
            if own:
                cells |= {"image": variant("images") or record("images"), OTHER_CODE: variant("id")}
                cells |= _attributes(export, variant, numbers, options)
            export.add(record, variant, cells, is_sold and is_offered)


def _attributes(export: Export, record: Record, numbers: Sequence[int], options: Collection[str]) -> dict[str, Any]:
    """Those that the product's page shows. A variation leaves blank the ones in which it may have any value."""
    cells = {}
    for number in numbers:
        label, values = record(f"attribute{number}name"), listed(record(f"attribute{number}values"))
        if label and values and (label in options or record(f"attribute{number}visible") != "0"):
            role = Role.OPTION if label in options else Role.ATTRIBUTE
            cells[export.named_by_the_shop(label, role)] = one_or_all(values)
    return cells


def _names(record: Record) -> list[str]:
    """By which other rows refer to it."""
    return [name for name in (record("sku"), record("id") and f"id:{record('id')}") if name]


def _is_variation(record: Record) -> bool:
    return "variation" in record("type")


def _is_offered(export: Export, variation: Record) -> bool:
    """A variation with no price cannot be bought."""
    return _is_published(variation) and bool(variation("regularprice", "saleprice") or not export.has("regularprice"))


def _is_published(record: Record) -> bool:
    return record("published").lower() in ("", "1", "true", "yes")
