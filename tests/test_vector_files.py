import bz2
import gzip
import lzma
import pickle
import struct
import warnings
import zipfile

import numpy as np
import pyarrow as pa
import pytest
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st

import alphaembed as ae
from alphaembed.interop import _input, export

WORDS = ["the", "naïve", "1990"]
VALUES = np.array([[0.5, -1.25], [1e-3, 2.0], [-0.1, 3e10]], np.float32)
BODY = "the 0.5 -1.25\nnaïve 1e-3 2.0\n1990 -0.1 3e10\n"
PACKERS = {
    ".gz": gzip.compress,
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
    ".zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


def binary(words=WORDS, values=VALUES, end=b"\n", rows=None):
    header = f"{rows or len(words)} {values.shape[1]}\n".encode()
    return header + b"".join(
        w.encode() + b" " + v.tobytes() + end for w, v in zip(words, values, strict=True)
    )


def random_vectors(n, dim):
    return ae.Embeddings([f"w{row}" for row in range(n)], np.random.default_rng(0).normal(size=(n, dim)))


def assert_holds(vectors, words=WORDS, values=VALUES):
    assert vectors.words == list(words)
    assert vectors.vectors.tobytes() == np.asarray(values, np.float32).tobytes()


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vectors")

    def read(data, name="vectors", **options):
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return ae.read_vectors(folder / name, **options)

    return read


@pytest.mark.parametrize("header", ["", "3 2\n"])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: text.replace("\n", " \n"),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace(" ", "\t"),
        lambda text: text.replace(" ", "   "),
        lambda text: "\n" + text.replace("\n", "\n \n  "),
        lambda text: text.rstrip(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
    ],
)
def test_text_as_people_save_it(read, header, save):
    assert_holds(read(save(header + BODY)))


@pytest.mark.parametrize("end", [b"", b"\n"])
def test_binary_with_and_without_line_feeds(read, end):
    assert_holds(read(binary(end=end)))


@pytest.mark.parametrize("extension", PACKERS)
@pytest.mark.parametrize("data", [BODY.encode(), binary()])
def test_every_compressed_stream_is_read_and_a_cut_one_refused(read, extension, data):
    packed = PACKERS[extension](data[:20]) + PACKERS[extension](data[20:])
    assert_holds(read(packed, f"vectors{extension}"))
    with pytest.raises(ValueError, match=f"vectors{extension}"):
        read(packed[:-5], f"vectors{extension}")


@pytest.mark.parametrize("header", ["", "3 2\n"])
@pytest.mark.parametrize("row", range(3))
@pytest.mark.parametrize(
    "word",
    [". . .", "at a@b.com", "a\xa0b", "\xa0", "\x85", "a\u2028", "3.14", "-1e5", "nan", "route 66", "1 1/2"],
)
def test_odd_words_are_kept_whole(read, header, row, word):
    words = [*WORDS[:row], word, *WORDS[row + 1 :]]
    assert_holds(read(header + BODY.replace(WORDS[row], word)), words)


def test_a_tab_ends_a_word_that_ends_in_a_number(read):
    assert read("a\t1 2\nweb 2.0\t3 4\nb\t5 6\n").words == ["a", "web 2.0", "b"]


def test_format_settles_what_looks_like_a_header_or_like_no_words(read):
    assert_holds(read("2 3\n4 5\n", format="glove"), ["2", "4"], [[3], [5]])
    assert_holds(read("3 2\n" + BODY, format="glove"))
    assert read("0.1 1.0\n0.2 2.0\n0.3 3.0\n", format="glove").words == ["0.1", "0.2", "0.3"]


def test_stanford_s_header_leaves_out_its_last_row(read):
    assert read("3 2\n" + BODY + "<unk> 0 0\n").words == [*WORDS, "<unk>"]


@pytest.mark.parametrize(
    "data", [BODY + "the 9 9\n", binary([*WORDS, "the"], np.vstack([VALUES, VALUES[2]]))]
)
def test_the_first_of_a_repeated_word_is_kept(read, data):
    with pytest.warns(UserWarning, match="'the'"):
        assert_holds(read(data))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "no vectors"),
        ("0 5\n", "no vectors"),
        (BODY + "short 0.1\n", "line 4.*ragged"),
        ("a 0.1 0.2 0.3\nb 0.1 0.2\n", "line 2.*ragged"),
        ("short 0.1\n" + BODY, "line 1.*ragged"),
        ("4 2\n\n" + BODY + "long 0.1 0.2 0.3\n", "line 6.*more"),
        (BODY + "long 1 2 3\n", "line 4.*more"),
        (BODY + "a 0.1 0.2 b 0.3 0.4\n", "line 4.*more"),
        (BODY + "0.1 0.2\n", "line 4"),
        (BODY + "a 0.1 0.2x\n", "line 4.*0.2x"),
        (BODY + "a 0.1-0.2\n", "line 4"),
        (BODY + "a nan 0.2\n", "line 4.*finite"),
        (BODY + "a 0.1 1e39\n", "line 4.*finite"),
        ("a,0.1,0.2\n", "line 1.*spaces or tabs"),
        ("a 0,1 0,2\n", "line 1.*decimal points"),
        ("0.1 1.0\n0.2 2.0\n0.3 3.0\n", "no words"),
        ("word 0 1 2 3\na 0.1 0.2 0.3 0.4\n", "line 1 numbers the columns"),
        (BODY + "a\tnoun\t0.1\t0.2\n", "line 4.*more"),
        ("3 3\n" + BODY, "line 2"),
        ("2 2\n" + BODY, "promises 2 rows.*has 3"),
        ("1000000000000 2\n" + BODY, "line 1 promises 1,000,000,000,000 rows.*cut short"),
        ("3 1000000000000\n" + BODY, "line 1.*16,384"),
        ("1 1\na 1 2 3 4\n<unk> 1 2 3 4\n", "read_glove_model"),
        (binary(rows=10**12), "cut short"),
        (binary(rows=10**25), "cut short"),
        (binary()[:-3], "cut short"),
        (binary(rows=2), "more bytes follow"),
        (binary(values=VALUES.astype(np.float64)), "float32"),
        (binary(values=VALUES * np.float32([1, np.nan])), "row 1.*NaN"),
        (BODY.encode("latin-1"), "word 2.*encoding="),
        (binary().replace("ï".encode(), b"\xef"), "word 2.*encoding="),
        (BODY.encode("utf-16")[:-1], "encoding="),
        (struct.pack("<ii", 793712314, 12) + bytes(100), "fastText .bin model"),
        (np.arange(12.0).tobytes(), "read_glove_model"),
        (pickle.dumps(WORDS), "from_gensim"),
    ],
)
def test_faulty_files_are_refused_with_the_place(read, data, message):
    with pytest.raises(ValueError, match=f"vectors: .*{message}"):
        read(data)


def test_stated_limits(read):
    assert read("a" + " 1" * 16_384).dim == 16_384
    with pytest.raises(ValueError, match="16,384"):
        read("a" + " 1" * 16_385)
    for length in (2**20, 2**24):
        with pytest.raises(ValueError, match=r"line 4.*limit of 1048576"):
            read(BODY + "a" * length + " 1 2\n")
    with pytest.raises(ValueError, match=r"row 4.*limit of 1048576"):
        read(binary(rows=4) + b"a" * 2**22, format="word2vec-binary")


def test_other_containers_are_named(tmp_path):
    ae.Embeddings(WORDS, VALUES).save(tmp_path / "ours")
    with zipfile.ZipFile(tmp_path / "glove.zip", "w") as archive:
        archive.writestr("glove.txt", BODY)
    for name, message in (("ours", "alphaembed.load"), ("glove.zip", "zip archive")):
        with pytest.raises(ValueError, match=message):
            ae.read_vectors(tmp_path / name)
    with pytest.raises(FileNotFoundError):
        ae.read_vectors(tmp_path / "missing")


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16-be", "utf-32", "utf-8-sig"])
def test_encodings(read, encoding):
    assert_holds(read(BODY.encode(encoding), encoding=encoding))


def test_the_encoding_of_a_binary_file_applies_to_its_words(read):
    assert_holds(read(binary().replace("ï".encode(), b"\xef"), encoding="latin-1"))


@pytest.mark.parametrize("option", [{"limit": 0}, {"format": "csv"}, {"encoding": "zip"}, {"encoding": 8}])
def test_bad_arguments(read, option):
    with pytest.raises(ValueError, match=next(iter(option))):
        read(BODY, **option)


@pytest.mark.parametrize("data", [BODY + "cut 0.", "9 2\n" + BODY, binary(rows=9)])
def test_limit_ignores_the_rest(read, data):
    assert_holds(read(data, limit=2), WORDS[:2], VALUES[:2])
    assert_holds(read(data, limit=3))


@pytest.mark.parametrize("name", ["vectors.txt", "vectors.bin", "vectors.txt.gz"])
def test_many_blocks_and_any_threads(tmp_path, monkeypatch, name):
    monkeypatch.setattr(_input, "_BLOCK_BYTES", 300_007)
    vectors, path = random_vectors(30_000, 40), tmp_path / name
    export(vectors, path, threads=1)
    alone = path.read_bytes()
    export(vectors, path, threads=3)
    assert path.read_bytes() == alone
    assert_holds(ae.read_vectors(path, threads=3, progress=True), vectors.words, vectors.vectors)
    assert_holds(ae.read_vectors(path, limit=12_345), vectors.words[:12_345], vectors.vectors[:12_345])


def test_a_late_fault_has_its_line(read):
    with pytest.raises(ValueError, match="line 400001:"):
        read("word 0.25 0.5\n\n" * 200_000 + "word 1\n" * 50_000)


@pytest.mark.parametrize("extension", ["", ".gz", ".bz2", ".xz"])
@pytest.mark.parametrize("format", ["word2vec", "word2vec-binary", "glove", "fasttext"])
def test_gensim_and_we_read_every_export_exactly(tmp_path, format, extension):
    bits = np.random.default_rng(1).integers(0, 2**32, (200, 9), np.uint32)
    values = np.nan_to_num(bits.view(np.float32))
    values[0, :6] = [-0.0, 1e-45, 3.4028235e38, 1, *np.uint32([0x15AE43FD, 0x95AE43FD]).view(np.float32)]
    words = ["BZh9", "a\xa0b", "\x85", "7", "日本", *(f"w{row}" for row in range(195))]
    path = tmp_path / f"vectors{extension}"
    export(ae.Embeddings(words, values), path, format)
    assert_holds(ae.read_vectors(path), words, values)
    assert_holds(ae.read_vectors(path, format=format), words, values)
    keyed = KeyedVectors.load_word2vec_format(path, binary="binary" in format, no_header=format == "glove")
    assert keyed.index_to_key == words
    assert keyed.vectors.tobytes() == values.tobytes()


def test_the_name_picks_the_format(tmp_path):
    for name in ("v.BIN", "v.vec.zst", "v"):
        export(ae.Embeddings(WORDS, VALUES), tmp_path / name)
    assert (tmp_path / "v.BIN").read_bytes() == binary()
    assert (tmp_path / "v").read_bytes().startswith(b"3 2\nthe 0.5 -1.25\n")
    assert pa.input_stream(tmp_path / "v.vec.zst").read() == (tmp_path / "v").read_bytes()


def test_npy_with_a_word_list(tmp_path):
    words, path = ["new york", "\x85", 7], tmp_path / "v.npy"
    export(ae.Embeddings(words, VALUES), path)
    assert np.array_equal(np.load(path), VALUES)
    assert (tmp_path / "v.words.txt").read_bytes() == "new york\n\x85\n7\n".encode()
    assert_holds(ae.read_vectors(path), ["new york", "\x85", "7"])
    assert_holds(ae.read_vectors(path, limit=1), ["new york"], VALUES[:1])
    (tmp_path / "v.words.txt").write_text("one\n")
    with pytest.raises(ValueError, match=r"3 rows.*1 lines"):
        ae.read_vectors(path)
    for size in (0, 20, 140):
        export(ae.Embeddings(words, VALUES), path)
        path.write_bytes(path.read_bytes()[:size])
        with pytest.raises(ValueError, match=r"v\.npy"):
            ae.read_vectors(path)


@pytest.mark.parametrize(
    "word", ["new york", "a\tb", "a\n", "\r", "a\fb", "a\0", "", "\ufeffa", "\ud800", "7"]
)
def test_a_word_that_others_would_misread_is_refused_by_name(tmp_path, word):
    with pytest.raises(ValueError) as error:
        export(ae.Embeddings([word, 7, "c"], VALUES), tmp_path / "v.txt")
    assert repr(word) in str(error.value)
    assert not list(tmp_path.iterdir())


def test_spaces_are_replaced_on_request(tmp_path):
    export(ae.Embeddings(["new york", "a\tb", "c"], VALUES), tmp_path / "v.bin", spaces="_")
    assert ae.read_vectors(tmp_path / "v.bin").words == ["new_york", "a_b", "c"]
    with pytest.raises(ValueError, match="both be written as 'a_b'"):
        export(ae.Embeddings(["a b", "a_b", "c"], VALUES), tmp_path / "v.bin", spaces="_")


def test_ctrl_c_leaves_no_file(tmp_path, interrupt):
    vectors = ae.Embeddings(range(4000), np.tile(random_vectors(100, 4000).vectors, (40, 1)))
    interrupt(lambda: export(vectors, tmp_path / "v.txt.bz2", threads=1))
    assert not list(tmp_path.iterdir())


FRAGMENTS = [
    b" ",
    b"\n",
    b"\r",
    b"\t",
    b"0",
    b"9" * 25,
    b".",
    b"e",
    b"-",
    b"nan",
    b"\0",
    b"\xff",
    b"\xff\xfe",
]
EDITS = st.lists(st.tuples(st.integers(0, 60), st.integers(0, 9), st.sampled_from([b"", *FRAGMENTS])))


@given(st.sampled_from([BODY.encode(), f"3 2\n{BODY}".encode(), binary()]), EDITS)
def test_a_damaged_file_gives_vectors_or_a_value_error(read, data, edits):
    for start, length, new in edits:
        data = data[:start] + new + data[start + length :]
    try:
        with warnings.catch_warnings(action="ignore"):
            vectors = read(data)
    except ValueError as error:
        assert "vectors: " in str(error)
    else:
        assert all(word and (word.encode() in data or data[0] >= 0xFE) for word in vectors)


def test_real_files_read_as_in_gensim(shared_data):
    paths = sorted((shared_data / "vector-files").iterdir())
    assert paths
    for path in paths:
        encoding = "latin-1" if path.name.startswith(("pang_lee", "w2v_keyedvectors")) else None
        if path.name == "crime-and-punishment.bin" or encoding:
            with pytest.raises(ValueError, match="encoding=" if encoding else "fastText"):
                ae.read_vectors(path)
            if not encoding:
                continue
        keyed = KeyedVectors.load_word2vec_format(
            path, binary=path.suffix == ".bin", no_header="glove" in path.name, encoding=encoding or "utf-8"
        )
        assert_holds(ae.read_vectors(path, encoding=encoding), keyed.index_to_key, keyed.vectors)


def test_convert_through_every_format(tmp_path, cli):
    (source := tmp_path / "start").write_bytes(BODY.encode("latin-1"))
    options = ["--encoding", "latin-1"]
    for name in ("a.bin", "b.vec.gz", "c.npy", "d.ae", "e.txt"):
        assert cli("convert", source, "-o", tmp_path / name, *options) == (0, "", "")
        source, options = tmp_path / name, []
    assert_holds(ae.read_vectors(source))
    assert_holds(ae.load(tmp_path / "d.ae"))
    assert cli("convert", tmp_path / "d.ae", "-o", source, "--format", "glove", "--limit", 1)[0] == 0
    assert source.read_text() == "the 0.5 -1.25\n"


def test_convert_reads_standard_input(tmp_path, cli, monkeypatch):
    (tmp_path / "in").write_bytes(binary())
    with (tmp_path / "in").open() as stdin:
        monkeypatch.setattr("sys.stdin", stdin)
        assert cli("convert", "-", "-o", tmp_path / "out")[0] == 0
    assert_holds(ae.load(tmp_path / "out"))


def test_convert_s_mistakes_are_one_line(tmp_path, cli):
    ae.GloveModel(WORDS, VALUES, VALUES).save(tmp_path / "model")
    for options, message in (
        ([], "embed command"),
        (["--to", "stanford"], "--vocab"),
        (["--limit", 1], "--limit applies to vectors"),
        (["--model", 0], "go with"),
    ):
        status, _, error = cli("convert", tmp_path / "model", "-o", tmp_path / "out.txt", *options)
        assert status and message in error and error.count("\n") == 1
