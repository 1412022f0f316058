"""`crskit train`, `add-items` and `remove-items`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from .flags import DatasetFolder, DatasetName, Device

if TYPE_CHECKING:
    from ...assistant import Assistant

Output = Annotated[Path, typer.Option(help="The folder to write the model to.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace a model that is already there.")]
TextEncoder = Annotated[
    str | None, typer.Option(help='Sentence encoder for descriptions: a Hub id, a folder, or "none".')
]

IdColumn = Annotated[str | None, typer.Option(help="The column that holds each item's id.")]
TitleColumn = Annotated[str | None, typer.Option(help="The column that holds each item's title.")]
Sheet = Annotated[str | None, typer.Option(help="The catalogue's sheet in a workbook, or its file in a zip.")]
Encoding = Annotated[str | None, typer.Option(help="The files' encoding, such as cp1250. Default: worked out.")]
Schema = Annotated[Path | None, typer.Option(help='JSON of columns\' roles or types: {"Retail": "price USD"}.')]
Hide = Annotated[list[str] | None, typer.Option(help="A column to keep from customers. Repeat it for more.")]

_SITE = "Your site"
ShopUrl = Annotated[
    str | None, typer.Option(help="For links: https://shop.example, or a pattern with {id}.", rich_help_panel=_SITE)
]
Currency = Annotated[str | None, typer.Option(help="That of the prices, if the file has none.", rich_help_panel=_SITE)]
Faq = Annotated[Path | None, typer.Option(help="A table of question and answer.", rich_help_panel=_SITE)]
Contact = Annotated[str | None, typer.Option(help="Where to ask what the FAQ does not answer.", rich_help_panel=_SITE)]
Synonyms = Annotated[Path | None, typer.Option(help="Lines of words that mean the same.", rich_help_panel=_SITE)]


def train(
    output: Output,
    catalog: Annotated[
        Path | None, typer.Option(help="A table of items with their titles, or a shop's export.")
    ] = None,
    ratings: Annotated[Path | None, typer.Option(help="A table of users and items, with or without ratings.")] = None,
    dialogues: Annotated[Path | None, typer.Option(help="JSON Lines of chats, with titles in plain text.")] = None,
    validation: Annotated[Path | None, typer.Option(help="Chats to choose by. Default: some of --dialogues.")] = None,
    test: Annotated[Path | None, typer.Option(help="Chats to score on. Default: some of --dialogues.")] = None,
    dataset: Annotated[DatasetName | None, typer.Option(help="A public data set.")] = None,
    data: DatasetFolder = None,
    start_from: Annotated[str | None, typer.Option("--from", help='A model to fine-tune, or "bundled".')] = None,
    model: Annotated[Literal["apcr", "cei"], typer.Option(help="Which model to train.")] = "apcr",
    noun: Annotated[str | None, typer.Option(help='What replies call an item, such as "book".')] = None,
    liked_from: Annotated[float | None, typer.Option(help='The lowest rating that means "liked".')] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="Default: chosen to suit the data.")] = None,
    id_column: IdColumn = None,
    title_column: TitleColumn = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    schema: Schema = None,
    hide: Hide = None,
    shop_url: ShopUrl = None,
    currency: Currency = None,
    faq: Faq = None,
    contact: Contact = None,
    synonyms: Synonyms = None,
    search_encoder: Annotated[str | None, typer.Option(help="Sentence encoder to search with. Default: ours.")] = None,
    text_encoder: TextEncoder = None,
    seed: int = 0,
    overwrite: Overwrite = False,
    device: Device = "auto",
) -> None:
    """Train a recommender on your own catalogue or a public data set, or fine-tune one. The same command resumes."""
    from ... import building
    from ...assistant import check_device
    from ...checkpoint.reports import format_report
    from ...checkpoint.saving import check_output
    from ...errors import InputError
    from ...tables.catalog_files import load_catalog

    if text_encoder and model == "cei":
        raise InputError("CEI uses no text vectors: leave out --text-encoder.")
    if (dataset and (catalog or dialogues or validation or test)) or (data and not dataset):
        raise InputError("--dataset, with --data for its folder, takes the place of a catalogue and dialogues.")
    check_device(device)
    check_output(output, overwrite)
    reading: dict[str, Any] = {"id_column": id_column, "title_column": title_column, "sheet": sheet}
    reading |= {"encoding": encoding, "schema": schema, "hide": hide or ()}
    reading |= {"shop_url": shop_url, "currency": currency, "faq": faq, "contact": contact, "synonyms": synonyms}
    items = catalog and load_catalog(catalog, noun, **reading)
    settings = {"epochs": epochs, "text_encoder": text_encoder, "start_from": start_from}
    given: dict[str, Any] = {name: value for name, value in settings.items() if value}
    given |= {"dialogues": dialogues, "validation": validation, "test": test}
    if dataset:
        from ...datasets.benchmarks import load_benchmark

        public = load_benchmark(dataset, data)
        items, given["sources"] = public.catalog, [public.terms]
        given |= {"dialogues" if split == "train" else split: rows for split, rows in public.splits.items()}
    report = building.train(
        items,
        ratings,
        liked_from=liked_from,
        encoding=encoding,
        search_encoder=search_encoder,
        output=output,
        model=model,
        seed=seed,
        overwrite=overwrite,
        device=device,
        **given,
    )
    if report:
        typer.echo(f"{format_report(report)}\n\nSaved. Try: crskit chat --model {output}")


def add_items(
    model: Annotated[str, typer.Option(help="The trained model.")],
    catalog: Annotated[Path, typer.Option(help="A table with the new items; known ids are skipped.")],
    output: Output,
    update: Annotated[bool, typer.Option("--update", help="Change known items too, in the columns given.")] = False,
    id_column: IdColumn = None,
    title_column: TitleColumn = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    schema: Schema = None,
    hide: Hide = None,
    text_encoder: TextEncoder = None,
    overwrite: Overwrite = False,
    device: Device = "auto",
) -> None:
    """Add items to a trained model, or change them, without retraining."""
    reading: dict[str, Any] = {"id_column": id_column, "title_column": title_column, "sheet": sheet}
    reading |= {"encoding": encoding, "schema": schema, "hide": hide or ()}
    with _changing(model, output, overwrite, device) as assistant:
        assistant.add_items(catalog, update=update, text_encoder=text_encoder, **reading).save_pretrained(output)


def sync(
    model: Annotated[Path, typer.Option(help="The shop's folder. It is changed in place, and a server follows it.")],
    catalog: Annotated[Path, typer.Option(help="Today's full export.")],
    force: Annotated[bool, typer.Option("--force", help="Go ahead even if that removes most of the items.")] = False,
    output: Annotated[Path | None, typer.Option(help="Write to this folder instead.")] = None,
    id_column: IdColumn = None,
    title_column: TitleColumn = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    schema: Schema = None,
    hide: Hide = None,
    text_encoder: TextEncoder = None,
    overwrite: Overwrite = False,
    shop_url: ShopUrl = None,
    currency: Currency = None,
    faq: Faq = None,
    contact: Contact = None,
    synonyms: Synonyms = None,
) -> None:
    """Make a shop match today's export: add what is new, change what differs, and remove what has gone."""
    reading: dict[str, Any] = {"id_column": id_column, "title_column": title_column, "sheet": sheet}
    reading |= {"encoding": encoding, "schema": schema, "hide": hide or ()}
    reading |= {"shop_url": shop_url, "currency": currency, "faq": faq, "contact": contact, "synonyms": synonyms}
    with _changing(str(model), output or model, overwrite or not output, "cpu") as assistant:
        assistant.sync(catalog, force=force, text_encoder=text_encoder, **reading).save_pretrained(output or model)


def remove_items(
    ids: Annotated[list[str], typer.Argument(help="The ids of the items to remove.")],
    model: Annotated[str, typer.Option(help="The trained model.")],
    output: Output,
    overwrite: Overwrite = False,
) -> None:
    """Stop offering some items. Adding them again brings them back."""
    with _changing(model, output, overwrite, "cpu") as assistant:
        assistant.remove_items(ids).save_pretrained(output)


@contextmanager
def _changing(model: str, output: Path, overwrite: bool, device: str) -> Iterator["Assistant"]:
    """The output is held from before the load, so that a second command adds to what this one saves."""
    from ...checkpoint.saving import check_output, holding
    from ..opening import open_assistant

    with holding(output):
        if not (overwrite and Path(model).resolve() == output.resolve()):
            check_output(output, overwrite)
        yield open_assistant(model, device=device)
