"""The ranking protocols."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

import numpy as np

from ..errors import InputError
from ..metrics.ranking_metrics import CUTOFFS, CaseRanks, mean_with_margin, ranking_scores, ranks_of
from .cases import Case, batches, by_length

Scorer = Callable[[Sequence[Case]], np.ndarray]
Ranks = dict[str, list[tuple[CaseRanks, int]]]
PROTOCOLS = ("all", "linked", "novel", "novel, named left in")
MAX_CUTOFF = 1000
_LIST_LENGTH = 10


def rank_targets(scorer: Scorer, cases: Sequence[Case], linked: Collection[int] = ()) -> Ranks:
    """For each protocol, each case's targets with their ranks, and its dialogue."""
    return ranks_and_lists(scorer, cases, linked)[0]


def ranks_and_lists(
    scorer: Scorer, cases: Sequence[Case], linked: Collection[int] = ()
) -> tuple[Ranks, list[np.ndarray]]:
    """The ranks, and each case's ten best new items."""
    ranks: Ranks = defaultdict(list)
    lists = []
    for batch in batches(by_length(case for case in cases if case.targets)):
        for case, scores in zip(batch, scorer(batch), strict=True):
            without_named = scores.copy()
            without_named[case.named] = -np.inf
            best = np.argpartition(-without_named, min(_LIST_LENGTH, len(scores) - 1))[:_LIST_LENGTH]
            lists.append(best[np.isfinite(without_named[best])])
            every, novel = (ranks_of(values, case.targets).tolist() for values in (scores, without_named))
            add_case(ranks, case, every, novel, linked)
    return ranks, lists


def add_case(
    ranks: Ranks, case: Case, with_named: Sequence[float], without_named: Sequence[float], linked: Collection[int]
) -> None:
    """`all` keeps every target, and `linked` those among the `linked` items. `novel` keeps the targets not named
    earlier and takes the named items out of the ranking; the last protocol has the same targets and takes nothing out.
    """
    every = list(zip(case.targets, with_named, strict=True))
    kept = (
        every,
        [(target, rank) for target, rank in every if target in linked],
        [(target, rank) for target, rank in zip(case.targets, without_named, strict=True) if target not in case.named],
        [(target, rank) for target, rank in every if target not in case.named],
    )
    for protocol, targets in zip(PROTOCOLS, kept, strict=True):
        if targets:
            ranks[protocol].append((targets, case.dialogue))


def variety(lists: Sequence[Sequence[int] | np.ndarray], prior: np.ndarray) -> dict[str, float]:
    """The share of the catalogue that is in any list, and the share of all places that its most popular 1% take."""
    shown = np.concatenate([np.asarray(items, dtype=int) for items in lists])
    popular = np.argsort(-prior, kind="stable")[: max(1, len(prior) // 100)]
    return {
        "coverage": len(np.unique(shown)) / len(prior),
        "places of the most popular 1%": float(np.isin(shown, popular).sum() / max(len(shown), 1)),
    }


def summarise(ranks: Ranks, cutoffs: Sequence[int] = CUTOFFS) -> dict[str, dict[str, Any]]:
    """For each protocol with targets: their count, and each metric's `value` and 95% `margin`."""
    summary: dict[str, dict[str, Any]] = {}
    for protocol in (name for name in PROTOCOLS if ranks.get(name)):
        cases, dialogues = zip(*ranks[protocol], strict=True)
        summary[protocol] = {"targets": sum(map(len, cases))}
        for metric, values in ranking_scores(cases, cutoffs).items():
            groups = np.repeat(dialogues, list(map(len, values)))
            summary[protocol][metric] = mean_with_margin(np.concatenate(values), groups)
    return summary


def paired_test(one: Ranks, other: Ranks, protocol: str, cutoffs: Sequence[int] = CUTOFFS) -> dict[str, dict[str, Any]]:
    """For each metric, the mean difference over the same targets, and its two-sided p by the normal approximation.

    The targets of one dialogue count as dependent.
    """
    (cases, dialogues), (others, _) = (zip(*ranks[protocol], strict=True) for ranks in (one, other))
    rows, theirs = {}, ranking_scores(others, cutoffs)
    for metric, values in ranking_scores(cases, cutoffs).items():
        groups = np.repeat(dialogues, list(map(len, values)))
        difference = mean_with_margin(np.concatenate(values) - np.concatenate(theirs[metric]), groups)
        value, margin = difference["value"], difference["margin"]
        # One dialogue gives no measure of spread.
        is_measured = len(set(dialogues)) > 1 and value != 0
        p = math.erfc(abs(value) * 1.96 / max(margin, 1e-12) / math.sqrt(2)) if is_measured else 1.0
        rows[metric] = {"difference": difference, "p": p}
    return rows


def checked_cutoffs(cutoffs: Iterable[int]) -> list[int]:
    chosen = sorted(set(cutoffs))
    if not chosen or not all(isinstance(cutoff, int) and 1 <= cutoff <= MAX_CUTOFF for cutoff in chosen):
        raise InputError(f"The cut-offs must be whole numbers from 1 to {MAX_CUTOFF:,}, not {chosen}.")
    return chosen
