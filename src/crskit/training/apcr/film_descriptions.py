"""Teaching a reduced ReDial model what its films are about, from Wikipedia, Wikidata and our own notes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import torch
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize
from torch import nn

from ...catalog.catalog import Catalog
from ...catalog.hints import phrases_of
from ...catalog.text import FUNCTION_WORDS, name_key, singular
from ...checkpoint.manifest import CARD
from ...checkpoint.saving import PathLike
from ...datasets.film_notes import FilmNote, WrittenFilms, load_film_notes
from ...datasets.film_sources import Film, load_wikidata_films, load_wikipedia_films, match_films
from ...errors import InputError
from ...index.encoders import SentenceEncoder, bundled_encoders
from ...index.terms import telling_terms
from ...index.vectors import SearchVectors
from ...models.adapters import ModelRecommender
from ...models.apcr.modeling_apcr import APCRModel
from ...models.tokenization.tokenizer import CRSTokenizer
from ...ranking.search import description_of
from ...turn import Recommender
from .recent_films import with_noted_genres, with_recent_films

SOURCES = (
    "- Wikipedia's leads and genres (CC BY-SA, in `prust/wikipedia-movie-data`) and Wikidata's genres (CC0): the "
    "search vectors and the genre probe.",
    "- crskit's model-written notes on films and requests for them, Apache 2.0: the search vectors, the films after "
    "ReDial's, and hints that steer the ranking.",
)
_GENRE = "genre"
# How the other sources spell a genre, where that is not by its own name.
_SPELLINGS = {
    "animation": "animat|anime",
    "biography": "biograph",
    "family": "family|children",
    "film-noir": "^(?:film )?noir",
    "history": "histor",
    "horror": "horror|slasher|zombie",
    "music": "concert|^music film",
    "romance": "roman[ct]",
    "sci-fi": "science fiction",
    "war": r"\bwar\b",
}
# By how many of the two other sources give a film a genre that the catalogue does not. One is enough to keep the film
# from someone who refuses that genre, and two to offer it to someone who asks.
_CHANCE_BY_VOTES = np.array([0.0, 0.3, 0.75])
_INVERSE_PENALTY, _SCALE_OF_A_GUESS = 10.0, 0.05
_OF_THE_PLOT, _OF_THE_LEAD, _OF_THE_WORDS, _OF_THE_GENRES = 0.5, 0.5, 0.55, 0.1
_OF_THE_NOTE, _OF_THE_TAGS = 0.7, 0.5
_OF_LIKE_FILMS, _BESIDE_A_FILM, _OF_FAME = 0.4, 0.5, 0.6
_STEPS, _RATE, _SHARPNESS, _PULL = 25, 0.004, 25.0, 10.0
_PLAIN_WORD, _MIN_FILMS_OF_A_TERM = re.compile(r"\b[a-z]{3,}\b"), 3


def describe_films(
    model: APCRModel, tokenizer: CRSTokenizer, facts: Catalog, folder: PathLike, corpus: PathLike
) -> tuple[APCRModel, CRSTokenizer]:
    """With the recent films, new search vectors, and probes for genres on them. The model's card gains the sources."""
    if getattr(model, "fact_probe", None) is None or tokenizer.catalog.ids[: len(facts)] != facts.ids:
        raise InputError("This takes a model trained on ReDial with --reduce.")
    noted, size_before = load_film_notes(corpus), len(tokenizer.catalog)
    model, tokenizer = with_recent_films(model, tokenizer, noted)
    facts = with_noted_genres(tokenizer.catalog, facts, noted)
    for listings in ([facts.ids[item] for item in group] for group in tokenizer.linker.names.duplicates):
        # A film that is listed twice has one note.
        noted = {other: noted[own] for own in listings if own in noted for other in listings} | noted
    hints = {item_id: note.hint for item_id, note in noted.items() if item_id in facts.index}
    tokenizer = tokenizer.replace(catalog=replace(facts.labels_only(), hints=hints))
    sources = [match_films(facts, load(folder)) for load in (load_wikipedia_films, load_wikidata_films)]
    described = _described(facts, sources[0], sources[1], noted)
    taught = taught_by_requests(described, WrittenFilms(corpus, tokenizer.catalog), ModelRecommender(model, tokenizer))
    if card := model.notes.get(CARD):
        for source in (source for source in SOURCES if source not in card):
            card = card.replace("\n\n## Results", f"\n{source}\n\n## Results", 1)
        card = card.replace(f"only the {size_before:,} ", f"only the {len(tokenizer.catalog):,} ")
        model.notes = {**model.notes, CARD: card}
    vectors = fit_genres(model, tokenizer, facts, sources, SearchVectors.of(taught))
    return model, tokenizer.replace(search_vectors=vectors)


def taught_by_requests(vectors: np.ndarray, written: WrittenFilms, recommender: Recommender) -> np.ndarray:
    """Each film moves towards those that it is like, and then towards the requests that it answers."""
    pairs = [(item, other) for item, others in written.likes.items() for other in others]
    links = sparse.coo_array((np.ones(len(pairs)), tuple(zip(*pairs, strict=True))), shape=(len(vectors),) * 2)
    links = links + links.T
    around = normalize(links @ (vectors / np.sqrt(links.sum(axis=0).clip(min=1))[:, None]))
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    start = torch.tensor(normalize(vectors + _OF_LIKE_FILMS * around) * lengths, dtype=torch.float32)

    updates = recommender.interpreter.read_texts([request.typed for request in written.requests])
    texts = (description_of(recommender.tracker.fold([update])) for update in updates)
    asked = [row for row in zip(texts, updates, written.requests, strict=True) if row[0]]
    queries = torch.from_numpy(bundled_encoders().search.embed([text for text, _, _ in asked]))
    answers = torch.zeros(len(asked), len(vectors))
    for row, (_, update, request) in zip(answers, asked, strict=True):
        # Where a film is named, the words are only a part of what is asked.
        row[request.answers] = (_BESIDE_A_FILM if update.items else 1) / len(request.answers)
    # Fame is left to the other scorers.
    fame = _OF_FAME * torch.tensor(recommender.index.linker.names.priority).log()
    own, shared = nn.Parameter(torch.zeros_like(start)), nn.Parameter(torch.zeros(start.shape[1], start.shape[1]))
    optimizer = torch.optim.Adam([{"params": [own], "lr": _RATE}, {"params": [shared], "lr": _RATE / 2}])
    for _ in range(_STEPS):
        logits = _SHARPNESS * queries @ (start + start @ shared + own).T + fame
        optimizer.zero_grad()
        (_PULL * (own.square().sum() + shared.square().sum()) - (logits.log_softmax(dim=1) * answers).sum()).backward()
        optimizer.step()
    return (start + start @ shared + own).detach().numpy()


def fit_genres(
    model: APCRModel,
    tokenizer: CRSTokenizer,
    facts: Catalog,
    sources: Sequence[Sequence[Film | None]],
    vectors: SearchVectors,
) -> SearchVectors:
    """For each genre, a probe on the search vectors that corrects the model's own.

    A film counts for more the more it is talked about, since those are the ones that get offered.
    """
    listed = [["|".join(film.genres).lower() if film else "" for film in films] for films in sources]
    is_described = np.array([any(row) for row in zip(facts.facts[_GENRE], *listed, strict=True)])
    weights, rows = np.sqrt(tokenizer.linker.names.priority) * is_described, vectors.rows(range(len(facts)))
    probes = {}
    for fact in (fact for fact in tokenizer.vocabulary.facts if fact.relation == _GENRE):
        spelling = re.compile(_SPELLINGS.get(fact.value.lower(), rf"\b{re.escape(fact.value.lower())}"))
        votes = np.sum([[any(map(spelling.search, text.split("|"))) for text in texts] for texts in listed], axis=0)
        chances = _CHANCE_BY_VOTES[votes]
        chances[facts.items_with(name_key(fact.value), _GENRE)] = 1
        guesses = torch.tensor(model.fact_probabilities(tokenizer.fact_ids[fact.key])).logit(eps=1e-6).numpy()
        # A soft label is one positive and one negative example, each with its share of the weight.
        probe = LogisticRegression(C=_INVERSE_PENALTY, max_iter=500).fit(
            np.tile(np.column_stack([rows, guesses * _SCALE_OF_A_GUESS]), (2, 1)),
            np.repeat([1, 0], len(rows)),
            np.concatenate([weights * chances, weights * (1 - chances)]),
        )
        *of_vector, of_guess = probe.coef_[0]
        probes[fact.key] = np.array([*of_vector, of_guess * _SCALE_OF_A_GUESS, probe.intercept_[0]], np.float32)
    return replace(vectors, probes=probes)


def _described(
    facts: Catalog, wikipedia: Sequence[Film | None], wikidata: Sequence[Film | None], noted: Mapping[str, FilmNote]
) -> np.ndarray:
    """The sum of several views of each film, each less what all its kind have in common.

    Titles are left out, since "Teeth" is no film about a shark. A film with no view matches nothing.
    """
    encoder, summaries = bundled_encoders().search, facts.descriptions or [""] * len(facts)
    genres = [
        [*own, *(genre.lower().removesuffix(" film") for film in films if film for genre in film.genres if genre)]
        for own, *films in zip(facts.facts[_GENRE], wikipedia, wikidata, strict=True)
    ]
    plots = [plot and f"{plot} {', '.join(own)}." for plot, own in zip(summaries, facts.facts[_GENRE], strict=True)]
    # The lead names the film's people too.
    leads = [_subject_first(film.lead) if film and film.lead else "" for film in wikipedia]
    words = [
        [singular(word) for word in _PLAIN_WORD.findall(f"{plot} {lead}") if word not in FUNCTION_WORDS]
        for plot, lead in zip(summaries, leads, strict=True)
    ]
    tags = [phrases_of(note.hint) if (note := noted.get(item_id)) else [] for item_id in facts.ids]
    views = (
        (_OF_THE_NOTE, _passages(encoder, list(map(", ".join, tags)))),
        (_OF_THE_TAGS, _bags(encoder, [telling_terms(" ".join(some)) for some in tags])),
        (_OF_THE_PLOT, _passages(encoder, plots)),
        (_OF_THE_LEAD, _passages(encoder, leads)),
        (_OF_THE_WORDS, _bags(encoder, words)),
        (_OF_THE_GENRES, _bags(encoder, genres)),
    )
    vectors = np.sum([weight * _centred(view) for weight, view in views], axis=0)
    # Not quite to one length: a film of which little is known should match a little less.
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 0.2)


def _passages(encoder: SentenceEncoder, texts: Sequence[str]) -> np.ndarray:
    vectors = np.zeros((len(texts), encoder.embed([""]).shape[1]), dtype=np.float32)
    vectors[[item for item, text in enumerate(texts) if text]] = encoder.embed(list(filter(None, texts)))
    return vectors


def _bags(encoder: SentenceEncoder, bags: Sequence[Sequence[str]]) -> np.ndarray:
    """The sum of each film's terms, the rare ones most. It finds one word in a long text, as BM25 would."""
    counter = CountVectorizer(analyzer=list, min_df=min(_MIN_FILMS_OF_A_TERM, len(bags)))
    counts = counter.fit_transform(bags)
    vectors = encoder.embed(list(counter.get_feature_names_out()))
    rarity = np.log(len(bags) / counts.getnnz(axis=0)) ** 2
    return counts.sqrt() @ ((vectors - vectors.mean(axis=0)) * rarity[:, None])


def _centred(view: np.ndarray) -> np.ndarray:
    is_filled = view.any(axis=1, keepdims=True)
    view = (view - view.sum(axis=0) / max(is_filled.sum(), 1)) * is_filled
    return view / (np.linalg.norm(view, axis=1, keepdims=True) + 1e-9)


def _subject_first(lead: str) -> str:
    """The encoder reads only the start, so lists of names go last."""

    def share_of_names(sentence: str) -> float:
        return float(np.mean([word[0].isupper() for word in sentence.split()]))

    first, *rest = re.split(r"(?<=[a-z)]{2}\.)\s+(?=[A-Z])", lead.strip())
    return " ".join([first, *sorted(rest, key=share_of_names)])
