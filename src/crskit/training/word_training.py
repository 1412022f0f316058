"""Teaching search about words, titles and needs, from the model-written goods of `corpus/goods`."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from ..datasets.goods import Good
from ..evaluation.reading import share
from ..index.encoders import bundled_encoders
from ..index.int8 import pack
from ..index.knowledge import KINDS, NEEDS, NEIGHBOURS, Knowledge, breaks_before, neighbours
from ..index.terms import END, Spellings, Terms, is_telling, telling_terms, terms_of
from ..models.parts.tensors import float_weights

_WORD_SIZE, _PULL_OF_A_SYNONYM, _OF_A_LOOSE_SYNONYM = 192, 0.45, 0.3
_KIND_STEPS, _KIND_DECAY, _KIND_HIDDEN_SIZE = 200, 1.5e-4, 96
_HIDDEN_SIZE, _NEED_EPOCHS, _BATCH, _SHARPNESS, _KEEPING = 768, 12, 128, 25.0, 2.0


def unmarked(title: str) -> str:
    return title.replace("[", "").replace("]", "")


def word_vectors(goods: Sequence[Good], more_words: Iterable[str]) -> dict[str, np.ndarray]:
    """The encoder's vector for each word alone, drawn towards those of its synonyms. Titles' brands are left out."""
    encoders = bundled_encoders()
    texts = [*encoders.splitter.get_vocab(), *more_words, *(t for g in goods for t in (g.name, *g.synonyms, *g.needs))]
    Terms.of((text for text in texts if text.isascii() and text[:1].isalpha()), spellings := Spellings())
    words = sorted(word for word in spellings if word.isalpha() and word[1:])
    vectors, rows = encoders.search.embed(words), {word: row for row, word in enumerate(words)}
    vectors -= vectors.mean(axis=0)
    vectors = _unit(vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, -_WORD_SIZE:])
    pulls = np.zeros_like(vectors)
    for good in goods:
        name, *synonyms = (telling_terms(text) or [""] for text in (good.name, *good.synonyms))
        for other in (other for other in synonyms if other[-1] != name[-1] and {other[-1], name[-1]} <= rows.keys()):
            # "Running shoe" and "trainer" say less of their last words than "sofa" and "couch" do.
            pair, weight = [rows[name[-1]], rows[other[-1]]], 1 if name[:-1] == other[:-1] else _OF_A_LOOSE_SYNONYM
            pulls[pair] += weight * vectors[pair[::-1]]
    pulls /= np.linalg.norm(pulls, axis=1, keepdims=True).clip(min=1)
    tensors = pack({"vectors": _unit(vectors + _PULL_OF_A_SYNONYM * pulls)})
    return tensors | {"words": np.frombuffer("\n".join(words).encode(), np.uint8)}


def sorts_table(sorts: Iterable[tuple[str, Sequence[str]]], goods: Sequence[Good]) -> dict[str, np.ndarray]:
    """With the synonyms that only one kind of goods goes by."""
    bearers = Counter(synonym for good in goods for synonym in {good.name, *good.synonyms})
    named = [(synonym, [good.name]) for good in goods for synonym in good.synonyms if bearers[synonym] == 1]
    table: dict[str, dict[str, None]] = defaultdict(dict)
    for phrase, others in (*sorts, *named):
        if _is_plain(phrase):
            key = " ".join(telling_terms(phrase))
            plain = (" ".join(telling_terms(text)) for text in others if _is_plain(text))
            table[key] |= dict.fromkeys(other for other in plain if other != key)
    lines = (f"{key}\t{'|'.join(others)}" for key, others in sorted(table.items()) if others)
    return {"sorts": np.frombuffer("\n".join(lines).encode(), np.uint8)}


def _is_plain(phrase: str) -> bool:
    """It means the same without the words that search leaves out."""
    return all(is_telling(term) and not lacks for term, lacks in terms_of(phrase))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)


def _titles(goods: Sequence[Good]) -> list[str]:
    return [title for good in goods for title in good.titles if "]" in title]


def _marked(titles: Sequence[str]) -> tuple[Terms, list[str], np.ndarray]:
    """The titles, their words, and the place among all their terms of each title's last marked one."""
    terms = Terms.of(map(unmarked, titles), spellings := Spellings())
    starts = np.flatnonzero(np.diff(terms.texts, prepend=-1))
    return terms, list(spellings), starts + [len(terms_of(unmarked(title.partition("]")[0]))) - 1 for title in titles]


def kind_weights(goods: Sequence[Good], categories: Iterable[str], knowledge: Knowledge) -> dict[str, np.ndarray]:
    """A softmax over each title's terms. Put into the titles, `categories` teach that a desk lamp is a lamp."""
    rng, titles = random.Random(0), _titles(goods)
    framed = ((name, rng.choice(titles)) for name in categories if _is_plain(name))
    refilled = [f"{title.partition('[')[0]}[{name}]{title.rpartition(']')[2]}" for name, title in framed]
    terms, words, marked = _marked([*titles, *titles, *refilled])
    traits, breaks = torch.from_numpy(knowledge.traits(words)), breaks_before(terms, words)
    around = [torch.from_numpy(neighbours(terms, distance, words.index(END))) for distance in NEIGHBOURS]
    first, last = nn.Linear(traits.shape[1], _KIND_HIDDEN_SIZE), nn.Linear(_KIND_HIDDEN_SIZE, len(around), bias=False)
    network, of_breaks = nn.Sequential(first, nn.ReLU(), last), nn.Parameter(torch.zeros(4))
    optimizer, texts = torch.optim.Adam([*network.parameters(), of_breaks], 0.05), torch.from_numpy(terms.texts).long()
    for _ in range(_KIND_STEPS):
        by_place = (row.index_select(0, ids) for row, ids in zip(network(traits).T, around, strict=True))
        logits = sum(by_place, of_breaks[breaks])
        totals = torch.zeros(len(marked)).index_add(0, texts, logits.exp())
        size = first.weight.square().sum() + last.weight.square().sum()
        optimizer.zero_grad()
        ((totals.log() - logits[marked]).mean() + _KIND_DECAY * size).backward()
        optimizer.step()
    weights = float_weights(network) | {"breaks": of_breaks.detach().numpy()}
    return pack({f"{KINDS}.{name}": weight for name, weight in weights.items()})


def new_adapter(size: int, hidden_size: int) -> nn.Module:
    """What `Knowledge.moved` runs. At first it moves nothing."""
    adapter = nn.Sequential(nn.Linear(size, hidden_size), nn.ReLU(), nn.Linear(hidden_size, size, bias=False))
    nn.init.zeros_(adapter.get_parameter("2.weight"))
    return adapter


def need_weights(goods: Sequence[Good], queries: Sequence[str]) -> dict[str, np.ndarray]:
    """A small network moves a need's vector to its goods', and leaves those of ordinary `queries` where they are.

    The encoder itself is not changed, so the vectors that users have saved stay good.
    """
    texts = [(text, row) for row, good in enumerate(goods) for text in (*good.needs, *good.synonyms, good.name)]
    needs, kept = (torch.from_numpy(_embed(some)) for some in ([text for text, _ in texts], queries))
    targets, rows = torch.from_numpy(_goods_vectors(goods)), torch.tensor([row for _, row in texts])
    adapter = new_adapter(needs.shape[1], _HIDDEN_SIZE)
    optimizer = torch.optim.AdamW(adapter.parameters(), weight_decay=0.1)
    for epoch in range(_NEED_EPOCHS):
        optimizer.param_groups[0]["lr"] = 1e-3 * (1 - epoch / _NEED_EPOCHS)
        for batch in torch.randperm(len(needs)).split(_BATCH):
            moved = F.normalize(needs[batch] + adapter(F.dropout(needs[batch], 0.2)))
            drift = adapter(kept[torch.randint(len(kept), (_BATCH,))]).square().sum(dim=1).mean()
            optimizer.zero_grad()
            (F.cross_entropy(_SHARPNESS * moved @ targets.T, rows[batch]) + _KEEPING * drift).backward()
            optimizer.step()
    return pack({f"{NEEDS}.{name}": weight for name, weight in float_weights(adapter).items()})


def _embed(texts: Sequence[str]) -> np.ndarray:
    return bundled_encoders().search.embed(texts)


def _goods_vectors(goods: Sequence[Good]) -> np.ndarray:
    texts = [[good.name, *map(unmarked, good.titles)] for good in goods]
    starts = np.cumsum([0, *map(len, texts[:-1])])
    return _unit(np.add.reduceat(_embed([text for some in texts for text in some]), starts))


def goods_scores(goods: Sequence[Good], knowledge: Knowledge) -> dict[str, dict[str, Any]]:
    """A need is to find its own kind among all of these."""
    terms, words, marked = _marked(_titles(goods))
    rows = {"A title's kind is found": share((knowledge.kind_strengths(terms, words)[marked] == 1).tolist())}
    needs, targets = _embed([need for good in goods for need in good.needs]), _goods_vectors(goods)
    own = np.repeat(np.arange(len(goods)), [len(good.needs) for good in goods])
    for name, vectors in (("by the encoder alone", needs), ("once it is moved", knowledge.moved(needs, NEEDS))):
        rows[f"A need finds its kind, {name}"] = share(((vectors @ targets.T).argmax(axis=1) == own).tolist())
    return rows
