"""One report for a model on held-out dialogues."""

import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..catalog.catalog import Catalog
from ..catalog.editing import with_facts_from
from ..checkpoint.reports import Report
from ..datasets.dialogues import describe_unknown, unknown_targets
from ..dialogue.messages import Dialogue
from ..dialogue.options import Options
from ..errors import DataError, InputError
from ..metrics.ranking_metrics import CUTOFFS
from ..models.adapters import ModelRecommender
from ..models.base import CRSPreTrainedModel
from ..models.tokenization.tokenizer import CRSTokenizer
from .cases import Case, make_cases, model_scores, pipeline_scores
from .listening import linking_scores, listening_scores
from .protocols import Scorer, checked_cutoffs, ranks_and_lists, summarise, variety
from .reply_quality import perplexity, reply_scores
from .simple_baselines import build_simple

PARTS = ("ranking", "replies", "listening")

logger = logging.getLogger(__name__)


def _ranking_tables(
    scorers: Mapping[str, Scorer],
    cases: Sequence[Case],
    prior: np.ndarray,
    linked: Collection[int],
    cutoffs: Sequence[int],
) -> Report:
    report: Report = {}
    varieties = {}
    for name, scorer in scorers.items():
        ranks, lists = ranks_and_lists(scorer, cases, linked)
        varieties[name] = variety(lists, prior)
        for protocol, row in summarise(ranks, cutoffs).items():
            report.setdefault(f"Ranking: {protocol}", {})[name] = row
    people = [[target for target in case.targets if target not in case.named] for case in cases]
    return report | {"Variety of the top ten new items": varieties | {"The targets": variety(people, prior)}}


def evaluate_dialogues(
    model: CRSPreTrainedModel,
    tokenizer: CRSTokenizer,
    dialogues: Sequence[Dialogue],
    training: Sequence[Dialogue] = (),
    catalog: Catalog | None = None,
    linked_ids: Collection[str] = (),
    parts: Collection[str] = PARTS,
    cutoffs: Iterable[int] = CUTOFFS,
) -> Report:
    """Score a model, the pipeline around it and the simple baselines. Returns tables for `format_report`.

    Args:
        model, tokenizer: Those of one checkpoint.
        dialogues: Held-out dialogues, with items as `@<id>`.
        training: The dialogues that the baselines learn from. Without them, popularity is the tokenizer's own count.
        catalog: The items to rank, with their true facts, which the model is never shown. By default, its own.
        linked_ids: The targets of the `linked` protocol, if it applies.
        parts: Any of "ranking", "replies" and "listening".
        cutoffs: The lengths of list at which recall and NDCG are given.
    """
    parts = [parts] if isinstance(parts, str) else parts
    if not parts or set(parts) - set(PARTS):
        raise InputError(f"parts takes any of {', '.join(PARTS)}, not {list(parts)}.")
    dialogues, training, cutoffs = list(dialogues), list(training), checked_cutoffs(cutoffs)
    recommender = ModelRecommender(model.eval(), tokenizer)
    cases = make_cases(tokenizer, dialogues, recommender.interpreter)
    with_target = sum(bool(case.targets) for case in cases)
    if not with_target:
        raise DataError("No assistant's turn in these dialogues names an item that the model knows.")
    if unknown := unknown_targets(tokenizer.linker, dialogues):
        logger.warning("%s", describe_unknown(unknown))
    facts = with_facts_from(tokenizer.catalog, catalog) if catalog else tokenizer.catalog
    options = Options(candidates=catalog.ids if catalog else None)
    report: Report = {}
    if "ranking" in parts:
        informed = tokenizer if facts is tokenizer.catalog else tokenizer.replace(catalog=facts)
        methods = ["popularity", "repeat", *["shared facts"] * bool(facts.facts)]
        simple = {method.capitalize(): build_simple(tokenizer, method, training) for method in methods}
        prior = simple["Popularity"].prior.detach().numpy()
        others = np.where(np.isin(facts.ids, (catalog or facts).ids), np.float32(0), np.float32(-np.inf))

        def bare(model: CRSPreTrainedModel, tokenizer: CRSTokenizer) -> Scorer:
            return lambda batch: model_scores(model, tokenizer, batch) + others

        with_repeats = replace(options, exclude_mentioned=False)
        scorers: dict[str, Scorer] = {
            "Pipeline": partial(pipeline_scores, recommender, options=options),
            "Pipeline, repeats allowed": partial(pipeline_scores, recommender, options=with_repeats),
            "Model": bare(model, tokenizer),
            **{name: bare(baseline, informed) for name, baseline in simple.items()},
        }
        counts = {"dialogues": len(dialogues), "turns": len(cases), "with a target": with_target}
        if unknown:
            counts["targets not in the catalogue"] = len(unknown)
        report["Cases"] = {"Assistant's turns": counts}
        linked = {facts.index[item_id] for item_id in linked_ids if item_id in facts.index}
        report |= _ranking_tables(scorers, cases, prior, linked, cutoffs)
    if "replies" in parts and model.has_decoder:
        report["Perplexity"] = {"Model": perplexity(model, tokenizer, cases)}
        report["Replies"] = reply_scores(recommender, cases)
    if "listening" in parts:
        report["Listening"] = listening_scores(recommender, facts, options)
        report["Title linking"] = {"Lower case, no years": linking_scores(recommender.interpreter, dialogues)}
    return report
