"""What the cache of vectors holds, what it costs, and which of the release's caches it still uses."""

import errno
import tracemalloc
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

import numpy as np
import pytest
import torch
from models.families import CAUSAL, MASKED, build

from blmlib import embed, score_sentences
from blmlib.data.storage import digest
from blmlib.errors import StorageError
from blmlib.models import corrections, encoders, vector_cache
from blmlib.models.devices import full_precision
from blmlib.models.embedding import EmbeddingSpec, embed_tokens
from blmlib.models.encoders import Encoder, find_encoder
from blmlib.models.scoring import masked_span_scores
from blmlib.models.vector_cache import VectorCache

SENTENCES = ["a b c", "d e"]


@contextmanager
def matmul_precision(name):
    torch.set_float32_matmul_precision(name)
    try:
        yield
        assert torch.get_float32_matmul_precision() == name
    finally:
        torch.set_float32_matmul_precision("highest")


def key_in_the_release(spec):
    decisive = {"layer": spec.layer, "pooling": spec.pooling, "precision": spec.precision}
    return digest(decisive | {"revision": spec.encoder.revision})[:32]


@pytest.mark.parametrize(("family", "head"), [("bert", MASKED), ("gpt2", CAUSAL)])
def test_a_callers_autocast_changes_no_vector_and_no_score(family, head, tmp_path, monkeypatch):
    build(folder := tmp_path / "model", family, head)

    def results():
        spans = masked_span_scores([("a b c", 2, 3)], str(folder)).tolist() if head == MASKED else []
        return embed(SENTENCES, folder, pooling="mean").tolist(), score_sentences(SENTENCES, folder).tolist(), spans

    exact = results()
    monkeypatch.setenv("BLMLIB_CACHE", str(tmp_path / "other"))
    with torch.autocast("cpu", torch.bfloat16):
        assert results() == exact and torch.is_autocast_enabled("cpu")


@pytest.mark.parametrize("work", [embed, score_sentences])
def test_a_callers_tf32_is_off_in_every_pass_and_then_on_again(work, tmp_path):
    """A CPU has no TF32, so this looks at the settings that a GPU would obey."""
    build(tmp_path / "model", "bert", MASKED)
    seen = set()

    def note(*_):
        seen.add(torch.get_float32_matmul_precision())

    with matmul_precision("high"), torch.nn.modules.module.register_module_forward_pre_hook(note):
        work(SENTENCES, tmp_path / "model")
    assert seen == {"highest"} and torch.backends.cudnn.allow_tf32


@pytest.mark.skipif(not hasattr(torch.backends, "fp32_precision"), reason="these settings came with torch 2.9")
def test_tf32_by_the_newer_settings_is_set_aside_too(request):
    operations = (torch.backends.cuda.matmul, torch.backends.cudnn.conv)
    for each in operations:
        request.addfinalizer(partial(setattr, each, "fp32_precision", each.fp32_precision))
        each.fp32_precision = "tf32"
    with full_precision():
        assert [each.fp32_precision for each in operations] == ["ieee", "ieee"]
    assert [each.fp32_precision for each in operations] == ["tf32", "tf32"]


@pytest.mark.parametrize(("family", "head", "reused"), [("bert", MASKED, True), ("mamba", CAUSAL, False)])
def test_the_releases_vectors_are_used_only_where_they_were_right(family, head, reused, tmp_path):
    build(folder := tmp_path / "model", family, head)
    VectorCache(key_in_the_release(EmbeddingSpec.of(folder, 1, "mean"))).write(["a"], np.full((1, 16), 7, np.float32))
    assert (embed(["a"], folder, 1, "mean") == 7).all() == reused


@pytest.mark.parametrize(
    ("family", "precision", "kept"),
    [
        *((family, "float32", True) for family in ("bert", "xlm-roberta", "gpt2", "gpt_neox", "t5", "xlnet")),
        *((family, "float32", False) for family in ("mamba", "mamba2", "falcon_mamba", "rwkv", "big_bird")),
        ("llama", "bfloat16", False),
        ("t5", "float16", False),
    ],
)
def test_a_cache_changes_its_name_only_if_its_vectors_change(family, precision, kept):
    spec = EmbeddingSpec(Encoder("model", "revision", config={"model_type": family}), 1, "mean", precision)
    assert (spec.key == key_in_the_release(spec)) == kept


@pytest.mark.parametrize(
    ("family", "head", "settings", "marked"),
    [
        ("roberta", MASKED, {}, [False, False]),
        ("gpt2", CAUSAL, {"pad_token_id": None, "tokens": {"pad_token": None, "eos_token": "[SEP]"}}, [False, False]),
        ("bloom", CAUSAL, {}, [False, False]),
        ("bloom", CAUSAL, {"pad_token_id": 4}, [False, True]),
        ("xlnet", CAUSAL, {}, [False, True]),
        ("modernbert", MASKED, {"cls_token_id": 0, "sep_token_id": 2}, [False, True]),
        ("mamba", CAUSAL, {}, [True, False]),
    ],
)
def test_a_run_changes_its_name_only_if_its_result_may_change(family, head, settings, marked, tmp_path):
    build(tmp_path, family, head, **settings)
    model = find_encoder(tmp_path)
    assert [corrections.identity_of(model, classifies) != model.revision for classifies in (False, True)] == marked


def test_ten_times_the_calls_with_one_new_sentence_each_touch_ten_times_the_files(bert, tmp_path, monkeypatch):
    for name in ("load_model", "load_tokenizer"):  # the same for every call, and most of its time
        monkeypatch.setattr(encoders, name, cache(getattr(encoders, name)))
    touched = []
    for name in ("safe_open", "_outline"):  # a shard that is opened, and one that is searched
        real = getattr(vector_cache, name)
        monkeypatch.setattr(vector_cache, name, lambda *given, real=real: touched.append(1) or real(*given))
    sentences = [f"phrase {number}" for number in range(20 * vector_cache.MOST_SMALL_SHARDS)]
    counts, vectors = zip(*((len(touched), embed([sentence], bert)) for sentence in sentences), strict=True)
    assert 9 < len(touched) / counts[len(sentences) // 10] < 12
    assert len(list(tmp_path.rglob("*.safetensors"))) <= vector_cache.MOST_SMALL_SHARDS
    monkeypatch.setattr(encoders, "load_model", lambda *_: pytest.fail("merging lost a sentence"))
    assert torch.equal(embed(sentences, bert), torch.cat(vectors))


def test_merging_leaves_out_a_damaged_shard_and_keeps_the_rest():
    store, texts = VectorCache("key"), [str(number) for number in range(vector_cache.MOST_SMALL_SHARDS + 1)]
    for text in texts:
        store.write([text], np.array([[text]], np.float32))
    damaged = min(store.folder.iterdir())
    content = bytearray(damaged.read_bytes())
    content[-17] ^= 1  # the vector's last byte, before the key
    damaged.write_bytes(content)
    with pytest.warns(UserWarning, match="damaged"):
        store.merge_small_shards()
    found = VectorCache("key").read(texts)
    assert len(found) == len(texts) - 1 and all(vector == int(text) for text, vector in found.items())
    assert len(list(store.folder.iterdir())) == 1


def test_token_vectors_are_in_memory_once(tmp_path, monkeypatch):
    build(tmp_path / "model", "bert", MASKED, hidden_size=256)
    monkeypatch.setattr(vector_cache, "SHARD_BYTES", 2**18)
    monkeypatch.setattr(vector_cache, "SMALL_SHARD_BYTES", 2**16)
    spec = EmbeddingSpec.of(tmp_path / "model", 0)
    sentences = [f"{number}{' a' * 30}" for number in range(600)]
    embed_tokens(["a"], spec)  # so that no import is measured
    for _ in ("fresh", "cached"):
        tracemalloc.start()
        try:
            size, peak = embed_tokens(sentences, spec).vectors.nbytes, tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
        assert size < peak < 1.3 * size


def test_a_read_only_cache_is_read_and_its_damaged_shard_gets_a_message(bert, tmp_path, monkeypatch):
    def read_only(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    right = embed(SENTENCES, bert)
    [shard] = tmp_path.rglob("*.safetensors")
    monkeypatch.setattr(Path, "unlink", read_only)
    monkeypatch.setattr(Path, "write_bytes", read_only)
    assert torch.equal(embed(SENTENCES, bert), right)
    with shard.open("r+b") as stream:
        stream.truncate(100)
    with pytest.warns(UserWarning, match="damaged"), pytest.raises(StorageError, match="Read-only file system"):
        embed(SENTENCES, bert)


def test_a_file_system_without_locks_still_embeds(bert, tmp_path, monkeypatch):
    def no_locks(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    right = embed(SENTENCES, bert)
    monkeypatch.setenv("BLMLIB_CACHE", str(tmp_path / "other"))
    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", no_locks)
    with pytest.warns(UserWarning, match="cannot be locked"):
        assert torch.equal(embed(SENTENCES, bert), right)
