"""Replies to questions about items."""

from collections.abc import Sequence
from dataclasses import replace
from textwrap import shorten
from typing import Any

import numpy as np

from ..catalog.constraints import AUDIENCE, TITLE, Constraint
from ..catalog.predicates import predicate
from ..catalog.schema import IN_STOCK, PRICE_FROM, TEXT_COLUMN, YEAR, Role
from ..catalog.text import join_names, name_key, singular, spoken_relation
from ..catalog.variants import Choice
from ..dialogue.action import Action
from ..dialogue.update import Inquiry
from ..index.answering import ANSWERING, BEARING
from ..index.matching import LIKELY, Matcher
from ..index.sentences import around, passage_on
from ..index.terms import telling_terms
from .guesses import guess, guessed_age

MAX_ITEMS = 5
_MAX_DESCRIPTION, _MAX_COLUMNS, _MAX_QUOTED_WORDS = 400, 8, 40


class Answers:
    def __init__(self, matcher: Matcher, choice: Choice) -> None:
        self.matcher, self.choice = matcher, choice
        self.catalog, self.labels = matcher.catalog, matcher.names.labels

    def _of_variants(self, item: int, action: Action) -> str:
        """About the variants that the question itself picks: "how much is it in M?", "is it in stock in red?"."""
        catalog, choice = self.catalog, self.choice
        picks = [test for test in action.tests if catalog.role(test.column) == Role.OPTION]
        if not (picks and catalog.variants and catalog.variants[item]):
            return ""
        picked = np.all([choice.permitted, *(self.matcher.of_offers(test) > LIKELY for test in picks)], axis=0)
        which = " and ".join(map(str, picks))
        if not catalog.best_of_offers(picked)[item]:
            has_each = picks[1:] and all(self.matcher.meets(test, item) for test in picks)
            return f"No. {self.labels[item]} does not come in {which} together." if has_each else ""
        fields, label = replace(choice, permitted=picked).fields(item), f"{self.labels[item]} in {which}"
        asked = [name for name in action.columns if name not in (IN_STOCK, *(test.column for test in picks))]
        said = self.stating(item, fields, [name for name in asked if name != TEXT_COLUMN]).replace(
            self.labels[item], label, 1
        )
        if fields.get(IN_STOCK) is False:
            return f"{said} It is sold out." if said else f"No. {label} is sold out."
        return said or f"Yes. {label} is {'in stock' if IN_STOCK in fields else 'available'}."

    def _of_age(self, item: int, fields: dict[str, Any], action: Action) -> str:
        if not (test := next((test for test in action.tests if test.column == AUDIENCE and test.ranges), None)):
            return ""
        if self.catalog.hints:
            return guessed_age(item, self.labels[item], self.matcher.hints)
        said = self.stating(item, fields, self.catalog.having_role(Role.AUDIENCE))
        return said and ("Yes. " if self.matcher.meets(test, item) else "No. ") + said

    def answer(self, action: Action) -> str:
        """Each question gets its own answer."""
        said = []
        for item in action.items[:MAX_ITEMS]:
            fields = self._fields(item, action)
            tested = self._of_variants(item, action) or self._of_age(item, fields, action)
            tested = tested or self._verdict(item, fields, action)
            others = action.inquiries or (Inquiry(""),)
            others = tuple(one for one in others if not tested or (others[1:] and not one.columns))
            answers = (
                self._on(item, one, fields, action.is_open) or self._not_known(item, one, action.is_open)
                for one in others
            )
            said += [tested, *answers]
        return " ".join(dict.fromkeys(filter(None, said)))

    def _fields(self, item: int, action: Action) -> dict[str, Any]:
        """What it comes in does not depend on what the shopper has picked so far."""
        columns = (*action.columns, *(test.column for test in action.tests))
        is_of_options = any(self.catalog.role(name) == Role.OPTION for name in columns)
        return (replace(self.choice, fitting=self.choice.permitted) if is_of_options else self.choice).fields(item)

    def _not_known(self, item: int, inquiry: Inquiry, is_open: bool) -> str:
        if guessed := guess(item, self.labels[item], inquiry, is_open, self.matcher.hints):
            return guessed
        if self.matcher.names.lexicon.describes_items:
            return f"The listing for {self.labels[item]} doesn't say."
        if inquiry.columns == (TEXT_COLUMN,):
            return f"I don't know what {self.labels[item]} is about."
        names = [singular(spoken_relation(column)) for column in inquiry.columns[:1]]
        what = f"the {join_names(names, 'or')} of" if names else "that about"
        return f"I don't know {what} {self.labels[item]}."

    def _on(self, item: int, inquiry: Inquiry, fields: dict[str, Any], is_open: bool) -> str:
        if not inquiry.question:
            return self.stating(item, fields, inquiry.columns) if inquiry.columns else self._overview(item, fields)
        found, label = self.matcher.answerer.find(inquiry.question, item, fields, inquiry.named), self.labels[item]
        lexicon, is_sure = self.matcher.names.lexicon, found.nearness > ANSWERING
        # In a long sentence, the very word that is asked about may count for little of its meaning.
        words = "" if is_sure else passage_on(inquiry.words, fields.get(TEXT_COLUMN, ""), lexicon, _MAX_QUOTED_WORDS)
        says = "says" if is_sure or words else "doesn't say exactly, but it does say"
        if found.sentence and (is_sure or (found.nearness > BEARING and not self.catalog.is_of_works)):
            words = words or around(inquiry.question, found.sentence, lexicon, _MAX_QUOTED_WORDS)
        if words:
            return f"The listing for {label} {says}: “{words}”" + "." * (not words.endswith("…"))
        if found.columns == (TITLE,) and found.nearness > BEARING:
            return f"All that I have on that is in its name: {label}."
        # A work's genres bear on most of what can be asked of it.
        is_of_genres = self.catalog.is_of_works and Role.KIND in map(self.catalog.role, found.columns[:1])
        if found.nearness <= (BEARING if is_of_genres else ANSWERING):
            return ""
        if found.columns == (TEXT_COLUMN,):
            return self._overview(item, fields)
        # "Is it toxic to cats?" takes no yes from a column that says "pet safe".
        column, asked = found.columns[0], telling_terms(inquiry.question)
        is_in_its_words = any(term.startswith(tuple(telling_terms(spoken_relation(column))[-1:])) for term in asked)
        if isinstance(fields[column], bool) and (column == IN_STOCK or is_in_its_words):
            return ("Yes. " if fields[column] else "No. ") + self.stating(item, fields, [column])
        if self.catalog.role(column) == Role.KIND and not (is_open or self.catalog.is_of_works):
            # That it is listed under Coffee does not say whether it grinds the beans.
            return self.stating(item, fields, [column] if {*asked} & {*telling_terms(" ".join(fields[column]))} else [])
        return self.stating(item, fields, found.columns)

    def _overview(self, item: int, fields: dict[str, Any]) -> str:
        if TEXT_COLUMN not in fields:
            return self.stating(item, fields, self._main_columns(fields))
        return f"About {self.labels[item]}: {shorten(fields[TEXT_COLUMN], _MAX_DESCRIPTION, placeholder='…')}"

    def _main_columns(self, fields: dict[str, Any]) -> list[str]:
        """A year alone stands in the title already, and is no news."""
        names = sorted(
            (n for n in fields if n in (*self.catalog.columns(), YEAR) and n != PRICE_FROM),
            key=lambda name: name != self.catalog.price_column,
        )
        columns = [name for name in names if name not in self.catalog.links and fields[name] is not False]
        return columns[:_MAX_COLUMNS] if columns != [YEAR] else []

    def stating(self, item: int, fields: dict[str, Any], columns: Sequence[str]) -> str:
        counts = [name for name in columns if name != IN_STOCK and self.catalog.role(name) == Role.STOCK]
        repeated = [IN_STOCK] if any(map(fields.get, counts)) else counts if IN_STOCK in columns else []
        said = [predicate(self.catalog, name, fields) for name in columns if name in fields and name not in repeated]
        clauses = join_names(said)
        if said[1:] and any(" and " in clause or ", " in clause for clause in said):
            # Values are listed with commas and "and", so clauses need something stronger.
            clauses = f"{'; '.join(said[:-1])}; and {said[-1]}" if said[2:] else ", and ".join(said)
        return f"{self.labels[item]} {clauses}." if said else ""

    def _verdict(self, item: int, fields: dict[str, Any], action: Action) -> str:
        """Yes or no, with the values that show it."""
        # That a pen is listed under Pens does not say whether it comes with ink.
        checks = [
            check
            for test in action.tests
            if test.column not in (TITLE, AUDIENCE)
            and (check := self._check(test, fields))
            and (check[0] or action.is_open or self.catalog.is_of_works or self.catalog.role(test.column) != Role.KIND)
        ]
        if not checks:
            return ""
        columns = list(dict.fromkeys([*(name for _, names in checks for name in names), *(action.columns)]))
        columns = [name for name in columns if name != TEXT_COLUMN]
        # "Is it cotton or wool?" and "what does the blue one cost?" take no yes or no.
        is_plain = len(checks) == len(action.tests) == 1 and set(columns) <= set(checks[0][1]) and not action.is_open
        if is_plain and not checks[0][0] and not all(map(self._is_complete, columns)):
            return ""
        verdict = "Yes. " if checks[0][0] else "No. "
        return verdict * is_plain + self.stating(item, fields, columns)

    def _is_complete(self, column: str) -> bool:
        """Whether what it leaves out is untrue. A list of people, genres or tags is seldom whole."""
        return self.catalog.role(column) not in (Role.KIND, Role.PERSON, Role.AUDIENCE)

    def _check(self, test: Constraint, fields: dict[str, Any]) -> tuple[bool, list[str]] | None:
        """Whether it holds, and the columns that say so. None if they are blank."""
        if test.ranges:
            value = fields.get(test.column)
            return None if value is None else (any(span.holds(value) for span in test.ranges), [test.column])
        keys = {fact.key for fact in test.facts}
        holders = [name for key in sorted(keys) for name in self.catalog.holders.get(key, ())]
        columns = [name for name in dict.fromkeys([test.column, *holders * (not test.is_strict)]) if name in fields]
        having = [
            name
            for name in columns
            if fields[name] is True or (isinstance(fields[name], list) and keys & set(map(name_key, fields[name])))
        ]
        return (
            (bool(having), having or (columns if self.catalog.is_of_people(test.column) else columns[:1]))
            if columns
            else None
        )
