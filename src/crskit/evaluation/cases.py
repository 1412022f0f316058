"""The turns on which a model is scored."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from ..bulk import progress
from ..dialogue.messages import ASSISTANT, USER, Dialogue, Message, join_turns
from ..dialogue.options import Options
from ..dialogue.update import Update
from ..index.tokens import Conversation, EncodedMessage
from ..models.adapters import ModelRecommender
from ..models.base import CRSPreTrainedModel
from ..models.tokenization.tokenizer import CRSTokenizer
from ..understanding.interpreter import Interpreter
from ..understanding.reader import bundled_reader

BATCH_SIZE = 48


@dataclass
class Case:
    """An assistant's turn that does not open its dialogue, with the turns before it.

    `context` has those as the model takes them, and `updates` as they were understood, if they were.
    """

    dialogue: int
    user_id: str | None
    context: Conversation
    reply: EncodedMessage
    updates: Sequence[Update] = ()

    @property
    def targets(self) -> list[int]:
        return self.reply.targets

    @property
    def named(self) -> list[int]:
        """The items marked in earlier turns, in order."""
        return [item for message in self.context for item in message.marked_items]


def make_cases(
    tokenizer: CRSTokenizer, dialogues: Iterable[Dialogue], reads: Interpreter | None = None, is_read: bool = True
) -> list[Case]:
    """With an interpreter that `reads` them, the messages are understood as the pipeline would, labels or none.

    Unless `is_read`, nothing is linked but the marked items, which is enough to score someone else's ranking.
    """
    dialogues, cases = list(dialogues), []
    joined = [join_turns(dialogue["messages"]) for dialogue in dialogues]
    understood = reads.read(joined) if reads else [[] for _ in dialogues]
    if reads:
        encoded = [[tokenizer.encode_message(u.role, u.text, u.links, u.unwanted) for u in some] for some in understood]
    elif is_read:
        encoded = encode_dialogues(tokenizer, dialogues)
    else:
        encoded = [[_with_marks_only(tokenizer, turn) for turn in turns] for turns in joined]
    for number, (dialogue, turns, updates) in enumerate(zip(dialogues, encoded, understood, strict=True)):
        replies = [index for index, turn in enumerate(turns) if index and turn.role == ASSISTANT]
        messages = joined[number]
        cases += [
            Case(number, dialogue.get("user_id"), turns[:n], tokenizer.labelled(turns[n], messages[n]), updates[:n])
            for n in replies
            if messages[n].get("targets") != []
        ]
    return cases


def encode_dialogues(tokenizer: CRSTokenizer, dialogues: Iterable[Dialogue]) -> list[list[EncodedMessage]]:
    """Each one's turns. Where a user names something and no label says what they refuse, the reader does."""
    joined = [join_turns(dialogue["messages"]) for dialogue in dialogues]
    encoded = list(map(tokenizer.encode_messages, joined))
    unlabelled = [
        (turns, index)
        for messages, turns in zip(joined, encoded, strict=True)
        for index, message in enumerate(messages)
        if message["role"] == USER and message.get("refused") is None and turns[index].links
    ]
    updates = Interpreter(tokenizer.linker, bundled_reader()).read_texts([turns[n].text for turns, n in unlabelled])
    for (turns, index), update in zip(unlabelled, updates, strict=True):
        encoded_again = tokenizer.encode_message(USER, update.text, update.links, update.unwanted)
        turns[index] = replace(encoded_again, labels=turns[index].labels)
    return encoded


def marked_targets(tokenizer: CRSTokenizer, dialogues: Iterable[Dialogue]) -> Iterator[int]:
    """The targets of every case, with nothing else read."""
    for dialogue in dialogues:
        for turn in (turn for turn in join_turns(dialogue["messages"])[1:] if turn["role"] == ASSISTANT):
            yield from _with_marks_only(tokenizer, turn).targets


def _with_marks_only(tokenizer: CRSTokenizer, message: Message) -> EncodedMessage:
    marks = tokenizer.linker.exact_links(message["content"])
    return tokenizer.labelled(tokenizer.encode_message(message["role"], message["content"], marks), message)


def batches(cases: Sequence[Case]) -> Iterator[Sequence[Case]]:
    return (cases[start : start + BATCH_SIZE] for start in progress(range(0, len(cases), BATCH_SIZE), "Scoring"))


def by_length(cases: Iterable[Case]) -> list[Case]:
    """Cases of like length pad least."""
    return sorted(cases, key=lambda case: sum(len(message.ids) for message in case.context))


@torch.no_grad()
def model_scores(model: CRSPreTrainedModel, tokenizer: CRSTokenizer, cases: Sequence[Case]) -> np.ndarray:
    reading = model.read(tokenizer, [case.context for case in cases], [case.user_id for case in cases])
    return reading.item_logits.float().cpu().numpy()


def pipeline_scores(recommender: ModelRecommender, cases: Sequence[Case], options: Options) -> np.ndarray:
    """What a user gets. By default, an item that has been named is never offered."""
    conversations, user_ids = [case.updates for case in cases], [case.user_id for case in cases]
    turns, _ = recommender.take_turns(conversations, user_ids, replace(options, generate_response=False))
    return np.stack([turn.scores.values for turn in turns])
