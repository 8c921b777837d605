"""`blmlib report`. The runs are made in this process, and the command then finds them; make accept runs it whole."""

import re
from pathlib import Path

import pandas as pd
import pytest
from support import as_read, delimited, tiny_model
from typesetting import needs_latex, typeset

from blmlib import load_runs, read_pairs, read_problems, write_problems
from blmlib.blm import report as matrices
from blmlib.blm.experiment import Run
from blmlib.data.storage import file_checksum
from blmlib.models.encoders import find_encoder
from blmlib.nli import report as inference
from blmlib.nli.experiment import NliRun
from blmlib.runner.report import duration
from blmlib.runner.sweep import Sweep

ODD = "<b>$\\mine$ 5%"


def configs(content):
    return [cell.config for cell in Sweep(Path("sweep.yml"), Path("report/runs"), content).cells]


def table(name):
    return pd.read_csv(f"report/tables/{name}.csv", encoding="utf-8-sig")


def page(tmp_path):
    text = Path("report/index.html").read_text("utf-8")
    assert "<b>" not in text and str(tmp_path.parent) not in text and " nan" not in text
    assert not re.search(r"""<script|<link|(src|href)=["'](?!data:|#)""", text)
    return text


@pytest.mark.slow
def test_a_report_on_matrices_has_the_records_numbers_and_only_its_own_runs(command, bert, tmp_path):
    write_problems(read_problems("spray-load/ALT-ATL/I:60"), mine := tmp_path / f"{ODD}.csv")
    other = str(tiny_model(tmp_path / "tiny-bert", "bert", seed=1, num_hidden_layers=2))
    both = configs(matrices.sweep_for(str(mine), [bert, other], quick=True, changes={"epochs": 1}))
    for config in [*both, both[0].model_copy(update={"seed": 9})]:
        Run(config).record()
    Path("report/.blmlib-report").write_text('{"format": 1, "files": ["figures/old.pdf", "../tiny-bert/config.json"]}')
    Path("report/figures").mkdir()
    for name in ("old", "mine"):
        Path(f"report/figures/{name}.pdf").touch()

    options = ["--encoder", bert, "--encoder", other, "--quick", "--no-controls", "-p", "epochs", 1]
    status, output = command("report", "blm", mine, *options)
    assert status == 0 and "All 6 runs are recorded" in output, output
    assert "This is a first look" in page(tmp_path) and Path(other, "config.json").is_file()
    assert "No control here shows what the encoder adds" in page(tmp_path)
    figures = sorted(path.stem for path in Path("report/figures").glob("*.pdf"))
    assert figures == ["controls", "errors", "masking", "mine", "scores"]
    runs, scores = load_runs("report/runs").query("seed == 0"), table("scores")
    assert scores["encoder"].nunique() == 2 and len(table("differences")) == 4 + 2
    for run in runs.itertuples():
        own = scores[scores["encoder"].str.endswith(run.revision[-6:])].set_index("system")["F1"]
        assert (own[run.system], own["chance"]) == pytest.approx((run.f1, 1 / 9))
    assert set(table("differences").query("system == 'matcher'")["against"][:2]) == {"matcher-no-context"}
    methods = " ".join(Path("report/methods.txt").read_text("utf-8").split())
    for fact in (*runs["revision"], *runs["train_checksum"], *runs["test_checksum"], file_checksum(mine), "seed 0)"):
        assert fact in methods
    assert len(Sweep(Path("report/sweep.yml")).plan()) == 6


@pytest.mark.slow
def test_a_report_on_an_nli_model(command, classifier, tmp_path):
    rows = [[pair.premise, pair.hypothesis, pair.label] for pair in read_pairs("examples/nli")]
    (mine := tmp_path / f"{ODD}.csv").write_text(delimited([["premise", "hypothesis", "label"], *rows]))
    arguments = ["report", "nli", mine, "--encoder", classifier, "--quick", "-p", "permutations", 3]
    status, output = command(*arguments, "--dry-run")
    assert status == 0 and "1 of 1 run is to do. That will take about" in output and not Path("report").exists()
    NliRun(*configs(inference.sweep_for(str(mine), [classifier], True, {"permutations": 3}))).record()
    Path("report/.blmlib-report").write_text('{"format": 1, "files": []}')
    assert command(*arguments)[0] == 0 and "hypothesis only" in page(tmp_path)
    [run], found = load_runs("report/runs").to_dict("records"), table("measures").set_index("answers of")
    expected = [run["omega_max"], run["omega_max_low"], run["bag_accuracy"]]
    assert [*found.loc["the model", ["Ω max", "Ω max_low"]], found.loc["bag of words", "accuracy"]] == pytest.approx(
        expected, abs=1e-5
    )
    assert find_encoder(classifier).revision in Path("report/methods.tex").read_text()


def exported():
    """The text of the page and of every export."""
    paths = [path for path in Path("report").rglob("*") if path.suffix in (".tex", ".txt", ".csv", ".html", ".bib")]
    return " ".join(" ".join(path.read_text("utf-8").split()) for path in paths if "runs" not in path.parts)


@needs_latex
@pytest.mark.slow
def test_the_exports_on_matrices_compile_and_tell_two_files_of_one_name_apart(command, tmp_path):
    name, encoder = "été R&D_5% Кот.csv", tiny_model(tmp_path / "alice/my_bért&co", "bert", num_hidden_layers=2)
    train, test = (tmp_path / "alice" / folder / name for folder in ("fr", "it"))
    for path, source in ((train, "agreement/I:50"), (test, "spray-load/ALT-ATL/I:20")):
        path.parent.mkdir()
        write_problems(read_problems(source), path)
    changes = {"epochs": 1, "test": str(test)}
    for config in configs(matrices.sweep_for(str(train), [str(encoder)], ["7"], quick=True, changes=changes)):
        Run(config).record()
    Path("report/.blmlib-report").write_text('{"format": 1, "files": []}')
    options = ["--encoder", encoder, "--system", 7, "--quick", "--no-controls", "-p", "epochs", 1, "-p", "test", test]
    status, output = command("report", "blm", train, *options)
    assert status == 0 and "The run is recorded" in output, output
    assert f"on 20 test problems of it/{name} (40 training problems of fr/{name})" in as_read(page(tmp_path))
    assert "alice" not in exported() and "pdfLaTeX cannot print some characters" in page(tmp_path)
    assert "matcher" not in Path("report/methods.txt").read_text("utf-8")
    assert list(table("scores").columns) == ["encoder", "system", "F1", "F1_low", "F1_high"]
    assert table("example")["sentence"].tolist() == list(read_problems(train)[0].sentences)
    assert table("audit_2").set_index("check")["value"]["answers seen"] == 0
    assert typeset(Path("report")) == {"merlo2023", "nastase2023", "kingma2013"}


@needs_latex
@pytest.mark.slow
def test_the_exports_on_word_order_compile_and_name_no_folder(command, classifier, tmp_path):
    rows = [[f"{pair.premise} 猫 & 5%", pair.hypothesis, pair.label] for pair in read_pairs("examples/nli")]
    (mine := tmp_path / "alice/été R&D_5% 猫.csv").parent.mkdir()
    mine.write_text(delimited([["premise", "hypothesis", "label"], *rows]), "utf-8")
    run = NliRun(*configs(inference.sweep_for(str(mine), [classifier], True, {"permutations": 3})))
    run.record()
    Path("report/.blmlib-report").write_text('{"format": 1, "files": []}')
    status, output = command("report", "nli", mine, "--encoder", classifier, "--quick", "-p", "permutations", 3)
    assert status == 0 and "alice" not in exported() and f"pairs of {mine.name} (" in as_read(page(tmp_path)), output
    [stimuli] = run.stimuli.values()
    shown = [[side.text for side in (*versions[0], *versions[2])] for versions in stimuli.versions]
    assert table("example")["sentence"].tolist() in shown
    assert typeset(Path("report")) == {"sinha2021"}


def test_each_encoder_gets_the_layer_and_pooling_that_suit_it(bert, tmp_path):
    causal = str(tiny_model(tmp_path / "gpt", "gpt2", num_hidden_layers=6))
    planned = configs(matrices.sweep_for("agreement/I", [bert, causal]))
    assert len(planned) == 2 * 5 * 5 and {
        (each.encoder, each.is_matcher, each.layer, each.pooling) for each in planned
    } == {
        *((bert, False, -1, "cls"), (bert, True, 2, "tokens")),
        *((causal, False, -1, "mean"), (causal, True, 4, "tokens")),
    }


def test_the_forecast_counts_every_epoch_and_stores_nothing(bert, tmp_path, monkeypatch):
    monkeypatch.setattr("time.perf_counter", iter(range(10**6)).__next__)  # whatever is timed takes a second

    def seconds(epochs):
        content = matrices.sweep_for("agreement/I:100", [bert], ["7"], 3, changes={"epochs": epochs})
        return matrices.seconds_for(configs(content))

    assert seconds(11) - seconds(1) == pytest.approx(10 * 3 * 2) and not (tmp_path / "cache").exists()
    assert [duration(each) for each in (5, 61, 9000, 10**6)] == ["1 minute", "2 minutes", "2.5 hours", "12 days"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["none.csv"], "Error: none.csv: no such file"),
        (["agreement/I:50", "-p", "epocs", 3], "Error: Parameter epocs is unknown. Did you mean 'epochs'"),
        (["agreement/I:50", "-p", "seed", 3], "Use --seeds"),
        (["agreement/I:50", "--system", "macher"], "The other systems are"),
        (["agreement/I:50", "--layers", "2,9"], "from 1 to 3 with commas"),
        (["a=agreement/I:50", "b=agreement/I:50"], "agreement/I:50 is given twice"),
        (["agreement/I:50", "--encoder", "untrained:"], "needs a model's name"),
        (["agreement/I:50", "--layers", "some"], "--layers is all, or numbers"),
        (["agreement/I:50", "--layers", "all", "-p", "layer", 1], "Give either --layers"),
        (["agreement/I:50", "--layers", "all", "--system", "no-context"], "--layers does not apply"),
        (["a=agreement/I:50", "a=agreement/II:50"], "Two training sets are called a"),
        (["a,b=agreement/I:50"], "with no comma in the name"),
        (["a=agreement/I:50", "b=none.csv"], "none.csv: no such file"),
        (["agreement/I:50", "--out", "."], "holds other files than a report"),
    ],
)
def test_bad_input_stops_a_report_before_anything_is_written(arguments, message, command, bert, tmp_path):
    (tmp_path / "precious.txt").touch()
    status, output = command("report", "blm", *arguments, "--encoder", bert)
    assert status == 2 and message in output and [path.name for path in tmp_path.iterdir()] == ["precious.txt"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["blm", "agreement/I:50", "--seeds"], "seeds must be from 1 to 1,000"),
        (["blm", "agreement/I:50", "--workers"], "workers must be from 1 to 1,024"),
        (["nli", "examples/nli", "--encoder", "any", "--workers"], "workers must be from 1 to 1,024"),
    ],
)
def test_a_count_past_its_limit_is_refused_before_any_work(command, arguments, message):
    status, output = command("report", *arguments, 10**9)
    assert status == 2 and message in output and not Path("report").exists()
