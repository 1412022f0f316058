"""The parts of `crskit evaluate`."""

import random
import sys
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from ..checkpoint.reports import Report
from ..datasets.benchmarks import Benchmark, load_benchmark
from ..datasets.case_files import load_predictions, write_lines
from ..datasets.dialogue_files import load_dialogues
from ..errors import InputError
from ..evaluation.predictions import Bench
from ..evaluation.seeking import simulate_users
from ..models.adapters import ModelAssistant


def public_source(dataset: str, folder: Path | None, split: str) -> Benchmark:
    source = load_benchmark(dataset, folder, to_judge=True)
    if split not in source.splits:
        raise InputError(f"{folder} does not hold the {split} split of {dataset}.")
    return source


def own_source(file: Path, split: str, loaded: ModelAssistant) -> Benchmark:
    tokenizer = loaded.recommender.tokenizer
    return Benchmark(tokenizer.catalog, {split: load_dialogues(file, tokenizer.linker)}, terms="")


def _callable(path: str) -> Callable[..., Any]:
    """Looked for in the current folder too, as `python -m` would."""
    sys.path.append(str(Path.cwd()))
    try:
        found = resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"--system takes module:function, and {path!r} was not found ({error}).") from error
    if not callable(found):
        raise InputError(f"--system takes module:function, and {path!r} cannot be called.")
    return found


def against_users(system: str | None, ours: Callable[[], Any], catalog: Any, ids: list[str], users: int) -> Report:
    targets = random.Random(0).choices(ids, k=users)
    row = simulate_users(_callable(system) if system else ours(), catalog, targets)
    return {"Simulated users": {system or "Pipeline": row}}


def on_the_bench(
    bench: Bench,
    load: Callable[[str], ModelAssistant],
    files: list[Path],
    system: str | None,
    model: str | None,
    against: str | None,
    is_bare: bool,
    predictions_file: Path | None,
) -> Report:
    """Score the systems that the command line names. `is_bare` scores a model without the pipeline around it."""
    systems = {str(file): load_predictions(file) for file in files}
    rival = load_predictions(against) if against and Path(against).is_file() else None
    if system:
        systems[system] = bench.ask(_callable(system))
    if model and (systems or predictions_file or against):
        systems[model] = bench.predict(load(model).recommender, is_bare)
    if model and predictions_file:
        write_lines(predictions_file, ({"id": name, **prediction} for name, prediction in systems[model].items()))
    if against and systems:
        systems[f"{against} (rival)"] = rival or bench.predict(load(against).recommender, is_bare)
    return bench.score(systems) if systems else {}
