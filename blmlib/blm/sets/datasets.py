"""What a user may write for a data set: a path, the name of a download, or the name of a generated set."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from blmlib.blm.files.chunks import read_chunks
from blmlib.blm.files.published import CHUNKS, DOWNLOADS
from blmlib.blm.files.reading import read_files, read_path
from blmlib.blm.generate.generation import Generator
from blmlib.blm.generate.templates import TYPES, built_in_templates, read_template
from blmlib.blm.problems import Problem
from blmlib.blm.sets.in_memory import InMemory
from blmlib.data.reading import USUAL, Reading, Tally
from blmlib.data.sources import fetch
from blmlib.data.storage import find_data, names_in, short_name
from blmlib.errors import InputError, shorten, suggest

_GENERATED = re.compile(r"(?P<template>.+\.ya?ml|[\w-]+)(/(?P<set>[\w-]+))?/(?P<kind>I{1,3})(:(?P<count>\d{1,18}))?")


@dataclass(frozen=True, eq=False)
class Stored:
    """Problems in files. Sets of one `family` are made of the same words."""

    name: str
    family: str
    path: Path | None = None
    reading: Reading = USUAL
    more_paths: tuple[Path, ...] = ()

    @cached_property
    def problems(self) -> list[Problem]:
        """The problems, read from their files, which are downloaded first if need be."""
        files = [self.path, *self.more_paths] if self.path else [fetch(remote) for remote in DOWNLOADS[self.name]]
        if not self.path and self.family == CHUNKS:
            return read_chunks(files[0])
        problems = read_files(files, self.reading) if len(files) > 1 else read_path(files[0], self.reading)
        Tally(len(problems), unit="problem").say(self.name)
        return problems


@dataclass(frozen=True, eq=False)
class Generated:
    """Problems to generate. Sets of one `family` are made of the same words."""

    name: str
    family: str
    generator: Generator
    kind: str
    count: int
    seed: int

    @cached_property
    def problems(self) -> list[Problem]:
        """The whole set."""
        return self.generator.generate(self.kind, self.count, self.seed)


DataSet = Stored | Generated | InMemory
Problems = Sequence[Problem] | str | os.PathLike[str]


def read_problems(
    source: str | os.PathLike[str],
    *,
    data_seed: int = 0,
    lexicon: str | os.PathLike[str] | None = None,
    columns: str | None = None,
    classes: str | None = None,
    encoding: str | None = None,
    quoting: str = "auto",
) -> list[Problem]:
    """Read or generate matrices, and give a list of `Problem`.

    :param source: A file, a folder, files with commas between them, or a name. A name is a download such as `agrf/I`,
        or a generated set, `TEMPLATE[/SET]/TYPE[:COUNT]`, such as `agreement/I` or `spray-load/ALT-ATL/III:500`.
    :param data_seed: Decides the problems of a generated set.
    :param lexicon: Your own lexicon, for a generated set.
    :param columns: Other names for a file's columns, as in `Sent_1=first`.
    :param classes: Other names for the labels of a file's candidates.
    :param encoding: The encoding of a file, such as `cp1251`. `None` finds it.
    :param quoting: `csv` if quotation marks enclose cells, and `none` if they are text. `auto` is `csv`, except between
        tabs.

    >>> import blmlib
    >>> problems = blmlib.read_problems("spray-load/ALT-ATL/I:20")
    >>> len(problems), len(problems[0].context)
    (20, 7)
    >>> problems[0].answer
    'The camper sprinkled pepper over the omelette.'
    """
    data_set = find_data_set(source, data_seed, lexicon, Reading(columns, classes, encoding, quoting))
    if lexicon and isinstance(data_set, Stored):
        raise InputError(f"A lexicon applies to generated sets, and {source} is not one.")
    return data_set.problems


def as_problems(given: Problems) -> Sequence[Problem]:
    """The problems themselves, or those of a path or a name."""
    return read_problems(given) if isinstance(given, str | os.PathLike) else given


def find_data_set(
    source: str | os.PathLike[str],
    data_seed: int = 0,
    lexicon: str | os.PathLike[str] | None = None,
    reading: Reading = USUAL,
) -> DataSet:
    """Work out what `source` names. A relative path is tried here, and then under `BLMLIB_DATA`."""
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"A data set is one path or name, not {shorten(str(source))}.")
    path = Path(source)
    if isinstance(source, str):
        if not source.strip():
            raise InputError("The name of a data set is empty.")
        generated = _GENERATED.fullmatch(source)
        template = generated["template"] if generated else ""
        is_generated = template in built_in_templates() or template.endswith((".yml", ".yaml"))
        if (is_generated or source in DOWNLOADS) and os.path.exists(path):  # noqa: PTH110
            raise InputError(f"{source} is both a data set's name and a path here. For the path, write ./{source}.")
        if generated and is_generated:
            return _generated(generated, data_seed, lexicon)
        if source in DOWNLOADS:
            # The spray/load files come already split, so each is used whole.
            return Stored(source, family if (family := source.partition("/")[0]) in ("agrf", CHUNKS) else source)
    paths = [_found(name) for name in (names_in(source) if isinstance(source, str) else [source])]
    places = [each.resolve() for each in paths]
    if len(set(places)) < len(places):
        raise InputError(f"{max(places, key=places.count)} is listed twice.")
    name, family = ",".join(map(short_name, places)), ",".join(map(str, places))
    return Stored(name, family, paths[0], reading, tuple(paths[1:]))


def _found(name: str | os.PathLike[str]) -> Path:
    text = os.fspath(name)
    if text and (path := find_data(name)):
        return path
    if text in DOWNLOADS or is_built_in(text):
        raise InputError(f"{text} cannot be joined with other sets, as files can. Write it to a file first.")
    shown = text if len(text) < 250 else shorten(text)
    hint = "" if Path(text).suffix else f" {suggest(text, known_names())}"  # no data set's name has a suffix
    raise InputError(f"{shown}: no such file, folder or data set.{hint}")


def is_built_in(name: str) -> bool:
    """Whether a data set's name is that of a set generated from one of blmlib's own templates."""
    generated = _GENERATED.fullmatch(name)
    return generated is not None and generated["template"] in built_in_templates()


def known_names() -> list[str]:
    """The built-in generated sets and the downloads."""
    sets = [
        name if set_name == "standard" else f"{name}/{set_name}"
        for name, path in built_in_templates().items()
        for set_name in read_template(path).sets
    ]
    return [*(f"{name}/{kind}" for name in sets for kind in TYPES), *DOWNLOADS]


def _generated(match: re.Match[str], seed: int, lexicon: str | os.PathLike[str] | None) -> Generated:
    generator = Generator(match["template"], match["set"], lexicon)
    name = Path(match["template"]).name + match[0].removeprefix(match["template"])
    count = int(match["count"]) if match["count"] else generator.default_count(match["kind"])
    return Generated(name, str(generator.language.lexicon.resolve()), generator, match["kind"], count, seed)
