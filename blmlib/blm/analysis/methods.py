"""The methods section of a report on matrices. It is written from the records, and describes only what ran."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from blmlib.blm.analysis.captions import NO_MISS, DataNames, has_perfect_score, is_known, sizes, system_label
from blmlib.blm.analysis.cell import BlmCell, type_of
from blmlib.blm.analysis.controls import LAYER_0, SINGLE_ROW, SURFACE, UNTRAINED, Control
from blmlib.blm.analysis.coverage import units_of
from blmlib.blm.config import ALONE, MATCHERS
from blmlib.blm.files.published import CHUNKS, DOWNLOADS
from blmlib.blm.solvers.latents import LatentSpec
from blmlib.blm.solvers.matcher import CODE_SIZE, HEADS
from blmlib.blm.solvers.recipes import RECIPES
from blmlib.blm.solvers.registry import BUILT_IN, is_built_in_system
from blmlib.blm.solvers.rule_reader import SIZES
from blmlib.data.storage import file_checksum, find_data
from blmlib.display.prompt_prose import how_it_was_asked, what_was_asked_again
from blmlib.display.prose import as_paragraph, between, cite, counted, listed, software_used
from blmlib.display.words import LANGUAGES
from blmlib.experiments.cells import config_of, defaults_of
from blmlib.experiments.file_options import READING_FIELDS

_AGREEMENT = """subject-verb agreement in {} across attractors, which are nouns between the subject and its verb.
The grammatical number of these nouns and of the subject changes from sentence to sentence in a regular pattern"""
_SPRAY_LOAD = """the English spray/load alternation, as in “sprayed paint onto the wall” and “sprayed the wall with
paint”. The context shows a verb in one of the two frames and in variants of it, and the answer has the other frame"""
_SPRAY_LOAD_HARD = """the English spray/load alternation, as in “sprayed paint onto the wall” and “sprayed the wall with
paint”. The frame, the voice and the tense each change from sentence to sentence in a regular pattern"""
_CAUSATIVE_DROP = """two English alternations, in which a verb loses its agent (“the gate opened”) or its patient (“the
artist painted”). The context shows a verb in several frames, and the answer is intransitive"""
_TYPES = {
    "I": "the sentences of a problem are made of the same words",
    "II": "some words are replaced by substitutes",
    "III": "the sentences of a problem are made of different words",
}
_SPLITS = {"random": "at random", "lexical": "by lexical group", "rules": "by lexical group and by rule"}
_POOLINGS = {
    "cls": "the vector of a sentence's first token",
    "mean": "the mean of a sentence's token vectors",
    "last": "the vector of a sentence's last token",
    "tokens": "the vector of every token",
}
_SHORTCUTS = {
    "position": "the place that was most often right in training",
    "shortest": "the shortest candidate",
    "longest": "the longest candidate",
    "central": "the candidate whose words are most like those of the others",
    "lookup": "a candidate that was right in training, or else one that was never wrong there",
    "possible answers": "a candidate whose grammatical form was right in training",
    "answer-set classifier": "the choice of a classifier that is trained on the candidates' words and likeness",
}
# The parameters that the prose gives in words. Any other is named if it is not at its default.
_IN_WORDS = {
    *("train", "test", "lexicon", "split", "data_seed", "limit", "test_limit", "folds", "fold", *READING_FIELDS),
    *("encoder", "vectors", "layer", "pooling", "standardise", "system", "recipe", "kl_weight"),
    *("seed", "lr", "batch_size", "epochs", "patience", "device", "runs"),
}


def methods(
    cells: Sequence[BlmCell],
    names: DataNames,
    encoder_controls: Sequence[Control] = (),
    layer_choices: str = "",
    crossings: str = "",
) -> dict[str, str]:
    """The paragraphs by their headings, for `Exhibits.section`. The two texts are those of `ReportRuns`."""
    trained = [cell for cell in cells if cell.kind != "prompt"]
    paragraphs = {
        "Task": _task(cells, names),
        "Data": [*_data(cells, names), crossings],
        "Sentence representations": [*_representations(trained), layer_choices],
        "Systems": systems(cells),
        "Training": _training(trained) if trained else [],
        "Controls": [*controls(cells), *_encoder_controls(encoder_controls)],
        "Evaluation": _evaluation(cells),
        "Reproducibility": _reproducibility(cells, names),
    }
    return {title: text for title, parts in paragraphs.items() if (text := as_paragraph(parts))}


def systems(cells: Sequence[BlmCell]) -> Iterator[str]:
    """A few sentences on each system that ran."""
    ran = dict.fromkeys(cell.system for cell in cells)
    if "ffnn" in ran:
        yield f"""The plain network (ffnn) is the baseline of earlier work {cite("nastase2023")}: three fully connected
        layers map the joined vectors of the context to a predicted vector of the answer."""
    if latents := {name: LatentSpec.parse(name) for name in ran if is_built_in_system(name) and name not in BUILT_IN}:
        ours = [cell for cell in cells if cell.system in latents]
        yield f"""For {_labels(ours)}, we used the encoder-decoder of earlier work {cite("nastase2023")}. Each
        sentence vector is folded into a two-dimensional array, a convolution over the context's arrays is compressed
        into a small latent code, and the code is decoded into a predicted vector of the answer."""
        for cell in ours:
            shape, kernel = ("×".join(map(str, cell.summary["model"][part])) for part in ("shape", "kernel"))
            yield f"Arrays of {shape} numbers are read through a window of {kernel}."
        yield from (f"The {system_label(name)} has {_units(latent)}." for name, latent in latents.items())
        if heats := [f"{cell.config['temperature']:g}" for cell in ours if latents[cell.system].variables]:
            yield f"The temperature of the Gumbel-softmax is {listed(heats)}."
    if "matcher" in ran:
        yield f"""The matcher is a small network that blmlib provides. It pools the vectors of a sentence with {HEADS}
        attention heads into a code of {CODE_SIZE} numbers, in the same way for the context and the candidates. Its
        prediction is a sum of the context's codes, with one learnt weight for each row, plus a learnt offset."""
    if "rule-reader" in ran:
        yield f"""The rule reader is a small network that blmlib provides. Each of {len(SIZES)} attention heads reads a
        sentence into a discrete variable of two or three values. For each variable, the answer's value is predicted
        from the context's by a learnt prior over the ways to split the rows between two values, which starts by
        favouring steady alternations. After each epoch, the variables that do not help on the training problems are
        left out. The candidate that matches the most variables is chosen, and ties go to the surest reading. Factors
        are used only after training, to name the variables on the development problems."""
    if "two-level" in ran or "sentence-vae" in ran:
        yield f"""The sentence VAE {cite("nastase2024")} compresses a sentence's vector into five Gaussian units, and
        decodes those. We left out the ReLU at the end of the authors' decoders."""
    if "two-level" in ran:
        yield "The two-level system compresses the context's latents again, and decodes the answer's vector from that."
    for name in (name for name in ran if not is_built_in_system(name)):
        yield f"The system {name} is our own. [Describe {name} here.]"
    if set(ran) != {"prompt"}:
        which = "A trained system" if "prompt" in ran else "A system"
        yield f"{which} chooses the candidate that has the highest cosine with its prediction."
    for cell in (cell for cell in cells if cell.kind == "prompt"):
        yield how_it_was_asked(cell.summary["embedding"]["model"], cell.summary["prompting"])


def controls(cells: Sequence[BlmCell]) -> Iterator[str]:
    """A sentence on each control that was scored."""
    if (ran := {cell.system for cell in cells}) != {"prompt"}:
        yield """The no-context control learns one prediction for all problems, and so shows what the candidates'
        vectors give away without the context. It was trained beside each run, on the same problems and vectors, which
        for the control are always standardised."""
    for cell in (cell for cell in cells if cell.kind == "prompt"):
        yield what_was_asked_again(cell.summary["prompting"], "the context", "its sentences in another order")
    if "matcher-no-context" in ran:
        yield "The control matcher-no-context is the matcher with every row of the context hidden."
    for cell in cells:
        if (twin := cell.declared["control"]) in ran and not is_built_in_system(cell.system):
            yield f"The control of {cell.system} is {twin}."
    yield "Chance is the expected score of a guess among all the candidates."
    tried = dict.fromkeys(str(name) for cell in cells for name in cell.shortcuts)
    choices = "; ".join(f"{_SHORTCUTS[name]} ({name})" for name in tried)
    yield f"Shortcuts use neither the context nor an encoder. Each picks one of these: {choices}."
    if any(cell.best_shortcut for cell in cells):
        yield "The best shortcut is the one with the highest test score, a choice that favours the shortcuts."


def _encoder_controls(found: Sequence[Control]) -> Iterator[str]:
    by_kind = {kind: [each.cell for each in found if each.kind == kind] for kind in (*SURFACE, SINGLE_ROW)}

    def systems_of(kind: str) -> str:
        return listed(f"the {system_label(cell.system)}" for cell in by_kind[kind])

    if by_kind[UNTRAINED]:
        yield f"""To see what pre-training adds, we also trained {systems_of(UNTRAINED)} on an untrained encoder, with
        the same architecture and tokenizer and one draw of random weights."""
    if by_kind[LAYER_0]:
        averaged = any(cell.options["pooling"] == "mean" for cell in by_kind[LAYER_0])
        yield f"""We trained {systems_of(LAYER_0)} on layer 0, the input embeddings, where no token has seen another."""
        yield "There, a system that reads one vector a sentence got the mean of its tokens." if averaged else ""
    if by_kind[SINGLE_ROW]:
        yield f"""We trained {systems_of(SINGLE_ROW)} on each row of the context alone, and report the row with the best
        development score."""
    if not any(by_kind[kind] for kind in SURFACE):
        yield "None of these controls separates what the encoder knows from what the words alone give away."
    if found:
        yield "The strongest control is the one with the highest test score, a choice that favours the controls."


def _task(cells: Sequence[BlmCell], names: DataNames) -> Iterator[str]:
    rows = between((cell.summary["model"]["context_length"] for cell in cells), "sentence")
    offered = between(
        (round(1 / chance) for cell in cells for chance in cell.predictions["chance"].unique()), "candidate"
    )
    yield f"""We use Blackbird Language Matrices {cite("merlo2023")}, a multiple-choice task on grammatical patterns.
    Each problem has a context of {rows}, and a system must choose, from {offered}, the sentence that continues the
    pattern."""
    for cell in cells:
        yield from _phenomenon(cell.config["train"], names.training(cell), cell.config["lexicon"])
        yield from _phenomenon(cell.test, names.tested(cell), cell.config["lexicon"])


def _phenomenon(recorded: str, shown: str, lexicon: str | None) -> Iterator[str]:
    if not is_known(recorded):
        yield f"[Say here which phenomenon the problems of {shown} test, and how they were made.]"
        return
    family, is_hard = recorded.partition("/")[0], "-hard/" in recorded
    if family == CHUNKS:
        yield f"""In {shown}, the context is one sentence, and the answer is another with the same phrases in the same
        numbers. We made the problems from published sentences {cite("nastase2024languages")}."""
        return
    if agreement := family.startswith(("agrf", "agreement")):
        topic = _AGREEMENT.format(LANGUAGES.get(family.rpartition("-")[2], "French"))
        source = f"BLM-AgrF {cite('an2023')}"
    elif family == "causative-drop":
        topic, source = _CAUSATIVE_DROP, f"the idea of two Italian sets {cite('nastase2024italian')}"
    else:
        topic, source = _SPRAY_LOAD_HARD if is_hard else _SPRAY_LOAD, f"BLM-s/lE {cite('samo2023')}"
    yield f"The problems test {topic}."
    if is_hard and agreement:
        yield "Each sentence also names who says it, in varying places and with nouns of either number."
    if recorded in DOWNLOADS:
        yield f"The set {shown} is part of {source}."
    else:
        words = f"the lexicon {lexicon}" if lexicon else "blmlib's model-written lexicon"
        yield f"We generated the set {shown} from {words}, with a template that follows {source}."
    if is_hard or "/context-proof/" in recorded:
        yield "Its candidates combine the errors, so that they tell less about the answer than in the original design."
    if kind := type_of(recorded):
        yield f"In a set of type {kind}, {_TYPES[kind]}."


def _data(cells: Sequence[BlmCell], names: DataNames) -> Iterator[str]:
    for cell in cells:
        config, folds = cell.config, len(sizes(cell, "test"))
        train, dev, test = (between(sizes(cell, part), "problem") for part in ("train", "dev", "test"))
        if cell.kind == "prompt":
            yield f"""We prompted on {test} of {names.tested(cell)}. Only the shortcuts and any examples came from the
            {train} for training."""
        elif names.tested(cell) != names.training(cell):
            yield f"""We trained on {train} of {names.training(cell)}, kept {dev} for development, and tested on {test}
            of {names.tested(cell)}."""
        else:
            how = _SPLITS[config["split"]]
            yield f"""We split {names.training(cell)} {how}, and used {train} for training, {dev} for development and
            {test} for testing."""
        if folds > 1:
            yield f"We did so for {folds} of {config['folds']} folds, and pooled their test problems."
        used = [max(sizes(cell, part)) for part in ("train", "dev", "test")]
        if config["limit"] == sum(used[:2] if config["test"] else used):
            yield f"We limited {names.training(cell)} to a random sample of {counted(config['limit'], 'problem')}."
        if config["test_limit"] == used[2]:
            yield f"We limited each test set to a random sample of {counted(config['test_limit'], 'problem')}."
        if config["split"] != "random":
            yield "No lexical group of a test problem was used for training or development."
        if config["split"] == "rules":
            yield "Nor was its rule, which is the pace at which each feature changes."
        seen = cell.summary["metrics"][cell.test]
        yield f"""In the test problems of {names.tested(cell)}{" in the first fold" if folds > 1 else ""},
        {seen["answers_seen"]:.0%} of the right answers and {seen["words_seen"]:.0%} of the distinct words also occur
        in the training or development problems."""


def _representations(cells: Sequence[BlmCell]) -> Iterator[str]:
    if encoders := _encoder_names(cells):
        yield f"""We embedded each sentence on its own with the frozen {"encoders" if len(encoders) > 1 else "encoder"}
        {listed(encoders.values())}."""
    by_name = _grouped(cells, (cell.name for cell in cells))
    sources = [_vectors_of(group, encoders) for group in by_name.values()]
    for source, group in _grouped([group[0] for group in by_name.values()], sources).items():
        yield f"For {_labels(group)}, we used {source}."
    if standardised := [cell for cell in cells if cell.config["standardise"]]:
        which = "all systems" if len(standardised) == len(cells) else _labels(standardised)
        yield f"For {which}, each dimension was standardised on the training sentences."


def _encoder_names(cells: Sequence[BlmCell]) -> dict[str, str]:
    """Each revision's name. Two encoders of one name get the end of their revisions, as they do in the tables."""
    used = [cell.summary["embedding"] for cell in cells if not cell.config["vectors"]]
    models = {each["revision"]: each["model"] for each in used}
    shared = {model for model in models.values() if list(models.values()).count(model) > 1}
    return {key: f"{model} ({key[-6:]})" if model in shared else model for key, model in models.items()}


def _vectors_of(cells: Sequence[BlmCell], encoders: Mapping[str, str]) -> str:
    """What one system read, with each of the encoders."""
    places: dict[str, list[str]] = {}
    for used in (cell.summary["embedding"] for cell in cells):
        if encoder := encoders.get(used["revision"]):
            places.setdefault(f"{_POOLINGS[used['pooling']]} at", []).append(f"layer {used['layer']} of {encoder}")
        else:
            places.setdefault("our own vectors of", []).append(f"width {used['width']}")
    return ", and ".join(f"{what} {listed(where)}" for what, where in places.items())


def _training(cells: Sequence[BlmCell]) -> Iterator[str]:
    yield "Every run used Adam, and kept the weights of the epoch with the best development score."
    for loss, group in _grouped(cells, map(_loss_of, cells)).items():
        if loss:
            yield f"For {_labels(group)}, we minimised {loss}."
    for schedule, group in _grouped(cells, map(_schedule_of, cells)).items():
        yield f"We trained {_labels(group)} {schedule}."


def _loss_of(cell: BlmCell) -> str:
    if cell.system in MATCHERS:
        alone = " plus a binary cross-entropy on each candidate alone" if cell.config["candidate_weight"] else ""
        return f"the cross-entropy over a problem's candidates{alone}"
    if cell.system == "rule-reader":
        return """cross-entropies over a problem's candidates, for the variables together and for each alone, plus the
        matcher's loss and penalties on variables that overlap or that treat the candidates unlike the context"""
    if cell.system == "sentence-vae":
        return "a max-margin loss on normalised dot products, plus the KL divergence of the latent from the prior"
    if not is_built_in_system(cell.system):
        return ""
    recipe, weight = RECIPES[cell.config["recipe"]], cell.summary["model"].get("kl_weight")
    loss = f"a max-margin loss on {'cosines' if recipe.cosine else 'dot products'}, "
    loss += f"{'summed' if recipe.sum_margins else 'averaged'} over the wrong candidates"
    loss += ", plus a like loss for each sentence of the context" if cell.system == "two-level" else ""
    part = "the latent" if recipe.discrete_kl else "any continuous units"
    return f"{loss}, plus {weight:.2g} times the KL divergence of {part} from the prior" if weight else loss


def _schedule_of(cell: BlmCell) -> str:
    config, epochs = cell.config, counted(cell.config["epochs"], "epoch")
    if config["patience"]:
        epochs = f"at most {epochs}, stopping after {config['patience']} without improvement"
    seeds = sorted({config_of(record)["seed"] for record in cell.records})
    runs = f"once (seed {seeds[0]})" if len(seeds) == 1 else f"with {len(seeds)} seeds ({listed(seeds)})"
    others = [
        f"{name}={config[name]}"
        for name, default in defaults_of("train").items()
        if name not in _IN_WORDS and config[name] not in (default, None)
    ]
    batch = counted(config["batch_size"] or cell.declared["batch_size"], "problem")
    settings = [f"a learning rate of {config['lr']:g}", f"batches of {batch}", *others]
    return f"{runs} for {epochs}, with {listed(settings)}"


def _evaluation(cells: Sequence[BlmCell]) -> Iterator[str]:
    yield """We report F1, which with one choice for each problem is the share of test problems solved. A tie counts as
    a miss."""
    alone = [cell.predictions["cluster"].str.startswith(ALONE) for cell in cells]
    repeated = any(len(cell.records) > 1 for cell in cells)
    yield f"""The 95% intervals come from a jackknife over {"the training runs and over " if repeated else ""}the test
    set's {listed(map(units_of, cells))}, and have Wilson's form for a share."""
    if not all(each.all() for each in alone):
        yield """A lexical group holds the problems whose right answers are built from the same set of words, and its
        problems are left out together."""
    if has_perfect_score(cells):
        yield NO_MISS
    if any(each.any() for each in alone):
        yield """Problems with no known lexical group count as independent, so the intervals are too narrow if such
        problems share their words."""
    if any(len(cell.records) == 1 and cell.kind != "prompt" for cell in cells):
        yield "The interval of a system that was trained once does not cover the variation between seeds."
    if any(cell.declared["control"] for cell in cells):
        yield "Differences are paired by problem and seed, and their two-sided p-values have Holm's correction."
    if any(cell.parts for cell in cells):
        yield """To test what a part of a latent holds, we set it to zero (masking) or took it from another test problem
        (swapping), and measured the F1 that was lost."""


def _reproducibility(cells: Sequence[BlmCell], names: DataNames) -> Iterator[str]:
    for record in (record for cell in cells for record in cell.records):
        yield software_used(record.summary["versions"])
    for cell in cells:
        if cell.config["vectors"]:
            yield f"Our vectors have the checksum {cell.summary['embedding']['revision']}."
    for revision, encoder in _encoder_names(cells).items():
        yield f"The revision of {encoder} is {revision}."
    for cell in (cell for cell in cells if cell.declared.get("code")):
        yield f"The code of {cell.system} has the checksum {cell.declared['code']}."
    for cell in cells:
        sets = " with ".join(dict.fromkeys([names.training(cell), names.tested(cell)]))
        for record in cell.records:
            config, parts = config_of(record), record.summary["data"]
            train, dev, test = (parts[part]["checksum"] for part in ("train", "dev", f"test {cell.test}"))
            yield f"""With data seed {config["data_seed"]} and fold {config["fold"]} of {config["folds"]} (counted from
            0), the training, development and test problems for {sets} have the checksums {train}, {dev} and
            {test}."""
    for shown, given in names.files().items():
        if (path := find_data(given)) and path.is_file():
            yield f"The SHA-256 of {shown} is {file_checksum(path)}."


def _units(latent: LatentSpec) -> str:
    discrete = f"""{counted(latent.variables, "discrete variable")} of {latent.categories} categories, sampled with the
    Gumbel-softmax {cite("jang2017")}"""
    continuous = f"{counted(latent.continuous, 'Gaussian unit')} {cite('kingma2013')}"
    if latent.variables and latent.continuous:
        return f"{discrete}, and {continuous}, as in a joint autoencoder {cite('dupont2018')}"
    return discrete if latent.variables else continuous


def _grouped(cells: Sequence[BlmCell], texts: Iterable[str]) -> dict[str, list[BlmCell]]:
    groups: dict[str, list[BlmCell]] = {}
    for cell, text in zip(cells, texts, strict=True):
        groups.setdefault(text, []).append(cell)
    return groups


def _labels(cells: Sequence[BlmCell]) -> str:
    def label(cell: BlmCell) -> str:
        is_noun = is_built_in_system(cell.system) and not cell.system.endswith("no-context")
        return f"the {system_label(cell.name)}" if is_noun else cell.name

    return listed(map(label, cells))
