"""What APCR and CEI share: strict loading, safe saving, and the interface that the pipeline and evaluation use."""

import copy
import math
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from types import MappingProxyType
from typing import Any, Self

import numpy as np
import torch
from transformers import GenerationConfig, PreTrainedConfig, PreTrainedModel

from ..checkpoint.cards import Notes, read_notes, without_figures, write_notes
from ..checkpoint.formats import (
    CATALOG_ONLY,
    DEFAULT_BLEND,
    FORMAT_VERSION,
    catalog_only_blend,
    migrate_config,
    write_catalog_only,
)
from ..checkpoint.hub import Pushable, pushing_if_asked
from ..checkpoint.loading import blaming, locator, weight_files
from ..checkpoint.manifest import CONFIG, MODEL_PART, TOKENIZER_CONFIG, damaged, read_manifest, read_object, verify
from ..checkpoint.saving import final_name, saving
from ..errors import CheckpointError, InputError
from ..index.tokens import Conversation
from .decoding.generation import Step, generate_replies
from .parts.entities import FactMatrix, NewEntities
from .parts.tensors import fingerprint
from .tokenization.chat_ids import ChatIds
from .tokenization.tokenizer import CRSTokenizer

# Applied to the logits of each choice before the largest is taken. Gumbel noise turns the choice into a sample.
Noise = Callable[[torch.Tensor], torch.Tensor]


def no_noise(logits: torch.Tensor) -> torch.Tensor:
    return logits


class CRSConfig(PreTrainedConfig):
    """Token ids run through `num_words` special tokens and words, `num_items` items, then `num_facts` facts.

    `blend` has the weight of each of the ranking's scorers. One that it leaves out has its default.
    """

    format_version: int = FORMAT_VERSION
    num_words: int = 16
    num_items: int = 1
    num_facts: int = 0
    reply_vocab_size: int = 16
    max_reply_length: int = 30
    blend: dict[str, float | int] | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        for name in self.__dataclass_fields__:
            if isinstance(value := getattr(self, name, None), int | float) and not value >= 0:
                raise InputError(f"{name} cannot be {value}.")
        if not 0 < self.reply_vocab_size <= self.num_words:
            raise InputError(f"reply_vocab_size must be from 1 to num_words ({self.num_words}).")
        self.blend = DEFAULT_BLEND | (self.blend or {})
        super().__post_init__(**kwargs)

    @classmethod
    def from_dict(cls, config_dict: dict[str, Any], **kwargs: Any) -> Any:
        with blaming(f"{CONFIG} of {kwargs.get('name_or_path') or 'the checkpoint'}"):
            config_dict = migrate_config(config_dict)
            super().from_dict(dict(config_dict))
        # Apart, so that a fault in the caller's own keywords is not put down to the file.
        return super().from_dict(config_dict, **kwargs)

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


class CRSPreTrainedModel(Pushable, PreTrainedModel):
    """`read` ranks the items for the assistant's next turn, and `write` drafts that turn."""

    # Whether the model asks its own questions before it recommends.
    interviews = False
    _tokenizer: CRSTokenizer | None = None
    _notes: Notes = MappingProxyType({})
    _measured_weights: Mapping[str, float] = MappingProxyType({})

    def read(
        self,
        tokenizer: CRSTokenizer,
        conversations: Sequence[Conversation],
        user_ids: Sequence[str | None],
        noise: Noise = no_noise,
    ) -> Reading:
        raise NotImplementedError

    def write(
        self, reading: Any, acts: torch.Tensor, words: torch.Tensor, openers: torch.Tensor, noise: Noise = no_noise
    ) -> list[Draft]:
        """Decode greedily. The masks say what each row may use as its act, its words, and its first word."""
        raise InputError('This model only ranks, and has no decoder: leave out wording="model".')

    def stepper(self, reading: Any, rows: torch.Tensor) -> Step:
        """The decoder, at the start of a reply to each of these `rows` of the reading."""
        raise NotImplementedError

    @property
    def has_decoder(self) -> bool:
        return type(self).write is not CRSPreTrainedModel.write

    def use_tokenizer(self, tokenizer: CRSTokenizer) -> None:
        """Tell a model that has no saved tokenizer beside it which one its ids come from."""
        self._tokenizer = tokenizer

    def own_tokenizer(self) -> CRSTokenizer | None:
        if self._tokenizer is None and self.name_or_path:
            with suppress(CheckpointError, OSError):
                self._tokenizer = CRSTokenizer.from_pretrained(self.name_or_path)
        return self._tokenizer

    def read_ids(self, chat: ChatIds) -> Reading:
        """As `read`, from the tokenizer's ids."""
        raise NotImplementedError

    @torch.no_grad()
    def generate(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor | None = None,
        token_type_ids: torch.Tensor | None = None,
        generation_config: GenerationConfig | None = None,
        **settings: Any,
    ) -> torch.Tensor:
        """The ids given, and after them the decoder's reply, with the best items not yet named in its slots.

        `settings` are those of transformers' `generate`: `max_new_tokens`, `do_sample`, `num_beams` and so on. This is
        the bare decoder, which may say what is not true. The pipeline's replies are the ones to show to users.
        """
        if not self.has_decoder:
            raise InputError("This model only ranks: it has no decoder to generate with.")
        chat, sizes = ChatIds.of(input_ids, attention_mask, token_type_ids), self.config
        reading, items = self.read_ids(chat), input_ids - sizes.num_words
        logits = reading.item_logits.clone()
        rows, places = ((items >= 0) & (items < sizes.num_items)).nonzero(as_tuple=True)
        logits[rows, items[rows, places]] = -torch.inf
        tokenizer = self.own_tokenizer()
        for listings in tokenizer.linker.names.duplicates if tokenizer else ():
            logits[:, listings] += logits[:, listings].isinf().any(dim=1, keepdim=True).logical_not().log()
        ranking = sizes.num_words + logits.topk(min(sizes.max_reply_length, sizes.num_items)).indices
        config = copy.deepcopy(generation_config) or GenerationConfig()
        streamer, more = settings.pop("streamer", None), config.update(**settings)
        length = config.max_new_tokens or (config.max_length and config.max_length - input_ids.shape[1])
        if length is not None and length < 1:
            raise InputError(f"max_length leaves no room after the {input_ids.shape[1]} ids given. Use max_new_tokens.")
        if config.return_dict_in_generate:
            raise InputError("generate returns only ids: leave out return_dict_in_generate.")
        # One more for the act.
        config.update(max_new_tokens=min((length or math.inf) + 1, sizes.max_reply_length), max_length=None)
        replies = generate_replies(partial(self.stepper, reading), ranking, sizes.reply_vocab_size, config, **more)
        if streamer:
            # Only a finished reply has its slots filled.
            for ids in (input_ids, *replies.T):
                streamer.put(ids.cpu())
            streamer.end()
        return torch.cat([input_ids.repeat_interleave(len(replies) // len(input_ids), dim=0), replies], dim=1)

    def resize_token_embeddings(
        self, new_num_tokens: int | None = None, pad_to_multiple_of: int | None = None, mean_resizing: bool = True
    ) -> torch.nn.Module:
        """Make room for the tokens of `tokenizer.add_tokens`. For new items, see `add_items`."""
        config = self.config
        added = 0 if new_num_tokens is None else new_num_tokens - config.num_tokens
        if added < 0 or pad_to_multiple_of:
            raise InputError(f"The table can only grow, from its {config.num_tokens:,} tokens to len(tokenizer).")
        if added:
            pairs = next((part.pairs for part in self.modules() if isinstance(part, FactMatrix)), torch.zeros(2, 0))
            new = NewEntities(config.num_items, config.num_facts, 0, added, pairs.long().cpu())
            config.num_facts += added
            self.add_entities(new)
        return self.get_input_embeddings()

    def reply_log_likelihood(
        self, tokenizer: CRSTokenizer, dialogues: Sequence[Conversation], user_ids: Sequence[str | None]
    ) -> tuple[float, int]:
        """The summed log-probability of the assistant's turns, and their number of tokens."""
        raise NotImplementedError

    def item_vectors(self) -> torch.Tensor:
        """A row for each item. Items that the model treats alike have like rows."""
        raise NotImplementedError

    def add_entities(self, new: NewEntities) -> None:
        """Make room, in place, for new items and facts."""
        raise NotImplementedError

    def fact_probabilities(self, fact_id: int) -> np.ndarray | None:
        """How likely each item is to hold a fact, from a model that was trained to answer without a catalogue."""
        return None

    @property
    def notes(self) -> Notes:
        """The card and its figures, which are dropped once the weights are no longer those that were measured."""
        now = fingerprint(self.state_dict())
        if all(
            math.isclose(now.get(name, math.nan), was, rel_tol=1e-5, abs_tol=1e-4)
            for name, was in self._measured_weights.items()
        ):
            return self._notes
        return without_figures(
            self._notes, "The weights have changed since training, and have not been measured again."
        )

    @notes.setter
    def notes(self, notes: Notes) -> None:
        self._notes, self._measured_weights = dict(notes), fingerprint(self.state_dict())

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        """As in transformers, except that a missing or damaged file or weight is a `CheckpointError`."""
        source = pretrained_model_name_or_path
        if source is None:
            return super().from_pretrained(source, *args, **kwargs)
        locate, variant = locator(source, kwargs), kwargs.get("variant")
        if (kwargs.get("config") is None or locate(CONFIG)) and (blend := catalog_only_blend(locate, source)):
            blank = CatalogModel(CatalogConfig(blend=blend, name_or_path=str(source))).eval()
            blank.notes = read_notes(locate)
            return (blank, {}) if kwargs.get("output_loading_info") else blank
        verify(locate, read_manifest(locate), _part(variant))
        if settings := locate(TOKENIZER_CONFIG):
            # `pipeline` reads this next, before any code of ours could say what is wrong with it.
            with blaming(settings):
                read_object(settings)["tokenizer_class"].isidentifier()
        files = weight_files(locate, source, variant)
        wants_info, may_differ = kwargs.pop("output_loading_info", False), kwargs.pop("ignore_mismatched_sizes", False)
        model, info = super().from_pretrained(
            source, *args, output_loading_info=True, ignore_mismatched_sizes=True, **kwargs
        )
        for kind in ("missing", "unexpected", *["mismatched"] * (not may_differ)):
            if names := sorted(info[f"{kind}_keys"]):
                place = ", ".join(sorted({file.name for file in files.values()})) or "model.safetensors"
                raise CheckpointError(
                    f"In {source}, {place} does not fit {CONFIG}: {len(names)} {kind} weights, e.g. {names[0]}."
                )
        # The weights are still mapped from their files, and overwriting those would kill the process.
        for tensor in (*model.parameters(), *model.buffers()):
            tensor.data = tensor.data.clone() if tensor.device.type == "cpu" else tensor.data
        model.notes = read_notes(locate)
        for name, total in model._measured_weights.items():
            if not math.isfinite(total):
                raise damaged(files.get(name, source), f"{name} holds values that are not finite")
        return (model, info) if wants_info else model

    def save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> None:
        """As in transformers, with the card. Each file is replaced atomically, and only if crskit wrote it."""
        part = _part(kwargs.get("variant"))
        with pushing_if_asked(save_directory, kwargs, part), saving(save_directory, part) as staging:
            super().save_pretrained(staging, *args, **kwargs)
            if any(staging.iterdir()):
                write_notes(staging, self.notes, self.config.model_type, final_name(save_directory))


class CatalogConfig(CRSConfig):
    """That of a catalogue alone, in which only `blend` counts."""

    model_type = CATALOG_ONLY


class CatalogModel(CRSPreTrainedModel):
    """What transformers is given where a checkpoint has no conversation model. It has no weights."""

    config: CatalogConfig

    def __init__(self, config: CatalogConfig) -> None:
        super().__init__(config)
        # transformers asks a model's first parameter for its device and type.
        self.placement = torch.nn.Parameter(torch.zeros(0), requires_grad=False)
        self.post_init()

    def read(
        self,
        tokenizer: CRSTokenizer,
        conversations: Sequence[Conversation],
        user_ids: Sequence[str | None],
        noise: Noise = no_noise,
    ) -> Reading:
        return Reading(torch.from_numpy(tokenizer.index.popularity).to(self.device).repeat(len(conversations), 1))

    def save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> None:
        with pushing_if_asked(save_directory, kwargs, MODEL_PART):
            write_catalog_only(save_directory, self.config.blend or {}, self.notes)


def _part(variant: str | None) -> str:
    return f"{MODEL_PART}.{variant}" if variant else MODEL_PART
