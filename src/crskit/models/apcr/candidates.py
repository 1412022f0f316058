"""Sampled softmax, so that the cost of a training target does not grow with the catalogue or the vocabulary."""

import math
from dataclasses import dataclass
from typing import Self

import torch


def is_worth_sampling(total: int, size: int) -> bool:
    return total > 2 * size


@dataclass
class Candidates:
    """The columns of a softmax: all that there are, or those in `ids`, which is sorted.

    A column drawn at random stands for those that were not, and `log_weights` says for how many.
    """

    ids: torch.Tensor | None = None
    log_weights: torch.Tensor | float = 0.0

    @classmethod
    def draw(cls, total: int, size: int, device: torch.device) -> Self:
        """About `size` of the `total`, or all where a sample would save too little."""
        if not is_worth_sampling(total, size):
            return cls()
        return cls((torch.rand(total, device=device) < size / total).nonzero()[:, 0], math.log(total / size))

    def including(self, required: torch.Tensor) -> "Candidates":
        """This draw, and the `required` ids, which stand for themselves alone."""
        if self.ids is None:
            return self
        ids, places = torch.cat([required, self.ids]).unique(return_inverse=True)
        is_drawn = torch.ones_like(ids, dtype=torch.bool).index_fill_(0, places[: len(required)], False)
        return Candidates(ids, is_drawn * self.log_weights)

    def take(self, values: torch.Tensor, dim: int = 0) -> torch.Tensor:
        return values if self.ids is None else values.index_select(dim, self.ids)

    def columns(self, ids: torch.Tensor) -> torch.Tensor:
        """Where each of these required ids stands."""
        return ids if self.ids is None else torch.searchsorted(self.ids, ids).clamp(max=len(self.ids) - 1)
