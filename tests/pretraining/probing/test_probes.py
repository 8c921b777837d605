import numpy as np
import pandas as pd
import pytest
import torch
from support import tiny_model
from transformers import AutoModel, AutoModelForMaskedLM, AutoTokenizer, ByT5Tokenizer

from blmlib.acceptability.stimuli import read_stimuli
from blmlib.acceptability.verb_probes import VerbProbeConfig, VerbProbeRun
from blmlib.data.conllu_files import TaggedSentence, read_treebank
from blmlib.data.grammar import treebank
from blmlib.errors import InputError
from blmlib.models.embedding import EmbeddingSpec
from blmlib.models.tokens import Tokens
from blmlib.models.training import Schedule, seeded
from blmlib.pretraining.probing import probes
from blmlib.pretraining.probing.probes import (
    Linear,
    Part,
    Perceptron,
    Setting,
    frontier,
    head_scores,
    search,
    train_probe,
)
from blmlib.pretraining.probing.sentence_probes import SentenceProbeConfig, SentenceProbeRun
from blmlib.pretraining.probing.sentence_tasks import DERIVED, derive
from blmlib.pretraining.probing.treebanks import depth, read_trees, word_vectors
from blmlib.pretraining.probing.word_probes import WordProbeConfig, WordProbeRun

CPU = torch.device("cpu")


def labelled(seed, noise=False):
    with seeded(seed):
        vectors = Tokens.of_vectors(torch.randn(300, 6))
        targets = torch.randint(3, (300,)) if noise else vectors.vectors[:, :3].argmax(1)
    return Part(vectors, Tokens(targets, vectors.lengths))


def test_a_words_vector_is_the_mean_of_its_own_tokens(study, bert):
    words = ("The", "zebra's", "New York", "é", "poet", ".")
    for folder in (study / "models/natural-seed0", bert):
        inputs = AutoTokenizer.from_pretrained(folder)(list(words), is_split_into_words=True, return_tensors="pt")
        states, owners = AutoModel.from_pretrained(folder)(**inputs)[0][0], np.array(inputs.word_ids())
        expected = torch.stack([states[owners == word].mean(0) for word in range(len(words))])
        found = word_vectors([TaggedSentence(words, (), (), ())] * 2, EmbeddingSpec.of(folder, -1, "tokens"))
        torch.testing.assert_close(found.vectors, expected.repeat(2, 1), atol=1e-5, rtol=0)


def test_a_word_may_choose_the_root_or_a_word_of_its_own_sentence():
    words = Tokens(torch.tensor([[1.0], [2], [3]]), torch.tensor([1, 2]))
    found = head_scores(words.vectors, torch.tensor([[5.0], [10], [20], [30]]), words)
    assert found.tolist() == [[5, 10, -np.inf], [10, 40, 60], [15, 60, 90]]


def test_the_factors_penalty_is_the_nuclear_norm_once_trained():
    norms, part = [], labelled(0)
    for alpha in (0.01, 0.05):
        with seeded(0):
            probe = Linear(Setting(alpha=alpha), 6, 3)
        train_probe(probe, part, part, Schedule(1, lr=0.05, batch_size=1, warmup=0.05))
        optimiser = torch.optim.LBFGS(probe.parameters(), max_iter=200, line_search_fn="strong_wolfe")

        def loss(probe=probe, optimiser=optimiser):
            optimiser.zero_grad()
            (
                value := torch.nn.functional.cross_entropy(probe(part.vectors), part.targets.vectors) + probe.penalty()
            ).backward()
            return value

        optimiser.step(loss)
        assert probe.penalty().item() == pytest.approx(alpha * probe.complexity(), rel=0.01)
        norms.append(probe.complexity())
    assert norms[0] > 1.5 * norms[1] > 0


def test_a_search_chooses_on_development_data_and_resumes(monkeypatch):
    settings, schedule = [Setting((1,), 0.5), Setting(), Setting((1, 1), 0.5)], Schedule(10, lr=0.05)
    arguments = (Perceptron, settings, [labelled(0), labelled(1), labelled(2, noise=True)], 3, schedule, CPU, "key")
    table, solved = search(*arguments)
    assert table["chosen"].tolist() == [False, True, False] and table["dev"][1] > 0.9 > 0.45 > table["test"][1]
    assert solved.mean() == pytest.approx(table["test"][1]) and table["complexity"][1] == 6 * 3 + 3
    monkeypatch.setattr(probes, "train_probe", pytest.fail)
    pd.testing.assert_frame_equal(search(*arguments)[0], table)


def test_the_frontier():
    table = pd.DataFrame({"complexity": [4, 1, 2, 2, 3], "dev": [0.9, 0.5, 0.6, 0.7, 0.7]})
    assert frontier(table).index.tolist() == [1, 3, 0]


@pytest.mark.parametrize("probe", ["mlp", "linear"])
@pytest.mark.parametrize("task", ["pos", "arcs", "parsing"])
def test_vectors_that_hold_the_answer_are_read_perfectly(task, probe, on, monkeypatch):
    def perfect(sentences, *_):
        kinds = ["NOUN", "VERB", "ADJ", "ADP", "ADV", "DET", "PUNCT", "nsubj", "obj", "nmod"]
        rows = [
            [*np.eye(30)[place], *np.eye(30)[head], *(name in (tag, label) for name in kinds)]
            for each in sentences
            for place, (tag, head, label) in enumerate(zip(each.tags, each.heads, each.labels, strict=True), 1)
        ]
        return Tokens(torch.tensor(rows).float(), torch.tensor([len(each.words) for each in sentences]))

    monkeypatch.setattr("blmlib.pretraining.probing.word_probes.word_vectors", perfect)
    monkeypatch.setattr(WordProbeConfig, "settings", [Setting((64,)) if probe == "mlp" else Setting(alpha=0)])
    run = WordProbeRun(WordProbeConfig(**on(), task=task, probe=probe, lr=0.03, epochs=3))
    words = sum(len(each.words) for each in run.test)
    assert len(run.predictions) == {"pos": words, "arcs": words - 200, "parsing": 200}[task]
    assert run.predictions["solved"].mean() > 0.99 and (run.predictions["control"].mean() == 1) == (task == "pos")


def test_configurations_cover_the_papers_ranges():
    mlp, linear = (WordProbeConfig(probe=probe, configurations=48).settings for probe in ("mlp", "linear"))
    assert sorted(len(each.widths) for each in mlp) == sorted([*range(6)] * 8)
    assert all(32 <= each.widths[0] <= 1024 and min(each.widths) > 0 for each in mlp if each.widths)
    assert [linear[n].alpha for n in (0, 1, -1)] == [0, 2**-10, 8] and 0.48 < max(each.dropout for each in mlp) <= 0.5


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_treebank_keeps_its_sentences_whatever_ends_its_lines(end, tmp_path):
    lines = ["# text = a", "1\ta\t_\tX\t_\tTense=Past\t0\troot\t_\t_", ""] * 2
    (path := tmp_path / "a.conllu").write_text(end.join(lines), newline="")
    assert read_treebank(path) == [(("a",), ("X",), (0,), ("root",), ("Tense=Past",))] * 2


def test_heads_that_form_no_tree_are_refused(tmp_path):
    assert depth(TaggedSentence(("a", "b", "c"), (), (2, 0, 1), ())) == 3
    (path := tmp_path / "a.conllu").write_text("1\ta\t_\tX\t_\t_\t2\tdep\t_\t_\n2\tb\t_\tX\t_\t_\t1\tdep\t_\t_\n")
    with pytest.raises(InputError, match="sentence 1: the heads of 'a b' form no tree"):
        read_trees(str(path), "test")


def test_the_treebank_is_read_whole_and_gives_seven_balanced_tasks_with_disjoint_parts(public):
    path = public / "ud_ewt/en_ewt-ud-train.conllu"
    lines, trees = path.read_text("utf-8").split("\n"), read_treebank(path)
    assert len(trees) == sum(line.startswith("# sent_id") for line in lines)
    assert sum(len(tree.words) for tree in trees) == sum(line.split("\t")[0].isdigit() for line in lines)
    for task in DERIVED:
        rows = derive(task, trees, 0)
        sizes = pd.crosstab(rows["part"], rows["label"])
        assert len(sizes) == 3 and (sizes.nunique(axis=1) == 1).all() and sizes.min(axis=None) > 0
        assert rows.groupby("group")["part"].nunique().max() == 1 and rows["text"].is_unique


def test_derived_labels_are_right():
    trees = treebank()[:500]
    for text, label, noun in derive("subj_number", trees, 0)[["text", "label", "group"]].to_numpy():
        first = next(tree for tree in trees if " ".join(tree.words) == text)
        assert noun == first.words[first.labels.index("nsubj")] and noun.endswith("s") == (label == "Plur")
    shifted = derive("bigram_shift", trees, 0)
    assert ((shifted["text"] == shifted["group"]) == (shifted["label"] == "O")).all()
    for text, label in derive("sentence_length", trees, 0)[["text", "label"]].to_numpy():
        assert label == str(sum(len(text.split()) >= first for first in (9, 13, 17, 21, 26)))


def test_sentevals_layout(on, tmp_path):
    lines = [
        f'{part}\t{label}\textra\t" {word} {n}'
        for part in ("tr", "va", "te")
        for n in range(40)
        for label, word in ("Oa", "Cb")
    ]
    (path := tmp_path / "odd_man_out.txt").write_text("\n".join(lines))
    run = SentenceProbeRun(SentenceProbeConfig(**on(), task="odd_man_out", test=str(tmp_path), epochs=2, limit=50))
    assert run.rows["part"].value_counts().to_dict() == {"dev": 80, "test": 80, "train": 50}
    assert (
        run.rows["text"].str.startswith('" ').all() and run.predictions["control"].all() and len(run.searched[0]) == 10
    )
    for change, message in (
        ({"test": str(path)}, "the file of odd_man_out"),
        ({"task": "odd_man_out"}, "SentEval's own"),
    ):
        with pytest.raises(InputError, match=message):
            SentenceProbeConfig(**on(), **change).identity()


def test_every_published_stimulus_is_read(public):
    linzen, gulordava, marvin = (
        read_stimuli(f"agreement/{name}")[1] for name in ("linzen", "gulordava", "marvin_linzen")
    )
    lines = sum(len(path.read_text().splitlines()) for path in (public / "agreement/marvin_linzen").iterdir())
    assert (len(linzen), len(marvin), marvin["condition"].nunique()) == (7489, lines // 2, 15)
    assert gulordava["condition"].value_counts().to_dict() == {"generated": 369, "original": 41}
    assert gulordava["group"].nunique() == 41 and linzen["good"].str.islower().all()
    assert not pd.concat([linzen, gulordava])["after"].str.contains("<eos>").any()


@pytest.mark.parametrize(
    ("files", "after"),
    [
        ({"a.text": "the cats sleep . <eos>\n", "a.gold": "2\tSleep\tSleeps\t0\n"}, " ."),
        ({"a.txt": "True\tthe cats sleep\nFalse\tthe cats sleeps"}, " ."),
        ({"a.csv": "good,bad\nthe cats sleep.,the cats sleeps.\n"}, "."),
        (
            {
                "a.tab": "pattern\tconstr_id\tform\tclass\ttype\tlen_prefix\tsent\n"
                + "".join(
                    f'p\t1\t{form}\tgenerated\t2\t"the cats nonce "" <eos>"\n'
                    for form in ("sleep\tcorrect", "sleeps\twrong")
                )
            },
            ' "',
        ),
    ],
    ids=["Linzen", "Marvin", "own", "Gulordava"],
)
def test_each_layout_of_stimuli(files, after, tmp_path):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert read_stimuli(str(tmp_path))[1].iloc[:, :4].to_numpy().tolist() == [["the cats ", "sleep", "sleeps", after]]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.text": "the cats sleep\n", "a.gold": "1\tsleep\tsleeps\t0\n"}, "is 'cats' and not 'sleep'"),
        ({"a.text": "a b\na b\n", "a.gold": "1\tb\tc\t0\n"}, "They must match"),
        ({"a.txt": "False\ta b\nTrue\ta c"}, "line 1: expected True"),
        ({"a.csv": "good,bad\na cat is,the cats is\n"}, "do not differ in exactly one word"),
    ],
)
def test_stimuli_that_do_not_line_up_are_refused(files, message, tmp_path):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_stimuli(str(tmp_path))


def test_agreement_is_the_models_own_choice_and_longer_forms_are_skipped(tmp_path):
    folder = tiny_model(tmp_path / "model", "bert", head="AutoModelForMaskedLM")
    (path := tmp_path / "a.csv").write_text(
        "good,bad\nde le chat,de les chat\nde la x,de lax x\nde ж x,de le x\n", "utf-8"
    )
    rows = VerbProbeRun(VerbProbeConfig(encoder=str(folder), test=str(path), runs=str(tmp_path))).predictions
    tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModelForMaskedLM.from_pretrained(folder)
    logits = model(**tokenizer("de [MASK] chat", return_tensors="pt")).logits[0, 2]
    good, bad = logits.log_softmax(0)[tokenizer.convert_tokens_to_ids(["le", "les"])].tolist()
    assert rows[["item", "good_score", "bad_score"]].to_numpy().tolist() == [pytest.approx([1, good, bad], abs=1e-4)]
    assert rows["solved"][0] == (good > bad)


def test_an_even_sample_has_as_many_of_each_condition():
    assert set(VerbProbeConfig(test_limit=15, even=True).data[2]["condition"].value_counts()) == {5}


def test_the_encoder_reads_a_contraction_as_written_and_both_its_words_get_its_vector(bert, tmp_path):
    lines = [("1-2", "du", "_", "_"), (1, "de", "ADP", 3), (2, "le", "DET", 3), (3, "x", "NOUN", 0)]
    (path := tmp_path / "a.conllu").write_text(
        "".join("{}\t{}\t_\t{}\t_\t_\t{}\tdep\t_\t_\n".format(*n) for n in lines)
    )
    states = AutoModel.from_pretrained(bert)(**AutoTokenizer.from_pretrained(bert)("du x", return_tensors="pt"))[0][0]
    found = word_vectors(read_treebank(path), EmbeddingSpec.of(bert, -1, "tokens"))
    torch.testing.assert_close(found.vectors, states[[1, 1, 2]], atol=1e-5, rtol=0)


def test_a_word_probe_reports_its_share_of_unknown_tokens(bert, tmp_path):
    (path := tmp_path / "a.conllu").write_text(
        "1\tle\t_\tX\t_\t_\t0\troot\t_\t_\n2\tж\t_\tX\t_\t_\t1\tdep\t_\t_\n", "utf-8"
    )
    with pytest.warns(UserWarning, match="50.0% of the tokens of .*a.conllu are unknown"):
        WordProbeRun(WordProbeConfig(encoder=bert, test=str(path), runs=str(tmp_path)))


def test_a_tokenizer_with_no_offsets_is_refused_before_embedding(bert, monkeypatch):
    monkeypatch.setattr("blmlib.models.encoders.load_tokenizer", lambda _: ByT5Tokenizer())
    monkeypatch.setattr("blmlib.pretraining.probing.word_probes.cached_vectors", pytest.fail)
    with pytest.raises(InputError, match="does not say which characters a token covers"):
        WordProbeConfig.prepare([WordProbeConfig(encoder=bert)])
