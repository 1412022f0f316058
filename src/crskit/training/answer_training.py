"""Teaching search which part of a listing answers a question, from the model-written `corpus/listings`."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from ..catalog.schema import TEXT_COLUMN
from ..datasets.listings import Listing
from ..index.answering import column_text
from ..index.encoders import bundled_encoders
from ..index.int8 import pack
from ..index.knowledge import ANSWERS
from ..models.parts.tensors import float_weights
from .word_training import new_adapter

_HIDDEN_SIZE, _EPOCHS, _BATCH, _DROPOUT, _SHARPNESS = 256, 20, 16, 0.4, 25
# The cosine that a part must beat, so that a question can go unanswered.
_OF_NONE = 0.27
_ASKED_OF_THE_SHOP = 2


def _tensors(listing: Listing) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """The vectors of its questions and of its parts, and for each part the questions that it answers."""
    parts = {header: column_text(header, value) for header, value in listing.columns.items()}
    parts |= {text: text for text in (*listing.sentences, TEXT_COLUMN)}
    questions, texts = (bundled_encoders().search.embed(list(some)) for some in (listing.questions, parts.values()))
    answers = [[part in answers for answers in listing.questions.values()] for part in parts]
    return torch.from_numpy(questions), torch.from_numpy(texts), torch.tensor(answers)


def answer_weights(listings: Sequence[Listing], about_the_shop: Sequence[str]) -> dict[str, np.ndarray]:
    """No listing answers a question `about_the_shop`: the cost of delivery is not the price."""
    torch.manual_seed(0)
    rows, others = list(map(_tensors, listings)), torch.from_numpy(bundled_encoders().search.embed(about_the_shop))
    most = max(len(listing.questions) for listing in listings)
    asked, parts = (pad_sequence([row[column] for row in rows], batch_first=True) for column in (0, 1))
    answers = pad_sequence([F.pad(a, (0, most + _ASKED_OF_THE_SHOP - a.shape[1])) for *_, a in rows], batch_first=True)
    answers = torch.cat([answers, ~answers.any(dim=1, keepdim=True)], dim=1)
    adapter = new_adapter(asked.shape[-1], _HIDDEN_SIZE)
    optimizer = torch.optim.AdamW(adapter.parameters(), weight_decay=0.1)
    for epoch in range(_EPOCHS):
        optimizer.param_groups[0]["lr"] = 2e-3 * (1 - epoch / _EPOCHS)
        for batch in torch.randperm(len(rows)).split(_BATCH):
            questions = torch.cat(
                [asked[batch], others[torch.randint(len(others), (len(batch), _ASKED_OF_THE_SHOP))]], 1
            )
            cosines = _moved(parts[batch], adapter) @ _moved(questions, adapter).mT
            logits = _SHARPNESS * F.pad(cosines * parts[batch].any(dim=2, keepdim=True), (0, 0, 0, 1), value=_OF_NONE)
            losses = logits.logsumexp(dim=1) - logits.masked_fill(~answers[batch], -torch.inf).logsumexp(dim=1)
            optimizer.zero_grad()
            losses[questions.any(dim=2)].mean().backward()
            optimizer.step()
    return pack({f"{ANSWERS}.{name}": weight for name, weight in float_weights(adapter).items()})


def _moved(vectors: torch.Tensor, adapter: nn.Module) -> torch.Tensor:
    return F.normalize(vectors + adapter(F.dropout(vectors, _DROPOUT)), dim=-1)
