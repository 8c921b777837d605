import json

import pytest
from support import ROOT, delimited

from blmlib import InputError, read_pairs
from blmlib.acceptability.minimal_pairs import read_minimal_pairs, stratified
from blmlib.data.conllu_files import read_treebank
from blmlib.data.textfiles import read_yaml
from blmlib.models.encoders import Encoder
from blmlib.nli.pairs import Pair, labels_of, read_set

PAIR = Pair('"Yes," she said.', "She spoke.", "entailment")


def written(folder, name, text):
    (folder / name).write_text(text, "utf-8")
    return folder / name


@pytest.mark.parametrize(
    ("entry", "options"),
    [
        ({"sentence1": PAIR.premise, "sentence2": "She spoke. ", "gold_label": "entailment", "label1": "neutral"}, {}),
        ({"context": PAIR.premise, "hypothesis": "She spoke.", "label": "e", "model_label": "c"}, {}),
        ({"Premise": PAIR.premise, "Hypothesis": "She spoke.", "Label": 2}, {"classes": "0=neutral, 2=Entailment"}),
        (
            {"A b": PAIR.premise, "premise": "She spoke.", "y": "E"},
            {"columns": "premise=A b,hypothesis=premise,label=y"},
        ),
        (
            {"text": f"(She spoke.)? {PAIR.premise}", "label": "e"},
            {"pattern": "{premise}|{hypothesis} || ({hypothesis})? {premise}"},
        ),
    ],
)
def test_layouts(entry, options, tmp_path):
    table = [list(entry), [str(value) for value in entry.values()]]
    files = {
        "a.jsonl": json.dumps(entry),
        "b.json": json.dumps([entry]),
        "c.csv": delimited(table),
        "d.tsv": delimited(table, "\t"),
    }
    for name, text in files.items():
        assert read_pairs(written(tmp_path, name, text), **options) == [PAIR]


def test_official_tab_separated_files_quote_nothing_and_unlabelled_pairs_are_counted(tmp_path):
    rows = [
        "gold_label\tsentence1_parse\tsentence1\tsentence2",
        '-\t(S)\t"Open\tx',
        f"entailment\t(S)\t{PAIR.premise}\tShe spoke.",
    ]
    found = read_set(str(written(tmp_path, "snli.txt", "\n".join(rows))), None, None, None)
    assert (found.pairs, found.unlabelled, found.pairs[0].item) == ([PAIR], 1, 2)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("premise,hypothesis,label\na,b,1", {}, "row 2: the label is the number 1.*parameter classes"),
        ("premise,hypothesis,label\na,b,", {}, "row 2: the label is empty"),
        ("premise,hypothesis,label\na,,e", {}, "row 2, hypothesis: the sentence is empty"),
        ("premise,hypothesis,label\na,b,-", {}, "none of its 1 pairs has a label"),
        ("premise,hypothesis,label\n", {}, "holds no entries"),
        ("a,b,c\n1,2,3", {}, "Expected these names: premise or sentence1.*parameter columns"),
        ("text,label\na,e", {}, "parameter pattern says how"),
        ("text,label\na,e", {"pattern": "{premise}/{hypothesis}"}, "row 2: the text 'a' fits no pattern"),
        ("text,label\na,e", {"pattern": "{premise}"}, "needs {premise} and {hypothesis}"),
        ("text,label\na,e", {"columns": "premis=a"}, "'premis' is no role"),
        ("text,label\na,e", {"columns": "premise"}, "is not like premise=first"),
        ("premise,hypothesis,label,gold\na,b,e,n", {"columns": "label=glod"}, "no column 'glod'"),
    ],
)
def test_faults(text, options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_pairs(written(tmp_path, "pairs.csv", text), **options)


def test_label_order_is_read_and_never_guessed():
    def model(*labels, head="BertForSequenceClassification"):
        return Encoder("m", "r", None, {"architectures": [head], "id2label": dict(reversed(list(enumerate(labels))))})

    assert labels_of(model("CONTRADICTION", "NEUTRAL", "ENTAILMENT")) == ["contradiction", "neutral", "entailment"]
    assert labels_of(model("LABEL_0", "LABEL_1"), "e, not-entailment") == ["entailment", "not_entailment"]
    three = model("entailment", "neutral", "contradiction")
    assert labels_of(three, "e,not_entailment,not_entailment") == ["entailment", "not_entailment", "not_entailment"]
    for faulty, given, message in (
        (model("LABEL_0", "LABEL_1", "LABEL_2"), None, "does not say which output.*parameter labels"),
        (model(), None, "does not say which output"),
        (model("a", "b", "c"), "e,n", "has 3 outputs"),
        (model("contradiction", "entailment"), "e,c", "gives another order"),
        (three, "not_entailment,not_entailment,entailment", "gives another order, entailment,neutral"),
        (three, "neutral,neutral,entailment", "gives another order"),
        (model("ENTAILS", "NEUTRAL", "CONTRADICTS"), "c,n,e", "gives another order"),
        (Encoder("m", "r", None, three.config | {"label2id": {"entailment": 2}}), None, "does not say which output"),
        (Encoder("m", "r", None, {"id2label": {"entailment": 0}}), None, "a name for each output's number"),
        (model(head="BertForMaskedLM"), None, "not a classifier"),
    ):
        with pytest.raises(InputError, match=message):
            labels_of(faulty, given)


@pytest.mark.parametrize(
    ("name", "labelled", "unlabelled"),
    [
        ("mnli/dev_matched.jsonl", 9815, 0),
        ("mnli/dev_mismatched_hard", 4530, 0),
        ("snli/dev.jsonl", 9842, 0),
        ("snli/snli_1.0_test_hard.jsonl", 500, 0),
        ("anli/R1/dev.jsonl", 1000, 0),
        ("anli/R3/dev.jsonl", 1200, 0),
        ("ocnli/dev.json", 2950, 50),
        ("glue_format_samples/MNLI/dev_matched.tsv", 1, 0),
        ("glue/RTE/dev.tsv", 277, 0),
        ("mnli/train_10k_llmsknow.csv", 10_000, 0),
        ("mnli/train_3k_olora.json", 3000, 0),
    ],
)
def test_public_files_keep_every_row(public, name, labelled, unlabelled):
    study = read_yaml(ROOT / "book/studies/nli_transformers.yml")["parameters"]
    found = read_set(str(public / name), study["columns"], study["pattern"], None)
    assert (len(found.pairs), found.unlabelled) == (labelled, unlabelled)


def test_blimp_gives_a_stratified_sample(public):
    _, pairs = read_minimal_pairs(str(public / "blimp"))
    sample = stratified(pairs, 10, seed=0)
    assert (len(pairs), pairs["phenomenon"].nunique(), pairs["item"].nunique()) == (10_050, 13, 10_050)
    assert sample["paradigm"].value_counts().tolist() == [10] * 67 and not sample.equals(stratified(pairs, 10, seed=1))


def test_a_treebank_loses_ranges_and_empty_nodes(tmp_path):
    words = [
        "1-2\tcan't\t_\t_\t_\t_\t_\t_\t_\t_",
        "1\tca\tcan\tAUX\t_\t_\t0\troot\t_\t_",
        "1.1\tgo\t_\tVERB\t_\t_\t_\t_\t_\t_",
    ]
    text = "\r\n".join(["# text = can't", *words, "2\tn't\tnot\tPART\t_\t_\t1\tadvmod\t_\t_", ""])
    assert read_treebank(written(tmp_path, "a.conllu", text)) == [
        (("ca", "n't"), ("AUX", "PART"), (0, 1), ("root", "advmod"), ("_", "_"))
    ]
    with pytest.raises(InputError, match="sentence 1: not CoNLL-U"):
        read_treebank(written(tmp_path, "b.conllu", "1\tword\n"))


@pytest.mark.parametrize(("ending", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r", "utf-16")])
def test_three_aligned_files_are_read_line_by_line(tmp_path, ending, encoding):
    sides = {
        "s1": [PAIR.premise, "Nobody agreed.", "It rained\x85 and\u2028snowed."],
        "s2": [PAIR.hypothesis, "They did.", "It was dry."],
        "labels": ["entailment", "-", "contradiction", "", ""],
    }
    for stem, lines in sides.items():
        (tmp_path / f"{stem}.dev").write_bytes(ending.join(lines).encode(encoding))
    pairs = read_pairs(tmp_path)
    assert pairs == [PAIR, Pair(sides["s1"][2], "It was dry.", "contradiction")]
    assert [pair.item for pair in pairs] == [1, 3]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("s2.dev", "One.\n", "s1 has 2, s2 has 1, labels has 2"),
        ("s2.dev", "\nTwo.\n", "line 1, hypothesis: the sentence is empty"),
        ("s1.train", "One.\nTwo.\n", r"2 files named s1\.\*"),
    ],
)
def test_aligned_files_that_do_not_line_up_are_refused(tmp_path, name, text, message):
    for each, lines in {"s1.dev": "A.\nB.\n", "s2.dev": "C.\nD.\n", "labels.dev": "e\nn\n", name: text}.items():
        written(tmp_path, each, lines)
    with pytest.raises(InputError, match=message):
        read_pairs(tmp_path)
