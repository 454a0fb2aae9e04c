"""Files of words and their vectors: telling the format, and driving the parsers."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

from .._arrays import MAX_DIM, Float32
from .._container import starts_as_ours
from .._core import formats
from .._running import Run
from ._input import CONTROL, decode_words, plain_text, whole_lines

_SAMPLE_LINES = 25
_HEADER = re.compile(rb"\s*(\d{1,30})[ \t]+(\d{1,30})[ \t\r]*(?:\n|\Z)")
_REFUSED = {
    rb"\xba\x16\x4f\x2f": "a fastText .bin model, not word2vec's binary format. Read its .vec file, or pass "
    "gensim.models.fasttext.load_facebook_model(path) to from_gensim",
    rb"\x80[\x02-\x05]": "a pickle, such as gensim's own format. Load it with gensim, and call from_gensim",
    rb"PK\x03\x04": "a zip archive. Unpack it first",
    rb"\x93NUMPY": 'a NumPy array. Unpack it if it is compressed, and pass format="npy"',
}


@dataclass(frozen=True)
class Rows:
    words: list[str]
    vectors: Float32
    header_dim: int | None
    """The dimension in the header. Stanford GloVe writes d there, also before rows that hold U and V."""


def read_rows(
    blocks: Iterator[bytes], format: str | None, limit: int | None, encoding: str | None, run: Run
) -> Rows:
    first = next(blocks)
    if starts_as_ours(first):
        raise ValueError("this is an alphaembed file. Open it with alphaembed.load")
    for start, what in _REFUSED.items():
        if re.match(start, first):
            raise ValueError(f"this is {what}")
    first, blocks, encoding = plain_text(first, blocks, encoding)

    promised, dim, body = _split_header(first, format)
    wanted = min(limit or sys.maxsize, sys.maxsize)
    with run.bar("reading", promised and min(promised, wanted), " words") as advance:
        if dim is not None and (format == "word2vec-binary" or (format is None and _is_binary(body))):
            columns = dim
            table = formats.Table(dim, min(wanted, promised or 0))
            steps = _feed_binary(table, chain([body], blocks), wanted, promised or 0, run)
        else:
            line = 1 + first.count(b"\n", 0, len(first) - len(body))
            columns = _columns(body, dim, line)
            table = formats.Table(columns, wanted)
            steps = _feed_text(table, chain([body], blocks), line, wanted, run)
        done = 0
        for _ in steps:
            advance(len(table) - done)
            done = len(table)

    data, values = table.take()
    words = decode_words(data, encoding)
    # Stanford GloVe's header doesn't count its last row.
    found = len(words) - (promised == len(words) - 1 and words[-1] == "<unk>")
    if promised is not None and found != min(promised, wanted):
        fault = "it is cut short" if found < promised else "it goes on"
        raise ValueError(f"line 1 promises {promised:,} rows, but {fault}: it has {found:,}")
    if not words:
        raise ValueError("there are no vectors in it")
    return Rows(words, values.reshape(-1, columns), dim)


def _split_header(first: bytes, format: str | None) -> tuple[int | None, int | None, bytes]:
    """The rows and the dimension that an `n d` line gives, and what follows it."""
    header = _HEADER.match(first)
    if header is None and format == "word2vec-binary":
        raise ValueError("line 1: word2vec's binary format starts with the rows and the dimension")
    if header is None:
        return None, None, first
    body = first[header.end() :]
    if format == "glove" and all(formats.fits(line, 1) for line in _sample(body)):
        return None, None, first
    if not 1 <= int(header[2]) <= MAX_DIM:
        raise ValueError(f"line 1: the dimension must be 1 to {MAX_DIM:,}, not {int(header[2]):,}")
    return int(header[1]), int(header[2]), body


def _sample(body: bytes) -> list[bytes]:
    lines = (match[0] for match in re.finditer(rb"[^\n]+", body))
    return list(islice(filter(bytes.strip, lines), _SAMPLE_LINES))


def _is_binary(body: bytes) -> bool:
    """Text is known by lines that end in numbers or, where they are faulty, by being clean UTF-8."""
    lines = _sample(body)
    if 2 * sum(formats.trailing_numbers(line) > 0 for line in lines) > len(lines):
        return False
    start = body[:4096]
    return bool(CONTROL.search(start)) or "\ufffd" in start.decode(errors="replace")[:-1]


def _columns(body: bytes, dim: int | None, line: int) -> int:
    """How many numbers a row has. One line can't tell, since its word may end in a number."""
    lines = _sample(body)
    seen = Counter(map(formats.trailing_numbers, lines))
    if dim is not None:
        return 2 * dim + 2 if lines[1:] and set(seen) == {2 * dim + 2} else dim  # Stanford GloVe's -model 0
    if not lines:
        return 1
    del seen[0]
    if CONTROL.search(lines[0]) and _is_binary(body):
        raise ValueError(
            "this is neither text nor word2vec's binary format. Open Stanford GloVe's vectors.bin with "
            "read_glove_model, and a fastText .bin model with gensim"
        )
    if not seen:
        raise ValueError(
            f"line {line}: expected a word and its numbers, with spaces or tabs between them and decimal "
            f"points in them, not {lines[0][:60].decode(errors='replace')!r}"
        )
    columns = max(seen, key=lambda count: (seen[count], all(formats.fits(text, count) for text in lines)))
    if columns > MAX_DIM:
        raise ValueError(f"line {line}: the dimension must be at most {MAX_DIM:,}, not {columns:,}")
    return columns


def _feed_text(
    table: formats.Table, blocks: Iterator[bytes], line: int, limit: int, run: Run
) -> Iterator[None]:
    for block in whole_lines(blocks):
        line = table.read_text(run.runner, block, line)
        yield
        if len(table) == limit:
            return


def _feed_binary(
    table: formats.Table, blocks: Iterator[bytes], limit: int, promised: int, run: Run
) -> Iterator[None]:
    tail = b""
    for block in blocks:
        block = tail + block
        tail = block[table.read_binary(run.runner, block) :]
        yield
        if len(table) == limit:
            return
        if len(table) == promised and tail.strip():
            raise ValueError(
                f"line 1 promises {promised:,} rows, but more bytes follow them. The header is wrong, "
                "a word holds a space, or the values aren't float32"
            )
        if len(tail) > formats.MAX_LINE_BYTES:
            raise ValueError(f"row {len(table) + 1}: it is over the limit of {formats.MAX_LINE_BYTES} bytes")
