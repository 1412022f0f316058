"""How well messages are understood: `python benchmarks/understanding.py [--data FOLDER] [--cases FOLDER]`.

With --cases, a folder that holds messages.jsonl and films.jsonl, it scores those and ReDial's test set. Without, it
scores the validation data, on which choices are made.
"""

import argparse
import json
from pathlib import Path

from transformers import pipeline

import crskit
from crskit.apps.reporting import reporting
from crskit.datasets.corpus import load_conversations, load_corpus, load_labelled_messages
from crskit.datasets.redial import load_redial_opinions
from crskit.evaluation.conversations import film_request_scores
from crskit.evaluation.listening import linking_scores
from crskit.evaluation.reading import conversation_scores, dislike_scores, reading_scores
from crskit.training.reader.reader_schedule import ReaderArguments

HERE = Path(__file__).parent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="ReDial's folder; downloaded if not given")
    parser.add_argument("--cases", type=Path)
    parser.add_argument("--model", default=str(crskit.BUNDLED_MODEL))
    parser.add_argument("--reader", help="Default: the bundled one")
    args = parser.parse_args()
    recommender = pipeline("conversational-recommendation", model=args.model, reader=args.reader).recommender
    interpreter = recommender.interpreter
    if args.cases:
        messages, films = load_labelled_messages(args.cases / "messages.jsonl"), args.cases / "films.jsonl"
    else:
        corpus, films = load_corpus(HERE.parent / "corpus"), HERE / "film-requests.jsonl"
        messages = [line for name in ReaderArguments.held_out.split(",") for line in corpus.get(name, ())]
    requests = list(map(json.loads, films.read_bytes().splitlines()))
    dialogues = crskit.load_redial(args.data)["test" if args.cases else "validation"].to_list()
    facts = crskit.load_redial_catalog(args.data, keep_unconfirmed=True)
    report = {
        "Labelled messages": reading_scores(interpreter.reader, messages),
        "Film requests": film_request_scores(recommender, requests, facts),
        "ReDial's liked labels": dislike_scores(interpreter, dialogues, load_redial_opinions(args.data)),
        "ReDial's titles": {"Lower case, no years": linking_scores(interpreter, dialogues)},
    }
    if not args.cases:
        hard = load_conversations(HERE.parent / "corpus" / "conversations" / "hard").values()
        report["Hard conversations"] = conversation_scores(interpreter.reader, [line for some in hard for line in some])
    print(crskit.format_report(report))


if __name__ == "__main__":
    with reporting():
        main()
