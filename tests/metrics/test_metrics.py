import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crskit.metrics.modules import PerplexityMetric, RankingMetric, ReplyMetric
from crskit.metrics.ranking_metrics import f1_score, mean_with_margin, ranks_of
from crskit.metrics.text_metrics import distinct_ngrams, sentence_bleu, word_f1


@given(st.lists(st.integers(0, 3), min_size=1, max_size=12))
def test_ranks_agree_with_a_stable_sort(scores):
    order = np.argsort(-np.array(scores), kind="stable")
    assert ranks_of(np.array(scores, dtype=float), order).tolist() == list(range(1, len(scores) + 1))


def test_ranking_module():
    scores = RankingMetric().compute(
        predictions=[["a", "b", "c"], ["d"]], references=[["a", "c"], ["x"]], cutoffs=(1, 3)
    )
    ndcg = (1 + 1 / 2) / (1 + 1 / math.log2(3)) / 2
    assert scores == pytest.approx({"recall@1": 1 / 3, "recall@3": 2 / 3, "mrr": 4 / 9, "ndcg@3": ndcg})


def test_a_perfect_list_has_an_ndcg_of_one():
    scores = RankingMetric().compute(predictions=[["a", "b", "c", "d"]], references=[["c", "a", "b", "a"]])
    assert scores["ndcg@10"] == pytest.approx(1)


def test_text_modules():
    replies = ["you should see this one", "You should see this one"]
    scores = ReplyMetric().compute(predictions=replies, references=replies)
    assert (scores["bleu"], scores["dist-2"], scores["dist-2 per reply"]) == pytest.approx((1, 0.5, 2))
    assert PerplexityMetric().compute(predictions=[[math.log(0.5)], [math.log(0.125)]])["perplexity"] == pytest.approx(
        4
    )
    assert list(distinct_ngrams(["a, b!"]).values()) == [1, 0, 0, 1, 0, 0]
    assert word_f1(["a b b", "c"], ["a c", "d"]) == 0.25
    assert sentence_bleu("what is your name ?", ["what is your age ?"]) == pytest.approx(
        (4 / 5 * 3 / 5 * 2 / 4 * 1 / 3) ** 0.25
    )


def test_copies_within_a_dialogue_do_not_narrow_the_interval():
    values = [0, 1, 1, 0, 1]
    margin = 1.96 * np.std(values, ddof=1) / 5**0.5
    assert mean_with_margin(values, range(5)) == pytest.approx({"value": 0.6, "margin": margin})
    assert mean_with_margin(values * 3, list(range(5)) * 3) == pytest.approx(mean_with_margin(values, range(5)))


def test_repeats_lower_f1():
    assert (f1_score([1], [1, 2]), f1_score([1, 1], [1, 2])) == pytest.approx((2 / 3, 1 / 2))
