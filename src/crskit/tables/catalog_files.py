"""A user's own catalogue, or its facts, from a table as they have it."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from ..catalog.catalog import STORES, Catalog, joined_passages
from ..catalog.pricing import SUMS, with_prices_settled
from ..catalog.schema import AS_ASKED, IN_STOCK, TEXT_COLUMN, Column, ColumnType, Role, flag
from ..catalog.site import whole_address
from ..catalog.text import column_key, name_key, plural, spoken_relation
from ..catalog.units import currency_of
from ..checkpoint.saving import PathLike
from ..errors import DataError
from . import cells as read
from .columns import add_column
from .domain_words import film_catalog, with_shop_words
from .grouping import as_products
from .identity import (
    ID_COLUMNS,
    ITEM_ID_COLUMNS,
    NOUNS,
    TITLE_COLUMNS,
    assign_identity,
    has_a_title,
    identify,
    known_id,
    required_name,
)
from .platforms.layout import Export, Source
from .platforms.recognising import read_export
from .selling import unsold_values
from .settling import Draft, Schema, declared_in, settle, settle_sums
from .site_files import read_site, with_site
from .table import FileOptions, NoHeaderError, Table, flattened, having, read_table

_USES = {Role.PARENT: "product that a variant is of", Role.WITHDRAWN: "status", Role.CODE: "codes to search by"}

logger = logging.getLogger(__name__)


def load_catalog(
    source: Any,
    noun: str | None = None,
    *,
    id_column: str | None = None,
    title_column: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    schema: Schema | None = None,
    hide: Iterable[str] = (),
    shop_url: str | None = None,
    currency: str | None = None,
    faq: Any = None,
    contact: str | None = None,
    synonyms: PathLike | None = None,
    changes: Catalog | None = None,
) -> Catalog:
    """A catalogue from a table with a title for each item, or from a shop's export. It logs what customers will see.

    Args:
        source: A path, a DataFrame, a `datasets.Dataset` or a list of dicts.
        noun: What replies call an item. It defaults to one in the id column's or the file's name, or else to "item".
        id_column, title_column: Those columns' names. By default they are worked out.
        sheet: Which sheet of a workbook, or file of a zip.
        encoding: The file's encoding. By default it is worked out.
        schema: A role or a type for any column, such as `{"Retail": "price USD"}`, or a JSON file of that.
        hide: Columns to leave out, beside those that look internal.
        shop_url: The shop's address, or a pattern for its products' such as "https://shop.example/p/{id}".
        currency: That of the prices, where the file has none.
        faq, contact: A table of `question` and `answer`; and where to ask whatever that does not answer.
        synonyms: A file with words that mean the same on each line, separated by commas.
        changes: The catalogue that this table adds to or updates. Its schema is kept, and titles that it
            already has may be left out.
    """
    declared, site = declared_in(schema, hide), read_site(shop_url, contact, faq, synonyms)
    file = _find_table(source, title_column, declared, changes, FileOptions(sheet, encoding))
    table, drafts, export = _drafts(flattened(file), declared, id_column, title_column, changes)
    _check_names(declared, file, drafts, changes)
    settle_sums(drafts, table.source, bool(changes and changes.price_column))
    identity = identify(table, drafts, changes, bool(export))
    rows = with_prices_settled(_with_stock(_typed(table, drafts, changes)))
    catalog = as_products(rows, table, identity, _are_sold(drafts), changes, bool(export))
    _join_passages(catalog, changes)
    # So that they are hidden in the checkpoint too, though this table does not have them.
    for key in declared.keys() - {key for draft in drafts for key in draft.keys}:
        if declared[key] == Role.PRIVATE:
            catalog.schema.setdefault(key, Column(key, key, Role.PRIVATE, why=AS_ASKED))
    if export and export.has("option1name", "parent", "configurablevariations"):
        catalog.listing = replace(catalog.listing, has_every_variant=True)
        if changes:
            _clear_absent_options(catalog, changes)
    catalog = with_site(_named(catalog, noun, table, drafts), site, currency, changes)
    _summarise(file, catalog, export)
    return with_shop_words(catalog)


def _find_table(
    source: Any, title_column: str | None, declared: Mapping[str, str], changes: Catalog | None, options: FileOptions
) -> Table:
    titles = [*TITLE_COLUMNS, *(key for key in declared if declared[key] == Role.TITLE)]
    if title_column:
        titles = [name_key(title_column)]
    elif changes:
        identifying = (c for c in changes.schema.values() if c.role in (Role.TITLE, Role.ID, Role.PARENT, Role.CODE))
        titles += [*ID_COLUMNS, *(name_key(column.header) for column in identifying if column.header)]

    def is_header(cells: Sequence[str]) -> bool:
        """A lone "Products" above the table is a caption, where a lone "title" is a header."""
        keys = list(filter(None, map(name_key, cells)))
        return bool(set(keys) & set(titles)) and (len(keys) > 1 or keys[0] in ("title", "name", "id", titles[0]))

    if title_column:
        return read_table(source, is_header, f"the column {title_column!r}", options)
    source = list(source) if isinstance(source, Iterator) else source
    expectation = 'a title column ("title" or "name"; --title-column names another)'
    try:
        return read_table(source, is_header, expectation, options)
    except NoHeaderError:
        return read_table(source, has_a_title, expectation, options)


def _drafts(
    file: Table, declared: Mapping[str, str], id_column: str | None, title_column: str | None, changes: Catalog | None
) -> tuple[Table, list[Draft], Export | None]:
    """The table with a row for each variant, and each of its columns with a role."""
    export, table, sources = read_export(file), file, {header: Source(None, (header,)) for header in file.columns}
    if export:
        chosen = {Role.PARENT: id_column, Role.TITLE: title_column}
        earlier = list(changes.schema.values()) if changes else []
        kept = [key for key in declared if declared[key] != Role.PRIVATE]
        kept += [name_key(column.header) for column in earlier if column.why and column.type != ColumnType.HIDDEN]
        for column in earlier:
            if column.role in chosen and column.why == AS_ASKED and export.has(name_key(column.header)):
                chosen[column.role] = chosen[column.role] or column.header
        table, sources = export.table(kept, {role: name for role, name in chosen.items() if name}), export.sources
    drafts = [Draft(header, sources[header].headers, table.cells(place)) for place, header in enumerate(table.columns)]
    for draft in drafts:
        role = sources[draft.header].role
        if role in (Role.PARENT, Role.ID, Role.TITLE, Role.STATUS):
            draft.role, draft.why = cast(Role, role), AS_ASKED if export and chosen.get(cast(Role, role)) else ""
        elif file.hidden.intersection(draft.headers) and not draft.keys & declared.keys():
            draft.make_private("hidden in the workbook")
        else:
            settle(draft, declared, changes, role)
        if export and draft.is_judged and draft.role in (*SUMS, Role.STOCK, Role.STATUS, Role.WITHDRAWN, Role.CURRENCY):
            # The platform's own columns settle these, whatever the shop's further fields are called.
            draft.make_private("another sum of money") if draft.role in SUMS else draft.take(Role.ATTRIBUTE)
    if not export:
        assign_identity(drafts, table.source, id_column, title_column, changes)
    has_variants = any(draft.role == Role.PARENT for draft in drafts)
    for draft in (draft for draft in drafts if draft.role == Role.OPTION and not (draft.name or draft.why)):
        # A product then lists its sizes, which it could not do with numbers.
        if has_variants and draft.sample and (export or not read.numbers(draft.texts, ".", draft.unit)[1]):
            draft.type = ColumnType.CATEGORY
    return table, drafts, export


def _check_names(declared: Mapping[str, str], file: Table, drafts: Sequence[Draft], changes: Catalog | None) -> None:
    known = {*map(name_key, file.columns), *(key for draft in drafts for key in draft.keys)}
    if changes:
        known.update(changes.hidden, *(column.keys for column in changes.schema.values()))
    if unknown := declared.keys() - known:
        raise DataError(f"{file.source} has no column called {min(unknown)!r}. It has {', '.join(file.columns)}.")


def _typed(table: Table, drafts: Sequence[Draft], changes: Catalog | None) -> Catalog:
    """An item for each row, under a stand-in for its id and its title."""
    numbers = list(map(str, range(len(table.rows))))
    rows = Catalog(numbers, numbers)
    marks = {mark for d in drafts if d.type == ColumnType.NUMBER for mark in read.decimal_marks(d.cells)}
    currencies = next((draft.cells for draft in drafts if draft.role == Role.CURRENCY), [])
    currencies = [currency_of(str(cell)) or str(cell) for cell in currencies]
    currency = next((name for name, _ in Counter(filter(None, currencies)).most_common(1)), "")
    for place, draft in enumerate(drafts):
        column = draft.column()
        is_misnamed = column.name == TEXT_COLUMN and column.type not in (ColumnType.TEXT, ColumnType.HIDDEN)
        if column.name in rows.schema or is_misnamed:
            column = replace(column, name=f"{column.name}_{place + 1}")
        is_in_words = column.role == Role.STOCK and any(len(text) > len("false") for text in draft.texts)
        if is_in_words and column.type == ColumnType.YES_NO and IN_STOCK not in rows.schema:
            column = replace(column, name=IN_STOCK)
        rows.schema[column.name] = column
        unit = (currency if column.role in SUMS and draft.why != AS_ASKED else "") or draft.unit
        add_column(rows, table, place, column, unit, next(iter(marks)) if len(marks) == 1 else None)
        if column.role in SUMS and column.name in rows.numbers and len(set(filter(None, currencies))) > 1:
            logger.warning("%s: prices that are not in %s were left blank.", table.source, currency)
            pairs = zip(rows.numbers[column.name], currencies, strict=True)
            rows.numbers[column.name] = [price if own in ("", currency) else None for price, own in pairs]
    return rows


def _with_stock(rows: Catalog) -> Catalog:
    """A yes or a no says what can be bought better than a count does. With several counts, any will do."""
    names = rows.having_role(Role.STOCK)
    if flags := [name for name in names if name in rows.flags]:
        answers = [bool(value) for value in rows.facts[IN_STOCK if IN_STOCK in flags else flags[0]]]
    elif counts := [rows.numbers[name] for name in names if name in rows.numbers]:
        answers = [any(count is None or count > 0 for count in some) for some in zip(*counts, strict=True)]
    else:
        return rows
    rows.numbers.pop(IN_STOCK, None)
    rows.facts[IN_STOCK] = [flag(IN_STOCK, answer) for answer in answers]
    rows.flags = list(dict.fromkeys([*rows.flags, IN_STOCK]))
    header = rows.schema[IN_STOCK].header if IN_STOCK in rows.schema else ""
    rows.schema[IN_STOCK] = Column(header, IN_STOCK, Role.STOCK, ColumnType.YES_NO)
    return rows


def _are_sold(drafts: Sequence[Draft]) -> list[bool]:
    is_sold = np.ones(len(drafts[0].cells), dtype=bool)
    for draft in (draft for draft in drafts if draft.role in (Role.STATUS, Role.WITHDRAWN)):
        unsold = unsold_values(draft.cells, draft.role) or set()
        is_sold &= [str(cell) not in unsold for cell in draft.cells]
    return is_sold.tolist()


def _join_passages(catalog: Catalog, changes: Catalog | None) -> None:
    """A lone column of prose is the description itself."""
    catalog.descriptions = joined_passages(catalog.passages.values())
    if len(catalog.passages) == 1 and not (changes and changes.passages):
        (name,), catalog.passages = catalog.passages, {}
        if column := catalog.schema.pop(name, None):
            catalog.schema[TEXT_COLUMN] = replace(column, name=TEXT_COLUMN)


def _clear_absent_options(catalog: Catalog, changes: Catalog) -> None:
    """An export names an option only on the products that have it."""
    for name in changes.having_role(Role.OPTION):
        if name not in catalog.schema:
            store = "facts" if name in changes.facts else "numbers"
            getattr(catalog, store)[name] = [STORES[store]] * len(catalog)
            catalog.schema[name] = replace(changes.schema[name], why="")


def _named(catalog: Catalog, noun: str | None, table: Table, drafts: Sequence[Draft]) -> Catalog:
    hints = [*(name_key(draft.header) for draft in drafts if draft.role == Role.ID), name_key(Path(table.source).name)]
    guessed = (word for hint in hints for word in NOUNS if hint.startswith((f"{word}s", f"{word}id", f"{word}csv")))
    noun = (noun or next(guessed, "item")).lower()
    if noun not in ("movie", "film"):
        return replace(catalog, noun=noun)
    films = film_catalog(catalog.ids, catalog.titles)
    return replace(catalog, noun=noun, titles=films.titles, terms=films.terms, synonyms=films.synonyms)


def _summarise(file: Table, catalog: Catalog, export: Export | None) -> None:
    variants = f", in {len(catalog.owners):,} variants" if len(catalog.owners) > len(catalog) else ""
    count = f"{len(catalog):,} items (called {plural(catalog.noun)}){variants}"
    lines = [f"{file.source}: read {count}, such as {catalog.titles[0]!r}.", "Customers will see:"]
    columns, values = [column for column in catalog.schema.values() if column.why != "empty"], catalog.columns()
    shown = [column for column in columns if column.name in values and column.role != Role.CODE]
    lines += [f"  {_described(column, catalog)}" for column in shown]
    for role in (role for role in Role if role != Role.PRIVATE):
        if headers := [c.header for c in columns if c.role == role and c.header and c not in shown]:
            lines.append(f"Read for the {_USES.get(role, spoken_relation(role))}: {', '.join(headers)}.")
    if private := [f"{c.header or 'a column'} ({c.why})" for c in columns if c.role == Role.PRIVATE]:
        lines.append(f"Left out: {', '.join(private)}. A schema that names a column keeps it.")
    links = (link for column in catalog.links.values() for link in column[:1])
    if any(link and not whole_address(link, catalog.site) for link in links):
        lines.append("Its links or pictures are paths, which are shown once --shop-url gives the shop's address.")
    if export:
        lines.append("Of the platform's own columns, only those that a shop shows are read.")
    logger.info("%s", "\n".join(lines))


def _described(column: Column, catalog: Catalog) -> str:
    example = next(filter(None, catalog.facts[column.name]), [])[:3] if column.type == ColumnType.CATEGORY else ()
    detail = catalog.units.get(column.name) or ", ".join(example)
    words = ", ".join(dict.fromkeys([spoken_relation(column.role), column.type]))
    words += f" ({detail:.60})" if detail else ""
    is_renamed = column.header and column_key(column.header) != column_key(column.name)
    return f"{spoken_relation(column.name)}: {words}" + (f", from {column.header!r}" if is_renamed else "")


def load_facts(source: Any, catalog: Catalog) -> Catalog:
    """The catalogue with the facts of an `item_id, relation, value` table in place of its own."""
    required = [ITEM_ID_COLUMNS, ("relation",), ("value",)]
    table = read_table(source, having(*required), "the columns item_id, relation and value")
    columns = [table.find(names) or 0 for names in required]
    triples = []
    spellings: dict[str, str] = {}
    for number, cells in table.rows:
        item_id, relation, value = (required_name(table, number, cells, column) for column in columns)
        relation = spellings.setdefault(name_key(relation), relation.lower())
        triples.append((known_id(catalog, item_id), relation, read.plain_text(value)))
    unknown = sum(item_id not in catalog.index for item_id, _, _ in triples)
    if unknown == len(triples):
        problem = f"no id here, such as {triples[0][0]!r}, is in the catalogue"
        raise table.error(table.rows[0][0], f"{problem}, whose ids look like {catalog.ids[0]!r}.")
    if unknown:
        logger.warning("%s: skipped %d facts about items that are not in the catalogue.", table.source, unknown)
    return catalog.with_triples(triples)
