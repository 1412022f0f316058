"""Labelled text as the reader's tensors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from tokenizers import Tokenizer

from ...datasets.corpus import LabelledText
from ...dialogue.labels import INTENTS, MARKS, NUM_TAGS, OUTSIDE, STANCES, Kind, opening_tag
from ...models.parts.tensors import pad
from ...understanding.reader import Pieces, split_into_pieces

_MAX_PIECES = 96


@dataclass(slots=True)
class ReaderExample:
    pieces: Pieces
    line: LabelledText

    @classmethod
    def of(cls, splitter: Tokenizer, line: LabelledText) -> "ReaderExample":
        return cls(split_into_pieces(splitter, line.prompt, _MAX_PIECES), line)

    def __len__(self) -> int:
        return len(self.pieces.ids)


@cache
def _tag_mask(kinds: tuple[Kind | None, ...], continues: bool | None) -> np.ndarray:
    """Where it is not known whether the word `continues` a span, it may also be in none."""
    places = (0, 1) if continues is None else (int(continues),)
    tags = [opening_tag(kind) + place for kind in kinds if kind for place in places]
    return np.isin(range(NUM_TAGS), [OUTSIDE, *tags] if continues is None else tags)


def collate(examples: Sequence[ReaderExample]) -> dict[str, torch.Tensor]:
    """Only a word's first piece has labels. A span's words share one unit of weight for its stance."""
    shape = len(examples), max(map(len, examples))
    tags, stances = np.ones((*shape, NUM_TAGS), dtype=bool), np.ones((*shape, len(STANCES)), dtype=bool)
    weights, marks = np.zeros(shape, dtype=np.float32), np.ones((*shape, len(MARKS), 2), dtype=bool)
    for row, example in enumerate(examples):
        pieces = example.pieces
        tags[row, pieces.firsts] = _tag_mask(example.line.unmarked, None)
        for start, end, span in example.line.spans():
            words = zip(pieces.firsts, pieces.starts, pieces.ends, strict=True)
            places = [place for place, first, last in words if first < end and last > start]
            for number, place in enumerate(places):
                tags[row, place] = _tag_mask(span.kinds, None if None in span.kinds else number > 0)
            stances[row, places] = [stance in span.stances for stance in STANCES]
            if span.marks is not None and places:
                marks[row, places] = [[mark not in span.marks, mark in span.marks] for mark in MARKS]
            weights[row, places] = 1 / max(len(places), 1)
    tensors = {
        "input_ids": pad([example.pieces.ids for example in examples]),
        "token_type_ids": pad([example.pieces.capitals for example in examples]),
        "intent_labels": torch.tensor([[name in example.line.intents for name in INTENTS] for example in examples]),
        "tag_labels": torch.from_numpy(tags),
        "stance_labels": torch.from_numpy(stances),
        "mark_labels": torch.from_numpy(marks),
        "stance_weights": torch.from_numpy(weights),
    }
    if len(set(map(len, examples))) > 1:
        tensors["attention_mask"] = pad([[1] * len(example) for example in examples])
    return tensors
