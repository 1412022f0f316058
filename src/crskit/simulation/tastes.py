"""A user's taste as a decision tree over facts (CEI section 3.1), and the scenarios that it gives."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from ..catalog.catalog import Catalog
from ..catalog.text import name_key
from ..tables.ratings import Profile
from .requests import MIN_FACT_ITEMS

MAX_LIST_LENGTH = 5
_MAX_STATED_VALUES = 5
_MAX_TREE_FEATURES = 64
_MAX_TREE_DEPTH = 24
_MIN_RATINGS_TO_HATE = 3
_MAX_LIKED_SHARE_TO_HATE = 0.25
_CHANCE_OF_CLEAN_LIST = 0.6

Feature = tuple[str, str]


def item_features(catalog: Catalog) -> list[list[Feature]]:
    """Each item's `(relation, value)` pairs, less the values that only one item has: naming one gives the item away."""
    shared = {key for key in catalog.holders if len(catalog.items_with(key)) >= MIN_FACT_ITEMS}
    features: list[list[Feature]] = [[] for _ in catalog.ids]
    for relation, column in catalog.facts.items():
        for own, values in zip(features, column, strict=True):
            own += [(relation, value) for value in values if name_key(value) in shared]
    return features


@dataclass
class Preferences:
    likes: dict[str, list[str]]
    hates: dict[str, list[str]]


@dataclass
class Scenario:
    """What one dialogue is about. The first list is `targets` and `disliked`; refining replaces the latter."""

    user_id: str
    profile: Profile
    targets: list[int]
    disliked: list[int]
    replacements: list[int]
    favourites: list[int]
    preferences: Preferences
    refined_preferences: Preferences


class Taste:
    def __init__(self, features: Sequence[list[Feature]], items: np.ndarray, liked: np.ndarray) -> None:
        self.features = features
        self.liked_items: list[int] = items[liked].tolist()
        self.rated = Counter(feature for item in items.tolist() for feature in features[item])
        self.enjoyed = Counter(feature for item in self.liked_items for feature in features[item])
        self._nodes = self._fit_tree(items.tolist(), liked)

    def _fit_tree(self, items: list[int], liked: np.ndarray) -> list[tuple[Feature | None, int, int, bool]]:
        """Each node's feature (None at a leaf), its children without and with it, and whether it predicts a liking."""
        share = liked.mean()
        if not 0 < share < 1:
            return []
        # Heavy raters have thousands of features; the tree gets those whose likings stray most from their average.
        surprise = {f: (self.enjoyed[f] - share * count) ** 2 / count for f, count in self.rated.items() if count > 1}
        columns = sorted(surprise, key=surprise.__getitem__, reverse=True)[:_MAX_TREE_FEATURES]
        if not columns:
            return []
        column_of = {feature: number for number, feature in enumerate(columns)}
        matrix = np.zeros((len(items), len(columns)), dtype=np.float32)
        for row, item in enumerate(items):
            matrix[row, [column_of[feature] for feature in self.features[item] if feature in column_of]] = 1
        tree = DecisionTreeClassifier(max_depth=_MAX_TREE_DEPTH, random_state=0).fit(matrix, liked).tree_
        tested = [columns[column] if column >= 0 else None for column in tree.feature]
        predicts_liking = tree.value[:, 0, 1] > tree.value[:, 0, 0]
        return list(
            zip(tested, tree.children_left.tolist(), tree.children_right.tolist(), predicts_liking, strict=True)
        )

    def path(self, item: int) -> list[Feature]:
        """The features tested on the way to an item, if the tree classifies it as liked."""
        path: list[Feature] = []
        node, held = 0, set(self.features[item])
        while self._nodes:
            feature, without, having, liked = self._nodes[node]
            if feature is None:
                return path if liked else []
            path.append(feature)
            node = having if feature in held else without
        return path

    def preferences(self, rng: random.Random, targets: Sequence[int]) -> Preferences:
        """Likes come from the targets' decision paths, and from their own facts for a relation that no path has.

        A path's "not X" becomes "I hate X" only if the user's ratings of X say so.
        """
        own = dict.fromkeys(feature for item in targets for feature in self.features[item])
        tested = dict.fromkeys(feature for item in targets for feature in self.path(item))
        preferences = Preferences({}, {})
        for relation in dict.fromkeys(relation for relation, _ in own):
            candidates = [feature for feature in own if feature[0] == relation]
            values = [feature for feature in candidates if feature in tested]
            if not values:
                values = list(dict.fromkeys(rng.choices(candidates, [self.enjoyed[f] + 0.5 for f in candidates], k=2)))
            count = rng.randint(1, min(_MAX_STATED_VALUES, len(values)))
            preferences.likes[relation] = [value for _, value in rng.sample(values, count)]
        own_values = {value for _, value in own}
        for feature in tested:
            rated = self.rated[feature]
            hated = rated >= _MIN_RATINGS_TO_HATE and self.enjoyed[feature] <= _MAX_LIKED_SHARE_TO_HATE * rated
            if hated and feature[1] not in own_values:
                preferences.hates.setdefault(feature[0], [feature[1]])
        return preferences

    def scenarios(
        self, rng: random.Random, user_id: str, profile: Profile, items: np.ndarray, liked: np.ndarray
    ) -> Iterator[Scenario]:
        """Lists drawn from these ratings until every liked item has been in one. No rating is drawn twice."""
        good, bad = (rng.sample(pool.tolist(), len(pool)) for pool in (items[liked], items[~liked]))
        while good:
            chosen = [good.pop() for _ in range(min(rng.randint(2, MAX_LIST_LENGTH), len(good)))]
            is_clean = rng.random() < _CHANCE_OF_CLEAN_LIST
            wrong = 0 if is_clean else min(rng.randint(1, len(chosen)), len(chosen) - 1, len(bad))
            replacements, targets = chosen[:wrong], chosen[wrong:]
            others = rng.sample(self.liked_items, min(len(self.liked_items), MAX_LIST_LENGTH + 3))
            yield Scenario(
                user_id,
                profile,
                targets,
                [bad.pop() for _ in range(wrong)],
                replacements,
                [item for item in others if item not in chosen][: rng.randint(1, 3)],
                self.preferences(rng, targets),
                self.preferences(rng, replacements),
            )
