"""Teaching the column judge, from the model-written headers of `corpus/headers`."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors.numpy import save
from torch.nn import functional as F

from ..bulk import progress
from ..catalog.schema import Role
from ..catalog.text import name_key
from ..checkpoint.atomic import replacing
from ..checkpoint.saving import PathLike
from ..evaluation.reading import share
from ..index.column_judge import BUNDLED_JUDGE, ROLES, Sample, column_features, role_chances
from ..index.int8 import pack
from ..index.roles import PRIVATE_FROM, has_contacts
from ..models.parts.tensors import float_weights

HELD_OUT = "held-out"
_EPOCHS, _BATCH, _LEARNING_RATE, _WEIGHT_DECAY = 25, 128, 0.02, 0.01
_SHARE_WITHOUT_CELLS = 0.15


class LabelledColumn(NamedTuple):
    header: str
    role: Role
    cells: list[str]


def load_headers(folder: PathLike) -> dict[str, list[LabelledColumn]]:
    batches = {}
    for file in sorted(Path(folder).glob("*.tsv")):
        rows = (line.split("\t") for line in file.read_text(encoding="utf-8").splitlines() if "\t" in line)
        batches[file.stem] = [LabelledColumn(header, Role(role), cells.split(" ¦ ")) for header, role, cells in rows]
    return batches


def train_judge(columns: Sequence[LabelledColumn], file: Path) -> None:
    rng, layer = random.Random(0), torch.nn.Linear(column_features([("", [])]).shape[1], len(ROLES))
    for parameter in layer.parameters():
        torch.nn.init.zeros_(parameter)
    optimizer = torch.optim.AdamW(layer.parameters(), weight_decay=_WEIGHT_DECAY)
    for epoch in progress(range(_EPOCHS), "Training"):
        optimizer.param_groups[0]["lr"] = _LEARNING_RATE * (1 - epoch / _EPOCHS)
        order = rng.sample(columns, len(columns))
        for batch in (order[start : start + _BATCH] for start in range(0, len(order), _BATCH)):
            features = torch.from_numpy(column_features([_varied(column, rng) for column in batch]))
            optimizer.zero_grad()
            F.cross_entropy(layer(features), torch.tensor([ROLES.index(column.role) for column in batch])).backward()
            optimizer.step()
    with replacing(file) as unfinished:
        unfinished.write_bytes(save(pack(float_weights(layer))))


def _varied(column: LabelledColumn, rng: random.Random) -> Sample:
    """As another file might have it: run together, or with fewer cells."""
    header = name_key(column.header) if rng.random() < 0.1 else column.header
    count = 0 if rng.random() < _SHARE_WITHOUT_CELLS else rng.randint(min(2, len(column.cells)), len(column.cells))
    return header, rng.sample(column.cells, count)


def judge_scores(columns: Sequence[LabelledColumn], file: Path = BUNDLED_JUDGE) -> dict[str, dict[str, Any]]:
    """Of the judge alone. Reading a table also applies rules about contact details and sums of money."""
    pairs = list(zip(columns, role_chances([(column.header, column.cells) for column in columns], file), strict=True))
    hidden = [
        (column.role, chances[Role.PRIVATE] > PRIVATE_FROM or has_contacts(column.cells)) for column, chances in pairs
    ]
    return {
        "The likeliest role is right": share([max(chances, key=chances.__getitem__) == c.role for c, chances in pairs]),
        "A private column is kept private": share([is_hidden for role, is_hidden in hidden if role == Role.PRIVATE]),
        "Another column is made private": share([is_hidden for role, is_hidden in hidden if role != Role.PRIVATE]),
    }
