"""Settling a table's schema: by what the builder asked, what was settled before, the platform's rules, or the judge."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, cast

import numpy as np

from ..catalog.catalog import Catalog
from ..catalog.pricing import SUMS
from ..catalog.schema import AS_ASKED, Column, ColumnType, Role
from ..catalog.text import column_key, header_words, name_key
from ..catalog.units import currency_of
from ..checkpoint.saving import PathLike
from ..errors import DataError
from ..index.column_judge import chances_of_column
from ..index.roles import PRIVATE_FROM, PUBLIC_ROLES, has_contacts, likeliest_public_role
from . import cells as read
from .columns import column_name, filled_sample, infer_type, mostly, split_unit
from .selling import amount_in, is_free, is_in_stock, unsold_values, without_from

Schema = Mapping[str, str] | PathLike
# Taking rows off sale, or joining them, needs a surer judge than naming a column does.
_SURE = 0.6
_MIN_CHANCE_OF_THE_ONLY_SUM = 0.15
_MIN_ROWS_TO_COMPARE, _ROWS_COMPARED, _AS_A_COST_FOLLOWS_THE_PRICE = 8, 500, 0.9
# Below it, the column is likelier to be the discount.
_MIN_SHARE_OF_A_SALE_PRICE = 0.3
_NO_VALUES = (Role.ID, Role.PARENT, Role.CURRENCY, Role.STATUS, Role.WITHDRAWN, Role.PRIVATE)


def declared_in(schema: Schema | None, hide: Iterable[str]) -> dict[str, str]:
    """By each header's key, a role or a type, and after a space any unit."""
    if schema is not None and not isinstance(schema, Mapping):
        try:
            schema = json.loads(Path(schema).read_bytes())
        except (OSError, ValueError) as error:
            raise DataError(f"{schema} is not a JSON file ({error}).") from error
    if not isinstance(schema := schema or {}, Mapping):
        raise DataError('A schema is an object such as {"Retail": "price USD", "zip": "category"}.')
    words = dict.fromkeys([*ColumnType, *Role])
    for name, given in schema.items():
        if str(given).partition(" ")[0] not in words:
            raise DataError(f"The schema calls {name!r} {given!r}. Use one of: {', '.join(words)}.")
    declared = {name_key(name): given for name, given in schema.items()} | dict.fromkeys(map(name_key, hide), "private")
    return {key: "private" if given == ColumnType.HIDDEN else given for key, given in declared.items()}


@dataclass
class Draft:
    """A column while its table is being settled. `headers` are all that the builder may know it by."""

    header: str
    headers: tuple[str, ...]
    cells: list[Any]
    role: Role = Role.PRIVATE
    type: ColumnType = ColumnType.HIDDEN
    name: str = ""
    unit: str = ""
    why: str = ""
    is_judged: bool = False

    @cached_property
    def keys(self) -> set[str]:
        names = (self.header, *self.headers)
        return {name_key(form) for name in names for form in (name, split_unit(name)[0])} - {""}

    @cached_property
    def sample(self) -> list[Any]:
        return filled_sample(self.cells)

    @cached_property
    def texts(self) -> list[str]:
        return [", ".join(map(str, cell)) if isinstance(cell, list) else str(cell) for cell in self.sample]

    @cached_property
    def chances(self) -> dict[Role, float]:
        return chances_of_column(self.header, self.texts)

    @cached_property
    def has_amounts(self) -> bool:
        """A shop may have "call us" for a good many of its prices."""
        amounts = sum(read.is_quantity(without_from(cell)) or is_free(cell) for cell in self.sample)
        return 2 * amounts >= len(self.sample)

    @cached_property
    def is_money(self) -> bool:
        amounts = [cell for cell in self.sample if read.is_quantity(cell)]
        return self.has_amounts and bool(currency_of(read.numbers(amounts, ".", split_unit(self.header)[1])[1]))

    def make_private(self, why: str) -> None:
        self.role, self.type, self.why = Role.PRIVATE, ColumnType.HIDDEN, why

    def take(self, role: Role) -> None:
        """With the type that the role and the cells call for."""
        self.role, self.why = role, ""
        if role in _NO_VALUES or not self.sample:
            self.type = ColumnType.HIDDEN
        elif role in SUMS:
            self.type = ColumnType.NUMBER
        elif role in (Role.CODE, Role.TITLE):
            self.type = ColumnType.CODE
        elif role == Role.STOCK:
            is_count = infer_type(self.header, self.sample, role) == ColumnType.NUMBER
            self.type = ColumnType.NUMBER if is_count else ColumnType.YES_NO
        else:
            self.type = infer_type(self.header, self.sample, role)

    def column(self) -> Column:
        name = self.name or (self.header if self.role == Role.PRIVATE else column_name(self.header, self.type))
        return Column(next(iter(self.headers), ""), name, self.role, self.type, self.why)


def settle(draft: Draft, declared: Mapping[str, str], known: Catalog | None, role: Role | None) -> None:
    """`role` is the one that the platform gives it."""
    earlier = _earlier(draft, known) if known else None
    draft.unit = split_unit(draft.header)[1]
    if given := next((declared[key] for key in sorted(draft.keys) if key in declared), None):
        _as_declared(draft, given, role)
    elif known and (draft.keys.intersection(known.hidden) or (earlier and earlier.role == Role.PRIVATE)):
        draft.make_private("as before")
    elif known and earlier and earlier.type != ColumnType.HIDDEN and earlier.role != Role.STOCK:
        draft.role, draft.type, draft.name = earlier.role, earlier.type, earlier.name
        draft.unit = draft.unit or known.units.get(earlier.name, "")
    elif role or (earlier and earlier.why != "empty"):
        draft.take(role or cast(Column, earlier).role)
        if known and not draft.sample and draft.role in (*SUMS, Role.STOCK):
            # A blank column clears the old values.
            draft.type = ColumnType.YES_NO if draft.role == Role.STOCK else ColumnType.NUMBER
    elif not name_key(draft.header) or draft.header.startswith("__") or draft.header.lower().startswith("unnamed"):
        draft.make_private("no name")
    else:
        _judge(draft)
    if draft.type == ColumnType.HIDDEN and not draft.sample and draft.role not in _NO_VALUES:
        draft.why = "empty"
    if not draft.unit and draft.role in SUMS:
        draft.unit = next(filter(None, map(currency_of, header_words(draft.header).split())), "")


def _earlier(draft: Draft, known: Catalog) -> Column | None:
    by_header = (column for column in known.schema.values() if name_key(column.header) in draft.keys)
    by_name = (column for column in known.schema.values() if column_key(column.name) in map(column_key, draft.keys))
    return next(chain(by_header, by_name), None)


def _as_declared(draft: Draft, given: str, role: Role | None) -> None:
    word, _, unit = given.partition(" ")
    if word in set(ColumnType):
        kind = ColumnType(word)
        if kind == ColumnType.NUMBER and role in (*SUMS, Role.STOCK):
            draft.role = cast(Role, role)
        else:
            likeliest = max((*SUMS, Role.STOCK, *PUBLIC_ROLES[ColumnType.NUMBER]), key=draft.chances.__getitem__)
            is_sure = kind == ColumnType.NUMBER and draft.chances[likeliest] > _SURE
            draft.role = likeliest if is_sure else likeliest_public_role(draft.chances, kind)
        draft.type = kind
    else:
        draft.take(Role.ATTRIBUTE if word == Role.OTHER_MONEY else Role(word))
    draft.unit, draft.why = unit or draft.unit, AS_ASKED


def _judge(draft: Draft) -> None:
    chances, draft.is_judged = draft.chances, True
    if has_contacts(draft.texts):
        return draft.make_private("contact details")
    if chances[Role.PRIVATE] > PRIVATE_FROM:
        return draft.make_private("looks internal")
    role = max((role for role in chances if _can_have(draft, role)), key=chances.__getitem__)
    if role == Role.OTHER_MONEY or (draft.is_money and role not in SUMS):
        return draft.make_private("another sum of money")
    draft.take(Role.CODE if role in (Role.ID, Role.PARENT) else role)
    if draft.type != ColumnType.HIDDEN and draft.role not in (*SUMS, Role.STOCK, Role.TITLE):
        draft.role = likeliest_public_role(chances, draft.type)
    return None


def _can_have(draft: Draft, role: Role) -> bool:
    if role == Role.PRIVATE or not draft.sample:
        return role != Role.PRIVATE
    if role in (*SUMS, Role.OTHER_MONEY):
        return draft.has_amounts
    if role in (Role.STATUS, Role.WITHDRAWN):
        # Words say which way round it is meant. A yes or a no leaves that to the header.
        has_words = any(read.yes_or_no(text) is None for text in draft.texts)
        chance = draft.chances[Role.STATUS] + draft.chances[Role.WITHDRAWN] if has_words else draft.chances[role]
        return chance > _SURE and unsold_values(draft.cells, role) is not None
    if role == Role.STOCK:
        return mostly(lambda cell: is_in_stock(cell) is not None, draft.sample)
    if role == Role.CURRENCY:
        return mostly(lambda cell: currency_of(str(cell)) or (len(cell) == 3 and str(cell).isupper()), draft.sample)
    return True


def settle_sums(drafts: Sequence[Draft], source: str, has_a_price: bool) -> None:
    """One sum of money is the price, and no other is public unless it is plainly a former one."""

    def having(role: Role) -> list[Draft]:
        return [draft for draft in drafts if draft.role == role and draft.type == ColumnType.NUMBER]

    if not has_a_price and not any(map(having, SUMS)):
        _take_the_only_sum(drafts)
    for role in SUMS:
        chosen = [draft for draft in having(role) if not draft.is_judged] or having(role)
        distinct = [draft for draft in chosen if draft.cells != chosen[0].cells]
        if distinct and role != Role.FORMER_PRICE:
            raise _unclear(source, chosen[0], distinct[0])
        for draft in having(role):
            if draft is not chosen[0]:
                draft.make_private("another sum of money")
    if any(draft.why == AS_ASKED for draft in having(Role.PRICE)):
        for draft in (draft for draft in having(Role.SALE_PRICE) if draft.is_judged):
            draft.make_private("another sum of money")
    for price in [*having(Role.PRICE), *having(Role.FORMER_PRICE)][:1]:
        for sale in (draft for draft in having(Role.SALE_PRICE) if draft.is_judged):
            shares = np.divide(*_amounts(sale, price).T)
            if len(shares) and np.median(shares) < _MIN_SHARE_OF_A_SALE_PRICE:
                sale.make_private("too low to be a sale price")
            elif len(shares) and sale.chances[Role.SALE_PRICE] + sale.chances[Role.PRICE] < _SURE:
                raise _unclear(source, price, sale)
    for price in having(Role.PRICE)[:1]:
        for draft in (draft for draft in drafts if draft.is_judged and draft.type == ColumnType.NUMBER):
            if draft is not price and _is_like_a_cost(draft, price):
                draft.make_private("follows the price, as a cost would")


def _take_the_only_sum(drafts: Sequence[Draft]) -> None:
    """With no other price, a price by weight will do, and so will a sum that a schema has kept."""
    for draft in drafts:
        is_asked = draft.why == AS_ASKED and draft.type == ColumnType.NUMBER
        is_kept = is_asked and (draft.is_money or currency_of(draft.unit))
        is_likely = draft.why == "another sum of money" and draft.chances[Role.PRICE] > _MIN_CHANCE_OF_THE_ONLY_SUM
        if is_kept or is_likely:
            draft.role, draft.type, draft.why = Role.PRICE, ColumnType.NUMBER, AS_ASKED if is_kept else ""


def _unclear(source: str, one: Draft, other: Draft) -> DataError:
    return DataError(
        f"{source}: is {one.header!r} or {other.header!r} what customers pay? Pass --hide with the other, or a "
        f'--schema such as {{"{one.header}": "price"}}.'
    )


def _amounts(draft: Draft, price: Draft) -> np.ndarray:
    """Both columns' numbers, in the first rows that have both."""
    rows = zip(draft.cells[:_ROWS_COMPARED], price.cells, strict=False)
    pairs = ([amount_in(str(cell)) for cell in row] for row in rows)
    return np.array(list(filter(all, pairs)), dtype=float).reshape(-1, 2)


def _is_like_a_cost(draft: Draft, price: Draft) -> bool:
    """Whatever its language, a cost is a good part of each price, and rises with it."""
    if draft.role == Role.FORMER_PRICE:
        shares = np.divide(*_amounts(draft, price).T)
        return bool(len(shares) and np.median(shares) < 1)
    if draft.role != Role.ATTRIBUTE or draft.chances[draft.role] > _AS_A_COST_FOLLOWS_THE_PRICE or draft.unit:
        return False
    shares = np.divide(*(amounts := _amounts(draft, price)).T)
    if len(shares) < _MIN_ROWS_TO_COMPARE or not amounts.std(axis=0).all():
        return False
    follows = np.corrcoef(amounts.T)[0, 1] > _AS_A_COST_FOLLOWS_THE_PRICE
    return bool(follows and np.median(shares) > 0.15 and (shares < 1).all())
