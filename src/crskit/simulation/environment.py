"""RSEnv: the simulated user of CEI section 3.3, as a Gymnasium environment."""

import random
import re
import string
from collections.abc import Sequence
from copy import copy
from functools import lru_cache
from typing import Any

import gymnasium

from ..catalog.text import split_words
from ..dialogue.messages import ASSISTANT, MAX_MESSAGE_CHARACTERS
from ..errors import InputError
from ..index.linking import between
from ..metrics.ranking_metrics import f1_score
from ..metrics.text_metrics import sentence_bleu
from ..models.tokenization.tokenizer import CRSTokenizer
from .tastes import MAX_LIST_LENGTH, Scenario
from .user import SimulatedUser
from .wordings import Wordings

SUCCESS_REWARD = 50.0
FAILURE_REWARD = -5.0
MAX_TURNS = 10
SATISFACTION_THRESHOLD = 0.5
UNKNOWN = "unknown"
NOTHING = "nothing"

Intent = tuple[str, str]
_LIST = "ITEMS"
_RUN_OF_ITEMS = re.compile(rf"{_LIST}(?:(?:,| and|, and)? {_LIST})*")


class Judge:
    """Recognises an utterance by its keywords, and scores its wording. Environments can share one.

    A question's keywords are the words that occur in its wordings and in no other question's.
    """

    def __init__(self, tokenizer: CRSTokenizer, wordings: Wordings) -> None:
        self.tokenizer, self.wordings = tokenizer, wordings
        intents = [(state, "") for state in ("ask_name", "ask_age", "ask_occupation", "ask_liked_items", "recommend")]
        intents += [("ask_preferences", relation) for relation in tokenizer.catalog.facts]
        self.references = {
            (state, relation): [
                wordings.fill(template, relation, items=_LIST) for template in wordings.templates[ASSISTANT][state]
            ]
            for state, relation in intents
        }
        words = {
            intent: {word for text in texts for word in split_words(text)} for intent, texts in self.references.items()
        }
        del words["recommend", ""]
        self.keywords = {
            intent: own.difference(*(other for name, other in words.items() if name != intent))
            for intent, own in words.items()
        }
        self.score = lru_cache(maxsize=10_000)(self._score)
        catalog = tokenizer.catalog
        facts = (value for column in catalog.facts.values() for values in column for value in values)
        texts = (*catalog.ids, *catalog.facts, *facts, *wordings.names, str(wordings.templates), wordings.noun)
        characters = "".join(sorted(set(string.printable).union(*texts)))
        self.observation_space = gymnasium.spaces.Text(MAX_MESSAGE_CHARACTERS, charset=characters)
        self.action_space = gymnasium.spaces.Text(MAX_MESSAGE_CHARACTERS, min_length=0, charset=characters)

    def read(self, utterance: str) -> tuple[Intent | None, list[int], float]:
        """The intent (None unless there is exactly one), the items listed, and the BLEU of the wording."""
        links = self.tokenizer.linker.exact_links(utterance)
        intent, bleu = self.score(_RUN_OF_ITEMS.sub(_LIST, _LIST.join(between(utterance, links))), bool(links))
        return intent, [link.item for link in links if link.item is not None], bleu

    def _score(self, template: str, has_items: bool) -> tuple[Intent | None, float]:
        words = set(split_words(template))
        intents = [("recommend", "")] if has_items else [name for name, keys in self.keywords.items() if keys & words]
        if len(intents) != 1:
            return None, 0.0
        return intents[0], sentence_bleu(template, self.references[intents[0]])


class RSEnv(gymnasium.Env[str, str]):
    """Observations are the user's utterances, and actions the agent's, with items as `@<id>`.

    The reward is the meta-controller's; `info["controller_reward"]` is the controller's. An episode ends with a list
    or after ten turns. `reset(options={"scenario": n})` picks a scenario, which is otherwise drawn at random.

    Args:
        scenarios: The simulated users' tastes and targets.
        judge: Reads the agent's utterances, and rewards them.
    """

    def __init__(self, scenarios: Sequence[Scenario], judge: Judge) -> None:
        if not scenarios:
            raise InputError("RSEnv needs at least one scenario.")
        self.scenarios, self.judge = scenarios, judge
        # Copies, so that each has its own seed; building a space anew is slow.
        self.observation_space, self.action_space = copy(judge.observation_space), copy(judge.action_space)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[str, dict[str, Any]]:
        super().reset(seed=seed)
        scenario = self.scenarios[(options or {}).get("scenario", self.np_random.integers(len(self.scenarios)))]
        rng = random.Random(int(self.np_random.integers(2**62)))
        self.user = SimulatedUser(scenario, self.judge.tokenizer.catalog, self.judge.wordings, rng)
        self.asked: set[Intent] = set()
        self.turns = 0
        return self.user.say("greet"), {"user_id": scenario.user_id}

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        self.turns += 1
        intent, items, bleu = self.judge.read(action)
        if items and len(set(items)) == len(items) <= MAX_LIST_LENGTH:
            f1 = f1_score(items, self.user.scenario.targets)
            satisfaction = (f1 + bleu) / 2
            satisfied = f1 > 0 and satisfaction > SATISFACTION_THRESHOLD
            info = {"controller_reward": satisfaction, "f1": f1, "items": items}
            reward = SUCCESS_REWARD if satisfied else FAILURE_REWARD
            return self.user.say("accept" if satisfied else "reject"), reward, True, False, info
        if intent is None or items:
            answer, reward, earned = UNKNOWN, FAILURE_REWARD, 0.0
        else:
            answer, reward, earned = self.user.answer(*intent) or NOTHING, 0.0, bleu * (intent not in self.asked)
            self.asked.add(intent)
        if self.turns >= MAX_TURNS:
            return answer, FAILURE_REWARD, False, True, {"controller_reward": 0.0}
        return answer, reward, False, False, {"controller_reward": earned}
