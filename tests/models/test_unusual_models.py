"""Folders and configurations that differ from their family's usual one."""

import json
import shutil
import warnings

import pytest
import torch
import transformers
from models.families import (
    CAUSAL,
    CLASSIFIER,
    MASKED,
    SEQ2SEQ,
    build,
    plain_layers,
    plain_logits,
    plain_score,
    save_modules,
    small_config,
)
from safetensors.torch import load_file, save_file

from blmlib import InputError, embed, score_sentences
from blmlib.models import embedding, encoders, folders
from blmlib.models.embedding import EmbeddingSpec, embed_tokens, embed_views
from blmlib.models.encoders import find_encoder
from blmlib.models.finetune import Transformer, encode
from blmlib.models.own_vectors import OwnVectors
from blmlib.models.positions import UNSHIFTED
from blmlib.models.scoring import masked_span_scores, totals_and_counts

SENTENCE, IDS = "a b c", [5, 6, 7]
EXAMPLES = [("a b c d e",), ("f",), ("g h",)]


@pytest.fixture(scope="module")
def masked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("masked")
    build(folder, "bert", MASKED)
    return folder


@pytest.fixture
def copy(masked, tmp_path):
    return shutil.copytree(masked, tmp_path / "copy")


def test_a_folder_saved_again_after_the_plan_is_refused_and_leaves_nothing_in_the_cache(copy, masked, tmp_path):
    planned = EmbeddingSpec.of(copy)
    build(copy, "bert", MASKED, initializer_range=0.5)
    for work in (
        lambda: embed_views([SENTENCE], [planned]),
        lambda: totals_and_counts([SENTENCE], planned.encoder, UNSHIFTED),
        lambda: Transformer.with_new_head(planned.encoder, "xy"),
    ):
        with pytest.raises(InputError, match="its folder has changed"):
            work()
    assert EmbeddingSpec.of(masked).key == planned.key and not list(tmp_path.glob("cache/**/*.safetensors"))


def test_a_folder_saved_again_while_its_weights_load_is_refused(copy, monkeypatch):
    load = transformers.AutoModel.from_pretrained

    def late(*arguments, **options):
        build(copy, "bert", MASKED, initializer_range=0.5)
        return load(*arguments, **options)

    monkeypatch.setattr(transformers.AutoModel, "from_pretrained", late)
    with pytest.raises(InputError, match="its folder has changed"):
        embed([SENTENCE], copy)


def test_loaded_weights_do_not_follow_their_file(copy):
    model, path = encoders.load_model(find_encoder(copy)), copy / "model.safetensors"
    before = model(torch.tensor([IDS]))[0]
    with path.open("r+b") as stream:
        stream.write(bytes(path.stat().st_size))
    assert torch.equal(model(torch.tensor([IDS]))[0], before)


def test_an_unchanged_folder_is_hashed_once(copy, monkeypatch):
    hashed, file_checksum = [], folders.file_checksum
    monkeypatch.setattr(folders, "file_checksum", lambda path: hashed.append(path.name) or file_checksum(path))
    monkeypatch.setattr(folders, "_may_change_unseen", lambda _: False)
    for sentence in "abc":
        embed([sentence], copy)
    assert sorted(hashed) == sorted(path.name for path in copy.iterdir())


def test_an_adapter_beside_base_weights_is_refused(copy):
    (copy / "adapter_config.json").write_text('{"peft_type": "LORA", "r": 4}')
    for work in (embed, score_sentences):
        with pytest.raises(InputError, match=r"has an adapter.*merge_and_unload"):
            work([SENTENCE], copy)


@pytest.mark.parametrize(
    ("own", "further", "pooling", "said"),
    [
        ({"pooling_mode_mean_tokens": True}, [], "cls", "own pooling is mean.*use pooling='mean'"),
        ({"pooling_mode": "lasttoken"}, [], "mean", "own pooling is last"),
        ({"pooling_mode_max_tokens": True}, [], "mean", "own pooling is max_tokens.*with sentence-transformers"),
        ({"pooling_mode_cls_token": True}, ["Dense"], "cls", "a Dense layer after its pooling"),
        ({"pooling_mode_mean_tokens": True}, ["Normalize"], "mean", None),
    ],
)
def test_vectors_that_are_not_a_sentence_transformers_own_get_a_warning(own, further, pooling, said, copy):
    save_modules(copy, own, *further)
    for _ in ("fresh", "cached"):
        with pytest.warns(UserWarning, match=said) if said else warnings.catch_warnings(action="error"):
            embed([SENTENCE], copy, pooling=pooling)


@pytest.mark.parametrize("kept", [0, 20, 0.5])
def test_weights_that_are_cut_short_are_named(kept, copy):
    content = (path := copy / "model.safetensors").read_bytes()
    path.write_bytes(content[: int(kept * len(content)) if kept < 1 else kept])
    for work in (embed, score_sentences):
        with pytest.raises(InputError, match="cut short or damaged"):
            work([SENTENCE], copy)


@pytest.mark.parametrize("name", ["x" * 300, "a/" + "x" * 300, "a/b@" + "x" * 300, "~nobody-at-all/x", "a\0b"])
def test_a_name_that_no_folder_or_model_could_have_is_refused(name):
    with pytest.raises(InputError, match="no such folder, and not a Hugging Face model name"):
        embed([SENTENCE], name)


def test_a_lone_surrogate_is_refused_wherever_text_comes_in(masked):
    text, encoder = "a \ud83d", find_encoder(masked)
    for work in (
        lambda: embed([text], masked),
        lambda: embedding.tokenise([text], encoder),
        lambda: score_sentences([text], masked),
        lambda: masked_span_scores([(text, 0, 1)], encoder),
        lambda: encode([("a", text)], encoders.load_tokenizer(encoder), encoder),
        lambda: OwnVectors.of({text: [1.0]}),
    ):
        with pytest.raises(InputError, match="a lone surrogate") as refusal:
            work()
        assert "ud83d" in str(refusal.value).encode().decode()


def test_a_decoder_with_berts_tokenizer_opens_with_a_token_that_it_has(tmp_path):
    tokens = {"adds_ends": True, "bos_token": None, "cls_token": "[CLS]"}
    model = build(tmp_path, "gpt2", CAUSAL, tokens, bos_token_id=50256, eos_token_id=50256)
    assert score_sentences([SENTENCE], tmp_path) == pytest.approx([plain_score(model, [0, *IDS], True)], abs=1e-4)


def test_a_tokenizer_with_more_tokens_than_its_model_is_refused(tmp_path):
    build(tmp_path, "bert", MASKED, vocab_size=10)
    for work in (embed, score_sentences):
        with pytest.raises(InputError, match="the token 30, for which the model has no embedding"):
            work(["z"], tmp_path)


def test_an_encoder_saved_as_a_causal_model_scores_nothing(tmp_path):
    build(tmp_path, "roberta", CAUSAL)
    with pytest.raises(InputError, match="a token sees those after it"):
        score_sentences([SENTENCE], tmp_path)


def test_a_last_layer_that_is_narrower_than_the_others(tmp_path):
    model = build(tmp_path, "opt", CAUSAL, word_embed_proj_dim=8, do_layer_norm_before=False)
    for layer, (width, plain) in enumerate(zip([16, 16, 16, 8], plain_layers(model, IDS), strict=True)):
        spec = EmbeddingSpec.of(tmp_path, layer)
        assert spec.width == width
        torch.testing.assert_close(embed_tokens([SENTENCE], spec).vectors, plain, atol=1e-4, rtol=0)


def test_a_model_whose_text_settings_are_nested(tmp_path):
    vision = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    vision |= {"image_size": 4, "patch_size": 2}
    text = small_config("gemma3_text").to_dict()
    config = transformers.Gemma3Config(text_config=text, vision_config=vision, mm_tokens_per_image=1)
    model = build(tmp_path, config, CAUSAL)
    assert (find_encoder(tmp_path).layers, find_encoder(tmp_path).width) == (3, 16)
    for layer, plain in enumerate(plain_layers(model, IDS)):
        torch.testing.assert_close(embed([SENTENCE], tmp_path, layer, "last")[0], plain[-1], atol=1e-4, rtol=0)
    assert score_sentences([SENTENCE], tmp_path) == pytest.approx([plain_score(model, [0, *IDS], True)], abs=1e-4)


@pytest.mark.parametrize("family", ["gpt2", "bloom", "qwen2", "gpt_neox"])
@pytest.mark.parametrize(("in_config", "in_tokenizer"), [(4, "[PAD]"), (None, "[PAD]"), (None, None), (4, None)])
@torch.no_grad()
def test_a_decoder_classifies_a_batch_whoever_names_the_padding(family, in_config, in_tokenizer, tmp_path):
    tokens = {"adds_ends": False, "pad_token": in_tokenizer}
    plain = build(tmp_path, family, CLASSIFIER, tokens, pad_token_id=in_config)
    trained, new = Transformer.trained(find_encoder(tmp_path)), Transformer.with_new_head(find_encoder(tmp_path), "xy")
    expected = plain_logits(plain, transformers.AutoTokenizer.from_pretrained(tmp_path), EXAMPLES)
    new.model.score.load_state_dict(plain.score.state_dict())
    for classifier in (trained, new):
        torch.testing.assert_close(classifier.eval()(EXAMPLES), expected, atol=1e-4, rtol=0)


def test_modernbert_is_fine_tuned_from_its_pretrained_head_layers(tmp_path):
    pretrained = build(tmp_path, "modernbert", MASKED, cls_token_id=0, sep_token_id=2)
    classifier = Transformer.with_new_head(find_encoder(tmp_path), "xy")
    torch.testing.assert_close(classifier.model.head.state_dict(), pretrained.head.state_dict(), atol=0, rtol=0)
    assert all(weights.requires_grad for weights in classifier.parameters())


@pytest.mark.parametrize(
    ("family", "head", "precision", "kept"),
    [("llama", CAUSAL, "bfloat16", "inv_freq"), ("t5", SEQ2SEQ, "float16", "wo.weight")],
)
def test_half_precision_keeps_in_float32_what_the_family_keeps(family, head, precision, kept, tmp_path, monkeypatch):
    build(tmp_path, family, head)
    monkeypatch.setattr(embedding, "require_precision", lambda *_: None)  # the CPU stands in for a GPU
    half = getattr(transformers, head).from_pretrained(tmp_path, dtype=getattr(torch, precision))
    ids = transformers.AutoTokenizer.from_pretrained(tmp_path)(SENTENCE)["input_ids"]
    spec = EmbeddingSpec.of(tmp_path, precision=precision)
    assert torch.equal(embed_tokens([SENTENCE], spec, "cpu").vectors, plain_layers(half, ids)[-1].float())
    model = encoders.load_model(spec.encoder, precision=precision)
    tensors = (*model.named_parameters(), *model.named_buffers())
    assert {value.dtype for name, value in tensors if name.endswith(kept)} == {torch.float32}


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"position_embedding_type": "relative_key"}, "positions of the kind relative_key"),
        ({"intermediate_size": 64}, "the sizes in its config.json are not those of its weights"),
    ],
)
def test_a_config_that_would_give_another_model_is_refused(changes, message, copy):
    edit_config(copy, **changes)
    with pytest.raises(InputError, match=message):
        embed([SENTENCE], copy)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"num_hidden_layers": 2}, "16 of its weights, such as encoder.layer.2"),
        ({"auto_map": {"AutoModel": "mine.Model"}}, "has code of its own"),
    ],
)
def test_weights_or_code_that_are_left_out_are_named(changes, message, copy):
    edit_config(copy, **changes)
    for work in (embed, score_sentences):
        with pytest.warns(UserWarning, match=message):
            work([SENTENCE], copy)


def test_an_adapter_among_the_weights_is_refused(copy):
    path = copy / "model.safetensors"
    weights = {name: value.clone() for name, value in load_file(path).items()}
    save_file(weights | {"bert.encoder.layer.0.attention.self.query.lora_A.weight": torch.ones(2, 16)}, path)
    with pytest.raises(InputError, match="an adapter among its weights"):
        embed([SENTENCE], copy)


@pytest.mark.filterwarnings("error::UserWarning")
def test_settings_that_change_no_value_change_no_result(copy, masked):
    edit_config(copy, return_dict=False, chunk_size_feed_forward=2)
    assert torch.equal(embed([SENTENCE], copy), embed([SENTENCE], masked))
    assert score_sentences([SENTENCE], copy) == score_sentences([SENTENCE], masked)
