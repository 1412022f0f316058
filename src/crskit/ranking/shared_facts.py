"""Scoring by the facts that an item shares with those of the conversation."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from ..catalog.schema import Role
from ..catalog.text import join_names, name_key
from ..dialogue.action import Reason
from ..dialogue.state import State
from ..index.names import NameIndex
from .scorers import LATEST_LIKED, Context, like

_FACT_TURNS, _OF_A_NAMED_FACT, _FADING = 12, 0.3, 0.8
_MAX_SHARED_NAMED = 2
_MAX_SHARE_OF_A_TELLING_FACT = 0.3


class SharedFactScorer:
    """Pick a fact of the conversation or of its items, and then an item that holds it. A rare fact counts for most."""

    def __init__(self, names: NameIndex) -> None:
        self.names, self.catalog = names, names.catalog

    def scores(self, contexts: Sequence[Context]) -> Iterator[np.ndarray | None]:
        catalog = self.catalog
        for context in contexts:
            weights: dict[tuple[str, str], float] = defaultdict(float, self._named_facts(context))
            for item, weight in context.anchors.items():
                facts = [(name, name_key(value)) for name, column in catalog.facts.items() for value in column[item]]
                for fact in facts:
                    weights[fact] += weight / len(facts)
            odds = np.zeros(len(catalog) if weights else 0, dtype=np.float32)
            for (name, key), weight in weights.items():
                if holders := catalog.holders.get(key, {}).get(name):
                    odds[holders] += weight * len(catalog) / len(holders)
            yield np.log1p(odds) if weights else None

    def _named_facts(self, context: Context) -> Iterator[tuple[tuple[str, str], float]]:
        """Those that either side has brought up and nobody has refused, the latest weighing most."""
        for age, message in reversed(list(enumerate(reversed(context.conversation[-_FACT_TURNS:])))):
            for link, is_refused in zip(message.links, message.link_refused, strict=True):
                if link.fact and not is_refused:
                    yield (link.fact.relation, link.fact.key), _OF_A_NAMED_FACT * _FADING**age

    def reasons(self, state: State, item: int) -> Iterator[Reason]:
        """The liked item with which it shares the rarest fact."""
        catalog = self.catalog
        # Two coats are both coats, which goes without saying.
        telling = [
            n for n in catalog.facts if n not in catalog.flags and (catalog.is_of_works or catalog.role(n) != Role.KIND)
        ]
        shared = sorted(
            (len(catalog.holders[key][name]), value, liked)
            for liked in state.liked[-LATEST_LIKED:]
            for name, column in catalog.facts.items()
            for value in column[item]
            if liked != item and name in telling and value in column[liked] and (key := name_key(value))
        )
        if shared and shared[0][0] < _MAX_SHARE_OF_A_TELLING_FACT * len(catalog):
            values = dict.fromkeys(value for _, value, liked in shared if liked == shared[0][2])
            common = join_names(list(values)[:_MAX_SHARED_NAMED])
            yield like(self.names, shared[0][2], f"has {common} in common with")
