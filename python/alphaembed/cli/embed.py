from typing import Any

import click

from ..alpha.settings import EmbedSettings
from ..blend.settings import BlendSettings
from ..cooccurrences import Cooccurrences
from ..model import GloveModel
from ..pipeline import embedding_settings
from ._options import (
    given,
    load_as,
    output_option,
    run_options,
    scheduler_option,
    scratch_option,
    settings_options,
)

alpha_option = click.option(
    "--alpha",
    type=float,
    help="Give the paper's α-embeddings at this α, or its limit at -inf, not the blend.",
)


@click.command("embed")
@click.argument("model")
@output_option("Where to save the vectors.")
@click.option("--counts", metavar="FILE", help="The model's counts, for the default blend.")
@settings_options(BlendSettings)
@alpha_option
@settings_options(EmbedSettings)
@scratch_option
@scheduler_option
@run_options
def command(model: str, output: str, counts: str | None, alpha: float | None, **options: Any) -> None:
    """Make vectors from the MODEL that the train command saved."""
    trained, options = load_as(GloveModel, model), given(options)
    settings = embedding_settings(alpha, options)
    if alpha is not None and counts is None:
        trained.embed(alpha, **settings, **options).save(output)
    elif alpha is None and counts is not None:
        if options.keys() & {"client", "scratch"}:
            raise click.UsageError(
                "--scheduler and --scratch apply only with --alpha: the blend is one quick pass"
            )
        trained.blend(load_as(Cooccurrences, counts), **settings, **options).save(output)
    else:
        raise click.UsageError("pass either --counts, for our default vectors, or --alpha, for the paper's")
