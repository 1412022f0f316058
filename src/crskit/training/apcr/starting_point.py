"""A trained checkpoint, made ready to be fine-tuned on another catalogue or on a grown one."""

import copy
from dataclasses import replace

import numpy as np
import torch
from transformers import AutoModel

from ...catalog.catalog import Catalog
from ...checkpoint.loading import checkpoint_of
from ...datasets.mentions import find_item
from ...errors import InputError
from ...index.vectors import SearchVectors
from ...models.apcr.item_scoring import NUM_DRIFT_FEATURES
from ...models.apcr.modeling_apcr import APCRModel
from ...models.growing import add_items
from ...models.tokenization.tokenizer import CRSTokenizer
from .counting import with_items_moved
from .reducing import reduce_apcr


def load_starting_point(name: str, catalog: Catalog, text_encoder: str) -> tuple[APCRModel, CRSTokenizer]:
    """The checkpoint, with `catalog` as its own. An item keeps what was learned of it, by its id or its title."""
    model, tokenizer = AutoModel.from_pretrained(checkpoint_of(name)), CRSTokenizer.from_pretrained(checkpoint_of(name))
    if not isinstance(model, APCRModel):
        raise InputError(
            "Only APCR can be fine-tuned on dialogues. CEI learns from those that it generates from ratings."
        )
    old = tokenizer.catalog
    if catalog == old:
        return model, tokenizer
    old_titles = dict(zip(old.ids, old.titles, strict=True))
    titles = dict(zip(catalog.ids, catalog.titles, strict=True))
    same = {item_id: old.index[item_id] for item_id, title in titles.items() if old_titles.get(item_id) == title}
    is_grown = not model.config.reduced and 2 * len(same) > len(set(catalog.ids) & set(old.ids)) > 0
    if is_grown:
        grown, tokenizer = add_items(model, tokenizer, catalog, text_encoder, update=True)
        assert isinstance(grown, APCRModel)
        return grown, tokenizer
    if model.config.shared_fact_score or type(model) is not APCRModel:
        raise InputError(f"{name} is tied to its own catalogue, and this one has other ids. Train a new model.")
    model, tokenizer = (model, tokenizer) if model.config.reduced else reduce_apcr(model, tokenizer)
    found = (same.get(item_id, find_item(tokenizer.linker.names, title)) for item_id, title in titles.items())
    sources = np.array([-1 if item is None else item for item in found])
    return moved_model(model, sources), _moved_tokenizer(tokenizer, catalog, sources)


def moved_model(model: APCRModel, sources: np.ndarray) -> APCRModel:
    """`sources` has each item's old position, or -1. A new item starts as the average of the others."""
    old, config = model.config, copy.deepcopy(model.config)
    config.num_items = len(sources)
    moved, rows = copy.deepcopy(model), torch.from_numpy(sources)

    def taken(table: torch.Tensor) -> torch.Tensor:
        return torch.cat([table, table.mean(dim=0, keepdim=True)])[rows].detach()

    words, items, facts = model.vectors.own.weight.detach().split([old.num_words, old.num_items, old.num_facts])
    moved.vectors.own = torch.nn.Embedding.from_pretrained(torch.cat([words, taken(items), facts]), freeze=False)
    moved.recommender.item_bias = torch.nn.Parameter(taken(model.recommender.item_bias))
    if config.turn_features:
        moved.recommender.item_drift = torch.nn.Parameter(torch.zeros(NUM_DRIFT_FEATURES, len(sources)))
    fresh = APCRModel(config)
    fresh.load_state_dict(moved.state_dict())
    return fresh


def _moved_tokenizer(tokenizer: CRSTokenizer, catalog: Catalog, sources: np.ndarray) -> CRSTokenizer:
    old_counts = tokenizer.vocabulary.item_counts
    old_ids = {new_id: tokenizer.catalog.ids[s] for new_id, s in zip(catalog.ids, sources, strict=True) if s >= 0}
    counts = {new_id: old_counts[old_id] for new_id, old_id in old_ids.items() if old_id in old_counts}
    vectors = tokenizer.index.search_vectors
    if catalog.descriptions or 2 * (sources >= 0).sum() < len(sources):
        vectors = None
    elif vectors:
        rows = SearchVectors.of(vectors.rows(sources.tolist()) * (sources >= 0)[:, None])
        vectors = replace(vectors, codes=rows.codes, scales=rows.scales)
    return tokenizer.replace(
        vocabulary=replace(tokenizer.vocabulary, item_counts=counts),
        catalog=catalog,
        search_vectors=vectors,
        cooccurrence=tokenizer.index.cooccurrence and with_items_moved(tokenizer, sources),
    )
