import gzip

import pytest

from blmlib.data import opening
from blmlib.data.opening import open_text
from blmlib.errors import BlmlibError, InputError

ENGLISH = "The goats are hungry.,The goats is hungry.\n"
ROMANIAN = "Fata cântă şi băiatul ascultă.\nŢăranii îşi vând grâul în piaţă.\n"
RUSSIAN = "Кошка спит на диване.\n"
WRITTEN = [
    (ROMANIAN, "cp1250"),
    ("Le cœur de ma sœur bat vite, déjà.\nL'œuf coûte 2 €.\n", "iso8859-15"),
    ("Zażółć gęślą jaźń. Dziewczyna śpiewa piosenkę.\n", "cp1250"),
    ("Zażółć gęślą jaźń. Dziewczyna śpiewa piosenkę.\n", "iso8859-2"),
    ("Çocuklar bahçede oynuyor ve kız şarkı söylüyor. Öğretmen geldi.\n", "cp1254"),
    ("L'élève est déjà là. Les fenêtres de l'école sont fermées.\n", "mac_roman"),
    ("她买了两辆车。,她买了两颗车。\n他养了两匹马。,他养了两辆马。\n", "gbk"),
    (RUSSIAN, "cp1251"),
    (RUSSIAN, "koi8-r"),
    ("猫が寝ている。\n", "iso2022_jp"),
    ("Η γάτα κοιμάται στον καναπέ.\n", "cp1253"),
    # A lone è or à has the byte of a Russian word.
    ("Il gatto è sul tavolo.\nLa ragazza è arrivata ieri.\nLa chiave è nella borsa.\n", "cp1252"),
    ("Il va à la gare.\n", "cp1252"),
    ("It costs £5.\n", "cp1252"),
    ("The goat’s here, she said – “no”.\n", "cp1252"),
]


def read(path, content, encoding=None):
    path.write_bytes(content)
    with open_text(path, encoding) as stream:
        return stream.read()


@pytest.mark.parametrize(("text", "encoding"), WRITTEN)
@pytest.mark.parametrize("lines_before", [0, 30_000], ids=["at once", "after a megabyte"])
def test_an_older_encoding_gives_the_text_as_written_and_a_word_about_it(text, encoding, lines_before, tmp_path):
    whole = ENGLISH * lines_before + text
    with pytest.warns(UserWarning, match="a.csv is not UTF-8. Read as .*, it has "):
        assert read(tmp_path / "a.csv", whole.encode(encoding)) == whole


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_unicode_is_read_without_a_word(encoding, pack, tmp_path):
    for text in (ENGLISH * 30_000 + ROMANIAN + RUSSIAN, "a,~{b~} C+ABC-\n"):
        assert read(tmp_path / "a.csv", pack(text.encode(encoding))) == text


@pytest.mark.filterwarnings("error")
def test_an_encoding_that_is_named_is_used_without_a_word(tmp_path):
    assert read(tmp_path / "a.csv", b"\xe8\n", "cp1251") == "и\n"
    assert read(tmp_path / "a.csv", RUSSIAN.encode("cp1251"), "Windows-1251") == RUSSIAN
    assert read(tmp_path / "a.csv", RUSSIAN.encode("utf-8-sig"), "utf8") == RUSSIAN


@pytest.mark.parametrize(
    ("content", "encoding", "message"),
    [
        (("L'été\n" * 2).encode() + "été\n".encode("cp1252"), None, "mixes UTF-8 with another"),
        (("L'été\n" * 5000).encode() + "été\n".encode("cp1252"), None, "line 5001: not valid utf-8"),
        ((RUSSIAN * 3).encode() + b"\xe9\n", None, "mixes UTF-8 with another"),
        ("a\nb\nété\n".encode("cp1252"), "utf-8", "line 3: not valid utf-8"),
        (gzip.compress(ENGLISH.encode())[:-9], None, "gzip file is cut short"),
        (b"abc", "zip", "'zip' is no encoding"),
    ],
    ids=["mixed", "mixed late", "mixed Cyrillic", "wrongly named", "cut gzip", "no encoding"],
)
def test_damaged_text_is_refused_with_its_cause(content, encoding, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(tmp_path / "a.csv", content, encoding)


def test_the_size_limit_holds_for_what_a_gzip_file_unpacks_to(tmp_path, monkeypatch):
    monkeypatch.setattr(opening, "MAX_FILE_BYTES", 1000)
    with pytest.raises(InputError, match="past the limit"):
        read(tmp_path / "a.csv.gz", gzip.compress(ENGLISH.encode() * 100))


def test_the_older_chardet_that_the_harness_installs_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("chardet.__version__", "6.0.0.post1")
    (tmp_path / "plain.txt").write_text("text")
    with pytest.raises(BlmlibError, match="pip install --upgrade chardet"):
        open_text(tmp_path / "plain.txt")
