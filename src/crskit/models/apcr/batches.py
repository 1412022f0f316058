"""A batch of dialogues, and the parts in which a training step takes it."""

from typing import Any, NamedTuple

import torch

# The arguments that share their second dimension.
_BY_TOKEN = ("input_ids", "attention_mask", "turn_ids", "role_ids", "refusal_ids")
_BY_QUERY = ("query_turn_ids", "query_role_ids", "item_labels", "item_weights")
_BY_REPLY_TOKEN = ("decoder_input_ids", "decoder_query_ids", "labels", "slot_labels")


class Batch(NamedTuple):
    """The arguments of `APCRModel.forward`: tensors with a row for each dialogue, or None where not given."""

    input_ids: torch.Tensor
    attention_mask: Any
    turn_ids: Any
    role_ids: Any
    refusal_ids: Any
    query_turn_ids: Any = None
    query_role_ids: Any = None
    drift: Any = None
    item_labels: Any = None
    item_weights: Any = None
    decoder_input_ids: Any = None
    decoder_query_ids: Any = None
    labels: Any = None
    slot_labels: Any = None

    @property
    def has_replies(self) -> bool:
        return all(getattr(self, name) is not None for name in _BY_REPLY_TOKEN)

    def split(self, tokens: int) -> list["Batch"]:
        """Parts of like length, each of at most so many tokens or one dialogue, and padded no more than it needs."""
        lengths, order = _lengths(self.attention_mask).sort(descending=True, stable=True)
        parts = []
        while len(order):
            size = max(1, tokens // int(lengths[0]))
            rows: list[Any] = [None if tensor is None else tensor[order[:size]] for tensor in self]
            parts.append(Batch(*rows)._trimmed(int(lengths[0])))
            lengths, order = lengths[size:], order[size:]
        return parts

    def _trimmed(self, length: int) -> "Batch":
        widths = dict.fromkeys(_BY_TOKEN, length)
        if self.query_turn_ids is not None and self.item_weights is not None:
            # A padding query asks for turn 1, and has no target and no reply.
            queries = (self.query_turn_ids > 1) | self.item_weights.any(dim=-1)
            if self.has_replies:
                queries = queries.scatter(1, self.decoder_query_ids, True)
                widths |= dict.fromkeys(_BY_REPLY_TOKEN, int(_lengths(self.labels >= 0).max()))
            widths |= dict.fromkeys(_BY_QUERY, int(_lengths(queries).max()))
        given = ((name, tensor) for name, tensor in self._asdict().items() if tensor is not None and name in widths)
        return self._replace(**{name: tensor[:, : widths[name]].contiguous() for name, tensor in given})

    def entities(self, first_id: int, total: int) -> torch.Tensor:
        """Of the `total` entities from the token `first_id` on, those that are named, are targets or fill slots."""
        sources = self.input_ids - first_id, self.item_labels, self.slot_labels
        entities = torch.cat([tensor.flatten() for tensor in sources if tensor is not None])
        return entities[(entities >= 0) & (entities < total)]


def _lengths(mask: torch.Tensor) -> torch.Tensor:
    """Each row's length up to its last marked place, and at least 1."""
    return (mask.bool() * torch.arange(mask.shape[1], device=mask.device)).amax(dim=1) + 1
