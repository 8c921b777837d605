"""From a user's file to its bytes and its text, whether or not it is gzipped."""

import codecs
import gzip
import io
import re
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, TextIO

import chardet

from blmlib.errors import BlmlibError, InputError, shorten

MAX_FILE_BYTES = 4 * 2**30

# Left to itself, chardet takes a lone è or à for a Russian word. Other scripts have whole words that are not ASCII.
_UNICODE_AND_LATIN = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1252", "iso8859-15", "cp1250", "iso8859-2", "cp1254", "cp1257", "mac-roman"),
)
_OTHER_SCRIPT = re.compile(rb"[\x80-\xff]{4}|\x1b\$")  # the second starts Japanese or Korean in ISO 2022
_UTF8_IN_A_WORD = re.compile(rb"[a-z](?:[\xc3-\xc5]|\xe2\x80)[\x80-\xbf]")
_SAMPLED_LINES, _BLOCK = 1000, 2**16
_REMEDY = "Save it as UTF-8. For labelled text, you can also name it with the parameter encoding, as in cp1251."


def require_file(path: Path) -> None:
    """Refuse a path that is no file, an empty file, or one past the size limit."""
    with _read_faults(path):
        if not path.is_file():
            raise InputError(f"{path}: no such file.")
        size = path.stat().st_size
    if size == 0:
        raise InputError(f"{path}: the file is empty.")
    check_size(size, path)


def check_size(size: int, path: Path) -> None:
    """Refuse content past `MAX_FILE_BYTES`."""
    if size > MAX_FILE_BYTES:
        raise InputError(f"{path}: its content is past the limit of {MAX_FILE_BYTES / 2**30:g} GiB. Split it.")


def unzipped(path: Path) -> Path:
    """The path without a last `.gz`, so that its stem and suffix are those of its content."""
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """The file's content, unpacked if it is gzipped."""
    require_file(path)
    with _read_faults(path), _unpacking(path) as stream:
        yield stream


def starts_with(path: Path, mark: bytes) -> bool:
    """Whether the content starts with the bytes that mark a format."""
    with open_bytes(path) as stream:
        return stream.read(len(mark)) == mark


def open_text(path: Path, encoding: str | None = None) -> TextIO:
    """Open text in `encoding`, or else in the one that chardet finds. Line ends are kept, as `csv` needs."""
    return reopen_text(path, text_encoding(path, encoding))


def reopen_text(path: Path, encoding: str) -> TextIO:
    """`open_text` without its checks, for an encoding that `text_encoding` gave."""
    return io.TextIOWrapper(_unpacking(path), encoding, newline="")


def text_encoding(path: Path, given: str | None = None) -> str:
    """The encoding to read a file in, once it is known that the whole file can be read in it."""
    encoding = codec_name(given or _guess(path))
    size, line = 0, 1
    with open_bytes(path) as stream:
        text = io.TextIOWrapper(stream, encoding)
        try:
            while block := text.readline(_BLOCK):
                size, line = size + len(block), line + block.endswith("\n")
                check_size(size, path)
        except UnicodeError as error:
            line += error.object[: error.start].count(b"\n") if isinstance(error, UnicodeDecodeError) else 0
            name = encoding.removesuffix("-sig")
            raise InputError(f"{path}, line {line}: not valid {name}. Save the whole file as UTF-8.") from None
    return encoding


def codec_name(encoding: str) -> str:
    """Python's name for a text encoding. UTF-8 may always start with a byte order mark."""
    try:
        "".encode(encoding)  # refuses codecs such as zip, which are not for text
        name = codecs.lookup(encoding).name
    except (LookupError, ValueError):
        raise InputError(f"{shorten(encoding)} is no encoding. Some are utf-8, cp1252 and cp1251.") from None
    return "utf-8-sig" if name == "utf-8" else name


def _guess(path: Path) -> str:
    if int(chardet.__version__.partition(".")[0]) < 7:
        raise BlmlibError(
            f"blmlib needs chardet 7, and finds {chardet.__version__}, as after installing lm-eval beside it. "
            "Run: pip install --upgrade chardet"
        )
    # chardet weighs only the first 16 kB that it gets, so it gets only the lines that are not plain ASCII.
    with open_bytes(path) as stream:
        lines = iter(lambda: stream.readline(_BLOCK), b"")
        telling = (line for line in lines if not line.isascii() or b"\0" in line or b"\x1b$" in line)
        sample = b"".join(sampled := list(islice(telling, _SAMPLED_LINES)))
    if b"\0" in sample:  # a line of UTF-16 or UTF-32 is cut off inside its last character
        sample += bytes(-len(sample) % 4)
    found = chardet.detect(sample, include_encodings=None if _OTHER_SCRIPT.search(sample) else _UNICODE_AND_LATIN)
    if not (encoding := found["encoding"]):
        raise InputError(f"{path}: this is not a text file. Save it as CSV (UTF-8), .xlsx or Parquet, or gzip it.")
    if encoding.lower().startswith("utf"):
        return encoding
    in_utf8 = sum(not line.isascii() and line.decode(errors="ignore").encode() == line for line in sampled)
    if _UTF8_IN_A_WORD.search(sample) or 2 * in_utf8 > len(sampled):
        raise InputError(f"{path}: the file mixes UTF-8 with another encoding. Save it as UTF-8.")
    words = dict.fromkeys(
        word for word in re.findall(r"[^\s,;]+", sample.decode(encoding, "replace")) if max(word) > "~"
    )
    example = shorten(" ".join(islice(words, 6)))
    warnings.warn(
        f"{path.name} is not UTF-8. Read as {encoding}, it has {example}. Is that wrong? {_REMEDY}", stacklevel=2
    )
    return encoding


def _unpacking(path: Path) -> IO[bytes]:
    with path.open("rb") as stream:
        is_gzipped = stream.read(2) == b"\x1f\x8b"
    return gzip.open(path) if is_gzipped else path.open("rb")  # type: ignore[return-value]


@contextmanager
def _read_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path}: the gzip file is cut short or damaged ({error}).") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror or error}.") from None
