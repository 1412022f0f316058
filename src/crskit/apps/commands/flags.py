"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

Model = Annotated[str | None, typer.Option(help="A checkpoint's folder or Hub id. Default: the bundled ReDial model.")]
Device = Annotated[str, typer.Option(help='Where to run: "auto" (a CUDA GPU if there is one), "cpu" or "cuda".')]
AttachedCatalog = Annotated[
    Path | None, typer.Option(help="A table of facts to attach to the items that the model knows.")
]
DatasetName = Literal["redial", "inspired", "opendialkg", "opendialkg-published"]
DatasetFolder = Annotated[
    Path | None, typer.Option(help="The folder with the data set's files. Default: download them.")
]
Facts = Annotated[bool, typer.Option("--facts", help="Attach the films' facts and summaries; downloaded once.")]
FactsFolder = Annotated[Path | None, typer.Option(help="As --facts, from your own copy of the files in this folder.")]
Format = Annotated[Literal["markdown", "latex", "json"], typer.Option("--format", help="Of the tables.")]


def numbers_in(text: str, flag: str) -> list[int]:
    parts = text.replace(",", " ").split()
    if not parts or not all(map(str.isdecimal, parts)):
        raise typer.BadParameter(f"{flag} takes whole numbers separated by commas, not {text!r}.")
    return list(dict.fromkeys(map(int, parts)))
