"""What `similar` and `analogy` share."""

import re

import click

from ..embeddings import Embeddings
from ..vocabulary import Word
from ._options import print_json


def typed_word(vectors: Embeddings, text: str) -> Word:
    """A command line has only strings, but the items may be integers."""
    return (
        int(text) if text not in vectors and re.fullmatch(r"-?\d+", text) and int(text) in vectors else text
    )


def print_ranked(ranked: list[tuple[Word, float]], as_json: bool) -> None:
    if as_json:
        print_json([{"word": word, "cosine": cosine} for word, cosine in ranked])
    else:
        for word, cosine in ranked:
            click.echo(f"{word}\t{cosine:.4f}")
