"""Looking works up by their hints."""

import pytest

from crskit import Catalog
from crskit.catalog.hints import Hint
from crskit.index.hinting import Hints


def hint(tags, traits, people=(), series="", is_sequel=False):
    known = {"youngest": 13, "is_well_known": True, "story": ""}
    return Hint(**known, series=series, is_sequel=is_sequel, people=list(people), tags=tags, traits=traits)


@pytest.fixture(scope="module")
def hints():
    written = {
        "a": hint("tense|time loop", "true story|Korean|foreign language", ["Mira Holt", "Leonardo Vance"]),
        "b": hint("tense", "gory|American", series="Night Shift", is_sequel=True),
    }
    return Hints(Catalog(["a", "b", "c"], ["Again (2001)", "Night Shift 2 (2005)", "Tense (1990)"], hints=written))


@pytest.mark.parametrize(
    ("words", "items"),
    [("Holt", [0]), ("leo vance", [0]), ("Vance", []), ("night shift", [1]), ("sequels", [1]), ("", [])],
)
def test_people_and_series_are_found_by_name(hints, words, items):
    assert hints.named(words) == items


def test_a_tag_needs_all_the_words_and_a_title_is_no_tag(hints):
    assert hints.tagged("tense") == [0, 1] and hints.tagged("time loops") == [0] and not hints.tagged("gory Korean")


def test_a_rare_tag_counts_for_more(hints):
    assert hints.matches("Korean")[0] > hints.matches("tense")[0] > hints.matches("tense")[2] == 0


@pytest.mark.parametrize(
    ("words", "items"),
    [("inspired by actual events", [0]), ("lots of blood", [1]), ("in English", [1]), ("set in Korea", None)],
)
def test_a_trait_is_found_by_other_words_and_only_a_noted_work_can_lack_one(hints, words, items):
    found = hints.with_trait(words)
    assert items is None if found is None else found.nonzero()[0].tolist() == items
