"""Starting from a model, or from pretrained vectors."""

from itertools import product

import numpy as np

from .._arrays import Float32, blocks, unit_rows
from ..embeddings import Embeddings
from ..model import GloveModel
from ..vocabulary import Vocabulary
from .parameters import Parameters

# Pretrained vectors come at any scale. At this length, every u·v starts within the range of log x.
_LENGTH = 2.0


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
        arrays = self.arrays()
        for part, side in product(blocks(len(self.rows), self.init.dim), (0, 1)):
            rows, sources = self.rows[part], self.sources[part]
            if isinstance(self.init, GloveModel):
                parameters.put(side, rows, arrays[side][sources], arrays[2 + side][sources])
            else:
                # The random start stays in as noise, since zero vectors would have no gradient.
                noise, biases = parameters.get(side, rows)
                parameters.put(side, rows, _LENGTH * unit_rows(arrays[0][sources]) + noise, biases)
