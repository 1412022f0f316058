"""KGSF (Zhou et al. 2020), as we re-implement it."""

import torch
from huggingface_hub.dataclasses import strict
from torch import nn

from ..apcr.configuration_apcr import APCRConfig
from ..apcr.decoder import CopyingDecoder, ReplyDecoder
from ..apcr.item_scoring import Context, ItemScorer, Pooled
from ..apcr.modeling_apcr import APCRModel
from .shared import BaselineConfig, SelfAttentivePooling


@strict
class KGSFConfig(BaselineConfig):
    """The arguments are those of `APCRConfig`. The word graph has a GCN."""

    model_type = "kgsf"

    @property
    def word_graph_encoder(self) -> str:
        return "gcn"


class FusingRecommender(ItemScorer):
    def __init__(self, config: APCRConfig) -> None:
        super().__init__(config)
        self.entities, self.words = (SelfAttentivePooling(config.hidden_size) for _ in range(2))
        self.gate = nn.Linear(2 * config.hidden_size, 1)

    def pool(self, context: Context, turns: torch.Tensor, roles: torch.Tensor) -> Pooled:
        entities, weights = self.entities(context, turns, context.is_liked_entity)
        words, _ = self.words(context, turns, context.is_word)
        gate = self.gate(torch.cat([entities, words], dim=-1)).sigmoid()
        return Pooled(self.dropout(gate * entities + (1 - gate) * words), words, weights)


class KGSFModel(APCRModel):
    """Ranks by a gate between pooled entities and pooled words. Its decoder attends to both, and copies.

    Args:
        config: A `KGSFConfig`.
    """

    config: KGSFConfig
    recommender_class = FusingRecommender
    decoder_class: type[ReplyDecoder] = CopyingDecoder
