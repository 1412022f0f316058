"""INSPIRED (Hayati et al. 2020), from its own tables or from UniCRS's copy."""

import csv
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any

from datasets import DatasetDict

from ..catalog.catalog import Catalog
from ..catalog.text import name_key
from ..checkpoint.saving import PathLike
from ..dialogue.messages import ASSISTANT, USER, Dialogue, Message
from ..errors import DataError
from ..tables.domain_words import film_catalog
from .archive import Release, json_lines
from .dialogues import to_dataset
from .download import Upstream, opened
from .mentions import plain_title, with_marks

_URL = "https://raw.githubusercontent.com/ShupeiLi/UniCRS/26469402746aeb06e7865b824a65818846c31161/data/inspired"
UNICRS_FILES = {
    "train": Upstream(
        f"{_URL}/train_data_dbpedia.jsonl", "f185878d61f4cf95036711612befbec2e587b42fcb7bf855fba3af08016e7743"
    ),
    "validation": Upstream(
        f"{_URL}/valid_data_dbpedia.jsonl", "8cde8cf7f55d4f2a71f1c7c8e4b921ca9caaee615999fd3728c7bea214b01839"
    ),
    "test": Upstream(
        f"{_URL}/test_data_dbpedia.jsonl", "d1ab79e33858224983de938f6401a18fab7bd99bb4580512fbe804459539f593"
    ),
}
_TABLES = {"train": "train.tsv", "validation": "dev.tsv", "test": "test.tsv"}
_ROLES = {"SEEKER": USER, "RECOMMENDER": ASSISTANT}

# A message's role, text and labelled titles.
Turn = tuple[str, str, list[str]]
# A dialogue's id, and its messages.
Labelled = tuple[str, list[Turn]]


def load_inspired(source: PathLike | None = None) -> DatasetDict:
    """INSPIRED's published `train`, `validation` and `test` splits, with its labelled films as `@<id>`.

    Args:
        source: A folder or zip with UniCRS's `*_data_dbpedia.jsonl`, or else the original `*.tsv`. It gives the
            splits that it has. With none, UniCRS's files are downloaded.
    """
    splits = _read(source)
    return DatasetDict(
        {name: to_dataset([as_dialogue(one, name_key) for one in some]) for name, some in splits.items()}
    )


def load_inspired_catalog(source: PathLike | None = None) -> Catalog:
    """Every film that is labelled in any split. Its id is its title and year in plain letters: `joker2019`.

    Args:
        source: As for `load_inspired`.
    """
    titles = {
        name_key(t): t for some in _read(source).values() for _, turns in some for *_, films in turns for t in films
    }
    return film_catalog(sorted(titles), [titles[item_id] for item_id in sorted(titles)])


def as_dialogue(labelled: Labelled, id_of: Callable[[str], str]) -> Dialogue:
    messages: list[Message] = [
        {"role": role, "content": content}
        for role, text, titles in labelled[1]
        if (content := with_marks(text, [(title, id_of(title)) for title in titles]))
    ]
    return {"id": labelled[0], "user_id": None, "messages": messages}


def _read(source: PathLike | None) -> dict[str, list[Labelled]]:
    splits = {}
    with opened(source, list(UNICRS_FILES.values()), "load_inspired(folder)", "inspired") as release:
        for split, file in UNICRS_FILES.items():
            if file.name in release:
                splits[split] = list(unicrs_lines(release.lines(file.name)))
            elif _TABLES[split] in release:
                splits[split] = list(_rows(release, _TABLES[split]))
    if not splits:
        raise DataError(f"{source} has neither INSPIRED's test.tsv nor UniCRS's {UNICRS_FILES['test'].name}.")
    return splits


def _titles(labels: Iterable[str]) -> list[str]:
    return [plain_title(title) for title in labels if name_key(title)]


def unicrs_lines(lines: Iterable[tuple[str, str]]) -> Iterator[Labelled]:
    """A dialogue to a line, as a list of turns."""
    dialogues = json_lines(lines, _unicrs_turns, 'expected a list of turns with "role", "text" and "movie"')
    return ((str(number), turns) for number, turns in enumerate(dialogues, start=1))


def _unicrs_turns(turns: Iterable[dict[str, Any]]) -> list[Turn]:
    return [(_ROLES[turn["role"]], turn["text"].strip(), _titles(turn["movie"])) for turn in turns]


def _row_turn(row: dict[str, str]) -> Turn:
    return _ROLES[row["speaker"]], row["text"].replace("QUOTATION_MARK", '"'), _titles(row["movies"].split(";"))


def _rows(release: Release, name: str) -> Iterator[Labelled]:
    rows = csv.DictReader((line for _, line in release.lines(name)), delimiter="\t", restval="")
    try:
        for dialogue, some in groupby(rows, lambda row: row["dialog_id"]):
            yield dialogue, list(map(_row_turn, some))
    except (KeyError, csv.Error) as error:
        raise DataError(f"{release.describe(name)}, line {rows.line_num}: not a row of INSPIRED ({error}).") from error
