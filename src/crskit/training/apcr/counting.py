"""Counting which items follow which tokens, and folding the counts into vectors for a reduced model."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import torch
from scipy import sparse

from ...bulk import progress
from ...catalog.text import FUNCTION_WORDS, name_key
from ...dialogue.messages import Dialogue, join_turns
from ...index.cooccurrence import FAINT, Cooccurrence
from ...index.int8 import pack
from ...index.tokens import SPECIAL_TOKENS
from ...models.tokenization.tokenizer import CRSTokenizer
from ...ranking.co_mentions import recent_words

# All chosen on ReDial's validation set. A pair counts for less for each turn between its two, and if the second came
# first. The oldest dialogue counts for exp(-_AGEING) of the newest.
_PER_TURN, _BACKWARDS, _AGEING = 0.85, 0.7, 1.5
# Added to a row's total, so that one chance pair is not taken for a rule.
_ITEM_DOUBT, _WORD_DOUBT = 5.0, 10.0
_MAX_PER_ROW, _ROWS_PER_STEP = 200, 512
_RANK, _EPOCHS, _LEARNING_RATE = 160, 80, 0.03
_MIN_MENTIONS_OF_A_WORD = 4
_KEPT_OF_THE_OLD = 0.3

Entry = tuple[int, int, float]
# Some items, and the share of each.
Row = tuple[np.ndarray, np.ndarray]


def count_cooccurrence(
    tokenizer: CRSTokenizer, dialogues: Sequence[Dialogue], tastes: Sequence[Sequence[int]] = ()
) -> Cooccurrence | None:
    """From human `dialogues`, oldest first, and from the items that each of some users liked.

    A table that the tokenizer already has is mixed in.
    """
    if not dialogues and not tastes:
        return tokenizer.index.cooccurrence
    first_item, num_items, num_tokens = tokenizer.first_item_id, len(tokenizer.catalog), len(tokenizer)
    pairs: list[Entry] = []
    contexts: list[Entry] = []
    followers: list[Entry] = []
    cases = 0
    for number in progress(range(len(dialogues)), "Counting"):
        turns = tokenizer.encode_messages(join_turns(dialogues[number]["messages"]))
        firsts = {item: place for place, turn in reversed(list(enumerate(turns))) for item in turn.items}
        pairs += _pairs(firsts, first_item, float(np.exp(-_AGEING * (1 - number / len(dialogues)))))
        for place in sorted(set(firsts.values()) - {0}):
            # With the turn itself, since that is where an item is described.
            words = recent_words(turns[: place + 1], tokenizer.index.tokens)
            contexts += [(token, cases, weight) for token, weight in words.items()]
            followers += [(cases, item, 1.0) for item in firsts if firsts[item] == place]
            cases += 1
    said = _matrix(contexts, (num_tokens, cases))
    weights = _word_weights(tokenizer, np.diff(said.indptr), cases)
    said = sparse.diags_array((weights > 0).astype(np.float32)) @ said
    likings = ((user, item, 1.0) for user, taste in enumerate(tastes) for item in taste)
    liked = _matrix(likings, (len(tastes), num_items))
    # Each of a user's likes has one vote, spread over their others.
    voters = ((first_item + item, user, 1 / len(taste)) for user, taste in enumerate(tastes) for item in taste)
    left = sparse.hstack([_matrix(pairs, (num_tokens, num_items)), said, _matrix(voters, (num_tokens, len(tastes)))])
    right = sparse.vstack([sparse.eye_array(num_items), _matrix(followers, (cases, num_items)), liked])
    rows = list(_strongest(left.tocsr(), right.tocsr(), range(first_item, first_item + num_items)))
    if earlier := tokenizer.index.cooccurrence:
        for token, (items, shares) in enumerate(rows):
            if (row := earlier.row_of(token, num_items)) is not None:
                rows[token] = _mixed(items, shares, *earlier.shares(row))
                weights[token] = earlier.weights[row] or weights[token]
    return _table(first_item, num_items, weights, rows)


def _mixed(items: np.ndarray, shares: np.ndarray, old_items: np.ndarray, old_shares: np.ndarray) -> Row:
    """What was counted before takes the share that the new counts leave in doubt."""
    every, places = np.unique(np.concatenate([items, old_items]), return_inverse=True)
    return every, np.bincount(places, np.concatenate([shares, old_shares * max(1 - shares.sum(), _KEPT_OF_THE_OLD)]))


def with_items_moved(tokenizer: CRSTokenizer, sources: np.ndarray) -> Cooccurrence:
    """The tokenizer's table for another catalogue. `sources` has each new item's old position, or -1."""
    table, first, num_items = tokenizer.index.cooccurrence, tokenizer.first_item_id, len(tokenizer.catalog)
    assert table
    targets = np.full(num_items, -1)
    targets[sources[sources >= 0]] = np.flatnonzero(sources >= 0)
    item_tokens = [first + source if source >= 0 else None for source in sources.tolist()]
    tokens = [*range(first), *item_tokens, *range(first + num_items, len(tokenizer))]
    old_rows = [None if token is None else table.row_of(token, num_items) for token in tokens]
    rows = []
    for row in old_rows:
        items, shares = (np.zeros(0, int), np.zeros(0)) if row is None else table.shares(row)
        rows.append((targets[items][targets[items] >= 0], shares[targets[items] >= 0]))
    weights = np.array([0 if row is None else table.weights[row] for row in old_rows], dtype=np.float32)
    return _table(first, len(sources), weights, rows)


def _table(num_words: int, num_items: int, weights: np.ndarray, rows: Sequence[Row]) -> Cooccurrence:
    items, shares = (np.concatenate(column) for column in zip(*rows, strict=True))
    return Cooccurrence(
        {
            "sizes": np.array([num_words, num_items, len(rows) - num_words - num_items]),
            "weights": weights,
            "starts": np.cumsum([0, *(len(items) for items, _ in rows)], dtype=np.int64),
            "items": items.astype(np.int32),
            "strengths": np.log1p(shares / FAINT).astype(np.float16),
        }
    )


def _pairs(firsts: dict[int, int], first_item: int, weight: float) -> Iterator[Entry]:
    for one, start in firsts.items():
        for other, end in firsts.items():
            nearness = _PER_TURN ** max(abs(end - start) - 1, 0) * (1 if end >= start else _BACKWARDS)
            yield first_item + one, other, weight * nearness


def _matrix(entries: Iterable[Entry], shape: tuple[int, int]) -> sparse.csr_array:
    table = np.fromiter(entries, dtype=[("row", np.int32), ("column", np.int32), ("value", np.float32)])
    return sparse.csr_array((table["value"], (table["row"], table["column"])), shape=shape)


def _word_weights(tokenizer: CRSTokenizer, mentions: np.ndarray, cases: int) -> np.ndarray:
    """A rare word tells most, and a function word nothing."""
    weights = np.log(max(cases, 1) / mentions.clip(min=1)) ** 2 * (mentions >= _MIN_MENTIONS_OF_A_WORD)
    keys = map(name_key, tokenizer.words)
    weights[[n for n, key in enumerate(keys) if n < len(SPECIAL_TOKENS) or not key or key in FUNCTION_WORDS]] = 0
    return weights.astype(np.float32)


def _strongest(left: sparse.csr_array, right: sparse.csr_array, item_rows: range) -> Iterator[Row]:
    """Each row of their product, cut down. The whole product might not fit in memory."""
    for start in range(0, left.shape[0], _ROWS_PER_STEP):
        block = left[start : start + _ROWS_PER_STEP] @ right
        for row, (first, end) in enumerate(zip(block.indptr, block.indptr[1:], strict=False), start=start):
            items, counts = block.indices[first:end], block.data[first:end]
            is_other = (items != row - item_rows.start) & (counts > 0)
            items, counts = items[is_other], counts[is_other]
            best = np.argsort(-counts, kind="stable")[:_MAX_PER_ROW]
            total = counts.sum() + (_ITEM_DOUBT if row in item_rows else _WORD_DOUBT)
            yield items[best], counts[best] / total


def factorise(counted: Cooccurrence) -> Cooccurrence:
    """Vectors whose products give the strengths where they are positive.

    Any product below zero will do for a pair that never came up, so far fewer dimensions serve than in an SVD.
    """
    tensors, random = counted.tensors, torch.Generator().manual_seed(0)
    parts = tensors["strengths"].astype(np.float32), tensors["items"], tensors["starts"]
    strengths = sparse.csr_array(parts, shape=(len(counted.weights), counted.items))
    filled = np.flatnonzero(np.diff(strengths.indptr))
    sources, targets = (0.1 * torch.randn(count, _RANK, generator=random) for count in (len(filled), counted.items))
    # One dimension starts every product below zero.
    sources[:, 0], targets[:, 0] = 1, -1
    optimizer = torch.optim.Adam([sources, targets], fused=True)
    for epoch in progress(range(_EPOCHS), "Factorising"):
        optimizer.param_groups[0]["lr"] = _LEARNING_RATE * (1 - epoch / _EPOCHS)
        for rows in torch.randperm(len(filled), generator=random).split(_ROWS_PER_STEP):
            wanted, products = strengths[filled[rows.numpy()]].tocoo(), sources[rows] @ targets.T
            cells = torch.from_numpy(wanted.row), torch.from_numpy(wanted.col)
            misses = products[cells] - torch.from_numpy(wanted.data)
            errors = products.relu_().index_put_(cells, misses)
            sources.grad = torch.zeros_like(sources).index_copy_(0, rows, errors @ targets)
            targets.grad = errors.T @ sources[rows]
            optimizer.step()
    every = torch.zeros(len(counted.weights), _RANK).index_copy_(0, torch.from_numpy(filled), sources)
    return Cooccurrence(
        {name: tensors[name] for name in ("sizes", "weights")}
        | pack({"sources": every.numpy(), "targets": targets.numpy()})
    )
