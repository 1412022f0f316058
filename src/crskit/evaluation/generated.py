"""The CEI paper's Table 3, on generated dialogues: goal precision, BLEU, F1 and per-user F1."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch

from ..dialogue.messages import ASSISTANT, GOALS, Dialogue
from ..index.tokens import CHAT_ID, LIST_ID, SLOT_ID, SPECIAL_TOKENS
from ..metrics.ranking_metrics import f1_score, mean_with_margin
from ..metrics.text_metrics import sentence_bleu
from ..models.cei.modeling_cei import CEIForConversationalRecommendation, Plan
from ..models.cei.processing_cei import UNDECIDED
from ..models.decoding.replies import decode
from ..models.tokenization.tokenizer import CRSTokenizer
from ..simulation.wordings import mark_items
from .cases import BATCH_SIZE, Case, batches, model_scores
from .protocols import Scorer
from .rollouts import LIST_LENGTH
from .simple_baselines import build_simple

_DIALOGUES_FOR_REPLIES = 1000
_BASELINES = {
    "Stated facts, then popularity": "stated facts",
    "Item neighbours": "item neighbours",
    "Popularity": "popularity",
}


@dataclass
class FirstLists:
    """Each dialogue's first list as a case, the liked items in it, and all that each user liked in any list."""

    cases: list[Case]
    liked: list[list[int]]
    liked_by_user: dict[str | None, set[int]]

    @classmethod
    def of(cls, tokenizer: CRSTokenizer, dialogues: Sequence[Dialogue]) -> "FirstLists":
        lists = cls([], [], defaultdict(set))
        for number, dialogue in enumerate(dialogues):
            messages, user_id = dialogue["messages"], dialogue.get("user_id")
            offers = [index for index, message in enumerate(messages) if message.get("disliked") is not None]
            for index in offers:
                reply = tokenizer.encode_message(ASSISTANT, messages[index]["content"])
                disliked = messages[index]["disliked"] or ()
                liked = [item for item in reply.marked_items if tokenizer.catalog.ids[item] not in disliked]
                lists.liked_by_user[user_id].update(liked)
                if index == offers[0]:
                    lists.cases.append(Case(number, user_id, tokenizer.encode_messages(messages[:index]), reply))
                    lists.liked.append(liked)
        return lists

    def score(self, scorer: Scorer) -> dict[str, Any]:
        """Every system lists its three best items that the user has not named."""
        suggested = []
        for batch in batches(self.cases):
            for case, scores in zip(batch, scorer(batch), strict=True):
                scores[case.named] = -np.inf
                suggested.append(np.argpartition(-scores, min(LIST_LENGTH, len(scores) - 1))[:LIST_LENGTH].tolist())
        by_user: dict[str | None, set[int]] = defaultdict(set)
        for case, items in zip(self.cases, suggested, strict=True):
            by_user[case.user_id].update(items)
        per_dialogue = [f1_score(items, liked) for items, liked in zip(suggested, self.liked, strict=True)]
        per_user = [f1_score(items, self.liked_by_user[user_id]) for user_id, items in by_user.items()]
        return {
            "F1": mean_with_margin(per_dialogue, [str(case.user_id) for case in self.cases]),
            "per-user F1": mean_with_margin(per_user, range(len(per_user))),
        }


def _replies(model: CEIForConversationalRecommendation, tokenizer: CRSTokenizer, plan: Plan) -> list[str]:
    """The bare model's reply to each turn of the plan, as the paper scores it."""
    tokens = torch.arange(model.config.reply_vocab_size, device=model.device).expand(len(plan.goals), -1)
    words, acts = (tokens >= len(SPECIAL_TOKENS)) | (tokens == SLOT_ID), (tokens == LIST_ID) | (tokens == CHAT_ID)
    replies = decode(model.plan_stepper(plan), acts, words, words, model.config.max_reply_length - 1)
    lists = model.rank(plan).topk(min(LIST_LENGTH, model.config.num_items)).indices.tolist()
    return [
        tokenizer.render([tokenizer.words[token] for token in reply[1:]], [mark_items(tokenizer.catalog, items)])
        for reply, items in zip(replies, lists, strict=True)
    ]


@torch.no_grad()
def turn_scores(
    model: CEIForConversationalRecommendation, tokenizer: CRSTokenizer, dialogues: Sequence[Dialogue]
) -> dict[str, Any]:
    """The share of turns with the right goal, and the mean sentence BLEU of the reply, each from the true history."""
    processor = model.processor(tokenizer)
    right, bleu = [], []
    for start in range(0, len(dialogues), BATCH_SIZE):
        chunk = dialogues[start : start + BATCH_SIZE]
        examples = [processor.example(dialogue) for dialogue in chunk]
        batch = {name: tensor.to(model.device) for name, tensor in processor(examples).items()}
        heard = model.hear(batch["input_ids"], batch["fact_ids"], batch["utterance_index"])
        undecided = torch.full_like(batch["goal_ids"], UNDECIDED)
        plan = model.plan(heard, batch["previous_ids"], batch["turn_mask"], batch["user_ids"], undecided)
        right += (plan.goals == batch["goal_ids"]).tolist()
        references = []
        for dialogue, example in zip(chunk, examples, strict=True):
            replies = [message["content"] for message in dialogue["messages"] if message["role"] == ASSISTANT]
            references += replies[: len(example)]
        said = _replies(model, tokenizer, plan)
        bleu += [sentence_bleu(text, [reference]) for text, reference in zip(said, references, strict=True)]
    return {
        "goal precision": float(np.mean(right)) if model.config.hierarchical else None,
        "BLEU": float(np.mean(bleu)),
    }


def random_turn_scores(tokenizer: CRSTokenizer, dialogues: Sequence[Dialogue]) -> dict[str, Any]:
    rng = random.Random(0)
    replies = [message for dialogue in dialogues for message in dialogue["messages"] if message["role"] == ASSISTANT]
    noise = (tokenizer.decode(rng.choices(range(len(tokenizer)), k=rng.randint(1, 10))) for _ in replies)
    right = [rng.choice(GOALS) == reply["goal"] for reply in replies]
    bleu = [sentence_bleu(text, [reply["content"]]) for text, reply in zip(noise, replies, strict=True)]
    return {"goal precision": float(np.mean(right)), "BLEU": float(np.mean(bleu))}


def score_generated_dialogues(
    models: Mapping[str, CEIForConversationalRecommendation],
    tokenizer: CRSTokenizer,
    dialogues: Sequence[Dialogue],
    reworded: Sequence[Dialogue],
    tastes: Sequence[Sequence[int]],
) -> dict[str, dict[str, Any]]:
    """The controls use the first of `models`.

    Args:
        reworded: The same dialogues in the user wordings kept out of training.
        tastes: Each user's liked items in the training ratings, for the baselines.
    """
    lists, sample = FirstLists.of(tokenizer, dialogues), dialogues[:_DIALOGUES_FOR_REPLIES]
    rows = {
        name: turn_scores(model, tokenizer, sample) | lists.score(partial(model_scores, model, tokenizer))
        for name, model in models.items()
    }
    name, model = next(iter(models.items()))
    scorer, processor = partial(model_scores, model, tokenizer), model.processor(tokenizer)

    @torch.no_grad()
    def without_z(cases: Sequence[Case]) -> np.ndarray:
        batch = processor([processor.context(case.context, case.user_id) for case in cases])
        return model.rank(model.last_plan(batch, silence_z=True)).cpu().numpy()

    others = random.Random(0).sample(lists.cases, len(lists.cases))
    unseen = turn_scores(model, tokenizer, reworded[:_DIALOGUES_FOR_REPLIES])
    rows[f"{name}, unseen wordings"] = unseen | FirstLists.of(tokenizer, reworded).score(scorer)
    if model.config.hierarchical:
        rows[f"{name}, z zeroed"] = lists.score(without_z)
    rows[f"{name}, another dialogue's preferences"] = lists.score(
        lambda cases: scorer([replace(case, context=others[case.dialogue].context) for case in cases])
    )
    for name, method in _BASELINES.items():
        rows[name] = lists.score(partial(model_scores, build_simple(tokenizer, method, tastes=tastes), tokenizer))
    rng = np.random.default_rng(0)
    by_chance = lists.score(lambda cases: rng.random((len(cases), len(tokenizer.catalog))))
    return rows | {"Random": random_turn_scores(tokenizer, sample) | by_chance}
