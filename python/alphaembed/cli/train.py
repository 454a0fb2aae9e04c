"""`alphaembed train`: counts → a model."""

from typing import Any

import click

from ..cooccurrences import Cooccurrences
from ..store import load
from ..training import train_glove
from ..training.checkpoint import AutoCheckpoint
from ..training.settings import TrainSettings
from ._options import (
    given,
    load_as,
    memory_options,
    output_option,
    run_options,
    scheduler_option,
    settings_options,
)


@click.command("train")
@click.argument("counts")
@output_option("Where to save the model.")
@settings_options(TrainSettings)
@click.option("--init", metavar="FILE", help="A model or embeddings to start from.")
@output_option(
    "Keeps the run's state, to resume it or add epochs.  [default: a temporary one beside the output]",
    "--checkpoint",
    required=False,
)
@memory_options
@scheduler_option
@run_options
def command(counts: str, output: str, init: str | None, checkpoint: str | None, **options: Any) -> None:
    """Train GloVe on the COUNTS that the count command saved."""
    cells = load_as(Cooccurrences, counts)
    start = None if init is None else load(init)
    if isinstance(start, Cooccurrences):
        raise ValueError(f"--init needs a model or embeddings, but {init} holds counts")
    with AutoCheckpoint(output) as own:
        train_glove(cells, init=start, checkpoint=checkpoint or own, **given(options)).save(output)
