"""alphaembed evaluate"""

import dataclasses
from typing import Any

import click

from ..evaluation.baselines import BASELINES
from ..evaluation.comparison import compare_embeddings
from ..evaluation.matching import EvaluationSettings
from ..evaluation.scoring import evaluate
from ..evaluation.task import Score
from ._options import given, print_json
from ._sets import open_vectors, print_table, read_sets, scoring_options


@click.command("evaluate")
@click.argument("vectors")
@click.argument("sets", nargs=-1)
@click.option(
    "--against",
    multiple=True,
    metavar="VECTORS",
    help="Other vectors to compare, on the words that all have.",
)
@click.option(
    "--baseline", type=click.Choice(BASELINES), default="U+V", show_default=True, help="A model's vectors."
)
@click.option("--sections", is_flag=True, help="Also list each section of an analogy set.")
@scoring_options(EvaluationSettings)
def command(
    vectors: str,
    sets: tuple[str, ...],
    against: tuple[str, ...],
    baseline: str,
    sections: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Score VECTORS, ours or another tool's, on SETS: files, or names such as simlex999."""
    if vectors in against:
        raise click.UsageError(f"--against needs other vectors than {vectors}")
    datasets = read_sets(sets, options, required=True)
    models = {path: open_vectors(path, baseline) for path in (vectors, *against)}
    if against:
        comparisons = [compare_embeddings(models, dataset, **given(options)) for dataset in datasets]
        if as_json:
            return print_json([dataclasses.asdict(comparison) for comparison in comparisons])
        rows = [["vectors", *_HEADER, "difference from the first"]]
        for comparison in comparisons:
            for name, score in comparison.scores.items():
                difference = str(comparison.differences.get(name, ""))
                first, *rest = _rows(score, sections)
                rows += [[name, *first, difference], *(["", *row, ""] for row in rest)]
        scores = [comparison.scores[vectors] for comparison in comparisons]
        print_table(rows, left=3)
        click.echo(f"Compared on the {comparisons[0].shared_words:,} words that all the vectors have.")
    else:
        scores = [evaluate(models[vectors], dataset, **given(options)) for dataset in datasets]
        if as_json:
            return print_json([score.to_dict() for score in scores])
        print_table([_HEADER, *(row for score in scores for row in _rows(score, sections))], left=2)
    for rule in dict.fromkeys(score.rule for score in scores):
        click.echo(f"{', '.join(score.name for score in scores if score.rule == rule)}: {rule}.")
    for dataset in datasets:
        if dataset.credit:
            click.echo(f"{dataset.name} is by {dataset.credit}.")


_HEADER = ["set", "measure", "score", "95% interval", "covered"]


def _rows(score: Score, sections: bool, indent: str = "") -> list[list[str]]:
    interval = "{:.3f} to {:.3f}".format(*score.interval) if score.interval else ""
    covered = f"{score.covered:,} of {score.total:,}"
    parts = [row for part in score.sections.values() if sections for row in _rows(part, False, "  ")]
    return [[indent + score.name, score.measure, f"{score.score:.3f}", interval, covered], *parts]
