import math
import time

import click

from ..counting import count_cooccurrences
from ..demo import stdlib_documents
from ..training import train_glove
from ._options import run_options

WORDS = ("file", "socket", "thread", "integer", "error")
ALPHAS = (1, -1, -4, -math.inf)


@click.command("demo")
@run_options
def command(threads: int | None, progress: bool | None) -> None:
    """Run the whole job on the text of Python's standard library."""
    start = time.perf_counter()
    counts = count_cooccurrences(stdlib_documents(), stop_words="english", threads=threads, progress=progress)
    model = train_glove(counts, dim=50, x_max=10, threads=threads, progress=progress)
    embedded = list(model.embed_each(ALPHAS, reference="uniform", threads=threads, progress=progress))
    click.echo(
        f"Counted, trained and embedded {len(model.vocabulary):,} words of Python's standard library "
        f"in {time.perf_counter() - start:.1f} s. Nearest neighbours:"
    )
    for word in (word for word in WORDS if word in model.vocabulary):
        click.echo(f"\n{word}")
        for alpha, vectors in zip(ALPHAS, embedded, strict=True):
            click.echo(f"  α = {alpha:<5} {' '.join(str(near) for near, _ in vectors.most_similar(word, 7))}")
