"""The models for which blmlib 0.1.0 computed something else. Their caches and runs have other names than they had.

Nothing here decides what is computed, apart from `PADDING_LEAKS`. Every other model keeps its names.
"""

from typing import Any

from blmlib.models import encoders
from blmlib.models.encoders import Encoder
from blmlib.models.pooling import BERT_LIKE

MARK = "corrected 1"
NOTE = {"correction": 1}  # in a record, so that its runs are never joined with those from before
# Their logits change when an example is padded, through a convolution, a pooling or a summary of the last place.
PADDING_LEAKS = (
    *("xlnet", "convbert", "mobilebert", "fnet", "funnel"),
    *("canine", "nystromformer", "yoso", "mra", "reformer"),
)
_BLOCK_SPARSE = ("big_bird", "bigbird_pegasus", "pegasus_x")  # the model's own padding was pooled too
_LAYERS_MISNUMBERED = ("mamba", "mamba2", "falcon_mamba", "rwkv", "xlstm", "canine")
_PRETRAINED_HEAD = ("modernbert", "modernvbert")


def changes_vectors(encoder: Encoder) -> bool:
    """Whether 0.1.0 may have cached other float32 vectors for this model."""
    return encoder.family in (*_LAYERS_MISNUMBERED, *_BLOCK_SPARSE)


def changes_scores(encoder: Encoder) -> bool:
    """Whether 0.1.0 may have scored with this model as a causal one, though it sees the word that it predicts."""
    named_causal = any("CausalLM" in name for name in encoder.config.get("architectures") or [])
    is_encoder = encoder.family in BERT_LIKE and not encoder.config.get("is_decoder")
    return encoder.family == "cpmant" or (named_causal and is_encoder)


def changes_logits(encoder: Encoder) -> bool:
    """Whether 0.1.0 may have classified or fine-tuned otherwise with this model."""
    if encoder.family in (*PADDING_LEAKS, *_BLOCK_SPARSE, *_PRETRAINED_HEAD):
        return True
    if not encoder.is_causal:
        return False
    # A decoder classifies the last token that is not its config's padding.
    tokenizer, own = encoders.load_tokenizer(encoder), encoder.text_config.get("pad_token_id")
    if tokenizer.pad_token_id is not None:
        return own not in (None, tokenizer.pad_token_id)
    ending = tokenizer("a")["input_ids"][-1:]
    return own != tokenizer.eos_token_id and ending in ([own], [tokenizer.eos_token_id])


def identity_of(encoder: Encoder, classifies: bool = False) -> str:
    """What stands for the model in a run's identity: its revision, with a mark if a correction changes the run."""
    return f"{encoder.revision} {MARK}" if _changes_run(encoder, classifies) else encoder.revision


def described(encoder: Encoder, classifies: bool = False) -> dict[str, Any]:
    """The model as a run's record names it, with a note if a correction changes the run."""
    return encoder.describe() | (NOTE if _changes_run(encoder, classifies) else {})


def _changes_run(encoder: Encoder, classifies: bool) -> bool:
    return changes_logits(encoder) if classifies else changes_vectors(encoder) or changes_scores(encoder)
