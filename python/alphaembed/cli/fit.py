from typing import Any

import click

from ..alpha.settings import EmbedSettings
from ..blend.settings import BlendSettings
from ..counting.settings import CountSettings
from ..counting.sources import Corpus
from ..pipeline import fit
from ..training.checkpoint import AutoCheckpoint
from ..training.settings import TrainSettings
from ._options import given, memory_options, output_option, run_options, scheduler_option, settings_options
from .count import corpus_argument, vocabulary_option
from .embed import alpha_option

_DEFAULTS = {
    "window": "20; 10 with --stop-words or --alpha",
    "epochs": "8 to 50, by size; 25 with --alpha",
    "x_max": "10; 100 with --alpha",
}


@click.command("fit")
@corpus_argument
@output_option("Where to save the vectors.")
@settings_options(CountSettings, TrainSettings, BlendSettings, defaults=_DEFAULTS)
@alpha_option
@settings_options(EmbedSettings)
@vocabulary_option
@output_option("Also save the counts.", "--save-counts", required=False)
@output_option("Also save the model.", "--save-model", required=False)
@output_option(
    "Keeps training's state.  [default: a temporary one beside the output]", "--checkpoint", required=False
)
@memory_options
@scheduler_option
@run_options
def command(corpus: Corpus, output: str, checkpoint: str | None, **options: Any) -> None:
    """Count, train and embed in one go.

    CORPUS is files, folders or globs, compressed or not, or - for standard input.
    """
    with AutoCheckpoint(output) as own:
        fit(corpus, checkpoint=checkpoint or own, **given(options)).save(output)
