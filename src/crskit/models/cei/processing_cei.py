"""Conversations to CEI's tensors."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import torch

from ...catalog.text import spoken_relation
from ...dialogue.messages import ASSISTANT, CHITCHAT, GOALS, RECOMMENDATION, USER, Dialogue
from ...index.tokens import ADDED, BOS_ID, SLOT_ID, UNK_ID, USER_ID, Conversation, EncodedMessage
from ..decoding.replies import encode_reply
from ..parts.tensors import IGNORE, pad
from ..tokenization.tokenizer import CRSTokenizer
from .configuration_cei import CEIConfig
from .retrieval import FactIndex

UNKNOWN_USER = 0
UNDECIDED = -1


@dataclass(frozen=True, slots=True)
class Utterance:
    """A user's words and the facts retrieved for them, as places in the index."""

    ids: tuple[int, ...]
    facts: tuple[int, ...]


@dataclass(slots=True)
class Turn:
    """The assistant's previous words and the user's answer; for learning, also what the assistant does next."""

    previous: Sequence[int]
    utterance: Utterance
    goal: int = UNDECIDED
    reply: Sequence[int] = ()
    items: Sequence[int] = ()


@dataclass(slots=True)
class Example:
    user: int
    turns: list[Turn] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.turns)


@dataclass(slots=True)
class _Exchange:
    """The assistant's words, the user's messages after them, and the goal of the reply to those, if known."""

    previous: list[int] = field(default_factory=list)
    messages: list[EncodedMessage] = field(default_factory=list)
    goal: str | None = None

    @property
    def names_something(self) -> bool:
        return any(message.links for message in self.messages)


class CEIProcessor:
    def __init__(self, tokenizer: CRSTokenizer, config: CEIConfig) -> None:
        self.tokenizer, self.config = tokenizer, config
        self.users = {user_id: number for number, user_id in enumerate(config.user_ids or (), start=1)}
        facts = [fact for fact in tokenizer.vocabulary.facts if fact.relation != ADDED] if config.hierarchical else []
        self.index = FactIndex(tokenizer.catalog, facts, tokenizer.linker.names.priority, config.max_facts)
        relation_ids = {
            name: tokenizer.word_ids.get(spoken_relation(name).split()[-1], UNK_ID) for name in tokenizer.catalog.facts
        }
        triples = [
            (tokenizer.first_item_id + item, relation_ids[relation], tokenizer.fact_ids[fact.key])
            for item, relation, fact in self.index.documents
        ]
        # The last row pads.
        self.fact_tokens = torch.tensor([*triples, (0, 0, 0)])
        self._heard = lru_cache(maxsize=20_000)(self._hear)
        self._said = lru_cache(maxsize=20_000)(self._say)
        self._utterance = lru_cache(maxsize=20_000)(self.utterance)

    def _hear(self, text: str, refused: tuple[str, ...]) -> Utterance:
        return self.utterance(self.tokenizer.encode_messages([{"role": USER, "content": text, "refused": [*refused]}]))

    def utterance(self, messages: Sequence[EncodedMessage]) -> Utterance:
        """What the user turns down is neither searched for nor shown by name, so it never counts as a liking."""
        ids = [UNK_ID if refused else token for m in messages for token, refused in zip(m.ids, m.refused, strict=True)]
        links = [link for m in messages for link, refused in zip(m.links, m.link_refused, strict=True) if not refused]
        text = "" if any(message.links for message in messages) else " ".join(message.text for message in messages)
        return Utterance((USER_ID, *ids[1 - self.config.max_utterance_length :]), tuple(self.index.search(text, links)))

    def _previous(self, ids: Iterable[int]) -> list[int]:
        """A reply's distinct words. Its items are reduced to a slot: offering one is no sign of the user's taste."""
        return list(dict.fromkeys(token if token < self.tokenizer.first_item_id else SLOT_ID for token in ids))

    def context(self, conversation: Conversation, user_id: str | None) -> Example:
        """The turns before the next reply. A long conversation loses its oldest, those naming nothing first."""
        exchanges = [_Exchange()]
        for message in conversation:
            if message.role == USER:
                exchanges[-1].messages.append(message)
            elif exchanges[-1].messages:
                exchanges[-1].goal = message.goal
                exchanges.append(_Exchange(list(message.ids)))
            else:
                exchanges[-1].previous += message.ids
        if len(exchanges) > (limit := self.config.max_turns):
            naming = [exchange for exchange in exchanges[: -limit // 2] if exchange.names_something]
            exchanges = naming[-(limit // 2) :] + exchanges[-limit // 2 :]
        turns = []
        for exchange in exchanges:
            # Taken for chitchat, a turn that names something in unfamiliar words would lose its z for good.
            goal = RECOMMENDATION if exchange.names_something else exchange.goal
            utterance = self._utterance(tuple(exchange.messages))
            turns.append(Turn(self._previous(exchange.previous), utterance, GOALS.index(goal) if goal else UNDECIDED))
        return Example(self.users.get(user_id or "", UNKNOWN_USER), turns)

    def example(self, dialogue: Dialogue) -> Example:
        """A generated dialogue, to learn from. It stops at the first refine turn, and disliked items are no targets."""
        example = Example(self.users.get(dialogue.get("user_id") or "", UNKNOWN_USER))
        previous: list[int] = []
        heard = self._heard("", ())
        for message in dialogue["messages"]:
            if message["role"] == USER:
                heard = self._heard(message["content"], tuple(message.get("refused") or ()))
                continue
            reply, words, listed = self._said(message["content"])
            disliked = [self.tokenizer.catalog.index[item_id] for item_id in message.get("disliked") or ()]
            goal = message.get("goal")
            if goal == CHITCHAT and heard.facts:
                # Under this goal z is zero, so the facts would be encoded for nothing.
                heard = Utterance(heard.ids, ())
            items = [item for item in listed if item not in disliked]
            example.turns.append(Turn(previous, heard, GOALS.index(goal) if goal else UNDECIDED, reply, items))
            previous = words
            if message.get("state") == "refine":
                break
        return example

    def _say(self, text: str) -> tuple[list[int], list[int], list[int]]:
        """A reply as a target, as the next turn's `previous`, and its items."""
        message = self.tokenizer.encode_message(ASSISTANT, text)
        reply, _ = encode_reply(self.tokenizer, self.config, message, as_list=True)
        return reply, self._previous(message.ids), message.marked_items

    def __call__(self, examples: Sequence[Example]) -> dict[str, torch.Tensor]:
        """Tensors by turn have one row for each true place of `turn_mask`, in order.

        Each distinct utterance comes once, and `utterance_index` gives each turn its row.
        """
        turns = [turn for example in examples for turn in example.turns]
        rows: dict[Utterance, int] = {}
        index = [rows.setdefault(turn.utterance, len(rows)) for turn in turns]
        facts = np.full((len(rows), self.config.max_facts), -1)
        for row, utterance in zip(facts, rows, strict=True):
            row[: len(utterance.facts)] = utterance.facts
        batch = {
            "input_ids": pad([utterance.ids for utterance in rows]),
            "fact_ids": self.fact_tokens[torch.from_numpy(facts)],
            "utterance_index": torch.tensor(index),
            "turn_mask": pad([[1] * len(example) for example in examples]).bool(),
            "user_ids": torch.tensor([example.user for example in examples]),
            "previous_ids": pad([turn.previous for turn in turns]),
            "goal_ids": torch.tensor([turn.goal for turn in turns]),
        }
        if any(turn.reply for turn in turns):
            batch["decoder_input_ids"] = pad([[BOS_ID, *turn.reply[:-1]] for turn in turns])
            batch["labels"] = pad([turn.reply for turn in turns], IGNORE)
            batch["item_labels"] = pad([turn.items for turn in turns], IGNORE)
        return batch
