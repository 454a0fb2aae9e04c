"""What a corpus and the settings decide about each other, before it is read."""

from .._running import Run
from .basket_files import read_baskets
from .event_logs import corpus_of_events
from .id_corpus import IdCorpus
from .settings import CountSettings
from .sources import Corpus, Source


def resolve(corpus: Corpus, settings: CountSettings, run: Run) -> tuple[Corpus, CountSettings]:
    """The corpus to read, which is an `IdCorpus` if it is a table of items, and the settings that apply."""
    if settings.group is not None:
        corpus = corpus_of_events(corpus, settings, run)
    elif settings.format in ("baskets", "sequences"):
        if (source := Source.of(corpus)).files is None:
            raise ValueError(
                f"format={settings.format!r} is for files. Pass lists of items without it, and with "
                "window=None if they are baskets"
            )
        corpus = read_baskets(source, settings.encoding, settings.format == "sequences", run)
    if isinstance(corpus, IdCorpus) and not corpus.ordered:
        settings = settings.for_baskets()
    return corpus, settings
