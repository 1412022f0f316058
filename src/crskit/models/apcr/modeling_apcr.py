"""APCR: the encoder, the graphs, the recommender and the decoder, joined."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F
from transformers import initialization as init
from transformers.utils import ModelOutput, can_return_tuple

from ...errors import InputError
from ...index.tokens import SLOT_ID, SPECIAL_TOKENS, Conversation
from ..base import CRSPreTrainedModel, Draft, Noise, Reading, no_noise
from ..decoding.generation import Step
from ..decoding.replies import decode
from ..parts.entities import NewEntities
from ..tokenization.chat_ids import ChatIds, ranking_loss
from ..tokenization.tokenizer import CRSTokenizer
from .batches import Batch
from .candidates import Candidates
from .configuration_apcr import APCRConfig
from .decoder import Places, ReplyDecoder, TemplateDecoder
from .embeddings import TokenVectors
from .encoder import ContextEncoder, Trace
from .graph_layers import GraphEncoder
from .item_scoring import Choices, Context, GatedRecommender, ItemScorer, Pooled
from .losses import alignment_loss, joint_losses
from .processing_apcr import APCRProcessor, context_tensors, flatten, truncate

_NEVER_GUESSED = -20.0
# Parameters that belong to no standard layer, and their starting values.
_CONSTANTS = {
    "context_gate": 0.1,
    "fact_weight": 0,
    "item_bias": 0,
    "word_bias": 0,
    "hidden_bias": 0,
    "item_drift": 0,
}


@dataclass
class APCROutput(ModelOutput):
    """`item_logits` is `[batch, queries, items]`, and `logits` its last query's. A processor's labels leave both out.

    `hidden_states` and `attentions` are the encoder's.
    """

    loss: torch.Tensor | None = None
    logits: torch.Tensor | None = None
    item_logits: torch.Tensor | None = None
    token_log_likelihoods: torch.Tensor | None = None
    hidden_states: tuple[torch.Tensor, ...] | None = None
    attentions: tuple[torch.Tensor, ...] | None = None


@dataclass
class APCRReading(Reading):
    context: Context
    item_vectors: torch.Tensor
    users: torch.Tensor


class APCRModel(CRSPreTrainedModel):
    """Additive attention over the conversation, and graph transformers over entities and words.

    Args:
        config: An `APCRConfig`. `build_apcr` makes one to fit a tokenizer, and fills in the graphs.
    """

    config: APCRConfig
    # The paper's baselines are this model with other parts.
    encoder_class: Callable[[APCRConfig], nn.Module] = ContextEncoder
    recommender_class: type[ItemScorer] = GatedRecommender
    decoder_class: type[ReplyDecoder] = TemplateDecoder
    aligns_words_with_entities = True

    def __init__(self, config: APCRConfig) -> None:
        super().__init__(config)
        self.vectors = TokenVectors(config)
        self.encoder = type(self).encoder_class(config)
        self.recommender = self.recommender_class(config)
        self.decoder = self.decoder_class(config) if config.generation_weight else None
        self.fact_probe = (
            nn.Linear(config.hidden_size, config.num_facts) if config.reduced and config.num_facts else None
        )
        self.post_init()

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Linear):
            init.normal_(module.weight, std=0.5 * module.in_features**-0.5)
            if module.bias is not None:
                init.zeros_(module.bias)
        elif isinstance(module, nn.Embedding):
            graphs = (child for child in self.vectors.children() if isinstance(child, GraphEncoder))
            is_edge_type = any(module is graph.relations or module in graph.layers.modules() for graph in graphs)
            init.normal_(module.weight, std=0.5 if is_edge_type else 0.02)
        elif isinstance(module, nn.GRU):
            for parameter in module.parameters():
                init.uniform_(parameter, -(module.hidden_size**-0.5), module.hidden_size**-0.5)
        elif isinstance(module, nn.LayerNorm | nn.BatchNorm1d):
            super()._init_weights(module)
        else:
            constants = _CONSTANTS | {"graph_gates": self.config.initial_graph_gate}
            for name, parameter in module.named_parameters(recurse=False):
                if name in constants:
                    init.constant_(parameter, constants[name])
                else:
                    init.normal_(parameter, std=0.1)

    def encode(self, token_vectors: torch.Tensor, batch: Batch, trace: Trace) -> Context:
        config, ids, turns, roles = self.config, batch.input_ids, batch.turn_ids, batch.role_ids
        mask, refused = batch.attention_mask.bool(), batch.refusal_ids.bool()
        # The model learns that something was turned down, but not what: it can never count as a liking.
        shown = mask & ~refused
        is_entity = mask & (ids >= config.num_words)
        is_item = is_entity & (ids < config.num_words + config.num_items)
        if self.training and config.token_dropout:
            shown = shown & (torch.rand(mask.shape, device=mask.device) >= config.token_dropout)
        vectors = token_vectors * shown[..., None]
        states = self.encoder(vectors, turns, 2 * refused + roles * config.turn_features, mask, trace)
        is_word = shown & ~is_entity & (ids >= len(SPECIAL_TOKENS))
        return Context(ids, vectors, states, turns, roles, mask, is_word, is_item, is_entity & shown, batch.drift)

    @can_return_tuple
    def forward(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor | None = None,
        turn_ids: torch.Tensor | None = None,
        role_ids: torch.Tensor | None = None,
        refusal_ids: torch.Tensor | None = None,
        query_turn_ids: torch.Tensor | None = None,
        query_role_ids: torch.Tensor | None = None,
        drift: torch.Tensor | None = None,
        item_labels: torch.Tensor | None = None,
        item_weights: torch.Tensor | None = None,
        decoder_input_ids: torch.Tensor | None = None,
        decoder_query_ids: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
        slot_labels: torch.Tensor | None = None,
        pretraining: bool = False,
        token_type_ids: torch.Tensor | None = None,
        output_hidden_states: bool | None = None,
        output_attentions: bool | None = None,
    ) -> APCROutput:
        """Rank the items for each query turn (by default the assistant's next), from the turns before it.

        It takes the tokenizer's output, and then `labels` give the ranking's loss (see `ranking_loss`). Or else
        `APCRProcessor` makes every argument, and the loss is eq. 24 plus the recommender's cross-entropy; with
        `pretraining`, it is the mutual-information loss alone.
        """
        chat = ChatIds.of(input_ids, attention_mask, token_type_ids) if turn_ids is None else None
        if chat:
            attention_mask, turn_ids, role_ids, refusal_ids = chat.mask, chat.turns, chat.roles, chat.refused
        batch = Batch(
            *(input_ids, attention_mask, turn_ids, role_ids, refusal_ids, query_turn_ids, query_role_ids, drift),
            *(item_labels, item_weights, decoder_input_ids, decoder_query_ids, labels, slot_labels),
        )
        if pretraining:
            return APCROutput(loss=alignment_loss(self, batch))
        if item_labels is not None and item_weights is not None:
            total, likelihoods = joint_losses(self, batch)
            return APCROutput(total, token_log_likelihoods=likelihoods)

        table = self.vectors()
        wants_states = self.config.output_hidden_states if output_hidden_states is None else output_hidden_states
        wants_weights = self.config.output_attentions if output_attentions is None else output_attentions
        trace = Trace(attentions=[] if wants_weights else None)
        context, _, pooled = self.pool(F.embedding(input_ids, table), batch, trace)
        logits = self._all_logits(context, pooled, table)
        loss = None
        if chat and labels is not None:
            loss = ranking_loss(chat, labels, logits[:, -1], self.config.num_words, self._rank)
        return APCROutput(
            loss,
            logits[:, -1],
            logits,
            hidden_states=(*trace.states, context.states) if wants_states else None,
            attentions=tuple(trace.attentions) if trace.attentions is not None else None,
        )

    def _rank(self, chat: ChatIds) -> torch.Tensor:
        return self(chat.ids, chat.mask, token_type_ids=chat.refused, return_dict=True).logits

    def get_input_embeddings(self) -> nn.Embedding:
        return self.vectors.own

    @property
    def has_decoder(self) -> bool:
        return self.decoder is not None

    def pool(
        self, vectors: torch.Tensor, batch: Batch, trace: Trace | None = None
    ) -> tuple[Context, torch.Tensor, Pooled]:
        context = self.encode(vectors, batch, trace or Trace())
        turns = context.next_turn if batch.query_turn_ids is None else batch.query_turn_ids
        roles = torch.ones_like(turns) if batch.query_role_ids is None else batch.query_role_ids
        return context, turns, self.recommender.pool(context, turns, roles)

    def _all_logits(self, context: Context, pooled: Pooled, table: torch.Tensor) -> torch.Tensor:
        """`[batch, queries, items]`."""
        shape, items = pooled.user.shape[:2], self._item_vectors(table)
        rows = items.new_ones(shape).nonzero(as_tuple=True)
        logits = self.recommender.score(context, pooled, rows, Choices(Candidates(), items, self.vectors.facts))
        return logits.view(*shape, -1)

    def _item_vectors(self, table: torch.Tensor) -> torch.Tensor:
        return table[self.config.num_words : self.config.num_words + self.config.num_items]

    @torch.no_grad()
    def read(
        self,
        tokenizer: CRSTokenizer,
        conversations: Sequence[Conversation],
        user_ids: Sequence[str | None],
        noise: Noise = no_noise,
    ) -> Reading:
        return self._read(conversations)

    def read_ids(self, chat: ChatIds) -> APCRReading:
        return self._read(chat.conversations())

    def _read(self, conversations: Sequence[Conversation]) -> APCRReading:
        inputs = context_tensors([truncate(flatten(row), self.config) for row in conversations])
        table = self.vectors()
        batch = Batch(**{name: tensor.to(table.device) for name, tensor in inputs.items()})
        context, _, pooled = self.pool(F.embedding(batch.input_ids, table), batch)
        logits = self._all_logits(context, pooled, table)
        return APCRReading(logits[:, 0], context, self._item_vectors(table), pooled.user)

    @torch.no_grad()
    def write(
        self,
        reading: APCRReading,
        acts: torch.Tensor,
        words: torch.Tensor,
        openers: torch.Tensor,
        noise: Noise = no_noise,
    ) -> list[Draft]:
        decoder = self.decoder
        if decoder is None:
            raise InputError(
                'This model was trained with generation_weight=0 and has no decoder: leave out wording="model".'
            )
        history: list[torch.Tensor] = []
        step = self.stepper(reading, torch.arange(len(acts), device=self.device), history)
        replies = decode(lambda last: noise(step(last)), acts, words, openers, self.config.max_reply_length)
        if not decoder.slot_selector:
            return list(map(Draft, replies))
        selectors = decoder.slot_selector(torch.stack(history, dim=1)) * self.config.hidden_size**-0.5

        def slot_scores(row: int, candidates: Sequence[int]) -> np.ndarray:
            places = [place for place, token in enumerate(replies[row]) if token == SLOT_ID]
            items = reading.item_vectors[list(candidates)].detach().float()
            return (selectors[row, places].float() @ items.T).cpu().numpy()

        return [Draft(ids, partial(slot_scores, row)) for row, ids in enumerate(replies)]

    def stepper(self, reading: APCRReading, rows: torch.Tensor, history: list[torch.Tensor] | None = None) -> Step:
        """`history` collects the decoder's states."""
        decoder, states = self.decoder, [] if history is None else history
        assert decoder
        context = reading.context[rows]
        state = decoder.prepare(context, Places(context.next_turn, reading.users[rows]))
        positions = torch.arange(self.config.max_reply_length, device=self.device)

        def step(tokens: torch.Tensor) -> torch.Tensor:
            states.append(decoder(tokens[:, None], positions[len(states)], state))
            return decoder.probabilities(states[-1], state).log()

        return step

    @torch.no_grad()
    def reply_log_likelihood(
        self, tokenizer: CRSTokenizer, dialogues: Sequence[Conversation], user_ids: Sequence[str | None]
    ) -> tuple[float, int]:
        processor = APCRProcessor(tokenizer, self.config, whole_replies=True)
        examples = [example for dialogue in dialogues for example in processor.examples(dialogue)]
        if not examples:
            return 0.0, 0
        output = self(**{name: tensor.to(self.device) for name, tensor in processor(examples).items()})
        # The act is paid for but is not a token of the text, which makes the perplexity an upper bound.
        replies = sum(bool(query.reply) for example in examples for query in example.queries)
        return float(output.token_log_likelihoods.sum()), len(output.token_log_likelihoods) - replies

    @torch.no_grad()
    def item_vectors(self) -> torch.Tensor:
        return self._item_vectors(self.vectors()).detach()

    def add_entities(self, new: NewEntities) -> None:
        self.vectors.add_entities(new)
        self.recommender.add_entities(new)
        if self.config.reduced and new.facts:
            # No item is guessed to hold a new fact.
            probe = nn.Linear(self.config.hidden_size, self.config.num_facts).to(self.vectors.own.weight)
            with torch.no_grad():
                probe.weight.zero_(), probe.bias.fill_(_NEVER_GUESSED)
                if old := self.fact_probe:
                    probe.weight[: new.old_facts], probe.bias[: new.old_facts] = old.weight, old.bias
            self.fact_probe = probe

    @torch.no_grad()
    def fact_probabilities(self, fact_id: int) -> np.ndarray | None:
        if self.fact_probe is None:
            return None
        fact = fact_id - self.config.num_words - self.config.num_items
        logits = self.item_vectors() @ self.fact_probe.weight[fact] + self.fact_probe.bias[fact]
        return logits.float().sigmoid().cpu().numpy()
