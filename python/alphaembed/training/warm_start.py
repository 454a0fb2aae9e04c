"""Starting from a model, or from pretrained vectors."""

import numpy as np

from .._arrays import Float32, blocks
from ..embeddings import Embeddings
from ..model import GloveModel
from ..vocabulary import Vocabulary
from .parameters import Parameters

_LENGTH = 2.0  # near that of trained GloVe vectors


class WarmStart:
    """The rows of `init` for the words of `vocabulary` that it has, by their exact spelling."""

    def __init__(self, init: GloveModel | Embeddings, vocabulary: Vocabulary, dim: int) -> None:
        if not isinstance(init, GloveModel | Embeddings):
            raise ValueError(
                f"init must be a GloveModel or Embeddings, not {type(init).__name__}. "
                "Open a file with load or read_vectors"
            )
        if init.dim != dim:
            raise ValueError(f"init has {init.dim} dimensions, but dim is {dim}. Set dim to {init.dim}")
        known = init.vocabulary.rows
        sources = np.array([known.get(word, -1) for word in vocabulary], np.intp)
        self.init, self.rows = init, np.flatnonzero(sources >= 0)
        self.sources = sources[self.rows]
        if not len(self.rows):
            raise ValueError(
                f"init has none of the counts' words: it starts with {init.vocabulary.words[:3]}, "
                f"and they start with {vocabulary.words[:3]}"
            )

    def arrays(self) -> list[Float32]:
        init = self.init
        if isinstance(init, Embeddings):
            return [init.vectors]
        return [init.word_vectors, init.context_vectors, init.word_biases, init.context_biases]

    def apply(self, parameters: Parameters) -> None:
        parts = [(self.rows[part], self.sources[part]) for part in blocks(len(self.rows), self.init.dim)]
        if isinstance(self.init, GloveModel):
            arrays = self.arrays()
            for rows, sources in parts:
                for side in (0, 1):
                    parameters.put(side, rows, arrays[side][sources], arrays[2 + side][sources])
            return
        # Other tools' vectors come at any scale, so only their directions and relative lengths are kept.
        vectors = self.init.vectors
        squares = sum(np.square(vectors[sources], dtype=np.float64).sum() for _, sources in parts)
        scale = np.float64(_LENGTH * np.sqrt(len(self.rows) / squares) if squares else 0)
        for rows, sources in parts:
            for side in (0, 1):
                # The random start stays in as noise, since zero vectors would have no gradient.
                noise, biases = parameters.get(side, rows)
                parameters.put(side, rows, scale * vectors[sources] + noise, biases)
