"""What a report on permuted pairs says of its data and measures: names, captions, an example and the methods."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from blmlib.data.permute import segment
from blmlib.data.public import public_sets
from blmlib.data.storage import names_in
from blmlib.display.prompt_prose import how_it_was_asked, what_was_asked_again
from blmlib.display.prose import as_paragraph, between, cite, counted, listed, software_used, without_folders
from blmlib.errors import InputError
from blmlib.experiments.stats import MIN_GROUPS
from blmlib.nli.controls import CONTROLS, FOLDS
from blmlib.nli.pairs import EXAMPLES, Pair, read_set
from blmlib.nli.results import NliCell

DEFINITIONS = {
    "accuracy": "Accuracy is the share of pairs that get their gold label as written.",
    "omega_max": "Ω max is the share of pairs with at least one permutation accepted.",
    "omega_rand": "Ω rand is the share of pairs with more permutations accepted than a guesser would expect.",
    "omega_all": "Ω 1.0 is the share of pairs with every permutation accepted.",
    "p_correct": """Pᶜ is the mean share of permutations accepted, over the pairs that are solved as written and have at
    least one accepted.""",
    "p_flipped": "Pᶠ is that mean over the pairs that are failed as written and have at least one accepted.",
    "p_correct_all": """With zeros kept, Pᶜ is the mean share of permutations accepted over all the pairs that are
    solved as written, including those with none accepted.""",
    "p_flipped_all": "With zeros kept, Pᶠ is that mean over all the pairs that are failed as written.",
    "acceptance": "Mean acceptance is the mean share of permutations accepted, over all pairs.",
}
ACCEPTED = "A permutation is accepted if it gets the gold label of the original pair."


def file_names(cells: Sequence[NliCell]) -> dict[str, str]:
    """For each file's name in the records, its name in a paper. Only a public set keeps a folder that it can spare."""
    recorded = [name for cell in cells for name in (cell.test, *names_in(cell.config["train"]))]
    public = {EXAMPLES, *(file.place for source in public_sets() for file in source.files)}
    shown = zip(recorded, without_folders(recorded), strict=True)
    return {name: name if name in public else short for name, short in shown}


def describe_tests(cells: Sequence[NliCell]) -> str:
    """The files and their sizes, as in `30 pairs of mine.csv (28 premises, 20 permutations of each pair)`."""
    names = file_names(cells)
    return listed(
        f"{counted(cell.data['problems'], 'pair')} of {names[cell.test]} "
        f"({counted(cell.rows['premise'].nunique(), 'premise')}, {counted(cell.counts[0], 'permutation')} of each pair)"
        for cell in cells
    )


def intervals_cover(cells: Sequence[NliCell]) -> str:
    """A sentence on what varies within an interval, and on when there is none."""
    seeds = " and of the training seed" if any(len(cell.records) > 1 for cell in cells) else ""
    return f"""The 95% intervals cover the choice of premises{seeds}. A value that rests on fewer than {MIN_GROUPS}
    premises has none."""


def controls_once(table: pd.DataFrame, systems: Sequence[str]) -> pd.DataFrame:
    """A table of measures with a row for each model, and then one for each control that the models share.

    `table` has the columns `model` and `answers of`, and `systems` has a name for each of its rows.
    """
    named = table.drop(columns="answers of").assign(model=systems).rename(columns={"model": "system"})
    is_control = table["answers of"].isin(CONTROLS.values())
    controls = named[is_control].drop_duplicates()
    differs = controls["system"].duplicated(keep=False)  # as when two models were tested on different samples
    controls.loc[differs, "system"] += ", beside " + table["model"]
    return pd.concat([named[~is_control], controls], ignore_index=True)


def example(cells: Sequence[NliCell], data: str | None) -> tuple[pd.DataFrame, str]:
    """A pair as written and in its first permutation, with a caption.

    It is the shortest tested pair of `data`. Records hold no text, so without `data` it is one of blmlib's examples.
    """
    if not data:
        pair = read_set(EXAMPLES, None, None, None).pairs[0]
        caption = f"""A model-written pair with the label {pair.label}, as written and in one permutation. It only
        illustrates the method."""
        return _versions(pair, "en", 0), caption
    config = cells[0].config
    options = config["columns"], config["pattern"], config["classes"], "data", config["encoding"], config["quoting"]
    source = read_set(names_in(data)[0], *options)
    if not (own := [cell for cell in cells if cell.data["checksum"] == source.checksum]):
        raise InputError(f"Parameter data: no run was tested on the pairs of {source.name}.")
    cell = own[0]
    tested = set(cell.rows["item"])
    pair = min((pair for pair in source.pairs if pair.item in tested), key=lambda it: len(it.premise + it.hypothesis))
    row = cell.rows[cell.rows["item"] == pair.item].iloc[0]
    caption = f"""The shortest tested pair of {file_names(cells)[cell.test]}, as written and in the first of its
    permutations. Its gold label is {pair.label}. The model {cell.model} answers {row["answer"]} to the pair as written,
    and gives the gold label to {row["accepted"]} of {counted(cell.counts[0], "permutation")}."""
    return _versions(pair, cell.config["language"], cell.config["data_seed"]), caption


def methods(cells: Sequence[NliCell]) -> dict[str, str]:
    """The paragraphs by their headings, for `Exhibits.section`."""
    names = file_names(cells)
    paragraphs = {
        "Task": _task(cells),
        "Data": _data(cells, names),
        "Models": _models(cells, names),
        "Measures": _measures(cells),
        "Controls": _controls(cells, names),
        "Intervals": _intervals(cells),
        "Reproducibility": _reproducibility(cells, names),
    }
    return {title: as_paragraph(parts) for title, parts in paragraphs.items()}


def _versions(pair: Pair, language: str, seed: int) -> pd.DataFrame:
    sides = [segment(text, language) for text in (pair.premise, pair.hypothesis)]
    permuted = [side.permutations(1, seed, place)[0].text for place, side in enumerate(sides)]  # as `Stimuli` draws
    roles = [f"{side}, {order}" for order in ("as written", "permuted") for side in ("premise", "hypothesis")]
    return pd.DataFrame({"role": roles, "sentence": [pair.premise, pair.hypothesis, *permuted]})


def _task(cells: Sequence[NliCell]) -> Iterator[str]:
    classes = listed(name for cell in cells for name in cell.summary["classes"])
    yield f"""In natural language inference (NLI), a model labels the relation between a premise and a hypothesis. The
    labels here are {classes}. We test whether that label depends on word order by measuring permutation acceptance
    {cite("sinha2021")}. Each pair is classified as written and in {
        between((cell.counts[0] for cell in cells), "permutation")
    }. In a permutation, the words of each sentence are shuffled so that every place gets a different
    word, while the punctuation stays."""
    for language in (cell.config["language"] for cell in cells):
        rules = "jieba" if language == "zh" else f"spaCy's rules for the language code {language}"
        yield f"We split sentences into words with {rules}."


def _data(cells: Sequence[NliCell], names: Mapping[str, str]) -> Iterator[str]:
    for cell in cells:
        data, name, usable = cell.data, names[cell.test], cell.data["labelled"] - cell.data["dropped"]
        text = f"The test set {name} has {counted(data['labelled'], 'labelled pair')}"
        text += f", and we left out {data['unlabelled']:,} without a label." if data["unlabelled"] else "."
        if cell.test == EXAMPLES:
            text += " Its pairs and labels are model-written."
        if data["dropped"]:
            text += f""" We dropped {counted(data["dropped"], "pair")} in which a sentence has too few such orders, so
            the test leans towards longer sentences."""
        sample = f"a random sample of {data['problems']:,} of " if data["problems"] < usable else ""
        yield f"""{text} We tested {sample}the {counted(usable, "remaining pair" if data["dropped"] else "pair")}, with
        {counted(cell.rows["premise"].nunique(), "different premise")}."""


def _models(cells: Sequence[NliCell], names: Mapping[str, str]) -> Iterator[str]:
    if ready := [cell for cell in cells if cell.config["system"] == "pretrained"]:
        models = listed(cell.summary["embedding"]["model"] for cell in ready)
        yield f"We tested {models} without any further training."
    for cell in cells:
        config, source = cell.config, cell.summary["embedding"].get("model")
        if config["precision"] != "float32":
            way = "used mixed precision, with products in" if config["system"] == "finetuned" else "ran it in"
            yield f"For {cell.model}, we {way} {config['precision']}."
        if config["labels"]:
            yield f"We read the outputs of {source} as {', '.join(config['labels'].split(','))}, in that order."
        if config["system"] == "prompt":
            yield how_it_was_asked(source, cell.summary["prompting"])
        elif config["system"] != "pretrained":
            start = source if config["system"] == "finetuned" else f"the word vectors of {source or config['vectors']}"
            seeds = cell.rows["seed"].unique()
            yield f"""We trained {cell.model} from {start} on {_training_of(cell, names)}, with
            {counted(len(seeds), "seed")} ({listed(seeds)})."""


def _training_of(cell: NliCell, names: Mapping[str, str]) -> str:
    files = listed(names[name] for name in names_in(cell.config["train"]))
    return f"{counted(cell.summary['data']['train']['problems'], 'pair')} of {files}"


def _measures(cells: Sequence[NliCell]) -> Iterator[str]:
    yield ACCEPTED
    yield f"A guesser would expect {listed(f'1/{cell.counts[1]}' for cell in cells)} of them to be accepted."
    yield from DEFINITIONS.values()
    if any(cell.counts[0] != 100 for cell in cells):
        yield """Ω max and Pᶠ depend on the number of permutations, so ours do not compare with published values for
        100."""
    yield """We also give the entropy of a model's probabilities, and acceptance by BLEU-2, which here is the square
    root of the share of a sentence's bigrams that a permutation keeps, averaged over the two sentences."""


def _controls(cells: Sequence[NliCell], names: Mapping[str, str]) -> Iterator[str]:
    yield """Three controls answer the same pairs and permutations. The bag of words is a logistic regression on the
    words of each sentence and on those that only the hypothesis has, so word order cannot affect it. The
    hypothesis-only control is a logistic regression on the words and bigrams of the hypothesis, and shows how far the
    labels can be told without the premise. The random guesser picks a label anew for each version of a pair."""
    for cell in cells:
        if prompting := cell.summary.get("prompting"):
            yield what_was_asked_again(prompting, "its premise", "its two sentences swapped")
        if "train" in cell.summary["data"]:
            yield f"The two regressions learnt from the training data, {_training_of(cell, names)}."
        else:
            yield f"""The two regressions were cross-validated on the test set, in {FOLDS} folds that share no
            premise."""


def _intervals(cells: Sequence[NliCell]) -> Iterator[str]:
    seeds = " and over training seeds" if any(len(cell.records) > 1 for cell in cells) else ""
    yield f"""Pairs that share a premise are not independent, so the 95% intervals come from a jackknife over
    premises{seeds}, and have Wilson's form for a share. We give no interval for a measure that rests on fewer than
    {MIN_GROUPS} premises."""


def _reproducibility(cells: Sequence[NliCell], names: Mapping[str, str]) -> Iterator[str]:
    for cell in cells:
        yield software_used(cell.summary["versions"])
    for used in filter(None, (cell.summary["embedding"] for cell in cells)):
        yield "The revision of {model} is {revision}.".format(**used)
    for cell in cells:
        yield f"""The pairs of {names[cell.test]} have the checksum {cell.data["checksum"]}, and their sample and
        permutations were drawn with data seed {cell.config["data_seed"]}."""
        if train := cell.summary["data"].get("train"):
            yield f"The training data, {_training_of(cell, names)}, has the checksum {train['checksum']}."
