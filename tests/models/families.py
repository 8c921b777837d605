"""Model families built tiny and at random, and the plain pass over one sentence that blmlib must equal.

Nothing here imports blmlib.
"""

import json
import string
from copy import deepcopy

import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors

LAYERS, WIDTH = 3, 16
VOCABULARY = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "[MASK]", *string.ascii_lowercase]
MASKED, CAUSAL, SEQ2SEQ = "AutoModelForMaskedLM", "AutoModelForCausalLM", "AutoModelForSeq2SeqLM"
CLASSIFIER = "AutoModelForSequenceClassification"

# Each family takes those of these settings that it has.
_SIZES = {
    LAYERS: "num_hidden_layers n_layer n_layers num_layers encoder_layers",
    WIDTH: "hidden_size n_embd dim d_model emb_dim embedding_size word_embed_proj_dim pooler_hidden_size",
    32: "intermediate_size hidden_dim ffn_dim d_ff d_inner encoder_ffn_dim decoder_ffn_dim ffn_hidden_size",
    2: "num_attention_heads n_head n_heads num_heads num_key_value_heads attention_heads encoder_attention_heads "
    "decoder_attention_heads decoder_layers num_decoder_layers num_local_experts num_experts_per_tok",
    8: "head_dim d_kv d_head",
    64: "max_position_embeddings n_positions",
    len(VOCABULARY): "vocab_size",
}
_SETTINGS = {name: size for size, names in _SIZES.items() for name in names.split()}
_SETTINGS |= {"bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2, "decoder_start_token_id": 0}


def small_config(family, **settings):
    defaults = transformers.CONFIG_MAPPING[family]().to_dict()
    sizes = {name: size for name, size in _SETTINGS.items() if name in defaults and defaults[name] != -1}
    return transformers.AutoConfig.for_model(family, **sizes | settings)


def save_tokenizer(folder, adds_ends=True, **special):
    """One token for each letter between spaces."""
    core = Tokenizer(models.WordLevel({token: number for number, token in enumerate(VOCABULARY)}, "[UNK]"))
    core.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    if adds_ends:
        ends = [("[CLS]", 0), ("[SEP]", 2)]
        core.post_processor = processors.TemplateProcessing("[CLS] $A [SEP]", "[CLS] $A [SEP] $B [SEP]", ends)
    special = {"unk_token": "[UNK]", "bos_token": "[CLS]", "pad_token": "[PAD]", "mask_token": "[MASK]"} | special
    special = {name: token for name, token in special.items() if token}
    transformers.PreTrainedTokenizerFast(tokenizer_object=core, **special).save_pretrained(folder)


def save_modules(folder, pooling, *further):
    """The files by which sentence-transformers describes a model's `pooling` and the layers after it."""
    paths = {"Transformer": "", "Pooling": "1_Pooling", **{kind: f"2_{kind}" for kind in further}}
    modules = [{"path": path, "type": f"sentence_transformers.models.{kind}"} for kind, path in paths.items()]
    (folder / "modules.json").write_text(json.dumps(modules))
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode_max_tokens": False} | pooling))


def build(folder, family, head, tokens=None, **settings):
    """Save a model and a tokenizer in `folder`, and give the model as transformers loads it."""
    torch.manual_seed(0)
    config = small_config(family, **settings) if isinstance(family, str) else family
    model = getattr(transformers, head).from_config(config)
    for weights in model.parameters():  # some start at 0 or near it, which would hide a wrong layer or a leak
        weights.data += 0.2 * torch.randn_like(weights)
    model.save_pretrained(folder)
    save_tokenizer(folder, **{"adds_ends": head != CAUSAL} | (tokens or {}))
    return getattr(transformers, head).from_pretrained(folder).eval()


@torch.no_grad()
def plain_layers(model, ids):
    """(tokens, width) for each layer: the input embeddings first, and the model's output last."""
    model, ids = _as_loaded(model), torch.tensor([ids])
    body = model.get_encoder() if model.config.is_encoder_decoder else model.base_model
    output = body(input_ids=ids, output_hidden_states=True)
    if model.config.model_type in ("mamba", "mamba2", "falcon_mamba", "rwkv"):  # their own list has no embeddings
        before_last = [body.embeddings(ids)]
        for block in (body.blocks if model.config.model_type == "rwkv" else body.layers)[:-1]:
            found = block(before_last[-1])
            before_last.append(found[0] if isinstance(found, tuple) else found)
    else:
        before_last = output.hidden_states[:-1]
    return [states[0, : ids.shape[1]] for states in (*before_last, output.last_hidden_state)]


@torch.no_grad()
def plain_score(model, ids, causal):
    """One pass for each token between the ends of `ids`: after those before it, or masked among all the others."""
    total = 0.0
    for place in range(1, len(ids) - (not causal)):
        shown = ids[:place] if causal else [*ids[:place], VOCABULARY.index("[MASK]"), *ids[place + 1 :]]
        logits = _as_loaded(model)(input_ids=torch.tensor([shown])).logits[0, place - causal]
        total += logits.log_softmax(0)[ids[place]].item()
    return total


@torch.no_grad()
def plain_logits(model, tokenizer, examples):
    """(examples, classes), with one pass for each example."""
    return torch.cat([_as_loaded(model)(**tokenizer(*example, return_tensors="pt")).logits for example in examples])


def _as_loaded(model):
    """After one short sentence BigBird changes its attention for good, so each pass gets a copy."""
    return deepcopy(model) if model.config.model_type == "big_bird" else model
