"""Name a pretrained model, pin down which weights that means, and load them."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from blmlib.data.storage import digest, file_checksum
from blmlib.data.textfiles import read_json
from blmlib.errors import InputError, Unavailable, shorten

DEFAULT_ENCODER = "FacebookAI/xlm-roberta-base"
ORIGIN = "blmlib_pretraining"  # the key of config.json that says how blmlib pre-trained a model

# The files of a local folder that decide its vectors: weights, config and tokenizer.
_HASHED_SUFFIXES = (".safetensors", ".json", ".txt", ".model", ".codes", ".spm")
_NUMBERED_FROM_PADDING = (
    *("roberta", "roberta-prelayernorm", "xlm-roberta", "xlm-roberta-xl", "camembert", "data2vec-text"),
    *("ibert", "longformer", "luke", "mpnet", "xmod"),
)
_WEIGHTS = ("model.safetensors", "pytorch_model.bin", "model.safetensors.index.json", "pytorch_model.bin.index.json")
_VOCABULARIES = ("tokenizer.json", "vocab.txt", "vocab.json", "sentencepiece.bpe.model", "spiece.model")


class SentenceTooLong(InputError):
    """A sentence has more tokens than the model has positions. It is never cut short."""

    def __init__(self, sentence: str, tokens: int, limit: int, model: str) -> None:
        super().__init__(f"the sentence {shorten(sentence)} has {tokens:,} tokens; {model} takes {limit:,}.")
        self.sentence = sentence


@dataclass(frozen=True)
class Encoder:
    """One exact model. `revision` is a Hub commit, or `local-` and a hash of a folder's content."""

    name: str
    revision: str
    folder: Path | None = field(default=None, compare=False)
    config: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)

    @property
    def layers(self) -> int:
        """How many transformer layers the model has."""
        return self._setting("encoder_layers", "num_hidden_layers", "n_layer", "n_layers", "num_layers")

    @property
    def width(self) -> int:
        """The length of a hidden state."""
        return self._setting("hidden_size", "n_embd", "dim", "d_model", "emb_dim")

    @property
    def is_causal(self) -> bool:
        """Whether a token sees only the tokens before it. This is true of a decoder, whatever head it has."""
        from transformers.models.auto import modeling_auto as auto

        config, family = self.config, self.config.get("model_type")
        if config.get("is_causal") is False or config.get("use_bidirectional_attention") or family == "xlnet":
            return False
        if any("CausalLM" in name for name in config.get("architectures") or []):
            return True
        if family in auto.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING_NAMES:
            return False
        if family in auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES or family == "bert-generation":
            return bool(config.get("is_decoder") or config.get("causal"))
        return family in auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES

    def describe(self) -> dict[str, Any]:
        """The name and revision for a run record, and how blmlib pre-trained the model if it did."""
        origin = {"pretraining": self.config[ORIGIN]} if ORIGIN in self.config else {}
        return {"model": self.name, "revision": self.revision, **origin}

    def _setting(self, *names: str) -> int:
        for name in names:
            if isinstance(value := self.config.get(name), int):
                return value
        raise InputError(f"Encoder {self.name}: config.json gives none of {', '.join(names)}. Is it a text model?")


def find_encoder(name: str | os.PathLike[str]) -> Encoder:
    """Resolve a folder, a Hub name, or `name@revision`, without loading weights.

    A model that the Hugging Face cache already holds is used as it is, with no request: a study does not
    change models halfway when the Hub's main branch moves. `name@main` asks the Hub, if it can be reached.
    """
    folder = Path(name).expanduser()
    if str(name) and folder.is_dir():
        return _local_encoder(folder.resolve())
    text = str(name)
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?(@[\w./-]+)?", text):
        raise Unavailable(f"Encoder {text!r}: no such folder, and not a Hugging Face model name.")
    repository, _, revision = text.partition("@")
    config = _hub_config(repository, revision or None)
    return Encoder(repository, config.parent.name, None, read_json(config))


def without_owner(name: str) -> str:
    """A model's name for a label: `roberta-base` for `FacebookAI/roberta-base`."""
    return name.rpartition("/")[2]


def load_tokenizer(encoder: Encoder) -> Any:
    """The model's own tokenizer."""
    from transformers import AutoTokenizer

    tokenizer = _load(AutoTokenizer, encoder, _VOCABULARIES)
    # Without its files, transformers makes a tokenizer of special tokens alone, and every word is unknown.
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        _require_hub_access(encoder, _VOCABULARIES)
        raise InputError(f"Encoder {encoder.name}: it has no tokenizer files. Save the tokenizer beside the model.")
    return tokenizer


def load_model(encoder: Encoder, kind: str = "AutoModel") -> Any:
    """The model as the transformers class `kind`: float32, in evaluation mode, with no weight left random."""
    import torch
    import transformers

    # Given a Hub model without safetensors, transformers would ask a public service to open a pull request on it.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    options = {"dtype": torch.float32, "weights_only": True, "output_loading_info": True}
    model, report = _load(getattr(transformers, kind), encoder, _WEIGHTS, **options)
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise InputError(
            f"Encoder {encoder.name}: its files lack {len(missing)} weights of a {type(model).__name__}, "
            f"such as {missing[0]}. They would be random."
        )
    return model.eval().requires_grad_(False)


def download(*encoders: Encoder) -> None:
    """Put each Hub model's weights and tokenizer in the Hugging Face cache, so that runs can be offline."""
    for encoder in {each for each in encoders if not each.folder}:
        load_tokenizer(encoder)
        load_model(encoder)


def token_limit(encoder: Encoder, tokenizer: Any) -> int:
    """The most tokens that the model takes, special ones included."""
    config = encoder.config
    positions = config.get("max_position_embeddings") or config.get("n_positions") or 0
    if positions <= 0:
        return int(tokenizer.model_max_length)
    return int(min(positions - first_position(encoder), tokenizer.model_max_length))


def first_position(encoder: Encoder) -> int:
    """The position id of the first token. RoBERTa's family keeps the rows up to its padding id for padding."""
    numbered_from_padding = encoder.config.get("model_type") in _NUMBERED_FROM_PADDING
    return int(encoder.config.get("pad_token_id", 1)) + 1 if numbered_from_padding else 0


def _local_encoder(folder: Path) -> Encoder:
    if not (folder / "config.json").is_file():
        raise InputError(f"Encoder {folder}: the folder has no config.json. Save a model with save_pretrained.")
    files = sorted(path for path in folder.iterdir() if path.suffix in _HASHED_SUFFIXES and path.is_file())
    if not any(path.suffix == ".safetensors" for path in files):
        raise InputError(
            f"Encoder {folder}: the folder has no .safetensors weights, and pickled ones are not read. "
            "Load the model with transformers and call save_pretrained."
        )
    hashes = {path.name: file_checksum(path) for path in files}  # a copy can keep a file's size and date
    return Encoder(folder.name, f"local-{digest(hashes)[:32]}", folder, read_json(folder / "config.json"))


@lru_cache
def _hub_config(repository: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = None if revision == "main" else try_to_load_from_cache(repository, "config.json", revision=revision)
        return Path(
            cached if isinstance(cached, str) else hf_hub_download(repository, "config.json", revision=revision)
        )
    except Exception as error:  # the Hub client's errors share no base class
        raise Unavailable(f"Encoder {repository!r} is not a folder here, and {_explain_hub_error(error)}") from None


def _require_hub_access(encoder: Encoder, names: Sequence[str]) -> None:
    """Raise the real cause if the Hub cannot give these files. transformers would only say that they are missing."""
    from huggingface_hub import errors, get_hf_file_metadata, hf_hub_url, try_to_load_from_cache

    cached = (try_to_load_from_cache(encoder.name, name, revision=encoder.revision) for name in names)
    if encoder.folder or any(isinstance(path, str) for path in cached):
        return
    for name in names:
        try:
            get_hf_file_metadata(hf_hub_url(encoder.name, name, revision=encoder.revision))
            return
        except errors.RemoteEntryNotFoundError:
            continue
        except Exception as error:
            cause = _explain_hub_error(error)
            raise Unavailable(f"Encoder {encoder.name}@{encoder.revision} cannot be loaded: {cause}") from None


def _explain_hub_error(error: BaseException) -> str:
    from huggingface_hub import errors

    if isinstance(error, errors.GatedRepoError):
        return "it is gated on the Hugging Face Hub. Accept its terms there and run `hf auth login`."
    if isinstance(error, errors.RevisionNotFoundError):
        return "the Hugging Face Hub has no such revision of it. For its newest, name it as NAME@main."
    if isinstance(error, errors.RemoteEntryNotFoundError):
        return "on the Hugging Face Hub it has no config.json, so it is not a transformers model."
    if isinstance(error, errors.HFValidationError):
        return "it is not a Hugging Face model name."
    if isinstance(error, OSError) and error.errno and error.filename:
        return f"the Hugging Face cache cannot be written ({error.strerror}). Set HF_HOME to another folder."
    for cause in (error, error.__cause__):
        if (response := getattr(cause, "response", None)) is not None:
            if (status := response.status_code) == 429 or status >= 500:
                return f"the Hugging Face Hub is busy or down (it answered {status}). Try again later."
            return (
                f"the Hugging Face Hub does not serve a model of that name (it answered {status}). "
                "Check the spelling; for a private model, run `hf auth login`."
            )
    return "the Hugging Face Hub cannot be reached (no network, or offline mode) and its cache lacks the model."


def _load(auto_class: Any, encoder: Encoder, files: Sequence[str], **options: Any) -> Any:
    if encoder.folder:
        source = str(encoder.folder)
        options.update(use_safetensors=True, local_files_only=True)
    else:
        source = encoder.name
        options.update(revision=encoder.revision)
    try:
        with quiet():
            return auto_class.from_pretrained(source, trust_remote_code=False, **options)
    except Exception as error:  # a damaged file fails in whichever library reads it
        _require_hub_access(encoder, files)
        cause = str(error).strip().splitlines()[0] if str(error).strip() else type(error).__name__
        raise InputError(f"Encoder {encoder.name} cannot be loaded: {cause}") from error


@contextmanager
def quiet() -> Iterator[None]:
    """Hide the report on unused weights and the loading bar, but not a download's progress."""
    from huggingface_hub import utils as hub
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    hub_silent = hub.are_progress_bars_disabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    if not hub_silent and not os.environ.get("BLMLIB_QUIET"):
        hub.enable_progress_bars()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
