"""What a masked language model makes of a word in its sentence."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from blmlib import encoders
from blmlib.devices import pick_device, quicken
from blmlib.embedding import equal_length_batches
from blmlib.errors import InputError
from blmlib.progress import progress_bar


@torch.no_grad()
def masked_span_scores(spans: Sequence[tuple[str, int, int]], model_name: str, device: str = "auto") -> np.ndarray:
    """The log-probability of the characters `start:stop` of each `(sentence, start, stop)`, as (spans,).

    All the span's tokens are masked at once and their log-probabilities are summed. Spans that leave the same
    masked sentence share one pass.
    """
    encoder = encoders.find_encoder(model_name)
    tokenizer = encoders.load_tokenizer(encoder)
    mask = tokenizer.mask_token_id
    if mask is None:
        raise InputError(f"{encoder.name} is not a masked language model: its tokenizer has no mask token.")
    encoded = tokenizer([sentence for sentence, _, _ in spans], return_offsets_mapping=True, verbose=False)
    limit = encoders.token_limit(encoder, tokenizer)
    masked: dict[str, list[int]] = {}
    fillers: dict[str, list[tuple[int, list[int]]]] = defaultdict(list)
    for index, ((sentence, start, stop), ids, offsets) in enumerate(
        zip(spans, encoded["input_ids"], encoded["offset_mapping"], strict=True)
    ):
        if len(ids) > limit:
            raise encoders.SentenceTooLong(sentence, len(ids), limit, encoder.name)
        hidden = [place for place, (left, right) in enumerate(offsets) if left < stop and right > start]
        if not hidden or mask in ids:
            raise InputError(f"{encoder.name} cannot mask {sentence[start:stop]!r} in {sentence!r}.")
        tokens = [mask if place in hidden else token for place, token in enumerate(ids)]
        masked[key := str(tokens)] = tokens
        fillers[key].append((index, [ids[place] for place in hidden]))

    target = pick_device(device)
    model = quicken(encoders.load_model(encoder, "AutoModelForMaskedLM").to(target))
    scores = np.empty(len(spans))
    with progress_bar("Scoring words", len(masked), " sentences") as bar:
        for batch in equal_length_batches(masked, budget=512):
            token_ids = torch.tensor([masked[key] for key in batch], device=target)
            log_probabilities = _logits_at(model, token_ids, token_ids == mask).log_softmax(-1).cpu()
            for key, rows in zip(batch, log_probabilities.split((token_ids == mask).sum(1).tolist()), strict=True):
                for index, filler in fillers[key]:
                    scores[index] = rows[range(len(filler)), filler].sum().item()
            bar.update(len(batch))
    return scores


def _logits_at(model: nn.Module, token_ids: Tensor, chosen: Tensor) -> Tensor:
    """(batch, tokens) ids and a mask of the same shape -> (chosen, vocabulary), projecting only those tokens."""
    projection = model.get_output_embeddings()  # type: ignore[operator]
    hook = projection.register_forward_pre_hook(lambda _, inputs: (inputs[0][chosen],))
    try:
        logits = model(input_ids=token_ids, attention_mask=torch.ones_like(token_ids)).logits
    finally:
        hook.remove()
    return logits if logits.dim() == 2 else logits[chosen]  # some models project without calling the module
