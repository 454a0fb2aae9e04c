"""The experiment's tables, from its results, and their Markdown and CSV forms."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from ..evaluation.baselines import BASELINES
from ..plotting import alpha_label
from .measures import STANDARD

TITLES = {
    "similarity": "Word similarity",
    "categories": "Concept categorisation",
    "documents": "Document classification",
    "analogies": "Analogies",
}


@dataclass(frozen=True)
class Table:
    title: str
    note: str
    header: list[str]
    rows: list[list[str]]
    marked: str = ""
    """The first cell of the row to point out."""


def coverage_table(results: dict[str, Any]) -> Table:
    rows = [
        [
            name,
            f"{s['covered']:,} of {s['total']:,} {s['unit']}",
            f"{s['covered'] / s['total']:.0%}",
            s["credit"],
        ]
        for name, s in results["sets"].items()
    ]
    rules = "; ".join(dict.fromkeys(found["rule"] for found in results["sets"].values()))
    width = 4 if any(row[3] for row in rows) else 3
    header = ["Set", "Covered", "Share", "By"][:width]
    return Table("Evaluation sets", f"{rules[0].upper()}{rules[1:]}.", header, [row[:width] for row in rows])


def summary_table(results: dict[str, Any]) -> Table:
    rows = []
    for model in results["models"]:
        for kind, found in model["tasks"].items():
            held_out = found.get("held_out", {})
            for name in dict.fromkeys([STANDARD, *winners(held_out)] if held_out else []):
                row = held_out[name]
                rows.append(
                    [f"{TITLES[kind]}, d = {model['dim']}", name, _alpha(row), *_mean_and_gain(row, name)]
                )
    note = (
        f"{STANDARD}, and the baseline and the α-embedding that did best on the tuning items. "
        "Every score here is a mean × 100 on the other items."
    )
    return Table("Summary", note, ["Task", "Vectors", "α", "Test score", f"Gain over {STANDARD} [95%]"], rows)


def winners(held_out: dict[str, Any]) -> list[str]:
    """The best baseline and the best α-embedding, on the tuning items."""
    groups = (BASELINES, [name for name in held_out if name not in BASELINES])
    return [max(group, key=lambda name: held_out[name]["tuning_score"]) for group in groups]


def task_tables(found: dict[str, Any]) -> Iterator[Table]:
    """The tables of one model on one kind of set."""
    untuned = found["untuned"]
    unit = f"Scores are {next(iter(untuned[STANDARD].values()))['measure']} × 100"
    if "held_out" in found:
        held_out = found["held_out"]
        rows = [
            [
                name,
                _alpha(row),
                *(_points(s["score"]) for s in row["scores"].values()),
                *_mean_and_gain(row, name),
            ]
            for name, row in held_out.items()
        ]
        scores = held_out[STANDARD]["scores"]
        header = ["Vectors", "α", *scores, "Mean", f"Gain over {STANDARD} [95%]"]
        rows.insert(0, ["covered", "", *map(_coverage, scores.values()), "", ""])
        note = f"{unit}. {found['split']} The row in bold had the best tuning score of the α-embeddings."
        yield Table("On held-out items, with α chosen", note, header, rows, winners(held_out)[1])
    yield _plain_table("On all items, with nothing tuned", f"{unit}.", untuned)
    if "selected" in found:
        note = f"{unit}. Each α was chosen on the {found['selected_on']} sets, and not on these."
        named = {
            f"{name}, α = {alpha_label(found['alphas'][name])}": s for name, s in found["selected"].items()
        }
        yield _plain_table("At each variant's chosen α", note, named)


def all_tables(results: dict[str, Any]) -> Iterator[Table]:
    yield summary_table(results)
    yield coverage_table(results)
    for model in results["models"]:
        for kind, found in model["tasks"].items():
            for table in task_tables(found):
                yield replace(table, title=f"{TITLES[kind]}, d = {model['dim']}. {table.title}")


def markdown(tables: Iterable[Table]) -> str:
    def text(cell: str) -> str:
        return re.sub(r"[\\`*_<>|$&~\[]", r"\\\g<0>", " ".join(cell.split()))

    lines = []
    for table in tables:
        lines += [f"## {text(table.title)}", "", text(table.note), ""]
        rows = [[text(cell) for cell in row] for row in (table.header, *table.rows)]
        rows = [[f"**{row[0]}**" if row[0] == table.marked else row[0], *row[1:]] for row in rows]
        rows.insert(1, ["---", *["--:"] * (len(table.header) - 1)])
        lines += [*(f"| {' | '.join(row)} |" for row in rows), ""]
    return "\n".join(lines)


def scores_csv(results: dict[str, Any]) -> str:
    """Every score, one a row."""
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(["dim", "epoch", "vectors", "alpha", "set", "items", "score", "covered", "total"])
    last = results["settings"]["epochs"]
    for model in results["models"]:
        rows = [
            (int(epoch), name, None, "all", scores)
            for epoch, tracked in model["epochs"].items()
            for name, scores in tracked.items()
            if int(epoch) < last
        ]
        for found in model["tasks"].values():
            rows += [(last, name, None, "all", scores) for name, scores in found["untuned"].items()]
            rows += [(last, n, found["alphas"][n], "all", s) for n, s in found.get("selected", {}).items()]
            rows += [
                (last, n, r["alpha"], "held out", r["scores"]) for n, r in found.get("held_out", {}).items()
            ]
            swept = found.get("sweep", {"scores": {}})
            rows += [
                (
                    last,
                    name,
                    alpha,
                    "all",
                    {s: swept["coverage"][s] | {"score": curves[s][n]} for s in curves},
                )
                for name, curves in swept["scores"].items()
                for n, alpha in list(enumerate(swept["alphas"]))[1:]
            ]
        for epoch, name, alpha, items, scores in rows:
            for dataset, score in scores.items():
                numbers = (score["score"], score["covered"], score["total"])
                writer.writerow([model["dim"], epoch, name, alpha, _as_text(dataset), items, *numbers])
    return out.getvalue()


def mean_score(scores: dict[str, Any]) -> float:
    return fmean(score["score"] for score in scores.values())


def _plain_table(title: str, note: str, methods: dict[str, Any]) -> Table:
    def columns(scores: dict[str, Any]) -> dict[str, Any]:
        """The sets, each followed by its semantic and syntactic halves if it has them."""
        return {
            f"{name} {part}".strip(): found
            for name, score in scores.items()
            for part, found in ({"": score} | score["sections"]).items()
            if part in ("", "semantic", "syntactic")
        }

    first = columns(next(iter(methods.values())))
    rows = [["covered", *map(_coverage, first.values()), ""]]
    for name, scores in methods.items():
        rows.append(
            [name, *(_points(s["score"]) for s in columns(scores).values()), _points(mean_score(scores))]
        )
    width = len(first) + 1 + (len(scores) > 1)
    return Table(title, note, ["Vectors", *first, "Mean"][:width], [row[:width] for row in rows])


def _mean_and_gain(row: dict[str, Any], name: str) -> list[str]:
    gain = row["difference"]
    spread = (
        " [{:+.1f}, {:+.1f}]".format(*(100 * end for end in gain["interval"])) if gain["interval"] else ""
    )
    return [
        _points(row["mean"]),
        "" if name == STANDARD else f"{100 * gain['value']:+.1f}{spread}".replace("-", "−"),
    ]


def _alpha(row: dict[str, Any]) -> str:
    return "" if row["alpha"] is None else alpha_label(row["alpha"])


def _coverage(score: dict[str, Any]) -> str:
    return f"{score['covered']:,}/{score['total']:,}"


def _points(score: float) -> str:
    return f"{100 * score:.1f}".replace("-", "−")


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
