"""The items that can be recommended, and their facts."""

import re
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache, cached_property
from typing import Any, Self, TypedDict

import numpy as np

from ..errors import DataError, InputError
from .hints import Hint
from .schema import IN_STOCK, ON_SALE, PRICE_FROM, TEXT_COLUMN, YEAR, Column, ColumnType, Role
from .site import Site, whole_address
from .text import column_key, name_key

TITLE_YEAR = re.compile(r"\s*\((1[0-9]{3}|20[0-9]{2})\)$")
_VALUES_IN_TEXT = 3
PASSING_FLAGS = (IN_STOCK, ON_SALE)
# The fields that hold columns by name, each with its blank value; and those that are one column.
STORES: dict[str, Any] = {"facts": [], "numbers": None, "dates": "", "links": "", "codes": "", "passages": ""}
SINGLE_COLUMNS: dict[str, Any] = {"descriptions": "", "years": None, "variants": []}


@dataclass(frozen=True)
class Fact:
    """A person, genre or other value. One person is one fact, whatever their roles; `relation` is the commonest."""

    relation: str
    value: str

    @cached_property
    def key(self) -> str:
        return name_key(self.value)


class Variant(TypedDict):
    """Its SKU and any other `codes`, and its `values` in the columns in which its product's variants differ."""

    codes: list[str]
    values: dict[str, Any]


@dataclass(frozen=True)
class Listing:
    """Args:
    withdrawn: The ids of the products, and the codes of the variants, that the file marks as no longer sold.
    has_every_variant: It names all of a product's variants, so any other has gone.
    """

    withdrawn: tuple[str, ...] = ()
    has_every_variant: bool = False


@dataclass(repr=False)
class Catalog:
    """Items with ids and titles, and optionally facts, descriptions and years.

    Args:
        ids, titles: One string for each item.
        facts: For each relation, every item's values, in the order of `ids`.
        descriptions: Each item's text, for search.
        years: Where absent, they are read from titles such as "Alien (1979)".
        noun: What replies call an item.
        terms: Further words of this domain that replies may use, such as "watch".
        synonyms: Other names for fact values, such as `{"scary": "horror"}`.
        numbers, units: For each column of numbers, every item's value or None; and its unit or currency, if known.
        flags: The relations that are yes or no. An item that is a yes holds the relation's own name as its value.
        dates, links: For each such column, every item's ISO date or web address, or "".
        removed: The ids of items that are no longer offered. They keep their places, since a model counts on those.
        hidden: The keys of the headers that the user asked to leave out, so that an update leaves them out too.
        codes: Columns that are searched and are no facts, such as barcodes and second titles.
        passages: Where `descriptions` is made of several columns, each of them.
        variants: Every item's variants, if any has some. An item's own columns then sum them up.
        schema: By name, what each column is for. Indexing settles whatever it leaves out.
        withheld: The private columns of a migrated checkpoint, by name and id. They are kept, and never served.
        site: The shop's address, answers and synonyms.
        hints: Those of the items that have any, by id.
        listing: What the file that it was read from says beyond its rows. It is not saved.
    """

    ids: list[str]
    titles: list[str]
    facts: dict[str, list[list[str]]] = field(default_factory=dict)
    descriptions: list[str] | None = None
    years: list[int | None] | None = None
    noun: str = "item"
    terms: list[str] = field(default_factory=list)
    synonyms: dict[str, str] = field(default_factory=dict)
    numbers: dict[str, list[float | None]] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    flags: list[str] = field(default_factory=list)
    dates: dict[str, list[str]] = field(default_factory=dict)
    links: dict[str, list[str]] = field(default_factory=dict)
    removed: list[str] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)
    codes: dict[str, list[str]] = field(default_factory=dict)
    passages: dict[str, list[str]] = field(default_factory=dict)
    variants: list[list[Variant]] | None = None
    schema: dict[str, Column] = field(default_factory=dict, compare=False)
    withheld: dict[str, dict[str, Any]] = field(default_factory=dict)
    site: Site = field(default_factory=Site)
    hints: dict[str, Hint] = field(default_factory=dict)
    listing: Listing = field(default=Listing(), compare=False)

    def __post_init__(self) -> None:
        if not self.ids:
            raise DataError("The catalogue has no items.")
        if not all(isinstance(text, str) and text.strip() for column in (self.ids, self.titles) for text in column):
            raise DataError("Every id and title of a catalogue must be a string that is not empty.")
        for name, column in {"titles": self.titles, "variants": self.variants, **self.columns()}.items():
            if column is not None and len(column) != len(self.ids):
                raise DataError(f"The catalogue has {len(self.ids)} ids but {len(column)} entries for {name!r}.")
        for relation, column in self.facts.items():
            if any(isinstance(values, str) for values in column):
                raise DataError(f"Give each item a list of values for {relation!r}, not a string.")
        if len(self.index) != len(self.ids):
            raise DataError(f"The catalogue has the id {Counter(self.ids).most_common(1)[0][0]!r} more than once.")

    def __getstate__(self) -> dict[str, object]:
        """Without the caches, which are large, and not all of which can be pickled."""
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"Catalog({len(self):,} items, relations={list(self.facts)})"

    @cached_property
    def index(self) -> dict[str, int]:
        """Each id's position. Inside crskit, an `item` is such a position."""
        return {item_id: item for item, item_id in enumerate(self.ids)}

    @cached_property
    def year_array(self) -> np.ndarray:
        """Every item's year, NaN where unknown."""
        years = np.array(self.years or [None] * len(self), dtype=float)
        for item in np.flatnonzero(np.isnan(years)).tolist():
            if match := TITLE_YEAR.search(self.titles[item][-6:]):
                years[item] = int(match[1])
        return years

    @cached_property
    def number_columns(self) -> dict[str, np.ndarray]:
        """Every item's value in each column of numbers, NaN where unknown."""
        columns = {name: np.array(values, dtype=float) for name, values in self.numbers.items()}
        columns[YEAR] = self.year_array
        return {name: values for name, values in columns.items() if not np.isnan(values).all()}

    def columns(self) -> dict[str, list[Any]]:
        """Every column by its name, as it is stored."""
        columns = {YEAR: self.years, TEXT_COLUMN: self.descriptions}
        stored = {name: column for store in STORES for name, column in getattr(self, store).items()}
        return {name: column for name, column in columns.items() if column} | stored

    def role(self, name: str) -> Role:
        return self.schema[name].role if name in self.schema else Role.ATTRIBUTE

    def is_of_people(self, name: str) -> bool:
        return self.role(name) == Role.PERSON

    @cached_property
    def is_of_works(self) -> bool:
        """Whether its items are films, books or the like, and not goods, whose titles say what they are."""
        titles = self.titles[:: len(self) // 100 + 1]
        is_dated = 2 * sum(bool(TITLE_YEAR.search(title)) for title in titles) > len(titles)
        return is_dated or any(column.role == Role.PERSON for column in self.schema.values())

    def are_akin(self, one: str, other: str) -> bool:
        """Whether two columns' values can stand in for each other, as a category can for a tag."""
        return one == other or self.role(one) == self.role(other) in (Role.KIND, Role.PERSON)

    def having_role(self, *roles: Role) -> list[str]:
        """The names of such columns, of those whose values it holds."""
        return [name for name, c in self.schema.items() if c.role in roles and c.type != ColumnType.HIDDEN]

    @property
    def price_column(self) -> str | None:
        """What a customer pays."""
        return next((name for name in self.having_role(Role.PRICE) if name in self.number_columns), None)

    def column_named(self, name: str) -> str | None:
        """Its own name or its header, exactly if that fits one, and else in any case, spelling or number."""
        names = [*self.columns(), *self.number_columns]
        headers = {name: self.schema[name].header for name in names if name in self.schema}
        for same in (str, name_key, column_key):
            found = dict.fromkeys(one for one in names if same(name) in (same(one), same(headers.get(one) or one)))
            if len(found) > 1 and name not in found:
                raise InputError(f"{name!r:.40} could be the column {' or '.join(map(repr, found))}. Use one of those.")
            if found:
                return name if name in found else next(iter(found))
        return self.price_column if name_key(name) == "price" else None

    @cached_property
    def offers(self) -> "Catalog":
        """What can be bought: a row for each variant, and one for each item that has none."""
        if not self.variants:
            return self
        offers = self.taking(self.owners.tolist(), list(map(str, range(len(self.owners)))))
        columns = offers.columns()
        for start, variants in zip(self.first_offers.tolist(), self.variants, strict=False):
            for row, variant in enumerate(variants, start=start):
                for name, value in variant["values"].items():
                    columns[name][row] = value
        offers.variants = None
        return offers

    @cached_property
    def first_offers(self) -> np.ndarray:
        """Where each item's rows of `offers` begin, and at the end their number."""
        counts = [len(variants) or 1 for variants in self.variants] if self.variants else np.ones(len(self), int)
        return np.concatenate([[0], np.cumsum(counts)])

    @cached_property
    def owners(self) -> np.ndarray:
        """The item that each row of `offers` is of."""
        return np.repeat(np.arange(len(self)), np.diff(self.first_offers))

    def for_offers(self, values: np.ndarray) -> np.ndarray:
        """Each item's value, for each of its offers."""
        return values[self.owners] if self.variants else values

    def best_of_offers(self, values: np.ndarray) -> np.ndarray:
        """For each item, the highest of its offers' values."""
        return np.maximum.reduceat(values, self.first_offers[:-1]) if self.variants else values

    @cached_property
    def is_in_stock(self) -> np.ndarray:
        """Where the catalogue says nothing of stock, everything is."""
        if IN_STOCK not in self.flags:
            return np.ones(len(self), bool)
        return np.fromiter(map(bool, self.facts[IN_STOCK]), bool)

    def taking(self, items: Sequence[int], ids: list[str]) -> Self:
        """A copy with these items' rows, under other ids."""
        taken: dict[str, Any] = {
            store: {name: [column[item] for item in items] for name, column in getattr(self, store).items()}
            for store in STORES
        }
        for name in ("titles", *SINGLE_COLUMNS):
            taken[name] = (column := getattr(self, name)) and [column[item] for item in items]
        return replace(self, ids=ids, removed=[], **taken)

    def fields(self, item: int) -> dict[str, Any]:
        """What the catalogue knows of an item, as plain JSON."""
        fields: dict[str, Any] = {name: list(column[item]) for name, column in self.facts.items() if column[item]}
        fields |= {name: name in fields for name in self.flags}
        for columns in (self.numbers, self.dates):
            fields |= {name: column[item] for name, column in columns.items() if column[item] not in (None, "")}
        fields |= {
            name: link for name, column in self.links.items() if (link := whole_address(column[item], self.site))
        }
        if not np.isnan(self.year_array[item]):
            fields[YEAR] = int(self.year_array[item])
        fields |= {name: self.codes[name][item] for name in self.having_role(Role.TITLE) if self.codes[name][item]}
        if PRICE_FROM in self.codes and self.codes[PRICE_FROM][item]:
            fields[PRICE_FROM] = True
        if self.descriptions and self.descriptions[item]:
            fields[TEXT_COLUMN] = self.descriptions[item]
        return fields

    def text(self, item: int) -> str:
        """An item as one passage, for a text encoder."""
        # Stock comes and goes, and says nothing of what an item is.
        columns = (column for name, column in self.facts.items() if name not in PASSING_FLAGS)
        facts = [", ".join(column[item][:_VALUES_IN_TEXT]) for column in columns if column[item]]
        titles = filter(None, (self.codes[name][item] for name in self.codes if self.role(name) == Role.TITLE))
        return ". ".join([self.titles[item], *titles, *facts, self.descriptions[item] if self.descriptions else ""])

    def texts(self) -> list[str]:
        return list(map(self.text, range(len(self))))

    @cached_property
    def holders(self) -> "dict[str, dict[str, array[int]]]":
        """The items that hold each fact, by the fact's key and then by relation. NumPy reads arrays without a copy."""
        holders: dict[str, dict[str, array[int]]] = {}
        for relation, column in self.facts.items():
            key_of = cache(name_key)
            for item, values in enumerate(column):
                for key in dict.fromkeys(map(key_of, values)):
                    if key:
                        holders.setdefault(key, {}).setdefault(relation, array("q")).append(item)
        return holders

    @cached_property
    def spellings(self) -> Callable[[str], dict[str, set[str]]]:
        """For a column, the values that have each key, in lower case."""

        @cache
        def of(column: str) -> dict[str, set[str]]:
            by_key: dict[str, set[str]] = {}
            for value in {value for values in self.facts[column] for value in values}:
                by_key.setdefault(name_key(value), set()).add(value.casefold())
            return by_key

        return of

    def items_with(self, key: str, relation: str | None = None) -> list[int]:
        by_relation = self.holders.get(key, {})
        if relation is None and len(by_relation) == 1:
            return next(iter(by_relation.values())).tolist()
        return sorted({item for name, items in by_relation.items() if relation in (None, name) for item in items})

    def distinct_facts(self, min_items: int = 1) -> list[Fact]:
        """The facts that at least `min_items` items hold, commonest first."""
        spelling: dict[str, str] = {}
        for column in self.facts.values():
            for value in dict.fromkeys(value for values in column for value in values):
                spelling.setdefault(name_key(value), value)
        sizes = {key: len(self.items_with(key)) for key in self.holders}
        return [
            Fact(max(self.holders[key].items(), key=lambda entry: len(entry[1]))[0], spelling[key])
            for key in sorted(sizes, key=lambda key: -sizes[key])
            if sizes[key] >= min_items
        ]

    def has_dropped(self, fact: Fact) -> bool:
        """Whether a fact that a model learned has gone since, with its column or with all of its items."""
        if fact.relation in self.facts:
            return fact.key not in self.holders
        return self.role(fact.relation) == Role.PRIVATE or name_key(fact.relation) in self.hidden

    def labels_only(self) -> Self:
        words: dict[str, Any] = {"noun": self.noun, "terms": self.terms, "synonyms": self.synonyms, "site": self.site}
        schema = {name: replace(column, type=ColumnType.HIDDEN) for name, column in self.schema.items()}
        return type(self)(self.ids, self.titles, removed=self.removed, schema=schema, hints=self.hints, **words)

    def with_triples(self, triples: Iterable[tuple[str, str, str]]) -> Self:
        """A copy whose facts are these `(item id, relation, value)` triples. Unknown ids are left out."""
        facts: dict[str, list[list[str]]] = {}
        for item_id, relation, value in dict.fromkeys(triples):
            if item_id in self.index:
                if relation not in facts:
                    facts[relation] = [[] for _ in self.ids]
                facts[relation][self.index[item_id]].append(value)
        return replace(self, facts=facts)

    def to_dict(self) -> dict[str, object]:
        saved = {name: getattr(self, name) for name in self.__dataclass_fields__ if name != "listing"}
        return saved | {"schema": [asdict(column) for column in self.schema.values()]}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        columns = (
            Column(**c | {"role": Role(c["role"]), "type": ColumnType(c["type"])}) for c in saved.get("schema", ())
        )
        return cls(**{**saved, "schema": {column.name: column for column in columns}})


def joined_passages(columns: Iterable[Sequence[str]]) -> list[str] | None:
    """Each item's description. A passage that another already holds is left out."""

    def joined(texts: Sequence[str]) -> str:
        if len(texts) == 1:
            return texts[0]
        distinct = {"".join(text.split()): text for text in texts if text}
        return " ".join(text for key, text in distinct.items() if sum(key in other for other in distinct) == 1)

    return list(map(joined, zip(*columns, strict=True))) or None
