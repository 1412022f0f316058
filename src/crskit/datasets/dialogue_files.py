"""A user's own dialogues, matched to their catalogue."""

import logging
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ..catalog.text import name_key
from ..dialogue.messages import ASSISTANT, USER, Dialogue, Message, parse_message
from ..errors import DataError, InputError
from ..index.linking import Linker, with_links_as
from ..tables.rating_files import USER_COLUMNS
from ..tables.rows import unpacked
from ..tables.table import FileOptions, Table, having, read_table
from ..understanding.interpreter import Interpreter
from ..understanding.reader import bundled_reader
from .archive import file_lines
from .dialogues import describe_unknown, unknown_targets
from .inspired import as_dialogue, unicrs_lines
from .mentions import id_of
from .processed import as_dialogues, is_processed, read_records

_MESSAGES_COLUMNS = ("messages", "conversation", "conversations", "dialogue", "turns")
_ROLES = dict.fromkeys(("user", "human", "seeker", "customer"), USER) | dict.fromkeys(
    ("assistant", "bot", "gpt", "recommender", "agent"), ASSISTANT
)

logger = logging.getLogger(__name__)


def load_dialogues(source: Any, linker: Linker, *, encoding: str | None = None) -> list[Dialogue]:
    """Chats with a `messages` list in each row, or the processed files of iEvaLM or UniCRS.

    Titles are replaced by `@<id>`. Where the source labels its mentions, the labels are kept and nothing is linked.

    Args:
        source: A path, a DataFrame, a `datasets.Dataset` or a list of dicts.
        linker: Finds the titles: a tokenizer's `linker`.
        encoding: The file's encoding. By default it is worked out.
    """
    names = linker.names
    if isinstance(source, str | Path) and ".jsonl" in (path := Path(source)).suffixes and _holds_lists(path):
        lines = unicrs_lines(file_lines(path))
        return _checked(str(path), [as_dialogue(labelled, partial(id_of, names)) for labelled in lines], linker)
    table = read_table(
        source,
        lambda keys: having(_MESSAGES_COLUMNS)(keys) or is_processed(keys),
        'a "messages" field, holding a list of {"role": ..., "content": ...}',
        FileOptions(encoding=encoding),
    )
    is_chats = table.find(_MESSAGES_COLUMNS) is not None
    dialogues = _chats(table, linker) if is_chats else as_dialogues(read_records(table), names)
    return _checked(table.source, dialogues, linker)


def _holds_lists(path: Path) -> bool:
    if not path.is_file() or path.suffix == ".zip":
        return False
    start = unpacked(path, 4096)
    return start.startswith(b"[{") and b'"movie"' in start


def _checked(source: str, dialogues: list[Dialogue], linker: Linker) -> list[Dialogue]:
    if not (mentions := sum(_marks(dialogue, linker) for dialogue in dialogues)):
        raise DataError(f"{source} names no title of the catalogue. Check that the two belong together.")
    if unknown := unknown_targets(linker, dialogues):
        logger.warning("%s: %s", source, describe_unknown(unknown))
    logger.info("%s: read %d dialogues, with %d mentions of items.", source, len(dialogues), mentions)
    return dialogues


def _chats(table: Table, linker: Linker) -> list[Dialogue]:
    own_id = table.find(("id", "dialogueid", "conversationid"))
    column, user = table.find(_MESSAGES_COLUMNS) or 0, table.find(USER_COLUMNS)
    dialogues: list[Dialogue] = []
    skipped = 0
    for number, cells in table.rows:
        if not isinstance(cells[column], list):
            raise table.error(
                number, '"messages" must be a list of {"role": ..., "content": ...}. Save the chats as JSON Lines.'
            )
        messages = [message for raw in cells[column] if (message := _message(table, number, raw))]
        skipped += len(cells[column]) - len(messages)
        if messages:
            name = str(number) if own_id is None else str(cells[own_id] or number)
            user_id = None if user is None else str(cells[user]) or None
            dialogues.append({"id": name, "user_id": user_id, "messages": messages})
    if skipped:
        logger.warning("%s: skipped %d empty, system or tool messages.", table.source, skipped)
    # If most chats have marks, the file is labelled, and a chat without any names nothing.
    unmarked = [dialogue for dialogue in dialogues if not _marks(dialogue, linker)]
    if 2 * len(unmarked) >= len(dialogues):
        _mark_titles([message for dialogue in unmarked for message in dialogue["messages"]], linker)
    return dialogues


def _marks(dialogue: Dialogue, linker: Linker) -> int:
    texts = (message["content"] for message in dialogue["messages"] if "@" in message["content"])
    return sum(text[link.start] == "@" for text in texts for link in linker.exact_links(text))


def _mark_titles(messages: Sequence[Message], linker: Linker) -> None:
    updates = Interpreter(linker, bundled_reader()).read_texts([message["content"] for message in messages])
    for message, update in zip(messages, updates, strict=True):
        links = [link for link in update.links if link.item is not None]
        marks = (f"@{linker.names.catalog.ids[item]}" for item in update.items)
        message["content"] = with_links_as(update.text, links, marks)


def _message(table: Table, row: int, raw: Any) -> Message | None:
    fields = {name_key(str(key)): value for key, value in raw.items()} if isinstance(raw, Mapping) else {}
    role = next((str(fields[key]).lower() for key in ("role", "from", "speaker") if key in fields), None)
    content = next((fields[key] for key in ("content", "text", "value") if key in fields), None)
    if role in ("system", "developer", "tool") or (role in _ROLES and content == ""):
        return None
    try:
        message = parse_message({"role": _ROLES.get(role, role), "content": content} if role else None, "a message")
    except InputError as error:
        raise table.error(row, str(error)) from error
    if isinstance(targets := fields.get("targets"), list):
        message["targets"] = list(map(str, targets))
    return message
