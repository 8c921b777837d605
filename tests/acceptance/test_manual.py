"""Every command and Python example in the README, the manual and the chapters.

Each block runs in a folder that has the files it names. Tiny models stand in for the large ones, and a run is cut to a
few steps, so this tests the commands and not the results.
"""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import jupytext
import numpy as np
import pandas as pd
import pytest
from documents import PAGES, blocks, run_script
from support import ROOT, SHARED, delimited, run_cells, tiny_model

import blmlib
from blmlib import read_pairs, read_problems, write_problems
from blmlib.acceptability.pair_experiment import PairsRun
from blmlib.benchmarks import bench, bench_memory, bench_scoring, bench_sweep
from blmlib.blm.problems import distinct_sentences
from blmlib.blm.prompted import new_run
from blmlib.cards import making
from blmlib.data import grammar
from blmlib.models.encoders import find_encoder
from blmlib.nli.experiment import NliRun
from blmlib.runner import workers
from blmlib.runner.jobs import Outcome
from blmlib.runner.notebooks import Notebook
from blmlib.translation.config import EXAMPLES as TRANSLATED

MARKED = re.compile(r"# Needs a (cluster|GPU)\.|# Needs lm-evaluation-harness\.")  # test_rivals.py does the last
PUBLIC = re.compile(r"agrf|clutrr/k|blimp|syntaxgym|linzen|real_data")
HUB_NAME = re.compile(
    r"\b(FacebookAI|facebook|google-bert|openai-community|HuggingFaceTB|answerdotai|google|EleutherAI)/[\w-]+"
)
CLASSES = ["entailment", "neutral", "contradiction"]
SMALLER = {
    "train": "encoder MASKED epochs 1 limit 100",
    "nli": "encoder NLI permutations 3",
    "minimal_pairs": "encoder MASKED",
    "phase_shift": "encoder MASKED shifts 0,9",
    "clutrr_train": "epochs 1 limit 100",
    "proofs_train": "tokens 20000 train kinship/train/1.2:50 test kinship/test/1.2:3",
    "natural_logic": "epochs 1 blocks 1 new_blocks 2 width 8",
    "pretrain": "steps 4 width 16 layers 1",
    "downstream": "encoder MASKED epochs 1",
    "few_shot": "encoder WRITER shots 1 shifts 9 pin_first true",
    "translation": "encoder google-t5/t5-small limit 1",
    "word_finetune": "encoder MASKED steps 2",
    "word_probe": "encoder MASKED epochs 1 configurations 2",
    "sentence_probe": "encoder MASKED epochs 1",
    "verb_probe": "encoder SMALL test_limit 20",
}
RECORDS = {"clutrr_length": "clutrr_length", "clutrr_noise": "clutrr_noise", "proofs": "proofs"}
RECORDS |= {"clutrr_reader": "clutrr_reader", "logic_results": "natural_logic"}
RECORDS |= {"nli_results": "nli_transformers", "max_entropy": "nli_entropy", "phase_results": "phase_shift"}
RECORDS |= {"translation_results": "translation", "shifted_tasks": "few_shot"}
RECORDS |= {"pretrain_results": "order_models", "order_results": "order_tasks", "probe_results": "verb_probes"}
RECORDS |= {"downstream_results": "task_order"}


def examples():
    """The install page's blocks have tests of their own. A block that is part of another runs once."""
    found, elsewhere = {}, blocks(ROOT / "book/install.md")
    for page in PAGES:
        for language in ("sh", "python"):
            for number, block in enumerate(blocks(page, language), 1):
                if not MARKED.match(block) and block not in elsewhere and not block.startswith("make "):
                    found.setdefault(block, f"{page.stem}-{language}-{number}")
    return {name: block for block, name in found.items() if not any(block in other != block for other in found)}


EXAMPLES = examples()


@pytest.fixture(scope="session")
def models(classifier, writer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    masked = tiny_model(folder / "masked", "bert", head="AutoModelForMaskedLM", max_position_embeddings=512)
    head = "AutoModelForSequenceClassification"
    unnamed = tiny_model(folder / "unnamed", "bert", head=head, num_labels=3)
    return {
        "MASKED": str(masked),
        "NLI": classifier,
        "WRITER": writer,
        "my_model": str(unnamed),
        "SMALL": "FacebookAI/roberta-base",
    }


@pytest.fixture(scope="session")
def users_files(models, tmp_path_factory):
    folder, trees = tmp_path_factory.mktemp("files"), grammar.treebank()[:600]
    sentences, pairs = [grammar.written(tree.words) for tree in trees], list(grammar.agreement_pairs())[:60]
    inference = delimited(
        [["premise", "hypothesis", "label"]] + [[p.premise, p.hypothesis, p.label] for p in read_pairs("examples/nli")]
    )
    cola = [f"x\t{label}\t\t{text}\n" for good, bad, _ in pairs for label, text in enumerate((bad, good))]
    conllu = [
        "".join(
            f"{n}\t{word}\t_\t{tag}\t_\t_\t{head}\t{label}\t_\t_\n"
            for n, (word, tag, head, label) in enumerate(
                zip(tree.words, tree.tags, tree.heads, tree.labels, strict=True), 1
            )
        )
        + "\n"
        for tree in trees[:90]
    ]
    texts = {
        "my_corpus.txt": "\n".join(sentences),
        "pairs.csv": inference,
        "my_pairs.csv": inference,
        "my_minimal_pairs.csv": delimited([["good", "bad"], *(pair[:2] for pair in pairs)]),
        "CoLA/train.tsv": "".join(cola[:80]),
        "CoLA/dev.tsv": "".join(cola[80:]),
        **{f"{part}.conllu": "".join(conllu[n::3]) for n, part in enumerate(("train", "dev", "test"))},
        "english.conllu": TRANSLATED["examples/english"].read_text("utf-8"),
        "german.conllu": TRANSLATED["examples/french"].read_text("utf-8"),  # the commands must only run
        "SentEval/data/probing/bigram_shift.txt": "".join(
            f"{('tr', 'va', 'te')[n % 3]}\t{'OI'[n % 2]}\t{text}\n" for n, text in enumerate(sentences[:90])
        ),
        "study.yml": f"notebook: train\nparameters: {{encoder: '{models['MASKED']}', epochs: 1, limit: 50}}\n",
        "my_solver.py": (ROOT / "book/examples/my_solver.py").read_text("utf-8"),
        "my_solver.yml": (ROOT / "book/examples/my_solver.yml")
        .read_text("utf-8")
        .replace('768", epochs: 30', f"100\", epochs: 1, encoder: '{models['MASKED']}'"),
    }
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    write_problems(problems := read_problems("spray-load/ALT-ATL/I:150"), folder / "problems.xlsx")
    for name, source in (("fr.xlsx", "agreement/I:30"), ("it.xlsx", "spray-load/ALT-ATL/I:30")):
        write_problems(source, folder / name)
    numbered = [(p.premise, p.hypothesis, CLASSES.index(p.label)) for p in read_pairs("examples/nli")]
    for part, rows in (("train", numbered[:14]), ("validation", numbered[14:])):
        pd.DataFrame(rows, columns=["premise", "hypothesis", "label"]).to_parquet(folder / f"{part}.parquet")
    task = [("AB"[n % 2], text) for n, text in enumerate(sentences[:90])]
    pd.DataFrame(task, columns=["label", "text"]).to_excel(folder / "my_task.xlsx", index=False)
    own = distinct_sentences(problems)
    np.savez(folder / "my_vectors.npz", sentences=own, vectors=np.random.default_rng(0).normal(size=(len(own), 12)))
    shutil.copytree(models["MASKED"], folder / "runs/models/shuffle-1-seed0")
    (folder / ".venv").symlink_to(sys.prefix)
    return folder


def made_small(line, models):
    words = shlex.split(line)
    stand_in = models["NLI" if " nli " in line else "MASKED"]
    generative = ("HuggingFaceTB/", "openai-community/") if words[1:2] != ["bench"] else ()
    words = [models["WRITER"] if word.startswith(generative) else word for word in words]
    words = [stand_in if HUB_NAME.match(word) else models.get(word, word) for word in words]
    if words[:3] == ["blmlib", "report", "model"]:
        words = list(dict.fromkeys(words))  # several models have one stand-in
    elif words[:2] == ["blmlib", "sweep"] and words[2].startswith("book/"):
        words.append("--dry-run")
    elif "generate" in words[1:3]:
        words = [re.sub(r"(?<=[I\d]):\d{3,}$", ":100" if "/I" in word else ":20", word) for word in words]
    elif words[:2] == ["blmlib", "run"]:
        changes = [] if "prompt" in words else SMALLER.get(words[2], "").split()
        for name, value in zip(changes[::2], changes[1::2], strict=True):
            if name not in words[3:]:
                words += ["-p", name, models.get(value, value)]
            elif name != "encoder":
                words[words.index(name, 3) + 1] = value
    elif words[:3] == ["blmlib", "report", "blm"] and "prompt" not in words:
        words += ["-p", "epochs", "1", "--seeds", "1", "--system", "7"]
        if not {"--encoder", "vectors"} & set(words):
            words += ["--encoder", stand_in]
    elif words[:3] == ["blmlib", "report", "nli"]:
        words += ["-p", "permutations", "3"]
    elif words[:3] == ["blmlib", "report", "pairs"] and "--quick" in words:
        words += ["-p", "per_paradigm", "1"]
    elif words[:2] == ["blmlib", "bench"]:
        words = [{"agreement/I:200": "agreement/I:40"}.get(word, word) for word in words] + ["--encoder", stand_in]
    return shlex.join(words).replace("'&'", "&")


def execute_here(notebook, values, out):
    run_cells(notebook, values)
    out.parent.mkdir(parents=True, exist_ok=True)
    jupytext.write(notebook.content, out)


def run_job_here(job, _):
    """The run without its notebook, which the examples of `blmlib run` execute."""
    notebook = Notebook.find(job.notebook)
    runs = {"train": new_run, "nli": NliRun, "minimal_pairs": PairsRun}
    runs[notebook.path.stem](notebook.check(job.values)).record()
    return Outcome(job.name)


def run_python(block, models, monkeypatch):
    def solve_small(*data, solve=blmlib.solve, **values):
        model = {} if "vectors" in values else {"encoder": models["MASKED"]}
        return solve(*data, **values | model | {"epochs": 1, "limit": 100})

    monkeypatch.setattr(blmlib, "solve", solve_small)
    exec(block.replace("FacebookAI/xlm-roberta-base", models["MASKED"]).replace("epochs=30", "epochs=1"), {})


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_runs(name, users_files, models, command, quiet_figures, tmp_path, monkeypatch):
    block = EXAMPLES[name]
    if PUBLIC.search(block) and not SHARED.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    for model in HUB_NAME.finditer(block):
        find_encoder(model[0])
    folder = shutil.copytree(users_files, tmp_path / "mine", symlinks=True)
    if "blmlib substitutes" in block:
        assert command("template", "agreement", folder / "mine")[0] == 0
        template = folder / "mine/agreement.yml"
        template.write_text(HUB_NAME.sub(models["MASKED"], template.read_text("utf-8")), "utf-8")
    if re.search(r"generate \S+ problems\.xlsx", block):
        (folder / "problems.xlsx").unlink()
    if block.startswith("blmlib score"):
        assert command("export", "spray-load/ALT-ATL/I:20", folder / "questions.jsonl")[0] == 0
        ids = pd.read_json(folder / "questions.jsonl", lines=True)[["id"]]
        ids.assign(prediction="A").to_csv(folder / "answers.csv", index=False)
    one_test = making.card_tests()[0].model_copy(
        update={"parameters": {"test": "examples/minimal_pairs"}, "sizes": [8], "book": 8}
    )
    monkeypatch.setattr(making, "card_tests", lambda: [one_test])
    for report, runs in re.findall(r"(?:run (\w+) -p runs |load_r\w+\(|Study\()\"?(runs/\w+|runs(?=\"))", block):
        study = RECORDS.get(report, "agrf") if runs in ("runs", "runs/my_sweep") else Path(runs).name
        # The book's build has run each report on all its records. Only real_data needs them all.
        for record in sorted(ROOT.glob(f"book/results/{study}/*/"))[: None if study == "real_data" else 3]:
            shutil.copytree(record, folder / runs / record.name, dirs_exist_ok=True)
    monkeypatch.chdir(folder)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("BLMLIB_DATA", str(SHARED))
    monkeypatch.setenv("PATH", f"{sys.prefix}/bin", prepend=os.pathsep)
    if "-python-" in name:
        run_python(block, models, monkeypatch)
        return
    lines = [made_small(line, models) for line in block.replace("\\\n", " ").splitlines()]
    if lines[0].startswith("pip install "):  # the rivals of the benchmarks, kept out of this environment
        run_script(f"{lines.pop(0)} wonderwords --quiet --no-deps --no-compile --target .", folder, os.environ)
        monkeypatch.setattr(bench, "EPOCH_SIZES", (200, 400, 600, 800))
        monkeypatch.setattr(bench, "ROUNDS", 1)
        monkeypatch.setattr(bench, "EPOCHS", 1)
        monkeypatch.setattr(bench_scoring, "PAIRS", 10)
        monkeypatch.setattr(bench_scoring, "DATA", bench_scoring.EXAMPLES)
        monkeypatch.setattr(bench_scoring, "MASKED", models["MASKED"])
        monkeypatch.setattr(bench_memory, "SIZES", {"width": 64, "layers": 1, "vocabulary": 2000})
        monkeypatch.setattr(bench_sweep, "GRID", {"seed": [0]})
        small = {"train": "agreement/I:40", "encoder": models["MASKED"], "epochs": 1}
        monkeypatch.setattr(bench_sweep, "PARAMETERS", bench_sweep.PARAMETERS | small)
    if lines[0].startswith("source "):
        run_script(lines.pop(0), folder, os.environ)
    if not all(line.startswith("blmlib ") for line in lines):
        run_script("\n".join(lines), folder, os.environ)
        return
    # In this process, which spares importing torch each time. Other tests cover the way to a kernel.
    monkeypatch.setattr(Notebook, "execute", execute_here)
    monkeypatch.setattr(workers, "run_job", run_job_here)
    for line in lines:
        status, output = command(*shlex.split(line)[1:])
        assert status == 0, output


def test_ci_or_a_test_runs_every_make_target_that_is_named():
    named = {target for page in PAGES for target in re.findall(r"(?m)(?:^|`)make ([\w-]+)", page.read_text("utf-8"))}
    in_ci = set(re.findall(r"(?m)^(?:nice -n 19 )?make ([\w-]+)", (ROOT / ".ci/run").read_text()))
    # The first two are in test_lab.py and test_install.py.
    assert named - in_ci == {"lab", "sync", "released-book", "test-gpu"}
