"""The template decoder (eq. 18-22): self-attention, then the context, its entities and its words, with a copy term.

It is built up from the plainer decoders that the baselines use.
"""

from dataclasses import dataclass, field
from typing import Any, cast

import torch
from torch import nn
from torch.nn import functional as F

from ...index.tokens import BOS_ID
from .candidates import Candidates
from .configuration_apcr import APCRConfig
from .encoder import feed_forward
from .item_scoring import Context

KeysAndValues = tuple[torch.Tensor, torch.Tensor]


@dataclass
class Memory:
    """What one cross-attention reads: `[batch, places, ...]`."""

    vectors: torch.Tensor
    ids: torch.Tensor
    turns: torch.Tensor
    mask: torch.Tensor

    @classmethod
    def select(cls, context: Context, vectors: torch.Tensor, chosen: torch.Tensor) -> "Memory":
        """The chosen tokens moved to the front, after the opening token, so that no memory is empty."""
        chosen = chosen | (context.ids == BOS_ID)
        order = chosen.logical_not().byte().argsort(dim=1, stable=True)[:, : int(chosen.sum(dim=1).max())]
        gathered = vectors[torch.arange(len(order), device=order.device)[:, None], order]
        return cls(gathered, *(column.gather(1, order) for column in (context.ids, context.turns, chosen)))

    def bias(self, turns: torch.Tensor, heads: int) -> torch.Tensor:
        """Hides the turn being written and all later ones. Each head discounts old turns at its own rate."""
        distance = (
            turns[:, None, :, None].float() - self.turns.float().masked_fill(~self.mask, torch.inf)[:, None, None]
        )
        slopes = 2.0 ** (1 - 2 * torch.arange(heads, device=turns.device))[:, None, None]
        return (F.threshold(distance, 0, torch.inf) * -slopes).to(self.vectors.dtype)


@dataclass
class Places:
    """The places of a padded batch of replies, each with its turn and its user vector.

    All but attention works on the `real` ones alone, as `[places, width]`. `visible` is the mask of self-attention.
    Decoding step by step has neither.
    """

    turns: torch.Tensor
    users: torch.Tensor
    real: torch.Tensor | None = None
    visible: torch.Tensor | None = None

    def spread(self, packed: torch.Tensor) -> torch.Tensor:
        if self.real is not None:
            packed = packed.new_zeros(self.turns.numel(), packed.shape[1]).index_copy_(0, self.real, packed)
        return packed.view(*self.turns.shape, -1)

    def pack(self, padded: torch.Tensor) -> torch.Tensor:
        rows = padded.reshape(self.turns.numel(), -1)
        return rows if self.real is None else rows.index_select(0, self.real)


@dataclass
class DecoderState:
    """Projected memories, and, while decoding step by step, the keys and values written so far."""

    places: Places
    biases: list[torch.Tensor]
    projected: list[list[KeysAndValues]]
    past: dict[int, KeysAndValues] = field(default_factory=dict)
    # What a subclass wants to keep of the context.
    kept: tuple[torch.Tensor, ...] = ()


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm = nn.LayerNorm(width)
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width, bias=False)
        self.output = nn.Linear(width, width)

    def split(self, projected: torch.Tensor) -> KeysAndValues:
        keys, values = projected.view(*projected.shape[:2], 2, self.heads, -1).permute(2, 0, 3, 1, 4)
        return keys, values

    def forward(
        self, normed: torch.Tensor, places: Places, memory: KeysAndValues, bias: torch.Tensor | None
    ) -> torch.Tensor:
        query = places.spread(self.query(normed)).unflatten(-1, (self.heads, -1)).transpose(1, 2)
        return self.output(places.pack(F.scaled_dot_product_attention(query, *memory, bias).transpose(1, 2)))


class DecoderLayer(nn.Module):
    def __init__(self, config: APCRConfig, num_memories: int) -> None:
        super().__init__()
        width, heads = config.hidden_size, config.num_attention_heads
        self.self_attention = Attention(width, heads)
        self.cross_attentions: Any = nn.ModuleList(Attention(width, heads) for _ in range(num_memories))
        self.norm = nn.LayerNorm(width)
        self.feed_forward = feed_forward(width, 2 * config.intermediate_size)
        self.dropout = nn.Dropout(config.layer_dropout)

    def project(self, memories: list[Memory]) -> list[KeysAndValues]:
        pairs = zip(self.cross_attentions, memories, strict=True)
        return [attention.split(attention.key_value(memory.vectors)) for attention, memory in pairs]

    def forward(self, states: torch.Tensor, state: DecoderState, number: int) -> torch.Tensor:
        own, places = self.self_attention, state.places
        normed = own.norm(states)
        keys, values = own.split(places.spread(own.key_value(normed)))
        if places.visible is None:
            if number in state.past:
                keys, values = (torch.cat(pair, dim=2) for pair in zip(state.past[number], (keys, values), strict=True))
            state.past[number] = keys, values
        states = states + own(normed, places, (keys, values), places.visible)
        for attention, memory, bias in zip(self.cross_attentions, state.projected[number], state.biases, strict=True):
            states = states + attention(attention.norm(states), places, memory, bias)
        return states + self.dropout(self.feed_forward(self.norm(states)))


class ReplyDecoder(nn.Module):
    """Turns states into words. A subclass says how the states come about."""

    slot_selector: nn.Linear | None

    def __init__(self, config: APCRConfig) -> None:
        super().__init__()
        self.config = config
        self.words = nn.Embedding(config.reply_vocab_size, config.hidden_size)
        self.word_bias = nn.Parameter(torch.empty(config.reply_vocab_size))
        self.slot_selector = None

    def prepare(self, context: Context, places: Places) -> DecoderState:
        raise NotImplementedError

    def forward(self, ids: torch.Tensor, positions: torch.Tensor, state: DecoderState) -> torch.Tensor:
        """The real places' states. When decoding step by step, `state` remembers the steps so far."""
        raise NotImplementedError

    def probabilities(self, states: torch.Tensor, state: DecoderState) -> torch.Tensor:
        """Over the whole reply vocabulary, for a state without padding."""
        return F.linear(states, self.words.weight, self.word_bias).float().softmax(dim=-1)

    def log_likelihoods(self, states: torch.Tensor, state: DecoderState, labels: torch.Tensor) -> torch.Tensor:
        """At the labels of the real places."""
        targets, total = labels[labels >= 0], self.config.reply_vocab_size
        size = self.config.sampled_words if self.training else total
        words = Candidates.draw(total, size, targets.device).including(targets)
        logits = F.linear(states, words.take(self.words.weight), words.take(self.word_bias) + words.log_weights)
        return -F.cross_entropy(logits.float(), words.columns(targets), reduction="none")


class TransformerDecoder(ReplyDecoder):
    num_memories = 1

    def __init__(self, config: APCRConfig) -> None:
        super().__init__(config)
        self.positions = nn.Embedding(config.max_reply_length, config.hidden_size)
        self.layers = nn.ModuleList(DecoderLayer(config, self.num_memories) for _ in range(config.num_decoder_layers))
        self.norm = nn.LayerNorm(config.hidden_size)

    def prepare(self, context: Context, places: Places) -> DecoderState:
        return self._attending_to(context, [], places)

    def _attending_to(self, context: Context, further: list[Memory], places: Places) -> DecoderState:
        memories = [Memory(context.states, context.ids, context.turns, context.mask), *further]
        projected = [cast(DecoderLayer, layer).project(memories) for layer in self.layers]
        biases = [memory.bias(places.turns, self.config.num_attention_heads) for memory in memories]
        return DecoderState(places, biases, projected)

    def forward(self, ids: torch.Tensor, positions: torch.Tensor, state: DecoderState) -> torch.Tensor:
        states = state.places.pack(self.words(ids) + self.positions(positions)) * self.words.embedding_dim**0.5
        for number, layer in enumerate(self.layers):
            states = layer(states, state, number)
        return self.norm(states)


class CopyingDecoder(TransformerDecoder):
    """It also attends to the context's entities and words, and may copy one of those words (eq. 21)."""

    num_memories = 3

    def __init__(self, config: APCRConfig) -> None:
        super().__init__(config)
        self.memory_norm = nn.LayerNorm(config.hidden_size)
        self.copy_key = nn.Linear(config.hidden_size, config.hidden_size, bias=False)
        self.copy_gate = nn.Linear(config.hidden_size, 1)

    def prepare(self, context: Context, places: Places) -> DecoderState:
        vectors = self.memory_norm(context.vectors)
        copyable = context.is_word & (context.ids < self.config.reply_vocab_size)
        entities, words = (Memory.select(context, vectors, chosen) for chosen in (context.is_liked_entity, copyable))
        state = self._attending_to(context, [entities, words], places)
        keys = self.copy_key(words.vectors).transpose(1, 2) * self.config.hidden_size**-0.5
        ids = words.ids[:, None, 1:].clamp(max=self.config.reply_vocab_size - 1)
        state.kept = keys, ids.expand(-1, places.turns.shape[1], -1)
        return state

    def _copy(self, states: torch.Tensor, state: DecoderState) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """The share of eq. 21 left for the vocabulary, the share that copies each word of the context, and its id."""
        keys, ids = state.kept
        scores = state.places.pack(torch.baddbmm(state.biases[2][:, -1], state.places.spread(states), keys))
        # Attention on the opening token means "copy nothing".
        copied = self.copy_gate(states).float().sigmoid() * scores.float().softmax(dim=-1)[:, 1:]
        return 1 - copied.sum(dim=-1), copied, ids

    def probabilities(self, states: torch.Tensor, state: DecoderState) -> torch.Tensor:
        left, copied, ids = self._copy(states, state)
        return (super().probabilities(states, state) * left[:, None]).scatter_add(1, ids.flatten(0, 1), copied)

    def log_likelihoods(self, states: torch.Tensor, state: DecoderState, labels: torch.Tensor) -> torch.Tensor:
        left, copied, ids = self._copy(states, state)
        copied = (copied * (ids == labels[..., None])[labels >= 0]).sum(dim=-1)
        return (left * super().log_likelihoods(states, state, labels).exp() + copied).clamp(min=1e-30).log()


class TemplateDecoder(CopyingDecoder):
    """Its state at a slot also has a say in which item fills it."""

    def __init__(self, config: APCRConfig) -> None:
        super().__init__(config)
        self.slot_selector = nn.Linear(config.hidden_size, config.hidden_size, bias=False)
