"""Text to ids, with one token for each item and for each person, genre or other fact."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Self

from transformers import PreTrainedTokenizer

from ...catalog.catalog import Catalog, Fact
from ...catalog.text import name_key, split_words
from ...checkpoint.hub import Pushable, pushing_if_asked
from ...checkpoint.loading import blaming, locator, require
from ...checkpoint.manifest import INDEX_PART, TOKENIZER_CONFIG
from ...checkpoint.saving import saving
from ...dialogue.messages import ASSISTANT, Dialogue, Message
from ...index.index import Index
from ...index.linking import Link, Linker, between
from ...index.tokens import ADDED, SLOT, SLOT_ID, SPECIAL_TOKENS, UNK_ID, EncodedMessage
from ..decoding.plain import plain_words
from ..float_encoder import FloatEncoder
from .chat_template import ChatTemplate, ChatText
from .word_learning import learn_words


class CRSTokenizer(ChatTemplate, Pushable, PreTrainedTokenizer):
    """A word-level tokenizer that links names to entity tokens, by its index.

    Make one with `CRSTokenizer.train` or `from_pretrained`.

    Args:
        index: The catalogue and its vocabulary. Saving or pushing the tokenizer takes the whole index along.
        kwargs: Those of transformers' tokenizers.
    """

    model_input_names: ClassVar[list[str]] = ["input_ids", "attention_mask"]

    def __init__(self, index: Index, **kwargs: Any) -> None:
        self._refer_to(index)
        special = dict(zip(("pad_token", "unk_token", "bos_token", "eos_token"), SPECIAL_TOKENS, strict=False))
        fixed = {"extra_special_tokens": list(SPECIAL_TOKENS[4:]), "split_special_tokens": True}
        super().__init__(**kwargs | special | fixed | {"special_tokens_pattern": "none"})

    def _refer_to(self, index: Index) -> None:
        self.index, self.catalog, self.vocabulary, tokens = index, index.catalog, index.vocabulary, index.tokens
        self.words, self.word_ids, self.fact_ids = tokens.words, tokens.word_ids, tokens.fact_ids
        self.first_item_id, self.first_fact_id = tokens.first_item_id, tokens.first_fact_id
        self.plain_words = plain_words(self.catalog) | set(self.vocabulary.template_words)

    @property
    def linker(self) -> Linker:
        return self.index.linker

    def add_tokens(self, new_tokens: Any, special_tokens: bool = False) -> int:
        """As in transformers. Follow it with `model.resize_token_embeddings(len(tokenizer))`."""
        given = [new_tokens] if isinstance(new_tokens, str) or not isinstance(new_tokens, Iterable) else new_tokens
        texts = {text.lower(): text for text in map(str, given) if text.strip() and text not in SPECIAL_TOKENS}
        fresh = [
            text for key, text in texts.items() if key not in self.word_ids and key not in self.index.tokens.added_ids
        ]
        facts, sizes = self.vocabulary.facts, self.vocabulary.fact_sizes
        vocabulary = replace(
            self.vocabulary, facts=[*facts, *(Fact(ADDED, text) for text in fresh)], fact_sizes=sizes + [0] * len(fresh)
        )
        self._refer_to(replace(self.index, vocabulary=vocabulary))
        return len(fresh)

    @classmethod
    def train(
        cls,
        catalog: Catalog,
        dialogues: Iterable[Dialogue],
        *,
        generated: Iterable[Dialogue] = (),
        min_word_count: int = 3,
        min_fact_items: int = 1,
        item_counts: Mapping[str, int] | None = None,
    ) -> Self:
        """Learn the words of all dialogues, and from the human ones which titles are also ordinary phrases.

        `item_counts` says how prominent each item id is, where the dialogues don't (its number of ratings, say).
        """
        names = Index.of_names(catalog, min_fact_items=min_fact_items)
        vocabulary = replace(names.vocabulary, item_counts=dict(item_counts or {}))
        human, generated = [message for dialogue in dialogues for message in dialogue["messages"]], list(generated)
        if not human and not generated:
            return cls(Index(catalog, vocabulary))
        marks = names.linker
        marked = Counter(link.item for m in human for link in marks.exact_links(m["content"]) if link.item is not None)
        vocabulary.item_counts = dict(Counter(item_counts) + Counter({catalog.ids[i]: n for i, n in marked.items()}))
        vocabulary.words, vocabulary.template_words = learn_words(marks, human, generated, min_word_count)
        if human:
            linker = Index(catalog, vocabulary).linker
            vocabulary.title_ambiguity = linker.learn_ambiguity((m["content"] for m in human), marked)
        return cls(Index(catalog, vocabulary))

    def replace(self, **parts: Any) -> Self:
        """A copy whose index has another `vocabulary`, `catalog`, `search_vectors` or `cooccurrence`."""
        return type(self)(replace(self.index, **parts))

    def with_search_vectors(self, encoder: str | None = None, kept_in: Path | None = None) -> Self:
        """The same tokenizer, with a vector for each item's text: ours, or those of another `encoder`."""
        chosen = FloatEncoder.from_pretrained(encoder) if encoder else None
        return type(self)(self.index.with_search_vectors(chosen, kept_in))

    def label(self, item: int) -> str:
        """How an item is written in a reply, such that it links back to the same item."""
        return self.linker.names.labels[item]

    def encode_messages(self, messages: Iterable[Message]) -> list[EncodedMessage]:
        """Names are linked by their spelling alone, and count as refused only where a message lists them so."""
        encoded = []
        for message in messages:
            text, keys = message["content"], set(map(name_key, message.get("refused") or ()))
            links = self.linker.link(text)
            refused = [(link.start, link.end) for link in links if name_key(text[link.start : link.end]) in keys]
            encoded.append(self.labelled(self.encode_message(message["role"], text, links, refused), message))
        return encoded

    def labelled(self, encoded: EncodedMessage, message: Message) -> EncodedMessage:
        """With the message's own `targets`, if it has that field."""
        ids, index = message.get("targets"), self.catalog.index
        return encoded if ids is None else replace(encoded, labels=tuple(index[i] for i in ids if i in index))

    def encode_message(
        self, role: str, text: str, links: Sequence[Link] | None = None, refused: Sequence[tuple[int, int]] = ()
    ) -> EncodedMessage:
        """`links` are the text's names, if already known. The tokens within the `refused` stretches are flagged."""
        return self.index.tokens.encode(role, text, self.linker.link(text) if links is None else links, refused)

    def template(self, message: EncodedMessage) -> list[str]:
        """A reply's words, with a slot for each item. Lines that end without punctuation get a full stop."""
        pieces = between(message.text, [link for link in message.links if link.item is not None])
        words: list[str] = []
        for number, piece in enumerate(pieces):
            words += [SLOT] * (number > 0)
            for line_number, line in enumerate(piece.split("\n")):
                words += ["."] * (line_number > 0 and _is_open(words)) + split_words(line)
        return words + ["."] * _is_open(words)

    def render(self, words: Sequence[str], fillings: Iterable[str] = ()) -> str:
        """Words as a sentence, with each slot replaced by the next filling, untouched."""
        text = " ".join(words)
        for mark in ".,!?:;":
            text = text.replace(f" {mark}", mark)
        text = re.sub(r"(?:^|(?<=[.!?] ))[a-z]|\bi\b", lambda match: match[0].upper(), text)
        remaining = iter(fillings)
        opening, *after_slots = text.split(SLOT)
        return opening + "".join(next(remaining, SLOT) + piece for piece in after_slots)

    @property
    def vocab_size(self) -> int:
        return self.first_fact_id + len(self.vocabulary.facts)

    def __len__(self) -> int:
        return self.vocab_size

    def get_vocab(self) -> dict[str, int]:
        return {self._convert_id_to_token(number): number for number in range(self.vocab_size)}

    def _tokenize(self, text: str, **kwargs: Any) -> list[str]:
        if isinstance(text, ChatText):
            return text.tokens
        return [self._convert_id_to_token(number) for number in self.encode_message(ASSISTANT, text).ids]

    def _convert_id_to_token(self, index: int) -> str:
        if index < self.first_item_id:
            return self.words[index]
        if index < self.first_fact_id:
            return f"<item:{self.catalog.ids[index - self.first_item_id]}>"
        fact = self.vocabulary.facts[index - self.first_fact_id]
        return fact.value if fact.relation == ADDED else f"<fact:{fact.key}>"

    def _convert_token_to_id(self, token: str) -> int:
        if token.startswith("<item:") and token[6:-1] in self.catalog.index:
            return self.first_item_id + self.catalog.index[token[6:-1]]
        if token.startswith("<fact:"):
            return self.fact_ids.get(token[6:-1], UNK_ID)
        return self.word_ids.get(token, self.index.tokens.added_ids.get(token.lower(), UNK_ID))

    def convert_tokens_to_string(self, tokens: list[str]) -> str:
        words, names = [], []
        for token in tokens:
            number = self._convert_token_to_id(token)
            is_name = number >= self.first_item_id or number == SLOT_ID
            words.append(SLOT if is_name else token)
            if number >= self.first_fact_id:
                names.append(self.vocabulary.facts[number - self.first_fact_id].value)
            elif is_name:
                names.append(SLOT if number == SLOT_ID else self.label(number - self.first_item_id))
        return self.render(words, names)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        """As in transformers, except that a missing or damaged file is a `CheckpointError`."""
        source = pretrained_model_name_or_path
        locate = locator(source, kwargs)
        settings, index = require(locate, source, TOKENIZER_CONFIG), Index.load(locate, source)
        with blaming(settings):
            return super().from_pretrained(source, index, *args, **kwargs)

    def save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> tuple[str, ...]:
        """As in transformers. Each file is replaced atomically, and only if crskit wrote it."""
        with pushing_if_asked(save_directory, kwargs, INDEX_PART), saving(save_directory, INDEX_PART) as staging:
            super().save_pretrained(staging, *args, **kwargs)
            return tuple(str(Path(save_directory, file.name)) for file in sorted(staging.iterdir()))

    def save_vocabulary(self, save_directory: str, filename_prefix: str | None = None) -> tuple[str, ...]:
        self.index.write(Path(save_directory))
        return tuple(map(str, sorted(Path(save_directory).iterdir())))


def _is_open(words: Sequence[str]) -> bool:
    return bool(words) and (words[-1] == SLOT or words[-1][-1].isalnum())
