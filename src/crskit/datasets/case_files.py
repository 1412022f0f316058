"""The JSON Lines files of cases, of a system's predictions, and of a builder's own test requests."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from ..checkpoint.atomic import replacing
from ..checkpoint.saving import PathLike
from ..errors import DataError, InputError
from ..tables.table import having, read_table
from .archive import file_lines, json_lines

_MAX_ITEMS = 1000


class Prediction(TypedDict):
    """`items` are ids or titles, best first. `asked` is a question's column and options.

    `new_items` is the list for the `novel` protocol, where that is not just `items` without those already named.
    """

    items: list[str]
    new_items: NotRequired[list[str]]
    response: NotRequired[str | None]
    asked: NotRequired[Any]
    ranks: NotRequired[dict[str, int | None]]


def as_prediction(output: Any) -> Prediction:
    """From a list of items, a dict with `items`, or a pipeline's result. Only the first thousand items count."""
    given = output if isinstance(output, Mapping) else {"items": output}
    items = [entry["id"] for entry in given["recommendations"]] if "recommendations" in given else given.get("items")
    is_list = isinstance(items, Iterable) and not isinstance(items, str | bytes | Mapping)
    listed = list(items)[:_MAX_ITEMS] if is_list and items is not None else []
    response = given.get("response")
    if not is_list or any(isinstance(item, Mapping | list) for item in listed) or not isinstance(response or "", str):
        raise InputError(f'Expected "items" as a list of ids, and "response" as a text or nothing, not {output!r:.80}.')
    asked = given.get("asked") or (given.get("message") or {}).get("asked")
    new = as_prediction(given["new_items"])["items"] if given.get("new_items") else []
    return {"items": list(map(str, listed)), "new_items": new, "response": response, "asked": asked}


def load_predictions(file: PathLike) -> dict[str, Prediction]:
    """Lines of `id`, `items` and an optional `response`, by the case's id."""
    table = read_table(file, having(("id",), ("items",)), 'the fields "id" and "items"')
    names = ("id", "items", "new_items", "response")
    columns = {name: column for name in names if (column := table.find((name,))) is not None}
    predictions: dict[str, Prediction] = {}
    for number, cells in table.rows:
        if (case_id := str(cells[columns["id"]])) in predictions:
            raise table.error(number, f"the case {case_id!r} has been predicted before. Keep one line for it.")
        try:
            predictions[case_id] = as_prediction({name: cells[column] for name, column in columns.items()})
        except InputError as error:
            raise table.error(number, str(error)) from error
    return predictions


def check_destination(file: Path, overwrite: bool) -> None:
    if file.is_dir() or (file.exists() and not overwrite):
        raise DataError(f"{file} is already there. Choose another name, or pass --overwrite.")


def write_lines(file: Path, records: Iterable[Mapping[str, Any]]) -> None:
    with replacing(file) as partial, partial.open("w", encoding="utf-8") as stream:
        stream.writelines(f"{json.dumps(record)}\n" for record in records)


def load_requests(file: PathLike, shop: str | None = None) -> list[dict[str, Any]]:
    """JSON Lines, as `docs/evaluation.md` has them. Where they are for several catalogues, `shop` picks one."""
    requests = json_lines(file_lines(file), _request, 'expected "turns", and "accept" or "says", each a list')
    return _of_one_shop(list(requests), file, shop)


def _request(record: Mapping[str, Any]) -> dict[str, Any]:
    turns, kind = record["turns"], str(record.get("kind") or "request").strip().lower()
    is_sound = isinstance(turns, list) and turns and all(map(str.strip, turns))
    expected = record.get("accept") or record.get("says")
    if not is_sound or not (isinstance(expected, list) or kind in ("absent", "vague")):
        raise ValueError("a list is missing or empty")
    return {**record, "kind": kind}


def _of_one_shop(requests: list[dict[str, Any]], file: PathLike, shop: str | None) -> list[dict[str, Any]]:
    shops = {Path(str(request["catalog"])).stem for request in requests if "catalog" in request}
    if len(shops) < 2:
        return requests
    if shop not in shops:
        raise DataError(f"{file} has requests for {', '.join(sorted(shops))}. Choose one with --shop.")
    return [request for request in requests if Path(str(request.get("catalog"))).stem == shop]


def load_talks(file: PathLike, shop: str | None = None) -> list[dict[str, Any]]:
    """Whole conversations, as `benchmarks/talks/README.md` has them. `shop` picks among several catalogues."""
    talks = json_lines(file_lines(file), _talk, 'expected "turns", each with a "text" and its truth')
    return _of_one_shop(list(talks), file, shop)


def _talk(record: dict[str, Any]) -> dict[str, Any]:
    turns = record["turns"]
    if not turns or not all(turn["text"].strip() and isinstance(turn.get("accept", []), list) for turn in turns):
        raise ValueError("a turn is empty, or its `accept` is no list")
    return record
