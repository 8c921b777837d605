from collections import Counter

import pytest
import torch

import blmlib
from blmlib.blm.analysis.variable_tables import disentanglement_of
from blmlib.blm.solvers.latents import Code
from blmlib.blm.solvers.systems import ArrayLayout, Prediction
from blmlib.blm.solvers.two_level import LinearDecoder, TwoLevel, sentence_loss
from blmlib.errors import InputError

LAYOUT = ArrayLayout.for_width(768)


def test_the_layers_have_the_published_sizes():
    system = TwoLevel(7, LAYOUT)
    layers = system.sentences.to_latent, system.to_latent, system.decoder.expansion
    assert [(each.in_features, each.out_features) for each in layers] == [(7200, 10), (256, 10), (5, 5760)]
    assert system(torch.randn(2, 7, 768)).vector.shape == (2, 768)


def test_the_decoders_short_cut_is_its_two_layers():
    decoder, codes = LinearDecoder(LAYOUT, 3).double(), torch.randn(4, 5).double()
    plain = decoder.deconvolution(decoder.expansion(codes).view(4, 3, 18, 10)).flatten(1)
    torch.testing.assert_close(decoder(codes), plain)


def test_the_sentence_loss_by_hand():
    rebuilt = Prediction(torch.tensor([[1.0]]), Code(torch.empty(1, 0), torch.empty(1, 0), torch.tensor([[1.0, 2]])))
    options, offered = torch.tensor([[[1.0], [2], [2], [50]]]), torch.tensor([[True, True, True, False]])
    assert sentence_loss(rebuilt, options, torch.tensor([1]), offered, 0.1) == pytest.approx(1 - 2 / 3 + 1 / 2 + 0.3)


def test_a_run_scores_both_latents_against_the_factors(small_run):
    cell = blmlib.solve(**small_run | {"system": "two-level", "train": "agreement/I:120", "folds": 2})
    assert all(0 <= disentanglement_of(cell, level)["mig"].item() < 0.5 for level in ("answer", "sentence"))


def test_the_sentence_level_refuses_a_matrix(small_run):
    with pytest.raises(InputError, match="reads one sentence, and not 7"):
        blmlib.solve(**small_run | {"system": "sentence-vae"})


@pytest.mark.parametrize("language", ["EN", "FR", "IT", "RO"])
def test_the_authors_sentences_make_problems_whose_answer_has_other_words(authors, monkeypatch, language):
    monkeypatch.setenv("BLMLIB_DATA", str(authors.parent))
    problems = blmlib.read_problems(f"chunks/{language}")
    assert Counter(each.groups for each in problems) == {(f"chunks-{group}",): 14 * 12 for group in range(8)}
    assert all(len(each.answers) == 14 and each.context[0] not in each.answers for each in problems)
    if language == "EN":
        assert problems[0].context == ("The computer is broken .",)
        assert Counter(problems[0].labels) == {"Correct": 1, "WNS": 1, "WNA": 12}
