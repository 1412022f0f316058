"""Asking, answering, comparing and admitting, mostly in the sample shop."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import TASK, ids, offered, talk
from transformers import pipeline

import crskit
from crskit.catalog.constraints import Constraint
from crskit.dialogue.asking import Asker, _ranges
from crskit.dialogue.questions import Question, asked_in
from crskit.dialogue.state import Screen, State
from crskit.index.index import Index
from crskit.index.matching import Matcher

BOTH_WAYS = pytest.mark.parametrize("as_text", [False, True], ids=["message", "text"])


def fields(result):
    return [entry["fields"] for entry in result["recommendations"]]


def after(recommend, asked, answer):
    question = {"role": "assistant", "content": "Which?", "items": [], "asked": asked}
    return recommend([{"role": "user", "content": "hello"}, question, {"role": "user", "content": answer}], top_k=100)


@pytest.mark.parametrize("text", ["recommend something", "I need a gift", "a birthday present for my sister"])
def test_a_vague_request_gets_a_question_with_options(shop, bundled, text):
    for recommend, column in ((shop, "category"), (bundled, "genre")):
        result = recommend(text)
        asked = result["message"]["asked"]
        assert result["action"] == "ask" and asked["column"] == column and not result["unmet"]
        assert all(option in result["response"] for option in asked["options"]) and len(asked["options"]) > 1
        assert offered(result) == ids(result)[: len(offered(result))]


def test_the_question_is_about_the_column_that_splits_the_items(tmp_path):
    rows = [
        {
            "title": f"Lamp {n}",
            "size": "small|large",
            "finish": "matt" if n else "gloss",
            "room": ("kitchen", "hall", "bedroom", "study")[n % 4],
        }
        for n in range(40)
    ]
    crskit.train(rows, output=tmp_path / "lamps")
    assert pipeline(TASK, model=str(tmp_path / "lamps"))("recommend something")["message"]["asked"]["column"] == "room"


def test_a_column_of_many_values_is_asked_once_the_user_has_begun_to_answer():
    facts = {
        "room": [[f"room {'abcd'[n % 4]}"] for n in range(120)],
        "finish": [[("matt", "gloss", "satin")[n % 3]] for n in range(120)],
        "maker": [[f"maker {n % 40}"] for n in range(120)],
    }
    catalog = crskit.Catalog([str(n) for n in range(120)], [f"Lamp {n}" for n in range(120)], facts)
    asker, likely = Asker(Matcher(Index.of_names(catalog).linker.names, lambda _: None), ()), np.arange(120)
    assert [question.column for question in asker.questions(State(), likely)] == ["room", "finish", "maker"]
    assert asker.questions(State(screen=Screen(asked=frozenset({"room"}))), likely)[0].column == "maker"


@BOTH_WAYS
@pytest.mark.parametrize(("answer", "places"), [("the second", [1]), ("last one", [-1]), ("first or third", [0, 2])])
def test_an_option_can_be_picked_by_its_place(shop, answer, places, as_text):
    question, result = talk(shop, "I need a gift", answer, as_text=as_text, top_k=100)
    options = question["message"]["asked"]["options"]
    assert {row["category"][0] for row in fields(result)} == {options[place] for place in places}
    assert result["action"] == "recommend"


@pytest.mark.parametrize(
    ("column", "options", "answer", "rule"),
    [
        ("price", ["under $30", "$30 to $90", "over $90"], "$30 to $90", lambda f: 30 <= f["price"] <= 90),
        ("price", ["under $30", "$30 to $90", "over $90"], "the middle one", lambda f: 30 <= f["price"] <= 90),
        ("price", ["under $30", "over $30"], "50", lambda f: f["price"] <= 50),
        ("weight", ["under 300 g", "over 300 g"], "less than 200", lambda f: f["weight"] < 200),
        ("color", ["red", "blue"], "green I suppose", lambda f: "green" in f["color"]),
        ("color", ["red", "blue"], "neither", lambda f: not {"red", "blue"} & set(f.get("color", ()))),
        ("color", ["red", "blue"], "not the first", lambda f: "red" not in f.get("color", ())),
        ("color", ["red", "blue"], "either", lambda f: True),
        ("color", ["red", "blue"], "no idea", lambda f: True),
    ],
)
def test_short_answers(shop, column, options, answer, rule):
    catalog = shop.tokenizer.catalog
    result = after(shop, {"column": column, "options": options}, answer)
    assert set(ids(result)) == {item_id for item_id, item in catalog.index.items() if rule(catalog.fields(item))}
    assert not result["unmet"]


@BOTH_WAYS
def test_no_question_comes_twice_nor_three_in_a_row(shop, as_text):
    results = talk(shop, "recommend something", "no idea", "no idea", *["something else"] * 8, as_text=as_text)
    actions = "".join("?" if result["action"] == "ask" else "." for result in results)
    columns = [result["message"]["asked"]["column"] for result in results if result["action"] == "ask"]
    assert actions.startswith("??.") and "???" not in actions and len(columns) == len(set(columns)) > 2


def test_two_rejections_bring_a_question_with_the_next_offer(shop):
    *_, second, third = talk(shop, "something under $100", "not that one", "something else")
    assert (second["action"], third["action"]) == ("recommend", "ask")
    assert third["message"]["asked"]["column"] != "price" and offered(third) == ids(third)[:1]


def test_an_interview_repeats_no_question_to_a_stranger(cei_folder):
    results = talk(pipeline(TASK, model=str(cei_folder)), "hi", *["I'd rather not say", "no idea", "hello"] * 3)
    questions = [result["response"] for result in results if result["action"] == "ask"]
    assert questions and len(questions) == len(set(questions)) and any(map(offered, results))


@BOTH_WAYS
@pytest.mark.parametrize(
    ("question", "says"),
    [
        ("how much is it?", "“Squall Shell” costs $64."),
        ("does it come in blue?", "Yes. “Squall Shell” comes in blue, orange and black."),
        ("does it come in green?", "No. “Squall Shell” comes in blue, orange and black."),
        ("is it under $50?", "No. “Squall Shell” costs $64."),
        ("is it waterproof?", "Yes."),
        ("what's it made of?", "nylon"),
        ("are the seams taped?", "taped seams"),
        ("does it have a warranty?", "doesn't say"),
    ],
)
def test_a_question_is_answered_and_leaves_the_list_alone(shop, question, says, as_text):
    offer, answer = talk(shop, "a rain jacket under $80", question, as_text=as_text)
    assert answer["action"] == "answer" and says in answer["response"] and not offered(answer)
    assert answer["recommendations"] == offer["recommendations"]


def test_the_list_outlasts_several_questions_but_not_a_refusal(bundled):
    offer, *answers, moved = talk(
        bundled, "I loved Alien", "who's in it?", "why that one?", "I can't stand horror. is it long?"
    )
    assert all(ids(answer) == ids(offer) for answer in answers) and ids(moved) != ids(offer)


def test_comparisons_name_the_winner_or_the_differences(shop):
    cheaper = shop("which is cheaper, the Ridge Parka or the Squall Shell?")
    assert cheaper["action"] == "compare" and cheaper["response"].startswith("“Squall Shell” has the lower price.")
    either = shop("Ridge Parka or Squall Shell?")["response"]
    assert "costs $189" in either and "is made of nylon" in either and "Jackets" not in either
    offer, lighter = talk(shop, "give me two tents", "which is lighter?")
    best = min(offer["recommendations"][:2], key=lambda entry: entry["fields"]["weight"])
    assert lighter["response"].startswith(f"“{best['title']}” has the lower weight.")


@pytest.mark.parametrize("text", ["how do the top two differ?", "which of the top 2 is cheapest?"])
def test_a_place_in_the_list_is_not_taken_for_a_word_of_a_title(shop, text):
    offer, compared = talk(shop, "show me two tents", text)
    assert compared["action"] == "compare" and "Sun Top" not in compared["response"]
    assert all(entry["title"] in compared["response"] for entry in offer["recommendations"][:2])
    assert "Mesa Sun Top" in shop("how much is the Sun Top?")["response"]


def test_what_cannot_be_had_is_said_with_the_nearest(shop, bundled):
    result = shop("a tent under $20", top_k=100)
    cheapest = min(row["price"] for row in fields(result))
    assert f"under $20; the cheapest is ${cheapest:g}" in result["response"] and offered(result)
    result = bundled("a film from 2024")
    assert "end in 2023" in result["response"] and fields(result)[0]["year"] >= 2022


def test_an_offer_gives_the_words_that_matched_and_its_wording_varies(shop):
    assert "“A rain jacket with taped seams" in shop("something with taped seams")["response"]
    results = talk(shop, "a jacket", "a tent", "something blue")
    assert len({result["response"].split("“")[0] for result in results}) == 3


def test_a_message_can_withdraw_constraints_by_their_records(shop):
    first = shop(messages := [{"role": "user", "content": "a jacket between $50 and $100, no wool"}])
    price = [record for record in first["state"]["constraints"] if record["column"] == "price"]
    messages += [first["message"], {"role": "user", "content": "any words, such as tents", "withdraws": price}]
    assert shop(messages)["state"]["constraints"] == [r for r in first["state"]["constraints"] if r not in price]


@pytest.mark.parametrize("extra", [{"asked": "genre"}, {"asked": {"column": "genre", "options": [1]}}])
def test_a_malformed_question_is_an_error(shop, extra):
    with pytest.raises(crskit.InputError, match="asked"):
        shop([{"role": "assistant", "content": "Which?", **extra}, {"role": "user", "content": "blue"}])


@given(st.lists(st.integers(1, 10**7), min_size=8, max_size=40), st.sampled_from(["", "USD", "kg", "L/100km"]))
def test_ranges_cover_every_value_and_come_back_from_their_sentence(cents, unit):
    values = [amount / 100 for amount in cents]
    catalog = crskit.Catalog(*[list(map(str, range(len(values))))] * 2, numbers={"size": values}, units={"size": unit})
    spans = _ranges(np.array(values), "size")
    assert all(any(span.holds(value) for span in spans) for value in values)
    question = Question("size", tuple(Constraint("size", ranges=(span,), unit=unit) for span in spans))
    asked, _ = asked_in(f"Try it: now. {question.sentence(1, 'To narrow it down')}", ["size"])
    assert Question.from_record(asked, catalog, {}).labels == question.labels


def test_simulated_users_find_their_item_sooner_when_asked(shop, monkeypatch):
    catalog = shop.tokenizer.catalog
    asking = crskit.simulate_users(shop, catalog, catalog.ids)
    monkeypatch.setattr(shop.recommender.asker, "questions", lambda *_: [])
    assert asking["turns"]["value"] < crskit.simulate_users(shop, catalog, catalog.ids)["turns"]["value"]


def test_a_column_can_be_wished_for_or_refused_by_the_last_offers_value(shop):
    offer, other = talk(shop, "a jacket", "I don't like that brand")
    assert fields(other) and all(row["brand"] != fields(offer)[0]["brand"] for row in fields(other))
    offer, same = talk(shop, "something under $70", "anything else from the same brand?")
    assert fields(same) and all(row["brand"] == fields(offer)[0]["brand"] for row in fields(same))


def test_it_says_what_there_is_in_a_column(shop):
    result = shop("what brands do you carry?")
    assert {"Tarnwick", "Fellhaven"} <= set(result["message"]["asked"]["options"]) and "Tarnwick" in result["response"]


def test_the_cheaper_one_is_one_of_those_compared(shop):
    *_, weight, taken = talk(shop, "Ridge Parka or Squall Shell?", "how heavy is the cheaper one?", "I'll take it")
    assert "280 g" in weight["response"] and "Parka" not in weight["response"] and taken["state"]["liked"] == ["OF102"]
    assert talk(shop, "Ridge Parka or Squall Shell?", "I'll go with the cheaper one")[-1]["state"]["liked"] == ["OF102"]


@BOTH_WAYS
def test_an_earlier_offer_comes_back_before_a_wish_is_set_aside(shop, as_text):
    first, _, again, price = talk(
        shop, "a rain jacket under $80", "what else?", "between $60 and $70", "how much?", as_text=as_text
    )
    assert offered(again) == offered(first) and not again["unmet"] and "$64" in price["response"]


def test_what_is_not_stocked_is_not_searched_for_later(shop):
    assert not talk(shop, "do you sell kayaks?", "something blue then")[-1]["state"]["query"]


def test_too_much_of_something_refuses_it(bundled):
    (refusal,) = talk(bundled, "I loved Alien", "too scary")[-1]["state"]["constraints"]
    assert (refusal["op"], refusal["value"]) == ("ne", "horror")


def test_a_second_question_follows_an_answer_that_leaves_very_many(bundled):
    results = talk(bundled, "recommend something", "the first", "the last")
    assert [result["action"] for result in results] == ["ask", "ask", "recommend"] and all(map(offered, results))
    assert bundled("a drama")["action"] == "recommend"
