import math
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from scipy.stats import entropy
from support import delimited, tiny_model

from blmlib import InputError, load_runs
from blmlib.acceptability.shift_experiment import ShiftConfig, ShiftRun, by_shift
from blmlib.experiments.runs import read_record
from blmlib.models import checkpoints, encoders, training
from blmlib.models.finetune import Classifier, Labelled, Transformer, finetune
from blmlib.models.tokens import Tokens
from blmlib.nli import word_vectors
from blmlib.nli.config import NliConfig
from blmlib.nli.networks import NETWORKS, ConvEncoder

CUES = {"entailment": "x", "neutral": "y", "contradiction": "z"}


@pytest.fixture(scope="module")
def easy(tmp_path_factory):
    """One word of the hypothesis gives the label away, and words come in the order of the alphabet."""
    rows = [
        [f"a b {p} {q} .", f"c d {r} {cue}", label]
        for p, q, r in product("efg", "hij", "klmn")
        for label, cue in CUES.items()
    ]
    path = tmp_path_factory.mktemp("data") / "easy.csv"
    path.write_text(delimited([["premise", "hypothesis", "label"], *rows]))
    return str(path)


def test_answers_are_the_models_own_in_its_own_label_order(run, classifier):
    made = run(test_limit=5)
    tokenizer = transformers.AutoTokenizer.from_pretrained(classifier)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(classifier)
    [stimuli] = made.stimuli.values()
    for pair, versions, row in zip(stimuli.pairs, stimuli.versions, made.predictions.itertuples(), strict=True):
        texts = [(pair.premise, pair.hypothesis), *((first.text, second.text) for first, second in versions[2:])]
        found = torch.cat([model(**tokenizer(*each, return_tensors="pt")).logits for each in texts]).detach().softmax(1)
        answers = [model.config.id2label[number].lower() for number in found.argmax(1).tolist()]
        assert (row.item, row.answer, row.accepted) == (pair.item, answers[0], answers[1:].count(pair.label))
        assert row.entropy_permuted == pytest.approx(entropy(found[1:], axis=1).mean(), abs=1e-4)
    assert made.by_bleu.groupby("item")["accepted"].sum().tolist() == made.predictions["accepted"].tolist()


def test_a_record_counts_what_was_dropped_and_a_second_run_loads_no_model(run, tmp_path, monkeypatch):
    assert run().record()
    [row] = load_runs(tmp_path / "runs").to_dict("records")
    assert (row["problems"], row["dropped"], row["encoder"]) == (18, 1, "tiny-nli")
    monkeypatch.setattr(encoders, "load_model", lambda *_: pytest.fail("the scores were not kept"))
    assert run().metrics["examples/nli"]["acceptance"] == row["acceptance"]


def test_outputs_of_one_class_are_added(run):
    [three], [two] = run().probabilities.values(), run(labels="no,no,e", classes="n=no,c=no").probabilities.values()
    np.testing.assert_allclose(two[..., 1], three[..., 1:].sum(-1))


def test_a_two_class_file_is_scored_in_the_order_of_the_models_outputs(run, tmp_path):
    labels, head = dict(enumerate(CUES)), "AutoModelForSequenceClassification"
    folder = tiny_model(tmp_path / "always-entails", "bert", head=head, id2label=labels)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    model.classifier.bias.data = torch.tensor([99.0, 0, 0])
    model.save_pretrained(folder)
    rows = [[f"a b c {n}", "d e f g", label] for n, label in enumerate(["entailment", *["non-entailment"] * 2])]
    (path := tmp_path / "two.tsv").write_text(delimited([["sentence1", "sentence2", "gold_label"], *rows], "\t"))
    with pytest.raises(InputError, match="gives another order"):
        run(test=path, encoder=folder, labels="not_entailment,not_entailment,entailment")
    [found] = run(test=path, encoder=folder, labels="entailment,not_entailment,not_entailment").metrics.values()
    assert found["accuracy"] == pytest.approx(1 / 3, abs=1e-4)


def test_two_spellings_of_a_class_are_one_and_another_slip_is_named(easy, tmp_path):
    def training_labels(spelling):
        text = Path(easy).read_text().replace("contradiction", spelling).replace("a b", "b a")
        (other := tmp_path / f"{spelling}.csv").write_text(text)
        return {pair.label for pair in NliConfig(system="convnet", train=f"{easy},{other}").training.pairs}

    assert training_labels("contradictory") == set(CUES)
    with pytest.warns(UserWarning, match="a class of its own") as caught:
        training_labels("contradicton")
    assert "'contradicton', in 36 of 216 rows, looks like 'contradiction'" in str(caught[-1].message)


def test_the_controls(run, public):
    made = run(
        test=str(public / "snli/snli_1.0_test_hard.jsonl"),
        test_limit=40,
        permutations=20,
        system="infersent",
        train="examples/nli",
        epochs=1,
    )
    [found] = made.metrics.values()
    assert (
        found["bag_p_correct_all"] == 1
        and found["bag_p_flipped_all"] == 0
        and found["bag_omega_max"] == found["bag_accuracy"]
    )
    assert found["random_omega_max"] == 1 and found["random_acceptance"] == pytest.approx(1 / 3, abs=0.05)


def test_with_no_training_pairs_the_controls_learn_from_other_premises_only(run, easy, tmp_path):
    [found] = run(test=easy, test_limit=12).metrics.values()
    assert found["bag_accuracy"] == found["hypothesis_accuracy"] == 1
    # Each premise has its own words and one label, so only a leak could give it away.
    rows = [[f"p{n} q{n} r{n} s{n}", f"t{n} u{n} v{n} {w}", list(CUES)[n % 3]] for n in range(30) for w in "abcd"]
    (tmp_path / "own.csv").write_text(delimited([["premise", "hypothesis", "label"], *rows]))
    [found] = run(test=str(tmp_path / "own.csv"), test_limit=40).metrics.values()
    assert found["bag_accuracy"] < 0.5


@pytest.mark.parametrize("system", NETWORKS)
def test_each_network_learns_and_records(run, easy, system):
    made = run(system=system, train=easy, test=easy, test_limit=9, epochs=6, batch_size=12)
    assert made.record() and made.predictions["solved"].all() and made.predictions["seen"].all()
    assert "vectors" not in read_record(made.folder).weights


def test_the_convolution_is_pytorchs():
    ours, sentences = ConvEncoder(5), [torch.randn(length, 5) for length in (3, 1, 6)]
    for states, found in zip(sentences, ours(Tokens(torch.cat(sentences), torch.tensor([3, 1, 6]))), strict=True):
        states, maxima = states.T, []
        for layer in ours.layers:
            kernel = layer.weight.unflatten(1, (3, -1)).transpose(1, 2)
            states = torch.nn.functional.conv1d(states, kernel, layer.bias, padding=1).relu()
            maxima.append(states.amax(1))
        torch.testing.assert_close(found, torch.cat(maxima))


def test_glove(tmp_path):
    (path := tmp_path / "glove.txt").write_text("4 2\nthe 1 2\nthe end 9 9\nAda 3 4\r\nbad 1 x\n")
    assert word_vectors.from_file(["The", "Ada", "new"], path).tolist() == [[1, 2], [3, 4], [0, 0]]
    for word, message in (("bad", "line 5: expected a word and 2 numbers"), ("new", "none of the 1 words")):
        with pytest.raises(InputError, match=message):
            word_vectors.from_file([word], path)


def test_maximum_entropy_training_raises_the_entropy_and_the_saved_model_is_a_classifier(run, easy, tmp_path):
    encoder = str(tiny_model(tmp_path / "small", "bert", num_hidden_layers=1, initializer_range=0.1))
    values = {"system": "finetuned", "encoder": encoder, "train": easy, "epochs": 14, "lr": 0.004, "batch_size": 15}
    tested = {"test": easy, "test_limit": 12}
    plain, doubting = (run(**values, **tested, entropy_weight=weight) for weight in (0, 1))
    assert plain.predictions["solved"].all() and doubting.predictions["solved"].all()
    assert (
        plain.predictions["entropy_permuted"].mean()
        < 0.6
        < 1
        < doubting.predictions["entropy_permuted"].mean()
        <= math.log(3)
    )
    doubting.record()
    pd.testing.assert_frame_equal(
        *(
            each.predictions[["answer", "entropy"]]
            for each in (run(encoder=str(doubting.model_folder), **tested), doubting)
        )
    )


@pytest.mark.parametrize(("by_acceptance", "best"), [(False, 2), (True, 1)])
def test_choosing_by_acceptance_prefers_the_weights_whose_doubt_hides_no_answer(by_acceptance, best):
    class Scripted(Classifier):
        """Nearly uniform on nonsense. From its second epoch it is right once more, and leans towards the label."""

        def __init__(self):
            super().__init__()
            self.unused, self.epoch = torch.nn.Parameter(torch.zeros(1)), 0

        def forward(self, examples):
            self.epoch += self.training
            answers = [number % 2 if self.epoch > 1 or (sure == 5 and number > 1) else 0 for number, sure in examples]
            return torch.eye(2)[answers] * torch.tensor([[sure] for _, sure in examples]) + self.unused

    data = Labelled([(number, 5) for number in range(20)], torch.arange(20) % 2)
    found = finetune(Scripted(), data, data, training.Schedule(2), None, lambda e, _: (e[0], 0.01), 1, by_acceptance)
    assert [row["dev_acceptance"] for row in found.history] == [0.5, 1] and found.best_epoch == best


def test_interrupted_fine_tuning_ends_as_an_undisturbed_one(run, easy, tmp_path, monkeypatch):
    monkeypatch.setattr("blmlib.nli.config.PAIRS_BETWEEN_CHECKS", 8)
    monkeypatch.setattr(training, "CHECKPOINT_EVERY_SECONDS", 0)
    values = {"system": "finetuned", "train": easy, "limit": 30, "epochs": 1, "entropy_weight": 1}
    whole, save = run(**values, runs=str(tmp_path / "other")), checkpoints.save
    assert len(whole.fit.history) == 3
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(checkpoints, "save", lambda *arguments: (save(*arguments), 1 / 0))
        _ = run(**values).fit
    assert run(**values).fit.history == whole.fit.history


def test_a_pass_in_parts_shows_every_item_once():
    schedule = training.Schedule(6, parts=3)
    first, second = (
        torch.cat([training._items_of_epoch(10, schedule, epoch) for epoch in epochs])
        for epochs in ((1, 2, 3), (4, 5, 6))
    )
    assert sorted(first.tolist()) == sorted(second.tolist()) == list(range(10)) and not first.equal(second)


@pytest.mark.parametrize("family", ["roberta", "distilbert", "gpt2"])
def test_a_new_head_keeps_the_body_and_padding_changes_nothing(family, tmp_path):
    encoder = encoders.find_encoder(tiny_model(tmp_path, family))
    model, pairs = Transformer.with_new_head(encoder, list(CUES)).eval(), [("a b c d", "e f"), ("a", "b"), ("a b", "c")]
    torch.testing.assert_close(model(pairs), torch.cat([model([pair]) for pair in pairs]), atol=1e-4, rtol=0)
    ids = torch.tensor([[5, 6, 7]])
    torch.testing.assert_close(model.model.base_model(ids)[0], encoders.load_model(encoder)(ids)[0])


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"system": "convnet"}, "train must be given for system convnet"),
        ({"system": "finetuned", "choose_by_acceptance": True}, "needs an entropy_weight"),
        ({"entropy_weight": 1}, "entropy_weight applies to finetuned"),
        ({"labels": "x,y,z"}, "row 4: the label 'entailment' is none of the model's classes"),
        ({"test": "nowhere.csv"}, "Parameter test: 'nowhere.csv' is neither"),
        ({"treebank": "nowhere"}, "Parameter treebank"),
    ],
)
def test_faults(run, values, message):
    with pytest.raises(InputError, match=message):
        run(**values)


@pytest.mark.parametrize(
    ("premise", "message"), [("Too short.", "none of its 1 pairs has 4"), ("a b c d " * 50, "row 2: .* takes 160")]
)
def test_a_file_that_cannot_be_tested(run, premise, message, tmp_path):
    (tmp_path / "one.csv").write_text(f"premise,hypothesis,label\n{premise},a b c d e,e")
    with pytest.raises(InputError, match=message):
        run(test=str(tmp_path / "one.csv"))


def test_a_phase_shift_run(tmp_path):
    from blmlib import score_sentences

    model = str(tiny_model(tmp_path / "lm", "gpt2", head="AutoModelForCausalLM"))
    values = {"encoder": model, "shifts": 40, "per_paradigm": 3, "runs": str(tmp_path / "runs")}
    made = ShiftRun(ShiftConfig.check(values))
    good, bad = (score_sentences(made.pairs[side], model, 40) for side in ("good", "bad"))
    assert made.record() and made.predictions.query("shift == 40")["solved"].tolist() == (good > bad).tolist()
    assert load_runs(tmp_path / "runs")[["shift", "problems"]].values.tolist() == [[0, 12], [40, 12]]
    with pytest.raises(InputError, match="past the window"):
        ShiftConfig.check(values | {"shifts": "0,150"}).identity()


def test_changes_are_paired_with_shift_0():
    rows = pd.DataFrame(
        {"shift": [0] * 4 + [9] * 4, "item": list("abcddcba"), "solved": np.array([1, 1, 1, 0, 1, 1, 0, 0], bool)}
    )
    found = by_shift(rows.assign(good_score=-6.0, good_tokens=3, shorter=0.5)).loc[9]
    assert found[["accuracy", "change", "flipped", "nats"]].tolist() == [0.5, -0.25, 0.75, 2]


def test_a_model_with_tied_weights_is_checkpointed(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "CHECKPOINT_EVERY_SECONDS", 0)
    model = torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.Linear(2, 2))
    model[1].weight = model[0].weight
    steps = lambda _: {"loss": model(torch.ones(2)).sum()}, lambda: {"dev_score": 0, "dev_loss": 0}
    trained = training.fit(model, 1, *steps, training.Schedule(1), tmp_path / "state")
    assert training.fit(model, 1, pytest.fail, pytest.fail, training.Schedule(1), tmp_path / "state") == trained


def test_full_stops_are_put_back_before_repeats_are_removed(tmp_path):
    rows = [[f"a {n}{stop}", "b?", label] for stop in ("", ".") for n in range(5) for label in "en"]
    (path := tmp_path / "train.csv").write_text(delimited([["premise", "hypothesis", "label"], *rows]))
    pairs = NliConfig.check({"train": path, "add_full_stops": True}).training.pairs
    assert len(pairs) == 10 and {(pair.premise[-1], pair.hypothesis) for pair in pairs} == {(".", "b?")}
