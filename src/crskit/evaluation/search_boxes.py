"""Two simple searches to set beside the assistant. Each is told where the shopper moved on to another product."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from ..catalog.catalog import Catalog
from ..catalog.text import content_words
from ..index.encoders import bundled_encoders

_PRICE_BOUND = re.compile(r"\b(?:(under|below|less than|up to|max)|over|above|more than|at least) \D{0,3}(\d[\d,.]*)")
_REFUSAL = re.compile(r"\b(?:no|not|without|nothing with|except) (?:an? |the |any )?([a-z]{3,})")


class PlainSearch:
    """MiniLM's cosine with each row's text."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog, self.embed = catalog, bundled_encoders().search.embed
        self.texts = catalog.texts()
        self.vectors = self.embed(self.texts)

    def scores(self, query: str) -> np.ndarray:
        return self.vectors @ self.embed([query])[0]


class HybridSearch:
    """That, a vector of the title, each word's best match, letter groups, and two patterns for bounds and refusals."""

    def __init__(self, plain: PlainSearch) -> None:
        self.plain, self.catalog, self.embed = plain, plain.catalog, plain.embed
        self.titles = self.embed(self.catalog.titles)
        self.word_ids, self.words = _counts(content_words(text[:600]) for text in plain.texts)
        self.word_vectors = self.embed(list(self.word_ids))
        self.group_ids, groups = _counts(_letter_groups(text[:300]) for text in plain.texts)
        self.rarities = np.log(len(self.catalog) / np.bincount(groups.indices)) + 1
        groups = groups * self.rarities
        self.groups = sparse.csc_array(groups / np.sqrt((groups**2).sum(axis=1))[:, None].clip(1e-9))

    def scores(self, query: str) -> np.ndarray:
        query, catalog = query.lower(), self.catalog
        wanted = _REFUSAL.sub(" ", _PRICE_BOUND.sub(" ", query))
        scores = (self.plain.scores(wanted) + self.titles @ self.embed([wanted])[0]) / 2
        scores = scores + self._word_matches(content_words(wanted)) + self._letter_matches(wanted) / 2
        for word in _REFUSAL.findall(query):
            scores -= [word in text.lower() for text in self.plain.texts]
        for is_most, digits in _PRICE_BOUND.findall(query)[-1:] if catalog.price_column else ():
            prices = catalog.number_columns[catalog.price_column or ""]
            bound = float(digits.replace(",", "").partition(".")[0])
            scores -= 2 * ~(prices <= bound if is_most else prices >= bound)
        return scores

    def _word_matches(self, words: Sequence[str]) -> np.ndarray:
        total, weights = np.zeros(len(self.catalog)), 1e-9
        for cosines in self.embed(words) @ self.word_vectors.T if words else ():
            best = (self.words.sign() * cosines).max(axis=1).toarray().ravel()
            weights += (rarity := np.log(len(best) / (1 + (best > 0.8).sum())) + 1)
            total += rarity * best
        return total / weights

    def _letter_matches(self, text: str) -> np.ndarray:
        ids = [self.group_ids[group] for group in set(_letter_groups(text)) if group in self.group_ids]
        return np.asarray(self.groups[:, ids] @ self.rarities[ids]) / max(np.linalg.norm(self.rarities[ids]), 1e-9)


def _letter_groups(text: str) -> list[str]:
    words = [f" {word} " for word in text.lower().split()]
    return [word[at : at + size] for word in words for size in (3, 4) for at in range(len(word) - size + 1)]


def _counts(rows: Iterable[Sequence[str]]) -> tuple[dict[str, int], sparse.csr_array]:
    ids: dict[str, int] = {}
    counted = [Counter(ids.setdefault(token, len(ids)) for token in row) for row in rows]
    entries = [count for row in counted for count in row.values()], [token for row in counted for token in row]
    return ids, sparse.csr_array((*entries, np.cumsum([0, *map(len, counted)])), (len(counted), len(ids)), float)
