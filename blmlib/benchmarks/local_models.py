"""Models of a real size with random weights, and sentences for them, so that a benchmark needs no download."""

import random
from pathlib import Path
from typing import Any

from blmlib.models import encoders
from blmlib.models.training import seeded

WORDS = [f"w{number}" for number in range(1000)]
_SPECIAL = {
    "cls_token": "[CLS]",
    "pad_token": "[PAD]",
    "sep_token": "[SEP]",
    "unk_token": "[UNK]",
    "mask_token": "[MASK]",
}


def random_sentences(count: int, shortest: int = 8, longest: int = 16) -> list[str]:
    """The same ones every time. Each word is one token."""
    chance = random.Random(0)
    return [" ".join(chance.choices(WORDS, k=chance.randint(shortest, longest))) for _ in range(count)]


def masked_model(folder: Path, width: int = 768, layers: int = 12, vocabulary: int = 30_522) -> Path:
    """By default, the shape of BERT-base."""
    return _saved(folder, "bert", "AutoModelForMaskedLM", _sizes(width, layers, vocabulary))


def causal_model(folder: Path, width: int = 896, layers: int = 4, vocabulary: int = 151_936) -> Path:
    """By default, the width and the vocabulary of Qwen2.5-0.5B, with fewer layers."""
    settings = {"num_key_value_heads": 2, "tie_word_embeddings": True, "max_position_embeddings": 4096}
    return _saved(folder, "llama", "AutoModelForCausalLM", _sizes(width, layers, vocabulary) | settings)


def _sizes(width: int, layers: int, vocabulary: int) -> dict[str, Any]:
    sizes = {"hidden_size": width, "intermediate_size": 4 * width, "num_attention_heads": max(2, width // 64)}
    return sizes | {"num_hidden_layers": layers, "vocab_size": vocabulary, "bos_token_id": 0, "pad_token_id": 1}


def _saved(folder: Path, family: str, head: str, settings: dict[str, Any]) -> Path:
    import transformers
    from tokenizers import Tokenizer, models, pre_tokenizers, processors

    core = Tokenizer(models.WordLevel({word: n for n, word in enumerate([*_SPECIAL.values(), *WORDS])}, "[UNK]"))
    core.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    core.post_processor = processors.TemplateProcessing("[CLS] $A [SEP]", None, [("[CLS]", 0), ("[SEP]", 2)])
    with seeded("benchmark"), encoders.quiet():
        config = transformers.AutoConfig.for_model(family, **settings)
        getattr(transformers, head).from_config(config).save_pretrained(folder)
        transformers.PreTrainedTokenizerFast(tokenizer_object=core, **_SPECIAL).save_pretrained(folder)
    return folder
