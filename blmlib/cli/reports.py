"""The commands that make a report on a user's own data and models."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from blmlib.cli.arguments import TAKES_PARAMETERS, names_and_parameters, parameter_pairs
from blmlib.errors import InputError
from blmlib.models.encoders import DEFAULT_ENCODER
from blmlib.runner.limits import MAX_SEEDS, MAX_WORKERS, require_within

if TYPE_CHECKING:
    from blmlib.runner.report import Report

app = typer.Typer(
    help="From your file and your models to an HTML report, with figures, tables and methods for a paper.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

MINUTES = 10.0

Out = Annotated[Path, typer.Option(help="The folder for the report and its runs.")]
Workers = Annotated[int, typer.Option(min=1, help="Runs at a time.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only check everything, and say how long it would take.")]


@app.command(context_settings=TAKES_PARAMETERS)
def model(
    names: Annotated[
        list[str], typer.Argument(metavar="NAME...", help="Hugging Face names, NAME@REVISION, or folders.")
    ],
    minutes: Annotated[
        float | None, typer.Option(help="For all the models together, downloads aside. [default: 10]")
    ] = None,
    book_sizes: Annotated[
        bool, typer.Option("--book-sizes", help="Test the items of the book's reference models, however long it takes.")
    ] = False,
    out: Out = Path("report"),
    workers: Workers = 1,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only check everything, and say which tests apply.")
    ] = False,
) -> None:
    """Make a report card of every test that applies. -p sets precision, device, opening, within_word or chat."""
    require_within("workers", workers, MAX_WORKERS)
    names, options = names_and_parameters(names)
    if book_sizes and minutes is not None:
        raise InputError("Give --minutes or --book-sizes, not both.")
    from blmlib.cards.card import Card
    from blmlib.cards.making import CardMaker
    from blmlib.cards.pages import as_lines

    maker = CardMaker(names, None if book_sizes else MINUTES if minutes is None else minutes, out, workers, options)
    typer.echo("\n".join(maker.forecast()))
    if not dry_run:
        page = maker.make()
        typer.echo("\n".join([*as_lines(Card(page.parent)), f"The report is at {page}"]))


@app.command(context_settings=TAKES_PARAMETERS)
def pairs(
    context: typer.Context,
    file: Annotated[
        str, typer.Argument(help="Minimal pairs or SyntaxGym's suites: a file, a folder, or a name such as blimp.")
    ],
    encoder: Annotated[
        list[str],
        typer.Option(help="A causal or a masked model, as a Hugging Face name or a folder. Give one or more."),
    ],
    quick: Annotated[bool, typer.Option("--quick", help="Only 10 items of each paradigm.")] = False,
    out: Out = Path("report"),
    workers: Workers = 1,
    dry_run: DryRun = False,
) -> None:
    """Compare language models on minimal pairs. Each -p NAME VALUE goes to the minimal_pairs notebook."""
    require_within("workers", workers, MAX_WORKERS)
    further, changes = names_and_parameters(context.args, at_least=0)
    _refuse_taken(changes, test="FILE", encoder="--encoder")
    from blmlib.acceptability.report import seconds_for, sweep_for
    from blmlib.runner.report import Page, Report

    page = Page("pairs_report", f"Minimal pairs: {_name(file)}", {"data": file})
    _make(
        Report(sweep_for(file, [*encoder, *further], quick, changes), page, out, workers), seconds_for, quick, dry_run
    )


@app.command(context_settings=TAKES_PARAMETERS)
def blm(
    context: typer.Context,
    file: Annotated[
        str,
        typer.Argument(
            help="A file, a folder, or a data set's name, alone or as NAME=FILE. Give several to test each on all."
        ),
    ],
    encoder: Annotated[
        list[str] | None, typer.Option(help="A Hugging Face name or a folder. It may be repeated. [default: XLM-R]")
    ] = None,
    system: Annotated[
        list[str] | None, typer.Option(help="A name or module:Class, in place of the usual ones. It may be repeated.")
    ] = None,
    seeds: Annotated[int | None, typer.Option(min=1, help="For each system. [default: 5, or 1 if quick]")] = None,
    quick: Annotated[bool, typer.Option("--quick", help="At most two systems, one seed, 500 problems.")] = False,
    out: Out = Path("report"),
    workers: Workers = 1,
    dry_run: DryRun = False,
    layers: Annotated[
        str | None, typer.Option(help="all, or numbers such as 4,8,12. The best on development data is reported.")
    ] = None,
    controls: Annotated[
        bool, typer.Option(help="Whether to train on an untrained encoder, on layer 0 and on single rows too.")
    ] = True,
) -> None:
    """Audit matrices, and solve them with each encoder. Each -p NAME VALUE goes to the train notebook."""
    require_within("seeds", seeds, MAX_SEEDS)
    require_within("workers", workers, MAX_WORKERS)
    further, changes = names_and_parameters(context.args, at_least=0)
    _refuse_taken(changes, train="FILE", encoder="--encoder", system="--system", seed="--seeds")
    if encoder and "vectors" in changes:
        raise InputError("Give --encoder or -p vectors, not both.")
    if layers is not None and ("layer" in changes or not layers):
        raise InputError("Give either --layers, as all or as numbers such as 4,8,12, or -p layer.")
    from blmlib.blm.analysis.captions import DataNames
    from blmlib.blm.report import room_needed, seconds_for, sweep_for
    from blmlib.blm.report_plan import ReportPlan, named_files
    from blmlib.runner.report import Page, Report

    sets = named_files([file, *further])
    files, labels = [*sets.values()], (*sets,) if [*sets.values()] != [file] else ()
    systems = system or (["matcher"] if layers else [])
    sweep = sweep_for(files[0], encoder or [DEFAULT_ENCODER], systems, seeds, quick, changes)
    values = {"data": ",".join(files), "test": changes.get("test"), "labels": ",".join(labels)}
    title = f"Matrices: {DataNames(values['data'], values['test'], labels).audited}"
    page = Page("blm_report", title, {name: value for name, value in values.items() if value})
    plan = ReportPlan(sweep, files, layers, controls)
    report = Report(plan.curves() if layers else plan.whole(), page, out, workers)
    configs: list[Any] = [point.config for point in report.planned.values()]
    if room := room_needed(configs):
        typer.echo(room)
    if layers:
        typer.echo(f"First, the layers. {report.forecast(seconds_for)} A few runs at the best layer then follow.")
        if dry_run:
            return
        report = Report(plan.whole(report.records()), page, out, workers)
    _make(report, seconds_for, quick, dry_run)


@app.command(context_settings=TAKES_PARAMETERS)
def nli(
    context: typer.Context,
    file: Annotated[str, typer.Argument(help="Premises, hypotheses and labels. Put commas between several files.")],
    encoder: Annotated[
        list[str],
        typer.Option(help="An NLI model or a generative one, as a Hugging Face name or a folder. It may be repeated."),
    ],
    quick: Annotated[bool, typer.Option("--quick", help="Only 30 pairs, and 20 orders in place of 100.")] = False,
    out: Out = Path("report"),
    workers: Workers = 1,
    dry_run: DryRun = False,
) -> None:
    """Test whether NLI models notice word order. Each -p NAME VALUE goes to the nli notebook."""
    require_within("workers", workers, MAX_WORKERS)
    changes = _changes(context, test="FILE", encoder="--encoder", system="blmlib run nli to train a model")
    from blmlib.nli.report import seconds_for, sweep_for
    from blmlib.runner.report import Page, Report

    page = Page("nli_report", f"Word order: {_name(file)}", {"data": file})
    _make(Report(sweep_for(file, encoder, quick, changes), page, out, workers), seconds_for, quick, dry_run)


def _changes(context: typer.Context, **taken: str) -> dict[str, str]:
    _refuse_taken(values := parameter_pairs(context.args), **taken)
    return values


def _refuse_taken(values: dict[str, str], **taken: str) -> None:
    for name, option in (taken | {"runs": "--out"}).items():
        if name in values:
            raise InputError(f"Parameter {name} is set by the report. Use {option}.")


def _name(data: str) -> str:
    """A report is passed on, so it names no folder of this machine."""
    from blmlib.data.storage import names_in
    from blmlib.display.prose import data_names, listed

    return listed(data_names(names_in(data)))


def _make(report: "Report", seconds_for: Callable[[Sequence[Any]], float], quick: bool, dry_run: bool) -> None:
    forecast = report.forecast(seconds_for)
    typer.echo(forecast if quick else f"{forecast} For a first look, add --quick.")
    if not dry_run:
        typer.echo(f"The report is at {report.make()}")
