"""The ways in which a title is shortened when typed, and the one way in which we write it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from .catalog import TITLE_YEAR
from .text import COMMON_WORDS, name_key

_TRAILING_ASIDE = re.compile(r"\s+\([^()]*\)$")
_SUBTITLE = re.compile(r":\s+|\s+[-–]\s+")
_SERIES_END = re.compile(r"\s+(?:and the\b|(?:part|vol\.?|volume|chapter|episode)\s)", re.IGNORECASE)
_MIN_NICKNAME_LETTERS = 7
_ROMAN = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_SPELT_OUT = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_NUMERALS = list(zip("123456789", _ROMAN, _SPELT_OUT, strict=True))
_SPELLINGS_OF = {spelling: spellings for spellings in _NUMERALS for spelling in spellings}
_SEQUEL = re.compile(
    rf"(.+?)[\s:,–-]+(?:(?:part|vol\.?|volume|chapter|episode)\s+)?({'|'.join(_SPELLINGS_OF)})(?:$|:\s|\s[-–]\s)",
    re.IGNORECASE,
)


def bare_title(title: str) -> str:
    """ "Matrix, The (1999)" becomes "The Matrix"."""
    if title.endswith(")"):
        title = title[:-6].rstrip() if TITLE_YEAR.match(title[-6:]) else title
        title = _TRAILING_ASIDE.sub("", title) if title.endswith(")") else title
    rest, _, article = title.rpartition(", ")
    return f"{article} {rest}" if rest and article in ("The", "A", "An") else title


def short_forms(title: str) -> Iterator[str]:
    """A bare title without its article, its series name, and its subtitle alone."""
    if (rest := without_article(title)) != title:
        yield rest
    if title.count(" ") < 3 and ":" not in title and " - " not in title:
        return
    head, *subtitles = _SUBTITLE.split(title)
    if subtitles and " " in subtitles[-1]:
        yield subtitles[-1]
        yield without_article(subtitles[-1])
    series = _SERIES_END.split(head)[0]
    for form in (head, series) if " " in series else (head,):
        if form != title:
            yield form
            yield without_article(form)


def numbered_forms(title: str) -> Iterator[str]:
    """ "Rocky II" is also typed "Rocky 2" and "Rocky part two"."""
    sequel = _SEQUEL.match(title)
    # "The Chosen One" and "Malcolm and I" are no sequels.
    if sequel and (sequel[2].lower() not in _NUMERALS[0] or sequel.start(2) - sequel.end(1) > 2):
        for series in {sequel[1], without_article(sequel[1])}:
            for number in _SPELLINGS_OF[sequel[2].lower()]:
                yield from (f"{series} {number}", f"{series} part {number}")


def nickname(title: str) -> str | None:
    """A long, unusual first word, which may stand for the whole title, as "Shawshank" does."""
    first, _, rest = without_article(title).partition(" ")
    unusual = len(first) >= _MIN_NICKNAME_LETTERS and first.isalpha() and name_key(first) not in COMMON_WORDS
    return first if rest and unusual else None


def written_labels(titles: Sequence[str], priority: Sequence[float]) -> list[str]:
    """A label for each item that no other shares. A year or a pair of quotes marks where it ends."""
    labels = [title if title.endswith(")") and TITLE_YEAR.search(title[-6:]) else f"“{title}”" for title in titles]
    counts = Counter(labels)
    seen: Counter[str] = Counter()
    for item in sorted((item for item, label in enumerate(labels) if counts[label] > 1), key=lambda i: -priority[i]):
        label = labels[item]
        seen[label] += 1
        if seen[label] > 1:
            labels[item] = f"{label} (no. {seen[label]})"
    return labels


def without_article(title: str) -> str:
    first, *rest = title.split(maxsplit=1) or [""]
    return rest[0] if rest and first.lower() in ("the", "a", "an") else title
