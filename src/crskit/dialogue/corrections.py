"""A bare number that corrects an earlier one: "about 20 litres", and then "sorry, I meant 60"."""

from dataclasses import replace

from ..catalog.constraints import Range
from ..catalog.schema import YEAR
from .labels import FAVOURS, Kind, Mark
from .state import State
from .update import Update, Wish

# A correction stays within this factor of what it corrects.
_PLAUSIBLE_WITHIN = 5


def with_numbers_corrected(update: Update, state: State) -> Update:
    """The reader is not told what the last number was of, and takes most for a price or a size."""
    earlier = [
        wish for wish in state.search.wishes if wish.stance in FAVOURS and wish.kind in (Kind.PRICE, Kind.NUMBER)
    ]
    if (
        not (update.bare_number and earlier)
        or not (old := earlier[-1].constraint)
        or len(old.ranges) != 1
        or old.column == YEAR
    ):
        return update
    span, typed, number = old.ranges[0], earlier[-1].typed, update.bare_number

    # Among other wishes, a number may well be a model's.
    is_alone = len(update.stated) == 1 and not (update.comparisons or update.references)

    def corrected(wish: Wish) -> Wish:
        is_a_number = wish.kind in (Kind.PRICE, Kind.NUMBER) or (is_alone and wish.text.replace(".", "").isdigit())
        is_settled = wish.facts or any(wish.column == other.column for other in earlier)
        if Mark.INSTEAD not in wish.marks or wish.stance not in FAVOURS or is_settled or not is_a_number:
            return wish
        if not number / _PLAUSIBLE_WITHIN < typed < number * _PLAUSIBLE_WITHIN:
            return wish
        factor = number / typed
        scaled = Range(span.low * factor, span.high * factor, span.is_low_open, span.is_high_open).rounded()
        return replace(earlier[-1], constraint=replace(old, ranges=(scaled,)), marks=wish.marks, typed=number)

    return replace(update, wishes=tuple(map(corrected, update.wishes)))
