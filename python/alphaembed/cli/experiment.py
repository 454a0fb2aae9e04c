"""alphaembed experiment"""

from pathlib import Path
from typing import Any

import click

from ..counting.sources import Corpus
from ..experiment.running import CLASSES, run_experiment
from ..experiment.tables import summary_table
from ._options import given, memory_options, print_json
from ._sets import print_table, read_sets, scoring_options
from .count import corpus_argument


@click.command("experiment")
@corpus_argument
@click.option(
    "-o", "--output", required=True, metavar="FOLDER", help="For the report, and for finished stages."
)
@click.option(
    "--paper",
    is_flag=True,
    help="Start from the paper's settings: stop words out, min count 1000 with <unk>, window 10, "
    "dims 100,200,300 and 1000 epochs.",
)
@click.option(
    "--set",
    "sets",
    multiple=True,
    metavar="SET",
    help="A file, a folder or a name. Repeat it for more.  [default: seven usual sets, which are downloaded]",
)
@scoring_options(*CLASSES, skip=["dim"])
@memory_options
def command(corpus: Corpus, output: str, sets: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Redo the paper's experiment on CORPUS: count, train, sweep every variant, and write a report."""
    datasets = read_sets(sets, options, required=False)
    results = run_experiment(corpus, output, datasets or None, **given(options))
    if as_json:
        return print_json(results)
    summary = summary_table(results)
    print_table([summary.header, *summary.rows], left=2)
    click.echo(f"{summary.note}\nThe report is {Path(output) / 'report.html'}")
