import pytest

from blmlib.data.storage import find_data, names_in, short_name
from blmlib.data.textfiles import read_json_lines, read_yaml, sentence_fault
from blmlib.errors import InputError

DOUBLING = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": ' + "[" * 2000 + "]" * 2000 + "}", "line 2: .* nested past the limit of 100"),
        ('{"a": ' + "[" * 101 + "]" * 101 + "}", "line 2: .* nested past the limit of 100"),
        ('{"a": ' + "1" * 5000 + "}", "line 2: a number is past the limit of 4,300 digits"),
        (r'{"a": ["cut \ud83d"]}', "line 2: .* half of a character"),
    ],
    ids=["2,000 deep", "101 deep", "long number", "surrogate"],
)
def test_json_that_no_later_code_could_handle_is_refused(text, message, tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"whole": "\\ud83d\\ude00"}\n' + text)
    lines = read_json_lines(path)
    assert next(lines)[1] == {"whole": "😀"}
    with pytest.raises(InputError, match=message):
        next(lines)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (DOUBLING, "aliases written out, it is past the limit of 500,000"),
        (DOUBLING + "? *a40\n: x\n", "not valid YAML"),
        ("a: &a " + "x" * 100_000 + "\nb: [" + "*a, " * 1000 + "]", "aliases written out"),
        ("a: " + "[" * 2000 + "]" * 2000, "nested past the limit"),
        ("- " * 2000 + "x", "nested past the limit"),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200)), "nested past the limit"),
        ("a: &a [*a]", "not valid YAML"),
        (r'a: "\ud83d"', "half of a character"),
    ],
    ids=["doubling", "doubling key", "long text", "brackets", "dashes", "chain", "cycle", "surrogate"],
)
def test_yaml_that_no_later_code_could_handle_is_refused(text, message, tmp_path):
    (path := tmp_path / "a.yml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_yaml(path)


def test_a_sentence_from_python_cannot_hold_half_a_character():
    assert "half of a character" in sentence_fault("cut \ud83d") and sentence_fault("whole 😀") is None


def test_a_path_with_commas_stays_whole_in_a_list(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("1.2,1.3_small.csv", "b.csv"):
        (tmp_path / name).touch()
    assert names_in("b.csv, 1.2,1.3_small.csv,agrf/I") == ["b.csv", "1.2,1.3_small.csv", "agrf/I"]


def test_odd_names_are_no_exceptions(tmp_path):
    assert find_data("x" * 300) is None and find_data("a\0b") is None
    assert short_name(tmp_path / "caf\udce9.csv") == r"caf\xe9.csv"
