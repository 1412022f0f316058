"""The model-written notes and requests of `corpus/films`."""

import re
from collections.abc import Iterator
from itertools import chain, zip_longest
from pathlib import Path
from typing import NamedTuple

from ..catalog.catalog import Catalog
from ..catalog.hints import Hint
from ..catalog.text import join_names, name_key
from ..checkpoint.saving import PathLike
from ..dialogue.labels import REQUESTS, STANCES, Kind
from ..dialogue.messages import ASSISTANT, USER, Dialogue
from ..errors import DataError
from ..index.index import Index
from .corpus import LabelledSpan, LabelledText
from .language import NOT_ITEMS
from .mentions import find_item

_NAMED_FILM = re.compile(r"\[([^|\]]+)\|([^\]]+)\]")
_REQUESTS, _ONE_IN = "requests-*.tsv", 10


class FilmNote(NamedTuple):
    """`like` are the titles of films that its admirers would enjoy. Only a recent film has a `fame` and `genres`."""

    title: str
    like: list[str]
    hint: Hint
    fame: int = 0
    genres: tuple[str, ...] = ()


class FilmRequest(NamedTuple):
    """`typed` is as a person would type it, and `marked` has its films as `@<id>`."""

    typed: str
    marked: str
    answers: list[int]


def load_film_notes(folder: PathLike) -> dict[str, FilmNote]:
    """By ReDial's id. A recent film's id is made of its title."""
    notes, traits = {}, {title: rest for _, (title, *rest) in _rows(folder, "traits-*.tsv")}
    for place, cells in _rows(folder, "notes-*.tsv", "recent.tsv"):
        try:
            first, title, youngest, moods, themes, series, people, like, *genres = cells
            name, _, number = series.partition(" #")
            origin, its_traits, story = traits.get(title, ("", "", ""))
            hint = Hint(
                youngest=int(youngest),
                series=name,
                is_sequel=number not in ("", "1"),
                is_well_known=bool(like),
                people=_values(people),
                tags=f"{moods}|{themes}",
                story=story,
                traits="|".join(filter(None, [its_traits, origin])),
            )
            note = FilmNote(title, _values(like), hint)
            if genres:
                first, note = name_key(title), note._replace(fame=int(first), genres=tuple(_values(genres[0])))
        except ValueError as error:
            raise DataError(f"{place}: not a note on a film ({error}).") from error
        notes[first] = note
    return notes


class WrittenFilms:
    """The notes and requests in a catalogue's terms. Every tenth request is `held_out`."""

    def __init__(self, folder: PathLike, catalog: Catalog) -> None:
        self.catalog, self.names = catalog, Index.of_names(catalog.labels_only()).linker.names
        self.notes = {catalog.index[i]: note for i, note in load_film_notes(folder).items() if i in catalog.index}
        self.likes = {item: self.items(note.like) for item, note in self.notes.items()}
        requests = [self._request(cells[0], cells[-1]) for _, cells in _rows(folder, _REQUESTS)]
        self.held_out = [request for request in requests[::_ONE_IN] if request.answers]
        self.requests = [request for number, request in enumerate(requests) if number % _ONE_IN and request.answers]

    def items(self, titles: list[str]) -> list[int]:
        found = (find_item(self.names, title) for title in titles)
        return list(dict.fromkeys(item for item in found if item is not None))

    def _request(self, text: str, answers: str) -> FilmRequest:
        def marked(named: re.Match[str]) -> str:
            return self._marks(self.items([named[2]])) or named[1]

        return FilmRequest(_NAMED_FILM.sub(r"\1", text), _NAMED_FILM.sub(marked, text), self.items(_values(answers)))

    def _marks(self, items: list[int]) -> str:
        return join_names([f"@{self.catalog.ids[item]}" for item in items])

    def dialogues(self) -> list[Dialogue]:
        """One for each request, and one for each film and those that are like it."""
        asked = [(request.marked, request.answers) for request in self.requests]
        asked += [(f"I loved {self._marks([item])}", like) for item, like in self.likes.items() if like]
        return [
            {
                "messages": [
                    {"role": USER, "content": text},
                    {"role": ASSISTANT, "content": f"You could try {self._marks(answers)}.", "state": "list"},
                ]
            }
            for text, answers in asked
        ]


def labelled_requests(folder: PathLike) -> Iterator[LabelledText]:
    """For the reader, without those that are held out. Only their titles are labelled."""
    for number, (_, cells) in enumerate(_rows(folder, _REQUESTS)):
        pieces = _NAMED_FILM.split(cells[0])
        titles = (LabelledSpan(words, (Kind.ITEM,), STANCES) for words in pieces[1::3])
        parts = chain.from_iterable(zip_longest(pieces[::3], titles))
        if number % _ONE_IN:
            yield LabelledText(tuple(filter(None, parts)), REQUESTS, NOT_ITEMS)


def _rows(folder: PathLike, *patterns: str) -> Iterator[tuple[str, list[str]]]:
    for file in (file for pattern in patterns for file in sorted(Path(folder).glob(pattern))):
        for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), start=1):
            yield f"{file}, line {number}", line.split("\t")


def _values(cell: str) -> list[str]:
    return list(filter(None, map(str.strip, cell.split("|"))))
