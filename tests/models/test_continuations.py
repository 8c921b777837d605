"""Continuations, words and prompts score as a plain pass over each text does."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from models.families import CAUSAL, LAYERS, MASKED, SEQ2SEQ, VOCABULARY, build
from support import tiny_writer
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM, AutoTokenizer

from blmlib import InputError, score_continuations, score_sentences, surprisal
from blmlib.models import logits, token_scores
from blmlib.models.positions import ROTARY
from blmlib.models.token_trees import Text, Tree, in_trees

PREFIXES = ["a b c d e f g", "a b c z", "q"]
OPTIONS = [" h i j", " h i k l", " m", " h"]
SHARING = "gpt2 gpt_neox opt llama qwen2 qwen3 mistral mixtral gemma2 gemma3_text phi phi3 olmo2"
TREES = {family: {} for family in SHARING.split()}
TREES |= {"gptj": {"rotary_dim": 4}, "falcon": {}}
OTHERS = {
    "bloom": {},
    "mamba": {},
    "rwkv": {"attention_hidden_size": 16},
    "falcon": {"alibi": True},
    "mistral": {"sliding_window": 4},
    "gpt_neo": {"attention_types": [[["local"], LAYERS]], "window_size": 4},
}


def ids_of(text):
    return [VOCABULARY.index(word) for word in text.split()]


@torch.no_grad()
def plain(model, given, scored):
    if model.config.is_encoder_decoder:
        found = model(input_ids=torch.tensor([given]), labels=torch.tensor([scored])).logits[0]
    else:
        found = model(input_ids=torch.tensor([given + scored])).logits[0, len(given) - 1 : -1]
    return found.log_softmax(1)[range(len(scored)), scored].sum().item()


@pytest.fixture
def passes(monkeypatch):
    """The count of tokens in each tree that is scored."""
    sizes = []

    class Counted(Tree):
        def inputs(self, *arguments):
            sizes.append(len(self.tokens))
            return super().inputs(*arguments)

    monkeypatch.setattr(token_scores, "Tree", Counted)
    return sizes


@pytest.mark.parametrize(
    ("family", "settings", "shares"),
    [(*each, True) for each in TREES.items()] + [(*each, False) for each in OTHERS.items()],
)
def test_a_causal_family_equals_a_plain_pass_whether_or_not_it_can_share(
    family, settings, shares, passes, tmp_path, monkeypatch
):
    monkeypatch.setitem(logits.LOGITS_AT_ONCE, "cpu", 3 * len(VOCABULARY))  # so that there are several chunks
    model = build(tmp_path / "model", family, CAUSAL, **settings)
    found = score_continuations(PREFIXES, [OPTIONS] * 3, tmp_path / "model")
    expected = [[plain(model, ids_of(prefix), ids_of(option)) for option in OPTIONS] for prefix in PREFIXES]
    np.testing.assert_allclose(found, expected, atol=1e-3)
    assert (passes == [7 + 1 + 1 + 3 * 3]) == shares  # each prefix, and h, i and k after each, are read once


@pytest.mark.parametrize("family", ["t5", "bart", "marian", "pegasus"])
def test_a_sequence_to_sequence_family_equals_a_plain_pass(family, tmp_path):
    model = build(tmp_path / "model", family, SEQ2SEQ, decoder_start_token_id=0)
    found = score_continuations(PREFIXES, [OPTIONS] * 3, tmp_path / "model")
    expected = [[plain(model, [0, *ids_of(prefix), 2], ids_of(option)) for option in OPTIONS] for prefix in PREFIXES]
    np.testing.assert_allclose(found, expected, atol=1e-3)


@given(
    st.sets(st.lists(st.integers(0, 2), min_size=2, max_size=9).map(tuple), min_size=1),
    st.integers(1, 20),
    st.integers(1, 20),
)
def test_every_text_is_in_one_tree_and_no_forked_tree_is_past_the_reach(branches, budget, reach):
    texts = [Text(ids, 1) for ids in branches]
    trees = list(in_trees(texts, budget, reach))
    assert sorted(text for tree in trees for text in tree) == sorted(texts)
    assert all(len(tree) == 1 or len(Tree(text.ids for text in tree).tokens) <= reach for tree in trees)


def test_spaces_opening_tokens_and_chats(writer):
    tokenizer, model = AutoTokenizer.from_pretrained(writer), AutoModelForCausalLM.from_pretrained(writer)
    prefix, verb = tokenizer.encode("The keys"), tokenizer.encode(" are here")
    [bare], [spaced] = (
        score_continuations(*texts, writer) for texts in (("The keys", [" are here"]), ("The keys ", ["are here"]))
    )
    assert bare == spaced == pytest.approx(plain(model, prefix, verb), abs=1e-3)
    for opening, first in {"bos": [0], "</s>": [1], "none": []}.items():
        found = score_continuations("The keys", [" are here"], writer, opening=opening, mean=True)
        assert found == pytest.approx([plain(model, first + prefix, verb) / len(verb)], abs=1e-3)
    turn = tokenizer.encode("<s>user\nThe keys</s><s>assistant\n")
    expected = plain(model, turn, tokenizer.encode("Yes"))
    assert score_continuations("The keys", ["Yes"], writer, chat=True) == pytest.approx([expected], abs=1e-3)
    assert score_continuations("", ["The keys"], writer) == pytest.approx(
        score_sentences(["The keys"], writer), abs=1e-3
    )
    assert score_sentences(["The keys are here"], writer, opening="none") == pytest.approx(
        [plain(model, prefix[:1], prefix[1:] + verb)], abs=1e-3
    )
    assert score_continuations([], [], writer).shape == (0,)


def test_a_token_across_the_join_is_not_lost(writer):
    tokenizer, model = AutoTokenizer.from_pretrained(writer), AutoModelForCausalLM.from_pretrained(writer)
    assert len(tokenizer.encode("a the")) <= len(tokenizer.encode("a th"))
    with pytest.warns(UserWarning, match="join as 'the'"):
        found = score_continuations("a th", ["e"], writer)
    assert found == pytest.approx([plain(model, tokenizer.encode("a th"), tokenizer.encode("e"))], abs=1e-3)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("a", " b"), {}, "Give a list"),
        ((["a", "b"], [" c"]), {}, "2 prefixes and 1 continuations"),
        (("a", [""]), {}, r"continuations\[0\]"),
        ((["a", "b"], [[" c"], [" c", " d"]]), {}, "has 2 texts"),
        (("a " * 5000, [" b"]), {}, "past the window of tiny-writer, 4,096"),
        (("a", [" b"]), {"opening": "<none such>"}, "has no token"),
        (("a </s>", ["b"]), {"chat": True}, "holds </s>"),
        (("a", ["b"]), {"chat": True, "opening": "eos"}, "chat template decides"),
    ],
)
def test_bad_input_is_named(arguments, options, message, writer):
    with pytest.raises(InputError, match=message):
        score_continuations(*arguments, writer, **options)


def test_a_model_that_cannot_do_it_is_named(masked, bert, tmp_path):
    with pytest.raises(InputError, match="tiny-masked has no head that continues a text"):
        score_continuations("a", [" b"], masked)
    with pytest.raises(InputError, match=r"tiny-bert.*no usable head"):
        surprisal(["a b"], bert)
    with pytest.raises(InputError, match="has no chat template"):
        score_continuations("a", [" b"], tiny_writer(tmp_path / "t5", "t5"), chat=True)
    with pytest.raises(InputError, match="applies to causal models"):
        score_sentences(["a b"], masked, opening="eos")


@torch.no_grad()
def test_a_words_surprisal_with_and_without_the_correction(writer):
    tokenizer, model = AutoTokenizer.from_pretrained(writer), AutoModelForCausalLM.from_pretrained(writer)
    words = ["The", " zebras", " are", " here."]
    spaces = [number for token, number in tokenizer.get_vocab().items() if token.startswith("Ġ")]

    def whole_words(count):
        """log p(these words, and that the last one has ended)."""
        ids = tokenizer.encode("".join(words[:count]))
        ended = model(torch.tensor([[0, *ids]])).logits[0, -1].log_softmax(0)[spaces].logsumexp(0)
        return plain(model, [0], ids) + ended.item() if count else 0

    found = surprisal(["".join(words), "The"], writer)
    assert found["word"].tolist() == [*map(str.strip, words), "The"] and found["sentence"].tolist() == [0] * 4 + [1]
    np.testing.assert_allclose(found["surprisal"][:4], -np.diff([*map(whole_words, range(5))]), atol=1e-3)
    raw = surprisal(["".join(words)], writer, correct_boundaries=False, bits=True)
    assert raw["surprisal"].sum() * np.log(2) == pytest.approx(-score_sentences(["".join(words)], writer)[0], abs=1e-3)
    assert raw["tokens"].tolist() == [len(tokenizer.encode(word)) for word in words]
    assert surprisal(["The keys are"], writer, opening="none")["surprisal"].isna().tolist() == [True, False, False]


@torch.no_grad()
def test_within_word_masking_hides_the_rest_of_the_word(masked):
    tokenizer, model = AutoTokenizer.from_pretrained(masked), AutoModelForMaskedLM.from_pretrained(masked)
    ids, expected = tokenizer.encode("the cat de"), []  # [CLS] the c ##a ##t de [SEP]
    for place, last in ((1, 1), (2, 4), (3, 4), (4, 4), (5, 5)):
        shown = [tokenizer.mask_token_id if place <= at <= last else token for at, token in enumerate(ids)]
        expected.append(model(torch.tensor([shown])).logits[0, place].log_softmax(0)[ids[place]].item())
    assert score_sentences(["the cat de"], masked, within_word=True) == pytest.approx([sum(expected)], abs=1e-3)
    assert score_sentences(["the cat de"], masked) != pytest.approx([sum(expected)], abs=1e-3)
    by_word = -surprisal(["the cat de"], masked, within_word=True)["surprisal"]
    np.testing.assert_allclose(by_word, [expected[0], sum(expected[1:4]), expected[4]], atol=1e-3)


@pytest.mark.parametrize("family", ROTARY)
@torch.no_grad()
def test_a_pinned_shift_of_a_rotary_model_is_like_filler_that_is_masked_out(family, tmp_path):
    causal, sentence = family != "modernbert", ids_of("a b c")
    settings = {"gptj": {"rotary_dim": 4}, "modernbert": {"cls_token_id": 0, "sep_token_id": 2}}.get(family, {})
    model = build(tmp_path / "model", family, CAUSAL if causal else MASKED, **settings)
    ids, expected = [0, *[1] * 9, *sentence, *([] if causal else [2])], 0.0
    seen = torch.tensor([[token != 1 for token in ids]]).long()
    for place in (10, 11, 12):
        shown = ids if causal else [*ids[:place], VOCABULARY.index("[MASK]"), *ids[place + 1 :]]
        row = place if not causal else 0 if place == 10 else place - 1
        expected += model(torch.tensor([shown]), attention_mask=seen).logits[0, row].log_softmax(0)[ids[place]].item()
    [found], [unshifted] = (score_sentences(["a b c"], tmp_path / "model", by, pin_first=True) for by in (9, 0))
    assert abs(found - expected) < 1e-4 < abs(found - unshifted)
    with pytest.raises(InputError, match="Set pin_first"):
        score_sentences(["a b c"], tmp_path / "model", 9)


@pytest.mark.filterwarnings("ignore:This processor")
def test_half_precision_does_not_round_large_logits(tmp_path):
    model = build(tmp_path / "model", "phi", CAUSAL)
    model.lm_head.bias.data = torch.full_like(model.lm_head.bias, 1024.0)  # where bfloat16 has steps of 8
    model.save_pretrained(tmp_path / "model")
    half, exact = (score_sentences(PREFIXES, tmp_path / "model", precision=each) for each in ("bfloat16", "float32"))
    np.testing.assert_allclose(half, exact, atol=0.15)


def test_stray_spaces_are_dropped_at_the_ends_and_named_inside(writer):
    assert surprisal([" The keys are here. "], writer).equals(surprisal(["The keys are here."], writer))
    with pytest.warns(UserWarning, match="may add many nats"):
        surprisal(["The  keys"], writer)
