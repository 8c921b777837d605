import errno
import json
import os
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file
from support import tiny_model
from transformers import AutoModel, AutoTokenizer

from blmlib import embed
from blmlib.errors import InputError, StorageError
from blmlib.models import embedding, encoders
from blmlib.models.embedding import EmbeddingSpec, embed_views
from blmlib.models.pooling import Pooler

SENTENCES = ["Le chat dort.", "Les chats du voisin dorment.", "Le chat mord.", "Oui", "Le chat dort.", "Il pleut déjà."]


def one_by_one(name, sentences):
    """Each sentence's hidden states, from the model as transformers runs it."""
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name).eval()
    model = model.get_encoder() if model.config.is_encoder_decoder else model
    with torch.no_grad():
        ids = [tokenizer(sentence, return_tensors="pt")["input_ids"] for sentence in sentences]
        return [model(input_ids=each, output_hidden_states=True).hidden_states for each in ids]


def pooled(states, layer, pooling):
    rows = [each[layer][0] for each in states]
    return torch.stack([{"cls": row[0], "mean": row.mean(0), "last": row[-1]}[pooling] for row in rows])


@pytest.fixture
def batches(monkeypatch):
    """The shape of each batch that reaches the model."""
    shapes, call = [], Pooler.__call__
    monkeypatch.setattr(Pooler, "__call__", lambda self, ids: shapes.append(tuple(ids.shape)) or call(self, ids))
    return shapes


@pytest.mark.filterwarnings("ignore:At layer")
@pytest.mark.parametrize("family", ["bert", "xlm-roberta", "electra", "distilbert", "gpt2", "albert", "bart"])
def test_every_layer_and_pooling_equals_the_models_own_output(family, tmp_path):
    folder = tiny_model(tmp_path / family, family)
    states = one_by_one(folder, SENTENCES)
    for layer in (0, 2, -1):
        for pooling in ("cls", "mean", "last"):
            fresh, cached = (embed(SENTENCES, folder, layer, pooling) for _ in range(2))
            assert fresh.dtype == torch.float32 and torch.equal(fresh, cached)
            torch.testing.assert_close(cached, pooled(states, layer, pooling), atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", ["FacebookAI/xlm-roberta-base", "sentence-transformers/all-MiniLM-L6-v2"])
@pytest.mark.filterwarnings("ignore:.*is a sentence-transformers model")
@pytest.mark.slow
def test_a_real_encoders_cached_vectors_equal_its_own_output(name):
    embed(SENTENCES, name)
    torch.testing.assert_close(
        embed(SENTENCES, name), pooled(one_by_one(name, SENTENCES), -1, "cls"), atol=1e-4, rtol=0
    )


def test_each_distinct_sentence_is_embedded_once_with_no_padding(bert, batches):
    embed(SENTENCES, bert)
    lengths = [len(ids) for ids in AutoTokenizer.from_pretrained(bert)(sorted(set(SENTENCES)))["input_ids"]]
    assert sorted(lengths, reverse=True) == [length for count, length in batches for _ in range(count)]
    assert max(count for count, _ in batches) > 1


def test_several_views_come_from_one_pass(bert, batches):
    specs = [EmbeddingSpec.of(bert, layer, pooling) for layer in (1, 3) for pooling in ("cls", "mean")]
    views, states = embed_views(SENTENCES, specs), one_by_one(bert, SENTENCES)
    assert sum(count for count, _ in batches) == len(set(SENTENCES))
    for spec in specs:
        torch.testing.assert_close(views[spec], pooled(states, spec.layer, spec.pooling), atol=1e-4, rtol=0)


def test_no_work_is_done_past_the_layer_or_the_token_asked_for(bert):
    model = encoders.load_model(encoders.find_encoder(bert))
    tokens = []
    for block in model.encoder.layer:
        block.intermediate.register_forward_hook(lambda _, inputs, __: tokens.append(inputs[0][0, ..., 0].numel()))
    Pooler(model, [(2, "cls")])(torch.ones(2, 9, dtype=torch.long))
    assert tokens == [9, 1]


def test_a_warm_run_loads_neither_model_nor_tokenizer(bert, monkeypatch):
    first = embed(SENTENCES, bert)
    monkeypatch.setattr(encoders, "_load", lambda *_, **__: pytest.fail("loaded"))
    assert torch.equal(embed(SENTENCES[::-1], bert, layer=3), first.flip(0))


def test_a_retrained_folder_never_gets_old_vectors(tmp_path):
    folder = tiny_model(tmp_path / "model", "bert")
    before, stamp = embed(SENTENCES, folder), (folder / "model.safetensors").stat()
    tiny_model(folder, "bert", seed=1)
    os.utime(folder / "model.safetensors", ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    after = embed(SENTENCES, folder)
    assert not torch.allclose(before, after, atol=0.01)
    torch.testing.assert_close(after, pooled(one_by_one(folder, SENTENCES), -1, "cls"), atol=1e-4, rtol=0)


def test_an_interrupted_run_keeps_its_work_and_ends_as_an_undisturbed_one(bert, monkeypatch, tmp_path):
    sentences = [f"phrase {number}" for number in range(600)]
    whole = embed(sentences, bert)
    monkeypatch.setenv("BLMLIB_CACHE", str(tmp_path / "other"))
    done, call = [], Pooler.__call__

    def interrupted_once(self, ids):
        if len(done) == 2:
            done.append(0)
            raise KeyboardInterrupt
        done.append(len(ids))
        return call(self, ids)

    monkeypatch.setattr(Pooler, "__call__", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        embed(sentences, bert)
    assert torch.equal(embed(sentences, bert), whole)
    assert sum(done) == len(sentences)


@pytest.mark.parametrize("harm", ["cut", "emptied", "flipped", "swapped"])
def test_a_damaged_cache_file_is_recomputed(harm, bert, tmp_path):
    right = embed(SENTENCES, bert)
    [shard] = (tmp_path / "cache").rglob("*.safetensors")
    content = bytearray(shard.read_bytes())
    content[len(content) // 2] ^= 0x40
    embed(SENTENCES, bert, layer=1)
    [foreign] = set((tmp_path / "cache").rglob("*.safetensors")) - {shard}
    if harm == "swapped":
        shard.unlink()
        shutil.copy(foreign, shard.parent)
    else:
        shard.write_bytes({"cut": content[:-9], "emptied": b"", "flipped": content}[harm])
    with pytest.warns(UserWarning, match="damaged"):
        assert torch.equal(embed(SENTENCES, bert), right)


def test_a_full_disk_gives_one_message_and_leaves_no_half_file(bert, monkeypatch, tmp_path):
    write = Path.write_bytes

    def full(path, content):
        write(path, content[:100])
        if len(content) > 100:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(StorageError, match="No space left on device"):
        embed(SENTENCES, bert)
    assert not list((tmp_path / "cache").rglob("*.safetensors"))


@pytest.mark.parametrize(("family", "limit"), [("bert", 160), ("xlm-roberta", 158), ("gpt2", 160)])
def test_a_sentence_past_the_models_window_is_refused_before_the_weights_load(family, limit, tmp_path, monkeypatch):
    folder = tiny_model(tmp_path / family, family)
    longest = "a " * (limit - 2 * (family != "gpt2"))
    assert embed([longest], folder, pooling="last").shape == (1, 48)
    monkeypatch.setattr(encoders, "load_model", lambda *_: pytest.fail("loaded"))
    with pytest.raises(InputError, match=f"has {limit + 1} tokens; {family} takes {limit}"):
        embed(["court", longest + "a"], folder, pooling="last")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sentences": "one sentence"}, "a list"),
        ({"sentences": ["a", " "]}, r"sentences\[1\] is empty"),
        ({"sentences": ["a", float("nan")]}, r"sentences\[1\] is nan"),
        ({"layer": 4}, "no layer 4"),
        ({"layer": -5}, "no layer -5"),
        ({"pooling": "meen"}, "Did you mean 'mean'"),
        ({"precision": "float16", "device": "cpu"}, "needs a GPU"),
        ({"device": "cuda:99"}, "no 'cuda:99' here"),
        ({"encoder": "./no/such/folder"}, "no such folder"),
    ],
)
def test_bad_arguments_are_named(arguments, message, bert):
    with pytest.raises(InputError, match=message):
        embed(**{"sentences": ["a"], "encoder": bert} | arguments)


def test_no_sentences_give_no_rows(bert):
    assert embed([], bert).shape == (0, 48)


def test_half_precision_has_its_own_cache_and_gives_float32_rows(bert):
    exact, half = (EmbeddingSpec.of(bert, precision=precision) for precision in ("float32", "bfloat16"))
    assert exact.key != half.key and half.describe()["precision"] == "bfloat16"
    ids = torch.tensor(list(embedding.tokenise(SENTENCES[:1], exact.encoder).values()))
    rows = Pooler(encoders.load_model(exact.encoder).bfloat16(), [(3, "cls")])(ids)[3, "cls"]
    torch.testing.assert_close(rows, embed(SENTENCES[:1], bert), atol=0.2, rtol=0)


def test_the_first_token_of_a_causal_model_gets_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="has not seen the rest"):
        embed(SENTENCES, tiny_model(tmp_path / "gpt2", "gpt2"))


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("weights", "They would be random"),
        ("tokenizer", "tokenizer"),
        ("pickle", "pickled"),
        ("code", "cannot be loaded"),
    ],
)
def test_a_folder_that_would_give_wrong_vectors_or_run_code_is_refused(fault, message, bert, tmp_path):
    folder = Path(shutil.copytree(bert, tmp_path / "copy"))
    weights = folder / "model.safetensors"
    if fault == "weights":
        save_file({name: value.clone() for name, value in load_file(weights).items() if "layer.2" not in name}, weights)
    elif fault == "pickle":
        weights.rename(folder / "pytorch_model.bin")
    elif fault == "code":
        custom = {"model_type": "mine", "auto_map": {"AutoConfig": "mine.Config", "AutoModel": "mine.Model"}}
        (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | custom))
        (folder / "mine.py").write_text("raise SystemExit('the folder code ran')")
    else:
        for path in folder.glob("tokenizer*"):
            path.unlink()
    with pytest.raises(InputError, match=message):
        embed(SENTENCES, folder)


def test_small_calls_load_a_hub_tokenizer_at_most_once(tmp_path, monkeypatch):
    monkeypatch.setenv("BLMLIB_CACHE", str(tmp_path))
    loads, load = [], encoders.load_tokenizer
    monkeypatch.setattr(encoders, "load_tokenizer", lambda encoder: loads.append(encoder) or load(encoder))
    for sentence in ("One cat.", "Two cats.", "Three cats."):
        embed([sentence], "sentence-transformers/all-MiniLM-L6-v2", pooling="mean")
    assert len(loads) <= 1
