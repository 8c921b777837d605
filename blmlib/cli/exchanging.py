"""The commands for a model that runs elsewhere: one writes the questions, and one scores the answers."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from blmlib.cli.arguments import Classes, Columns, Encoding, Quoting, refuse_to_replace
from blmlib.errors import InputError, one_of

app = typer.Typer()

Task = Annotated[str | None, typer.Option(help="matrices, kinship or inference. [default: by the name or the columns]")]
Limit = Annotated[int | None, typer.Option(min=1, help="At most this many items, drawn at random.")]
DataSeed = Annotated[int, typer.Option(min=0, help="Decides generated items, the sample and the shuffles.")]
Permutations = Annotated[int, typer.Option(min=1, max=10_000, help="Of the words of each inference pair.")]
Language = Annotated[str, typer.Option(help="Of inference pairs, as a spaCy code.")]
Pattern = Annotated[str | None, typer.Option(help="Splits a column that holds both sentences of an inference pair.")]


@app.command()
def export(
    data: Annotated[str, typer.Argument(help="Matrices, kinship puzzles or inference pairs: a file or a name.")],
    out: Annotated[Path, typer.Argument(help="A new .jsonl file, or for lm-eval a new folder.")],
    to: Annotated[str, typer.Option(help="jsonl, or lm-eval for tasks of lm-evaluation-harness.")] = "jsonl",
    answer_by: Annotated[str, typer.Option(help="option, or letter to list the options in the question.")] = "option",
    prompt: Annotated[str | None, typer.Option(help="Your own prompt file.")] = None,
    controls: Annotated[
        bool, typer.Option("--controls", help="Also ask with no context, and with rows shuffled.")
    ] = False,
    task: Task = None,
    limit: Limit = None,
    data_seed: DataSeed = 0,
    permutations: Permutations = 10,
    language: Language = "en",
    pattern: Pattern = None,
    columns: Columns = None,
    classes: Classes = None,
    encoding: Encoding = None,
    quoting: Quoting = "auto",
) -> None:
    """Write a data set as ready questions, for a model that runs elsewhere."""
    one_of(to, ("jsonl", "lm-eval"), "to")
    way: Any = one_of(answer_by, ("option", "letter"), "answer_by")
    if to == "jsonl" and out.suffix.lower() not in (".jsonl", ".ndjson", ".json"):
        raise InputError(f"{out}: JSON Lines need a name that ends in .jsonl.")
    if not (to == "lm-eval" and out.is_dir() and not any(out.iterdir())):
        refuse_to_replace([out])
    from blmlib.data.reading import Reading
    from blmlib.exchange.exporting import write_lines, write_tasks
    from blmlib.exchange.items import INTACT, Selection, make_items, task_of
    from blmlib.experiments.prompt_files import read_wording

    selection = Selection(
        limit, data_seed, permutations, language, pattern, Reading(columns, classes, encoding, quoting)
    )
    task = task_of(data, selection, task)
    items = make_items(data, task, selection, read_wording(task, way, prompt), way if controls else None)
    written = f"{out}: {len(items):,} questions on {sum(item.version == INTACT for item in items):,} items of {task}"
    if to == "jsonl":
        write_lines(items, out)
        typer.echo(f"{written}. Save each answer under its id, in the columns id and prediction, and then run:")
        typer.echo(f"blmlib score {shlex.quote(str(out))} ANSWERS.csv")
    else:
        tasks, folder = ",".join(write_tasks(items, out)), shlex.quote(str(out))
        typer.echo(f"{written}. Run them, and score the log:")
        typer.echo(
            f"lm_eval --model hf --model_args pretrained=NAME --include_path {folder} --tasks {tasks} "
            "--log_samples --output_path logs"
        )
        typer.echo(f"blmlib score {folder} logs")


@app.command()
def score(
    data: Annotated[str, typer.Argument(help="What blmlib export wrote, or the data that it was given.")],
    predictions: Annotated[
        list[Path], typer.Argument(help="Tables of ids and answers, or the harness's per-sample logs or their folder.")
    ],
    out: Annotated[Path | None, typer.Option(help="A new .csv or .xlsx file for the unrounded figures.")] = None,
    answer_columns: Annotated[
        str | None, typer.Option(help="The table's own names, as in id=key,answer=guess.")
    ] = None,
    task: Task = None,
    limit: Limit = None,
    data_seed: DataSeed = 0,
    permutations: Permutations = 10,
    language: Language = "en",
    pattern: Pattern = None,
    columns: Columns = None,
    classes: Classes = None,
    encoding: Encoding = None,
    quoting: Quoting = "auto",
) -> None:
    """Score another system's answers. If DATA is no export, give the options that the export had."""
    refuse_to_replace([out] if out else [])
    from blmlib.data.reading import Reading
    from blmlib.data.tables import write_table
    from blmlib.exchange.answers import read_answers
    from blmlib.exchange.items import Selection, make_items, read_export, task_of
    from blmlib.exchange.marking import as_lines, marks
    from blmlib.experiments.prompt_files import read_wording

    selection = Selection(
        limit, data_seed, permutations, language, pattern, Reading(columns, classes, encoding, quoting)
    )
    if (items := read_export(data)) is None:
        task = task_of(data, selection, task)
        items = make_items(data, task, selection, read_wording(task, "option"), "letter")
    elif limit:
        raise InputError(f"{data} is an export, so all its items are scored. Leave --limit out.")
    table = marks(items, read_answers(predictions, items, Reading(answer_columns)))
    typer.echo("\n".join(as_lines(table, items)))
    if out:
        write_table(out, list(table.columns), table.astype(object).where(table.notna(), "").to_numpy().tolist())
