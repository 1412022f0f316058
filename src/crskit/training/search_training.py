"""Training all that search knows, and the weights of its signals."""

import gzip
import json
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.numpy import save
from torch.nn import functional as F

from ..assistant import Assistant
from ..catalog.catalog import Catalog
from ..checkpoint.atomic import replacing
from ..checkpoint.reports import Report
from ..datasets.goods import Good, load_sorts
from ..datasets.listings import HELD_OUT, load_listings
from ..dialogue.messages import USER, Message
from ..dialogue.options import Options
from ..evaluation.talks import Talk
from ..index.finding import Finder, Query
from ..index.index import Index
from ..index.knowledge import BUNDLED_KNOWLEDGE, BUNDLED_WEIGHTS, Knowledge
from ..ranking.search import query_of
from .answer_training import answer_weights
from .faq_training import faq_wordings, question_weights
from .trait_training import trait_weights
from .word_training import goods_scores, kind_weights, need_weights, sorts_table, unmarked, word_vectors

_ONE_IN = 10
_PULL_ON_PRESENCE = 0.002
_SHOPS, _NEIGHBOURS, _INVENTED_FOR_EACH = 12, 160, 2
_STEPS, _LEARNING_RATE, _PULL = 150, 0.05, 0.2
# Where the weights start, and what they are drawn back to. These were chosen on validation.
_SEARCH_PRIOR = {
    "meaning": 0.85,
    "meaning of the messages": 0.9,
    "words together": 2.2,
    "thing in names": 1.5,
    "thing anywhere": 4.0,
    "thing as its kind": 1.5,
    "name in names": 3.0,
    "name anywhere": 3.0,
    "quality in names": 1.5,
    "quality anywhere": 5.0,
    "quality as its kind": 0.3,
    "need in names": 1.0,
    "need anywhere": 2.0,
    "need as its kind": 0.3,
    "rare words of the background": 4.0,
    "lacking in names": 1.5,
    "lacking anywhere": 1.5,
}
_PRESENCE_PRIOR = {
    "always": -7.0,
    "as a kind": 2.0,
    "its last word as a kind": 2.0,
    "its last word everywhere": 6.0,
    "in names": 2.0,
    "anywhere": 2.0,
    "meaning": 10.0,
}


def train_knowledge(goods: Sequence[Good], corpus: Path, data: Path) -> Report:
    """`data` holds Shopify's taxonomy and ESCI's queries. A tenth of the goods is held out."""
    torch.manual_seed(0)
    taxonomy = [line for name in ("categories", "attributes") for line in _lines(data / f"taxonomy-{name}.tsv.gz")]
    known = [good for number, good in enumerate(goods) if number % _ONE_IN]
    tensors = word_vectors(goods, (cell for line in taxonomy for cell in line.split("\t")[1:]))
    tensors |= sorts_table(load_sorts(corpus / "goods" / "sorts"), goods)
    categories = {line.split("\t")[1].rpartition(" > ")[2] for line in _lines(data / "taxonomy-categories.tsv.gz")}
    tensors |= kind_weights(known, sorted(categories), Knowledge(tensors))
    tensors |= need_weights(known, _lines(data / "esci-queries.txt.gz")[::4])
    tensors |= question_weights(corpus / "faqs")
    listings = load_listings(*sorted(file for file in corpus.glob("listings/*.txt") if file.name != HELD_OUT))
    tensors |= answer_weights(listings, faq_wordings(corpus / "faqs"))
    tensors |= trait_weights(corpus / "films")
    with replacing(BUNDLED_KNOWLEDGE) as unfinished:
        unfinished.write_bytes(save(tensors))
    return {"Kinds of goods kept out of training": goods_scores(goods[::_ONE_IN], Knowledge(tensors))}


def _lines(file: Path) -> list[str]:
    return gzip.decompress(file.read_bytes()).decode().splitlines()


def train_weights(
    shops: Iterable[tuple[Assistant, Sequence[Talk]]], goods: Sequence[Good]
) -> dict[str, dict[str, float]]:
    """From the turns of these conversations, as the assistant reads them."""
    lists, things = [], []
    for assistant, talks in shops:
        finder = assistant.recommender.finder
        for truth, query, thing, allowed in _searches(assistant, talks):
            is_accepted = np.isin(finder.catalog.ids, truth.get("accept", ()))[allowed]
            if query and is_accepted.any() and not is_accepted.all():
                lists.append((_signals(finder, query)[allowed], torch.from_numpy(is_accepted)))
            if thing and ("accept" in truth or truth["kind"] == "absent"):
                things.append(([finder.evidence(thing)[name] for name in _PRESENCE_PRIOR], "accept" in truth))
    things += _invented_shops(goods, len(things) * _INVENTED_FOR_EACH)
    evidence, is_present = (torch.tensor(column, dtype=torch.float32) for column in zip(*things, strict=True))

    def surprise(weights: torch.Tensor) -> torch.Tensor:
        # Both the first item and the list under it count.
        chances = [(signals @ weights).log_softmax(dim=0)[hits] for signals, hits in lists]
        return -torch.stack([some.logsumexp(dim=0) + some.mean() / 2 for some in chances]).mean()

    weights = {
        "search": _fitted(_SEARCH_PRIOR, surprise, _PULL),
        "presence": _fitted(
            _PRESENCE_PRIOR, lambda w: F.binary_cross_entropy_with_logits(evidence @ w, is_present), _PULL_ON_PRESENCE
        ),
    }
    with replacing(BUNDLED_WEIGHTS) as unfinished:
        unfinished.write_text(json.dumps(weights, indent=1) + "\n", encoding="utf-8")
    return weights


def _invented_shops(goods: Sequence[Good], count: int) -> Iterator[tuple[list[float], bool]]:
    """Each stocks half of some neighbouring kinds, and is asked for them all, mostly by name."""
    rng = random.Random(0)
    for _ in range(_SHOPS):
        start = rng.randrange(len(goods) - _NEIGHBOURS)
        stocked, lacking = goods[start : start + _NEIGHBOURS : 2], goods[start + 1 : start + _NEIGHBOURS : 2]
        titles = [unmarked(title) for good in stocked for title in good.titles]
        finder = Assistant(Index.build(Catalog(list(map(str, range(len(titles)))), titles))).recommender.finder
        for is_present in rng.choices([True, False], [2, 1], k=count // _SHOPS):
            good = rng.choice(stocked if is_present else lacking)
            evidence = finder.evidence(rng.choice([good.name, good.name, *good.synonyms[:1]]))
            yield [evidence[name] for name in _PRESENCE_PRIOR], is_present


def _searches(
    assistant: Assistant, talks: Sequence[Talk]
) -> Iterator[tuple[Mapping[str, Any], Query, str, np.ndarray]]:
    """Each turn's truth, its query, any thing that it names, and the items that the conditions allow."""
    recommender = assistant.recommender
    for talk in talks:
        messages: list[Message] = []
        for truth in talk["turns"]:
            messages.append({"role": USER, "content": truth["text"]})
            (turn,), _ = recommender.take_turns(recommender.interpreter.read([messages]), [None], Options())
            thing = turn.state.thing
            is_fresh = thing and thing.turn == len(messages) - 1 and not thing.constraint
            yield truth, query_of(turn.state), thing.text if thing and is_fresh else "", np.isfinite(turn.scores.values)
            messages.append(recommender.reply(turn))


def _signals(finder: Finder, query: Query) -> torch.Tensor:
    totals: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(finder.catalog), np.float32))
    for name, values in finder.signals(query):
        totals[name] = totals[name] + values
    return torch.from_numpy(np.stack([totals[name] for name in _SEARCH_PRIOR], axis=1)).float()


def _fitted(prior: Mapping[str, float], loss: Callable[[torch.Tensor], torch.Tensor], pull: float) -> dict[str, float]:
    """No weight changes its sign."""
    start = torch.tensor(list(prior.values()))
    weights = torch.nn.Parameter(start.clone())
    optimizer = torch.optim.Adam([weights], _LEARNING_RATE)
    for _ in range(_STEPS):
        optimizer.zero_grad()
        (loss(weights) + pull * (weights - start).square().sum()).backward()
        optimizer.step()
        weights.data *= weights.data * start > 0
    return {name: round(weight, 3) for name, weight in zip(prior, weights.tolist(), strict=True)}
