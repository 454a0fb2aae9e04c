import click

from ..embeddings import Embeddings
from ._options import json_option, load_as
from ._queries import print_ranked, typed_word


@click.command("similar")
@click.argument("vectors")
@click.argument("word")
@click.option("-k", "--k", default=10, show_default=True, help="How many neighbours.")
@json_option
def command(vectors: str, word: str, k: int, as_json: bool) -> None:
    """List a word's nearest neighbours, with their cosines."""
    embeddings = load_as(Embeddings, vectors)
    print_ranked(embeddings.most_similar(typed_word(embeddings.vocabulary, word), k), as_json)
