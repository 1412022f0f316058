"""Openly licensed descriptions and genres of films, from extracts of Wikipedia and Wikidata."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..catalog.catalog import Catalog
from ..catalog.text import name_key
from ..catalog.titles import bare_title
from ..checkpoint.saving import PathLike
from ..errors import DataError
from ..tables.rows import unpacked
from .download import Upstream, downloaded
from .language import read_json

_WIKIPEDIA_URL = "https://raw.githubusercontent.com/prust/wikipedia-movie-data/91ae721d3672e8ef4f15b213c763a634250ef61a"
_WIKIPEDIA_HASHES = {
    1920: "cb892518d2ffda4f2f11a0bd56f28b102fd0d47e5ae1ba2b2e4cb4e964f8127a",
    1930: "b2ffc5608cbeff231408433ad43f873d422b914bebdf408ebe18427c09a9dcb2",
    1940: "b4d96fc8b7c36f406e489b6fc017de03dd6a10f4c89a84d2a2a46af74e8b49a3",
    1950: "8f566bfec734e93f19f688598e82239556401bde63c226510d71190b30855298",
    1960: "a2450179f0744c07960a7840b9a86b5e0d733f7c0136a4ebcb804a63de9dc0a1",
    1970: "f9abef01840fc70afd148906c7985fa5548ab1f473520dfa6623a3a397bc4ce3",
    1980: "21d0f3c203f77169bb6508225aad4740816a3d7efd9e3bac82e3b812d0569672",
    1990: "facf24e3297937022285d064cc069e8bbe02581c3248a87f0b377c045b4fb61d",
    2000: "66140e41fe6c79cbb325b6566f156e27fe032a42175f224dfff1b71aa9630207",
    2010: "e218edfdd8453cdd938fcb8b07b6b177474b3b18361e3422fdd6480d7e3bf9f9",
    2020: "505f0f56ecdca7a2643fb3a811399b885f837e2cbfa9ee95a24b9018073e3eb3",
}
WIKIPEDIA = [
    Upstream(f"{_WIKIPEDIA_URL}/movies-{decade}s.json", digest) for decade, digest in _WIKIPEDIA_HASHES.items()
]


@dataclass(frozen=True)
class Film:
    title: str
    year: int
    genres: list[str]
    cast: list[str]
    lead: str
    imdb_id: str = ""


def load_wikipedia_films(folder: PathLike | None = None) -> list[Film]:
    """From the `movies-*.json` files of `prust/wikipedia-movie-data`: in `wikipedia/` of the folder, or downloaded."""
    files = sorted(Path(folder, "wikipedia").glob("movies-*.json*")) if folder else list(map(_download, WIKIPEDIA))
    if not files:
        raise DataError(f"{folder} has no wikipedia/movies-*.json. Get them from GitHub's prust/wikipedia-movie-data.")
    return [
        Film(entry["title"], entry["year"], entry["genres"], entry["cast"], entry.get("extract") or "")
        for file in files
        for entry in read_json(file)
    ]


def _download(upstream: Upstream) -> Path:
    with downloaded(upstream, "wikipedia/ of the folder given to --facts-from", "wikipedia") as file:
        return file


def load_wikidata_films(folder: PathLike) -> list[Film]:
    """From `wikidata-movies.json.gz` and `genres.json.gz`, in `wikidata/` of the folder."""

    def lines(name: str) -> list[dict]:
        return list(map(json.loads, unpacked(Path(folder, "wikidata", name)).splitlines()))

    labels = {row["wikidata_id"]: row.get("genre_label", "") for row in lines("genres.json.gz")}
    films = []
    for row in lines("wikidata-movies.json.gz"):
        if row.get("label") and (year := row.get("publication_date", "")[:4]).isdigit():
            genres = [labels.get(genre, "") for genre in row["genre"]]
            films.append(Film(row["label"], int(year), genres, cast=[], lead="", imdb_id=row.get("imdb_id", "")))
    return films


def match_films(catalog: Catalog, films: Iterable[Film]) -> list[Film | None]:
    """For each item, the one film of its title whose year is nearest and within one, or the only one if undated."""
    by_title = defaultdict(list)
    for film in films:
        by_title[name_key(film.title)].append(film)
    matches = []
    for title, year in zip(catalog.titles, catalog.year_array, strict=True):
        found = by_title.get(name_key(bare_title(title)), [])
        if not np.isnan(year):
            found = [film for film in found if film.year == year] or [f for f in found if abs(f.year - year) == 1]
        matches.append(found[0] if len(found) == 1 else None)
    return matches
