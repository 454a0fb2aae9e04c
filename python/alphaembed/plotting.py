"""Pictures of words: in two dimensions, and a word's neighbours as α changes."""

import math
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import Float64, unit_rows
from ._extras import require
from ._settings import integer, optional
from .embeddings import Embeddings
from .evaluation.sweeping import check_alphas
from .model import GloveModel
from .vocabulary import Word, plain_words

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
"""Okabe and Ito's, which stay apart for colour-blind readers."""
MAX_WORDS = 1000
NEIGHBOR_ALPHAS = (-math.inf, -16, -8, -4, -2, -1, 0, 1, 2, 4)
NEIGHBOR_CANDIDATES = 10_000


def plot(
    vectors: Embeddings,
    words: Word | Iterable[Word] | Mapping[str, Iterable[Word]] | None = None,
    *,
    neighbors: int = 0,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draws `words`, or the first 50, on the first two principal components of their unit vectors.

    A dict of lists gives each list a colour. `neighbors` adds so many of each word's nearest.
    """
    neighbors = integer(0, MAX_WORDS)("neighbors", neighbors)
    if isinstance(words, str | int | np.integer):
        words = [words]
    words = vectors.words[:50] if words is None else words
    if isinstance(words, Mapping):
        groups = [plain_words(members) for members in words.values()]
    else:
        groups = [[word] for word in plain_words(words)] if neighbors else [plain_words(words)]
    group_of = {vectors.vocabulary.index(word): n for n, group in enumerate(groups) for word in group}
    chosen = list(group_of)
    if (most := len(chosen) * (1 + neighbors)) > MAX_WORDS:
        raise ValueError(f"a plot holds at most {MAX_WORDS:,} words, and this one would have {most:,}")
    if neighbors and chosen:
        nearest, _ = vectors.nearest(vectors.vectors[chosen], neighbors, chosen, progress=False)
        for row, near in zip(chosen, nearest.tolist(), strict=True):
            group_of = {other: group_of[row] for other in near if other >= 0} | group_of
    if len(group_of) < 2:
        raise ValueError("a plot needs two words or more: add some, or ask for neighbors")

    unit = unit_rows(vectors.vectors[list(group_of)]).astype(np.float64)
    left, spread, _ = np.linalg.svd(np.pad(unit - unit.mean(axis=0), ((0, 0), (0, 1))), full_matrices=False)
    points, shares = (left * spread)[:, :2], spread**2 / (np.sum(spread**2) or 1)
    ax = ax or _axes((8, 6))
    (x, y), numbers = points.T, np.array(list(group_of.values()))
    marks = [
        ax.scatter(
            x[numbers == n], y[numbers == n], s=20, color=colour(n), marker="os^D"[n // len(COLOURS) % 4]
        )
        for n in range(len(groups))
    ]
    _write_labels(
        ax,
        points,
        [_label(vectors.words[row]) for row in group_of],
        [bool(neighbors) and row in chosen for row in group_of],
    )
    if isinstance(words, Mapping):
        for text, name in zip(ax.legend(marks, ["group"] * len(marks)).get_texts(), words, strict=True):
            text.set(text=_label(name), parse_math=False)
    ax.set_xlabel(f"first component ({shares[0]:.0%} of the variance)")
    ax.set_ylabel(f"second component ({shares[1]:.0%})")
    ax.set_aspect("equal", "datalim")
    ax.margins(0.1)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def plot_neighbors(
    model: GloveModel,
    word: Word,
    alphas: Iterable[float] = NEIGHBOR_ALPHAS,
    *,
    neighbors: int = 10,
    max_words: int | None = NEIGHBOR_CANDIDATES,
    ax: "Axes | None" = None,
    **settings: Any,
) -> "Axes":
    """Draws `word`'s nearest words in one column per α, with a line where a word stays among them.

    They are sought among the first `max_words` words. `settings` are those of `GloveModel.embed`.
    """
    grid = check_alphas("alphas", alphas)
    if len(grid) * integer(1)("neighbors", neighbors) > MAX_WORDS:
        raise ValueError(f"a plot holds at most {MAX_WORDS:,} words: give fewer alphas or neighbors")
    require("matplotlib", "plot")
    candidates = model.vocabulary.words[: optional(integer(2))("max_words", max_words)]
    columns = [
        [near for near, _ in vectors.most_similar(word, neighbors)]
        for vectors in model.embed_each(grid, words=[word, *candidates], **settings)
    ]
    ax = ax or _axes(neighbors_size(len(grid), neighbors))
    staying = [near for before, after in pairwise(columns) for near in before if near in after]
    colours = {near: colour(n) for n, near in enumerate(dict.fromkeys(staying))}
    for x, (before, after) in enumerate(pairwise(columns)):
        for near in set(before) & set(after):
            ranks = [before.index(near) + 1] * 2 + [after.index(near) + 1] * 2
            ax.plot(x + np.array([0, 0.35, 0.65, 1]), ranks, color=colours[near], linewidth=1.2)
    for x, column in enumerate(columns):
        for rank, near in enumerate(column, 1):
            box = {"boxstyle": "round,pad=0.25", "facecolor": "white", "edgecolor": colours.get(near, "none")}
            ax.text(x, rank, _label(near), ha="center", va="center", fontsize=9, bbox=box, parse_math=False)
    among = f", among the first {len(candidates):,} words" if len(candidates) < len(model.vocabulary) else ""
    ax.set_title(f"Nearest to “{_label(word)}”{among}", parse_math=False)
    ax.set_xticks(range(len(grid)), [alpha_label(alpha) for alpha in grid])
    ax.set_yticks(range(1, len(columns[0]) + 1))
    ax.set(xlabel="α", ylabel="rank", xlim=(-0.5, len(grid) - 0.5), ylim=(len(columns[0]) + 0.6, 0.4))
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def neighbors_size(alphas: int, neighbors: int) -> tuple[float, float]:
    """In inches."""
    return min(100, 2 + 1.3 * alphas), min(100, 1.5 + 0.35 * neighbors)


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def alpha_label(alpha: float) -> str:
    return f"{alpha:g}".replace("-", "−").replace("inf", "∞")


def _write_labels(ax: "Axes", points: Float64, labels: list[str], bold: list[bool]) -> None:
    """Puts each label in the nearest place that covers least, with a line to its point if it is shifted."""
    size = np.array(ax.get_window_extent().bounds[2:]) * 72 / ax.figure.dpi
    centres = points / max(1.2 * np.max(np.ptp(points, axis=0) / size), 1e-12)  # in points, as the font is
    taken = np.c_[centres, np.full(centres.shape, 3.0)]  # boxes: centre, half width and half height
    lifts = np.repeat(sorted(range(-60, 61, 6), key=abs), 2)
    sides = np.resize([1, -1], len(lifts))
    for point, centre, label, strong in zip(points, centres, labels, bold, strict=True):
        half, gaps = np.array([(3.2 if strong else 2.8) * len(label), 5]), sides * (5 + np.abs(lifts) / 3)
        places = centre + np.c_[gaps + sides * half[0], lifts]
        overlap = np.maximum(taken[:, 2:] + half - np.abs(places[:, None] - taken[:, :2]), 0)
        best = overlap.prod(axis=2).sum(axis=1).argmin()
        taken = np.r_[taken, [[*places[best], *half]]]
        line = {
            "arrowstyle": "-",
            "color": "#999999",
            "linewidth": 0.5,
            "relpos": (sides[best] < 0, 0.5),
            "shrinkA": 0,
            "patchA": None,
        }
        ax.annotate(
            label,
            tuple(point),
            (gaps[best], lifts[best]),
            textcoords="offset points",
            ha="left" if sides[best] > 0 else "right",
            va="center",
            fontsize=9,
            weight="bold" if strong else "normal",
            parse_math=False,
            arrowprops=line if lifts[best] else None,
        )


def _label(word: object) -> str:
    """Control characters would make an SVG file invalid, so they are written as escapes."""
    text = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(word)[:41])
    return text if len(text) <= 40 else text[:39] + "…"


def _axes(size: tuple[float, float]) -> "Axes":
    axes: Axes = require("matplotlib.pyplot", "plot").subplots(figsize=size, layout="constrained")[1]
    return axes
