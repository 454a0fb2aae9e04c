import copy
import multiprocessing
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import alphaembed as ae
from alphaembed._running import Run
from alphaembed.training.parameters import Parameters
from alphaembed.training.schedule import count_blocks, schedule
from alphaembed.training.settings import TrainSettings
from alphaembed.training.tiles import Tiles, train_plan
from training_inputs import bits, counts_of, zipf_counts

CELL = np.dtype([("word", "u2"), ("context", "u2"), ("count", "f4")])


def stanford_rule(state, cells, x_max, power, rate, clip=100):
    """The definition, in float64. `state` is (u, v, b, c) and then their AdaGrad sums."""
    u, v, b, c, sum_u, sum_v, sum_b, sum_c = state
    cost = 0.0
    for i, j, x in cells:
        error = u[i] @ v[j] + b[i] + c[j] - np.log(float(x))
        s = min(1, (float(x) / x_max) ** power) * error
        cost += s * error / 2
        g_u, g_v = rate * np.clip(s * v[j], -clip, clip), rate * np.clip(s * u[i], -clip, clip)
        for values, sums, k, g in (
            (u, sum_u, i, g_u),
            (v, sum_v, j, g_v),
            (b, sum_b, i, s),
            (c, sum_c, j, s),
        ):
            values[k] -= g / np.sqrt(sums[k])
            sums[k] += g * g
    return cost


def state_of(parameters, n):
    (u, b), (v, c) = (parameters.get(side, np.arange(n)) for side in (0, 1))
    return [array.astype(np.float64) for array in (u, v, b, c)] + [np.ones(a.shape) for a in (u, v, b, c)]


def tiles_of(counts, blocks, seed=0):
    return Tiles(counts, blocks, seed, np.empty(counts.nnz, np.uint64), 1000, Run())


def cells_in_order(tiles, seed, epoch):
    for i, j, start, stop in tiles.plan(schedule(tiles.blocks, seed, epoch)).tolist():
        for word, context, x in tiles.cells[start:stop].view(CELL).tolist():
            yield word * tiles.blocks + i, context * tiles.blocks + j, x


def assert_close(actual, expected, simd):
    """A step is off by at most the error of the CPU's 1/√x: 1.5 · 2⁻¹² with AVX2, and 2⁻¹⁴ with AVX-512."""
    tolerance = {"avx2": 3e-3, "avx512": 5e-4, "neon": 5e-4}.get(simd, 5e-5)
    for ours, exact in zip(actual, expected, strict=True):
        assert np.linalg.norm(ours - exact) <= tolerance * np.linalg.norm(exact)


@pytest.mark.parametrize("dim", [1, 6, 14, 15, 37, 100])
def test_training_follows_the_definition(simd, dim):
    counts, settings = zipf_counts(53, 4000), {"x_max": 10, "power": 0.6, "learning_rate": 0.07, "seed": 3}
    blocks = count_blocks(53, counts.nnz)
    state, tiles = state_of(Parameters(53, dim, blocks, 3, Run()), 53), tiles_of(counts, blocks, 3)
    losses = [
        stanford_rule(state, cells_in_order(tiles, 3, e), 10, 0.6, 0.07) / counts.nnz for e in (1, 2, 3)
    ]

    model = ae.train_glove(counts, dim=dim, epochs=3, **settings)
    actual = [
        model.word_vectors,
        model.context_vectors,
        model.word_biases,
        model.context_biases,
        model.losses,
    ]
    assert_close(actual, [*state[:4], np.array(losses)], simd)


@pytest.mark.parametrize(("size", "rows"), [(0.5, 2), (0.5, 40), (12, 40)])
def test_one_tile_follows_the_definition_with_repeats_and_the_clip(simd, size, rows):
    random, dim, rate = np.random.default_rng(1), 21, 0.002
    parameters = Parameters(rows, dim, 1, 0, Run())
    for side in (0, 1):
        lengths = size ** random.uniform(-1, 1, (rows, 1))
        parameters.put(side, np.arange(rows), lengths * random.normal(size=(rows, dim)), 0)
    cells = np.zeros(601, CELL)
    cells["word"], cells["context"] = random.integers(rows, size=(2, len(cells)))
    cells["count"] = np.exp(random.normal(0, 3, len(cells)))
    state, unclipped = state_of(parameters, rows), state_of(parameters, rows)
    expected = stanford_rule(state, cells.tolist(), 5, 0.75, rate)
    stanford_rule(unclipped, cells.tolist(), 5, 0.75, rate, clip=np.inf)
    assert (np.abs(state[0] - unclipped[0]).max() > 0.5) == (size > 1)

    plan = np.array([[0, 0, 0, len(cells)]])
    (cost,) = train_plan(cells.view(np.uint64), plan, (dim, 5, 0.75, rate), parameters.values, 0, Run())
    assert_close([*state_of(parameters, rows)[:4], cost], [*state[:4], expected], simd)


@pytest.mark.parametrize("blocks", [1, 3, 16, 70])
def test_an_epoch_has_each_cell_once_and_no_round_shares_a_block(blocks):
    counts = zipf_counts(61, 3000)
    x = counts.to_scipy().tocoo()
    assert sorted(cells_in_order(tiles_of(counts, blocks), 0, 1)) == sorted(
        zip(x.row, x.col, x.data, strict=True)
    )
    rounds = schedule(blocks, 2**64 - 1, 5).reshape(blocks, blocks, 2)
    assert (np.sort(rounds, axis=1) == np.arange(blocks)[:, None]).all()


@pytest.mark.parametrize("words", [20_000, 1_000_000, 50_000_000])
def test_large_counts_have_blocks_for_many_cores(words):
    assert count_blocks(words, 4_200_000) >= 32
    assert count_blocks(words, 135_000_000) >= 64


def test_tiles_trained_one_by_one_give_the_same_bits():
    counts, run = zipf_counts(300, 100_000), Run()
    blocks = count_blocks(300, counts.nnz)
    tiles, parameters = tiles_of(counts, blocks), Parameters(300, 9, blocks, 0, run)
    for tile in schedule(blocks, 0, 1):
        tiles.train(tile[None], (9, 100, 0.75, 0.05), parameters.values, 0)
    model = ae.train_glove(counts, dim=9, epochs=1)
    assert np.array_equal(parameters.get(0, np.arange(300))[0], model.word_vectors)


def test_the_seed_alone_decides_the_bits():
    counts = zipf_counts(2000, 600_000)
    results = {bits(ae.train_glove(counts, dim=10, epochs=2, threads=threads)) for threads in (1, 2, 3, 17)}
    assert len(results) == 1
    assert bits(ae.train_glove(counts, dim=10, epochs=2, seed=1)) not in results


def planted(n=120):
    """log X of rank 4 plus biases, with a third of the cells held out."""
    random = np.random.default_rng(0)
    u, v = random.normal(0, 0.6, (2, n, 4))
    log_x = u @ v.T + random.normal(3, 0.5, (n, 1)) + random.normal(0, 0.5, n)
    return log_x, random.random((n, n)) < 2 / 3


def held_out_error(model, log_x, seen):
    fitted = model.word_vectors @ model.context_vectors.T + model.word_biases[:, None] + model.context_biases
    return np.sqrt(np.mean((fitted - log_x)[~seen] ** 2))


def test_planted_structure_is_recovered(simd):
    log_x, seen = planted()
    model = ae.train_glove(counts_of(np.exp(log_x) * seen), dim=8, epochs=100, x_max=10)
    assert held_out_error(model, log_x, seen) < 0.02


@pytest.mark.parametrize(("scale", "x_max"), [(1e-6, 100), (1e-30, 100), (1, 1e9)])
def test_counts_far_below_x_max_converge(scale, x_max):
    log_x, seen = planted()
    log_x += np.log(scale)
    model = ae.train_glove(counts_of(np.exp(log_x) * seen), dim=8, epochs=1000, x_max=x_max)
    assert held_out_error(model, log_x, seen) < 0.1
    x = np.exp(log_x)
    fitted = model.word_vectors @ model.context_vectors.T + model.word_biases[:, None] + model.context_biases
    loss = np.mean(((x / x_max) ** 0.75 * (fitted - log_x) ** 2)[seen]) / 2
    assert model.losses[-1] / loss == pytest.approx(1, abs=0.2)


def test_a_normalised_matrix_with_a_giant_cell_converges():
    log_x, seen = planted()
    x = np.exp(log_x) * seen
    x[0, 0] = 1e9
    model = ae.train_glove(counts_of(x / x.sum()), dim=8, epochs=500)
    seen[0] = seen[:, 0] = True  # the giant cell isn't of the planted form, and bends its own two vectors
    assert held_out_error(model, log_x - np.log(x.sum()), seen) < 0.1


@pytest.mark.parametrize("dim", [10, 1000])
@pytest.mark.parametrize("rate", [0.05, 0.3, 1, 10, 1e6])
def test_a_run_converges_or_says_that_it_diverged(dim, rate):
    try:
        model = ae.train_glove(zipf_counts(20, 50_000), dim=dim, learning_rate=rate)
    except ValueError as error:
        assert rate > 0.05
        assert "diverged" in str(error) and "Lower learning_rate" in str(error)
    else:
        assert rate < 1e6
        assert model.losses[-1] < model.losses[0]
        assert np.abs(model.word_vectors).max() < 100


@pytest.mark.parametrize("x", [[[1.0]], [[0, 1], [1, 0]], [[3e38, 1e-44], [1, 2]]])
def test_the_smallest_inputs_train(x):
    assert len(ae.train_glove(counts_of(x), dim=3).losses) == 25


def test_a_word_with_no_cell_leaves_the_model_and_no_vector_is_left_random():
    x = [[2, 0, 3, 1], [0, 0, 0, 0], [4, 0, 0, 5], [0, 0, 0, 0]]
    with pytest.warns(UserWarning, match=r"no cell: 'w1' \(1 in all\)"):
        model = ae.train_glove(counts_of(x), dim=4, epochs=200)
    assert model.vocabulary.words == ["w0", "w2", "w3"]
    assert not model.word_vectors[2].any()
    fitted = model.word_vectors[1] @ model.context_vectors[2] + model.word_biases[1] + model.context_biases[2]
    assert fitted == pytest.approx(np.log(5), abs=0.2)


@pytest.mark.parametrize("name", [*TrainSettings.names(), "threads", "memory", "callback", "init"])
@pytest.mark.parametrize("value", [-1, float("nan"), "many"])
def test_a_bad_argument_is_named(name, value):
    with pytest.raises(ValueError, match=f"^{name} must"):
        ae.train_glove(counts_of([[1]]), **{name: value})


def test_bad_counts_are_refused():
    with pytest.raises(ValueError, match="no cell"):
        ae.train_glove(counts_of([[0]]))
    with pytest.raises(ValueError, match="from_scipy"):
        ae.train_glove(np.eye(3))
    for column, value in ((0, -1), (0, 0), (0, np.nan), (0, np.inf), (1, 1), (-1, 1)):
        counts = ae.Cooccurrences(
            ae.Vocabulary(["a"]), np.array([0, 1]), np.int32([column]), np.float32([value])
        )
        with pytest.raises(ValueError, match=f"row 0, column {column}"):
            ae.train_glove(counts)


def test_a_callback_sees_each_epoch_and_can_stop_the_run(monkeypatch):
    counts, kept = zipf_counts(40, 5000), []
    model = ae.train_glove(counts, dim=5, callback=lambda epoch, model: kept.append(model) or epoch == 3)
    assert [bits(each) for each in kept] == [bits(ae.train_glove(counts, dim=5, epochs=e)) for e in (1, 2, 3)]
    assert (bits(model), model.settings["train"]["epochs"]) == (bits(kept[2]), 3)

    for keep in (copy.copy, lambda model: pickle.loads(pickle.dumps(model))):
        copies = []
        ae.train_glove(counts, dim=5, epochs=2, callback=lambda _, m, c=copies, k=keep: c.append(k(m)))
        assert bits(copies[0]) == bits(kept[0])

    reads, get = [], Parameters.get
    monkeypatch.setattr(Parameters, "get", lambda *arguments: reads.append(1) or get(*arguments))
    model = ae.train_glove(counts, dim=5, epochs=4, callback=lambda _, model: model.dim + len(model.losses))
    assert (len(model.losses), len(reads)) == (4, 2)


def test_ctrl_c_stops_training(interrupt):
    counts = zipf_counts(500, 200_000)
    interrupt(lambda: ae.train_glove(counts, dim=2000, epochs=10**9, threads=4))


def train_bits(_=None):
    return bits(ae.train_glove(zipf_counts(100, 20_000), dim=8, epochs=3))


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_training_works_in_threads_and_after_fork():
    expected = train_bits()
    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(train_bits, range(4))) == {expected}
    with multiprocessing.get_context("fork").Pool(1) as children:
        assert children.apply_async(train_bits).get(60) == expected


def test_the_command_trains_saves_and_reports(cli, tmp_path):
    counts, source, output = zipf_counts(40, 5000), tmp_path / "x.counts", tmp_path / "x.model"
    counts.settings = {"count": {"window": 3}}
    counts.save(source)
    status, out, err = cli("train", source, "-o", output, "--dim", 7, "--x-max", 10, "--progress")
    assert (status, out) == (0, "")
    assert f"trained 40 words × 7 on {counts.nnz:,} cells" in err
    model = ae.load(output)
    assert bits(model) == bits(ae.train_glove(counts, dim=7, x_max=10))
    assert model.settings == {"count": {"window": 3}, "train": TrainSettings(dim=7, x_max=10).to_dict()}

    for arguments, message in (
        ([source, "-o", tmp_path / "missing" / "m", "--epochs", 10**9], "folder doesn't exist"),
        ([source, "-o", source], "would overwrite"),
        ([source, "-o", output, "--learning-rate", 1e5], "diverged"),
        ([source, "-o", output, "--init", source], "holds counts"),
        ([output, "-o", tmp_path / "m"], "output of count"),
    ):
        status, _, err = cli("train", *arguments)
        assert status != 0 and message in err and err.count("\n") == 1
    assert sorted(tmp_path.iterdir()) == [source, output]
    assert bits(ae.load(output)) == bits(model)
