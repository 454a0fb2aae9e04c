"""The settings of the blend, and how GloVe is trained for it."""

from dataclasses import dataclass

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


def window_for(corpus: Corpus, settings: CountSettings) -> int | None:
    """Without a stop list, half of a window goes to words such as "the", so it is made twice as wide."""
    is_table = isinstance(corpus, IdCorpus) or settings.group or settings.format in ("baskets", "sequences")
    fixed = is_table or settings.stop_words or not isinstance(settings.weighting, str)
    return settings.window if fixed else WIDE_WINDOW
