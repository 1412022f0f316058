"""Splitting text into words, and reducing names to keys that ignore how they were typed."""

import re
import unicodedata
from functools import cache
from importlib import resources

TOKEN = re.compile(r"[^\W_]+(?:['’][^\W_]+)*|\S")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


def split_words(text: str) -> list[str]:
    """Lower-case words and punctuation marks."""
    return list(map(str.lower, TOKEN.findall(text.replace("’", "'"))))


def name_key(name: str) -> str:
    """A name without case, accents, spaces or punctuation, so that "Spider-Man" and "spiderman" meet."""
    # Indexing a large catalogue is mostly this function, and most names are plain.
    if (joined := name.replace(" ", "")).isascii() and joined.isalnum():
        return joined.lower()
    return _NOT_ALPHANUMERIC.sub("", unicodedata.normalize("NFKD", name).casefold().replace("&", "and"))


@cache
def plural(noun: str) -> str:
    if re.search(r"[^aeiou]y$", noun):
        return noun[:-1] + "ies"
    return noun + "es" if noun.endswith(("ss", "x", "ch", "sh")) else noun.removesuffix("s") + "s"


def spoken_relation(relation: str) -> str:
    """A relation's name as it reads in a sentence."""
    return " ".join(relation.replace("_", " ").lower().split())


def _word_list(name: str) -> frozenset[str]:
    return frozenset(resources.files(__package__).joinpath(name).read_text(encoding="utf-8").split())


FUNCTION_WORDS = _word_list("function_words.txt")
COMMON_WORDS = FUNCTION_WORDS | _word_list("common_words.txt")
