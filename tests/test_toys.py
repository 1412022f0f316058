"""Conversations in a shop whose goods have ages, and whose columns are asked for in other words."""

import pytest
from support import ids, offered, talk

import crskit
from crskit.index.age_ranges import stated_ages
from crskit.index.index import Index

COLUMNS = ("id", "title", "category", "age", "players", "price", "description")
TOYS = [
    ("rattle", "Clatter Rattle", "Baby Toys", "0-18 months", "", 8, "Smooth beech with a bell inside."),
    ("barn", "Barnyard Board Game", "Board Games", "3-6 years", "2-4", 15, "Roll the die. A round lasts ten minutes."),
    ("moon", "Moon Traders Board Game", "Board Games", "10+", "3-6", 35, "Haggle over ore. The cards are wipe-clean."),
    ("duck", "Duck Jigsaw", "Jigsaws", "2-4 years", "", 7, "Twelve chunky pieces."),
    ("port", "Harbour Jigsaw", "Jigsaws", "9+", "", 14, "A thousand pieces in a sturdy box."),
    ("stand", "Folding Laptop Stand", "Desk", "", "", 20, "Raises the screen."),
]


@pytest.fixture(scope="module")
def toys():
    return crskit.Assistant(Index.build(crskit.load_catalog([dict(zip(COLUMNS, row, strict=True)) for row in TOYS])))


def test_ages_are_read_in_years(toys):
    youngest, oldest = stated_ages(toys.recommender.catalog)[:, :3].tolist()
    assert youngest == [0, 3, 10] and oldest == [1.5, 6, float("inf")]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["a board game for a 4 year old"], "barn"),
        (["a board game for my son", "he's 12"], "moon"),
        (["a board game, my daughter turns 4 soon", "sorry, she is 11"], "moon"),
        (["a board game for a 3 year old", "and a jigsaw too"], "duck"),
        (["a board game for an 11 year old", "and a jigsaw too"], "port"),
    ],
)
def test_an_age_picks_what_suits_it_and_guides_the_next_search(toys, lines, expected):
    assert offered(talk(toys, *lines)[-1]) == [expected]


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("how many can play?", "3-6"),
        ("can the cards be washed?", "wipe-clean"),
        ("is it ok for a 5 year old?", "No. "),
        ("what's the damage?", "35"),
    ],
)
def test_a_question_finds_its_column_or_its_sentence_without_their_words(toys, question, words):
    first, answer = talk(toys, "a board game for a 12 year old", question)
    assert words in answer["response"] and answer["action"] == "answer" and ids(answer) == ids(first)


def test_the_cost_of_delivery_is_not_the_price(toys):
    assert "35" not in talk(toys, "a board game for a 12 year old", "how much is postage?")[-1]["response"]


def test_a_complaint_about_the_price_asks_for_a_cheaper_one(toys):
    first, second = talk(toys, "a board game about haggling", "that's more than I wanted to spend")
    assert offered(first) == ["moon"] and offered(second) == ["barn"]


def test_a_thing_is_not_stocked_because_something_is_made_for_it(toys):
    assert toys("do you sell laptops?")["unmet"] and not toys("a laptop stand")["unmet"]
