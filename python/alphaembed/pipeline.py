"""All three steps in one call."""

import os
from collections.abc import Iterator
from typing import Any

from ._files import PathLike, check_output, to_path
from ._settings import Settings
from .alpha.settings import EmbedSettings, check_alpha
from .blend.settings import X_MAX, BlendSettings, counting_defaults, epochs_for
from .counting import count_cooccurrences
from .counting.files import find_files
from .counting.settings import CountSettings
from .counting.sources import Corpus
from .embeddings import Embeddings
from .training import train_glove
from .training.budget import leave_room
from .training.settings import TrainSettings

_CLUSTER = ("scratch", "client")
_BOTH = ("memory", *_CLUSTER)


def fit(
    corpus: Corpus,
    *,
    alpha: float | None = None,
    save_counts: PathLike | None = None,
    save_model: PathLike | None = None,
    threads: int | None = None,
    progress: bool | None = None,
    **settings: Any,
) -> Embeddings:
    """Counts `corpus`, trains GloVe, and returns a vector for each word.

    `settings` are the keywords of `count_cooccurrences`, `train_glove` and the last step. By default that is
    `GloveModel.blend`: the window is 20 unless there is a stop list, and GloVe trains with x_max=10 for 8
    epochs, or up to 50 on a small corpus. With `alpha` it is `GloveModel.embed`, the paper's α-embedding,
    and the first two steps keep their own defaults.

    `save_counts` and `save_model` name files that keep the first two steps' results.
    """
    counting = _take(settings, CountSettings, "vocabulary", *_BOTH)
    training = _take(settings, TrainSettings, "callback", "init", "checkpoint")
    embedding = embedding_settings(alpha, settings)
    if settings:
        raise TypeError(f"fit has no setting {next(iter(settings))!r}")
    _check_outputs(
        corpus, save_counts=save_counts, save_model=save_model, checkpoint=training.get("checkpoint")
    )
    running: dict[str, Any] = {"threads": threads, "progress": progress}

    if alpha is None:
        own = {name: value for name, value in counting.items() if name in CountSettings.names()}
        counting = counting_defaults(corpus, CountSettings(**own)) | counting
    counts = count_cooccurrences(corpus, **counting, **running)
    if save_counts is not None:
        counts.save(save_counts)
    if alpha is None:
        training = {"x_max": X_MAX, "epochs": epochs_for(counts.nnz)} | training
    dim = training.get("dim", TrainSettings.dim)
    counts = leave_room(counts, dim, counting.get("memory"), counting.get("scratch"))
    model = train_glove(
        counts, **training, **{name: counting[name] for name in _BOTH if name in counting}, **running
    )
    if save_model is not None:
        model.save(save_model)
    if alpha is None:
        return model.blend(counts, **embedding, **running)
    del counts
    running |= {name: counting[name] for name in _CLUSTER if name in counting}
    return model.embed(alpha, **embedding, **running)


def embedding_settings(alpha: float | None, settings: dict[str, Any]) -> dict[str, Any]:
    """Takes the last step's settings out of `settings`: the blend's, or with `alpha` the paper's."""
    if alpha is not None:
        check_alpha("alpha", alpha)
    used, unused = (BlendSettings, EmbedSettings) if alpha is None else (EmbedSettings, BlendSettings)
    for name in settings.keys() & unused.names():
        raise ValueError(f"{name} applies only {'with' if alpha is None else 'without'} alpha")
    return _take(settings, used)


def files_at_risk(corpus: Corpus, output: PathLike) -> Iterator[tuple[str, PathLike]]:
    """The corpus's files, for `check_output`. None if `output` is new, or if they come from an iterator."""
    if to_path(output).exists():
        entries = corpus if isinstance(corpus, list | tuple) else [corpus]
        for entry in entries:
            if isinstance(entry, os.PathLike) or (entry is corpus and isinstance(entry, str)):
                yield from (("in the corpus", file or "-") for file in find_files(entry))


def _check_outputs(corpus: Corpus, **paths: object) -> None:
    outputs = [(name, path) for name, path in paths.items() if isinstance(path, str | os.PathLike)]
    for name, path in outputs:
        check_output(path, name, [*outputs, *files_at_risk(corpus, path)])


def _take(settings: dict[str, Any], step: type[Settings], *others: str) -> dict[str, Any]:
    """Removes one step's settings, and checks them before any work starts."""
    own = {name: settings.pop(name) for name in step.names() if name in settings}
    checked = step(**own)
    return {name: getattr(checked, name) for name in own} | {
        name: settings.pop(name) for name in others if name in settings
    }
