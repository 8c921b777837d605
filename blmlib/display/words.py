"""Names for a reader, in place of the codes that parameters and records use."""

import re

_WORDS = {
    "ffnn": "plain network",
    "no-context": "no context",
    "matcher-no-context": "matcher, no context",
    "chance": "guessing",
    "roberta-large-mnli": "RoBERTa-large",
    "bart-large-mnli": "BART-large",
    "distilbert-base-uncased": "DistilBERT",
    "all-MiniLM-L6-v2": "MiniLM",
    "xlm-roberta-base": "XLM-R",
    "infersent": "InferSent",
    "bilstm": "BiLSTM",
    "convnet": "ConvNet",
    "mnli/dev_matched.jsonl": "MNLI",
    "snli/dev.jsonl": "SNLI",
    "anli/R1/dev.jsonl": "ANLI",
    "ocnli/dev.json": "OCNLI (Chinese)",
    "examples/nli": "the example pairs",
}
_LATENTS = {r"\d+x\d+\+\d+": "joint latent", r"\d+x\d+": "discrete latent", r"\d+": "continuous latent"}


def in_words(name: object) -> str:
    """A system, model or data set as a label names it. What follows a comma stays, and so does an unknown name.

    >>> [in_words(name) for name in ("1x2+5", "7, lr=0.1", "roberta-large-mnli", "mine.csv")]
    ['joint latent', 'continuous latent, lr=0.1', 'RoBERTa-large', 'mine.csv']
    """
    code, comma, rest = str(name).partition(",")
    latent = next((words for pattern, words in _LATENTS.items() if re.fullmatch(pattern, code)), code)
    return _WORDS.get(code, latent) + comma + rest
