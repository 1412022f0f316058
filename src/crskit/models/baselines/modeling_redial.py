"""The ReDial paper's model (Li et al. 2018), as we re-implement it: an autoencoder ranks, and HRED replies."""

import torch
from huggingface_hub.dataclasses import strict
from torch import nn

from ..apcr.configuration_apcr import APCRConfig
from ..apcr.item_scoring import Choices, Context, ItemScorer, Pooled
from ..apcr.modeling_apcr import APCRModel
from ..parts.entities import NewEntities
from .hred import HierarchicalEncoder, RecurrentDecoder
from .shared import BaselineConfig


@strict
class ReDialConfig(BaselineConfig):
    """The arguments are those of `APCRConfig`. It has no graph, and `dropout` is the autoencoder's noise."""

    model_type = "redial"

    graph_encoder: str = "none"


class Autoencoder(ItemScorer):
    """Its input marks the items named and not refused. The items' token vectors are its first layer."""

    def __init__(self, config: APCRConfig) -> None:
        super().__init__(config)
        self.hidden_bias = nn.Parameter(torch.empty(config.hidden_size))
        self.outputs = nn.Parameter(torch.empty(config.num_items, config.hidden_size))

    def add_entities(self, new: NewEntities) -> None:
        super().add_entities(new)
        self.outputs = new.typical(self.outputs)

    def pool(self, context: Context, turns: torch.Tensor, roles: torch.Tensor) -> Pooled:
        liked = context.is_item & context.is_liked_entity
        is_repeat = ((context.ids[:, :, None] == context.ids[:, None]) & liked[:, None]).tril(-1).any(dim=-1)
        marks = self.dropout((context.before(turns) & (liked & ~is_repeat)[:, None]).to(context.vectors.dtype))
        # The sigmoid, centred and steepened, which is the same function and learns sooner.
        return Pooled(torch.tanh(marks @ context.vectors + self.hidden_bias))

    def score(self, context: Context, pooled: Pooled, rows: tuple[torch.Tensor, ...], choices: Choices) -> torch.Tensor:
        outputs = choices.candidates.take(self.outputs)
        return super().score(context, pooled, rows, choices._replace(vectors=outputs))


class ReDialModel(APCRModel):
    """Ranks by a denoising autoencoder over the items liked, and replies by HRED.

    Args:
        config: A `ReDialConfig`.
    """

    config: ReDialConfig
    encoder_class = HierarchicalEncoder
    recommender_class = Autoencoder
    decoder_class = RecurrentDecoder
    aligns_words_with_entities = False
