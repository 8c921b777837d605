"""The factors that a solver's codes are compared with, once it is trained."""

from collections.abc import Sequence

import pandas as pd

from blmlib.blm.problems import Problem, grammatical


def candidate_factors(problems: Sequence[Problem]) -> pd.DataFrame:
    """A row for each candidate of each problem in turn, and a column for each factor in which candidates differ.

    A factor that follows from the others is left out, and those that change down the rows have the first claim. So
    agreement has the subject's number and the verb's, and not also whether the two agree.
    """
    if not all(problem.answer_factors for problem in problems):
        return pd.DataFrame(index=range(sum(len(problem.answers) for problem in problems)))
    table = pd.DataFrame([factors for problem in problems for factors in problem.answer_factors]).dropna(axis=1)
    names = [name for name in table.columns if name in grammatical(problems[0].answer_factors[0])]

    def varies(name: str, part: str) -> bool:
        return any(len({factors.get(name) for factors in getattr(problem, part)}) > 1 for problem in problems)

    kept: list[str] = []
    for name in sorted(names, key=lambda name: not varies(name, "context_factors")):
        follows = kept and table.groupby(kept)[name].nunique().max() == 1
        if varies(name, "answer_factors") and not follows:
            kept.append(name)
    return table[kept]
