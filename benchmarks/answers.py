"""Finding what answers a question about a product: `python benchmarks/answers.py [--data FILE]`.

Without `--data`, the assistant is asked the validation questions of `corpus/listings`, each in a shop of that one item.

The file is ePQA's (Shen et al. 2023). Each question has ten candidate sentences, which stand in for a description. A
sentence is right if people judged that it answers the question, and helpful if they judged that it bears on it.
"""

import argparse
import logging
from collections import defaultdict
from pathlib import Path

import pandas as pd

import crskit
from crskit.apps.reporting import reporting
from crskit.catalog.schema import TEXT_COLUMN
from crskit.catalog.text import header_words, name_key, split_words
from crskit.checkpoint.formats import CATALOG_ONLY_BLEND
from crskit.datasets.listings import HELD_OUT, Listing, load_listings
from crskit.evaluation.reading import share
from crskit.index.answering import ANSWERING, nearness
from crskit.index.encoders import bundled_encoders
from crskit.index.index import Index

_OPENING = 25


def on_epqa(file: Path) -> dict[str, list[float]]:
    hits = defaultdict(list)
    for _, rows in pd.read_csv(file).fillna("").groupby("qid"):
        question, sentences, labels = rows["question"].iloc[0], rows["candidate"].tolist(), rows["label"].to_numpy()
        cosines, vectors = (
            nearness(question.lower(), sentences),
            bundled_encoders().search.embed([question, *sentences]),
        )
        ours = labels[cosines.argmax()]
        if labels.max() == 2:
            hits["Our first is right, where one is"].append(ours == 2)
            hits["A plain search's first is right"].append(labels[(vectors[1:] @ vectors[0]).argmax()] == 2)
            hits["One at random is right"].append((labels == 2).mean())
        hits["We quote a sentence"].append(is_quoted := bool(cosines.max() > ANSWERING))
        hits["What we quote is helpful"] += [ours > 0] * is_quoted
    return hits


def _gives(reply: str, part: str, listing: Listing) -> bool:
    if part == TEXT_COLUMN:
        return reply.startswith("About")
    if part not in listing.columns:
        return name_key(part[:_OPENING]) in name_key(reply)
    value = listing.columns[part]
    is_a_flag = value.lower() in ("yes", "no", "true", "false", "y", "n")
    return name_key(header_words(part).split()[-1] if is_a_flag else split_words(value.lstrip("$£€"))[0]) in name_key(
        reply
    )


def on_listings() -> dict[str, list[float]]:
    hits = defaultdict(list)
    offer = [{"role": "user", "content": "@1"}, {"role": "assistant", "content": "How about it?", "items": ["1"]}]
    for listing in load_listings(Path(__file__).parents[1] / "corpus" / "listings" / HELD_OUT):
        row = {"id": "1", "title": listing.title, **listing.columns, TEXT_COLUMN: " ".join(listing.sentences)}
        assistant = crskit.Assistant(Index.build(crskit.load_catalog([row])), CATALOG_ONLY_BLEND)
        for question, parts in listing.questions.items():
            result = assistant([*offer, {"role": "user", "content": question}])
            reply, is_answer = result["response"].replace(listing.title, ""), result["action"] == "answer"
            is_unsure = "n't say" in reply or "don't know" in reply
            is_right = is_answer and any(_gives(reply, part, listing) for part in parts)
            hits["The answer is given, where there is one"] += [is_right] * bool(parts)
            hits["It says that it doesn't know, where there is none"] += [is_unsure] * (not parts)
            hits["Something else is given as the answer"].append(is_answer and not (is_right or is_unsure))
    return hits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    file = parser.parse_args().data
    logging.disable(logging.WARNING)
    title, hits = ("ePQA", on_epqa(file)) if file else ("Model-written listings", on_listings())
    print(crskit.format_report({title: {name: share(some) for name, some in hits.items()}}))


if __name__ == "__main__":
    with reporting():
        main()
