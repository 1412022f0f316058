"""CEI in free-running conversation with a batch of simulated users, by the path that serves real ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import torch

from ..dialogue.action import Topic
from ..dialogue.messages import ASSISTANT, GOALS, USER, Message
from ..dialogue.options import Options
from ..dialogue.update import Update
from ..index.tokens import CHAT_ID, EOS_ID, LIST_ID, SLOT
from ..metrics.ranking_metrics import mean_with_margin
from ..models.adapters import ModelRecommender
from ..models.cei.modeling_cei import CEIReading
from ..models.cei.processing_cei import UNDECIDED, UNKNOWN_USER, Example
from ..models.decoding.writing import ReplyWriter
from ..simulation.environment import Judge, RSEnv
from ..simulation.tastes import Scenario
from ..simulation.wordings import mark_items

LIST_LENGTH = 3
_BATCH_SIZE = 256


@dataclass
class Episode:
    """What the agent heard and did. For each turn: both rewards, and whether its goal was the agent's own choice.

    `list_offsets` has, for each list that was sampled, what the ranking added to the model's logits. The agent
    `is_overruled` if the pipeline gave any reply without letting it choose between a question and a list.
    """

    example: Example
    rewards: list[float] = field(default_factory=list)
    controller_rewards: list[float] = field(default_factory=list)
    chose_goal: list[bool] = field(default_factory=list)
    list_offsets: list[np.ndarray] = field(default_factory=list)
    f1: float = 0.0
    items: list[int] = field(default_factory=list)
    is_overruled: bool = False

    def step(self, environment: RSEnv, reply: str) -> str | None:
        """The user's answer, unless the episode is over."""
        answer, reward, terminated, truncated, info = environment.step(reply)
        self.rewards.append(reward)
        self.controller_rewards.append(info["controller_reward"])
        self.f1, self.items = info.get("f1", 0.0), info.get("items", [])
        return None if terminated or truncated else answer


def _with_gumbel_noise(sampler: torch.Generator, logits: torch.Tensor) -> torch.Tensor:
    """The largest entries are then a sample without replacement."""
    uniform = torch.rand(logits.shape, generator=sampler, device=sampler.device).to(logits.device)
    return logits.float() - uniform.clamp_(min=1e-20).log_().neg_().log_()


def roll_out(
    recommender: ModelRecommender,
    judge: Judge,
    scenarios: Sequence[Scenario],
    seeds: Sequence[int],
    sampler: torch.Generator | None = None,
) -> list[Episode]:
    """One episode for each scenario, all in step. With a `sampler`, the agent samples where it would take the best."""
    noise = partial(_with_gumbel_noise, sampler) if sampler else None
    options = Options(top_k=LIST_LENGTH, wording="model", noise=noise)
    environments = [RSEnv([scenario], judge) for scenario in scenarios]
    episodes = [Episode(Example(UNKNOWN_USER)) for _ in scenarios]
    conversations: list[list[Update]] = [[] for _ in scenarios]
    # For each episode that goes on, the messages that have not been read yet.
    unread: dict[int, list[Message]] = {
        row: [{"role": USER, "content": environments[row].reset(seed=seed)[0]}] for row, seed in enumerate(seeds)
    }
    while unread:
        rows = list(unread)
        for row, updates in zip(rows, recommender.interpreter.read(list(unread.values())), strict=True):
            if done := episodes[row].example.turns:
                updates[0] = replace(updates[0], goal=GOALS[done[-1].goal])
            conversations[row] += updates
        user_ids = [scenarios[row].user_id for row in rows]
        turns, reading = recommender.take_turns([conversations[row] for row in rows], user_ids, options)
        assert isinstance(reading, CEIReading)
        logits, unread = reading.item_logits.float().cpu().numpy(), {}
        for place, (row, turn, goal) in enumerate(zip(rows, turns, reading.plan.goals.tolist(), strict=True)):
            episode, heard, reply = episodes[row], reading.examples[place], recommender.reply(turn)
            items = list(turn.action.items) if reply.get("items") else []
            words = [*turn.sentence.ids, EOS_ID] if turn.sentence else []
            episode.example.user = heard.user
            episode.example.turns.append(replace(heard.turns[-1], goal=goal, reply=words, items=items))
            episode.chose_goal.append(heard.turns[-1].goal == UNDECIDED)
            episode.list_offsets += [turn.scores.values - logits[place]] if items and sampler else []
            episode.is_overruled |= not (turn.action.may_ask or turn.action.topic == Topic.INTERVIEW)
            if (answer := episode.step(environments[row], reply["content"])) is not None:
                unread[row] = [reply, {"role": USER, "content": answer}]
    return episodes


def roll_out_bare(
    recommender: ModelRecommender, judge: Judge, scenarios: Sequence[Scenario], seeds: Sequence[int]
) -> list[Episode]:
    """With no reader, state, policy or other scorer. The agent is told what its user refuses, as in training."""
    model, tokenizer = recommender.model, recommender.tokenizer
    environments, writer = [RSEnv([scenario], judge) for scenario in scenarios], ReplyWriter(model, tokenizer)
    episodes = [Episode(Example(UNKNOWN_USER)) for _ in scenarios]
    talks = {
        row: tokenizer.encode_messages([{"role": USER, "content": environments[row].reset(seed=seed)[0]}])
        for row, seed in enumerate(seeds)
    }
    while rows := list(talks):
        heard = [talks[row] for row in rows]
        reading = model.read(tokenizer, heard, [scenarios[row].user_id for row in rows])
        sentences = writer.write(reading, heard, [(LIST_ID, CHAT_ID)] * len(rows))
        for row, sentence, best in zip(rows, sentences, reading.item_logits.topk(LIST_LENGTH).indices, strict=True):
            reply = sentence.text.replace(SLOT, mark_items(tokenizer.catalog, best.tolist()))
            if (answer := episodes[row].step(environments[row], reply)) is None:
                del talks[row]
                continue
            said: Message = {"role": USER, "content": answer, "refused": environments[row].user.refused}
            talks[row] += tokenizer.encode_messages([{"role": ASSISTANT, "content": reply}, said])
    return episodes


def play(
    recommender: ModelRecommender,
    judge: Judge,
    scenarios: Sequence[Scenario],
    seeds: Sequence[int],
    rolling: Callable[..., list[Episode]] = roll_out,
) -> list[Episode]:
    """Greedy episodes, in batches."""
    spans = (slice(start, start + _BATCH_SIZE) for start in range(0, len(scenarios), _BATCH_SIZE))
    return [episode for span in spans for episode in rolling(recommender, judge, scenarios[span], seeds[span])]


def summarise_episodes(
    episodes: Sequence[Episode], scenarios: Sequence[Scenario], num_items: int, reference: Sequence[Episode] = ()
) -> dict[str, Any]:
    """With the `reference` agent's episodes on the same scenarios, also the paired gain over it."""
    users = [scenario.user_id for scenario in scenarios]
    rewards, f1 = np.array([(sum(episode.rewards), episode.f1) for episode in episodes]).T
    row = {
        "episodes": len(episodes),
        "reward": mean_with_margin(rewards, users),
        "F1": mean_with_margin(f1, users),
        "turns": float(np.mean([len(episode.rewards) for episode in episodes])),
        "coverage": len({item for episode in episodes for item in episode.items}) / num_items,
        "overruled": float(np.mean([episode.is_overruled for episode in episodes])),
    }
    if reference:
        row["reward gain"] = mean_with_margin(rewards - [sum(episode.rewards) for episode in reference], users)
        row["F1 gain"] = mean_with_margin(f1 - [episode.f1 for episode in reference], users)
    return row
