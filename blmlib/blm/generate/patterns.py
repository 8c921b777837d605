"""The abstract matrices of a template: which features each row and each candidate has, before any words."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, permutations, product
from math import perm, prod

from blmlib.blm.generate.templates import OTHER, UNUSED, Change, MatrixSet, Template
from blmlib.blm.problems import CORRECT, PACE
from blmlib.errors import InputError

MAX_MATRICES = 100_000
MAX_CANDIDATES = 1_000
MAX_FORMS = 2_000_000  # the rows and candidates of all the matrices of a set

Form = tuple[str, ...]  # a value for each feature, in the template's order


@dataclass(frozen=True)
class Pattern:
    """One matrix. Its first candidate is the answer."""

    context: tuple[Form, ...]
    candidates: tuple[Form, ...]
    labels: tuple[str, ...]
    paces: Mapping[str, int]

    @property
    def pace_factors(self) -> dict[str, str]:
        """The paces, as a problem's factors give them."""
        return {f"{feature}{PACE}": str(pace) for feature, pace in self.paces.items()}


def patterns_of(template: Template, set_name: str) -> list[Pattern]:
    """Every matrix of a set: one for each combination of constant values, ordered pairs of values, and paces."""
    matrices = template.sets[set_name]
    paced = list(matrices.paces)
    all_paces = _distinct_paces(matrices, set_name)
    count = prod(map(len, matrices.constant.values())) * len(all_paces)
    count *= prod(perm(len(template.features[feature]), 2) for feature in paced)
    if not count:
        raise InputError(f"Set {set_name} has no matrix: each paced feature needs two values and a pace of its own.")
    if count > MAX_MATRICES:
        raise InputError(
            f"Set {set_name} has {count:,} matrices; the limit is {MAX_MATRICES:,}. "
            "List fewer constant values or paces, or split the set."
        )
    patterns = []
    all_pairs = product(*(permutations(template.features[feature], 2) for feature in paced))
    for constants, pairs, paces in product(product(*matrices.constant.values()), all_pairs, all_paces):
        fixed = dict(zip(matrices.constant, constants, strict=True))
        matrix = _Matrix(template, set_name, fixed, dict(zip(paced, pairs, strict=True)))
        patterns.append(pattern := matrix.pattern(matrices, dict(zip(paced, paces, strict=True))))
        if count * (size := len(pattern.context) + len(pattern.candidates)) > MAX_FORMS:
            raise InputError(
                f"Set {set_name} has {count:,} matrices of up to {size:,} sentences; "
                f"the limit is {MAX_FORMS:,} sentences in all. Split the set."
            )
    answers: dict[tuple[Form, ...], Form] = {}
    for pattern in patterns:
        if answers.setdefault(pattern.context, pattern.candidates[0]) != pattern.candidates[0]:
            raise InputError(f"Set {set_name} has two matrices with the same context and different answers.")
    return patterns


def _distinct_paces(matrices: MatrixSet, set_name: str) -> list[tuple[int, ...]]:
    """Every way to give each paced feature a pace of its own."""
    ways: list[tuple[int, ...]] = [()]
    for paces in matrices.paces.values():
        ways = list(islice(((*way, pace) for way in ways for pace in paces if pace not in way), MAX_MATRICES + 1))
        if len(ways) > MAX_MATRICES:
            raise InputError(f"Set {set_name}: its paces combine past the limit of {MAX_MATRICES:,} matrices.")
    return ways


@dataclass(frozen=True)
class _Matrix:
    template: Template
    set_name: str
    constants: dict[str, str]
    pairs: dict[str, tuple[str, ...]]

    def pattern(self, matrices: MatrixSet, paces: dict[str, int]) -> Pattern:
        defaults = {feature: values[0] for feature, values in self.template.features.items()}
        rows = []
        for number, own in enumerate(matrices.rows):
            swapping = {feature: pair[number // paces[feature] % 2] for feature, pair in self.pairs.items()}
            base = defaults | self.constants | swapping
            rows.append(base | self._resolved(own, base))
        answer = rows[-1]
        candidates = {tuple(answer.values()): CORRECT}
        for changes in self._wrong_candidate_changes(matrices, answer):
            spoiled = answer.copy()
            for change in changes:
                spoiled |= self._resolved(change.set, answer)
            form, label = tuple(spoiled.values()), "+".join(change.label for change in changes)
            if form in candidates:
                raise InputError(
                    f"Set {self.set_name}: {candidates[form]} and {label} are one candidate if the answer is {answer}."
                )
            candidates[form] = label
        if len(candidates) < 2:
            raise InputError(f"Set {self.set_name}: no wrong candidate applies when the answer is {answer}.")
        return Pattern(
            tuple(tuple(row.values()) for row in rows[:-1]), tuple(candidates), tuple(candidates.values()), paces
        )

    def _wrong_candidate_changes(self, matrices: MatrixSet, answer: dict[str, str]) -> Iterator[Sequence[Change]]:
        def applicable(changes: list[Change]) -> list[Change]:
            return [change for change in changes if all(answer[name] in values for name, values in change.when.items())]

        wrong = applicable(matrices.wrong)
        options: list[list[Change | None]] = [[None, *applicable(choices)] for choices in matrices.crossed]
        if len(wrong) + prod(map(len, options)) > MAX_CANDIDATES:
            raise InputError(
                f"Set {self.set_name}: its changes pass the limit of {MAX_CANDIDATES:,} candidates for a matrix. "
                "Each crossed list multiplies them."
            )
        yield from ([change] for change in wrong)
        for picked in product(*options):
            if changes := [change for change in picked if change]:
                yield changes

    def _resolved(self, setting: Mapping[str, str], base: dict[str, str]) -> dict[str, str]:
        resolved = dict(setting)
        for feature, value in setting.items():
            if value in (OTHER, UNUSED):
                known = self.template.features[feature]
                shown = self.pairs.get(feature, known)
                fitting = (
                    [v for v in shown if v != base[feature]] if value == OTHER else [v for v in known if v not in shown]
                )
                if len(fitting) != 1:
                    raise InputError(
                        f"Set {self.set_name}: '{feature}: {value}' does not single out one value. Name it."
                    )
                resolved[feature] = fitting[0]
        return resolved
