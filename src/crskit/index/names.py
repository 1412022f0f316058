"""An index from typed names to the items and facts that they may stand for."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import chain

from rapidfuzz import process
from rapidfuzz.distance import OSA

from ..catalog.catalog import TITLE_YEAR, Catalog, Fact
from ..catalog.schema import Role
from ..catalog.text import COMMON_WORDS, FUNCTION_WORDS, content_words, name_key, plural, singular
from ..catalog.titles import bare_title, nickname, numbered_forms, short_forms, written_labels
from .lexicon import Lexicon

OPENING_LETTERS = 7
_OF_A_WELL_KNOWN_ITEM = 10
_SHORT_FORM_WEIGHT = 0.15
_MIN_ITEMS_FOR_SURNAME = 5
_SURNAME_LEAD, _FIRST_NAME_LEAD = 1.5, 5
_MIN_TYPO_LETTERS, _MIN_CODE_LENGTH = 5, 4
_TWO_TYPO_LETTERS = 9
_OPPOSITES = frozenset({"non", "free", "faux", "fake", "anti", "vegan", "imitation"})


class NameIndex:
    """Args:
    fact_sizes: How many items hold each fact. It settles whose surname "Spielberg" is.
    item_counts: How often each item id came up in training. It settles which "Titanic" is meant.
    known_words: Words that are spelt correctly, beside the common ones.
    """

    def __init__(
        self,
        catalog: Catalog,
        facts: Sequence[Fact],
        fact_sizes: Sequence[int],
        item_counts: Mapping[str, int],
        known_words: Sequence[str],
    ) -> None:
        self.catalog = catalog
        self.known_words = COMMON_WORDS | {name_key(word) for word in known_words}
        self.priority = [item_counts.get(item_id, 0) + 1.0 for item_id in catalog.ids]
        self.labels = written_labels(catalog.titles, self.priority)
        self.item_by_label = {label: item for item, label in enumerate(self.labels)}
        self.longest_label = max(map(len, self.labels))
        self.id_lengths = sorted(set(map(len, catalog.ids)), reverse=True)
        self.fact_sizes = dict(zip(facts, fact_sizes, strict=True))
        self.facts, self.surnames = self._index_facts()
        # A negative entry, ~item, is a short form of that item's title.
        self.titles: dict[str, tuple[int, ...]] = {}
        self._index_titles()
        # Every way in which a name can begin. A run of words that is not among them need not be followed further.
        self.openings = {key[:OPENING_LETTERS] for keys in (self.titles, self.facts, self.surnames) for key in keys}
        shorter = self.openings
        for length in reversed(range(OPENING_LETTERS)):
            shorter = {opening[:length] for opening in shorter}
            self.openings |= shorter
        self.corrections = lru_cache(maxsize=50_000)(self._corrections)

    def _index_titles(self) -> None:
        titles = self.titles
        for item, title in enumerate(map(bare_title, self.catalog.titles)):
            key = name_key(title)
            titles[key] = (*titles.get(key, ()), item)
            forms = {*short_forms(title), *numbered_forms(title)}
            # Only for an item that people talk about, and only a word that is in no other title.
            if self.priority[item] > 1 and (word := nickname(title)) and self._word_counts[word.lower()] == 1:
                forms.add(word)
            for form in forms:
                if (short := name_key(form)) != key and short not in COMMON_WORDS and len(short) > 2:
                    titles[short] = (*titles.get(short, ()), ~item)
        titles.pop("", None)

    @cached_property
    def _word_counts(self) -> Counter[str]:
        return Counter(word for title in self.catalog.titles for word in title.lower().replace(":", " ").split())

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon(self.catalog)

    @cached_property
    def _coded(self) -> dict[str, int]:
        catalog = self.catalog
        columns = [catalog.codes[name] for name in catalog.having_role(Role.CODE) if name in catalog.codes]
        codes = ((code, item) for column in columns for item, code in enumerate(column))
        of_variants = ((c, item) for item, some in enumerate(catalog.variants or ()) for v in some for c in v["codes"])
        return {name_key(code): item for code, item in chain(codes, of_variants)}

    def item_with_code(self, code: str) -> int | None:
        """By its id, SKU or barcode. A short number is likelier to be a size or a price."""
        if len(code) < _MIN_CODE_LENGTH + 2 * code.isdigit() or not any(map(str.isdigit, code)):
            return None
        found = (self.catalog.index.get(code), self.catalog.index.get(code.upper()), self._coded.get(name_key(code)))
        return next((item for item in found if item is not None), None)

    def _index_facts(self) -> tuple[dict[str, Fact], dict[str, Fact]]:
        every = {fact.key: fact for fact in self.fact_sizes}
        facts = {
            key: fact for key, fact in every.items() if key not in FUNCTION_WORDS and not key.isdigit() and key[1:]
        }
        # "M" and "32" are values only after their column's name.
        qualified = {name_key(fact.relation) + key: fact for key, fact in every.items() if key not in facts}
        sizes = (
            key for key, fact in every.items() if key not in facts and self.catalog.role(fact.relation) == Role.OPTION
        )
        qualified |= {f"in{key}": every[key] for key in sizes if key not in ("a", "to")}
        by_surname: dict[str, list[Fact]] = defaultdict(list)
        for fact in list(facts.values()):
            first, *rest = fact.value.split()
            if rest and rest[-1][0].isupper() and self.catalog.is_of_people(fact.relation):
                by_surname[name_key(rest[-1])].append(fact)
                continue
            facts.setdefault(name_key(plural(fact.value)), fact)
            if len(single := singular(fact.key)) > 2 and single not in FUNCTION_WORDS:
                facts.setdefault(single, fact)
            # "horror film" is typed as "horror".
            if rest and rest[-1] in (self.catalog.noun, *self.catalog.terms):
                stem = " ".join([first, *rest[:-1]])
                facts.setdefault(name_key(stem), fact)
                facts.setdefault(name_key(plural(stem)), fact)
        for synonym, value in self.catalog.synonyms.items():
            if meant := facts.get(name_key(value)) or every.get(name_key(value)):
                for form in (synonym, plural(synonym)):
                    facts.setdefault(name_key(form), meant)
        return qualified | facts, self._foremost(by_surname, _SURNAME_LEAD)

    def _foremost(self, bearers_of: Mapping[str, Sequence[Fact]], lead: float) -> dict[str, Fact]:
        """For each part of a name, the one bearer with so many times the items of any other, if there is one."""
        foremost = {}
        for part, bearers in bearers_of.items():
            best = max(bearers, key=self.fact_sizes.__getitem__)
            others = max((self.fact_sizes[fact] for fact in bearers if fact != best), default=0)
            stands_out = self.fact_sizes[best] >= max(_MIN_ITEMS_FOR_SURNAME, lead * others)
            if stands_out and len(part) > 3 and part not in COMMON_WORDS:
                foremost[part] = best
        return foremost

    @cached_property
    def _facts_by_word(self) -> dict[str, list[Fact]]:
        by_word = defaultdict(list)
        for fact in self.fact_sizes:
            for word in content_words(fact.value) if not self.catalog.is_of_people(fact.relation) else ():
                by_word[word].append(fact)
        return by_word

    def containing(self, phrase: str) -> list[Fact]:
        """The values that have all its words, as "Hoodies & Sweatshirts" has "hoodie". "Non-stick" is not "stick"."""
        words = content_words(phrase)
        found = (fact for fact in self._facts_by_word.get(words[0], ())) if words else ()
        return [
            f
            for f in found
            if set(words) <= (own := set(content_words(f.value))) and not (own - set(words)) & _OPPOSITES
        ]

    @cached_property
    def duplicates(self) -> list[list[int]]:
        """Groups of items that are one work listed twice: the same title, and the same year or people."""
        groups = []
        for entries in (entries for entries in self.titles.values() if len(entries) > 1):
            by_year = defaultdict(list)
            for item in (entry for entry in entries if entry >= 0):
                by_year[match[1] if (match := TITLE_YEAR.search(self.catalog.titles[item])) else None].append(item)
            undated = by_year.pop(None, [])
            if len(by_year) == 1:
                next(iter(by_year.values())).extend(undated)
            # A model's hints tell which namesake has no year, and which has a wrong one.
            by_people: dict[object, list[int]] = defaultdict(list)
            for key, items in (*by_year.items(), *([(None, undated)] if undated and len(by_year) > 1 else ())):
                by_people[self._people(items[0]) or key] += items
            groups += [items for key, items in by_people.items() if key and len(items) > 1]
        return groups

    def _people(self, item: int) -> tuple[str, ...]:
        return tuple(hint["people"][:2]) if (hint := self.catalog.hints.get(self.catalog.ids[item])) else ()

    @cached_property
    def first_names(self) -> dict[str, Fact]:
        bearers = defaultdict(list)
        for fact in self.fact_sizes:
            if len(words := fact.value.split()) == 2 and self.catalog.is_of_people(fact.relation):
                bearers[name_key(words[0])].append(fact)
        return self._foremost(bearers, _FIRST_NAME_LEAD)

    @cached_property
    def _fact_keys(self) -> list[str]:
        return [*self.facts, *self.surnames]

    @cached_property
    def _synonyms(self) -> dict[str, str]:
        return {name_key(form): form for word in self.catalog.synonyms for form in (word, plural(word))}

    def spelling(self, key: str) -> str:
        """How the value or the synonym with this key is written."""
        return self._synonyms.get(key) or self.facts[key].value

    def is_fact(self, key: str) -> bool:
        return key in self.facts or key in self.surnames

    def nearly_spelt(self, key: str) -> Fact | None:
        """The fact whose whole name or surname this is, but for a typo or two."""
        if len(key) < _MIN_TYPO_LETTERS or not key.isalpha():
            return None
        edits = 1 if len(key) < _TWO_TYPO_LETTERS + 3 else 2
        near = process.extractOne(key, self._fact_keys, scorer=OSA.distance, score_cutoff=edits)
        return self.facts.get(near[0]) or self.surnames[near[0]] if near and near[0][0] == key[0] else None

    def best_item(self, key: str, year: int | None = None) -> int | None:
        """The likeliest item of this name. A year that fits none of them means some other work."""
        weights = {}
        for entry in self.titles[key]:
            item = entry if entry >= 0 else ~entry
            weights[item] = self.priority[item] * (1 if entry >= 0 else _SHORT_FORM_WEIGHT)
            # People who mark a title often pick an obscure namesake by mistake.
            hint = self.catalog.hints.get(self.catalog.ids[item])
            weights[item] *= _OF_A_WELL_KNOWN_ITEM if hint and hint["is_well_known"] else 1
        if year is not None:
            distance = {item: abs(self.catalog.year_array[item] - year) for item in weights}
            exact = {item: weight for item, weight in weights.items() if distance[item] == 0}
            weights = exact or {item: weight for item, weight in weights.items() if not distance[item] > 1}
        return max(weights, key=weights.__getitem__, default=None)

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        """The words of all names, by first letter. One-word facts come first, and so win ties."""
        single = [key for key, fact in self.facts.items() if " " not in fact.value]
        names = [*self._word_counts, *(word for fact in self.fact_sizes for word in fact.value.split())]
        by_letter = defaultdict(list)
        for word in dict.fromkeys([*single, *(name_key(name) for name in names if not name.isdigit())]):
            if len(word) >= _MIN_TYPO_LETTERS - 1 and word.isalpha():
                by_letter[word[0]].append(word)
        return by_letter

    def _is_a_word(self, word: str) -> bool:
        """Among goods, "shirt" is no slip for "short". A title's words may well be mistyped as other words."""
        return not self.catalog.is_of_works and singular(word) in self.lexicon.knowledge.rows

    def _corrections(self, word: str) -> tuple[str, ...]:
        """The words of names that this unknown word nearly spells."""
        if len(word) < _MIN_TYPO_LETTERS or word in self.known_words or not word.isalpha() or self._is_a_word(word):
            return ()
        edits = 1 if len(word) < _TWO_TYPO_LETTERS else 2
        near = process.extract(word, self._spellings.get(word[0], []), scorer=OSA.distance, score_cutoff=edits, limit=8)
        return () if near and near[0][1] == 0 else tuple(match[0] for match in near)
