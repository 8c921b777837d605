"""Questions go out, and answers come back."""

import json

import pandas as pd
import pytest
import yaml
from support import delimited

import blmlib
from blmlib.exchange.items import read_export

MATRICES = "spray-load/ALT-ATL/I:40"
SETS = {MATRICES: "matrices", "kinship/test/1.2-3:20": "kinship", "examples/nli": "inference"}


@pytest.fixture
def exported(command, tmp_path):
    def export(data=MATRICES, *options):
        status, output = command("export", data, "items.jsonl", "--permutations", "4", *options)
        assert status == 0, output
        return [json.loads(line) for line in (tmp_path / "items.jsonl").read_text("utf-8").splitlines()]

    return export


@pytest.fixture
def scored(command, tmp_path):
    def score(rows, data="items.jsonl", *options):
        (tmp_path / "answers.csv").write_text(delimited([["id", "prediction"], *rows]), "utf-8")
        (tmp_path / "marks.csv").unlink(missing_ok=True)
        status, output = command("score", data, "answers.csv", "--out", "marks.csv", *options)
        return output if status else pd.read_csv(tmp_path / "marks.csv").set_index("name")

    return score


@pytest.mark.parametrize(("data", "task"), SETS.items())
def test_an_answer_may_be_a_text_a_letter_or_an_index(data, task, exported, scored):
    items = exported(data, "--controls", "--answer-by", "letter")
    assert {item["task"] for item in items} == {task} and len({item["id"] for item in items}) == len(items)
    assert {item["version"] for item in items} - {"permuted"} == {"intact", "no_context", "shuffled_rows", "rotated"}

    def answer(number, item):
        place = 0 if item["version"] == "no_context" else item["answer"]
        return (item["options"][place].upper(), f"({item['choices'][place].lower()})", str(place))[number % 3]

    rows = [[item["id"], answer(number, item)] for number, item in enumerate(items)]
    marks = scored(rows)
    firsts = pd.Series([item["answer"] == 0 for item in items if item["version"] == "no_context"])
    assert marks.loc[["accuracy", "rotated options"], "score"].tolist() == [1, 1]
    assert marks.loc["no context", ["score", "lead"]].tolist() == pytest.approx([firsts.mean(), 1 - firsts.mean()])
    pd.testing.assert_frame_equal(scored(rows, data, "--permutations", "4"), marks)


def test_errors_are_counted_by_label_and_no_answer_is_wrong(exported, scored):
    items = exported()
    picks = [str(item["labels"].index("LexPrep")) for item in items[:10]] + ["-"] * 4
    marks = scored(
        [
            [item["id"], pick]
            for item, pick in zip(items, picks + [str(each["answer"]) for each in items[14:]], strict=True)
        ]
    )
    assert marks.loc[["accuracy", "LexPrep", "no answer", "guessing"], "score"].tolist() == pytest.approx(
        [0.65, 0.25, 0.1, 1 / len(items[0]["options"])]
    )
    assert marks.loc["accuracy", "low"] < 0.65 < marks.loc["accuracy", "high"]


def test_permuted_pairs_get_the_measures_of_acceptance(exported, scored):
    items = exported("examples/nli")
    marks = scored(
        [[item["id"], "-" if "permuted-1#" in item["id"] else item["choices"][item["answer"]]] for item in items]
    )
    assert marks.loc[["accuracy", "mean acceptance", "Ω max", "Ω 1.0"], "score"].tolist() == [1, 0.75, 1, 0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows[:3] + rows[5:], "no answer for the item {3}, nor for 1 more"),
        (lambda rows: [*rows, rows[2]], "row 42: the item {2} is answered twice. It is also at answers.csv, row 4"),
        (lambda rows: [*rows, ["other", "A"]], "the data has no item 'other'"),
        (lambda rows: [[rows[0][0], "Z"], *rows[1:]], "for the item {0}, 'Z' is none of its options"),
        (lambda rows: [[rows[0][0], ""], *rows[1:]], "for the item {0}, its answer is empty"),
    ],
)
def test_a_fault_in_the_answers_is_named(change, message, exported, scored):
    ids = [item["id"] for item in exported()]
    assert message.format(*ids) in scored(change([[name, "A"] for name in ids]))


def test_the_export_is_not_taken_for_its_own_answers_and_is_never_replaced(exported, command):
    pd.DataFrame(exported())[["id", "answer"]].to_csv("gold.csv", index=False)
    assert "right for every item" in command("score", "items.jsonl", "gold.csv")[1]
    assert "is the export" in command("score", "items.jsonl", "items.jsonl")[1]
    assert "exists already" in command("export", MATRICES, "items.jsonl")[1]


def test_a_files_task_is_told_by_its_columns(command, tmp_path):
    blmlib.write_problems(blmlib.read_problems(MATRICES), tmp_path / "matrices.xlsx")
    blmlib.write_puzzles(blmlib.read_puzzles("kinship/all/1.2:5"), tmp_path / "kinship.csv")
    pairs = [
        {"premise": p.premise, "hypothesis": p.hypothesis, "label": p.label} for p in blmlib.read_pairs("examples/nli")
    ]
    pd.DataFrame(pairs).to_parquet(tmp_path / "inference.parquet")
    for name in ("matrices.xlsx", "kinship.csv", "inference.parquet"):
        assert command("export", name, f"{name}.jsonl", "--limit", "3")[0] == 0
        items = read_export(f"{name}.jsonl")
        assert {item.task for item in items} == {name.partition(".")[0]} and len({item.item for item in items}) == 3


def test_a_log_in_the_harnesss_layout(command, tmp_path):
    assert command("export", MATRICES, "my task", "--to", "lm-eval", "--controls")[0] == 0
    task = yaml.safe_load((tmp_path / "my task/blmlib_my_task.yaml").read_text())
    assert task["dataset_kwargs"]["data_files"]["test"] == str(tmp_path / "my task/blmlib_my_task.jsonl")
    docs = [item.model_dump() for item in read_export("my task/blmlib_my_task.jsonl")]

    def score(docs):
        likelihoods = [[[str(-1.0 - (place != 2)), "False"] for place in range(len(doc["choices"]))] for doc in docs]
        lines = [json.dumps({"doc": doc, "filtered_resps": own}) for doc, own in zip(docs, likelihoods, strict=True)]
        (tmp_path / "logs/model").mkdir(parents=True, exist_ok=True)
        (tmp_path / "logs/model/samples_task.jsonl").write_text("\n".join(lines))
        return command("score", "my task", "logs")[1]

    assert f"Accuracy: {sum(doc['answer'] == 2 for doc in docs) / 40:.4f}" in score(docs)
    assert "asked another question" in score([docs[0] | {"options": docs[0]["options"][::-1]}, *docs[1:]])


def test_answers_to_another_sample_of_the_same_names_are_refused(exported, scored):
    rows = [[item["id"], str(item["answer"])] for item in exported(MATRICES, "--data-seed", "1")]
    assert "the data has no item" in scored(rows, MATRICES)
    assert scored(rows, MATRICES, "--data-seed", "1").loc["accuracy", "score"] == 1
    assert scored([[name.partition("#")[0], pick] for name, pick in rows]).loc["accuracy", "score"] == 1


def test_a_favourite_letter_shows_and_so_does_the_strongest_shortcut(exported, scored):
    items = exported("spray-load/context-proof/I:40", "--controls", "--answer-by", "letter")
    shares = scored([[item["id"], "A"] for item in items])["score"]
    assert shares[["same choice when rotated", "its commonest letter", "a possible form"]].tolist() == [0, 1, 0.5]
