"""`alphaembed count`, and the arguments of every command that reads a corpus."""

import re
from pathlib import Path
from typing import Any

import click

from .._container import is_ours
from .._files import to_path
from ..counting import count_cooccurrences
from ..counting.files import read_text
from ..counting.settings import CountSettings
from ..counting.sources import Corpus
from ..store import load
from ..vocabulary import Word
from ._options import (
    F,
    ListOption,
    given,
    memory_options,
    output_option,
    run_options,
    scheduler_option,
    settings_options,
)


def parse_corpus(names: tuple[str, ...]) -> Corpus:
    """The corpus that a command's arguments name: files, folders and globs, or `-` for standard input."""
    if len(names) == 1:
        return names[0]
    if "-" in names:
        raise click.BadParameter("standard input (-) must be the whole corpus")
    return [Path(name) for name in names]


def corpus_argument(command: F) -> F:
    """Gives a command `corpus`, ready for `count_cooccurrences`."""
    parse = lambda _context, _parameter, names: parse_corpus(names)  # noqa: E731
    return click.argument("corpus", nargs=-1, required=True, callback=parse)(command)


def vocabulary_option(command: F) -> F:
    help = "Count only these words: a file of ours, or one with a word, and maybe its count, on each line."
    return click.option("--vocabulary", cls=ListOption, type=_read_words, metavar="FILE", help=help)(command)


def _read_words(name: str) -> list[Word]:
    if is_ours(path := to_path(name)):
        return load(path, mmap=True).vocabulary.words
    rows = [fields for line in read_text(path).split("\n") if (fields := re.findall(r"[^ \t\r]+", line))]
    for fields in rows:
        if len(fields) > 2 or not all(map(str.isdigit, fields[1:])):
            raise ValueError(
                f"{name} must have one word on each line, and maybe its count, not {' '.join(fields)!r:.60}"
            )
    return list(dict.fromkeys(fields[0] for fields in rows))


@click.command()
@corpus_argument
@output_option("Where to save the counts.")
@settings_options(CountSettings)
@vocabulary_option
@memory_options
@scheduler_option
@run_options
def command(corpus: Corpus, output: str, **options: Any) -> None:
    """Count which words stand near which.

    CORPUS is files, folders or globs, compressed or not, or - for standard input. They hold text,
    Wikipedia, JSON Lines or CSV; with --format baskets, rows of items; with --group and --item, events.
    """
    count_cooccurrences(corpus, **given(options)).save(output)
