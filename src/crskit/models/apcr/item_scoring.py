"""The gated recommender: pooled entities, words and context make a user vector, which scores the items."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import nn

from ..parts.entities import FactMatrix, NewEntities
from ..parts.tensors import masked_softmax
from .candidates import Candidates
from .configuration_apcr import APCRConfig

MAX_TURN_DISTANCE = 12
NUM_DRIFT_FEATURES = 3
_CONTEXT_HEADS = 2
_MAX_MENTIONS_SINCE = 6
_REPEAT_PRIOR = -3.0
_MAX_LOG_ODDS = 30.0
_NEVER = -1e4
# These few weights must travel far, at the learning rate of the many others.
_FACT_SCALE = _DISTANCE_SCALE = 10
_ENTITIES, _WORDS, _REPEAT, _CONTEXT = range(4)


@dataclass
class Context:
    """An encoded batch. `vectors` are the tokens' own, `states` the encoder's; the rest is `[batch, length]`.

    Only training has `drift`, which is each dialogue's `Example.drift`.
    """

    ids: torch.Tensor
    vectors: torch.Tensor
    states: torch.Tensor
    turns: torch.Tensor
    roles: torch.Tensor
    mask: torch.Tensor
    is_word: torch.Tensor
    is_item: torch.Tensor
    is_liked_entity: torch.Tensor
    drift: torch.Tensor | None

    def __getitem__(self, rows: torch.Tensor) -> "Context":
        tensors: list[Any] = [None if tensor is None else tensor[rows] for tensor in vars(self).values()]
        return Context(*tensors)

    @property
    def next_turn(self) -> torch.Tensor:
        return self.turns.amax(dim=1, keepdim=True) + 1

    def before(self, turns: torch.Tensor) -> torch.Tensor:
        """`[batch, turns, length]`: the tokens that were said before each of these turns."""
        return (turns[:, :, None] > self.turns[:, None]) & self.mask[:, None]


@dataclass
class Pooled:
    """One row for each turn to predict: `[batch, queries, ...]`. `repeat_odds` has an entry for each token.

    What a recommender does not pool is None.
    """

    user: torch.Tensor
    words: Any = None
    entity_weights: Any = None
    repeat_odds: torch.Tensor | None = None


class Choices(NamedTuple):
    """The entities to be scored, with their vectors."""

    candidates: Candidates
    vectors: torch.Tensor
    facts: FactMatrix | None


def _scaled_lookup(table: nn.Embedding, ids: torch.Tensor) -> torch.Tensor:
    """`[width, *ids.shape]`. For so narrow a table, `nn.Embedding`'s own gradient is many times slower."""
    columns = _DISTANCE_SCALE * table.weight.T
    return columns.gather(1, ids.reshape(1, -1).expand(len(columns), -1)).view(-1, *ids.shape)


class ItemScorer(nn.Module):
    """Scores each item by its vector's product with the user's. A subclass says how to `pool` that from a context."""

    def __init__(self, config: APCRConfig) -> None:
        super().__init__()
        self.config = config
        self.item_bias = nn.Parameter(torch.empty(config.num_items))
        self.dropout = nn.Dropout(config.dropout)

    def add_entities(self, new: NewEntities) -> None:
        self.item_bias = new.typical(self.item_bias)

    def pool(self, context: Context, turns: torch.Tensor, roles: torch.Tensor) -> Pooled:
        """Summarise, for each of `turns` with its speaker in `roles`, the turns before it."""
        raise NotImplementedError

    def score(self, context: Context, pooled: Pooled, rows: tuple[torch.Tensor, ...], choices: Choices) -> torch.Tensor:
        """The candidates' logits for the `(batch, query)` pairs in `rows`."""
        bias = choices.candidates.take(self.item_bias) + choices.candidates.log_weights
        return torch.addmm(bias, pooled.user[rows], choices.vectors.T).float()


class GatedRecommender(ItemScorer):
    def __init__(self, config: APCRConfig) -> None:
        super().__init__(config)
        width, scorers = config.hidden_size, _CONTEXT + _CONTEXT_HEADS
        self.scorers = nn.Linear(width, scorers, bias=False)
        self.gate = nn.Linear(2 * width, width)
        self.context_input = nn.Linear(_CONTEXT_HEADS * width, width, bias=False)
        self.context_gate = nn.Parameter(torch.empty(width))
        if config.turn_features:
            self.distance_bias = nn.Embedding(4 * MAX_TURN_DISTANCE, scorers)
            self.speaker = nn.Embedding(2, width)
            # What old or generated dialogues favour goes here, and so stays out of the ranking at inference.
            self.drift = nn.Linear(NUM_DRIFT_FEATURES, width, bias=False)
            self.item_drift = nn.Parameter(torch.empty(NUM_DRIFT_FEATURES, config.num_items))
            self.repeat_query = nn.Linear((_CONTEXT_HEADS + 1) * width, width + 1)
            self.repeat_order = nn.Embedding(_MAX_MENTIONS_SINCE, 1)
        if config.shared_fact_score:
            self.fact_weight = nn.Parameter(torch.empty(4, 2))

    def add_entities(self, new: NewEntities) -> None:
        super().add_entities(new)
        if self.config.turn_features:
            self.item_drift = nn.Parameter(nn.functional.pad(self.item_drift.detach(), (0, new.items)))

    def pool(self, context: Context, turns: torch.Tensor, roles: torch.Tensor) -> Pooled:
        visible = context.before(turns)
        scores = self.scorers(context.states).transpose(1, 2)[:, None].expand(-1, turns.shape[1], -1, -1)
        if self.config.turn_features:
            distance = turns[:, :, None] - context.turns[:, None, :]
            bucket = 4 * (distance - 1).clamp(0, MAX_TURN_DISTANCE - 1) + 2 * context.roles[:, None] + roles[..., None]
            scores = scores + _scaled_lookup(self.distance_bias, bucket).movedim(0, 2)

        entity_weights = masked_softmax(scores[:, :, _ENTITIES], visible & context.is_liked_entity[:, None])
        word_weights = masked_softmax(scores[:, :, _WORDS], visible & context.is_word[:, None])
        entities, words = (torch.cat([entity_weights, word_weights], dim=1) @ context.vectors).chunk(2, dim=1)
        context_weights = masked_softmax(scores[:, :, _CONTEXT:], visible[:, :, None])
        summary = (context_weights.flatten(1, 2) @ context.states).view(*turns.shape, -1)

        scale = self.config.hidden_size**0.5 / 2
        entities, words = self.dropout(entities * scale), self.dropout(words * scale)
        gate = self.gate(torch.cat([entities, words], dim=-1)).sigmoid()
        user = gate * entities + (1 - gate) * words + self.context_gate * self.context_input(self.dropout(summary))
        if not self.config.turn_features:
            return Pooled(user, words, entity_weights)

        setting = self.speaker(roles)
        if context.drift is not None:
            setting = setting + self.drift(context.drift)[:, None]
        query = self.repeat_query(torch.cat([self.dropout(summary), setting], dim=-1))
        mentions = visible & context.is_item[:, None]
        since = (mentions.sum(dim=-1, keepdim=True) - mentions.cumsum(dim=-1)).clamp(max=_MAX_MENTIONS_SINCE - 1)
        repeats = query[..., :1] + query[..., 1:] @ context.states.transpose(1, 2) / (2 * scale)
        repeats = repeats + scores[:, :, _REPEAT] + _scaled_lookup(self.repeat_order, since)[0] + _REPEAT_PRIOR
        odds = repeats.float().clamp(-_MAX_LOG_ODDS, _MAX_LOG_ODDS).exp() * mentions
        return Pooled(user + setting, words, entity_weights, odds)

    def score(self, context: Context, pooled: Pooled, rows: tuple[torch.Tensor, ...], choices: Choices) -> torch.Tensor:
        config, logits = self.config, super().score(context, pooled, rows, choices)
        candidates, items, facts = choices
        entities = (context.ids[rows[0]] - config.num_words).clamp(min=0)
        if config.turn_features and context.drift is not None:
            logits = torch.addmm(logits, context.drift[rows[0]], candidates.take(self.item_drift, 1)).float()
        if config.shared_fact_score and facts:
            logits = logits + self._shared_fact_scores(entities, pooled.entity_weights[rows].float(), candidates, facts)
        if pooled.repeat_odds is None:
            return logits
        # The new items share odds of one. An item already named has its mentions' odds, however popular it is.
        odds = pooled.repeat_odds[rows]
        row, place = odds.nonzero(as_tuple=True)
        cells, cell = torch.unique(row * len(items) + candidates.columns(entities[row, place]), return_inverse=True)
        named = odds.new_zeros(len(cells)).index_add(0, cell, odds[row, place]).log()
        new = logits.flatten().index_fill(0, cells, _NEVER).view_as(logits).log_softmax(dim=-1)
        return new.flatten().index_copy(0, cells, named).view_as(logits)

    def _shared_fact_scores(
        self, entities: torch.Tensor, attention: torch.Tensor, candidates: Candidates, all_facts: FactMatrix
    ) -> torch.Tensor:
        """The log of a mixture: pick one fact of the conversation, then one of its items.

        So a rare fact (an author) outweighs any number of common ones (genres). There are four kinds of evidence for a
        fact: it is stated or an item named has it, by attention or by mere presence.
        """
        total = all_facts.num_items
        present = entities.unique()
        named = present[present < total]
        touched = torch.cat([all_facts.facts_of(named), present[present >= total] - total]).unique()
        facts, sizes = all_facts.part(named, touched), [len(named), len(touched)]
        entities = torch.searchsorted(torch.cat([named, total + touched]), entities)
        empty = attention.new_zeros(len(attention), sum(sizes))
        evidence = []
        for weights in (attention, (attention > 0).float()):
            of_items, of_facts = empty.scatter_add(1, entities, weights).T.split(sizes)
            evidence += [facts.sum_over_items(of_items), of_facts]
        rarity = all_facts.rarity()[touched].float()
        # At first, each kind shares one unit among the fact's items, as the prior does among all items.
        prior = rarity * math.log(total + 1)
        worth = (
            (prior + _FACT_SCALE * self.fact_weight.float() @ torch.stack([torch.ones_like(rarity), rarity]))
            .float()
            .exp()
        )
        terms = [amount.clamp(max=1) * row[:, None] for amount, row in zip(evidence, worth, strict=True)]
        return all_facts.part(candidates.ids, touched).sum_over_facts(torch.stack(terms).sum(dim=0)).T.log1p()
