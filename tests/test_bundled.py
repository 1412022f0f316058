"""The checkpoint that ships."""

import json
import re

import pytest
from support import ROOT, ids, offered, talk

import crskit
from crskit.datasets.film_notes import WrittenFilms, load_film_notes


def test_it_is_small_and_holds_only_weights_and_labels(bundled):
    sizes = [file.stat().st_size for file in crskit.BUNDLED_MODEL.parent.glob("*/*")]
    assert sum(sizes) <= 85e6 and max(sizes) <= 25e6
    assert not bundled.tokenizer.catalog.facts and not bundled.tokenizer.catalog.descriptions
    assert all(tensor.is_floating_point() for tensor in bundled.model.state_dict().values())
    assert (ROOT / "model_cards/apcr-redial.md").read_text() == (crskit.BUNDLED_MODEL / "README.md").read_text()


def test_titles_are_readable_and_a_film_listed_twice_is_shown_once(bundled):
    assert not any(re.search("%[0-9A-F]{2}", title) for title in bundled.tokenizer.catalog.titles)
    titles = [entry["title"] for entry in bundled("a comedy", top_k=3000)["recommendations"]]
    dated = [title for title in titles if title.endswith(")")]
    assert len(dated) == len(set(dated)) and not {"Anchorman", "Anchorman (2004)"} <= set(titles)


def test_every_title_links_back(bundled):
    tokenizer = bundled.tokenizer
    for item in range(len(tokenizer.catalog)):
        assert tokenizer.encode_message("assistant", f"Have you seen {tokenizer.label(item)}?").items == [item]


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("the matrix", "The Matrix (1999)"),
        ("Jumanji (2017)", "Jumanji (2017)"),
        ("lord of the rings", "Lord of the Rings"),
        ("Shawshank", "Shawshank"),
        ("harry poter", "Harry Potter"),
        ("I loved Her", "Her (2013)"),
        ("i loved up", "Up (2009)"),
        ("have you seen It?", "It ("),
        ("loved Logan", "Logan (2017)"),
        ("Hancock", "Hancock (2008)"),
        ("have you got anything like 300?", "300"),
        ("Rocky 4", "Rocky IV"),
        ("I loved The Godfather Part Two", "Part II"),
    ],
)
def test_titles_as_people_type_them(bundled, text, title):
    (mention,) = bundled(text)["mentions"]
    assert title in mention["title"]


@pytest.mark.parametrize(
    "text",
    [
        "I made it up",
        "It is up to us",
        "I loved it",
        "tell her about it",
        "Awesome!",
        "thanks, bye",
        "What happened?",
        "feeling brave today",
    ],
)
def test_ordinary_words_are_no_titles(bundled, text):
    assert not bundled(text)["mentions"]


@pytest.mark.parametrize("lines", [["hi"], ["I loved Alien", "thanks, bye"], ["write me a poem"]])
def test_small_talk_gets_no_film(bundled, lines):
    assert not offered(talk(bundled, *lines)[-1])


@pytest.mark.parametrize("title", ["Zindagi Na Milegi Dobara", "The Glass Harbour", "Gladiator II"])
def test_a_title_that_it_lacks_is_admitted(bundled, title):
    result = bundled(f"I loved {title}")
    assert result["unmet"] == [f"I don't have “{title}”."] and not result["mentions"] and not offered(result)
    assert not any(result["state"].values())


@pytest.mark.parametrize("text", ["xqzt vbnm", "¿Puedes recomendarme algo bueno?", "how do I fix a flat tyre?"])
def test_it_says_when_it_did_not_follow(bundled, text):
    assert "didn't follow" in bundled(text)["response"]


def test_descriptions_are_searched_for_and_refused_by_text(bundled):
    def titles(text):
        return " ".join(entry["title"] for entry in bundled(text)["recommendations"][:5])

    assert "Jaws" in titles("something about a killer shark")
    heroes = re.compile("Panther|Avengers|Thor|Iron Man|Captain America|Spider|Guardians|Wonder Woman|Deadpool|Ant-Man")
    assert heroes.search(titles("I loved Black Panther"))
    assert not heroes.search(titles("I loved Black Panther, but no superhero movies"))


def test_genres_come_from_several_sources_and_are_given_as_guesses(bundled):
    assert "Dunkirk (2017)" not in [entry["title"] for entry in bundled("no war films", top_k=7000)["recommendations"]]
    assert "Dunkirk (2017)" in [entry["title"] for entry in bundled("a war film from 2017")["recommendations"][:3]]
    assert "probably war" in bundled("a war film")["recommendations"][0]["reasons"]


def test_without_a_catalogue_it_admits_what_it_does_not_know(bundled):
    for question in ("who directed it?", "what's it about?", "is it a comedy?"):
        response = talk(bundled, "a comedy", question)[-1]["response"]
        assert response.startswith("I don't know") and "--facts" not in response


@pytest.fixture(scope="module")
def redial(real_data):
    return crskit.redial_data(real_data / "redial", keep_unconfirmed=True)


def test_the_readmes_question_gets_a_fitting_film(bundled, redial):
    result = bundled("I loved The Matrix and Inception, what should I watch?")
    named = offered(result)
    assert named and set(named) <= set(ids(result))
    assert {"sci-fi", "thriller", "action"} & set(redial.catalog.facts["genre"][redial.catalog.index[named[0]]])


def test_the_published_figures_hold_and_reach_the_papers(bundled, redial):
    arguments = (redial.test, redial.train, redial.catalog, redial.linked_ids)
    report = crskit.evaluate_dialogues(bundled.model, bundled.tokenizer, *arguments, parts=["ranking", "listening"])
    published = json.loads((crskit.BUNDLED_MODEL / "results.json").read_text())
    assert report["Cases"]["Assistant's turns"] == {"dialogues": 1342, "turns": 7087, "with a target": 3617}
    for protocol, targets in (("all", 4933), ("linked", 4004), ("novel", 4459)):
        row, served = (report[f"Ranking: {protocol}"][name] for name in ("Model", "Pipeline"))
        assert row["targets"] == targets
        for metric, paper in (("recall@1", 0.0385), ("recall@10", 0.1836), ("recall@50", 0.3662)):
            assert row[metric]["value"] == pytest.approx(
                published[f"Ranking: {protocol}"]["Model"][metric]["value"], abs=1e-3
            )
            assert served[metric]["value"] == pytest.approx(
                published[f"Ranking: {protocol}"]["Pipeline"][metric]["value"], abs=2e-3
            )
            assert protocol == "novel" or row[metric]["value"] >= paper
    for name, row in report["Listening"].items():
        assert row["share"]["value"] == pytest.approx(published["Listening"][name]["share"]["value"], abs=0.021)
    for name, row in report["Title linking"].items():
        assert row == pytest.approx(published["Title linking"][name], abs=1e-3)


@pytest.mark.parametrize(
    ("text", "title"), [("I loved Signs", "Signs (2002)"), ("I loved Knives Out", "Knives Out (2019)")]
)
def test_a_bare_title_means_its_best_known_bearer(bundled, text, title):
    assert [mention["title"] for mention in bundled(text)["mentions"]] == [title]


def test_a_person_who_shares_a_films_name_is_the_person(bundled):
    result = bundled("something by Hitchcock")
    hints = [bundled.tokenizer.catalog.hints.get(item_id, {}) for item_id in ids(result)[:5]]
    assert not result["mentions"] and sum("Alfred Hitchcock" in hint.get("people", ()) for hint in hints) >= 3


def test_a_recent_film_is_offered_and_leads_to_its_like(bundled):
    assert all("(2022)" in entry["title"] for entry in bundled("something from 2022")["recommendations"])
    notes = load_film_notes(ROOT / "corpus" / "films")
    for item_id in ("oppenheimer2023", "knivesout2019", "barbie2023"):
        listed = {entry["title"] for entry in bundled(f"I loved {notes[item_id].title}")["recommendations"]}
        assert listed & set(notes[item_id].like)


def test_written_requests_that_are_held_out_are_not_learned_from(bundled):
    written = WrittenFilms(ROOT / "corpus" / "films", bundled.tokenizer.catalog)
    asked = {dialogue["messages"][0]["content"] for dialogue in written.dialogues()}
    assert len(written.held_out) > 300 and {request.marked for request in written.requests} <= asked
    assert not asked & {request.marked for request in written.held_out}


def test_whoever_has_seen_a_directors_films_gets_someone_elses(bundled):
    result, hints = talk(bundled, "a thriller", "I've seen all of Nolan's")[-1], bundled.tokenizer.catalog.hints
    assert ids(result) and not any("Christopher Nolan" in hints.get(i, {}).get("people", ()) for i in ids(result))


def test_hints_steer_the_list_and_are_never_shown(bundled):
    catalog = bundled.tokenizer.catalog

    def hints(text):
        return [catalog.hints.get(item_id, {}) for item_id in ids(bundled(text))]

    assert {hint.get("youngest") for hint in hints("something to watch with my 4 year old")} == {4}
    assert any(hint.get("is_sequel") for hint in hints("I loved Iron Man"))
    assert not any(hint.get("is_sequel") for hint in hints("I loved Iron Man, but no sequels"))
    assert not any(
        "Adam Sandler" in hint.get("people", ()) for hint in hints("like Billy Madison, but no Adam Sandler")
    )
    assert bundled("a comedy")["recommendations"][0]["fields"].keys() == {"year"}


def test_a_trait_or_an_origin_holds_of_the_whole_list(bundled):
    hints = bundled.tokenizer.catalog.hints
    _, true, abroad = talk(
        bundled, "a courtroom drama", "it should be based on real events", "now some Japanese horror"
    )
    assert all("true story" in hints[item_id]["traits"] for item_id in ids(true))
    assert all("Japanese" in hints[item_id]["traits"] for item_id in ids(abroad))


def test_what_only_the_notes_know_is_given_as_a_guess(bundled):
    for question, words in (("who directed Jaws?", "Steven Spielberg"), ("is Jaws animated?", "guess is no")):
        response = bundled(question)["response"]
        assert response.startswith("I don't know for sure") and words in response


def test_a_childs_age_outlasts_a_change_of_genre(bundled):
    result = talk(bundled, "a film for my 7 year old", "comedy, the school sort")[-1]
    assert all(bundled.tokenizer.catalog.hints[item_id]["youngest"] <= 7 for item_id in ids(result))


def test_refusing_the_rest_of_a_series_keeps_a_liking_and_a_change_of_mind_does_not(bundled):
    assert talk(bundled, "I loved Rocky", "but none of the other Rocky movies")[-1]["state"]["liked"]
    assert not talk(bundled, "I loved Rocky", "actually I hated Rocky")[-1]["state"]["liked"]
