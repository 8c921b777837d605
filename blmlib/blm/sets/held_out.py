"""Splits that keep the test's words out of training, and perhaps its rules too."""

from blmlib.blm.files.published import naming_scheme
from blmlib.blm.problems import Problem, Rule, rule_of
from blmlib.blm.sets.datasets import DataSet, Generated
from blmlib.data import splits
from blmlib.data.splits import Parts, shuffled
from blmlib.errors import InputError


def lexical_split(
    train: DataSet, targets: list[DataSet], seed: int, fold: int, folds: int, by_rules: bool = False
) -> tuple[Parts[Problem], list[list[Problem]]]:
    """The training and development problems, and those of each target. No two sides share a lexical seed.

    With `by_rules` they share no rule either. A rule is a pace for each feature.
    """
    own, test_seeds = _lexical_seeds(train), [_lexical_seeds(target) for target in targets]
    for target, names in zip(targets, test_seeds, strict=True):
        if naming_scheme(names[0]) != naming_scheme(own[0]):
            raise InputError(
                f"{train.name} and {target.name} name their lexical groups differently ({own[0]!r}, {names[0]!r}), "
                "so a lexical split cannot keep their words apart. Use split=random, and read words_seen."
            )
    shared = any(set(names) & set(own) for names in test_seeds)
    if fold and not shared:
        raise InputError("Parameter fold: no seed is held out, since the test sets share none with the training set.")
    sides = splits.split(own, seed, fold if shared else None, folds, f"lexical groups in {train.name}")
    train_rules, dev_rules, *test_rules = (
        _split_rules(train, targets, seed, fold, folds) if by_rules else [None] * (2 + len(targets))
    )
    parts = Parts(
        _problems_of(train, sides.train, train_rules, seed), _problems_of(train, sides.dev, dev_rules, seed), []
    )
    learnt = {*sides.train, *sides.dev}
    chosen = [
        _problems_of(target, [name for name in names if name not in learnt], rules, seed)
        for target, names, rules in zip(targets, test_seeds, test_rules, strict=True)
    ]
    answers = {problem.answer: problem for problem in parts.train + parts.dev}
    if leak := next((problem for test in chosen for problem in test if problem.answer in answers), None):
        raise InputError(
            f"{leak.where()} and {answers[leak.answer].where()} have the same answer but different groups, "
            "so the groups are not lexical. Give problems that share their words one group."
        )
    return parts, chosen


def _split_rules(train: DataSet, targets: list[DataSet], seed: int, fold: int, folds: int) -> list[set[Rule] | None]:
    """The rules for training, for development, and for each target."""
    own, theirs = _rules_of(train), [_rules_of(target) for target in targets]
    shared = any(set(rules) & set(own) for rules in theirs)
    sides = splits.split(own, seed, fold if shared else None, folds, f"different rules in {train.name}")
    return [set(sides.train), set(sides.dev), *(set(rules) - {*sides.train, *sides.dev} for rules in theirs)]


def _rules_of(data_set: DataSet) -> list[Rule]:
    if isinstance(data_set, Generated):
        rules = {rule_of(pattern.pace_factors) for pattern in data_set.generator.patterns}
    else:
        rules = {rule_of(problem.factors) for problem in data_set.problems}
    if () in rules:
        raise InputError(
            f"Parameter split: the rules of {data_set.name} are not known, so none can be held out. They are factors "
            "whose names end in _pace, as a template with paces gives them. Use split=lexical."
        )
    return sorted(rules)


def _lexical_seeds(data_set: DataSet) -> list[str]:
    if isinstance(data_set, Generated):
        return sorted(data_set.generator.language.seeds)
    if ungrouped := next((problem for problem in data_set.problems if not problem.groups), None):
        raise InputError(
            f"{ungrouped.where()} has no lexical group, so a lexical split cannot keep its words apart. "
            "Add a Group column that names each problem's lexical seed, or use split=random."
        )
    return sorted({group for problem in data_set.problems for group in problem.groups})


def _problems_of(data_set: DataSet, seeds: list[str], rules: set[Rule] | None, seed: int) -> list[Problem]:
    """The problems that use only `seeds`, and `rules` if given. A generated set is recombined from them alone."""
    if not seeds or rules == set():
        what = "rule" if seeds else "lexical group"
        raise InputError(f"Every {what} of {data_set.name} is used in training, so none is left to test on.")
    if isinstance(data_set, Generated):
        generator = data_set.generator.of_rules(rules) if rules else data_set.generator
        count = max(1, round(data_set.count * generator.capacity(seeds) / generator.capacity()))
        if rules and data_set.kind == "I":
            count = min(count, generator.capacity(seeds))
        return generator.generate(data_set.kind, count, data_set.seed, seeds)
    side = set(seeds)
    touching = [problem for problem in data_set.problems if side.intersection(problem.groups)]
    if mixed := next((problem for problem in touching if not side.issuperset(problem.groups)), None):
        raise InputError(
            f"{mixed.where()} mixes lexical groups from both sides of the split. Seeds must be split before they "
            "are recombined: name the generated set, such as agreement/III, in place of a file made from it."
        )
    kept = [problem for problem in touching if not rules or rule_of(problem.factors) in rules]
    if not kept:
        raise InputError(f"No problem of {data_set.name} has both the words and a rule of one side of the split.")
    return shuffled(kept, "lexical", seed)
