import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from blmlib.data.reading import Reading
from blmlib.data.tables import read_table
from blmlib.errors import InputError


def rows_of(path, text=None, **options):
    if text:
        path.write_text(text, "utf-8")
    table = read_table(path, lambda columns: "good" in columns and "bad" in columns, "", reading=Reading(**options))
    return [cells for _, cells in table.rows]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "rows",
    [
        [["It is.", "It are.", "x"], ['"She has gone home.', 'She have gone home."', "x"]],
        [['"Stop the van," he said twice.', "He spoke.", "x"]],
        [['"Nobody locked the gate."', "Somebody is quoted.", "x"]],
        [['"Nobody, ever."', "Well, somebody.", "x"]],
        [['"It opens here', "b", "x"], ['and ends here"', "b", "x"]],
    ],
    ids=["across cells", "at the start", "around a cell", "around one comma of two", "across rows"],
)
def test_between_tabs_quotation_marks_are_text(rows, tmp_path):
    assert rows_of(tmp_path / "a.tsv", "\n".join(map("\t".join, [["good", "bad", "note"], *rows]))) == rows


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@given(cell=st.text('ab ,"', min_size=1).map(str.strip).filter(bool), note=st.sampled_from(["x", "a\nb", "a\tb"]))
def test_tabs_that_a_program_quoted_are_read_as_it_meant(cell, note, quoting, tmp_path):
    with (tmp_path / "a.tsv").open("w", newline="") as stream:
        csv.writer(stream, delimiter="\t", quoting=quoting).writerows([["good", "bad", "note"], [cell, "b", note]])
    assert rows_of(tmp_path / "a.tsv") == [[cell, "b", note]]


def test_excels_marks_around_commas_come_off_with_a_word_and_the_option_settles_it(tmp_path, recwarn):
    text = 'good\tbad\n"Yes, it is."\tIt are.\n'
    assert rows_of(tmp_path / "a.tsv", text, quoting="none") == [['"Yes, it is."', "It are."]]
    assert rows_of(tmp_path / "a.tsv", quoting="csv") == [["Yes, it is.", "It are."]] and not recwarn
    assert rows_of(tmp_path / "a.tsv") == [["Yes, it is.", "It are."]]
    assert "parameter quoting" in str(recwarn.pop().message)


def test_raw_marks_between_commas_need_the_option(tmp_path):
    with pytest.raises(InputError, match=r"row 2: a quotation mark .* set the parameter quoting to none"):
        rows_of(tmp_path / "a.csv", 'good;bad\n"Go" he said.;b\n')
    assert rows_of(tmp_path / "a.csv", quoting="none") == [['"Go" he said.', "b"]]


def test_marks_around_every_cell_but_the_headers_are_not_taken_off_unsaid(tmp_path):
    (path := tmp_path / "a.tsv").write_text('good\tbad\n"She is."\t"She are."\n')
    with pytest.warns(UserWarning, match="around every cell of text.*They were taken off"):
        assert list(read_table(path, lambda names: "good" in names, "").rows) == [(2, ["She is.", "She are."])]


def test_a_quoted_header_rules_out_raw_marks_and_rs_backslashes_are_read(tmp_path):
    text = '"good"\t"bad"\n"He said \\"no\\"."\t"\\"No\\""\n"It is."\t"It are."\n'
    assert rows_of(tmp_path / "a.tsv", text) == [['He said "no".', '"No"'], ["It is.", "It are."]]
    with pytest.raises(InputError, match="row 2: a quotation mark"):
        rows_of(tmp_path / "a.tsv", text.replace("\\", ""))


@pytest.mark.parametrize(
    "text",
    ['good,bad,note\na,b,"\nc,d,"\n', 'good\tbad\tnote\na\tb\t"He left.\nc\td\ne\tf\tShe came."\n'],
    ids=["ditto marks", "a quotation over three rows"],
)
def test_rows_that_stray_marks_join_are_named(text, tmp_path, recwarn):
    assert len(rows_of(tmp_path / "a.txt", text)) == 1
    assert "row 2: quotation marks make" in str(recwarn.pop().message)
    assert len(rows_of(tmp_path / "a.txt", quoting="none")) == text.count("\n") - 1 and not recwarn


def test_data_above_a_header_of_two_columns_is_named(tmp_path):
    with pytest.warns(UserWarning, match="row 1 is above the header, and so is not read"):
        assert rows_of(tmp_path / "a.csv", "a is,a are\ngood,bad\nb is,b are\n") == [["b is", "b are"]]
