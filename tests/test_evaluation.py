import json

import numpy as np
import pytest
from scipy import stats

import alphaembed as ae
import evaluation_inputs as inputs
from evaluation_inputs import WORDS, write

VECTORS, PAIRS = inputs.vectors(), inputs.pairs()


def spearman(vectors, pairs):
    return stats.spearmanr([vectors.similarity(a, b) for a, b, _ in pairs], [p[2] for p in pairs]).statistic


def cased():
    """Every third word also stands, earlier and with another vector, in capitals."""
    return ae.Embeddings(
        [word.upper() for word in WORDS[::3]] + WORDS, np.r_[inputs.planted(seed=5)[::3], inputs.planted()]
    )


def keyed(vectors):
    found = pytest.importorskip("gensim.models").KeyedVectors(vectors.dim)
    found.add_vectors(vectors.words, vectors.vectors)
    return found


def test_similarity_is_spearman_on_the_covered_pairs():
    score = ae.evaluate_similarity(VECTORS, [*PAIRS, ("absent", WORDS[0], 3)])
    assert score.score == pytest.approx(spearman(VECTORS, PAIRS))
    assert (score.covered, score.total) == (150, 151)
    assert "150 of 151 pairs" in str(score)


def test_the_interval_agrees_with_scipys_bootstrap():
    cosines, ratings = [VECTORS.similarity(a, b) for a, b, _ in PAIRS], [p[2] for p in PAIRS]

    def rho(x, y, axis):
        return stats.pearsonr(stats.rankdata(x, axis=axis), stats.rankdata(y, axis=axis), axis=axis).statistic

    expected = stats.bootstrap((cosines, ratings), rho, paired=True, method="percentile", rng=0)
    found = ae.evaluate_similarity(VECTORS, PAIRS, resamples=4000).interval
    assert found == pytest.approx(tuple(expected.confidence_interval), abs=0.005)
    assert ae.evaluate_similarity(VECTORS, PAIRS, resamples=0).interval is None


def test_pairs_of_a_word_with_itself_tie():
    pairs = [(word, word, rating) for rating, word in enumerate(WORDS)] + [(WORDS[0], WORDS[9], -1)]
    expected = stats.spearmanr([1] * len(WORDS) + [0], [pair[2] for pair in pairs]).statistic
    assert ae.evaluate_similarity(VECTORS, pairs).score == pytest.approx(expected)


def test_case_rules():
    upper = [(a.upper(), b.title(), rating) for a, b, rating in PAIRS]
    assert ae.evaluate_similarity(VECTORS, upper).score == pytest.approx(spearman(VECTORS, PAIRS))
    assert ae.evaluate_similarity(cased(), PAIRS).score == pytest.approx(spearman(VECTORS, PAIRS))
    with pytest.raises(ValueError, match=r"covers none of the 150 pairs.*only as spelled"):
        ae.evaluate_similarity(VECTORS, upper, convention="stanford")


def test_integer_items_and_tagged_words(tmp_path):
    items = ae.Embeddings(range(len(WORDS)), VECTORS.vectors)
    numbered = write(tmp_path / "items.csv", [(WORDS.index(a), WORDS.index(b), r) for a, b, r in PAIRS], ",")
    assert ae.evaluate(items, numbered).score == pytest.approx(spearman(VECTORS, PAIRS))
    tagged = [(f"{a}-n", f"{b}-n", rating) for a, b, rating in PAIRS]
    for vectors in (VECTORS, ae.Embeddings([f"{word}-n" for word in WORDS], VECTORS.vectors)):
        assert ae.evaluate(vectors, tagged).score == pytest.approx(spearman(VECTORS, PAIRS))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"convention": "gensim"}, {}),
        ({"convention": "gensim", "max_words": 60}, {"restrict_vocab": 60}),
        (
            {"convention": "gensim", "max_words": 60, "unknown": "count"},
            {"restrict_vocab": 60, "dummy4unknown": True},
        ),
        ({"convention": "stanford"}, {"case_insensitive": False}),
    ],
)
def test_the_same_numbers_as_gensim(tmp_path, ours, theirs):
    vectors, pairs = cased(), write(tmp_path / "pairs.tsv", PAIRS)
    _, rho, missing = keyed(vectors).evaluate_word_pairs(pairs, **theirs)
    score = ae.evaluate_similarity(vectors, pairs, **ours)
    assert (score.score, score.coverage) == pytest.approx((rho.statistic, 1 - missing / 100))

    questions = inputs.write_questions(tmp_path / "questions.txt")
    accuracy, sections = keyed(vectors).evaluate_word_analogies(questions, **theirs)
    score = ae.evaluate_analogies(vectors, questions, **ours)
    assert 0.2 < score.score == pytest.approx(accuracy) and accuracy < 1
    for section in sections[:-1]:
        right, wrong = len(section["correct"]), len(section["incorrect"])
        assert score.sections[section["section"]].score == pytest.approx(right / (right + wrong))


@pytest.mark.filterwarnings("ignore:Call to deprecated")
@pytest.mark.parametrize("batch_words", [3, 7, 60])
def test_3cosmul_is_gensims(monkeypatch, batch_words):
    monkeypatch.setattr("alphaembed.evaluation.analogies._BATCH_COSINES", batch_words * len(WORDS))
    vectors, questions = inputs.vectors(0.8), inputs.questions() + inputs.questions(2)
    peer = keyed(vectors)
    right = [peer.most_similar_cosmul([b, c], [a], topn=1)[0][0] == d for a, b, c, d in questions]
    assert ae.evaluate_analogies(vectors, questions, method="3cosmul").score == pytest.approx(np.mean(right))
    assert ae.evaluate_analogies(vectors, questions).score != pytest.approx(np.mean(right))


@pytest.mark.parametrize("method", ["3cosadd", "3cosmul"])
def test_a_question_without_a_candidate_is_wrong(method):
    assert ae.evaluate(VECTORS.subset(WORDS[:3]), [(*WORDS[:3], WORDS[0])], method=method).score == 0


def test_a_folder_of_pairs_accepts_any_listed_answer(tmp_path):
    (tmp_path / "forms").mkdir()
    write(tmp_path / "forms/I01 [a - b].txt", [(f"t{t}f0", f"t{t}f1/absent/") for t in range(4)])
    write(tmp_path / "forms/I02.txt", [("t0f0", "t0f2"), ("t1f0", "t5f5/t1f2"), ("t2f0", "t9f4/t2f2")])
    score = ae.evaluate_analogies(inputs.vectors(0), tmp_path)
    assert (score.covered, score.total) == (16, 18)
    assert list(score.sections) == ["forms", "forms/I01 [a - b]", "forms/I02"]
    assert score.sections["forms/I01 [a - b]"].score == 1
    assert score.sections["forms/I02"].score == 0.5  # right from t0's example, and wrong from t2's


def test_purity():
    vectors = ae.Embeddings(list("abcdefg"), np.eye(3)[[0, 0, 0, 1, 1, 2, 2]])
    members = dict(zip("abcdefgh", "xxyyyzzz", strict=True))
    score = ae.evaluate_categories(vectors, members)
    assert (score.score, score.covered, score.total) == (pytest.approx(6 / 7), 7, 8)
    assert ae.evaluate_categories(vectors, members, unknown="count").score == pytest.approx(6 / 8)
    apart = np.repeat(np.eye(12), 5, axis=0) + np.random.default_rng(0).normal(0, 0.05, (60, 12))
    assert ae.evaluate_categories(ae.Embeddings(WORDS, apart), inputs.members()).score == 1
    noisy = inputs.vectors(1.5)
    assert ae.evaluate_categories(noisy, inputs.members()[::-1]) == ae.evaluate_categories(
        noisy, inputs.members()
    )


def test_documents_are_classified_by_their_mean_vector():
    train, test = inputs.documents(), inputs.documents(40, seed=1)
    test = [(label, text.upper().replace(" ", ", ")) for label, text in test]
    test = [
        ("topic0", ""),
        ("topic0", "?"),
        ("topic0", []),
        ("topic1", WORDS[:2]),
        *test,
        ("topic0", "absent"),
    ]
    score = ae.evaluate_documents(VECTORS, train, test)
    assert (score.score, score.covered, score.total) == (pytest.approx(40 / 41), 41, 45)
    assert ae.evaluate_documents(VECTORS, train).score == 1


def test_cross_validation_cannot_learn_random_labels():
    random = np.random.default_rng(0)
    vectors = ae.Embeddings(range(200), random.normal(size=(200, 300)))
    assert ae.evaluate_documents(vectors, [(n % 2, [n]) for n in range(200)]).score < 0.62


def test_models_are_compared_on_the_words_that_they_share():
    better = inputs.vectors(0.1).subset(WORDS[:50])
    upper = ae.Embeddings([word.upper() for word in WORDS[5:]], VECTORS.vectors[5:])
    shared = [pair for pair in PAIRS if {*pair[:2]} <= {*WORDS[5:50]}]
    found = ae.compare_embeddings({"a": VECTORS, "better": better, "same": upper}, PAIRS)
    assert found.shared_words == 45
    assert {score.covered for score in found.scores.values()} == {len(shared)}
    gain = found.differences["better"]
    assert gain.value == pytest.approx(spearman(better, shared) - spearman(VECTORS, shared))
    assert 0 < gain.interval[0] < gain.value < gain.interval[1] and gain.p_value < 0.01
    assert (found.differences["same"].interval, found.differences["same"].p_value) == ((0, 0), 1)
    analogies = ae.compare_embeddings({"a": VECTORS, "better": better}, inputs.questions())
    assert analogies.scores["a"] == ae.evaluate(VECTORS.subset(WORDS[:50]), inputs.questions())


def test_baselines():
    model = inputs.model()
    total = model.word_vectors.astype(float) + model.context_vectors
    centred = total - total.mean(axis=0)
    top = np.linalg.svd(centred)[2]
    expected = {
        "U": model.word_vectors,
        "U+V": total,
        "U+V-cn": total / np.linalg.norm(total, axis=0),
        "U+V-abtt": centred - centred @ top[:1].T @ top[:1],
    }
    for name, vectors in expected.items():
        np.testing.assert_allclose(ae.baseline(model, name).vectors, vectors, atol=1e-6)
    three = ae.all_but_the_top(ae.baseline(model), 3).vectors
    np.testing.assert_allclose(three, centred - centred @ top[:3].T @ top[:3], atol=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ae.evaluate(VECTORS, [("x", "y", 1), ("x", "z", 2)]), "covers none of the 2 pairs"),
        (lambda: ae.evaluate(VECTORS, [PAIRS[0], ("x", "z", 2)]), "at least two with different ratings"),
        (lambda: ae.evaluate(ae.Embeddings(WORDS, np.ones((60, 2))), PAIRS), "same cosine"),
        (lambda: ae.evaluate(VECTORS, [tuple("wxyz")]), "covers none of the 1 questions"),
        (lambda: ae.evaluate_categories(VECTORS, inputs.members()[:5]), "two categories"),
        (lambda: ae.evaluate_documents(VECTORS, inputs.documents()[::4]), "two or more labels"),
        (lambda: ae.evaluate(inputs.model(), PAIRS), "must be Embeddings"),
        (lambda: ae.evaluate(VECTORS, PAIRS, convention="glove"), "convention must be one of"),
        (lambda: ae.evaluate_analogies(VECTORS, ae.read_evaluation_set(PAIRS)), "not for analogies"),
    ],
)
def test_what_has_no_score_is_an_error(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_evaluate_command(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    VECTORS.save("ours")
    inputs.model().save("model")
    write(tmp_path / "theirs.txt", [(word, *VECTORS[word]) for word in WORDS[:50]], " ")
    write(tmp_path / "pairs.csv", PAIRS, ",")
    write(tmp_path / "members.csv", inputs.members(), ",")
    write(tmp_path / "documents.txt", inputs.documents(), " ")
    inputs.write_questions(tmp_path / "questions.txt")
    sets = [
        "pairs.csv",
        "questions.txt",
        "--categories",
        "members.csv",
        "--train-test",
        *["documents.txt"] * 2,
    ]

    scores = json.loads(cli("evaluate", "ours", *sets, "--json")[1])
    assert [score["unit"] for score in scores] == ["pairs", "questions", "words", "documents"]
    assert scores[0]["score"] == pytest.approx(spearman(VECTORS, PAIRS))
    status, out, _ = cli("evaluate", "ours", *sets, "--sections")
    assert status == 0 and "528 of 529" in out and "form4" in out and "any letter case" in out
    status, out, _ = cli("evaluate", "ours", "pairs.csv", "--against", "theirs.txt", "--against", "model")
    assert status == 0 and "+0.000 [+0.000, +0.000]" in out and "the 50 words" in out
    assert "--categories" in cli("evaluate", "ours", "members.csv")[2]
    assert "simlex999" in cli("evaluate", "ours")[2]
