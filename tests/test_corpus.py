"""Corpora as people have them."""

import bz2
import codecs
import gzip
import io
import lzma
import shutil
import textwrap
import unicodedata
from pathlib import Path

import numpy as np
import pytest

import alphaembed as ae
from naive_counting import assert_counts, assert_same, words_of, zipf_documents

LINES = ["Café au lait, naïve café.", "The lait and the café", "naïve ≠ the"]
TEXT = "\n".join(LINES) + "\n"
# The smallest budget, with which a file is read in blocks of 1 kB.
TINY = {"memory": "1kB"}


def zstd_frame(data):
    """One raw block, as RFC 8878 lays it out."""
    return b"\x28\xb5\x2f\xfd\x00\x50" + (len(data) << 3 | 1).to_bytes(3, "little") + data


PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd_frame}


def counted(corpus, **settings):
    return ae.count_cooccurrences(corpus, **{"min_count": 1, **settings})


@pytest.fixture
def write(tmp_path):
    def write(content, name="corpus.txt"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.mark.parametrize("tokenizer", ["words", "whitespace"])
@pytest.mark.parametrize(
    "content",
    [
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.rstrip(),
        "\n" + TEXT.replace("\n", " \r\n \n\n"),
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.encode("utf-32"),
        codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
        gzip.compress(TEXT.encode("utf-16"), mtime=0),
    ],
    ids=range(9),
)
def test_a_file_counts_as_the_clean_one(content, tokenizer, write):
    assert_same(counted(write(content), tokenizer=tokenizer), counted(LINES, tokenizer=tokenizer))


def test_decomposed_accents_count_as_composed(write):
    assert_same(counted(write(unicodedata.normalize("NFD", TEXT))), counted(LINES))


@pytest.mark.parametrize("documents", ["line", "paragraph", "file"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gb18030"])
def test_blocks_can_end_anywhere(documents, encoding, write):
    lines = [" ".join(tokens).replace("w1", "é字") for tokens in zipf_documents(6000, 40, mean_length=300)]
    lines[3] = lines[3].replace(" ", "、")
    paragraphs = ["\r\n".join(lines[start : start + 3]) for start in range(0, len(lines), 3)]
    path = write(("\n \t\r\n\n".join(paragraphs) + "\n\n ").encode(encoding))
    expected = {"line": lines, "paragraph": paragraphs, "file": [" ".join(lines)]}[documents]
    assert_same(counted([path, path], documents=documents, encoding=encoding, **TINY), counted(expected * 2))


def test_wrapped_prose_is_noticed(write):
    paragraphs = [" ".join(tokens).replace("w2 ", "w2. ") for tokens in zipf_documents(2000, 90, 0, 150)]
    path = write("\n\n".join(textwrap.fill(paragraph, 72) for paragraph in paragraphs))
    with pytest.warns(UserWarning, match='wrapped at about 72 columns.*documents="paragraph"') as caught:
        counted(path)
    assert caught[0].filename == __file__
    assert_same(counted(path, documents="paragraph"), counted(paragraphs))


@pytest.mark.filterwarnings("error")
def test_sentences_and_rows_of_tokens_are_not_taken_for_wrapped_prose(write):
    counted(write("item01 item02 item03 item04 item05 item06 item07 item08\n" * 50))
    counted(write("One sentence stands on each line, and each is just as long.\n" * 50))
    counted(write("我们 喜欢 自然 语言 处理\nภาษา ไทย ไม่ มี การ เว้นวรรค\n"))


@pytest.mark.parametrize(
    "text",
    [
        "我们都喜欢自然语言处理，也喜欢读书。",
        "私は毎日図書館で本を読みます。",
        "ภาษาไทยไม่มีการเว้นวรรคระหว่างคำ",
    ],
)
def test_text_without_spaces_needs_a_segmenter(text, write):
    for corpus in (write(f"{text} {text}"), [f"{text} {text}"]):
        with pytest.warns(UserWarning, match="segmenter"):
            counted(corpus)


def test_folders_and_globs(write, tmp_path):
    for name in ["b.txt", "a/z.txt", "a/c.md", "[1].txt"]:
        write(f"in {name}", name)
    for name in [".DS_Store", ".git/index", "a/.hidden.txt"]:
        write(b"\xff\x00", name)
    (tmp_path / "a/back").symlink_to(tmp_path)
    assert list(ae.read_documents(tmp_path)) == ["in [1].txt", "in a/c.md", "in a/z.txt", "in b.txt"]
    assert list(ae.read_documents(f"{tmp_path}/*/*.txt")) == ["in a/z.txt"]
    assert list(ae.read_documents(tmp_path / "[1].txt")) == ["in [1].txt"]
    for missing in (tmp_path / "*.csv", [tmp_path / "b.txt", tmp_path / "c.txt"], "", "some text " * 99):
        with pytest.raises(FileNotFoundError):
            counted(missing)


@pytest.mark.parametrize(
    ("encoding", "bad"), [(None, b"\xe9 x"), (None, b"\xc3"), ("cp1252", b"\x81"), ("utf-16-le", b"\0\xdc")]
)
def test_invalid_bytes_are_an_error_with_the_line(encoding, bad, write):
    path = write(("some words\n" * 500).encode(encoding or "utf-8") + bad)
    with pytest.raises(ValueError, match=r"corpus.txt, line 501.*encoding="):
        counted(path, encoding=encoding, **TINY)


def test_an_encoding_can_be_named(write):
    assert counted(write("café crème".encode("cp1252")), encoding="cp1252").vocabulary.words == [
        "café",
        "crème",
    ]
    with pytest.raises(ValueError, match="utf-16-le"):
        counted(write("no byte order mark here".encode("utf-16-le")))


@pytest.mark.parametrize("suffix", PACKERS)
def test_every_stream_of_a_compressed_file_is_read(suffix, write):
    packed = PACKERS[suffix](TEXT.encode()[:4]) + PACKERS[suffix](TEXT.encode()[4:])
    assert_same(counted(write(packed, f"corpus.{suffix}")), counted(LINES))
    for cut in (1, 9, 30):
        with pytest.raises(ValueError, match=f"corpus.{suffix} is cut short"):
            counted(write(packed[:-cut], f"corpus.{suffix}"))


@pytest.mark.parametrize("documents", ["line", "file"])
def test_files_that_are_read_side_by_side_do_not_mix(documents, write):
    files = [[" ".join(d) for d in zipf_documents(20_000, 50, seed, 3000)] for seed in range(5)]
    paths = [write(gzip.compress("\n".join(lines).encode()), f"{i}.gz") for i, lines in enumerate(files)]
    expected = [line for lines in files for line in lines] if documents == "line" else map(" ".join, files)
    assert_same(counted(paths, documents=documents, threads=3, **TINY), counted(expected))


def test_a_token_past_the_limit_is_refused(write):
    assert counted(write("a " + "x" * 10**6)).nnz == 2
    for corpus, place in [(write("a " + "x" * 5 * 10**6), "corpus.txt"), ([["a"], ["x" * 2 * 10**6]], "1")]:
        with pytest.raises(ValueError, match=f"{place}.*limit of 1 MB"):
            counted(corpus)


def test_odd_characters_make_tokens_that_come_back(write, tmp_path):
    tokens = ["\0", "a\0", "a", "\f", "\x85", "b\xa0c", "\u2028", "<unk>"]
    counts = counted(write(" \r ".join(tokens) + "\n"), tokenizer="whitespace")
    counts.save(tmp_path / "counts")
    assert ae.load(tmp_path / "counts").vocabulary.words == sorted(tokens)
    assert counted([["a", "", "b"]], window=1).nnz == 2


def test_words_stay_whole_and_queries_are_folded():
    text = "हिन्दी भाषा، العَرَبِيَّة ΟΔΟΣ İstanbul"
    vocabulary = counted([text]).vocabulary
    assert sorted(vocabulary) == sorted(words_of(text))
    assert len(vocabulary) == 5
    assert all(word in vocabulary for word in ["हिन्दी", "ΟΔΟΣ", "οδος", "İstanbul", "I\u0307STANBUL"])
    assert "\ud800" not in vocabulary


def test_an_empty_corpus_says_why(write, tmp_path):
    (tmp_path / "folder").mkdir()
    for corpus in ([], [""], [[]], iter([]), ["..."], write(""), tmp_path / "folder"):
        with pytest.raises(ValueError, match="empty"):
            counted(corpus)
    with pytest.raises(ValueError, match="but stop words"):
        counted(["the"], stop_words="english")
    with pytest.raises(ValueError, match=r"min_count=5 .* 2 at most"):
        ae.count_cooccurrences(["a b a"], rare="unk")
    with pytest.warns(UserWarning, match="no two words"):
        counted(["tokens", "not", "documents"])


def test_names_of_files_are_not_documents(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.txt", "text8"):
        write(TEXT, name)
    for names in (["a.txt"], ["typo.txt", "a.txt"], ["text8"], iter([str(tmp_path / "text8")])):
        with pytest.raises(ValueError, match="pass Paths"):
            counted(names)
    assert counted(["text8", "is a word"]).nnz == 6


def test_an_iterable_can_mix_every_kind(write):
    def corpus():
        reused = ["As", "is"]
        yield from ["one\ntwo", "É"]
        yield reused
        reused[:] = ["two", 2, "", "a b"]
        yield from [reused, (-(2**63), 2**64 - 1), iter(["É", "é"])]
        yield from (np.array([253, 255], kind) for kind in ("i8", "i4", "u1", ">i8"))
        yield np.array([253, 0, 255])[::2]
        yield write("one two\nthree four")
        yield "Four one"

    expected = [["one", "two"], ["é"], ["As", "is"], ["two", 2, "a b"], [-(2**63), 2**64 - 1]]
    expected += [[253, 255]] * 5
    expected += [["É", "é"], ["one", "two"], ["three", "four"], ["four", "one"]]
    # The first few documents take another way than the rest.
    assert_counts(counted(entry for _ in range(4) for entry in corpus()), expected * 4, min_count=1)


@pytest.mark.parametrize("error", [ValueError("mine"), TypeError("mine"), UnicodeError("mine")])
def test_an_iterables_exception_passes_unchanged(error):
    def failing(item):
        yield from [item] * 40
        raise error

    for corpus in (failing("a b"), failing(["a"]), [failing("a")]):
        with pytest.raises(type(error)) as caught:
            counted(corpus)
        assert caught.value is error


@pytest.mark.parametrize(
    "wrong", [None, float("nan"), b"bytes", {"a": 1}, ["a", 1.5], [["a"]], [2**64], "\ud800"]
)
def test_a_wrong_document_is_named(wrong):
    for before in (["a b"], ["a b"] * 40, [["a", "b"]] * 40):
        with pytest.raises(ValueError, match=f"document {len(before)}"):
            counted([*before, wrong])


def test_an_iterator_that_would_start_again_is_read_once():
    rounds = iter([*["a b"] * 20, None] * 2)

    class Rewinding:
        def __iter__(self):
            return self

        def __next__(self):
            if (document := next(rounds)) is None:
                raise StopIteration
            return document

    assert ae.count_cooccurrences(Rewinding()).vocabulary.counts.tolist() == [20, 20]


def test_long_lists_of_tokens_are_counted_whole():
    documents = [[n % 7 for n in range(length)] for length in [3] * 20 + [5000, 3, 300, 0, 160, 3]]
    for kind in (list, np.array, iter):
        assert_counts(counted(map(kind, documents), **TINY), documents, min_count=1)


def test_read_documents(write):
    path = write("\ufeffOne\r\ntwo\r\n\r\n \r\nthree")
    assert list(ae.read_documents(path)) == ["One", "two", "", " ", "three"]
    assert list(ae.read_documents(path, documents="paragraph")) == ["One\ntwo", "three"]
    assert list(ae.read_documents([path, "a\r\n", ""], documents="file")) == [
        "One\ntwo\n\n \nthree",
        "a\r\n",
        "",
    ]
    long = "é, " * 2_000_000
    assert list(ae.read_documents(write(long + "\nx"))) == [long, "x"]
    with pytest.raises(ValueError, match="documents"):
        ae.read_documents(path, documents="page")


def test_the_command_takes_every_setting(cli, write, tmp_path):
    output, stop_words = tmp_path / "counts", write('\ufeffThe\r\n\r\n"au", and', "stop.txt")
    options = ["--window", 2, "--weighting", "1,0.25", "--min-count", 1, "--no-symmetric", "--memory", "1GB"]
    assert (
        cli("count", write(TEXT), write(TEXT, "b"), "-o", output, "--stop-words", stop_words, *options)[0]
        == 0
    )
    settings = {"window": 2, "weighting": [1, 0.25], "symmetric": False, "stop_words": ["the", "au", "and"]}
    assert_same(ae.load(output), counted(LINES * 2, **settings))

    for words in (output, write("café 9\r\n\r\nlait 3\nnaïve\n", "vocab.txt")):
        assert (
            cli("count", write(TEXT), "-o", tmp_path / "again", "--vocabulary", words, "--window", "none")[0]
            == 0
        )
        assert_same(
            ae.load(tmp_path / "again"), counted(LINES, window=None, vocabulary=["café", "lait", "naïve"])
        )


def test_the_command_reads_standard_input(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(TEXT.encode()))))
    assert cli("count", "-", "-o", tmp_path / "counts", "--min-count", 1) == (0, "", "")
    assert_same(ae.load(tmp_path / "counts"), counted(LINES))


@pytest.mark.parametrize(
    "wrong", [["--window", "0"], ["--window", "x"], ["--stop-words", "nope"], ["missing.txt"]]
)
def test_a_mistake_in_the_command_is_one_line(wrong, cli, write, tmp_path):
    status, _, error = cli("count", write(TEXT), "-o", tmp_path / "counts", *wrong)
    assert status and error.count("\n") == 1
    assert not Path(tmp_path / "counts").exists()


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar"])
def test_an_archive_is_refused(kind, tmp_path):
    (tmp_path / "texts").mkdir()
    (tmp_path / "texts/a.txt").write_text(TEXT * 1000, encoding="utf-8")
    with pytest.raises(ValueError, match="zip or tar archive"):
        ae.count_cooccurrences(shutil.make_archive(tmp_path / "packed", kind, tmp_path / "texts"))
