"""JSON Lines, CSV, baskets and events, each beside the same corpus as plain lists."""

import csv
import gzip
import io
import json
from collections import defaultdict
from datetime import timedelta
from itertools import pairwise
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import alphaembed as ae
from alphaembed.counting.records import csv_texts, json_texts
from alphaembed.counting.rows import Lines

TEXTS = ['"Tea", she said', "two\nlines; a\ttab", "", 'café | 5" nail']
BASKETS = [["Green Tea", "milk, whole", "bread"], ["bread"], ["milk, whole", "Green Tea"]]
LOG = [("ann", "b", 60), ("bob", "a", 0), ("ann", "A a", 0), ("ann", "c", 1861), ("bob", "c", 1800)]
COLUMNS = {"group": "user", "item": "item", "time": "at"}
VISITS = [["A a", "b"], ["c"], ["a", "c"]]


@pytest.fixture
def write(tmp_path):
    def make(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return make


def as_csv(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def as_saved(rows):
    """The table as various programs would save it."""
    for separator in ",;\t|":
        yield as_csv(rows, delimiter=separator)
    yield as_csv(rows, quoting=csv.QUOTE_ALL, lineterminator="\n").rstrip("\n")
    yield as_csv(rows).encode("utf-8-sig")
    yield as_csv(rows, delimiter="\t").encode("utf-16")
    yield gzip.compress(as_csv(rows).encode())
    yield "sep=;\r\n" + as_csv([*([*row, "", ""] for row in rows), [""] * 5, []], delimiter=";")
    yield "# Exported today\n" + as_csv(rows)


def assert_same(counts, expected):
    assert counts.vocabulary.words == expected.vocabulary.words
    assert (counts.to_scipy() != expected.to_scipy()).nnz == 0
    assert counts.settings["count"]["window"] == expected.settings["count"]["window"]


def frame(log=LOG):
    return pd.DataFrame(log, columns=list(COLUMNS.values()))


def test_json_lines(write):
    lines = [json.dumps({"id": 1, "Text": text or None, "by": {"name": "x"}}) for text in TEXTS]
    for name in ("a.jsonl", "no-suffix"):
        file = write(name, "\r\n\n".join(lines))
        assert list(ae.read_documents(file)) == TEXTS
    assert list(ae.read_documents(file, field="by.name")) == ["x"] * 4
    assert next(ae.read_documents(file, format="text")) == lines[0]
    assert_same(ae.count_cooccurrences(file, min_count=1), ae.count_cooccurrences(TEXTS, min_count=1))
    assert list(ae.read_documents(write("b", '{"text": "half \\ud83d"}'))) == ["half ?"]
    assert list(ae.read_documents(write("long", json.dumps({"text": "a" * 99_999})))) == ["a" * 99_999]
    assert list(ae.read_documents(write("c.txt", '{"a": is prose\n'))) == ['{"a": is prose']


def test_a_column_of_text(write):
    rows = [["id", " TEXT", "stars"], *([n, text, 1.5] for n, text in enumerate(TEXTS))]
    for content in [*as_saved(rows), "Our reviews, 2024\n\n" + as_csv([*rows, rows[0]])]:
        assert list(ae.read_documents(write("a.CSV.gz", content))) == TEXTS
    assert list(ae.read_documents(write("a", as_csv(rows)), field="Stars")) == ["1.5"] * 4
    assert list(ae.read_documents(write("a", as_csv(rows[1:])), field="#2")) == TEXTS
    assert list(ae.read_documents(write("a.csv", 'text\na, b\n"c, d"\n'))) == ["a, b", "c, d"]
    assert list(ae.read_documents(write("a.csv", f"id,text\n1,{'a' * 200_000}"))) == ["a" * 200_000]


@given(
    st.lists(st.tuples(*[st.text('a é,;\t"\n\\', max_size=6)] * 2), min_size=1, max_size=8),
    st.sampled_from(",;"),
    st.integers(1, 3),
)
def test_records_are_what_python_wrote_wherever_the_runs_are_cut(rows, separator, threads):
    def texts(read, content):
        parts = [line.encode() for line in content.splitlines(keepends=True)]
        with patch("alphaembed.counting.rows._SAMPLE_LINES", 1):
            return b"".join(read(Lines(parts, "a", 0, threads), "text")).split(b"\xff")[:-1]

    rows = [(f"x{first}", f"y{text}") for first, text in rows]
    expected = [text.encode() for _, text in rows]
    assert texts(csv_texts, as_csv([("id", "text"), *rows], delimiter=separator)) == expected
    assert texts(json_texts, "\n".join(json.dumps({"id": a, "text": b}) for a, b in rows)) == expected


@pytest.mark.parametrize(
    ("name", "head", "row", "wrong"),
    [
        ("a.csv", "id,text\n", '1,"a\nb"\n', "1,a,b"),
        ("a.csv", "id,text\n", '1,"a\nb"\n', '1,"a\n' + "b\n" * 9000),
        ("a.jsonl", "\n", '{"text": "a", "n": 1}\n{"text": "b", "n": NaN}\n', "{"),
    ],
    ids=["cells", "quote", "json"],
)
def test_a_fault_far_down_has_its_line(write, name, head, row, wrong):
    with pytest.raises(ValueError, match="line 20002:"):
        ae.count_cooccurrences(write(name, head + row * 10_000 + wrong), memory="1MB", threads=3)


def test_a_row_of_data_never_passes_for_the_header(write):
    assert list(ae.read_documents(write("a.csv", "kind,text\nnote,a\nreview,message"))) == ["a", "message"]
    for title in ("Tea, 2024\n\n", "# Tea, 2024\n", "Text\n", "Text,\n,\n"):
        assert list(ae.read_documents(write("a.csv", f"{title}id,text\n1,a"))) == ["a"]
    assert list(ae.events(write("a.csv", "Tea, 2024\nu,i\n1,a"), group="u", item="i")) == [["a"]]


def test_line_breaks_in_the_first_rows(write):
    for separator in ",\t":
        rows = [["id", "stars\nof five", "text"], [1, 5, "a\nb, c, d, e"], [2, 4, "f:\ng\n\t\th"]]
        texts = [row[2] for row in rows[1:]]
        assert list(ae.read_documents(write("a.csv", as_csv(rows, delimiter=separator)))) == texts
    assert list(ae.read_documents(write("a.csv", as_csv(rows[1:2] * 2)), field="#3")) == texts[:1] * 2


def test_files_that_were_joined_end_to_end(write):
    file = write("a", as_csv([["u", "i"], [1, 2]], quoting=csv.QUOTE_ALL).encode("utf-8-sig") * 2)
    assert list(ae.events(file, group="u", item="i")) == [[2, 2]]


def test_quotation_marks_between_tabs_can_be_text(write):
    texts = ['"Hello" he said', '"never closed', "plain", 'a 5"', '"last']
    file = write("a.tsv", "id\ttext\n" + "".join(f"1\t{text}\n" for text in texts))
    assert list(ae.read_documents(file)) == texts


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.jsonl", '{"q": "a", "r": "b"}', {}, "fields 'q', 'r'.*field="),
        ("a.jsonl", '{"text": "a"}\n{"id": 1}', {}, "line 2: there is no field 'text'"),
        ("a.jsonl", '{"text": "a"}\n{"text": "b', {}, "line 2: this isn't one whole JSON"),
        ("a.jsonl", '{"text": ["a"]}', {}, "must be text"),
        ("a.json", '[{"text": "a"}]', {}, "one JSON object"),
        ("a.json", "[" * 100_000, {}, "not in one array"),
        ("a.csv", "id,text\n1,a\n2,text,c", {}, "line 3: this row has 3 cells"),
        ("a.csv", "q,r\na,b,c", {}, "'q', 'r'.*field=.*baskets.*group="),
        ("a.csv", "kind,remark\nreview,a\ntweet,b", {}, "starts with 'kind', 'remark'"),
        ("a.csv", "kind,remark\n\nreview,a\n\ntweet,b", {}, "starts with 'kind', 'remark'"),
        ("a.csv", "kind,remark\ntext,a\nimage,b", {"field": "text"}, "no column 'text'"),
        ("a", "u,i\n1,2\nNA,3\n1,4", {"group": "u", "item": "i"}, "'NA'.*missing value"),
        ("a", "u,i\nann,2\n\\N,3\n\\N,4", {"group": "u", "item": "i"}, "missing value"),
        ("a", "a,b,NA\nc,NA,NA", {"format": "baskets"}, "'NA'.*missing value"),
        ("a.csv", "body,review\na,b", {}, "'body', 'review'"),
        ("a.csv", "q,r\na,b", {"field": "s"}, "no column 's' for field; it has 'q', 'r'"),
        ("a.csv", "q,q\na,b", {"field": "q"}, "more than one column"),
        ("a.csv", "id,text\n1,a\n2,b, c", {}, "line 3: this row has 3 cells"),
        ("a.csv", 'id,text\n1,a\n2,"b\n3,c', {}, "line 3: a quotation mark"),
        ("a", "a b\nc d", {"format": "baskets"}, "If spaces part them"),
        ("a", "a;milk 1,5%\nb;c", {"format": "baskets"}, "isn't clear"),
        ("a", "a,b", {"format": "baskets", "window": 5}, "no order"),
        ("a", "a,b", {"format": "baskets", "symmetric": False}, "no order"),
        ("a", "a,b", {"format": "baskets", "field": "a"}, "field is for"),
        ("a", "u,i\n1,2", {"group": "u"}, "both group and item"),
        ("a", "u,i\n1,2", {"group": "u", "item": "i", "gap": 5}, "gap needs time"),
        ("a", "u,i\n1,2\n,3", {"group": "u", "item": "i"}, "line 3: 'u' is empty"),
        ("a", "u,i\n1,9.78E+12", {"group": "u", "item": "i"}, "a spreadsheet has rounded"),
        ("a", "u,stars,i,at\n1,5,7,9\n1,8,9", {"group": "u", "item": "i"}, "line 3: this row has 3 cells"),
        ("a", "u,stars,i,at,\n1,5,7,9,\n1,8,9,", {"group": "u", "item": "i"}, "line 3: this row has 3"),
        ("a.csv", "id,text,by\n1,a,\nb,ann", {}, "line 3: this row has 2 cells"),
        ("a", "user,item,at\n1,2,2024-01-01\n1,2,2024-02-30", COLUMNS, "line 3: .*'2024-02-30'"),
        ("a", "user,item,at\n", COLUMNS, "no events"),
        ("a", "user,item,at\n1,2,01/02/2024", COLUMNS, "line 2: .*'01/02/2024'.*year first"),
        ("a", "user,item,at\n1,2,5\n1,2,9.65E+08", COLUMNS, "line 3: .*rounded"),
        ("a", "user,item,at\n1,2,5\n1,2,nan", COLUMNS, "line 3"),
        ("a", "user,item,at\n1,2,2024-01-01T00:00Z\n1,2,2024-01-02", COLUMNS, "time zone"),
        ("a", "user,item,at\n1,2,2024-01-01", COLUMNS | {"gap": 30}, "needs a unit"),
        ("a", "user,item,at\n1,2,7", COLUMNS | {"gap": "1h"}, "plain number"),
        ("a", "", COLUMNS | {"gap": "1m"}, "gap must be"),
        ("a", "", COLUMNS | {"gap": -1}, "gap must be"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_unclear_is_refused(write, name, content, options, message):
    with pytest.raises(ValueError, match=message):
        ae.count_cooccurrences(write(name, content), **options)


def test_basket_files(write):
    expected = ae.count_cooccurrences(BASKETS, window=None, min_count=1)
    numbered = [["Order", "Item 1", "Item 2", "Item 3"], *([n, *row] for n, row in enumerate(BASKETS))]
    for content in [*as_saved(BASKETS), *as_saved(numbered), pd.DataFrame(map(pd.Series, BASKETS)).to_csv()]:
        assert_same(ae.count_cooccurrences(write("a", content), format="baskets", min_count=1), expected)
    ordered = ae.count_cooccurrences(write("a", as_csv(BASKETS)), format="sequences", min_count=1)
    assert_same(ordered, ae.count_cooccurrences(BASKETS, min_count=1))


@pytest.mark.parametrize(
    ("title", "baskets"),
    [
        ("Orders, March 2024\n\n", BASKETS),
        ("Orders,,\nof March,,\n,,\n", BASKETS),
        ("Orders, 2024\n", [[1, 2], [3]]),
        ("Orders of March, 2024\nfirst,second\n", [[1, 2], [3]]),
    ],
)
def test_a_title_above_baskets_is_skipped(write, title, baskets):
    files = [write(name, title + as_csv(baskets)) for name in "ab"]
    with pytest.warns(UserWarning, match="looks like a title"):
        counts = ae.count_cooccurrences(files, format="baskets", min_count=1)
    assert_same(counts, ae.count_cooccurrences(baskets * 2, window=None, min_count=1))


@pytest.mark.parametrize(
    "baskets",
    [
        [["a", "b"], *BASKETS],
        [["a", "bread"], [], *BASKETS * 20],
        [["a", "b"], [], *BASKETS * 5000, ["a", "c"]],
        [["a", "b"], *BASKETS * 20],
        [*[["a", "b"]] * 5, *BASKETS * 20],
        [["a", "b"], ["a", "c"], [], *BASKETS],
        [["a", "b"], [], ["c", "d"], [], ["e", "c"]],
    ],
)
def test_a_first_basket_is_no_title(write, baskets):
    counts = ae.count_cooccurrences(write("a", as_csv(baskets)), format="baskets", min_count=1)
    assert_same(counts, ae.count_cooccurrences(baskets, window=None, min_count=1))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("7,8\n7.0", [7, 8]),
        ("7,8\n\ufeff7\n\x1a", [7, 8]),
        ("007,7,7", ["7", "007"]),
        ("item1,item2\nitem2", ["item2", "item1"]),
        ("ZA,NA\nZA", ["ZA", "NA"]),
    ],
)
def test_names_in_files(write, content, words):
    assert (
        ae.count_cooccurrences(write("a", content), format="baskets", min_count=1).vocabulary.words == words
    )


@given(
    st.lists(st.tuples(st.integers(0, 5), st.integers(0, 9), st.integers(-9, 9)), min_size=1, max_size=80),
    st.sampled_from([1, 0.25, 10**18]),
    st.none() | st.integers(0, 12),
    st.integers(1, 4),
)
def test_events_are_their_definition(log, scale, gap, threads):
    groups, expected = defaultdict(list), []
    for group, item, time in sorted(log, key=lambda event: event[2]):
        groups[group].append((time, item))
    for own in groups.values():
        expected.append([own[0][1]])
        for (before, _), (time, item) in pairwise(own):
            if gap is not None and time - before > gap:
                expected.append([])
            expected[-1].append(item)
    table = frame([(group, item, time * scale) for group, item, time in log])
    assert sorted(ae.events(table, **COLUMNS, gap=gap and gap * scale, threads=threads)) == sorted(expected)


def test_events_from_any_table(write):
    table = frame()
    tables = [table, table.astype({"user": "category", "item": "category", "at": "Int32"}), table[::-1]]
    tables += [table.to_dict("list"), {name: np.array(list(table[name])) for name in table}]
    for source in tables:
        assert sorted(ae.events(source, **COLUMNS, gap=1800)) == sorted(VISITS)
    for content in as_saved([["User", "Item", "At"], *LOG]):
        assert list(ae.events(write("a", content), **COLUMNS, gap=1800)) == VISITS
    assert list(ae.events(write("a", as_csv(LOG)), group="#1", item="#2", time="#3", gap=1800)) == VISITS
    assert list(ae.events(pd.DataFrame([(1, 2.0), (1, 3.0)]), group=0, item=1)) == [[2, 3]]


def test_times_of_any_kind(write):
    seconds = frame()["at"] + 1_700_000_000
    dates = pd.to_datetime(seconds, unit="s")
    kinds = [seconds, seconds * 1000, seconds + 0.5, dates, dates.astype("M8[ns]"), dates.astype(str)]
    for times in [*kinds, dates.dt.tz_localize("+02:00"), dates.dt.strftime("%Y/%m/%d %H:%M:%S UTC")]:
        table = frame().assign(at=times)
        for gap in ("30min", "0.5 hours", timedelta(minutes=30), np.timedelta64(30, "m")):
            assert list(ae.events(table, **COLUMNS, gap=gap)) == VISITS
        assert list(ae.events(write("a", table.to_csv()), **COLUMNS, gap="1800s")) == VISITS
    file = write("a", "user,item,at\n1,b,2024/1/5 10:00\n1,a,2024/1/5 9:30")
    assert list(ae.events(file, **COLUMNS)) == [["a", "b"]]


@pytest.mark.parametrize(
    "wrong",
    ["00-01", "13-01", "01-00", "02-29", "04-31", "01-01 25:00", "01-01 00:60", "01-01 00:00:60.5"],
)
def test_a_date_that_does_not_exist_among_many(write, wrong):
    right = "2023-01-31 23:59:59.9"[: 5 + len(wrong)]
    file = write("a", "user,item,at\n" + f"1,2,{right}\n" * 1000 + f"1,2,2023-{wrong}\n")
    with pytest.raises(ValueError, match=f"line 1002: .*'2023-{wrong}'"):
        ae.events(file, **COLUMNS)


@pytest.mark.parametrize("column", COLUMNS.values())
def test_a_missing_value_is_refused(column):
    table = frame()
    table[column] = table[column].where(table.index != 3)
    for source in (table, table.to_dict("list")):
        with pytest.raises(ValueError, match=f"'{column}' lacks 1 of its values, first in row 3"):
            ae.events(source, **COLUMNS)


def test_baskets_need_no_window_anywhere(write, cli, tmp_path):
    random = np.random.default_rng(0)
    baskets = [[f"Item-{n}x" for n in random.choice(40, 14, replace=False)] for _ in range(100)]
    table = pd.DataFrame([(n, item) for n, row in enumerate(baskets) for item in row], columns=["o", "i"])
    expected = ae.count_cooccurrences(baskets, window=None)
    assert_same(ae.count_cooccurrences(ae.events(table, group="o", item="i")), expected)
    assert_same(ae.count_cooccurrences(table, group="o", item="i"), expected)
    log, rows, saved = write("log.csv", table.to_csv()), write("rows.csv", as_csv(baskets)), tmp_path / "out"
    for corpus in ([log, "--group", "o", "--item", "i"], [rows, "--format", "baskets"]):
        assert cli("count", *corpus, "-o", saved)[0] == 0
        assert_same(ae.load(saved), expected)
        assert cli("fit", *corpus, "--dim", 4, "--epochs", 2, "-o", saved)[0] == 0
        vectors = ae.load(saved)
        assert vectors.settings["count"]["window"] is None
        from_lists = vectors.embed_documents(baskets)
        np.testing.assert_array_equal(vectors.embed_documents(rows, format="baskets"), from_lists)
        np.testing.assert_array_equal(vectors.embed_documents(log, group="o", item="i"), from_lists)


def test_real_tables(shared_data):
    file = shared_data / "items/groceries.csv"
    counts = ae.count_cooccurrences(file, format="baskets", min_count=1)
    baskets = [[item.strip() for item in line.split(",")] for line in file.read_text().splitlines()]
    assert_same(counts, ae.count_cooccurrences(baskets, window=None, min_count=1))
    assert len(counts.vocabulary) == 169

    file = shared_data / "items/ml-latest-small/ratings.csv"
    table = pd.read_csv(file)
    users = table.sort_values("timestamp", kind="stable").groupby("userId")["movieId"].agg(list).tolist()
    for source in (file, table):
        assert list(ae.events(source, group="userId", item="movieId", time="timestamp")) == users
