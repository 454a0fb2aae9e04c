"""The paper's names for its variants, E-{0,u,ud}-{U,U+V}-{I,F}, and their vectors over a grid of α."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from .._arrays import unit_rows
from .._running import Run
from ..alpha.settings import METRICS, EmbedSettings
from ..alpha.variants import Variant
from ..embeddings import Embeddings
from ..geometry import fisher_power
from ..model import GloveModel
from ..vocabulary import Word

_REFERENCES = {"uniform": "0", "model": "u", "data": "ud"}
_METRICS: dict[str | float, str] = {"identity": "I", "fisher": "F"}
_MAX_CONDITION = 1e3
"""Up to this condition number of I, changing the metric of float32 vectors costs under two digits."""


def variant_name(reference: Any, query: str, metric: str | float) -> str:
    point = _REFERENCES[reference] if isinstance(reference, str) else "weights"
    return f"E-{point}-{query.upper()}-{_METRICS.get(metric) or f't={metric:g}'}"


VARIANTS: dict[str, dict[str, Any]] = {
    variant_name(reference, query, metric): {"reference": reference, "query": query, "metric": metric}
    for reference in _REFERENCES
    for query in ("u", "u+v")
    for metric in _METRICS
}


def choose_variants(names: str | Iterable[str] | None, settings: dict[str, Any]) -> dict[str, EmbedSettings]:
    """The named variants or, without names, the one that `settings` describe."""
    base = EmbedSettings(**settings)
    if names is None:
        return {variant_name(base.reference, base.query, base.metric): base}
    if both := [name for name in ("reference", "query", "metric") if name in settings]:
        raise ValueError(f"a variant's name sets its {both[0]}: give either variants or {both[0]}")
    spellings, chosen = {name.lower(): name for name in VARIANTS}, {}
    for given in [names] if isinstance(names, str) else names:
        if given != "all" and str(given).lower() not in spellings:
            raise ValueError(
                f"a variant is 'all' or E-{{0,u,ud}}-{{U,U+V}}-{{I,F}}, such as 'E-ud-U+V-F', not {given!r}. "
                "Its LE is α = -inf"
            )
        for name in VARIANTS if given == "all" else [spellings[given.lower()]]:
            chosen[name] = dataclasses.replace(base, **VARIANTS[name])
    if not chosen:
        raise ValueError("variants is empty")
    return chosen


def embed_variants(
    model: GloveModel,
    variants: dict[str, EmbedSettings],
    alphas: Sequence[float],
    words: list[Word] | None,
    run: Run,
) -> Iterator[tuple[str, int, Embeddings]]:
    """Each variant's name, the index of an α and its vectors.

    Variants that differ only in their metric come from one pass, since G^½ W is a d×d product away.
    """
    waiting = dict(variants)
    while waiting:
        name = next(iter(waiting))
        settings = waiting.pop(name)
        variant, maps = Variant(model, settings, words, run), {}
        for other, wanted in list(waiting.items()):
            same = dataclasses.replace(wanted, metric=settings.metric) == settings
            if same and settings.normalize and np.linalg.cond(variant.space.fisher) <= _MAX_CONDITION:
                exponent = (METRICS[str(waiting.pop(other).metric)] - METRICS[str(settings.metric)]) / 2
                power = fisher_power(variant.space.fisher, exponent)
                maps[other] = (power / np.abs(power).max()).astype(np.float32)
        for index, vectors in enumerate(variant.embed_each(alphas)):
            yield name, index, vectors
            for other, change in maps.items():
                changed = unit_rows(vectors.vectors @ change)
                yield other, index, variant.embeddings(alphas[index], changed, metric=variants[other].metric)
