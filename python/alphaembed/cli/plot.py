"""alphaembed plot"""

from pathlib import Path
from typing import Any

import click

from .._extras import require
from .._files import atomic_write
from ..alpha.settings import EmbedSettings
from ..evaluation.sweeping import parse_alphas
from ..model import GloveModel
from ..plotting import NEIGHBOR_ALPHAS, NEIGHBOR_CANDIDATES, neighbors_size, plot, plot_neighbors
from ._options import given, output_option, run_options, settings_options
from ._queries import typed_word
from ._sets import open_model_or_vectors

_FORMATS = ("png", "svg", "pdf")


@click.command("plot")
@click.argument("source", metavar="VECTORS_OR_MODEL")
@click.argument("words", nargs=-1)
@output_option("The picture: a .png, .svg or .pdf file.")
@click.option("--neighbors", type=int, help="Nearest words to show.  [default: 0, or 10 for a model]")
@click.option(
    "--alphas", type=parse_alphas, metavar="LIST", help="For a model: the columns, such as -inf,-4,1."
)
@click.option(
    "--max-words",
    default=NEIGHBOR_CANDIDATES,
    show_default=True,
    help="For a model: seek among the first words.",
)
@settings_options(EmbedSettings, skip=["normalize"])
@run_options
def command(source: str, words: tuple[str, ...], output: str, neighbors: int | None, **options: Any) -> None:
    """Draw WORDS in two dimensions or, from a model, how one word's neighbours change with α."""
    format = Path(output).suffix[1:].lower()
    if format not in _FORMATS:
        raise click.UsageError(f"the output's name must end in one of .{', .'.join(_FORMATS)}")
    figure = require("matplotlib.figure", "plot").Figure((8, 6), layout="constrained")
    loaded, options = open_model_or_vectors(source), given(options)
    if isinstance(loaded, GloveModel):
        if len(words) != 1:
            raise click.UsageError("give one word with a model. To draw several, make vectors with embed")
        alphas, neighbors = options.pop("alphas", NEIGHBOR_ALPHAS), 10 if neighbors is None else neighbors
        word = typed_word(loaded.vocabulary, words[0])
        plot_neighbors(loaded, word, alphas, neighbors=neighbors, ax=figure.subplots(), **options)
        figure.set_size_inches(neighbors_size(len(alphas), neighbors))
    else:
        if unused := [name for name in options if name not in ("threads", "progress")]:
            raise click.UsageError(
                f"--{unused[0].replace('_', '-')} needs a model, and {source} holds vectors"
            )
        chosen = [typed_word(loaded.vocabulary, word) for word in words] or None
        plot(loaded, chosen, neighbors=neighbors or 0, ax=figure.subplots())
    # As text, and not as outlines, an SVG file's words can be searched, and the viewer finds fonts for them.
    with require("matplotlib", "plot").rc_context({"svg.fonttype": "none"}), atomic_write(output) as file:
        figure.savefig(file, format=format, dpi=150)
