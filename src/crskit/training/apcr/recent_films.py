"""Giving a reduced ReDial model the films that came out after ReDial. Each is placed among those that it is like."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import torch

from ...catalog.catalog import Catalog
from ...catalog.editing import with_facts_from
from ...catalog.text import name_key
from ...catalog.titles import bare_title
from ...datasets.film_notes import FilmNote
from ...datasets.mentions import find_item
from ...index.cooccurrence import Cooccurrence
from ...index.int8 import pack, unpacked_rows
from ...index.linking import Ambiguity
from ...models.apcr.modeling_apcr import APCRModel
from ...models.tokenization.tokenizer import CRSTokenizer
from .starting_point import moved_model

# By its fame: how often a film counts as mentioned, and its logit beside that of the films that it is like.
_MENTIONS, _LOGITS = {1: 3, 2: 10, 3: 25}, {1: -1.5, 2: -0.8, 3: 0.0}
_FADING, _LAST_YEAR_OF_REDIAL = 0.8, 2019


def with_recent_films(
    model: APCRModel, tokenizer: CRSTokenizer, notes: Mapping[str, FilmNote]
) -> tuple[APCRModel, CRSTokenizer]:
    """Those of the `notes` that have a fame, unless the model has them already."""
    old, names, vocabulary = tokenizer.catalog, tokenizer.linker.names, tokenizer.vocabulary
    recent, mixtures = {}, []
    for item_id, note in ((i, note) for i, note in notes.items() if note.fame and i not in old.index):
        like = [item for title in note.like if (item := find_item(names, title)) is not None]
        is_known = int(note.title[-5:-1]) <= _LAST_YEAR_OF_REDIAL and find_item(names, note.title) is not None
        if like and not is_known:
            recent[item_id], weights = note, _FADING ** np.arange(len(like))
            mixtures.append(np.bincount(like, weights / weights.sum(), len(old)))
    if not recent:
        return model, tokenizer
    mixing, first = np.array(mixtures, np.float32), tokenizer.first_item_id
    grown = moved_model(model, np.array([*range(len(old)), *[-1] * len(recent)])).eval()
    with torch.no_grad():
        vectors, bias = grown.item_vectors(), grown.recommender.item_bias
        vectors[len(old) :] = torch.from_numpy(mixing) @ vectors[: len(old)]
        bias[len(old) :] = torch.from_numpy(mixing) @ bias[: len(old)]
        bias[len(old) :] += torch.tensor([_LOGITS[note.fame] for note in recent.values()])
    grown.notes = model.notes
    keys = (name_key(bare_title(note.title)) for note in recent.values())
    ordinary = {key: int(Ambiguity.ORDINARY) for key in keys if key in names.lexicon.knowledge.rows}
    vocabulary = replace(
        vocabulary,
        item_counts=vocabulary.item_counts | {item_id: _MENTIONS[note.fame] for item_id, note in recent.items()},
        title_ambiguity=ordinary | vocabulary.title_ambiguity,
    )
    catalog = replace(old, ids=[*old.ids, *recent], titles=[*old.titles, *(note.title for note in recent.values())])
    table = tokenizer.index.cooccurrence and _with_rows(tokenizer.index.cooccurrence, first, mixing)
    return grown, tokenizer.replace(catalog=catalog, vocabulary=vocabulary, cooccurrence=table, search_vectors=None)


def _with_rows(table: Cooccurrence, first: int, mixing: np.ndarray) -> Cooccurrence:
    sources, targets = (unpacked_rows(table.tensors, name) for name in ("sources", "targets"))
    end = first + table.items
    sources = np.insert(sources, end, mixing @ sources[first:end], axis=0)
    return Cooccurrence(
        {
            "sizes": np.array([table.words, table.items + len(mixing), table.facts]),
            "weights": np.insert(table.weights, end, np.zeros(len(mixing))),
            **pack({"sources": sources, "targets": np.vstack([targets, mixing @ targets])}),
        }
    )


def with_noted_genres(films: Catalog, facts: Catalog, notes: Mapping[str, FilmNote]) -> Catalog:
    """The films with their `facts`, and the recent ones with the genres of their notes, to train on."""
    known = with_facts_from(films, facts)
    noted = (list(notes[i].genres) if i in notes else [] for i in known.ids)
    genres = [own or [name.lower() for name in more] for own, more in zip(known.facts["genre"], noted, strict=True)]
    return replace(known, facts=known.facts | {"genre": genres})
