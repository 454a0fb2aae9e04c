"""What the commands that score share: the options that name evaluation sets, and text tables."""

from collections.abc import Callable, Collection, Sequence
from functools import reduce
from typing import Any

import click

from .._container import is_ours
from .._settings import Settings
from ..embeddings import Embeddings
from ..evaluation.baselines import baseline
from ..evaluation.named import named_sets
from ..evaluation.reading import read_evaluation_set
from ..evaluation.sets import KINDS, EvaluationSet
from ..interop import read_vectors
from ..model import GloveModel
from ..store import load
from ._options import F, json_option, run_options, settings_options

# --documents is a setting of counting.
_OPTIONS = {kind: kind for kind in KINDS} | {"documents": "labelled"}


def scoring_options(*classes: type[Settings], skip: Collection[str] = ()) -> Callable[[F], F]:
    """The options that `read_sets` takes, those of the settings `classes`, and those of every long run."""
    options: list[Callable[[F], F]] = [
        *(
            click.option(
                f"--{name}", multiple=True, metavar="SET", help=f"A set for {kind}. Repeat it for more."
            )
            for kind, name in _OPTIONS.items()
        ),
        click.option(
            "--train-test", nargs=2, multiple=True, metavar="TRAIN TEST", help="Documents in two parts."
        ),
        click.option("--columns", metavar="A,B,C", help="The sets' columns, by name or by number from 1."),
        click.option("--set-encoding", metavar="NAME", help="The sets' encoding.  [default: UTF-8]"),
        settings_options(*classes, skip=skip),
        json_option,
        run_options,
    ]
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


def read_sets(sources: Sequence[str], options: dict[str, Any], required: bool) -> list[EvaluationSet]:
    """Reads `sources`, whose rows show their kind, and the sets in `options`, from which it removes them."""
    columns, encoding = options.pop("columns"), options.pop("set_encoding")
    if columns is not None:
        columns = [int(column) if column.strip().isdecimal() else column for column in columns.split(",")]
    given: list[tuple[Any, str | None]] = [(source, None) for source in sources]
    given += [(source, kind) for kind, name in _OPTIONS.items() for source in options.pop(name)]
    given += [(tuple(pair), "documents") for pair in options.pop("train_test")]
    if required and not given:
        raise click.UsageError(f"give a set: a file, a folder, or one of {', '.join(named_sets())}")
    return [read_evaluation_set(source, kind, columns=columns, encoding=encoding) for source, kind in given]


def open_model_or_vectors(path: str) -> GloveModel | Embeddings:
    loaded = load(path, mmap=True) if is_ours(path) else read_vectors(path)
    if not isinstance(loaded, GloveModel | Embeddings):
        raise ValueError(f"{path} holds {loaded.KIND}, but this command needs vectors or a model")
    return loaded


def open_vectors(path: str, of_model: str) -> Embeddings:
    loaded = open_model_or_vectors(path)
    return loaded if isinstance(loaded, Embeddings) else baseline(loaded, of_model)


def print_table(rows: Sequence[Sequence[str]], left: int = 1) -> None:
    """Prints aligned columns: the first `left` of them to the left, the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            cell.ljust(width) if index < left else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        click.echo("  ".join(cells).rstrip())
