"""Scoring any system on our cases: cases out as JSON Lines, predictions in."""

import logging
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import product
from typing import Any, TypedDict

import numpy as np

from ..bulk import progress
from ..catalog.catalog import Catalog
from ..checkpoint.reports import Report
from ..checkpoint.saving import PathLike
from ..datasets.case_files import Prediction, as_prediction, load_predictions
from ..datasets.mentions import find_item
from ..dialogue.messages import ASSISTANT, Dialogue, Message
from ..dialogue.options import Options
from ..errors import DataError
from ..metrics.ranking_metrics import CUTOFFS, ranks_in, ranks_of
from ..models.adapters import ModelRecommender
from ..models.tokenization.tokenizer import CRSTokenizer
from .cases import Case, batches, by_length, make_cases, model_scores, pipeline_scores
from .protocols import PROTOCOLS, Ranks, add_case, checked_cutoffs, paired_test, summarise
from .reply_quality import Reply, describe_replies

LIST_LENGTH = 100
_UNKNOWN_ITEMS_LISTED = 20

logger = logging.getLogger(__name__)


class CaseRecord(TypedDict):
    """`messages` write items as `@<id>`. `titles` has those of the `named` items, and `response` is what was said."""

    id: str
    messages: list[Message]
    targets: list[str]
    named: list[str]
    titles: dict[str, str]
    target_titles: list[str]
    response: str


def _distinct_ids(dialogues: Sequence[Dialogue]) -> list[str]:
    """A dialogue's id that is used again gets a number too."""
    names, seen = [], Counter[str]()
    for number, dialogue in enumerate(dialogues):
        seen[name := str(dialogue.get("id") or number)] += 1
        names.append(name if seen[name] == 1 else f"{name}#{seen[name]}")
    return names


class Bench:
    """The cases of some dialogues. It needs their catalogue, and no model."""

    def __init__(
        self,
        dialogues: Iterable[Dialogue],
        catalog: Catalog,
        linked_ids: Collection[str] = (),
        cutoffs: Iterable[int] = CUTOFFS,
    ) -> None:
        self.cutoffs = checked_cutoffs(cutoffs)
        self.dialogues, self.catalog, self.linked_ids = list(dialogues), catalog, set(linked_ids)
        self.tokenizer = CRSTokenizer.train(catalog.labels_only(), [])
        self._dialogue_ids = _distinct_ids(self.dialogues)
        self.cases = {self._case_id(case): case for case in make_cases(self.tokenizer, self.dialogues, is_read=False)}
        if not any(case.targets for case in self.cases.values()):
            raise DataError("No assistant's turn in these dialogues names an item of the catalogue.")

    def _case_id(self, case: Case) -> str:
        return f"{self._dialogue_ids[case.dialogue]}:{len(case.context)}"

    def _ids(self, items: Iterable[int]) -> list[str]:
        return [self.catalog.ids[item] for item in items]

    def records(self) -> list[CaseRecord]:
        return [
            {
                "id": name,
                "messages": [{"role": message.role, "content": message.text} for message in case.context],
                "targets": self._ids(case.targets),
                "named": self._ids(dict.fromkeys(case.named)),
                "titles": {self.catalog.ids[item]: self.catalog.titles[item] for item in case.named},
                "target_titles": [self.catalog.titles[item] for item in case.targets],
                "response": case.reply.text,
            }
            for name, case in self.cases.items()
        ]

    def ask(self, system: Callable[[list[Message]], Any]) -> dict[str, Prediction]:
        """What a callable makes of each case's messages."""
        records = progress(self.records(), "Asking")
        return {record["id"]: as_prediction(system(record["messages"])) for record in records}

    def predict(self, recommender: ModelRecommender, is_bare: bool = False) -> dict[str, Prediction]:
        """The default pipeline's, or the bare model's, among the bench's items alone.

        `items` may repeat what was named, as the protocols with repeats allow. `new_items` is the list for `novel`.
        """
        catalog, tokenizer = recommender.catalog, recommender.tokenizer
        options = Options(top_k=max(LIST_LENGTH, *self.cutoffs), candidates=self.catalog.ids)
        is_ranked = np.isin(catalog.ids, self.catalog.ids)

        def listed(scores: np.ndarray) -> list[str]:
            best = np.argsort(-scores, kind="stable")[: options.top_k]
            return [catalog.ids[item] for item in best if np.isfinite(scores[item])]

        cases = make_cases(tokenizer, self.dialogues, recommender.interpreter)
        predictions: dict[str, Prediction] = {}
        for batch in batches(by_length(cases)):
            if is_bare:
                every = new = np.where(is_ranked, model_scores(recommender.model, tokenizer, batch), -np.inf)
                replies: Sequence[str | None] = [None] * len(batch)
            else:
                every = pipeline_scores(recommender, batch, replace(options, exclude_mentioned=False))
                turns, _ = recommender.take_turns([c.updates for c in batch], [c.user_id for c in batch], options)
                new = np.stack([turn.scores.values for turn in turns])
                replies = [recommender.reply(turn)["content"] for turn in turns]
            for case, with_repeats, without, reply in zip(batch, every, new.copy(), replies, strict=True):
                without[case.named] = -np.inf
                ranks = zip(case.targets, ranks_of(without, case.targets).tolist(), strict=True)
                predictions[self._case_id(case)] = {
                    "items": listed(with_repeats),
                    "new_items": listed(without),
                    "response": reply,
                    "ranks": {catalog.ids[item]: int(rank) if math.isfinite(rank) else None for item, rank in ranks},
                }
        return {name: predictions[name] for name in self.cases}

    def score(self, systems: Mapping[str, Mapping[str, Prediction]]) -> Report:
        """Tables with a row for each system. Each after the first is also tested against the first."""
        report: Report = {"Predictions": {}}
        ranks = {}
        for name, predictions in systems.items():
            ranks[name], report["Predictions"][name], unknown = self._rank(name, predictions)
            for protocol, row in summarise(ranks[name], self.cutoffs).items():
                report.setdefault(f"Ranking: {protocol}", {})[name] = row
            if commonest := unknown.most_common(_UNKNOWN_ITEMS_LISTED):
                report[f"The commonest unknown items of {name}"] = {item: {"times": n} for item, n in commonest}
        first, *others = systems
        for other, protocol in product(others, filter(ranks[first].get, PROTOCOLS)):
            report[f"{first} less {other}: {protocol}"] = paired_test(
                ranks[first], ranks[other], protocol, self.cutoffs
            )
        replies = {name: row for name, predictions in systems.items() if (row := self._replies(predictions))}
        return report | ({"Replies": replies} if replies else {})

    def _rank(self, name: str, predictions: Mapping[str, Prediction]) -> tuple[Ranks, dict[str, int], Counter[str]]:
        """With counts of what is amiss, and the items that the catalogue lacks."""
        if not predictions.keys() & self.cases.keys():
            raise DataError(f"{name} has none of these cases, whose ids look like {next(iter(self.cases))!r}.")
        ranks: Ranks = defaultdict(list)
        unknown, short = Counter[str](), 0
        given = [item for prediction in predictions.values() for item in prediction["items"][:1]]
        are_titles = 2 * sum(item.removeprefix("@") in self.catalog.index for item in given) < len(given)
        resolve = cache(partial(self._item, are_titles=are_titles))
        linked = {self.catalog.index[item_id] for item_id in self.linked_ids if item_id in self.catalog.index}
        cases = {case_id: case for case_id, case in self.cases.items() if case.targets}
        for case_id, case in cases.items():
            prediction = predictions.get(case_id, {"items": []})
            # An unknown item takes up its place, and a repeated one does not.
            items = list(dict.fromkeys(map(resolve, prediction["items"])))
            given_as_new = list(dict.fromkeys(map(resolve, prediction.get("new_items") or ())))
            new = [item for item in given_as_new or items if item not in case.named]
            add_case(ranks, case, ranks_in(items, case.targets), ranks_in(new, case.targets), linked)
            short += case_id in predictions and len(new) < self.cutoffs[-1]
            unknown.update(item for item in items if isinstance(item, str))
        if missing := len(cases.keys() - predictions.keys()):
            logger.warning("%s lacks %d cases that have a target. They count as misses.", name, missing)
        counts = {
            "cases with a target": len(cases),
            "missing": missing,
            f"with under {self.cutoffs[-1]} new items": short,
            "unknown items": unknown.total(),
            "unknown cases": len(predictions.keys() - self.cases.keys()),
        }
        return ranks, counts, unknown

    def _item(self, given: str, are_titles: bool) -> int | str:
        """By id or by title. "2012" may be either, and is what most others are. One that we lack stays as given."""
        index = self.catalog.index
        found = [index.get(given, index.get(given.removeprefix("@"))), find_item(self.tokenizer.linker.names, given)]
        return next((item for item in found[:: -1 if are_titles else 1] if item is not None), given)

    def _replies(self, predictions: Mapping[str, Prediction]) -> dict[str, Any]:
        """Over the cases that have a `response`."""
        responses = {name: predictions[name].get("response") for name in self.cases if name in predictions}
        given = {name: text for name, text in responses.items() if text}
        if not given:
            return {}
        replies = [Reply.of(self.tokenizer, self.tokenizer.encode_message(ASSISTANT, text)) for text in given.values()]
        return describe_replies(replies, self.tokenizer, [self.cases[name] for name in given])


System = Callable[[list[Message]], Any]


def evaluate_system(
    system: System | Mapping[str, System],
    dialogues: Iterable[Dialogue],
    catalog: Catalog,
    linked_ids: Collection[str] = (),
    cutoffs: Iterable[int] = CUTOFFS,
) -> Report:
    """Score any callable on the assistant's turns of these dialogues, under every protocol.

    Args:
        system: Given the messages before a turn, it returns ids or titles, best first; or a dict with `items` and an
            optional `response`; or a pipeline's result. Several, by their names, are also tested against the first.
        dialogues: Held-out dialogues, with items as `@<id>`.
        catalog: The items that those name.
        linked_ids: The targets of the `linked` protocol, if it applies.
        cutoffs: The lengths of list at which recall and NDCG are given.
    """
    bench = Bench(dialogues, catalog, linked_ids, cutoffs)
    systems = system if isinstance(system, Mapping) else {"System": system}
    return bench.score({name: bench.ask(one) for name, one in systems.items()})


def compare_predictions(
    one: Mapping[str, Any] | PathLike,
    other: Mapping[str, Any] | PathLike,
    dialogues: Iterable[Dialogue],
    catalog: Catalog,
    linked_ids: Collection[str] = (),
    cutoffs: Iterable[int] = CUTOFFS,
) -> Report:
    """Score two systems on the same cases, and test the first's lead in each metric: a paired test, by dialogue.

    Args:
        one, other: Each is a file of predictions, or a dict from a case's id to its list of ids or titles.
        dialogues, catalog, linked_ids, cutoffs: As for `evaluate_system`.
    """

    def predictions(given: Mapping[str, Any] | PathLike) -> Mapping[str, Prediction]:
        if isinstance(given, Mapping):
            return {name: as_prediction(items) for name, items in given.items()}
        return load_predictions(given)

    return Bench(dialogues, catalog, linked_ids, cutoffs).score({"One": predictions(one), "Other": predictions(other)})
