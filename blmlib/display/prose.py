"""Parts of sentences that depend on the results: counts, lists, the names of files, and citations."""

import re
from collections.abc import Iterable, Mapping, Sequence

from blmlib.data.storage import find_data, storable_name

# No name of a file or a model can hold a null character, so a user's text is never taken for a citation.
CITATION = re.compile("\0([\\w,]+)\0")


def cite(*keys: str) -> str:
    """A citation in parentheses, for a text that `Exhibits.section` shows. The keys are those of the bibliography."""
    return f"\0{','.join(keys)}\0"


def counted(count: int, noun: str, plural: str = "") -> str:
    """A number with its noun.

    >>> counted(1, "run"), counted(1200, "run"), counted(2, "category", "categories")
    ('1 run', '1,200 runs', '2 categories')
    """
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"


def listed(items: Iterable[object], conjunction: str = "and") -> str:
    """The distinct items, as in `a, b and c`."""
    texts = list(dict.fromkeys(map(str, items)))
    return f"{', '.join(texts[:-1])} {conjunction} {texts[-1]}" if len(texts) > 1 else "".join(texts)


def as_paragraph(sentences: Iterable[str]) -> str:
    """The distinct sentences in one line. Several runs often give the same one."""
    return " ".join(" ".join(dict.fromkeys(sentences)).split())


def software_used(versions: Mapping[str, str]) -> str:
    """A sentence on the `versions` of a record."""
    return "We used blmlib {blmlib}, PyTorch {torch} and transformers {transformers}.".format(**versions)


def between(counts: Iterable[int], noun: str) -> str:
    """As `counted`, or as in `3 to 5 runs` if the counts differ."""
    low, high = min(counts := list(counts)), max(counts)
    return counted(high, noun) if low == high else f"{low:,} to {counted(high, noun)}"


def data_names(sources: Sequence[str]) -> list[str]:
    """Names of data sets with no folder of the user's, but for those that tell two files apart."""
    paths, suffixes = {}, {}
    for source in sources:
        generated = re.fullmatch(r"(.+\.ya?ml)(/.+)", source)  # a user's template is a file too
        if path := find_data(generated[1] if generated else source):
            paths[source], suffixes[source] = (
                storable_name(path.resolve().as_posix()),
                generated[2] if generated else "",
            )
    short = dict(zip(paths, without_folders(list(paths.values())), strict=True))
    return [short[source] + suffixes[source] if source in short else source for source in sources]


def without_folders(paths: Sequence[str]) -> list[str]:
    """Each file's name, with only as many of its folders as tell it from the others. A folder may name its owner.

    >>> without_folders(["/home/ann/fr/test.csv", "/home/ann/it/test.csv", "/home/ann/train.csv"])
    ['fr/test.csv', 'it/test.csv', 'train.csv']
    """
    split = [path.strip("/").split("/") for path in paths]
    names = []
    for parts in split:
        kept = 1
        while kept < len(parts) and any(other != parts and other[-kept:] == parts[-kept:] for other in split):
            kept += 1
        names.append("/".join(parts[-kept:]))
    return names
