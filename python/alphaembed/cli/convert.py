"""alphaembed convert"""

from typing import Any

import click

from .._container import is_ours
from .._files import check_output
from ..embeddings import Embeddings
from ..interop import export, export_glove, read_glove_counts, read_glove_model, read_vectors
from ..interop._formats import FORMATS, compression_of, format_of, word_list_of
from ..store import Saved, load
from ._options import output_option, run_options


@click.command()
@click.argument("source", metavar="INPUT")
@output_option("The file to write.")
@click.option(
    "--format",
    "--to",
    "target",
    type=click.Choice([*FORMATS, "stanford", "alphaembed"]),
    help="The output's format.  [default: by its name: .txt, .bin, .vec, .npy, or else alphaembed]",
)
@click.option(
    "--from",
    "origin",
    type=click.Choice([*FORMATS, "stanford-counts", "stanford-model"]),
    help="The input's format.  [default: by its contents]",
)
@click.option("--vocab", metavar="FILE", help="Stanford's vocab.txt: read with --from, written with --to.")
@click.option("--model", type=int, help="The layout of a model in Stanford's text, as its -model.")
@click.option("--limit", type=click.IntRange(1), help="Take only this many vectors from the start.")
@click.option("--encoding", help="The encoding of the input's words.  [default: UTF-8]")
@click.option("--spaces", help="What to write for white space in a word, such as _.")
@run_options
def command(
    source: str,
    output: str,
    target: str | None,
    origin: str | None,
    vocab: str | None,
    model: int | None,
    limit: int | None,
    encoding: str | None,
    spaces: str | None,
    **run: Any,
) -> None:
    """Convert vectors, counts or a model between our files and other tools'."""
    target = target or format_of(output) or ("word2vec" if compression_of(output) else "alphaembed")
    from_stanford = origin in ("stanford-counts", "stanford-model")
    if from_stanford and target == "stanford":
        raise click.UsageError("the input is in Stanford's format already")
    if vocab is None and (target == "stanford" or origin == "stanford-counts"):
        raise click.UsageError("Stanford's files need --vocab, the name of their vocab.txt")
    if (vocab is not None or model is not None) and not (from_stanford or target == "stanford"):
        raise click.UsageError("--vocab and --model go with --to stanford, or --from one of its files")
    read, written = [("INPUT", source)], [("--output", output)]
    if vocab:
        (written if target == "stanford" else read).append(("--vocab", vocab))
    if (origin or format_of(source)) == "npy":
        read.append((f"the word list of {source}", str(word_list_of(source))))
    if target == "npy":
        written.append((f"the word list of {output}", str(word_list_of(output))))
    for name, path in written:
        check_output(path, name, read + written)
    if target == "alphaembed" and (spaces is not None or compression_of(output)):
        raise click.UsageError("our own format keeps words as they are, and isn't compressed")

    loaded: Saved
    if origin == "stanford-counts":
        loaded = read_glove_counts(source, str(vocab), encoding=encoding, **run)
    elif origin == "stanford-model":
        loaded = read_glove_model(source, vocab, model=model, encoding=encoding, **run)
    elif origin is None and is_ours(source):
        loaded = load(source, mmap=True)
    else:
        loaded = read_vectors(source, format=origin, limit=limit, encoding=encoding, **run)

    if limit is not None:
        if not isinstance(loaded, Embeddings):
            raise click.UsageError(f"--limit applies to vectors, and the input holds {loaded.KIND}")
        loaded = loaded.subset(loaded.words[:limit]) if limit < len(loaded) else loaded
    if target == "alphaembed":
        loaded.save(output)
    elif target == "stanford":
        export_glove(loaded, output, str(vocab), model=model, spaces=spaces, **run)
    elif isinstance(loaded, Embeddings):
        export(loaded, output, target, spaces=spaces, **run)
    else:
        raise click.UsageError(
            f"the input holds {loaded.KIND}, and {target} holds vectors. Choose --to stanford or "
            "--to alphaembed, or make vectors with the embed command"
        )
