"""`generate` for our decoders, by transformers' own search, sampling and beams."""

from collections.abc import Callable
from typing import Any

import torch
from torch import nn
from transformers import GenerationConfig, GenerationMixin, PreTrainedConfig, PreTrainedModel
from transformers.modeling_outputs import CausalLMOutput

from ...index.tokens import ACTS, BOS_ID, EOS_ID, PAD_ID, SLOT_ID, SPECIAL_TOKENS

# From each row's last token to the logits of its next. It remembers the tokens before.
Step = Callable[[torch.Tensor], torch.Tensor]


class _Decoding(PreTrainedModel, GenerationMixin):
    """`rows` says which conversation each sequence continues, and transformers repeats it for beams and samples."""

    config_class = PreTrainedConfig

    def __init__(self, start: Callable[[torch.Tensor], Step], vocab_size: int, device: torch.device) -> None:
        super().__init__(PreTrainedConfig(vocab_size=vocab_size))
        self.start, self.fed = start, torch.zeros(0)
        self.step: Step | None = None
        self.placement = nn.Parameter(torch.zeros(1, device=device))

    def prepare_inputs_for_generation(self, input_ids: torch.Tensor, rows: torch.Tensor, **_: Any) -> dict[str, Any]:
        return {"input_ids": input_ids, "rows": rows}

    def forward(self, input_ids: torch.Tensor, rows: torch.Tensor, **_: Any) -> CausalLMOutput:
        # Beams change places, and then the decoder's memory is no longer theirs.
        if self.step is None or not input_ids[:, :-1].equal(self.fed):
            self.step = self.start(rows)
            for tokens in input_ids[:, :-1].T:
                self.step(tokens)
        logits, self.fed = self.step(input_ids[:, -1]).float(), input_ids.clone()
        allowed = torch.arange(logits.shape[1], device=logits.device) >= len(SPECIAL_TOKENS)
        allowed[SLOT_ID], allowed[EOS_ID] = True, input_ids.shape[1] > 2
        if input_ids.shape[1] == 1:
            allowed.fill_(False)[ACTS] = True
        return CausalLMOutput(logits=logits.masked_fill(~allowed, -torch.inf)[:, None])


def generate_replies(
    start: Callable[[torch.Tensor], Step], ranking: torch.Tensor, vocab_size: int, config: GenerationConfig, **more: Any
) -> torch.Tensor:
    """`[sequences, length]`, without the act that opens each. The slots take each row's `ranking` of tokens in turn."""
    device = ranking.device
    config.update(bos_token_id=BOS_ID, eos_token_id=EOS_ID, pad_token_id=PAD_ID, use_cache=False)
    openings, rows = torch.full((len(ranking), 1), BOS_ID, device=device), torch.arange(len(ranking), device=device)
    decoding = _Decoding(start, vocab_size, device)
    replies = decoding.generate(openings, generation_config=config, rows=rows, **more)[:, 2:]
    is_slot, ranking = replies == SLOT_ID, ranking.repeat_interleave(len(replies) // len(ranking), dim=0)
    return torch.where(is_slot, ranking.gather(1, (is_slot.cumsum(dim=1) - 1).clamp(0, ranking.shape[1] - 1)), replies)
