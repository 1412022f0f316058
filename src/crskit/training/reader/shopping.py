"""What teaches the reader about shops: whole conversations, kinds of goods, and people's own requests."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ...catalog.text import plural
from ...datasets.corpus import LabelledSpan, LabelledText
from ...datasets.goods import Good
from ...datasets.language import search_queries, shopping_requests
from ...dialogue.labels import AUDIENCES, KINDS, REQUESTS, Intent, Kind, Stance
from .variation import Variation

# For each pass over the conversations.
_QUERIES, _REQUESTS, _OF_GOODS, _BARE = 350, 150, 1100, 500
_CHANCE_OF_AN_EARLIER_SEARCH = 0.25


def shopping_mixture(
    conversations: Sequence[LabelledText], goods: Sequence[Good], data: Path, passes: int, rng: random.Random
) -> list[LabelledText]:
    things = [name for good in goods for name in (good.name, plural(good.name), *good.synonyms)]
    brands = [title.split()[0] for good in goods for title in good.titles if title[0].isalpha()]
    variation = Variation(conversations, {Kind.THING: things, Kind.NAME: brands}, rng)
    lines = [*conversations, *(variation.in_another_shop(line) for line in list(conversations) * (passes - 1))]
    requests = [line for line in shopping_requests(data / "language") if len(line.text) < 200]
    for pool, count in (
        (list(search_queries(data / "search")), _QUERIES),
        (requests, _REQUESTS),
        ([line for good in goods for line in _lines_about(good)], _OF_GOODS),
    ):
        for line in rng.sample(pool, min(len(pool), count * passes)):
            follows = not line.sought and rng.random() < _CHANCE_OF_AN_EARLIER_SEARCH
            lines.append(replace(line, sought=rng.choice(things)) if follows else line)
    bare = [short for line in conversations for short in _bare_wishes(line)]
    lines += map(variation.in_another_shop, rng.choices(bare, k=_BARE * passes)) if bare else ()
    return [*conversations, *map(variation.retyped, lines[len(conversations) :])]


def _lines_about(good: Good) -> Iterator[LabelledText]:
    """Its names and its needs, each as a whole message. A long name may hold qualities too."""
    for name in (good.name, *good.synonyms):
        kinds = (Kind.THING,) if len(name.split()) <= 2 else (None, *KINDS)
        yield LabelledText((LabelledSpan(name, kinds, (Stance.WANTED,)),), (Intent.NEW_SEARCH,))
    for need in good.needs:
        yield LabelledText((LabelledSpan(need, (Kind.DESCRIPTION,), (Stance.WANTED,)),), REQUESTS)


def _bare_wishes(line: LabelledText) -> Iterator[LabelledText]:
    """A quality or a maker, typed alone, narrows the search that it was first said in."""
    spans = [span for _, _, span in line.spans() if span.stances == (Stance.WANTED,)]
    things = [span.text for span in spans if span.kinds == (Kind.THING,)]
    earlier = line.sought if line.intents[0] == Intent.REQUEST else ""
    sought = things[0] if things else earlier
    if line.intents[0] in REQUESTS and sought:
        for span in (span for span in spans if span.kinds[0] in (Kind.VALUE, Kind.NAME, Kind.NUMBER, *AUDIENCES)):
            yield LabelledText((replace(span, marks=None),), (Intent.REQUEST,), (), sought)
