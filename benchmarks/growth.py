"""How time and memory grow, on synthetic data: `python benchmarks/growth.py --plot FILE`."""

import argparse
import random
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from itertools import accumulate

import numpy as np
import torch
from measuring import DEVICE, durations, hardware, isolated, now
from transformers import pipeline

import crskit
from crskit.models.apcr.encoder import AdditiveAttention, SoftmaxAttention
from crskit.models.apcr.processing_apcr import APCRProcessor
from crskit.training.reducing import reduce_apcr
from crskit.training.trainer import APCRTrainer

REDIAL = {"items": 6924, "people": 12_000, "graph nodes": 40_000, "triples": 150_000, "dialogues": 10_000}
LENGTHS = (256, 512, 1024, 2048, 4096, 8192)
_TRAINING_ONLY = {"eval_strategy": "no", "save_strategy": "no", "load_best_model_at_end": False}
_GENRES = ("action", "comedy", "crime", "drama", "fantasy", "horror", "musical", "mystery", "romance", "western")
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def make_words(rng: random.Random, count: int) -> list[str]:
    return ["".join(rng.choices(_SYLLABLES, k=3)) for _ in range(count)]


def make_catalog(rng: random.Random, size: int) -> crskit.Catalog:
    words = [word.title() for word in make_words(rng, 30_000)]
    titles = [
        f"{rng.choice(['', '', '', 'The '])}{' '.join(rng.choices(words, k=2))} ({rng.randint(1930, 2020)})"
        for _ in range(size)
    ]
    return crskit.Catalog([str(number) for number in range(size)], titles)


def make_dialogues(rng: random.Random, catalog: crskit.Catalog, count: int) -> list:
    words = make_words(rng, 5000)
    frequencies = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def message(turn: int) -> dict:
        text = " ".join(rng.choices(words, cum_weights=frequencies, k=12))
        text += f" {rng.choice(_GENRES)}" * (rng.random() < 0.1) + f" @{rng.choice(catalog.ids)}" * (rng.random() < 0.6)
        return {"role": ("user", "assistant")[turn % 2], "content": text}

    return [
        {"id": str(number), "user_id": None, "messages": [message(turn) for turn in range(11)]}
        for number in range(count)
    ]


def time_stages(scale: float) -> dict:
    rng, sizes = random.Random(0), {name: round(size * scale) for name, size in REDIAL.items()}
    catalog = make_catalog(rng, sizes["items"])
    catalog.facts = {
        "person": [[f"Person {rng.randrange(sizes['people'])}x" for _ in range(6)] for _ in catalog.ids],
        "genre": [rng.sample(_GENRES, 2) for _ in catalog.ids],
    }
    # Popular nodes have many edges, as in real graphs.
    triples = [
        (f"@{rng.choice(catalog.ids)}", f"r{rng.randrange(50)}", f"n{int(sizes['graph nodes'] * rng.random() ** 4)}")
        for _ in range(sizes["triples"])
    ]
    dialogues = make_dialogues(rng, catalog, sizes["dialogues"])
    args, row = crskit.APCRArguments(), {}

    @contextmanager
    def stage(name: str) -> Iterator[None]:
        start = now()
        yield
        row[f"{name}, s"] = now() - start

    with stage("tokenizer"):
        tokenizer = crskit.CRSTokenizer.train(catalog, dialogues, min_fact_items=args.min_fact_items)
    text_vectors = np.random.default_rng(0).standard_normal((len(tokenizer), 384), dtype=np.float32) / 20
    with stage("graph and model"):
        model = crskit.build_apcr(tokenizer, entity_triples=triples, text_vectors=text_vectors)
    processor = APCRProcessor(
        tokenizer, model.config, args.user_target_weight, args.later_target_weight, args.replies_per_dialogue
    )
    with stage("encoding"):
        examples = [e for d in dialogues for e in processor.examples(tokenizer.encode_messages(d["messages"]))]
    args.batch_size = args.batch_size_for(len(tokenizer), len(examples))
    for name, epochs, collator in (
        ("pretraining", args.pretraining_epochs, lambda batch: processor(batch) | {"pretraining": True}),
        ("training epoch", 1, processor),
    ):
        with tempfile.TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
            schedule = args.for_trainer(folder, num_train_epochs=epochs, **_TRAINING_ONLY)
            trainer = APCRTrainer(model, schedule, train_dataset=examples, data_collator=collator)
            with stage(name):
                trainer.train_or_resume()
    with stage("reducing"):
        reduce_apcr(model, tokenizer)
    row["all stages, s"] = sum(row.values())
    recommend = pipeline("conversational-recommendation", model=model, tokenizer=tokenizer)
    ranks = durations(lambda d: recommend(d["messages"][:5], generate_response=False), dialogues[:100])
    return row | {"rank ms, median": 1000 * float(np.median(ranks))}


def at_scale(scale: int) -> dict:
    # Imports and first calls would weigh on the small run alone, and flatter the ratio.
    time_stages(0.02)
    return time_stages(scale)


def save_million(folder: str) -> dict:
    tokenizer = crskit.CRSTokenizer.train(make_catalog(random.Random(0), 1_000_000), [])
    crskit.APCRModel(crskit.APCRConfig.for_tokenizer(tokenizer, reduced=True)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return {}


def load_million(folder: str) -> dict:
    start = now()
    recommend = pipeline("conversational-recommendation", model=folder)
    chats = [f"I liked {title}" for title in recommend.tokenizer.catalog.titles[:21]]
    recommend(chats[0], generate_response=False)
    loaded = now() - start
    ranks = durations(lambda chat: recommend(chat, generate_response=False), chats)
    return {"load and first ranking, s": loaded, "rank ms, median": 1000 * float(np.median(ranks))}


@torch.no_grad()
def attention_milliseconds(layer_type: type, length: int) -> float:
    layer = layer_type(128, 4).to(DEVICE)
    for parameter in layer.parameters():
        parameter.normal_(std=0.05)
    turns = torch.arange(length, device=DEVICE)[None] // 16
    inputs = [torch.randn(1, length, 128, device=DEVICE)] * 5
    return 1000 * float(np.median(durations(lambda states: layer(states, turns, turns >= 0), inputs)))


def plot(report: dict, path: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 3.8), layout="constrained")
    left, right = figure.subplots(1, 2)
    for name, row in report["Growth"].items():
        left.loglog([1, 10], [1, row["ratio"]], marker="o", label=name.split(",")[0].removesuffix(" ms"))
    left.loglog([1, 10], [1, 10], "k:", label="linear")
    left.set(xlabel="Catalogue, graph and dialogues, in ReDials", ylabel="Time or memory, relative", title="Growth")
    for name, row in report["Attention, ms by tokens"].items():
        right.loglog(LENGTHS, list(row.values()), marker="o", label=name)
    right.set_xscale("log", base=2)
    right.set(xlabel="Tokens", ylabel="Milliseconds", title="One attention layer")
    for axes in (left, right):
        axes.legend(fontsize="small")
    figure.savefig(path, dpi=80)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", help="A PNG file to write")
    args = parser.parse_args()
    # The small run comes before and after the large one, since a machine's speed drifts.
    before, large, after = (isolated(at_scale, scale) for scale in (1, 10, 1))
    small = {name: (before[name] + after[name]) / 2 for name in before}
    report = {
        "Growth": {name: {"1x": small[name], "10x": large[name], "ratio": large[name] / small[name]} for name in small}
    }
    with tempfile.TemporaryDirectory() as folder:
        isolated(save_million, folder)
        report["A million items"] = {"Reduced APCR": isolated(load_million, folder)}
    report["Attention, ms by tokens"] = {
        name: {str(length): attention_milliseconds(layer, length) for length in LENGTHS}
        for name, layer in (("Additive", AdditiveAttention), ("Softmax", SoftmaxAttention))
    }
    print(f"{hardware()}\n\n{crskit.format_report(report)}")
    if args.plot:
        plot(report, args.plot)


if __name__ == "__main__":
    main()
