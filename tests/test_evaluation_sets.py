import gzip
import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

import alphaembed as ae
from alphaembed.evaluation import named

read = ae.read_evaluation_set
PAIRS = [("sun", "moon", 7.5), ("café", "tea", 6.0), ("null", "1984", 0.25), ("cat", "dog", 8.0)]


def lines(layout, comma=False):
    scores = [str(score).replace(".", "," if comma else ".") for _, _, score in PAIRS]
    return "".join(layout.format(a=a, b=b, s=scores[i], i=i) + "\n" for i, (a, b, _) in enumerate(PAIRS))


@pytest.fixture
def file(tmp_path):
    def write(text, name="set.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "text",
    [
        lines("{a}\t{b}\t{s}"),
        lines("{a}\t\t{b}\t{s}"),
        lines("{a} {b}\t{s}"),
        lines("  {a}   {b} {s} "),
        lines("{a} {b} {s}", comma=True),
        lines("{a};{b};{s};;", comma=True) + ";;;\n",
        lines('"{a}","{b}","{s}"', comma=True),
        lines("{a}, {b}, {s}\r").rstrip(),
        lines("{s}|{a}|{b}\n"),
        lines("{i},{a},{b},{s}"),
        lines("{a}\t{b}\tN\t{s}\tNONE"),
        "\ufeffWord 1,Word 2,Human (mean),1,2\n" + lines("{a},{b},{s},3,4"),
        "# by me, 2020\n# a\tb\tc\n" + lines("{a}\t{b}\t{s}"),
        "My ratings,,\nCollected in May, 2020\n\nWord A,Word B,Rating\n" + lines("{a},{b},{s}"),
        "Word similarity ratings\nword1 word2 score\n" + lines("{a} {b} {s}"),
        "sep=;\n;kind;word1;word2;sd;similarity\n" + lines("{i};k{i};{a};{b};1;{s}"),
        '"word1" "word2" "score"\n' + lines('"{i}" "{a}" "{b}" {s}'),
        "word1,word2,score,\n" + lines("{a},{b},{s},{i}"),
        lines("{a}\xa0{b} {s}"),
        lines("{a}\t{b}\t{s}").encode("utf-16"),
        gzip.compress(lines("{a},{b},{s}").encode()),
    ],
)
def test_pairs_as_people_save_them(file, text):
    name = "set.csv.gz" if text[:2] == b"\x1f\x8b" else "set.txt"
    assert read(file(text, name)).pairs == read(file(text, name), "similarity").pairs == PAIRS


def test_a_first_line_that_could_be_damaged_data_is_never_dropped_in_silence(file):
    for text in ("Wort,Anderes Wort,Wert\n" + lines("{a},{b},{s}"), "gem jewel\n" + lines("{a} {b} {s}")):
        with pytest.warns(UserWarning, match="line 1.*taken as a header"):
            assert read(file(text)).pairs == PAIRS
    members = file("Wort,Klasse\noak,tree\nelm,tree\nowl,bird\nhen,bird\n")
    with pytest.warns(UserWarning, match="line 1.*taken as a header"):
        assert (
            read(members, "categories").members
            == read(members, "categories", columns=["wort", "klasse"]).members
        )
    with pytest.raises(ValueError, match="line 2: there are 5 columns"):
        read(file(": one\nNew York x y z\nw x y z\nw x y z\n"))


@pytest.mark.filterwarnings("ignore:.*taken as a header")
def test_an_ambiguous_score_lists_the_columns(file):
    path = file("x,y,Anna,Ben\n" + lines("{a},{b},1,{s}"))
    with pytest.raises(ValueError, match=r"which column holds the score.*3 'Anna', 4 'Ben'.*columns="):
        read(path)
    assert read(path, columns=("x", "y", "ben")).pairs == read(path, columns=(1, 2, 4)).pairs == PAIRS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no rows"),
        (lines("{a},{b},{s}") + "a,b,high\n", "line 5: the score 'high' is not a number"),
        ("a,b,NaN\n" + lines("{a},{b},{s}"), "line 1: the score 'NaN'"),
        ("x,y,about 3.5\n" + lines("{a},{b},{s}"), "line 1: the score 'about 3.5'"),
        ("x,y,#DIV/0!\n" + lines("{a},{b},{s}"), "line 1: the score '#DIV/0!'"),
        ("x,y,\n" + lines("{a},{b},{s}"), "line 1: column 3 is empty"),
        (lines("{a},{b},{s}") + "a,,1\n", "line 5: column 2 is empty"),
        (lines("{a}\t{b}\t{s}") + "a\t\t1\n", "line 5: column . is empty"),
        ("word1,word2,score\n" + lines("{a},{b},{s}", comma=True), "line 2: there are 4 columns"),
        (lines("{a},{b},{s}", comma=True), "which column holds the score"),
        (lines("N,{a},{b},{s}"), "which two columns hold the words"),
        (lines("{a},{b},{s}").encode("latin-1"), "line 2.*encoding"),
    ],
)
def test_what_would_be_misread_is_refused(file, text, message):
    with pytest.raises(ValueError, match=message):
        read(file(text), "similarity")


def test_rows_in_memory():
    frame = pytest.importorskip("pandas").DataFrame(PAIRS, columns=["word1", "word2", "score"])
    assert read(iter(PAIRS)).pairs == read(frame[["score", "word1", "word2"]]).pairs == PAIRS


@pytest.mark.parametrize(
    "text",
    [
        ": one\nman king woman queen\n\n: two\nbig bigger old older\n",
        "Our questions\r\n: one,,,\r\nman,king,woman,queen\r\n: two,,,\r\nbig,bigger,old,older",
        ",type,word1,word2,word3,target\n0,one,man,king,woman,queen\n1,two,big,bigger,old,older\n",
        "answer;A;B;C;section\nqueen;man;king;woman;one\nolder;big;bigger;old;two\n",
    ],
)
def test_questions_as_people_save_them(file, text):
    expected = [("man", "king", "woman", ("queen",), "one"), ("big", "bigger", "old", ("older",), "two")]
    assert read(file(text)).questions == expected


def test_too_many_analogy_pairs_are_refused(file):
    with pytest.raises(ValueError, match="limit is 1,000"):
        read(file("".join(f"a{n} b{n}\n" for n in range(1001))), "analogies")


@pytest.mark.parametrize(
    "text",
    [
        ",category,word\n0,big cat,lion\n1,big cat,\n2,big cat,tiger\n3,tree,oak\n",
        "lion\tbig cat\ntiger\tbig cat\noak\ttree\n",
        "big cat;lion\nbig cat;tiger\ntree;oak\n",
    ],
)
def test_categories_as_people_save_them(file, text):
    assert read(file(text), "categories").members == [
        ("lion", "big cat"),
        ("tiger", "big cat"),
        ("oak", "tree"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "good a fine, fine film\nbad dull\n",
        "good\ta fine, fine film\r\n\r\nbad\tdull",
        "good,a fine, fine film\nbad,dull\n",
        "sentence\tlabel\na fine, fine film\tgood\ndull\tbad\n",
        'Reviews\nid,text,label\n1,"a fine,\nfine film",good\n2,dull,bad\n',
    ],
)
def test_documents_as_people_save_them(file, text):
    found = [(label, text.split()) for label, text in read(file(text), "documents").documents]
    assert found == [("good", ["a", "fine,", "fine", "film"]), ("bad", ["dull"])]


REVIEWS = [(["very good", "very bad"][i % 2], f"{['the', 'a', 'one'][i % 3]} film {i}") for i in range(12)]


def reviews(layout):
    return "".join(layout.format(*review) + "\n" for review in REVIEWS)


@pytest.mark.parametrize("top", ["", "label,message\n", "sep=,\n"])
def test_a_label_may_hold_a_space(file, top):
    assert read(file(top + reviews("{},{}")), "documents").documents == REVIEWS


@pytest.mark.parametrize("top", ["v1,v2\n", "My reviews\n\n"])
def test_a_title_or_an_unknown_header_is_no_document(file, top):
    with pytest.warns(UserWarning, match="line 1"):
        assert read(file(top + reviews("{},{}")), "documents").documents == REVIEWS


def test_a_quoted_document_may_span_lines_without_a_header(file):
    found = read(file(reviews('{},"{}\nwell, yes"')), "documents").documents
    assert found == [(label, text + "\nwell, yes") for label, text in REVIEWS]


@pytest.mark.parametrize("top", ["", "tweet,label\n"])
def test_the_first_word_of_a_text_is_not_its_label(file, top):
    path = file(top + reviews("{1},{0}"))
    with pytest.raises(ValueError, match="which columns hold the label"):
        read(path, "documents")
    assert read(path, "documents", columns=(2, 1)).documents == REVIEWS


def test_commas_in_repeated_texts_end_no_label(file):
    found = read(file("1 fine , fine\n0 dull , dull\n0 dull\n" * 4), "documents").documents
    assert found == [("1", "fine , fine"), ("0", "dull , dull"), ("0", "dull")] * 4


def test_a_label_in_another_case_is_no_header(file):
    found = read(file("VERY GOOD,fine,\n" + reviews("{},{},")), "documents").documents
    assert found == [("VERY GOOD", "fine"), *REVIEWS]


def test_two_columns_of_labels_are_refused(file):
    text = "".join(f"{i // 6}\t{label}\t{text}\n" for i, (label, text) in enumerate(REVIEWS))
    with pytest.raises(ValueError, match="which columns hold the label"):
        read(file(text), "documents")


def test_documents_in_memory_take_columns_and_need_labels():
    assert read([review[::-1] for review in REVIEWS], "documents", columns=(2, 1)).documents == REVIEWS
    with pytest.raises(ValueError, match="row 13 has no label"):
        read([*REVIEWS, (float("nan"), "a film")], "documents")


@pytest.mark.filterwarnings("ignore:.*is unlike the rows")
def test_a_score_is_not_taken_for_a_numbered_item(file):
    rows = "0.5,1,2\n0.7,3,4\n"
    assert read(file("score,movie1,movie2\n" + rows)).pairs == [("1", "2", 0.5), ("3", "4", 0.7)]
    with pytest.raises(ValueError, match="which two columns hold the words"):
        read(file(rows))
    with pytest.raises(ValueError, match="given twice"):
        read(file(rows), columns=(2, 2, 1))


def test_documents_in_a_folder_per_label(file, tmp_path):
    for name in ("good/1", "bad/2", "bad/.DS_Store"):
        file("a\nb", name)
    assert read(tmp_path, "documents").documents == [("bad", "a b"), ("good", "a b")]


def test_documents_without_labels_are_refused(file):
    with pytest.raises(ValueError, match="3 labels for 3 documents"):
        read(file("one film\nanother film\nthird film\n"), "documents")


def test_the_published_sets(shared_data):
    def unordered(name):
        return sorted(
            (*sorted([a.lower(), b.lower()]), score) for a, b, score in read(shared_data / name).pairs
        )

    for path in (shared_data / "similarity").iterdir():
        rows = [line.split() for line in path.read_text().splitlines()]
        assert read(path).pairs == [(a, b, float(score)) for a, b, score in rows]
    for plain, published in [
        ("EN-SIMLEX-999.txt", "SimLex-999.txt"),
        ("EN-SIMLEX-999.txt", "simlex999.txt"),
        ("EN-SimVerb-3500.txt", "SimVerb-3500.txt"),
        ("EN-WS-353-ALL.txt", "combined.csv"),
        ("EN-WS-353-ALL.txt", "wordsim353.tsv"),
    ]:
        assert unordered(f"similarity/{plain}") == unordered(f"as-published/{published}")
    assert read(shared_data / "as-published/set1.tab").pairs[:2] == [
        ("love", "sex", 6.77),
        ("tiger", "cat", 7.35),
    ]
    for form in ("lemma", "natural"):
        assert len(read(shared_data / f"as-published/MEN_dataset_{form}_form_full").pairs) == 3000
    for name, count, sections in [
        ("questions-words.txt", 19544, 14),
        ("msr.csv", 8000, 16),
        ("bats", 98000, 40),
    ]:
        questions = read(shared_data / "analogy" / name).questions
        assert (len(questions), len({question.section for question in questions})) == (count, sections)
    for name, count, categories in [
        ("ap", 402, 21),
        ("battig", 5231, 56),
        ("bless", 200, 17),
        ("essli-2008", 45, 9),
    ]:
        members = read(shared_data / f"categories/{name}.csv").members
        assert (len(members), len({category for _, category in members})) == (count, categories)
    for name, count, labels, encoding in [
        ("20news-test.tsv.xz", 7532, 20, None),
        ("stsa.binary.train", 6920, 2, None),
        ("rt-polarity.all", 10662, 2, "latin-1"),
    ]:
        documents = read(shared_data / "documents" / name, "documents", encoding=encoding).documents
        assert (len(documents), len({label for label, _ in documents})) == (count, labels)


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A loopback server in place of the sets' host: `.put` serves a file, and `.asked` lists requests."""
    pytest.importorskip("pooch")

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            server.asked.append(self.path)

    def put(name, file, content):
        path = tmp_path / "served" / named.registry()[name]["source"] / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)

    server = HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "served"))
    server.asked, server.put = [], put
    monkeypatch.setenv("ALPHAEMBED_MIRROR", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("ALPHAEMBED_DATA", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_a_named_set_is_fetched_once_and_checked(mirror, monkeypatch):
    content, entry = lines("{a}\t{b}\t{s}").encode(), named.registry()["simlex999"]
    with pytest.raises(OSError, match=r"can't download the set 'simlex999'.*pass its path"):
        read("simlex999")
    mirror.put("simlex999", "EN-SIMLEX-999.txt", content)
    with pytest.raises(OSError, match="fails its checksum"):
        read("simlex999")
    monkeypatch.setitem(entry["files"], "EN-SIMLEX-999.txt", hashlib.sha256(content).hexdigest())
    mirror.asked.clear()
    for spelling in ("simlex999", "SimLex-999"):
        found = read(spelling)
        assert (found.name, found.pairs, found.credit) == ("simlex999", PAIRS, "Hill et al. 2014")
    assert len(mirror.asked) == 1


def test_a_dropped_connection_says_how_to_pass_a_file(mirror):
    mirror.verify_request = lambda *_: False
    with pytest.raises(OSError, match=r"ConnectionError.*pass its path in place of 'google'"):
        read("google")


def test_a_folder_wins_over_a_set_of_its_name(mirror, file, tmp_path, monkeypatch):
    file("man king\nwoman queen\n", "bats/pairs.txt")
    monkeypatch.chdir(tmp_path)
    assert len(read("bats").questions) == 2 and not mirror.asked


def test_an_unknown_name_lists_the_closest():
    with pytest.raises(FileNotFoundError, match="simlex999"):
        read("simlex")


def test_the_checksums_are_those_of_the_published_files(mirror, shared_data):
    folders = {
        "similarity": "similarity",
        "analogies": "analogy",
        "categories": "categories",
        "documents": "documents",
    }
    # The copies of SCWS and of the Google set are in other layouts than the downloads.
    for name in named.registry().keys() - {"scws", "google"}:
        entry = named.registry()[name]
        for file in entry["files"]:
            path = shared_data / folders[entry["kind"]] / ("bats" if name == "bats" else "") / file
            mirror.put(name, file, path.read_bytes())
        assert entry["kind"] == read(name).KIND
    assert (len(read("sst2").train), len(read("sst2").documents)) == (6920, 1821)
    assert read("bats").questions == read(shared_data / "analogy/bats").questions
