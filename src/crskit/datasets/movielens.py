"""MovieLens (Harper and Konstan 2015) and MovieTweetings (Dooms et al. 2013)."""

import csv
import html
import re
from array import array
from collections.abc import Iterable, Iterator
from contextlib import nullcontext

import numpy as np
import pandas as pd

from ..catalog.catalog import Catalog
from ..checkpoint.saving import PathLike
from ..errors import DataError
from ..tables.catalog_files import load_facts
from ..tables.domain_words import film_catalog
from ..tables.ratings import Profile, Ratings, last_of_each_pair, ratings_table
from .archive import Release
from .download import Upstream, downloaded, opened

MOVIELENS_URL = "https://files.grouplens.org/datasets/movielens/{release}.zip"
MOVIETWEETINGS_URL = "https://raw.githubusercontent.com/sidooms/MovieTweetings/master/snapshots/100K/{name}"
# The "latest" releases change under the same name.
_MOVIELENS_SHA256 = {"ml-1m": "a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20"}

# ML-1M stores the lowest age of each range, and 1 for "under 18".
_YOUNGEST = {"1": "16"}
_OCCUPATIONS = (
    *("", "academic/educator", "artist", "clerical/admin", "college/grad student", "customer service"),
    *("doctor/health care", "executive/managerial", "farmer", "homemaker", "K-12 student", "lawyer", "programmer"),
    *("retired", "sales/marketing", "scientist", "self-employed", "technician/engineer", "tradesman/craftsman"),
    *("unemployed", "writer"),
)
_FILES_OF_100K = ("u.item", "u.data", "u.user")
_GENRES_OF_100K = (
    *("", "Action", "Adventure", "Animation", "Children's", "Comedy", "Crime", "Documentary", "Drama", "Fantasy"),
    *("Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi", "Thriller", "War", "Western"),
)
_ARTICLE_LAST = re.compile(r"^([^()]+), (The|An?)(?= \()")


def load_movielens(path: PathLike | None = None, *, facts: PathLike | None = None, release: str = "ml-1m") -> Ratings:
    """The ratings of ML-100K, ML-1M or one of the CSV releases.

    Args:
        path: The release's zip or folder.
        facts: A table of `item_id, relation, value`. Without it, the release's own genres are the only facts.
        release: Which one to download, if there is no `path`.
    """
    upstream = Upstream(MOVIELENS_URL.format(release=release), _MOVIELENS_SHA256.get(release))
    with nullcontext(path) if path else downloaded(upstream, "load_movielens(path)") as file:
        source = Release(file)
        suffix = "csv" if "movies.csv" in source else "dat"
        names = _FILES_OF_100K if "u.data" in source else (f"movies.{suffix}", f"ratings.{suffix}", "users.dat")
        catalog = _catalog(source, names[0])
        table = _ratings(source, names[1], catalog, liked_from=4, highest=5)
        profiles = _profiles(source, names[2]) if names[2] in source else {}
    return Ratings(catalog if facts is None else load_facts(facts, catalog), table, profiles)


def load_movietweetings(path: PathLike | None = None, *, facts: PathLike | None = None) -> Ratings:
    """The ratings of a MovieTweetings snapshot.

    Args:
        path: Its zip or folder. With none, the 100K snapshot is downloaded.
        facts: A table of `item_id, relation, value`. Without it, the release's own genres are the only facts.
    """
    files = [Upstream(MOVIETWEETINGS_URL.format(name=name)) for name in ("movies.dat", "ratings.dat")]
    with opened(path, files, "load_movietweetings(folder)", "movietweetings-100K") as source:
        catalog = _catalog(source, "movies.dat")
        table = _ratings(source, "ratings.dat", catalog, liked_from=7, highest=10)
    return Ratings(catalog if facts is None else load_facts(facts, catalog), table)


def load_imdb_ids(path: PathLike) -> dict[str, str]:
    """The IMDb id of each item of a CSV release of MovieLens.

    Args:
        path: The release's zip or folder, with its `links.csv`.
    """
    rows = Release(path).table("links.csv", ("movieId", "imdbId"))
    return {item_id: f"tt{imdb.zfill(7)}" for _, (item_id, imdb) in rows if imdb}


def _rows(source: Release, name: str, width: int) -> Iterator[tuple[str, list[str]]]:
    lines = source.lines(name)
    is_csv = name.endswith(".csv")
    separator = "," if is_csv else "\t" if name == "u.data" else "|" if name in _FILES_OF_100K else "::"
    if is_csv and not next(lines)[1].replace('"', "").lower().startswith("userid,movieid,rating"):
        raise DataError(f"{source.describe(name)} must begin with the header userId,movieId,rating.")
    for place, line in lines:
        fields = next(csv.reader([line])) if is_csv else line.split(separator)
        if len(fields) < width:
            raise DataError(f"{place}: expected at least {width} fields separated by {separator!r}.")
        yield place, [field.strip() for field in fields]


def _catalog(source: Release, name: str) -> Catalog:
    films: dict[str, tuple[str, str]] = {}
    rows: Iterable[tuple[str, list[str]]] = _films_of_100k(source) if name == "u.item" else _rows(source, name, 3)
    rows = source.table(name, ("movieId", "title", "genres")) if name.endswith(".csv") else rows
    for place, (item_id, title, genres, *_) in rows:
        if not item_id.isdigit() or not title:
            raise DataError(f"{place}: expected a numeric id and a title.")
        films.setdefault(item_id, (_ARTICLE_LAST.sub(r"\2 \1", " ".join(html.unescape(title).split())), genres))
    catalog = film_catalog(list(films), [title for title, _ in films.values()])
    return catalog.with_triples(
        (item_id, "genre", genre.lower())
        for item_id, (_, genres) in films.items()
        for genre in genres.split("|")
        if genre and genre != "(no genres listed)"
    )


def _ratings(source: Release, name: str, catalog: Catalog, liked_from: float, highest: float) -> pd.DataFrame:
    user_ids: dict[str, int] = {}
    columns = array("i"), array("i"), array("b")
    for place, (user_id, item_id, rating, *_) in _rows(source, name, 3):
        if not rating.replace(".", "", 1).isdecimal() or float(rating) > highest:
            raise DataError(f"{place}: the rating {rating!r} is not a number from 0 to {highest}.")
        if item_id not in catalog.index:
            raise DataError(f"{place}: the item {item_id!r} is not in the release's list of films.")
        columns[0].append(user_ids.setdefault(user_id, len(user_ids)))
        columns[1].append(catalog.index[item_id])
        columns[2].append(float(rating) >= liked_from)
    users, items, liked = map(np.asarray, columns)
    kept = last_of_each_pair(users, items)
    return ratings_table(list(user_ids), users[kept], catalog, items[kept], liked[kept] > 0)


def _profiles(source: Release, name: str) -> dict[str, Profile]:
    profiles: dict[str, Profile] = {}
    for place, (user_id, second, age, occupation, *_) in _rows(source, name, 4):
        if name in _FILES_OF_100K and second.isdecimal():
            # Here the age comes before the gender, and the occupation is a word.
            profiles[user_id] = {"age": second, "occupation": "" if occupation in ("none", "other") else occupation}
        elif age.isdecimal() and occupation.isdecimal() and int(occupation) < len(_OCCUPATIONS):
            profiles[user_id] = {"age": _YOUNGEST.get(age, age), "occupation": _OCCUPATIONS[int(occupation)]}
        else:
            raise DataError(f"{place}: expected a user's id, gender, age and occupation, as the release has them.")
    return profiles


def _films_of_100k(source: Release) -> Iterator[tuple[str, list[str]]]:
    """After a film's id, title, two dates and a link comes a 0 or 1 for each genre."""
    for place, fields in _rows(source, "u.item", 5 + len(_GENRES_OF_100K)):
        genres = (genre for genre, flag in zip(_GENRES_OF_100K, fields[5:], strict=False) if flag == "1")
        yield place, [*fields[:2], "|".join(genres)]
