"""A scikit-learn transformer from documents to vectors."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

import alphaembed

from ._arrays import Float32
from ._extras import require
from .embeddings import Embeddings

if not TYPE_CHECKING:
    require("sklearn", "sklearn")

from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

_RUNNING = {"threads", "progress"}


class DocumentEmbedder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Learns word vectors from documents with `alphaembed.fit`, and gives one vector per document.

    Every keyword of `alphaembed.fit` is a parameter, with the same default. With `embeddings`, those vectors
    are used and nothing is learnt. After `fit`, the word vectors are in `embeddings_`.
    """

    def __init__(self, embeddings: Embeddings | None = None, **settings: Any) -> None:
        self.embeddings = embeddings
        self.set_params(**settings)

    # scikit-learn finds parameters in the signature, which would have to repeat all of fit's.
    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name == name.strip("_")}

    def set_params(self, **settings: Any) -> Self:
        for name, value in settings.items():
            if name != name.strip("_") or hasattr(type(self), name):
                raise ValueError(f"{name!r} is not a parameter of DocumentEmbedder")
            setattr(self, name, value)
        return self

    def fit(self, X: Iterable[Any], y: Any = None) -> Self:
        settings = self.get_params()
        embeddings, documents = settings.pop("embeddings"), _documents(X)
        if embeddings is None:
            embeddings = alphaembed.fit(documents, **settings)
        elif not isinstance(embeddings, Embeddings):
            raise ValueError(f"embeddings must be Embeddings or None, not {type(embeddings).__name__}")
        elif unused := sorted(settings.keys() - _RUNNING):
            raise ValueError(
                f"with embeddings= nothing is learnt, so {', '.join(unused)} would have no effect"
            )
        self.embeddings_: Embeddings = embeddings
        return self

    def transform(self, X: Iterable[Any]) -> Float32:
        check_is_fitted(self)
        return self._embed(_documents(X))

    def fit_transform(self, X: Iterable[Any], y: Any = None) -> Float32:
        documents = _documents(X)  # a generator can be read only once
        return self.fit(documents)._embed(documents)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        check_is_fitted(self)
        return np.array([f"documentembedder{column}" for column in range(self.embeddings_.dim)], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _embed(self, documents: list[Any]) -> Float32:
        running = {name: getattr(self, name, None) for name in _RUNNING}
        return self.embeddings_.embed_documents(documents, **running)


def _documents(X: Any) -> list[Any]:
    """One document per sample: text, or a list of tokens."""
    if isinstance(X, str) or not isinstance(X, Iterable) or getattr(X, "ndim", 1) != 1:
        raise ValueError(
            "X must be one column of documents, such as a list of strings or table['text'], "
            f"not {type(X).__name__}{getattr(X, 'shape', '')}"
        )
    return [_document(sample) for sample in X]


def _document(sample: Any) -> Any:
    if isinstance(sample, str | list):
        return sample
    if isinstance(sample, tuple | np.ndarray):
        return list(sample)
    if str(sample) in ("None", "nan", "<NA>"):  # the missing values of Python, NumPy and pandas
        return ""
    raise ValueError(f"a document must be a string or a list of tokens, not {type(sample).__name__}")
