"""CEI's whole schedule: dialogues from ratings, the supervised stage, the reinforcement stage, evaluation and card."""

import copy
import json
import logging
import math
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any

import pandas as pd
from datasets import Dataset
from transformers import set_seed

from ...checkpoint.cards import card_notes
from ...checkpoint.reports import Report
from ...dialogue.messages import Dialogue
from ...errors import DataError
from ...evaluation.generated import score_generated_dialogues
from ...evaluation.held_out import evaluate_dialogues
from ...evaluation.rollouts import play, roll_out, roll_out_bare, summarise_episodes
from ...models.adapters import ModelRecommender, save_checkpoint
from ...models.cei.configuration_cei import PRESETS
from ...models.cei.modeling_cei import CEIForConversationalRecommendation, build_cei
from ...models.cei.processing_cei import Example, Turn, Utterance
from ...models.tokenization.tokenizer import CRSTokenizer
from ...simulation.environment import Judge
from ...simulation.generator import SPLITS, generate_dialogues, split_ratings
from ...simulation.requests import MIN_FACT_ITEMS
from ...simulation.tastes import Scenario, item_features
from ...simulation.wordings import Wordings
from ...tables.ratings import Ratings
from ..arguments import CEIArguments, TrainingRun
from ..run_cards import Provenance, model_card
from ..trainer import CEITrainer
from .reinforce import ReinforceTrainer

# The split of the ratings stays the same whatever the training seed, so that runs can be compared.
DATA_SEED = 0
_DIALOGUES_FOR_VOCABULARY = 10_000
_MAX_VALIDATION_DIALOGUES = 3_000
_MAX_TEST_DIALOGUES = 5_000
_MAX_SCENARIOS = {"train": 20_000, "validation_users": 1_500, "test_users": 3_000}
_TEST_TITLES = {"test": "Held-out ratings of known users", "test_users": "Held-out users"}

logger = logging.getLogger(__name__)
Model = CEIForConversationalRecommendation


def train_cei(
    ratings: Ratings,
    args: CEIArguments,
    settings: Mapping[str, Any] | None = None,
    provenance: Provenance | None = None,
    human_dialogues: Sequence[Dialogue] = (),
    seeds: Sequence[int] = (),
) -> Report:
    """Train CEI, score it, and write the checkpoint.

    Returns the report, or an empty dict on all processes but the first.

    Args:
        ratings: What the dialogues are generated from.
        args: How to train, and where to write.
        settings: Those of `CEIConfig`, which override the preset's.
        provenance: What the card says of the data.
        human_dialogues: These are only scored.
        seeds: Those of the runs of reinforcement, in place of `args.reinforce_seeds` successive ones.
    """
    workspace = TrainingRun(
        args, settings, ratings.catalog.to_dict(), int(pd.util.hash_pandas_object(ratings.table).sum())
    )
    run = _Run(ratings, args, workspace)
    first = "Seq2seq" if args.preset == "seq2seq" else "CEI"
    models = {first: run.supervised("supervised", args.epochs, PRESETS[args.preset] | dict(settings or {}))}
    curves = {}
    # Seq2seq picks no goals, and so has no policy to reinforce.
    if args.episodes and models[first].config.hierarchical:
        scenarios = run.scenarios("train"), run.scenarios("validation_users")
        processor = models[first].processor(run.tokenizer)
        for seed in seeds or range(args.seed, args.seed + args.reinforce_seeds):
            logger.info("Reinforcement learning, seed %d.", seed)
            name, stage = f"CEI reinforced, seed {seed}", workspace.stage(f"reinforce-{seed}")
            # The copy shares the search index.
            models[name] = copy.deepcopy(models[first], {id(processor): processor})
            trainer = ReinforceTrainer(models[name], run.judge, *scenarios, replace(args, seed=seed), stage)
            curves[name] = trainer.train()
    agents = dict(models)
    final = models[next(iter(curves), first)]
    minutes = workspace.minutes()
    models = dict(list(models.items())[:2])
    if args.seq2seq_epochs and first != "Seq2seq":
        models["Seq2seq"] = run.supervised("seq2seq", args.seq2seq_epochs, PRESETS[args.preset] | PRESETS["seq2seq"])
    if not workspace.processes.is_main_process:
        return {}

    provenance = provenance or Provenance(measured_on="dialogues generated from held-out ratings")
    logger.info("Scoring on %s.", provenance.measured_on)
    report = run.score_on_dialogues(models) | run.free_running(agents)
    if human_dialogues:
        report |= evaluate_dialogues(final, run.tokenizer, human_dialogues, parts=["ranking"])
    card = model_card(final, run.tokenizer, report, provenance, workspace, minutes)
    final.notes = card_notes(card, report) | {"rewards.json": json.dumps(curves)}
    workspace.finish(partial(save_checkpoint, final, run.tokenizer))
    return report


class _Run:
    def __init__(self, ratings: Ratings, args: CEIArguments, workspace: TrainingRun) -> None:
        self.ratings, self.args, self.workspace = ratings, args, workspace
        catalog = ratings.catalog
        self.wordings = Wordings.load(catalog, args.wordings)
        self.splits = self._generate("training", ("train", "validation", *_TEST_TITLES))
        logger.info(
            "Generated %s.", ", ".join(f"{len(split):,} {name} dialogues" for name, split in self.splits.items())
        )
        self.users = split_ratings(ratings, DATA_SEED)
        held_out = [user for user in self.users if SPLITS[user.splits[0]] == "validation_users" and user.liked.any()]
        if not held_out or not all(len(split) for split in self.splits.values()):
            raise DataError("There are too few users or likings to hold some out for CEI. Train APCR, or add ratings.")
        self.tastes = [user.items[user.liked & (user.splits == 0)].tolist() for user in self.users]
        counts = Counter(catalog.ids[item] for taste in self.tastes for item in taste)
        shards = math.ceil(len(self.splits["train"]) / _DIALOGUES_FOR_VOCABULARY)
        sample = self.splits["train"].shard(shards, 0, contiguous=False)
        self.tokenizer = CRSTokenizer.train(
            catalog, [], generated=sample, min_fact_items=MIN_FACT_ITEMS, item_counts=counts
        ).with_search_vectors(args.search_encoder)
        self.judge = Judge(self.tokenizer, self.wordings.part("training"))
        self._examples: dict[str, list[Example]] = {}

    def _generate(self, part: Any, splits: Sequence[str]) -> dict[str, Dataset]:
        wordings = self.wordings.part(part)
        return generate_dialogues(
            self.ratings, wordings=wordings, splits=splits, seed=DATA_SEED, num_workers=self.args.num_workers
        )

    def supervised(self, stage: str, epochs: int, settings: Mapping[str, Any]) -> Model:
        set_seed(self.args.seed)
        known = [user.user_id for user, taste in zip(self.users, self.tastes, strict=True) if taste]
        model = build_cei(self.tokenizer, user_ids=known, **settings)
        processor = model.processor(self.tokenizer)
        if not self._examples:
            logger.info("Linking names and retrieving facts.")
            validation = self.splits["validation"].take(min(_MAX_VALIDATION_DIALOGUES, len(self.splits["validation"])))
            for name, split in (("train", self.splits["train"]), ("validation", validation)):
                self._examples[name] = [
                    processor.example(row) for rows in split.with_format("arrow").iter(1000) for row in rows.to_pylist()
                ]
        examples = self._examples
        if not model.config.hierarchical:
            examples = {name: _without_facts(rows) for name, rows in examples.items()}
        logger.info("Training the %s model.", stage)
        CEITrainer(
            model,
            self.args.for_trainer(str(self.workspace.stage(stage)), num_train_epochs=epochs),
            self.args.patience,
            train_dataset=examples["train"],
            eval_dataset=examples["validation"],
            data_collator=processor,
        ).train_or_resume(is_same_run=True)
        return model

    def scenarios(self, split: str) -> list[Scenario]:
        """A few from each of many users, so that the heaviest raters don't make up the most of them."""
        features, limit = item_features(self.ratings.catalog), _MAX_SCENARIOS[split]
        users = random.Random(DATA_SEED).sample(self.users, len(self.users))
        few_of_each = (user.scenarios(features, [split], DATA_SEED)[split][:10] for user in users)
        return list(islice(chain.from_iterable(few_of_each), limit))

    def score_on_dialogues(self, models: Mapping[str, Model]) -> Report:
        reworded = self._generate("held_out", tuple(_TEST_TITLES))
        report: Report = {"Dialogues": {name: {"generated": len(split)} for name, split in self.splits.items()}}
        for split, title in _TEST_TITLES.items():
            rows = _whole_users(self.splits[split]["user_id"][:], _MAX_TEST_DIALOGUES)
            dialogues = [source[split].select(rows).to_list() for source in (self.splits, reworded)]
            users = {dialogue["user_id"] for dialogue in dialogues[0]}
            report["Dialogues"][split] |= {"scored": len(rows), "users scored": len(users)}
            report[title] = score_generated_dialogues(
                models, self.tokenizer, dialogues[0], dialogues[1], [taste for taste in self.tastes if taste]
            )
        return report

    def free_running(self, agents: Mapping[str, Model]) -> Report:
        scenarios, report = self.scenarios("test_users"), Report()
        for title, rolling in (("through the pipeline", roll_out), ("the bare agent", roll_out_bare)):
            first, *others = (
                play(ModelRecommender(agent, self.tokenizer), self.judge, scenarios, range(len(scenarios)), rolling)
                for agent in agents.values()
            )
            summarise = partial(summarise_episodes, scenarios=scenarios, num_items=len(self.ratings.catalog))
            rows = [summarise(first), *(summarise(episodes, reference=first) for episodes in others)]
            report[f"Free-running with held-out users, {title}"] = dict(zip(agents, rows, strict=True))
        return report


def _whole_users(user_ids: Sequence[str], limit: int) -> list[int]:
    """About `limit` rows, of randomly chosen users: per-user F1 needs all of a user's dialogues."""
    rows_of: dict[str, list[int]] = {}
    for row, user_id in enumerate(user_ids):
        rows_of.setdefault(user_id, []).append(row)
    chosen: list[int] = []
    for rows in random.Random(DATA_SEED).sample(list(rows_of.values()), len(rows_of)):
        chosen += rows if len(chosen) < limit else []
    return chosen


def _without_facts(examples: Sequence[Example]) -> list[Example]:
    def plain(turn: Turn) -> Turn:
        return replace(turn, utterance=Utterance(turn.utterance.ids, ())) if turn.utterance.facts else turn

    return [Example(example.user, [plain(turn) for turn in example.turns]) for example in examples]
