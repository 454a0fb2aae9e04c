"""The settings that name a variant of the α-embeddings."""

import math
from dataclasses import dataclass
from typing import Any

from .._settings import Settings, choice, flag, integer, is_real, number, optional, setting

METRICS = {"identity": 0.0, "fisher": 1.0}


def check_alpha(name: str, value: Any) -> float:
    if not is_real(value) or math.isnan(value):
        raise ValueError(f"{name} must be a number or ±inf, not {value!r}")
    return float(value)


def plain_alpha(alpha: float) -> float | str:
    """For JSON, which has no infinities."""
    return alpha if math.isfinite(alpha) else str(alpha)


def check_metric(name: str, value: Any) -> str | float:
    result: str | float = (choice(*METRICS) if isinstance(value, str) else number(-8, 8))(name, value)
    return result


def _parse_metric(text: str) -> str | float:
    return text if text.isalpha() else float(text)


def _check_reference(name: str, value: Any) -> Any:
    """Weights are checked later, against the vocabulary."""
    if value is None:
        return "uniform"
    return choice("uniform", "model", "data")(name, value) if isinstance(value, str) else value


@dataclass(frozen=True, kw_only=True)
class EmbedSettings(Settings):
    reference: Any = setting("data", _check_reference, "The reference distribution: uniform, model or data.")
    query: str = setting("u+v", choice("u", "u+v"), "A word's natural parameter: u or u+v.")
    metric: str | float = setting(
        "fisher",
        check_metric,
        "The inner product: identity, fisher, or a power t of Fisher's.",
        _parse_metric,
    )
    context_bias: bool | None = setting(
        None, optional(flag), "Add the context biases to the exponent.  [default: no, for GloVe]", bool
    )
    k: int = setting(1, integer(1), "How many contexts a limit embedding sums.", int)
    normalize: bool = setting(True, flag, "Give vectors of unit length.")
