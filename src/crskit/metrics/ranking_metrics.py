"""Ranking metrics. A rank counts from 1, and is infinite for a target that was not ranked."""

from collections.abc import Collection, Hashable, Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

CUTOFFS = (1, 10, 50)

# Each target of one case, with its rank.
CaseRanks = Sequence[tuple[Hashable, float]]


def ranks_of(scores: np.ndarray, targets: ArrayLike) -> np.ndarray:
    """The rank of each target in one vector of scores. Ties go to the lower index, as in a stable sort."""
    items = np.asarray(targets, dtype=int)[:, None]
    own = scores[items]
    ahead = (scores > own) | ((scores == own) & (np.arange(len(scores)) < items))
    return np.where(own[:, 0] > -np.inf, ahead.sum(axis=1) + 1.0, np.inf)


def ranks_in(ranked: Sequence[Hashable], targets: Iterable[Hashable]) -> list[float]:
    return [ranked.index(target) + 1.0 if target in ranked else np.inf for target in targets]


def ranking_scores(cases: Iterable[CaseRanks], cutoffs: Sequence[int] = CUTOFFS) -> dict[str, list[list[float]]]:
    """For each metric, the values that each case gives it. A metric is the mean of all its values.

    Recall@k (`[rank <= k]`) and MRR (`1 / rank`) have a value for each target, as in work on ReDial. NDCG@k has one for
    each case: the sum of `[rank <= k] / log2(rank + 1)` over its distinct targets, over that of a perfect list.
    """
    rows = [(np.array([rank for _, rank in case]), np.array(list(dict(case).values()))) for case in cases]

    def gain(ranks: np.ndarray, k: int) -> float:
        return float(((ranks <= k) / np.log2(ranks + 1)).sum())

    def ndcg(ranks: np.ndarray, k: int) -> list[float]:
        return [gain(ranks, k) / gain(np.arange(len(ranks)) + 1, k)] if len(ranks) else []

    return {
        **{f"recall@{k}": [(ranks <= k).astype(float).tolist() for ranks, _ in rows] for k in cutoffs},
        "mrr": [(1 / ranks).tolist() for ranks, _ in rows],
        **{f"ndcg@{k}": [ndcg(distinct, k) for _, distinct in rows] for k in cutoffs if k > 1},
    }


def mean_with_margin(values: ArrayLike, groups: ArrayLike) -> dict[str, float]:
    """The `margin` is half of the mean's 95% interval. Values of one group (a dialogue) count as dependent."""
    values = np.asarray(values, dtype=float)
    _, group = np.unique(np.asarray(groups), return_inverse=True)
    residuals = np.bincount(group, weights=values - values.mean())
    variance = (residuals**2).sum() * len(residuals) / max(len(residuals) - 1, 1)
    return {"value": float(values.mean()), "margin": float(1.96 * np.sqrt(variance) / len(values))}


def f1_score(predicted: Collection[Hashable], relevant: Collection[Hashable]) -> float:
    """`2 |P ∩ R| / (|P| + |R|)`. A repeated prediction counts once in the overlap and each time in `|P|`."""
    total = len(predicted) + len(relevant)
    return 2 * len(set(predicted) & set(relevant)) / total if total else 0.0
