"""Labelled messages for the reader, and the corpus of model-written ones."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..checkpoint.saving import PathLike
from ..dialogue.labels import INTENTS, KINDS, Intent, Kind, Mark, Stance
from ..errors import DataError
from ..understanding.reader import Prompt, sought_after
from .archive import file_lines, json_lines

_MARKED_SPAN = re.compile(r"\[([^\[\]|]+)\|(\w+) ([\w ]+)\]")


@dataclass(frozen=True, slots=True)
class LabelledSpan:
    """`kinds` and `stances` hold every label that may be right. None among `kinds` means that it may be no span.

    `marks` is None where they were not labelled.
    """

    text: str
    kinds: tuple[Kind | None, ...]
    stances: tuple[Stance, ...]
    marks: tuple[Mark, ...] | None = None


@dataclass(frozen=True, slots=True)
class LabelledText:
    """`parts` join into the text. `unmarked` holds the kinds of span that may hide in its plain parts."""

    parts: tuple[str | LabelledSpan, ...]
    intents: tuple[Intent, ...] = INTENTS
    unmarked: tuple[Kind, ...] = KINDS
    sought: str = ""
    asked: str = ""

    @property
    def prompt(self) -> Prompt:
        return Prompt(self.text, self.sought, self.asked)

    @property
    def text(self) -> str:
        return "".join(part if isinstance(part, str) else part.text for part in self.parts)

    def spans(self) -> list[tuple[int, int, LabelledSpan]]:
        found, start = [], 0
        for part in self.parts:
            end = start + len(part if isinstance(part, str) else part.text)
            found += [] if isinstance(part, str) else [(start, end, part)]
            start = end
        return found


def parse_line(line: str) -> LabelledText:
    """One line in the format of `corpus/README.md`. Raises `ValueError` for any other."""
    intent, _, marked = line.partition(" | ")
    fields = _MARKED_SPAN.split(marked)
    parts: list[str | LabelledSpan] = [fields[0]]
    for text, kind, labels, after in zip(*[iter(fields[1:])] * 4, strict=True):
        stance, *marks = labels.split()
        parts += [LabelledSpan(text, (Kind(kind),), (Stance(stance),), tuple(map(Mark, marks))), after]
    if not marked.strip() or any("[" in part or "]" in part for part in fields[::4]):
        raise ValueError("expected `intent | text`, with spans as `[words|kind stance]`")
    return LabelledText(tuple(filter(None, parts)), (Intent(intent),), ())


def load_corpus(folder: PathLike) -> dict[str, list[LabelledText]]:
    """Each batch's lines, by the name of its file. They stand alone, and so have no context."""
    return {name: [replace(line, sought="") for line in lines] for name, lines in load_conversations(folder).items()}


def load_conversations(folder: PathLike) -> dict[str, list[LabelledText]]:
    """Each batch's lines, with the context that the lines before them give."""
    batches = {file.stem: list(_lines_of(file)) for file in sorted(Path(folder).glob("*.txt"))}
    if not batches:
        raise DataError(f"{folder} has no .txt file of labelled messages.")
    return batches


def _lines_of(file: Path) -> Iterator[LabelledText]:
    sought = asked = ""
    for number, text in enumerate(file.read_text(encoding="utf-8-sig").split("\n"), start=1):
        if not text.strip():
            sought = asked = ""
        elif text.startswith("? "):
            asked = text.removeprefix("? ")
        elif not text.startswith("#"):
            try:
                line = parse_line(text)
            except ValueError as error:
                raise DataError(f"{file}, line {number}: {error}.") from error
            yield replace(line, sought=sought, asked=asked)
            spans = ((span.text, span.kinds[0], span.stances[0]) for _, _, span in line.spans())
            sought, asked = sought_after(sought, line.intents[0], spans), ""


def load_labelled_messages(file: PathLike) -> list[LabelledText]:
    """JSON Lines of `text`, `intent` and `spans`, each span with its `start`, `end`, `kind` and `stance`."""
    return list(json_lines(file_lines(file), _labelled_message, "not a labelled message"))


def _labelled_message(record: Mapping[str, Any]) -> LabelledText:
    text, parts, end = record["text"], [], 0
    for span in sorted(record["spans"], key=lambda span: span["start"]):
        labelled = LabelledSpan(text[span["start"] : span["end"]], (Kind(span["kind"]),), (Stance(span["stance"]),))
        parts += [text[end : span["start"]], labelled]
        end = span["end"]
    return LabelledText((*parts, text[end:]), (Intent(record["intent"]),), ())
