"""A treebank's surface tokens, and the files that are refused."""

import gzip

import pytest

from blmlib.data.conllu_files import read_treebank
from blmlib.errors import InputError
from blmlib.nli.minitrees import Tagger
from blmlib.pretraining.probing.sentence_probes import SentenceProbeConfig
from blmlib.pretraining.probing.treebanks import read_trees

CAT = "1 Le DET 2; 2 chat NOUN 6; 3-4 du _ _; 3 de ADP 5; 4 le DET 5; 5 voisin NOUN 2; 6 dort VERB 0; 7 . PUNCT 6"
GOATS = "1 Goats NOUN 2; 2 eat VERB 0; 3 hay NOUN 2"
HIDDEN = "1 _ NOUN 2; 2 _ VERB 0; 3 _ NOUN 2"


def conllu(folder, *sentences):
    """A sentence is its lines with semicolons between, and a line is an id, a form, a tag and a head."""
    line = "{}\t{}\t_\t{}\t_\t_\t{}\tdep\t_\t_\n"
    blocks = ["".join(line.format(*each.split()) for each in sentence.split(";")) for sentence in sentences]
    (path := folder / "a.conllu").write_text("\n".join(blocks), "utf-8")
    return path


def test_the_text_has_contractions_as_written_and_each_word_knows_its_characters(tmp_path):
    english = "1-2 don't _ _; 1 do AUX 3; 2 n't PART 3; 2.1 you PRON _; 3 go VERB 0"
    cat, go = read_treebank(conllu(tmp_path, CAT, english))
    assert (cat.text, cat.words[2:4], go.text) == ("Le chat du voisin dort .", ("de", "le"), "don't go")
    assert [cat.text[start:stop] for start, stop in cat.spans()] == ["Le", "chat", "du", "du", "voisin", "dort", "."]
    assert [go.text[start:stop] for start, stop in go.spans()] == ["do", "n't", "go"]


@pytest.mark.parametrize(
    ("sentences", "message"),
    [
        ([HIDDEN] * 2, "sentence 1: every word is an underscore"),
        ([GOATS, HIDDEN], "sentence 2: every word is an underscore"),
        (["1 _ X 0"], "every word is an underscore"),
        ([f"{GOATS}; {GOATS}"], "word 4, 'Goats', has the id 1. A blank line is missing"),
        ([f"{GOATS}; {CAT}"], "A blank line is missing"),
        (["1 Goats NOUN 2", "2 eat VERB 0"], "sentence 2: .* The ids must count up from 1"),
        ([f"{GOATS}; 4-5 du _ _"], "4-5 overlaps another, or lacks its words"),
        ([CAT.replace("du", "_")], "3-4 has an underscore for its FORM"),
    ],
)
def test_a_faulty_treebank_is_refused_with_its_cause(sentences, message, tmp_path):
    path = conllu(tmp_path, *sentences)
    for read in (read_treebank, lambda path: SentenceProbeConfig(test=str(path)).data):
        with pytest.raises(InputError, match=message):
            read(path)


def test_an_underscore_may_be_a_word_and_a_tree_has_one_root(tmp_path):
    assert read_treebank(conllu(tmp_path, GOATS, "1 _ SYM 0; 2 _ SYM 1"))[1].text == "_ _"
    with pytest.raises(InputError, match="has 2 roots"):
        read_trees(str(conllu(tmp_path, "1 eat VERB 0; 2 boil VERB 0")), "test")


def test_a_treebank_may_be_gzipped_or_in_a_named_encoding(tmp_path):
    text = conllu(tmp_path, "1 Зоя PROPN 0").read_text("utf-8")
    (path := tmp_path / "b.conllu.gz").write_bytes(gzip.compress(text.encode("koi8-r")))
    assert read_treebank(path, "koi8-r")[0].text == "Зоя"


def test_the_tagger_refuses_untagged_words_and_warns_of_contractions(tmp_path):
    with pytest.raises(InputError, match="a word of 'Goats eat hay' has no UPOS tag"):
        Tagger(read_treebank(conllu(tmp_path, *[CAT] * 10, GOATS.replace("VERB", "_"))))
    with pytest.warns(UserWarning, match="splits 10 of its tokens into several words, such as 'du'"):
        Tagger(read_treebank(conllu(tmp_path, *[CAT] * 10)))


def test_only_tabs_part_the_columns_of_a_line_that_has_them_and_conll_2009_is_refused(tmp_path):
    (path := tmp_path / "a.conllu").write_text("1\tHi\th  i\tINTJ\t_\t_\t0\troot\t_\t_\n")
    assert read_treebank(path)[0].tags == ("INTJ",)
    path.write_text("1\tHi\thi\thi\tUH\tUH\t_\t_\t0\t0\tROOT\tROOT\t_\t_\n")
    with pytest.raises(InputError, match="as in CoNLL-2009"):
        read_treebank(path)
