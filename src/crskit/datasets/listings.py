"""The model-written listings of `corpus/listings`, with shoppers' questions about them."""

from pathlib import Path
from typing import NamedTuple

from ..catalog.schema import TEXT_COLUMN

HELD_OUT = "held-out.txt"


class Listing(NamedTuple):
    """Each of the `questions` has the headers and the sentences that answer it. A general one has `TEXT_COLUMN`."""

    title: str
    columns: dict[str, str]
    sentences: list[str]
    questions: dict[str, list[str]]


def load_listings(*files: Path) -> list[Listing]:
    listings = []
    for block in (block for file in files for block in file.read_text("utf-8").strip().split("\n\n")):
        title, cells, text, *asked = block.strip().splitlines()
        columns, sentences = dict(cell.split(": ", 1) for cell in cells.split(" | ")), text.split(" | ")
        parts = {str(n): sentence for n, sentence in enumerate(sentences, 1)} | {"*": TEXT_COLUMN}
        parts |= {header: header for header in columns}
        pairs = (line.rsplit(" > ", 1) for line in asked)
        questions = {question: [parts[a] for a in answers.split(" | ") if a != "-"] for question, answers in pairs}
        listings.append(Listing(title, columns, sentences, questions))
    return listings
