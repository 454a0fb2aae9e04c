"""alphaembed sweep"""

from typing import Any

import click

from ..alpha.settings import EmbedSettings
from ..evaluation.matching import EvaluationSettings
from ..evaluation.selection import TUNING_SHARE, select_alpha
from ..evaluation.sweeping import ALPHAS, Sweep, parse_alphas, sweep
from ..model import GloveModel
from ._options import given, load_as, print_json
from ._sets import print_table, read_sets, scoring_options


@click.command("sweep")
@click.argument("model")
@click.argument("sets", nargs=-1)
@click.option(
    "--alphas",
    type=parse_alphas,
    metavar="LIST",
    help="Values and START:STOP:COUNT ranges, with commas.  [default: -inf, and 181 from -30 to 10]",
)
@click.option("--variant", "variants", multiple=True, metavar="NAME", help="Such as E-0-U+V-F, or all.")
@click.option(
    "--select/--no-select", default=True, show_default=True, help="Also choose α, and test the choice."
)
@click.option(
    "--tuning-share", default=TUNING_SHARE, help="The share of items to choose α on.  [default: 1/3]"
)
@scoring_options(EmbedSettings, EvaluationSettings)
def command(
    model: str,
    sets: tuple[str, ...],
    alphas: list[float] | None,
    variants: tuple[str, ...],
    select: bool,
    tuning_share: float,
    as_json: bool,
    **options: Any,
) -> None:
    """Score a MODEL's α-embeddings on SETS over a grid of α, and choose the best α."""
    datasets = read_sets(sets, options, required=True)
    arguments = (load_as(GloveModel, model), datasets, alphas or ALPHAS)
    options = given(options) | {"variants": variants or None}
    selection = select_alpha(*arguments, tuning_share=tuning_share, **options) if select else None
    swept = selection.sweep if selection else sweep(*arguments, **options)
    if as_json:
        print_json(swept.to_dict() | {"selection": selection.to_dict() if selection else None})
    else:
        _print_scores(swept)
        if selection:
            click.echo(f"\n{selection}")


def _print_scores(swept: Sweep) -> None:
    rows = [["variant", "α", *swept.tasks, "mean"]]
    rows.append(["covered", "", *(f"{n:,}/{total:,}" for n, total in swept.coverage.values()), ""])
    for name, by_alpha in zip(swept.variants, swept.scores, strict=True):
        for alpha, scores in zip(swept.alphas, by_alpha, strict=True):
            rows.append([name, f"{alpha:g}", *(f"{score:.3f}" for score in (*scores, scores.mean()))])
    print_table(rows)
    click.echo("These scores are on all items, so the best of them is tuned, and is no test score.")
