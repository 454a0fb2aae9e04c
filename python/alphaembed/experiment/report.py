"""The experiment's files: JSON, tables, plots, and an HTML page that needs none of the others."""

import base64
import json
from html import escape
from pathlib import Path
from typing import Any

from . import figures, tables
from .stages import write_text

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c1c1c; background: #fff; max-width: 1040px;
       margin: 2rem auto; padding: 0 1rem; }
h1 { margin-bottom: 0 } h2 { margin-top: 3rem; border-bottom: 2px solid #1c1c1c } h3 { margin-top: 2.2rem }
h4 { margin: 1.4rem 0 0 } p, figcaption { color: #4a4a4a; margin: .3rem 0 .6rem; overflow-wrap: anywhere }
figure { margin: 1rem 0 } img { width: 100% } .wide { overflow-x: auto }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }
th, td { padding: .15rem .6rem; text-align: right; border-bottom: 1px solid #e6e6e6 }
td { white-space: nowrap }
th { border-bottom-color: #1c1c1c; vertical-align: bottom }
tr > :first-child { text-align: left; padding-left: 0 }
tbody tr:hover { background: #f3f3f3 } .marked { font-weight: bold; background: #e8f2f9 }
"""
_NAMES = (
    "E-q-x-G is an α-embedding, and LE-q-x-G its limit as α → −∞. The reference q is uniform (0), the "
    "model's unigram (u) or the data's (ud); the word's parameter x is U or U+V; the metric G is the "
    "identity (I) or Fisher's (F). Of the baselines, cn has its columns normalised, and abtt is "
    "all-but-the-top. Intervals come from a paired bootstrap over the items; they don't include "
    "the chance in training."
)


def write_results(folder: Path, results: dict[str, Any]) -> None:
    write_text(folder / "results.json", json.dumps(results, indent=1, allow_nan=False) + "\n")
    write_text(folder / "tables.md", tables.markdown(tables.all_tables(results)))
    write_text(folder / "scores.csv", tables.scores_csv(results))
    corpus = results["corpus"]
    size = f"{corpus['tokens']:,} tokens of {corpus['words']:,} words, in {corpus['cells']:,} cells"
    parts = [
        "<h1>Natural α-embeddings</h1>",
        f"<p>{escape(corpus['name'])}: {size}. GloVe for {results['settings']['epochs']} epochs.</p>",
        _table(tables.summary_table(results), "h2"),
        f"<p>{escape(_NAMES)}</p>",
        _table(tables.coverage_table(results), "h2"),
    ]
    for model in results["models"]:
        parts += [f"<h2>d = {model['dim']}</h2>", "<h3>Over the epochs</h3>"]
        svg = figures.score_against_epoch(model, results["sets"])
        parts.append(
            _figure(folder / f"epochs-d{model['dim']}.svg", svg, "Score against epoch, on all items.")
        )
        for kind, found in model["tasks"].items():
            parts.append(f"<h3>{tables.TITLES[kind]}</h3>")
            if "sweep" in found:
                caption = (
                    "Score against α, on all items. A curve's peak is tuned: the first table has test scores."
                )
                parts.append(
                    _figure(
                        folder / f"{kind}-d{model['dim']}.svg", figures.score_against_alpha(found), caption
                    )
                )
            parts += [_table(table, "h4") for table in tables.task_tables(found)]
    settings = [[name, _short(value)] for name, value in results["settings"].items() if value is not None]
    parts.append(
        _table(
            tables.Table("Settings", f"alphaembed {results['version']}", ["Name", "Value"], settings), "h2"
        )
    )
    head = (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>α-embeddings of {escape(corpus['name'])}</title><style>{_STYLE}</style></head><body>"
    )
    write_text(folder / "report.html", "\n".join([head, *parts, "</body></html>\n"]))


def _figure(path: Path, svg: str, caption: str) -> str:
    """Also writes the plot to a file of its own, for a paper or a page."""
    write_text(path, svg)
    source, caption = f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}", escape(caption)
    return f'<figure><img alt="{caption}" src="{source}"><figcaption>{caption}</figcaption></figure>'


def _table(table: tables.Table, heading: str) -> str:
    def row(cells: list[str], tag: str) -> str:
        marked = ' class="marked"' if cells[0] == table.marked else ""
        return f"<tr{marked}>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>\n"

    body = "".join(row(cells, "td") for cells in table.rows)
    return (
        f"<{heading}>{escape(table.title)}</{heading}><p>{escape(table.note)}</p>"
        f'<div class="wide"><table><thead>{row(table.header, "th")}</thead>'
        f"<tbody>{body}</tbody></table></div>"
    )


def _short(value: Any) -> str:
    if not isinstance(value, list):
        return str(value)
    if len(value) > 6:
        return f"{value[0]}, …, {value[-1]} ({len(value)} in all)"
    return ", ".join(map(str, value))
