"""Which product each row of a table is of, what that is called, and which of its variants the row is."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

from ..catalog.catalog import Catalog
from ..catalog.schema import AS_ASKED, ColumnType, Role
from ..catalog.text import name_key
from ..errors import DataError
from ..index.column_judge import role_chances
from . import cells as read
from .columns import MAX_NAME_CHARACTERS
from .platforms.layout import SKU
from .settling import Draft
from .table import Table

NOUNS = (
    *("movie", "film", "book", "game", "song", "album", "track", "show", "product", "recipe", "course", "article"),
    *("wine", "restaurant", "car"),
)

ITEM_ID_COLUMNS = ("itemid", *(f"{noun}id" for noun in NOUNS), "id", "sku", "isbn", "asin", "item")

ID_COLUMNS = (*ITEM_ID_COLUMNS[:-1], "productcode", "itemcode", "itemnumber", "articlenumber", "code", "ref", "handle")

# A bare "name" may be the brand's or the author's, so any other name for a title comes first.
TITLE_COLUMNS = (
    *("title", *(noun + suffix for suffix in ("title", "name") for noun in ("item", *NOUNS)), "displayname", "name"),
    *("titel", "titre", "nom", "nombre", "bezeichnung", "modelname", "model", *NOUNS, "item"),
)

_MAKERS = ("make", "brand", "manufacturer")

_PARENT_COLUMNS = ("itemgroupid", "parentid", "parentsku")
_SURE = 0.5
_MIN_ROWS_TO_TELL = 20

logger = logging.getLogger(__name__)


@dataclass
class Identity:
    """For each row, its product's id and title, and its own `codes`. A product's own row `is_heading` its variants."""

    ids: list[str]
    titles: list[str]
    codes: list[list[str]]
    is_heading: list[bool]


def known_id(catalog: Catalog, item_id: str) -> str:
    """A column of ids with a gap in it gets saved as 1.0, 2.0 and so on."""
    whole, _, decimals = item_id.partition(".")
    return whole if item_id not in catalog.index and whole.isdecimal() and set(decimals) == {"0"} else item_id


def required_name(table: Table, number: int, cells: Sequence[Any], column: int) -> str:
    cell = cells[column]
    if not cell or not isinstance(cell, str) or len(cell) > MAX_NAME_CHARACTERS:
        problem = f"{table.columns[column]!r} must hold one value of 1 to {MAX_NAME_CHARACTERS} characters."
        raise table.error(number, f"{problem} Fill it in, or delete the row.")
    return cell


def has_a_title(cells: Sequence[str]) -> bool:
    """Whether a row reads like a header with a title's, in a language of which we list no names."""
    filled = list(filter(None, cells))
    if len(filled) < 2 or any(read.is_quantity(cell) or len(cell) > 100 for cell in filled):
        return False
    return any(chances[Role.TITLE] > _SURE for chances in role_chances([(cell, []) for cell in filled]))


def assign_identity(
    drafts: Sequence[Draft], source: str, id_column: str | None, title_column: str | None, known: Catalog | None
) -> None:
    """Give one column each of the roles title, id and parent: by its name, as before, or by the judge."""

    def named(*keys: str) -> Draft | None:
        return next((d for key in keys for d in drafts if name_key(d.header) == key and d.role not in taken), None)

    def pick(role: Role, given: str | None, usual: Sequence[str], fits: Callable[[Draft], bool]) -> Draft | None:
        if given and not named(name_key(given)):
            raise DataError(f"{source} has no column called {given!r}.")
        asked = next((d for d in drafts if d.role == role and d.why == AS_ASKED), None)
        columns = known.schema.values() if known else ()
        earlier = [name_key(c.header) for c in columns if c.role == role and c.type == ColumnType.HIDDEN]
        free = [d for d in drafts if d.is_judged and d.role not in taken and d.sample]
        judged = (d for d in sorted(free, key=lambda d: -d.chances[role]) if d.chances[role] > _SURE / 2 and fits(d))
        chosen = named(name_key(given)) if given else asked or named(*earlier, *usual) or next(judged, None)
        if chosen:
            chosen.role, chosen.type, chosen.is_judged, chosen.why = role, ColumnType.HIDDEN, False, ""
        return chosen

    def keeps_titles_apart(draft: Draft) -> bool:
        """Rows with one id are of one product, so their titles begin alike."""
        pairs = {
            (str(cell), str(name).partition(" ")[0]) for cell, name in zip(draft.cells, titles, strict=True) if cell
        }
        return len(pairs) == len({cell for cell, _ in pairs})

    taken: tuple[Role, ...] = ()
    title = pick(Role.TITLE, title_column, TITLE_COLUMNS, lambda d: not known and d.role == Role.TITLE)
    titles, taken = title.cells if title else [""] * len(drafts[0].cells), (Role.TITLE,)
    own = pick(Role.ID, id_column, ID_COLUMNS, lambda d: d.role == Role.CODE and all(d.cells) and keeps_titles_apart(d))
    taken = (Role.TITLE, Role.ID)
    for draft in (d for d in drafts if d.is_judged and d.type == ColumnType.CATEGORY and d.role == Role.ATTRIBUTE):
        within = {str(cell) for cell, name in zip(draft.cells, titles, strict=True) if cell and str(cell) in str(name)}
        if 2 * len(within) > len(titles) > _MIN_ROWS_TO_TELL:
            # It is another form of the title, and no fact.
            draft.take(Role.TITLE)
    if own:
        pick(Role.PARENT, None, _PARENT_COLUMNS, lambda d: d.chances[Role.PARENT] > _SURE and keeps_titles_apart(d))


def identify(table: Table, drafts: Sequence[Draft], known: Catalog | None, is_export: bool) -> Identity:
    def places(role: Role) -> list[int]:
        return [n for n, draft in enumerate(drafts) if draft.role == role and draft.type == ColumnType.HIDDEN]

    titles = _titles(table, drafts, next(iter(places(Role.TITLE)), None))
    if is_export:
        ids = [required_name(table, number, cells, places(Role.PARENT)[0]) for number, cells in table.rows]
        coded = sorted(places(Role.ID), key=lambda place: drafts[place].header != SKU)
        codes = [[cells[place] for place in coded if cells[place]] for _, cells in table.rows]
        return Identity(ids, titles, codes, [False] * len(ids))
    if places(Role.ID):
        own = [required_name(table, number, cells, places(Role.ID)[0]) for number, cells in table.rows]
        parents = table.cells(places(Role.PARENT)[0]) if places(Role.PARENT) else []
        return _by_ids(own, parents, titles, known)
    logger.warning("%s has no id column, so items are numbered by row. --id-column names one.", table.source)
    return Identity(_numbered(table, titles, known), titles, [[]] * len(titles), [False] * len(titles))


def _titles(table: Table, drafts: Sequence[Draft], place: int | None) -> list[str]:
    """Blank where the row has none. A car's is its make and its model."""
    if place is None:
        return [""] * len(table.rows)
    maker = table.find(_MAKERS) if name_key(drafts[place].header).startswith("model") else None
    titles = []
    for number, cells in table.rows:
        name = cells[place] and required_name(table, number, cells, place)
        prefix = "" if maker is None or not name else str(cells[maker])
        titles.append(read.plain_text(name if name.startswith(prefix) else f"{prefix} {name}") or name)
    return titles


def _by_ids(own: list[str], parents: Sequence[Any], titles: list[str], known: Catalog | None) -> Identity:
    # Some systems write 0 for no parent.
    groups = ["" if read.is_blank(cell) or cell in ("0", "0.0") else str(cell) for cell in parents] or [""] * len(own)
    headings = {group for group, row_id in zip(groups, own, strict=True) if group and group != row_id}
    identity = Identity([], titles, [], [row_id in headings for row_id in own])
    owners = (
        _owners_by_code(known) if known and not all(known_id(known, row_id) in known.index for row_id in own) else {}
    )
    for row_id, group in zip(own, groups, strict=True):
        item_id = known_id(known, group or row_id) if known else group or row_id
        if known and item_id not in known.index and row_id in owners:
            item_id, is_variant = owners[row_id]
        else:
            is_variant = bool(group) and row_id not in headings
        identity.ids.append(item_id)
        identity.codes.append([row_id] if is_variant else [])
    return identity


def _owners_by_code(known: Catalog) -> dict[str, tuple[str, bool]]:
    """The id of the product that has each SKU or barcode, and whether that is a variant's."""
    columns = [known.codes[name] for name in known.having_role(Role.CODE)]
    counts = Counter(code for column in columns for code in column)
    owners = {
        code: (i, False) for column in columns for code, i in zip(column, known.ids, strict=True) if counts[code] == 1
    }
    for item_id, variants in zip(known.ids, known.variants or (), strict=False):
        owners |= {code: (item_id, True) for variant in variants for code in variant["codes"]}
    return owners


def _numbered(table: Table, titles: Sequence[str], known: Catalog | None) -> list[str]:
    """In an update, a row has the number of the item with its title, so that a row more or less shifts nothing."""
    if not known:
        return [str(number) for number in range(1, len(titles) + 1)]
    had_ids = not all(map(str.isdecimal, known.ids)) or any(c.role == Role.ID for c in known.schema.values())
    if had_ids or not all(titles):
        raise DataError(f"{table.source} has no column called 'id'. --id-column names the ids.")
    by_title, fresh = defaultdict(list), count(max(map(int, known.ids)) + 1)
    for item_id, title in zip(reversed(known.ids), reversed(known.titles), strict=True):
        by_title[title].append(item_id)
    return [by_title[title].pop() if by_title[title] else str(next(fresh)) for title in titles]
