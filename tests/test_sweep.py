import json
import math
import multiprocessing
import os
import weakref

import numpy as np
import pytest
from scipy import stats

import alphaembed as ae
import evaluation_inputs as inputs
from alphaembed import geometry
from alphaembed.evaluation.sweeping import ALPHAS, parse_alphas
from alphaembed.evaluation.variants import VARIANTS
from evaluation_inputs import WORDS, write

MODEL, PAIRS = inputs.model(), inputs.pairs()
GRID = [-math.inf, -8, -4, -2, -1, 0, 0.5, 1, 2, 3, 5]


def test_scores_are_those_of_the_definition():
    swept = ae.sweep(MODEL, PAIRS[:40], GRID[1:])
    v, q = MODEL.context_vectors, MODEL.vocabulary.counts / MODEL.vocabulary.counts.sum()
    p = geometry.conditional(MODEL.word_vectors + v, v)
    a, b = ([WORDS.index(pair[side]) for pair in PAIRS[:40]] for side in (0, 1))
    for alpha, score in zip(swept.alphas, swept.scores[0, :, 0], strict=True):
        cosines = geometry.similarity(p[a], p[b], v, q, alpha)
        assert score == pytest.approx(stats.spearmanr(cosines, [pair[2] for pair in PAIRS[:40]]).statistic)


@pytest.mark.parametrize("scale", [1, 1e-4])
def test_every_variant_gets_its_own_vectors_however_fisher_is_conditioned(scale):
    v = (
        MODEL.context_vectors
        * np.r_[scale, np.ones(inputs.DIM - 1)]
        @ stats.ortho_group.rvs(16, random_state=0)
    )
    model, seen = ae.GloveModel(MODEL.vocabulary, MODEL.word_vectors, v), []

    def error(vectors):
        made = dict(vectors.settings["embed"])
        seen.append(made)
        return np.abs(vectors.vectors - model.embed(**made | {"alpha": float(made["alpha"])}).vectors).max()

    swept = ae.sweep(model, error, [-math.inf, -1], variants="all")
    assert swept.variants == list(VARIANTS) and len({str(made) for made in seen}) == 24
    assert swept.scores.max() < 1e-5


def test_every_kind_of_task_scores_as_it_does_alone():
    tasks = {
        "pairs": PAIRS[:20],
        "members": ae.read_evaluation_set(inputs.members()[30:], "categories"),
        "documents": ae.read_evaluation_set(inputs.documents(), "documents"),
        "questions": inputs.questions(),
    }
    for chosen in (tasks, {name: tasks[name] for name in list(tasks)[:3]}):
        swept = ae.sweep(MODEL, chosen, [-1, 1], reference="uniform", metric=-1, max_words=55)
        assert (swept.variants, swept.tasks) == (["E-0-U+V-t=-1"], list(chosen))
        for alpha, scores in zip(swept.alphas, swept.scores[0], strict=True):
            vectors = MODEL.embed(alpha, reference="uniform", metric=-1)
            alone = [ae.evaluate(vectors, task, max_words=55, resamples=0).score for task in chosen.values()]
            assert scores == pytest.approx(alone)


def test_only_the_needed_words_are_embedded_one_alpha_at_a_time(monkeypatch):
    from alphaembed.alpha.variants import Variant

    made, make = [], Variant.embeddings

    def watched(*arguments):
        assert sum(vectors() is not None for vectors in made) <= 1
        vectors = make(*arguments)
        assert set(vectors.words) == {*PAIRS[0][:2], *PAIRS[1][:2], WORDS[0]}
        made.append(weakref.ref(vectors))
        return vectors

    monkeypatch.setattr(Variant, "embeddings", watched)
    swept = ae.sweep(MODEL, [PAIRS[:2], len], words=WORDS[:1])
    assert len(made) == len(ALPHAS) == 182 and (swept.scores[0, :, 1] == 1).all()


def test_the_choice_sees_only_the_tuning_items():
    from alphaembed.evaluation.selection import split_items

    chosen = ae.select_alpha(MODEL, PAIRS, GRID, variants=["E-0-U-I", "e-ud-u+v-f"])
    (tuning,), _ = split_items(chosen.sweep._tasks, 1 / 3)
    tune, test = ([pair for pair, used in zip(PAIRS, tuning, strict=True) if used == side] for side in (1, 0))
    assert (len(tune), len(test)) == (50, 100) and "50 covered, seed 0" in chosen.split
    tuned = ae.sweep(MODEL, tune, GRID, variants=chosen.sweep.variants).scores
    assert chosen.tuning_score == pytest.approx(tuned.max())
    assert tuned[chosen.sweep.variants.index(chosen.variant), GRID.index(chosen.alpha)] == tuned.max()
    alone = ae.evaluate(MODEL.embed(chosen.alpha, **chosen.settings), test)
    assert (chosen.test_score, chosen.test["set"].covered) == (pytest.approx(alone.score, abs=1e-3), 100)
    assert chosen.test_interval[0] < chosen.test_score < chosen.test_interval[1]


def test_a_pair_that_two_sets_share_is_on_one_side():
    swapped = [(b.upper(), a, rating) for a, b, rating in PAIRS[::-1]]
    first, second = ae.select_alpha(MODEL, [PAIRS, swapped], GRID).test.values()
    assert first.score == pytest.approx(second.score)
    chosen = ae.select_alpha(MODEL, PAIRS, GRID, test=swapped[:90])
    assert "without the 90 items" in chosen.split
    assert chosen.tuning_score == pytest.approx(ae.sweep(MODEL, PAIRS[:60], GRID).scores.max())


def test_functions_are_tuned_and_tested_apart():
    def alpha_of(vectors):
        return vectors.settings["embed"]["alpha"]

    chosen = ae.select_alpha(MODEL, lambda vectors: -abs(alpha_of(vectors) + 2), GRID[1:], test=alpha_of)
    assert (chosen.alpha, chosen.tuning_score, chosen.test_score, chosen.test_interval) == (-2, 0, -2, None)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ae.select_alpha(MODEL, len, GRID), "give test="),
        (lambda: ae.select_alpha(MODEL, PAIRS, GRID, test=PAIRS), "in the test too"),
        (lambda: ae.select_alpha(MODEL, PAIRS[:3], GRID), "can't split"),
        (lambda: ae.sweep(MODEL, lambda _: math.nan, [0]), "finite number"),
        (lambda: ae.sweep(MODEL, PAIRS, []), "alphas must hold"),
        (lambda: ae.sweep(MODEL, [], GRID), "no task"),
        (lambda: ae.sweep(MODEL, PAIRS, variants="LE-ud-U-F"), "α = -inf"),
        (lambda: ae.sweep(MODEL, PAIRS, variants="all", query="u"), "either variants or query"),
        (lambda: ae.sweep(inputs.vectors(), PAIRS), "need U and V"),
        (lambda: parse_alphas("0:1:999999999"), "START:STOP:COUNT"),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_sweep_command(cli, tmp_path):
    MODEL.save(tmp_path / "model")
    arguments = ["sweep", tmp_path / "model", write(tmp_path / "pairs.tsv", PAIRS), "--alphas", "-inf,-2:1:4"]
    found = json.loads(cli(*arguments, "--query", "u", "--json")[1], parse_constant=pytest.fail)
    expected = ae.select_alpha(MODEL, PAIRS, [-math.inf, -2, -1, 0, 1], query="u")
    assert found["alphas"] == ["-inf", -2, -1, 0, 1]
    assert found["scores"] == {"E-ud-U-F": {"pairs": expected.sweep.scores[0, :, 0].tolist()}}
    assert found["selection"]["test_score"] == expected.test_score
    status, out, _ = cli(*arguments, "--variant", "all")
    assert status == 0 and "150/150" in out and "E-u-U-I" in out and "tested on the other 100" in out
    assert "tested on" not in cli(*arguments, "--no-select")[1]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_an_iterator_made_before_a_fork_works_in_the_child():
    model = ae.GloveModel(range(50), *np.random.default_rng(0).random((2, 50, 4)))
    expected, waiting = (model.embed_each([0, -np.inf], reference="uniform") for _ in range(2))
    expected = [found.vectors for found in expected]

    def check():
        assert np.array_equal([found.vectors for found in waiting], expected)

    child = multiprocessing.get_context("fork").Process(target=check)
    child.start()
    child.join(20)
    child.kill()
    assert child.exitcode == 0
