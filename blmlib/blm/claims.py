"""The claims of Nastase and Merlo (2023), in our words, each with the measurement that tests it."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from blmlib import stats
from blmlib.blm import masking
from blmlib.blm.problems import CORRECT
from blmlib.blm.study import Cell, Study
from blmlib.blm.verdicts import KAPPA_MARGIN, MARGIN, Claim, Evidence
from blmlib.stats import Estimate

JOINT = "1x2+5"
PAPERS_ENCODERS = ("FacebookAI/xlm-roberta-base", "google/electra-base-discriminator")

Gather = Callable[[Study], list[Evidence]]


def substitutes(cell: Cell) -> list[str]:
    """What stands in for the paper's own conditions: its data, its encoders, and a test set of type III."""
    differences = {
        "other data": not cell.on_authors_data,
        "other encoder": cell.config["encoder"] not in PAPERS_ENCODERS,
        "type I or II test": cell.test_type in ("I", "II"),
    }
    return [name for name, differs in differences.items() if differs]


def as_published(cell: Cell, label: str) -> str:
    """Our label for what the paper calls `label`. It probably read the 2023 files' N1 and N2 as the attractors."""
    return {"WN1": "AE-subject", "WN2": "WN1"}.get(label, label) if "AE-subject" in cell.rules else label


def _is_agreement(cell: Cell) -> bool:
    return "WN1" in cell.rules


def _is_alternation(cell: Cell) -> bool:
    return "SSM" in cell.rules


def _evidence(cell: Cell, effect: Estimate | None, blocked: str = "") -> Evidence:
    assert effect is not None
    return Evidence(cell, effect.value, effect.interval, effect.runs, blocked)


def _no_room(cell: Cell, rival: Cell) -> str:
    """Why equal scores would say nothing of which system is better."""
    scores = [each.predictions["solved"].mean() for each in (cell, rival)]
    if scores[1] > 1 - MARGIN:
        return "the rival is at the ceiling"
    return "neither beats no-context" if max(scores) < cell.predictions["no_context"].mean() + MARGIN else ""


def _usual_pairs(study: Study, system: str, rival: str) -> Iterator[tuple[Cell, Cell]]:
    return ((cell, other) for cell, other in study.pairs(system, rival) if not cell.unusual)


def _beats(system: str, rival: str, recipe: str | None = None) -> Gather:
    def gather(study: Study) -> list[Evidence]:
        by_recipe = ((cell, other) for cell, other in study.pairs(system, rival) if cell.options["recipe"] == recipe)
        pairs = by_recipe if recipe else _usual_pairs(study, system, rival)
        return [_evidence(cell, cell.minus(other), _no_room(cell, other)) for cell, other in pairs]

    return gather


def _grows_with_variation(study: Study) -> list[Evidence]:
    pairs = list(_usual_pairs(study, JOINT, "7"))
    on_type_one = {cell.records[0].folder: cell.minus(other) for cell, other in pairs if cell.test_type == "I"}
    found = []
    for cell, other in pairs:
        hard, easy = cell.minus(other), on_type_one.get(cell.records[0].folder)
        if cell.test_type == "III" and hard and easy:
            error, freedom = float(np.hypot(hard.error, easy.error)), min(hard.freedom, easy.freedom)
            effect = Estimate(hard.value - easy.value, error, freedom, hard.runs)
            found.append(_evidence(cell, effect, _no_room(cell, other)))
    return found


def _folding_helps(study: Study) -> list[Evidence]:
    pairs = [(cell, study.twin(cell, shuffle_dimensions=True)) for cell in study.cells if not cell.unusual]
    return [
        _evidence(cell, effect, _no_room(cell, other))
        for cell, other in pairs
        if other and other is not cell and (effect := cell.minus(other))
    ]


def _runs_agree(study: Study) -> list[Evidence]:
    one_fold = [
        cell for cell in study.find(system=JOINT) if len({run.split("/")[1] for run in cell.f1_by_run.index}) == 1
    ]
    return [
        Evidence(cell, cell.f1_by_run.std(), partial(stats.deviation_interval, cell.f1_by_run), len(cell.records))
        for cell in one_fold
        if len(cell.records) > 1
    ]


def _fewer_errors(label: str, applies: Callable[[Cell], bool]) -> Gather:
    def gather(study: Study) -> list[Evidence]:
        return [
            _evidence(cell, other.minus(cell, labels), "the rival seldom makes that error" * rare)
            for cell, other in _usual_pairs(study, JOINT, "7")
            if applies(cell)
            for labels in [[as_published(cell, label)]]
            for rare in [bool(other.chose(labels).mean() < MARGIN)]
        ]

    return gather


def _most_errors(labels: list[str], applies: Callable[[Cell], bool]) -> Gather:
    def evidence(cell: Cell) -> Evidence:
        named, wrong = cell.chose([as_published(cell, label) for label in labels]), 1 - cell.chose([CORRECT])
        return _evidence(cell, cell.mean(2 * named - wrong), "too few errors" * bool(wrong.mean() < MARGIN))

    return lambda study: [evidence(cell) for cell in study.find(system=JOINT) if applies(cell)]


def _masked(study: Study, applies: Callable[[Cell], bool] = bool) -> list[Cell]:
    return [cell for cell in study.find(system=JOINT) if cell.parts and applies(cell)]


def _masking_raises(label: str, discrete: bool, applies: Callable[[Cell], bool]) -> Gather:
    def evidence(cell: Cell) -> Evidence:
        labels, parts = [as_published(cell, label)], ["c"] if discrete else masking.units_of(cell)
        masked = sum(cell.chose(labels, f"masked_{part}") for part in parts) / len(parts)
        return _evidence(cell, cell.mean(masked - cell.chose(labels)))

    return lambda study: [evidence(cell) for cell in _masked(study, applies)]


def _more_distinct(discrete: bool, applies: Callable[[Cell], bool]) -> Gather:
    def evidence(cell: Cell) -> Evidence:
        leads = []
        for table in masking.choices(cell):
            of_discrete, *of_units = (masking.kappa(table[masking.UNMASKED], table[part]) for part in table.columns[1:])
            leads.append((np.mean(of_units) - of_discrete) * (1 if discrete else -1))
        return _evidence(cell, stats.mean_over_runs(leads))

    return lambda study: [evidence(cell) for cell in _masked(study, applies)]


def _discrete_part_informs(study: Study) -> list[Evidence]:
    return [
        _evidence(cell, cell.mean(cell.chose([CORRECT]) - cell.chose([CORRECT], "swapped_c")))
        for cell in _masked(study)
    ]


CLAIMS = {
    "Performance": [
        Claim("A joint latent beats a continuous one of the same size.", "F1 of 1x2+5 less 7", _beats(JOINT, "7")),
        Claim("So does the larger joint latent.", "F1 of 2x2+5 less 9", _beats("2x2+5", "9")),
        Claim("It beats the best continuous latent.", "F1 of 1x2+5 less 5", _beats(JOINT, "5")),
        Claim("It beats a discrete latent.", "F1 of 1x2+5 less 1x2", _beats(JOINT, "1x2")),
        Claim("It beats the feed-forward baseline.", "F1 of 1x2+5 less ffnn", _beats(JOINT, "ffnn")),
        Claim("A larger continuous latent does worse.", "F1 of 5 less 7", _beats("5", "7")),
        Claim(
            "The joint latent's lead is greatest on type III.",
            "its lead over 7 on type III, less that on type I",
            _grows_with_variation,
        ),
        Claim("It leads under the released code's recipe.", "F1 of 1x2+5 less 7", _beats(JOINT, "7", "released")),
        Claim("It leads under the loss as printed.", "F1 of 1x2+5 less 7", _beats(JOINT, "7", "paper")),
        Claim(
            "The 32x24 array exposes a regular layout in the vector.",
            "F1 less that with shuffled dimensions",
            _folding_helps,
        ),
        Claim("Runs differ by less than 0.001.", "standard deviation of 1x2+5's F1", _runs_agree, below=0.001),
    ],
    "Errors": [
        Claim(
            "Most agreement errors are WNA, WN1 or WN2.",
            "those errors less all others, for each problem",
            _most_errors(["WNA", "WN1", "WN2"], _is_agreement),
        ),
        Claim(
            "Most alternation errors are SSM.",
            "SSM errors less all others, for each problem",
            _most_errors(["SSM"], _is_alternation),
        ),
        Claim(
            "The joint latent makes fewer WN2 errors.",
            "WN2 errors of 7 less 1x2+5, for each problem",
            _fewer_errors("WN2", _is_agreement),
        ),
        Claim(
            "It makes fewer LexPrep errors.",
            "LexPrep errors of 7 less 1x2+5, for each problem",
            _fewer_errors("LexPrep", _is_alternation),
        ),
    ],
    "Masking": [
        Claim(
            "Masking the discrete part raises SSM errors.",
            "the rise in SSM errors for each problem",
            _masking_raises("SSM", True, _is_alternation),
        ),
        Claim(
            "Masking a continuous unit raises WN2 errors.",
            "the rise in WN2 errors for each problem, averaged over units",
            _masking_raises("WN2", False, _is_agreement),
        ),
        Claim(
            "On alternations, the discrete part is the more distinct.",
            "kappa with no mask: the continuous units' mean less the discrete part's",
            _more_distinct(True, _is_alternation),
            KAPPA_MARGIN,
        ),
        Claim(
            "On agreement, the continuous units are the more distinct.",
            "kappa with no mask: the discrete part's less the continuous units' mean",
            _more_distinct(False, _is_agreement),
            KAPPA_MARGIN,
        ),
        Claim(
            "The discrete part holds information about the problem.",
            "the F1 lost when it is taken from another problem",
            _discrete_part_informs,
        ),
    ],
}
