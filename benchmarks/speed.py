"""A turn beside what users would run instead: `python benchmarks/speed.py --data FOLDER`.

--data holds redial/ and shops/luma.csv. Users' lines are those of ReDial's test set and of our shop requests, and the
replies between them are crskit's own. No part repeats another's lines.
"""

import argparse
import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from measuring import hardware, now
from rivals import FilterWriter, Int8Search, PlainSearch
from transformers import pipeline

import crskit

TASK = "conversational-recommendation"
_BATCH = 32


def play(recommend: Callable, lines: Sequence[str], *rivals: Callable) -> Iterator[np.ndarray]:
    """Each turn's milliseconds, and each rival's straight after, since a machine's speed drifts."""
    messages: list[dict] = []
    for line in lines:
        messages.append({"role": "user", "content": line})
        times = [now()]
        reply = recommend(messages)["message"]
        for rival in rivals:
            times.append(now())
            rival(messages)
        yield 1000 * np.diff([*times, now()])
        messages.append(reply)


def side_by_side(recommend: Callable, scripts: Sequence[Sequence[str]], rivals: dict[str, Callable]) -> dict:
    """The first script only warms them all up."""
    list(play(recommend, scripts[0], *rivals.values()))
    times = np.array([row for lines in scripts[1:] for row in play(recommend, lines, *rivals.values())])
    ours, *theirs = np.median(times, axis=0)
    row = {"turns": len(times), "crskit, median ms": ours, "99th ms": np.percentile(times[:, 0], 99)}
    return row | {f"{name}, ms": median for name, median in zip(rivals, theirs, strict=True)}


def long_conversations(recommend: Callable, lines: Iterator[str]) -> dict:
    times = np.array([[ours for (ours,) in play(recommend, list(islice(lines, 36)))] for _ in range(30)])
    return _ratio(np.median(times[:, 33:36]), np.median(times[:, 3:6]))


def batching(recommend: Callable, lines: Iterator[str]) -> dict:
    """Each of many conversations takes five turns: one at a time, or all in step."""
    single = [ours for _ in range(2 * _BATCH) for (ours,) in play(recommend, list(islice(lines, 5)))]
    chats, start = [[] for _ in range(2 * _BATCH)], now()
    for _ in range(5):
        chats = [[*chat, {"role": "user", "content": next(lines)}] for chat in chats]
        chats = [[*chat, result["message"]] for chat, result in zip(chats, recommend(chats), strict=True)]
    return _ratio(np.mean(single), 1000 * (now() - start) / len(single))


def _ratio(first: float, second: float) -> dict:
    return {"first, ms": first, "second, ms": second, "ratio": first / second}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    data = parser.parse_args().data
    dialogues = crskit.load_redial(data / "redial")["test"].to_list()
    scripts = [[m["content"] for m in dialogue["messages"] if m["role"] == "user"] for dialogue in dialogues]
    lines = iter(dict.fromkeys(line for script in scripts[100:] for line in script))
    requests = (Path(__file__).parent / "shops/luma.jsonl").read_text(encoding="utf-8").splitlines()
    films = pipeline(TASK, model=str(crskit.BUNDLED_MODEL))
    with tempfile.TemporaryDirectory() as folder:
        shop_folder = f"{folder}/shop"
        crskit.train(data / "shops/luma.csv", output=shop_folder)
        shop = pipeline(TASK, model=shop_folder)
    sizes = (len(recommend.tokenizer.catalog) for recommend in (films, shop))
    searches = [{"a float32 search": PlainSearch(size), "an int8 search": Int8Search(size)} for size in sizes]
    report = {
        "A whole turn": {
            "Films": side_by_side(films, scripts[:80], searches[0]),
            "A shop": side_by_side(shop, [json.loads(r)["turns"] for r in requests], searches[1]),
            "Films, beside a language model": side_by_side(films, scripts[80:84], {"SmolLM2-135M": FilterWriter()}),
        },
        "Turn against turn": {
            "Turns 34 to 36, against 4 to 6": long_conversations(films, lines),
            f"One at a time, against batches of {_BATCH}": batching(films, lines),
        },
    }
    print(f"{hardware()}\n\n{crskit.format_report(report)}")


if __name__ == "__main__":
    main()
