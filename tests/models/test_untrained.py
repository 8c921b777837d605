import pytest
import torch
from support import tiny_model

import blmlib
from blmlib.blm.building import load_solver
from blmlib.models import untrained
from blmlib.models.encoders import find_encoder, load_model, without_owner

SENTENCES = ["le chat dort", "les chats dorment"]


@pytest.mark.parametrize("family", ["bert", "gpt2", "bart"])
def test_a_twin_has_the_shape_of_the_model_and_none_of_its_weights(family, tmp_path):
    one, other = (tiny_model(tmp_path / str(seed), family, seed) for seed in (1, 2))
    trained = blmlib.embed(SENTENCES, one, pooling="mean")
    twin, others_twin = (blmlib.embed(SENTENCES, f"untrained:{each}", pooling="mean") for each in (one, other))
    assert twin.shape == trained.shape and not torch.allclose(twin, trained, atol=0.1)
    assert torch.equal(twin, others_twin)


def test_half_precision_rounds_the_same_weights_and_the_callers_random_numbers_stay(bert):
    torch.manual_seed(5)
    before = torch.get_rng_state()
    full, half = (load_model(find_encoder(f"untrained:{bert}"), precision=each) for each in ("float32", "bfloat16"))
    assert all(torch.equal(a.bfloat16(), b) for a, b in zip(full.parameters(), half.parameters(), strict=True))
    assert torch.equal(before, torch.get_rng_state())


def test_a_twin_is_known_by_its_revision_which_follows_the_libraries(bert, monkeypatch):
    model, twin = find_encoder(bert), find_encoder(f"untrained:{bert}")
    assert twin.name == "untrained:tiny-bert" and twin == find_encoder(f"untrained:untrained:{bert}")
    assert untrained.is_twin(twin.revision, of=model.revision)
    assert not untrained.is_twin(twin.revision, of=twin.revision) and not untrained.is_twin(model.revision, of="x")
    assert untrained.trained_name(f"untrained:a/b@{untrained.twin_revision('c0ffee')}") == "a/b@c0ffee"
    assert without_owner("untrained:a/b") == "untrained:b"
    monkeypatch.setattr(untrained, "version", lambda _: "99")
    assert find_encoder(f"untrained:{bert}").revision != twin.revision


def test_a_run_on_a_twin_has_its_own_record_and_loads_again(small_run, bert):
    trained, twin = (blmlib.solve(**small_run | {"encoder": each}) for each in (bert, f"untrained:{bert}"))
    assert trained.records[0].folder != twin.records[0].folder and bert not in str(twin.summary)
    assert load_solver(twin.records[0].folder, f"untrained:{bert}").config.embedding.encoder.trained
    with pytest.raises(blmlib.InputError, match="is not the encoder"):
        load_solver(twin.records[0].folder, bert)
