"""A second look at words that spell no name: as a code, a first name, a typo, or a part of a title."""

import re
from collections.abc import Iterator, Sequence

from ..catalog.catalog import Fact
from ..catalog.text import content_words, name_key
from ..dialogue.labels import QUESTIONS, Intent, Kind, Stance
from ..index.linking import Link, Linker
from ..index.names import NameIndex
from ..index.phrases import WORD
from ..index.terms import telling_terms
from .name_judge import NameJudge
from .tagged import Span, TaggedText, overlaps

_UNSPACED = re.compile(r"\w\S*")


def links_in(tagged: TaggedText, exact: Sequence[Link], linker: Linker) -> list[Link]:
    """`exact` are those that are already known."""
    names, text = linker.names, tagged.text
    words = ((found.start(), found[0].rstrip(".,;:!?")) for found in _UNSPACED.finditer(text))
    codes = (Link(start, start + len(word), names.item_with_code(word)) for start, word in words)
    exact = [*exact, *(code for code in codes if code.item is not None and not _within(code, exact))]
    links = linker.link(text, NameJudge(names, tagged), sorted(exact, key=lambda link: link.start))
    for span in (span for span in tagged.spans if span.kind in (Kind.NAME, Kind.VALUE, Kind.THING, Kind.ITEM)):
        inside = _within(span, links)
        if all(link.fact for link in inside) and (item := _partly_titled(tagged, span, names)) is not None:
            links = [*(link for link in links if link not in inside), Link(span.start, span.end, item)]
        elif not inside and span.stance != Stance.NEUTRAL and (fact := _nearly_a_value(tagged, span, names)):
            links.append(Link(span.start, span.end, fact=fact))
    links = [link for link in links if link in exact or not _is_a_common_title(tagged, link, names)]
    links += [link for link in _asked_about(tagged, names) if not _within(link, links)]
    return sorted(links, key=lambda link: link.start)


def _within(stretch: Span | Link, links: Sequence[Link]) -> list[Link]:
    return [link for link in links if overlaps(stretch.start, stretch.end, [(link.start, link.end)])]


def _is_a_common_title(tagged: TaggedText, link: Link, names: NameIndex) -> bool:
    """Whoever wants "a Colombian" does not mean the one coffee that has no longer title."""
    if link.item is None or names.catalog.is_of_works or tagged.stance(link.start, link.end) != Stance.WANTED:
        return False
    return not names.lexicon.titled(tagged.text[link.start : link.end])


def _best_known(items: Sequence[int], names: NameIndex) -> int | None:
    return min(items, key=lambda item: (-names.priority[item], len(names.catalog.titles[item])), default=None)


def _partly_titled(tagged: TaggedText, span: Span, names: NameIndex) -> int | None:
    """ "The Teton hoodie" is the one title that has both words. What is wanted is left to the search."""
    words, are_goods = tagged.text[span.start : span.end], not names.catalog.is_of_works
    is_name = span.kind == Kind.ITEM or (are_goods and tagged.intent in QUESTIONS and span.kind == Kind.NAME)
    is_one_word = len(content_words(words)) < 2 and not (are_goods and tagged.intent in QUESTIONS)
    if not is_name or is_one_word or (are_goods and span.stance == Stance.WANTED):
        return None
    return _best_known(names.lexicon.titled(words), names)


def _asked_about(tagged: TaggedText, names: NameIndex) -> Iterator[Link]:
    """A question that points at nothing on show may name a product by one telling word of its title."""
    has_a_subject = tagged.intent != Intent.COMPARE and any(span.kind == Kind.REFERENCE for span in tagged.spans)
    if tagged.intent not in QUESTIONS or has_a_subject or names.catalog.is_of_works:
        return
    for word in WORD.finditer(tagged.text):
        is_name = tagged.share(*word.span(), Kind.ITEM, Kind.NAME) > 0.5 or (word.start() and word[0].istitle())
        if is_name and (item := _best_known(names.lexicon.titled(word[0]), names)) is not None:
            yield Link(*word.span(), item)


def _nearly_a_value(tagged: TaggedText, span: Span, names: NameIndex) -> Fact | None:
    words, is_name = tagged.text[span.start : span.end], span.kind == Kind.NAME
    if is_name and (fact := names.first_names.get(name_key(words))):
        return fact
    # "Shorts" is no typo for "shirts", nor "stoner" for Bram Stoker.
    is_spelt_well = all(term in names.lexicon.knowledge.rows for term in telling_terms(words))
    if span.kind == Kind.ITEM or (is_spelt_well and not (is_name and " " in words)):
        return None
    fact = names.nearly_spelt(name_key(words))
    return None if fact and not is_name and names.catalog.is_of_people(fact.relation) else fact
