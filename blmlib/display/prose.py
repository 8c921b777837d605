"""Parts of sentences that depend on the results: counts, lists, the names of files, and citations."""

import re
from collections.abc import Iterable, Sequence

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


def listed(items: Iterable[object]) -> str:
    """The distinct items, as in `a, b and c`."""
    texts = list(dict.fromkeys(map(str, items)))
    return f"{', '.join(texts[:-1])} and {texts[-1]}" if len(texts) > 1 else "".join(texts)


def between(counts: Iterable[int], noun: str) -> str:
    """As `counted`, or as in `3 to 5 runs` if the counts differ."""
    low, high = min(counts := list(counts)), max(counts)
    return counted(high, noun) if low == high else f"{low:,} to {counted(high, noun)}"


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
