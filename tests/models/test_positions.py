"""Sentence scores and embeddings, with and without a phase shift, against plain loops over the model itself."""

import numpy as np
import pytest
import torch
import transformers
from support import tiny_model

from blmlib import InputError, embed, score_sentences
from blmlib.models import batching, encoders, vector_cache
from blmlib.models.positions import SHIFTABLE, Shift

SENTENCES = ["the cat was.", "le chat", "a", "the dog was.", "x [MASK] y"]
SETTINGS = {
    "opt": {"ffn_dim": 64, "word_embed_proj_dim": 48},
    "gpt_neo": {"attention_types": [[["global"], 3]]},
    "albert": {"embedding_size": 16},
}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    heads = {
        "bert": "AutoModelForMaskedLM",
        "roberta": "AutoModelForMaskedLM",
        "gpt2": "AutoModelForCausalLM",
        "distilbert": "AutoModelForMaskedLM",
    }
    root = tmp_path_factory.mktemp("scorers")
    return {family: tiny_model(root / family, family, head=head) for family, head in heads.items()}


def position_table(model):
    names = ("position_embeddings", "wpe", "embed_positions")
    [table] = [module.weight for name, module in model.named_modules() if name.endswith(names)]
    return table


@torch.no_grad()
def plainly(folder, sentence, shift=0, pin_first=False):
    """One call for each token, with no position ids: the table itself is moved."""
    causal, tokenizer = folder.name == "gpt2", transformers.AutoTokenizer.from_pretrained(folder)
    model = (transformers.AutoModelForCausalLM if causal else transformers.AutoModelForMaskedLM).from_pretrained(folder)
    table, start = position_table(model), 2 * (folder.name == "roberta") + pin_first
    table[start:] = table[start:].roll(-shift, 0)
    ids, total = [0] * causal + tokenizer(sentence, split_special_tokens=True)["input_ids"], 0.0
    for place in range(1, len(ids) - (not causal)):
        shown = ids[:place] if causal else [*ids[:place], tokenizer.mask_token_id, *ids[place + 1 :]]
        total += model(torch.tensor([shown])).logits[0, place - causal].log_softmax(0)[ids[place]].item()
    return total


@pytest.mark.parametrize("family", ["bert", "roberta", "distilbert", "gpt2"])
@pytest.mark.parametrize(("shift", "pin_first"), [(0, False), (50, False), (50, True)])
def test_scores_equal_a_plain_loop(models, family, shift, pin_first, monkeypatch):
    monkeypatch.setitem(batching.BATCH_TOKENS, "cpu", 32)
    expected = [plainly(models[family], sentence, shift, pin_first) for sentence in SENTENCES]
    assert score_sentences(SENTENCES, models[family], shift, pin_first) == pytest.approx(expected, abs=1e-3)


def test_the_mean_counts_no_special_token(models):
    for folder in models.values():
        assert score_sentences(["the cat"], folder, mean=True) == pytest.approx(
            score_sentences(["the cat"], folder) / 4
        )


@pytest.mark.parametrize("family", SHIFTABLE)
@torch.no_grad()
def test_a_shift_is_a_moved_table_in_every_family(family, tmp_path):
    encoder = encoders.find_encoder(tiny_model(tmp_path, family, **SETTINGS.get(family, {})))
    model, ids = encoders.load_model(encoder), torch.randint(5, 50, (2, 9))
    shifted, unshifted = (model(**Shift.of(encoder, by).inputs(encoder, ids))[0] for by in (30, 0))
    position_table(model).copy_(position_table(model).roll(-30, 0))
    torch.testing.assert_close(shifted, model(ids)[0])
    assert not torch.allclose(shifted, unshifted, atol=0.01)


@pytest.mark.parametrize(("family", "largest"), [("bert", 157), ("roberta", 155), ("gpt2", 158)])
def test_the_last_shift_that_fits_works_and_the_next_is_refused(models, family, largest):
    assert np.isfinite(score_sentences(["a"], models[family], largest)).all()
    with pytest.raises(InputError, match=f"past the window.* the largest shift is {largest}"):
        score_sentences(["a"], models[family], largest + 1)


def test_a_model_without_absolute_positions_is_scored_and_not_shifted(tmp_path):
    folder = tiny_model(tmp_path, "llama", head="AutoModelForCausalLM", num_key_value_heads=4)
    assert score_sentences(["a b"], folder)[0] < 0
    with pytest.raises(InputError, match="has no absolute positions"):
        score_sentences(["a b"], folder, shift=1)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"model_type": "t5"}, "no absolute"),
        ({"model_type": "bart"}, "cannot set"),
        ({"position_biased_input": False}, "no absolute"),
    ],
)
def test_other_families_say_why(config, message):
    with pytest.raises(InputError, match=message):
        Shift.of(encoders.Encoder("m", "r", None, config), 5)


@pytest.mark.parametrize("shift", [-1, 1.5, "3", True])
def test_a_shift_is_a_whole_number(models, shift):
    with pytest.raises(InputError, match="not a whole number"):
        score_sentences(["a"], models["bert"], shift)


def test_a_model_with_no_language_head_is_refused(bert):
    with pytest.raises(InputError, match="would be random"):
        score_sentences(["a"], bert)


@pytest.mark.parametrize("family", ["bert", "distilbert"])
def test_only_scored_positions_are_projected(models, family, monkeypatch):
    load, projected = encoders.load_model, []

    def watched(*arguments):
        model = load(*arguments)
        model.get_output_embeddings().register_forward_hook(lambda *call: projected.append(call[2].shape[:-1].numel()))
        return model

    monkeypatch.setattr(encoders, "load_model", watched)
    score_sentences(["abc xy"], models[family])
    assert sum(projected) == 5


def test_shifted_embeddings_have_their_own_cache(bert):
    vectors = [
        embed(["le chat"], bert, shift=by, pin_first=pin) for by, pin in ((0, False), (0, True), (9, False), (9, True))
    ]
    assert len({vector.numpy().tobytes() for vector in vectors}) == 3
    ids = encoders.load_tokenizer(encoders.find_encoder(bert))(["le chat"], return_tensors="pt")["input_ids"]
    model = transformers.AutoModel.from_pretrained(bert)
    torch.testing.assert_close(
        vectors[2], model(ids, position_ids=9 + torch.arange(7)[None])[0][:, 0], atol=1e-4, rtol=0
    )


def test_interrupted_scoring_goes_on_where_it_stopped():
    asked = []

    def compute(texts):
        asked.append(texts)
        yield texts[:1], np.array([[len(texts[0])]])
        if len(asked) == 1:
            raise KeyboardInterrupt
        yield texts[1:], np.array([[len(text)] for text in texts[1:]])

    with pytest.raises(KeyboardInterrupt):
        vector_cache.remembered("key", ["a", "bb", "ccc", "a"], compute, "Counting")
    assert vector_cache.remembered("key", ["a", "bb", "ccc", "a"], compute, "Counting")[:, 0].tolist() == [1, 2, 3, 1]
    assert asked == [["a", "bb", "ccc"], ["bb", "ccc"]]
