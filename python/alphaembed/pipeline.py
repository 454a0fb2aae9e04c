"""All three steps in one call."""

import math
from typing import Any

from .alpha.settings import EmbedSettings
from .counting import count_cooccurrences
from .counting.settings import CountSettings
from .counting.sources import Corpus
from .embeddings import Embeddings
from .training import train_glove
from .training.settings import TrainSettings


def fit(
    corpus: Corpus,
    *,
    alpha: float = -math.inf,
    threads: int | None = None,
    progress: bool | None = None,
    **settings: Any,
) -> Embeddings:
    """Counts `corpus`, trains GloVe, and embeds the words."""
    steps = [
        {name: settings.pop(name) for name in step.names() if name in settings}
        for step in (CountSettings, TrainSettings, EmbedSettings)
    ]
    if settings:
        raise TypeError(f"fit has no setting {next(iter(settings))!r}")
    counts = count_cooccurrences(corpus, **steps[0], threads=threads, progress=progress)
    model = train_glove(counts, **steps[1], threads=threads, progress=progress)
    return model.embed(alpha, **steps[2], threads=threads, progress=progress)
