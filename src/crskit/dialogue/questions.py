"""A question with options, and the two forms in which it comes back: as `asked`, or only as its sentence."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from ..catalog.catalog import Catalog, Fact
from ..catalog.constraints import Constraint, Range
from ..catalog.schema import YEAR
from ..catalog.text import join_names, name_key, numbers_in, singular, spoken_relation
from .messages import Asked

_ENDINGS = ("would you like", "did you have in mind", "suits you best")
_SENTENCE = re.compile(rf"(?:[A-Z][a-z ]+, w|W)hich ([^:?]{{1,80}}) (?:{'|'.join(_ENDINGS)}): ([^\n]+)\?$")


def can_be_an_option(value: str) -> bool:
    return not any(joint in value for joint in (", ", " or ", "\n"))


def _spoken(column: str) -> str:
    return "period" if column == YEAR else singular(spoken_relation(column))


@dataclass(frozen=True, slots=True)
class Question:
    """Each option is one value of the column, or one range of it."""

    column: str
    options: tuple[Constraint, ...]

    @property
    def labels(self) -> list[str]:
        return [o.facts[0].value if o.facts else o.ranges[0].describe(o.column, o.unit) for o in self.options]

    def record(self) -> Asked:
        return {"column": self.column, "options": self.labels}

    def sentence(self, variety: int, opening: str = "") -> str:
        which, ending = f"{opening}, which" if opening else "Which", _ENDINGS[variety % len(_ENDINGS)]
        return f"{which} {_spoken(self.column)} {ending}: {join_names(self.labels, 'or')}?"

    @classmethod
    def from_record(cls, asked: Asked, catalog: Catalog, facts: Mapping[str, Fact]) -> Self:
        """An option that has left the catalogue since keeps its place, and matches nothing."""
        column, unit = asked["column"], catalog.units.get(asked["column"], "")
        options = []
        for label in asked["options"]:
            if column in catalog.number_columns and (span := _range_of(label.replace(unit, "") if unit else label)):
                options.append(Constraint(column, ranges=(span,), unit=unit))
            else:
                fact = facts.get(name_key(label)) or Fact(column, label)
                options.append(Constraint(column, (fact,), is_strict=True))
        return cls(column, tuple(options))


def asked_in(text: str, columns: Sequence[str]) -> tuple[Asked, int] | None:
    """The question with which one of our replies ends, and where it starts."""
    match = _SENTENCE.search(text.rstrip())
    column = next((name for name in columns if _spoken(name) == match[1]), None) if match else None
    if not match or not column:
        return None
    return {"column": column, "options": match[2].replace(" or ", ", ").split(", ")}, match.start()


def _range_of(label: str) -> Range | None:
    """The reverse of `Range.describe`, for the ranges that are offered."""
    if not (ends := numbers_in(label)):
        return None
    if label.startswith(("under", "before")):
        return Range(high=ends[0], is_high_open=True)
    return Range(low=ends[0], is_low_open=True) if label.startswith(("over", "after")) else Range(ends[0], ends[-1])
