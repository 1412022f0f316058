"""Splitting text into words, and reducing names to keys that ignore how they were typed."""

import re
import textwrap
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib import resources

# Vowel signs and the like are part of a word, though `\w` leaves them out. So is the end of "C++".
_MARKS = r"\u0591-\u05c7\u0610-\u065f\u0900-\u0963\u0966-\u0eff\u3099\u309a"
WORD_PATTERN = rf"[^\W_]+(?:[{_MARKS}]+[^\W_]*|'[^\W_]+)*(?:(?<=\b[A-Za-z])(?:\+\+|#))?"
TOKEN = re.compile(rf"{WORD_PATTERN}|\S")
_APOSTROPHES = str.maketrans(dict.fromkeys("’‘´`ʼ′", "'"))
_ENDING_IN_IE = frozenset(
    {"movie", "hoodie", "beanie", "cookie", "tie", "pie", "zombie", "brownie", "smoothie", "bootie"}
)
_MAX_QUOTED = 60
_NOT_ALPHANUMERIC = re.compile(rf"[^\w{_MARKS}]+|_")
# The signs that tell one name from another: "C#", "A+", "10.5".
_TELLING_SIGN = re.compile(r"(?<=\b[a-z])(?:\++(?!\w)|\+\+|#)|(?<=\d)(?:\+(?![\w+])|\.(?=\d)|,(?=\d\d?\b))")
_SIGN_NAMES = {"#": "sharp", "+": "plus", ".": "point", ",": "point"}


def plain_apostrophes(text: str) -> str:
    """Every offset stays as it was."""
    return text if text.isascii() and "`" not in text else text.translate(_APOSTROPHES)


def split_words(text: str) -> list[str]:
    """Lower-case words and punctuation marks."""
    return list(map(str.lower, TOKEN.findall(plain_apostrophes(text))))


def name_key(name: str) -> str:
    """A name without case, accents, spaces or punctuation, so that "Spider-Man" and "spiderman" meet."""
    # Indexing a large catalogue is mostly this function, and most names are plain.
    if (joined := name.replace(" ", "")).isascii() and joined.isalnum():
        return joined.lower()
    plain = unicodedata.normalize("NFKD", name).casefold().replace("&", "and")
    return _NOT_ALPHANUMERIC.sub("", _TELLING_SIGN.sub(lambda sign: _SIGN_NAMES[sign[0][0]] * len(sign[0]), plain))


@cache
def plural(noun: str) -> str:
    if noun.endswith("y") and noun[-2:-1] not in "aeiou":
        return noun[:-1] + "ies"
    return noun + "es" if noun.endswith(("ss", "x", "ch", "sh")) else noun.removesuffix("s") + "s"


@lru_cache(maxsize=100_000)
def singular(noun: str) -> str:
    """Of a lower-case word. It need not be right, only the same for both forms."""
    if len(noun) <= 3 or noun.endswith(("ss", "us", "is", "series")):
        return noun
    if noun.endswith("ies") and noun[:-1] not in _ENDING_IN_IE:
        return noun[:-3] + "y"
    if noun.endswith(("sses", "xes", "ches", "shes", "eroes", "atoes")):
        return noun[:-2]
    return noun.removesuffix("'s").removesuffix("s")


def column_key(name: str) -> str:
    """ "In Stock" is `in_stock`, and "Colors" is `color`."""
    return singular(name_key(name))


def content_words(text: str) -> list[str]:
    """Its distinct words, in the singular, but for those that carry no meaning alone."""
    words = (word for word in split_words(text) if word[0].isalnum() and name_key(word) not in FUNCTION_WORDS)
    return list(dict.fromkeys(map(singular, words)))


def numbers_in(text: str) -> list[float]:
    """Those written as our replies write them."""
    return [float(digits.replace(",", "")) for digits in re.findall(r"(?:(?<!\w)-)?\d[\d,]*(?:\.\d+)?", text)]


def spoken_relation(relation: str) -> str:
    """A relation's name as it reads in a sentence."""
    return " ".join(relation.replace("_", " ").lower().split())


def join_names(names: Sequence[str], last_joint: str = "and") -> str:
    return f" {last_joint} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def quoted(words: str) -> str:
    """A user's words, cut short and cleared of markup, to be said back to them."""
    plain = " ".join(re.sub(r"[^\w\s'$€£%&+.,:/-]", " ", words).split())
    return f"“{textwrap.shorten(plain, _MAX_QUOTED, placeholder='…')}”"


def _word_list(name: str) -> frozenset[str]:
    return frozenset(resources.files(__package__).joinpath(name).read_text(encoding="utf-8").split())


FUNCTION_WORDS = _word_list("function_words.txt")
COMMON_WORDS = FUNCTION_WORDS | _word_list("common_words.txt")


def header_words(header: str) -> str:
    """ "unitCost" and "unit_cost" are "unit cost"."""
    return spoken_relation(re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|(?<=[a-z])(?=ID\b)|\?", " ", header))
