"""Finding the items and facts that a text names, by their spelling. Whether they are meant is for a judge to say."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

from ..catalog.catalog import Fact
from ..catalog.text import COMMON_WORDS, FUNCTION_WORDS
from ..catalog.titles import bare_title
from .names import NameIndex
from .phrases import WORD, Phrase, find_phrases

_ID_MARK = re.compile(r"(?<![\w.])@\w[\w-]*")
_LABEL_END = re.compile(r"(?:\(\d{4}\)|”)(?: \(no\. \d+\))?")
_YEAR_AFTER = re.compile(r"[!?.*'\"”]*\s*\(\s*(\d{4})\s*\)|\s(1[89]\d\d|20\d\d)\b(?!'?s)")
_MID_SENTENCE = re.compile(r"(?:\b[a-z]+|\w,) +$")
_LOOK_BEHIND, _PAUSES = 30, frozenset(".,!?;\n")
_LONG_WORD = 8
_MIN_CLIPPED_LETTERS = 6
_MIN_MENTIONS_TO_BE_WELL_KNOWN = 20
_MIN_ITEMS_TO_OUTRANK_TITLE = 5


class Ambiguity(IntEnum):
    """How readily a name's words turn up in other senses."""

    NONE = 0
    ORDINARY = 1  # "frozen"
    GRAMMAR = 2  # "it", "up"


@dataclass(frozen=True, slots=True)
class Link:
    """`text[start:end]` names either an item or a fact."""

    start: int
    end: int
    item: int | None = None
    fact: Fact | None = None


@dataclass(frozen=True, slots=True)
class Candidate:
    """Words that spell a name.

    Args:
        is_marked: A year or quotes show it to be a title.
        is_capitalised: It has a capital that the start of a sentence does not explain.
        is_partial: It is a surname, a shortened title or a correction.
        is_also_title: For a fact, some item has the same name.
    """

    link: Link
    ambiguity: Ambiguity
    is_marked: bool = False
    is_capitalised: bool = False
    is_partial: bool = False
    is_also_title: bool = False


def is_unmistakable(candidate: Candidate) -> bool:
    """The judge that goes by spelling alone."""
    return candidate.is_marked or candidate.ambiguity <= candidate.is_capitalised


def between(text: str, links: Iterable[Link]) -> list[str]:
    """The stretches of text before, between and after the links."""
    edges = [0, *(edge for link in links for edge in (link.start, link.end)), len(text)]
    return [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]


def with_links_as(text: str, links: Sequence[Link], names: Iterable[str]) -> str:
    return "".join(map("".join, zip(between(text, links), [*names, ""], strict=True)))


class Linker:
    """Links the longest name at each place. `ambiguity` overrides, by key, the guess made from a title's words."""

    def __init__(self, names: NameIndex, ambiguity: Mapping[str, int]) -> None:
        self.names, self.ambiguity = names, ambiguity

    def link(
        self, text: str, judge: Callable[[Candidate], bool] = is_unmistakable, exact: Sequence[Link] | None = None
    ) -> list[Link]:
        """`exact` are links that are already known; by default, those of `exact_links`."""
        links: list[Link] = []
        position = 0
        for known in [*(self.exact_links(text) if exact is None else exact), None]:
            end = known.start if known else len(text)
            for phrases in find_phrases(self.names, text, position, end):
                if not links or phrases[0].start >= links[-1].end:
                    candidates = (found for phrase in phrases for found in self._candidates(text, phrase, end))
                    chosen = next(filter(judge, candidates), None)
                    links += [chosen.link] if chosen else []
            if known:
                links.append(known)
                position = known.end
        return links

    def exact_links(self, text: str) -> list[Link]:
        """Only the items given by `@id` or by their written label."""
        links: list[Link] = []
        for link in sorted([*self._ids(text), *self._labels(text)], key=lambda link: (link.start, -link.end)):
            if not links or link.start >= links[-1].end:
                links.append(link)
        return links

    def unknown_ids(self, text: str) -> list[str]:
        """What is written as `@id`, but is no item's."""
        return [mark for piece in between(text, self.exact_links(text)) for mark in _ID_MARK.findall(piece)]

    def _ids(self, text: str) -> Iterator[Link]:
        for at in re.finditer("@", text):
            for end in (at.end() + length for length in self.names.id_lengths if at.end() + length <= len(text)):
                last, following = text[end - 1], text[end : end + 1]
                runs_on = following.isdigit() or (last.isalpha() and following.isalpha())
                if not runs_on and (item := self.names.catalog.index.get(text[at.end() : end])) is not None:
                    yield Link(at.start(), end, item)
                    break

    def _labels(self, text: str) -> Iterator[Link]:
        for ending in _LABEL_END.finditer(text):
            for start in range(max(0, ending.end() - self.names.longest_label), ending.start() + 1):
                item = self.names.item_by_label.get(text[start : ending.end()])
                if item is not None and not text[start - 1 : start].isalnum():
                    yield Link(start, ending.end(), item)
                    break

    def _candidates(self, text: str, phrase: Phrase, limit: int) -> Iterator[Candidate]:
        """What the phrase may name, the likelier first."""
        fact = self._as_fact(text, phrase)
        title = self._as_title(text, phrase, limit, bool(fact)) if phrase.key in self.names.titles else None
        holders = self.names.fact_sizes[fact.link.fact] if fact and fact.link.fact else 0
        if fact and fact.is_partial and title and title.link.item is not None:
            # "Hitchcock" is the director, and "Hancock" the film.
            holders *= holders > self.names.priority[title.link.item]
        is_outranked = holders >= _MIN_ITEMS_TO_OUTRANK_TITLE and not (title and title.is_marked)
        return filter(None, (fact, title) if is_outranked else (title, fact))

    def _as_fact(self, text: str, phrase: Phrase) -> Candidate | None:
        names, is_title = self.names, phrase.key in self.names.titles
        if (fact := names.facts.get(phrase.key)) and not _is_accident(text, phrase, names.spelling(phrase.key)):
            link = Link(phrase.start, phrase.end, fact=fact)
            return Candidate(link, Ambiguity.NONE, is_partial=phrase.corrected, is_also_title=is_title)
        if (fact := names.surnames.get(phrase.key)) and len(phrase.words) == 1:
            link = Link(phrase.start, phrase.end, fact=fact)
            ambiguity = Ambiguity(phrase.key in names.known_words and len(phrase.key) < _LONG_WORD)
            return Candidate(link, ambiguity, False, _is_capitalised(text, phrase), True, is_title)
        return None

    def _as_title(self, text: str, phrase: Phrase, limit: int, is_fact: bool) -> Candidate | None:
        year = _YEAR_AFTER.match(text, phrase.end, limit)
        if year and (year[1] or not is_fact):
            item = self.names.best_item(phrase.key, int(year[1] or year[2]))
            if item is not None and (year[1] or self._ambiguity(phrase, item) < Ambiguity.GRAMMAR):
                return Candidate(Link(phrase.start, year.end(), item), Ambiguity.NONE, is_marked=True)
            if year[1]:
                return None
        item = self.names.best_item(phrase.key)
        if item is None or _is_accident(text, phrase, bare_title(self.names.catalog.titles[item])):
            return None
        following = text[phrase.end : phrase.end + 3].lstrip(".,!?")
        return Candidate(
            Link(phrase.start, phrase.end, item),
            self._ambiguity(phrase, item),
            is_marked=text.endswith(('"', "“"), 0, phrase.start) and following.startswith(('"', "”")),
            is_capitalised=_is_capitalised(text, phrase),
            is_partial=phrase.corrected or self._is_short_form(phrase),
        )

    def _ambiguity(self, phrase: Phrase, item: int) -> Ambiguity:
        words = phrase.words
        content = sum(word not in FUNCTION_WORDS for word in words)
        if len(phrase.key) == 1 or (not content and len(words) <= 2):
            return Ambiguity.GRAMMAR
        # "Post" for "The Post" is seldom meant, nor "presumed" for "Presumed Innocent".
        is_obscure = (
            phrase.key in self.names.known_words and self.names.priority[item] <= _MIN_MENTIONS_TO_BE_WELL_KNOWN
        )
        is_clipped = (len(phrase.key) < _MIN_CLIPPED_LETTERS or is_obscure) and self._is_short_form(phrase)
        if is_clipped or (phrase.key in self.ambiguity and not phrase.corrected):
            return Ambiguity(max(self.ambiguity.get(phrase.key, Ambiguity.NONE), is_clipped))
        is_ordinary = phrase.key.isdigit() or (content < 2 and COMMON_WORDS.issuperset(words))
        return Ambiguity(is_ordinary or (phrase.corrected and len(words) == 1))

    def _is_short_form(self, phrase: Phrase) -> bool:
        return max(self.names.titles[phrase.key]) < 0

    def learn_ambiguity(self, texts: Iterable[str], item_counts: Mapping[int, int]) -> dict[str, int]:
        """From dialogues whose items are marked: weigh each title's marked uses against its uses as plain words."""
        pieces = (piece for text in texts for piece in between(text, self.exact_links(text)))
        runs = (run for piece in pieces for run in find_phrases(self.names, piece, 0, len(piece), corrects=False))
        plain = Counter(phrase.key for phrases in runs for phrase in phrases)
        learned = {}
        for key, entries in self.names.titles.items():
            marked = sum(item_counts.get(max(entry, ~entry), 0) for entry in entries)
            if marked >= 3 * plain[key] + 3 and key not in COMMON_WORDS:
                learned[key] = int(Ambiguity.NONE)
            elif 2 * plain[key] > marked:
                learned[key] = int(Ambiguity.ORDINARY)
        return learned


def _is_accident(text: str, phrase: Phrase, name: str) -> bool:
    """Keys ignore spacing, so "a lien" spells "Alien", and "fine. Day" spells "Fine Day"."""
    if len(phrase.words) == 1:
        return False
    if _PAUSES.intersection(text[phrase.start : phrase.end]) and _PAUSES.isdisjoint(name):
        return True
    return len(phrase.words) > len(WORD.findall(name)) and any(word in FUNCTION_WORDS for word in phrase.words[:-1])


def _is_capitalised(text: str, phrase: Phrase) -> bool:
    """Not at the start of a sentence, in shouting, or in A Line Typed Like This."""
    typed = text[phrase.start : phrase.end]
    if typed.islower() or typed.isdigit() or text.isupper():
        return False
    is_inside = _MID_SENTENCE.search(text, max(0, phrase.start - _LOOK_BEHIND), phrase.start)
    words = WORD.findall(typed)[not is_inside :]
    return any(word[0].isupper() and word != "I" and not word.startswith("I'") for word in words)
