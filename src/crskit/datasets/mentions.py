"""Turning a data set's labels, which list the titles in a message, into `@<id>` marks in its text."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from rapidfuzz.fuzz import partial_ratio_alignment

from ..catalog.text import name_key
from ..catalog.titles import bare_title, short_forms
from ..index.linking import Link, with_links_as
from ..index.names import NameIndex

_YEAR = re.compile(r"\s*\((\d{4})(?: [^()]*)?\)$")
_MIN_LIKENESS, _MIN_FUZZY_LETTERS = 80, 6


def plain_title(title: str) -> str:
    """ "Joker (2019 film)" becomes "Joker (2019)"."""
    return _YEAR.sub(r" (\1)", " ".join(title.split()).removesuffix(" (film)"))


def dbpedia_name(uri: str) -> str:
    return unquote(uri.rpartition("/resource/")[2].removesuffix(">")).replace("_", " ")


def find_item(names: NameIndex, title: str) -> int | None:
    """The item that has this very title, and this year if it gives one."""
    title = plain_title(title)
    if (item := names.item_by_label.get(title, names.item_by_label.get(f"“{title}”"))) is not None:
        return item
    year, key = _YEAR.search(title), name_key(bare_title(title))
    item = names.best_item(key, int(year[1]) if year else None) if key in names.titles else None
    return item if item in names.titles.get(key, ()) else None


def id_of(names: NameIndex, title: str) -> str:
    """For a title that the catalogue lacks, an id that no item has. It is then counted, and never scored."""
    item = find_item(names, title)
    return f"unknown-{name_key(title)}" if item is None else names.catalog.ids[item]


def with_marks(text: str, labels: Iterable[tuple[str, str]], keeps_unfound: bool = True) -> str:
    """Each label is a title and its id. The mark takes the place of the words that spell it, or else ends the text.

    Nothing is linked anew: the marks are exactly the labels.
    """
    found: dict[Link, str] = {}
    unfound = []
    # "Toy Story 2" must have its words before "Toy Story" takes them.
    for title, item_id in sorted(labels, key=lambda label: -len(label[0])):
        free = (span for span in _places(text, title) if not any(k.start < span[1] and span[0] < k.end for k in found))
        if span := next(free, None):
            found[Link(*span)] = f"@{item_id}" + " " * text[span[1] : span[1] + 1].isalnum()
        elif keeps_unfound:
            unfound.append(f"@{item_id}")
    links = sorted(found, key=lambda link: link.start)
    return " ".join([with_links_as(text, links, (found[link] for link in links)), *unfound]).strip()


def _places(text: str, title: str) -> Iterator[tuple[int, int]]:
    bare = bare_title(plain_title(title))
    for form in (title, bare, *short_forms(bare)):
        if words := re.findall(r"[^\W_]+", form):
            pattern = r"[\W_]{0,3}".join(map(re.escape, words)) + r"\)?" * form.endswith(")")
            yield from (match.span() for match in re.finditer(rf"(?<!\w){pattern}(?!\w)", text, re.IGNORECASE))
    near = partial_ratio_alignment(bare.lower(), text.lower(), score_cutoff=_MIN_LIKENESS)
    if near and _MIN_FUZZY_LETTERS <= len(bare) <= len(text):
        spans = (word.span() for word in re.finditer(r"\w+", text))
        if touched := [(start, end) for start, end in spans if start < near.dest_end and end > near.dest_start]:
            yield touched[0][0], touched[-1][1]
