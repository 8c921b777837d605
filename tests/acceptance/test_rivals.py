"""blmlib's scores beside those of minicons and lm-evaluation-harness, which are installed apart from it."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from support import COMMAND

import blmlib

pytestmark = pytest.mark.xdist_group("rivals")

# Not Flan-T5, whose output weights the harness replaces by its input embeddings under transformers 5.
CAUSAL, MASKED, SEQ2SEQ = "openai-community/gpt2", "FacebookAI/roberta-base", "google-t5/t5-small"
SENTENCES = ["The souvenirs on the shelf are dusty.", "Who did the zookeeper's aunt see?"]
MINICONS = """
import json, sys
from minicons import scorer
causal, masked, sentences = json.loads(sys.argv[1])
causal, masked = scorer.IncrementalLMScorer(causal, "cpu"), scorer.MaskedLMScorer(masked, "cpu")
masked.tokenizer.batch_encode_plus = masked.tokenizer.__call__
total = {"reduction": lambda each: each.sum().item()}
tokens = [causal.token_score(text, bos_token=True, surprisal=True, bow_correction=True)[0][1:] for text in sentences]
print(json.dumps({
    "tokens": [[nats for _, nats in own] for own in tokens],
    "within word": masked.sequence_score(sentences, PLL_metric="within_word_l2r", **total),
    "continuations": causal.conditional_score(["The keys"] * 2, ["are here.", "is here."], **total),
}))
"""


@pytest.fixture(scope="module")
def with_rivals(tmp_path_factory):
    """Runs Python with the rivals, and with what they need and this environment lacks."""
    folder, pip = tmp_path_factory.mktemp("rivals"), [sys.executable, "-m", "pip", "install", "--quiet"]
    plan = subprocess.run([*pip, "--dry-run", "--report", "-", "lm-eval"], capture_output=True, check=True).stdout
    versions = {each["metadata"]["name"]: each["metadata"]["version"] for each in json.loads(plan)["install"]}
    needed = [f"{name}=={version}" for name, version in versions.items() if name != "chardet"]  # ours is newer
    subprocess.run(
        [*pip, "--no-deps", "--no-compile", "--target", folder, *needed, "minicons", "wonderwords"], check=True
    )

    def run(*arguments, cwd=None):
        environment = os.environ | {"PYTHONPATH": str(folder), "HF_DATASETS_CACHE": str(folder / "datasets")}
        done = subprocess.run([*map(str, arguments)], env=environment, cwd=cwd, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-3000:]
        return done.stdout

    return run


def test_minicons_gives_the_same_scores(with_rivals):
    theirs = json.loads(
        with_rivals(sys.executable, "-c", MINICONS, json.dumps([CAUSAL, MASKED, SENTENCES])).splitlines()[-1]
    )
    for number, words in blmlib.surprisal(SENTENCES, CAUSAL).groupby("sentence"):
        by_word = np.add.reduceat(theirs["tokens"][number], (words["tokens"].cumsum() - words["tokens"]).to_numpy())
        np.testing.assert_allclose(words["surprisal"], by_word, atol=1e-3)
    np.testing.assert_allclose(
        blmlib.score_sentences(SENTENCES, MASKED, within_word=True), theirs["within word"], atol=1e-3
    )
    ours = blmlib.score_continuations("The keys", [" are here.", " is here."], CAUSAL)
    np.testing.assert_allclose(ours, theirs["continuations"], atol=1e-3)


@pytest.mark.parametrize(("model", "data"), [(CAUSAL, "spray-load/ALT-ATL/I:6"), (SEQ2SEQ, "examples/nli")])
def test_an_exported_task_runs_in_the_harness_and_its_log_gives_the_same_accuracy(model, data, with_rivals, tmp_path):
    with_rivals(*COMMAND, "export", data, "task", "--to", "lm-eval", "--permutations", "1", cwd=tmp_path)
    options = ["--include_path", "task", "--tasks", "blmlib_task", "--log_samples", "--output_path", "logs"]
    options += ["--device", "cpu"]
    with_rivals(
        sys.executable, "-m", "lm_eval", "--model_args", f"pretrained={model},dtype=float32", *options, cwd=tmp_path
    )
    [totals], [log] = (list(tmp_path.glob(f"logs/*/{kind}_*")) for kind in ("results", "samples"))
    accuracy = json.loads(totals.read_text())["results"]["blmlib_task"]["acc,none"]
    assert f"Accuracy: {accuracy:.4f}" in with_rivals(*COMMAND, "score", "task", "logs", cwd=tmp_path)
    samples = [json.loads(line) for line in log.read_text().splitlines()]
    choices = [[f" {choice}" for choice in each["doc"]["choices"]] for each in samples]
    ours = blmlib.score_continuations([each["doc"]["question"] for each in samples], choices, model)
    np.testing.assert_allclose(
        ours, [[float(score) for score, _ in each["filtered_resps"]] for each in samples], atol=1e-3
    )


def test_the_benchmark_against_the_harness(with_rivals, writer, tmp_path):
    with_rivals(*COMMAND, "bench", "--prompting", "--encoder", writer, "--record", tmp_path / "record.json")
    [found] = json.loads((tmp_path / "record.json").read_text())["prompting"].values()
    assert found["largest_difference"] < 1e-3 and len(found["timings"]) == 3
