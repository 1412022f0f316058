"""What a model has written of a work. It steers the ranking, and is never stated as a fact."""

from typing import TypedDict


class Hint(TypedDict):
    """`corpus/films/README.md` describes each field. `tags` are its moods and then its themes, joined by bars.

    The `traits` come from a closed list, so that one which is left out is taken to be untrue.
    """

    youngest: int
    series: str
    is_sequel: bool
    is_well_known: bool
    people: list[str]
    tags: str
    story: str
    traits: str


def phrases_of(hint: Hint) -> list[str]:
    return [phrase for cell in (hint["tags"], hint["story"], hint["traits"]) for phrase in cell.split("|") if phrase]
