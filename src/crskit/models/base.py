"""What APCR and CEI share: strict loading, safe saving, and the interface that the pipeline and evaluation use."""

import os
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from json import JSONDecodeError
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from safetensors import SafetensorError
from transformers import PreTrainedConfig, PreTrainedModel

from ..errors import CheckpointError, InputError
from ..tokenization import CRSTokenizer, EncodedMessage

FORMAT_VERSION = 1
IGNORE = -100

Conversation = Sequence[EncodedMessage]


class CRSConfig(PreTrainedConfig):
    """Token ids run through `num_words` special tokens and words, `num_items` items, then `num_facts` facts."""

    format_version: int = FORMAT_VERSION
    num_words: int = 16
    num_items: int = 1
    num_facts: int = 0
    reply_vocab_size: int = 16
    max_reply_length: int = 30

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > FORMAT_VERSION:
            raise CheckpointError(
                f"The checkpoint has format version {self.format_version}, and this crskit reads up to "
                f"{FORMAT_VERSION}. Upgrade crskit."
            )
        if not 0 < self.reply_vocab_size <= self.num_words:
            raise InputError(f"reply_vocab_size must be from 1 to num_words ({self.num_words}).")
        super().__post_init__(**kwargs)

    @property
    def num_tokens(self) -> int:
        return self.num_words + self.num_items + self.num_facts

    @classmethod
    def for_tokenizer(cls, tokenizer: CRSTokenizer, **settings: Any) -> Self:
        """A config of the tokenizer's sizes. Unlike the constructor, it refuses a misspelt setting."""
        if unknown := set(settings) - set(cls.__dataclass_fields__):
            raise InputError(f"{cls.__name__} has no setting called {', '.join(sorted(unknown))}.")
        reply_words = min(settings.pop("reply_vocab_size", 3000), tokenizer.first_item_id)
        sizes = {"num_words": tokenizer.first_item_id, "num_facts": len(tokenizer.vocabulary.facts)}
        return cls(**sizes, num_items=len(tokenizer.catalog), reply_vocab_size=reply_words, **settings)


@dataclass
class Reading:
    """A model's state after reading a batch of conversations. Models add what their decoder needs."""

    item_logits: torch.Tensor


@dataclass
class Draft:
    """A reply's act and words. `slot_scores` has a row for each slot, which adds to the ranking's scores."""

    ids: list[int]
    slot_scores: Callable[[Sequence[int]], np.ndarray] | None = None


class CRSPreTrainedModel(PreTrainedModel):
    """`read` ranks the items for the assistant's next turn, and `write` drafts that turn."""

    # Whether a stated taste is enough for a suggestion, or the model runs its own interview first.
    suggests_at_once = True

    def read(
        self, tokenizer: CRSTokenizer, conversations: Sequence[Conversation], user_ids: Sequence[str | None]
    ) -> Reading:
        raise NotImplementedError

    def write(self, reading: Any, acts: torch.Tensor, words: torch.Tensor, openers: torch.Tensor) -> list[Draft]:
        """Decode greedily. The masks say what each row may use as its act, its words, and its first word."""
        raise NotImplementedError

    def reply_log_likelihood(
        self, tokenizer: CRSTokenizer, dialogues: Sequence[Conversation], user_ids: Sequence[str | None]
    ) -> tuple[float, int]:
        """The summed log-probability of the assistant's turns, and their number of tokens."""
        raise NotImplementedError

    def fact_probabilities(self, fact_id: int) -> np.ndarray | None:
        """How likely each item is to hold a fact, from a model that was trained to answer without a catalogue."""
        return None

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        """As in transformers, except that missing or damaged weights are an error and not a warning."""
        source = pretrained_model_name_or_path
        wants_info = kwargs.pop("output_loading_info", False)
        try:
            model, info = super().from_pretrained(source, *args, output_loading_info=True, **kwargs)
        except (SafetensorError, JSONDecodeError) as error:
            raise CheckpointError(f"{source} has a truncated or damaged file ({error}). Get it again.") from error
        for kind in ("missing", "unexpected"):
            if names := sorted(info[f"{kind}_keys"]):
                raise CheckpointError(
                    f"{source} does not fit its config: {len(names)} {kind} weights, e.g. {names[0]}."
                )
        return (model, info) if wants_info else model

    def save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> None:
        """As in transformers, except that files already there stay until all the new ones are whole."""
        folder = Path(save_directory)
        folder.mkdir(parents=True, exist_ok=True)
        if kwargs.get("push_to_hub"):
            kwargs.setdefault("repo_id", folder.name)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".saving-") as staging:
            super().save_pretrained(staging, *args, **kwargs)
            written = {file.replace(folder / file.name) for file in sorted(Path(staging).iterdir(), reverse=True)}
        if written:
            for stale in set(folder.glob("model*.safetensors*")) - written:
                stale.unlink()


def pad(rows: Sequence[Sequence[float]], value: float = 0, dtype: type = np.int64) -> torch.Tensor:
    """Rows of any lengths as one tensor, at least one column wide."""
    padded: np.ndarray = np.full((len(rows), max([1, *map(len, rows)])), value, dtype=dtype)
    for target, row in zip(padded, rows, strict=True):
        target[: len(row)] = row
    return torch.from_numpy(padded)


def masked_softmax(scores: torch.Tensor, mask: torch.Tensor, dim: int = -1) -> torch.Tensor:
    """Softmax over the places that `mask` allows; all zeros where it allows none."""
    return scores.masked_fill(~mask, torch.finfo(scores.dtype).min).softmax(dim) * mask


def marked_rows(values: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    """`values[mask]`, with a quicker gradient, and no copy where all are marked."""
    rows = mask.nonzero()[:, 0]
    return values if len(rows) == len(values) else values.index_select(0, rows)


def ranks_among(mask: torch.Tensor) -> torch.Tensor:
    """For each marked place, its row in `marked_rows`."""
    return mask.cumsum(dim=0) - 1
