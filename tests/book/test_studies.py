"""The book's records are those of its sweep files, and can be made again."""

import runpy
from collections import defaultdict
from pathlib import Path

import pandas as pd
import pytest
from support import ROOT

from blmlib.blm.experiment import Run
from blmlib.experiments.cells import CONFIGS, Cell
from blmlib.experiments.runs import find_records, has_record, read_record
from blmlib.runner.sweep import Sweep

STUDIES = sorted(path.stem for path in (ROOT / "book/studies").glob("*.yml"))
RECORDED = [name for name in STUDIES if (ROOT / "book/results" / name).is_dir()]


@pytest.fixture
def sweep(authors, monkeypatch, tmp_path):
    monkeypatch.setenv("BLMLIB_DATA", str(authors.parent))
    return lambda name: Sweep(ROOT / f"book/studies/{name}.yml", tmp_path)


def settings(config, set_aside):
    """As a record has them: a model's folder by its name, and no place that is only written to."""
    kept = {name: value for name, value in config.items() if name not in ("runs", "models", "standardise", *set_aside)}
    return kept | ({"encoder": Path(config["encoder"]).name} if is_ours(config) else {})


def is_ours(config):
    return str(config.get("encoder")).startswith("runs/models/")


def as_recorded(config, name):
    """The Hub's main branch may have moved since, so ask for the revision that was used."""
    summaries = [record.summary for record in find_records(ROOT / "book/results" / name)]
    system = getattr(config, "system", None)  # some use no encoder
    used = [each.get("embedding") for each in summaries if each["config"].get("system") == system]
    revisions = {each["model"]: each["revision"] for each in used if each}
    if getattr(config, "encoder", None) not in revisions:
        return config
    return type(config).check(config.model_dump() | {"encoder": f"{config.encoder}@{revisions[config.encoder]}"})


@pytest.mark.parametrize("name", STUDIES)
def test_every_sweep_file_is_valid_and_one_marked_not_run_has_no_records(name):
    assert Sweep(ROOT / f"book/studies/{name}.yml").cells and not (name.endswith("not-run") and name in RECORDED)


@pytest.mark.parametrize("name", RECORDED)
def test_each_record_is_a_different_run_of_its_sweep_file(name, sweep):
    configs, records = [cell.config for cell in sweep(name).cells], find_records(ROOT / "book/results" / name)
    set_aside = ["test"] if "clutrr" in type(configs[0]).__module__ else []  # its record spells out each test set
    planned = [settings(config.model_dump(), set_aside) for config in configs]
    defaults = type(configs[0])().model_dump()
    places = [planned.index(settings(defaults | record.summary["config"], set_aside)) for record in records]
    assert len(set(places)) == len(records)


@pytest.mark.slow
@pytest.mark.parametrize("notebooks", [["train"], sorted(set(CONFIGS) - {"train"})], ids=["matrices", "others"])
def test_each_sweep_file_still_names_its_records(notebooks, sweep):
    """A name covers the data's content. That takes long to generate, so one run stands for each file."""
    firsts = defaultdict(dict)
    for name in RECORDED:
        configs = [cell.config for cell in sweep(name).cells if not is_ours(cell.config.model_dump())]
        if configs and sweep(name).file.notebook in notebooks:
            config = as_recorded(configs[0], name)
            firsts[type(config)][name] = config.model_copy(update={"models": None} if hasattr(config, "models") else {})
    assert firsts
    for schema, configs in firsts.items():
        schema.share_work(list(configs.values()))
        for name, config in configs.items():
            assert has_record(ROOT / "book/results" / name / config.identity()), name


def test_every_run_on_a_small_model_used_the_one_whose_pre_training_is_recorded():
    used, recorded = defaultdict(set), {}
    for record in find_records(ROOT / "book/results"):
        if origin := (model := record.summary.get("embedding") or {}).get("pretraining"):
            used[model["model"]].add(model["revision"])
            if record.summary["experiment"] == "pretrain":
                recorded[origin["variant"], origin["seed"]] = origin["family"]
    assert len(set(recorded.values())) == 1 and all(len(revisions) == 1 for revisions in used.values())
    assert {name.partition("-step")[0] for name in used} == {f"{variant}-seed{seed}" for variant, seed in recorded}


def test_every_record_that_is_added_was_made_by_a_sweep():
    summaries = [record.summary for record in find_records(ROOT / "book/results")]
    added = [each for each in summaries if each["finished"] >= "2026-12-29T12"]
    assert added and [each["identity"] for each in added if not each.get("sweep")] == []


def redone(sweep, name, wanted, **changes):
    config = next(
        as_recorded(cell.config, name)
        for cell in sweep(name).cells
        if wanted.items() <= cell.config.model_dump().items()
    )
    return Run(config.model_copy(update=changes)), read_record(ROOT / "book/results" / name / config.identity())


@pytest.mark.slow
def test_a_whole_recorded_run_comes_out_again(sweep):
    """Another processor rounds differently: F1 may move by 0.02, and 3% of the answers may change."""
    run, record = redone(sweep, "ablation_spray_load", {"train": "sle/ALT-ATL/I", "layer": 0, "seed": 0})
    [found], [recorded] = run.metrics.values(), record.summary["metrics"].values()
    # The record holds fewer shortcuts, and intervals that ignore the verbs. Reports compute those from its predictions.
    expected = {name: value for name, value in recorded.items() if not name.endswith(("_low", "_high"))}
    cell = Cell([record], next(iter(record.summary["metrics"])))
    expected |= {f"no_context_{end}": cell.score("no_context")[end] for end in ("low", "high")}
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=0.02)
    assert (run.predictions["chosen"] == record.predictions["chosen"]).mean() >= 0.97


@pytest.mark.slow
def test_the_encoder_decoder_starts_as_it_was_recorded(sweep):
    """Training magnifies another processor's rounding: the losses agree within 1% for two epochs, 3% in the third."""
    run, record = redone(sweep, "real_data", {"encoder": "sentence-transformers/all-MiniLM-L6-v2"}, epochs=3)
    losses = ["loss", "dev_loss"]
    found, recorded = pd.DataFrame(run.fit.history)[losses], record.history[losses]
    pd.testing.assert_frame_equal(found[:2], recorded[:2], rtol=0.01)
    pd.testing.assert_frame_equal(found, recorded[:3], rtol=0.03)


def test_the_summaries_and_the_readme_show_what_the_records_give():
    headline = runpy.run_path(str(ROOT / "book/headline.py"))
    summaries = "".join((ROOT / name).read_text("utf-8") for name in headline["SUMMARIES"])
    for table in headline["tables"](find_records(ROOT / "book/results")):
        assert table in summaries, "run: make sync"
    readme = (ROOT / "README.md").read_text("utf-8")
    assert headline["printed_example"]() in readme and len(readme) < 6000
