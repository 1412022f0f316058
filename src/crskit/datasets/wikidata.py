"""A table of facts from Wikidata's query service. It has been tested against a stand-in, not the real service.

The service allows a client 60 seconds of query time and 30 errors a minute, answers 429 with `Retry-After` beyond
that, and requires a User-Agent with a contact. So queries go one at a time, and wait as they are told.
"""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import requests
from tqdm.auto import tqdm

from ..checkpoint.atomic import replacing
from ..checkpoint.saving import PathLike
from ..errors import DataError, InputError
from .download import patient_session

ENDPOINT = "https://query.wikidata.org/sparql"
PROPERTIES = {"P57": "director", "P161": "cast_member", "P136": "genre"}
_RETRIES, _BACKOFF_SECONDS = 4, 5
_TIMEOUT_SECONDS = 70
# Standard SPARQL, since the label service is an extension of the engine that Wikidata is leaving. "mul" is the label
# for all languages, which many people now have in place of an English one.
_QUERY = """PREFIX wdt: <http://www.wikidata.org/prop/direct/>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
SELECT ?imdb ?property (COALESCE(?english, ?shared) AS ?valueLabel) WHERE {{
  VALUES ?imdb {{ {ids} }}
  VALUES ?property {{ {properties} }}
  ?film wdt:P345 ?imdb; ?property ?value.
  OPTIONAL {{ ?value rdfs:label ?english. FILTER(LANG(?english) = "en") }}
  OPTIONAL {{ ?value rdfs:label ?shared. FILTER(LANG(?shared) = "mul") }}
}}"""

Facts = dict[str, list[list[str]]]


def fetch_wikidata_facts(
    imdb_ids: Mapping[str, str], output: PathLike, *, contact: str, batch_size: int = 100, endpoint: str = ENDPOINT
) -> None:
    """Write a table of `item_id, relation, value` from Wikidata. After a failure, the same call resumes.

    Args:
        imdb_ids: From each item's id to IMDb's.
        output: The file to write.
        contact: Your email address or site, for the User-Agent.
        batch_size: Items in one query.
        endpoint: The SPARQL service's address.
    """
    if not re.fullmatch(r"[!-~]+(@|://)[!-~]+", contact):
        raise InputError("contact must be an email address or a URL at which Wikimedia can reach you.")
    if wrong := [imdb for imdb in imdb_ids.values() if not re.fullmatch(r"(tt)?[0-9]{7,9}", imdb)]:
        raise InputError(f"{wrong[0]!r} is not an IMDb id such as tt0133093.")
    table = Path(output)
    if table.exists():
        raise DataError(f"{table} already exists. Delete it, or name another file.")
    full_ids = {item_id: "tt" + imdb.removeprefix("tt") for item_id, imdb in imdb_ids.items()}
    journal = table.with_name(f"{table.name}.progress")
    facts = _read_journal(journal)
    missing = sorted(set(full_ids.values()) - set(facts))
    agent = f"crskit-bot/{version('crskit')} ({contact}) python-requests"
    for start in tqdm(range(0, len(missing), batch_size), desc="Wikidata"):
        found = _query(missing[start : start + batch_size], endpoint, agent)
        with journal.open("a", encoding="utf-8") as file:
            file.write("\n" + json.dumps(found))
        facts |= found
    rows = [(item_id, *fact) for item_id, imdb in full_ids.items() for fact in facts[imdb]]
    separator = "," if ".csv" in table.suffixes else "\t"
    with replacing(table) as partial:
        pd.DataFrame(rows, columns=["item_id", "relation", "value"]).to_csv(partial, sep=separator, index=False)
    journal.unlink(missing_ok=True)


def _read_journal(journal: Path) -> Facts:
    facts: Facts = {}
    for line in journal.read_text(encoding="utf-8").splitlines() if journal.exists() else ():
        # If a kill cut this batch short, it is asked for again.
        with suppress(json.JSONDecodeError):
            facts |= json.loads(line)
    return facts


def _query(ids: Sequence[str], endpoint: str, agent: str) -> Facts:
    query = _QUERY.format(ids=" ".join(map(json.dumps, ids)), properties=" ".join(f"wdt:{name}" for name in PROPERTIES))
    headers = {"User-Agent": agent, "Accept": "application/sparql-results+json"}
    try:
        with patient_session(_RETRIES, _BACKOFF_SECONDS) as session:
            response = session.post(endpoint, {"query": query}, headers=headers, timeout=_TIMEOUT_SECONDS)
        response.raise_for_status()
        # A query that times out while streaming ends as broken JSON under status 200.
        return _parse(ids, response.json()["results"]["bindings"])
    except (requests.RequestException, KeyError, TypeError) as error:
        raise DataError(
            f"Wikidata did not answer ({error}). Progress is saved: call again later, or with a smaller batch_size."
        ) from error


def _parse(ids: Sequence[str], bindings: list[dict[str, dict[str, str]]]) -> Facts:
    found: dict[str, set[tuple[str, str]]] = {imdb: set() for imdb in ids}
    for row in bindings:
        if label := row.get("valueLabel", {}).get("value"):
            found[row["imdb"]["value"]].add((PROPERTIES[row["property"]["value"].rpartition("/")[2]], label))
    return {imdb: [list(fact) for fact in sorted(facts)] for imdb, facts in found.items()}
