"""The measurements behind the claims. Each gives a piece of evidence for every task of a study that it fits."""

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial

import pandas as pd

from blmlib.blm.analysis import masking
from blmlib.blm.analysis.conditions import live_runs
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
    """Whether the cell's wrong answers are those of the paper's agreement sets. A context-proof set has others."""
    return "WN1" in cell.rules and _has_published_errors(cell)


def is_alternation(cell: BlmCell) -> bool:
    """Whether the cell's wrong answers are those of the paper's spray/load sets."""
    return "SSM" in cell.rules and _has_published_errors(cell)


def beats(system: str, rival: str, study: Study, recipe: str | None = None) -> Iterator[Evidence]:
    """The F1 of `system` minus that of `rival`, with the usual options or under one recipe."""
    for cell, other in study.pairs(system, rival):
        if cell.task in study.main_tasks and (cell.options["recipe"] == recipe if recipe else not cell.unusual):
            live, collapsed = live_runs(cell)
            if effect := live.minus(other):
                yield _comparison(live, other, effect, collapsed)


def mean_lead(system: str, rival: str, study: Study) -> tuple[Estimate, int]:
    """The F1 of `system` minus that of `rival` over all their runs, as a mean over tasks, and the number of tasks.

    The interval treats the tasks as independent, and describes them only: it voids none.
    """
    pairs = [(cell, other) for cell, other in study.pairs(system, rival) if not cell.unusual]
    leads = [lead.value for cell, other in pairs if cell.task in study.main_tasks and (lead := cell.minus(other))]
    return stats.mean_over_runs(leads), len(leads)


def lead_grows(study: Study) -> Iterator[Evidence]:
    """The joint latent's lead over the continuous one when trained on type III, minus its lead on type I."""
    for on_iii, on_i, collapsed in _by_training_type(study, _any_cell):
        rival_iii, rival_i = study.twin(on_iii, CONTINUOUS), study.twin(on_i, CONTINUOUS)
        if rival_iii and rival_i:
            lead_iii, lead_i = on_iii.minus(rival_iii), on_i.minus(rival_i)
            if lead_iii and lead_i:
                growth = lead_iii.minus(lead_i)
                no_lead = growth.value > 0 and lead_iii.interval()[0] <= 0  # it may only fall behind on type I
                void = collapsed or ("it has no clear lead on type III" if no_lead else "")
                yield _comparison(on_iii, rival_iii, growth, void)


def folding_helps(study: Study) -> Iterator[Evidence]:
    """The F1 that shuffling the dimensions costs."""
    for cell in study.find():
        other = study.twin(cell, shuffle_dimensions=True)
        if other and other is not cell and (effect := cell.minus(other)):
            yield _comparison(cell, other, effect)


def spread_of_runs(study: Study) -> Iterator[Evidence]:
    """The standard deviation of F1 between seeds."""
    for cell in _joint_cells(study):
        scores, problems = cell.f1_by_run, cell.predictions["item"].nunique()
        if len(scores) > 1 and len({run.split("/")[1] for run in scores.index}) == 1:
            void = "one problem is worth more than that" if problems < 1000 else ""
            yield Evidence(cell, scores.std(), partial(stats.deviation_interval, scores), len(scores), void=void)


def most_errors(labels: list[str], applies: Applies, study: Study) -> Iterator[Evidence]:
    """The share of the errors that are among `labels`, minus one half."""
    for cell in _joint_cells(study, applies):
        ours, wrong = _as_published(cell, labels), cell.chose([CORRECT]) == 0
        effect = cell.mean(cell.chose(ours)[wrong] - 0.5) if wrong.any() else Estimate(0.0, math.inf, 0)
        found = _evidence(cell, effect, _few_errors(cell) or _unknown_candidates(cell), labels=ours)
        yield replace(found, guessing=_share_if_guessing(cell, ours) - 0.5)


def fewer_errors(label: str, applies: Applies, study: Study) -> Iterator[Evidence]:
    """The errors of one label that the continuous latent makes, minus those that the joint latent makes."""
    for cell, collapsed in map(live_runs, _joint_cells(study, applies)):
        ours, rival = _as_published(cell, [label]), study.twin(cell, CONTINUOUS)
        if rival and (effect := rival.minus(cell, ours)):
            no_room = "the rival seldom makes that error" if rival.chose(ours).mean() < MARGIN else ""
            yield _evidence(cell, effect, _joined(neither_learnt(cell, rival), collapsed), no_room, ours)


def masking_raises(label: str, part: str, applies: Applies, study: Study) -> Iterator[Evidence]:
    """The rise in one error when the discrete part (`c`) or an average continuous unit (`z`) is masked.

    Any damage raises every error. Blind damage would give this one its share of the rise in all of them.
    """
    for cell, void in _masked_cells(study, applies):
        ours = _as_published(cell, [label])
        effect = cell.mean(_when_masked(cell, part, ours) - cell.chose(ours))
        damage = (cell.chose([CORRECT]) - _when_masked(cell, part, [CORRECT])).mean()
        found = _evidence(cell, effect, void or _unknown_candidates(cell), labels=ours)
        yield replace(found, guessing=_share_if_guessing(cell, ours) * damage)


def parts_differ_in_kind(study: Study) -> Iterator[Evidence]:
    """Structural minus lexical errors with the discrete part masked, minus the same with a continuous unit masked.

    Lexical errors are scaled up by how much rarer they are among the candidates, so that blind damage gives 0.
    """
    for cell, void in _masked_cells(study, is_alternation):
        offered = [cell.offered.filter(list(kind)).sum() for kind in (STRUCTURAL, LEXICAL)]
        if all(offered):
            discrete, continuous = (
                _when_masked(cell, part, STRUCTURAL) - offered[0] / offered[1] * _when_masked(cell, part, LEXICAL)
                for part in "cz"
            )
            yield _evidence(cell, cell.mean(discrete - continuous), void)


def more_distinct(part: str, applies: Applies, study: Study) -> Iterator[Evidence]:
    """How much lower kappa with the unmasked system is when `part` is masked than when the other part is."""
    for cell, void in _masked_cells(study, applies):
        yield _evidence(cell, masking.distinctness(cell, part), void or _few_errors(cell))


def distinctness_grows(part: str, applies: Applies, study: Study) -> Iterator[Evidence]:
    """`more_distinct` when trained on type III, minus that when trained on type I."""
    for on_iii, on_i, collapsed in _by_training_type(study, applies):
        if on_iii.parts and on_i.parts:
            effect = masking.distinctness(on_iii, part).minus(masking.distinctness(on_i, part))
            unfit = _not_learnt(on_iii) or _not_learnt(on_i) or _few_errors(on_iii) or _few_errors(on_i)
            yield _evidence(on_iii, effect, _joined(unfit, collapsed))


def answer_needs_discrete_part(study: Study) -> Iterator[Evidence]:
    """The F1 that is lost when the discrete part comes from another problem."""
    for cell, void in _masked_cells(study, _any_cell):
        effect = cell.mean(cell.chose([CORRECT]) - cell.chose([CORRECT], "swapped_c"))
        z_is_unused = cell.chose([CORRECT], "swapped_z").mean() > cell.chose([CORRECT]).mean() - MARGIN
        yield _evidence(cell, effect, void, "the continuous part does not matter either" if z_is_unused else "")


def _has_published_errors(cell: BlmCell) -> bool:
    return set(cell.offered.index) | set(cell.rules) <= PUBLISHED | {UNLABELLED, TIE_LABEL}


def _as_published(cell: BlmCell, labels: list[str]) -> list[str]:
    """Translate the paper's labels into ours. The paper probably read the 2023 files' N1 and N2 as the attractors."""
    renamed = {"WN1": "AE-subject", "WN2": "WN1"} if "AE-subject" in cell.rules else {}
    return [renamed.get(label, label) for label in labels]


def _evidence(
    cell: BlmCell, effect: Estimate, void: str = "", no_room: str = "", labels: Collection[str] = ()
) -> Evidence:
    return Evidence(cell, effect.value, effect.interval, effect.runs, void, cramped=no_room, labels=tuple(labels))


def _comparison(cell: BlmCell, rival: BlmCell, effect: Estimate, void: str = "") -> Evidence:
    no_room = "the rival is at the ceiling" if rival.predictions["solved"].mean() > 1 - MARGIN else ""
    return _evidence(cell, effect, _joined(neither_learnt(cell, rival), void), no_room)


def _gain(cell: BlmCell) -> Estimate:
    return cell.mean(cell.chose([CORRECT]) - cell.predictions["no_context"])


def _not_learnt(cell: BlmCell) -> str:
    gain = _gain(cell)
    return "" if gain.value >= MARGIN and gain.interval()[0] > 0 else "it does not beat no-context"


def neither_learnt(cell: BlmCell, rival: BlmCell) -> str:
    """To beat a rival by ignoring the context is no win, so the one that is ahead must beat no-context."""
    winner = max(cell, rival, key=lambda each: each.predictions["solved"].mean())
    if not _not_learnt(winner):
        return ""
    return "both fall below no-context" if _gain(winner).value < -MARGIN else "neither beats no-context"


def _share_if_guessing(cell: BlmCell, labels: Collection[str]) -> float:
    """The share of the wrong candidates that have one of `labels`."""
    return float(cell.offered.filter(list(labels)).sum() / (cell.offered.sum() or math.nan))


def _unknown_candidates(cell: BlmCell) -> str:
    return "the record does not say what guessing would give" if cell.offered.empty else ""


def _joined(*reasons: str) -> str:
    return "; ".join(filter(None, reasons))


def _few_errors(cell: BlmCell) -> str:
    return "too few errors" if cell.predictions["solved"].mean() > 1 - MARGIN else ""


def _any_cell(_: BlmCell) -> bool:
    return True


def _joint_cells(study: Study, applies: Applies = _any_cell) -> list[BlmCell]:
    return [cell for cell in study.find(system=JOINT) if cell.task in study.main_tasks and applies(cell)]


def _masked_cells(study: Study, applies: Applies) -> list[tuple[BlmCell, str]]:
    """The live runs of each cell, and the reason, if any, why masking them shows nothing."""
    found = [live_runs(cell) for cell in _joint_cells(study, applies) if cell.parts]
    return [(cell, _joined(_not_learnt(cell), collapsed)) for cell, collapsed in found]


def _when_masked(cell: BlmCell, part: str, labels: Collection[str]) -> pd.Series:
    parts = ["c"] if part == "c" else masking.units_of(cell)
    return pd.concat([cell.chose(labels, f"masked_{each}") for each in parts], axis=1).mean(axis=1)


def _by_training_type(study: Study, applies: Applies) -> Iterator[tuple[BlmCell, BlmCell, str]]:
    """The joint latent trained on type III and on type I of one data set, both tested on its type III.

    These are their live runs, and the reason, if any, why too few are left.
    """
    cells = [cell for cell in _joint_cells(study, applies) if cell.test_type == "III"]
    for on_iii in (cell for cell in cells if type_of(cell.config["train"]) == "III"):
        for on_i in (cell for cell in cells if type_of(cell.config["train"]) == "I"):
            family = {each.config["train"].rpartition("/")[0] for each in (on_iii, on_i)}
            alike = all(on_iii.config[name] == on_i.config[name] for name in ("encoder", "split", "lexicon", "limit"))
            if alike and len(family) == 1 and on_iii.test == on_i.test:
                (live_iii, void_iii), (live_i, void_i) = live_runs(on_iii), live_runs(on_i)
                yield live_iii, live_i, void_iii or void_i
