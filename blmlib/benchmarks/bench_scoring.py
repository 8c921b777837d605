"""Sentence scoring beside minicons: do the scores agree, and which is the quicker?"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from blmlib.acceptability.minimal_pairs import EXAMPLES, read_minimal_pairs
from blmlib.benchmarks.timing import empty_cache, heading, in_turn, ratio_line
from blmlib.errors import InputError
from blmlib.models import encoders
from blmlib.models.scoring import score_sentences
from blmlib.progress import announce

MASKED, CAUSAL = "FacebookAI/roberta-base", "openai-community/gpt2"
DATA, PAIRS, ROUNDS = "blimp", 32, 3  # the full benchmark has that data
RIVAL_BATCHES = (1, 4, 8, 32)


def run_scoring_benchmark(data: str | None = None, models: Sequence[str] = (MASKED, CAUSAL)) -> dict[str, Any]:
    """Time blmlib and minicons on up to `PAIRS` minimal pairs. Loading is timed too, and nothing is cached."""
    try:
        from minicons import scorer
    except ImportError:
        raise InputError("This benchmark needs its rival: pip install minicons") from None
    name, pairs = read_minimal_pairs(data or EXAMPLES)
    sample = pairs.sample(min(PAIRS, len(pairs)), random_state=0)
    sentences = list(dict.fromkeys(sample[["good", "bad"]].to_numpy().flatten()))
    found = {encoders.find_encoder(model).name: _compare_with_minicons(sentences, model, scorer) for model in models}
    return heading() | {"data": name, "sentences": len(sentences), "scoring": found}


def describe_scoring(record: Mapping[str, Any]) -> str:
    """The ratios of a record, a line each."""
    lines = [f"{record['machine']['processor']}; {record['sentences']} sentences of {record['data']}"]
    for model, found in record["scoring"].items():
        lines.append(f"{model}: the scores differ by at most {found['largest_difference']:.1e} nats")
        for rival in list(found["timings"])[1:]:
            lines.append(ratio_line(f"  against {rival}", found["timings"], rival, "blmlib"))
    return "\n".join(lines)


def _compare_with_minicons(sentences: list[str], model: str, scorer: Any) -> dict[str, Any]:
    causal, scores = encoders.find_encoder(model).is_causal, dict[str, Any]()

    def score_with_blmlib() -> None:
        with empty_cache():
            scores["blmlib"] = score_sentences(sentences, model, device="cpu")

    def score_with_minicons(size: int) -> None:
        with encoders.quiet():
            rival = (scorer.IncrementalLMScorer if causal else scorer.MaskedLMScorer)(model, "cpu")
        rival.tokenizer.batch_encode_plus = rival.tokenizer.__call__  # minicons calls what transformers 5 removed
        options = {"bos_token": True} if causal else {}
        score = partial(rival.sequence_score, reduction=lambda each: each.sum().item(), **options)
        scores["minicons"] = [
            value for at in range(0, len(sentences), size) for value in score(sentences[at : at + size])
        ]

    announce(f"Timing {model}")
    encoders.download(encoders.find_encoder(model))
    contenders: dict[str, Callable[[], None]] = {
        "blmlib": score_with_blmlib,
        **{f"minicons in batches of {size}": partial(score_with_minicons, size) for size in RIVAL_BATCHES},
    }
    timings = in_turn(contenders, ROUNDS)
    return {"timings": timings, "largest_difference": float(np.abs(scores["blmlib"] - scores["minicons"]).max())}
