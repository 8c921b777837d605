import pytest
import torch
from support import tiny_model
from transformers import AutoModelForMaskedLM, AutoTokenizer

from blmlib.errors import InputError
from blmlib.models.scoring import masked_span_scores


@pytest.mark.parametrize("family", ["bert", "xlm-roberta", "distilbert"])
def test_span_scores_equal_the_models_own_log_probabilities(family, tmp_path):
    folder = str(tiny_model(tmp_path / family, family, head="AutoModelForMaskedLM"))
    tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModelForMaskedLM.from_pretrained(folder).eval()
    expected = []
    for word in ("chat", "loup", "les"):
        pieces = tokenizer(word, add_special_tokens=False)["input_ids"]
        logits = model(**tokenizer(f"le {'[MASK]' * len(pieces)} dort", return_tensors="pt")).logits[0]
        expected.append(sum(logits[2 + n].log_softmax(0)[piece].item() for n, piece in enumerate(pieces)))
    scores = masked_span_scores([("le chat dort", 3, 7), ("le loup dort", 3, 7), ("le les dort", 3, 6)], folder)
    torch.testing.assert_close(scores.tolist(), expected, atol=1e-4, rtol=0)


def test_a_model_without_its_masked_head_is_refused(bert):
    with pytest.raises(InputError, match="would be random"):
        masked_span_scores([("le chat", 3, 7)], bert)
