"""Whole conversations, in which every turn has its truth. `docs/evaluation.md` gives the rules."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ..catalog.catalog import Catalog
from ..catalog.text import numbers_in
from ..checkpoint.reports import Report
from ..dialogue.options import Options
from ..dialogue.result import Result
from ..turn import Recommender
from .conversations import TOP, play_scripts
from .reading import share
from .search_boxes import HybridSearch, PlainSearch

Talk = Mapping[str, Any]
# A turn as it was played: a line of the transcript.
Played = dict[str, Any]
_ROUNDING = 0.051


def play_talks(
    recommender: Recommender, talks: Sequence[Talk], candidates: Sequence[str] | None = None
) -> list[Played]:
    scripts = [[turn["text"] for turn in talk["turns"]] for talk in talks]
    played = []
    for number, results in enumerate(play_scripts(recommender, scripts, Options(candidates=candidates))):
        played += [{"talk": number} | turn for turn in _judged(talks[number], results, recommender.catalog)]
    return played


def _judged(talk: Talk, results: Sequence[Result], catalog: Catalog) -> Iterator[Played]:
    offered: list[str] = []
    for number, (turn, result) in enumerate(zip(talk["turns"], results, strict=True)):
        listed, items = _ids(result), result["message"].get("items") or [] if result["message"] else []
        played = {
            "catalog": talk.get("catalog"),
            "turn": number,
            "kind": turn.get("kind", "turn"),
            "text": turn["text"],
        }
        played |= {"reply": result["response"], "unmet": bool(result["unmet"]), "state": result["state"]}
        if "accept" not in turn:
            before = results[number - 1] if number else None
            yield played | {"passed": _is_right(turn, result, before, offered, catalog)}
        elif accepted := _accepted(turn, offered, catalog):
            passed, part = _of_a_list(turn, listed if items else [], accepted, offered)
            yield played | {"passed": passed, "share": part}
        else:
            yield played | {"passed": bool(result["unmet"]), "share": float(bool(result["unmet"]))}
        offered += items[:1]


def _ids(result: Result) -> list[str]:
    return [entry["id"] for entry in result["recommendations"]]


def _accepted(turn: Mapping[str, Any], offered: Sequence[str], catalog: Catalog) -> set[str]:
    accepted = set(map(str, turn["accept"])).difference(offered if turn.get("fresh") else ())
    if turn.get("cheaper") and offered and catalog.price_column:
        prices = catalog.number_columns[catalog.price_column]
        if (limit := prices[catalog.index[offered[-1]]]) > 0:
            known = accepted & catalog.index.keys()
            return {item_id for item_id in known if 0 < prices[catalog.index[item_id]] < limit}
    return accepted


def _of_a_list(
    turn: Mapping[str, Any], listed: Sequence[str], accepted: set[str], offered: Sequence[str]
) -> tuple[bool, float]:
    """Whether it passes, and the share of its top that fits. What was offered before need not come again."""
    passed = not accepted.isdisjoint(listed[: turn.get("within", 1)])
    places = max(1, min(TOP, len(accepted.difference(offered))))
    return passed, float(passed) if "within" in turn else min(1, len(accepted.intersection(listed[:TOP])) / places)


def _is_right(
    turn: Mapping[str, Any], result: Result, before: Result | None, offered: Sequence[str], catalog: Catalog
) -> bool:
    reply = result["response"] or ""
    if turn.get("kind") == "absent":
        return bool(result["unmet"])
    if turn.get("same_list") and before and _ids(result)[:TOP] != _ids(before)[:TOP]:
        return False
    if turn.get("kind") == "policy":
        names_an_item = any(entry["title"] in reply for entry in result["recommendations"] if entry["title"][4:])
        names_a_figure = not {*numbers_in(reply)} <= {*numbers_in(turn["text"])}
        return result["action"] in ("answer", "chat") and not names_an_item and not names_a_figure
    if result["action"] not in turn.get("action", [result["action"]]) or "didn't follow" in reply:
        return False
    if "says_field" in turn and offered:
        item, column = catalog.index[offered[-1]], catalog.column_named(turn["says_field"])
        value, reply = catalog.fields(item).get(column or ""), reply.replace(catalog.titles[item], "")
        if isinstance(value, bool):
            return reply.startswith("Yes" if value else "No")
        if isinstance(value, int | float):
            return any(abs(number - value) <= _ROUNDING for number in numbers_in(reply))
        return not value or str(value[0] if isinstance(value, list) else value).lower() in reply.lower()
    return all(any(form.lower() in reply.lower() for form in forms) for forms in turn.get("says", ()))


def play_search(scores: Callable[[str], np.ndarray], catalog: Catalog, talks: Sequence[Talk]) -> Iterator[Played]:
    """The turns that call for a list. The search is given all such messages since the last change of product."""
    for number, talk in enumerate(talks):
        said: list[str] = []
        offered: list[str] = []
        for place, turn in ((place, turn) for place, turn in enumerate(talk["turns"]) if "accept" in turn):
            said = [*([] if turn.get("kind") == "switch" else said), turn["text"]]
            best = (catalog.ids[item] for item in np.argsort(-scores(". ".join(said)))[: TOP + len(offered)])
            listed = [item_id for item_id in best if not (turn.get("fresh") and item_id in offered)]
            part = _of_a_list(turn, listed, _accepted(turn, offered, catalog), offered)[1]
            yield {"catalog": talk.get("catalog"), "talk": number, "turn": place, "share": part}
            offered += listed[:1]


def talk_figures(played: Sequence[Played]) -> dict[str, float]:
    """Those that these turns can give."""
    lists = [turn for turn in played if "share" in turn]
    openings, judged = [turn for turn in lists if not turn["turn"]], [turn for turn in played if "passed" in turn]
    talks = {(turn["catalog"], turn["talk"]) for turn in judged}
    failed = {(turn["catalog"], turn["talk"]) for turn in judged if not turn["passed"]}
    figures = {
        "turns": [turn["passed"] for turn in judged],
        "lists": [turn["share"] for turn in lists],
        "clean": [talk not in failed for talk in talks],
        "openings": [turn["share"] for turn in openings],
        "denials": [turn["unmet"] for turn in openings if "unmet" in turn],
        "absences": [turn["passed"] for turn in judged if turn["kind"] == "absent"],
    }
    return {name: float(np.mean(values)) for name, values in figures.items() if values}


def play_searches(catalog: Catalog, talks: Sequence[Talk]) -> dict[str, list[Played]]:
    plain = PlainSearch(catalog)
    searches = {"A plain search": plain.scores, "A hybrid search": HybridSearch(plain).scores}
    return {name: list(play_search(scores, catalog, talks)) for name, scores in searches.items()}


def talk_report(played: Sequence[Played], searches: Mapping[str, Sequence[Played]]) -> Report:
    kinds = sorted({turn["kind"] for turn in played})
    return {
        "Whole conversations": {name: talk_figures(turns) for name, turns in {"crskit": played, **searches}.items()},
        "Turns that pass": {kind: share([turn["passed"] for turn in played if turn["kind"] == kind]) for kind in kinds},
    }
