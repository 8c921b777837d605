"""Names for a reader, in place of the codes that parameters and records use."""

import re

from blmlib.models import untrained

_WORDS = {
    "ffnn": "plain network",
    "no-context": "no context",
    "matcher-no-context": "matcher, no context",
    "rule-reader": "rule reader",
    "two-level": "two-level VAE",
    "sentence-vae": "sentence VAE",
    "chance": "guessing",
    "roberta-large-mnli": "RoBERTa-large",
    "bart-large-mnli": "BART-large",
    "distilbert-base-uncased": "DistilBERT",
    "all-MiniLM-L6-v2": "MiniLM",
    "xlm-roberta-base": "XLM-R",
    "bert-base-multilingual-cased": "multilingual BERT",
    "ModernBERT-base": "ModernBERT",
    "roberta-base": "RoBERTa",
    "distilroberta-base": "DistilRoBERTa",
    "gpt2": "GPT-2",
    "t5-small": "T5-small",
    "flan-t5-base": "Flan-T5-base",
    "cola": "CoLA",
    "sst-2": "SST-2",
    **{task: task.upper() for task in ("paws", "mnli", "qnli", "qqp", "rte", "mrpc")},
    "natural": "natural text",
    **{f"shuffle-{size}": f"shuffled runs of {size} words" for size in (4, 3, 2)},
    "shuffle-1": "shuffled words",
    "frequency": "random words",
    "uniform": "random words, all as likely",
    "no-positions": "no positions",
    "infersent": "InferSent",
    "bilstm": "BiLSTM",
    "convnet": "ConvNet",
    "mnli/dev_matched.jsonl": "MNLI",
    "snli/dev.jsonl": "SNLI",
    "mnli/dev_mismatched_hard": "MNLI, hard pairs",
    "snli/snli_1.0_test_hard.jsonl": "SNLI, hard pairs",
    **{f"anli/R{number}/dev.jsonl": f"ANLI round {number}" for number in (1, 2, 3)},
    "ocnli/dev.json": "OCNLI (Chinese)",
    "examples/nli": "the example pairs",
}
LANGUAGES = {"en": "English", "it": "Italian", "es": "Spanish"}
_SETS = {
    "agrf": "the authors' agreement",
    "agreement": "French agreement",
    "agreement/context-proof": "context-proof agreement",
    "agreement-hard": "hard agreement",
    "spray-load/context-proof": "context-proof spray/load",
    **{f"agreement-{code}": f"{language} agreement" for code, language in LANGUAGES.items()},
    **{f"agreement-{code}/context-proof": f"context-proof {name} agreement" for code, name in LANGUAGES.items()},
    "causative-drop/context-proof": "causative and object drop",
    "spray-load-hard": "hard spray/load",
    **{f"spray-load/{group}": f"spray/load {group}" for group in ("ALT-ATL", "ATL-ALT")},
    **{f"sle/{group}": f"the authors' spray/load {group}" for group in ("ALT-ATL", "ATL-ALT")},
}
_SPLITS = {", lexical split": ", new words", ", rules split": ", new words and rules", " → test": " → III"}
_FACTORS = {
    "subject_number": "subject's number",
    "verb_number": "verb's number",
    "attractor1_number": "first attractor's number",
    "attractor2_number": "second attractor's number",
}
_LEVELS = {"sg": "singular", "pl": "plural", "none": "absent"}
_LATENTS = {r"\d+x\d+\+\d+": "joint latent", r"\d+x\d+": "discrete latent", r"\d+": "continuous latent"}


def in_words(name: object) -> str:
    """A system, model or data set as a label names it. What follows a comma stays, and so does an unknown name.

    >>> [in_words(name) for name in ("1x2+5", "7, lr=0.1", "roberta-large-mnli", "mine.csv")]
    ['joint latent', 'continuous latent, lr=0.1', 'RoBERTa-large', 'mine.csv']
    """
    code, comma, rest = str(name).partition(",")
    latent = next((words for pattern, words in _LATENTS.items() if re.fullmatch(pattern, code)), code)
    return _WORDS.get(code, latent) + comma + rest


def task_in_words(task: str) -> str:
    """A task on matrices as a title names it. The names of a user's files stay.

    >>> task_in_words("agreement/I → agreement/III"), task_in_words("agrf/I, lexical split")
    ('French agreement, type I → III', "the authors' agreement, type I, new words")
    """
    task = re.sub(r"^(\S+)/(I+)(:\d+)? → \1/(I+|test)(:\d+)?(?=,|$)", r"\1/\2 → \4", task)
    for name, words in _SETS.items():
        task = re.sub(rf"(?:^|(?<=→ )){name}/(I+)(:\d+)?(?=[ ,]|$)", rf"{words}, type \1", task)
    for code, words in _SPLITS.items():
        task = task.replace(code, words)
    return ", ".join(map(_model_in_words, task.split(", ")))


def factor_in_words(factor: str) -> str:
    """A factor of a set as a sentence names it, without an article."""
    return _FACTORS.get(factor, factor.replace("_", " "))


def level_in_words(level: str) -> str:
    """One value of a factor."""
    return _LEVELS.get(level, level)


def _model_in_words(name: str) -> str:
    trained = name.removeprefix(untrained.PREFIX)
    return _WORDS.get(name, name) if trained == name else f"untrained {_WORDS.get(trained, trained)}"
