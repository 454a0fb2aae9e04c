"""Scoring one set of vectors."""

import dataclasses
from typing import Any

from .._running import Run
from ..embeddings import Embeddings
from .analogies import AnalogyTask
from .categories import CategoryTask
from .documents import DocumentTask
from .matching import EvaluationSettings, Matcher
from .reading import Source, read_evaluation_set
from .sets import EvaluationSet
from .similarity import SimilarityTask
from .task import Score, Task

_TASKS: dict[str, Any] = {
    task.KIND: task for task in (SimilarityTask, AnalogyTask, CategoryTask, DocumentTask)
}


def evaluate(
    vectors: Embeddings,
    dataset: Source,
    *,
    threads: int | None = None,
    progress: bool | None = None,
    **settings: Any,
) -> Score:
    """Scores `vectors` on a set of any kind. `dataset` is whatever `read_evaluation_set` takes or returns.

    Settings:
        convention: "default" matches a word as spelled or, failing that, in any letter case. "stanford"
            and "gensim" match as those tools do.
        max_words: use only the vocabulary's first words, in questions and as candidates.
        unknown: "skip" items with an unknown word, or "count" them as wrong, or with a cosine of 0.
        method: "3cosadd" or "3cosmul", for analogies.
        resamples, seed: of the bootstrap. `seed` also seeds k-means and cross-validation.
    """
    run, checked = Run(threads, progress), EvaluationSettings(**settings)
    task = make_task(read_evaluation_set(dataset), Matcher(embeddings(vectors).vocabulary, checked))
    return task.report(task.outcomes_of(vectors, run))


def evaluate_similarity(vectors: Embeddings, dataset: Source, **options: Any) -> Score:
    """Spearman's ρ between cosines and ratings, with a bootstrap interval. `options` are `evaluate`'s."""
    return evaluate(vectors, read_evaluation_set(dataset, "similarity"), **options)


def evaluate_analogies(vectors: Embeddings, dataset: Source, **options: Any) -> Score:
    """The accuracy, from 0 to 1, in all and by section. `options` are `evaluate`'s."""
    return evaluate(vectors, read_evaluation_set(dataset, "analogies"), **options)


def evaluate_categories(vectors: Embeddings, dataset: Source, **options: Any) -> Score:
    """The purity of spherical k-means on the set's words. `options` are `evaluate`'s."""
    return evaluate(vectors, read_evaluation_set(dataset, "categories"), **options)


def evaluate_documents(
    vectors: Embeddings, dataset: Source, test: Source | None = None, **options: Any
) -> Score:
    """The accuracy of logistic regression on mean word vectors. `options` are `evaluate`'s.

    It is trained on `dataset` and scored on `test`. Without `test`, it is scored on the test part of a named
    set that has one, or else by five-fold cross-validation.
    """
    source = dataset if test is None else (_listed(dataset), _listed(test))
    return evaluate(vectors, read_evaluation_set(source, "documents"), **options)


def make_task(dataset: EvaluationSet, matcher: Matcher, name: str = "") -> Task:
    task: Task = _TASKS[dataset.KIND](dataclasses.replace(dataset, name=name or dataset.name), matcher)
    return task


def embeddings(vectors: object) -> Embeddings:
    if not isinstance(vectors, Embeddings):
        raise ValueError(
            f"vectors must be Embeddings, not {type(vectors).__name__}: "
            "make them with Embeddings(words, array), read_vectors(path) or model.embed(alpha)"
        )
    return vectors


def _listed(source: Any) -> Any:
    return list(source) if isinstance(source, tuple) else source
