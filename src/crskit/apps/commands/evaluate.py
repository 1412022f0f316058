"""`crskit evaluate`."""

from functools import cache
from pathlib import Path
from typing import Annotated, Literal

import typer

from .flags import DatasetFolder, DatasetName, Device, Facts, FactsFolder, Format, Model, numbers_in

_OTHERS = "Anyone's system"
CasesOut = Annotated[Path | None, typer.Option(help="Write the cases here, as JSON Lines.", rich_help_panel=_OTHERS)]
Predictions = Annotated[
    list[Path] | None, typer.Option(help="Score these lines of id, items and response.", rich_help_panel=_OTHERS)
]
System = Annotated[str | None, typer.Option(help="Score a Python callable: module:function.", rich_help_panel=_OTHERS)]
Against = Annotated[
    str | None, typer.Option(help='Test against a file of predictions, a model, or "bundled".', rich_help_panel=_OTHERS)
]
PredictionsOut = Annotated[
    Path | None, typer.Option(help="Write the model's, with its targets' ranks, here.", rich_help_panel=_OTHERS)
]
Bare = Annotated[bool, typer.Option("--bare", help="Compare models without the pipeline.", rich_help_panel=_OTHERS)]


def evaluate(
    model: Model = None,
    dataset: Annotated[DatasetName, typer.Option(help="A public data set.")] = "redial",
    data: DatasetFolder = None,
    split: Literal["validation", "test"] = "test",
    dialogues: Annotated[Path | None, typer.Option(help="Score on these chats, and not on a data set.")] = None,
    requests: Annotated[Path | None, typer.Option(help="Score on these requests, with their right answers.")] = None,
    talks: Annotated[Path | None, typer.Option(help="Score on these whole conversations, beside two searches.")] = None,
    transcript: Annotated[Path | None, typer.Option(help="Write the turns of --talks here, as JSON Lines.")] = None,
    shop: Annotated[str | None, typer.Option(help="Whose cases, if several. Default: the model's name.")] = None,
    users: Annotated[int | None, typer.Option(min=1, help="Score against so many simulated users.")] = None,
    only: Annotated[Literal["ranking", "replies", "listening"] | None, typer.Option(help="Just this part.")] = None,
    save_cases: CasesOut = None,
    predictions: Predictions = None,
    system: System = None,
    against: Against = None,
    save_predictions: PredictionsOut = None,
    bare: Bare = False,
    cutoffs: Annotated[str, typer.Option(help="The lengths of list to score, separated by commas.")] = "1,10,50",
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a file that is already there.")] = False,
    form: Format = "markdown",
    as_json: Annotated[bool, typer.Option("--json", help="The same as --format json.")] = False,
    update_card: Annotated[bool, typer.Option("--update-card", help="Write the figures to the model's card.")] = False,
    facts: Facts = False,
    facts_from: FactsFolder = None,
    device: Device = "auto",
) -> None:
    """Score a model, or anyone's predictions, on a public data set or on your own cases."""
    from ...checkpoint.loading import checkpoint_of
    from ...checkpoint.reports import format_report
    from ...datasets.case_files import check_destination, load_requests, load_talks, write_lines
    from ...errors import InputError
    from ...evaluation.conversations import request_scores
    from ...evaluation.held_out import PARTS, evaluate_dialogues
    from ...evaluation.predictions import Bench
    from ...evaluation.talks import play_searches, play_talks, talk_report
    from ...models.adapters import ModelAssistant
    from ...training.run_cards import with_new_figures
    from ..scoring import against_users, on_the_bench, own_source, public_source

    uses_files = bool(save_cases or predictions or against or save_predictions)
    is_special = uses_files or system or users or dialogues or requests or talks or only or facts or facts_from
    if update_card and (not model or not Path(model).is_dir() or is_special or split != "test"):
        raise InputError("--update-card needs a --model folder, and the default report on a data set's test split.")
    kinds = {
        "--requests": requests,
        "--talks": talks,
        "--users": users,
        "--only": only,
        "predictions": uses_files or (system and not users),
    }
    if len(chosen := [name for name, is_given in kinds.items() if is_given]) > 1:
        raise InputError(f"{chosen[0]} does not go with {chosen[1]}: each gives a report of its own. Leave one out.")
    if bare and not kinds["predictions"]:
        raise InputError('--bare goes with --against or --save-predictions. The default report has the row "Model".')
    lengths = numbers_in(cutoffs, "--cutoffs")
    if transcript and not talks:
        raise InputError("--transcript needs --talks.")
    for file in filter(None, (save_cases, save_predictions, transcript)):
        check_destination(file, overwrite)

    @cache
    def load(name: str | None) -> ModelAssistant:
        return ModelAssistant.open(checkpoint_of(name), device, facts=facts_from or facts)

    shop = shop or Path(model or "").resolve().name
    if talks:
        cases, recommender = load_talks(talks, shop), load(model).recommender
        report = talk_report(played := play_talks(recommender, cases), play_searches(recommender.catalog, cases))
        if transcript:
            write_lines(transcript, played)
    elif requests:
        cases = load_requests(requests, shop)
        report = {"Requests": request_scores(load(model).recommender, cases)}
    elif users and not data and dataset == "redial" and load(model).catalog.facts:
        catalog = load(model).catalog
        on_offer = sorted(set(catalog.ids) - set(catalog.removed))
        report = against_users(system, lambda: load(model), catalog, on_offer, users)
    else:
        source = own_source(dialogues, split, load(model)) if dialogues else public_source(dataset, data, split)

        def knowing(name: str | None = model) -> ModelAssistant:
            if not set(source.catalog.ids) <= set(load(name).tokenizer.catalog.ids):
                raise InputError(
                    f"{name or 'The bundled model'} does not know these items. Train on them (crskit train --dataset "
                    f"{dataset}), pass --dialogues, or see results.json in its folder."
                )
            return load(name)

        held_out, training = source.splits[split], source.splits.get("train", [])
        if users:
            named = [target for case in Bench(held_out, source.catalog).records() for target in case["targets"]]
            report = against_users(system, knowing, source.catalog, named, users)
        elif uses_files or system:
            ours = model or ("bundled" if save_predictions or not (predictions or system or save_cases) else None)
            bench = Bench(held_out, source.catalog, source.linked_ids, lengths)
            if save_cases:
                write_lines(save_cases, bench.records())
                typer.echo(f"Wrote {len(bench.cases):,} cases to {save_cases}.", err=True)
            report = on_the_bench(bench, knowing, predictions or [], system, ours, against, bare, save_predictions)
        else:
            recommender, parts = knowing().recommender, [only] if only else PARTS
            known = None if dialogues else source.catalog
            report = evaluate_dialogues(
                recommender.model, recommender.tokenizer, held_out, training, known, source.linked_ids, parts, lengths
            )
    if report:
        typer.echo(format_report(report, form="json" if as_json else form))
    if update_card:
        with_new_figures(load(model).model, report)
        load(model).save_pretrained(str(model))
