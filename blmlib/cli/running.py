"""The commands that run notebooks, sweeps and benchmarks."""

import json
from pathlib import Path
from typing import Annotated

import typer

from blmlib.cli.arguments import TAKES_PARAMETERS, parameter_pairs, refuse_to_replace
from blmlib.errors import InputError
from blmlib.models.encoders import DEFAULT_ENCODER

app = typer.Typer()


@app.command()
def book(
    out: Annotated[Path, typer.Option(help="Where the HTML goes.")] = Path("_build/html"),
    source: Annotated[Path | None, typer.Option(help="A folder that blmlib copy made. [default: blmlib's own]")] = None,
    chapter: Annotated[list[str] | None, typer.Option(help="Execute only this one. It may be repeated.")] = None,
    workers: Annotated[int, typer.Option(min=1, help="Chapters at a time. Each may take 3 GB.")] = 2,
) -> None:
    """Execute every chapter and build the book."""
    from blmlib.runner.book import build_book

    typer.echo(f"The book is at {build_book(out, source, chapter or (), workers)}")


@app.command()
def copy(folder: Annotated[Path, typer.Argument(help="A new or empty folder.")]) -> None:
    """Copy the notebooks, the manual and the sweep files, to edit."""
    from blmlib.runner.book import copy_book

    copy_book(folder)
    typer.echo(f"The copy is in {folder}. There, run one with: blmlib run notebooks/train.py")


@app.command(context_settings=TAKES_PARAMETERS)
def run(
    context: typer.Context,
    notebook: Annotated[str, typer.Argument(help="A name such as train, or a path.")],
    out: Annotated[Path | None, typer.Option(help="The executed copy. [default: under runs/notebooks]")] = None,
) -> None:
    """Run a notebook with papermill, with each -p NAME VALUE checked first."""
    from blmlib.experiments import runs
    from blmlib.experiments.parameters import Experiment
    from blmlib.runner.notebooks import Notebook

    values = parameter_pairs(context.args)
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
    from blmlib.runner.sweep import Sweep
    from blmlib.runner.workers import DaskWorkers, LocalWorkers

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
def pretrain(
    file: Annotated[Path, typer.Argument(help="A sweep file of the pretrain notebook.")],
    runs: Annotated[Path | None, typer.Option(help="Where the records go. [default: runs/NAME]")] = None,
) -> None:
    """Do a pre-training sweep in this process, which torchrun may start once for each GPU."""
    from blmlib.pretraining.config import PretrainConfig
    from blmlib.pretraining.experiment import pretrain_each
    from blmlib.runner.sweep import Sweep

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
    from blmlib.benchmarks.bench import describe, run_benchmarks
    from blmlib.benchmarks.bench_scoring import CAUSAL, MASKED, describe_scoring, run_scoring_benchmark
    from blmlib.data.storage import require_writable, write_file

    if record:
        refuse_to_replace([record])
        require_writable(record.parent)
    if scoring:
        results = run_scoring_benchmark(data, [encoder] if encoder else [MASKED, CAUSAL])
    else:
        results = run_benchmarks(data, full, encoder or DEFAULT_ENCODER)
    typer.echo((describe_scoring if scoring else describe)(results))
    if record:
        write_file(record, json.dumps(results, indent=1).encode() + b"\n")
