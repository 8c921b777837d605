"""The abstract matrices of a template: which features each row and each candidate has, before any words."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations, product

from blmlib.blm.generate.templates import OTHER, UNUSED, Change, MatrixSet, Template
from blmlib.blm.problems import CORRECT
from blmlib.errors import InputError

Form = tuple[str, ...]  # a value for each feature, in the template's order


@dataclass(frozen=True)
class Pattern:
    """One matrix. Its first candidate is the answer."""

    context: tuple[Form, ...]
    candidates: tuple[Form, ...]
    labels: tuple[str, ...]
    paces: Mapping[str, int]


def patterns_of(template: Template, set_name: str) -> list[Pattern]:
    """Every matrix of a set: one for each combination of constant values, ordered pairs of values, and paces."""
    matrices = template.sets[set_name]
    paced = list(matrices.paces)
    patterns = [
        _Matrix(
            template,
            set_name,
            dict(zip(matrices.constant, constants, strict=True)),
            dict(zip(paced, pairs, strict=True)),
        ).pattern(matrices, dict(zip(paced, paces, strict=True)))
        for constants in product(*matrices.constant.values())
        for pairs in product(*(permutations(template.features[feature], 2) for feature in paced))
        for paces in product(*matrices.paces.values())
        if len(set(paces)) == len(paces)
    ]
    if not patterns:
        raise InputError(f"Set {set_name} has no matrix: each paced feature needs two values and a pace of its own.")
    answers: dict[tuple[Form, ...], Form] = {}
    for pattern in patterns:
        if answers.setdefault(pattern.context, pattern.candidates[0]) != pattern.candidates[0]:
            raise InputError(f"Set {set_name} has two matrices with the same context and different answers.")
    return patterns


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

        yield from ([change] for change in applicable(matrices.wrong))
        options: list[list[Change | None]] = [[None, *applicable(choices)] for choices in matrices.crossed]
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
