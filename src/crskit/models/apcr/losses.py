"""APCR's training losses, on the batches that `APCRProcessor` makes."""

from collections.abc import Iterator
from itertools import cycle
from typing import TYPE_CHECKING

import torch
from torch.nn import functional as F

from ...index.tokens import BOS_ID
from .batches import Batch
from .candidates import Candidates
from .decoder import Places
from .item_scoring import Choices

if TYPE_CHECKING:
    from .modeling_apcr import APCRModel

# A processor is quickest while a part's activations fit its cache, and an accelerator when it is given much at once.
_CPU_PART_TOKENS, _ACCELERATOR_PART_TOKENS = 6144, 65_536


def joint_losses(model: "APCRModel", batch: Batch) -> tuple[torch.Tensor, torch.Tensor]:
    """Eq. 24 plus the recommender's cross-entropy, and each reply token's log-likelihood."""
    by_part = [_losses(model, *part) for part in _parts(model, batch, model.config.num_items)]
    ranking, slots, likelihoods = (torch.cat(kind) for kind in zip(*by_part, strict=True))
    item_loss = ranking.sum() / batch.item_weights.sum().clamp(min=1)
    slot_loss = slots.sum() / max(len(slots), 1)
    generation_loss = -likelihoods.sum() / max(len(likelihoods), 1)
    return item_loss + slot_loss + model.config.generation_weight * generation_loss, likelihoods


def alignment_loss(model: "APCRModel", batch: Batch) -> torch.Tensor:
    """The loss of pretraining."""
    parts = _parts(model, batch, model.config.num_items + model.config.num_facts)
    losses = torch.cat([_alignment_losses(model, *part) for part in parts])
    return losses.sum() / max(len(losses), 1)


def _parts(model: "APCRModel", batch: Batch, total: int) -> Iterator[tuple[Batch, torch.Tensor, Choices]]:
    """Each part of the batch, its tokens' vectors, and its choices among the first `total` entities, from one draw."""
    part_tokens = _CPU_PART_TOKENS if model.device.type == "cpu" else _ACCELERATOR_PART_TOKENS
    first_id, batches = model.config.num_words, batch.split(part_tokens) if model.training else [batch]
    drawn = Candidates.draw(total, model.config.sampled_items if model.training else total, model.device)
    samples = [drawn.including(part.entities(first_id, total)) for part in batches]
    entities = [sample.ids for sample in samples if sample.ids is not None]
    entities = entities or [torch.arange(total, device=model.device)]
    vectors = model.vectors.look_up([*(part.input_ids for part in batches), *(first_id + ids for ids in entities)])
    for part, of_tokens, sample, of_entities in zip(batches, vectors, samples, cycle(vectors[len(batches) :])):
        yield part, of_tokens, Choices(sample, of_entities, model.vectors.facts)


def _losses(
    model: "APCRModel", batch: Batch, vectors: torch.Tensor, choices: Choices
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Each target's weighted loss, each slot's loss, and each reply token's log-likelihood."""
    context, turns, pooled = model.pool(vectors, batch)
    candidates, items, _ = choices
    rows = batch.item_weights.any(dim=-1).nonzero(as_tuple=True)
    logits = model.recommender.score(context, pooled, rows, choices)
    target_scores = logits.log_softmax(dim=-1).gather(1, candidates.columns(batch.item_labels[rows]))
    ranking_losses = -(target_scores * batch.item_weights[rows]).flatten()
    if not model.decoder or not batch.has_replies:
        return ranking_losses, ranking_losses[:0], ranking_losses[:0]

    labels, slot_labels = batch.labels, batch.slot_labels
    places = torch.arange(labels.shape[1], device=labels.device)
    starts = (places * (batch.decoder_input_ids == BOS_ID)).cummax(dim=1).values
    visible = (places <= places[:, None]) & (places >= starts[..., None])
    queries = torch.arange(len(turns), device=turns.device)[:, None], batch.decoder_query_ids
    real = (labels >= 0).flatten().nonzero()[:, 0]
    state = model.decoder.prepare(context, Places(turns[queries], pooled.user[queries], real, visible[:, None]))
    positions = (places - starts).clamp(max=model.config.max_reply_length - 1)
    states = model.decoder(batch.decoder_input_ids, positions, state)
    likelihoods = model.decoder.log_likelihoods(states, state, labels)
    if not model.decoder.slot_selector:
        return ranking_losses, ranking_losses[:0], likelihoods

    # The selector adjusts the ranking and does not train it: what it sees of the reply must not shape the ranking.
    slots = (slot_labels >= 0).nonzero(as_tuple=True)
    with torch.no_grad():
        ranking = model.recommender.score(context, pooled, (slots[0], batch.decoder_query_ids[slots]), choices)
    selectors = model.decoder.slot_selector(states[slot_labels[labels >= 0] >= 0])
    slot_logits = ranking + selectors @ items.detach().T * model.config.hidden_size**-0.5
    slot_losses = F.cross_entropy(slot_logits, candidates.columns(slot_labels[slots]), reduction="none")
    return ranking_losses, slot_losses, likelihoods


def _alignment_losses(model: "APCRModel", batch: Batch, vectors: torch.Tensor, choices: Choices) -> torch.Tensor:
    """InfoNCE, a bound on mutual information: a context's pooled words should pick out each of its entities."""
    context, turns, pooled = model.pool(vectors, batch)
    words = pooled.words[torch.arange(len(turns), device=turns.device), turns.argmax(dim=1)]
    scores = ((words @ choices.vectors.T).float() + choices.candidates.log_weights).log_softmax(dim=-1)
    named = choices.candidates.columns((context.ids - model.config.num_words).clamp(min=0))
    return -scores.gather(1, named)[context.is_liked_entity]
