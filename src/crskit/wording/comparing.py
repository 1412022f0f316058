"""Replies that compare items."""

from typing import Any

from ..catalog.schema import ON_SALE, TEXT_COLUMN, YEAR, Role
from ..catalog.text import join_names, spoken_relation
from ..dialogue.action import Action
from ..dialogue.update import Comparison
from .answers import MAX_ITEMS, Answers
from .guesses import impression

_MAX_COLUMNS = 3
# Any two products differ wholly in their makers and colours. How many are in stock is the shop's business.
_WEIGHTS = {
    Role.KIND: 0.15,
    Role.MAKER: 0.1,
    Role.OPTION: 0.08,
    Role.POPULARITY: 0.1,
    Role.STOCK: 0,
    Role.FORMER_PRICE: 0,
}


def compare(action: Action, answers: Answers) -> str:
    """By the columns that were asked about, or else by those in which the items differ."""
    catalog = answers.catalog
    rows = {item: answers.choice.fields(item) for item in action.items[:MAX_ITEMS]}
    asked = [*action.columns, *(test.column for test in action.tests if not action.comparison)]
    if asked == [TEXT_COLUMN] and any(TEXT_COLUMN in row for row in rows.values()):
        return answers.answer(action)
    columns = [name for name in dict.fromkeys(asked) if name != TEXT_COLUMN and any(name in r for r in rows.values())]
    if columns:
        winner = _winner(action.comparison, rows, answers) if action.comparison else ""
        said = (answers.stating(i, row, columns) or f"I don't know for {answers.labels[i]}." for i, row in rows.items())
        return " ".join(filter(None, [winner, *said]))
    if (
        any(inquiry.question for inquiry in action.inquiries)
        and not action.tests
        and any(TEXT_COLUMN in r for r in rows.values())
    ):
        return answers.answer(action)
    impressions = [impression(item, answers.labels[item], answers.matcher.hints) for item in rows]
    if all(impressions) and not catalog.facts:
        return " ".join(impressions)
    labels = join_names([answers.labels[item] for item in rows])
    names = dict.fromkeys(filter(None, [catalog.price_column, *catalog.number_columns, *catalog.facts]))
    differences = {name: _difference([row.get(name) for row in rows.values()]) for name in names}
    differences = {name: size * _WEIGHTS.get(catalog.role(name), 1) for name, size in differences.items()}
    differences[ON_SALE] = 0
    # The price always matters. Of the rest, what differs most comes first.
    told = sorted(filter(differences.get, names), key=lambda name: (name != catalog.price_column, -differences[name]))
    stated = " ".join(answers.stating(item, row, told[:_MAX_COLUMNS]) for item, row in rows.items())
    opening = "The listings don't settle that. " if action.inquiries or asked or action.comparison else ""
    return opening + stated if told else f"I know of no difference between {labels}."


def _difference(values: list[Any]) -> float:
    """From 0, where they are the same or one is unknown, to 1."""
    if any(value is None for value in values):
        return 0
    if isinstance(values[0], list):
        return 1 - len(set(values[0]).intersection(*values)) / len(set().union(*values))
    return float((max(values) - min(values)) / (max(map(abs, values)) or 1))


def _winner(comparison: Comparison, rows: dict[int, dict[str, Any]], answers: Answers) -> str:
    if not all(comparison.column in row for row in rows.values()):
        return ""
    values, name = {item: comparison.sign * row[comparison.column] for item, row in rows.items()}, comparison.column
    best = [answers.labels[item] for item, value in values.items() if value == max(values.values())]
    if len(best) == len(rows):
        return f"They are the same in {spoken_relation(name)}."
    stem = "high" if comparison.sign > 0 else "low"
    ending = "est" if len(rows) > 2 else "er"
    if name == YEAR:
        return (
            f"{join_names(best)} {'are' if best[1:] else 'is'} the {'new' if comparison.sign > 0 else 'old'}{ending}."
        )
    return f"{join_names(best)} {'have' if best[1:] else 'has'} the {stem}{ending} {spoken_relation(name)}."
