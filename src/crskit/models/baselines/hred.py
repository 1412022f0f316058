"""HRED: a GRU over each utterance, a GRU over the utterances, and a GRU that writes the reply."""

import torch
from torch import nn
from torch.nn import functional as F

from ..apcr.configuration_apcr import APCRConfig
from ..apcr.decoder import DecoderState, Places, ReplyDecoder
from ..apcr.encoder import Trace
from ..apcr.item_scoring import Context
from ..parts.recurrent import GRU, BidirectionalGRU

_MAX_UTTERANCE_LENGTH = 40


def _as_rows(values: torch.Tensor, lengths: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Runs of these lengths, laid end to end, as padded rows; and the mask that gives them back."""
    is_real = torch.arange(int(lengths.max()), device=lengths.device) < lengths[:, None]
    return values.new_zeros(*is_real.shape, values.shape[1]).index_put_((is_real,), values), is_real


class HierarchicalEncoder(nn.Module):
    """Every token gets the dialogue's state after its turn. An utterance opens with its speaker's token."""

    def __init__(self, config: APCRConfig) -> None:
        super().__init__()
        width = config.hidden_size
        self.norm = nn.LayerNorm(width)
        self.utterances = BidirectionalGRU(width, width)
        self.dialogue = GRU(2 * width, width, batch_first=True)

    def forward(
        self, vectors: torch.Tensor, turns: torch.Tensor, markers: torch.Tensor, mask: torch.Tensor, trace: Trace
    ) -> torch.Tensor:
        trace.states.append(vectors)
        owners = torch.stack([mask.nonzero()[:, 0], turns[mask]])
        (rows, _), utterance, lengths = owners.unique_consecutive(dim=1, return_inverse=True, return_counts=True)
        words, _ = _as_rows(self.norm(vectors[mask]), lengths)
        _, summaries = self.utterances(words[:, :_MAX_UTTERANCE_LENGTH], lengths.clamp(max=_MAX_UTTERANCE_LENGTH))
        dialogues, is_real = _as_rows(summaries, torch.bincount(rows))
        states = self.dialogue(dialogues)[0][is_real][utterance]
        return states.new_zeros(vectors.shape).index_put_((mask,), states)


class RecurrentDecoder(ReplyDecoder):
    """It starts from the dialogue's state. Writing the slot is the paper's switch from a word to an item."""

    def __init__(self, config: APCRConfig) -> None:
        super().__init__(config)
        self.gru = GRU(config.hidden_size, config.hidden_size, batch_first=True)
        self.norm = nn.LayerNorm(config.hidden_size)

    def prepare(self, context: Context, places: Places) -> DecoderState:
        rows, columns = (torch.arange(size, device=context.mask.device) for size in context.mask.shape)
        last = (context.before(places.turns) * columns).amax(dim=-1)
        return DecoderState(places, [], [], kept=(places.pack(context.states[rows[:, None], last]),))

    def forward(self, ids: torch.Tensor, positions: torch.Tensor, state: DecoderState) -> torch.Tensor:
        words = state.places.pack(self.words(ids)) * self.words.embedding_dim**0.5
        if state.places.visible is None:
            state.kept = (self.gru(words[:, None], state.kept[0][None])[1][0],)
            return self.norm(state.kept[0])
        if not len(words):
            return words
        starts = (state.places.pack(positions)[:, 0] == 0).nonzero()[:, 0]
        replies, is_real = _as_rows(words, F.pad(starts, (0, 1), value=len(words)).diff())
        return self.norm(self.gru(replies, state.kept[0][None, starts])[0][is_real])
