import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import matthews_corrcoef

from blmlib import load_runs
from blmlib.errors import InputError
from blmlib.experiments.scores import difference, score
from blmlib.pretraining import downstream
from blmlib.pretraining.downstream import DownstreamConfig, DownstreamRun, block_ends
from blmlib.pretraining.tasks import TASKS, read_task

ROWS = {
    "cola": {"glue/CoLA/train.tsv": 8551, "glue/CoLA/dev.tsv": 1043},
    "rte": {"glue/RTE/train.tsv": 2490, "glue/RTE/dev.tsv": 277},
    "mrpc": {"glue/MRPC/train.tsv": 3667, "glue/MRPC/dev.tsv": 408},
    "sst-2": {"glue/SST-2/train.tsv": 25_000, "glue/SST-2/dev.tsv": 872},
    "qnli": {"glue/QNLI/dev.tsv": 5463, "glue_format_samples/QNLI/train.tsv": 1},
    "paws": {"paws/dev.tsv": 8000, "paws/test.tsv": 8000},
    "qqp": {"qqp/quora_partition_dev.txt": 10_000, "qqp/quora_partition_test.txt": 10_000}
    | {f"glue_format_samples/QQP/{part}.tsv": 1 for part in ("train", "dev")},
    "mnli": {"mnli/dev_matched.jsonl": 9815}
    | {f"glue_format_samples/MNLI/{part}.tsv": 1 for part in ("train", "dev_matched", "dev_mismatched")},
}


@pytest.mark.parametrize("task", TASKS)
def test_every_row_of_the_public_files_is_read(task, public):
    for name, rows in ROWS[task].items():
        found = read_task(task, name, header="question1,question2,label" if name.startswith("qqp") else None)
        assert found.rows == len(found.items) == rows
        assert rows == 1 or {item.label for item in found.items} == set(range(len(TASKS[task].classes)))


@pytest.mark.parametrize(
    ("task", "text"),
    [
        ("cola", 'x\t1\t\t"Go, he said.\nx\t0\t*\tHe go."\n'),
        ("sst-2", 'sentence\tlabel\n"Go, he said.\t1\nHe go."\t0\n'),
        ("mrpc", '\ufeffQuality\t#1 ID\t#2 ID\t#1 String\t#2 String\n1\t1\t2\t"Go, he said.\tb\n0\t3\t4\tHe go."\tb\n'),
        ("sst-2", 'sentence\tlabel\n"""Go, he said."\t1\n"He go."""\t0\n'),
        ("cola", 'Text,Label\n"""Go, he said.",1.0\n"He go.""",0\n'),
    ],
)
def test_a_quotation_mark_is_text_in_an_official_file_and_quoting_in_a_users(task, text, tmp_path):
    (path := tmp_path / "a.tsv").write_text(text, encoding="utf-8")
    items = read_task(task, str(path)).items
    assert [(item.sentences[0], item.label) for item in items] == [('"Go, he said.', 1), ('He go."', 0)]


def test_rows_that_cannot_be_used_are_counted_and_a_strange_label_is_refused(tmp_path):
    (path := tmp_path / "a.csv").write_text("premise,hypothesis,label\na,b,Neutral\na,,neutral\na,b,-\n")
    assert read_task("mnli", str(path)).describe().items() >= {"rows": 3, "problems": 1}.items()
    with pytest.raises(InputError, match=r"row 2: the label 'Neutral' is none of rte's"):
        read_task("rte", str(path))


def outcomes(random, items, skill):
    labels = (random.random(items) < 0.7).astype(int)
    return pd.DataFrame({"item": range(items), "label": labels, "solved": random.random(items) < skill})


def test_matthews_is_scikit_learns_and_its_interval_covers():
    random = np.random.default_rng(0)
    rows = outcomes(random, 200_000, 0.7)
    truth = matthews_corrcoef(rows["label"], rows["label"] == rows["solved"])
    assert score(rows, metric="matthews")["score"] == pytest.approx(truth)
    found = pd.DataFrame(score(outcomes(random, 200, 0.7), metric="matthews") for _ in range(300))
    assert 0.92 < ((found["low"] < truth) & (truth < found["high"])).mean() < 0.985
    assert score(rows.assign(solved=rows["label"] == 1), metric="matthews")["score"] == 0


def test_a_difference_is_paired_where_it_can_be():
    rows = outcomes(np.random.default_rng(0), 500, 0.6)
    better = rows.assign(solved=rows["solved"] | (rows["item"] < 50))
    paired, unpaired = (difference(better, rows[::-1].assign(run=run)) for run in (0, 1))
    assert paired["value"] == pytest.approx(unpaired["value"]) and unpaired["low"] < 0 < paired["low"]


def test_a_run_learns_order_from_natural_text_and_cannot_from_shuffled(on, tmp_path):
    lines = [f"{words} {n % 40},{label}" for n in range(200) for words, label in (("king poet", 1), ("poet king", 0))]
    for name, part in (("train", lines), ("test", lines[:80])):
        (tmp_path / f"{name}.csv").write_text("\n".join(["sentence,label", *part]))
    files = {"task": "sst-2", "train": str(tmp_path / "train.csv"), "test": str(tmp_path / "test.csv")}
    for model, order in (("natural", "natural"), ("natural", "shuffled"), ("no-positions", "natural")):
        config = DownstreamConfig(**on(f"{model}-seed0"), **files, lr=0.02, epochs=5, train_order=order)
        DownstreamRun(config).record()
    found = load_runs(tmp_path / "runs").set_index(["encoder", "train_order", "test"]).sort_index()
    natural, shuffled, blind = (
        found.loc[f"{model}-seed0", order]["accuracy"].tolist()
        for model, order in (("natural", "natural"), ("natural", "shuffled"), ("no-positions", "natural"))
    )
    assert natural[0] > 0.95 > 0.6 > natural[1] and shuffled[0] < 0.6 and blind[0] == 0.5
    assert set(found["control"]) == {0.5} and set(found["seen"]) == {1}


def test_each_block_is_coded_by_a_model_of_the_earlier_ones_alone(on, monkeypatch):
    assert block_ends(50_000) == [64, 120, 226, 425, 800, 1504, 2828, 5318, 10_000]
    run, seen = DownstreamRun(DownstreamConfig(**on(), limit=200, description_length=True)), []
    monkeypatch.setattr(run, "_finetuned", lambda items, epochs: (seen.append((items, epochs)), None))

    def quarter_for_the_label(examples, _, load):
        load()
        start = len(seen[-1][0])
        block = run.learnt[start : start + len(examples)]
        assert examples == [item.sentences for item in block]
        return np.where(np.eye(2)[[item.label for item in block]], 0.25, 0.75)

    monkeypatch.setattr(downstream, "probabilities", quarter_for_the_label)
    assert run.blocks["bits"].sum() == pytest.approx(64 + 2 * (200 - 64))
    assert seen == [(run.learnt[:end], 3) for end in block_ends(200)[:-1]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"task": "sst2"}, "Did you mean 'sst-2'"),
        ({"task": "rte"}, "only judgements for the task cola"),
        ({"limit": 100, "description_length": True}, "at least 128"),
        ({"columns": "first=words"}, "no column 'words'"),
    ],
)
def test_bad_parameters_are_refused_before_training(change, message, on):
    with pytest.raises(InputError, match=message):
        DownstreamRun(DownstreamConfig.check(on() | change))
