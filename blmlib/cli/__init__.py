"""The `blmlib` command. Each command imports what it needs, so that `--help` is instant."""

import errno
import io
import sys

import typer

from blmlib.cli import data, exchanging, reports, running
from blmlib.errors import BlmlibError, InputError, shorten
from blmlib.progress import each_warning_once
from blmlib.startup import start_quickly, stopping_on_signals

app = typer.Typer(
    help="What language models know about grammar: run the book's notebooks on your own models and data.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(reports.app, name="report")
app.add_typer(running.app)
app.add_typer(data.app)
app.add_typer(exchanging.app)


def main() -> None:
    """Run the command. Bad input exits with 2 and any other failure with 1, each with one message."""
    start_quickly()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal without accents must not end a report
    try:
        with stopping_on_signals(), each_warning_once():
            app()
    except BlmlibError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except OSError as error:  # such as a full temporary folder, or a name that is too long
        place = f"{shorten(str(error.filename), 120)}: " if error.filename else ""
        typer.echo(f"Error: {place}{error.strerror or error}.", err=True)
        sys.exit(2 if error.errno == errno.ENAMETOOLONG else 1)
