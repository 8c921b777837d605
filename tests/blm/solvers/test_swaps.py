import pandas as pd
import pytest
import torch

import blmlib
from blmlib.blm.analysis.variable_tables import followed
from blmlib.blm.generate.generation import Generator
from blmlib.blm.generate.templates import BUILT_IN
from blmlib.blm.sets.verb_gaps import Gap, GapPair, gap_pairs
from blmlib.blm.solvers.rule_reader import RuleReader
from blmlib.blm.solvers.swaps import CausalTest, swapped
from blmlib.blm.solvers.variables import Meaning
from blmlib.errors import InputError
from blmlib.models.encoders import find_encoder, load_model
from blmlib.models.patching import PatchedModel


class Words:
    """A tokenizer whose tokens are the words themselves."""

    mask_token_id = "_"

    def __call__(self, texts):
        return {"input_ids": [text.split() for text in texts]}


def test_a_swap_closes_the_gap_in_the_attended_mean_along_the_direction_alone():
    states, attention, gap = torch.randn(3, 3), torch.tensor([0.25, 0.75, 0]), torch.tensor([7.0, 8, 9])
    moved = swapped(states, attention, gap, torch.tensor([0.0, -5, 0])) - states
    assert (attention @ moved).tolist() == pytest.approx([0, 8, 0]) and not moved[2].any()
    assert (attention @ (swapped(states, attention, gap) - states)).tolist() == pytest.approx([7, 8, 9])


def test_a_pair_has_every_noun_in_the_other_number():
    pairs = gap_pairs(Generator("agreement-en", "context-proof"), Words(), 9999, 0)
    shown = {" ".join(own.ids): (own.agrees, " ".join(donor.ids), donor.agrees) for _, own, donor in pairs}
    assert len(pairs) == 64 * 3 * 8
    assert shown["The lamp near the desks of the notary _ little light."] == (
        "gives",
        "The lamps near the desk of the notaries _ little light.",
        "give",
    )


def test_a_patched_model_gives_the_plain_logits_of_whichever_sentence_it_has_the_states_of(masked):
    encoder, own, donor = find_encoder(masked), [2, 7, 4, 9, 3], [2, 8, 4, 11, 3]
    model, plain = PatchedModel(encoder, {5, 6, 12}, torch.device("cpu")), load_model(encoder, "AutoModelForMaskedLM")
    expected = plain(input_ids=torch.tensor([own, donor])).logits[:, 2, [12, 5]]
    for layer, states in enumerate(zip(model.states(own)[:-1], model.states(donor)[:-1], strict=True)):
        torch.testing.assert_close(model.logits(own, layer, torch.stack(states), 2, [12, 5]), expected)

    torch.manual_seed(0)
    reader = RuleReader(1, [0], torch.zeros(encoder.width), torch.ones(encoder.width)).eval()
    reader.kept[0] = True
    test = CausalTest(reader, [Meaning("subject_number", ["sg", "pl"])], model, encoder.layers, [own, donor])
    table = test.table([GapPair("g", Gap(own, 2, 5, 12), Gap(donor, 2, 12, 5))])
    margins = table.groupby("swapped")["margin"].first()
    assert set(margins.index) == {"nothing", "donor", "everything", "random", "subject_number"}
    assert margins[["nothing", "donor"]].tolist() == pytest.approx(
        (expected[:, 0] - expected[:, 1]).tolist(), abs=0.006
    )
    assert set(table["layer"]) == set(range(encoder.layers))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"system": "matcher"}, "it needs system=rule-reader"),
        ({"train": "spray-load-hard/I:40"}, "needs the features subject_number"),
    ],
)
def test_what_the_causal_test_cannot_do_is_refused_before_training(small_run, changes, message):
    with pytest.raises(InputError, match=message):
        blmlib.solve(**small_run | {"system": "rule-reader", "pooling": "tokens", "swaps": 3} | changes)


def test_a_causal_model_is_refused(small_run, writer):
    with pytest.raises(InputError, match="needs a masked language model"):
        blmlib.solve(**small_run | {"system": "rule-reader", "pooling": "tokens", "swaps": 3, "encoder": writer})


def test_a_run_records_the_causal_test(small_run, masked, tmp_path):
    lexicon = pd.read_csv(BUILT_IN / "agreement-en.csv").assign(verb_sg="am", verb_pl="as")  # a letter is a token
    lexicon.to_csv(path := tmp_path / "words.csv", index=False)
    settings = {"system": "rule-reader", "pooling": "tokens", "swaps": 3, "encoder": masked, "epochs": 1}
    cell = blmlib.solve(**small_run | settings | {"train": "agreement-en/I:40", "lexicon": path})
    assert cell.table("swaps")["item"].nunique() == 3
    assert followed(cell).query("swapped == 'donor'")["low"].isna().item()  # too few sets of words
