import json
from collections import Counter
from dataclasses import replace

import pytest
from support import HEADER, ROWS, delimited, serving

from blmlib import read_problems, write_problems
from blmlib.blm.files import published
from blmlib.data.sources import RemoteFile, blob_id
from blmlib.errors import InputError


def table(tmp_path, rows=ROWS, header=HEADER, name="problems.csv"):
    (path := tmp_path / name).write_text(delimited([header, *rows]), encoding="utf-8")
    return path


def changed(cells):
    return [ROWS[0], [cells.get(name, value) for name, value in zip(HEADER, ROWS[1], strict=True)]]


def test_a_table(tmp_path):
    first, second = read_problems(table(tmp_path))
    assert (first.id, first.context, first.answers) == ("a", tuple(ROWS[0][1:3]), ("Il dit « œuf ».", "null"))
    assert (first.correct, first.labels, first.source_labels) == (0, ("Correct", "Coord"), ("True", "coordination"))
    assert (second.context[1], second.correct, second.labels) == ("007", 1, ("mine", "Correct"))


@pytest.mark.parametrize(("true", "false"), [("TRUE", "FALSE"), ("true", "false"), ("1", "0"), ("VRAI", "FAUX")])
def test_truth_values_as_spreadsheets_save_them(true, false, tmp_path):
    rows = [[{"True": true, "False": false}.get(cell, cell) for cell in row] for row in ROWS]
    assert read_problems(table(tmp_path, rows, name="saved.csv")) == read_problems(table(tmp_path))


def test_columns_are_taken_by_number_and_not_by_place_or_spelling(tmp_path):
    header = [f"Sent_{n}" for n in range(11, 0, -1)] + ["Answer_value_2", "Answer_2", "Answer_1", "Answer_value_1"]
    [problem] = read_problems(table(tmp_path, [[*(f"s{n}" for n in range(11, 0, -1)), "1", "b", "a", "0"]], header))
    assert problem.context == tuple(f"s{n}" for n in range(1, 12)) and problem.answer == "b"
    assert problem.labels == ("Unlabelled", "Correct")


def test_the_older_numeric_header(tmp_path):
    names = ["mis_num", "coordination", "N1_alter", "True", "N2_alter", "agreement_error"]
    row = ["7", *"ABCDEFG", *"uvwxyz", *(str(name == "True") for name in names), *names]
    [problem] = read_problems(table(tmp_path, [row], ["", *map(str, range(25))]))
    assert (problem.id, problem.context, problem.answer) == ("7", tuple("ABCDEFG"), "x")
    assert problem.labels == ("WNA", "Coord", "AE-subject", "Correct", "WN1", "AE")


def json_lines(tmp_path, *items):
    base = {"input": "A </s> B", "target": 0, "target_options": list("wxyz")}
    (path := tmp_path / "problems.jsonl").write_text("".join(json.dumps(base | item) + "\n" for item in items))
    return path


@pytest.mark.parametrize(
    ("marks", "expected"),
    [
        (["agreement_error", "other"], [("AE-subject", "WN1")] * 2),
        (["agreement_error_V", "other"], [("WN1", "WN2")] * 2),
        (["other"], [("N1_alter", "N2_alter")]),
        (
            ["agreement_error", "agreement_error_N1", "x"],
            [("AE-subject", "WN1"), ("WN1", "WN2"), ("N1_alter", "N2_alter")],
        ),
    ],
)
def test_the_same_names_mean_other_things_in_another_release(marks, expected, tmp_path):
    path = json_lines(tmp_path, *({"labels": ["True", "N1_alter", "N2_alter", mark]} for mark in marks))
    assert [problem.labels[1:3] for problem in read_problems(path)] == expected


def test_json_as_pandas_and_windows_save_it(tmp_path):
    expected = read_problems(path := json_lines(tmp_path, {"target": 2}, {}))
    items = [json.loads(line) | {"blmlib_format": 1.0} for line in path.read_text().splitlines()]
    items[0]["target"] = 2.0
    (tmp_path / "array.json").write_text(json.dumps(items, indent=1), encoding="utf-16")
    (tmp_path / "lines.jsonl").write_text("\r\n\r\n".join(map(json.dumps, items)), encoding="utf-8-sig")
    assert read_problems(tmp_path / "array.json") == read_problems(tmp_path / "lines.jsonl") == expected


def test_the_json_folder(tmp_path):
    content = {
        "x": [["A", "B"]],
        "y": [["u", "v"]],
        "truth_bool": [["False", "True"]],
        "labels": [["CrSSM2", "Correct"]],
    }
    for name, items in content.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(items))
    [problem] = read_problems(tmp_path)
    assert (problem.context, problem.answer, problem.labels) == (("A", "B"), "v", ("SSM", "Correct"))
    (tmp_path / "y.json").write_text("[]")
    with pytest.raises(InputError, match=r"y\.json: expected a list with one item for each"):
        read_problems(tmp_path)


def test_a_folder_of_tables_keeps_every_row_under_its_own_id(tmp_path):
    table(tmp_path, name="two.csv")
    table(tmp_path, [ROWS[0], ROWS[0]], name="one.csv")
    (tmp_path / "README.txt").write_text("About these files")
    assert [problem.id for problem in read_problems(tmp_path)] == ["one/a", "one/a#2", "two/a", "two/b"]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"Answer_value_2": "False"}, "row 3: no answer is correct: column Answer_value_1 to column Answer_value_2"),
        ({"Answer_value_1": "True"}, "row 3: 2 answers are marked correct, in column Answer_value_1 and"),
        ({"Answer_value_1": "perhaps"}, "row 3, column Answer_value_1: 'perhaps' is neither"),
        ({"Sent_2": " "}, "row 3, column Sent_2: the sentence is empty"),
        ({"Answer_1": ""}, "row 3, column Answer_1: the sentence is empty"),
        ({"Sent_1": "x" * 5001}, "row 3, column Sent_1: the sentence has 5,001 characters"),
        ({"Sent_1": "one,\ntwo"}, "row 3, column Sent_1: the sentence .* holds a line break"),
        ({"Answer_label_1": "VRAI"}, "row 3: answer 1 is labelled VRAI"),
        ({"Answer_label_1": "Correct"}, "row 3: answer 1 is labelled Correct"),
    ],
)
def test_a_bad_row_is_named_with_file_row_and_column(cells, message, tmp_path):
    with pytest.raises(InputError, match=f"problems.csv, {message}"):
        read_problems(table(tmp_path, changed(cells)))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Sent_1", "Sent_3", "lacks the column Sent_1"),
        ("Sent_1", "Sent_0", "Number columns from 1"),
        ("Sent_2", "Sentence_2", "has Sentence_2 but no Sent_2"),
        ("Sent_2", "Sent1", "Sent1 twice"),
        ("Answer_value_2", "Note", "lacks the column Answer_value_2"),
        ("Answer_label_2", "Answer_label_3", "lacks the column Answer_label_2"),
    ],
)
def test_a_bad_header_is_named(old, new, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_problems(table(tmp_path, header=[new if name == old else name for name in HEADER]))


@pytest.mark.parametrize(
    ("item", "message"),
    [
        *(({"target": target}, "target: .* marks no correct answer") for target in (4, -1, True, None, [0, 1])),
        ({"input": "A </s> </s> C"}, "input, sentence 2: the sentence is empty"),
        ({"target_options": ["a", None]}, "target_options, sentence 2: null is not text"),
        ({"labels": ["a"]}, "labels: expected a list of 4"),
        ({"blmlib_format": 2}, "format version 2"),
    ],
)
def test_a_bad_json_line_is_named(item, message, tmp_path):
    with pytest.raises(InputError, match=f"problems.jsonl, line 2.*{message}"):
        read_problems(json_lines(tmp_path, {}, item))


def test_a_misspelt_name_gets_a_hint_and_an_ambiguous_one_is_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="Did you mean 'agreement/I'"):
        read_problems("agrement/I")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "agrf/I").mkdir(parents=True)
    with pytest.raises(InputError, match="both a data set's name and a path"):
        read_problems("agrf/I")


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".jsonl"])
@pytest.mark.parametrize("source", ["agreement/III:40", "spray-load/context-proof/II:10", "table", "unlabelled"])
def test_written_problems_read_back_equal(source, suffix, tmp_path):
    files = {"table": table(tmp_path, changed({"Sent_1": "=1+1 </s> -2"})), "unlabelled": json_lines(tmp_path, {}, {})}
    problems = read_problems(files.get(source, source))
    write_problems(problems, path := tmp_path / f"out{suffix}")
    assert read_problems(path) == problems


def test_a_written_table_starts_with_the_authors_columns(tmp_path):
    write_problems(read_problems(table(tmp_path)), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text("utf-8-sig").startswith(",".join(HEADER))


def test_problems_of_two_sizes_do_not_fit_a_table(tmp_path):
    problems = read_problems(json_lines(tmp_path, {}, {"target_options": ["a", "b"]}))
    with pytest.raises(InputError, match="line 2 differs"):
        write_problems(problems, tmp_path / "out.csv")


@pytest.mark.parametrize("name", ["agrf/III", "sle/ATL-ALT/test"])
def test_a_named_download_from_a_local_server(name, tmp_path, monkeypatch):
    served = table(tmp_path) if name.startswith("agrf") else json_lines(tmp_path, {}, {})
    with serving(lambda _: (200, {}, served.read_bytes())) as (address, _):
        files = [RemoteFile(f"{address}/{f.place}", blob_id(served), f.place) for f in published.DOWNLOADS[name]]
        monkeypatch.setitem(published.DOWNLOADS, name, files)
        assert len({problem.id for problem in read_problems(name)}) == 2 * len(files)


ALTERNATION_LABELS = "AASSM AgentAct Alt1 Alt2 Correct LexPrep NoEmb SSM"


@pytest.mark.parametrize(
    ("path", "count", "candidates", "labels"),
    [
        ("agrf/type_I", 2304, 6, "AE AE-subject Coord Correct WN1 WNA"),
        ("spray_load/ALT-ATL_test.jsonl", 1500, 9, f"{ALTERNATION_LABELS} Unlabelled"),
        ("spray_load/ATL-ALT_typeI_train.jsonl", 3375, 9, f"{ALTERNATION_LABELS} Unlabelled"),
        ("samples_2024/json_layout", 9, 8, "AE Coord Correct WN1 WN2 WNA"),
        *((f"samples_2024/agr_{n}.csv", 100, 8, "AE Coord Correct WN1 WN2 WNA") for n in ("en_type_i", "fr_type_iii")),
        ("samples_2024/atl_alt_type_i.csv", 100, 9, ALTERNATION_LABELS),
    ],
)
def test_the_authors_files(path, count, candidates, labels, authors):
    problems = read_problems(authors / path)
    assert len(problems) == count and {(len(p.context), len(p.answers)) for p in problems} == {(7, candidates)}
    assert sorted({label for problem in problems for label in problem.labels}) == labels.split()


@pytest.mark.parametrize("kind", ["ii", "iii"])
def test_the_authors_files_with_a_repeated_header_are_refused(kind, authors):
    with pytest.raises(InputError, match="Answer_7 twice"):
        read_problems(authors / f"samples_2024/alt_atl_type_{kind}.csv")


def test_the_pinned_checksums_are_those_of_the_authors_files(authors, monkeypatch):
    monkeypatch.setenv("BLMLIB_DATA", str(authors.parent))
    assert read_problems("agrf/I") == read_problems("blm/agrf/type_I")
    for group in ("ALT-ATL", "ATL-ALT"):
        assert [len(read_problems(f"sle/{group}/{part}")) for part in ("I", "test")] == [3375, 1500]


def test_the_known_groups_keep_the_authors_words_apart(authors):
    problems = read_problems(authors / "agrf/type_I")
    assert set(Counter(problem.groups for problem in problems).values()) == {72}
    home = {}
    assert all(home.setdefault(sentence, p.groups) == p.groups for p in problems for sentence in p.sentences)
    assert len({p.groups for p in read_problems(authors / "spray_load/ALT-ATL_typeI_train.jsonl")}) == 30


def test_groups_survive_resaving_but_are_not_guessed_for_a_reordered_file(authors, tmp_path):
    problems = read_problems(authors / "agrf/type_I/type_i_main.csv")
    bare = [replace(problem, groups=()) for problem in problems]
    write_problems(bare, tmp_path / "same.tsv")
    write_problems(bare[::-1], tmp_path / "type_i_main.csv")
    assert read_problems(tmp_path / "same.tsv") == problems
    assert not any(problem.groups for problem in read_problems(tmp_path / "type_i_main.csv"))
