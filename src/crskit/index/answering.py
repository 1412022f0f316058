"""Finding the part of a listing that answers a question: a column, a sentence, or the title."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..bulk import BatchCache
from ..catalog.constraints import TITLE
from ..catalog.meanings import CAST
from ..catalog.predicates import value_words
from ..catalog.schema import TEXT_COLUMN, YEAR, Role
from ..catalog.text import header_words
from .encoders import bundled_encoders
from .knowledge import ANSWERS, bundled_knowledge
from .names import NameIndex
from .sentences import relevances, sentences_of
from .terms import term_set

# As cosines, chosen on validation: a part answers the question, or at least bears on it.
ANSWERING, BEARING = 0.33, 0.26
# A column that is so little behind the best is given too, as the height is with the width.
_AS_NEAR, _OF_ITS_NAME = 0.035, 0.15
_MAX_SENTENCES, _MAX_CHARACTERS, _EXAMPLES, _CACHED_TEXTS = 8, 240, 3, 4096
_WORDS_OF_A_TITLE = 17
# What a model's hints say of age is asked about as a column is.
AGE_RATING = "age rating"
_NAMED_BY_ROLE = (Role.PRICE, Role.MAKER, Role.RATING)


def column_text(header: str, value: str) -> str:
    return f"{header_words(header)}: {value}"


def _vectors(texts: Sequence[str]) -> np.ndarray:
    vectors = bundled_encoders().search.embed([text[:_MAX_CHARACTERS] for text in texts])
    return bundled_knowledge().moved(vectors, ANSWERS)


_cached_vectors = BatchCache(_vectors, _CACHED_TEXTS)


def nearness(question: str, parts: Sequence[str]) -> np.ndarray:
    vectors = np.stack(_cached_vectors([question, *parts]))
    return vectors[1:] @ vectors[0]


class Answer(NamedTuple):
    """The `columns` that have it, or else the `sentence`. `TEXT_COLUMN` stands for the whole description."""

    nearness: float
    columns: tuple[str, ...] = ()
    sentence: str = ""


class Answerer:
    def __init__(self, names: NameIndex) -> None:
        self.names, self.catalog = names, names.catalog

    @cached_property
    def columns(self) -> dict[str, str]:
        """Each with some of its values. A model may know of columns that the catalogue does not hold."""
        catalog, values = self.catalog, dict[str, list[str]]()
        for fact in self.names.fact_sizes:
            values.setdefault(fact.relation, []).append(fact.value)
        examples: dict[str, Any] = {
            name: some[: 1 if catalog.is_of_people(name) and not CAST.fits(name) else _EXAMPLES]
            for name, some in values.items()
        }
        examples |= {name: float(np.fmax.reduce(numbers)) for name, numbers in catalog.number_columns.items()}
        examples |= dict.fromkeys(catalog.flags, True) | dict.fromkeys([*catalog.dates, *catalog.links], "")
        examples |= {AGE_RATING: "suitable from 12"} if catalog.hints else {}
        return {name: self._text(name, value) for name, value in examples.items()} | {TEXT_COLUMN: TEXT_COLUMN}

    def _text(self, column: str, value: Any) -> str:
        is_the_one = column in self.catalog.having_role(role := self.catalog.role(column))[:1]
        header = str(role) if role in _NAMED_BY_ROLE and is_the_one else column
        header = "cast" if role == Role.PERSON and CAST.fits(column) else header
        header = "year released" if column == YEAR and self.catalog.is_of_works else header
        return column_text(header, value_words(self.catalog, column, value))

    def columns_for(self, question: str, named: Sequence[str] = ()) -> tuple[str, ...]:
        """Those that would answer it of any item."""
        found = _best(question, self.columns, (), named)
        return found.columns if found.nearness > ANSWERING else ()

    def find(self, question: str, item: int, fields: Mapping[str, Any], named: Sequence[str] = ()) -> Answer:
        """Only the values and sentences that have most of the question's words are embedded, which bounds the cost.

        `named` are the columns that the question has a word for.
        """
        lexicon, columns = self.names.lexicon, {n: t for n, t in self.columns.items() if n in (*fields, TEXT_COLUMN)}
        own = {name: self._text(name, fields[name]) for name in columns if name in self.catalog.facts}
        shares = relevances(question, [term_set(text.partition(": ")[2]) for text in own.values()], lexicon)
        columns |= {name: text for (name, text), share in zip(own.items(), shares, strict=True) if share}
        sentences = sentences_of(fields.get(TEXT_COLUMN, ""))
        order = np.argsort(np.negative(relevances(question, [terms for _, terms in sentences], lexicon)), kind="stable")
        found = _best(question, columns, [sentences[place][0] for place in order[:_MAX_SENTENCES]], named)
        if found.nearness > ANSWERING or self.catalog.is_of_works:
            return found
        words = self.catalog.titles[item].split()[:_WORDS_OF_A_TITLE]
        pieces = [" ".join(words[at : at + 3]) for at in range(0, max(1, len(words) - 1), 2)]
        return max(found, Answer(float(nearness(question, pieces).max()), (TITLE,)))


def _best(question: str, columns: Mapping[str, str], sentences: Sequence[str], named: Sequence[str]) -> Answer:
    cosines = nearness(question, [*columns.values(), *sentences])
    cosines[: len(columns)] += _OF_ITS_NAME * np.array([name in named for name in columns])
    best, names = int(cosines.argmax()), list(columns)
    if best >= len(names):
        return Answer(float(cosines[best]), sentence=sentences[best - len(names)])
    near = (names[place] for place in np.argsort(-cosines[: len(names)]) if cosines[place] > cosines[best] - _AS_NEAR)
    return Answer(float(cosines[best]), tuple(n for n in near if (n == TEXT_COLUMN) == (names[best] == TEXT_COLUMN)))
