"""People's own words, from public corpora, with as much of the reader's labels as each corpus can vouch for."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..dialogue.labels import INTENTS, KINDS, REQUESTS, STANCES, Intent, Kind, Stance
from ..errors import DataError
from ..tables.rows import unpacked
from .corpus import LabelledSpan, LabelledText

ON_TOPIC = tuple(intent for intent in INTENTS if intent not in (Intent.OFF_TOPIC, Intent.ASK_SHOP))
NOT_ITEMS = tuple(kind for kind in KINDS if kind != Kind.ITEM)
NOT_REFUSED = tuple(stance for stance in STANCES if stance not in (Stance.REFUSED, Stance.WITHDRAWN))

_CLINC_INTENTS = {
    "greeting": (Intent.GREET,),
    **dict.fromkeys(("goodbye", "thank_you"), (Intent.BYE,)),
    "yes": (Intent.ACCEPT, Intent.REMARK),
    "no": (Intent.ANOTHER, Intent.REMARK),
    "maybe": (Intent.NO_PREFERENCE,),
    **dict.fromkeys(("who_made_you", "what_is_your_name", "are_you_a_bot", "what_can_i_ask_you"), (Intent.ABOUT_YOU,)),
    **dict.fromkeys(("restaurant_suggestion", "meal_suggestion", "travel_suggestion"), REQUESTS),
    "order_status": (Intent.ASK_SHOP,),
}
_CLINC_OFF_TOPIC_DOMAINS = ("banking", "credit_cards", "work", "utility", "auto_and_commute", "travel", "home")
# Some shop's customer could mean these.
_CLINC_UNCLEAR = {"play_music", "next_song", "what_song", "order", "book_hotel", "car_rental", "mpg", "gas_type"}
_SGD_INTENTS = {
    ("REQUEST_ALTS",): (Intent.ANOTHER,),
    ("INFORM", "REQUEST_ALTS"): REQUESTS,
    ("REQUEST",): (Intent.ASK_FACT,),
    ("SELECT",): (Intent.ACCEPT, Intent.BYE),
    ("GOODBYE", "THANK_YOU"): (Intent.BYE,),
}
_SGD_KINDS = {
    **dict.fromkeys(("genre", "cuisine", "subcategory", "category"), Kind.VALUE),
    **dict.fromkeys(("artist", "directed_by", "starring", "actors", "director", "cast"), Kind.NAME),
    **dict.fromkeys(("movie_name", "title", "song_name", "movie_title", "album"), Kind.ITEM),
}


def read_json(path: Path) -> Any:
    """A `.json` or `.jsonl` file, which may be in `.gz`."""
    data = unpacked(path)
    try:
        return list(map(json.loads, data.splitlines())) if ".jsonl" in path.suffixes else json.loads(data)
    except ValueError as error:
        raise DataError(f"Could not read {path} ({error}).") from error


def clinc(folder: Path) -> Iterator[LabelledText]:
    """Small talk, and tasks for some other assistant (CLINC150)."""
    data, domains = read_json(folder / "clinc150_data_full.json.gz"), read_json(folder / "clinc150_domains.json")
    other = {"oos", "tell_joke", "fun_fact", "meaning_of_life"}.union(*map(domains.get, _CLINC_OFF_TOPIC_DOMAINS))
    about_money = {*domains["banking"], *domains["credit_cards"]}
    for text, name in (*data["train"], *data["oos_train"], *data["oos_test"]):
        if name in _CLINC_INTENTS:
            yield LabelledText((text,), _CLINC_INTENTS[name], NOT_ITEMS)
        elif name in other and name not in _CLINC_UNCLEAR:
            intents = (Intent.OFF_TOPIC, Intent.ASK_SHOP) if name in about_money else (Intent.OFF_TOPIC,)
            yield LabelledText((text,), intents)


def schema_guided(folder: Path) -> Iterator[LabelledText]:
    """Searching, asking for others, asking about one and taking it (Schema-Guided Dialogue)."""
    for turn in {turn["text"]: turn for turn in read_json(folder / "sgd_user_turns.jsonl.gz")}.values():
        acts = tuple(sorted({act["act"] for act in turn["acts"]}))
        searches = acts in (("INFORM_INTENT",), ("INFORM", "INFORM_INTENT")) and turn["intent"].startswith("Find")
        if turn["split"] != "train" or not (searches or acts in _SGD_INTENTS):
            continue
        parts: list[str | LabelledSpan] = []
        text, end = turn["text"], 0
        for span in sorted(turn["spans"], key=lambda span: span["start"]):
            if span["slot"] in _SGD_KINDS and span["start"] >= end:
                words = text[span["start"] : span["end"]]
                parts += [text[end : span["start"]], LabelledSpan(words, (_SGD_KINDS[span["slot"]],), NOT_REFUSED)]
                end = span["end"]
        yield LabelledText((*parts, text[end:]), _SGD_INTENTS.get(acts, REQUESTS))


def tastes_in_talk(folder: Path) -> Iterator[LabelledText]:
    """Free talk about playlists (CPCD) and films (CCPE), which is on topic however it is worded."""
    for turn in read_json(folder / "cpcd_user_turns.jsonl.gz"):
        yield LabelledText((turn["text"],), ON_TOPIC if turn["turn"] else (*REQUESTS, Intent.GREET))
    for turn in read_json(folder / "ccpe_turns.jsonl.gz"):
        if turn["speaker"] == "USER" and turn["label"].startswith("ENTITY_PREFERENCE"):
            yield LabelledText((turn["text"],), (*REQUESTS, Intent.REMARK, Intent.ACCEPT))


def shopping_requests(folder: Path) -> Iterator[LabelledText]:
    """People's requests to a shop, in sentences (WebShop and PSCon)."""
    for text in read_json(folder / "webshop_human_goals.json.gz"):
        yield LabelledText((text,), (Intent.NEW_SEARCH,))
    for dialogue in read_json(folder / "pscon_conversation_en.json.gz"):
        turns = [turn for turn in dialogue["conversation"] if turn["role"] == "user" and turn.get("keywords")]
        for number, turn in enumerate(turns):
            sought = turns[0]["keywords"][0] if number else ""
            yield LabelledText((turn["content"],), ON_TOPIC if number else (*REQUESTS, Intent.GREET), sought=sought)


def search_queries(folder: Path) -> Iterator[LabelledText]:
    """What people type into a shop's search box (ESCI and WANDS). What follows a "without" is refused."""
    queries = unpacked(folder / "esci-queries.txt.gz").decode().splitlines()
    queries += [row.split("\t")[1] for row in (folder / "wands-queries.csv").read_text("utf-8").splitlines()[1:]]
    for wanted, without, refused in (query.partition(" without ") for query in queries):
        is_plain = not {"no", "not", "non", "free"}.intersection(wanted.split())
        stances = (Stance.WANTED,) if is_plain else STANCES
        parts: list[str | LabelledSpan] = [LabelledSpan(wanted, (None, *KINDS), stances)]
        if refused:
            stances = STANCES if refused.count(" ") > 1 else (Stance.REFUSED,)
            parts += [without, LabelledSpan(refused, (None, *KINDS), stances)]
        yield LabelledText(tuple(parts), (Intent.NEW_SEARCH,))
