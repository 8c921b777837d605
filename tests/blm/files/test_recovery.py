from dataclasses import replace

import pytest

from blmlib import read_problems
from blmlib.blm.files.recovery import recover_labels
from blmlib.blm.problems import UNLABELLED


def wrong_and_missing(problems):
    """The counts of wrong labels, and the share of wrong candidates that get none."""
    found = recover_labels([replace(problem, labels=(UNLABELLED,) * 9) for problem in problems])
    pairs = [pair for a, b in zip(found, problems, strict=True) for pair in zip(a.labels, b.labels, strict=True)]
    missing = sum(ours == UNLABELLED for ours, _ in pairs)
    return sum(ours != truth for ours, truth in pairs) - missing, missing / (8 * len(problems))


@pytest.mark.parametrize("sample", ["alt_atl_type_i", "atl_alt_type_i"])
def test_against_the_authors_labelled_samples(sample, authors):
    wrong, missing = wrong_and_missing(read_problems(authors / f"samples_2024/{sample}.csv"))
    assert wrong == 0 and missing < 0.01


@pytest.mark.parametrize("group", ["ALT-ATL", "ATL-ALT"])
def test_against_generated_problems_whose_candidates_share_no_word_with_their_context(group):
    wrong, missing = wrong_and_missing(read_problems(f"spray-load/{group}/III:1500"))
    assert wrong == 0 and missing < 0.01


def test_a_label_that_occurs_too_often_is_withdrawn():
    problem = read_problems("spray-load/ALT-ATL/I:1")[0]
    answers = list(problem.answers)
    answers[problem.labels.index("Alt1")] = answers[problem.labels.index("Alt2")]
    [found] = recover_labels([replace(problem, answers=tuple(answers))])
    assert found.labels == tuple(UNLABELLED if label in ("Alt1", "Alt2") else label for label in problem.labels)
