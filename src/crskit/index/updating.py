"""An index with other items or other facts. Only the texts that change are embedded again."""

import copy
import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import filterfalse

from rapidfuzz.fuzz import partial_ratio

from ..catalog.catalog import Catalog, Fact, Listing
from ..catalog.changes import aligned, changed_by
from ..catalog.editing import with_items_emptied
from ..catalog.schema import Role
from ..catalog.text import name_key
from ..catalog.titles import bare_title
from ..errors import InputError
from .index import Index
from .roles import settle_roles
from .tokens import ADDED

_MIN_TITLE_LIKENESS = 60
_NAMED = 5

logger = logging.getLogger(__name__)


def with_items(index: Index, change: Catalog, update: bool = False) -> Index:
    """Its items are added if their ids are new, or had been removed. To `update` is to change the known ones too."""
    old, change = index.catalog, _settled(change, index.catalog)
    offered, withdrawn = set(old.ids) - set(old.removed), set(change.listing.withdrawn)
    if not update:
        if not (fresh := [item_id for item_id in change.ids if item_id not in offered and item_id not in withdrawn]):
            raise InputError(
                "The model already knows every id in this catalogue. To change those items, pass --update."
            )
        return _changed(index, replace(change, listing=Listing()), fresh, [])
    return _changed(index, change, _to_take(old, change), sorted(withdrawn & offered))


def synced(index: Index, export: Catalog, force: bool = False) -> Index:
    """With the export's items and no others. Its columns are changed, and any that it lacks are kept."""
    old, export = index.catalog, _settled(export, index.catalog)
    export = replace(export, listing=replace(export.listing, has_every_variant=True))
    kept, removed = _to_take(old, export), set(old.removed)
    offered = [item_id for item_id in old.ids if item_id not in removed]
    gone = list(filterfalse(set(kept).__contains__, offered))
    if 2 * len(gone) > len(offered) and not force:
        raise InputError(
            f"That would remove {len(gone):,} of {len(offered):,} items, such as {old.titles[old.index[gone[0]]]!r}, "
            f"so nothing was changed. If it is the whole export, pass --force. For a part, use add-items --update."
        )
    return _changed(index, export, kept, gone)


def _settled(change: Catalog, known: Catalog) -> Catalog:
    change = copy.copy(change)
    # A program's own table has no roles yet, and takes those that its columns have here.
    change.schema = {
        n: replace(known.schema[n], why="") for n in change.columns() if n in known.columns()
    } | change.schema
    settle_roles(change)
    return aligned(change, known)


def _to_take(old: Catalog, change: Catalog) -> list[str]:
    """A removed item comes back only with most of its columns: an id and a price would make an empty one."""
    columns = old.columns().keys()
    is_whole = 2 * len(columns & change.columns().keys()) > len(columns) or not columns
    left = set() if is_whole else set(old.removed)
    if stay := [item_id for item_id in change.ids if item_id in left]:
        logger.warning(
            "These had been removed, and stay so, since this table has few of their columns: %s.", _some(stay)
        )
    left.update(change.listing.withdrawn)
    return [item_id for item_id in change.ids if item_id not in left]


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED:,} more" if names[_NAMED:] else "")


def _changed(index: Index, change: Catalog, ids: Sequence[str], gone: Sequence[str]) -> Index:
    old, merged = index.catalog, changed_by(index.catalog, change, ids)
    merged = with_items_emptied(merged, gone) if gone else merged
    _report(old, merged, ids, gone)
    # A model counts on each fact's place, so one that is now private leaves a gap.
    facts = [
        Fact(ADDED, f"[unused {place}]") if merged.role(fact.relation) == Role.PRIVATE else fact
        for place, fact in enumerate(index.vocabulary.facts)
    ]
    fresh = change.holders.keys() - {fact.key for fact in facts}
    facts += [fact for fact in merged.distinct_facts() if fact.key in fresh] if fresh else []
    vocabulary = replace(index.vocabulary, facts=facts, fact_sizes=[len(merged.items_with(f.key)) for f in facts])
    grown = replace(index, vocabulary=vocabulary, catalog=merged)
    if not index.search_vectors:
        # A checkpoint of format 1 has none, and gains them here.
        return grown.with_search_vectors()
    has_lost_columns = bool(old.columns().keys() - merged.columns().keys())
    items = range(len(merged)) if has_lost_columns else [merged.index[item_id] for item_id in ids]
    return with_vectors_renewed(grown, old, items)


def with_vectors_renewed(index: Index, old: Catalog, items: Iterable[int]) -> Index:
    """Of these items, the ones whose text is not what it was in the `old` catalogue are embedded again."""
    if not index.search_vectors:
        return index
    removed = {old.index[item_id] for item_id in old.removed}
    texts = ((item, index.catalog.text(item)) for item in items)
    changed = {item: text for item, text in texts if item >= len(old) or item in removed or text != old.text(item)}
    return replace(index, search_vectors=index.search_vectors.with_rows(list(changed), list(changed.values())))


def _report(old: Catalog, merged: Catalog, ids: Sequence[str], gone: Sequence[str]) -> None:
    offered = set(old.ids) - set(old.removed)

    def seen(catalog: Catalog, item: int) -> object:
        # A new yes/no column is no change to the items that are a no.
        fields = {name: value for name, value in catalog.fields(item).items() if value is not False}
        return catalog.titles[item], fields, catalog.variants[item] if catalog.variants else []

    added = [item_id for item_id in ids if item_id not in offered]
    changed = [i for i in ids if i in offered and seen(old, old.index[i]) != seen(merged, old.index[i])]
    for verb, some in (("Added", added), ("Changed", changed), ("Removed", gone)):
        titles = _some([merged.titles[merged.index[item_id]] for item_id in some])
        logger.info("%s %s%s.", verb, f"{len(some):,}", f": {titles}" if some else "")


def without_items(index: Index, ids: Iterable[str]) -> Index:
    old, gone = index.catalog, list(dict.fromkeys(map(str, ids)))
    if unknown := [item_id for item_id in gone if item_id not in old.index]:
        raise InputError(f"The model has no item with the id {unknown[0]!r}. Its ids look like {old.ids[0]!r}.")
    if not gone:
        raise InputError("Name at least one id to remove.")
    catalog = with_items_emptied(old, gone)
    logger.info("Removed %d items.", len(catalog.removed) - len(old.removed))
    return replace(index, catalog=catalog)


def with_facts(index: Index, attached: Catalog) -> Index:
    """The same items and vectors, with another table's columns."""
    known = index.catalog
    ignored = sum(item_id not in known.index for item_id in attached.ids)
    if ignored == len(attached):
        raise InputError(f"None of the catalogue's ids is known to the model, whose ids look like {known.ids[0]!r}.")
    _check_titles(known, attached)
    report = logger.warning if ignored else logger.info
    report("Attached facts to %d items; ignored %d that the model does not know.", len(attached) - ignored, ignored)
    ids = [item_id for item_id in attached.ids if item_id in known.index]
    informed = changed_by(known, _settled(attached, known), ids)
    return replace(index, catalog=replace(informed, titles=known.titles, removed=known.removed))


def _check_titles(known: Catalog, attached: Catalog) -> None:
    """Another table's ids may be the same numbers for other items, whose facts would then be told of ours."""
    for item_id, title in zip(attached.ids, attached.titles, strict=True):
        ours = known.titles[known.index[item_id]] if item_id in known.index else title
        if (
            ours != title
            and partial_ratio(*(name_key(bare_title(text)) for text in (ours, title))) < _MIN_TITLE_LIKENESS
        ):
            raise InputError(
                f"The id {item_id!r} is {ours!r} to the model, and {title!r} in the catalogue. Use the model's ids."
            )
