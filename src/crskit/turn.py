"""One turn, from messages to a result. Everything that talks to a user, real or simulated, takes this path."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from .catalog.catalog import Fact
from .catalog.where import where_mask
from .dialogue.action import Action, ActionKind, Fit, Ranking, Reason, Sentence, Topic
from .dialogue.asking import Asker
from .dialogue.deciding import decide
from .dialogue.labels import Stance
from .dialogue.messages import ASSISTANT, SYSTEM, USER, Message
from .dialogue.options import Options
from .dialogue.questions import Question
from .dialogue.result import Result, mention_records, state_record
from .dialogue.state import State
from .dialogue.tracker import Tracker
from .dialogue.update import Force, Update
from .errors import InputError
from .index.finding import Finder
from .index.index import Index
from .index.linking import Link
from .index.matching import Matcher
from .index.tokens import CHAT_ID, LIST_ID, SLOT, SUGGEST_ID, Conversation
from .ranking.co_mentions import CoMentionScorer, WordScorer
from .ranking.content import ContentScorer
from .ranking.ranker import Ranker, Scores
from .ranking.scorers import Context, ConversationModel, PopularityScorer, Scorer
from .ranking.search import SearchScorer
from .ranking.shared_facts import SharedFactScorer
from .ranking.wish_scorer import WishScorer
from .understanding.interpreter import Interpreter
from .understanding.reader import Reader, bundled_reader
from .wording.templates import Templates, as_a_sentence
from .wording.unmet import unmet

_CACHED_MESSAGES = 8192
_HISTORY_SHOWN, _REPLIES_REMEMBERED = 32, 3
_DECODERS_SMALL_TALK = (Topic.GREETING, Topic.FAREWELL, Topic.ACCEPTED, Topic.TASTES)


@dataclass(frozen=True)
class Turn:
    """What each step made of one conversation. `sentence` is the decoder's, where that words the reply.

    `context` is what the ranking is for. After a question, its state is an earlier one.
    """

    updates: Sequence[Update]
    state: State
    context: Context
    scores: Scores
    ranking: Ranking
    action: Action
    sentence: Sentence | None = None


class Recommender:
    """The turn's steps over one index. `blend` has each scorer's weight."""

    def __init__(
        self,
        index: Index,
        blend: Mapping[str, float],
        conversation_model: ConversationModel | None = None,
        reader: Reader | None = None,
    ) -> None:
        self.index, self.catalog, self.conversation_model = index, index.catalog, conversation_model
        self.interviews = bool(conversation_model and conversation_model.interviews)
        names = index.linker.names
        matcher, self.finder = Matcher(names, self._guess), Finder(names, index.search_vectors)
        self.tracker = Tracker(matcher, self.interviews)
        self.ranker = Ranker(matcher, self.finder)
        self.scorers = self._scorers(matcher)
        for name, scorer in self.scorers.items():
            self.ranker.add(scorer, blend[name])
        self.interpreter = Interpreter(index.linker, reader or bundled_reader(), matcher, self.finder)
        self.asker = Asker(matcher, names.fact_sizes)
        self.templates = Templates(matcher)
        self._is_removed = np.isin(np.arange(len(self.catalog)), self._items(self.catalog.removed))
        self._encode_message = lru_cache(_CACHED_MESSAGES)(index.tokens.encode)

    def _scorers(self, matcher: Matcher) -> dict[str, Scorer]:
        """Those that the index has the data for. Where two give the same reason, the later one's wording is used."""
        index, names = self.index, matcher.names
        vectors, table = index.search_vectors, index.cooccurrence
        scorers: dict[str, Scorer | None] = {
            "wishes": WishScorer(matcher),
            "search": SearchScorer(matcher, self.finder),
            "conversation": self.conversation_model,
            "popularity": None if self.conversation_model else PopularityScorer(index.popularity),
            "content": ContentScorer(names, vectors) if vectors else None,
            "words": WordScorer(index, table) if table and table.weights.any() else None,
            "co_mentions": CoMentionScorer(index, table) if table else None,
            "shared_facts": SharedFactScorer(names) if index.catalog.facts else None,
        }
        return {name: scorer for name, scorer in scorers.items() if scorer}

    def _guess(self, fact: Fact) -> np.ndarray | None:
        token, vectors = self.index.tokens.fact_ids.get(fact.key), self.index.search_vectors
        chances = self.conversation_model.guess(token) if self.conversation_model and token is not None else None
        return vectors.refined(fact.key, chances) if vectors and chances is not None else chances

    def respond(
        self, conversations: Sequence[Sequence[Message]], user_ids: Sequence[str | None], options: Options
    ) -> list[Result]:
        turns, _ = self.take_turns(self.interpreter.read(conversations), user_ids, options)
        return [self.result(turn, options) for turn in turns]

    def take_turns(
        self, conversations: Sequence[Sequence[Update]], user_ids: Sequence[str | None], options: Options
    ) -> tuple[list[Turn], Any]:
        """With the conversation model's state after reading them."""
        model = self.conversation_model
        rows = zip(conversations, user_ids, strict=True)
        history = tuple(self._items(options.history))
        states = [self.tracker.fold(some, partial(self._shown, some, who, options), history) for some, who in rows]
        lists = (state.screen.listed_from or (state, None) for state in states)
        ranked = [(updates[:length], state) for updates, (state, length) in zip(conversations, lists, strict=True)]
        contexts, reading = self._read(ranked, user_ids, options)
        turns, scored = [], self._score(contexts, options)
        for updates, state, context, scores in zip(conversations, states, contexts, scored, strict=True):
            drawn = model.sampled(scores.values, options.noise) if model and options.noise else scores.values
            ranking = replace(scores, values=drawn).best(options.top_k)
            action = decide(state, ranking, partial(self._questions, state, scores), self.interviews)
            turns.append(Turn(updates, state, context, scores, ranking, action))
        acts = [self._decoders_acts(turn.action, options) for turn in turns]
        if any(acts):
            if not model:
                raise InputError('A catalogue alone has no decoder: leave out wording="model".')
            encoded = [context.conversation for context in contexts]
            sentences = model.write(reading, encoded, [some or [CHAT_ID] for some in acts], options.noise)
            turns = [
                _as_written(*row[1:], options) if row[0] else row[1] for row in zip(acts, turns, sentences, strict=True)
            ]
        return turns, reading

    def _questions(self, state: State, scores: Scores) -> Sequence[Question]:
        return self.asker.questions(state, scores.likely())

    def _read(
        self, rows: Sequence[tuple[Sequence[Update], State]], user_ids: Sequence[str | None], options: Options
    ) -> tuple[list[Context], Any]:
        encoded = [self._encode(updates, state, options) for updates, state in rows]
        if self.conversation_model:
            logits, reading = self.conversation_model.read(encoded, user_ids, options.noise)
        else:
            logits, reading = np.broadcast_to(self.index.popularity, (len(rows), len(self.catalog))), None
        return list(map(Context, (state for _, state in rows), encoded, logits)), reading

    def _score(self, contexts: Sequence[Context], options: Options) -> Iterator[Scores]:
        return self.ranker.score(contexts, self._permitted(options), options.exclude_mentioned)

    def _items(self, ids: Sequence[str]) -> list[int]:
        """An id that the catalogue lacks names nothing that could be shown."""
        return [self.catalog.index[item_id] for item_id in dict.fromkeys(ids) if item_id in self.catalog.index]

    def _permitted(self, options: Options) -> np.ndarray:
        where = where_mask(self.catalog, options.where or {})
        if options.candidates is not None:
            where &= where_mask(self.catalog, {"id": options.candidates})
        allowed = ~self._is_removed
        allowed[self._items(options.exclude)] = False
        return where & self.catalog.for_offers(allowed)

    def _shown(
        self,
        updates: Sequence[Update],
        user_id: str | None,
        options: Options,
        state: State,
        turn: int,
        length: int | None,
    ) -> Sequence[int]:
        """Calls keep no state, so the list that went with an earlier reply is worked out again."""
        contexts, _ = self._read([(updates[:turn], state)], [user_id], options)
        return next(self._score(contexts, options)).best(length or options.top_k).items

    def _encode(self, updates: Sequence[Update], state: State, options: Options) -> Conversation:
        """The model is shown the item behind "the second one", and never what is no longer wanted."""
        refused = {fact.key for wish in state.having(Force.REFUSAL) for fact in wish.facts} | state.search.lifted
        pointers = {
            reference.start for update in updates for reference in update.references if reference.place is not None
        }
        pointed = {(turn, m.link.start): m.link for turn, m in state.mentions if m.link.start in pointers}
        encoded = []
        if history := [item for item in self._items(options.history) if item in state.liked and state.likes_turn < 0][
            -_HISTORY_SHOWN:
        ]:
            links = tuple(Link(place, place + 1, item) for place, item in enumerate(history))
            encoded.append(self._encode_message(USER, "@" * len(history), links, ()))
        for turn, update in enumerate(updates):
            if update.role == SYSTEM or turn < max(state.first_turn, state.likes_turn):
                continue
            links = update.links
            if update.references:
                found = {pointed.get((turn, r.start)) for r in update.references if r.place is not None}
                links = tuple(sorted([*links, *filter(None, found)], key=lambda link: link.start))
            unwanted = [
                link for link in links if (link.fact.key in refused if link.fact else link.item in state.disliked)
            ]
            hidden = (*update.unwanted, *((link.start, link.end) for link in unwanted))
            message = self._encode_message(update.role, update.text, links, hidden)
            encoded.append(replace(message, goal=update.goal) if update.goal else message)
        return encoded

    def _decoders_acts(self, action: Action, options: Options) -> list[int]:
        """What the decoder may do, if it has a say."""
        if not options.generate_response:
            return []
        is_asked = options.wording == "model"
        is_small_talk = not action.offered and (action.question or action.topic in _DECODERS_SMALL_TALK)
        if action.topic == Topic.INTERVIEW or (is_asked and is_small_talk):
            return [CHAT_ID]
        if not action.offered or not (is_asked or action.may_ask):
            return []
        return [LIST_ID if len(action.items) > 1 or self.interviews else SUGGEST_ID, *[CHAT_ID] * action.may_ask]

    def reply(self, turn: Turn) -> Message:
        action, notes = turn.action, unmet(turn.action, turn.ranking, self.catalog)
        if turn.sentence:
            sentence = turn.sentence.text.replace(SLOT, self.templates.names(action.items, turn.scores.choice))
        else:
            earlier = [update.text for update in turn.updates if update.role == ASSISTANT]
            said = " ".join(earlier[-_REPLIES_REMEMBERED:]).lower()
            reasons = partial(self._reasons, turn, said)
            sentence = self.templates.say(action, turn.scores.choice, reasons, len(earlier), _fit_of(turn))
        content = " ".join([*notes, sentence])
        message: Message = {
            "role": ASSISTANT,
            "content": content,
            "items": [self.catalog.ids[i] for i in action.offered],
        }
        if action.question:
            message["asked"] = action.question.record()
        return message

    def _reasons(self, turn: Turn, said: str, item: int) -> list[Reason]:
        """An offer does not repeat what was just said of the same product, or of any work."""
        reasons, action = self.ranker.reasons(turn.context.state, item), turn.action
        if action.kind == ActionKind.EXPLAIN or not (action.is_again or self.catalog.is_of_works):
            return reasons
        return [reason for reason in reasons if reason.clause.lower().removeprefix("it ") not in said]

    def result(self, turn: Turn, options: Options) -> Result:
        catalog, message = self.catalog, self.reply(turn) if options.generate_response else None
        reasons = {item: self.ranker.reasons(turn.context.state, item) for item in turn.ranking.items}
        return {
            "action": str(turn.action.kind),
            "response": message["content"] if message else None,
            "message": message,
            "recommendations": [
                {
                    "id": catalog.ids[item],
                    "title": catalog.titles[item],
                    "score": score,
                    "reasons": [reason.note for reason in reasons[item]],
                    "why": as_a_sentence(next((reason.clause for reason in reasons[item] if reason.clause), "")),
                    "fields": turn.scores.choice.fields(item),
                }
                for item, score in zip(turn.ranking.items, turn.ranking.scores, strict=True)
            ],
            "mentions": mention_records(turn.state, turn.updates, catalog),
            "state": state_record(turn.state, catalog),
            "unmet": unmet(turn.action, turn.ranking, catalog),
        }


def _fit_of(turn: Turn) -> Fit:
    action, thing = turn.action, turn.state.thing
    is_unmet = turn.ranking.set_aside or action.unavailable or (thing and thing.is_absent)
    return Fit.NEAREST if is_unmet or any(w.stance == Stance.WANTED for w in action.unknown) else turn.ranking.fit


def _as_written(turn: Turn, sentence: Sentence, options: Options) -> Turn:
    """The turn once the decoder has had its say. An interviewer may have asked where it could have offered."""
    if sentence.offers:
        offer = replace(turn.action, kind=ActionKind.RECOMMEND, topic=None, question=None)
        return replace(turn, action=offer, sentence=sentence) if options.wording == "model" else turn
    kind = ActionKind.ASK if sentence.text.endswith("?") else ActionKind.CHAT
    return replace(turn, action=Action(kind, topic=Topic.INTERVIEW, unknown=turn.action.unknown), sentence=sentence)
