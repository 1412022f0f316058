"""Dialogues in which the user leads, with wishes, refusals and small talk. They need only a catalogue.

This is our extension of CEI's generator: without ratings, tastes are sampled from the catalogue's facts.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..catalog.catalog import Catalog, Fact
from ..dialogue.messages import ASSISTANT, USER, Dialogue, Message
from ..tables.ratings import Ratings
from .wordings import Wordings, mark_items

MIN_FACT_ITEMS = 2
NUMBER_WORDS = {2: "two", 3: "three", 4: "four", 5: "five"}
_MIN_ITEMS_PER_CATEGORY = 10
_OPENINGS = {"like_item": 10, "wish": 7, "request": 4, "refuse": 1, "dislike_item": 1, "decade": 0.7, "count": 1}
_FOLLOW_UPS = {"another": 5, "like_item": 3, "switch": 2, "refuse": 1, "count": 2, "decade": 0.7, "newer": 0.7}
_SMALL_TALK = {
    "greet": "greet",
    "off_topic": "decline",
    "about_you": "introduce",
    "thanks": "welcome",
    "goodbye": "goodbye",
    "agree": "agree",
}
_BEFORE = {None: 12, "greet": 3, "off_topic": 2.5, "about_you": 0.7, "thanks": 0.4, "goodbye": 0.2}
_AFTER = {None: 9, "thanks": 3, "agree": 1.5, "goodbye": 1, "off_topic": 1.5}
_CHANCE_OF_RATED_TASTE = 0.85
_CHANCE_OF_UNRELATED_ITEM = 0.05


def category_relations(catalog: Catalog) -> set[str]:
    """Relations such as genre, whose values are kinds that many items share, and not names."""
    sizes: dict[str, list[int]] = {relation: [] for relation in catalog.facts}
    for by_relation in catalog.holders.values():
        for relation, items in by_relation.items():
            sizes[relation].append(len(items))
    return {relation for relation, counts in sizes.items() if counts and np.mean(counts) >= _MIN_ITEMS_PER_CATEGORY}


@dataclass
class _State:
    taste: Sequence[int]
    messages: list[Message] = field(default_factory=list)
    liked: list[int] = field(default_factory=list)
    named: list[int] = field(default_factory=list)
    wish: Fact | None = None
    refused: list[Fact] = field(default_factory=list)
    years: tuple[float, float] | None = None
    # What the next message turns down, as it is written there.
    refusing: list[str] = field(default_factory=list)


class RequestGenerator:
    """Args:
    popularity: A count for each item; popular items come up more often.
    tastes: The items that each of some users liked. With them, "I loved X" leads to what X's admirers liked.
    specificity: How strongly a sampled taste follows a liked item's rare facts, and not its common ones.
    """

    def __init__(
        self,
        catalog: Catalog,
        wordings: Wordings,
        popularity: np.ndarray | None = None,
        tastes: Sequence[Sequence[int]] = (),
        seed: int = 0,
        specificity: float = 0.5,
    ) -> None:
        self.catalog, self.wordings, self.rng = catalog, wordings, random.Random(seed)
        self.specificity = specificity
        self.tastes = [taste for taste in tastes if len(taste) > 1]
        self.weights = np.ones(len(catalog)) if popularity is None else np.asarray(popularity, dtype=float) + 1
        self.categories = category_relations(catalog)
        self.holders = {fact: np.array(catalog.items_with(fact.key)) for fact in catalog.distinct_facts()}
        self.facts_of: list[list[Fact]] = [[] for _ in catalog.ids]
        for fact, items in self.holders.items():
            for item in items.tolist():
                self.facts_of[item].append(fact)
        self._cumulative = np.cumsum(self.weights)

    def dialogues(self, count: int) -> list[Dialogue]:
        return [{"id": f"request-{number}", "user_id": None, "messages": self._dialogue()} for number in range(count)]

    def ratings(self, num_users: int) -> Ratings:
        """Made-up users, each of whom likes items that share facts, and dislikes a few others."""
        rows: dict[tuple[str, str], bool] = {}
        for user in range(num_users):
            state = _State((), liked=[self._any_item()])
            for _ in range(12):
                state.named = state.liked
                state.liked += self._choose(state, 1)
            disliked = [self._any_item() for _ in range(4)]
            for item in (*disliked, *state.liked):
                rows[f"sampled-{user}", self.catalog.ids[item]] = item in state.liked
        table = pd.DataFrame(list(rows), columns=["user_id", "item_id"])
        return Ratings(self.catalog, table.assign(liked=list(rows.values())))

    def _draw(self, chances: dict) -> str:
        return self.rng.choices(list(chances), list(chances.values()))[0]

    def _any_item(self) -> int:
        return int(np.searchsorted(self._cumulative, self.rng.random() * self._cumulative[-1]))

    def _dialogue(self) -> list[Message]:
        rated = self.tastes and self.rng.random() < _CHANCE_OF_RATED_TASTE
        state = _State(self.rng.choice(self.tastes) if rated else ())
        self._small_talk(state, self._draw(_BEFORE))
        for number in range(self.rng.randint(1, 3)):
            move = self._draw(_FOLLOW_UPS if number else _OPENINGS)
            count = self.rng.randint(2, 5) if move == "count" else 1
            text = self._make_move(state, move, count)
            if not number and move != "like_item" and self.rng.random() < 0.25:
                text = f"{self._make_move(state, 'like_item', count).rstrip('?.')}. {text}"
            if not (items := self._choose(state, count)):
                break
            state.named += items
            kind = "list" if move == "count" else "suggest"
            self._exchange(state, text, kind, items=mark_items(self.catalog, items))
        self._small_talk(state, self._draw(_AFTER))
        return state.messages

    def _small_talk(self, state: _State, kind: str | None) -> None:
        if kind:
            self._exchange(state, self.wordings.say(self.rng, USER, kind), _SMALL_TALK[kind])

    def _exchange(self, state: _State, text: str, kind: str, **values: str) -> None:
        reply = self.wordings.say(self.rng, ASSISTANT, kind, **values)
        state.messages.append({"role": USER, "content": text, "refused": state.refusing})
        state.messages.append({"role": ASSISTANT, "content": reply, "state": kind})
        state.refusing = []

    def _make_move(self, state: _State, move: str, count: int) -> str:
        """Change the user's wishes, and say so. A move that the catalogue cannot support is a plain request."""
        rng, catalog = self.rng, self.catalog
        item = rng.choice(state.taste) if state.taste and move != "dislike_item" else self._any_item()
        facts = [fact for fact in self.facts_of[item] if fact not in state.refused and fact != state.wish]
        kinds = [fact for fact in facts if fact.relation in self.categories]
        year = catalog.year_array[state.named[-1] if move == "newer" else item]
        values: dict[str, Any] = {"count": rng.choice([count, NUMBER_WORDS.get(count)])}
        if move in ("like_item", "dislike_item"):
            more = rng.choice([0, 0, 1, 2]) if move == "like_item" else 0
            items = [item, *self._choose(_State(state.taste, liked=[item], named=[item]), more)]
            state.named += items
            state.liked += items if move == "like_item" else []
            values["items"] = mark_items(catalog, items)
            state.refusing += [values["items"]] * (move == "dislike_item")
        elif move in ("wish", "switch") and facts:
            state.wish = rng.choice(kinds if kinds and rng.random() < 0.5 else facts)
            values["value"] = state.wish.value
            move = move if move == "switch" else "wish_category" if state.wish in kinds else "wish_name"
        elif move == "refuse" and kinds:
            state.refused.append(rng.choice(kinds))
            values["value"] = state.refused[-1].value
            state.refusing.append(values["value"])
        elif move == "decade" and year >= 1920:
            decade = int(year) // 10 * 10
            state.years = (decade, decade + 9)
            values |= {"decade": decade, "short_decade": str(decade)[2:], "decade_end": decade + 9}
        elif move == "newer" and not np.isnan(year):
            state.years = (year + 1, np.inf)
        elif move not in ("count", "another"):
            move = "request"
        return self.wordings.say(rng, USER, move, **values)

    def _choose(self, state: _State, count: int) -> list[int]:
        """Items that fit the wishes: from the user's own likes, or else sharing a rare fact with a liked item."""
        of_liked = (fact for item in state.liked[-3:] for fact in self.facts_of[item])
        facts = [fact for fact in of_liked if len(self.holders[fact]) >= MIN_FACT_ITEMS]
        rarities = [len(self.holders[fact]) ** -self.specificity for fact in facts]
        chosen: list[int] = []
        for _ in range(count):
            pools = [np.array(state.taste, dtype=int)] if state.taste else []
            if facts and self.rng.random() > _CHANCE_OF_UNRELATED_ITEM:
                pools += [self.holders[fact] for fact in self.rng.choices(facts, rarities, k=2)]
            pools.append(self.holders[state.wish] if state.wish else np.array([self._any_item() for _ in range(16)]))
            for number, pool in enumerate(pools):
                if len(fitting := self._fitting(state, pool, chosen)):
                    # A user's own likes already follow popularity.
                    weights = None if state.taste and not number else self.weights[fitting].tolist()
                    chosen.append(self.rng.choices(fitting.tolist(), weights)[0])
                    break
        return chosen

    def _fitting(self, state: _State, pool: np.ndarray, chosen: list[int]) -> np.ndarray:
        pool = pool[~np.isin(pool, [*state.named, *chosen])]
        if state.wish:
            pool = pool[np.isin(pool, self.holders[state.wish])]
        for fact in state.refused:
            pool = pool[~np.isin(pool, self.holders[fact])]
        if state.years:
            years = self.catalog.year_array[pool]
            pool = pool[(years >= state.years[0]) & (years <= state.years[1])]
        return pool
