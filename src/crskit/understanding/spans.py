"""What each span of a message comes to: a condition where that is certain, and else words to search for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..catalog.catalog import Fact
from ..catalog.constraints import AUDIENCE, Constraint
from ..catalog.text import COMMON_WORDS, content_words, name_key, spoken_relation
from ..dialogue.labels import AUDIENCES, FAVOURS, QUESTIONS, REQUESTS, Intent, Kind, Stance
from ..dialogue.update import Force, Wish
from ..index.finding import Finder
from ..index.lexicon import SURE
from ..index.matching import CHILDREN, MEN, WOMEN, Matcher
from ..index.phrases import WORD
from ..index.terms import telling_terms
from .adjectives import adjectives
from .ages import age_wish
from .amounts import DIMENSIONS
from .bounds import IN_EXCESS, is_in_excess
from .column_finder import ColumnFinder
from .references import whole_number
from .tagged import Span, Stretches, TaggedText, overlaps

_AUDIENCES = dict(zip(AUDIENCES, (MEN, WOMEN, CHILDREN), strict=True))
_LIMITS = (Kind.PRICE, Kind.NUMBER, Kind.ORDER)
_POINTING, _NAMES = (Kind.REFERENCE, Kind.COUNT), (Kind.ITEM, Kind.NAME)
_CHILDS_AGE, _TEENAGE = 7, 13
_WORDED, _FAINTLY_MARKED = (Kind.THING, Kind.VALUE, Kind.DESCRIPTION), 0.1
_WORDS_AFTER_A_PERSON, _WORKS_OF_A_SUBJECT = 3, 10
_FAINT, _FAINT_NAME = 0.3, 0.5
_SIZE_LETTERS = {"extra": "x", "small": "s", "medium": "m", "large": "l"}
# From this chance, a thing is said to be absent, and the nearest is shown.
_ABSENT_FROM, _SURE_OF_ITS_KIND = 0.35, 0.7
# As cosines.
_A_GIFT, _THE_NOUN_ITSELF, _NEAR = 0.44, 0.66, 0.27
_MIN_TELLING_WORDS, _WORDS_OF_A_QUERY, _MAX_BACKGROUND_WORDS = 3, 5, 40


class SpanReader:
    def __init__(self, matcher: Matcher, finder: Finder, columns: ColumnFinder, fillers: frozenset[str]) -> None:
        self.matcher, self.finder, self.columns, self.fillers = matcher, finder, columns, fillers
        self.names, self.catalog = matcher.names, matcher.catalog

    def wishes(self, tagged: TaggedText, taken: Stretches) -> Iterator[Wish]:
        """Those of the spans that say more than the stretches that are `taken`."""
        for span in (span for span in tagged.spans if span.kind not in _POINTING):
            words = WORD.finditer(tagged.text, span.start, span.end)
            rest = [word[0] for word in words if not overlaps(*word.span(), taken)]
            is_partly_taken = overlaps(span.start, span.end, taken)
            if is_partly_taken and span.kind in (Kind.PRICE, Kind.NUMBER, Kind.ORDER, Kind.SIZE, *AUDIENCES):
                continue
            is_telling = span.kind in (*AUDIENCES, Kind.SIZE) or (span.stance == Stance.WITHDRAWN and rest)
            says_more = is_telling or any(name_key(word) not in self.fillers for word in rest)
            if says_more and (wish := self._wish(tagged, span, rest, is_partly_taken)):
                yield wish

    def _wish(self, tagged: TaggedText, span: Span, rest: Sequence[str], is_partly_taken: bool) -> Wish | None:
        text = " ".join(rest) if is_partly_taken else tagged.text[span.start : span.end]
        may_withdraw = tagged.may_withdraw(span.start, span.end)
        wish = Wish(span.stance, text, span.kind, None, span.start, span.end, span.marks, may_withdraw)
        if span.stance == Stance.WITHDRAWN:
            return self._lifting(wish)
        if span.stance == Stance.SEEN and span.kind == Kind.ITEM and self.matcher.hints.named(text):
            return replace(wish, stance=Stance.REFUSED)
        if span.kind in _LIMITS and DIMENSIONS.search(text):
            return replace(wish, kind=Kind.VALUE)
        is_a_quality = span.kind in (Kind.ORDER, Kind.VALUE) or (span.kind == Kind.DESCRIPTION and len(rest) == 1)
        if is_a_quality and is_in_excess(tagged, span.start, span.end):
            quality = " ".join(word for word in rest if word.lower() not in IN_EXCESS)
            return replace(wish, text=quality, stance=Stance.REFUSED, kind=Kind.VALUE) if quality else None
        if span.kind in AUDIENCES:
            # "A woman in the lead" is not who will watch.
            phrase = " ".join(tagged.text[span.start :].split()[: len(rest) + _WORDS_AFTER_A_PERSON])
            if self.matcher.hints.with_trait(phrase) is not None and span.kind == Kind.WOMAN:
                return replace(wish, text=phrase, kind=Kind.DESCRIPTION)
            if self._is_an_age_of_goods(wish):
                return replace(wish, kind=Kind.VALUE)
            # "My son" may be a grown man.
            is_doubted = span.kind == Kind.CHILD and tagged.share(span.start, span.end, span.kind) < _SURE_OF_ITS_KIND
            found = self._for_whom(wish)
            return (
                found if not is_doubted else replace(found, weakened=Force.HINT) if found and found.constraint else None
            )
        if span.kind == Kind.SIZE and (constraint := self._size(text)):
            return replace(wish, text="", constraint=constraint)
        if span.kind == Kind.FIELD or (
            span.kind in (Kind.THING, Kind.DESCRIPTION) and span.stance in FAVOURS and self._is_any(text)
        ):
            return None
        if span.kind == Kind.VALUE and (flag := self._flag(text)):
            return replace(wish, constraint=Constraint(flag.relation, (flag,)))
        if span.kind == Kind.THING and self.finder.uses_words and not self.catalog.is_of_works:
            wish = replace(wish, kind=self._kind_of_a_thing(text, tagged.intent))
        if span.kind == Kind.ORDER and not any(adjectives(text.lower())):
            # "Spicier" is no measure.
            return replace(wish, kind=Kind.VALUE)
        is_all_that_is_new = tagged.intent == Intent.REQUEST or not tagged.spans[1:]
        if wish.kind == Kind.VALUE and wish.stance == Stance.WANTED and is_all_that_is_new:
            # To keep the offer in silence would be to say that it has this too.
            is_unheard_of = self.finder.uses_words and self.names.lexicon.match(text).anywhere.max() < _FAINT
            return replace(wish, is_absent=bool(is_unheard_of and not self.catalog.is_of_works))
        is_asked_about = span.kind == Kind.ITEM and tagged.intent in QUESTIONS
        if not ((span.stance in FAVOURS or is_asked_about) and self._is_absent(wish)):
            return wish
        # Where the reader doubts that it is a thing or a name, and the catalogue has none, it only describes.
        kinds = _NAMES if span.kind in _NAMES else (span.kind,)
        is_doubted = tagged.share(span.start, span.end, *kinds) < _SURE_OF_ITS_KIND
        is_doubted = is_doubted and not (self.catalog.is_of_works and (is_asked_about or span.stance == Stance.LIKED))
        if (
            span.stance in FAVOURS
            and span.kind in _NAMES
            and self._is_a_subject(text, not span.start, span.kind == Kind.ITEM)
        ):
            return replace(wish, kind=Kind.DESCRIPTION, stance=Stance.WANTED)
        return (
            replace(wish, kind=Kind.DESCRIPTION)
            if is_doubted and span.kind not in _LIMITS
            else replace(wish, is_absent=True)
        )

    def _is_a_subject(self, text: str, is_first: bool, is_a_title: bool) -> bool:
        """What looks like an unknown name may be a studio, or what works are about: "prisoners of war"."""
        if not is_a_title and self.matcher.hints.with_trait(text) is not None:
            return True
        words = [term for term in telling_terms(text) if term.isalpha()]
        tagged = self.matcher.hints.tagged(" ".join(words))
        return bool(tagged) and (text[is_first:].islower() or (len(words) > 1 and len(tagged) >= _WORKS_OF_A_SUBJECT))

    def _kind_of_a_thing(self, text: str, intent: Intent) -> Kind:
        """Words that only this catalogue has are a name. In a refinement, what no item is only describes."""
        lexicon, terms = self.names.lexicon, telling_terms(text)
        if all(term in lexicon.ids and term not in lexicon.knowledge.rows for term in terms):
            return Kind.NAME
        is_a_quality = intent == Intent.REQUEST and lexicon.match(text).kind.max() < SURE and lexicon.having(text).any()
        return Kind.VALUE if is_a_quality else Kind.THING

    def is_stocked(self, tagged: TaggedText, span: Span) -> bool:
        return span.kind == Kind.THING and self.finder.absence(tagged.text[span.start : span.end]) < _ABSENT_FROM

    def with_one_thing(self, wishes: Sequence[Wish], is_new: bool) -> list[Wish]:
        """The catalogue has the last word on which span is the thing. Any other that claims to be only describes it."""
        wanted = [wish for wish in wishes if wish.stance in FAVOURS and wish.text and wish.column != AUDIENCE]
        things = [wish for wish in wanted if wish.kind == Kind.THING]
        if self.catalog.is_of_works:
            return list(wishes)
        lexicon = self.names.lexicon
        things = things or [w for w in wanted if w.kind == Kind.VALUE and self._names_a_kind(w.text, is_new)][-1:]
        thing = max(reversed(things), key=lambda wish: lexicon.match(wish.text).kind.max() > SURE, default=None)
        if thing and things[-1].is_absent and not things[-1].start - thing.end > 1:
            thing = things[-1]
        return [
            replace(w, kind=Kind.THING)
            if w is thing
            else replace(w, kind=Kind.VALUE, is_absent=False)
            if w in things
            else w
            for w in wishes
        ]

    def _names_a_kind(self, text: str, is_new: bool) -> bool:
        """In a refinement, it must be what many of the items that have the word are."""
        match = self.names.lexicon.match(text)
        kinds, holders = (
            np.count_nonzero((match.kind == 1) & (match.names > SURE)),
            np.count_nonzero(match.names > SURE),
        )
        return bool(kinds and (is_new or kinds > max(2, holders / 2)))

    def _lifting(self, wish: Wish) -> Wish:
        """ "Any colour" lifts whatever is asked of that column."""
        price = [self.catalog.price_column] if wish.kind == Kind.PRICE else []
        is_a_column = wish.kind in (Kind.FIELD, Kind.NUMBER, Kind.ORDER)
        columns = [*price, *(self.columns.meant_by(wish.text.lower()) if is_a_column else ())]
        return replace(wish, constraint=Constraint(column)) if (column := next(filter(None, columns), None)) else wish

    def _for_whom(self, wish: Wish) -> Wish | None:
        """Where the catalogue marks no such audience, a child is still a need, and a husband says nothing."""
        audience = _AUDIENCES[wish.kind or Kind.CHILD]
        if audience == CHILDREN and self.catalog.hints and wish.stance in (*FAVOURS, Stance.NEUTRAL):
            age, is_teen = whole_number(wish.text.lower()), "teen" in wish.text.lower()
            suiting = age_wish(age or (_TEENAGE if is_teen else _CHILDS_AGE), wish.stance, wish.start, wish.end)
            return suiting if age else replace(suiting, text="for teenagers" if is_teen else "for kids")
        if wish.stance not in FAVOURS:
            return None
        if self.matcher.has_audience(audience):
            return replace(wish, text="", constraint=Constraint(AUDIENCE, phrases=(audience,)))
        return replace(wish, text="for kids", kind=Kind.DESCRIPTION) if audience == CHILDREN else None

    def _is_an_age_of_goods(self, wish: Wish) -> bool:
        """An "18 year old" may be a whisky."""
        is_an_age = any(map(str.isdigit, wish.text)) and not self.matcher.has_audience(CHILDREN)
        return is_an_age and not self.catalog.is_of_works and bool(self.names.lexicon.having(wish.text, True).any())

    def _size(self, text: str) -> Constraint | None:
        spelt = "".join(_SIZE_LETTERS.get(word, word) for word in text.lower().replace("-", " ").split())
        keys = [name_key(text), name_key(spelt), *(word for word, letter in _SIZE_LETTERS.items() if letter == spelt)]
        for column in self.columns.meant_by("size"):
            for key in (key for key in keys if column in self.catalog.holders.get(key, ())):
                values = self.catalog.facts[column][self.catalog.holders[key][column][0]]
                return Constraint(
                    column, (Fact(column, next(v for v in values if name_key(v) == key)),), is_strict=True
                )
        return None

    def _flag(self, text: str) -> Fact | None:
        """The one yes/no column whose name has these words: "NFC" is `has_nfc`."""
        words, catalog = set(content_words(text)), self.catalog
        facts = [Fact(name, spoken_relation(name)) for name in catalog.flags]
        found = [fact for fact in facts if words and words <= set(content_words(fact.value))]
        return found[0] if len(found) == 1 else None

    def _is_any(self, text: str) -> bool:
        """ "A gift" is no kind of thing, and to a car dealer "a vehicle" is no more than "a car"."""
        lexicon, terms = self.names.lexicon, telling_terms(text)
        likeness = lexicon.knowledge.likeness
        general = [term for term in terms if len(terms) <= _MIN_TELLING_WORDS and likeness(term, "gift") > _A_GIFT]
        general += [term for term in terms if not terms[1:] and likeness(term, self.catalog.noun) > _THE_NOUN_ITSELF]
        # A shop may well sell gift boxes.
        return bool(general) and not (self.finder.uses_words and lexicon.having(text, in_names=True).any())

    def _is_absent(self, wish: Wish) -> bool:
        lexicon, uses_words = self.names.lexicon, self.finder.uses_words
        if wish.kind == Kind.THING:
            # A plot seldom names its genre, so only goods can be known to be absent.
            return not self.catalog.is_of_works and self.finder.absence(wish.text) > _ABSENT_FROM
        if wish.kind in _NAMES:
            is_a_work = wish.kind == Kind.ITEM and self.catalog.is_of_works
            if self.matcher.hints.named(wish.text) and (wish.kind == Kind.NAME or wish.stance == Stance.WANTED):
                return False
            if is_a_work or not uses_words:
                return not (uses_words and lexicon.having(wish.text, in_names=True).any())
            # One Sally is not another, and a Lexus 500 is no Fiat 500.
            lacks_a_word = any(word.match.anywhere.max() < _FAINT_NAME for word in lexicon.word_matches(wish.text))
            is_lacking = lacks_a_word or lexicon.match(wish.text).anywhere.max() < 0.5
            return (wish.stance == Stance.WANTED or wish.kind == Kind.ITEM) and is_lacking
        is_a_limit = wish.kind in _LIMITS
        has_a_figure = wish.kind != Kind.PRICE or any(map(str.isdigit, wish.text))
        return (
            is_a_limit
            and has_a_figure
            and (wish.kind == Kind.PRICE or not (uses_words and lexicon.match(wish.text).anywhere.any()))
        )

    def background(self, tagged: TaggedText, taken: Stretches, titles: Stretches, is_all: bool) -> Wish | None:
        """The message without its refusals and limits, if it has telling words outside the spans.

        If those are all that it says, they may well describe a need.
        """
        covered = [
            *taken,
            *((s.start, s.end) for s in tagged.spans if s.stance != Stance.NEUTRAL or s.kind in _POINTING),
        ]
        rest = [word for word in WORD.finditer(tagged.text) if not overlaps(*word.span(), covered)]
        # Where nothing else is asked for, even common words count if the reader nearly marked them.
        faint = [word[0] for word in rest if is_all and tagged.share(*word.span(), *_WORDED) > _FAINTLY_MARKED]
        words = [word[0] for word in rest]
        telling = [
            w for w in words if (w in faint or name_key(w) not in COMMON_WORDS) and name_key(w) not in self.fillers
        ]
        if tagged.intent not in REQUESTS or not telling:
            return None
        text = " ".join(telling[-_MAX_BACKGROUND_WORDS:])
        unsaid = [
            (s.start, s.end)
            for s in tagged.spans
            if s.stance in (Stance.REFUSED, Stance.WITHDRAWN) or s.kind in _LIMITS
        ]
        # A work's title says little of what it is about.
        unsaid += titles if self.catalog.is_of_works else ()
        said = [word[0] for word in WORD.finditer(tagged.text) if not overlaps(*word.span(), unsaid)]
        is_need = is_all and (len(telling) >= _MIN_TELLING_WORDS or bool({*faint} & {*telling}))
        if self.finder.uses_words:
            lexicon = self.names.lexicon
            is_short = len(said) <= _WORDS_OF_A_QUERY
            is_a_keyword = (is_short and (is_all or words == telling)) or (is_all and not telling[1:])
            if is_a_keyword and not self._is_any(text) and lexicon.having(text, not (is_short and is_all)).any():
                # In a few words, nothing is said in passing.
                return Wish(Stance.WANTED, text, Kind.VALUE, end=len(tagged.text))
            is_need = is_all and (
                lexicon.match(text).anywhere.max() > 0.5 or self.finder.cosines(text, True).max() > _NEAR
            )
        if is_need and not self._is_any(text):
            return Wish(Stance.WANTED, " ".join(words), Kind.DESCRIPTION, end=len(tagged.text))
        return Wish(Stance.WANTED, " ".join(said), None, end=len(tagged.text))
