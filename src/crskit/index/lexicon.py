"""Which items have a word, or one like it, and where: as what they are, in their names, or anywhere."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA, Prefix

from ..catalog.catalog import PASSING_FLAGS, Catalog
from ..catalog.constraints import Range
from ..catalog.schema import Role
from ..catalog.units import convert, unit_of
from .int8 import products
from .knowledge import Knowledge, bundled_knowledge, rarity
from .terms import Spellings, Terms, is_telling, telling_terms, terms_of

# From this strength on, an item is held to have a word.
SURE = 0.62
# A title's word has the strength 1. One that a text says only once has the first of `_IN_A_TEXT`.
_IN_A_COLUMN, _AS_A_CATEGORY, _IN_A_TEXT, _SAID_TO_BE_LACKING = 0.9, 0.6, (0.75, 0.85, 0.9), 0.4
_OF_A_TYPO, _OF_A_CLIPPED_WORD, _OF_AN_OPENING, _OF_THE_SAME_MEANING, _OF_A_SORT = 0.9, 0.7, 0.55, 0.9, 0.85
# By the cosine of two words' vectors.
_ALIKE_FROM, _ONE_ROOT_FROM, _SAME_FROM, _MAX_ALIKE = 0.4, 0.55, 0.87, 10
# A shop that says both "cat" and "dog" means two things by them.
_BESIDE_THE_WORD_ITSELF = 0.5
_MIN_LETTERS, _LETTERS_FOR_TWO_TYPOS = 4, 8
_CACHED_STRENGTHS = 4_000_000
_MAX_TERMS, _LONGEST_PHRASE, _MAX_NAMESAKES = 40, 4, 3


@dataclass(frozen=True)
class _Postings:
    """For each of the sorted `keys`, the items from its start to the next one's, with their strengths."""

    keys: np.ndarray
    starts: np.ndarray
    items: np.ndarray
    strengths: np.ndarray

    @classmethod
    def of(cls, *parts: tuple[np.ndarray, ...]) -> Self:
        """Each part has keys, items and strengths. Where an item has a key twice, the stronger counts."""
        keys, items = (np.concatenate([part[column] for part in parts]) for column in (0, 1))
        strengths = np.concatenate([part[2] for part in parts]).astype(np.float16)
        # Sorted by strength within a key, so that assigning them in order leaves the strongest.
        order = np.argsort((keys.astype(np.int64) << 16) | strengths.view(np.uint16))
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        return cls(keys[order[starts]].astype(np.int64), np.append(starts, len(keys)), items[order], strengths[order])

    def raise_to(self, strengths: np.ndarray, key: int) -> None:
        self.raise_all(strengths, [key], [1.0])

    def raise_all(self, strengths: np.ndarray, keys: Sequence[int], factors: Iterable[float]) -> None:
        for key, place, factor in zip(keys, self.keys.searchsorted(keys).tolist(), factors, strict=True):
            if place < len(self.keys) and self.keys[place] == key:
                own = slice(self.starts[place], self.starts[place + 1])
                np.maximum.at(strengths, self.items[own], self.strengths[own] * np.float32(factor))


class Match(NamedTuple):
    """For each item, from 0 to 1: whether it is such a thing, has the words in its title or columns, or anywhere."""

    kind: np.ndarray
    names: np.ndarray
    anywhere: np.ndarray


class WordMatch(NamedTuple):
    """The fewer items have a word, the greater its `weight`."""

    word: str
    match: Match
    weight: float


class Lexicon:
    """It is worked out from the catalogue whenever that is opened, so it holds nothing that is hidden from view."""

    def __init__(self, catalog: Catalog, knowledge: Knowledge | None = None) -> None:
        self.catalog, self.knowledge, spellings = catalog, knowledge or bundled_knowledge(), Spellings()
        second_titles = [catalog.codes[name] for name in catalog.having_role(Role.TITLE) if name in catalog.codes]
        titles = Terms.of((title for column in (catalog.titles, *second_titles) for title in column), spellings)
        is_kind = {name: catalog.role(name) == Role.KIND for name in catalog.facts if name not in PASSING_FLAGS}
        kinds, others = (
            Terms.of(_values(catalog, [name for name in is_kind if is_kind[name] == wanted]), spellings)
            for wanted in (True, False)
        )
        texts = Terms.of(_prose(catalog), spellings)
        self.ids, self.words = dict(spellings), list(spellings)
        self._kinds = _Postings.of(
            self._entries(titles, self.knowledge.kind_strengths(titles, self.words), least=0.05),
            self._entries(kinds, _AS_A_CATEGORY),
        )
        named = (titles, 1.0), (kinds, _IN_A_COLUMN), (others, _IN_A_COLUMN)
        self._names = _Postings.of(*(entries for part in named for entries in self._with_what_lacks(*part)))
        self._texts = _Postings.of(*self._with_what_lacks(texts, _by_repeats(texts, len(self.words))))
        self._pairs = _Postings.of(
            *(self._pair_entries(*part) for part in named), self._pair_entries(texts, _IN_A_TEXT[0])
        )
        cached = max(8, _CACHED_STRENGTHS // (3 * len(catalog)))
        self._word, self.match = lru_cache(cached)(self._of_word), lru_cache(cached)(self._match)
        self.pairs, self.word_matches = lru_cache(cached)(self._in_pairs), lru_cache(cached // 8)(self._word_matches)
        self.standing_for = lru_cache(4096)(self._standing_for)
        self.like, self.measuring = lru_cache(4096)(self._like), lru_cache(cached)(self._measuring)

    @cached_property
    def describes_items(self) -> bool:
        """Where a catalogue holds only works' titles, as the films' does, a word says little of what one is about."""
        return bool(self.catalog.facts or self.catalog.descriptions or not self.catalog.is_of_works)

    def _entries(self, terms: Terms, strengths: np.ndarray | float, least: float = 0) -> tuple[np.ndarray, ...]:
        strengths = np.where(terms.is_lacking, np.float32(_SAID_TO_BE_LACKING), np.float32(1)) * strengths
        kept = self._counts[terms.ids] & (strengths > least)
        return terms.ids[kept], terms.texts[kept] % len(self.catalog), strengths[kept]

    def _with_what_lacks(self, terms: Terms, strengths: np.ndarray | float) -> list[tuple[np.ndarray, ...]]:
        """The lack of a word has a key of its own, after those of all the words."""
        lacking = terms.is_lacking
        owners, sureness = terms.texts[lacking] % len(self.catalog), np.broadcast_to(strengths, len(lacking))[lacking]
        return [self._entries(terms, strengths), (terms.ids[lacking] + len(self.words), owners, sureness)]

    def _pair_entries(self, terms: Terms, strength: float) -> tuple[np.ndarray, ...]:
        is_telling = self._counts[terms.ids]
        firsts = np.flatnonzero(is_telling & np.roll(is_telling, -1))
        keys = terms.ids[firsts].astype(np.int64) * len(self.words) + terms.ids[firsts + 1]
        return keys, terms.texts[firsts] % len(self.catalog), np.full(len(firsts), strength)

    @cached_property
    def _counts(self) -> np.ndarray:
        return np.fromiter(map(is_telling, self.words), bool)

    @cached_property
    def _spelt(self) -> list[str]:
        return sorted(word for word in self.words if word.isalpha() and is_telling(word) and len(word) > 2)

    @cached_property
    def _known(self) -> tuple[list[str], np.ndarray, np.ndarray]:
        words = [word for word in self._spelt if word in self.knowledge.rows]
        return words, *self.knowledge.coded(words)

    def _opened_by(self, letters: str) -> list[str]:
        first = bisect_left(self._spelt, letters)
        return [word for word in self._spelt[first : first + _MAX_ALIKE] if word.startswith(letters)]

    def _like(self, word: str) -> dict[str, float]:
        """The catalogue's words that may be meant, each with how surely. Digits and known words are never corrected."""
        found = {word: 1.0} if word in self.ids else {}
        if not found and len(word) > 2:
            # As "tab" opens "tablet".
            found = dict.fromkeys(self._opened_by(word), _OF_AN_OPENING)
        if word in self.knowledge.rows and len(word) > 2 and (known := self._known)[0]:
            cosines = products(known[1], known[2], np.multiply(*self.knowledge.coded([word]))[0])
            near = np.flatnonzero(cosines > _ALIKE_FROM)
            near = near[np.argsort(-cosines[near])[:_MAX_ALIKE]]
            alike = {known[0][row]: _strength(word, known[0][row], cosines[row]) for row in near}
            if word in self.ids:
                alike = {other: s if s > SURE else s * _BESIDE_THE_WORD_ITSELF for other, s in alike.items()}
            return _strongest(found, alike)
        if word.isalpha() and len(word) >= _MIN_LETTERS:
            openings = (word[:length] for length in range(_MIN_LETTERS, len(word)))
            clipped = (*self._opened_by(word), *filter(self.ids.__contains__, openings))
            found = _strongest(found, {w: _OF_A_CLIPPED_WORD for w in clipped if w not in self.knowledge.rows})
        if word.isalpha() and len(word) >= _MIN_LETTERS and word not in self.ids:
            edits = 1 + (len(word) >= _LETTERS_FOR_TWO_TYPOS)
            typos = process.extract(word, self._spelt, scorer=OSA.distance, score_cutoff=edits, limit=3)
            found |= {meant: _OF_A_TYPO for meant, distance, _ in typos if distance == typos[0][1]}
        return found

    def _of_word(
        self, word: str, is_lacking: bool, joined: tuple[str, ...], phrases: tuple[str, ...]
    ) -> tuple[Match, float]:
        """With how much it tells. It spells `joined` together with a neighbour, and is a part of the `phrases`."""
        strengths = self.like(word) | dict.fromkeys(joined, 1.0)
        others = [(other.split(), strength) for phrase in phrases for other, strength in self._others(phrase).items()]
        match = self._holding(_strongest(strengths, {terms[0]: s for terms, s in others if not terms[1:]}), is_lacking)
        for terms, strength in ((terms, strength) for terms, strength in others if terms[1:]):
            found = [self._holding({term: strength}, is_lacking) for term in terms]
            _, names, anywhere = np.min(found, axis=0)
            # In a long text, the words must stand together.
            anywhere = np.maximum(names, anywhere * (self.pairs(" ".join(terms)) > 0))
            match = Match(*np.maximum(match, (np.minimum(found[-1].kind, anywhere), names, anywhere)))
        holders = np.count_nonzero(match.anywhere > SURE)
        return match, float(np.log1p(len(self.catalog) / (holders or np.sqrt(len(self.catalog)))))

    def _holding(self, strengths: Mapping[str, float], is_lacking: bool) -> Match:
        kind, names, texts = np.zeros((3, len(self.catalog)), np.float32)
        keys = [self.ids[word] + is_lacking * len(self.words) for word in strengths]
        for postings, found in ((self._kinds, kind), (self._names, names), (self._texts, texts)):
            postings.raise_all(found, keys, strengths.values())
        return Match(kind, names, np.maximum(names, texts, out=texts))

    @cached_property
    def _synonyms(self) -> dict[str, list[str]]:
        groups = ([" ".join(telling_terms(one)) for one in group] for group in self.catalog.site.get("synonyms", ()))
        return {phrase: group for group in groups for phrase in group}

    def _others(self, phrase: str) -> dict[str, float]:
        """The catalogue's own ways to say it, by the builder's synonyms or by what is known of sorts of goods."""
        found = dict.fromkeys(self.knowledge.sorts.get(phrase, "").split("|"), _OF_A_SORT)
        found |= dict.fromkeys(self._synonyms.get(phrase, ()), 1.0)
        return {other: s for other, s in found.items() if other and all(term in self.ids for term in other.split())}

    def _standing_for(self, word: str) -> dict[str, float]:
        """The catalogue's single words that are like it or a sort of it, each with how surely."""
        return _strongest(self.like(word), {other: s for other, s in self._others(word).items() if " " not in other})

    def is_a_synonym(self, text: str) -> bool:
        """Whether it is the builder's own word for something that an item has."""
        return " ".join(telling_terms(text)) in self._synonyms and bool(self.having(text).any())

    def terms(self, text: str) -> list[tuple[str, bool]]:
        """A text's terms, with any that is two of the catalogue's run together taken apart."""
        found = []
        for word, is_lacking in terms_of(text)[:_MAX_TERMS]:
            is_strange = word.isalpha() and is_telling(word) and word not in self.ids and len(word) > _MIN_LETTERS
            halves = ((word[:cut], word[cut:]) for cut in range(1, len(word) - 2) if is_strange)
            parts = next((half for half in halves if self._are_paired(*half)), (word,))
            found += [(part, is_lacking) for part in parts]
        return found

    def _known_phrases(self, words: Sequence[str]) -> list[tuple[str, ...]]:
        """For each word, the longest phrase around it that has other names: "peanut butter" is no butter."""
        phrases: list[tuple[str, ...]] = []
        while (start := len(phrases)) < len(words):
            runs = (" ".join(words[start:end]) for end in range(min(len(words), start + _LONGEST_PHRASE), start, -1))
            phrase = next((run for run in runs if run in self._synonyms or run in self.knowledge.sorts), None)
            phrases += [(phrase,)] * len(phrase.split()) if phrase else [()]
        return phrases

    def _are_paired(self, first: str, second: str) -> bool:
        return first in self.ids and second in self.ids and self._pair_key(first, second) in self._pairs.keys

    def _pair_key(self, first: str, second: str) -> int:
        return self.ids[first] * len(self.words) + self.ids[second]

    def _word_matches(self, text: str, is_lacking: bool = False) -> list[WordMatch]:
        """That of each telling word. With `is_lacking`, of the items that say that they are free of it."""
        terms, found = self.terms(text), []
        phrases = iter(self._known_phrases([word for word, _ in terms if is_telling(word)]))
        for place, (word, lacks) in ((place, term) for place, term in enumerate(terms) if is_telling(term[0])):
            around, own = [term for term, _ in terms[max(0, place - 1) : place + 2]], next(phrases)
            joined = tuple(one + other for one, other in pairwise(around) if one.isalpha() and one + other in self.ids)
            if not (word == "free" and place and terms[place - 1][1]):
                match, weight = self._word(word, lacks or is_lacking, tuple(filter(is_telling, joined)), own)
                found.append(WordMatch(word, match, weight))
        return found

    def _match(self, text: str, is_lacking: bool = False) -> Match:
        """The rarer a word, the more it counts. A phrase's last word says what kind of thing it is."""
        if not (found := self.word_matches(text, is_lacking)):
            return Match(*np.zeros((3, len(self.catalog)), np.float32))
        total = sum(word.weight for word in found)
        names, anywhere = (sum(word.match[field] * (word.weight / total) for word in found) for field in (1, 2))
        return Match(found[-1].match.kind, np.asarray(names), np.asarray(anywhere))

    def rare_words(self, text: str) -> np.ndarray:
        """In a long text, one word that few items have and few people use may say all: a place, a model."""
        found, most = self.word_matches(text), np.log1p(len(self.catalog))
        terms = (word.match.anywhere**2 * np.float32(word.weight / most * rarity(word.word)) for word in found)
        return np.sqrt(sum(terms, np.zeros(len(self.catalog), np.float32)))

    def _in_pairs(self, text: str) -> np.ndarray:
        """The share of the text's pairs of neighbours that stand together in each item too."""
        pairs = [pair for pair in pairwise(term for term, _ in self.terms(text)) if all(map(is_telling, pair))]
        shares = np.zeros((1 + len(pairs), len(self.catalog)), np.float32)
        for row, pair in zip(shares, pairs, strict=False):
            if all(term in self.ids for term in pair):
                self._pairs.raise_to(row, self._pair_key(*pair))
        return shares.sum(axis=0) / max(len(pairs), 1)

    def having(self, text: str, in_names: bool = False, is_lacking: bool = False) -> np.ndarray:
        """A mask of the items that have all of its words."""
        found = [match.names if in_names else match.anywhere for _, match, _ in self.word_matches(text, is_lacking)]
        return np.min(found, axis=0) > SURE if found else np.zeros(len(self.catalog), bool)

    def commonest_kinds(self, count: int) -> list[str]:
        totals = np.add.reduceat(self._kinds.strengths == 1, self._kinds.starts[:-1], dtype=int)
        words = (self.words[key] for key in self._kinds.keys[np.argsort(-totals)[: 4 * count]].tolist())
        return [word for word in words if word in self.knowledge.rows and word[2:]][:count]

    def titled(self, words: str) -> list[int]:
        """The items whose titles have these very words, if they are so few that the words are a name."""
        found = [match.names == 1 for _, match, _ in self.word_matches(words)]
        items = np.flatnonzero(np.all(found, axis=0)).tolist() if found else []
        return items if len(items) <= _MAX_NAMESAKES else []

    def in_names(self, word: str) -> np.ndarray:
        """How strongly each item's title or columns have this very term."""
        strengths = np.zeros(len(self.catalog), np.float32)
        if word in self.ids:
            self._names.raise_to(strengths, self.ids[word])
        return strengths

    def _measuring(self, span: Range, unit: str) -> np.ndarray:
        """A mask of the items whose names, or failing that whose texts, give a quantity in this range: "18V"."""
        inside, stated = np.zeros((2, len(self.catalog)), np.float32)
        for key, value, own_unit in self._quantities:
            if own_unit != unit and not (unit_of(own_unit) and unit_of(unit)):
                continue
            if (converted := convert(value, own_unit, unit)) is not None:
                self._pairs.raise_to(stated, key)
                if span.holds(np.array(converted)):
                    self._pairs.raise_to(inside, key)
        return (inside > 0) & (inside >= stated)

    @cached_property
    def _quantities(self) -> list[tuple[int, float, str]]:
        is_amount = np.array([word.replace(".", "", 1).isdecimal() for word in self.words])
        keys = self._pairs.keys[is_amount[self._pairs.keys // len(self.words)]].tolist()
        pairs = ((key, *divmod(key, len(self.words))) for key in keys)
        return [(key, float(self.words[one]), self.words[other]) for key, one, other in pairs if not is_amount[other]]


def _strongest(one: dict[str, float], other: dict[str, float]) -> dict[str, float]:
    return {word: max(one.get(word, 0), other.get(word, 0)) for word in one | other}


def _strength(word: str, other: str, cosine: float) -> float:
    """ "Black" is near "white", so likeness alone is never sure. "Smoked" is a form of "smoky"."""
    shared, shorter = Prefix.similarity(word, other), min(len(word), len(other))
    if cosine > _SAME_FROM or (
        cosine > _ONE_ROOT_FROM and shared >= max(3, shorter - 1) and abs(len(word) - len(other)) < 5
    ):
        return _OF_THE_SAME_MEANING
    return float(np.interp(cosine, [_ALIKE_FROM, _SAME_FROM], [0.1, SURE]))


def _values(catalog: Catalog, columns: Sequence[str]) -> Iterator[str]:
    return (". ".join(map(". ".join, row)) for row in zip(*(catalog.facts[name] for name in columns), strict=True))


def _prose(catalog: Catalog) -> Iterator[str]:
    """A product's address often holds what its title leaves out, such as the maker."""
    links = [catalog.links[name] for name in catalog.having_role(Role.LINK) if name in catalog.links]
    columns = [catalog.descriptions or [""] * len(catalog), *(map(_path, column) for column in links)]
    return map(". ".join, zip(*columns, strict=True))


def _path(link: str) -> str:
    return link.split("/", 3)[-1].partition("?")[0] if link.count("/") > 2 else ""


def _by_repeats(terms: Terms, words: int) -> np.ndarray:
    _, places, counts = np.unique(terms.texts * np.int64(words) + terms.ids, return_inverse=True, return_counts=True)
    return np.array(_IN_A_TEXT, np.float32)[np.minimum(counts, len(_IN_A_TEXT)) - 1][places]
