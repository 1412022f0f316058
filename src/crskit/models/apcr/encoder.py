"""The context encoder (eq. 1-4).

A token sees its own turn and the turns before it, so that one pass over a dialogue serves every turn of it.
"""

from dataclasses import dataclass, field

import torch
from torch import nn
from torch.nn import functional as F

from ..parts.tensors import masked_softmax
from .configuration_apcr import APCRConfig

# Bounded scores need no running maximum, through which later turns would reach earlier ones.
SCORE_CAP = 15.0
_NEIGHBOUR_OFFSETS = (-2, -1, 1, 2)


@dataclass
class Trace:
    """Collects each layer's input, and its attention as `[batch, heads, token, token attended to]` if wanted."""

    states: list[torch.Tensor] = field(default_factory=list)
    attentions: list[torch.Tensor] | None = None


def _capped(scores: torch.Tensor) -> torch.Tensor:
    return SCORE_CAP * torch.tanh(scores.float() / SCORE_CAP)


def _visible(turns: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    return ((turns[:, None, :] <= turns[:, :, None]) & mask[:, None, :])[:, None]


def running_pool(scores: torch.Tensor, values: torch.Tensor, turns: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    """For each token, the softmax-weighted mean of `values` over the turns up to its own, in linear time.

    Shapes: scores `[batch, length, heads]`, values `[batch, length, heads, width]`, turns and mask `[batch, length]`.
    """
    weights = (_capped(scores).exp() * mask[..., None])[..., None]
    terms = torch.cat([weights * values, weights], dim=-1)
    batch, num_turns = len(turns), int(turns.max()) + 1
    slots = (turns + num_turns * torch.arange(batch, device=turns.device)[:, None]).flatten()
    per_turn = terms.new_zeros(batch * num_turns, *terms.shape[2:]).index_add(0, slots, terms.flatten(0, 1))
    totals = per_turn.unflatten(0, (batch, num_turns)).cumsum(dim=1).flatten(0, 1)
    means = totals[..., :-1] / totals[..., -1:].clamp(min=1e-20)
    return means.index_select(0, slots).view_as(values).to(values.dtype)


class AdditiveAttention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query_key_value = nn.Linear(width, 3 * width)
        self.query_scorer = nn.Parameter(torch.empty(heads, width // heads))
        self.key_scorer = nn.Parameter(torch.empty(heads, width // heads))
        self.output = nn.Linear(width, width)

    def forward(self, states: torch.Tensor, turns: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        query, mixed_keys, value, scores = self._project(states, turns, mask)
        return self.output((running_pool(scores, mixed_keys, turns, mask) * value).flatten(2)) + query.flatten(2)

    def _project(self, states: torch.Tensor, turns: torch.Tensor, mask: torch.Tensor) -> tuple[torch.Tensor, ...]:
        query, key, value = self.query_key_value(states).unflatten(-1, (3, self.heads, -1)).unbind(2)
        scale = query.shape[-1] ** -0.5
        mixed_keys = key * running_pool((query * self.query_scorer).sum(-1) * scale, query, turns, mask)
        return query, mixed_keys, value, (mixed_keys * self.key_scorer).sum(-1) * scale

    def weights(self, states: torch.Tensor, turns: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """Those of each token's global key. `forward` never builds this square."""
        scores = _capped(self._project(states, turns, mask)[3]).transpose(1, 2)[:, :, None]
        return masked_softmax(scores.expand(-1, -1, turns.shape[1], -1), _visible(turns, mask))


class SoftmaxAttention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query_key_value = nn.Linear(width, 3 * width)
        self.output = nn.Linear(width, width)

    def forward(self, states: torch.Tensor, turns: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        attended = F.scaled_dot_product_attention(*self._project(states), _visible(turns, mask))
        return self.output(attended.transpose(1, 2).flatten(2))

    def _project(self, states: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        query, key, value = self.query_key_value(states).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        return query, key, value

    def weights(self, states: torch.Tensor, turns: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        query, key, _ = self._project(states)
        return masked_softmax(query @ key.transpose(2, 3) * query.shape[-1] ** -0.5, _visible(turns, mask))


class NeighbourMixer(nn.Module):
    """A depthwise convolution within each turn. Additive attention alone cannot tell "not scary" from "scary"."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.kernel = nn.Parameter(torch.empty(len(_NEIGHBOUR_OFFSETS), width))

    def forward(self, states: torch.Tensor, turns: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        reach, length = max(_NEIGHBOUR_OFFSETS), states.shape[1]
        padded = F.pad(states, (0, 0, reach, reach))
        padded_turns = F.pad(turns.masked_fill(~mask, -1), (reach, reach), value=-1)
        for weight, offset in zip(self.kernel, _NEIGHBOUR_OFFSETS, strict=True):
            window = slice(reach + offset, reach + offset + length)
            same_turn = (padded_turns[:, window] == turns)[..., None]
            states = torch.addcmul(states, padded[:, window] * same_turn, weight)
        return states


def feed_forward(width: int, inner: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(width, inner), nn.ReLU(), nn.Linear(inner, width))


class EncoderLayer(nn.Module):
    def __init__(self, config: APCRConfig) -> None:
        super().__init__()
        width = config.hidden_size
        attention = AdditiveAttention if config.attention == "additive" else SoftmaxAttention
        self.attention = attention(width, config.num_attention_heads)
        self.feed_forward = feed_forward(width, config.intermediate_size)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2))

    def forward(self, states: torch.Tensor, turns: torch.Tensor, mask: torch.Tensor, trace: Trace) -> torch.Tensor:
        trace.states.append(states)
        if trace.attentions is not None:
            trace.attentions.append(self.attention.weights(self.norms[0](states), turns, mask))
        states = states + self.attention(self.norms[0](states), turns, mask)
        return states + self.feed_forward(self.norms[1](states))


class ContextEncoder(nn.Module):
    max_position = 64

    def __init__(self, config: APCRConfig) -> None:
        super().__init__()
        self.positions = nn.Embedding(self.max_position, config.hidden_size)
        # By speaker, and by whether the speaker turns the token's entity down.
        self.markers = nn.Embedding(4, config.hidden_size)
        self.neighbours = NeighbourMixer(config.hidden_size) if config.turn_features else None
        self.layers = nn.ModuleList(EncoderLayer(config) for _ in range(config.num_encoder_layers))
        self.norm = nn.LayerNorm(config.hidden_size)

    def forward(
        self, vectors: torch.Tensor, turns: torch.Tensor, markers: torch.Tensor, mask: torch.Tensor, trace: Trace
    ) -> torch.Tensor:
        places = torch.arange(turns.shape[1], device=turns.device).expand_as(turns)
        opens_turn = turns != F.pad(turns.masked_fill(~mask, -1), (1, -1), value=-1)
        within_turn = places - (places * opens_turn).cummax(dim=1).values
        states = vectors + self.positions(within_turn.clamp(max=self.max_position - 1)) + self.markers(markers)
        if self.neighbours:
            states = self.neighbours(states, turns, mask)
        for layer in self.layers:
            states = layer(states, turns, mask, trace)
        return self.norm(states)
