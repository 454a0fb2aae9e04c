"""Scoring vectors, choosing α, and the paper's experiment."""

from ..experiment.running import run_experiment
from ..plotting import plot_neighbors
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
    "plot_neighbors",
    "read_evaluation_set",
    "run_experiment",
    "select_alpha",
    "sweep",
]
