"""The experiment's plots, as SVG."""

import io
from typing import Any

import numpy as np

from .._extras import require
from ..evaluation.baselines import BASELINES
from ..evaluation.variants import VARIANTS
from ..plotting import alpha_label, colour
from .measures import STANDARD
from .tables import TITLES, mean_score

_REFERENCES = {"uniform": "0: uniform", "model": "u: the model's unigram", "data": "ud: the data's unigram"}
_METRICS = {"fisher": ("F: Fisher", "-", "full"), "identity": ("I: identity", "--", "none")}
_TICKS = (-100, -30, -10, -4, -2, -1, 0, 1, 2, 4, 10, 30, 100)


def score_against_alpha(found: dict[str, Any]) -> str:
    """One panel for U and one for U+V. The limit embeddings stand to the left of each."""
    swept, untuned = found["sweep"], found["untuned"]
    alphas = np.array(swept["alphas"][1:])
    figure = _figure(4.4)
    panels = figure.subplots(1, 4, sharey=True, width_ratios=[1, 14, 1, 14])
    for query, (limit, ax) in (("u", panels[:2]), ("u+v", panels[2:])):
        for name, variant in VARIANTS.items():
            if variant["query"] == query:
                scores = 100 * np.mean(list(swept["scores"][name].values()), axis=0)
                shade, (_, line, fill) = (
                    colour(list(_REFERENCES).index(variant["reference"])),
                    _METRICS[variant["metric"]],
                )
                ax.plot(
                    alphas,
                    scores[1:],
                    line,
                    color=shade,
                    linewidth=1.6,
                    marker="." if len(alphas) < 20 else "",
                )
                limit.plot(0, scores[0], "o", color=shade, fillstyle=fill, markersize=6)
        best = max(BASELINES, key=lambda name: mean_score(untuned[name]))
        levels = {
            name: ax.axhline(100 * mean_score(untuned[name]), color="#555555", linewidth=1, linestyle=line)
            for name, line in ({best: "-."} | {STANDARD: ":"}).items()
        }
        ax.set_xscale("asinh", linear_width=2)
        ticks = [tick for tick in _TICKS if alphas.min() <= tick <= alphas.max()] or alphas[[0, -1]]
        ax.set_xticks(ticks, map(alpha_label, ticks))
        ax.minorticks_off()
        ax.set(title=query.upper(), xlabel="α")
        ax.tick_params(left=False)
        ax.spines["left"].set_visible(False)
        limit.set_xticks([0], ["LE"])
    panels[0].set_ylabel(_axis_label(untuned[STANDARD]))
    line2d = require("matplotlib.lines", "plot").Line2D
    keys = {
        label: line2d([], [], color=colour(n), linewidth=3) for n, label in enumerate(_REFERENCES.values())
    }
    for label, line, fill in _METRICS.values():
        keys[label] = line2d([], [], color="black", linestyle=line, marker="o", fillstyle=fill)
    keys |= {f"baseline {name}": level for name, level in levels.items()}
    figure.legend(keys.values(), keys, loc="outside lower center", ncols=4, frameon=False, handlelength=3)
    return _svg(figure)


def score_against_epoch(model: dict[str, Any], sets: dict[str, Any]) -> str:
    """The loss, and a panel for each kind of set that was followed."""
    epochs, tracked = [int(epoch) for epoch in model["epochs"]], list(model["epochs"].values())
    kinds = list(dict.fromkeys(sets[name]["kind"] for name in tracked[0][STANDARD])) if tracked else []
    figure = _figure(3.4)
    *panels, loss = figure.subplots(1, len(kinds) + 1, sharex=True, squeeze=False)[0]
    loss.plot(range(1, len(model["losses"]) + 1), model["losses"], color="#555555", marker=".", markersize=3)
    loss.set(title="Training", xlabel="epoch", ylabel="mean cost", xscale="log")
    for kind, ax in zip(kinds, panels, strict=True):
        for n, method in enumerate(tracked[0]):
            own = [
                {name: s for name, s in at[method].items() if sets[name]["kind"] == kind} for at in tracked
            ]
            ax.plot(
                epochs,
                [100 * mean_score(scores) for scores in own],
                "o-",
                color=colour(n),
                markersize=4,
                label=method,
            )
        ax.set(title=TITLES[kind], xlabel="epoch", ylabel=_axis_label(own[0]))
    ticks = [
        step * 10**power
        for power in range(7)
        for step in ((1, 2, 5) if len(model["losses"]) <= 100 else (1,))
    ]
    ticks = [tick for tick in ticks if tick <= len(model["losses"])]
    loss.set_xticks(ticks, map(str, ticks))
    loss.minorticks_off()
    if panels:
        figure.legend(
            *panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
        )
    return _svg(figure)


def _axis_label(scores: dict[str, Any]) -> str:
    return f"{'mean ' if len(scores) > 1 else ''}{next(iter(scores.values()))['measure']} × 100"


def _figure(height: float) -> Any:
    return require("matplotlib.figure", "plot").Figure((10, height), layout="constrained")


def _svg(figure: Any) -> str:
    for ax in figure.axes:
        ax.spines[["top", "right"]].set_visible(False)
        ax.grid(axis="y", color="#e6e6e6")
        ax.set_axisbelow(True)
    out = io.StringIO()
    with require("matplotlib", "plot").rc_context({"svg.hashsalt": "alphaembed"}):  # the same bytes each time
        figure.savefig(out, format="svg", metadata={"Date": None, "Creator": None})
    return out.getvalue()
