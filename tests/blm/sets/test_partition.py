import shutil
from dataclasses import replace

import checkers
import pytest

from blmlib import read_problems, write_problems
from blmlib.blm.generate.templates import BUILT_IN
from blmlib.blm.problems import distinct_sentences, grammatical
from blmlib.blm.sets.datasets import find_data_set
from blmlib.blm.sets.partition import partition
from blmlib.errors import InputError


def split(train, *tests, **options):
    return partition(find_data_set(train), [find_data_set(test) for test in tests], **options)


def parts(data):
    return [data.train, data.dev, *data.tests.values()]


def seeds(problems):
    return {group for problem in problems for group in problem.groups}


def saved(problems, path):
    path.parent.mkdir(exist_ok=True)
    write_problems(problems, path)
    return path


def test_the_random_split_is_the_papers_and_follows_its_seed():
    data = split("agreement/I")
    assert [len(part) for part in parts(data)] == [1658, 415, 231] and len({p.question for p in data.problems}) == 2304
    assert data.describe() == split("agreement/I").describe() != split("agreement/I", seed=1).describe()


@pytest.mark.parametrize("kind", ["I", "II", "III"])
def test_the_lexical_split_keeps_every_noun_on_one_side(kind):
    data = split(f"agreement/{kind}:640", split="lexical")
    nouns = [
        {n for text in distinct_sentences(part) for n in checkers.parse_french(text).nouns} for part in parts(data)
    ]
    assert sum(map(len, nouns)) == len(set.union(*nouns))
    assert [len(part) for part in parts(data)] == [460, 110, 70]


def test_rotating_folds_test_every_seed_once():
    tested = [seeds(parts(split("spray-load/ALT-ATL/III:300", split="lexical", fold=n, folds=8))[2]) for n in range(8)]
    assert sum(map(len, tested)) == len(set.union(*tested)) == 30


def test_the_authors_type_one_splits_by_its_known_groups(authors):
    data = split(authors / "agrf/type_I", split="lexical", folds=8)
    assert [len(seeds(part)) for part in parts(data)] == [22, 6, 4] and len(data.problems) == 2304
    assert sum(len(distinct_sentences(part)) for part in parts(data)) == 4352
    for group in ("ALT-ATL", "ATL-ALT"):
        data = split(authors / f"spray_load/{group}_typeI_train.jsonl", split="lexical")
        assert [len(seeds(part)) for part in parts(data)] == [22, 5, 3]


@pytest.mark.parametrize("how", ["random", "lexical"])
def test_a_related_test_set_gives_only_held_out_problems(how):
    data = split("agreement/I:1500", "agreement/I", "agreement/III:400", "agreement/I:1500", split=how)
    learnt = data.train + data.dev
    for test in data.tests.values():
        assert test and not {p.question for p in test} & {p.question for p in learnt}
        assert how == "random" or not seeds(test) & seeds(learnt)


def test_the_test_problems_do_not_depend_on_the_training_type_or_limit():
    one = split("agreement/I:900", "agreement/II:500", limit=100)
    three = split("agreement/III:900", "agreement/II:500")
    assert one.tests == three.tests and (len(one.train), len(one.dev)) == (80, 20)


def test_an_unrelated_test_set_is_used_whole_and_nothing_is_held_out(tmp_path):
    files = [saved(read_problems("agreement/II:30"), tmp_path / folder / "test.csv") for folder in "ab"]
    data = split("agreement/I:100", *files)
    assert [len(part) for part in parts(data)] == [80, 20, 30, 30] and list(data.tests) == ["a/test.csv", "b/test.csv"]
    assert len(parts(split("agreement/I:100", files[0], test_limit=7))[2]) == 7


def test_the_training_file_as_its_own_test_set_is_split_however_it_is_spelt(tmp_path):
    path = saved(read_problems("agreement/I:100"), tmp_path / "sub/all.csv")
    assert parts(split(path, tmp_path / "sub/../sub/all.csv")) == parts(split(path))


def test_copies_of_a_problem_stay_on_one_side(tmp_path):
    data = split(saved(read_problems("agreement/I:100") * 2, tmp_path / "twice.csv"))
    assert len(data.problems) == 200 and sum(len({p.question for p in part}) for part in parts(data)) == 100


def test_a_test_file_that_repeats_training_problems_gets_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="30 of the 30 test problems of copy.csv are also trained on"):
        split("agreement/I:100", saved("agreement/I:30", tmp_path / "copy.csv"))


def test_two_templates_of_one_name_are_not_confused(tmp_path):
    edited = shutil.copytree(BUILT_IN, tmp_path / "edited") / "agreement.yml"
    edited.write_text(edited.read_text("utf-8").replace("label: Coord", "label: Mine"), "utf-8")
    lexicon = BUILT_IN / "agreement.csv"
    train, test = (find_data_set(f"{path}/I:100", lexicon=lexicon) for path in (BUILT_IN / "agreement.yml", edited))
    assert all("Mine" in problem.labels for problem in parts(partition(train, [test]))[2])


def test_groups_that_cannot_be_compared_or_are_not_lexical_are_refused(tmp_path):
    problems = read_problems("agreement/I:600")
    theirs = saved([replace(p, groups=(f"agrf-{p.groups[0]}",)) for p in problems], tmp_path / "theirs.csv")
    with pytest.raises(InputError, match="name their lexical groups differently"):
        split("agreement/I:100", theirs, split="lexical")
    by_row = saved([replace(p, groups=(p.id,)) for p in problems], tmp_path / "rows.csv")
    with pytest.raises(InputError, match="the groups are not lexical"):
        split(by_row, split="lexical")


def test_a_limit_keeps_the_proportions():
    assert [len(part) for part in parts(split("agreement/I", limit=100))] == [72, 18, 10]


def test_a_group_column_gives_a_lexical_split_and_groups_are_never_guessed(tmp_path):
    problems = read_problems("agreement/I:300")
    data = split(saved(problems, tmp_path / "grouped.csv"), split="lexical")
    assert len(data.problems) == 300 and sum(len(seeds(part)) for part in parts(data)) == len(seeds(problems))
    bare = saved([replace(problem, groups=()) for problem in problems], tmp_path / "bare.csv")
    for sources in ([bare], ["agreement/I:300", bare]):
        with pytest.raises(InputError, match=r"bare\.csv, row 2 has no lexical group"):
            split(*sources, split="lexical")


def test_a_file_that_is_already_recombined_cannot_be_split_by_seeds(tmp_path):
    with pytest.raises(InputError, match="mixes lexical groups from both sides"):
        split(saved(read_problems("agreement/III:50"), tmp_path / "mixed.csv"), split="lexical")


def test_contexts_of_two_lengths_are_refused(tmp_path):
    short = [replace(p, context=p.context[:3], context_factors=()) for p in read_problems("agreement/I:5")]
    with pytest.raises(InputError, match=r"short\.csv, row \d has 3 context sentences"):
        split("agreement/I:50", saved(short, tmp_path / "short.csv"))


def test_recombined_problems_keep_their_pattern_and_use_only_development_sentences():
    plain, mixed = (partition(find_data_set("agreement/I"), recombine_dev=flag) for flag in (False, True))
    factors_of = {
        sentence: (factors["seed"], grammatical(factors))
        for problem in plain.dev
        for sentence, factors in zip(problem.sentences, problem.context_factors + problem.answer_factors, strict=True)
    }
    assert (plain.train, plain.tests) == (mixed.train, mixed.tests)
    for before, after in zip(plain.dev, mixed.dev, strict=True):
        assert [factors_of[s][1] for s in before.sentences] == [factors_of[s][1] for s in after.sentences]
    assert sum(len({factors_of[s][0] for s in problem.sentences}) for problem in mixed.dev) > 3 * len(mixed.dev)
