"""What search knows before it meets a catalogue: which words are alike, what things are, and what they are for."""

import json
from collections.abc import Mapping, Sequence
from functools import cache, cached_property

import numpy as np
from safetensors.numpy import load as load_tensors

from ..checkpoint.loading import BUNDLED
from .encoders import bundled_encoders
from .int8 import SCALE, unpacked_rows
from .terms import END, PAUSE, STOP, Terms

BUNDLED_KNOWLEDGE = BUNDLED / "search" / "knowledge.safetensors"
BUNDLED_WEIGHTS = BUNDLED / "search" / "weights.json"
# Whether a word of a title says what the thing is depends on the words at these distances from it.
NEIGHBOURS = (-2, -1, 0, 1, 2)
# Small networks. They move a need towards the goods that meet it, bring the wordings of a question together, bring a
# question to its answer, and find what a title's thing is.
NEEDS, QUESTIONS, ANSWERS, KINDS = "needs", "questions", "answers", "kinds"
FILM_TRAITS, _NO_TRAIT, _SURELY_A_TRAIT = "film_traits", "none", 0.5
# A title's thing seldom comes after one of these.
_BREAKS = frozenset({PAUSE, STOP, "for", "with", "in", "by", "w", "to"})
_MAX_BREAKS = 3
_FIRST_WORD, _PLACE_OF_A_NUMBER, _LAST_WORD, _OF_THE_COMMONEST = 2000, 8000, 30_000, 0.2


class Knowledge:
    """`tensors` are what `training/search_training.py` wrote."""

    def __init__(self, tensors: Mapping[str, np.ndarray]) -> None:
        self.tensors = tensors
        self.rows = {word: row for row, word in enumerate(tensors["words"].tobytes().decode().split("\n"))}

    @cached_property
    def sorts(self) -> dict[str, str]:
        """For a shopper's phrase, those that a listing may have in its place, joined by bars. All are plain terms."""
        return dict(line.split("\t") for line in self.tensors["sorts"].tobytes().decode().splitlines())

    @cached_property
    def goods(self) -> frozenset[str]:
        """The phrases that are known to name a sort of thing."""
        return frozenset(other for others in self.sorts.values() for other in others.split("|"))

    def coded(self, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """The unit vectors of these known words, in int8 and with their scales."""
        rows = [self.rows[word] for word in words]
        return self.tensors["vectors"][rows], self.tensors["vectors" + SCALE][rows]

    def likeness(self, one: str, other: str) -> float:
        """Their cosine, or 0 if either is unknown."""
        vectors = np.multiply(*self.coded([word for word in (one, other) if word in self.rows]))
        return float(vectors[0] @ vectors[1]) if len(vectors) == 2 else 0.0

    def traits(self, words: Sequence[str]) -> np.ndarray:
        """A row for each: its vector, and what sort of term it is."""
        is_known = np.array([word in self.rows for word in words], bool)
        vectors = np.zeros((len(words), self.tensors["vectors"].shape[1]), np.float32)
        vectors[is_known] = np.multiply(*self.coded([word for word in words if word in self.rows]))
        sorts = [(w == END, w in (PAUSE, STOP), w[0].isdigit(), w in _BREAKS, len(w) < 3) for w in words]
        return np.hstack([vectors, ~is_known[:, None], np.array(sorts).reshape(len(words), -1)], dtype=np.float32)

    def kind_strengths(self, titles: Terms, words: Sequence[str]) -> np.ndarray:
        """For each term of the titles, how likely it is to say what the thing is, beside its title's likeliest."""
        by_word = np.vstack([self._run(KINDS, self.traits(words[at : at + 4096])) for at in range(0, len(words), 4096)])
        logits = self.tensors[f"{KINDS}.breaks"][breaks_before(titles, words)]
        for column, distance in enumerate(NEIGHBOURS):
            logits += by_word[neighbours(titles, distance, words.index(END)), column]
        starts = np.flatnonzero(np.diff(titles.texts, prepend=-1))
        return np.exp(logits - np.maximum.reduceat(logits, starts)[titles.texts])

    def film_trait(self, words: str) -> str:
        """The one that they ask for, if any. Its opposite begins with "not"."""
        vector = bundled_encoders().search.embed_queries([words])[0]
        logits = unpacked_rows(self.tensors, f"{FILM_TRAITS}.weight") @ vector + self.tensors[f"{FILM_TRAITS}.bias"]
        trait = self.tensors[FILM_TRAITS].tobytes().decode().split("\n")[logits.argmax()]
        return trait if trait != _NO_TRAIT and 1 / np.exp(logits - logits.max()).sum() > _SURELY_A_TRAIT else ""

    def moved(self, vectors: np.ndarray, adapter: str) -> np.ndarray:
        """The search encoder's vectors, after the small network of this name."""
        moved = vectors + self._run(adapter, vectors)
        return moved / np.linalg.norm(moved, axis=-1, keepdims=True)

    def _run(self, network: str, vectors: np.ndarray) -> np.ndarray:
        first, last = self._layers[network]
        return np.maximum(vectors @ first + self.tensors[f"{network}.0.bias"], 0) @ last

    @cached_property
    def _layers(self) -> dict[str, list[np.ndarray]]:
        names = (name for name in (NEEDS, QUESTIONS, ANSWERS, KINDS) if f"{name}.0.bias" in self.tensors)
        return {name: [unpacked_rows(self.tensors, f"{name}.{layer}.weight").T for layer in (0, 2)] for name in names}


def rarity(word: str) -> float:
    """In English at large, up to 1. The encoder's vocabulary lists its words from the commonest."""
    place = bundled_encoders().splitter.token_to_id(word) if word.isalpha() else _PLACE_OF_A_NUMBER
    return float(np.interp(np.log(place or _LAST_WORD), np.log([_FIRST_WORD, _LAST_WORD]), [_OF_THE_COMMONEST, 1]))


def neighbours(titles: Terms, distance: int, beyond: int) -> np.ndarray:
    """The term at this distance from each, which is `beyond` outside its own title."""
    return np.where(np.roll(titles.texts, -distance) == titles.texts, np.roll(titles.ids, -distance), beyond)


def breaks_before(titles: Terms, words: Sequence[str]) -> np.ndarray:
    is_break = np.array([word in _BREAKS for word in words], np.int32)[titles.ids]
    before = is_break.cumsum() - is_break
    starts = np.flatnonzero(np.diff(titles.texts, prepend=-1))
    return np.minimum(before - before[starts][titles.texts], _MAX_BREAKS)


@cache
def bundled_knowledge() -> Knowledge:
    return Knowledge(load_tensors(BUNDLED_KNOWLEDGE.read_bytes()))


@cache
def bundled_weights() -> dict[str, dict[str, float]]:
    """Those of the signals for `search`, and of the evidence for a thing's `presence`."""
    return dict(json.loads(BUNDLED_WEIGHTS.read_bytes()))
