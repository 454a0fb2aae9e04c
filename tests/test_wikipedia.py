import bz2
import gzip
import io
import lzma
import re
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import alphaembed as ae
from alphaembed import _core
from alphaembed.counting import wikipedia

HEAD = """<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.10/"><siteinfo><namespaces>
<namespace key="0" /><namespace key="1">Беседа</namespace><namespace key="6">Файл</namespace>
<namespace key="14" case="first-letter">Категория</namespace></namespaces></siteinfo>
"""
ENGLISH = "mediawiki/enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"


def page(text, title="T", extra="<ns>0</ns>"):
    return f"<page><title>{title}</title>{extra}<revision><text>{escape(text)}</text></revision></page>\n"


def dump(*pages):
    return (HEAD + "".join(pages) + "</mediawiki>\n").encode()


def read(tmp_path, data, **options):
    (tmp_path / "wiki").write_bytes(data)
    return list(ae.read_documents(tmp_path / "wiki", **options))


def strip(text):
    articles = _core.count.Dump(HEAD.encode(), {"amp": "&"}).articles(page(text).encode())
    return articles.removesuffix(b"\xff").decode()[2:]


@pytest.mark.parametrize(
    ("markup", "prose"),
    [
        ("'''Bold''' and ''thin'' isn't", "Bold and thin isn't"),
        ("[[cat]]s and [[Canis lupus|wolves]]", "cats and wolves"),
        ("[[Star Trek: Voyager]] [[wikt:go|go]] [[:Category:Birds|birds]]", "Star Trek: Voyager go birds"),
        ("a[[File:x.png|thumb|A [[b|c]] [http://d.org e]]]f", "a f"),
        ("a [[файл:x|мини|b]] [[Категория:C]] [[Bild:y.JPG|d]] [[de:E]] [[zh-min-nan:F]] g", "a g"),
        ("a{{b|{{c|[[d]]}}\n|e=[[f\n|}}g{{h}}.", "a g."),
        ("a\n{| class=x\n|-\n| b\n{|\n|c\n|}\nd\n|}\ne", "a\ne"),
        ("{{start}}\n|-\n! a\n| b\n|}\nc", "c"),
        ("a<ref name=x>b {{c</ref> d<ref name=x/> e <REF>f</Ref >.", "a d e ."),
        ("a <math>\\frac{{b}</math> c<br>d <span style='e'>f</span>g", "a c d fg"),
        ("if x<y and z>3", "if x<y and z>3"),
        ("a<!-- b\n[[c -->d <!-- e", "ad"),
        ("<nowiki>[[a]] {{b}}</nowiki>", "[[a]] {{b}}"),
        ("see [https://a.org/b?c=d the site] or http://e.org/f now", "see the site or now"),
        ("== Head ==\n\n* one\n#: two\n----\n__NOTOC__ __init__", "Head\none\ntwo\n__init__"),
        ("caf&eacute;&nbsp;&#233;&#xE9; hy&shy;phen R&D; &#xD800;", "café éé hyphen R&D; &#xD800;"),
        ("a {{b [[c <ref>d\ne", "a b c d\ne"),
    ],
)
def test_markup_leaves_its_prose(tmp_path, markup, prose):
    assert read(tmp_path, dump(page(markup))) == [f"T\n{prose}"]


def test_only_articles_are_read(tmp_path):
    pages = [
        page("one", "A &amp; B"),
        page("talk", "Беседа:A", "<ns>1</ns>"),
        page("#пренасочване [[A]]", extra='<ns>0</ns><redirect title="A" />'),
        page("#REDIRECT [[A]]", extra=""),
        page("old talk", "Беседа:A", ""),
        page("two", "C: D", ""),
        page("body {}", extra="<ns>0</ns><model>css</model>"),
        page("new", extra="<ns>0</ns><revision><text>old</text></revision>"),
    ]
    articles = ["A & B\none", "C: D\ntwo", "T\nnew"]
    for pack in (bytes, bz2.compress, gzip.compress, lambda data: data.decode().encode("utf-16")):
        assert read(tmp_path, pack(dump(*pages))) == articles
    assert read(tmp_path, b'<?xml version="1.0"?>\n' + dump(*pages) * 2) == articles * 2
    assert read(tmp_path, dump(*pages), format="text")[0].startswith("<mediawiki")


def test_counts_are_those_of_the_articles(tmp_path, prose):
    texts = [re.sub(r"[^a-z ]", "", text) for text in prose[:1500]]
    (tmp_path / "wiki").write_bytes(dump(*(page(f"{{{{box|x}}}}{text}<ref>y</ref>") for text in texts)))
    expected = ae.count_cooccurrences([f"T {text}" for text in texts])
    for options in ({"threads": 1}, {"threads": 3, "memory": "1MB"}):
        counts = ae.count_cooccurrences(tmp_path / "wiki", **options)
        assert counts.vocabulary.words == expected.vocabulary.words
        assert (counts.to_scipy() != expected.to_scipy()).nnz == 0


def test_a_damaged_dump_is_an_error(tmp_path, monkeypatch):
    whole = dump(page("one"), page("two", "Second"))
    for cut in range(len(HEAD.encode()) - 40, len(whole) - 1):
        with pytest.raises(ValueError, match=r"wiki.*(cut short|damaged|UTF-8)"):
            read(tmp_path, whole[:cut])
    with pytest.raises(ValueError, match=r"Second.*damaged"):
        read(tmp_path, whole[:-40] + whole)
    with pytest.raises(ValueError, match="starts neither"):
        read(tmp_path, b"plain text", format="wikipedia")
    monkeypatch.setattr(wikipedia, "MAX_PAGE_BYTES", 1 << 20)
    with pytest.raises(ValueError, match="page of over 1 MB"):
        read(tmp_path, dump(page("a " * (2 << 20))))


def test_wikiextractor_files(tmp_path):
    whole = (
        b'<doc id="1" url="u" title="A">\nA\n\nb &amp; c\nd\n\n</doc>\n<doc id="2" title="E">\nE\n</doc>\n'
    )
    assert read(tmp_path, whole) == read(tmp_path, whole.replace(b"\n", b"\r\n")) == ["A\n\nb & c\nd", "E"]
    with pytest.raises(ValueError, match="cut short"):
        read(tmp_path, whole[:-5])
    with pytest.raises(ValueError, match="don't match"):
        read(tmp_path, whole[:-7] + whole)


MARKS = ["{{", "}}", "[[", "]]", "[", "]", "|", "\n", "\n{|", "\n|}", "\n|", "<ref>", "</ref>", "<ref ", "</"]
MARKS += ["<nowiki>", "<b", ">", "/", "<!--", "-->", "&", "&#", ";", "''", "__", "=", ":", "http", "://"]
MARKS += ["[//", "File:", "de:", "é", "語", "a", " "]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(MARKS), max_size=30))
def test_any_markup_gives_valid_text_and_keeps_what_came_before(marks):
    assert strip("first\n" + "".join(marks)).startswith("first")


@pytest.mark.parametrize("mark", ["{{", "[[", "[[a:", "<ref>", "<ref ", "<ref></", "&", "__", "\n{|", "[//"])
def test_a_million_open_marks_hide_nothing(mark):
    """A search from each of them would take hours."""
    assert strip("first " + mark * 1_000_000 + "\nlast").split()[-1] == "last"


def test_real_dumps(shared_data):
    for file in (shared_data / "mediawiki").iterdir():
        pages = ElementTree.fromstring(bz2.decompress(file.read_bytes())).findall("{*}page")
        kept = [p for p in pages if p.findtext("{*}ns") == "0" and p.find("{*}redirect") is None]
        articles = list(ae.read_documents(file))
        assert [text.split("\n")[0] for text in articles] == [p.findtext("{*}title") for p in kept]
        assert not re.search(r"\[\[|\{\{|<ref|thumb\||Category:|Категория:|&nbsp;|colspan", "".join(articles))
    first = next(ae.read_documents(shared_data / ENGLISH))
    assert first.startswith("Anarchism\nAnarchism is a political philosophy that advocates self-governed")


def test_real_wikiextractor_file(shared_data):
    file = shared_data / "corpus-samples/wiki_00.xz"
    titles = re.findall(r'<doc .* title="(.*)">', lzma.decompress(file.read_bytes()).decode())
    assert [text.split("\n")[0] for text in ae.read_documents(file)] == titles


def unpack_bzip2(packed, threads):
    stream = io.BytesIO(packed)
    unpacker = _core.count.Decompressor.open(stream.read(16), stream.read, "wiki", threads)
    return b"".join(iter(lambda: unpacker.read(70_001), b""))


def test_bzip2_on_many_threads_gives_the_same_bytes():
    random = np.random.default_rng(0)
    texts = [random.integers(97, 97 + n, 40_000 * n, np.uint8).tobytes() for n in (0, 1, 9, 26, 0, 3)]
    texts += [random.bytes(700_000), *(random.bytes(n) for n in range(40))]
    streams = [bz2.compress(text, 1 + 8 * (len(text) == 700_000)) for text in texts]
    for threads in (2, 5):
        assert unpack_bzip2(b"".join(streams), threads) == b"".join(texts)
    assert unpack_bzip2(streams[0], 2) == b""


def test_bzip2_on_many_threads_finds_any_damage():
    first, second = bz2.compress(b"one text " * 9), bz2.compress(b"and another")
    packed = first + second
    damaged = [packed[:cut] for cut in range(8, len(packed)) if cut != len(first)]
    damaged += [packed + b"x", packed + bytes(3_000_000), packed + second[4:], first[:-10] + second]
    for at in range(8, len(packed)):
        damaged.append(packed[:at] + bytes([packed[at] ^ 0x80]) + packed[at + 1 :])
    for data in damaged:
        try:
            text = bz2.decompress(data)
        except (OSError, ValueError):
            text = None
        try:  # some bits don't matter
            assert unpack_bzip2(data, 2) == text == bz2.decompress(packed)
            assert len(data) == len(packed)
        except ValueError as error:
            assert "cut short or damaged" in str(error)
