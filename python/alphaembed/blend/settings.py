"""The settings of the blend, and how GloVe is trained for it."""

from dataclasses import dataclass
from typing import Any

from .._settings import Settings, flag, setting
from ..counting.id_corpus import IdCorpus
from ..counting.settings import CountSettings
from ..counting.sources import Corpus

WIDE_WINDOW = 20
X_MAX = 10.0
EPOCHS = (8, 50)
_UPDATES = 200_000_000


@dataclass(frozen=True, kw_only=True)
class BlendSettings(Settings):
    spelling: bool = setting(True, flag, "Let words that agree in spelling and meaning inform each other.")


def epochs_for(cells: int) -> int:
    """A large corpus needs few passes. A small one needs more, and they cost little."""
    return min(max(EPOCHS[0], _UPDATES // max(1, cells)), EPOCHS[1])


def counting_defaults(corpus: Corpus, settings: CountSettings) -> dict[str, Any]:
    """Where the blend does better with other settings than counting's own."""
    if isinstance(corpus, IdCorpus):
        unordered = not corpus.ordered
    else:
        unordered = settings.format == "baskets" or (settings.group is not None and settings.time is None)
    if unordered or settings.window is None:
        return {"window": settings.for_baskets().window, "weighting": "size"}
    # Without a stop list, half of a window goes to words such as "the".
    return {} if settings.stop_words or isinstance(settings.weighting, list) else {"window": WIDE_WINDOW}
