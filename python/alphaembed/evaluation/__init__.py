"""Scoring vectors and choosing α."""

from .baselines import all_but_the_top, baseline
from .comparison import Comparison, compare_embeddings
from .items import Recall, evaluate_items
from .named import named_sets
from .reading import read_evaluation_set
from .scoring import (
    evaluate,
    evaluate_analogies,
    evaluate_categories,
    evaluate_documents,
    evaluate_similarity,
)
from .selection import Selection, select_alpha
from .sweeping import Sweep, sweep
from .task import Score

__all__ = [
    "Comparison",
    "Recall",
    "Score",
    "Selection",
    "Sweep",
    "all_but_the_top",
    "baseline",
    "compare_embeddings",
    "evaluate",
    "evaluate_analogies",
    "evaluate_categories",
    "evaluate_documents",
    "evaluate_items",
    "evaluate_similarity",
    "named_sets",
    "read_evaluation_set",
    "select_alpha",
    "sweep",
]
