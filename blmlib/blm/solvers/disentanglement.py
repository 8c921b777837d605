"""How cleanly the units of a code stand for known factors: MIG, DCI and SAP.

Every function takes `codes` (items, units) and `factors` (items, factors), the latter as whole numbers. A discrete
variable is one unit that holds its category. Each score is 0 where the code says nothing of the factors.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import entropy
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import adjusted_mutual_info_score, mutual_info_score
from sklearn.tree import DecisionTreeClassifier

from blmlib.blm.problems import PACE, Problem, grammatical
from blmlib.errors import InputError

BINS = 20
FEWEST_ITEMS, MOST_SENTENCES = 50, 12_000


class DCI(NamedTuple):
    """The three DCI scores. Disentanglement needs two factors and completeness two units; with fewer they are NaN."""

    disentanglement: float
    completeness: float
    informativeness: float


def mig(codes: np.ndarray, factors: np.ndarray) -> float:
    """Mutual information gap (Chen et al. 2018): how much more the best unit tells of a factor than the next.

    The gap is divided by the factor's entropy, and averaged over the factors.

    :param codes: The latent of each item, as (items, units). A discrete variable is one unit that holds its category.
    :param factors: The known factors of each item, as (items, factors), in whole numbers from 0.

    >>> import numpy as np
    >>> from blmlib.blm.solvers.disentanglement import mig
    >>> factors = np.random.default_rng(0).integers(2, size=(1000, 2))
    >>> codes = factors.astype(float)  # a perfect code: each unit is one factor
    >>> round(mig(codes, factors), 1)
    1.0
    """
    _require_tables(codes, factors, gap="MIG")
    information = np.array([[mutual_info_score(unit, factor) for factor in factors.T] for unit in _binned(codes).T])
    return float(np.mean(_gap(information) / [entropy(np.bincount(factor)) for factor in factors.T]))


def sap(codes: np.ndarray, factors: np.ndarray) -> float:
    """Separated attribute predictability (Kumar et al. 2018): the same gap, in the accuracy of thresholds on one unit.

    The thresholds are fitted on every other item and scored on the rest. A perfect code of a balanced factor with k
    values gets 1 - 1/k, since the next unit is right by chance.

    :param codes: The latent of each item, as (items, units). A discrete variable is one unit that holds its category.
    :param factors: The known factors of each item, as (items, factors), in whole numbers from 0.

    >>> import numpy as np
    >>> from blmlib.blm.solvers.disentanglement import sap
    >>> factors = np.random.default_rng(0).integers(2, size=(1000, 2))
    >>> codes = factors.astype(float)  # a perfect code: each unit is one factor
    >>> round(sap(codes, factors), 1)
    0.5
    """
    _require_tables(codes, factors, gap="SAP")

    def accuracy(unit: np.ndarray, factor: np.ndarray) -> float:
        tree = DecisionTreeClassifier(max_leaf_nodes=max(2, len(set(factor))), random_state=0)
        return float(tree.fit(unit[::2, None], factor[::2]).score(unit[1::2, None], factor[1::2]))

    return float(_gap(np.array([[accuracy(unit, factor) for factor in factors.T] for unit in codes.T])).mean())


def dci(codes: np.ndarray, factors: np.ndarray) -> DCI:
    """Eastwood and Williams (2018), from the feature importances of a random forest for each factor.

    Disentanglement is high if each unit serves one factor, and completeness if each factor needs one unit.
    Informativeness is the forests' accuracy on the half of the items that they were not fitted on.

    :param codes: The latent of each item, as (items, units). A discrete variable is one unit that holds its category.
    :param factors: The known factors of each item, as (items, factors), in whole numbers from 0.

    >>> import numpy as np
    >>> from blmlib.blm.solvers.disentanglement import dci
    >>> factors = np.random.default_rng(0).integers(2, size=(1000, 2))
    >>> codes = factors.astype(float)  # a perfect code: each unit is one factor
    >>> scores = dci(codes, factors)
    >>> round(scores.disentanglement, 1), round(scores.completeness, 1), round(scores.informativeness, 1)
    (1.0, 1.0, 1.0)
    """
    _require_tables(codes, factors)
    forests = [
        RandomForestClassifier(20, max_features=None, min_samples_leaf=5, random_state=0).fit(codes[::2], factor[::2])
        for factor in factors.T
    ]
    importance = np.stack([forest.feature_importances_ for forest in forests], axis=1)  # (units, factors)
    accuracies = [forest.score(codes[1::2], factor[1::2]) for forest, factor in zip(forests, factors.T, strict=True)]
    return DCI(_concentration(importance), _concentration(importance.T), float(np.mean(accuracies)))


def shared_information(codes: np.ndarray, factor: Sequence[object] | np.ndarray) -> list[float]:
    """Each unit's mutual information with one factor: 0 is what chance gives, and 1 the most that is possible."""
    return [
        max(0.0, float(adjusted_mutual_info_score(factor, unit, average_method="min"))) if unit.any() else 0.0
        for unit in _binned(codes).T
    ]


def distinct_factors(factors: Sequence[Mapping[str, str]]) -> pd.DataFrame:
    """The factors that every item has and that vary, as whole numbers.

    One that follows from an earlier one is left out, as the verb's number follows from the subject's: no unit could
    stand for one of them and not for the other.
    """
    complete = pd.DataFrame(list(factors)).dropna(axis=1)
    table = pd.DataFrame({name: pd.factorize(complete[name])[0] for name in complete})
    kept: list[str] = []
    for name in table.columns:
        if table[name].nunique() > 1 and not any(table.groupby(other)[name].nunique().max() == 1 for other in kept):
            kept.append(name)
    return table[kept]


def all_scores(codes: np.ndarray, factors: np.ndarray) -> dict[str, float]:
    """Every score that is defined for these counts of units and factors."""
    scores = dci(codes, factors)._asdict()
    if codes.shape[1] > 1:
        scores |= {"mig": mig(codes, factors), "sap": sap(codes, factors)}
    return {name: score for name, score in scores.items() if not np.isnan(score)}


def answer_factors(problems: Sequence[Problem]) -> pd.DataFrame:
    """The `distinct_factors` of the problems' answers. The paces describe the matrix, and are left out."""
    known = [grammatical(problem.factors) for problem in problems]
    order = [name for name in problems[0].factors if not name.endswith(PACE)]
    return distinct_factors([{name: each[name] for name in order if name in each} for each in known])


def beside_shuffled(codes: np.ndarray, factors: np.ndarray) -> dict[str, dict[str, float]]:
    """`all_scores` as `scores`, and as `shuffled` what they are by luck. Too few items or no factor give neither."""
    if len(codes) < FEWEST_ITEMS or not factors.size:
        return {}
    shuffled = np.random.default_rng(0).permutation(factors)
    return {"scores": all_scores(codes, factors), "shuffled": all_scores(codes, shuffled)}


def of_both_levels(
    problems: Sequence[Problem], of_answers: np.ndarray, of_candidates: np.ndarray, factors: pd.DataFrame
) -> dict[str, dict[str, dict[str, float]]]:
    """The scores of the codes that predict each problem's `answer`, and of those that each candidate `sentence` gets.

    `factors` are those of the candidates.
    """
    numbers = np.array([pd.factorize(factors[name])[0] for name in factors]).T
    return {
        "answer": beside_shuffled(of_answers, answer_factors(problems).to_numpy()),
        "sentence": beside_shuffled(of_candidates[:MOST_SENTENCES], numbers[:MOST_SENTENCES]),
    }


def _require_tables(codes: np.ndarray, factors: np.ndarray, gap: str = "") -> None:
    """`gap` names a score that compares two units."""
    if codes.ndim != 2 or factors.ndim != 2 or not 2 <= len(codes) == len(factors) or not codes.size * factors.size:
        raise InputError(
            "Give codes as (items, units) and factors as (items, factors), with the same two or more items. "
            f"These have the shapes {codes.shape} and {factors.shape}."
        )
    if gap and codes.shape[1] < 2:
        raise InputError(
            f"{gap} is the gap between the two best units, and this code has one. "
            "For one unit, use shared_information, or the informativeness of dci."
        )


def _binned(codes: np.ndarray) -> np.ndarray:
    """Each unit in `BINS` bins of equal width; a constant unit is all 0."""
    spread = np.ptp(codes, axis=0)
    return np.minimum((codes - codes.min(0)) / np.where(spread > 0, spread, 1) * BINS, BINS - 1).astype(int)


def _gap(scores: np.ndarray) -> np.ndarray:
    """(units, factors) -> (factors,): the best unit's score minus the next best's."""
    ordered = np.sort(scores, axis=0)
    return ordered[-1] - ordered[-2]


def _concentration(importance: np.ndarray) -> float:
    """One minus each row's entropy, averaged with the rows' sums as weights."""
    weights = importance.sum(1)
    if importance.shape[1] < 2:
        return float("nan")
    if not weights.any():
        return 0.0
    used = importance[weights > 0]
    return float(np.average(1 - entropy(used, base=importance.shape[1], axis=1), weights=weights[weights > 0]))
