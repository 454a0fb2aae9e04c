"""What a corpus and the settings decide about each other, before it is read."""

from .._running import Run
from .settings import CountSettings
from .sources import Corpus


def resolve(corpus: Corpus, settings: CountSettings, run: Run) -> tuple[Corpus, CountSettings]:
    """The corpus to read, which is an `IdCorpus` if it is a table of events, and the settings that apply."""
    for name in ("format", "field", "group", "item", "time", "gap"):
        if getattr(settings, name) != getattr(CountSettings, name):
            raise NotImplementedError(f"{name} isn't supported yet")
    return corpus, settings
