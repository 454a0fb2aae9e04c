import csv
import json
import math
import re
import shutil

import numpy as np
import pytest

import alphaembed as ae
import evaluation_inputs as inputs
from alphaembed.evaluation import named
from alphaembed.experiment import report, running
from evaluation_inputs import WORDS, write

pytest.importorskip("matplotlib")
PAIRS, ODD = inputs.pairs(), "=1+1 <script>$x$|"
SETTINGS = {"dims": [8], "epochs": 3, "alphas": [-4, -1, 1], "resamples": 50, "x_max": 10}
SETS = {ODD: PAIRS, "questions": inputs.questions()}


@pytest.fixture(autouse=True)
def no_downloads(monkeypatch):
    monkeypatch.setattr(named, "fetch", lambda name: pytest.fail(f"{name} would be downloaded"))


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Each line draws words that are near one word."""
    random, clean = np.random.default_rng(0), inputs.planted(0)
    weights = np.exp(clean @ clean.T / 8)
    lines = [["the", *random.choice(WORDS, 12, p=row / row.sum())] for row in np.tile(weights, (10, 1))]
    return write(tmp_path_factory.mktemp("corpus") / "corpus.txt", lines, " ")


@pytest.fixture(scope="module")
def finished(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("experiment")
    return folder, ae.run_experiment(corpus, folder, SETS, analogies_at_alpha=True, **SETTINGS)


def test_counts_are_not_reused_when_the_name_changes_the_format(corpus, tmp_path):
    ae.run_experiment(corpus, tmp_path / "out", [PAIRS], **SETTINGS)
    table = shutil.copy(corpus, tmp_path / "corpus.csv")
    with pytest.raises(ValueError, match="is a table"):
        ae.run_experiment(table, tmp_path / "out", [PAIRS], **SETTINGS)


def test_the_results_are_those_of_the_steps_taken_apart(corpus, finished):
    folder, results = finished
    assert json.loads((folder / "results.json").read_text()) == results
    counts, found = ae.count_cooccurrences(corpus), results["models"][0]
    early, model = (ae.train_glove(counts, dim=8, epochs=epochs, x_max=10) for epochs in (2, 3))
    assert ae.load(folder / found["file"]).losses == found["losses"] == model.losses
    assert list(found["epochs"]) == ["1", "2", "3"]
    assert found["epochs"]["2"]["U"][ODD]["score"] == ae.evaluate(ae.baseline(early, "U"), PAIRS).score

    similarity, analogies = found["tasks"]["similarity"], found["tasks"]["analogies"]
    assert (len(similarity["untuned"]), len(similarity["held_out"])) == (4 + 12, 4 + 12 + 12)
    limit = model.embed(-math.inf, reference="model", query="u", metric="identity")
    assert (
        analogies["untuned"]["LE-u-U-I"]["questions"]["score"] == ae.evaluate(limit, inputs.questions()).score
    )
    chosen = ae.select_alpha(model, PAIRS, SETTINGS["alphas"], variants="E-0-U+V-F", resamples=50)
    row = similarity["held_out"]["E-0-U+V-F"]
    assert (row["alpha"], row["mean"]) == (chosen.alpha, pytest.approx(chosen.test_score, abs=1e-3))
    assert row["difference"]["value"] == pytest.approx(row["mean"] - similarity["held_out"]["U+V"]["mean"])
    curve = similarity["sweep"]["scores"]["E-0-U+V-F"][ODD]
    assert curve[1:] == pytest.approx(chosen.sweep.scores[0, :, 0], abs=1e-3)
    at_alpha = ae.evaluate(model.embed(chosen.alpha, **chosen.settings), inputs.questions())
    assert analogies["selected"]["E-0-U+V-F"]["questions"]["score"] == at_alpha.score


def test_the_report_stands_alone_and_names_stay_text(finished):
    folder, results = finished
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert "<script" not in page and "=1+1 &lt;script&gt;$x$|" in page
    assert [source[:5] for source in re.findall(r'(?:src|href)="([^"]*)', page)] == ["data:"] * 2
    assert r"=1+1 \<script\>\$x\$\|" in (folder / "tables.md").read_text(encoding="utf-8")
    with (folder / "scores.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert {row["set"] for row in rows} == {f"'{ODD}", "questions"}
    (row,) = (
        r
        for r in rows
        if (r["vectors"], r["alpha"], r["items"], r["total"]) == ("E-u-U-F", "-4.0", "all", "150")
    )
    assert (
        float(row["score"])
        == results["models"][0]["tasks"]["similarity"]["sweep"]["scores"]["E-u-U-F"][ODD][1]
    )


def test_only_the_stages_whose_inputs_changed_are_redone(corpus, finished, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "write_results", lambda *_: None)
    folder, moved = shutil.copytree(finished[0], tmp_path / "again"), tmp_path / "corpus.txt"
    shutil.copy(corpus, moved)

    def redone(sets=SETS, **changes):
        before = {(path, path.stat().st_mtime_ns) for path in (folder / "stages").iterdir()}
        ae.run_experiment(moved, folder, sets, **SETTINGS | changes)
        after = {(path, path.stat().st_mtime_ns) for path in (folder / "stages").iterdir()}
        return {re.match("[a-z]+", path.name)[0] for path, _ in after - before}

    assert redone(threads=1) == set()
    (lost,) = (folder / "stages").glob("model-d8-epoch2-*")
    weights = ae.load(lost).word_vectors
    lost.unlink()
    assert redone() == {"model"} and (ae.load(lost).word_vectors == weights).all()
    assert redone(alphas=[0]) == {"similarity"}
    assert redone(SETS | {"questions": inputs.questions(2)}) == {"epoch", "analogies"}
    assert redone(epochs=2) == {"similarity", "analogies"}
    assert redone(epochs=1, learning_rate=0.01) == {"model", "epoch", "similarity", "analogies"}
    moved.write_text(corpus.read_text().replace("the", "eht"))
    assert redone(epochs=1) == {"counts", "model", "epoch", "similarity", "analogies"}


def test_coverage_is_checked_before_training(corpus, tmp_path, monkeypatch):
    def train(*_, **__):
        raise InterruptedError

    monkeypatch.setattr(running, "train_glove", train)
    absent = [(f"x{n}", "y", n) for n in range(200)]
    with pytest.raises(ValueError, match="covers none of the 200 pairs of absent"):
        ae.run_experiment(corpus, tmp_path, {"pairs": PAIRS, "absent": absent})
    with pytest.raises(ValueError, match="can't split"):
        ae.run_experiment(corpus, tmp_path, PAIRS[:3])
    with pytest.warns(UserWarning, match="covers 150 of 350 pairs"), pytest.raises(InterruptedError):
        ae.run_experiment(corpus, tmp_path, PAIRS + absent)
    with pytest.raises(ValueError, match="in the output folder"):
        ae.run_experiment(corpus, corpus.parent, PAIRS)
    with pytest.raises(TypeError, match="give dims"):
        ae.run_experiment(corpus, tmp_path, PAIRS, dim=5)


def test_the_command_with_the_papers_settings(cli, corpus, tmp_path):
    sets = ["--categories", write(tmp_path / "members.csv", inputs.members()[:20], ",")]
    sets += ["--set", write(tmp_path / "pairs.csv", PAIRS, ",")]
    options = [
        "--paper",
        "--min-count",
        100,
        "--dims",
        "4,6",
        "--epochs",
        2,
        "--alphas",
        "0",
        "--resamples",
        0,
    ]
    status, out, _ = cli("experiment", corpus, "-o", tmp_path / "out", *sets, *options)
    assert status == 0 and "Concept categorisation, d = 6" in out and "report.html" in out
    results = json.loads((tmp_path / "out/results.json").read_text())
    assert results["settings"].items() >= {"rare": "unk", "stop_words": "english", "min_count": 100}.items()
    words = ae.load(tmp_path / "out" / results["models"][0]["file"]).vocabulary
    assert "<unk>" in words and "the" not in words
