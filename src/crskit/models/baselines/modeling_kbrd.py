"""KBRD (Chen et al. 2019), as we re-implement it."""

import torch
from huggingface_hub.dataclasses import strict

from ..apcr.configuration_apcr import APCRConfig
from ..apcr.decoder import DecoderState, Places, TransformerDecoder
from ..apcr.encoder import feed_forward
from ..apcr.item_scoring import Context, ItemScorer, Pooled
from ..apcr.modeling_apcr import APCRModel
from .shared import BaselineConfig, SelfAttentivePooling


@strict
class KBRDConfig(BaselineConfig):
    """The arguments are those of `APCRConfig`. KBRD has no word graph."""

    model_type = "kbrd"

    @property
    def word_graph_encoder(self) -> str:
        return "none"


class EntityRecommender(ItemScorer):
    def __init__(self, config: APCRConfig) -> None:
        super().__init__(config)
        self.entities = SelfAttentivePooling(config.hidden_size)

    def pool(self, context: Context, turns: torch.Tensor, roles: torch.Tensor) -> Pooled:
        user, weights = self.entities(context, turns, context.is_liked_entity)
        return Pooled(self.dropout(user), entity_weights=weights)


class BiasedDecoder(TransformerDecoder):
    """A map of the user vector joins each state, and so adds the same bias to every word of a reply."""

    def __init__(self, config: APCRConfig) -> None:
        super().__init__(config)
        self.user_bias = feed_forward(config.hidden_size, config.intermediate_size)

    def prepare(self, context: Context, places: Places) -> DecoderState:
        state = super().prepare(context, places)
        # KBRD's replies do not train its recommender.
        state.kept = (self.user_bias(places.pack(places.users.detach())),)
        return state

    def forward(self, ids: torch.Tensor, positions: torch.Tensor, state: DecoderState) -> torch.Tensor:
        return super().forward(ids, positions, state) + state.kept[0]


class KBRDModel(APCRModel):
    """Ranks by an R-GCN's vectors of the entities named, and replies by a transformer that they bias.

    Args:
        config: A `KBRDConfig`.
    """

    config: KBRDConfig
    recommender_class = EntityRecommender
    decoder_class = BiasedDecoder
    aligns_words_with_entities = False
