"""Whole conversations in the sample shop and in small ones, and what holds of every one."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import FILES, SAMPLE, ids, offered, talk

import crskit
from crskit.apps.commands.evaluate import evaluate
from crskit.catalog.where import where_mask
from crskit.index.index import Index

CLOTHES = [
    ("Fern Trousers", "Women|Trousers", "black|green", "29|30", 70),
    ("Oak Trousers", "Men|Trousers", "black", "32", 55),
    ("Reed Tank Top", "Men|Tank Tops", "blue", "M|L", 25),
    ("Heron Tank Top", "Men|Tank Tops", "red", "L", 65),
    ("Wren Tank Top", "Women|Tank Tops", "black", "S|M", 20),
    ("Lark Tank Top", "Women|Tank Tops", "white", "L", 22),
]


@pytest.fixture(scope="module")
def clothes():
    rows = [
        dict(zip(("title", "category", "color", "size", "price"), row, strict=True), id=row[0].split()[0])
        for row in CLOTHES
    ]
    return crskit.Assistant(Index.build(crskit.load_catalog(rows)))


def columns(result):
    return {record["column"] for record in result["state"]["constraints"]}


def test_a_new_search_ends_the_old_conditions_but_not_a_budget(clothes):
    first, second = talk(clothes, "women's trousers, black, size 29", "now a tank top for my husband")
    assert ids(first) == ["Fern"] and set(ids(second)) == {"Reed", "Heron"} and not {"size", "color"} & columns(second)
    assert ids(talk(clothes, "my budget is $60. I need trousers", "now a tank top for my husband")[-1]) == ["Reed"]


def test_whom_it_is_for_and_their_size_are_put_in_the_catalogues_terms(clothes):
    assert set(ids(talk(clothes, "a tank top", "I'm a guy")[-1])) == {"Reed", "Heron"}
    assert ids(talk(clothes, "a tank top for my wife", "she's a medium")[-1]) == ["Wren"]


def test_an_offer_survives_a_refinement_and_not_a_refusal(shop):
    first, kept, other = talk(shop, "a rain jacket under $80", "in blue", "show me another")
    assert offered(first) == offered(kept) != offered(other)


def test_cheaper_stays_with_the_thing_and_says_when_there_is_none(shop):
    results = talk(shop, "a jacket under $100", *["cheaper"] * 3, "and lighter")
    assert all(entry["fields"]["category"] == ["Jackets"] for result in results for entry in result["recommendations"])
    assert any("cheaper" in note for result in results for note in result["unmet"])


def test_a_condition_is_lifted_by_its_column(shop):
    assert "price" not in columns(talk(shop, "a tent under $200", "price doesn't matter")[-1])


def test_a_complaint_about_a_thing_is_a_need_for_one(shop):
    assert shop("every jacket I try makes me sweat")["recommendations"][0]["fields"]["category"] == ["Jackets"]


def test_taking_a_film_does_not_end_the_request(apcr):
    result = talk(apcr, "a 90s comedy", "sounds good", "one more")[-1]
    assert offered(result) and all(
        e["fields"]["year"] // 10 == 199 and "comedy" in e["fields"]["genre"] for e in result["recommendations"]
    )


def test_a_request_outweighs_earlier_likes(bundled):
    likes, request = "I loved The Shining and Halloween", "tonight I want something like Toy Story"
    alone, after, history = ids(bundled(request)), talk(bundled, likes, request)[-1], bundled(likes)["state"]["liked"]
    assert len(set(alone) & set(ids(after))) > 6 and len(set(alone) & set(ids(bundled(request, history=history)))) > 6


def test_refusing_a_part_keeps_the_whole_and_a_bound_gets_no_other(bundled):
    assert [(c["op"], c["value"]) for c in bundled("horror, but no slashers")["state"]["constraints"]] == [
        ("eq", "horror"),
        ("ne", "slashers"),
    ]
    assert [(c["op"], c["value"]) for c in bundled("not too old, 2000 or later")["state"]["constraints"]] == [
        ("gte", 2000)
    ]


def test_the_last_one_is_the_last_card(shop):
    listed, answer = talk(shop, "a jacket", "how much is the last one?", top_k=3)
    assert listed["recommendations"][2]["title"] in answer["response"]


def test_two_questions_get_two_answers(shop):
    reply = talk(shop, "a rain jacket under $80", "how much is it, and are the seams taped?")[-1]["response"]
    assert "$64" in reply and "taped seams" in reply


@pytest.mark.parametrize("question", ["how much is delivery?", "can I return it?", "do you take PayPal?"])
def test_a_question_about_the_shop_gets_no_product(shop, question):
    reply = talk(shop, "a rain jacket under $80", question)[-1]["response"]
    assert "ask the shop" in reply and "Squall" not in reply


def test_a_list_of_genres_is_not_complete_enough_to_say_no(apcr):
    assert not apcr("is Jaws a comedy?")["response"].startswith("No")


@pytest.mark.parametrize(
    "line", (FILES / "search" / "requests.jsonl").read_text().splitlines(), ids=lambda line: json.loads(line)["kind"]
)
def test_codes_numbers_and_names(line):
    case = json.loads(line)
    result = talk(
        crskit.Assistant(Index.build(crskit.load_catalog(FILES / "search" / case["catalog"]))), *case["turns"]
    )[-1]
    assert ids(result)[0] in case["accept"] and not set(ids(result)[:3]) & set(case["reject"])
    assert not any(words in result["response"] for words in case.get("reply_lacks", ()))


REQUESTS = ["a jacket", "a tent for two", "under $60", "in red", "no wool", "cheaper", "waterproof", "by Tarnwick"]
REQUESTS += ["now some socks", "any colour", "something else", "under 300 g", "do you sell kayaks?"]
ASIDES = ["how much is it?", "thanks!", "why that one?", "ok", "do you deliver to Spain?"]


@settings(max_examples=40, deadline=None)
@given(st.lists(st.sampled_from(REQUESTS), min_size=1, max_size=6), st.sampled_from(ASIDES))
def test_what_holds_of_every_conversation(shop, lines, aside):
    *results, after = talk(shop, *lines, aside)
    catalog = shop.tokenizer.catalog
    for result in (result for result in results if not result["unmet"]):
        for record in (
            r for r in result["state"]["constraints"] if r["firm"] and r["column"] in (*catalog.facts, *catalog.numbers)
        ):
            meeting = where_mask(catalog, {record["column"]: {record["op"]: record["value"]}})
            assert all(meeting[catalog.index[item_id]] for item_id in ids(result))
    if "now some socks" in lines and "under 300 g" not in lines[lines.index("now some socks") :]:
        assert "weight" not in columns(after)
    assert ids(after) == ids(results[-1]) and not offered(after)


def test_a_builder_scores_whole_conversations(shop_folder, tmp_path, capsys):
    evaluate(str(shop_folder), talks=SAMPLE / "shop-talks.jsonl", transcript=tmp_path / "turns.jsonl", as_json=True)
    rows = json.loads(capsys.readouterr().out)["Whole conversations"]
    assert (
        rows["crskit"]["turns"] > 0.8
        and rows["crskit"]["lists"] > 0.8
        and rows["A plain search"].keys() == {"lists", "openings"}
    )
    (tmp_path / "wrong.jsonl").write_text(json.dumps({"turns": [{"text": "a tent", "accept": ["OF101"]}]}))
    evaluate(str(shop_folder), talks=tmp_path / "wrong.jsonl", as_json=True)
    assert json.loads(capsys.readouterr().out)["Whole conversations"]["crskit"]["clean"] == 0
    assert "Squall Shell" in (tmp_path / "turns.jsonl").read_text()


def test_what_a_thing_is_for_comes_after_the_things():
    titles = ["Vega 9", "Vega 8", "Leather Case for Vega 9", "Clear Case for Vega 9", "Silicone Case for Vega 8"]
    phones = crskit.Assistant(Index.build(crskit.load_catalog([{"id": title, "title": title} for title in titles])))
    assert set(ids(phones("Vega 9 case"))[:3]) == set(titles[2:])


def test_a_refusal_ends_with_the_need_that_it_was_said_of(shop):
    refusing, moved_on = talk(shop, "something to keep me warm at camp", "not wool", "now I need a tent")[1:]
    assert refusing["state"]["constraints"] and not [c for c in moved_on["state"]["constraints"] if c["op"] == "ne"]


@pytest.fixture(scope="module")
def bags():
    rows = [
        ("Fell Rucksack 20 L, Red", 40, "Weighs 740 g. Has two pockets."),
        ("Moor Rucksack 60 L, Black", 90, "For a week in the hills."),
        ("Dale Travel Pillow", 15, "Helps you to sleep on planes."),
        ("Tarn Suitcase", 200, "Has a hard shell."),
    ]
    table = [{"title": title, "price": f"${price}", "description": text} for title, price, text in rows]
    return crskit.Assistant(Index.build(crskit.load_catalog(table)))


@pytest.mark.parametrize(
    ("question", "answer"),
    [("how heavy is it?", "Weighs 740 g"), ("what colour is it?", "in its name"), ("how loud is it?", "doesn't say")],
)
def test_a_question_is_answered_in_other_words_than_its_own(bags, question, answer):
    assert answer in talk(bags, "a 20 litre rucksack", question)[-1]["response"]


def test_a_bare_number_corrects_the_last_one(bags):
    assert "Moor" in talk(bags, "a rucksack of around 20 litres", "oops, I meant around 60")[-1]["response"]


def test_a_rough_budget_does_not_rule_out_what_meets_the_need_for_less(bags):
    assert "Pillow" in talk(bags, "something to help me sleep on planes", "my budget is about $200")[-1]["response"]


@pytest.fixture(scope="module")
def sound():
    columns = ("id", "title", "category", "price", "microphone", "rating", "reviews", "stock", "description")
    rows = [
        ("1", "Hush Headphones", "Headphones", 300, "yes", 4.1, 900, 12, "Soft pads. Folds flat."),
        ("2", "Studio Headphones", "Headphones", 120, "no", 4.8, 30, 7, "Coiled cable. Too big for children."),
        ("3", "Parlour", "Smart Speakers", 200, "yes", 4.2, 55, 31, "Walnut cabinet."),
        ("4", "Pebble", "Portable Speakers", 40, "no", 4.4, 210, 18, "Clips to a bag."),
        ("5", "Speaker Cable", "Cables", 9, "no", 4.5, 77, 90, "Five metres of copper."),
    ]
    return crskit.Assistant(Index.build(crskit.load_catalog([dict(zip(columns, row, strict=True)) for row in rows])))


def test_a_limit_is_still_about_the_thing_that_the_shop_lacks(shop):
    result = talk(shop, "do you sell kayaks?", "under $80")[-1]
    assert not offered(result) and "kayaks" in result["unmet"][0]


def test_a_search_that_a_lacking_thing_interrupted_can_be_taken_up_again(shop):
    first, _, again = talk(shop, "a jacket under $70", "do you sell kayaks?", "ok, just the jacket then")
    assert offered(again) == offered(first) and "price" in columns(again)


def test_a_rough_budget_is_only_a_ceiling_in_the_next_search(sound):
    result = talk(sound, "my budget is about $300. I need headphones", "and some speaker cable")[-1]
    assert offered(result) == ["5"] and not result["unmet"]


def test_a_quality_that_names_another_sort_of_the_thing_replaces_the_first(sound):
    result = talk(sound, "a smart speaker", "I'd rather have a portable one")[-1]
    assert offered(result) == ["4"] and not result["unmet"]


def test_a_question_that_nothing_answers_gets_no_quotation(sound):
    response = talk(sound, "a smart speaker", "is it dishwasher safe?")[-1]["response"]
    assert response.endswith("doesn't say.")


def test_a_question_that_names_a_category_is_not_answered_with_the_items_own(sound):
    response = talk(sound, "studio headphones", "does it come with a cable?")[-1]["response"]
    assert "Coiled cable" in response and "listed under" not in response


def test_better_reviews_are_not_more_of_them(sound):
    response = talk(sound, "show me two headphones", "which has better reviews?")[-1]["response"]
    assert response.startswith("“Studio Headphones” has the higher rating")


def test_an_offer_that_stays_does_not_repeat_its_reason(shop):
    first, second = talk(shop, "a rain jacket in blue", "under $500")
    assert offered(first) == offered(second) and "blue" in first["response"] and "blue" not in second["response"]


def test_a_need_that_nothing_seems_to_meet_gets_a_hedged_offer_or_none(sound):
    result = sound("I need something to stop my tomato plants from wilting in the greenhouse")
    assert not offered(result) or "not sure" in result["response"]
    assert "not sure" not in sound("studio headphones")["response"]
