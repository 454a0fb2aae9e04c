import click

from ..embeddings import Embeddings
from ._options import json_option, load_as
from ._queries import print_ranked, typed_word


@click.command("analogy")
@click.argument("vectors")
@click.argument("words", nargs=3, metavar="A B C")
@click.option("-k", "--k", default=1, show_default=True, help="How many answers.")
@json_option
def command(vectors: str, words: tuple[str, str, str], k: int, as_json: bool) -> None:
    """Answer "A is to B as C is to what?"."""
    embeddings = load_as(Embeddings, vectors)
    a, b, c = (typed_word(embeddings.vocabulary, word) for word in words)
    print_ranked(embeddings.analogy(a, b, c, k), as_json)
