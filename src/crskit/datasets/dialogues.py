"""Dialogues as `datasets` objects, in the common schema."""

from collections.abc import Iterable, Sequence

import numpy as np
from datasets import Dataset, Features, List, Value

from ..dialogue.messages import ASSISTANT, Dialogue
from ..index.linking import Linker

DIALOGUE_FEATURES = Features(
    {
        "id": Value("string"),
        "user_id": Value("string"),
        "messages": List(
            {name: Value("string") for name in ("role", "content", "goal", "state")}
            | {name: List(Value("string")) for name in ("disliked", "refused", "targets")}
        ),
    }
)
_UNLABELLED = {"goal": None, "state": None, "disliked": None, "refused": None, "targets": None}


def to_dataset(dialogues: Sequence[Dialogue]) -> Dataset:
    columns = {
        "id": [dialogue.get("id", str(number)) for number, dialogue in enumerate(dialogues)],
        "user_id": [dialogue.get("user_id") for dialogue in dialogues],
        "messages": [[_UNLABELLED | dict(message) for message in dialogue["messages"]] for dialogue in dialogues],
    }
    return Dataset.from_dict(columns, features=DIALOGUE_FEATURES)


def hold_out(dialogues: Sequence[Dialogue], share: float) -> tuple[list[Dialogue], list[Dialogue]]:
    """Split off a random share, by dialogue. Both parts keep their order."""
    count = max(1, round(share * len(dialogues)))
    held = set(np.random.RandomState(0).permutation(len(dialogues))[:count].tolist())
    kept = [dialogue for number, dialogue in enumerate(dialogues) if number not in held]
    return kept, [dialogues[number] for number in sorted(held)]


def unknown_targets(linker: Linker, dialogues: Iterable[Dialogue]) -> list[str]:
    replies = (m["content"] for dialogue in dialogues for m in dialogue["messages"] if m["role"] == ASSISTANT)
    return [mark for reply in replies if "@" in reply for mark in linker.unknown_ids(reply)]


def describe_unknown(marks: Sequence[str]) -> str:
    return (
        f"{len(marks):,} ids in the assistant's turns, such as {marks[0]}, are not in the catalogue. They can be "
        f"neither learned nor scored."
    )
