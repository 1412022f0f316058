"""Does a user get what they ask for? Scored on the wordings kept out of training, against the catalogue's facts."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..catalog.catalog import Catalog
from ..catalog.text import name_key
from ..catalog.titles import bare_title
from ..dialogue.messages import USER, Dialogue
from ..dialogue.options import Options
from ..dialogue.result import Result
from ..index.linking import with_links_as
from ..models.adapters import ModelRecommender
from ..models.tokenization.tokenizer import CRSTokenizer
from ..simulation.requests import NUMBER_WORDS, category_relations
from ..simulation.wordings import Wordings
from ..understanding.interpreter import Interpreter
from .conversations import TOP, play_scripts
from .reading import share

_MIN_CATEGORY_ITEMS = 20
_WELL_KNOWN_ITEMS = 300
_TRIALS = 100


@dataclass
class _Outcome:
    """The last turn of a scripted conversation: its best items, those in its reply, and those in earlier replies."""

    best: list[int]
    offered: list[int]
    earlier: list[int]


Script = tuple[list[str], Callable[[_Outcome], float]]


def _top_share(fits: Callable[[int], bool]) -> Callable[[_Outcome], float]:
    return lambda outcome: sum(map(fits, outcome.best[:TOP])) / TOP


class _Scripts:
    """Each behaviour, as a function that draws one conversation and the way to score it."""

    def __init__(self, tokenizer: CRSTokenizer, catalog: Catalog) -> None:
        self.tokenizer, self.catalog, self.rng = tokenizer, catalog, random.Random(0)
        self.wordings = Wordings.load(catalog).part("held_out")
        kinds = category_relations(catalog)
        facts = {fact: set(catalog.items_with(fact.key)) for fact in catalog.distinct_facts(TOP)}
        self.categories = [
            (f.value, items) for f, items in facts.items() if f.relation in kinds and len(items) >= _MIN_CATEGORY_ITEMS
        ]
        self.names = [(fact.value, items) for fact, items in facts.items() if fact.relation not in kinds]
        self.known = np.argsort(tokenizer.linker.names.priority, kind="stable")[-_WELL_KNOWN_ITEMS:].tolist()
        decades = Counter(int(year) // 10 * 10 for year in catalog.year_array if year >= 1920)
        self.decades = [decade for decade, count in decades.items() if count >= _MIN_CATEGORY_ITEMS]

    def all(self) -> dict[str, Callable[[], Script]]:
        scripts: dict[str, tuple[object, Callable[[], Script]]] = {
            "Top five fit a category": (self.categories, lambda: self.wish("wish_category", self.categories)),
            "Top five fit a name": (self.names, lambda: self.wish("wish_name", self.names)),
            "Top five respect a refusal, a turn later": (self.categories, self.refusal),
            "Top five fit a decade": (self.decades, self.decade),
            "Top five are newer than the last offer": (self.decades, self.newer),
            "The newer wish wins": (self.categories, self.switch),
            "Another item, with the wish kept": (self.categories, self.another),
            "A request gets an item": (True, self.request),
            "The number asked for": (True, self.count),
            "Small talk gets no item": (True, self.small_talk),
        }
        return {name: script for name, (applies, script) in scripts.items() if applies}

    def say(self, kind: str, **values: Any) -> str:
        return self.wordings.say(self.rng, USER, kind, **values)

    def liking(self, among: Iterable[int] = ()) -> str:
        return self.say("like_item", items=self.tokenizer.label(self.rng.choice(sorted(among) or self.known)))

    def wish(self, kind: str, options: list[tuple[str, set[int]]]) -> Script:
        value, items = self.rng.choice(options)
        return [self.say(kind, value=value)], _top_share(items.__contains__)

    def refusal(self) -> Script:
        value, items = self.rng.choice(self.categories)
        liking = self.liking(items.intersection(self.known) or items).rstrip("?.")
        opening = f"{liking}. {self.say('refuse', value=value)}"
        return [opening, self.say("another")], _top_share(lambda item: item not in items)

    def decade(self) -> Script:
        decade = self.rng.choice(self.decades)
        text = self.say("decade", decade=decade, short_decade=str(decade)[2:], decade_end=decade + 9)
        return [text], _top_share(lambda item: 0 <= self.catalog.year_array[item] - decade < 10)

    def newer(self) -> Script:
        years = self.catalog.year_array
        opening = f"something from the {self.rng.choice(sorted(self.decades)[:-1] or self.decades)}s"
        texts = [opening, self.say("newer")]
        return texts, lambda outcome: (years[outcome.best[:TOP]] > years[outcome.earlier].max(initial=0)).sum() / TOP

    def switch(self) -> Script:
        (first, _), (value, items) = self.rng.choices(self.categories, k=2)
        texts = [self.say("wish_category", value=first), self.say("switch", value=value)]
        return texts, _top_share(items.__contains__)

    def another(self) -> Script:
        value, items = self.rng.choice(self.categories)
        texts = [self.say("wish_category", value=value), self.say("another")]
        return texts, lambda outcome: bool(outcome.offered) and set(outcome.offered) <= items - set(outcome.earlier)

    def request(self) -> Script:
        texts = [self.say("request"), self.liking()]
        texts += [self.wish("wish_category", self.categories)[0][0]] if self.categories else []
        return [self.rng.choice(texts)], lambda outcome: bool(outcome.offered)

    def count(self) -> Script:
        count = self.rng.randint(2, 5)
        texts = [self.liking(), self.say("count", count=NUMBER_WORDS[count])]
        return texts, lambda outcome: len(set(outcome.offered)) == count

    def small_talk(self) -> Script:
        kind = self.rng.choice(["greet", "thanks", "goodbye", "off_topic"])
        texts = [self.liking()] * (kind in ("thanks", "goodbye")) + [self.say(kind)]
        return texts, lambda outcome: not outcome.offered


def listening_scores(recommender: ModelRecommender, catalog: Catalog, options: Options) -> dict[str, dict[str, Any]]:
    """`catalog` holds the true facts. The recommender need not: it may have to rely on its model."""
    scores = {}
    for name, draw in _Scripts(recommender.tokenizer, catalog).all().items():
        scripts = [draw() for _ in range(_TRIALS)]
        played = zip(scripts, play_scripts(recommender, [texts for texts, _ in scripts], options), strict=True)
        scores[name] = share([float(score(_outcome(results, catalog))) for (_, score), results in played])
    return scores


def _outcome(results: Sequence[Result], catalog: Catalog) -> _Outcome:
    messages = (result["message"] for result in results if result["message"])
    *earlier, offered = ([catalog.index[item_id] for item_id in message.get("items") or ()] for message in messages)
    best = [catalog.index[entry["id"]] for entry in results[-1]["recommendations"]]
    return _Outcome(best, offered, [item for items in earlier for item in items])


def linking_scores(interpreter: Interpreter, dialogues: Iterable[Dialogue]) -> dict[str, Any]:
    """Each `@id` is written out in lower case without its year, and must be linked back to the very same item.

    A title that the speaker typed without marking it counts against precision. The last two figures also accept
    another item of the very same title, which nothing in such a text could tell apart.
    """
    titles = list(map(bare_title, interpreter.catalog.titles))
    texts, marked = [], []
    for text in (message["content"] for dialogue in dialogues for message in dialogue["messages"]):
        links = interpreter.linker.exact_links(text)
        marked.append([link.item for link in links if link.item is not None])
        texts.append(with_links_as(text, links, (titles[item] for item in marked[-1])).lower())
    linked = [update.items for update in interpreter.read_texts(texts)]
    scores: dict[str, Any] = {"mentions": sum(map(len, marked))}
    for suffix, keys in (("", range(len(titles))), (", by title", list(map(name_key, titles)))):
        pairs = ((Counter(keys[item] for item in items) for items in pair) for pair in zip(linked, marked, strict=True))
        correct = sum((found & true).total() for found, true in pairs)
        scores[f"precision{suffix}"] = correct / max(sum(map(len, linked)), 1)
        scores[f"recall{suffix}"] = correct / max(scores["mentions"], 1)
    return scores
