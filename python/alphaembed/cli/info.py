import json
from typing import Any

import click

from ..cooccurrences import Cooccurrences
from ..model import GloveModel
from ..store import load
from ._options import json_option, print_json


@click.command("info")
@click.argument("file")
@json_option
def command(file: str, as_json: bool) -> None:
    """Verify a saved file, and describe what it holds."""
    saved = load(file, mmap=True)
    facts: dict[str, Any] = {"kind": saved.KIND, "words": len(saved.vocabulary)}
    if saved.vocabulary.counts is not None:
        facts["tokens"] = int(saved.vocabulary.counts.sum())
    facts |= {"cells": saved.nnz} if isinstance(saved, Cooccurrences) else {"dim": saved.dim}
    if isinstance(saved, GloveModel) and saved.losses:
        facts |= {"epochs": len(saved.losses), "loss": saved.losses[-1]}
    facts["first_words"] = saved.vocabulary.words[:10]
    if as_json:
        print_json(facts | {"settings": saved.settings})
        return
    for name, value in (facts | saved.settings).items():
        click.echo(f"{name}: {_brief(value)}")


def _brief(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name}={_brief(inner)}" for name, inner in value.items())
    if isinstance(value, list) and len(value) > 10:
        return f"({len(value):,} values)"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
