"""The `blmlib` command. Each command imports what it needs, so that `--help` is instant."""

import io
import json
import sys
import warnings
from pathlib import Path
from typing import Annotated

import typer

from blmlib.encoders import DEFAULT_ENCODER
from blmlib.errors import BlmlibError, InputError

app = typer.Typer(
    help="What sentence encoders know about grammar: run the book's notebooks on your own data.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
clutrr = typer.Typer(help="Generate and audit kinship puzzles.", no_args_is_help=True, rich_markup_mode=None)
app.add_typer(clutrr, name="clutrr")


@app.command()
def book(out: Annotated[Path, typer.Option(help="Where the HTML goes.")] = Path("_build/html")) -> None:
    """Execute every chapter and build the book."""
    from blmlib.book import build_book

    typer.echo(f"The book is at {build_book(out)}")


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def run(
    context: typer.Context,
    notebook: Annotated[str, typer.Argument(help="A name such as train, or a path.")],
    out: Annotated[Path | None, typer.Option(help="The executed copy. [default: under runs/notebooks]")] = None,
) -> None:
    """Run a notebook with papermill, with each -p NAME VALUE checked first."""
    from blmlib import runs
    from blmlib.notebooks import Notebook
    from blmlib.parameters import Experiment

    values = _parameter_pairs(context.args)
    source = Notebook.find(notebook)
    config = source.check(values)
    if not isinstance(config, Experiment):
        source.run(values, out := out or Path("runs/notebooks") / f"{source.path.stem}.ipynb")
        typer.echo(f"Notebook: {out}")
        return
    identity = config.identity()
    folder = config.record_folder(identity)
    known = runs.has_record(folder)
    source.run(values, out := out or config.notebook_file(identity))
    typer.echo(f"Notebook: {out}\nRecord:   {folder}{' (from an earlier run, and kept)' if known else ''}")
    for test, metrics in runs.read_record(folder).summary["metrics"].items():
        typer.echo(
            f"{test}: " + ", ".join(f"{name} {value:.4g}" for name, value in metrics.items() if value is not None)
        )


@app.command()
def sweep(
    file: Annotated[Path, typer.Argument(help="A sweep file: notebook, parameters, grid, exclude.")],
    runs: Annotated[Path | None, typer.Option(help="Where the records go. [default: runs/NAME]")] = None,
    workers: Annotated[int | None, typer.Option(min=1, help="Runs at a time on this machine. [default: 1]")] = None,
    scheduler: Annotated[str | None, typer.Option(help="The address of a running Dask scheduler.")] = None,
    threads: Annotated[
        int | None, typer.Option(min=1, help="For each run. [default: cores / workers; Dask: 1]")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list what would run.")] = False,
    prepare_only: Annotated[bool, typer.Option("--prepare-only", help="Only download and embed.")] = False,
) -> None:
    """Run a grid of experiments, skipping those already recorded."""
    from blmlib.sweep import Sweep
    from blmlib.workers import DaskWorkers, LocalWorkers

    if workers and scheduler:
        raise InputError("Give --workers or --scheduler, not both.")
    grid = Sweep(file, runs)
    if dry_run:
        typer.echo(grid.listing())
    elif prepare_only:
        typer.echo(f"Prepared {grid.prepare()} runs. They need no network now.")
    else:
        summary = grid.run(DaskWorkers(scheduler, threads) if scheduler else LocalWorkers(workers or 1, threads))
        typer.echo(summary)
        if summary.failed:
            raise typer.Exit(1)


@app.command()
def shuffle(
    corpus: Annotated[str, typer.Argument(help="Text files or folders, with commas between them.")],
    out: Annotated[Path, typer.Argument(help="A new text file, with a sentence on each line.")],
    kind: Annotated[str, typer.Option(help="shuffle-1 to shuffle-4, frequency, uniform or natural.")] = "shuffle-1",
    layout: Annotated[str, typer.Option(help="Of the corpus: sentences, paragraphs or wikitext.")] = "sentences",
    data_seed: Annotated[int, typer.Option(min=0, help="Decides the order.")] = 0,
) -> None:
    """Write a corpus with its words shuffled or redrawn."""
    import time

    from blmlib.pretraining.text import Corpus, find_corpus, write_transformed

    _refuse_to_replace([out])
    started = time.perf_counter()
    words = write_transformed(Corpus(*find_corpus(corpus, "corpus"), layout), out, kind, data_seed)
    typer.echo(f"{out}: {words:,} words, at {words / (time.perf_counter() - started):,.0f} a second")


@app.command()
def pretrain(
    file: Annotated[Path, typer.Argument(help="A sweep file of the pretrain notebook.")],
    runs: Annotated[Path | None, typer.Option(help="Where the records go. [default: runs/NAME]")] = None,
) -> None:
    """Do a pre-training sweep in this process, which torchrun may start once for each GPU."""
    from blmlib.pretraining.config import PretrainConfig
    from blmlib.pretraining.experiment import pretrain_each
    from blmlib.sweep import Sweep

    grid = Sweep(file, runs)
    if not issubclass(grid.schema, PretrainConfig):
        raise InputError(f"{file} is a sweep of {grid.file.notebook}, not of pretrain. Use blmlib sweep.")
    pending = [cell.config for cell in grid.pending(grid.plan()).values()]
    for folder in pretrain_each([config for config in pending if isinstance(config, PretrainConfig)]):
        typer.echo(f"Model: {folder}")


@app.command()
def bench(
    data: Annotated[str | None, typer.Option(help="A data set. [default: 144 generated problems]")] = None,
    encoder: Annotated[str | None, typer.Option(help="A Hugging Face name or a folder.")] = None,
    full: Annotated[bool, typer.Option("--full", help="More rounds, and an epoch at several sizes.")] = False,
    record: Annotated[Path | None, typer.Option(help="A new JSON file for every timing.")] = None,
    scoring: Annotated[bool, typer.Option("--scoring", help="Time sentence scoring against minicons instead.")] = False,
) -> None:
    """Measure how much faster training and embedding are than their plain forms."""
    from blmlib.bench import describe, run_benchmarks
    from blmlib.bench_scoring import CAUSAL, MASKED, describe_scoring, run_scoring_benchmark
    from blmlib.storage import require_writable, write_file

    if record:
        _refuse_to_replace([record])
        require_writable(record.parent)
    if scoring:
        results = run_scoring_benchmark(data, [encoder] if encoder else [MASKED, CAUSAL])
    else:
        results = run_benchmarks(data, full, encoder or DEFAULT_ENCODER)
    typer.echo((describe_scoring if scoring else describe)(results))
    if record:
        write_file(record, json.dumps(results, indent=1).encode() + b"\n")


@app.command()
def check(
    file: Annotated[str, typer.Argument(help="A file, a folder, or a data set's name.")],
    against: Annotated[str | None, typer.Option(help="A training set, to measure overlap and lookup with.")] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 if anything is flagged.")] = False,
) -> None:
    """Audit a BLM data set for repeats, giveaways and shortcuts."""
    from blmlib.blm.audit import audit

    report = audit(file, against)
    typer.echo(report)
    if strict and report.flagged:
        raise typer.Exit(1)


@app.command()
def generate(
    name: Annotated[str, typer.Argument(help="TEMPLATE[/SET]/TYPE[:COUNT], such as agreement/III:1000.")],
    out: Annotated[Path, typer.Argument(help="A new .csv, .tsv, .xlsx or .jsonl file.")],
    lexicon: Annotated[Path | None, typer.Option(help="Your own lexicon, in place of the template's.")] = None,
    data_seed: Annotated[int, typer.Option(min=0, help="Decides the problems and the split.")] = 0,
    split: Annotated[str | None, typer.Option(help="random or lexical: write OUT-train, OUT-dev and OUT-test.")] = None,
) -> None:
    """Write a generated data set to a file."""
    from blmlib.blm.datasets import find_data_set, read_problems
    from blmlib.blm.partition import partition
    from blmlib.blm.writing import check_target, write_problems

    check_target(out)
    paths = [out.with_stem(f"{out.stem}-{part}") for part in ("train", "dev", "test")] if split else [out]
    _refuse_to_replace(paths)
    if split:
        data = partition(find_data_set(name, data_seed, lexicon), split=split, seed=data_seed)
        parts = [data.train, data.dev, *data.tests.values()]
    else:
        parts = [read_problems(name, data_seed=data_seed, lexicon=lexicon)]
    for problems, path in zip(parts, paths, strict=True):
        write_problems(problems, path)
        typer.echo(f"{path}: {len(problems):,} problems")


@app.command()
def substitutes(
    template: Annotated[str, typer.Argument(help="agreement, spray-load, or a template file.")],
    out: Annotated[Path, typer.Argument(help="A new .csv or .xlsx file.")],
    lexicon: Annotated[Path | None, typer.Option(help="Your own lexicon, in place of the template's.")] = None,
) -> None:
    """Write the masked language model's substitutes for types II and III, to read and edit."""
    from blmlib.blm.language import Language
    from blmlib.blm.substitutes import write_substitutes

    _refuse_to_replace([out])
    chosen = Language(template, lexicon).choose_substitutes()
    write_substitutes(chosen, out)
    typer.echo(f"{out}: {sum(map(len, chosen.values())):,} substitutes for {len(chosen):,} slots")


@app.command()
def template(
    name: Annotated[str, typer.Argument(help="agreement or spray-load.")],
    folder: Annotated[Path, typer.Argument(help="Where the copy goes.")],
) -> None:
    """Copy a built-in template with its lexicon and word list, to edit."""
    from blmlib.blm.templates import files_of
    from blmlib.storage import write_file

    files = files_of(name)
    _refuse_to_replace([folder / file.name for file in files])
    for file in files:
        write_file(folder / file.name, file.read_bytes())
        typer.echo(folder / file.name)


@clutrr.command("generate")
def generate_puzzles(
    name: Annotated[str, typer.Argument(help="kinship/PART/TASK.LENGTHS[:COUNT], such as kinship/train/1.2-3:5000.")],
    out: Annotated[Path, typer.Argument(help="A new .csv, .tsv or .xlsx file.")],
    data_seed: Annotated[int, typer.Option(min=0, help="Decides the puzzles, and what is held out.")] = 0,
    rules: Annotated[Path | None, typer.Option(help="Your own rule file.")] = None,
    templates: Annotated[Path | None, typer.Option(help="Your own .yml, or the crowd templates' .json.")] = None,
    children: Annotated[int | None, typer.Option(help="Of each couple. [default: 4, or k if that is more]")] = None,
    longest_run: Annotated[int, typer.Option(help="The most facts that one passage tells, up to 3.")] = 1,
    held_out_patterns: Annotated[float, typer.Option(help="The share that only the test part has.")] = 0.1,
    held_out_templates: Annotated[float, typer.Option(help="The share that only the test part has.")] = 0.2,
    distinct: Annotated[bool, typer.Option("--distinct", help="Never repeat a pattern.")] = False,
) -> None:
    """Write puzzles in the layout of the CLUTRR release."""
    from itertools import chain

    from blmlib.clutrr.datasets import Request
    from blmlib.clutrr.files import write_puzzles
    from blmlib.clutrr.generation import Generator
    from blmlib.progress import progress_bar

    _refuse_to_replace([out])
    request = Request.parse(name)
    generator = Generator(
        request.part,
        data_seed,
        rules=rules,
        templates=templates,
        children=children,
        longest_run=longest_run,
        held_out_patterns=held_out_patterns,
        held_out_templates=held_out_templates,
    )
    streams = [generator.stream(request.task, length, request.count, distinct) for length in request.lengths]
    total = len(streams) * request.count
    with progress_bar("Generating", total, " puzzles", iterable=chain(*streams)) as puzzles:
        write_puzzles(puzzles, out)
    typer.echo(f"{out}: {total:,} puzzles")


@clutrr.command("check")
def check_puzzles(
    file: Annotated[str, typer.Argument(help="A file, or a name such as clutrr/k23/test.")],
    rules: Annotated[Path | None, typer.Option(help="Your own rule file.")] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 unless every label is sound.")] = False,
) -> None:
    """Count the puzzles whose label is wrong or not the only answer."""
    from blmlib.clutrr.audit import SOUND, audit_puzzles, describe_audit
    from blmlib.clutrr.datasets import read_puzzles
    from blmlib.clutrr.rules import RuleBase

    base = RuleBase.read(rules)
    table = audit_puzzles(read_puzzles(file), base)
    typer.echo(describe_audit(table))
    if strict and (table["label"] != SOUND).any():
        raise typer.Exit(1)


def _refuse_to_replace(paths: list[Path]) -> None:
    for path in paths:
        if path.exists():
            raise InputError(f"{path} exists already. Remove it or choose another name.")


def _parameter_pairs(arguments: list[str]) -> dict[str, str]:
    values = {}
    for start in range(0, len(arguments), 3):
        flag, *pair = arguments[start : start + 3]
        if flag not in ("-p", "--parameters") or len(pair) < 2 or "-p" in pair:
            raise InputError(f"Expected -p NAME VALUE, not {' '.join([flag, *pair])!r}.")
        if pair[0] in values:
            raise InputError(f"Parameter {pair[0]} is given twice.")
        values[pair[0]] = pair[1]
    return values


def main() -> None:
    """Run the command. Bad input exits with 2 and any other failure with 1, each with one message."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal without accents must not end a report
    warnings.formatwarning = lambda message, *_: f"Warning: {message}\n"
    try:
        app()
    except BlmlibError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2 if isinstance(error, InputError) else 1)
