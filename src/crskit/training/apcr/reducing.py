"""Folding a trained APCR model into a small checkpoint that holds no graph, text vectors, facts or counts."""

import copy
import math

import torch
from torch.nn import functional as F

from ...errors import InputError
from ...models.apcr.candidates import Candidates
from ...models.apcr.modeling_apcr import APCRModel
from ...models.tokenization.tokenizer import CRSTokenizer
from .counting import factorise

_FACTS_PER_CHUNK = 512
_PROBE_STEPS = 60
_PROBE_LEARNING_RATE = 0.15
_POSITIVE_WEIGHT = 3.0


def reduce_apcr(model: APCRModel, tokenizer: CRSTokenizer) -> tuple[APCRModel, CRSTokenizer]:
    """A model that ranks and writes as this one does, and a tokenizer whose catalogue is only ids and titles.

    So that it can still follow a wish, it gets a linear probe that guesses each fact from an item's vector.
    """
    if model.config.shared_fact_score or model.config.reduced:
        raise InputError("A model that is already reduced, or that uses shared_fact_score, cannot be reduced.")
    config = copy.deepcopy(model.config)
    config.update(
        {"reduced": True, "text_size": 0, "num_fact_pairs": 0, "entity_graph_shape": None, "word_graph_shape": None}
    )
    reduced = type(model)(config).to(model.device).eval()
    for name in ("encoder", "recommender", "decoder"):
        if part := getattr(model, name):
            getattr(reduced, name).load_state_dict(part.state_dict())
    with torch.no_grad():
        reduced.vectors.own.weight.copy_(model.eval().vectors())
        if model.vectors.facts and reduced.fact_probe:
            pairs = model.vectors.facts.pairs
            weight, bias = _fit_probe(reduced.item_vectors(), pairs, config.num_facts, config.sampled_items)
            reduced.fact_probe.weight.copy_(weight)
            reduced.fact_probe.bias.copy_(bias)
    table = tokenizer.index.cooccurrence and factorise(tokenizer.index.cooccurrence)
    return reduced, tokenizer.replace(catalog=tokenizer.catalog.labels_only(), cooccurrence=table)


def _fit_probe(
    items: torch.Tensor, pairs: torch.Tensor, num_facts: int, sampled_items: int
) -> tuple[torch.Tensor, torch.Tensor]:
    """Logistic regression for each fact, on whitened vectors and from the discriminant's solution."""
    mean = items.mean(dim=0)
    variances, axes = torch.linalg.eigh(torch.cov(items.T))
    whitening = axes * (variances + 1e-4 * variances.mean()).rsqrt()
    features = F.pad((items - mean) @ whitening, (0, 1), value=4.0)
    solutions = []
    for first in range(0, num_facts, _FACTS_PER_CHUNK):
        item, fact = pairs[:, (pairs[1] >= first) & (pairs[1] < first + _FACTS_PER_CHUNK)]
        # Every fact against every item would cost their product.
        sample = Candidates.draw(len(items), sampled_items, items.device).including(item)
        rows = sample.take(features)
        held = items.new_zeros(min(_FACTS_PER_CHUNK, num_facts - first), len(rows))
        held[fact - first, sample.columns(item)] = 1
        counts = held.sum(dim=1, keepdim=True).clamp(min=1)
        solution = held @ rows / counts
        solution[:, -1] = ((counts[:, 0] / len(items)).log() - solution[:, :-1].square().sum(dim=1) / 2) / 4
        optimizer = torch.optim.Adam([solution], _PROBE_LEARNING_RATE, betas=(0.8, 0.9))
        emphasis = (1 + (_POSITIVE_WEIGHT - 1) * held * (counts < len(items) / 100)) * math.e**sample.log_weights
        for step in range(_PROBE_STEPS):
            optimizer.param_groups[0]["lr"] = _PROBE_LEARNING_RATE * (1 - step / _PROBE_STEPS)
            solution.grad = (solution @ rows.T).clamp_(-30, 30).sigmoid_().sub_(held).mul_(emphasis) @ rows
            optimizer.step()
        solutions.append(solution)
    solution = torch.cat(solutions)
    weight = solution[:, :-1] @ whitening.T
    return weight, 4 * solution[:, -1] - weight @ mean
