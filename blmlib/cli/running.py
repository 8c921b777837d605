"""The commands that run notebooks, sweeps and benchmarks."""

import json
import textwrap
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from blmlib.cli.arguments import TAKES_PARAMETERS, parameter_pairs, refuse_to_replace
from blmlib.errors import InputError
from blmlib.models.encoders import DEFAULT_ENCODER
from blmlib.runner.limits import MAX_THREADS, MAX_WORKERS, WAIT_MINUTES, require_within

app = typer.Typer()


class _HelpWithParameters(TyperCommand):
    """Ends the help of `run NOTEBOOK` with that notebook's parameters."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        # The help is shown before any argument is parsed.
        words = iter(args)
        for word in words:
            if not word.startswith("-"):
                ctx.meta["notebook"] = word
                break
            for _ in range({"--out": 1, "-p": 2, "--parameters": 2}.get(word, 0)):
                next(words, None)
        return super().parse_args(ctx, args)

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        if "notebook" not in ctx.meta:
            formatter.write("\nFor the parameters of a notebook: blmlib run NOTEBOOK --help\n")
            return
        from blmlib.runner.notebooks import Notebook

        source = "\n".join(Notebook.find(ctx.meta["notebook"]).parameter_cells).removeprefix("# Parameters\n")
        listed = textwrap.indent(source or "This notebook has none.", "  ")
        formatter.write(f"\nParameters, each with its default. Set one with -p NAME VALUE:\n{listed}\n")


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


@app.command(cls=_HelpWithParameters, context_settings=TAKES_PARAMETERS)
def run(
    context: typer.Context,
    notebook: Annotated[str, typer.Argument(help="A name such as train, or a path.")],
    out: Annotated[
        Path | None,
        typer.Option(help="The executed copy (.ipynb), or its results (.html). [default: under runs/notebooks]"),
    ] = None,
) -> None:
    """Run a notebook with papermill, with each -p NAME VALUE checked first."""
    from blmlib.runner.single import run_notebook

    for line in run_notebook(notebook, parameter_pairs(context.args), out):
        typer.echo(line)


@app.command()
def sweep(
    file: Annotated[Path, typer.Argument(help="A sweep file: notebook, parameters, grid, exclude.")],
    runs: Annotated[Path | None, typer.Option(help="Where the records go. [default: runs/NAME]")] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Runs at a time on this machine. [default: 1, or up to 4 light ones]")
    ] = None,
    scheduler: Annotated[str | None, typer.Option(help="The address of a running Dask scheduler.")] = None,
    threads: Annotated[
        int | None, typer.Option(min=1, help="For each run. [default: cores / workers; Dask: 1]")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list what would run.")] = False,
    prepare_only: Annotated[bool, typer.Option("--prepare-only", help="Only download and embed.")] = False,
    wait: Annotated[
        int, typer.Option(min=0, max=100_000, help="Minutes to wait for a new Dask worker once the last is gone.")
    ] = WAIT_MINUTES,
    reuse_kernels: Annotated[
        bool | None,
        typer.Option(
            "--reuse-kernels/--fresh-kernels",
            help="Keep imports and data from run to run. [default: for the book's own notebooks]",
            show_default=False,
        ),
    ] = None,
) -> None:
    """Run a grid of experiments, skipping those already recorded."""
    require_within("workers", workers, MAX_WORKERS)
    require_within("threads", threads, MAX_THREADS)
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
        if scheduler:
            summary = grid.run(DaskWorkers(scheduler, threads, wait), reuse_kernels)
        else:
            summary = grid.run(LocalWorkers(workers or grid.usual_workers(threads), threads), reuse_kernels)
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
    full: Annotated[bool, typer.Option("--full", help="More rounds; also a sweep, scoring and memory.")] = False,
    record: Annotated[Path | None, typer.Option(help="A new JSON file for every timing.")] = None,
    scoring: Annotated[bool, typer.Option("--scoring", help="Time sentence scoring against minicons instead.")] = False,
    device: Annotated[str, typer.Option(help="With cuda or mps, compare that device with the CPU instead.")] = "cpu",
    prompting: Annotated[
        bool, typer.Option("--prompting", help="Time prompts against lm-evaluation-harness instead.")
    ] = False,
) -> None:
    """Measure how much faster training and embedding are than their plain forms."""
    if device != "cpu" and (data or encoder or full or scoring or prompting):
        raise InputError("With --device, the benchmark makes its own data and models. Give only --record.")
    from blmlib.benchmarks.bench import describe, run_benchmarks
    from blmlib.benchmarks.bench_device import describe_device, faults_in, run_device_benchmark
    from blmlib.benchmarks.bench_prompting import describe_prompting, run_prompting_benchmark
    from blmlib.benchmarks.bench_scoring import CAUSAL, MASKED, describe_scoring, run_scoring_benchmark
    from blmlib.data.storage import require_writable, write_file

    if record:
        refuse_to_replace([record])
        require_writable(record.parent)
    if device != "cpu":
        typer.echo(describe_device(results := run_device_benchmark(device)))
    elif prompting:
        typer.echo(describe_prompting(results := run_prompting_benchmark(data, encoder)))
    elif scoring:
        typer.echo(describe_scoring(results := run_scoring_benchmark(data, [encoder] if encoder else [MASKED, CAUSAL])))
    else:
        typer.echo(describe(results := run_benchmarks(data, full, encoder or DEFAULT_ENCODER)))
    if record:
        write_file(record, json.dumps(results, indent=1).encode() + b"\n")
    if device != "cpu" and faults_in(results):
        raise typer.Exit(1)
