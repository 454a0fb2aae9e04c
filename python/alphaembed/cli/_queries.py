"""What `similar` and `analogy` share."""

import re

import click

from ..vocabulary import Vocabulary, Word
from ._options import print_json


def typed_word(words: Vocabulary, text: str) -> Word:
    """A command line has only strings, but the items may be integers."""
    return int(text) if re.fullmatch(r"-?\d+", text) and text not in words and int(text) in words else text


def print_ranked(ranked: list[tuple[Word, float]], as_json: bool) -> None:
    if as_json:
        print_json([{"word": word, "cosine": cosine} for word, cosine in ranked])
    else:
        for word, cosine in ranked:
            click.echo(f"{word}\t{cosine:.4f}")
