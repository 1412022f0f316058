"""Teaching search which of a film's traits some words ask for, from the model-written `corpus/films`."""

from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from ..index.encoders import bundled_encoders
from ..index.int8 import pack
from ..index.knowledge import FILM_TRAITS

_INVERSE_PENALTY = 100.0


def trait_weights(folder: Path) -> dict[str, np.ndarray]:
    files = sorted(folder.glob("wordings-*.tsv"))
    lines = (line.split("\t") for file in files for line in file.read_text("utf-8").splitlines())
    texts, labels = zip(*((text, label) for label, cell in lines for text in cell.split("|")), strict=True)
    model = LogisticRegression(C=_INVERSE_PENALTY, max_iter=500).fit(bundled_encoders().search.embed(texts), labels)
    weights = pack({f"{FILM_TRAITS}.weight": model.coef_, f"{FILM_TRAITS}.bias": model.intercept_})
    return weights | {FILM_TRAITS: np.frombuffer("\n".join(model.classes_).encode(), np.uint8)}
