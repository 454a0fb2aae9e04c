"""U, V → W: α-embeddings and their limits."""

from .dense import alpha_embeddings, limit_embeddings, model_unigram
from .sparse import embed_distributions

__all__ = ["alpha_embeddings", "embed_distributions", "limit_embeddings", "model_unigram"]
