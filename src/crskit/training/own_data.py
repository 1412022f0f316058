"""Training on a user's own ratings and dialogues, or on generated ones, at sizes that suit them."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..catalog.catalog import Catalog
from ..checkpoint.reports import Report
from ..checkpoint.saving import PathLike
from ..datasets.dialogue_files import load_dialogues
from ..datasets.dialogues import hold_out
from ..dialogue.messages import Dialogue
from ..errors import DataError
from ..index.index import Index
from ..models.float_encoder import DEFAULT_TEXT_ENCODER
from ..simulation.requests import RequestGenerator
from ..simulation.wordings import Wordings
from ..tables.rating_files import load_ratings
from ..tables.ratings import Ratings
from .apcr.apcr_schedule import APCRData, train_apcr
from .arguments import SMALL_BATCH_SIZE, APCRArguments, CEIArguments
from .cei.cei_schedule import train_cei
from .run_cards import Provenance

_FINE_TUNING: dict[str, Any] = {
    "generated_dialogues": 0,
    "pretraining_epochs": 0,
    "learning_rate": 2e-3,
    "batch_size": 16,
}
MIN_ITEMS = 10
_MIN_DIALOGUES_TO_VALIDATE = 20
MAX_TRAINED_ITEMS = 200_000
_MIN_DIALOGUES_TO_HOLD_OUT = 100
_MIN_USERS_TO_HOLD_OUT = 30
_HELD_OUT_GENERATED = 600
_MIN_STEPS = 400
_DIALOGUES_FOR_FULL_WIDTH = 5000
_MAX_FACTS_WITH_SINGLETONS = 20_000

logger = logging.getLogger(__name__)


def learn(
    items: Catalog,
    ratings: Any,
    splits: Sequence[Any],
    sources: Sequence[str],
    model: str,
    liked_from: float | None,
    encoding: str | None,
    arguments: dict[str, Any],
) -> Report:
    """The arguments are those of `train`. `splits` are its dialogues for training, validation and test."""
    start = arguments.get("start_from")
    if not MIN_ITEMS <= len(items) <= MAX_TRAINED_ITEMS:
        raise DataError(
            f"The catalogue has {len(items):,} items; training takes from {MIN_ITEMS} to {MAX_TRAINED_ITEMS:,}."
        )
    if ratings is not None and not isinstance(ratings, Ratings):
        ratings = load_ratings(ratings, items, liked_from, encoding=encoding)
    linker = Index.of_names(items).linker
    chats, *held_out = (
        [] if source is None else load_dialogues(source, linker, encoding=encoding) for source in splits
    )
    if not (items.facts or items.descriptions or ratings or chats):
        logger.warning("With only titles to go on, recommendations will be little better than chance.")
    if model == "cei":
        return _train_cei(items, ratings, held_out[1] or chats, arguments)
    tastes = [some[liked].tolist() for some, liked in ratings.by_user().values() if liked.any()] if ratings else []
    if any(held_out) or start or len(chats) >= _MIN_DIALOGUES_TO_HOLD_OUT:
        data = _human_data(items, chats, *held_out)
        data.tastes = tastes
    else:
        data = _generated_data(items, tastes, chats, arguments.get("wordings"))
    data.provenance.sources = list(sources) or data.provenance.sources
    if start:
        return train_apcr(data, replace(APCRArguments(**_FINE_TUNING | arguments), start_from=str(start)))
    likings = sum(map(len, data.tastes))
    generated = int(np.clip(max(5 * len(items) if not ratings else 0, likings // 3), 3000, 14_000))
    if APCRArguments(**arguments).preset != "default":
        # A paper's recipe is not ours to adapt, but without dialogues there must be something to learn from.
        arguments.setdefault("generated_dialogues", generated * (not data.train))
        return train_apcr(data, APCRArguments(**arguments))
    sizes: dict[str, Any] = {
        "generated_dialogues": generated,
        "learning_rate": 4e-3,
        "specificity": 1.0,
        "epochs": int(np.clip(np.ceil(_MIN_STEPS * SMALL_BATCH_SIZE / (generated + len(data.train))), 3, 5)),
        "replies_per_dialogue": 2,
        "min_fact_items": 1 if len(items.holders) <= _MAX_FACTS_WITH_SINGLETONS else 2,
        # Facts say what titles would; only descriptions are worth fetching an encoder for.
        "text_encoder": DEFAULT_TEXT_ENCODER if items.descriptions else "none",
    }
    width = 64 if len(data.train) < _DIALOGUES_FOR_FULL_WIDTH else 128
    settings = {"shared_fact_score": True, "hidden_size": width, "intermediate_size": 2 * width, "token_dropout": 0.1}
    return train_apcr(data, APCRArguments(**sizes | arguments), settings)


def split_dialogues(dialogues: Sequence[Dialogue]) -> tuple[list[Dialogue], list[Dialogue], list[Dialogue]]:
    """Training, validation (a tenth) and test (a fifth)."""
    rest, test = hold_out(dialogues, 0.2)
    return *hold_out(rest, 0.125), test


def _human_data(
    catalog: Catalog, chats: Sequence[Dialogue], validation: Sequence[Dialogue], test: Sequence[Dialogue]
) -> APCRData:
    """Whatever was not given is held out of `chats`, as far as they can spare it."""
    measured_on = "the test dialogues given" if test else "a held-out fifth of the human dialogues"
    if not (validation or test) and len(chats) >= _MIN_DIALOGUES_TO_HOLD_OUT:
        chats, validation, test = split_dialogues(chats)
    elif not validation and len(chats) >= _MIN_DIALOGUES_TO_VALIDATE:
        chats, validation = hold_out(chats, 0.15)
    elif not validation:
        measured_on = measured_on if test else "the training dialogues, which are too few to hold some out"
        provenance = Provenance(measured_on=measured_on)
        return APCRData(catalog, chats, chats, test or chats, provenance=provenance, is_validation_human=False)
    return APCRData(catalog, chats, validation, test, provenance=Provenance(measured_on=measured_on))


def _generated_data(
    catalog: Catalog, tastes: Sequence[Sequence[int]], chats: Sequence[Dialogue], wordings: PathLike | None
) -> APCRData:
    """With too few human dialogues, figures come from other users' likes, and else from the facts alone."""
    held_out: list[Sequence[Sequence[int]]] = [(), ()]
    measured_on = (
        "dialogues generated from the catalogue's own facts, which shows that it follows them and not that people agree"
    )
    if sum(len(taste) > 1 for taste in tastes) >= _MIN_USERS_TO_HOLD_OUT:
        held_out = [tastes[0::10], tastes[1::10]]
        tastes = [taste for number, taste in enumerate(tastes) if number % 10 > 1]
        measured_on = "dialogues generated from the likes of a held-out tenth of the users"
    if chats:
        measured_on += (
            f" (your {len(chats)} dialogues are under the {_MIN_DIALOGUES_TO_HOLD_OUT} needed to hold some out)"
        )
    popularity = np.bincount([item for taste in tastes for item in taste], minlength=len(catalog))
    unseen = Wordings.load(catalog, wordings).part("held_out")
    validation, test = (
        RequestGenerator(catalog, unseen, popularity, users, seed=2**32 + number).dialogues(_HELD_OUT_GENERATED)
        for number, users in enumerate(held_out)
    )
    data = APCRData(catalog, chats, validation, test, tastes=tastes, provenance=Provenance(measured_on=measured_on))
    return replace(data, is_validation_human=bool(held_out[0]))


def _train_cei(
    catalog: Catalog, ratings: Ratings | None, chats: Sequence[Dialogue], arguments: dict[str, Any]
) -> Report:
    provenance = None
    if chats:
        logger.warning("CEI learns only from generated dialogues, which have goal labels; yours are used to score it.")
    if ratings is None:
        users = int(np.clip(2 * len(catalog), 500, 5000))
        ratings = RequestGenerator(catalog, Wordings.load(catalog)).ratings(users)
        provenance = Provenance(measured_on="dialogues generated from tastes sampled from the catalogue's own facts")
    sizes: dict[str, Any] = {}
    if arguments.get("preset") != "paper":
        dialogues = ratings.table["liked"].sum() / 4
        epochs = int(np.clip(np.ceil(_MIN_STEPS * 64 / dialogues), 2, 20))
        sizes = {"batch_size": 64, "epochs": epochs, "episodes": 2000, "num_workers": 1}
    return train_cei(ratings, CEIArguments(**sizes | arguments), provenance=provenance, human_dialogues=chats)
