"""What columns commonly mean, and the words that people have for each meaning."""

import re
from dataclasses import dataclass
from functools import lru_cache

from .catalog import Catalog
from .schema import Role
from .text import spoken_relation


@dataclass(frozen=True)
class Meaning:
    """Args:
    names: A pattern found in the names of such columns.
    words: A pattern for the words that speak of it.
    more, less: The adjectives for much of it and for little.
    unit: One of its units, for a column that states none.
    role: Where such columns have a role, that alone tells them, and `names` is empty.
    """

    names: str
    words: str = ""
    more: str = ""
    less: str = ""
    unit: str = ""
    role: Role | None = None

    def fits(self, column: str, role: Role | None = None) -> bool:
        return role == self.role if self.role else bool(re.search(rf"\b(?:{self.names})", spoken_relation(column)))


DIRECTOR, CAST = Meaning("direct|filmmaker", "directed"), Meaning(r"star(?!s)|cast|actor|actress")
ROLES = (DIRECTOR, Meaning("writ|author|screenplay", r"wrote|written(?! in| before| after)|script|screenplay"), CAST)
RATING = Meaning("", r"rat(?:ed|ing)|stars|star|scor\w+|points|reviewed|critics?", role=Role.RATING)
POPULARITY = Meaning(
    "",
    r"ratings|reviews|votes|people|readers|times|(?<=most )(?:rated|reviewed|read)",
    "popular, famous, well known, best selling, widely read",
    "obscure, little known, lesser known",
    role=Role.POPULARITY,
)
MEANINGS = (
    *ROLES,
    Meaning(
        "",
        r"how much(?= is| are| for|\W*$)|pric(?:e[sd]?|ing)|costs?|costing|budget|spend\w*|pay\w*|afford|money",
        "expensive, pricey, dear, costly, premium, high end, fancy, steep",
        "cheap, affordable, inexpensive, low cost, bargain",
        role=Role.PRICE,
    ),
    POPULARITY,
    RATING,
    Meaning("weight|mass", r"weigh\w*|mass", "heavy, hefty", "light, lightweight, ultralight", "kg"),
    Meaning("size|capacity|volume|area", "sized?|capacity|holds?", "big, large", "small, tiny", "l"),
    Meaning("pages|duration|runtime|minutes", "pages?|runtime", "long", "short", "h"),
    Meaning("length", "length", "long, big, large", "short, small, compact", "m"),
    Meaning("width", "width|across", "wide", "narrow", "m"),
    Meaning("height", "height", "tall", "", "m"),
    Meaning("trunk|boot|cargo|luggage", "trunk|boot|cargo|luggage", "roomy, spacious", "", "l"),
    Meaning("screen|display", "screen|display", unit="inch"),
    Meaning("ram$|memory", "ram|memory", unit="gb"),
    Meaning("storage|ssd|disk|drive", "storage|ssd|disk|drive|space", unit="gb"),
    Meaning("battery", r"battery|lasts?|lasting|charge", unit="h"),
    Meaning("battery", unit="mah"),
    Meaning("seat|passenger", r"seat\w*|passengers?|people|persons?|fits?|room for"),
    Meaning(r"(?:horse)?power|hp$|watt", r"power|b?hp|horse\w*", "powerful, strong", "weak", "hp"),
    Meaning("speed", "speed", "fast, quick", "slow", "mph"),
    Meaning("0 (?:to )?(?:100|6[02])|accel", r"accel\w+|0\W+(?:to )?(?:100|6[02])", "slow", "fast, quick", "s"),
    Meaning(
        "econom|consumption|mpg|mileage",
        r"fuel|econom(?:y|ies)|mileage|consumption|on gas",
        "economical, efficient, frugal, fuel efficient",
        "thirsty",
    ),
    Meaning("abv|alcohol", r"abv|alcohol\w*", "strong, boozy", "weak", "%"),
    Meaning("colou?r", "colou?rs?|shades?"),
    Meaning("material|fabric$", "made (?:out )?(?:of|from)|materials?|fabric"),
    Meaning("", "brands?|who makes", role=Role.MAKER),
    Meaning("country|origin$|region", r"country|where\b.*\b(?:from|made)"),
    Meaning("pattern|print", "patterns?|prints?"),
    Meaning("language", r"written in"),
)


def meanings_of(column: str, catalog: Catalog) -> tuple[Meaning, ...]:
    return _fitting(column, catalog.role(column))


@lru_cache(maxsize=4096)
def _fitting(column: str, role: Role) -> tuple[Meaning, ...]:
    return tuple(meaning for meaning in MEANINGS if meaning.fits(column, role))
