import re
import shutil

from support import report

from blmlib.acceptability.verb_probes import VerbProbeConfig, VerbProbeRun
from blmlib.blm.analysis.study import Study
from blmlib.blm.config import TrainConfig
from blmlib.blm.experiment import Run
from blmlib.pretraining.config import PretrainConfig
from blmlib.pretraining.downstream import DownstreamConfig, DownstreamRun
from blmlib.pretraining.experiment import PretrainRun
from blmlib.pretraining.probing.sentence_probes import SentenceProbeConfig, SentenceProbeRun
from blmlib.pretraining.probing.word_probes import WordProbeConfig, WordProbeRun
from blmlib.pretraining.results import read_cells

QUICK = {"limit": 128, "epochs": 1, "test_limit": 30, "permutations": 2}


def test_seeds_are_joined_and_other_pre_training_is_not(study, tiny, tmp_path, monkeypatch):
    assert "1.00 (1.00–1.00)" in re.sub("<.*?>", "", report("pretrain_results", study / "runs", monkeypatch))
    shutil.copytree(study / "runs", tmp_path / "runs")
    PretrainRun(PretrainConfig(**tiny, seed=2, lr=0.1)).record()
    found = {cell.model: len(cell.records) for cell in read_cells(tmp_path / "runs", "pretrain")}
    natural = {name.split(",")[1]: count for name, count in found.items() if name.startswith("natural")}
    assert natural == {" lr=0.002": 2, " lr=0.1": 1}


def test_the_rate_is_chosen_on_development_data_and_unlike_runs_are_told_apart(on, tmp_path, monkeypatch):
    for lr, dev, test in ((0.1, 0.9, 0.1), (0.2, 0.5, 0.8)):
        run = DownstreamRun(DownstreamConfig(**on(), **QUICK, lr=lr))
        run.trained[1].history[0]["dev_score"], run.predictions["solved"] = dev, test
        run.record()
    DownstreamRun(DownstreamConfig(**on("shuffle-1-seed0"), **QUICK | {"epochs": 2})).record()
    cells = read_cells(tmp_path / "runs", "downstream", searched=["lr"])
    assert [(cell.model, cell.config["lr"]) for cell in cells] == [
        ("natural, epochs=1", 0.1),
        ("shuffle-1, epochs=2", None),
    ]


def test_a_lone_pilot_displaces_no_study_and_crossed_runs_must_be_alike(on, tmp_path):
    for name, lr, dev in (("natural-seed0", 0.1, 0.3), ("natural-seed1", 0.1, 0.1), ("natural-seed0", 0.2, 0.25)):
        run = DownstreamRun(DownstreamConfig(**on(name), **QUICK, lr=lr))
        run.trained[1].history[0]["dev_score"] = dev
        run.record()
    DownstreamRun(DownstreamConfig(**on(), **QUICK | {"epochs": 2}, lr=0.1, train_order="shuffled")).record()
    cells = read_cells(tmp_path / "runs", "downstream", crossed=["train_order"], searched=["lr"])
    assert {cell.model: len(cell.records) for cell in cells} == {"natural, epochs=1": 2, "natural, epochs=2": 1}


def test_the_downstream_report_has_every_part(on, tmp_path, monkeypatch):
    for name in ("natural-seed0", "natural-seed1", "shuffle-1-seed0", "natural-seed0-step2", "untrained-seed0"):
        DownstreamRun(DownstreamConfig(**on(name), **QUICK)).record()
    for change in ({"train_order": "shuffled"}, {"description_length": True}):
        DownstreamRun(DownstreamConfig(**on(), **QUICK, **change)).record()
    cells = read_cells(tmp_path / "runs", "downstream", crossed=["train_order"])
    assert sorted(len(cell.records) for cell in cells) == [1, 1, 1, 1, 2]
    text = report("downstream_results", tmp_path / "runs", monkeypatch)
    assert "shuffled → natural" in text and "full price" in text and "No run here" not in text
    assert "minus natural" in text and "saved during pre-training" in text and "(shows nothing)" in text


def test_the_probe_report_takes_any_encoder_and_keeps_its_name_as_text(study, on, tmp_path, monkeypatch):
    odd = shutil.copytree(study / "models/untrained-seed0", tmp_path / "<b>$x$")
    (odd / "config.json").write_text((odd / "config.json").read_text().replace("blmlib_pretraining", "other"))
    for place in (on(), on("shuffle-1-seed0"), on() | {"encoder": str(odd)}):
        WordProbeRun(WordProbeConfig(**place, configurations=2, epochs=1, limit=30)).record()
        VerbProbeRun(VerbProbeConfig(**place, test_limit=20)).record()
    text = report("probe_results", tmp_path / "runs", monkeypatch)
    assert "No run of `sentence_probe`" in text and "gain over untrained" not in text
    SentenceProbeRun(SentenceProbeConfig(**on(), epochs=1, limit=30)).record()
    SentenceProbeRun(SentenceProbeConfig(**on("untrained-seed0"), epochs=1, limit=30)).record()
    text = report("probe_results", tmp_path / "runs", monkeypatch)
    assert "&lt;b&gt;$x$" in text and "<b>" not in text and "bag of words" in text and "gain over untrained" in text


def test_a_pre_trained_model_is_an_encoder_for_the_matrices(on, small_run, tmp_path, monkeypatch):
    for name in ("natural-seed0", "natural-seed1", "shuffle-1-seed0"):
        Run(TrainConfig(**on(name), train="spray-load/ALT-ATL/III:99", pooling="mean", epochs=1, system="2")).record()
    assert [len(cell.records) for cell in read_cells(tmp_path / "runs", "train")] == [2, 1]
    said = report("shuffled_encoders", tmp_path / "runs", monkeypatch)
    assert "With natural, the solver scores" in said
    assert "(0.00–1.00)" not in said  # as it would be, if problems that mix their words counted as one group
    Run(TrainConfig(**small_run)).record()
    assert [len(Study(tmp_path / "runs", variants=kept).records) for kept in (True, False)] == [4, 1]
