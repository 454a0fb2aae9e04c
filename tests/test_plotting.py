import math
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import alphaembed as ae
import evaluation_inputs as inputs
from alphaembed.plotting import plot
from evaluation_inputs import WORDS

Figure = pytest.importorskip("matplotlib.figure").Figure
ODD = ["<script>", "$x$", r"$\nonsense{$", "=1+1", "_under"]


def labels(ax):
    return [text.get_text() for text in ax.texts]


def test_three_words_keep_their_distances():
    vectors = inputs.vectors()
    ax = plot(vectors, WORDS[::20], ax=Figure().subplots())
    unit = vectors.vectors[::20] / np.linalg.norm(vectors.vectors[::20], axis=1, keepdims=True)
    assert labels(ax) == WORDS[::20]
    np.testing.assert_allclose(pdist([text.xy for text in ax.texts]), pdist(unit), atol=1e-6)


def test_neighbours_join_their_words_group():
    vectors = inputs.vectors()
    ax = plot(vectors, {"_$a$": [WORDS[0]], "b": [WORDS[30]]}, neighbors=2, ax=Figure().subplots())
    near = [word for chosen in (WORDS[0], WORDS[30]) for word, _ in vectors.most_similar(chosen, 2)]
    assert set(labels(ax)) == {WORDS[0], WORDS[30], *near}
    assert [len(marks.get_offsets()) for marks in ax.collections] == [3, 3]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["_$a$", "b"]


def test_each_column_holds_the_neighbours_at_its_alpha():
    model, alphas = inputs.model(), [-math.inf, -1, 3]
    ax = ae.plot_neighbors(model, WORDS[50], alphas, neighbors=4, max_words=40, ax=Figure().subplots())
    columns = [model.embed(a, words=[WORDS[50], *WORDS[:40]]).most_similar(WORDS[50], 4) for a in alphas]
    assert labels(ax) == [word for column in columns for word, _ in column]
    assert "among the first 40 words" in ax.get_title()


@pytest.mark.parametrize(
    ("words", "options", "error"),
    [
        (WORDS[0], {}, ValueError),
        (["absent", WORDS[0]], {}, KeyError),
        (WORDS, {"neighbors": 50}, ValueError),
    ],
)
def test_what_cannot_be_drawn_is_refused(words, options, error):
    with pytest.raises(error):
        plot(inputs.vectors(), words, **options)


def test_the_command_keeps_words_as_text(cli, tmp_path):
    vocabulary = ae.Vocabulary([*ODD, "a\0b"], np.ones(6))
    model = ae.GloveModel(vocabulary, inputs.planted()[:6], inputs.planted(seed=1)[:6])
    model.save(tmp_path / "model")
    ae.baseline(model).save(tmp_path / "vectors")
    for arguments in (["vectors"], ["model", "$x$", "--alphas", "-1,1"]):
        assert cli("plot", tmp_path / arguments[0], *arguments[1:], "-o", tmp_path / "words.svg")[0] == 0
        drawn = {
            text.removeprefix("Nearest to ").strip("“”")
            for text in ElementTree.parse(tmp_path / "words.svg").getroot().itertext()
        }
        assert drawn >= {*ODD, r"a\x00b"}
    assert cli("plot", tmp_path / "vectors", "-o", tmp_path / "words.png")[0] == 0
    assert (tmp_path / "words.png").read_bytes().startswith(b"\x89PNG")
    assert ".svg" in cli("plot", tmp_path / "vectors", "-o", tmp_path / "words.gif")[2]
    assert "needs a model" in cli("plot", tmp_path / "vectors", "--alphas", "1", "-o", tmp_path / "a.png")[2]
    assert "one word" in cli("plot", tmp_path / "model", "-o", tmp_path / "a.png")[2]
