"""The training runs behind the APCR paper's tables. Every model has the same budget and the same search."""

import json
import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import joblib
from filelock import FileLock, Timeout
from transformers import AutoModel

from ..checkpoint.atomic import replacing
from ..errors import InputError
from ..evaluation.cases import Case, by_length, make_cases, model_scores
from ..evaluation.protocols import rank_targets
from ..evaluation.reply_quality import decoder_replies, describe_replies, human_rows, perplexity
from ..evaluation.simple_baselines import build_simple
from ..models.adapters import save_checkpoint
from ..models.apcr.configuration_apcr import PRESETS
from ..models.apcr.processing_apcr import Example
from ..models.base import CRSPreTrainedModel
from ..models.devices import choose_device
from ..models.tokenization.tokenizer import CRSTokenizer
from ..training.apcr.apcr_schedule import APCRData, fit_examples, new_model, training_material
from ..training.arguments import APCRArguments, TrainingRun

logger = logging.getLogger(__name__)
Result = dict[str, Any]


@dataclass(frozen=True)
class Budget:
    """What differs from the `paper` preset, in `APCRArguments` and in the config; the search; and the figures' points.

    The search starts with the two middle rates, goes on outwards while that helps, and then tries the other dropouts
    with the best rate. On a GPU the run at full size has no limit of hours. A smoke run takes only so many
    `dialogues`, and edges to match.
    """

    arguments: Mapping[str, Any] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    rates: tuple[float, ...] = (5e-5, 1.5e-4, 5e-4, 1.5e-3)
    dropouts: tuple[float, ...] = (0.1, 0.4)
    position_sizes: tuple[int, ...] = (1, 5, 10, 15, 20, 25, 30)
    heads: tuple[int, ...] = (1, 2, 5, 10, 15, 20, 25)
    hours_at_full_size: float = 2.0
    dialogues: int | None = None


TWO_CORES = Budget(
    {
        "epochs": 5,
        "patience": 1,
        "pretraining_epochs": 0.5,
        "batch_size": 96,
        "schedule": "linear",
        "replies_per_dialogue": 2,
    },
    {
        "hidden_size": 50,
        "intermediate_size": 100,
        "graph_hidden_size": 50,
        "num_decoder_layers": 1,
        "reply_vocab_size": 3000,
        "sampled_words": 300,
    },
    rates=(2e-4, 6e-4, 2e-3, 6e-3, 2e-2, 6e-2),
    position_sizes=(1, 5, 25),
    heads=(1, 2, 5),
)
SMOKE = replace(
    TWO_CORES,
    arguments={**TWO_CORES.arguments, "epochs": 1},
    rates=(6e-3,),
    position_sizes=(1, 25),
    heads=(1, 2),
    hours_at_full_size=0.001,
    dialogues=150,
)
BUDGETS = {"full": Budget(), "reduced": TWO_CORES, "smoke": SMOKE}
SYSTEMS = {"redial": "ReDial", "kbrd": "KBRD", "kgsf": "KGSF", "ntrd": "NTRD", "apcr": "APCR"}
SIMPLE = ("popularity", "repeat", "linear")
# The paper's own row for this ablation has NTRD's figures, so it is taken to keep NTRD's two graph networks.
_CONVOLUTIONS = {"graph_encoder": "rgcn+gcn", "position_size": 0, "graph_bypass": True, "initial_graph_gate": 1.0}
ABLATIONS: dict[str, dict[str, Any]] = {"convolutions": _CONVOLUTIONS, "softmax": {"attention": "softmax"}}
AT_FULL_SIZE = "paper"
_SEARCHED = (*SYSTEMS, "convolutions")


def key_of(setting: str, value: int) -> str:
    return "apcr" if PRESETS["paper"][setting] == value else f"{setting}-{value}"


@dataclass(frozen=True)
class Trial:
    key: str
    rate: float
    dropout: float
    seed: int

    @property
    def name(self) -> str:
        return f"{self.key}-rate-{self.rate}-dropout-{self.dropout}-seed-{self.seed}"


class Runs:
    """Each trial leaves its checkpoint and its figures in `folder`. Several processes can share the work."""

    def __init__(
        self, data: APCRData, budget: Budget, folder: Path, seeds: Sequence[int], device: str = "auto"
    ) -> None:
        if count := budget.dialogues:
            data = replace(
                data, train=data.train[:count], validation=data.validation[: count // 5], test=data.test[: count // 5]
            )
            data.entity_triples, data.word_triples = data.entity_triples[: 10 * count], data.word_triples[: 10 * count]
        self.data, self.budget, self.folder, self.seeds, self.device = data, budget, folder, list(seeds), device
        self.changes: dict[str, Mapping[str, Any]] = {**{key: {} for key in (*SYSTEMS, *SIMPLE)}, **ABLATIONS}
        for setting, values in (("position_size", budget.position_sizes), ("num_attention_heads", budget.heads)):
            self.changes = {key_of(setting, value): {setting: value} for value in values} | self.changes
        self.keys = list(dict.fromkeys([*reversed(SYSTEMS), *ABLATIONS, *SIMPLE, *self.changes, AT_FULL_SIZE]))
        given = data.train, data.validation, data.test, data.entity_triples, data.word_triples, sorted(data.linked_ids)
        self.stamp = joblib.hash(repr([budget.arguments, budget.settings, data.catalog.to_dict(), *given]))
        self._material: dict[bool, tuple[list[Example], list[Case]]] = {}

    def finish(self, only: Collection[str] = ()) -> dict[str, list[Result]]:
        """Do the runs that are missing, or `only` these of them. Returns those that are done, with a result a seed."""
        if unknown := set(only) - set(self.keys):
            raise InputError(f"There is no run called {min(unknown)}. They are: {', '.join(self.keys)}.")
        self.folder.mkdir(parents=True, exist_ok=True)
        # First whatever no other process is at work on. Then wait for those.
        for timeout in (0, -1):
            for key in (key for key in self.keys if key in only or not only):
                with suppress(Timeout):
                    self._once(self._name(key), partial(self._run, key), timeout)
        return {key: saved for key in self.keys if (saved := self._saved(self._name(key)))}

    def _name(self, key: str) -> str:
        return "-".join([key, "seeds", *map(str, self._seeds(key))])

    def _seeds(self, key: str) -> list[int]:
        return self.seeds if key in SYSTEMS or key in ABLATIONS else self.seeds[:1]

    def _once(self, name: str, work: Callable[[], Any], timeout: int = -1) -> Any:
        with FileLock(self.folder / f".{name}.lock", timeout=timeout):
            if not self._saved(name):
                text = json.dumps({"stamp": self.stamp, "result": work()})
                with replacing(self.folder / f"{name}.json") as file:
                    file.write_text(text)
        return self._saved(name)

    def _saved(self, name: str) -> Any:
        """A result from other data or another budget does not count."""
        file = self.folder / f"{name}.json"
        saved = json.loads(file.read_bytes()) if file.exists() else {}
        return saved["result"] if saved.get("stamp") == self.stamp else None

    @cached_property
    def tokenizer(self) -> CRSTokenizer:
        return CRSTokenizer.train(self.data.catalog, self.data.train, min_fact_items=APCRArguments.min_fact_items)

    @cached_property
    def cases(self) -> list[Case]:
        return by_length(make_cases(self.tokenizer, self.data.test))

    def _run(self, key: str) -> list[Result]:
        if key in SIMPLE:
            return [self._ranks(build_simple(self.tokenizer, key, self.data.train))]
        if key == AT_FULL_SIZE:
            chosen = Trial(key, APCRArguments(preset="paper").learning_rate, PRESETS["paper"]["dropout"], 0)
        else:
            chosen = self._search(key if key in _SEARCHED else "apcr")
        return [self._tested(replace(chosen, key=key, seed=seed)) for seed in self._seeds(key)]

    def _search(self, key: str) -> Trial:
        def best(trials: Sequence[Trial]) -> Trial:
            return max(trials, key=lambda trial: max(self._trained(trial)["validation"]))

        ladder = [Trial(key, rate, self.budget.dropouts[0], self.seeds[0]) for rate in self.budget.rates]
        middle = len(ladder) // 2
        found, place = best(ladder[max(middle - 1, 0) : middle + 1]), None
        while place != ladder.index(found):
            place = ladder.index(found)
            found = best(ladder[max(place - 1, 0) : place + 2])
        return best([replace(found, dropout=dropout) for dropout in self.budget.dropouts])

    def _trained(self, trial: Trial) -> Result:
        return self._once(trial.name, partial(self._train, trial))

    def _train(self, trial: Trial) -> Result:
        logger.info("Training %s.", trial.name)
        arguments, settings = dict(self.budget.arguments), dict(self.budget.settings)
        if is_full := trial.key == AT_FULL_SIZE:
            hours = self.budget.hours_at_full_size
            is_cut_short = choose_device(self.device).type == "cpu" or self.budget.dialogues
            arguments, settings = {"patience": 30, "max_hours": hours if is_cut_short else None}, {}
        else:
            settings |= {**self.changes[trial.key], "dropout": trial.dropout, "item_dropout": trial.dropout}
        arguments |= {"learning_rate": trial.rate, "seed": trial.seed, "preset": "paper", "device": self.device}
        arguments["architecture"] = trial.key if trial.key in SYSTEMS else "apcr"
        args = APCRArguments(str(self.folder / trial.name), overwrite=True, **arguments)
        workspace, model = TrainingRun(args, settings, self.stamp), new_model(self.tokenizer, self.data, args, settings)
        if is_full not in self._material:
            self._material[is_full] = training_material(model, self.tokenizer, self.data, args)
        epochs = fit_examples(model, self.tokenizer, *self._material[is_full], args, workspace)
        workspace.finish(partial(save_checkpoint, model, self.tokenizer))
        return {"validation": [epoch["eval_ndcg@50"] for epoch in epochs], "epochs": epochs[-1]["epoch"]}

    def _tested(self, trial: Trial) -> Result:
        result = self._trained(trial) | {"rate": trial.rate, "dropout": trial.dropout}
        model = AutoModel.from_pretrained(self.folder / trial.name).to(choose_device(self.device))
        written = decoder_replies(model, self.tokenizer, self.cases)
        return (
            result
            | self._ranks(model)
            | {
                "perplexity": perplexity(model, self.tokenizer, self.cases)["perplexity"],
                "replies": {name: describe_replies(some, self.tokenizer, self.cases) for name, some in written.items()},
                "human": human_rows(self.tokenizer, self.cases) if trial.key == "apcr" else {},
            }
        )

    def _ranks(self, model: CRSPreTrainedModel) -> Result:
        index = self.data.catalog.index
        # Where no item is known to be in DBpedia, every one counts as linked.
        linked = {index[item_id] for item_id in self.data.linked_ids or index if item_id in index}
        return {"ranks": rank_targets(partial(model_scores, model, self.tokenizer), self.cases, linked)}
