"""A sentence probe on a file of one's own."""

import gzip

import pandas as pd
import pytest

from blmlib.data.reading import Reading
from blmlib.errors import InputError
from blmlib.experiments.runs import read_record
from blmlib.pretraining.probing.sentence_files import read_sentences, read_senteval
from blmlib.pretraining.probing.sentence_probes import SentenceProbeConfig, SentenceProbeRun

ROWS = [
    (part, label, f'"Zoë," {verb} {part} {number}')
    for part in ("tr", "va", "te")
    for number in range(10)
    for label, verb in (("ACT", "calls"), ("PASS", "is called"))
]
TABLE = pd.DataFrame(ROWS, columns=["split", "label", "sentence"])


def senteval(path, rows=ROWS, encoding="utf-8"):
    path.write_text("\n".join(map("\t".join, rows)), encoding)
    return path


def table(folder, rows):
    rows.to_csv(path := folder / "mine.csv", index=False)
    return path


def test_a_users_task_is_recorded_under_its_own_name(bert, tmp_path):
    path = senteval(tmp_path / "my_task.txt")
    run = SentenceProbeRun(SentenceProbeConfig(encoder=bert, test=str(path), epochs=1, runs=str(tmp_path)))
    run.record()
    summary = read_record(run.folder).summary
    assert summary["config"]["task"] == "my_task" and summary["data"]["test my_task.txt"]["rows"] == 60
    assert SentenceProbeConfig(test=str(path), task="voice").task_name == "voice"
    assert SentenceProbeConfig(test=str(tmp_path), task="my_task").task_file == path


def test_every_container_and_spelling_of_one_task_is_one_run(bert, tmp_path):
    def identity(name, **options):
        return SentenceProbeConfig(encoder=bert, test=str(tmp_path / name), **options).identity()

    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(senteval(tmp_path / "a.txt").read_bytes()))
    TABLE.to_csv(tmp_path / "a.csv.gz")
    TABLE.to_csv(tmp_path / "a.tsv", sep="\t", index=False, quoting=3)
    TABLE.replace({"tr": "Train", "va": "validation", "te": "test"}).to_excel(tmp_path / "a.xlsx")
    TABLE.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    TABLE.to_parquet(tmp_path / "a.parquet")
    expected = identity("a.txt")
    for suffix in ("txt.gz", "csv.gz", "tsv", "xlsx", "jsonl", "parquet"):
        assert identity(f"a.{suffix}") == expected, suffix
    TABLE.to_csv(tmp_path / "quoted.txt", sep="\t", index=False, header=False)
    assert identity("quoted.txt", quoting="csv") == expected != identity("quoted.txt")
    senteval(tmp_path / "old.txt", encoding="cp437")
    assert identity("old.txt", encoding="cp437") == expected
    table(tmp_path, TABLE.assign(label=[0, 1] * 30).rename(columns={"sentence": "mine"}))
    assert identity("mine.csv", columns="text=mine", classes="0=ACT,1=PASS") == expected
    with pytest.raises(InputError, match="no column 'mien'"):
        identity("a.parquet", columns="text=mien")


def test_rows_that_are_left_out_are_counted_and_the_rest_keep_their_places(tmp_path):
    rows = TABLE.copy()
    rows.loc[0, "label"], rows.loc[1, "sentence"], rows.loc[4, "label"] = "-1", "", "act"
    with pytest.warns(UserWarning, match="read 60 rows, and left out 1 with no label, and 1 with an empty sentence"):
        found, tally = read_sentences(table(tmp_path, rows))
    assert list(found.index) == [*range(2, 60)] and set(found["label"]) == {"ACT", "PASS"}
    assert tally.left_out.total() == 2


def test_sentevals_labels_are_classes_as_written_and_a_stray_one_is_named(tmp_path):
    words = ["hidden", "-1", "C", "c"]
    assert (
        list(read_senteval(senteval(tmp_path / "word_content.txt", [("tr", w, "a") for w in words]))["label"]) == words
    )
    with pytest.warns(UserWarning, match="'PAS', in 1 of 61 rows, looks like 'PASS'"):
        read_senteval(senteval(tmp_path / "mine.txt", [*ROWS, ("te", "PAS", "a")]))


def test_a_table_without_parts_is_split_by_the_seed_and_keeps_groups_whole(tmp_path):
    path = table(tmp_path, pd.concat([TABLE.drop(columns="split")] * 2))
    rows, other = (read_sentences(path, Reading(), seed)[0] for seed in (0, 1))
    sizes = pd.crosstab(rows["label"], rows["part"])[["train", "dev", "test"]]
    assert sizes.to_numpy().tolist() == [[42, 6, 12]] * 2 and not rows["part"].equals(other["part"])
    assert rows.groupby("text")["part"].nunique().max() == 1
    rows = read_sentences(table(tmp_path, TABLE.drop(columns="split").assign(group=[n // 2 for n in range(60)])))[0]
    assert rows.groupby("group")["part"].nunique().tolist() == [1] * 30


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([*ROWS, ("tst", "ACT", "a")], "line 61: the part 'tst' is none of tr, va, te"),
        ([*ROWS, ("te", "a")], "line 61: 'te a' is not tr, va or te, a class and a sentence"),
        ([*ROWS, ("te", "", "a")], "line 61: the label is empty"),
        ([("ACT", "a")], "no header.*text or sentence.*SentEval's layout"),
    ],
)
def test_a_faulty_line_is_named(rows, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_senteval(senteval(tmp_path / "mine.txt", rows))


def test_sentences_that_the_tokenizer_cannot_tell_apart_are_reported(bert, tmp_path):
    path = senteval(tmp_path / "mine.txt", [*ROWS, ("te", "ACT", "ж"), ("te", "PASS", "я")])
    with pytest.warns(UserWarning, match="In 2 of the 22 items of mine.txt"):
        SentenceProbeRun(SentenceProbeConfig(encoder=bert, test=str(path), runs=str(tmp_path)))


@pytest.mark.parametrize(
    ("labels", "said", "classes"),
    [(["n", "N"], "'n' and 'N' are taken as one class", "n=one,N=other"), (["+", "-"], "as in -=minus", "-=minus")],
)
def test_two_classes_do_not_become_one_unsaid(labels, said, classes, tmp_path, recwarn):
    path = table(tmp_path, TABLE.assign(label=labels * 30))
    assert read_sentences(path)[0]["label"].nunique() == 1 and any(said in str(each.message) for each in recwarn)
    assert read_sentences(path, Reading(classes=classes))[0]["label"].nunique() == 2


def test_an_id_after_the_sentence_is_not_taken_for_it(tmp_path):
    with pytest.raises(InputError, match="the sentence must be the last cell, and that is 'id7'"):
        read_senteval(senteval(tmp_path / "a.txt", [(*row, "id7") for row in ROWS]))
