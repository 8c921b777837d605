"""A matrix's candidates after its context, beside lm-evaluation-harness: do the scores agree, and which is quicker?"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from blmlib.benchmarks.timing import empty_cache, heading, in_turn, ratio_line
from blmlib.blm.questions import question_of
from blmlib.blm.sets.datasets import read_problems
from blmlib.display.prose import data_names
from blmlib.errors import InputError
from blmlib.experiments.prompt_files import read_wording
from blmlib.models import encoders, heads
from blmlib.models.continuations import score_continuations
from blmlib.progress import announce

MODEL, DATA = "HuggingFaceTB/SmolLM2-135M-Instruct", "agreement/I:200"
PROBLEMS, ROUNDS = 10, 3
RIVAL_BATCHES = (1, 8)


def run_prompting_benchmark(data: str | None = None, model: str | None = None) -> dict[str, Any]:
    """Time both on `PROBLEMS` matrices, as plain text in float32. Loading is timed too, and nothing is cached."""
    try:
        from lm_eval.api.instance import Instance
        from lm_eval.models.huggingface import HFLM
    except ImportError:
        raise InputError(
            "This benchmark needs its rival: pip install lm-eval && pip install --upgrade chardet"
        ) from None
    data, model, wording = data or DATA, model or MODEL, read_wording("matrices", "option")
    questions = [question_of(problem) for problem in read_problems(data)[:PROBLEMS]]
    asked = [(wording.as_one_text(each), f" {answer}") for each in questions for answer in wording.answers(each)]
    prefixes, continuations = zip(*asked, strict=True)
    encoder, scores = encoders.find_encoder(model), dict[str, Any]()

    def score_with_blmlib() -> None:
        with empty_cache():
            scores["blmlib"] = score_continuations(prefixes, continuations, model, device="cpu")

    def score_with_the_harness(size: int) -> None:
        with encoders.quiet():
            rival = HFLM(model, device="cpu", dtype="float32", batch_size=size)
        requests = [Instance("loglikelihood", {}, arguments, number) for number, arguments in enumerate(asked)]
        scores["harness"] = [likelihood for likelihood, _ in rival.loglikelihood(requests, disable_tqdm=True)]

    announce(f"Timing {model}")
    heads.require_head(encoder)
    contenders: dict[str, Callable[[], None]] = {
        "blmlib": score_with_blmlib,
        **{f"the harness in batches of {size}": partial(score_with_the_harness, size) for size in RIVAL_BATCHES},
    }
    timings = in_turn(contenders, ROUNDS)
    found = {"timings": timings, "largest_difference": float(np.abs(scores["blmlib"] - scores["harness"]).max())}
    sizes = {"problems": len(questions), "candidates": len(asked)}
    return heading() | {"data": data_names([data])[0], **sizes, "prompting": {encoder.name: found}}


def describe_prompting(record: Mapping[str, Any]) -> str:
    """The ratios of a record, a line each."""
    [(model, found)] = record["prompting"].items()
    lines = [f"{record['machine']['processor']}; {record['candidates']} candidates of {record['data']}"]
    lines.append(f"{model}: the scores differ by at most {found['largest_difference']:.1e} nats")
    rivals = list(found["timings"])[1:]
    return "\n".join(lines + [ratio_line(f"  against {rival}", found["timings"], rival, "blmlib") for rival in rivals])
