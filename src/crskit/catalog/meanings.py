"""What columns commonly mean, and the words that people have for each meaning."""

import re
from dataclasses import dataclass
from functools import lru_cache

from .catalog import Catalog
from .schema import TEXT_COLUMN, YEAR, Role
from .text import spoken_relation


@dataclass(frozen=True)
class Meaning:
    """Args:
    names: A pattern found in the names of such columns.
    asks: Some ways to ask for it. A catalogue with no such column is then known not to have the answer.
    words: A pattern for the words that speak of it.
    more, less: The adjectives for much of it and for little.
    unit: One of its units, for a column that states none.
    role: Where such columns have a role, that alone tells them, and `names` is empty.
    """

    names: str
    asks: str
    words: str = ""
    more: str = ""
    less: str = ""
    unit: str = ""
    role: Role | None = None

    def fits(self, column: str, role: Role | None = None) -> bool:
        return role == self.role if self.role else bool(re.search(rf"\b(?:{self.names})", spoken_relation(column)))


ROLES = (
    Meaning("direct|filmmaker", "who directed, director, who made, who is behind, whose film, at the helm", "directed"),
    Meaning(
        "writ|author|screenplay",
        "who wrote, author, writer, who is it by, whose book, who did the script, who came up with the story",
        r"wrote|written(?! in| before| after)|script|screenplay",
    ),
    Meaning(
        r"star(?!s)|cast|actor|actress",
        "who is in it, cast, who stars, actors, who plays the lead, any famous faces, big names",
    ),
)
RATING = Meaning(
    "",
    "rating, is it any good, score, how well rated, do people like it, well received, are the reviews good",
    r"rat(?:ed|ing)|stars|star|scor\w+|points|reviewed|critics?",
    role=Role.RATING,
)
POPULARITY = Meaning(
    "",
    "how many ratings, how many reviews, how popular, is it well known, have many people tried it",
    r"ratings|reviews|votes|people|readers|times|(?<=most )(?:rated|reviewed|read)",
    "popular, famous, well known, best selling, widely read",
    "obscure, little known, lesser known",
    role=Role.POPULARITY,
)
MEANINGS = (
    *ROLES,
    Meaning(
        "",
        "how much, price, cost, how expensive, budget, go for, set me back, the damage, break the bank, wallet",
        r"how much(?= is| are| for|\W*$)|pric(?:e[sd]?|ing)|costs?|costing|budget|spend\w*|pay\w*|afford|money",
        "expensive, pricey, dear, costly, premium, high end, fancy, steep",
        "cheap, affordable, inexpensive, low cost, bargain",
        role=Role.PRICE,
    ),
    POPULARITY,
    RATING,
    Meaning("", "what genre, what kind, what sort, category", role=Role.KIND),
    Meaning(
        YEAR,
        "what year, when did it come out, when was it released, when published, how old, decade, era, when, "
        "how recent, came out first",
    ),
    Meaning(
        TEXT_COLUMN,
        "what is it about, plot, story, summary, tell me more, describe, details, about, what happens, "
        "premise, gist, sum it up, features, what is it like",
    ),
    Meaning(
        "weight|mass", "how heavy, weight", r"weigh\w*|mass", "heavy, hefty", "light, lightweight, ultralight", "kg"
    ),
    Meaning(
        "size|capacity|volume|area",
        "what sizes, how big, will it fit me",
        "sized?|capacity|holds?",
        "big, large",
        "small, tiny",
        "l",
    ),
    Meaning(
        "pages|duration|runtime|minutes",
        "running time, how many pages, how long is it",
        "pages?|runtime",
        "long",
        "short",
        "h",
    ),
    Meaning(
        "length",
        "how long, length, will it fit in the space, dimensions",
        "length",
        "long, big, large",
        "short, small, compact",
        "m",
    ),
    Meaning("width", "how wide", "width|across", "wide", "narrow", "m"),
    Meaning("height", "how tall", "height", "tall", "", "m"),
    Meaning(
        "trunk|boot|cargo|luggage",
        "how big is the boot, will my luggage fit, room in the back",
        "trunk|boot|cargo|luggage",
        "roomy, spacious",
        "",
        "l",
    ),
    Meaning("screen|display", "how big is the screen", "screen|display", unit="inch"),
    Meaning("ram$|memory", "how much memory", "ram|memory", unit="gb"),
    Meaning("storage|ssd|disk|drive", "how much storage", "storage|ssd|disk|drive|space", unit="gb"),
    Meaning("battery", "battery life", r"battery|lasts?|lasting|charge", unit="h"),
    Meaning("battery", "battery capacity", unit="mah"),
    Meaning(
        "seat|passenger",
        "how many seats, how many people fit, room for the family",
        r"seat\w*|passengers?|people|persons?|fits?|room for",
    ),
    Meaning(
        r"(?:horse)?power|hp$|watt",
        "how powerful, how much power, grunt",
        r"power|b?hp|horse\w*",
        "powerful, strong",
        "weak",
        "hp",
    ),
    Meaning("speed", "top speed", "speed", "fast, quick", "slow", "mph"),
    Meaning(
        "0 (?:to )?(?:100|6[02])|accel",
        "how fast, how quick, acceleration, off the line",
        r"accel\w+|0\W+(?:to )?(?:100|6[02])",
        "slow",
        "fast, quick",
        "s",
    ),
    Meaning(
        "econom|consumption|mpg|mileage",
        "fuel economy, mileage, how much fuel does it use, cheap to run",
        r"fuel|econom(?:y|ies)|mileage|consumption|on gas",
        "economical, efficient, frugal, fuel efficient",
        "thirsty",
    ),
    Meaning("abv|alcohol", "how strong, alcohol", r"abv|alcohol\w*", "strong, boozy", "weak", "%"),
    Meaning("colou?r", "what colours, color", "colou?rs?|shades?"),
    Meaning("material|fabric$", "made of, material, fabric", "made (?:out )?(?:of|from)|materials?|fabric"),
    Meaning("", "who makes, brand, manufacturer", "brands?|who makes", role=Role.MAKER),
    Meaning(
        "country|origin$|region",
        "what country, where is it from, where is it made",
        r"country|where\b.*\b(?:from|made)",
    ),
    Meaning("stock|availab|stream|ship", "where can I get it, in stock, available, streaming on"),
    Meaning("url|link", "link, where can I buy it, web page"),
    Meaning("pattern|print", "pattern, print, is it plain, design on it", "patterns?|prints?"),
    Meaning("climate|season|weather", "what weather, which season, is it warm, for summer or winter"),
    Meaning("engine|fuel$|fuel type|powertrain", "what does it run on, what engine, petrol or electric, plug in"),
    Meaning("language", "what language, is it translated", r"written in"),
    Meaning("award", "did it win awards"),
)


def meanings_of(column: str, catalog: Catalog) -> tuple[Meaning, ...]:
    return _fitting(column, catalog.role(column))


@lru_cache(maxsize=4096)
def _fitting(column: str, role: Role) -> tuple[Meaning, ...]:
    return tuple(meaning for meaning in MEANINGS if meaning.fits(column, role))
