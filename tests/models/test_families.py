"""In every family, blmlib equals a plain pass over one sentence, or refuses the model before any long work."""

from types import SimpleNamespace

import pytest
import torch
import transformers
from models.families import (
    CAUSAL,
    CLASSIFIER,
    LAYERS,
    MASKED,
    SEQ2SEQ,
    VOCABULARY,
    build,
    plain_layers,
    plain_logits,
    plain_score,
)

from blmlib import InputError, score_sentences
from blmlib.data.storage import cache_folder
from blmlib.models import logits
from blmlib.models.embedding import EmbeddingSpec, embed_tokens, embed_views
from blmlib.models.encoders import find_encoder
from blmlib.models.finetune import Transformer

pytestmark = pytest.mark.filterwarnings("ignore:At layer", "error:.*have no place in")

# The first two differ in their first word only.
SENTENCES = ["a b c d", "z b c d", "q r", "g h i j k l m"]
EXAMPLES = [[(sentence,) for sentence in SENTENCES], [("a b c", "d"), ("q", "r"), ("g h", "i j k l m")]]
POOLINGS = {"cls": lambda states: states[0], "mean": lambda states: states.mean(0), "last": lambda states: states[-1]}


def each_with(head, families):
    return {family: (head, {}) for family in families.split()}


# A family's language model, and what it needs beyond the common sizes.
FAMILIES = {
    **each_with(MASKED, "bert roberta xlm-roberta distilbert albert electra deberta-v2 mpnet roformer xlm fnet"),
    "nomic_bert": (MASKED, {}),
    "modernbert": (MASKED, {"cls_token_id": 0, "sep_token_id": 2}),
    "convbert": (MASKED, {"conv_kernel_size": 3}),
    "mobilebert": (MASKED, {"embedding_size": 8, "intra_bottleneck_size": 8, "true_hidden_size": 8}),
    "longformer": (MASKED, {"attention_window": 16}),
    "big_bird": (MASKED, {"block_size": 1, "num_random_blocks": 1}),
    "funnel": (MASKED, {"block_sizes": [1, 1], "block_repeats": None}),
    "xlnet": (CAUSAL, {}),
    **each_with(CAUSAL, "gpt2 gpt_neox opt bloom llama qwen2 mistral mixtral gemma2 phi falcon olmo2"),
    **each_with(CAUSAL, "qwen3 gemma3_text phi3"),
    "gpt_neo": (CAUSAL, {"attention_types": [[["global"], LAYERS]]}),
    "gptj": (CAUSAL, {"rotary_dim": 4}),
    **each_with(SEQ2SEQ, "bart mbart marian pegasus"),
    "t5": (SEQ2SEQ, {"decoder_start_token_id": 0}),
    **each_with(CAUSAL, "mamba falcon_mamba"),
    "mamba2": (CAUSAL, {"num_heads": 4, "n_groups": 1, "state_size": 4, "chunk_size": 4}),
    "rwkv": (CAUSAL, {"attention_hidden_size": 16}),
}
# The cause that each refusal must give. Everything else must work.
NO_VECTORS = {"funnel": "merges tokens between layers"}
NO_SCORES = dict.fromkeys(["bart", "mbart", "marian", "t5", "pegasus"], "neither a masked nor a causal")
NO_SCORES["xlnet"] = "no such model of type xlnet"
NO_CLASSES = dict.fromkeys(["marian", "pegasus", "mamba", "mamba2", "falcon_mamba", "rwkv"], "no such model of type")


@pytest.fixture(scope="module", params=FAMILIES)
def family(request, tmp_path_factory):
    (head, settings), folder = FAMILIES[request.param], tmp_path_factory.mktemp(request.param)
    model = build(folder, request.param, head, **settings)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    return SimpleNamespace(name=request.param, folder=folder, causal=head == CAUSAL, tokenizer=tokenizer, model=model)


def refused(cause, work):
    with pytest.raises(InputError, match=cause):
        work()
    assert not list(cache_folder().rglob("*.safetensors"))


def assert_close(found, expected):
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)


def test_layers_and_poolings(family):
    if family.name in NO_VECTORS:
        return refused(NO_VECTORS[family.name], lambda: EmbeddingSpec.of(family.folder))
    plain = [plain_layers(family.model, family.tokenizer(sentence)["input_ids"]) for sentence in SENTENCES]
    specs = [EmbeddingSpec.of(family.folder, layer, pooling) for layer in range(LAYERS + 1) for pooling in POOLINGS]
    assert EmbeddingSpec.of(family.folder, -1).layer == LAYERS == len(plain[0]) - 1
    vectors = embed_views(SENTENCES, specs)
    for spec, found in vectors.items():
        assert_close(found, torch.stack([POOLINGS[spec.pooling](layers[spec.layer]) for layers in plain]))
    tokens = embed_tokens(SENTENCES, EmbeddingSpec.of(family.folder, 1))
    assert_close(tokens.vectors, torch.cat([layers[1] for layers in plain]))
    # Whatever transformers calls its states, the last token has seen the first word at layer 1 and not at layer 0.
    last = [vectors[EmbeddingSpec.of(family.folder, layer, "last")] for layer in (0, 1)]
    assert [torch.allclose(rows[0], rows[1], atol=1e-6, rtol=0) for rows in last] == [True, False]


def test_scores(family, monkeypatch, tmp_path):
    if family.name in NO_SCORES:
        return refused(NO_SCORES[family.name], lambda: score_sentences(SENTENCES, family.folder))
    opening = [family.tokenizer.bos_token_id] if family.causal else []
    ids = [opening + family.tokenizer(sentence)["input_ids"] for sentence in SENTENCES]
    plain = [plain_score(family.model, each, family.causal) for each in ids]
    assert score_sentences(SENTENCES, family.folder) == pytest.approx(plain, abs=1e-3)
    monkeypatch.setenv("BLMLIB_CACHE", str(tmp_path / "other"))
    monkeypatch.setitem(logits.LOGITS_AT_ONCE, "cpu", 3 * len(VOCABULARY))  # as if the vocabulary were very large
    assert score_sentences(SENTENCES, family.folder) == pytest.approx(plain, abs=1e-3)


@torch.no_grad()
def test_classes(family, tmp_path):
    encoder = find_encoder(family.folder)
    if family.name in NO_CLASSES:
        return refused(NO_CLASSES[family.name], lambda: Transformer.with_new_head(encoder, "xyz"))
    classifier = Transformer.with_new_head(encoder, "xyz").eval()
    classifier.save(tmp_path / "saved")
    plain = getattr(transformers, CLASSIFIER).from_pretrained(tmp_path / "saved").eval()
    pretrained, kept = family.model.base_model.state_dict(), plain.base_model.state_dict()
    assert all(torch.equal(kept[name], pretrained[name]) for name in kept.keys() & pretrained.keys())
    for examples in EXAMPLES:
        assert_close(classifier(examples), plain_logits(plain, family.tokenizer, examples))
