import hashlib
import json
from collections import defaultdict

import pytest
from support import TASK, serving, talk
from transformers import pipeline

import crskit
from crskit.catalog.text import name_key
from crskit.catalog.titles import bare_title
from crskit.datasets import film_facts, film_sources
from crskit.datasets.download import Upstream


def record(name, director, plot):
    return {"name": name, "genre": ["horror"], "director": [director], "star": [], "writer": [], "plot": plot}


def test_facts_are_fetched_once_and_an_unconfirmed_record_gives_way_to_wikipedia(bundled, tmp_path, monkeypatch):
    films = bundled.tokenizer.catalog
    alien, it = (films.ids[films.titles.index(title)] for title in ("Alien (1979)", "It (1990)"))
    article = {"title": "It", "year": 1990, "genres": ["Horror"], "cast": ["A Clown"], "extract": "It is a 1990 film."}
    files = {
        "/id2info.json": {
            alien: record("Alien (1979)", "A Director", "In space."),
            it: record("It (1990)", "Wrong", "Mob."),
        },
        "/movies-1990s.json": [article],
    }
    fetched = []

    def respond(request, _):
        fetched.append(request.path)
        return 200, {}, json.dumps(files[request.path]).encode()

    with serving(respond) as url:
        records, articles = (
            Upstream(url + p, hashlib.sha256(json.dumps(c).encode()).hexdigest()) for p, c in files.items()
        )
        monkeypatch.setenv("CRSKIT_CACHE", str(tmp_path))
        monkeypatch.setattr(film_facts, "FILM_FACTS", records)
        monkeypatch.setattr(film_sources, "WIKIPEDIA", [articles])
        first = film_facts.load_film_facts(films)
        (tmp_path / "id2info.json").unlink()
        informed = pipeline(TASK, facts=True)
    assert sorted(fetched) == sorted(files) and first.fields(films.index[it])["star"] == ["A Clown"]
    assert informed("Who directed Alien?")["response"] == "Alien (1979) was directed by A Director."
    director, plot = talk(informed, "Who directed It (1990)?", "what's it about?")
    assert director["response"].startswith("I don't know") and "Wrong" not in director["response"]
    assert "It is a 1990 film." in plot["response"]
    assert not informed.tokenizer.catalog.facts


def test_the_films_facts_are_not_attached_to_another_catalogue(shop_folder, tmp_path):
    (tmp_path / "id2info.json").write_text(json.dumps({"OF101": record("Alien (1979)", "A Director", "In space.")}))
    with pytest.raises(crskit.DataError, match="other items"):
        pipeline(TASK, model=str(shop_folder), facts=tmp_path)


def test_the_list_of_unconfirmed_films_is_what_the_sources_give(real_data):
    films, records = crskit.load_redial_catalog(real_data / "redial"), film_facts.read_records(real_data / "redial", "")
    assert set(film_facts.find_unconfirmed(films, records, real_data / "films")) == set(
        film_facts.UNCONFIRMED.read_text().split()
    )
    assert "director" not in films.fields(films.titles.index("It (1990)"))
    assert films.fields(films.titles.index("Alien (1979)"))["director"] == ["Ridley Scott"]


def test_no_film_has_anothers_facts(real_data):
    films, records = crskit.load_redial_catalog(real_data / "redial"), film_facts.read_records(real_data / "redial", "")
    titles = defaultdict(set)
    for item, item_id in enumerate(films.ids):
        if films.descriptions[item]:
            titles[records[item_id]["imdb_id"]].add(name_key(bare_title(films.titles[item]).removeprefix("The ")))
    assert titles and all(len(some) == 1 for some in titles.values())
