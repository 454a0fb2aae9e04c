"""Other tools' files and models."""

from .exporting import export as export
from .foreign import from_gensim, from_negative_sampling
from .foreign import one_matrix_error as one_matrix_error
from .foreign import to_gensim as to_gensim
from .reading import read_vectors
from .stanford import export_glove, read_glove_counts, read_glove_model

__all__ = [
    "export_glove",
    "from_gensim",
    "from_negative_sampling",
    "read_glove_counts",
    "read_glove_model",
    "read_vectors",
]
