import shutil

import numpy as np
import pytest
from support import ROOT, tiny_model

from blmlib import read_problems
from blmlib.blm.generate.language import Language
from blmlib.blm.generate.lexicons import read_rows
from blmlib.blm.generate.substitutes import share_out
from blmlib.blm.generate.templates import BUILT_IN
from blmlib.blm.problems import distinct_sentences
from blmlib.data.tables import write_table
from blmlib.errors import InputError


@pytest.fixture
def italian(tmp_path):
    return shutil.copytree(ROOT / "book/examples", tmp_path / "italian")


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


def test_a_new_phenomenon_needs_only_its_files(italian):
    problems = read_problems(f"{italian}/causative.yml/I")
    [problem] = [p for p in problems if p.groups == ("spegnere",) and p.factors["number"] == "pl"]
    assert problem.context == (
        "Lo zio ha spento la candela nello studio.",
        "La candela è stata spenta dallo zio nello studio.",
        "La candela si è spenta nello studio.",
        "Lo zio ha spento le candele nello studio.",
        "Le candele sono state spente dallo zio nello studio.",
    )
    assert dict(zip(problem.labels, problem.answers, strict=True)) == {
        "Correct": "Le candele si sono spente nello studio.",
        "Participle": "Le candele si sono spenti nello studio.",
        "Number": "La candela si è spenta nello studio.",
        "ByAgent": "Le candele si sono spente dallo zio nello studio.",
        "AgentAlone": "Lo zio si è spento nello studio.",
        "Swapped": "Le candele hanno spento lo zio nello studio.",
    }
    assert {
        "Gli specchi sono stati rotti dalla bambina nel corridoio.",
        "L'automobile è stata fermata dall'autista all'incrocio.",
        "Gli ombrelli si sono chiusi sulla terrazza.",
    } <= set(distinct_sentences(problems))


def test_a_new_phenomenons_substitutes_are_chosen_once_and_keep_its_articles_right(italian, monkeypatch):
    tiny_model(italian / "model", "bert", head="AutoModelForMaskedLM")
    edit(italian / "causative.yml", "FacebookAI/xlm-roberta-base", "model")
    problems = read_problems(f"{italian}/causative.yml/III:300")
    text = " ".join(distinct_sentences(problems)).lower()
    wrong = [
        "il psicologo",
        "il scultore",
        "la amica",
        "il uomo",
        "l'donna",
        "il signora",
        "in il",
        "da la",
        "nel ufficio",
    ]
    assert not [phrase for phrase in wrong if f" {phrase}" in text]
    assert (
        sum(
            f" {phrase}" in text
            for phrase in ("dallo psicologo", "dallo scultore", "dall'amica", "dall'uomo", "dalla zia")
        )
        > 0
    )
    monkeypatch.setattr(Language, "choose_substitutes", lambda _: pytest.fail("chosen again"))
    assert read_problems(f"{italian}/causative.yml/III:300") == problems


@pytest.mark.slow
def test_a_real_masked_model_prefers_words_that_suit_the_sentence(tmp_path):
    rows = [
        cells for _, cells in read_rows(BUILT_IN / "agreement.csv", ["seed"]) if cells["seed"] in ("chat", "lettre")
    ]
    write_table(lexicon := tmp_path / "mine.xlsx", list(rows[0]), [list(row.values()) for row in rows])
    chosen = Language("agreement", lexicon).substitutes
    assert {word["sg"] for word in chosen["chat", "subject"]} & {"chien", "cheval"}
    assert {(word["gender"], word["kind"]) for word in chosen["lettre", "second"]} == {("f", "person")}
    assert {p.groups for p in read_problems("agreement/II:80", lexicon=lexicon)} == {("chat",), ("lettre",)}


def test_words_are_shared_out_by_the_best_total_and_shared_only_in_need():
    assert share_out(np.array([[-1.0, -2.0, -9.0], [-1.5, -8.0, -np.inf]]), per_row=2) == [[1, 2], [0]]
    with pytest.warns(UserWarning, match="too short"):
        assert share_out(np.array([[-1.0], [-2.0], [-np.inf]]), per_row=1) == [[0], [0], []]


def test_lexicon_text_is_never_filled_in(italian):
    edit(italian / "causative.csv", "corridoio", "{agent_sg} {0.__class__}")
    assert any(
        "{agent_sg} {0.__class__}." in text for text in distinct_sentences(read_problems(f"{italian}/causative.yml/I"))
    )


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("causative.csv", "finestre,f", "finestre,fem", r"causative.csv, row 3: the template asks for .* '\w+_fem"),
        ("causative.csv", "ombrelli", "", "causative.csv, row 4, column patient_pl: the cell is empty"),
        ("causative.csv", "\naprire", "\n", "row 3, column seed: every row needs a seed"),
        ("causative.csv", "place_sg", "plase_sg", "'place_sg', and there is no such column.*Did you mean 'plase_sg'"),
        ("causative.yml", "{frame: passive}", "{frame: pasive}", "unknown value 'pasive'. Did you mean 'passive'"),
        ("causative.yml", "{number: other}", "{numbre: other}", "unknown feature 'numbre'"),
        ("causative.yml", "spelling:", "speling:", "speling is unknown. Did you mean 'spelling'"),
        ("causative.yml", "{{frame}}", "{{frame}", "causative.yml: The braces of the phrase sentence"),
        ("causative.yml", "the_m_sg: il", "the_m_sg: '{agent_np}'", "refer to each other without end"),
        ("causative.yml", "the_m_sg: il", "the_f_sg: il", r"line \d+: not valid YAML: 'the_f_sg' is given twice"),
        ("causative.yml", r"'\bil (?=", r"'\bil ((?=", "not a valid rule"),
        ("causative.yml", "{frame: swapped}", "{frame: by_agent}", "ByAgent and Swapped are one candidate"),
        ("causative.yml", "{frame: swapped}", "{frame: other}", "does not single out one value"),
        ("causative.yml", "disagrees_f: m", "disagrees_f: f", "the candidates Correct and Participle are both"),
        ("causative.yml", "format: 1", "format: 7", "format version 7"),
    ],
)
def test_a_fault_in_a_template_or_lexicon_is_named(file, old, new, message, italian):
    edit(italian / file, old, new)
    with pytest.raises(InputError, match=message):
        read_problems(f"{italian}/causative.yml/I")


def test_a_seeds_own_columns_must_agree_across_its_rows(tmp_path):
    shutil.copy(BUILT_IN / "spray-load.csv", lexicon := tmp_path / "mine.csv")
    edit(lexicon, "sprayed,onto,vandal", "sprayed,over,vandal")
    with pytest.raises(InputError, match="row 4, column preposition: 'over' differs from 'onto'"):
        read_problems("spray-load/ALT-ATL/I", lexicon=lexicon)
