"""The verb of each right answer in the authors' spray/load sets. Problems with one verb succeed or fail together.

`python -m blmlib.blm.files.verbs` writes `verbs.json` again from the downloads.
"""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import pandas as pd

from blmlib.blm.files.published import DOWNLOADS
from blmlib.blm.files.reading import read_path
from blmlib.blm.files.recovery import _collect_verbs, _stems
from blmlib.blm.problems import Problem, words
from blmlib.data.sources import fetch

# For records that have no column `answer_verb`: which rows of the two published test sets share a verb. The verbs are
# numbered, so the file holds none of the authors' words.
PUBLISHED = Path(__file__).with_name("verbs.json")


def answer_verbs(problems: Sequence[Problem]) -> list[str]:
    """Each answer's verb, as the participle that the contexts show. It is empty where it is not known or not needed.

    The reader marks the authors' sets by the one factor `alternant`. Their type I files have groups already.
    """
    if not all(set(problem.factors) == {"alternant"} and not problem.groups for problem in problems):
        return [""] * len(problems)
    stems = {stem: verb for verb in sorted(_collect_verbs(problems)) if len(verb) > 3 for stem in _stems(verb)}
    # An object may look like a verb ("sow the seeds"), and comes after it.
    return [next((stems[word] for word in words(problem.answer) if word in stems), "") for problem in problems]


def recorded_verbs(rows: pd.DataFrame) -> pd.Series:
    """A name for the answer's verb in each row of some records' predictions, or NaN."""
    verbs = rows.get("answer_verb", pd.Series(None, rows.index, object)).astype(object)
    if "factor_alternant" in rows and "test" in rows:
        for group, by_item in _published().items():
            of_file = rows["test"].eq(f"sle/{group}/test") | rows["test"].str.endswith(f"{group}_test.jsonl")
            if verbs[of_file].isna().any():  # then all get numbers, so that one verb never has two names
                verbs = verbs.mask(of_file & rows["factor_alternant"].notna(), rows["item"].map(by_item))
    return verbs.where(verbs != "")


def numbered_verbs(problems: Sequence[Problem]) -> str:
    """Each answer's verb as a number, in order of first use, with spaces between them."""
    return " ".join(map(str, pd.factorize(pd.Series(answer_verbs(problems)))[0]))


@cache
def _published() -> dict[str, dict[str, str]]:
    listed = json.loads(PUBLISHED.read_text("utf-8"))
    return {
        group: {str(row): f"verb {number}" for row, number in enumerate(numbers.split())}
        for group, numbers in listed.items()
    }


if __name__ == "__main__":
    files = {group: fetch(*DOWNLOADS[f"sle/{group}/test"]) for group in ("ALT-ATL", "ATL-ALT")}
    numbers = {group: numbered_verbs(read_path(file)) for group, file in files.items()}
    PUBLISHED.write_text(json.dumps(numbers, indent=1) + "\n", "utf-8")
