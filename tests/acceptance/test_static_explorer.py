"""The explorer that needs no kernel ranks as the library does."""

from dataclasses import replace

import pytest

from blmlib import read_problems
from blmlib.blm.analysis.explanation import explain
from blmlib.blm.analysis.explorer import Reading
from blmlib.blm.analysis.static_explorer import static_explorer
from blmlib.blm.building import load_solver
from blmlib.blm.config import TrainConfig
from blmlib.blm.experiment import Run

pytestmark = pytest.mark.xdist_group("browser")

MARKUP = "</script><b>le chat</b> $a$"
CHANGES = [{}, {"z1": 3.5}, {"z2": -4, "c1": 2}, {"c1": None}, {"c2": 0, "z1": None, "z2": 1.25}]


def test_the_browsers_ranking_is_the_librarys(tab, small_run, bert, tmp_path, monkeypatch):
    monkeypatch.setenv("BLMLIB_CACHE", str(tmp_path / "cache"))
    settings = {"system": "2x3+2", "standardise": True, "shuffle_dimensions": True, "lr": 0.01}
    (run := Run(TrainConfig.check(small_run | settings))).record()
    trained, problems = load_solver(run.folder, bert), read_problems("agreement/III:3")
    problems[2] = replace(problems[2], answers=(MARKUP, *problems[2].answers[1:]))
    tab.set_content(static_explorer(trained, problems))
    orders = set()
    for number, problem in enumerate(problems):
        reading = Reading(trained, problem.context, problem.answers)
        tab.get_by_label("Problem").select_option(index=number)
        for changes in CHANGES:
            tab.get_by_role("button", name="Put the dials back").click()
            for unit, value in changes.items():
                if value is None:
                    tab.get_by_label(f"mask {unit}").check()
                else:
                    tab.get_by_label(unit, exact=True).fill(str(value))
            expected = reading.ranking(changes)
            assert tab.locator("tbody td:last-child").all_text_contents() == list(expected["sentence"])
            cosines = tab.locator("tbody tr").evaluate_all("rows => rows.map(row => Number(row.dataset.cosine))")
            assert cosines == pytest.approx(list(expected["cosine"]), abs=1e-5)
            assert ("is right" in tab.get_by_role("status").last.inner_text()) == (expected.index[0] == problem.correct)
            orders.add((number, *expected.index))
    assert len(orders) > len(problems), "no dial changed a ranking"
    assert not tab.locator("b").count() and tab.faults == []


def test_the_browser_sets_a_rule_readers_variables_as_the_library_does(tab, small_run, bert, tmp_path, monkeypatch):
    monkeypatch.setenv("BLMLIB_CACHE", str(tmp_path / "cache"))
    (run := Run(TrainConfig.check(small_run | {"system": "rule-reader", "pooling": "tokens"}))).record()
    trained, [problem] = load_solver(run.folder, bert), read_problems("agreement/III:1")
    problem = replace(problem, answers=(MARKUP, *problem.answers[1:]))
    tab.set_content(static_explorer(trained, [problem]))
    found = explain(trained, problem.context, problem.answers)
    assert tab.locator("ul li").all_text_contents() == found.in_words()
    for value in (0, 1, None):
        tab.get_by_label(found.title(0), exact=True).select_option(
            index=trained.solver.sizes[0] if value is None else value
        )
        cosines = tab.locator("tbody tr").evaluate_all("rows => rows.map(row => Number(row.dataset.cosine))")
        assert cosines == pytest.approx(list(found.ranking({"v1": value})["cosine"]), abs=1e-6)
    assert not tab.locator("b").count() and tab.faults == []
