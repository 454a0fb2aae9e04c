"""Every way into counting, on inputs that it wasn't tuned to, each beside a peer or a limit."""

import bz2
import json
import lzma
import sys
from collections import Counter, deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

import alphaembed as ae
from alphaembed.counting.files import read_bytes

from ._bench import Bench, audit, command, run_program
from ._counting import count_with_stanford

DUMP = "mediawiki/enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"
CYRILLIC = {code: code + 0x3CF for code in chain(range(65, 91), range(97, 123))}
ITEMS = 100_000
Row = tuple[str, Callable[[int], object], str, Callable[[], object]]


def run(bench: Bench) -> None:
    for rows in (text, packed, records, tokens, tables, methods):
        for row in rows(bench):
            audit(bench, *row)


def text(bench: Bench) -> Iterator[Row]:
    posts = _posts(bench)
    news, tiny = _lines(bench, "news.txt", posts), _lines(bench, "tiny.txt", posts[:20])
    russian = _lines(bench, "cyrillic.txt", [post.lower().translate(CYRILLIC) for post in posts])
    line, folder = _lines(bench, "line.txt", [" ".join(posts)]), bench.scratch / "posts"
    folder.mkdir(exist_ok=True)
    files = [_lines(bench, f"posts/{number}.txt", [post]) for number, post in enumerate(posts)]
    plain, saved = ("one plain file", lambda: _count(news)(bench.threads)), bench.scratch / "counts"
    large = tuple(bench.text(part) for part in (2, 3))

    def cli(*corpus: object, stdin: Path | None = None) -> Callable[[int], object]:
        return lambda threads: command(
            bench, "count", *corpus, "-o", saved, "--threads", threads, stdin=stdin
        )

    yield f"20 posts, {_size(tiny)}", _count(tiny), "Stanford", lambda: count_with_stanford(bench, tiny)
    yield f"newsgroups, {_size(news)}", _count(news), "Stanford", lambda: count_with_stanford(bench, news)
    yield f"Wikipedia, {_size(*large)}", _count(large), "wc -w", lambda: _program(bench, "wc", "-w", *large)
    yield "the posts in Cyrillic letters", _count(russian), *plain
    yield "the posts as one line", _count(line), *plain
    yield (
        f"the posts as {len(files):,} files",
        _count(folder),
        "reading them",
        lambda: list(map(Path.read_bytes, files)),
    )
    yield "the posts to text", _read(news), "Python's lines", lambda: deque(news.open(encoding="utf-8"), 0)
    yield "`count`, 20 posts", cli(tiny), "import numpy", lambda: _program(bench, *_python("import numpy"))
    yield "`count -`, the posts, with saving", cli("-", stdin=news), *plain


def packed(bench: Bench) -> Iterator[Row]:
    from gensim.corpora import WikiCorpus

    def unpack(file: Path) -> Callable[[], object]:
        return lambda: deque(read_bytes(file, 1 << 21, None), 0)

    news = _lines(bench, "news.txt", _posts(bench))
    for suffix, program in {"gz": "gzip", "zst": "zstd", "xz": "xz"}.items():
        run_program([program, "-3"], bench.scratch, news, file := bench.scratch / f"news.{suffix}")
        yield f"the posts in .{suffix}", _count(file), "unpacking alone", unpack(file)

    head, start, rest = bz2.decompress((bench.data / DUMP).read_bytes()).partition(b"<page>")
    pages, end, _ = (start + rest).rpartition(b"</mediawiki>")
    dump = _write(bench, "dump.bz2", lambda: bz2.compress(head + pages * 4 + end))
    gensim = WikiCorpus(str(dump), dictionary={}, processes=bench.threads)
    yield "a 24 MB dump in .bz2", _count(dump), "gensim, to tokens", lambda: deque(gensim.get_texts(), 0)
    yield "the same", _count(dump), "unpacking alone", unpack(dump)
    yield "the same to text", _read(dump), "unpacking alone", unpack(dump)


def records(bench: Bench) -> Iterator[Row]:
    import pandas as pd

    sentences = [sentence for post in _posts(bench) for sentence in post.split(". ")] * 3
    frame = pd.DataFrame({"id": range(len(sentences)), "text": sentences, "stars": 4.5})
    table = _write(bench, "a.csv", lambda: frame.to_csv(index=False).encode())
    lines = _write(bench, "a.jsonl", lambda: frame.to_json(orient="records", lines=True).encode())
    size = f"{len(sentences):,} sentences"
    yield f"{size} in CSV", _count(table), "pandas, reading", lambda: pd.read_csv(table)
    yield (
        f"{size} in JSON Lines",
        _count(lines),
        "json.loads",
        lambda: deque(map(json.loads, lines.open()), 0),
    )
    yield f"{size} from a generator", _count(sentences), "Counter", lambda: _tally(map(str.split, sentences))


def tokens(bench: Bench) -> Iterator[Row]:
    from gensim.models import Word2Vec

    def gensim(documents: list[Any]) -> tuple[str, Callable[[], object]]:
        return "gensim's vocabulary", lambda: Word2Vec().scan_vocab(documents)

    words, items = [post.split() for post in _posts(bench)], _zipf(200_000, 20)
    integers, names = items.tolist(), np.char.add("item-", items.astype(str)).tolist()
    yield "the posts as lists of words", _count(words), *gensim(words)
    yield "200,000 × 20 items, lists of int", _count(integers), *gensim(integers)
    yield "the same, lists of str", _count(names), *gensim(names)
    yield "the same, rows of an array", _count(items), *gensim(integers)
    yield "the same, as baskets", _count(integers, window=None), "SciPy's BᵀB", lambda: _gram(items)
    baskets = _lines(bench, "baskets.csv", list(map(",".join, names)))
    yield "the same, from a file", _count(baskets, format="baskets"), "SciPy's BᵀB", lambda: _gram(items)


def tables(bench: Bench) -> Iterator[Row]:
    import pandas as pd

    def events(table: Any, time: str) -> Callable[[int], object]:
        return lambda threads: ae.events(table, group="user", item="item", time=time, threads=threads)

    random, size = np.random.default_rng(0), 10_000_000
    users = random.integers(10**12, size=size // 100)[random.integers(size // 100, size=size)]
    log = pd.DataFrame({"user": users, "item": _zipf(size), "at": random.integers(16e8, 17e8, size)})
    yield "10M events in a frame", events(log, "at"), "pandas' sort", lambda: log.sort_values(["user", "at"])
    part = log[:2_000_000].assign(date=lambda part: pd.to_datetime(part["at"], unit="s"))
    file = _write(bench, "log.csv", lambda: part.to_csv(index=False).encode())
    read = partial(pd.read_csv, file)
    yield (
        "2M events in CSV",
        events(file, "at"),
        "pandas, reading",
        lambda: read(usecols=["user", "item", "at"]),
    )
    yield (
        "the same, with dates",
        events(file, "date"),
        "pandas, reading and sorting",
        lambda: read(usecols=["user", "item", "date"], parse_dates=["date"]).sort_values(["user", "date"]),
    )


def methods(bench: Bench) -> Iterator[Row]:
    from scipy import sparse

    old, new = (ae.count_cooccurrences(_posts(bench)[half::2]) for half in (0, 1))
    x, words, saved = old.to_scipy(), old.vocabulary.words, bench.scratch / "counts"
    y, cells = sparse.csr_array(x[::-1]), f"{old.nnz / 1e6:.0f}M cells"
    yield f"old + new, {cells} each", lambda _: old + new, "SciPy, on one vocabulary", lambda: x + y
    yield "marginals", lambda _: old.marginals(), "SciPy's sums", lambda: x.sum(0, float) + x.sum(1, float)
    yield "to_scipy", lambda _: old.to_scipy(), "a copy", x.copy
    yield "from_scipy", lambda _: ae.Cooccurrences.from_scipy(x, words), "a copy", x.copy
    yield "save", lambda _: old.save(saved), "SciPy", lambda: sparse.save_npz(saved, x, compressed=False)
    many = [f"word{number}" for number in range(1_000_000)]
    yield (
        "Vocabulary of 1M words, one query",
        lambda _: ae.Vocabulary(many).index("word7"),
        "a set",
        lambda: set(many),
    )


def _count(corpus: Any, **settings: Any) -> Callable[[int], object]:
    """A list comes through a generator."""
    fresh = (lambda: (entry for entry in corpus)) if isinstance(corpus, list) else lambda: corpus
    return lambda threads: ae.count_cooccurrences(fresh(), threads=threads, **settings)


def _read(file: Path) -> Callable[[int], object]:
    return lambda threads: deque(ae.read_documents(file, threads=threads), 0)


def _posts(bench: Bench) -> list[str]:
    files = sorted((bench.data / "documents").glob("20news-*.tsv.xz"))
    lines = _write(bench, "news.tsv", lambda: b"".join(lzma.decompress(f.read_bytes()) for f in files))
    return [line.partition("\t")[2] for line in lines.read_text("utf-8").splitlines()]


def _zipf(*shape: int) -> Any:
    return (ITEMS ** np.random.default_rng(0).random(shape)).astype(np.int64)


def _gram(items: Any) -> Any:
    from scipy.sparse import csr_array

    starts = np.arange(0, items.size + 1, items.shape[1])
    baskets = csr_array((np.ones(items.size, np.float32), items.ravel(), starts))
    return baskets.T @ baskets


def _tally(documents: Iterator[list[str]]) -> Counter[str]:
    return Counter(chain.from_iterable(documents))


def _write(bench: Bench, name: str, content: Callable[[], bytes]) -> Path:
    if not (bench.scratch / name).exists():
        (bench.scratch / name).write_bytes(content())
    return bench.scratch / name


def _lines(bench: Bench, name: str, lines: list[str]) -> Path:
    return _write(bench, name, lambda: "".join(f"{line}\n" for line in lines).encode())


def _size(*files: Path) -> str:
    return f"{sum(file.stat().st_size for file in files) / 1e6:.3g} MB"


def _program(bench: Bench, *words: object) -> object:
    return run_program(list(words), bench.scratch)


def _python(code: str) -> list[str]:
    return [sys.executable, "-c", code]
