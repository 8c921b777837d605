"""What blmlib assumes of transformers and of the Hub, held against the real libraries and a Hub on loopback."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from support import serving, tiny_model

from blmlib.models import encoders
from blmlib.models.encoders import Encoder, find_encoder

OLD, NEW = "a" * 40, "b" * 40
CLIENT = """
import json, sys
from huggingface_hub import constants
from transformers import modeling_utils
from blmlib.models import encoders

conversions = []
modeling_utils.auto_conversion = lambda *arguments, **options: conversions.append(arguments)
for line in sys.stdin:
    name, offline, weights = json.loads(line)
    constants.HF_HUB_OFFLINE = offline
    encoders._hub_config.cache_clear()
    try:
        found = encoders.find_encoder(name)
        if weights:
            encoders.download(found)
        print("converted" if conversions else found.revision, flush=True)
    except ValueError as error:
        print(type(error).__name__, error, flush=True)
"""


@pytest.fixture(scope="module")
def hub(bert, tmp_path_factory):
    """`state` maps a repository to its commit, or to the status and code that it answers with."""
    home, state = tmp_path_factory.mktemp("hub"), {}
    pickled = Path(shutil.copytree(bert, home / "pickled", ignore=shutil.ignore_patterns("*.safetensors")))
    torch.save(load_file(f"{bert}/model.safetensors"), pickled / "pytorch_model.bin")

    def answer(path):
        repository, found, rest = path.strip("/").partition("/resolve/")
        if not found:
            return 200, {}, b"[]" if "/tree/" in path else json.dumps({"id": "a/b", "siblings": []}).encode()
        if isinstance(commit := state.get(repository, (404, "RepoNotFound")), tuple):
            return commit[0], {"X-Error-Code": commit[1]}, b""
        revision, name = rest.split("/", 1)
        if revision not in ("main", commit):
            return 404, {"X-Error-Code": "RevisionNotFound"}, b""
        file = (pickled if "pickled" in repository else Path(bert)) / name
        if not file.is_file() or "adapter" in repository:
            return 404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit}, b""
        return 200, {"X-Repo-Commit": commit, "ETag": hashlib.sha1(file.read_bytes()).hexdigest()}, file.read_bytes()

    with serving(answer) as (address, _):
        environment = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "DISABLE_"))}
        environment |= {"HF_ENDPOINT": address, "HF_HOME": str(home), "HF_HUB_DISABLE_TELEMETRY": "1"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, "-c", CLIENT], env=environment, **pipes) as client:

            def ask(name, offline=False, weights=True):
                print(json.dumps([name, offline, weights]), file=client.stdin, flush=True)
                return client.stdout.readline().strip()

            yield state, ask


def test_hub_failures_are_told_apart(hub):
    state, ask = hub
    state |= {"a/gated": (401, "GatedRepo"), "a/adapter": OLD, "a/plain": OLD}
    assert "does not serve a model of that name" in ask("a/missing") and "gated on" in ask("a/gated")
    assert "no config.json" in ask("a/adapter") and "no such revision" in ask("a/plain@v9")
    assert "cannot be reached" in ask("a/plain", offline=True)


def test_a_cached_model_stays_put_when_main_moves_and_works_offline(hub):
    state, ask = hub
    state["a/moving"] = OLD
    assert ask("a/moving") == OLD
    state["a/moving"] = NEW
    assert ask("a/moving") == ask("a/moving", offline=True) == OLD
    assert ask("a/moving@main") == NEW and ask(f"a/moving@{OLD}") == OLD


@pytest.mark.parametrize(
    ("later", "offline", "cause"),
    [(OLD, True, "cannot be reached"), ((403, "GatedRepo"), False, "gated on"), (NEW, False, "no such revision")],
)
def test_with_only_the_config_cached_the_true_cause_is_named(later, offline, cause, hub):
    """As after a dry run."""
    (state, ask), name = hub, f"a/{cause.replace(' ', '-')}"
    state[name] = OLD
    assert ask(name, weights=False) == OLD
    state[name] = later
    assert (message := ask(name, offline)).startswith("Unavailable") and cause in message


def test_a_hub_model_without_safetensors_loads_and_nobody_is_asked_to_convert_it(hub):
    state, ask = hub
    state["a/pickled"] = OLD
    assert ask("a/pickled") == OLD


@pytest.mark.parametrize(
    ("config", "causal"),
    [
        ({"model_type": "gpt2"}, True),
        ({"model_type": "openai-gpt", "architectures": ["OpenAIGPTLMHeadModel"]}, True),
        ({"model_type": "qwen3", "architectures": ["Qwen3Model"]}, True),
        ({"model_type": "llama", "architectures": ["LlamaForSequenceClassification"]}, True),
        ({"model_type": "bert", "architectures": ["BertLMHeadModel"], "is_decoder": True}, True),
        ({"model_type": "gemma3_text", "use_bidirectional_attention": True}, False),
        *(({"model_type": family}, False) for family in ("bert", "roberta", "bart", "t5", "xlnet", "deberta-v2")),
    ],
)
def test_a_decoder_is_known_under_any_head(config, causal):
    assert Encoder("model", "revision", config=config).is_causal == causal


@pytest.mark.parametrize("family", ["bert", "roberta", "data2vec-text", "roberta-prelayernorm", "ibert", "mpnet"])
def test_the_token_limit_is_the_most_that_the_model_takes(family, tmp_path):
    encoder = find_encoder(tiny_model(tmp_path, family))
    model, limit = encoders.load_model(encoder), encoders.token_limit(encoder, encoders.load_tokenizer(encoder))
    assert model(torch.full((1, limit), 7))[0].shape[1] == limit
    with pytest.raises((IndexError, RuntimeError)):
        model(torch.full((1, limit + 1), 7))
