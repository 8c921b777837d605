"""Released module paths and names that have changed since. Each still gives the very same object."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# (the old folder, the new folder): the modules that went from one to the other.
_MOVES = {
    ("", "benchmarks"): "bench bench_scoring",
    ("", "runner"): "book jobs notebooks report sweep workers",
    ("", "experiments"): "parameters recording runs stats",
    ("", "display"): "exports pages plots",
    (
        "",
        "models",
    ): "devices embedding encoders finetune pooling positions recurrent scoring tokens training vector_cache",
    ("", "data"): "corpora permute sources splits storage tables textfiles",
    ("blm", "blm.files"): "labels layouts published reading recovery",
    ("blm", "blm.generate"): "generation grammar language lexicons patterns substitutes templates",
    ("blm", "blm.sets"): "audit datasets partition shortcuts writing",
    (
        "blm",
        "blm.solvers",
    ): "batches disentanglement disturbances fourier inspection latents matcher recipes solving systems",
    ("blm", "blm.analysis"): "claims evidence explorer masking mistakes study verdicts",
    (
        "clutrr",
        "clutrr.kinship",
    ): "audit chains datasets family files generation puzzles readings relations rules templates",
    ("clutrr", "clutrr.reasoners"): "graph_models inputs text_models",
    ("clutrr", "clutrr.proving"): "proof_checker proof_experiment proofs prover",
    ("nli", "acceptability"): "minimal_pairs shift_experiment",
    ("pretraining", "acceptability"): "stimuli verb_probes",
    ("pretraining", "data"): "grammar",
    ("pretraining", "experiments"): "evaluation scores",
    ("pretraining", "pretraining.corpus"): "batches seals shuffling text token_files",
    ("pretraining", "pretraining.probing"): "probes sentence_probes sentence_tasks treebanks word_probes",
}
MODULES = {
    f"blmlib.{old}.{name}".replace("..", "."): f"blmlib.{new}.{name}"
    for (old, new), names in _MOVES.items()
    for name in names.split()
}
# A name in a module of today: what it is called now.
NAMES = {
    "blmlib.acceptability.stimuli.Row": "blmlib.acceptability.minimal_pairs.Row",
    "blmlib.blm.analysis.study.Cell": "blmlib.blm.analysis.study.BlmCell",
    "blmlib.blm.analysis.study.clusters": "blmlib.blm.config.clusters",
    "blmlib.blm.config.naming_the_problem": "blmlib.blm.inputs.naming_the_problem",
    "blmlib.data.corpora.TaggedSentence": "blmlib.data.conllu_files.TaggedSentence",
    "blmlib.pretraining.probing.sentence_tasks.read_senteval": (
        "blmlib.pretraining.probing.sentence_files.read_senteval"
    ),
    "blmlib.data.corpora.read_treebank": "blmlib.data.conllu_files.read_treebank",
    "blmlib.data.textfiles.MAX_FILE_BYTES": "blmlib.data.opening.MAX_FILE_BYTES",
    "blmlib.data.textfiles.check_size": "blmlib.data.opening.check_size",
    "blmlib.data.textfiles.require_file": "blmlib.data.opening.require_file",
    "blmlib.experiments.runs.told_apart": "blmlib.experiments.grouping.add_details",
    "blmlib.nli.results.Cell": "blmlib.nli.results.NliCell",
    "blmlib.nli.results.plot_by_shift": "blmlib.acceptability.results.plot_by_shift",
    "blmlib.nli.results.read_shifts": "blmlib.acceptability.results.read_shifts",
    "blmlib.pretraining.results.Cell": "blmlib.pretraining.results.EncoderCell",
    "blmlib.runner.sweep.Cell": "blmlib.runner.sweep.GridPoint",
}


def old_attribute(module: str, name: str) -> Any:
    """What `module.name` was in the release."""
    path = f"{module}.{name}"
    if path in MODULES:
        return import_module(MODULES[path])
    if path in NAMES:
        home, _, new_name = NAMES[path].rpartition(".")
        return getattr(import_module(home), new_name)
    raise AttributeError(f"module {module!r} has no attribute {name!r}")


def keep_old_names(module: str) -> None:
    """Make a module answer to the names that it had in the release."""
    vars(sys.modules[module])["__getattr__"] = lambda name: old_attribute(module, name)


class OldPathFinder:
    """Lets `import` find a module by its old path. blmlib puts one on `sys.meta_path`."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MODULES else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        # `import` gives whatever is under the name when loading ends.
        sys.modules[module.__name__] = import_module(MODULES[module.__name__])
