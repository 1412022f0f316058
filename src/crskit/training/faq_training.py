"""Teaching search which wordings ask the same thing of a shop, from the model-written FAQs of `corpus/faqs`."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from ..index.encoders import bundled_encoders
from ..index.faq import entry_vectors
from ..index.int8 import pack
from ..index.knowledge import QUESTIONS
from ..models.parts.tensors import float_weights
from .word_training import new_adapter

_HIDDEN_SIZE, _EPOCHS, _DROPOUT, _SHARPNESS = 256, 30, 0.3, 20


def _pages(folder: Path) -> list[list[list[str]]]:
    pages = (page for file in sorted(folder.glob("*.tsv")) for page in file.read_text("utf-8").split("\n\n"))
    return [[line.split("\t") for line in page.strip().splitlines()] for page in pages]


def faq_wordings(folder: Path) -> list[str]:
    return [row[2].partition("|")[0] for rows in _pages(folder) for row in rows]


def _shops(folder: Path) -> Iterator[tuple[torch.Tensor, torch.Tensor, torch.Tensor]]:
    """The vectors of each one's entries and of its customers' wordings, and the entry that each wording asks for."""
    for rows in _pages(folder):
        asked = [(text, number) for number, row in enumerate(rows) for text in row[2].split("|")]
        yield (
            torch.from_numpy(entry_vectors({question: answer for question, answer, _ in rows})),
            torch.from_numpy(bundled_encoders().search.embed([text for text, _ in asked])),
            torch.tensor([number for _, number in asked]),
        )


def question_weights(folder: Path) -> dict[str, np.ndarray]:
    """A wording is to find its own entry, and to find none once that is taken away."""
    shops = list(_shops(folder))
    adapter, of_none = new_adapter(shops[0][0].shape[1], _HIDDEN_SIZE), nn.Parameter(torch.tensor(0.5))
    optimizer = torch.optim.AdamW([*adapter.parameters(), of_none], weight_decay=0.1)
    for epoch in range(_EPOCHS):
        optimizer.param_groups[0]["lr"] = 1e-3 * (1 - epoch / _EPOCHS)
        for *vectors, own in (shops[number] for number in torch.randperm(len(shops))):
            entries, wordings = (F.normalize(some + adapter(F.dropout(some, _DROPOUT))) for some in vectors)
            logits = _SHARPNESS * torch.column_stack([wordings @ entries.T, of_none.expand(len(own))])
            without, none = logits.scatter(1, own[:, None], -_SHARPNESS), torch.full_like(own, len(entries))
            optimizer.zero_grad()
            (F.cross_entropy(logits, own) + F.cross_entropy(without, none)).backward()
            optimizer.step()
    return pack({f"{QUESTIONS}.{name}": weight for name, weight in float_weights(adapter).items()})
