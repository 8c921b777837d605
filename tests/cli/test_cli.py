import json
import subprocess
import sys

import pytest
from support import run_command

from blmlib import read_problems


def test_importing_reading_and_help_do_not_import_torch():
    script = "import sys, blmlib, blmlib.cli; blmlib.read_problems('agreement/III:5'); print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
    assert "sweep" in run_command("--help").stdout


def test_from_a_copied_template_to_an_audited_file(command):
    assert command("template", "spray-load", "mine")[0] == 0
    assert command("generate", "mine/spray-load.yml/ALT-ATL/II:60", "a.xlsx", "--data-seed", 2)[0] == 0
    assert read_problems("a.xlsx") == read_problems("spray-load/ALT-ATL/II:60", data_seed=2)
    status, output = command("check", "a.xlsx", "--against", "a.xlsx")
    assert status == 0 and "60 problems" in output and "FLAG  problems seen" in output
    assert command("check", "a.xlsx", "--strict")[0] == 1


def test_a_lexical_split_is_written_as_three_files(command):
    assert command("generate", "agreement/III:200", "a.jsonl", "--split", "lexical")[0] == 0
    seeds = [{g for p in read_problems(f"a-{part}.jsonl") for g in p.groups} for part in ("train", "dev", "test")]
    assert sum(map(len, seeds)) == len(set.union(*seeds)) == 64


def test_a_file_is_never_replaced(command, tmp_path):
    (tmp_path / "mine.csv").write_text("precious")
    assert command("generate", "agreement/I:5", "mine.csv") == (
        2,
        "Error: mine.csv exists already. Remove it or choose another name.\n",
    )
    assert (tmp_path / "mine.csv").read_text() == "precious"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "trian"], "Did you mean 'train'"),
        (["run", "train", "-p", "sead", "1"], "Did you mean 'seed'"),
        (["run", "train", "-p", "seed"], "Expected -p NAME VALUE"),
        (["run", "train", "-p", "seed", "1", "-p", "seed", "2"], "given twice"),
        (["check", "none.csv"], "none.csv: no such file"),
        (["generate", "agreement/I", "out.doc"], "must end in"),
        (["generate", "spray-load/I", "out.csv"], "ALT-ATL, ATL-ALT, context-proof"),
        (["sweep", "none.yml"], "none.yml: no such file"),
        (["sweep", "a.yml", "--workers", "2", "--scheduler", "b"], "not both"),
    ],
)
def test_bad_input_is_one_line_and_exit_status_two(arguments, message, command):
    status, output = command(*arguments)
    assert status == 2 and message in output and output.count("\n") == 1


def test_the_benchmark_prints_the_ratios_that_it_records(command, bert, tmp_path):
    status, output = command("bench", "--encoder", bert, "--record", "bench.json")
    step = json.loads((tmp_path / "bench.json").read_text())["step"]
    ratios = [plain / fast for plain, fast in zip(step["plain"], step["fast"], strict=True)]
    assert status == 0 and f"({min(ratios):.2f} to {max(ratios):.2f})" in output and not (tmp_path / "cache").exists()
