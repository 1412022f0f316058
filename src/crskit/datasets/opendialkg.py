"""OpenDialKG (Moon et al. 2019), in the form that iEvaLM (Wang et al. 2023) gives it."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
from datasets import DatasetDict

from ..catalog.catalog import Catalog
from ..checkpoint.saving import PathLike
from ..errors import DataError, InputError
from ..index.index import Index
from ..tables.domain_words import film_catalog
from ..tables.table import Unpacked, read_table
from .archive import Release
from .dialogues import to_dataset
from .download import Upstream, opened
from .processed import Record, as_dialogues, is_processed, read_records

_URL = "https://raw.githubusercontent.com/RUCAIBox/iEvaLM-CRS/162e2f442fb0799550af587dce0285a2d5ca897f/data"
_TURNS = {
    "train": "train_data_processed.jsonl",
    "validation": "valid_data_processed.jsonl",
    "test": "test_data_processed.jsonl",
}
FILES = [
    *(Upstream(f"{_URL}/opendialkg_eval/{name}") for name in _TURNS.values()),
    Upstream(f"{_URL}/opendialkg/id2info.json", "a8ce8de8c957a1d339c80ff548e13eb32a66ee639243f67bc479ce09ad1c299e"),
    *(Upstream(f"{_URL}/opendialkg/{name}") for name in ("entity2id.json", "item_ids.json")),
]
_opened = partial(opened, upstreams=FILES, argument="load_opendialkg(folder)", folder="opendialkg")
_RELATIONS = ("genre", "director", "actor", "writer")
_HELD_OUT_SHARE = 0.15


def load_opendialkg(
    source: PathLike | None = None, split_by: Literal["dialogue", "published"] = "dialogue"
) -> DatasetDict:
    """`train`, `validation` and `test` splits. Only the turns that iEvaLM lists are scored, for its `rec` items.

    Args:
        source: A folder with iEvaLM's `*_data_processed.jsonl` and `id2info.json`. With none, they are downloaded.
        split_by: The published splits are by turn, so half of the test dialogues also have a turn in training. By
            default whole dialogues are split instead, in the same proportions.
    """
    if split_by not in ("dialogue", "published"):
        raise InputError(f'split_by must be "dialogue" or "published", not {split_by!r}.')
    with _opened(source) as release:
        names = Index.of_names(_catalog(release).labels_only()).linker.names
        splits = {split: _records(release, name) for split, name in _TURNS.items()}
    if split_by == "dialogue":
        records = [record for some in splits.values() for record in some]
        ids = np.random.RandomState(0).permutation(sorted({record.dialogue for record in records})).tolist()
        count = round(_HELD_OUT_SHARE * len(ids))
        split_of = dict.fromkeys(ids[:count], "test") | dict.fromkeys(ids[count : 2 * count], "validation")
        splits = {split: [r for r in records if split_of.get(r.dialogue, "train") == split] for split in splits}
    return DatasetDict(
        {split: to_dataset(as_dialogues(sorted(some, key=_in_order), names)) for split, some in splits.items()}
    )


def load_opendialkg_catalog(source: PathLike | None = None) -> Catalog:
    """iEvaLM's items, films and books alike, with their genres, people and years.

    Args:
        source: As for `load_opendialkg`.
    """
    with _opened(source) as release:
        return _catalog(release)


def _in_order(record: Record) -> tuple[object, ...]:
    return len(record.dialogue), record.dialogue, len(record.turns) % 2, len(record.turns)


def _records(release: Release, name: str) -> list[Record]:
    data = release.read_bytes(name)
    file = Unpacked(Path(release.describe(name).removesuffix(".gz")), data)
    return read_records(read_table(file, is_processed, '"context", "resp" and "rec"'))


def _catalog(release: Release) -> Catalog:
    try:
        items = dict(release.json("id2info.json"))
        if "item_ids.json" in release and "entity2id.json" in release:
            listed, numbers = set(release.json("item_ids.json")), release.json("entity2id.json")
            items = {item_id: item for item_id, item in items.items() if numbers.get(item["name"]) in listed}
        catalog = film_catalog(list(items), [item["name"] for item in items.values()])
        triples = [
            (i, name, value) for i, item in items.items() for name in _RELATIONS for value in item.get(name) or ()
        ]
        years = [int(year) if (year := str(item.get("year"))).isdecimal() else None for item in items.values()]
    except (KeyError, TypeError, AttributeError) as error:
        raise DataError(f"{release.path} does not hold iEvaLM's files for OpenDialKG ({error!r}).") from error
    return replace(catalog.with_triples(triples), years=years)
