"""Ratings to dialogues, by a random walk over the state graph of CEI section 3.1."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from datasets import Dataset, DatasetDict, concatenate_datasets
from joblib import Parallel, delayed

from ..datasets.dialogues import to_dataset
from ..dialogue.messages import ASSISTANT, CHITCHAT, RECOMMENDATION, USER, Dialogue, Message
from ..tables.ratings import Profile, Ratings
from .tastes import Feature, Preferences, Scenario, Taste, item_features
from .user import SimulatedUser
from .wordings import Wordings, mark_items

STATE_GOALS = {
    **dict.fromkeys(("user_starts", "ask_name", "ask_age", "ask_occupation", "user_ends"), CHITCHAT),
    **dict.fromkeys(("ask_preferences", "ask_liked_items", "recommend", "refine"), RECOMMENDATION),
}
TRANSITIONS = {
    "user_starts": {"ask_name": 0.7, "ask_preferences": 0.2, "ask_liked_items": 0.1},
    "ask_name": {"ask_age": 0.7, "ask_preferences": 0.2, "ask_liked_items": 0.1},
    "ask_age": {"ask_occupation": 0.55, "ask_preferences": 0.3, "ask_liked_items": 0.15},
    "ask_occupation": {"ask_preferences": 0.7, "ask_liked_items": 0.3},
    "ask_preferences": {"recommend": 0.6, "ask_liked_items": 0.4},
    "ask_liked_items": {"ask_preferences": 0.7, "recommend": 0.3},
}
# The first three are known users' ratings; the last two are users of whom training sees nothing.
SPLITS = ("train", "validation", "test", "validation_users", "test_users")
_RATING_SHARES = (0.85, 0.05, 0.1)
_USER_SHARES = (0.9, 0.03, 0.07)
_CHANCE_OF_ASKING_RELATION = 0.6
_MAX_RELATIONS_ASKED = 3
_CHANCE_OF_VOLUNTEERING = 0.1
_USERS_PER_TASK = 400


@dataclass
class RatedUser:
    """`splits` gives each rating's place in `SPLITS`."""

    user_id: str
    profile: Profile
    items: np.ndarray
    liked: np.ndarray
    splits: np.ndarray

    def scenarios(
        self, features: Sequence[list[Feature]], splits: Sequence[str], seed: int
    ) -> dict[str, list[Scenario]]:
        """A known user's tree and favourites come from their training ratings, so nothing held out shapes them."""
        rows = {split: own for split in splits if (self.liked & (own := self.splits == SPLITS.index(split))).any()}
        scenarios: dict[str, list[Scenario]] = {split: [] for split in splits}
        if not rows:
            return scenarios
        seen = self.splits == self.splits.min()
        taste = Taste(features, self.items[seen], self.liked[seen])
        for split, own in rows.items():
            rng = random.Random(f"{seed} {split} {self.user_id}")
            scenarios[split] += taste.scenarios(rng, self.user_id, self.profile, self.items[own], self.liked[own])
        return scenarios


def split_ratings(ratings: Ratings, seed: int = 0) -> list[RatedUser]:
    rng = np.random.RandomState(seed)
    by_user = ratings.by_user()
    # Evenly spaced draws, so that even a few users fill every split.
    draws = (rng.permutation(len(by_user)) + 0.5) / len(by_user)
    groups = np.searchsorted(np.cumsum(_USER_SHARES), draws)
    users = []
    for (user_id, (items, liked)), group in zip(by_user.items(), groups, strict=True):
        splits = np.full(len(items), 2 + group) if group else rng.choice(3, len(items), p=_RATING_SHARES)
        users.append(RatedUser(user_id, ratings.profiles.get(user_id, {}), items, liked, splits))
    return users


def generate_dialogues(
    ratings: Ratings,
    *,
    wordings: Wordings | None = None,
    splits: Sequence[str] = SPLITS,
    seed: int = 0,
    num_workers: int = 1,
) -> DatasetDict:
    """Dialogues for each of `splits`, the same for any number of workers. Ratings are split before generating.

    Args:
        ratings: What the users like.
        wordings: What they and the agent say. By default, the bundled ones that training may see.
        splits: The names of the splits to make.
        seed: Decides the split and the dialogues.
        num_workers: Processes to generate in.
    """
    catalog = ratings.catalog
    wordings = wordings or Wordings.load(catalog).part("training")
    users, features = split_ratings(ratings, seed), item_features(catalog)

    def generate(some_users: Sequence[RatedUser]) -> dict[str, Dataset]:
        dialogues: dict[str, list[Dialogue]] = {split: [] for split in splits}
        for user in some_users:
            for split, scenarios in user.scenarios(features, splits, seed).items():
                for number, scenario in enumerate(scenarios):
                    name = f"{split}-{user.user_id}-{number}"
                    walk = _Walk(SimulatedUser(scenario, catalog, wordings, random.Random(f"{seed} {name}")))
                    dialogues[split].append({"id": name, "user_id": user.user_id, "messages": walk.run()})
        return {split: to_dataset(rows) for split, rows in dialogues.items()}

    tasks = (users[start : start + _USERS_PER_TASK] for start in range(0, len(users), _USERS_PER_TASK))
    parts = Parallel(n_jobs=num_workers)(map(delayed(generate), tasks))
    return DatasetDict({split: concatenate_datasets([part[split] for part in parts]) for split in splits})


class _Walk:
    def __init__(self, user: SimulatedUser) -> None:
        self.user, self.scenario, self.rng = user, user.scenario, user.rng
        self.messages: list[Message] = []

    def run(self) -> list[Message]:
        scenario = self.scenario
        closed = {"ask_age", "ask_occupation"} - {f"ask_{name}" for name in scenario.profile}
        closed |= set() if self.user.catalog.facts else {"ask_preferences"}
        state = self._start(closed)
        while state != "recommend":
            closed.add(state)
            open_states = {name: chance for name, chance in TRANSITIONS[state].items() if name not in closed}
            state = self.rng.choices(list(open_states), list(open_states.values()))[0]
            if state == "ask_preferences":
                self._ask_preferences(state, scenario.preferences)
            elif state != "recommend":
                self._exchange(state, self._bot(state), self.user.answer(state))
        self._recommend("recommend", scenario.targets, scenario.disliked)
        if scenario.disliked:
            self._ask_preferences("refine", scenario.refined_preferences)
            self._recommend("refine", scenario.replacements, [])
        self._add(ASSISTANT, "user_ends", self._bot("user_ends"))
        return self.messages

    def _start(self, closed: set[str]) -> str:
        """Most users greet. Some open with what they like, which counts as that question asked."""
        if self.rng.random() < _CHANCE_OF_VOLUNTEERING:
            relation = self.rng.choice(["", *self.scenario.preferences.likes])
            state = "ask_preferences" if relation else "ask_liked_items"
            if opening := self.user.answer(state, relation):
                self._add(USER, "user_starts", self.rng.choice(["", self.user.say("greet") + ". "]) + opening)
                return state
        self._add(USER, "user_starts", self.user.say("greet"))
        return "user_starts"

    def _ask_preferences(self, state: str, preferences: Preferences) -> None:
        relations = list(self.user.catalog.facts)
        self.rng.shuffle(relations)
        asked = [name for name in relations if self.rng.random() < _CHANCE_OF_ASKING_RELATION] or relations[:1]
        for relation in asked[:_MAX_RELATIONS_ASKED]:
            answer = self.user.answer("ask_preferences", relation, preferences)
            self._exchange(state, self._bot("ask_preferences", relation), answer)

    def _recommend(self, state: str, liked: list[int], disliked: list[int]) -> None:
        catalog = self.user.catalog
        listed = self.rng.sample([*liked, *disliked], len(liked) + len(disliked))
        offer = self._bot("recommend", items=mark_items(catalog, listed))
        self._exchange(state, offer, self.user.say("reject" if disliked else "accept"))
        self.messages[-2]["disliked"] = [catalog.ids[item] for item in disliked]

    def _bot(self, kind: str, relation: str = "", **values: object) -> str:
        return self.user.wordings.say(self.rng, ASSISTANT, kind, relation, **values)

    def _exchange(self, state: str, question: str, answer: str | None) -> None:
        self._add(ASSISTANT, state, question)
        self._add(USER, state, answer or self.user.say("nothing"))

    def _add(self, role: str, state: str, content: str) -> None:
        self.messages.append({"role": role, "content": content, "goal": STATE_GOALS[state], "state": state})
        if role == USER:
            self.messages[-1]["refused"], self.user.refused = self.user.refused, []
