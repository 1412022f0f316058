from copy import deepcopy

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import TASK, TINY_APCR, chats, ids
from torch.testing import assert_close
from transformers import pipeline

import crskit
from crskit.index.tokens import BOS_ID
from crskit.models.apcr.batches import Batch
from crskit.models.apcr.candidates import Candidates
from crskit.models.apcr.configuration_apcr import PRESETS
from crskit.models.apcr.decoder import Places
from crskit.models.apcr.processing_apcr import APCRProcessor, Tokens, truncate
from crskit.models.parts.tensors import IGNORE
from crskit.training.apcr.reducing import reduce_apcr

VARIANTS = {
    "default": {"shared_fact_score": True},
    "paper": PRESETS["paper"],
    "deep": {"num_graph_layers": 2, "num_encoder_layers": 2},
    "sampled": {"shared_fact_score": True, "sampled_items": 8, "sampled_words": 8},
    "no graph": {"graph_encoder": "none"},
    "kgsf": {"graph_encoder": "rgcn", "attention": "softmax", "position_size": 0},
}


def build(tokenizer, **settings):
    return crskit.build_apcr(
        tokenizer,
        entity_triples=[("@1", "studio", "Fox"), ("@2", "studio", "Fox")],
        word_triples=[("love", "RelatedTo", "like"), ("i", "IsA", "pronoun"), ("you", "IsA", "pronoun")],
        text_vectors=np.random.default_rng(0).normal(size=(len(tokenizer), 6)) / 10,
        **settings | TINY_APCR | {name: settings[name] for name in ("position_size",) if settings.get(name) == 0},
    ).eval()


@pytest.fixture(params=VARIANTS)
def model(request, tokenizer):
    return build(tokenizer, **VARIANTS[request.param])


@pytest.fixture(scope="module")
def dialogues(tokenizer, catalog):
    return [tokenizer.encode_messages(dialogue["messages"]) for dialogue in chats(catalog, 12, seed=3)]


def make_batch(model, tokenizer, dialogues):
    processor = APCRProcessor(tokenizer, model.config, user_target_weight=1)
    return processor([example for dialogue in dialogues for example in processor.examples(dialogue)])


def rank(model, batch):
    return model(**{name: tensor for name, tensor in batch.items() if not name.startswith("item_")}).item_logits


def ranking_term(model, batch):
    """What is left of the loss when no slot is labelled and the replies' term is taken out."""
    output = model(**batch | {"slot_labels": torch.full_like(batch["slot_labels"], IGNORE)})
    return output.loss + model.config.generation_weight * output.token_log_likelihoods.mean()


def test_training_moves_every_parameter(model, tokenizer, dialogues):
    before = {name: parameter.clone() for name, parameter in model.named_parameters()}
    optimizer = torch.optim.SGD(model.train().parameters(), lr=1.0)
    batch = make_batch(model, tokenizer, dialogues)
    model(**batch | {"drift": batch["drift"] + 0.5}).loss.backward()
    optimizer.step()
    assert [name for name, parameter in model.named_parameters() if torch.equal(parameter, before[name])] == []


def test_padding_and_batch_mates_change_no_result(model, tokenizer, dialogues):
    together, alone = (
        make_batch(model, tokenizer, dialogues),
        [make_batch(model, tokenizer, [row]) for row in dialogues],
    )
    for row, batch in zip(rank(model, together), alone, strict=True):
        assert_close(row[: batch["query_turn_ids"].shape[1]], rank(model, batch)[0], atol=1e-4, rtol=1e-4)
    expected = torch.cat([model(**batch).token_log_likelihoods for batch in alone])
    assert_close(model(**together).token_log_likelihoods, expected, atol=1e-4, rtol=1e-4)


def test_no_reply_or_later_turn_leaks_into_a_ranking(model, tokenizer, dialogues):
    dialogue = max(dialogues, key=len)
    batch = make_batch(model, tokenizer, [dialogue])
    for logits, turn, role in zip(
        rank(model, batch)[0], batch["query_turn_ids"][0], batch["query_role_ids"][0], strict=True
    ):
        if role:
            assert_close(
                logits, model.read(tokenizer, [dialogue[: turn - 1]], [None]).item_logits[0], atol=1e-4, rtol=1e-4
            )
    scrambled = batch | {"decoder_input_ids": batch["decoder_input_ids"].flip(1)}
    assert_close(ranking_term(model, scrambled), ranking_term(model, batch))


def test_cached_decoding_equals_teacher_forcing_and_sums_to_one(model, tokenizer, dialogues):
    dialogue = max(dialogues, key=len)
    batch = make_batch(model, tokenizer, [dialogue])
    last = batch["decoder_query_ids"][0] == batch["decoder_query_ids"].max()
    context = model.read(tokenizer, [dialogue[:-1]], [None]).context
    state = model.decoder.prepare(context, Places(torch.tensor([[len(dialogue)]]), None))
    steps = [
        model.decoder.probabilities(model.decoder(token.view(1, 1), torch.tensor(place), state), state)[0]
        for place, token in enumerate(batch["decoder_input_ids"][0, last])
    ]
    assert_close(torch.stack(steps).sum(dim=1), torch.ones(len(steps)))
    stepwise = torch.stack(steps).gather(1, batch["labels"][0, last, None])[:, 0].log()
    assert_close(stepwise, model(**batch).token_log_likelihoods[last], atol=1e-4, rtol=1e-4)


def test_decoder_attention_is_eq_19(tokenizer):
    attention = build(tokenizer).decoder.layers[0].cross_attentions[0]
    states, memory, bias = torch.randn(1, 3, 32), torch.randn(1, 5, 32), torch.randn(1, 4, 3, 5)
    parts = [part[0].chunk(4, -1) for part in (attention.query(states), *attention.key_value(memory).chunk(2, -1))]
    heads = [(q @ k.T / 8**0.5 + b).softmax(-1) @ v for q, k, v, b in zip(*parts, bias[0], strict=True)]
    actual = attention(states[0], Places(torch.ones(1, 3), None), attention.split(attention.key_value(memory)), bias)
    assert_close(actual, attention.output(torch.cat(heads, -1)))


def test_the_loss_is_eq_24_plus_the_recommenders(tokenizer, dialogues):
    model = build(tokenizer, generation_weight=0.3)
    batch = make_batch(model, tokenizer, dialogues)
    output, without_replies = model(**batch), model(**batch | {"labels": None}).loss
    assert_close(ranking_term(model, batch), without_replies)
    # The slots' term makes up the difference.
    assert output.loss > without_replies - 0.3 * output.token_log_likelihoods.mean() + 0.1


def test_naming_an_item_again_does_not_depend_on_its_popularity(tokenizer):
    model = build(tokenizer)
    conversation = [[tokenizer.encode_message("user", "I love @1 and @2")]]
    before = model.read(tokenizer, conversation, [None]).item_logits[0]
    model.recommender.item_bias.data[0] += 5
    assert_close(model.read(tokenizer, conversation, [None]).item_logits[0], before)
    assert_close(before[2:].exp().sum(), torch.tensor(1.0))


def test_a_sample_of_candidates_estimates_the_whole_softmax_without_bias():
    logits, required = torch.randn(200), torch.tensor([7, 3, 7])
    samples = [Candidates.draw(200, 40, "cpu").including(required) for _ in range(1000)]
    totals = torch.stack([(sample.take(logits) + sample.log_weights).exp().sum() for sample in samples])
    assert_close(totals.mean(), logits.exp().sum(), rtol=0.03, atol=0)
    assert all(torch.equal(sample.take(logits)[sample.columns(required)], logits[required]) for sample in samples)
    assert max(len(sample.ids) for sample in samples) < 80


def test_candidates_score_as_they_do_in_the_whole_catalogue(tokenizer, dialogues, monkeypatch):
    model = build(tokenizer, shared_fact_score=True)
    batch = make_batch(model, tokenizer, dialogues[:2])
    used = torch.cat([batch["input_ids"].flatten() - tokenizer.first_item_id, batch["item_labels"].flatten()])
    is_used = torch.isin(torch.arange(model.config.num_items), used)
    # With the others out of the running, leaving them unscored can change nothing.
    model.recommender.item_bias.data[~is_used] = -100
    expected = model(**batch).loss
    # Each dialogue is then a part of its own. Dropout stays off.
    model.training = True
    model.config.update({"sampled_items": 4, "token_dropout": 0})
    monkeypatch.setattr("crskit.models.apcr.losses._CPU_PART_TOKENS", 1)
    used_items = Candidates(is_used.nonzero()[:, 0])
    monkeypatch.setattr(Candidates, "draw", lambda total, size, device: used_items if size == 4 else Candidates())
    assert not is_used.all()
    assert_close(model(**batch).loss, expected)


def test_a_batch_needs_every_item_that_it_names_or_targets(tokenizer, dialogues):
    batch = Batch(**make_batch(build(tokenizer), tokenizer, dialogues[:5]))
    named = {item for dialogue in dialogues[:5] for message in dialogue for item in message.items}
    assert set(batch.entities(tokenizer.first_item_id, len(tokenizer.catalog)).tolist()) | {0} == named | {0}


@pytest.mark.parametrize("pretraining", [False, True])
def test_a_batch_in_parts_has_the_loss_and_gradients_of_the_whole(tokenizer, dialogues, monkeypatch, pretraining):
    model = build(tokenizer, shared_fact_score=True, token_dropout=0)
    batch = make_batch(model, tokenizer, dialogues)
    tokens = 2 * batch["input_ids"].shape[1]
    parts = Batch(**batch).split(tokens)
    assert len(parts) > 2 and all(part.input_ids.numel() <= tokens for part in parts)
    assert sum(part.input_ids.numel() for part in parts) < batch["input_ids"].numel()
    monkeypatch.setattr("crskit.models.apcr.losses._CPU_PART_TOKENS", tokens)
    results = []
    for model.training in (False, True):
        loss = model(**batch, pretraining=pretraining).loss
        results.append((loss, torch.autograd.grad(loss, list(model.parameters()), materialize_grads=True)))
    assert_close(*results, atol=1e-5, rtol=1e-4)


def test_a_part_may_lack_targets_or_replies(model, tokenizer, monkeypatch):
    rows = [(("user", "hello"), ("assistant", "hello")), (("assistant", "hello"), ("user", "I love @1"))]
    batch = make_batch(model, tokenizer, [[tokenizer.encode_message(*message) for message in row] for row in rows])
    monkeypatch.setattr("crskit.models.apcr.losses._CPU_PART_TOKENS", 1)
    model.train()(**batch).loss.backward()
    assert all(parameter.grad is None or parameter.grad.isfinite().all() for parameter in model.parameters())


def test_a_training_step_in_bfloat16_has_nearly_the_same_loss(model, tokenizer, dialogues):
    batch, losses = make_batch(model, tokenizer, dialogues), []
    for half in (False, True):
        torch.manual_seed(0)
        with torch.autocast("cpu", torch.bfloat16, enabled=half):
            losses.append(deepcopy(model).train()(**batch).loss)
        losses[-1].backward()
    assert_close(*losses, rtol=0.02, atol=0)


def test_a_step_on_a_large_catalogue_drops_the_cached_table(tokenizer, dialogues):
    model = build(tokenizer, graph_encoder="none", sampled_items=8)
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    before = model.read(tokenizer, dialogues[:1], [None]).item_vectors
    model.train()(**make_batch(model, tokenizer, dialogues)).loss.backward()
    optimizer.step()
    assert not torch.equal(model.eval().read(tokenizer, dialogues[:1], [None]).item_vectors, before)


def test_some_rows_of_the_table_are_computed_as_in_the_whole(model):
    whole = model.vectors.compute()
    for share in (0.02, 0.3):
        wanted = torch.rand(len(whole)) < share
        assert_close(model.vectors.compute(wanted), whole[wanted])


def test_a_step_on_a_large_catalogue_reads_only_the_rows_near_its_batch():
    size = 6000
    facts = {"by": [[f"P{n // 2}"] for n in range(size)], "genre": [["drama"]] * size}
    catalog = crskit.Catalog([str(n) for n in range(size)], [f"Title {n}" for n in range(size)], facts)
    tokenizer = crskit.CRSTokenizer.train(catalog, [])
    model = build(tokenizer, sampled_items=20).train()
    dialogue = [tokenizer.encode_message("user", "a drama like @700"), tokenizer.encode_message("assistant", "@900")]
    batch = make_batch(model, tokenizer, [dialogue])
    rows = []
    model.vectors.text_input.register_forward_hook(lambda module, inputs, output: rows.append(len(output)))
    model(**batch).loss.backward()
    assert 0 < sum(rows) < len(tokenizer) / 10
    # The first node after the items is the commonest fact.
    assert model.vectors.entity_graph.last_encoding[[700, 900, size]].any(dim=1).all()


def test_sampled_reply_words_estimate_the_whole_vocabularys_loss(tokenizer, dialogues):
    model = build(tokenizer, sampled_words=60)
    batch = make_batch(model, tokenizer, dialogues[:2])
    whole = model(**batch).token_log_likelihoods
    model.decoder.training = True
    sampled = torch.stack([model(**batch).token_log_likelihoods for _ in range(40)])
    assert not torch.equal(sampled[0], sampled[1])
    assert_close(sampled.mean(dim=0), whole, atol=0.1, rtol=0)


def test_the_shared_fact_score_is_its_mixture(tokenizer, catalog):
    model = build(tokenizer, shared_fact_score=True, turn_features=False)
    conversation = [[tokenizer.encode_message("user", "@17")]]
    with_facts = model.read(tokenizer, conversation, [None]).item_logits[0]
    model.config.shared_fact_score = False
    expected = torch.ones(len(catalog))
    for holders in (catalog.items_with(fact.key) for fact in tokenizer.vocabulary.facts):
        if catalog.index["17"] in holders:
            expected[holders] += 2 * (len(catalog) + 1) / len(holders)
    assert_close(with_facts - model.read(tokenizer, conversation, [None]).item_logits[0], expected.log())


def test_a_conversation_that_touches_no_fact_is_ranked():
    catalog = crskit.Catalog(["1", "2", "3"], ["A", "B", "C"], {"genre": [[], ["drama"], ["drama"]]})
    tokenizer = crskit.CRSTokenizer.train(catalog, [])
    reading = build(tokenizer, shared_fact_score=True).read(
        tokenizer, [[tokenizer.encode_message("user", "hi")]], [None]
    )
    assert reading.item_logits.isfinite().all()


def test_pretraining_aligns_words_with_entities(tokenizer):
    model = build(tokenizer)
    texts = (("I love @1", "ok"), ("please recommend @45", "ok"))
    batch = make_batch(
        model,
        tokenizer,
        [[tokenizer.encode_message(*m) for m in zip(("user", "assistant"), row, strict=True)] for row in texts],
    )
    optimizer = torch.optim.Adam(model.parameters(), 0.02)
    for _ in range(30):
        optimizer.zero_grad()
        (loss := model(**batch, pretraining=True).loss).backward()
        optimizer.step()
    # Without the words, the best guess between two entities would cost log 2.
    assert loss < 0.3


def test_cached_vectors_are_dropped_when_a_weight_changes(tokenizer):
    model = build(tokenizer)
    with torch.no_grad():
        cached = model.vectors()
        assert model.vectors() is cached
        model.vectors.entity_graph.output.weight.add_(1)
        assert not torch.allclose(model.vectors(), cached)


def test_a_large_catalogue_is_reduced_from_a_sample_of_its_items():
    size = 3000
    facts = {"by": [[f"P{n // 5}"] for n in range(size)]}
    catalog = crskit.Catalog([str(n) for n in range(size)], [f"Title {n}" for n in range(size)], facts)
    tokenizer = crskit.CRSTokenizer.train(catalog, [])
    model = crskit.build_apcr(tokenizer, graph_encoder="none", sampled_items=500)
    small, _ = reduce_apcr(model, tokenizer)
    # This fact is in the last chunk, whose holders are few of the items.
    fact = tokenizer.vocabulary.facts[-1]
    guessed = np.flatnonzero(small.fact_probabilities(tokenizer.fact_ids[fact.key]) > 0.5)
    assert guessed.tolist() == catalog.items_with(fact.key)


def test_a_reduced_model_ranks_the_same_follows_wishes_and_can_be_trained(tokenizer, dialogues, catalog, tmp_path):
    full = build(tokenizer)
    for part in reduce_apcr(full, tokenizer):
        part.save_pretrained(tmp_path)
    small = pipeline(TASK, model=str(tmp_path))
    assert_close(*(m.read(tokenizer, dialogues, [None] * 12).item_logits for m in (full, small.model)))
    assert not small.tokenizer.catalog.facts
    assert set(ids(small("a musical"))) == {"45", "46", "47", "48"}
    small.model.train()(**make_batch(full, tokenizer, dialogues)).loss.backward()
    assert small.model.vectors.own.weight.grad[tokenizer.first_item_id].any()


@given(st.lists(st.integers(5, 30), max_size=60))
def test_truncation_keeps_the_end_and_the_entities(body):
    config = crskit.APCRConfig(num_words=28, num_items=3, max_context_length=12)
    size = len(body) + 1
    kept = truncate(Tokens([BOS_ID, *body], list(range(size)), [0] * size, [False] * size), config).ids
    assert len(kept) <= 12 and kept[0] == BOS_ID and kept[1:][-8:] == body[-8:]
    assert {token for token in body if token >= 28} <= set(kept)


@pytest.mark.parametrize("settings", [{"hiden_size": 8}, {"attention": "linear"}, {"hidden_size": 30}])
def test_wrong_settings_are_refused(tokenizer, settings):
    with pytest.raises(crskit.InputError):
        crskit.build_apcr(tokenizer, **settings)
