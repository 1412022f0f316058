"""The ages that a catalogue says its items suit: "3+", "4-12 years", "0-18 months"."""

import re

import numpy as np

from ..catalog.catalog import Catalog
from ..catalog.schema import Role

_AMOUNT = re.compile(r"(\d+(?:\.\d+)?)\s*([a-z]?)")
_MIN_SHARE = 0.3


def stated_ages(catalog: Catalog) -> np.ndarray | None:
    """The youngest and the oldest for each item, NaN where it is blank. None if no column gives ages."""
    for name in catalog.having_role(Role.AUDIENCE):
        if name in catalog.number_columns:
            return np.stack([catalog.number_columns[name], catalog.number_columns[name] + np.inf])
        cells = [" ".join(values).lower() for values in catalog.facts.get(name, ())]
        spans = {cell: _span(cell) for cell in set(cells)}
        ages = np.array([spans[cell] for cell in cells]).T
        if cells and np.isfinite(ages[0]).mean() > _MIN_SHARE:
            return ages
    return None


def _span(cell: str) -> tuple[float, float]:
    """A number with no unit has that of the next."""
    ages, unit = [], ""
    for number, own in reversed(_AMOUNT.findall(cell)):
        unit = own if own in ("m", "y") else unit
        ages.append(float(number) / (12 if unit == "m" else 1))
    if not ages:
        return np.nan, np.nan
    return min(ages), max(ages) if ages[1:] and "+" not in cell else np.inf
