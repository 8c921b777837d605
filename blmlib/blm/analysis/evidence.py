"""The measurements behind the claims. Each gives a piece of evidence for every task of a study that it fits."""

from collections.abc import Callable, Collection, Iterator
from functools import partial

import pandas as pd

from blmlib.blm.analysis import masking
from blmlib.blm.analysis.study import BlmCell, Study, type_of
from blmlib.blm.analysis.verdicts import MARGIN, Evidence
from blmlib.blm.files.labels import LEXICAL, PUBLISHED, STRUCTURAL
from blmlib.blm.problems import CORRECT, UNLABELLED
from blmlib.blm.solvers.recipes import TIE_LABEL
from blmlib.experiments import stats
from blmlib.experiments.stats import Estimate

JOINT, CONTINUOUS = "1x2+5", "7"
Applies = Callable[[BlmCell], bool]


def is_agreement(cell: BlmCell) -> bool:
    """Whether its wrong answers are those of the paper's agreement sets. A context-proof set has others."""
    return "WN1" in cell.rules and _has_published_errors(cell)


def is_alternation(cell: BlmCell) -> bool:
    """The same for the paper's spray/load sets."""
    return "SSM" in cell.rules and _has_published_errors(cell)


def beats(system: str, rival: str, study: Study, recipe: str | None = None) -> Iterator[Evidence]:
    """The F1 of one system less another's, with the usual options or under one recipe."""
    for cell, other in study.pairs(system, rival):
        if cell.task in study.main_tasks and (cell.options["recipe"] == recipe if recipe else not cell.unusual):
            yield _comparison(cell, other, cell.minus(other))


def lead_grows(study: Study) -> Iterator[Evidence]:
    """The joint latent's lead when trained on type III, less that when trained on type I."""
    for varied, plain in _by_training_type(study, bool):
        rivals = study.twin(varied, CONTINUOUS), study.twin(plain, CONTINUOUS)
        if rivals[0] and rivals[1] and (leads := varied.minus(rivals[0])) and (led := plain.minus(rivals[1])):
            yield _comparison(varied, rivals[0], leads.minus(led))


def folding_helps(study: Study) -> Iterator[Evidence]:
    """The F1 that shuffling the dimensions costs."""
    for cell in study.find():
        other = study.twin(cell, shuffle_dimensions=True)
        if other and other is not cell and (effect := cell.minus(other)):
            yield _comparison(cell, other, effect)


def spread_of_runs(study: Study) -> Iterator[Evidence]:
    """The standard deviation of F1 between seeds."""
    for cell in _joint(study):
        scores, problems = cell.f1_by_run, cell.predictions["item"].nunique()
        if len(scores) > 1 and len({run.split("/")[1] for run in scores.index}) == 1:
            coarse = "one problem is worth more than that" * (problems < 1000)
            yield Evidence(cell, scores.std(), partial(stats.deviation_interval, scores), len(scores), void=coarse)


def most_errors(labels: list[str], applies: Applies, study: Study) -> Iterator[Evidence]:
    """The errors with one of `labels`, less all other errors."""
    for cell in _joint(study, applies):
        ours = _as_published(cell, labels)
        effect = cell.mean(2 * cell.chose(ours) - (1 - cell.chose([CORRECT])))
        yield _evidence(cell, effect, void=_few_errors(cell), labels=ours)


def fewer_errors(label: str, applies: Applies, study: Study) -> Iterator[Evidence]:
    """The errors of one label that the continuous latent makes, less the joint latent's."""
    for cell in _joint(study, applies):
        ours, rival = _as_published(cell, [label]), study.twin(cell, CONTINUOUS)
        if rival and (effect := rival.minus(cell, ours)):
            rare = "the rival seldom makes that error" * bool(rival.chose(ours).mean() < MARGIN)
            yield _evidence(cell, effect, cramped=rare, labels=ours)


def masking_raises(label: str, part: str, applies: Applies, study: Study) -> Iterator[Evidence]:
    """The rise in one error when the discrete part (`c`) or an average continuous unit (`z`) is masked."""
    for cell in _masked(study, applies):
        ours = _as_published(cell, [label])
        yield _evidence(cell, cell.mean(_when_masked(cell, part, ours) - cell.chose(ours)), labels=ours)


def parts_differ_in_kind(study: Study) -> Iterator[Evidence]:
    """Structural less lexical errors with the discrete part masked, less the same with a continuous unit masked.

    Lexical errors are scaled up by how much rarer they are among the candidates, so that blind damage gives 0.
    """
    for cell in _masked(study, is_alternation):
        offered = [cell.offered.filter(list(kind)).sum() for kind in (STRUCTURAL, LEXICAL)]
        if all(offered):
            discrete, continuous = (
                _when_masked(cell, part, STRUCTURAL) - offered[0] / offered[1] * _when_masked(cell, part, LEXICAL)
                for part in "cz"
            )
            yield _evidence(cell, cell.mean(discrete - continuous))


def more_distinct(part: str, applies: Applies, study: Study) -> Iterator[Evidence]:
    """How much lower kappa with the unmasked system is when `part` is masked than when the other part is."""
    for cell in _masked(study, applies):
        yield _evidence(cell, masking.distinctness(cell, part), void=_few_errors(cell))


def distinctness_grows(part: str, applies: Applies, study: Study) -> Iterator[Evidence]:
    """`more_distinct` when trained on type III, less that when trained on type I."""
    for varied, plain in _by_training_type(study, applies):
        if varied.parts and plain.parts:
            effect = masking.distinctness(varied, part).minus(masking.distinctness(plain, part))
            yield _evidence(varied, effect, void=_few_errors(varied) or _few_errors(plain))


def answer_needs_discrete_part(study: Study) -> Iterator[Evidence]:
    """The F1 that is lost when the discrete part comes from another problem."""
    for cell in _masked(study, bool):
        effect = cell.mean(cell.chose([CORRECT]) - cell.chose([CORRECT], "swapped_c"))
        needless = cell.chose([CORRECT], "swapped_z").mean() > cell.chose([CORRECT]).mean() - MARGIN
        yield _evidence(cell, effect, cramped="the continuous part does not matter either" * bool(needless))


def _has_published_errors(cell: BlmCell) -> bool:
    return set(cell.offered.index) | set(cell.rules) <= PUBLISHED | {UNLABELLED, TIE_LABEL}


def _as_published(cell: BlmCell, labels: list[str]) -> list[str]:
    """Our labels for the paper's. It probably read the 2023 files' N1 and N2 as the attractors."""
    renamed = {"WN1": "AE-subject", "WN2": "WN1"} if "AE-subject" in cell.rules else {}
    return [renamed.get(label, label) for label in labels]


def _evidence(
    cell: BlmCell, effect: Estimate, void: str = "", cramped: str = "", labels: Collection[str] = ()
) -> Evidence:
    return Evidence(cell, effect.value, effect.interval, effect.runs, void, cramped, tuple(labels))


def _comparison(cell: BlmCell, rival: BlmCell, effect: Estimate | None) -> Evidence:
    assert effect is not None
    scores = [each.predictions["solved"].mean() for each in (cell, rival)]
    gain = max(scores) - cell.predictions["no_context"].mean()
    if gain < -MARGIN:
        return _evidence(cell, effect, void="both fall below no-context")
    no_room = "the rival is at the ceiling" if scores[1] > 1 - MARGIN else "neither beats no-context"
    return _evidence(cell, effect, cramped=no_room if scores[1] > 1 - MARGIN or gain < MARGIN else "")


def _few_errors(cell: BlmCell) -> str:
    return "too few errors" * bool(cell.predictions["solved"].mean() > 1 - MARGIN)


def _joint(study: Study, applies: Applies = bool) -> list[BlmCell]:
    return [cell for cell in study.find(system=JOINT) if cell.task in study.main_tasks and applies(cell)]


def _masked(study: Study, applies: Applies) -> list[BlmCell]:
    return [cell for cell in _joint(study, applies) if cell.parts]


def _when_masked(cell: BlmCell, part: str, labels: Collection[str]) -> pd.Series:
    parts = ["c"] if part == "c" else masking.units_of(cell)
    return pd.concat([cell.chose(labels, f"masked_{each}") for each in parts], axis=1).mean(axis=1)


def _by_training_type(study: Study, applies: Applies) -> Iterator[tuple[BlmCell, BlmCell]]:
    """The joint latent trained on type III and on type I of one data set, both tested on its type III."""
    cells = [cell for cell in _joint(study, applies) if cell.test_type == "III"]
    for varied in (cell for cell in cells if type_of(cell.config["train"]) == "III"):
        for plain in (cell for cell in cells if type_of(cell.config["train"]) == "I"):
            family = {each.config["train"].rpartition("/")[0] for each in (varied, plain)}
            alike = all(varied.config[name] == plain.config[name] for name in ("encoder", "split", "lexicon", "limit"))
            if alike and len(family) == 1 and varied.test == plain.test:
                yield varied, plain
