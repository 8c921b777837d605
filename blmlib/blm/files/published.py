"""The authors' data sets: where they are, and the lexical groups and labels that their files leave out.

BLM-AgrF is by An et al. (2023) and BLM-s/lE by Samo et al. (2023). The tables of chunks are by Nastase et al. (2024).
blmlib ships none of their sentences.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from blmlib.blm.files.recovery import recover_labels
from blmlib.blm.problems import Problem, fingerprint
from blmlib.data.sources import RemoteFile, blob_id

_GITHUB = "https://raw.githubusercontent.com/CLCL-Geneva"
_AGRF = f"{_GITHUB}/BLM-SNFDisentangling/a184c9a8ab7f77469e49180d475b04b99e9c05c0/data/BLM-AgrF"
_SENTENCES = f"{_GITHUB}/BLM-SNFDisentangling/4a819a8006cee7c971d901c279bee6e3c412c9a6/data/sentences"
CHUNKS = "chunks"
_SLE = f"{_GITHUB}/GenBench/529760b0cc36034ebbba1d405f3e1105a085a7f7/BLMs"


def _agrf(kind: str, **blobs: str) -> tuple[RemoteFile, ...]:
    paths = {f"type_{kind}/type_{kind.lower()}_{clause}.csv": blob for clause, blob in blobs.items()}
    return tuple(RemoteFile(f"{_AGRF}/{path}", blob, f"blm/agrf/{path}") for path, blob in paths.items())


def _sle(stem: str, blob: str) -> tuple[RemoteFile, ...]:
    return (RemoteFile(f"{_SLE}/{stem}.jsonl", blob, f"blm/spray_load/{stem}.jsonl"),)


def _chunks(language: str, blob: str) -> tuple[RemoteFile, ...]:
    url = f"{_SENTENCES}/sent_{language}/sequences/sequences.csv"
    return (RemoteFile(url, blob, f"blm/multilingual/sequences_{language}.csv"),)


DOWNLOADS = {
    "agrf/I": _agrf(
        "I",
        com="013f9d7f55842b64505fc5cbfb7429bc58928da6",
        main="901dd6d7524de58121b0146f6eeca77b87031c39",
        rel="f50a3ef317237871cb4eec6142249877a00bb25a",
    ),
    "agrf/II": _agrf(
        "II",
        com="ff7156ce7f90a37159176815e1a4b1fd202b51e4",
        main="61c48bd0ff1fd18c1dc61e07cd51ec9d7075c808",
        rel="b3cdaac2d6ba48af4f8333c5fc72e3101132512c",
    ),
    "agrf/III": _agrf(
        "III",
        com="23f76595238e01f9765ef9f5ee3011b394dd0732",
        main="d3f40af3b8499229983ce7764113b5eaae724475",
        rel="d36672b5a8235bfd153184908cc7e283d3004266",
    ),
    "sle/ALT-ATL/I": _sle("ALT-ATL_typeI_train", "8802ffda196eb9a4b4fef29fb98fad1ff65040fa"),
    "sle/ALT-ATL/train": _sle("ALT-ATL_train", "ff24d4812c5b67ebc5aebaf473f1e03c11a1c435"),
    "sle/ALT-ATL/test": _sle("ALT-ATL_test", "b711f1ed1bb4b71197e29d1cd04b6199d4f48b3e"),
    "sle/ATL-ALT/I": _sle("ATL-ALT_typeI_train", "ba88475a0d2d06e2df5a3555831668df022cb546"),
    "sle/ATL-ALT/train": _sle("ATL-ALT_train", "c30ef73f560d59f2c4e78feee2950a9495e744ed"),
    "sle/ATL-ALT/test": _sle("ATL-ALT_test", "da7fe694e904b2d7f05c184aa40bef2dda303b85"),
    "chunks/EN": _chunks("EN", "ef45620e5adeac18e9dc797d20cb856aa755f9b1"),
    "chunks/FR": _chunks("FR", "0e6fd8039587d54343c29cd86c0700c6d76acba9"),
    "chunks/IT": _chunks("IT", "343ea4d1e03af30e46bb76c1d2c016dd17062c32"),
    "chunks/RO": _chunks("RO", "506113babcb0bfaf77bf7dd72cd3c69244b1359b"),
}


def _group_by_row(row: int, _: Problem) -> str:
    return f"agrf-{row % 32:02}"


def _group_by_verb(_: int, problem: Problem) -> str:
    """Name a problem's group after the participle in its second row, 'THEME was VERBed by AGENT'."""
    return "sle-" + re.findall(r"\b(?:was|were) (\w+)", problem.context[1])[-1]


# Each rule is right only for one published file, so it is keyed by the number of problems and their fingerprint.
_GROUP_RULES: dict[int, dict[str, Callable[[int, Problem], str]]] = {
    768: dict.fromkeys(
        ["c33e2b4adf51aae4ccbcbe9177a537f2", "04462ad5e0e069f5f0ed5f84302eacef", "badd2d7cf088510d2f54641b18e0bcea"],
        _group_by_row,
    ),
    3375: dict.fromkeys(["a413d77b73d32b5e4301ffa78acb89ea", "ade6fa5d4caee5680ff0580f82870b51"], _group_by_verb),
}


def with_recovered_labels(problems: list[Problem], path: Path) -> list[Problem]:
    """Add the labels and the answer's alternant if `path` is, byte for byte, one of the spray/load downloads."""
    if problems[0].source_labels or len(problems[0].answers) != 9:  # spares other files the hashing
        return problems
    names = {files[0].blob_id: name for name, files in DOWNLOADS.items() if name.startswith("sle/")}
    if not (name := names.get(blob_id(path))):
        return problems
    factors = {"alternant": "ATL" if "ALT-ATL" in name else "ALT"}
    return [replace(problem, factors=factors) for problem in recover_labels(problems)]


def naming_scheme(group: str) -> str:
    """Which of the authors' sets a group's name comes from, or nothing for any other group."""
    return next((scheme for scheme in ("agrf-", "sle-", "chunks-") if group.startswith(scheme)), "")


def with_known_groups(problems: list[Problem]) -> list[Problem]:
    """Add the lexical groups if these are the problems of one of the authors' type I files."""
    rules = _GROUP_RULES.get(len(problems))
    rule = rules and rules.get(fingerprint(problems, annotations=False))
    if not rule or any(problem.groups for problem in problems):
        return problems
    return [replace(problem, groups=(rule(row, problem),)) for row, problem in enumerate(problems)]
