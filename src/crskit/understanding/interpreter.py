"""One message to an `Update`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TypeVar

from ..bulk import BatchCache
from ..catalog.schema import YEAR
from ..catalog.text import (
    FUNCTION_WORDS,
    name_key,
    plain_apostrophes,
    plural,
    spoken_relation,
)
from ..catalog.titles import bare_title
from ..dialogue.labels import FAVOURS, QUESTIONS, REQUESTS, Intent, Kind, Mark, Stance
from ..dialogue.messages import ASSISTANT, MAX_OFFERED, SYSTEM, USER, Asked, Message
from ..dialogue.questions import Question, asked_in
from ..dialogue.update import Comparison, Degree, Mention, Reference, Update, Wish
from ..index.faq import Faq
from ..index.finding import Finder
from ..index.lexicon import SURE
from ..index.linking import Link, Linker, between, with_links_as
from ..index.matching import Matcher
from ..index.phrases import WORD
from .ages import age_wishes
from .amounts import amounts
from .bounds import lower_case, words_before
from .column_finder import ColumnFinder
from .columns_in_context import with_columns_in_context
from .comparisons import comparisons
from .inquiries import with_inquiries
from .quantities import Quantities, merged
from .reader import Prompt, Reader, sought_after
from .references import find_references, whole_number
from .second_looks import with_settled_intent
from .second_names import links_in
from .short_answers import as_answer
from .spans import SpanReader
from .tagged import TaggedText, overlaps
from .values import value_wishes, with_alternatives_joined
from .years import age_comparisons, year_wishes

_CACHED_MESSAGES = 8192
_SYSTEM_MESSAGE = Update("", SYSTEM)
_QUOTED = re.compile(r"“[^”]*”")
_MAY_BE_OF_THE_SHOP = (Intent.ASK_SHOP, Intent.OFF_TOPIC, Intent.ABOUT_YOU)
_POLITE = {"please", "pls", "plz"}
_MAX_OTHER_WORDS, _WORDS_OF_A_TITLE = 2, 5
# The cosine with some item's description from which a message is about the catalogue after all.
_VERY_LIKE, _LIKE_SOME_GOODS = 0.52, 0.36

Stretch = TypeVar("Stretch", Link, Wish, Reference)


class Interpreter:
    """Reads each of the user's messages with the reader, which is also told what is being sought and what was asked."""

    def __init__(
        self, linker: Linker, reader: Reader, matcher: Matcher | None = None, finder: Finder | None = None
    ) -> None:
        """With no `finder`, the items' vectors are not consulted."""
        names = linker.names
        self.linker, self.reader, self.catalog = linker, reader, names.catalog
        matcher, self.finder = matcher or Matcher(names), finder or Finder(names, None, may_embed=False)
        self.columns = ColumnFinder(matcher.answerer)
        nouns = [
            self.catalog.noun,
            *(spoken_relation(name) for name in self.columns.columns if name not in self.catalog.flags),
        ]
        self._fillers = FUNCTION_WORDS | {*nouns, *map(plural, nouns), *self.catalog.terms}
        self.quantities, self.faq = Quantities(names, self.columns), Faq(self.catalog.site.get("faq", {}))
        self.spans = SpanReader(matcher, self.finder, self.columns, self._fillers)
        self._read_prompts = BatchCache(self._updates, _CACHED_MESSAGES)
        # A message that comes again gives the very same update, by which the tracker knows a conversation again.
        self._read_reply, self._read_answer = (
            lru_cache(_CACHED_MESSAGES)(read) for read in (self._offer, self._answer)
        )

    def read_texts(self, texts: Sequence[str]) -> list[Update]:
        """Each as the opening of a conversation."""
        return self._read_prompts(list(map(Prompt, texts)))

    def read(self, conversations: Sequence[Sequence[Message]]) -> list[list[Update]]:
        """Turn by turn, since a reading depends on those before it."""
        rows: list[list[Update]] = [[] for _ in conversations]
        sought = [""] * len(rows)
        for turn in range(max(map(len, conversations), default=0)):
            prompts = {}
            for row, messages in enumerate(conversations):
                if turn < len(messages) and messages[turn]["role"] != USER:
                    rows[row].append(self._other(messages[turn]))
                elif turn < len(messages) and (withdraws := messages[turn].get("withdraws")):
                    rows[row].append(Update("", intent=Intent.REQUEST, withdraws=tuple(withdraws)))
                elif turn < len(messages):
                    question = rows[row][-1].question if turn else None
                    asked = spoken_relation(question.column) if question else ""
                    prompts[row] = Prompt(messages[turn]["content"], sought[row], asked), question
            updates = self._read_prompts([prompt for prompt, _ in prompts.values()]) if prompts else []
            for (row, (prompt, question)), update in zip(prompts.items(), updates, strict=True):
                rows[row].append(self._read_answer(prompt, question) if question and question.options else update)
                sought[row] = update.sought
        return rows

    def _answer(self, prompt: Prompt, question: Question) -> Update:
        (update,) = self._read_prompts([prompt])
        return as_answer(update, question, self.catalog, lambda part: self.read_texts([part])[0])

    def _other(self, message: Message) -> Update:
        if message["role"] != ASSISTANT:
            return _SYSTEM_MESSAGE
        ids, asked = message.get("items"), message.get("asked")
        question = (asked["column"], *asked["options"]) if asked else ()
        # An item that has left the catalogue since is no longer on offer.
        offered = None if ids is None else tuple(self.catalog.index[i] for i in ids if i in self.catalog.index)
        return self._read_reply(message["content"], offered, question)

    def _offer(self, text: str, offered: tuple[int, ...] | None, asked: tuple[str, ...]) -> Update:
        update = self._reply(text) if offered is None else replace(self._reply(text), offered=offered, is_ours=True)
        return (
            replace(update, question=self._question({"column": asked[0], "options": [*asked[1:]]})) if asked else update
        )

    def _question(self, asked: Asked) -> Question:
        return Question.from_record(asked, self.catalog, self.linker.names.facts)

    def _reply(self, text: str) -> Update:
        """The one fallback for a reply that comes as text alone: it offers the items that it names."""
        question = None
        if found := asked_in(text, self.columns.columns):
            # The options are left out, or the conversation model would take them for recommendations.
            question, text = self._question(found[0]), text[: found[1]].strip() or "?"
        exact = self.linker.exact_links(text)
        links = self.linker.link(text, exact=exact)
        # Our replies write every item by its label, and put the user's own words in quotes.
        quoted = [match.span() for match in _QUOTED.finditer(text)]
        is_ours = bool(question) or any(text[link.start] != "@" for link in exact)
        mentions = tuple(
            Mention(link, Stance.NEUTRAL)
            for link in links
            if link in exact or not ((is_ours and not link.fact) or any(a < link.start < b for a, b in quoted))
        )
        update = Update(text, ASSISTANT, mentions=mentions, question=question, is_ours=is_ours)
        return replace(update, offered=tuple(dict.fromkeys(update.items)))

    def _updates(self, prompts: Sequence[Prompt]) -> Iterator[Update]:
        shown = [self._spelt_out(prompt.text) for prompt in prompts]
        tagged = self.reader.tag([p._replace(text=text) for p, (text, _, _) in zip(prompts, shown, strict=True)])
        for prompt, (_, typed, spelt), tags in zip(prompts, shown, tagged, strict=True):
            update = self._update(tags, spelt)
            spans = ((tags.text[span.start : span.end], span.kind, span.stance) for span in tags.spans)
            update = replace(update, text=prompt.text, sought=sought_after(prompt.sought, update.intent, spans))
            yield _as_typed(update, typed, spelt) if typed else update

    def _spelt_out(self, text: str) -> tuple[str, list[Link], list[Link]]:
        """The text with a plain title for each `@id` or label, and those links before and after."""
        typed = self.linker.exact_links(text)
        whole = (bare_title(self.catalog.titles[link.item]) for link in typed if link.item is not None)
        # A long title's own words could pass for wishes.
        titles = [" ".join(WORD.findall(title)[:_WORDS_OF_A_TITLE]) or title for title in whole]
        spelt, end = [], 0
        for piece, title, link in zip(between(text, typed), titles, typed, strict=False):
            spelt.append(Link(end + len(piece), end := end + len(piece) + len(title), link.item))
        return plain_apostrophes(with_links_as(text, typed, titles)), typed, spelt

    def _update(self, tagged: TaggedText, exact: Sequence[Link]) -> Update:
        text, intent, links = lower_case(tagged.text), tagged.intent, links_in(tagged, exact, self.linker)
        # Whoever names a thing that we have is shopping, whatever the FAQ says of it.
        is_shopping = (
            self.faq.answers
            and intent in REQUESTS
            and any(self.spans.is_stocked(tagged, span) for span in tagged.spans)
        )
        answer = "" if is_shopping else self.faq.answer(tagged.text, intent in _MAY_BE_OF_THE_SHOP)
        if answer or intent == Intent.ASK_SHOP:
            return Update(tagged.text, intent=Intent.ASK_SHOP, answer=answer, may_ask=0 if answer else tagged.may_ask)
        if intent == Intent.OFF_TOPIC and self._is_about_the_items(tagged):
            whole = Wish(Stance.WANTED, tagged.text, Kind.DESCRIPTION, end=len(text))
            return Update(tagged.text, intent=Intent.NEW_SEARCH, wishes=(whole,), may_ask=tagged.may_ask)
        other_words = [word for piece in between(text, links) for word in WORD.findall(piece)]
        mentions = [Mention(link, tagged.stance(link.start, link.end)) for link in links]
        if links and set(other_words) <= _POLITE and intent not in QUESTIONS:
            # Names alone: a fact is asked for, and so is a product. A work is one that was liked.
            intent, are_goods = intent if intent in REQUESTS else Intent.REQUEST, not self.catalog.is_of_works
            mentions = [Mention(link, Stance.WANTED if link.fact or are_goods else Stance.LIKED) for link in links]
        references, mentions = find_references(tagged, mentions)
        wishes, orders = self._wishes(tagged, mentions)
        marked = [(span.start, span.end) for span in tagged.spans]
        asides = (word[0] for word in WORD.finditer(text) if not overlaps(*word.span(), marked))
        update = Update(
            tagged.text,
            intent=intent,
            mentions=tuple(mentions),
            wishes=tuple(wishes),
            comparisons=tuple(orders),
            references=tuple(references),
            count=_count(tagged),
            bare_number=_bare_number(tagged),
            may_compare=tagged.may_compare,
            may_ask=tagged.may_ask,
            may_stay=tagged.may_stay,
            asides=frozenset(asides),
            widens=other_words[:1] == ["or"] and not any(Mark.INSTEAD in wish.marks for wish in wishes),
            is_terse=sum(word not in FUNCTION_WORDS for word in other_words) <= 1
            and len(other_words) <= _MAX_OTHER_WORDS + len(links),
        )
        asks_a_field = any(span.kind == Kind.FIELD and span.stance != Stance.WITHDRAWN for span in tagged.spans)
        update = with_columns_in_context(tagged, with_settled_intent(update, asks_a_field), self.columns)
        if update.intent == Intent.OFF_TOPIC:
            return Update(tagged.text, intent=Intent.OFF_TOPIC, is_terse=update.is_terse, may_ask=tagged.may_ask)
        return with_inquiries(tagged, update, self.columns) if update.intent in QUESTIONS else update

    def _is_about_the_items(self, tagged: TaggedText) -> bool:
        """ "How do I roast a chicken?" is off topic for a cinema, and not for a book of recipes."""
        if not self.finder.uses_words or any(span.stance == Stance.REFUSED for span in tagged.spans):
            return False
        if self.catalog.is_of_works:
            return bool(self.catalog.descriptions and self.finder.cosines(tagged.text).max() > _VERY_LIKE)
        is_named = self.linker.names.lexicon.match(tagged.text).names.max() > SURE
        return bool(
            is_named
            or max(self.finder.cosines(tagged.text, is_need).max() for is_need in (False, True)) > _LIKE_SOME_GOODS
        )

    def _wishes(self, tagged: TaggedText, mentions: Sequence[Mention]) -> tuple[list[Wish], list[Comparison]]:
        """Each step takes the words that it can account for, and leaves the rest to the next."""
        names, has_years = self.linker.names, YEAR in self.catalog.number_columns
        wishes = list(value_wishes(tagged, mentions, names, self._fillers))
        titles = [(m.link.start, m.link.end) for m in mentions if not m.link.fact]
        taken = titles + [(wish.start, wish.end) for wish in wishes if not wish.weakened]
        needs = [(span.start, span.end) for span in tagged.spans if span.kind == Kind.DESCRIPTION]
        # In a plot, an age is a character's.
        elsewhere = titles + needs if self.catalog.is_of_works else titles
        ages = list(age_wishes(tagged, elsewhere)) if self.spans.matcher.ages is not None else []
        wishes = [w for w in wishes if not any(overlaps(w.start, w.end, [(a.start, a.end)]) for a in ages)]
        taken += [(wish.start, wish.end) for wish in ages if not overlaps(wish.start, wish.end, needs)]
        numbers = list(year_wishes(tagged, taken)) if has_years else []
        numbers += self.quantities.wishes(tagged, [*taken, *((wish.start, wish.end) for wish in numbers)])
        stated = [(wish.start, wish.end) for wish in numbers]
        compared = list(comparisons(tagged, taken, stated, self.catalog, self.columns))
        taken += stated + [(start, end) for start, end, _ in compared]
        compared += age_comparisons(tagged, taken) if has_years else ()
        taken += [(start, end) for start, end, _ in compared]
        # "Not too old, 2000 or later" has said how old.
        bounded = {wish.column for wish in numbers if wish.stance != Stance.NEUTRAL}
        orders = [c for _, _, c in compared if c.degree == Degree.SUPERLATIVE or c.column not in bounded]

        wishes = with_alternatives_joined(tagged, [*wishes, *self.spans.wishes(tagged, taken)], names)
        wishes = self.spans.with_one_thing(wishes, tagged.intent == Intent.NEW_SEARCH)
        if any(wish.kind == Kind.PRICE for wish in numbers):
            # Beside a figure, "we have collected" only says that it is money.
            wishes = [wish for wish in wishes if wish.kind != Kind.PRICE or wish.stance not in FAVOURS]
        wishes = [wish for wish in wishes if not (ages and wish.kind == Kind.CHILD)]
        wishes += [*ages, *merged(numbers), *self._named(tagged, mentions)]
        is_all = not (orders or titles or any(w.stance != Stance.NEUTRAL and not w.weakened for w in wishes))
        return [*wishes, *filter(None, [self.spans.background(tagged, taken, titles, is_all)])], orders

    def _named(self, tagged: TaggedText, mentions: Sequence[Mention]) -> Iterator[Wish]:
        """A product that is asked for by name is searched for too. To refuse a series is to refuse all of it."""
        for link, stance in ((m.link, m.stance) for m in mentions if m.link.item is not None):
            words = tagged.text[link.start : link.end]
            is_series = sum(entry < 0 for entry in self.linker.names.titles.get(name_key(words), ())) > 1
            is_series = is_series or bool(self.spans.matcher.hints.named(words))
            if stance == Stance.SEEN and "all" in WORD.findall(words_before(tagged, link.start)):
                stance = Stance.REFUSED
            if (stance == Stance.REFUSED and is_series) or (stance == Stance.WANTED and not self.catalog.is_of_works):
                yield Wish(stance, words, Kind.ITEM, start=link.start, end=link.end)


def _count(tagged: TaggedText) -> int | None:
    spans = (span for span in tagged.spans if span.kind == Kind.COUNT and span.stance in FAVOURS)
    counts = filter(None, (whole_number(lower_case(tagged.text[span.start : span.end])) for span in spans))
    return min(next(counts, 0), MAX_OFFERED) or None


def _bare_number(tagged: TaggedText) -> float | None:
    is_a_correction = any(Mark.INSTEAD in span.marks for span in tagged.spans)
    found = list(amounts(lower_case(tagged.text))) if is_a_correction else []
    return found[0].high if len(found) == 1 and not found[0].unit and found[0].low == found[0].high else None


def _as_typed(update: Update, typed: Sequence[Link], spelt: Sequence[Link]) -> Update:
    """The update with the offsets of the text that the user sent."""

    def place(offset: int, is_end: bool) -> int:
        for old, new in zip(reversed(typed), reversed(spelt), strict=True):
            if offset >= new.end:
                return offset - new.end + old.end
            if offset >= new.start + is_end:
                return old.end if is_end else old.start
        return offset

    def moved(span: Stretch) -> Stretch:
        return replace(span, start=place(span.start, False), end=place(span.end, True))

    mentions = tuple(Mention(moved(mention.link), mention.stance) for mention in update.mentions)
    wishes, references = tuple(map(moved, update.wishes)), tuple(map(moved, update.references))
    return replace(update, mentions=mentions, wishes=wishes, references=references)
