"""A user's own ratings, matched to their catalogue."""

import logging
import math
import re
from typing import Any, cast

import numpy as np
import pandas as pd

from ..catalog.catalog import Catalog
from ..catalog.text import name_key
from ..errors import DataError
from .cells import day_is_first, is_blank, moments, run_together, yes_or_no
from .identity import ITEM_ID_COLUMNS, known_id
from .packed_rows import PackedRows
from .ratings import Ratings, last_of_each_pair, ratings_table
from .table import FileOptions, Table, having, read_table

USER_COLUMNS = (
    *("userid", "user", "customerid", "customer", "readerid", "visitorid", "reviewerid", "memberid", "uid", "username"),
)
# A bare "id" may be the row's own number, so any other name for the item comes first.
_ITEM_COLUMNS = (*(name for name in ITEM_ID_COLUMNS if name != "id"), "product", "id")
_RATING_NAME = re.compile(
    r"rating|score|stars?$|^liked?$|grade|^vote$|recommend|reaction|feedback|thumb|verdict|^overall$"
)
_NOT_THE_USERS = ("avg", "average", "mean", "count", "total", "num", "time", "date")
_TIME_NAME = re.compile(r"time|date|^ts$|^when$|(?:creat|updat|rat|review)ed(?:at|on)$")
_WORDS_AS_RATINGS = dict.fromkeys(("like", "liked", "love", "up", "thumbsup", "positive", "👍"), 1.0)
_WORDS_AS_RATINGS |= dict.fromkeys(("dislike", "disliked", "hate", "down", "thumbsdown", "negative", "👎"), 0.0)
_LOG_COLUMNS = re.compile(r"quantity|qty|count|price|amount|total|^age$|year|id$|number|plays|clicks")
# As a list or an object of JSON is kept.
_NESTED = re.compile(r"\[(?:'.*)?\]|\{(?:'.*)?\}")
_MAX_STRAY_SHARE = 0.1
_MAX_UNKNOWN_SHARE = 0.2

logger = logging.getLogger(__name__)


def load_ratings(
    source: Any,
    catalog: Catalog,
    liked_from: float | None = None,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Ratings:
    """Ratings from a table of users and items. Without a rating column it is a log, and every row is a liking.

    Args:
        source: A path, a DataFrame, a `datasets.Dataset` or a list of dicts.
        catalog: The items that were rated.
        liked_from: The lowest rating that means "liked". It may be left out for scales that top out at 1, 5 or 10.
        sheet: Which sheet of a workbook, or file of a zip.
        encoding: The file's encoding. By default it is worked out.
    """
    expectation = 'a user column (such as "user_id") and an item column ("item_id")'
    options = FileOptions(sheet, encoding)
    table = read_table(source, having(USER_COLUMNS, _ITEM_COLUMNS), expectation, options, PackedRows)
    user, item = (table.find(names) or 0 for names in (USER_COLUMNS, _ITEM_COLUMNS))
    keys = {place: name_key(name) for place, name in enumerate(table.columns) if place not in (user, item)}
    time = next((place for place, key in keys.items() if _TIME_NAME.search(key)), None)
    rating = _rating_column(table, {place: key for place, key in keys.items() if place != time})
    (user_ids, users), (item_ids, typed) = _packed(table).coded(user), _packed(table).coded(item)
    for ids, codes in ((user_ids, users), (item_ids, typed)):
        if missing := [code for code, cell in enumerate(ids) if not cell or _NESTED.fullmatch(cell)]:
            problem = "the user or the item is missing. Fill it in, or delete the row."
            raise _error_at(table, np.isin(codes, missing), problem)
    items = np.array([catalog.index.get(known_id(catalog, cell), -1) for cell in item_ids], np.int32)[typed]
    if (unknown := items < 0).any():
        _report_unknown(table, unknown, item_ids[typed[unknown.argmax()]], catalog)
    values = np.ones(len(items), np.float32) if rating is None else _values(table, rating, ~unknown)
    is_rated = ~unknown & ~np.isnan(values)
    if not is_rated.any():
        raise DataError(f"{table.source} has no row with a rating. For a plain log, delete the rating column.")
    kept = _latest(table, time, users, items, is_rated)
    if (kept | unknown).sum() < len(kept):
        counts = (~is_rated & ~unknown).sum(), (is_rated & ~kept).sum()
        logger.warning("%s: skipped %d rows without a rating, and %d that a later one replaces.", table.source, *counts)
    scale = np.unique(values[is_rated]).tolist()
    if scale[0] == 0 and scale[-1] in (5, 10):
        if liked_from is None and 0 < (values[kept] > 1).sum() <= _MAX_STRAY_SHARE * kept.sum():
            problem = f"the rating {scale[-1]:g} stands out where nearly all are 0 or 1."
            raise _error_at(table, values == scale[-1], f"{problem} Correct it, or pass --liked-from.")
        zeros = kept & (values == 0)
        logger.warning("%s: skipped %d ratings of 0, taking them to mean unrated.", table.source, zeros.sum())
        kept &= ~zeros
    threshold = _threshold(table, scale, values, kept) if liked_from is None else liked_from
    frame = ratings_table(user_ids, users[kept], catalog, items[kept], values[kept] >= np.float32(threshold))
    if not frame["liked"].any():
        raise DataError(f"{table.source} has no rating of {threshold:g} or more. Pass a lower --liked-from.")
    sizes = len(frame), frame["user_id"].nunique(), frame["liked"].sum()
    logger.info("%s: read %d ratings by %d users; %d are likings (%g or more).", table.source, *sizes, threshold)
    return Ratings(catalog, frame)


def _packed(table: Table) -> PackedRows:
    return cast(PackedRows, table.rows)


def _error_at(table: Table, marked: np.ndarray, problem: str) -> DataError:
    return table.error(_packed(table).numbers[marked.argmax()], problem)


def _report_unknown(table: Table, unknown: np.ndarray, first: str, catalog: Catalog) -> None:
    problem = (
        f"the item {first!r} is not in the catalogue, whose ids look like {catalog.ids[0]!r}; {unknown.sum():,} rows "
        "are like this."
    )
    if unknown.mean() > _MAX_UNKNOWN_SHARE:
        advice = "Use the same ids in both, leading zeros included, or delete those rows."
        raise _error_at(table, unknown, f"{problem} {advice}")
    logger.warning("%s They were skipped.", _error_at(table, unknown, problem))


def _values(table: Table, column: int, counted: np.ndarray) -> np.ndarray:
    """Each row's rating, or NaN where it has none."""
    cells, codes = _packed(table).coded(column)
    numbers = [math.nan if is_blank(cell) or cell in ("NA", "na", "None", "[]") else _value(cell) for cell in cells]
    if (is_faulty := np.array([number is None for number in numbers])[codes] & counted).any():
        problem = f"the rating {cells[codes[is_faulty.argmax()]]!r:.40} is not a number."
        raise _error_at(table, is_faulty, f"{problem} Correct it, or leave the cell empty.")
    return np.array(numbers, np.float32)[codes]


def _rating_column(table: Table, keys: dict[int, str]) -> int | None:
    """Ratings under an unusual name must not pass as a log, in which even a one-star item is liked."""
    named = [p for p, key in keys.items() if _RATING_NAME.search(key) and not any(w in key for w in _NOT_THE_USERS)]
    if len(named) > 1 and (plain := table.find(("rating", "myrating", "userrating"))) is not None:
        return plain
    if len(named) > 1:
        names = " or ".join(repr(table.columns[place]) for place in named)
        raise DataError(f'{table.source}: is {names} the rating? Call that column "rating".')
    for place in () if named else (place for place, key in keys.items() if not _LOG_COLUMNS.search(key)):
        distinct = {cell for cell in _packed(table).coded(place)[0] if not is_blank(cell) and cell != "NA"}
        values = list(map(_value, distinct))
        is_scale = all(value is not None and abs(value) <= 100 for value in values)
        is_row_number = sorted(filter(None, values)) == list(range(1, len(table.rows) + 1)) and len(values) > 5
        # A few words, each used again and again, may be verdicts in any language.
        if len(distinct) > 1 and ((is_scale and not is_row_number) or len(distinct) <= min(7, len(table.rows) / 2)):
            raise DataError(
                f'{table.source}: is {table.columns[place]!r} a rating? If so call it "rating". If every row is a '
                f"liking, delete the column."
            )
    return named[0] if named else None


def _latest(table: Table, time: int | None, users: np.ndarray, items: np.ndarray, is_rated: np.ndarray) -> np.ndarray:
    """Marks, of one user's ratings of an item, the latest. Undated ones count as the oldest."""
    kept = np.zeros_like(is_rated)
    kept[is_rated] = last_of_each_pair(users[is_rated], items[is_rated])
    if time is None or kept.sum() == is_rated.sum():
        return kept
    cells, codes = _packed(table).coded(time)
    if all(not cell or _value(cell) is not None for cell in cells):
        times = [_value(cell) or -math.inf for cell in cells]
    elif (is_day_first := day_is_first(cells)) is None:
        raise DataError(
            f"{table.source}: some items are rated twice, and the dates of {table.columns[time]!r} could have the "
            f"day or the month first. Write them as 2024-02-01."
        )
    else:
        times = [-math.inf if moment is pd.NaT else moment.timestamp() for moment in moments(cells, is_day_first)]
    rows = np.flatnonzero(is_rated)[np.array(times)[codes[is_rated]].argsort(kind="stable")]
    kept[rows] = last_of_each_pair(users[rows], items[rows])
    return kept


def _value(cell: Any) -> float | None:
    text = str(cell).lower()
    if number := re.fullmatch(r"([-+]?\d+(?:[.,]\d+)?(?:e[-+]?\d\d?)?)\s*(?:stars?|(?:/|out of)\s*(?:5|10))?", text):
        return float(number[1].replace(",", "."))
    if set(text) <= set("★☆") and text:
        return text.count("★")
    answer = yes_or_no(text)
    return _WORDS_AS_RATINGS.get(run_together(text)) if answer is None else float(answer)


def _threshold(table: Table, scale: list[float], values: np.ndarray, kept: np.ndarray) -> float:
    """`scale` has the distinct ratings, in order."""
    lowest, highest = scale[0], scale[-1]
    if set(scale) <= {-1, 0, 1}:
        return 1
    if 0 < (strays := (values[kept] > 5).sum()) <= _MAX_STRAY_SHARE * kept.sum():
        problem = f"the rating {highest:g} is one of only {strays} above 5."
        advice = 'Correct them, or pass --liked-from with the lowest rating that means "liked".'
        raise _error_at(table, values == highest, f"{problem} {advice}")
    if lowest >= 0 and highest in (5, 10):
        return 4 if highest == 5 else 7
    raise DataError(
        f"{table.source}: the ratings run from {lowest:g} to {highest:g}, so their scale is unclear. "
        'Pass --liked-from (liked_from= in Python) with the lowest rating that means "liked".'
    )
