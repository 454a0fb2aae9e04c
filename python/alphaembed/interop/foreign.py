"""Models that other tools trained, and our vectors as gensim's."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import vector
from .._extras import require
from .._settings import integer, number
from ..embeddings import Embeddings
from ..model import GloveModel
from ..vocabulary import Vocabulary, Word, plain_words


def one_matrix_error() -> ValueError:
    """The error for a request that needs U and V, where there is one vector per word."""
    return ValueError(
        "α-embeddings need both the word vectors U and the context vectors V, but these are one vector per "
        "word. To keep both: here, save the GloveModel; in Stanford GloVe, train with -binary 2 or -model 0 "
        "and call read_glove_model; in gensim, save the whole model, not only .wv, and call from_gensim"
    )


def from_negative_sampling(
    words: Iterable[Word],
    word_vectors: ArrayLike,
    context_vectors: ArrayLike,
    counts: ArrayLike,
    *,
    noise_power: float = 0.75,
    negative: int = 5,
) -> GloveModel:
    """A model from the two matrices of word2vec or fastText, with noise q ∝ counts^noise_power.

    With k = `negative` noise words per pair, the objective Σ p(χ|w) log σ(u·v) + k q(χ) log σ(−u·v) is
    highest at u·v = log p(χ|w) − log k q(χ). So p(χ|w) = exp(u·v + b + c), with b = log k and c = log q.
    """
    words = plain_words(words)
    counts = vector("counts", counts, len(words))
    if not (len(words) and (counts >= 1).all()):
        raise ValueError("counts must say how often each word occurred, at least once")
    power, k = number()("noise_power", noise_power), integer(1)("negative", negative)
    log_noise = power * np.log(counts)
    return GloveModel(
        Vocabulary(words, np.rint(counts)),
        word_vectors,
        context_vectors,
        np.full(len(words), np.log(k)),
        log_noise - np.logaddexp.reduce(log_noise),
        settings={"context_bias": True, "noise_power": power, "negative": k},
    )


def from_gensim(model: Any, *, noise_power: float | None = None) -> GloveModel | Embeddings:
    """A copy of a gensim Word2Vec or FastText model, ready for `embed`. KeyedVectors give plain Embeddings.

    `noise_power` is the model's `ns_exponent` by default, or ½ for one that Facebook's fastText trained.
    """
    models = require("gensim.models", "gensim")
    if isinstance(model, models.KeyedVectors):
        words = model.index_to_key  # preallocated rows have no word, and counts read from a file are made up
        rows = [row for row, word in enumerate(words) if word is not None]
        return Embeddings([words[row] for row in rows], model.vectors[rows])
    if not isinstance(model, models.Word2Vec) or isinstance(model, models.Doc2Vec):
        raise ValueError(f"model must be a Word2Vec, a FastText or KeyedVectors, not {type(model).__name__}")
    loaded = any(
        entry["event"] == "load_fasttext_format" for entry in getattr(model, "lifecycle_events", None) or ()
    )
    # gensim sets `negative` on a loaded fastText model whichever loss trained it.
    if not model.negative or (loaded and model.hs):
        raise ValueError(
            "a model trained by hierarchical softmax has vectors for tree nodes, not for contexts; "
            "train it with negative=5, or pass model.wv for its plain vectors"
        )
    if not np.any(getattr(model, "syn1neg", 0)):
        raise ValueError("the model isn't trained: it has no context vectors")
    vectors = model.wv.vectors.copy()
    if isinstance(model, models.FastText) and not loaded:
        # wv holds the mean of a word's vector and its m n-grams'. But gensim's skip-gram trains on their sum
        # over m, and its CBOW without cbow_mean on the sum itself.
        m = np.array([len(ngrams) for ngrams in model.wv.buckets_word])[:, None]
        vectors *= (m + 1) / (np.maximum(m, 1) if model.sg else m + 1 if model.cbow_mean else 1)
    if noise_power is None:
        noise_power = 0.5 if loaded else model.ns_exponent
    return from_negative_sampling(
        model.wv.index_to_key,
        vectors,
        model.syn1neg.copy(),
        model.wv.expandos["count"],
        noise_power=noise_power,
        negative=model.negative,
    )


def to_gensim(embeddings: Embeddings) -> Any:
    """A copy as gensim's KeyedVectors. Integer words become strings, since gensim takes integers as rows."""
    words = list(map(str, embeddings.words))
    keyed = require("gensim.models", "gensim").KeyedVectors(embeddings.dim)
    keyed.index_to_key, keyed.key_to_index = words, Vocabulary(words).rows
    keyed.vectors = embeddings.vectors.copy()
    if embeddings.counts is not None:
        keyed.expandos["count"] = embeddings.counts.copy()
    return keyed
