"""APCR's whole schedule: tokenizer, generated dialogues, pretraining, joint training, evaluation and card."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from transformers import set_seed

from ...catalog.catalog import Catalog
from ...checkpoint.cards import card_notes
from ...checkpoint.loading import checkpoint_of
from ...checkpoint.manifest import MANIFEST
from ...dialogue.messages import Dialogue, join_turns
from ...errors import DataError, InputError
from ...evaluation.cases import Case, encode_dialogues, make_cases, marked_targets
from ...evaluation.held_out import evaluate_dialogues
from ...index.index import Index
from ...models.adapters import save_checkpoint
from ...models.apcr.building_apcr import build_apcr
from ...models.apcr.configuration_apcr import PRESETS
from ...models.apcr.graph import Triple
from ...models.apcr.modeling_apcr import APCRModel
from ...models.apcr.processing_apcr import APCRProcessor, Example
from ...models.growing import token_text_vectors
from ...models.registry import ARCHITECTURES
from ...models.tokenization.tokenizer import CRSTokenizer
from ...simulation.requests import RequestGenerator
from ...simulation.wordings import Wordings
from ..arguments import APCRArguments, TrainingRun
from ..run_cards import Provenance, model_card
from ..trainer import APCRTrainer, Deadline, last_whole_checkpoint
from .blending import fit_blend
from .counting import count_cooccurrence
from .reducing import reduce_apcr
from .starting_point import load_starting_point

logger = logging.getLogger(__name__)


@dataclass
class APCRData:
    """What `train_apcr` learns from and is scored on.

    Args:
        catalog: The items.
        train: Human dialogues, oldest first, with items as `@<id>`. There may be none.
        validation, test: Held-out dialogues: to choose the epoch by, and to score on.
        entity_triples, word_triples: The edges of the two graphs, beside the catalogue's own facts.
        tastes: The items that each of some users liked, for the generator.
        written: Dialogues that a model wrote. They are learned from as generated ones are, and also counted.
        linked_ids: The targets of the `linked` protocol, if it applies.
        provenance: What the card says of the data.
        is_validation_human: It holds people's own dialogues or likes, and so can teach the ranking's blend.
    """

    catalog: Catalog
    train: Sequence[Dialogue]
    validation: Sequence[Dialogue]
    test: Sequence[Dialogue] = ()
    entity_triples: Sequence[Triple] = ()
    word_triples: Sequence[Triple] = ()
    tastes: Sequence[Sequence[int]] = ()
    linked_ids: Collection[str] = ()
    provenance: Provenance = field(default_factory=Provenance)
    is_validation_human: bool = True
    written: Sequence[Dialogue] = ()

    def __post_init__(self) -> None:
        # A `datasets.Dataset` is as good as a list.
        self.train, self.validation, self.test = list(self.train), list(self.validation), list(self.test)

    def taste_counts(self) -> dict[str, int]:
        return dict(Counter(self.catalog.ids[item] for taste in self.tastes for item in taste))


def train_apcr(data: APCRData, args: APCRArguments, settings: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Train APCR or one of its baselines, score it, and write the checkpoint.

    Returns the report, or an empty dict on all processes but the first.

    Args:
        data: The catalogue, dialogues and graphs.
        args: How to train, and where to write.
        settings: Those of `APCRConfig`, which override the preset's.
    """
    graphs = data.entity_triples, data.word_triples
    material = data.catalog.to_dict(), data.train, data.validation, data.tastes, data.written, graphs
    workspace = TrainingRun(args, _stamp(args.start_from), settings, *material)
    logger.info("Generating %d dialogues and building the tokenizer.", args.generated_dialogues)
    generated = [*_generate(data, args), *data.written]
    if args.start_from:
        model, tokenizer = _continued(data, args, args.start_from)
    else:
        model, tokenizer = _new(data, args, workspace, generated, settings)
    fit_examples(model, tokenizer, *training_material(model, tokenizer, data, args, generated), args, workspace)
    if not workspace.processes.is_main_process:
        return {}
    if args.search_encoder or not tokenizer.index.search_vectors:
        tokenizer = tokenizer.with_search_vectors(args.search_encoder, workspace.stage("search"))
    tokenizer = tokenizer.replace(cooccurrence=count_cooccurrence(tokenizer, [*data.written, *data.train], data.tastes))
    if args.reduce and not model.config.reduced:
        model, tokenizer = reduce_apcr(model, tokenizer)
    # Dialogues generated from the facts alone would only teach what generated them.
    if data.is_validation_human:
        model.config.blend = fit_blend(model, tokenizer, data.validation)
    minutes = workspace.minutes()
    provenance = data.provenance
    if not data.test:
        provenance = replace(
            provenance, measured_on="the validation dialogues, which also chose the epoch and the blend"
        )
    logger.info("Scoring on %s.", provenance.measured_on)
    report = evaluate_dialogues(
        model, tokenizer, data.test or data.validation, data.train or generated, data.catalog, data.linked_ids
    )
    model.notes = card_notes(model_card(model, tokenizer, report, provenance, workspace, minutes), report)
    workspace.finish(partial(save_checkpoint, model, tokenizer))
    return report


def _stamp(checkpoint: str | None) -> str | None:
    """A run that started from other weights in the same place must not be resumed."""
    manifest = Path(checkpoint_of(checkpoint), MANIFEST) if checkpoint else None
    return manifest.read_text(encoding="utf-8") if manifest and manifest.is_file() else checkpoint


def _processor(model: APCRModel, tokenizer: CRSTokenizer, args: APCRArguments) -> APCRProcessor:
    return APCRProcessor(
        tokenizer, model.config, args.user_target_weight, args.later_target_weight, args.replies_per_dialogue
    )


def training_material(
    model: APCRModel, tokenizer: CRSTokenizer, data: APCRData, args: APCRArguments, generated: Sequence[Dialogue] = ()
) -> tuple[list[Example], list[Case]]:
    """The examples to learn from, and the cases to validate on."""
    processor = _processor(model, tokenizer, args)
    examples = list(_examples(processor, data.train, generated=False))
    examples += _examples(processor, generated, generated=True, alone=not data.train)
    cases = [case for case in make_cases(tokenizer, data.validation) if case.targets]
    if not examples or not cases:
        raise DataError("Training and validation each need a dialogue in which the assistant names an item.")
    return examples, cases


def fit_examples(
    model: APCRModel,
    tokenizer: CRSTokenizer,
    examples: Sequence[Example],
    cases: Sequence[Case],
    args: APCRArguments,
    workspace: TrainingRun,
) -> list[dict[str, float]]:
    """Pretrain and train in place, and keep the best epoch. Returns the validation figures of each."""
    processor = _processor(model, tokenizer, args)
    args = replace(args, batch_size=args.batch_size_for(len(tokenizer), len(examples)))
    callbacks = [Deadline(args.max_hours)] if args.max_hours else []
    if args.pretraining_epochs and model.aligns_words_with_entities:
        logger.info("Pretraining: aligning words with entities.")
        schedule = {"num_train_epochs": args.pretraining_epochs, "eval_strategy": "no", "load_best_model_at_end": False}
        APCRTrainer(
            model,
            args.for_trainer(str(workspace.stage("pretraining")), **schedule),
            train_dataset=examples,
            data_collator=lambda batch: processor(batch) | {"pretraining": True},
            callbacks=callbacks,
        ).train_or_resume(is_same_run=True)
    logger.info("Training on %d dialogues.", len(examples))
    trainer = APCRTrainer(
        model,
        args.for_trainer(str(workspace.stage("joint")), metric_for_best_model="ndcg@50"),
        args.patience,
        train_dataset=examples,
        eval_dataset=cases,
        data_collator=processor,
        processing_class=tokenizer,
        callbacks=callbacks,
    )
    trainer.train_or_resume(is_same_run=True)
    epochs = [entry for entry in trainer.state.log_history if "eval_ndcg@50" in entry]
    if args.average_weights:
        trainer.try_averaging()
    return epochs


def _new(
    data: APCRData,
    args: APCRArguments,
    workspace: TrainingRun,
    generated: Sequence[Dialogue],
    settings: Mapping[str, Any] | None,
) -> tuple[APCRModel, CRSTokenizer]:
    if checkpoint := last_whole_checkpoint(workspace.stage("joint")):
        tokenizer = CRSTokenizer.from_pretrained(checkpoint)
    else:
        tokenizer = CRSTokenizer.train(
            data.catalog,
            data.train,
            generated=generated,
            min_fact_items=args.min_fact_items,
            item_counts=data.taste_counts(),
        )
    with workspace.processes.main_process_first():
        return new_model(tokenizer, data, args, settings), tokenizer


def new_model(
    tokenizer: CRSTokenizer, data: APCRData, args: APCRArguments, settings: Mapping[str, Any] | None
) -> APCRModel:
    encoder = args.text_encoder
    text_vectors = None if encoder == "none" else token_text_vectors(tokenizer, encoder, args.device)
    set_seed(args.seed)
    return build_apcr(
        tokenizer,
        entity_triples=data.entity_triples,
        word_triples=data.word_triples,
        text_vectors=text_vectors,
        model_class=ARCHITECTURES[args.architecture],
        **PRESETS[args.preset] | dict(settings or {}),
    )


def _continued(data: APCRData, args: APCRArguments, checkpoint: str) -> tuple[APCRModel, CRSTokenizer]:
    model, tokenizer = load_starting_point(checkpoint, data.catalog, args.text_encoder)
    if args.architecture not in ("apcr", model.config.model_type):
        raise InputError(f"{checkpoint} is {model.config.model_type}, and cannot be fine-tuned as {args.architecture}.")
    set_seed(args.seed)
    new = Counter(tokenizer.catalog.ids[item] for item in marked_targets(tokenizer, data.train))
    counts = dict(new + Counter(tokenizer.vocabulary.item_counts))
    return model, tokenizer.replace(vocabulary=replace(tokenizer.vocabulary, item_counts=counts))


def _generate(data: APCRData, args: APCRArguments) -> list[Dialogue]:
    if not args.generated_dialogues:
        return []
    catalog = data.catalog
    counts = Counter(data.taste_counts())
    marks = Index.of_names(catalog.labels_only()).linker
    for message in (message for dialogue in data.train for message in dialogue["messages"]):
        counts.update(catalog.ids[link.item] for link in marks.exact_links(message["content"]) if link.item is not None)
    popularity = np.array([counts[item_id] for item_id in catalog.ids])
    wordings = Wordings.load(catalog, args.wordings).part("training")
    generator = RequestGenerator(catalog, wordings, popularity, data.tastes, args.seed, args.specificity)
    return generator.dialogues(args.generated_dialogues)


def _examples(
    processor: APCRProcessor, dialogues: Sequence[Dialogue], generated: bool, alone: bool = False
) -> Iterable[Example]:
    """Beside human dialogues, generated ones are flagged, so that their quirks stay out of the ranking."""
    encoded = encode_dialogues(processor.tokenizer, dialogues)
    for number, (dialogue, turns) in enumerate(zip(dialogues, encoded, strict=True), start=1):
        age = 0.0 if generated else 1 - number / len(dialogues)
        lists = [turn.get("state") == "list" for turn in join_turns(dialogue["messages"])]
        for example in processor.examples(turns, generated=generated, lists=lists):
            example.drift = (age, age**0.5, float(generated and not alone))
            yield example
