"""The metrics as `evaluate` modules. They need no download: `RankingMetric().compute(...)`."""

import datasets
import evaluate
import numpy as np

from .ranking_metrics import CUTOFFS, ranking_scores, ranks_in
from .text_metrics import corpus_bleu, distinct_ngrams

_TEXT = datasets.Value("string")


def _info(description: str | None, **features: object) -> evaluate.MetricInfo:
    return evaluate.MetricInfo(description=description, citation="", features=datasets.Features(features))


class RankingMetric(evaluate.Metric):
    """Recall@k and MRR per target, and NDCG@k per list. A prediction is ranked ids, and a reference target ids."""

    def _info(self) -> evaluate.MetricInfo:
        return _info(self.__doc__, predictions=datasets.List(_TEXT), references=datasets.List(_TEXT))

    def _compute(
        self, predictions: list[list[str]], references: list[list[str]], cutoffs: tuple[int, ...] = CUTOFFS
    ) -> dict[str, float]:
        cases = [
            list(zip(targets, ranks_in(ranked, targets), strict=True))
            for ranked, targets in zip(predictions, references, strict=True)
        ]
        return {name: float(np.concatenate(values).mean()) for name, values in ranking_scores(cases, cutoffs).items()}


class ReplyMetric(evaluate.Metric):
    """Corpus BLEU against the references, and Dist-n of the predictions over n-grams and over replies."""

    def _info(self) -> evaluate.MetricInfo:
        return _info(self.__doc__, predictions=_TEXT, references=_TEXT)

    def _compute(self, predictions: list[str], references: list[str]) -> dict[str, float]:
        distinct = {name.lower(): value for name, value in distinct_ngrams(predictions).items()}
        return {"bleu": corpus_bleu(predictions, references)} | distinct


class PerplexityMetric(evaluate.Metric):
    """`exp(-sum of log-probabilities / number of tokens)`. A prediction is one reply's token log-probabilities."""

    def _info(self) -> evaluate.MetricInfo:
        return _info(self.__doc__, predictions=datasets.List(datasets.Value("float64")))

    def _compute(self, predictions: list[list[float]]) -> dict[str, float]:
        return {"perplexity": float(np.exp(-np.concatenate(predictions).mean()))}
