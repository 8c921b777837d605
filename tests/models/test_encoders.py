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
from models.families import save_modules
from safetensors.torch import load_file
from support import serving, tiny_model

from blmlib.models import encoders
from blmlib.models.encoders import Encoder, find_encoder

OLD, NEW = "a" * 40, "b" * 40
CLIENT = """
import json, sys, warnings
from huggingface_hub import constants
from transformers import modeling_utils
from blmlib.models import embedding, encoders, hub

conversions = []
modeling_utils.auto_conversion = lambda *arguments, **options: conversions.append(arguments)
for line in sys.stdin:
    name, offline, weights = json.loads(line)
    constants.HF_HUB_OFFLINE = offline
    encoders._hub_config.cache_clear()
    hub.optional_file.cache_clear()
    try:
        found = encoders.find_encoder(name)
        if weights == "embed":
            with warnings.catch_warnings(action="error", category=UserWarning):
                embedding.embed(["le chat"], name)
        elif weights:
            encoders.download(found)
        named = found.describe().get("revision_name", "")
        print("converted" if conversions else found.revision, named, flush=True)
    except (ValueError, UserWarning) as error:
        print(type(error).__name__, error, flush=True)
"""


@pytest.fixture(scope="module")
def hub(bert, tmp_path_factory):
    """`state` maps a repository to its commit, or to the status and code of its answer. It has the `requests` too."""
    home, state = tmp_path_factory.mktemp("hub"), {}
    pickled = Path(shutil.copytree(bert, home / "pickled", ignore=shutil.ignore_patterns("*.safetensors")))
    torch.save(load_file(f"{bert}/model.safetensors"), pickled / "pytorch_model.bin")
    folders = {"a/pickled": pickled, **{f"a/{name}": shutil.copytree(bert, home / name) for name in ("lora", "sbert")}}
    (home / "lora/adapter_config.json").write_text('{"peft_type": "LORA"}')
    save_modules(home / "sbert", {"pooling_mode_mean_tokens": True})

    def answer(path):
        repository, found, rest = path.strip("/").partition("/resolve/")
        if not found:
            return 200, {}, b"[]" if "/tree/" in path else json.dumps({"id": "a/b", "siblings": []}).encode()
        if isinstance(commit := state.get(repository, (404, "RepoNotFound")), tuple):
            return commit[0], {"X-Error-Code": commit[1]}, b""
        revision, name = rest.split("/", 1)
        if revision not in ("main", "step1000", commit):
            return 404, {} if "mirrored" in repository else {"X-Error-Code": "RevisionNotFound"}, b""
        file = folders.get(repository, Path(bert)) / name
        if not file.is_file() or "adapter" in repository:
            return 404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit}, b""
        return 200, {"X-Repo-Commit": commit, "ETag": hashlib.sha1(file.read_bytes()).hexdigest()}, file.read_bytes()

    with serving(answer) as (address, state["requests"]):
        environment = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "DISABLE_"))}
        environment |= {"HF_ENDPOINT": address, "HF_HOME": str(home), "HF_HUB_DISABLE_TELEMETRY": "1"}
        environment |= {"BLMLIB_CACHE": str(home / "blmlib")}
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


def test_a_missing_revision_is_not_called_a_missing_model_and_one_that_exists_keeps_its_name(hub):
    state, ask = hub
    state["a/mirrored"] = OLD  # a mirror's 404 does not say what is missing
    assert "has the model, but serves no such revision as 'step9'" in ask("a/mirrored@step9")
    assert "does not serve a model of that name" in ask("a/missing@step9")
    assert ask("a/mirrored@step1000", weights=False) == f"{OLD} step1000"


def test_an_adapter_and_a_pooling_of_its_own_are_noticed_on_the_hub_and_afterwards_offline(hub):
    state, ask = hub
    state |= {"a/lora": OLD, "a/sbert": OLD}
    assert ask("a/sbert") == OLD
    for offline in (False, True):
        assert "has an adapter" in ask("a/lora", offline)
    assert "Its own pooling is mean" in ask("a/sbert", offline=True, weights="embed")


def test_a_cached_model_is_not_asked_again_for_the_files_that_it_lacks(hub):
    state, ask = hub
    state["a/twice"] = OLD
    assert ask("a/twice") == OLD and any("modules.json" in path for path in state["requests"])
    state["requests"].clear()
    assert ask("a/twice") == OLD and not [path for path in state["requests"] if "/resolve/" in path]


def test_a_cached_model_stays_put_when_main_moves_and_works_offline(hub):
    state, ask = hub
    state["a/moving"] = OLD
    assert ask("a/moving") == OLD
    state["a/moving"] = NEW
    assert ask("a/moving") == ask("a/moving", offline=True) == OLD
    assert ask("a/moving@main") == f"{NEW} main" and ask(f"a/moving@{OLD}") == OLD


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
