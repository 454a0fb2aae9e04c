"""How much a context says about the words around it."""

import numpy as np

from .._arrays import Float64
from ..vocabulary import Vocabulary

CONTEXT_POWER = -0.2


def context_weights(vocabulary: Vocabulary, frequencies: Float64 | None = None) -> Float64:
    """Frequent contexts say less about a word. Without counts, all weigh the same."""
    known = vocabulary.counts if frequencies is None else frequencies
    if known is None:
        return np.ones(len(vocabulary))
    return np.asarray(np.where(known > 0, known, 1) ** CONTEXT_POWER)
