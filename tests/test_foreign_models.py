import numpy as np
import pytest
from gensim.models import Doc2Vec, FastText, KeyedVectors, Word2Vec
from gensim.models.doc2vec import TaggedDocument
from gensim.models.fasttext import load_facebook_model, save_facebook_model
from scipy.optimize import minimize
from scipy.special import expit, log_expit, softmax

import alphaembed as ae
from alphaembed.interop import to_gensim

N = 12
WORDS = [f"word{letter}" for letter in "abcdefghijkl"]
SMALL = {"vector_size": 16, "min_count": 1, "workers": 1, "seed": 0}


@pytest.fixture(scope="module")
def pairs():
    """Sentences of two words, so that p(χ|w) is known exactly, and that p."""
    random = np.random.default_rng(0)
    joint = np.exp(0.7 * random.normal(size=(N, N))) * np.outer(*[1 / np.arange(1, N + 1)] * 2)
    np.fill_diagonal(joint, 0)
    left, right = np.divmod(random.choice(N * N, 30_000, p=joint.ravel() / joint.sum()), N)
    counts = np.zeros((N, N))
    np.add.at(counts, (left, right), 1)
    counts += counts.T
    return [[WORDS[a], WORDS[b]] for a, b in zip(left, right, strict=True)], counts / counts.sum(1)[:, None]


def logits(model):
    return model.word_vectors.astype(np.float64) @ model.context_vectors.T


@pytest.mark.parametrize("power", [0, 0.75])
def test_the_optimum_of_negative_sampling_gives_p_back(power):
    random = np.random.default_rng(1)
    p, counts = random.dirichlet(np.full(N, 3), N), random.integers(1, 100, N)
    noise = 3 * counts**power / np.sum(counts**power)

    def loss(scores):
        scores = scores.reshape(N, N)
        gradient = noise * expit(scores) - p * expit(-scores)
        return -np.sum(p * log_expit(scores) + noise * log_expit(-scores)), gradient.ravel()

    u = minimize(loss, np.zeros(N * N), jac=True, method="L-BFGS-B", tol=1e-14).x.reshape(N, N)
    model = ae.from_negative_sampling(WORDS, u, np.eye(N), counts, noise_power=power, negative=3)
    np.testing.assert_allclose(
        np.exp(logits(model) + model.word_biases[:, None] + model.context_biases), p, 1e-3
    )


@pytest.mark.parametrize(
    ("trainer", "options"),
    [
        (Word2Vec, {"sg": 1}),
        (Word2Vec, {"sg": 0, "ns_exponent": 1, "negative": 3}),
        (FastText, {"sg": 1, "bucket": 200, "min_n": 6}),
        (FastText, {"sg": 1, "max_n": 0}),
        (FastText, {"sg": 0, "bucket": 200, "min_n": 6}),
        (FastText, {"sg": 0, "bucket": 200, "min_n": 6, "cbow_mean": 0}),
    ],
)
def test_gensim_s_models_give_the_corpus_s_p(pairs, trainer, options):
    sentences, p = pairs
    trained = trainer(sentences, window=1, sample=0, epochs=3, **SMALL, **options)
    model = ae.from_gensim(trained)
    order = [WORDS.index(word) for word in model.vocabulary]

    # gensim skips a noise word that equals the observed one, so it fits p / (1 − p). With 12 words it shows.
    def distance(biases):
        return np.abs(expit(logits(model) + biases) - p[order][:, order]).sum(axis=1).mean() / 2

    assert distance(model.word_biases[:, None] + model.context_biases) < 0.05
    assert distance(model.word_biases[:, None] - np.log(N)) > 0.15  # with uniform noise
    assert not np.shares_memory(model.word_vectors, trained.wv.vectors)


def test_embed_includes_the_noise_also_after_saving(tmp_path):
    u, v = np.random.default_rng(2).normal(size=(2, N, 3))
    counts = np.arange(1, N + 1) ** 2
    ae.from_negative_sampling(WORDS, u, v, counts).save(tmp_path / "model")
    vectors = ae.load(tmp_path / "model").embed(-1, reference="data", query="u", metric="identity")

    p, q = softmax(u @ v.T + 0.75 * np.log(counts), axis=1), counts / counts.sum()
    centred = v - q @ v
    expected = p @ centred @ np.linalg.inv(centred.T @ (q[:, None] * centred))
    np.testing.assert_allclose(
        vectors.vectors, expected / np.linalg.norm(expected, axis=1)[:, None], atol=1e-4
    )


def test_facebook_s_noise_is_the_square_root_of_the_counts(pairs, tmp_path):
    save_facebook_model(FastText(pairs[0][:500], bucket=50, **SMALL), str(tmp_path / "model.bin"))
    loaded = load_facebook_model(tmp_path / "model.bin")
    model = ae.from_gensim(loaded)
    noise = np.sqrt(model.vocabulary.counts)
    np.testing.assert_allclose(np.exp(model.context_biases), noise / noise.sum(), 1e-5)
    assert np.ptp(ae.from_gensim(loaded, noise_power=0).context_biases) == 0


def test_models_without_context_vectors_are_refused(pairs):
    sentences = pairs[0][:100]
    (untrained := Word2Vec(**SMALL)).build_vocab(sentences)
    for model, message in (
        (Word2Vec(sentences, hs=1, negative=0, **SMALL), "hierarchical softmax"),
        (Word2Vec(**SMALL), "isn't trained"),
        (untrained, "isn't trained"),
        (Doc2Vec([TaggedDocument(words, [0]) for words in sentences], **SMALL), "not Doc2Vec"),
        ("model.bin", "not str"),
    ):
        with pytest.raises(ValueError, match=message):
            ae.from_gensim(model)


def test_keyed_vectors_both_ways(tmp_path):
    vocabulary = ae.Vocabulary([5, *WORDS[1:]], np.arange(N, 0, -1))
    vectors = ae.Embeddings(vocabulary, np.random.default_rng(3).normal(size=(N, 4)))
    keyed = to_gensim(vectors)
    assert keyed.get_vecattr("5", "count") == N
    assert keyed.most_similar("5", topn=1)[0] == pytest.approx(vectors.most_similar(5, k=1)[0])
    keyed.add_vectors(["new"], np.ones((1, 4)))
    keyed.save(str(tmp_path / "keyed"))
    back = ae.from_gensim(KeyedVectors.load(str(tmp_path / "keyed")))
    assert back.words == ["5", *WORDS[1:], "new"]
    assert np.array_equal(back.vectors[:N], vectors.vectors)
