"""Document classification: the accuracy of a linear model on the mean of each document's word vectors."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from .. import _core
from .._arrays import Float64
from .._extras import require
from .._parallel import one_blas_thread
from .._running import Run
from ..counting.plan import Plan, Store
from ..counting.settings import CountSettings
from ..counting.sources import Source
from ..counting.tokens import tokenize
from ..counting.words import choose_words
from ..embeddings import Embeddings
from ..text import TextSettings
from ..vocabulary import Word
from .matching import Matcher, Rows
from .sets import DocumentSet
from .task import Outcomes, Task

_FOLDS = 5


class DocumentTask(Task):
    KIND, MEASURE, UNIT = DocumentSet.KIND, "accuracy", "documents"

    def __init__(self, dataset: DocumentSet, matcher: Matcher) -> None:
        from scipy.sparse import csr_array

        require("sklearn", "sklearn")
        self.texts = [document.text for document in dataset.documents]
        documents = dataset.documents + dataset.train
        text = matcher.vocabulary.text or TextSettings(lowercase=False)
        words, tokens, owners = _tokenized([document.text for document in documents], text)
        rows = matcher.rows(words)[tokens]
        needed, columns = np.unique(rows[rows >= 0], return_inverse=True)
        owners = owners[rows >= 0]
        lengths = np.bincount(owners, minlength=len(documents))
        super().__init__(dataset.name, matcher, lengths[: len(self.texts)] > 0, needed)
        self.rule += f"; {len(owners) / len(rows):.1%} of the tokens are known"
        self.means = csr_array((1 / lengths[owners], (owners, columns)), shape=(len(documents), len(needed)))
        self.labels = np.array([document.label.lower() for document in documents])
        self.splits = self._splits(np.flatnonzero(lengths), bool(dataset.train))

    def outcomes(self, vectors: Embeddings, place: Rows, run: Run) -> Outcomes:
        features = self.means @ vectors.vectors[place[self.needed]].astype(np.float64)
        right = np.zeros(len(self.known), bool)
        for train, test in self.splits:
            right[test] = _predict(features[train], self.labels[train], features[test]) == self.labels[test]
        return right

    def item_keys(self) -> list[Hashable]:
        return [str(text) for text in self.texts]

    def _splits(self, covered: Rows, has_train: bool) -> list[tuple[Rows, Rows]]:
        """The set's own split or, without one, folds that each have their share of every label."""
        if has_train:
            splits = [(covered[covered >= len(self.texts)], covered[covered < len(self.texts)])]
        else:
            shuffled = np.random.default_rng(self.settings.seed).permutation(covered)
            dealt = shuffled[np.argsort(self.labels[shuffled], kind="stable")]
            folds = [dealt[fold::_FOLDS] for fold in range(min(_FOLDS, len(dealt)))]
            splits = [(np.setdiff1d(covered, fold), fold) for fold in folds]
            self.rule += f"; {len(folds)}-fold cross-validation"
        for train, test in splits:
            if len(labels := set(self.labels[train])) < 2:
                raise ValueError(f"{self.name} needs covered training documents with two or more labels")
            if has_train and not labels & set(self.labels[test]):
                raise ValueError(f"no label of {self.name} is among the training documents' labels")
        return splits


def _tokenized(texts: list[str | list[Word]], text: TextSettings) -> tuple[list[Word], Rows, Rows]:
    """The distinct words, and each token's word and document, as counting finds them."""
    settings = CountSettings(**text.to_dict(), min_count=1)
    plan = Plan.make(Run(progress=False), None, None)
    pieces = list(tokenize(Source.of(texts).read(settings, plan.block_bytes), settings, plan, Store(plan)))
    choice = choose_words(pieces, settings, plan)
    ids = np.concatenate([run for piece in pieces for run in piece.take_rows(choice.index, plan)])
    ends = ids == _core.count.END
    return choice.vocabulary.words, ids[~ends].astype(np.int64), np.cumsum(ends)[~ends]


def _predict(train: Float64, labels: Any, test: Float64) -> Any:
    """Logistic regression. The features get one common scale, which leaves the vectors' metric as it is."""
    from sklearn.linear_model import LogisticRegression

    mean = train.mean(axis=0)
    scale = np.sqrt(train.var(axis=0).mean()) or 1
    # The products are small, and NumPy's and SciPy's idle threads would spin in each other's way.
    with one_blas_thread():
        model = LogisticRegression(C=0.1, tol=1e-3, max_iter=1000).fit((train - mean) / scale, labels)
        return model.predict((test - mean) / scale)
