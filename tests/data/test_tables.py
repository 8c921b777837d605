import unicodedata
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import HEADER, ROWS, delimited

from blmlib.data import opening
from blmlib.data.tables import read_table, truth_value, write_table
from blmlib.errors import InputError

CLEAN = delimited([HEADER, *ROWS])


def rows_of(path):
    table = read_table(path, lambda columns: "sent_1" in columns, "Sent_1")
    return table.columns, [cells for _, cells in table.rows]


SAVED = {
    "utf-8": CLEAN.encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "big-endian utf-16": b"\xfe\xff" + CLEAN.encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "mac roman": CLEAN.encode("mac_roman"),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "no last line end": CLEAN.rstrip().encode(),
    "semicolons": delimited([HEADER, *ROWS], ";").encode(),
    "sep line": ("sep=;\n" + delimited([HEADER, *ROWS], ";")).encode(),
    "tabs": delimited([HEADER, *ROWS], "\t").encode(),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN).encode(),
    "title": ('My problems, "second" try; tabs\tand all\n,,,\n\n' + CLEAN).encode(),
    "empty rows": CLEAN.replace("\n", "\n\n,,,,\n").encode(),
    "header case and spaces": delimited([[f" {n.upper().replace('_', ' ')} " for n in HEADER], *ROWS]).encode(),
    "spare columns": CLEAN.replace("\n", ",,\n").encode(),
}


@pytest.mark.filterwarnings("ignore:saved.csv is not UTF-8")
@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(way, tmp_path):
    (path := tmp_path / "saved.csv").write_bytes(SAVED[way])
    assert rows_of(path) == ([name.lower() for name in HEADER], ROWS)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_is_read_from_the_sheet_that_has_the_header(tmp_path):
    typed = [[{"True": True, "False": False}.get(cell, cell) for cell in row] for row in ROWS]
    path = workbook(tmp_path / "a.xlsx", notes=[["about"]], data=[["Title"], [], HEADER, typed[0], [], typed[1]])
    assert rows_of(path)[1] == ROWS


def test_two_sheets_with_tables_are_ambiguous(tmp_path):
    with pytest.raises(InputError, match="both on sheet 'one' and on sheet 'two'"):
        rows_of(workbook(tmp_path / "a.xlsx", one=[HEADER, *ROWS], two=[HEADER, *ROWS]))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda sheet: sheet[:-200], "not a readable"),
        (lambda sheet: sheet.replace(b'<row r="3"', b'<row r="2000000000"'), "a row past the limit of 1,048,576"),
        (lambda sheet: sheet + b" " * 2**25, "unpacks to more than the limit of 200 times"),
    ],
    ids=["cut", "far row", "inflated"],
)
def test_a_damaged_workbook_is_one_message(damage, message, tmp_path):
    whole, damaged = workbook(tmp_path / "whole.xlsx", one=[HEADER, *ROWS]), tmp_path / "damaged.xlsx"
    with zipfile.ZipFile(whole) as source, zipfile.ZipFile(damaged, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            target.writestr(name, damage(source.read(name)) if name.endswith("sheet2.xml") else source.read(name))
    with pytest.raises(InputError, match=message):
        rows_of(damaged)


def test_a_spreadsheet_error_is_not_taken_for_a_sentence(tmp_path):
    with pytest.raises(InputError, match="row 2: cell B2 holds the error #NAME"):
        rows_of(workbook(tmp_path / "a.xlsx", one=[HEADER, ["a", "#NAME?"]]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"one,two\n1,2\n", "no header"),
        (bytes(range(256)) * 4, "not a text file"),
        (CLEAN.replace("Sent_2", "sent 1").encode(), "row 1: the header has sent 1 twice, in columns 2 and 3"),
        (delimited([ROWS[0], HEADER, ROWS[1]]).encode(), "row 1: this is too full for a title"),
        ((CLEAN + CLEAN).encode(), "row 4: the header of row 1 is repeated"),
        (CLEAN.encode("utf-8-sig") * 2, "row 4: the header of row 1 is repeated"),
        ((CLEAN + "c," * 9 + "more\n").encode(), "row 4: more cells than the header's 9"),
        ((CLEAN + 'c,"open,b\nd,e\n').encode(), "row 4: a quotation mark is left open"),
        (("Sent_1," + ",".join(map(str, range(50_000)))).encode(), "50,001 columns are past the limit of 16,384"),
        (CLEAN.encode("utf-16")[:-1], "not valid utf-16"),
        ((CLEAN + "c," + "x" * 200_000).encode(), "row 4: a cell is past the limit"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_what_cannot_be_read_safely_is_refused_with_its_place(content, message, tmp_path):
    (path := tmp_path / "bad.csv").write_bytes(content)
    with pytest.raises(InputError, match=f"bad.csv.*{message}"):
        rows_of(path)


def test_a_file_past_the_limit_is_refused_unread(tmp_path, monkeypatch):
    (path := tmp_path / "big.csv").write_text(CLEAN)
    monkeypatch.setattr(opening, "MAX_FILE_BYTES", 10)
    with pytest.raises(InputError, match="past the limit"):
        rows_of(path)


def test_truth_values():
    assert {truth_value(text) for text in ("TRUE", "true", "1", "VRAI", "Wahr")} == {True}
    assert {truth_value(text) for text in ("FALSE", "false", "0", "FAUX", "Falso")} == {False}
    assert {truth_value(text) for text in ("", "2", "maybe")} == {None}


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
@given(cells=st.lists(st.text("ab é,;\t\"'=+-@#", min_size=1).map(str.strip).filter(bool), min_size=2, max_size=2))
def test_written_cells_read_back_equal(cells, suffix, tmp_path):
    write_table(path := tmp_path / f"out{suffix}", ["Sent_1", "Sent_2"], [cells])
    assert rows_of(path)[1] == [cells]


def test_written_text_cannot_act_as_a_formula_or_an_error(tmp_path):
    cells = ["=1+1", "+1", "-1", "@A1", "#N/A"]
    header = ["Sent_1", "b", "c", "d", "e"]
    write_table(tmp_path / "out.csv", header, [cells])
    assert (tmp_path / "out.csv").read_text().splitlines()[1] == "'=1+1,'+1,'-1,'@A1,#N/A"
    write_table(tmp_path / "out.xlsx", header, [cells])
    assert {cell.data_type for cell in openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]} == {"s"}
    assert rows_of(tmp_path / "out.xlsx")[1] == [cells]


def test_a_workbooks_escape_for_a_carriage_return_is_not_text(tmp_path):
    assert rows_of(workbook(tmp_path / "a.xlsx", one=[["Sent_1"], ["It is._x000D_"]]))[1] == [["It is."]]


def test_a_row_of_formulas_without_results_is_not_taken_for_an_empty_one(tmp_path):
    with pytest.raises(InputError, match="row 3: its formulas have no results"):
        rows_of(workbook(tmp_path / "a.xlsx", one=[["Sent_1"], ["a"], ['=A2&"b"'], ["c"]]))


def test_a_zip_archive_is_called_one(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.csv.zip", "w") as archive:
        archive.writestr("a.csv", CLEAN)
    with pytest.raises(InputError, match=r"is a zip archive.*Unpack it"):
        rows_of(path)
