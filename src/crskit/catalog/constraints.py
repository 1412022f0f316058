"""Conditions on a column."""

import math
from dataclasses import dataclass, replace

import numpy as np

from .catalog import Fact
from .schema import YEAR
from .text import content_words, join_names, spoken_relation
from .units import amount, currency_of

# Two columns that a catalogue need not have. Conditions on them are tested on the items' words.
TITLE, AUDIENCE = "title", "audience"


@dataclass(frozen=True, slots=True)
class Range:
    """An open end is not part of the range."""

    low: float = -math.inf
    high: float = math.inf
    is_low_open: bool = False
    is_high_open: bool = False

    def holds(self, values: np.ndarray) -> np.ndarray:
        above = values > self.low if self.is_low_open else values >= self.low
        return above & (values < self.high if self.is_high_open else values <= self.high)

    def rounded(self) -> "Range":
        """Without the noise that a conversion leaves in the last digits."""
        return replace(self, low=float(f"{self.low:.9g}"), high=float(f"{self.high:.9g}"))

    def distance(self, values: np.ndarray) -> np.ndarray:
        return np.maximum(np.maximum(self.low - values, values - self.high), 0)

    def bounds(self) -> dict[str, float]:
        """By the names of the operators."""
        if self.low == self.high:
            return {"eq": self.low}
        ends = {"gt" if self.is_low_open else "gte": self.low, "lt" if self.is_high_open else "lte": self.high}
        return {name: end for name, end in ends.items() if math.isfinite(end)}

    def describe(self, column: str, unit: str = "") -> str:
        # A bound that was converted from another unit has more digits than anyone meant.
        near = {name: round(end, 2 if end < 1000 or currency_of(unit) else 0) for name, end in self.bounds().items()}
        ends = {
            name: f"{end:.0f}" if column == YEAR else amount(near[name] or end, unit)
            for name, end in self.bounds().items()
        }
        if len(ends) == 2:
            return " to ".join(ends.values())
        ((name, end),) = ends.items()
        words = {"gt": "over {}", "gte": "{} or more", "lt": "under {}", "lte": "{} or less"}
        if column == YEAR:
            words = {"gt": "after {}", "gte": "{} or later", "lt": "before {}", "lte": "{} or earlier"}
        return words.get(name, "{}").format(end)


@dataclass(frozen=True, slots=True)
class Constraint:
    """An item meets it by holding any of `facts`, by a number in any of `ranges`, or by being what one of `phrases`
    calls it. Of the column `AUDIENCE`, the one phrase is whom it is for, or else the range ends at their age.

    A person is one fact in all their roles, so a fact counts in any column unless `is_strict`.
    """

    column: str
    facts: tuple[Fact, ...] = ()
    ranges: tuple[Range, ...] = ()
    is_strict: bool = False
    unit: str = ""
    phrases: tuple[str, ...] = ()

    def __str__(self) -> str:
        if self.column == AUDIENCE and self.ranges:
            age = self.ranges[0].high
            return f"age {age:.0f}" if age == round(age) else f"{age * 12:.0f} months"
        ranges = (span.describe(self.column, self.unit) for span in self.ranges)
        named = (
            "" if self.unit or self.column in (YEAR, TITLE) or not self.ranges else f"{spoken_relation(self.column)} "
        )
        # "Wool" says "merino wool" too.
        words = {fact.value: set(content_words(fact.value)) for fact in self.facts}
        values = [value for value, own in words.items() if not any(other and other < own for other in words.values())]
        return named + join_names([*(values or self.phrases), *ranges], "or")
