"""The processed files of iEvaLM and UniCRS: a record for each scored turn, with its `context`, `resp` and `rec`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..catalog.titles import bare_title
from ..dialogue.messages import ASSISTANT, USER, Dialogue, Message
from ..errors import DataError
from ..index.names import NameIndex
from ..tables.table import Table, having
from .archive import Release
from .mentions import dbpedia_name, find_item, id_of, with_marks

is_processed = having(("context",), ("resp",), ("rec",))
_ENTITY_IDS = "entity2id.json"


@dataclass(frozen=True)
class Record:
    """`turns` are the context and the reply. `entities` are the names in the context, and `targets` the reply's."""

    dialogue: str
    turns: list[str]
    entities: list[str]
    targets: list[str]


def read_records(table: Table) -> list[Record]:
    columns = [table.find((name,)) for name in ("dialogid", "context", "resp", "entity", "rec")]
    records = []
    for number, cells in table.rows:
        fields: list[Any] = ["" if column is None else cells[column] for column in columns]
        dialogue, context, reply, entities, targets = fields
        lists = context, entities or [], targets
        if not all(isinstance(some, list) and all(isinstance(text, str) for text in [*some, reply]) for some in lists):
            raise table.error(number, '"context", "entity" and "rec" must be lists, and "resp" a text.')
        records.append(Record(str(dialogue), [*context, reply], entities or [], targets))
    if not all(target.isdecimal() for record in records for target in record.targets):
        return records
    name = _entity_names(table.source)
    return [Record(r.dialogue, r.turns, list(map(name, r.entities)), list(map(name, r.targets))) for r in records]


def _entity_names(source: str) -> Callable[[str], str]:
    """UniCRS numbers its entities, which are DBpedia's addresses."""
    folder = Release(Path(source).parent)
    if _ENTITY_IDS not in folder:
        raise DataError(f"{source} gives its items as numbers. Put the {_ENTITY_IDS} that they come from beside it.")
    addresses = {str(number): entity for entity, number in folder.json(_ENTITY_IDS).items()}
    return lambda number: dbpedia_name(addresses.get(number, number))


def as_dialogues(records: Sequence[Record], names: NameIndex) -> list[Dialogue]:
    """Records that continue each other are one dialogue, in which only their own turns are scored."""
    runs: list[list[Record]] = []
    for record in records:
        last = runs[-1][-1] if runs else None
        if last and last.dialogue == record.dialogue and _continues(record.turns, last.turns):
            runs[-1].append(record)
        else:
            runs.append([record])
    ids = {title: find_item(names, title) for record in records for title in record.entities}
    known = {title: names.catalog.ids[item] for title, item in ids.items() if item is not None}
    return [_dialogue(run, known, number, names) for number, run in enumerate(runs)]


def _continues(turns: Sequence[str], earlier: Sequence[str]) -> bool:
    return len(turns) > len(earlier) and (len(turns) - len(earlier)) % 2 == 0 and turns[: len(earlier)] == earlier


def _dialogue(run: Sequence[Record], known: Mapping[str, str], number: int, names: NameIndex) -> Dialogue:
    turns, scored = run[-1].turns, {len(record.turns) - 1: record.targets for record in run}
    # With its year, a name is surer: the files list "American Pie" beside "American Pie (1999)".
    named = {known[title]: title for title in sorted(set(run[-1].entities) & known.keys(), key=lambda t: (len(t), t))}
    messages: list[Message] = []
    for place, text in enumerate(turns):
        targets = [(title, id_of(names, title)) for title in scored.get(place, ())]
        text = with_marks(text, targets)
        others = ((title, item_id) for item_id, title in named.items() if bare_title(title).lower() in text.lower())
        # The reply is the assistant's, and an empty turn only keeps the speakers in step.
        if content := with_marks(text, others, keeps_unfound=False):
            role = USER if (len(turns) - place) % 2 == 0 else ASSISTANT
            messages.append({"role": role, "content": content, "targets": [item_id for _, item_id in targets]})
    return {"id": run[0].dialogue or str(number), "user_id": None, "messages": messages}
