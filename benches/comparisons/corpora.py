"""A Wikipedia dump, beside bzip2 alone and gensim; and events, beside a sort by pandas and plain counting."""

import bz2
from collections import deque

import numpy as np

import alphaembed as ae
from alphaembed.counting.files import read_bytes
from alphaembed.counting.id_corpus import IdCorpus

from ._bench import Bench, best_of, report

DUMP = "mediawiki/enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"
COPIES = 4
EVENTS = 20_000_000
USERS = 200_000
ITEMS = 20_000


def run(bench: Bench) -> None:
    wikipedia(bench)
    events(bench)


def wikipedia(bench: Bench) -> None:
    from gensim.corpora import WikiCorpus

    head, start, rest = bz2.decompress((bench.data / DUMP).read_bytes()).partition(b"<page>")
    pages, end, _ = (start + rest).rpartition(b"</mediawiki>")
    plain, packed = bench.scratch / "dump.xml", bench.scratch / "dump.xml.bz2"
    plain.write_bytes(head + pages * COPIES + end)
    packed.write_bytes(bz2.compress(head) + bz2.compress(pages) * COPIES + bz2.compress(end))
    corpus = WikiCorpus(str(packed), dictionary={}, processes=bench.threads)

    counting, reading, stripping, unpacking = best_of(
        2,
        lambda: ae.count_cooccurrences(packed, threads=bench.threads),
        lambda: deque(ae.read_documents(packed), 0),
        lambda: deque(ae.read_documents(plain), 0),
        lambda: deque(read_bytes(packed, 1 << 21, None), 0),
    )
    (gensim,) = best_of(1, lambda: deque(corpus.get_texts(), 0))
    size = plain.stat().st_size / 1e6
    report(f"{size:.0f} MB dump in bz2 → counts", counting, "gensim, to tokens only", gensim)
    report("the same → counts", counting, "bzip2 alone, one thread", unpacking)
    report("the same → text, by read_documents", reading, "bzip2 alone, one thread", unpacking)
    print(f"not compressed → text: {size / stripping:.0f} MB/s, with one thread stripping")


def events(bench: Bench) -> None:
    import pandas as pd

    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "user": random.integers(10**12, size=USERS)[random.integers(USERS, size=EVENTS)],
            "item": (ITEMS ** random.random(EVENTS)).astype(np.int64),  # Zipf's law
            "time": random.integers(1_600_000_000, 1_700_000_000, EVENTS),
        }
    )
    found = {}

    def ours() -> None:
        corpus = ae.events(table, group="user", item="item", time="time", threads=bench.threads)
        found["ours"] = ae.count_cooccurrences(corpus, threads=bench.threads)

    total, sorting = best_of(1, ours, lambda: found.update(ordered=table.sort_values(["user", "time"])))
    users = found["ordered"]["user"].to_numpy()
    offsets = np.flatnonzero(np.concatenate([[True], users[1:] != users[:-1], [True]]))
    tokens = IdCorpus(found["ordered"]["item"], offsets, range(ITEMS))
    (counting,) = best_of(
        1, lambda: found.update(plain=ae.count_cooccurrences(tokens, threads=bench.threads))
    )
    np.testing.assert_array_equal(found["ours"].indices, found["plain"].indices)
    np.testing.assert_array_equal(found["ours"].data, found["plain"].data)
    note = f"sort {sorting:.2f} s, count {counting:.2f} s; the same cells"
    report(f"{EVENTS:,} events → counts", total, "pandas' sort and counting", sorting + counting, note)
